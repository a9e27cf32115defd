use std::fmt;
use std::sync::Arc;

use glam::{UVec2, Vec2, uvec2};
use greenroom_loader::baking::SMALLEST_REDUCED;
use greenroom_loader::{
    BoxError, Cost, FileInfo, Image, ImageOptions, Load, LoadContext, PixelFormat, Services, Swap,
};

use super::device::Device;
use super::release::ReleaseOnMain;
use super::upload::upload_time;
use super::{Gpu, Layouts, unfilled};

/// A picture on the GPU, from any file that [`Image`] reads. No copy stays in main memory.
///
/// Block formats stay compressed where the device takes them. Of an array or cube, the first layer is
/// drawn, and with OpenGL only that is kept. It is scaled down by the
/// [quality](greenroom_loader::AssetSettings::texture_quality), and with a warning where it is too large
/// for the device; its [size](Self::size) stays the file's. The placeholder is a magenta checker; a late arrival changes size and pixels together,
/// between frames.
pub struct Texture(Swap<TextureData>);

pub(crate) struct TextureData {
    pub view: wgpu::TextureView,
    pub binding: wgpu::BindGroup,
    /// What the game measures it by. The one on the GPU may be smaller.
    pub file_size: UVec2,
    _release: ReleaseOnMain,
}

impl TextureData {
    /// Call this and the other constructors inside [`Gpu::try_create`].
    pub fn new(gpu: &Gpu, descriptor: &wgpu::TextureDescriptor) -> Self {
        Self::create(&gpu.0.device, gpu.layouts(), descriptor)
    }

    fn create(device: &Device, layouts: &Layouts, descriptor: &wgpu::TextureDescriptor) -> Self {
        let first_layer = wgpu::TextureViewDescriptor {
            dimension: Some(wgpu::TextureViewDimension::D2),
            array_layer_count: Some(1),
            ..Default::default()
        };
        let view = device.raw.create_texture(descriptor).create_view(&first_layer);
        let resource = wgpu::BindingResource::TextureView(&view);
        let binding = Layouts::bind(&device.raw, &layouts.texture, [resource]);
        let _release = device.releases.guard(|| (view.clone(), binding.clone()));
        let file_size = uvec2(descriptor.size.width, descriptor.size.height);
        Self { view, binding, file_size, _release }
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
        Self::new(gpu, &descriptor)
    }

    /// Uploads a small image's first level from this thread.
    pub(super) fn at_once(device: &Device, layouts: &Layouts, image: &Image) -> Self {
        let data = Self::create(device, layouts, &Self::describe_image(image));
        data.write(&device.queue, UVec2::ZERO, data.size(), image.pixels());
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
        use wgpu::TextureFormat::*;
        let format = match image.format() {
            PixelFormat::Rgba16Float => Rgba16Float,
            PixelFormat::Bc1 => Bc1RgbaUnorm,
            PixelFormat::Bc2 => Bc2RgbaUnorm,
            PixelFormat::Bc3 => Bc3RgbaUnorm,
            PixelFormat::Bc4 => Bc4RUnorm,
            PixelFormat::Bc5 => Bc5RgUnorm,
            PixelFormat::Bc6h => Bc6hRgbUfloat,
            PixelFormat::Bc7 => Bc7RgbaUnorm,
            _ => Rgba8Unorm,
        };
        let format = if image.is_srgb() { format.add_srgb_suffix() } else { format };
        let mut descriptor = Self::describe(uvec2(image.width(), image.height()), format);
        (descriptor.mip_level_count, descriptor.size.depth_or_array_layers) =
            (image.mip_levels(), image.layers());
        descriptor
    }
}

pub(super) fn takes_blocks(gpu: &Gpu) -> bool {
    gpu.device().features().contains(wgpu::Features::TEXTURE_COMPRESSION_BC)
}

impl Texture {
    /// From asset code, puts `image` on the GPU: for a picture that is made, not read.
    /// The texture quality doesn't apply, so this also suits a picture whose every pixel counts.
    pub async fn upload(cx: &LoadContext, image: Image) -> Result<Self, BoxError> {
        Self::upload_halved(cx, image, 0).await
    }

    /// Like `upload`, at the game's texture quality.
    pub(super) async fn upload_at_quality(
        cx: &LoadContext,
        image: Image,
    ) -> Result<Self, BoxError> {
        let baked_size = image.baked_size().map(UVec2::from);
        let size = baked_size.unwrap_or(uvec2(image.width(), image.height()));
        let can_halve = |times: &u32| {
            let (sides, block) = (size >> *times, image.format().block_side());
            // Blocks that had to be expanded would take more memory than before.
            let keeps_blocks = *times < image.mip_levels() && sides % block == UVec2::ZERO;
            sides.min_element() >= SMALLEST_REDUCED
                && (block == 1 || keeps_blocks || baked_size.is_some())
        };
        // One that can't be reduced doesn't ask, and so is not loaded again.
        let wanted = if can_halve(&1) { cx.texture_quality().halvings() } else { 0 };
        let mut halvings = (1..=wanted).take_while(can_halve).count() as u32;
        if baked_size.is_some() {
            // It has left out the levels that it can. Expanding it pays only from two more halvings on.
            let left = halvings - (size.x.next_multiple_of(4) / image.width()).ilog2();
            halvings = if left >= 2 { left } else { 0 };
        }
        Self::upload_halved(cx, image, halvings).await
    }

    async fn upload_halved(
        cx: &LoadContext,
        mut image: Image,
        halvings: u32,
    ) -> Result<Self, BoxError> {
        let gpu = cx.service::<Gpu>()?;
        let most = gpu.device().limits().max_texture_dimension_2d;
        let most_layers = gpu.device().limits().max_texture_array_layers;
        if image.layers() > most_layers {
            return Err(format!(
                "it has {} layers; the device's limit is {most_layers}",
                image.layers()
            )
            .into());
        }
        let [width, height] = image.baked_size().unwrap_or([image.width(), image.height()]);
        for _ in 0..halvings {
            image = cx.transform_image(image, |image, _| Ok(image.halved())).await?;
        }
        let is_too_large = image.width().max(image.height()) > most;
        while image.width().max(image.height()) > most {
            image = cx.transform_image(image, |image, _| Ok(image.halved())).await?;
        }
        if is_too_large {
            log::warn!(
                "{}: {width}x{height} is over this device's limit of {most}, so it is scaled to {}x{}",
                cx.path(),
                image.width(),
                image.height(),
            );
        }
        let side = image.format().block_side();
        let has_whole_blocks =
            image.width().is_multiple_of(side) && image.height().is_multiple_of(side);
        if side > 1 && !(takes_blocks(gpu) && has_whole_blocks) {
            image = cx.transform_image(image, |image, _| Ok(image.expanded())).await?;
        }
        let mut descriptor = TextureData::describe_image(&image);
        // OpenGL can't bind one layer of an array as a flat texture.
        if gpu.0.device.is_opengl {
            descriptor.size.depth_or_array_layers = 1;
        }
        let data = unfilled::create_and_fill(gpu, cx, descriptor, &image).await?;
        Ok(Self(Swap::new(TextureData { file_size: uvec2(width, height), ..data })))
    }

    /// The file's width and height in pixels, whatever is on the GPU. `view().texture()` has that.
    pub fn size(&self) -> Vec2 {
        self.data().file_size.as_vec2()
    }

    /// The wgpu view of its first layer, for your own pipelines. `view.texture()` has the others.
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
        cx.expect_upload();
        let takes_blocks = takes_blocks(cx.service()?);
        let options = options.blocks(takes_blocks).as_baked(takes_blocks);
        Self::upload_at_quality(cx, Image::load(cx, &options).await?).await
    }

    fn cost(file: &FileInfo, options: &ImageOptions) -> Cost {
        let upload = upload_time(Image::expected_bytes(file)).mul_f32(if options.has_mips() {
            4.0 / 3.0
        } else {
            1.0
        });
        Image::cost(file, &options.blocks(true)).with_upload(upload)
    }

    fn size(&self) -> u64 {
        let data = self.data();
        let (texture, format) = (data.view.texture(), data.view.texture().format());
        let level = |level| {
            texture.size().mip_level_size(level, wgpu::TextureDimension::D2).physical_size(format)
        };
        (0..texture.mip_level_count())
            .map(|index| format.theoretical_memory_footprint(level(index)))
            .sum()
    }

    fn placeholder(services: &Services) -> Option<Self> {
        Some(Self(Swap::new(services.get::<Gpu>().ok()?.checker())))
    }

    fn adopt(&self, newer: &mut Self) -> bool {
        self.0.exchange(&mut newer.0);
        true
    }

    fn share(&self) -> Option<Self> {
        Some(Self(self.0.clone()))
    }
}

impl fmt::Debug for Texture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Texture({})", self.data().file_size)
    }
}
