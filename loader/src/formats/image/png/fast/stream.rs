//! A large PNG, inflated and unfiltered some rows at a time, so that its progress is known.

use fearless_simd::{Level, Simd, dispatch};
use flate2::{Decompress, FlushDecompress, Status};

use super::chunks::Header;
use super::unfilter::{Band, ROWS};
use crate::formats::image::decode::{Container, nanos};
use crate::formats::storage::Storage;
use crate::{BoxError, Job};

/// About this many bytes of pixels are made in one step, which keeps them in the processor's cache.
const STEP_BYTES: usize = 512 << 10;

struct Inflater<'a, Chunks> {
    zlib: Decompress,
    chunks: Chunks,
    input: &'a [u8],
    has_ended: bool,
}

impl<'a, Chunks: Iterator<Item = Option<&'a [u8]>>> Inflater<'a, Chunks> {
    /// Gives how much of `out` it has filled, which is less than all only at the end of the stream.
    fn read(&mut self, out: &mut [u8]) -> Option<usize> {
        let mut filled = 0;
        while filled < out.len() && !self.has_ended {
            let before = (self.zlib.total_in(), self.zlib.total_out());
            let status =
                self.zlib.decompress(self.input, &mut out[filled..], FlushDecompress::None);
            self.has_ended = status.ok()? == Status::StreamEnd;
            let (taken, given) =
                (self.zlib.total_in() - before.0, self.zlib.total_out() - before.1);
            self.input = &self.input[taken as usize..];
            filled += given as usize;
            if taken + given == 0 && !self.has_ended {
                self.input = self.chunks.next().filter(|_| self.input.is_empty())??;
            }
        }
        Some(filled)
    }

    /// Whether the stream ends here, with its checksum right, and the chunks after it are sound.
    fn is_at_end(&mut self) -> bool {
        self.read(&mut [0]) == Some(0) && self.chunks.all(|chunk| chunk.is_some())
    }
}

impl Header<'_> {
    /// Leaves RGBA pixels at the start of `out`. It gives `None` for anything unusual, and an error
    /// only where the job is cancelled.
    pub(super) fn stream(
        &self,
        file_bytes: usize,
        out: &mut Storage,
        job: &Job,
    ) -> Result<Option<()>, BoxError> {
        let (zlib, chunks) = (Decompress::new(true), self.data_chunks());
        let mut inflater = Inflater { zlib, chunks, input: &[], has_ended: false };
        let (row_bytes, mut band) = (self.width * 4, Band::new(self.filtered_pixels()));
        let time = |file| nanos(Some(Container::Png), file, (self.height * row_bytes) as u64)[0];
        let step_rows = STEP_BYTES.div_ceil(row_bytes).next_multiple_of(ROWS);
        let mut stored = vec![0; step_rows.min(self.height) * self.stride()];
        for top in (0..self.height).step_by(step_rows) {
            let bottom = self.height.min(top + step_rows);
            let stored = &mut stored[..(bottom - top) * self.stride()];
            if inflater.read(stored) != Some(stored.len()) {
                return Ok(None);
            }
            let out = out.bring_in(top * row_bytes..bottom * row_bytes);
            if dispatch!(Level::new(), simd => self.unfilter_step(simd, &mut band, stored, out))
                .is_none()
            {
                return Ok(None);
            }
            // Part of the time goes by the file's bytes, and the rest by the rows.
            let rows_left = time(0) * (1.0 - bottom as f64 / self.height as f64);
            let done = time(inflater.zlib.total_in()) - rows_left;
            job.report((done / time(file_bytes as u64)) as f32)?;
        }
        Ok(inflater.is_at_end().then_some(()))
    }

    #[inline(always)]
    fn unfilter_step<S: Simd>(
        &self,
        simd: S,
        band: &mut Band,
        stored: &[u8],
        out: &mut [u8],
    ) -> Option<()> {
        for (stored, out) in
            stored.chunks(ROWS * self.stride()).zip(out.chunks_mut(ROWS * self.width * 4))
        {
            self.unfilter_band(simd, band, stored)?;
            self.write_band(band, out);
        }
        Some(())
    }
}
