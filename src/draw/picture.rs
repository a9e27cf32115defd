use std::sync::Arc;

use glam::UVec2;

use crate::gpu::{Gpu, GpuError, TextureData};

/// A frame that was drawn offscreen.
pub(crate) struct Picture(pub(super) Arc<TextureData>);

impl Picture {
    pub(super) fn new(
        gpu: &Gpu,
        size: UVec2,
        format: wgpu::TextureFormat,
    ) -> Result<Self, GpuError> {
        gpu.try_create(|_| Self(Arc::new(TextureData::target(gpu, size, format))))
    }
}
