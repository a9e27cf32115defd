//! What 3D is drawn into, and a game's own share of that.

use std::sync::Arc;

use glam::{Mat4, UVec2, Vec3};

use super::pipelines::{DEPTH_FORMAT, LAYER_FORMAT};
use crate::gpu::{Gpu, GpuError, TextureData};

pub(super) struct Layer {
    pub picture: Arc<TextureData>,
    samples: Option<wgpu::TextureView>,
    depth: wgpu::TextureView,
}

/// Where a pass stands among those that make one picture in the layer.
#[derive(Clone, Copy)]
pub(super) struct PassOrder {
    pub is_first: bool,
    pub is_last: bool,
}

/// What [`Canvas::custom_3d`](crate::Canvas::custom_3d) draws with.
///
/// A pipeline for it has one target of [`FORMAT`](Self::FORMAT), the
/// [`depth_stencil`](Self::depth_stencil), and [`samples`](Self::samples).
/// Write linear colours, with an alpha of 1 where the surface is solid.
#[non_exhaustive]
pub struct CustomPass3d<'a> {
    /// The device and the queue.
    pub gpu: &'a Gpu,
    /// It has begun, and is clipped to the canvas's area. Set your own pipeline and bindings.
    pub pass: &'a mut wgpu::RenderPass<'static>,
    /// From the world to clip space, with the canvas's camera and area.
    pub to_clip: Mat4,
    /// Where the camera is.
    pub eye: Vec3,
    /// Samples a pixel: 4, or 1 in a game that turns [antialiasing](crate::Game::antialias) off.
    pub samples: u32,
}

impl CustomPass3d<'_> {
    /// The format of the colour target.
    pub const FORMAT: wgpu::TextureFormat = LAYER_FORMAT;

    /// The depth test of a solid surface. Depth is reversed, so it is precise at any distance and the sky
    /// lies at 0.
    pub fn depth_stencil() -> wgpu::DepthStencilState {
        wgpu::DepthStencilState {
            format: DEPTH_FORMAT,
            depth_write_enabled: Some(true),
            depth_compare: Some(wgpu::CompareFunction::GreaterEqual),
            stencil: Default::default(),
            bias: Default::default(),
        }
    }
}

impl Layer {
    pub fn new(gpu: &Gpu, size: UVec2, sample_count: u32) -> Result<Self, GpuError> {
        let usage = wgpu::TextureUsages::RENDER_ATTACHMENT;
        let attachment = |format| {
            let descriptor = wgpu::TextureDescriptor {
                sample_count,
                usage,
                ..TextureData::describe(size, format)
            };
            gpu.device().create_texture(&descriptor).create_view(&Default::default())
        };
        gpu.try_create(|_| Self {
            picture: Arc::new(TextureData::target(gpu, size, LAYER_FORMAT)),
            samples: (sample_count > 1).then(|| attachment(LAYER_FORMAT)),
            depth: attachment(DEPTH_FORMAT),
        })
    }

    pub fn begin(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        PassOrder { is_first, is_last }: PassOrder,
    ) -> wgpu::RenderPass<'static> {
        fn operations<V>(clear: Option<V>, is_kept: bool) -> wgpu::Operations<V> {
            let store = if is_kept { wgpu::StoreOp::Store } else { wgpu::StoreOp::Discard };
            wgpu::Operations { load: clear.map_or(wgpu::LoadOp::Load, wgpu::LoadOp::Clear), store }
        }
        let is_resolved = is_last && self.samples.is_some();
        let color = wgpu::RenderPassColorAttachment {
            view: self.samples.as_ref().unwrap_or(&self.picture.view),
            depth_slice: None,
            resolve_target: is_resolved.then_some(&self.picture.view),
            ops: operations(is_first.then_some(wgpu::Color::TRANSPARENT), !is_resolved),
        };
        let pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            label: Some("3D"),
            color_attachments: &[Some(color)],
            depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                view: &self.depth,
                depth_ops: Some(operations(is_first.then_some(0.0), !is_last)),
                stencil_ops: None,
            }),
            ..Default::default()
        });
        pass.forget_lifetime()
    }
}
