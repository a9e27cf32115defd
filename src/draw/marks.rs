//! What a drawing call returns, to adjust the thing just drawn.

use glam::{Vec2, Vec4};

use super::flat::{Paint, Quad};
use super::pipelines::Sampling;
use super::solid::Placed;
use crate::color::Color;
use crate::rect::Rect;

/// The shape just drawn: `canvas.rect(area, color).rounded(8.0)`.
pub struct ShapeMark<'a> {
    pub(super) quad: &'a mut Quad,
    pub(super) scale: f32,
    pub(super) opacity: f32,
}

/// The sprite just drawn: `canvas.sprite(&hero, area).pixelated()`.
pub struct SpriteMark<'a> {
    pub(super) quad: &'a mut Quad,
    pub(super) paint: &'a mut Paint,
    pub(super) opacity: f32,
}

/// The model just drawn: `canvas.model(&ghost, place).tint(color)`.
pub struct ModelMark<'a>(pub(super) &'a mut Placed);

pub(super) fn faded(color: Color, opacity: f32) -> [f32; 4] {
    color.alpha(color.a * opacity).to_linear()
}

impl ShapeMark<'_> {
    /// Rounds the corners.
    pub fn rounded(self, radius: f32) -> Self {
        self.quad.style[0] = radius.max(0.0) * self.scale;
        self
    }

    /// Draws only a band of `width` inside the edge.
    pub fn outline(self, width: f32) -> Self {
        self.quad.style[1] = (width * self.scale).max(f32::MIN_POSITIVE);
        self
    }

    /// Blurs the edge over `width`, for a shadow or a glow.
    pub fn soft(self, width: f32) -> Self {
        self.quad.style[2] = (width * self.scale).max(1.0);
        self
    }

    /// Shades to `color` at the bottom.
    pub fn gradient(self, color: Color) -> Self {
        self.quad.extra = faded(color, self.opacity);
        self
    }

    /// Turns it clockwise about its middle.
    pub fn rotated(self, radians: f32) -> Self {
        self.quad.turn = self.quad.turn.rotate(Vec2::from_angle(radians));
        self
    }
}

impl SpriteMark<'_> {
    /// Multiplies its colours and its opacity.
    pub fn tint(self, color: Color) -> Self {
        self.quad.color = faded(color, self.opacity);
        self
    }

    /// Draws only this part of the texture, in its file's pixels.
    pub fn source(self, part: Rect) -> Self {
        let size =
            self.paint.texture.as_ref().map_or(Vec2::ONE, |texture| texture.file_size.as_vec2());
        let (min, max) = (part.min / size, part.max() / size);
        self.quad.extra = [min.x, min.y, max.x, max.y];
        self
    }

    /// Magnifies it without smoothing, for pixel art.
    pub fn pixelated(self) -> Self {
        self.paint.sampling = Sampling::PIXELATED;
        self
    }

    /// Swaps left and right, if `mirrored`.
    pub fn mirrored(self, mirrored: bool) -> Self {
        self.quad.half_size.x *= if mirrored { -1.0 } else { 1.0 };
        self
    }

    /// Turns it clockwise about its middle.
    pub fn rotated(self, radians: f32) -> Self {
        self.quad.turn = self.quad.turn.rotate(Vec2::from_angle(radians));
        self
    }
}

impl ModelMark<'_> {
    /// Multiplies its colours and its opacity.
    pub fn tint(self, color: Color) -> Self {
        self.0.tint = Vec4::from(color.to_linear());
        self
    }
}
