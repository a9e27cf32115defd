//! Recorded 2D drawing, and its pass.

use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use glam::Vec2;

use super::pipelines::{Pipelines, Sampling};
use crate::gpu::{Gpu, GpuError, TextureData};
use crate::rect::Rect;

/// `flat.wgsl` explains the fields.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Quad {
    pub center: Vec2,
    pub half_size: Vec2,
    pub turn: Vec2,
    pub target_size: Vec2,
    pub color: [f32; 4],
    pub extra: [f32; 4],
    pub style: [f32; 3],
}

/// What a quad needs bound. Neighbours with the same are drawn in one call.
pub(super) struct Paint {
    /// `None` for a shape.
    pub texture: Option<Arc<TextureData>>,
    pub sampling: Sampling,
    /// In whole pixels, within the target.
    pub clip: Rect,
}

#[derive(Default)]
pub(super) struct FlatList {
    quads: Vec<Quad>,
    paints: Vec<Paint>,
}

impl Quad {
    pub const LAYOUT: wgpu::VertexBufferLayout<'static> = wgpu::VertexBufferLayout {
        array_stride: size_of::<Self>() as u64,
        step_mode: wgpu::VertexStepMode::Instance,
        attributes: &wgpu::vertex_attr_array![
            0 => Float32x4, 1 => Float32x4, 2 => Float32x4, 3 => Float32x4, 4 => Float32x3
        ],
    };

    /// A whole texture, untinted.
    pub fn sprite(place: Rect, target: Rect) -> Self {
        Self {
            center: place.center(),
            half_size: place.size / 2.0,
            turn: Vec2::X,
            target_size: target.size,
            color: [1.0; 4],
            extra: [0.0, 0.0, 1.0, 1.0],
            style: [0.0; 3],
        }
    }
}

impl PartialEq for Paint {
    fn eq(&self, other: &Self) -> bool {
        self.texture.as_ref().map(Arc::as_ptr) == other.texture.as_ref().map(Arc::as_ptr)
            && (self.sampling, self.clip) == (other.sampling, other.clip)
    }
}

impl FlatList {
    pub fn is_empty(&self) -> bool {
        self.quads.is_empty()
    }

    pub fn uses(&self, texture: &Arc<TextureData>) -> bool {
        self.paints.iter().flat_map(|paint| &paint.texture).any(|used| Arc::ptr_eq(used, texture))
    }

    pub fn push(&mut self, quad: Quad, paint: Paint) -> (&mut Quad, &mut Paint) {
        (self.quads.push_mut(quad), self.paints.push_mut(paint))
    }

    pub fn clear(&mut self) {
        self.quads.clear();
        self.paints.clear();
    }

    pub fn encode(
        &self,
        gpu: &Gpu,
        pipelines: &Pipelines,
        encoder: &mut wgpu::CommandEncoder,
        view: &wgpu::TextureView,
        load: wgpu::LoadOp<wgpu::Color>,
    ) -> Result<(), GpuError> {
        let ops = wgpu::Operations { load, store: wgpu::StoreOp::Store };
        let target =
            wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops };
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            label: Some("2D"),
            color_attachments: &[Some(target)],
            ..Default::default()
        });
        if self.is_empty() {
            return Ok(());
        }
        let quads = frame_buffer(gpu, &self.quads, wgpu::BufferUsages::VERTEX)?;
        pass.set_vertex_buffer(0, quads.slice(..));
        let mut end = 0;
        for run in self.paints.chunk_by(PartialEq::eq) {
            let (Paint { texture, sampling, clip }, start) = (&run[0], end);
            end += run.len() as u32;
            set_clip(&mut pass, *clip);
            if let Some(texture) = texture {
                pass.set_pipeline(&pipelines.sprite);
                pass.set_bind_group(0, &texture.binding, &[]);
                pass.set_bind_group(1, pipelines.sampler(*sampling), &[]);
            } else {
                pass.set_pipeline(&pipelines.shape);
            }
            pass.draw(0..4, start..end);
        }
        Ok(())
    }
}

/// A buffer for one pass. It isn't reused, because the host may draw twice before it submits.
pub(super) fn frame_buffer<T: Pod>(
    gpu: &Gpu,
    items: &[T],
    usage: wgpu::BufferUsages,
) -> Result<wgpu::Buffer, GpuError> {
    let size = size_of_val(items) as u64;
    // wgpu's `create_buffer_init` panics where the buffer can't be made.
    gpu.try_create(|device| {
        let descriptor =
            wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: true };
        let buffer = device.create_buffer(&descriptor);
        if let Ok(mut contents) = buffer.get_mapped_range_mut(..) {
            contents.copy_from_slice(bytemuck::cast_slice(items));
            drop(contents);
            buffer.unmap();
        }
        buffer
    })
}

pub(super) fn set_clip(pass: &mut wgpu::RenderPass, clip: Rect) {
    let (min, size) = (clip.min.as_uvec2(), clip.size.as_uvec2());
    pass.set_scissor_rect(min.x, min.y, size.x, size.y);
}
