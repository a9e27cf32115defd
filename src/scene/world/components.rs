use glam::{Mat4, Quat, Vec2, Vec3};
use greenroom_loader::Asset;

use crate::color::Color;
use crate::gpu::Texture;
use crate::rect::Rect;

/// What [`World::find`](super::World::find) finds an entity by.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Name(pub String);

/// What [`World::tagged`](super::World::tagged) finds entities by.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Tags(pub Vec<String>);

/// Where an entity is. For a sprite, x and y are the canvas's, and a higher z is drawn on top.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Transform {
    /// Its origin, which is a sprite's middle.
    pub position: Vec3,
    /// A sprite turns only about z.
    pub rotation: Quat,
    /// A negative x mirrors it.
    pub scale: Vec3,
}

/// A texture that is drawn at an entity's [`Transform`].
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Sprite {
    /// The picture.
    pub texture: Asset<Texture>,
    /// Its size on the canvas, before scaling.
    pub size: Vec2,
    /// The part to draw, in the texture's pixels, or all of it.
    pub source: Option<Rect>,
    /// Multiplies its colours and its opacity.
    pub tint: Color,
    /// Whether it is sampled without smoothing.
    pub pixelated: bool,
}

impl Name {
    /// Makes a name.
    pub fn new(name: impl Into<String>) -> Self {
        Self(name.into())
    }
}

impl Tags {
    /// Makes a list of tags.
    pub fn new(tags: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self(tags.into_iter().map(Into::into).collect())
    }

    /// Whether `tag` is among them.
    pub fn contains(&self, tag: &str) -> bool {
        self.0.iter().any(|other| other == tag)
    }
}

impl Transform {
    /// At `position`, neither turned nor scaled.
    pub const fn at(position: Vec3) -> Self {
        Self { position, rotation: Quat::IDENTITY, scale: Vec3::ONE }
    }

    /// As a matrix.
    pub fn matrix(&self) -> Mat4 {
        Mat4::from_scale_rotation_translation(self.scale, self.rotation, self.position)
    }
}

impl Default for Transform {
    fn default() -> Self {
        Self::at(Vec3::ZERO)
    }
}

impl Sprite {
    /// All of `texture`, drawn at `size`.
    pub fn new(texture: Asset<Texture>, size: Vec2) -> Self {
        Self { texture, size, source: None, tint: Color::WHITE, pixelated: false }
    }
}
