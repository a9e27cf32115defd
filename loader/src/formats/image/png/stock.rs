//! Any PNG, through the `png` crate.

use std::io::Cursor;
use std::io::ErrorKind::UnexpectedEof;

use png::{ColorType, DecodingError, Reader, Transformations};

use super::MOST_INFLATION;
use crate::formats::TRUNCATED;
use crate::formats::image::decode::Decoder;
use crate::formats::image::{Draft, Layout, PixelFormat};
use crate::{BoxError, Job};

/// Progress is reported each time about this many bytes have been decoded.
const REPORT_EVERY: usize = 1 << 20;

pub(super) struct Stock<'a> {
    reader: Reader<Cursor<&'a [u8]>>,
    file_size: u64,
}

impl<'a> Stock<'a> {
    pub fn open(bytes: &'a [u8]) -> Result<Self, BoxError> {
        let mut decoder = png::Decoder::new(Cursor::new(bytes));
        decoder.set_ignore_text_chunk(true);
        decoder.set_ignore_iccp_chunk(true);
        decoder.set_transformations(Transformations::ALPHA | Transformations::STRIP_16);
        let reader = decoder.read_info().map_err(explain)?;
        Ok(Self { reader, file_size: bytes.len() as u64 })
    }

    pub fn decode(&mut self, out: &mut [u8], job: &Job) -> Result<(), BoxError> {
        let is_grey = self.reader.output_color_type().0 == ColorType::GrayscaleAlpha;
        let (width, height) = self.reader.info().size();
        if self.reader.info().interlaced || out.len() < REPORT_EVERY {
            self.reader.next_frame(out).map_err(explain)?;
            if is_grey {
                widen_grey(out);
            }
            return Ok(());
        }
        let row_bytes = width as usize * 4;
        let rows_per_report = REPORT_EVERY.div_ceil(row_bytes);
        for (y, row) in out.chunks_exact_mut(row_bytes).enumerate() {
            self.reader.read_row(row).map_err(explain)?.ok_or("damaged PNG: rows are missing")?;
            if is_grey {
                widen_grey(row);
            }
            if y % rows_per_report == 0 {
                job.report(y as f32 / height as f32)?;
            }
        }
        // Asking for one more row checks the last chunk's checksum.
        self.reader.next_row().map_err(explain)?;
        Ok(())
    }
}

impl Decoder for Stock<'_> {
    fn layout(&self) -> Layout {
        Layout::flat(self.reader.info().size(), PixelFormat::Rgba8)
    }

    fn could_be_whole(&self) -> bool {
        let info = self.reader.info();
        u64::from(info.width) * u64::from(info.height) * info.bits_per_pixel() as u64 / 8
            <= self.file_size * MOST_INFLATION
    }

    fn fill(mut self: Box<Self>, image: &mut Draft, job: &Job) -> Result<(), BoxError> {
        self.decode(image.level_mut(0, 0), job)
    }
}

/// Spreads the grey and alpha pairs in the first half of `pixels` over all of it.
fn widen_grey(pixels: &mut [u8]) {
    for i in (0..pixels.len() / 4).rev() {
        let (grey, alpha) = (pixels[2 * i], pixels[2 * i + 1]);
        pixels[4 * i..][..4].copy_from_slice(&[grey, grey, grey, alpha]);
    }
}

fn explain(error: DecodingError) -> BoxError {
    match error {
        DecodingError::IoError(error) if error.kind() == UnexpectedEof => TRUNCATED.into(),
        error => format!("damaged PNG: {}", plain_words(&error.to_string())).into(),
    }
}

/// The crate's messages have the debug output of a chunk's type, and of the inflater's error.
fn plain_words(message: &str) -> String {
    let chunk = || {
        let (before, rest) = message.split_once("ChunkType { type: ")?;
        let (name, after) = (rest.split_once(", critical")?.0, rest.rsplit_once(" }")?.1);
        Some([before, name, after].concat())
    };
    let inflating = || {
        Some("its compressed data is corrupt".into())
            .filter(|_| message.starts_with("Corrupt deflate"))
    };
    chunk().or_else(inflating).unwrap_or_else(|| message.into())
}
