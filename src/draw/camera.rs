use glam::camera::rh::proj::directx::perspective_infinite_reverse;
use glam::camera::rh::view::look_to_mat4;
use glam::{Mat4, Vec2, Vec3, Vec4, vec3};

use crate::color::Color;

/// Where 3D is seen from. Y is up and the axes are right-handed, as in glTF. There is no far limit.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Camera {
    pub(super) eye: Vec3,
    target: Vec3,
    field_of_view: f32,
    near: f32,
}

/// A sun, an ambient light that differs above and below, and fog.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Light {
    to_sun: Vec3,
    sun: Color,
    above: Color,
    below: Color,
    fog: Color,
    fog_density: f32,
}

impl Camera {
    /// At `eye`, looking at `target`, with 45 degrees from top to bottom.
    pub fn new(eye: Vec3, target: Vec3) -> Self {
        Self { eye, target, field_of_view: 45_f32.to_radians(), near: 0.05 }
    }

    /// The angle from top to bottom, in radians.
    #[must_use]
    pub fn field_of_view(self, radians: f32) -> Self {
        Self { field_of_view: radians, ..self }
    }

    /// Nothing closer than this is drawn. The default is 0.05.
    #[must_use]
    pub fn near(self, near: f32) -> Self {
        Self { near, ..self }
    }

    /// From the world to the eye's space.
    pub fn view(&self) -> Mat4 {
        let ahead = (self.target - self.eye).normalize_or(Vec3::NEG_Z);
        let up = if ahead.y.abs() < 0.9999 { Vec3::Y } else { Vec3::NEG_Z };
        look_to_mat4(self.eye, ahead, up)
    }

    /// From the eye's space to clip space, for a picture of `size`. Depth is 1 at the near limit,
    /// and falls towards 0.
    pub fn projection(&self, size: Vec2) -> Mat4 {
        perspective_infinite_reverse(self.field_of_view, size.x / size.y, self.near)
    }
}

impl Default for Camera {
    fn default() -> Self {
        Self::new(vec3(0.0, 2.0, 5.0), Vec3::ZERO)
    }
}

impl Light {
    /// Daylight, with no fog.
    pub fn new() -> Self {
        Self {
            to_sun: vec3(0.45, 0.8, 0.55),
            sun: Color::hex(0xd8d2c4),
            above: Color::hex(0xaab2c2),
            below: Color::hex(0x6e6862),
            fog: Color::BLACK,
            fog_density: 0.0,
        }
    }

    /// The direction towards the sun, and its colour.
    #[must_use]
    pub fn sun(self, to_sun: Vec3, color: Color) -> Self {
        Self { to_sun, sun: color, ..self }
    }

    /// The light on surfaces that face up, and on those that face down.
    #[must_use]
    pub fn ambient(self, above: Color, below: Color) -> Self {
        Self { above, below, ..self }
    }

    /// Fog that hides about two thirds of a model at `distance`.
    #[must_use]
    pub fn fog(self, color: Color, distance: f32) -> Self {
        Self { fog: color, fog_density: if distance > 0.0 { 1.0 / distance } else { 0.0 }, ..self }
    }

    pub(super) fn uniform(&self) -> [Vec4; 5] {
        let [sun, above, below, fog] =
            [self.sun, self.above, self.below, self.fog].map(|color| Vec4::from(color.to_linear()));
        [
            self.to_sun.normalize_or(Vec3::Y).extend(0.0),
            sun,
            above,
            below,
            fog.with_w(self.fog_density),
        ]
    }
}

impl Default for Light {
    fn default() -> Self {
        Self::new()
    }
}
