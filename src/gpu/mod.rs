//! The device, and the assets that live on it.

mod adapters;
mod device;
mod error;
mod layouts;
mod model;
mod release;
mod sky;
mod staging;
mod texture;
mod unfilled;
mod upload;
mod vertices;

use std::sync::Arc;
use std::time::Duration;

use glam::UVec2;
use greenroom_loader::{Image, LoadContext, LoaderBuilder, MemberType, Mesh};

use device::Device;
pub use error::GpuError;
pub(crate) use layouts::Layouts;
pub use model::{Model, ModelData, ModelPart};
pub use sky::Sky;
use staging::Staging;
pub use texture::Texture;
pub(crate) use texture::TextureData;
pub(crate) use vertices::{ExtraUvs, drawn_pictures, opacity_map};

/// A wgpu device and queue, with the staging buffers that feed them. Clones share everything.
///
/// Asset code finds it with `cx.service::<Gpu>()`.
#[derive(Clone)]
pub struct Gpu(Arc<Shared>);

struct Shared {
    device: Device,
    layouts: Layouts,
    staging: Arc<Staging>,
    checker: Arc<TextureData>,
    marker: Arc<ModelData>,
}

impl Gpu {
    /// Uses the host's device. It needs no features; with `TEXTURE_COMPRESSION_BC`, block formats
    /// stay compressed.
    ///
    /// The device's callbacks stay the host's, and a loss also comes back from
    /// [`Runtime::update`](crate::Runtime::update). After `Device::destroy`, wgpu calls the lost
    /// callback only when the host polls. In a browser, the host has to watch for a loss itself.
    pub fn new(device: wgpu::Device, queue: wgpu::Queue) -> Self {
        Self::on(Device::borrowed(device, queue))
    }

    fn on(device: Device) -> Self {
        let ((layouts, checker, marker), result) = device.catch_errors(|raw| {
            let layouts = Layouts::new(raw);
            let checker = TextureData::at_once(&device, &layouts, &Image::checker());
            (layouts, checker, ModelData::at_once(&device, Mesh::marker()))
        });
        // A device that can't make these few bytes is of no use.
        result.unwrap_or_else(|error| device.give_up(error));
        Self(Arc::new(Shared {
            staging: Arc::new(Staging::new(device.clone())),
            checker: Arc::new(checker),
            marker: Arc::new(marker),
            device,
            layouts,
        }))
    }

    /// A device that checks every call and draws nothing. It needs no driver.
    #[cfg(not(target_family = "wasm"))]
    pub fn without_pixels() -> Self {
        let (device, queue) = wgpu::Device::noop(&wgpu::DeviceDescriptor::default());
        Self::new(device, queue)
    }

    /// The wgpu device.
    pub fn device(&self) -> &wgpu::Device {
        &self.0.device.raw
    }

    /// The wgpu queue.
    pub fn queue(&self) -> &wgpu::Queue {
        &self.0.device.queue
    }

    /// Lets a loader load [`Texture`], [`Model`] and [`Sky`], in manifests too. A [`Runtime`](crate::Runtime) does
    /// this for its own.
    pub fn serve(&self, loader: LoaderBuilder) -> LoaderBuilder {
        let (staging, releases) = (self.0.staging.clone(), self.0.device.releases.clone());
        loader
            .manifest_type::<Texture>(MemberType::Texture)
            .manifest_type::<Sky>(MemberType::Sky)
            .manifest_type::<Model>(MemberType::Model)
            .service(self.clone())
            .after_pump(move |budget: Duration| {
                staging.submit(budget);
                releases.drain(budget);
            })
    }

    /// Runs `make`, and returns the error on which wgpu would panic, such as a full video memory or
    /// a lost device. Asset code uses [`create`](Self::create) instead.
    pub fn try_create<T>(&self, make: impl FnOnce(&wgpu::Device) -> T) -> Result<T, GpuError> {
        self.0.device.try_create(make)
    }

    /// Like [`try_create`](Self::try_create), from asset code. `make` runs on a worker, but with
    /// OpenGL on the main thread, which would otherwise have to wait for that worker.
    pub async fn create<T: Send + 'static>(
        &self,
        cx: &LoadContext,
        make: impl FnOnce(&wgpu::Device) -> T + Send + 'static,
    ) -> Result<T, GpuError> {
        #[cfg(target_family = "wasm")]
        return cx.compute(|_| self.0.device.create(make)).await.await;
        #[cfg(not(target_family = "wasm"))]
        if self.0.device.is_opengl {
            let device = self.0.device.clone();
            cx.on_main(move |_| device.try_create(make)).await
        } else {
            cx.compute(|_| self.0.device.try_create_on_worker(make)).await
        }
    }

    /// A texture to [render](crate::Runtime::render) to in place of a window. Where there is no room
    /// for it, the device counts as lost.
    pub fn offscreen_target(&self, size: UVec2, format: wgpu::TextureFormat) -> wgpu::TextureView {
        let (target, result) =
            self.0.device.catch_errors(|_| TextureData::target(self, size, format));
        result.unwrap_or_else(|error| self.0.device.give_up(error));
        target.view
    }

    /// Blocks until the device has finished all that was submitted, or is lost.
    #[cfg(not(target_family = "wasm"))]
    pub fn wait_until_idle(&self) {
        self.0.device.wait_until_idle();
    }

    pub(crate) fn is_uploading(&self) -> bool {
        self.0.staging.is_busy()
    }

    /// Submits `frame`, and behind it the copies that have been recorded.
    pub(crate) fn submit_frame(&self, frame: wgpu::CommandBuffer, budget: Duration) {
        self.0.staging.submit_behind(Some(frame), budget);
    }

    pub(crate) fn check(&self) -> Result<(), GpuError> {
        self.0.device.check()
    }

    /// For a loss that wgpu doesn't notice.
    #[cfg(all(feature = "window", target_family = "wasm"))]
    pub(crate) fn note_loss(&self, cause: &str) {
        self.0.device.give_up(cause);
    }

    pub(crate) fn is_software(&self) -> bool {
        self.0.device.is_software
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
