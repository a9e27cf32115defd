//! The formats that the `image` crate reads for us.

use std::borrow::Cow;
use std::io::Cursor;

use image::error::UnsupportedErrorKind;
use image::metadata::Orientation;
use image::{DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader};

use super::corrections::{Alpha, Corrections};
use super::decode::{Decoder, upright_size};
use super::encoding::to_half;
use super::{Draft, Layout, PixelFormat, bmp, tga};
use crate::formats::{TRUNCATED, unsupported};
use crate::{BoxError, Job};

/// A decoder of that crate can't move between threads, so the header is read twice.
pub(super) struct Common<'a> {
    file: Cow<'a, [u8]>,
    format: ImageFormat,
    layout: Layout,
    orientation: Orientation,
}

impl<'a> Common<'a> {
    pub fn open(file: &'a [u8], format: ImageFormat) -> Result<Self, BoxError> {
        let file =
            if format == ImageFormat::Tga { tga::with_right_alpha_bits(file) } else { file.into() };
        let mut decoder = decoder(&file, format)?;
        let orientation = decoder.orientation().unwrap_or(Orientation::NoTransforms);
        let pixels =
            if format == ImageFormat::Hdr { PixelFormat::Rgba16Float } else { PixelFormat::Rgba8 };
        let layout = Layout::flat(upright_size(decoder.dimensions(), orientation), pixels);
        drop(decoder);
        Ok(Self { file, format, layout, orientation })
    }
}

impl Decoder for Common<'_> {
    fn layout(&self) -> Layout {
        self.layout
    }

    fn could_be_whole(&self) -> bool {
        let most_pixels_per_byte = match self.format {
            ImageFormat::Tga | ImageFormat::Qoi => 64,
            ImageFormat::Hdr => 256,
            // The lossy decoder takes the end of the file for more zeros.
            ImageFormat::WebP => {
                let stated = self.file[4..].first_chunk().map(|size| u32::from_le_bytes(*size));
                return stated.is_some_and(|size| size as usize + 7 <= self.file.len());
            }
            _ => return true,
        };
        u64::from(self.layout.width) * u64::from(self.layout.height)
            <= self.file.len() as u64 * most_pixels_per_byte
    }

    fn corrections(&self) -> Corrections {
        let is_premultiplied = self.format == ImageFormat::Tga && tga::is_premultiplied(&self.file);
        let alpha = if is_premultiplied { Alpha::Premultiplied } else { Alpha::Straight };
        Corrections { alpha, ..Corrections::default() }
    }

    fn fill(self: Box<Self>, image: &mut Draft, job: &Job) -> Result<(), BoxError> {
        let mut decoder = decoder(&self.file, self.format)?;
        // A GIF's frame can be larger than the picture that its header states.
        let mut limits = image::Limits::no_limits();
        limits.max_alloc = Some(job.limits().decoded_bytes);
        let decoded = decoder.set_limits(limits).and_then(|()| DynamicImage::from_decoder(decoder));
        let mut decoded = decoded.map_err(|error| explain(error, self.format))?;
        job.report(0.8)?;
        decoded.apply_orientation(self.orientation);
        let out = image.level_mut(0, 0);
        match decoded {
            DynamicImage::ImageRgb32F(floats) => {
                for (out, &image::Rgb([r, g, b])) in
                    out.as_chunks_mut::<8>().0.iter_mut().zip(floats.pixels())
                {
                    out.copy_from_slice([r, g, b, 1.0].map(to_half).as_flattened());
                }
            }
            other => out.copy_from_slice(&other.into_rgba8()),
        }
        match self.format {
            ImageFormat::Bmp => _ = bmp::read_alpha(&self.file, self.layout.width, out),
            ImageFormat::Tga if !tga::states_alpha(&self.file) => make_opaque_if_invisible(out),
            _ => {}
        }
        Ok(())
    }
}

/// Programs that know nothing of alpha leave zeros in its place.
pub(super) fn make_opaque_if_invisible(rgba: &mut [u8]) {
    let pixels = rgba.as_chunks_mut::<4>().0;
    if pixels.iter().all(|pixel| pixel[3] == 0) {
        pixels.iter_mut().for_each(|pixel| pixel[3] = 255);
    }
}

fn decoder(file: &[u8], format: ImageFormat) -> Result<impl ImageDecoder, BoxError> {
    ImageReader::with_format(Cursor::new(file), format)
        .into_decoder()
        .map_err(|error| explain(error, format))
}

fn explain(error: ImageError, format: ImageFormat) -> BoxError {
    let name = format.extensions_str()[0].to_uppercase();
    match error {
        // Reading from memory fails only at its end.
        ImageError::IoError(error) if error.kind() == std::io::ErrorKind::UnexpectedEof => {
            TRUNCATED.into()
        }
        ImageError::Unsupported(error) => match error.kind() {
            UnsupportedErrorKind::GenericFeature(feature) => {
                unsupported(format!("this kind of {name} ({feature})"), "PNG")
            }
            _ => unsupported(format!("this {name}'s kind of pixel"), "PNG"),
        },
        error => {
            let cause =
                std::error::Error::source(&error).map_or(error.to_string(), ToString::to_string);
            format!("damaged or truncated {name}: {cause}").into()
        }
    }
}
