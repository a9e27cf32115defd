//! A way from one level to the next, with a sign that shows its preload.

use greenroom::glam::{Vec2, Vec3, vec2};
use greenroom::hecs::Entity;
use greenroom::world::{Transform, Zone};
use greenroom::{
    Anchor, Canvas, Color, Exit, PreloadStatus, Rect, SceneContext, Target, TextStyle, Transition,
};

use super::hud::Hud;
use super::words::translate;
use super::{GOLD, NIGHT, VIEW};

const SIGN: Vec2 = vec2(132.0, 42.0);

pub struct Door {
    pub place: Vec3,
    pub is_ferry: bool,
    /// Where on the screen the sign belongs.
    pub sign: Option<Vec2>,
    label: &'static str,
    target: Target,
    threshold: Entity,
    preload: PreloadStatus,
}

impl Door {
    pub fn new(place: Vec3, label: &'static str, target: Target) -> Self {
        let (threshold, preload) = (Entity::DANGLING, PreloadStatus::default());
        Self { place, is_ferry: false, sign: None, label, target, threshold, preload }
    }

    /// The ferry is never preloaded, so it shows what a loading screen is for.
    pub fn by_ferry(self) -> Self {
        Self { is_ferry: true, ..self }
    }

    pub fn open(&mut self, cx: &SceneContext, preload_radius: f32, threshold_radius: f32) {
        let zone = Zone::ball(threshold_radius).only("hero");
        self.threshold = cx.world().spawn((Transform::at(self.place), zone));
        if !self.is_ferry {
            let exit = Exit::new(self.place, preload_radius, &self.target);
            cx.add_exit(exit.release_radius(preload_radius * 1.15));
        }
    }

    pub fn update(&mut self, cx: &SceneContext) {
        self.preload = cx.scenes().preload_status(&self.target);
        if !cx
            .crossings()
            .iter()
            .any(|crossing| crossing.zone == self.threshold && crossing.entered)
        {
            return;
        }
        cx.scenes().visit("hud", |hud: &mut Hud| hud.play_door_sound(cx));
        // Where the preload is done, this swaps on the next frame. Otherwise the built-in screen
        // shows for the rest.
        let scenes = cx.scenes();
        let scenes = if self.is_ferry {
            scenes.behind("ferry")
        } else {
            scenes.with(Transition::cross_fade())
        };
        scenes.load(&self.target);
    }

    /// The sign of a door that is preloading stays in view.
    pub fn draw_sign(&self, canvas: &mut Canvas) {
        let Some(mut center) = self.sign else { return };
        let is_in_range = !self.preload.scene.is_empty();
        if is_in_range {
            center = center.clamp(SIGN / 2.0 + 12.0, VIEW - SIGN / 2.0 - 12.0);
        }
        let sign = Rect::around(center, SIGN);
        canvas.rect(sign, NIGHT.alpha(0.95)).rounded(9.0);
        let line = center - Vec2::Y * 5.0;
        canvas.text(
            &translate(canvas, self.label),
            line.with_x(sign.min.x + 12.0),
            TextStyle::new(15.0).anchor(Anchor::Left),
        );
        let state = match self.preload.progress {
            _ if !is_in_range => translate(canvas, "not loaded"),
            1.0 => translate(canvas, "ready"),
            progress => format!("{}%", (progress * 100.0) as u32),
        };
        let style = TextStyle::new(12.0).color(GOLD).anchor(Anchor::Right);
        canvas.text(&state, line.with_x(sign.max().x - 12.0), style);

        let track = Rect::new(sign.min.x + 12.0, sign.max().y - 13.0, SIGN.x - 24.0, 4.0);
        canvas.rect(track, Color::WHITE.alpha(0.06)).rounded(2.0);
        canvas
            .rect(Rect { size: track.size * vec2(self.preload.progress, 1.0), ..track }, GOLD)
            .rounded(2.0);
    }
}
