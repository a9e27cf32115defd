//! One asset in the gallery.

use greenroom::glam::{Mat4, Vec2, Vec3, vec2, vec3};
use greenroom::loader::{AssetPath, FileKind, Pcm};
use greenroom::{
    Anchor, Asset, AssetError, Camera, Canvas, Color, Font, Got, ImageOptions, Load, Model, Need,
    Rect, Sound, TextStyle, Texture, Want,
};

use super::page::ACCENT;
use crate::output::count;

/// A bar of a waveform looks at no more samples than this.
const SAMPLES_PER_BAR: usize = 256;

pub enum Exhibit {
    Model(Asset<Model>),
    Texture(Asset<Texture>),
    Sound(Asset<Sound>),
    Font(Asset<Font>),
    Failed(AssetError),
}

type Listed = Box<dyn FnOnce(&Got) -> Exhibit>;

impl Exhibit {
    pub fn list(need: &mut Need, kind: FileKind, path: &AssetPath) -> Listed {
        fn listed<T: Load>(want: Want<T>, wrap: fn(Asset<T>) -> Exhibit) -> Listed {
            let want = want.optional();
            Box::new(move |got| got.take(want).map_or_else(Exhibit::Failed, wrap))
        }
        match kind {
            FileKind::Mesh => listed(need.load(path), Self::Model),
            // Models ask for mips too, so a texture that they use is loaded once.
            FileKind::Image => {
                listed(need.load_with(path, ImageOptions::new().mips(true)), Self::Texture)
            }
            FileKind::Sound => listed(need.load(path), Self::Sound),
            _ => listed(need.load(path), Self::Font),
        }
    }

    pub fn detail(&self) -> String {
        match self {
            Self::Model(model) => count(model.triangles() as usize, "triangle"),
            Self::Texture(texture) => format!("{} × {}", texture.size().x, texture.size().y),
            Self::Sound(sound) => {
                let pcm = sound.pcm();
                format!("{:.2} s  ·  {} Hz", pcm.duration().as_secs_f32(), pcm.sample_rate())
            }
            Self::Font(font) => font.family(),
            Self::Failed(_) => "failed".into(),
        }
    }

    /// `played` is how many seconds of a sound have been played.
    pub fn draw(&self, canvas: &mut Canvas, stage: Rect, time: f32, played: Option<f32>) {
        canvas.set_area(stage);
        match self {
            Self::Model(model) => draw_model(canvas, model, stage, time),
            Self::Texture(texture) => {
                let place = stage.fit(texture.size());
                let sprite = canvas.sprite(texture, place);
                if place.size.x >= 3.0 * texture.size().x {
                    sprite.pixelated();
                }
            }
            Self::Sound(sound) => draw_waveform(canvas, &sound.pcm(), stage.inset(6.0), played),
            Self::Font(font) => {
                let size = (stage.size / vec2(5.0, 3.2)).min_element();
                let style = TextStyle::new(size).font(font).anchor(Anchor::Center);
                canvas.text("Aa Bb\n0123", stage.center(), style);
            }
            Self::Failed(error) => {
                let style = TextStyle::new(12.0).color(Color::hex(0xff9d8f)).anchor(Anchor::Center);
                canvas.text(&error.cause().to_string(), stage.center(), style.wrap(stage.size.x));
            }
        }
        canvas.set_area(None);
    }
}

fn draw_model(canvas: &mut Canvas, model: &Model, stage: Rect, time: f32) {
    let [min, max] = model.bounds();
    let radius = (min.distance(max) / 2.0).max(f32::MIN_POSITIVE);
    let distance = 3.9 * (stage.size.y / stage.size.x).max(1.0);
    let eye = vec3(0.0, 0.42, 0.91) * distance;
    canvas.set_camera(Camera::new(eye, Vec3::ZERO).field_of_view(30_f32.to_radians()));
    let to_unit_ball =
        Mat4::from_scale(Vec3::splat(1.0 / radius)) * Mat4::from_translation(-min.midpoint(max));
    canvas.model(model, Mat4::from_rotation_y(0.5 + time * 0.7) * to_unit_ball);
}

fn draw_waveform(canvas: &mut Canvas, pcm: &Pcm, area: Rect, played: Option<f32>) {
    let bars = ((area.size.x / 5.0) as usize).max(1);
    let peak = |samples: &[i16]| {
        let spread = samples.iter().step_by(samples.len().div_ceil(SAMPLES_PER_BAR));
        spread.map(|sample| f32::from(*sample).abs()).fold(0.0, f32::max)
    };
    let peaks: Vec<_> =
        pcm.samples().chunks(pcm.samples().len().div_ceil(bars).max(1)).map(peak).collect();
    let loudest = peaks.iter().copied().fold(1.0, f32::max);
    let played = played.map_or(0.0, |seconds| seconds / pcm.duration().as_secs_f32());
    for (index, peak) in peaks.iter().enumerate() {
        let along = (index as f32 + 0.5) / peaks.len() as f32;
        let center = vec2(area.min.x + along * area.size.x, area.center().y);
        let size = Vec2::new(3.0, (peak / loudest * area.size.y * 0.8).max(3.0));
        canvas
            .rect(Rect::around(center, size), if along < played { Color::WHITE } else { ACCENT })
            .rounded(1.5);
    }
}
