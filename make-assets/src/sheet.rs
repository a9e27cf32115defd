//! A picture to paint on, in the game's units.

use image::ImageEncoder;
use image::codecs::png::{CompressionType, FilterType, PngEncoder};
use tiny_skia::{
    Color, FillRule, GradientStop, LinearGradient, Paint, Path, PathBuilder, Pixmap,
    RadialGradient, Rect, Shader, SpreadMode, Transform,
};

pub struct Sheet {
    pixmap: Pixmap,
    transform: Transform,
}

pub type Ink = Shader<'static>;

fn color(rgb: u32, alpha: f32) -> Color {
    let [_, r, g, b] = rgb.to_be_bytes();
    Color::from_rgba8(r, g, b, (alpha * 255.0) as u8)
}

pub fn flat(rgb: u32) -> Ink {
    thin(rgb, 1.0)
}

pub fn thin(rgb: u32, alpha: f32) -> Ink {
    Shader::SolidColor(color(rgb, alpha))
}

/// Runs evenly through `colors`, from one height to another.
pub fn shaded(top: f32, bottom: f32, colors: &[u32]) -> Ink {
    let stop = |(i, rgb): (usize, &u32)| {
        GradientStop::new(i as f32 / (colors.len() - 1) as f32, color(*rgb, 1.0))
    };
    let stops = colors.iter().enumerate().map(stop).collect();
    LinearGradient::new(
        (0.0, top).into(),
        (0.0, bottom).into(),
        stops,
        SpreadMode::Pad,
        Transform::identity(),
    )
    .expect("the gradient has a length")
}

impl Sheet {
    /// Covers x from 0 to `width`, and y from `top` to `bottom`, with `scale` pixels to a unit.
    pub fn new(width: f32, top: f32, bottom: f32, scale: f32) -> Self {
        let pixmap = Pixmap::new((width * scale) as u32, ((bottom - top) * scale) as u32)
            .expect("it has a size");
        Self { pixmap, transform: Transform::from_scale(scale, scale).pre_translate(0.0, -top) }
    }

    /// Makes its left edge lie at `left`.
    pub fn with_left(self, left: f32) -> Self {
        Self { transform: self.transform.pre_translate(-left, 0.0), ..self }
    }

    pub fn polygon(&mut self, points: impl IntoIterator<Item = (f32, f32)>, ink: &Ink) {
        let mut path = PathBuilder::new();
        for (x, y) in points {
            if path.is_empty() { path.move_to(x, y) } else { path.line_to(x, y) }
        }
        self.fill(path.finish(), ink);
    }

    pub fn rect(&mut self, x: f32, y: f32, width: f32, height: f32, ink: &Ink) {
        self.fill(Rect::from_xywh(x, y, width, height).map(PathBuilder::from_rect), ink);
    }

    pub fn oval(&mut self, x: f32, y: f32, across: f32, down: f32, ink: &Ink) {
        let bounds = Rect::from_xywh(x - across, y - down, 2.0 * across, 2.0 * down);
        self.fill(bounds.and_then(PathBuilder::from_oval), ink);
    }

    pub fn disc(&mut self, x: f32, y: f32, radius: f32, ink: &Ink) {
        self.oval(x, y, radius, radius, ink);
    }

    /// A level bar with round ends.
    pub fn pill(&mut self, x: f32, y: f32, half_length: f32, radius: f32, ink: &Ink) {
        let end = |side: f32| {
            let angles = (0..=12).map(move |i| (i as f32 / 12.0 - 0.5) * std::f32::consts::PI);
            angles.map(move |a| {
                (x + side * (half_length + radius * a.cos()), y + side * radius * a.sin())
            })
        };
        self.polygon(end(1.0).chain(end(-1.0)), ink);
    }

    pub fn glow(&mut self, x: f32, y: f32, radius: f32, rgb: u32, strength: f32) {
        let stop = |i: u8| f32::from(i) / 8.0;
        let stops = (0..=8)
            .map(|i| GradientStop::new(stop(i), color(rgb, strength * (1.0 - stop(i)).powi(3))));
        let (center, identity) = ((x, y).into(), Transform::identity());
        let ink =
            RadialGradient::new(center, center, radius, stops.collect(), SpreadMode::Pad, identity);
        self.disc(x, y, radius, &ink.expect("the gradient has a radius"));
    }

    /// Clear pixels get the colour `bleed`, which is what filtering mixes into the edges.
    pub fn png(self, bleed: u32) -> Vec<u8> {
        let [_, r, g, b] = bleed.to_be_bytes();
        let straight = self.pixmap.pixels().iter().flat_map(|pixel| match pixel.demultiply() {
            pixel if pixel.alpha() < 3 => [r, g, b, 0],
            pixel => [pixel.red(), pixel.green(), pixel.blue(), pixel.alpha()],
        });
        let (width, height, mut file) = (self.pixmap.width(), self.pixmap.height(), Vec::new());
        PngEncoder::new_with_quality(&mut file, CompressionType::Best, FilterType::Adaptive)
            .write_image(
                &straight.collect::<Vec<_>>(),
                width,
                height,
                image::ExtendedColorType::Rgba8,
            )
            .expect("writing to memory can't fail");
        file
    }

    fn fill(&mut self, path: Option<Path>, ink: &Ink) {
        let paint = Paint { shader: ink.clone(), ..Paint::default() };
        self.pixmap.fill_path(
            &path.expect("the shape has a size"),
            &paint,
            FillRule::Winding,
            self.transform,
            None,
        );
    }
}
