use std::io::Cursor;

use png::{ColorType, DecodingError, Reader, Transformations};

use crate::{BoxError, Job};

/// Progress is reported each time about this many bytes have been decoded.
const REPORT_EVERY: usize = 1 << 20;

pub(super) struct Decoder<'a>(Reader<Cursor<&'a [u8]>>);

impl<'a> Decoder<'a> {
    pub fn open(bytes: &'a [u8]) -> Result<Self, BoxError> {
        let mut decoder = png::Decoder::new(Cursor::new(bytes));
        decoder.set_ignore_text_chunk(true);
        decoder.set_ignore_iccp_chunk(true);
        decoder.set_transformations(Transformations::ALPHA | Transformations::STRIP_16);
        Ok(Self(decoder.read_info().map_err(explain)?))
    }

    pub fn size(&self) -> (u32, u32) {
        self.0.info().size()
    }

    pub fn decode(mut self, out: &mut [u8], job: &Job) -> Result<(), BoxError> {
        let is_grey = self.0.output_color_type().0 == ColorType::GrayscaleAlpha;
        let (width, height) = self.size();
        if self.0.info().interlaced || out.len() < REPORT_EVERY {
            self.0.next_frame(out).map_err(explain)?;
            if is_grey {
                widen_grey(out);
            }
            return Ok(());
        }
        let row_bytes = width as usize * 4;
        let rows_per_report = REPORT_EVERY.div_ceil(row_bytes);
        for (y, row) in out.chunks_exact_mut(row_bytes).enumerate() {
            self.0.read_row(row).map_err(explain)?.ok_or("damaged PNG: rows are missing")?;
            if is_grey {
                widen_grey(row);
            }
            if y % rows_per_report == 0 {
                job.report(y as f32 / height as f32)?;
            }
        }
        // Asking for one more row checks the last chunk's checksum.
        self.0.next_row().map_err(explain)?;
        Ok(())
    }
}

pub(super) fn stated_pixels(head: &[u8]) -> Option<u64> {
    let (width, height) = png::Decoder::new(Cursor::new(head)).read_header_info().ok()?.size();
    Some(u64::from(width) * u64::from(height))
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
        // Reading from memory fails only at its end.
        DecodingError::IoError(_) => "the file is truncated".into(),
        error => format!("damaged PNG: {error}").into(),
    }
}
