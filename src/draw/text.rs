use glam::{Vec2, vec2};
use greenroom_loader::{Asset, Font};

use crate::color::Color;

/// How text is drawn. The default is white, in the built-in font, from its top left corner.
#[derive(Debug, Clone, Copy)]
#[must_use]
pub struct TextStyle<'a> {
    pub(super) size: f32,
    pub(super) color: Color,
    pub(super) anchor: Anchor,
    pub(super) font: Option<&'a Font>,
    pub(super) fallbacks: &'a [Asset<Font>],
    pub(super) wrap: Option<f32>,
}

/// The point of a block of text that is put at its position. It also aligns the lines.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Anchor {
    #[default]
    TopLeft,
    Top,
    TopRight,
    Left,
    Center,
    Right,
    BottomLeft,
    Bottom,
    BottomRight,
}

impl<'a> TextStyle<'a> {
    /// With letters of `size`. A line is a quarter higher than that.
    pub const fn new(size: f32) -> Self {
        Self {
            size,
            color: Color::WHITE,
            anchor: Anchor::TopLeft,
            font: None,
            fallbacks: &[],
            wrap: None,
        }
    }

    /// Sets the colour.
    pub const fn color(self, color: Color) -> Self {
        Self { color, ..self }
    }

    /// Sets the anchor.
    pub const fn anchor(self, anchor: Anchor) -> Self {
        Self { anchor, ..self }
    }

    /// Uses a loaded font. The built-in ones supply the characters that it lacks.
    pub const fn font(self, font: &'a Font) -> Self {
        Self { font: Some(font), ..self }
    }

    /// Fonts for the characters that the [main one](Self::font) lacks. The first that has a character
    /// draws it, and the built-in ones come last.
    pub const fn fallbacks(self, fallbacks: &'a [Asset<Font>]) -> Self {
        Self { fallbacks, ..self }
    }

    /// Breaks lines that are wider than `width`.
    pub const fn wrap(self, width: f32) -> Self {
        Self { wrap: Some(width), ..self }
    }
}

impl Anchor {
    /// Where it lies in a block, from (0, 0) at the top left to (1, 1).
    pub fn fraction(self) -> Vec2 {
        vec2(f32::from(self as u8 % 3), f32::from(self as u8 / 3)) / 2.0
    }
}
