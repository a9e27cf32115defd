//! Opening a device is here because only drawing can tell whether one works.

use super::pipelines::Pipelines;
use crate::gpu::{Gpu, GpuError};

impl Gpu {
    /// Opens the best adapter that can draw to `surface`, with the largest textures and buffers
    /// that it allows. One that refuses to open, or to compile the built-in shaders, is passed over
    /// with a warning.
    pub async fn request(
        instance: &wgpu::Instance,
        surface: Option<&wgpu::Surface<'_>>,
    ) -> Result<(Self, wgpu::Adapter), GpuError> {
        Self::open_first(instance, surface, |gpu| {
            // The target's format isn't known yet, so the runtime makes its own. On Direct3D,
            // where compiling is slow, wgpu keeps the shaders from this time.
            gpu.try_create(|_| drop(Pipelines::new(gpu, wgpu::TextureFormat::Rgba8UnormSrgb, true)))
        })
        .await
    }

    /// Like [`request`](Self::request), but it blocks.
    #[cfg(not(target_family = "wasm"))]
    pub fn open(
        instance: &wgpu::Instance,
        surface: Option<&wgpu::Surface>,
    ) -> Result<(Self, wgpu::Adapter), GpuError> {
        futures::executor::block_on(Self::request(instance, surface))
    }

    /// Opens the best adapter, with no window. It blocks.
    #[cfg(not(target_family = "wasm"))]
    pub fn headless() -> Result<Self, GpuError> {
        let descriptor = wgpu::InstanceDescriptor::new_without_display_handle_from_env();
        Ok(Self::open(&wgpu::Instance::new(descriptor), None)?.0)
    }
}
