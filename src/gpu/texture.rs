use std::fmt;
use std::sync::Arc;

use glam::{UVec2, Vec2, uvec2};
use greenroom_loader::{
    BoxError, Cost, FileInfo, Image, ImageOptions, Load, LoadContext, Services, Swap,
};

use super::upload::upload_time;
use super::{Gpu, Layouts};

/// A picture on the GPU, from any file that [`Image`] reads. No copy stays in main memory.
///
/// One that is too large for the device is scaled down, with a warning. The placeholder is a
/// magenta checker; a late arrival changes size and pixels together, between frames.
pub struct Texture(Swap<TextureData>);

/// A panorama that surrounds a 3D scene: 360 degrees across and 180 down.
#[derive(Debug)]
pub struct Sky(Texture);

pub(crate) struct TextureData {
    pub view: wgpu::TextureView,
    pub binding: wgpu::BindGroup,
}

impl TextureData {
    pub fn new(
        device: &wgpu::Device,
        layouts: &Layouts,
        descriptor: &wgpu::TextureDescriptor,
    ) -> Self {
        let view = device.create_texture(descriptor).create_view(&Default::default());
        let resource = wgpu::BindingResource::TextureView(&view);
        Self { binding: Layouts::bind_one(device, &layouts.texture, resource), view }
    }

    /// A flat texture of one level that can be sampled and written to.
    pub fn describe(size: UVec2, format: wgpu::TextureFormat) -> wgpu::TextureDescriptor<'static> {
        wgpu::TextureDescriptor {
            label: None,
            size: wgpu::Extent3d { width: size.x, height: size.y, depth_or_array_layers: 1 },
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format,
            usage: wgpu::TextureUsages::TEXTURE_BINDING | wgpu::TextureUsages::COPY_DST,
            view_formats: &[],
            texture_binding_view_dimension: None,
        }
    }

    /// A texture that can also be drawn to and read back. Its size is kept within the device's limits.
    pub fn target(gpu: &Gpu, size: UVec2, format: wgpu::TextureFormat) -> Self {
        let most = UVec2::splat(gpu.device().limits().max_texture_dimension_2d);
        let mut descriptor = Self::describe(size.clamp(UVec2::ONE, most), format);
        descriptor.usage |= wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::COPY_SRC;
        Self::new(gpu.device(), gpu.layouts(), &descriptor)
    }

    /// Uploads a small image's first level from this thread.
    pub fn at_once(
        device: &wgpu::Device,
        queue: &wgpu::Queue,
        layouts: &Layouts,
        image: &Image,
    ) -> Self {
        let data = Self::new(device, layouts, &Self::describe_image(image));
        data.write(queue, UVec2::ZERO, data.size(), image.pixels());
        data
    }

    pub fn write(&self, queue: &wgpu::Queue, at: UVec2, size: UVec2, rgba: &[u8]) {
        let origin = wgpu::Origin3d { x: at.x, y: at.y, z: 0 };
        queue.write_texture(
            wgpu::TexelCopyTextureInfo { origin, ..self.view.texture().as_image_copy() },
            rgba,
            wgpu::TexelCopyBufferLayout { bytes_per_row: Some(size.x * 4), ..Default::default() },
            wgpu::Extent3d { width: size.x, height: size.y, depth_or_array_layers: 1 },
        );
    }

    pub fn size(&self) -> UVec2 {
        uvec2(self.view.texture().width(), self.view.texture().height())
    }

    fn describe_image(image: &Image) -> wgpu::TextureDescriptor<'static> {
        let format = match image.is_srgb() {
            true => wgpu::TextureFormat::Rgba8UnormSrgb,
            false => wgpu::TextureFormat::Rgba8Unorm,
        };
        wgpu::TextureDescriptor {
            mip_level_count: image.levels().count() as u32,
            ..Self::describe(uvec2(image.width(), image.height()), format)
        }
    }
}

impl Texture {
    /// From asset code, puts `image` on the GPU: for a picture that is made, not read.
    pub async fn upload(cx: &LoadContext, mut image: Image) -> Result<Self, BoxError> {
        let gpu = cx.service::<Gpu>()?;
        let most = gpu.device().limits().max_texture_dimension_2d;
        let (width, height) = (image.width(), image.height());
        while image.width().max(image.height()) > most {
            image = cx.compute(|_| image.halved()).await;
        }
        if (image.width(), image.height()) != (width, height) {
            log::warn!(
                "{}: {width}x{height} is over this device's limit of {most}, so it is scaled to {}x{}",
                cx.path(),
                image.width(),
                image.height(),
            );
        }
        let label = Some(cx.path().as_str());
        let descriptor = wgpu::TextureDescriptor { label, ..TextureData::describe_image(&image) };
        let data = cx.compute(|_| TextureData::new(gpu.device(), gpu.layouts(), &descriptor)).await;
        gpu.upload_image(cx, &image, data.view.texture()).await?;
        Ok(Self(Swap::new(data)))
    }

    /// The width and height, in pixels.
    pub fn size(&self) -> Vec2 {
        self.data().size().as_vec2()
    }

    /// The wgpu view, for your own pipelines.
    pub fn view(&self) -> wgpu::TextureView {
        self.data().view.clone()
    }

    /// Rises when the pixels are replaced. Make your bind groups again when it has.
    pub fn generation(&self) -> u64 {
        self.0.generation()
    }

    pub(crate) fn data(&self) -> Arc<TextureData> {
        self.0.get()
    }
}

impl Load for Texture {
    type Options = ImageOptions;
    const COST_NEEDS_HEAD: bool = true;

    async fn load(cx: &LoadContext, options: &ImageOptions) -> Result<Self, BoxError> {
        Self::upload(cx, Image::load(cx, options).await?).await
    }

    fn cost(file: &FileInfo, options: &ImageOptions) -> Cost {
        let upload = upload_time(Image::expected_bytes(file)).mul_f32(if options.has_mips() {
            4.0 / 3.0
        } else {
            1.0
        });
        Image::cost(file, options).with_upload(upload)
    }

    fn size(&self) -> u64 {
        let data = self.data();
        let level = |level: u32| (data.size() >> level).max(UVec2::ONE).as_u64vec2();
        (0..data.view.texture().mip_level_count()).map(|i| level(i).element_product() * 4).sum()
    }

    fn placeholder(services: &Services) -> Option<Self> {
        Some(Self(Swap::new(services.get::<Gpu>().ok()?.checker())))
    }

    fn adopt(&self, newer: &mut Self) -> bool {
        self.0.exchange(&mut newer.0);
        true
    }
}

impl fmt::Debug for Texture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Texture({})", self.data().size())
    }
}

impl Sky {
    /// The panorama as a flat picture.
    pub fn texture(&self) -> &Texture {
        &self.0
    }
}

impl Load for Sky {
    type Options = ();
    const COST_NEEDS_HEAD: bool = true;

    async fn load(cx: &LoadContext, _: &()) -> Result<Self, BoxError> {
        Texture::load(cx, &ImageOptions::new()).await.map(Self)
    }

    fn cost(file: &FileInfo, _: &()) -> Cost {
        Texture::cost(file, &ImageOptions::new())
    }

    fn size(&self) -> u64 {
        Load::size(&self.0)
    }

    fn placeholder(services: &Services) -> Option<Self> {
        Texture::placeholder(services).map(Self)
    }

    fn adopt(&self, newer: &mut Self) -> bool {
        self.0.adopt(&mut newer.0)
    }
}
