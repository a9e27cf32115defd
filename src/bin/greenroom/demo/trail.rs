//! The two levels that are seen from the side.

use greenroom::glam::{Quat, Vec2, Vec3, vec2, vec3};
use greenroom::hecs::Entity;
use greenroom::world::{Sprite, Tags, Transform, World};
use greenroom::{
    Asset, Canvas, Context, ImageOptions, LoadReport, Need, Play, Recipe, Rect, Scene,
    SceneContext, Sound, Texture,
};

use super::door::Door;
use super::hud::Hud;
use super::{FOREST, LAKE, PEAK, Side, VIEW, sparks};

const WIDTH: f32 = 1600.0;
const GROUND: f32 = 460.0;
const WEST: Vec3 = vec3(110.0, GROUND, 0.0);
const EAST: Vec3 = vec3(WIDTH - 110.0, GROUND, 0.0);
const PIXELS_PER_UNIT: f32 = 4.0;
const SPEED: f32 = 520.0;
const JUMP_SPEED: f32 = 720.0;
const GRAVITY: f32 = 2200.0;

pub struct Trail {
    title: &'static str,
    /// From the sky to the ground.
    layers: [Asset<Texture>; 4],
    sprites: [Asset<Texture>; 4],
    ambience: Asset<Sound>,
    doors: Vec<Door>,
    arrival: Side,
}

/// The component that the arrow keys move.
struct Walker {
    velocity: Vec2,
    camera: Entity,
}

impl Trail {
    pub fn forest(need: &mut Need, arrival: &Side) -> Recipe<Self> {
        let doors = vec![Door::new(EAST, "Lake", LAKE.with(Side::West))];
        Self::recipe(need, "forest", "The Forest", doors, *arrival)
    }

    pub fn lake(need: &mut Need, arrival: &Side) -> Recipe<Self> {
        let doors = vec![
            Door::new(WEST, "Forest", FOREST.with(Side::East)),
            Door::new(EAST, "Ferry", PEAK.with(())).by_ferry(),
        ];
        Self::recipe(need, "lake", "The Lake", doors, *arrival)
    }

    /// A preload runs only the listing. A load then runs the closure too, with everything there.
    fn recipe(
        need: &mut Need,
        folder: &str,
        title: &'static str,
        doors: Vec<Door>,
        arrival: Side,
    ) -> Recipe<Self> {
        let mut picture = |path| need.load_with(path, ImageOptions::new().mips(true));
        let layers =
            ["sky", "far", "middle", "near"].map(|name| picture(format!("{folder}/{name}.png")));
        let sprites = ["hero", "spark", "door", "boat"].map(|name| picture(format!("{name}.png")));
        let ambience = need.load(format!("{folder}/ambience.wav"));
        need.build(move |got| {
            let (layers, sprites, ambience) =
                (got.take(layers), got.take(sprites), got.take(ambience));
            Ok(Self { title, layers, sprites, ambience, doors, arrival })
        })
    }
}

impl Scene for Trail {
    fn enter(&mut self, cx: &mut Context<Self>) {
        let [hero, spark, arch, boat] = self
            .sprites
            .clone()
            .map(|texture| Sprite::new(texture.clone(), texture.size() / PIXELS_PER_UNIT));
        for door in &mut self.doors {
            door.open(cx, 1080.0, 36.0);
            let (sprite, lift) = if door.is_ferry { (&boat, 42.0) } else { (&arch, 65.0) };
            cx.world().spawn((Transform::at(door.place - Vec3::Y * lift), sprite.clone()));
        }
        for (index, (x, height)) in
            [(520.0, 36.0), (800.0, 140.0), (1090.0, 100.0)].into_iter().enumerate()
        {
            sparks::spawn(cx, index, vec3(x, GROUND - height, 0.0), 56.0, spark.clone());
        }

        let (door, facing) = if self.arrival == Side::West { (WEST, 1.0) } else { (EAST, -1.0) };
        let position = door + vec3(facing * 110.0, 0.0, 1.0);
        let camera = cx.world().spawn((Transform::at(camera_for(position)),));
        cx.world().follow(camera);
        let place = Transform { scale: vec3(facing, 1.0, 1.0), ..Transform::at(position) };
        cx.world().spawn((
            place,
            hero,
            Tags::new(["hero"]),
            Walker { velocity: Vec2::ZERO, camera },
        ));
        cx.add_system(walk);
        cx.audio().play_with(&self.ambience, Play::new().looping().fade_in(1.0));
    }

    fn scene_loaded(&mut self, cx: &mut Context<Self>, _: &LoadReport) {
        cx.scenes().visit("hud", |hud: &mut Hud| hud.announce(self.title));
    }

    fn update(&mut self, cx: &mut Context<Self>) {
        sparks::collect(cx);
        self.doors.iter_mut().for_each(|door| door.update(cx));
    }

    fn draw(&mut self, canvas: &mut Canvas) {
        canvas.fit(VIEW);
        // A narrower layer has less far to scroll, and so seems more distant.
        let left = canvas.center().x - VIEW.x / 2.0;
        for layer in &self.layers {
            let size = layer.size() / PIXELS_PER_UNIT;
            let x = left * (WIDTH - size.x) / (WIDTH - VIEW.x);
            canvas.sprite(layer, Rect { min: vec2(x, VIEW.y - size.y), size });
        }
        self.doors
            .iter_mut()
            .for_each(|door| door.sign = Some(vec2(door.place.x - left, GROUND - 165.0)));
    }

    fn draw_over(&mut self, canvas: &mut Canvas) {
        canvas.fit(VIEW);
        self.doors.iter().for_each(|door| door.draw_sign(canvas));
    }
}

fn walk(world: &mut World, cx: &SceneContext) {
    let Some((place, walker)) =
        world.query_mut::<(&mut Transform, &mut Walker)>().into_iter().next()
    else {
        return;
    };
    let (direction, is_grounded) = (cx.input().axis("left", "right"), place.position.y >= GROUND);
    walker.velocity.x += (direction * SPEED - walker.velocity.x) * 0.25;
    walker.velocity.y = match is_grounded {
        true if cx.input().pressed("jump") => -JUMP_SPEED,
        true => 0.0,
        false => walker.velocity.y + GRAVITY * cx.dt(),
    };
    let moved = place.position + walker.velocity.extend(0.0) * cx.dt();
    place.position = vec3(moved.x.clamp(WEST.x, EAST.x), moved.y.min(GROUND), moved.z);
    place.rotation =
        Quat::from_rotation_z(walker.velocity.x / SPEED * (0.07 + 0.05 * (cx.age() * 20.0).sin()));
    if direction != 0.0 {
        place.scale.x = direction.signum();
    }

    let (position, camera) = (place.position, walker.camera);
    // This is all that the exits need, to preload the nearest first.
    cx.set_player_position(position);
    if let Ok(camera) = world.query_one_mut::<&mut Transform>(camera) {
        camera.position = camera.position.lerp(camera_for(position), 0.15);
    }
}

fn camera_for(hero: Vec3) -> Vec3 {
    vec3(hero.x.clamp(VIEW.x / 2.0, WIDTH - VIEW.x / 2.0), VIEW.y / 2.0, 0.0)
}
