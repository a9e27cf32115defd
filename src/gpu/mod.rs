//! The device, and the assets that live on it.

mod layouts;
mod model;
mod sky;
mod staging;
mod texture;
mod upload;

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use glam::UVec2;
use greenroom_loader::{Image, LoaderBuilder, MemberType, Mesh};

pub(crate) use layouts::Layouts;
pub use model::{Model, ModelData, ModelPart};
pub use sky::Sky;
use staging::Staging;
pub use texture::Texture;
pub(crate) use texture::TextureData;

/// A wgpu device and queue, with the staging buffers that feed them. Clones share everything.
///
/// Asset code finds it with `cx.service::<Gpu>()`.
#[derive(Clone)]
pub struct Gpu(Arc<Shared>);

struct Shared {
    device: wgpu::Device,
    queue: wgpu::Queue,
    layouts: Layouts,
    staging: Arc<Staging>,
    checker: Arc<TextureData>,
    marker: Arc<ModelData>,
    lost: Arc<OnceLock<String>>,
    is_software: bool,
}

/// Why there is no device to draw with.
#[derive(Debug, Clone, thiserror::Error)]
#[non_exhaustive]
pub enum GpuError {
    /// The system has no adapter that wgpu can use.
    #[error(
        "no graphics adapter was found ({0}); for a software one on Debian or Ubuntu, \
         install mesa-vulkan-drivers and libvulkan1"
    )]
    NoAdapter(String),
    /// The adapter refused to open.
    #[error("the graphics device could not be opened: {0}")]
    NoDevice(String),
    /// The device is gone, with all that was on it. Only a new runtime on a new device can go on.
    #[error("the graphics device was lost: {0}")]
    Lost(String),
    /// A picture could not be copied from the device.
    #[error("the picture could not be read back: {0}")]
    Readback(String),
}

impl Gpu {
    /// Uses the host's device. It needs no features; with `TEXTURE_COMPRESSION_BC`, block formats
    /// stay compressed.
    ///
    /// This replaces the device's lost callback: the loss comes back from
    /// [`Runtime::update`](crate::Runtime::update) instead.
    pub fn new(device: wgpu::Device, queue: wgpu::Queue) -> Self {
        let lost = Arc::new(OnceLock::new());
        let report = lost.clone();
        device.set_device_lost_callback(move |reason, message| {
            let _ = report.set(if message.is_empty() { format!("{reason:?}") } else { message });
        });
        let layouts = Layouts::new(&device);
        let checker = Arc::new(TextureData::at_once(&device, &queue, &layouts, &Image::checker()));
        let marker = Arc::new(ModelData::at_once(&device, Mesh::marker()));
        let staging = Arc::new(Staging::new(device.clone(), queue.clone()));
        let is_software = device.adapter_info().device_type == wgpu::DeviceType::Cpu;
        Self(Arc::new(Shared {
            device,
            queue,
            layouts,
            staging,
            checker,
            marker,
            lost,
            is_software,
        }))
    }

    /// Opens the best adapter that can draw to `surface`, with the largest textures and buffers
    /// that it allows. It blocks.
    pub fn open(
        instance: &wgpu::Instance,
        surface: Option<&wgpu::Surface>,
    ) -> Result<(Self, wgpu::Adapter), GpuError> {
        let options = wgpu::RequestAdapterOptions {
            power_preference: wgpu::PowerPreference::from_env()
                .unwrap_or(wgpu::PowerPreference::HighPerformance),
            compatible_surface: surface,
            ..Default::default()
        };
        let adapter = futures::executor::block_on(instance.request_adapter(&options))
            .map_err(|error| GpuError::NoAdapter(error.to_string()))?;
        let wanted = wgpu::DeviceDescriptor {
            required_features: adapter.features() & wgpu::Features::TEXTURE_COMPRESSION_BC,
            required_limits: adapter.limits(),
            ..Default::default()
        };
        let (device, queue) = futures::executor::block_on(adapter.request_device(&wanted))
            .map_err(|error| GpuError::NoDevice(error.to_string()))?;
        Ok((Self::new(device, queue), adapter))
    }

    /// Opens the best adapter, with no window. It blocks.
    pub fn headless() -> Result<Self, GpuError> {
        let descriptor = wgpu::InstanceDescriptor::new_without_display_handle_from_env();
        Ok(Self::open(&wgpu::Instance::new(descriptor), None)?.0)
    }

    /// A device that checks every call and draws nothing. It needs no driver.
    pub fn without_pixels() -> Self {
        let (device, queue) = wgpu::Device::noop(&wgpu::DeviceDescriptor::default());
        Self::new(device, queue)
    }

    /// The wgpu device.
    pub fn device(&self) -> &wgpu::Device {
        &self.0.device
    }

    /// The wgpu queue.
    pub fn queue(&self) -> &wgpu::Queue {
        &self.0.queue
    }

    /// Lets a loader load [`Texture`], [`Model`] and [`Sky`], in manifests too. A [`Runtime`](crate::Runtime) does
    /// this for its own.
    pub fn serve(&self, loader: LoaderBuilder) -> LoaderBuilder {
        let staging = self.0.staging.clone();
        loader
            .manifest_type::<Texture>(MemberType::Texture)
            .manifest_type::<Sky>(MemberType::Sky)
            .manifest_type::<Model>(MemberType::Model)
            .service(self.clone())
            .after_pump(move |budget: Duration| staging.submit(budget))
    }

    /// A texture to [render](crate::Runtime::render) to in place of a window.
    pub fn offscreen_target(&self, size: UVec2, format: wgpu::TextureFormat) -> wgpu::TextureView {
        TextureData::target(self, size, format).view
    }

    /// Blocks until the device has finished all that was submitted.
    pub fn wait_until_idle(&self) {
        // This fails only for a lost device, which `check` reports.
        let _ = self.0.device.poll(wgpu::PollType::wait_indefinitely());
    }

    pub(crate) fn check(&self) -> Result<(), GpuError> {
        self.0.lost.get().map_or(Ok(()), |cause| Err(GpuError::Lost(cause.clone())))
    }

    pub(crate) fn is_software(&self) -> bool {
        self.0.is_software
    }

    pub(crate) fn layouts(&self) -> &Layouts {
        &self.0.layouts
    }

    pub(crate) fn checker(&self) -> Arc<TextureData> {
        self.0.checker.clone()
    }

    pub(crate) fn marker(&self) -> Arc<ModelData> {
        self.0.marker.clone()
    }
}
