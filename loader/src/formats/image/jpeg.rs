use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use image::metadata::Orientation;
use image::{DynamicImage, RgbaImage};
use zune_jpeg::errors::DecodeErrors;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;
use zune_jpeg::{JpegDecoder, SampleRatios};

use super::decode::{Decoder, upright_size};
use super::{Draft, Layout, PixelFormat, Room};
use crate::formats::{TRUNCATED, unsupported};
use crate::{BoxError, Job};

/// Each block of 64 pixels takes at least a bit.
const MOST_PIXELS_PER_BYTE: u64 = 512;
/// The decoder's chances to check for a cancel in each row of blocks. A progressive file usually has ten
/// scans, and more work after them.
const CHECKS_PER_ROW: usize = 2;
const CHECKS_PER_PROGRESSIVE_ROW: usize = 12;
/// From this size on, bringing in the pages at once would keep the bar still for several frames.
const LARGE_BYTES: u64 = 16 << 20;

pub(super) struct Jpeg<'a> {
    file_size: u64,
    jpeg: JpegDecoder<ZCursor<&'a [u8]>>,
    stored_size: (u32, u32),
    orientation: Orientation,
}

impl<'a> Jpeg<'a> {
    pub fn open(bytes: &'a [u8]) -> Result<Self, BoxError> {
        let options = DecoderOptions::default()
            .set_strict_mode(false)
            .set_max_width(usize::MAX)
            .set_max_height(usize::MAX)
            .jpeg_set_out_colorspace(ColorSpace::RGBA);
        let mut jpeg = JpegDecoder::new_with_options(ZCursor::new(bytes), options);
        jpeg.decode_headers().map_err(|error| match rare_kind(bytes) {
            Some(kind) => unsupported(format!("JPEG with {kind}"), "a baseline JPEG or a PNG"),
            None => explain(error),
        })?;
        // Headers may have spare bytes between them. But from here on, a decoder that isn't strict
        // would fill what a truncated file lacks with grey.
        jpeg.set_options(jpeg.options().set_strict_mode(true));
        let (width, height) = jpeg.dimensions().ok_or("damaged JPEG: it states no size")?;
        let orientation = jpeg.exif().and_then(|exif| Orientation::from_exif_chunk(exif));
        let orientation = orientation.unwrap_or(Orientation::NoTransforms);
        Ok(Self {
            file_size: bytes.len() as u64,
            jpeg,
            stored_size: (width as u32, height as u32),
            orientation,
        })
    }

    fn decode_as_stored(&mut self, out: &mut [u8]) -> Result<(), BoxError> {
        if self.jpeg.input_colorspace() != Some(ColorSpace::RGB) {
            return self.jpeg.decode_into(out).map_err(explain);
        }
        // The decoder can't add alpha to a file that stores plain RGB.
        self.jpeg.set_options(self.jpeg.options().jpeg_set_out_colorspace(ColorSpace::RGB));
        let pixels = out.len() / 4;
        self.jpeg.decode_into(&mut out[..pixels * 3]).map_err(explain)?;
        for i in (0..pixels).rev() {
            out.copy_within(3 * i..3 * i + 3, 4 * i);
            out[4 * i + 3] = 255;
        }
        Ok(())
    }

    /// The decoder tells no position, but checks for a cancel every so many rows of blocks. A file may
    /// have more scans than expected, so the fraction approaches 1 without ever standing still.
    fn report_to(&mut self, job: Job) {
        let Some(info) = self.jpeg.info() else { return };
        let (across, down) = match info.sample_ratio {
            SampleRatios::None => (1, 1),
            SampleRatios::H => (2, 1),
            SampleRatios::V => (1, 2),
            SampleRatios::HV => (2, 2),
            SampleRatios::Generic(across, down) => (across, down),
        };
        let columns = usize::from(info.width).div_ceil(8 * across).max(1);
        let rows = usize::from(info.height).div_ceil(8 * down);
        let per_row =
            if info.sof.is_progressive() { CHECKS_PER_PROGRESSIVE_ROW } else { CHECKS_PER_ROW };
        let expected = (per_row * rows).div_ceil((self.jpeg.cancel_interval() / columns).max(1));
        let checks = AtomicU32::new(0);
        self.jpeg.set_cancel(move || {
            let share = checks.fetch_add(1, Relaxed) as f32 / expected.max(1) as f32;
            job.report(if share < 0.9 { share } else { 1.0 - 0.01 / (share - 0.8) }).is_err()
        });
    }
}

impl Decoder for Jpeg<'_> {
    fn layout(&self) -> Layout {
        Layout::flat(upright_size(self.stored_size, self.orientation), PixelFormat::Rgba8)
    }

    fn could_be_whole(&self) -> bool {
        u64::from(self.stored_size.0) * u64::from(self.stored_size.1)
            <= self.file_size * MOST_PIXELS_PER_BYTE
    }

    fn room(&mut self, layout: Layout, job: &Job) -> Room {
        Room { bytes: 0, is_lazy: layout.byte_count() >= LARGE_BYTES && job.shows_in_bar() }
    }

    fn fill(mut self: Box<Self>, image: &mut Draft, job: &Job) -> Result<(), BoxError> {
        let out = image.level_mut(0, 0);
        self.report_to(job.clone());
        if self.orientation == Orientation::NoTransforms {
            return self.decode_as_stored(out);
        }
        let mut stored = RgbaImage::new(self.stored_size.0, self.stored_size.1);
        self.decode_as_stored(&mut stored)?;
        let mut upright = DynamicImage::from(stored);
        upright.apply_orientation(self.orientation);
        out.copy_from_slice(upright.as_bytes());
        Ok(())
    }
}

/// What the frame's header asks for that the decoder lacks.
fn rare_kind(file: &[u8]) -> Option<&'static str> {
    let mut rest = file.get(2..)?;
    let (marker, header) = loop {
        let start = rest.windows(2).position(|pair| matches!(pair, [0xFF, 1..=0xFE]))?;
        let (&[_, marker, high, low], body) = rest[start..].split_first_chunk()?;
        let length = u16::from_be_bytes([high, low]).checked_sub(2)?;
        let segment;
        (segment, rest) = body.split_at_checked(length.into())?;
        if matches!(marker, 0xC0..=0xC3 | 0xC5..=0xC7 | 0xC9..=0xCB | 0xCD..=0xCF) {
            break (marker, segment);
        }
    };
    let mut samplings = header.iter().skip(7).step_by(3);
    match marker {
        0xC9.. => Some("arithmetic coding"),
        0xC5.. => Some("hierarchical coding"),
        0xC3 => Some("lossless coding"),
        _ if header.first() == Some(&12) => Some("12 bits to a channel"),
        _ => samplings.any(|both| both >> 4 == 3).then_some("colour sampled in thirds"),
    }
}

fn explain(error: DecodeErrors) -> BoxError {
    if error.is_recoverable_eof() {
        return TRUNCATED.into();
    }
    format!("damaged JPEG: {}", error.to_string().trim().trim_matches('"')).into()
}
