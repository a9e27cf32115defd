//! A custom loading screen: a boat for a bar, a tip, a fade, and "press any key".

use greenroom::glam::{Vec2, vec2};
use greenroom::{
    Anchor, Asset, Canvas, Color, Context, Easing, ImageOptions, LoadReport, Need, Recipe, Rect,
    Scene, TextStyle, Texture, Tween,
};

use super::words::translate;
use super::{GOLD, NIGHT, VIEW};

const TIPS: [&str; 3] = [
    "Doors load what lies behind them while you walk up. The ferry doesn't.",
    "F4 slows the disk down, and F3 shows what the loader is doing.",
    "Some sparks can only be reached with a jump.",
];
const FADE: f32 = 0.35;
const WATER: f32 = 330.0;

pub struct Ferry {
    boat: Asset<Texture>,
    /// A loading screen is parked between loads, so this goes on counting.
    crossings: usize,
    opacity: f32,
    progress: f32,
    caption: String,
    time: f32,
}

impl Ferry {
    pub fn recipe(need: &mut Need) -> Recipe<Self> {
        let boat = need.load_with("boat.png", ImageOptions::new().mips(true));
        need.build(|got| {
            let (crossings, opacity, progress, caption, time) = Default::default();
            Ok(Self { boat: got.take(boat), crossings, opacity, progress, caption, time })
        })
    }
}

impl Scene for Ferry {
    fn enter(&mut self, cx: &mut Context<Self>) {
        cx.tween(Tween::new(0.0, 1.0, FADE), |ferry, opacity| ferry.opacity = opacity);
    }

    fn scene_loaded(&mut self, cx: &mut Context<Self>, _: &LoadReport) {
        // The first hold keeps the new level still. The second lets it run under the fade.
        let (waiting, fading) =
            (cx.scenes().hold("press any key"), cx.scenes().hold_running("fade"));
        cx.spawn(async move |co| {
            co.until(|_, cx| cx.input().any_pressed()).await;
            drop(waiting);
            let fade = Tween::new(1.0, 0.0, FADE).easing(Easing::InQuad);
            co.tween(fade, |ferry, opacity| ferry.opacity = opacity).await;
            drop(fading);
        });
    }

    fn update(&mut self, cx: &mut Context<Self>) {
        let Some(load) = cx.scenes().load_status() else { return };
        (self.progress, self.time) = (load.eased, cx.age());
        self.caption = match load.progress {
            1.0 => "Press any key".into(),
            _ => format!("{}%", (load.eased * 100.0) as u32),
        };
    }

    fn exit(&mut self, _: &mut Context<Self>) {
        self.crossings += 1;
    }

    fn draw(&mut self, canvas: &mut Canvas) {
        canvas.set_opacity(self.opacity);
        canvas.fill(NIGHT.alpha(0.965));
        canvas.fit(VIEW);
        let centred = |size| TextStyle::new(size).anchor(Anchor::Center);
        canvas.text(
            &translate(canvas, "Crossing to the Peak"),
            vec2(VIEW.x / 2.0, 140.0),
            centred(38.0),
        );

        let along = |share: f32| 200.0 + share * 560.0;
        let swell = |x: f32| WATER + 4.0 * (x / 24.0 - self.time * 3.0).sin();
        let boat = vec2(along(self.progress), swell(along(self.progress)) - 36.0);
        canvas
            .sprite(&self.boat, Rect::around(boat, vec2(75.0, 85.0)))
            .rotated(0.06 * (self.time * 3.0).cos());
        for share in (0..=56).map(|dot| dot as f32 / 56.0) {
            let color = if share <= self.progress { GOLD } else { Color::hex(0x3c5a80) };
            canvas.circle(Vec2::new(along(share), swell(along(share)) + 4.0), 2.6, color);
        }

        canvas.text(
            &translate(canvas, &self.caption),
            vec2(VIEW.x / 2.0, 380.0),
            centred(22.0).color(GOLD),
        );
        let tip =
            ["Tip", TIPS[self.crossings % TIPS.len()]].map(|it| translate(canvas, it)).join(": ");
        canvas.text(&tip, vec2(VIEW.x / 2.0, 480.0), centred(16.0).color(Color::hex(0xb4c2d8)));
    }
}
