//! From a file of any format to an [`Image`].

use std::sync::Arc;
use std::time::Duration;

use image::ImageFormat;
use image::metadata::Orientation;

use super::corrections::{self, Alpha, Corrections};
use super::{Draft, Image, ImageOptions, Layout, PixelFormat, Room, common, dds, jpeg, ktx2, png};
use crate::cache::{Decode, cost_of_hit, fetch};
use crate::formats::TRUNCATED;
use crate::formats::buffer_pool::BufferPool;
use crate::{
    BoxError, Bytes, Cost, FileInfo, FileKind, Job, Limits, Load, LoadContext, Services, trace,
};

const EXPANDING_NANOS_PER_PIXEL: f64 = 12.0;

/// A file whose header has been read.
pub(super) trait Decoder: Send {
    /// What the file stores.
    fn layout(&self) -> Layout;

    /// False where the file is too short for its layout, so that nothing is allocated for it.
    fn could_be_whole(&self) -> bool {
        true
    }

    /// What has to be done to the pixels that it [fills in](Self::fill).
    fn corrections(&self) -> Corrections {
        Corrections::default()
    }

    /// Whether it has chosen between blocks and pixels itself.
    fn has_applied_options(&self) -> bool {
        false
    }

    /// The cargo feature that it is behind.
    fn feature(&self) -> Option<&'static str> {
        None
    }

    /// How to allocate what it will [fill](Self::fill).
    fn room(&mut self, _: Layout, _: &Job) -> Room {
        Room::default()
    }

    /// Writes every byte of the levels that the file stores, in the image's format.
    fn fill(self: Box<Self>, image: &mut Draft, job: &Job) -> Result<(), BoxError>;
}

#[derive(Clone, Copy)]
pub(crate) enum Container {
    Png,
    Jpeg,
    Dds,
    Ktx2,
    Common(ImageFormat),
}

struct Opened<'a> {
    decoder: Box<dyn Decoder + 'a>,
    layout: Layout,
    options: ImageOptions,
    /// The expected time to decode the file, and then to make mips.
    nanos: [f64; 2],
}

impl Container {
    pub fn of(head: &[u8]) -> Option<Self> {
        Some(match head {
            [0x89, b'P', b'N', b'G', ..] => Self::Png,
            [0xFF, 0xD8, 0xFF, ..] => Self::Jpeg,
            [b'D', b'D', b'S', b' ', ..] => Self::Dds,
            [0xAB, b'K', b'T', b'X', b' ', b'2', ..] => Self::Ktx2,
            [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => {
                Self::Common(ImageFormat::WebP)
            }
            [b'G', b'I', b'F', b'8', ..] => Self::Common(ImageFormat::Gif),
            [b'q', b'o', b'i', b'f', ..] => Self::Common(ImageFormat::Qoi),
            [b'B', b'M', _, _, _, _, _, _, _, _, _, _, _, 0, ..] => Self::Common(ImageFormat::Bmp),
            [b'#', b'?', b'R', b'A' | b'G', ..] => Self::Common(ImageFormat::Hdr),
            // TGA has no signature, but few values make sense for its kind of palette, data and pixel.
            [
                _,
                0 | 1,
                1..=3 | 9..=11,
                _,
                _,
                _,
                _,
                _,
                _,
                _,
                _,
                _,
                _,
                _,
                _,
                _,
                8 | 15 | 16 | 24 | 32,
                ..,
            ] => Self::Common(ImageFormat::Tga),
            _ => return None,
        })
    }
}

impl<'a> Opened<'a> {
    fn new(file: &'a [u8], options: ImageOptions, limits: &Limits) -> Result<Self, BoxError> {
        FileKind::Image.rule_out_others(file)?;
        let decoder: Box<dyn Decoder> = match Container::of(file) {
            Some(Container::Png) => png::open(file)?,
            Some(Container::Jpeg) => Box::new(jpeg::Jpeg::open(file)?),
            Some(Container::Dds) => Box::new(dds::Dds::open(file)?),
            Some(Container::Ktx2) => ktx2::open(file, options)?,
            Some(Container::Common(format)) => Box::new(common::Common::open(file, format)?),
            None => return Err(FileKind::Image.unknown_format()),
        };
        let may_keep_blocks = decoder.corrections().keeps_blocks() && !options.opacity;
        let options =
            options.blocks(options.blocks && may_keep_blocks || decoder.has_applied_options());
        let layout = decoder.layout().loaded_with(options);
        layout.check(limits)?;
        if !decoder.could_be_whole() {
            return Err(format!(
                "{TRUNCATED}: it is too short for {}x{}",
                layout.width, layout.height
            )
            .into());
        }
        let stored = Layout { levels: decoder.layout().levels, ..layout };
        let nanos = nanos(Container::of(file), file.len() as u64, stored.byte_count());
        Ok(Self { decoder, layout, options, nanos })
    }

    fn decode(mut self, job: &Job, pool: Option<&Arc<BufferPool>>) -> Result<Image, BoxError> {
        let (stored, corrections) = (self.decoder.layout(), self.decoder.corrections());
        let makes_mips = self.layout.levels > stored.levels;
        let [decoding, mips] = self.nanos;
        let share = if makes_mips { (decoding / (decoding + mips)) as f32 } else { 1.0 };
        let mut image = Draft::with_room(self.layout, self.decoder.room(self.layout, job), pool);
        self.decoder.fill(&mut image, &job.part(0.0..share))?;
        // Few files of BC1 without alpha use its black, so only those lose their compression.
        if (image.format(), corrections.alpha) == (PixelFormat::Bc1, Alpha::Unused)
            && corrections::has_transparent_bc1(&image.bytes[..self.layout.byte_count() as usize])
        {
            Layout { format: PixelFormat::Rgba8, ..self.layout }.check(&job.limits())?;
            image = image.finish().expanded_draft();
        }
        corrections.apply(&mut image, stored);
        if self.options.opacity {
            corrections::opacity_to_alpha(&mut image, stored);
        }
        if makes_mips {
            image.fill_mips(&job.part(share..1.0))?;
        }
        Ok(image.finish())
    }
}

impl Image {
    /// Decodes a file's contents on this thread.
    pub fn decode(bytes: &[u8], options: ImageOptions, job: &Job) -> Result<Self, BoxError> {
        job.built_in(|| Opened::new(bytes, options, &job.limits())?.decode(job, None))
    }

    /// The bytes that a file's full-size level will take: from its head if that says, or else a
    /// guess from its size.
    pub fn expected_bytes(file: &FileInfo) -> u64 {
        let stated = png::stated_pixels(file.head).map(|pixels| pixels.saturating_mul(4));
        let stated = stated.or_else(|| Some(ktx2::stated_sizes(file.head)?[1]));
        let guessed = file.cached.unwrap_or(file.size.saturating_mul(rates(container_of(file)).1));
        stated.filter(|bytes| *bytes <= Limits::default().decoded_bytes).unwrap_or(guessed)
    }
}

impl Decode for Image {
    type Options = ImageOptions;
    const NAME: &str = "image";

    async fn decode(
        cx: &LoadContext,
        file: Bytes,
        options: ImageOptions,
    ) -> Result<Self, BoxError> {
        let opened = Opened::new(&file, options, &cx.limits())?;
        trace::codec(cx.task(), opened.decoder.feature());
        cx.reserve(opened.layout.byte_count()).await;
        if cx.has_web_workers() {
            drop(opened);
            let decode = |(file, options): (Bytes, _), job: &Job| Self::decode(&file, options, job);
            return cx.offload((file, options), decode).await;
        }
        cx.compute_built_in(|job| opened.decode(job, cx.buffer_pool())).await
    }

    /// A picture that isn't baked has one entry for every quality.
    fn entry_options(options: ImageOptions) -> ImageOptions {
        ImageOptions { halvings: 0, ..options }
    }

    fn is_entry_for(&self, options: ImageOptions) -> bool {
        options.halvings == 0 || self.baked_size().is_none()
    }
}

impl Load for Image {
    type Options = ImageOptions;
    const COST_NEEDS_HEAD: bool = true;

    async fn load(cx: &LoadContext, options: &ImageOptions) -> Result<Self, BoxError> {
        // Asking the context would have every texture loaded again at a switch, however small.
        let quality = cx.task().variant.settings.texture_quality;
        let halvings = if options.as_baked { quality.halvings() as u8 } else { 0 };
        let image: Self = fetch(cx, ImageOptions { halvings, ..*options }).await?;
        let [width, height] = image.baked_size().unwrap_or([image.width(), image.height()]);
        trace::picture(cx.task(), (width, height), *options);
        Ok(image)
    }

    fn cost(file: &FileInfo, options: &ImageOptions) -> Cost {
        let [mut decoding, mut mips] =
            nanos(container_of(file), file.size, Self::expected_bytes(file));
        let in_blocks = ktx2::stated_sizes(file.head).filter(|[pixels, bytes]| bytes <= pixels);
        match in_blocks {
            Some(_) if options.blocks || options.as_baked => mips = decoding / 3.0,
            Some([pixels, _]) => decoding += pixels as f64 * EXPANDING_NANOS_PER_PIXEL,
            None => {}
        }
        let decoding =
            Duration::from_nanos((decoding + if options.mips { mips } else { 0.0 }) as u64);
        cost_of_hit(file).unwrap_or(Cost::decode(decoding)).with_dependencies(0)
    }

    fn size(&self) -> u64 {
        self.layout.byte_count()
    }

    fn placeholder(_: &Services) -> Option<Self> {
        Some(Self::checker())
    }
}

fn container_of(file: &FileInfo) -> Option<Container> {
    let by_name = || file.path.has_extension(&["jpg", "jpeg"]).then_some(Container::Jpeg);
    Container::of(file.head).or_else(by_name)
}

/// The usual time to decode a file, and then to make mips.
pub(super) fn nanos(container: Option<Container>, file_bytes: u64, pixel_bytes: u64) -> [f64; 2] {
    // Inflating in steps takes twice as long. That is done only where the picture is most of a load, and
    // only there does this guess count for much: a larger load soon measures the pace.
    let is_streamed =
        matches!(container, Some(Container::Png)) && pixel_bytes >= 4 * png::STREAMED_PIXELS as u64;
    let per_byte = rates(container).0 * if is_streamed { 2.0 } else { 1.0 };
    // A flat picture packs into a tiny file, and still has every pixel to write.
    [file_bytes as f64 * per_byte + pixel_bytes as f64 * 0.75, pixel_bytes as f64 * 1.2]
}

/// For each byte of the file, the usual nanoseconds to decode it and the bytes that it becomes.
fn rates(container: Option<Container>) -> (f64, u64) {
    match container {
        Some(Container::Jpeg) => (16.0, 14),
        Some(Container::Common(ImageFormat::WebP)) => (60.0, 16),
        Some(Container::Ktx2) => (1.0, 1),
        Some(Container::Dds | Container::Common(ImageFormat::Bmp | ImageFormat::Tga)) => (0.5, 1),
        _ => (3.5, 6),
    }
}

pub(super) fn upright_size((width, height): (u32, u32), orientation: Orientation) -> (u32, u32) {
    use Orientation::{Rotate90, Rotate90FlipH, Rotate270, Rotate270FlipH};
    match orientation {
        Rotate90 | Rotate270 | Rotate90FlipH | Rotate270FlipH => (height, width),
        _ => (width, height),
    }
}

#[cfg(test)]
mod test {
    use memmap2::MmapMut;

    use super::*;

    #[test]
    fn no_decoder_leaves_anything_of_the_picture_that_had_its_buffer() {
        let pixel = |x: u32, y: u32| [x as u8, y as u8, 9, if x > y { 0 } else { 255 }].into();
        let picture = image::DynamicImage::from(image::RgbaImage::from_fn(203, 101, pixel));
        let pictures = [
            picture.to_rgb8().into(),
            picture.to_luma8().into(),
            picture.to_rgba16().into(),
            picture,
        ];
        let mut decoded = 0;
        for (format, picture) in
            ImageFormat::all().flat_map(|it| pictures.iter().map(move |picture| (it, picture)))
        {
            let mut file = std::io::Cursor::new(Vec::new());
            if picture.write_to(&mut file, format).is_err() {
                continue;
            }
            let decode = |pool| {
                let opened =
                    Opened::new(file.get_ref(), ImageOptions::new().mips(true), &Limits::default());
                opened.unwrap().decode(&Job::default(), pool).unwrap()
            };
            let (pool, fresh) = (Arc::<BufferPool>::default(), decode(None));
            pool.adopt(MmapMut::map_anon(150_000).unwrap()).fill(0xAA);
            let reused = decode(Some(&pool));
            assert!(
                reused == fresh && pool.take(100_000).is_none(),
                "{format:?} of {:?}",
                picture.color()
            );
            decoded += 1;
        }
        assert!(decoded > 15);
    }
}
