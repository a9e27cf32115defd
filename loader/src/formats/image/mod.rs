mod jpeg;
mod mips;
mod png;

use std::fmt;
use std::time::Duration;

use super::limits;
use super::storage::Storage;
use crate::{BoxError, Cost, FileInfo, FileKind, Job, Load, LoadContext, Services};

/// A picture in memory, as 8-bit RGBA with straight alpha, top row first. It reads PNG and JPEG;
/// the content decides which.
///
/// Its placeholder is a magenta checker.
#[derive(Clone, PartialEq, Eq)]
pub struct Image {
    width: u32,
    height: u32,
    options: ImageOptions,
    /// Every level, largest first.
    pixels: Storage,
}

/// How to load an [`Image`]. The default is sRGB colour, without mips.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct ImageOptions {
    linear: bool,
    mips: bool,
}

/// One mip level of an [`Image`].
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct ImageLevel<'a> {
    /// In pixels.
    pub width: u32,
    /// In pixels.
    pub height: u32,
    /// Four bytes a pixel, with no padding between rows.
    pub pixels: &'a [u8],
}

impl ImageOptions {
    /// The default options.
    pub const fn new() -> Self {
        Self { linear: false, mips: false }
    }

    /// Whether the values are sRGB colours. Normal maps and other data are not.
    #[must_use]
    pub const fn srgb(self, srgb: bool) -> Self {
        Self { linear: !srgb, ..self }
    }

    /// Whether to make mip levels down to 1x1. Colours are averaged in linear light, and weighted
    /// by alpha.
    #[must_use]
    pub const fn mips(self, mips: bool) -> Self {
        Self { mips, ..self }
    }

    /// Whether mip levels are asked for.
    pub const fn has_mips(self) -> bool {
        self.mips
    }

    fn level_sizes(self, width: u32, height: u32) -> impl Iterator<Item = (u32, u32)> {
        std::iter::successors(Some((width, height)), move |&(width, height)| {
            (self.mips && (width > 1 || height > 1)).then(|| mips::halved(width, height))
        })
    }

    fn byte_count(self, width: u32, height: u32) -> usize {
        self.level_sizes(width, height).map(|(w, h)| w as usize * h as usize * 4).sum()
    }
}

/// A file whose header has been read.
enum Decoder<'a> {
    Png(Box<png::Decoder<'a>>),
    Jpeg(Box<jpeg::Decoder<'a>>),
}

impl<'a> Decoder<'a> {
    fn open(bytes: &'a [u8]) -> Result<Self, BoxError> {
        FileKind::Image.rule_out_others(bytes)?;
        let decoder = match bytes {
            [0x89, b'P', b'N', b'G', ..] => Self::Png(Box::new(png::Decoder::open(bytes)?)),
            [0xFF, 0xD8, ..] => Self::Jpeg(Box::new(jpeg::Decoder::open(bytes)?)),
            _ => return Err(FileKind::Image.unknown_format()),
        };
        let (width, height) = decoder.size();
        check_size(width, height)?;
        Ok(decoder)
    }

    fn size(&self) -> (u32, u32) {
        match self {
            Self::Png(decoder) => decoder.size(),
            Self::Jpeg(decoder) => decoder.size(),
        }
    }

    fn decode(self, options: ImageOptions, job: &Job) -> Result<Image, BoxError> {
        let (width, height) = self.size();
        let mut pixels = Storage::zeroed(options.byte_count(width, height));
        let top = &mut pixels[..width as usize * height as usize * 4];
        let top_job = job.part(0.0..if options.mips { 0.8 } else { 1.0 });
        match self {
            Self::Png(decoder) => decoder.decode(top, &top_job)?,
            Self::Jpeg(decoder) => decoder.decode(top, &top_job)?,
        }
        let mut image = Image { width, height, options, pixels };
        image.fill_mips();
        job.report(1.0)?;
        Ok(image)
    }
}

fn is_jpeg(file: &FileInfo) -> bool {
    file.path.has_extension(&["jpg", "jpeg"]) && png::stated_pixels(file.head).is_none()
}

fn check_size(width: u32, height: u32) -> Result<(), BoxError> {
    if width == 0 || height == 0 {
        return Err(format!("the picture is {width}x{height}, so it has no pixels").into());
    }
    let too_large = |error| format!("the picture is {width}x{height}: {error}").into();
    limits::PIXELS.check(u64::from(width) * u64::from(height)).map_err(too_large)
}

impl Image {
    /// Decodes a file's contents on this thread.
    pub fn decode(bytes: &[u8], options: ImageOptions, job: &Job) -> Result<Self, BoxError> {
        Decoder::open(bytes)?.decode(options, job)
    }

    /// The bytes that a file's full-size level will take: from its head if that says, or else a
    /// guess from its size.
    pub fn expected_bytes(file: &FileInfo) -> u64 {
        let stated = png::stated_pixels(file.head).filter(|pixels| *pixels <= limits::PIXELS.most);
        stated.map_or(file.size.saturating_mul(if is_jpeg(file) { 12 } else { 6 }), |pixels| {
            pixels * 4
        })
    }

    /// Makes an image of RGBA `pixels`.
    ///
    /// # Errors
    /// Where there are none, too many, or not `width` times `height` of them.
    pub fn from_pixels(
        width: u32,
        height: u32,
        mut pixels: Vec<u8>,
        options: ImageOptions,
    ) -> Result<Self, BoxError> {
        check_size(width, height)?;
        if pixels.len() != width as usize * height as usize * 4 {
            return Err(format!("{} bytes are not {width}x{height} pixels", pixels.len()).into());
        }
        pixels.resize(options.byte_count(width, height), 0);
        let mut image = Self { width, height, options, pixels: Storage::Heap(pixels) };
        image.fill_mips();
        Ok(image)
    }

    /// The magenta checker that stands in for a missing picture.
    pub fn checker() -> Self {
        const SIDE: u32 = 64;
        let colour = |i: u32| match (i % SIDE / 8 + i / SIDE / 8) % 2 {
            0 => [255, 0, 200, 255],
            _ => [32, 24, 40, 255],
        };
        let pixels = Storage::Heap((0..SIDE * SIDE).flat_map(colour).collect());
        Self { width: SIDE, height: SIDE, options: ImageOptions::new(), pixels }
    }

    /// In pixels.
    pub fn width(&self) -> u32 {
        self.width
    }

    /// In pixels.
    pub fn height(&self) -> u32 {
        self.height
    }

    /// Whether the values are sRGB colours.
    pub fn is_srgb(&self) -> bool {
        !self.options.linear
    }

    /// The full-size level.
    pub fn pixels(&self) -> &[u8] {
        &self.pixels[..self.width as usize * self.height as usize * 4]
    }

    /// Every level, largest first.
    pub fn levels(&self) -> impl Iterator<Item = ImageLevel<'_>> {
        let mut rest = &self.pixels[..];
        self.options.level_sizes(self.width, self.height).map(move |(width, height)| {
            let pixels;
            (pixels, rest) = rest.split_at(width as usize * height as usize * 4);
            ImageLevel { width, height, pixels }
        })
    }

    /// A copy of half the width and height, rounded down to no less than 1.
    #[must_use]
    pub fn halved(&self) -> Self {
        let (width, height) = mips::halved(self.width, self.height);
        let mut pixels = Storage::zeroed(self.options.byte_count(width, height));
        mips::halve(self.pixels(), self.width, self.height, self.is_srgb(), &mut pixels);
        let mut image = Self { width, height, options: self.options, pixels };
        image.fill_mips();
        image
    }

    fn fill_mips(&mut self) {
        let srgb = self.is_srgb();
        let mut rest = &mut self.pixels[..];
        for (width, height) in self.options.level_sizes(self.width, self.height) {
            let level;
            (level, rest) = rest.split_at_mut(width as usize * height as usize * 4);
            if !rest.is_empty() {
                mips::halve(level, width, height, srgb, rest);
            }
        }
    }
}

impl Load for Image {
    type Options = ImageOptions;
    const COST_NEEDS_HEAD: bool = true;

    async fn load(cx: &LoadContext, options: &ImageOptions) -> Result<Self, BoxError> {
        let bytes = cx.read().await?;
        let decoder = Decoder::open(&bytes)?;
        let (width, height) = decoder.size();
        cx.reserve(options.byte_count(width, height) as u64).await;
        cx.compute(|job| decoder.decode(*options, job)).await
    }

    fn cost(file: &FileInfo, options: &ImageOptions) -> Cost {
        // A flat picture packs into a tiny file, and still has every pixel to write.
        let per_file_byte = if is_jpeg(file) { 26 } else { 6 };
        let per_decoded_byte = if options.mips { 1.6 } else { 0.9 };
        let decoded = Self::expected_bytes(file) as f64 * per_decoded_byte;
        Cost::decode(Duration::from_nanos(
            file.size.saturating_mul(per_file_byte).saturating_add(decoded as u64),
        ))
    }

    fn size(&self) -> u64 {
        self.pixels.len() as u64
    }

    fn placeholder(_: &Services) -> Option<Self> {
        Some(Self::checker())
    }
}

impl fmt::Debug for Image {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Image({}x{}, {:?})", self.width, self.height, self.options)
    }
}
