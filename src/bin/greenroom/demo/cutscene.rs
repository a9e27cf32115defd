//! The lighting of the beacon: one coroutine and three tweens, over the paused level.

use greenroom::glam::{Quat, Vec3, vec2, vec3};
use greenroom::{
    Anchor, Asset, Camera, Canvas, Color, Context, Easing, Need, Recipe, Rect, Scene, Sound,
    TextStyle, Transition, Tween,
};

use super::peak::Peak;
use super::words::translate;
use super::{GOLD, VIEW};

const BAR: f32 = 66.0;

pub struct Cutscene {
    fanfare: Asset<Sound>,
    /// From close by the beacon to far around it, 0 to 1.
    flight: f32,
    flame_size: f32,
    caption_opacity: f32,
}

impl Cutscene {
    pub fn recipe(need: &mut Need) -> Recipe<Self> {
        let fanfare = need.load("peak/fanfare.wav");
        need.build(|got| {
            Ok(Self {
                fanfare: got.take(fanfare),
                flight: 0.0,
                flame_size: 0.0,
                caption_opacity: 0.0,
            })
        })
    }
}

impl Scene for Cutscene {
    fn enter(&mut self, cx: &mut Context<Self>) {
        cx.spawn(async |co| {
            let flight = co
                .tween(Tween::new(0.0, 1.0, 2.6).easing(Easing::InOutSine), |scene, t| {
                    scene.flight = t
                });
            co.seconds(0.3).await;
            co.with(|scene, cx| cx.audio().play(&scene.fanfare));
            co.tween(Tween::new(0.0, 1.0, 0.6).easing(Easing::OutBack), |scene, size| {
                scene.flame_size = size
            })
            .await;
            co.tween(Tween::new(0.0, 1.0, 0.5), |scene, opacity| scene.caption_opacity = opacity)
                .await;
            flight.await;
            co.with(|_, cx| cx.scenes().with(Transition::iris(vec2(0.5, 0.4))).pop());
        });
    }

    fn update(&mut self, cx: &mut Context<Self>) {
        let offset = vec3(0.0, 0.6, 6.0).lerp(vec3(0.0, 3.5, 17.0), self.flight);
        let eye = Peak::FIRE + Quat::from_rotation_y(0.5 - self.flight * 0.9) * offset;
        cx.scenes().visit("peak", |peak: &mut Peak| {
            peak.camera = Some(Camera::new(eye, Peak::FIRE - Vec3::Y * self.flight));
            (peak.flame_size, peak.time) = (self.flame_size, peak.time + cx.dt());
        });
    }

    fn exit(&mut self, cx: &mut Context<Self>) {
        cx.scenes().visit("peak", |peak: &mut Peak| peak.camera = None);
    }

    fn draw(&mut self, canvas: &mut Canvas) {
        canvas.fit(VIEW);
        for y in [0.0, VIEW.y - BAR] {
            canvas.rect(Rect::new(0.0, y, VIEW.x, BAR), Color::BLACK);
        }
        let style =
            TextStyle::new(21.0).color(GOLD.alpha(self.caption_opacity)).anchor(Anchor::Center);
        canvas.text(
            &translate(canvas, "The beacon burns again. Time to go home."),
            vec2(VIEW.x / 2.0, VIEW.y - BAR / 2.0),
            style,
        );
    }

    fn shows_below(&self) -> bool {
        true
    }
}
