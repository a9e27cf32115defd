//! The 3D level.

use std::f32::consts::PI;

use greenroom::glam::{Mat4, Quat, Vec3, vec3};
use greenroom::hecs::Entity;
use greenroom::world::{Name, Tags, Transform, World, Zone};
use greenroom::{
    Asset, Camera, Canvas, Color, Context, Light, LoadReport, Model, Need, Play, Recipe, Scene,
    SceneContext, Sky, Sound, Transition,
};

use super::door::Door;
use super::hud::Hud;
use super::{Journey, LAKE, Side, VIEW, sparks};

const GATE: Vec3 = vec3(0.0, 0.0, 7.4);
const BEACON: Vec3 = vec3(0.0, 0.0, -3.4);
const MEADOW_RADIUS: f32 = 8.4;
const SPEED: f32 = 6.5;
/// The camera looks at a point above the hero, which leaves room for the sky.
const GAZE: Vec3 = vec3(0.0, 1.9, 0.0);

pub struct Peak {
    sky: Asset<Sky>,
    flame: Asset<Model>,
    models: [Asset<Model>; 7],
    ambience: Asset<Sound>,
    gate: Door,
    /// The cutscene sets these three.
    pub flame_size: f32,
    pub camera: Option<Camera>,
    pub time: f32,
}

/// The component that the arrow keys move. It holds the point that the camera follows.
struct Walker(Entity);

impl Peak {
    pub const FIRE: Vec3 = vec3(BEACON.x, 3.05, BEACON.z);

    pub fn recipe(need: &mut Need, (): &()) -> Recipe<Self> {
        let names = ["island", "beacon", "gate", "pine", "rock", "spark", "hero"];
        let models = names.map(|name| need.load(format!("peak/{name}.glb")));
        let (sky, flame) = (need.load("peak/sky.png"), need.load("peak/flame.glb"));
        let ambience = need.load("peak/ambience.wav");
        need.build(|got| {
            Ok(Self {
                sky: got.take(sky),
                flame: got.take(flame),
                models: got.take(models),
                ambience: got.take(ambience),
                gate: Door::new(GATE, "Lake", LAKE.with(Side::East)),
                flame_size: got.service::<Journey>().is_beacon_lit.into(),
                camera: None,
                time: 0.0,
            })
        })
    }
}

impl Scene for Peak {
    fn enter(&mut self, cx: &mut Context<Self>) {
        let [island, beacon, gate, pine, rock, spark, hero] = self.models.clone();
        cx.world().spawn((Transform::default(), island));
        cx.world().spawn((Transform::at(GATE), gate));
        cx.world().spawn((
            Name::new("beacon"),
            Transform::at(BEACON),
            beacon,
            Zone::ball(2.4).only("hero"),
        ));
        plant_rim(&mut cx.world(), &pine, &rock);
        for (index, (x, z)) in [(-4.5, 1.0), (4.0, -1.5), (0.0, 1.6)].into_iter().enumerate() {
            sparks::spawn(cx, index, vec3(x, 0.7, z), 1.1, spark.clone());
        }
        self.gate.open(cx, 10.0, 0.9);

        let place = Transform {
            rotation: Quat::from_rotation_y(PI),
            ..Transform::at(GATE - Vec3::Z * 1.8)
        };
        let gaze = cx.world().spawn((Transform::at(place.position + GAZE),));
        cx.world().follow_from(gaze, vec3(0.0, 2.1, 9.0));
        cx.world().spawn((place, hero, Tags::new(["hero"]), Walker(gaze)));
        cx.add_system(walk);
        cx.audio().play_with(&self.ambience, Play::new().looping().fade_in(1.0));
    }

    fn scene_loaded(&mut self, cx: &mut Context<Self>, _: &LoadReport) {
        cx.scenes().visit("hud", |hud: &mut Hud| hud.announce("The Peak"));
    }

    fn update(&mut self, cx: &mut Context<Self>) {
        self.time += cx.dt();
        sparks::collect(cx);
        self.gate.update(cx);
        let world = cx.world();
        let is_at_beacon =
            world.crossings().iter().any(|crossing| Some(crossing.zone) == world.find("beacon"));
        if is_at_beacon && !std::mem::replace(&mut cx.service_mut::<Journey>().is_beacon_lit, true)
        {
            cx.scenes().with(Transition::fade()).push("cutscene");
        }
    }

    fn draw(&mut self, canvas: &mut Canvas) {
        canvas.fit(VIEW);
        if let Some(camera) = self.camera {
            canvas.set_camera(camera);
        }
        let light = Light::new().sun(vec3(0.8, 0.55, 0.15), Color::hex(0xffe2b8));
        canvas.set_light(light.ambient(Color::hex(0xb4b4dc), Color::hex(0xa890ac)));
        canvas.sky(&self.sky);
        let flicker = vec3(1.0, 1.0 + 0.08 * (self.time * 11.0).sin(), 1.0) * self.flame_size;
        let turn = Quat::from_rotation_y(self.time * 2.0);
        canvas.model(&self.flame, Mat4::from_scale_rotation_translation(flicker, turn, Self::FIRE));
        self.gate.sign =
            canvas.project(GATE + vec3(2.9, 1.0, 0.0)).filter(|_| self.camera.is_none());
    }

    fn draw_over(&mut self, canvas: &mut Canvas) {
        canvas.fit(VIEW);
        self.gate.draw_sign(canvas);
    }
}

/// Leaves the side with the gate open, so that nothing stands before the camera.
fn plant_rim(world: &mut World, pine: &Asset<Model>, rock: &Asset<Model>) {
    for index in 0..22 {
        let (angle, variety) = ((index as f32 / 21.0 - 0.5) * 4.5, (index as f32 * 2.4).sin());
        let place = Transform {
            position: Quat::from_rotation_y(angle) * Vec3::NEG_Z * (8.1 + 0.6 * variety),
            rotation: Quat::from_rotation_y(index as f32),
            scale: Vec3::splat(0.95 - 0.25 * variety),
        };
        let is_rock = index % 4 == 0 || angle.abs() < 0.4;
        world.spawn((place, if is_rock { rock } else { pine }.clone()));
    }
}

fn walk(world: &mut World, cx: &SceneContext) {
    let Some((place, &Walker(gaze))) =
        world.query_mut::<(&mut Transform, &Walker)>().into_iter().next()
    else {
        return;
    };
    let direction = vec3(cx.input().axis("left", "right"), 0.0, cx.input().axis("up", "down"));
    if direction != Vec3::ZERO {
        let velocity = direction.clamp_length_max(1.0) * SPEED;
        let moved = (place.position + velocity * cx.dt()).clamp_length_max(MEADOW_RADIUS);
        place.position = BEACON + (moved - BEACON).clamp_length_min(1.6);
        place.rotation =
            place.rotation.slerp(Quat::from_rotation_y(direction.x.atan2(direction.z)), 0.25);
    }
    place.scale.y =
        1.0 + 0.04 * (cx.age() * if direction == Vec3::ZERO { 3.0 } else { 20.0 }).sin();

    let position = place.position;
    cx.set_player_position(position);
    if let Ok(gaze) = world.query_one_mut::<&mut Transform>(gaze) {
        gaze.position = gaze.position.lerp(position + GAZE, 0.12);
    }
}
