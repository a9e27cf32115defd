//! What the shader is told of one part of a model, in one place.

use bytemuck::{Pod, Zeroable};
use glam::{Mat4, Vec3, Vec4};
use greenroom_loader::{AlphaMode, Material, TextureRole};

use super::pipelines::Surface;
use crate::gpu::{Texture, opacity_map};

/// The alpha from which a map of opacity counts as solid.
const SOLID: f32 = 0.95;

/// `solid.wgsl` explains the fields.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Instance {
    rows: [[f32; 4]; 3],
    color: [f32; 4],
    emissive: [f32; 4],
    surface: [f32; 4],
    alpha: [f32; 2],
}

impl Instance {
    pub const LAYOUT: wgpu::VertexBufferLayout<'static> = wgpu::VertexBufferLayout {
        array_stride: size_of::<Self>() as u64,
        step_mode: wgpu::VertexStepMode::Instance,
        attributes: &wgpu::vertex_attr_array![
            4 => Float32x4, 5 => Float32x4, 6 => Float32x4,
            7 => Float32x4, 8 => Float32x4, 9 => Float32x4, 10 => Float32x2
        ],
    };

    /// One for each time that the part is drawn, with the pipeline for that.
    pub fn passes(
        transform: Mat4,
        tint: Vec4,
        material: &Material<Texture>,
    ) -> impl Iterator<Item = (Self, Surface)> {
        // An MTL doesn't say whether its map of opacity is of leaves or of glass. What is solid in it is
        // drawn first, to hide what lies behind, and the rest blends.
        let modes = match material.alpha {
            AlphaMode::Mask(_) if opacity_map(material).is_some() => {
                [(tint.w >= 1.0).then_some(AlphaMode::Mask(SOLID)), Some(AlphaMode::Blend)]
            }
            mode => [Some(mode), None],
        };
        modes.into_iter().flatten().map(move |mode| Self::new(transform, tint, material, mode))
    }

    fn new(
        transform: Mat4,
        tint: Vec4,
        material: &Material<Texture>,
        mode: AlphaMode,
    ) -> (Self, Surface) {
        let cutoff = if let AlphaMode::Mask(cutoff) = mode { cutoff } else { f32::MIN };
        let facing = if material.double_sided { 0.0 } else { transform.determinant().signum() };
        let is_plain = facing > 0.0 && material.texture(TextureRole::Emissive).is_none();
        let surface = match mode {
            _ if tint.w < 1.0 => Surface::Blend,
            AlphaMode::Blend => Surface::Blend,
            AlphaMode::Opaque if is_plain => Surface::Opaque,
            _ => Surface::Cutout,
        };
        let instance = Self {
            rows: [0, 1, 2].map(|row| transform.row(row).into()),
            color: (Vec4::from(material.base_color) * tint.with_w(1.0)).into(),
            emissive: Vec3::from(material.emissive).extend(cutoff).into(),
            surface: [material.metallic, material.roughness, material.unlit.into(), facing],
            alpha: [tint.w, (mode == AlphaMode::Blend).into()],
        };
        (instance, surface)
    }
}
