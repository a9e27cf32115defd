//! The formats that the `image` crate reads for us.

use std::io::Cursor;

use image::metadata::Orientation;
use image::{DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader};

use super::decode::{Decoder, upright_size};
use super::encoding::to_half;
use super::{Draft, Layout, PixelFormat};
use crate::formats::TRUNCATED;
use crate::{BoxError, Job};

/// A decoder of that crate can't move between threads, so the header is read twice.
pub(super) struct Common<'a> {
    file: &'a [u8],
    format: ImageFormat,
    layout: Layout,
    orientation: Orientation,
}

impl<'a> Common<'a> {
    pub fn open(file: &'a [u8], format: ImageFormat) -> Result<Self, BoxError> {
        let mut decoder = decoder(file, format)?;
        let orientation = decoder.orientation().unwrap_or(Orientation::NoTransforms);
        let pixels =
            if format == ImageFormat::Hdr { PixelFormat::Rgba16Float } else { PixelFormat::Rgba8 };
        let layout = Layout::flat(upright_size(decoder.dimensions(), orientation), pixels);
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

    fn fill(self: Box<Self>, image: &mut Draft, job: &Job) -> Result<(), BoxError> {
        let mut decoder = decoder(self.file, self.format)?;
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
        Ok(())
    }
}

fn decoder(file: &[u8], format: ImageFormat) -> Result<impl ImageDecoder, BoxError> {
    ImageReader::with_format(Cursor::new(file), format)
        .into_decoder()
        .map_err(|error| explain(error, format))
}

fn explain(error: ImageError, format: ImageFormat) -> BoxError {
    match error {
        // Reading from memory fails only at its end.
        ImageError::IoError(error) if error.kind() == std::io::ErrorKind::UnexpectedEof => {
            TRUNCATED.into()
        }
        ImageError::Unsupported(error) => error.into(),
        error => {
            let cause =
                std::error::Error::source(&error).map_or(error.to_string(), ToString::to_string);
            format!("damaged or truncated {}: {cause}", format.extensions_str()[0].to_uppercase())
                .into()
        }
    }
}
