//! What drawing keeps from frame to frame, and the order of its passes.

use std::sync::Arc;

use glam::{Mat4, UVec2, Vec2, Vec3, Vec4, uvec2};

use super::atlas::Atlas;
use super::flat::{FlatList, Paint, Quad, set_clip};
use super::fonts::Fonts;
use super::layer::{CustomPass3d, Layer};
use super::pipelines::{Pipelines, Sampling};
use super::solid::{SolidList, View};
use super::{Canvas, Picture, TextStyle};
use crate::color::Color;
use crate::gpu::{Gpu, GpuError, TextureData};
use crate::rect::Rect;
use crate::services::Services;

pub(crate) struct Renderer {
    pub(super) gpu: Gpu,
    pub(super) format: wgpu::TextureFormat,
    pub(super) pipelines: Pipelines,
    pub(super) fonts: Fonts,
    pub(super) atlas: Atlas,
    /// What is recorded and not yet encoded. `flat` lies beneath `solid`.
    pub(super) flat: FlatList,
    pub(super) solid: SolidList,
    /// The colour that the next pass on the target starts from.
    pending_clear: Option<Color>,
    layer: Option<Layer>,
    white: Arc<TextureData>,
    has_warned: bool,
}

impl Renderer {
    pub fn new(gpu: Gpu, format: wgpu::TextureFormat, antialias: bool) -> Result<Self, GpuError> {
        let white = gpu.try_create(|_| {
            let descriptor = TextureData::describe(UVec2::ONE, wgpu::TextureFormat::Rgba8UnormSrgb);
            let white = TextureData::new(&gpu, &descriptor);
            white.write(gpu.queue(), UVec2::ZERO, UVec2::ONE, &[255; 4]);
            white
        })?;
        let mut renderer = Self {
            pipelines: gpu.try_create(|_| Pipelines::new(&gpu, format, antialias))?,
            fonts: Fonts::new(),
            atlas: Atlas::new(&gpu)?,
            flat: FlatList::default(),
            solid: SolidList::default(),
            pending_clear: None,
            layer: None,
            white: Arc::new(white),
            has_warned: false,
            gpu,
            format,
        };
        renderer.warm_up()?;
        Ok(renderer)
    }

    /// Draws a frame over black. `scale` is the physical pixels to a logical one.
    pub fn render(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        target: &wgpu::TextureView,
        scale: f32,
        services: &Services,
        draw: impl FnOnce(&mut Canvas),
    ) {
        self.pending_clear = Some(Color::BLACK);
        draw(&mut Canvas::new(self, encoder, target, scale, services));
        self.flush(encoder, target);
        self.fonts.end_frame();
    }

    /// Draws a frame offscreen, and submits it.
    pub fn capture(
        &mut self,
        size: UVec2,
        scale: f32,
        services: &Services,
        draw: impl FnOnce(&mut Canvas),
    ) -> Result<Picture, GpuError> {
        let picture = Picture::new(&self.gpu, size, self.format)?;
        let mut encoder = self.gpu.device().create_command_encoder(&Default::default());
        self.render(&mut encoder, &picture.0.view, scale, services, draw);
        self.gpu.queue().submit([encoder.finish()]);
        Ok(picture)
    }

    /// Has the next pass start from `color`, and drops what is recorded, since that would be covered.
    pub(super) fn clear(&mut self, color: Color) {
        self.flat.clear();
        self.solid.clear();
        self.pending_clear = Some(color);
    }

    /// Encodes all that is recorded.
    pub(super) fn flush(&mut self, encoder: &mut wgpu::CommandEncoder, target: &wgpu::TextureView) {
        self.flush_solid(encoder, target);
        self.flush_flat(encoder, target);
    }

    /// Draws the recorded 3D into the layer, and records laying that over the target.
    pub(super) fn flush_solid(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        target: &wgpu::TextureView,
    ) {
        if self.solid.is_empty() {
            return;
        }
        let result = self.encode_solid(encoder, target);
        self.solid.clear();
        self.warn_once(result);
    }

    /// Draws the solid parts of the recorded 3D, and then lets `draw` add to them.
    pub(super) fn draw_custom_3d<R>(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        target: &wgpu::TextureView,
        view: View,
        draw: impl FnOnce(CustomPass3d) -> R,
    ) -> Option<R> {
        self.solid.add_view(view);
        let pass = self.begin_solid(encoder, target, false);
        let mut pass = pass.map_err(|error| self.warn_once(Err(error))).ok()?;
        set_clip(&mut pass, view.clip);
        let to_clip = view.uniform(size_of_view(target).as_vec2()).to_clip;
        let (gpu, eye, samples) = (&self.gpu, view.camera.eye, self.pipelines.samples);
        Some(draw(CustomPass3d { gpu, pass: &mut pass, to_clip, eye, samples }))
    }

    fn encode_solid(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        target: &wgpu::TextureView,
    ) -> Result<(), GpuError> {
        drop(self.begin_solid(encoder, target, true)?);
        let (whole, clip) = (Rect::of_size(size_of_view(target).as_vec2()), self.solid.bounds());
        let premultiplied = Quad { style: [1.0, 0.0, 0.0], ..Quad::sprite(whole, whole) };
        let texture = self.layer.as_ref().map(|layer| layer.picture.clone());
        self.flat.push(premultiplied, Paint { texture, sampling: Sampling::PIXELATED, clip });
        Ok(())
    }

    fn begin_solid(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        target: &wgpu::TextureView,
        is_last: bool,
    ) -> Result<wgpu::RenderPass<'static>, GpuError> {
        let size = size_of_view(target);
        self.layer.take_if(|layer| layer.picture.size() != size);
        let picture = self.layer.as_ref().map(|layer| layer.picture.clone());
        // What is recorded may still show the layer's last contents.
        if picture.is_some_and(|picture| self.flat.uses(&picture)) {
            self.flush_flat(encoder, target);
        }
        let layer = match &mut self.layer {
            Some(layer) => layer,
            none => none.insert(Layer::new(&self.gpu, size, self.pipelines.samples)?),
        };
        self.solid.encode(&self.gpu, &self.pipelines, &self.white, encoder, layer, is_last)
    }

    fn flush_flat(&mut self, encoder: &mut wgpu::CommandEncoder, target: &wgpu::TextureView) {
        let load = match self.pending_clear.take() {
            Some(color) => {
                let stored = match self.pipelines.encodes_srgb {
                    true => [color.r, color.g, color.b, color.a],
                    false => color.to_linear(),
                };
                let [r, g, b, a] = stored.map(f64::from);
                wgpu::LoadOp::Clear(wgpu::Color { r, g, b, a })
            }
            None if self.flat.is_empty() => return,
            None => wgpu::LoadOp::Load,
        };
        let result = self.flat.encode(&self.gpu, &self.pipelines, encoder, target, load);
        self.flat.clear();
        self.warn_once(result);
    }

    /// A pass that fails is left out of its frame. A lost device is for the next update to report.
    fn warn_once(&mut self, result: Result<(), GpuError>) {
        if let Err(error) = result
            && !matches!(error, GpuError::Lost(_))
            && !std::mem::replace(&mut self.has_warned, true)
        {
            log::warn!("a part of the frame is not drawn: {error}");
        }
    }

    /// Some drivers finish compiling a pipeline only when it first draws.
    fn warm_up(&mut self) -> Result<(), GpuError> {
        let (marker, checker) = (self.gpu.marker(), self.gpu.checker());
        self.capture(UVec2::splat(16), 1.0, &Services::default(), |canvas| {
            canvas.rect(Rect::new(0.0, 0.0, 8.0, 8.0), Color::WHITE);
            canvas.text("0%", Vec2::ZERO, TextStyle::new(12.0));
            canvas.sky_data(checker);
            // These take the opaque, the cut-out and the blending pipeline.
            for (scale, alpha) in [(1.0, 1.0), (-1.0, 1.0), (1.0, 0.5)] {
                let transform = Mat4::from_scale(Vec3::splat(scale));
                canvas.model_data(marker.clone(), transform).0.tint = Vec4::ONE.with_w(alpha);
            }
        })?;
        Ok(())
    }
}

pub(super) fn size_of_view(view: &wgpu::TextureView) -> UVec2 {
    uvec2(view.texture().width(), view.texture().height())
}
