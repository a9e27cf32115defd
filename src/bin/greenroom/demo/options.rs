//! The options menu: the window, the volumes, the language and the texture quality.

use greenroom::{
    Canvas, Color, Context, LoadReport, Need, Recipe, Rect, Scene, SceneContext, SourceOverlay,
    TextureQuality,
};

use super::VIEW;
use super::menu::{Menu, heading};

const CHOICES: &[&str] = &["Fullscreen", "Music", "Effects", "Language", "Textures", "Back"];
const QUALITIES: [(TextureQuality, &str); 3] = [
    (TextureQuality::Full, "full"),
    (TextureQuality::Half, "half"),
    (TextureQuality::Quarter, "quarter"),
];
const VOLUME_STEPS: f32 = 10.0;

pub struct Options(Menu);

impl Options {
    pub fn recipe(need: &mut Need) -> Recipe<Self> {
        let blip = need.load("blip.wav");
        need.build(|got| Ok(Self(Menu::new(CHOICES, 190.0, got.take(blip)))))
    }

    fn show_values(&mut self, cx: &SceneContext) {
        let percent = |volume: f32| format!("{:.0}%", volume * 100.0);
        self.0.set_values(vec![
            if cx.window().is_fullscreen() { "on" } else { "off" }.into(),
            percent(cx.audio().music_volume()),
            percent(cx.audio().effects_volume()),
            if cx.loader().settings().overlays.is_empty() { "English" } else { "Deutsch" }.into(),
            QUALITIES[quality_index(cx)].1.into(),
        ]);
    }
}

fn quality_index(cx: &SceneContext) -> usize {
    let quality = cx.loader().settings().texture_quality;
    QUALITIES.iter().position(|(own, _)| *own == quality).unwrap_or(0)
}

impl Scene for Options {
    fn enter(&mut self, cx: &mut Context<Self>) {
        self.show_values(cx);
    }

    fn scene_loaded(&mut self, cx: &mut Context<Self>, _: &LoadReport) {
        self.show_values(cx);
    }

    fn update(&mut self, cx: &mut Context<Self>) {
        let (input, audio, window) = (cx.input(), cx.audio(), cx.window());
        let is_made = self.0.update(cx).is_some();
        let nudge = f32::from(input.pressed("right")) - f32::from(input.pressed("left"));
        // A click or a confirm goes down a step, and from silence back to the top.
        let changed = |volume: f32| {
            let step = (volume * VOLUME_STEPS).round();
            let next =
                if is_made { (step - 1.0).rem_euclid(VOLUME_STEPS + 1.0) } else { step + nudge };
            next.clamp(0.0, VOLUME_STEPS) / VOLUME_STEPS
        };
        match self.0.chosen() {
            _ if input.pressed("back") => _ = cx.scenes().pop(),
            _ if !is_made && nudge == 0.0 => {}
            "Fullscreen" => window.set_fullscreen(!window.is_fullscreen()),
            "Music" => audio.set_music_volume(changed(audio.music_volume())),
            "Effects" => audio.set_effects_volume(changed(audio.effects_volume())),
            // Each is one load, after which every paused scene beneath has the new assets too.
            "Language" => {
                cx.scenes().switch_assets(|to| {
                    let is_english = to.overlays.is_empty();
                    to.overlays =
                        Vec::from_iter(is_english.then(|| SourceOverlay::folder("lang/de")));
                });
            }
            "Textures" => {
                let next = (quality_index(cx) + if nudge < 0.0 { 2 } else { 1 }) % QUALITIES.len();
                cx.scenes().switch_assets(|to| to.texture_quality = QUALITIES[next].0);
            }
            _ if is_made => _ = cx.scenes().pop(),
            _ => {}
        }
        self.show_values(cx);
    }

    fn draw(&mut self, canvas: &mut Canvas) {
        canvas.fit(VIEW);
        canvas.rect(Rect::of_size(VIEW), Color::hex(0x15305c)).gradient(Color::hex(0x1d4d70));
        heading(canvas, "Options", 44.0, 110.0, Color::WHITE);
        self.0.draw(canvas);
    }
}
