//! The usual kinds of PNG, through libdeflate and a vectorised unfilter.
//!
//! It gives the same bytes as the `png` crate, or gives up: anything unusual or damaged is left to
//! that crate, which also words the error.

mod chunks;
mod stream;
#[cfg(test)]
mod test;
mod unfilter;

use std::cell::RefCell;

use fearless_simd::prelude::*;
use fearless_simd::{Level, Simd, dispatch, u8x16};
use libdeflater::Decompressor;
use png::ColorType;

use super::MOST_INFLATION;
use super::STREAMED_PIXELS;
use super::stock::Stock;
use crate::formats::image::decode::Decoder;
use crate::formats::image::{Draft, Layout, PixelFormat, Room};
use crate::{BoxError, Job};
use chunks::Header;
use unfilter::{Band, NONE, PAETH, ROWS};

const OPAQUE: u32 = u32::from_ne_bytes([0, 0, 0, 255]);

thread_local! {
    /// Making one clears more memory than a tiny picture has.
    static INFLATER: RefCell<Decompressor> = Decompressor::new().into();
}

pub(super) struct Fast<'a> {
    file: &'a [u8],
    header: Header<'a>,
    is_streamed: bool,
}

impl<'a> Fast<'a> {
    pub fn new(file: &'a [u8]) -> Option<Self> {
        Some(Self { file, header: Header::read(file)?, is_streamed: false })
    }
}

impl Decoder for Fast<'_> {
    fn layout(&self) -> Layout {
        Layout::flat((self.header.width as u32, self.header.height as u32), PixelFormat::Rgba8)
    }

    fn could_be_whole(&self) -> bool {
        self.header.filtered_bytes() as u64 <= self.file.len() as u64 * MOST_INFLATION
    }

    fn room(&mut self, _: Layout, job: &Job) -> Room {
        let pixels = self.header.width.saturating_mul(self.header.height);
        self.is_streamed = pixels >= STREAMED_PIXELS && job.shows_in_bar();
        let bytes = if self.is_streamed { 0 } else { self.header.buffer_bytes() };
        Room { bytes, is_lazy: self.is_streamed }
    }

    fn fill(self: Box<Self>, image: &mut Draft, job: &Job) -> Result<(), BoxError> {
        let decoded = match self.is_streamed {
            true => self.header.stream(self.file.len(), &mut image.bytes, job)?,
            false => self.header.decode(&mut image.bytes),
        };
        match decoded {
            Some(()) => Ok(()),
            None => Stock::open(self.file)?.decode(image.level_mut(0, 0), job),
        }
    }
}

impl Header<'_> {
    /// The rows are inflated into the end of the output, where each has a byte for its filter.
    fn buffer_bytes(&self) -> usize {
        (self.width * 4 + 1) * self.height
    }

    /// Of a row as it is stored, with the byte for its filter.
    fn stride(&self) -> usize {
        self.filtered_pixels() * self.color.samples() + 1
    }

    /// Of a row. To the filters, the pixels that share a byte are one.
    fn filtered_pixels(&self) -> usize {
        self.width.div_ceil(8 / self.depth)
    }

    fn filtered_bytes(&self) -> usize {
        self.stride().saturating_mul(self.height)
    }

    /// Leaves RGBA pixels at the start of `buffer`.
    fn decode(&self, buffer: &mut [u8]) -> Option<()> {
        let (buffer, stream) = (&mut buffer[..self.buffer_bytes()], self.compressed_rows()?);
        let start = buffer.len() - self.filtered_bytes();
        let inflated =
            INFLATER.with_borrow_mut(|it| it.zlib_decompress(&stream, &mut buffer[start..]));
        (inflated == Ok(self.filtered_bytes())).then_some(())?;
        // Most files with a palette use no filter.
        let mut filters = buffer[start..].iter().step_by(self.stride());
        if !self.palette.is_empty() && filters.all(|filter| *filter == NONE) {
            self.look_up_unfiltered(buffer, start);
            return Some(());
        }
        dispatch!(Level::new(), simd => self.unfilter(simd, buffer, start))
    }

    fn look_up_unfiltered(&self, buffer: &mut [u8], start: usize) {
        // The last rows of the output lie over their own input.
        let (mut row, row_bytes) = (vec![0; self.filtered_pixels()], self.width * 4);
        for y in 0..self.height {
            row.copy_from_slice(&buffer[start + y * self.stride()..][1..self.stride()]);
            self.look_up(&row, |byte| byte, &mut buffer[y * row_bytes..][..row_bytes]);
        }
    }

    #[inline(always)]
    fn look_up<T: Copy>(&self, row: &[T], byte: impl Fn(T) -> u8, out: &mut [u8]) {
        let (bytes, out) = (row.iter().map(|it| byte(*it)), out.as_chunks_mut().0);
        match self.depth {
            1 => look_up::<8>(&self.palette, bytes, out),
            2 => look_up::<4>(&self.palette, bytes, out),
            4 => look_up::<2>(&self.palette, bytes, out),
            _ => look_up::<1>(&self.palette, bytes, out),
        }
    }

    /// Output never overtakes input, since a band is read whole before it is written.
    #[inline(always)]
    fn unfilter<S: Simd>(&self, simd: S, buffer: &mut [u8], start: usize) -> Option<()> {
        let (mut band, row_bytes) = (Band::new(self.filtered_pixels()), self.width * 4);
        for top in (0..self.height).step_by(ROWS) {
            let rows = ROWS.min(self.height - top);
            self.unfilter_band(
                simd,
                &mut band,
                &buffer[start + top * self.stride()..][..rows * self.stride()],
            )?;
            self.write_band(&mut band, &mut buffer[top * row_bytes..][..rows * row_bytes]);
        }
        Some(())
    }

    #[inline(always)]
    fn unfilter_band<S: Simd>(&self, simd: S, band: &mut Band, stored: &[u8]) -> Option<()> {
        for (row, stored) in stored.chunks_exact(self.stride()).enumerate() {
            band.filters[row] = Some(stored[0]).filter(|filter| *filter <= PAETH)?;
            self.widen(simd, &stored[1..], band.row(row));
        }
        band.unfilter(simd);
        Some(())
    }

    #[inline(always)]
    fn write_band(&self, band: &mut Band, out: &mut [u8]) {
        for (row, out) in out.chunks_exact_mut(self.width * 4).enumerate() {
            self.finish(band.row(row), out);
        }
    }

    #[inline(always)]
    fn widen<S: Simd>(&self, simd: S, stored: &[u8], row: &mut [u32]) {
        let row: &mut [[u8; 4]] = bytemuck::cast_slice_mut(row);
        match self.color {
            ColorType::Rgba => row.as_flattened_mut().copy_from_slice(stored),
            ColorType::Rgb => spread::<S, 3>(simd, stored, row, [0, 1, 2, 2]),
            ColorType::GrayscaleAlpha => spread::<S, 2>(simd, stored, row, [0, 0, 0, 1]),
            ColorType::Grayscale | ColorType::Indexed => spread::<S, 1>(simd, stored, row, [0; 4]),
        }
    }

    #[inline(always)]
    fn finish(&self, row: &[u32], out: &mut [u8]) {
        if !self.palette.is_empty() {
            return self.look_up(row, |byte| byte as u8, out);
        }
        let pixels = out.as_chunks_mut::<4>().0.iter_mut().zip(row);
        match self.color {
            ColorType::Rgb | ColorType::Grayscale => {
                pixels.for_each(|(out, pixel)| *out = (pixel | OPAQUE).to_ne_bytes());
            }
            _ => out.copy_from_slice(bytemuck::cast_slice(row)),
        }
    }
}

/// Each byte has `N` indices, the first in its highest bits.
#[inline(always)]
fn look_up<const N: usize>(
    palette: &[u32],
    mut bytes: impl Iterator<Item = u8>,
    out: &mut [[u8; 4]],
) {
    let (depth, (whole, rest)) = (8 / N, out.as_chunks_mut::<N>());
    let palette = &palette[..1 << depth];
    let colors = |byte: u8| -> [[u8; 4]; N] {
        let index = |i: usize| usize::from(byte) >> (8 - depth * (i + 1)) & (palette.len() - 1);
        std::array::from_fn(|i| palette[index(i)].to_ne_bytes())
    };
    whole.iter_mut().zip(&mut bytes).for_each(|(out, byte)| *out = colors(byte));
    if let Some(byte) = bytes.next() {
        rest.copy_from_slice(&colors(byte)[..rest.len()]);
    }
}

/// Makes four bytes of each pixel's `N`, by `picks` among them.
#[inline(always)]
fn spread<S: Simd, const N: usize>(simd: S, stored: &[u8], row: &mut [[u8; 4]], picks: [u8; 4]) {
    let indices = u8x16::from_fn(simd, |i| (i / 4 * N) as u8 + picks[i % 4]);
    let mut done = 0;
    for (window, out) in stored.windows(16).step_by(4 * N).zip(row.as_chunks_mut::<4>().0) {
        u8x16::from_slice(simd, window).swizzle_dyn(indices).store_slice(out.as_flattened_mut());
        done += 4;
    }
    for (pixel, out) in stored.as_chunks::<N>().0[done..].iter().zip(&mut row[done..]) {
        *out = picks.map(|pick| pixel[usize::from(pick)]);
    }
}
