//! What the shader is told of one part of a model, in one place.

use bytemuck::{Pod, Zeroable};
use glam::{Mat4, Vec3, Vec4};
use greenroom_loader::{AlphaMode, Material, TextureRole};

use super::pipelines::Surface;
use crate::gpu::Texture;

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

    /// Also gives the pipeline that draws it.
    pub fn new(transform: Mat4, tint: Vec4, material: &Material<Texture>) -> (Self, Surface) {
        let cutoff = if let AlphaMode::Mask(cutoff) = material.alpha { cutoff } else { f32::MIN };
        let facing = if material.double_sided { 0.0 } else { transform.determinant().signum() };
        let is_plain = facing > 0.0 && material.texture(TextureRole::Emissive).is_none();
        let surface = match material.alpha {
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
            alpha: [tint.w, (material.alpha == AlphaMode::Blend).into()],
        };
        (instance, surface)
    }
}
