//! The usual kinds of PNG, through libdeflate and a vectorised unfilter.
//!
//! It gives the same bytes as the `png` crate, or gives up: anything unusual or damaged is left to
//! that crate, which also words the error.

#[cfg(test)]
mod test;
mod unfilter;

use std::borrow::Cow;

use fearless_simd::prelude::*;
use fearless_simd::{Level, Simd, dispatch, u8x16};
use png::{BitDepth, ColorType, Info};

use unfilter::{Band, PAETH, ROWS};

/// Inflating is one call that can't report or be cancelled. This many take about a tenth of a second.
const MOST_PIXELS: usize = 4096 * 4096;
const SIGNATURE_BYTES: usize = 8;
const OPAQUE: u32 = u32::from_ne_bytes([0, 0, 0, 255]);

pub(super) struct Fast<'a> {
    file: &'a [u8],
    width: usize,
    height: usize,
    color: ColorType,
    /// Empty, or a colour for every index.
    palette: Vec<u32>,
}

impl<'a> Fast<'a> {
    /// `info` is what the `png` crate made of the chunks before the pixels.
    pub fn new(file: &'a [u8], info: &Info) -> Option<Self> {
        let (width, height) = (info.width as usize, info.height as usize);
        let is_indexed = info.color_type == ColorType::Indexed;
        let is_usual = info.bit_depth == BitDepth::Eight
            && !info.interlaced
            && info.frame_control.is_none()
            && (is_indexed || info.trns.is_none())
            && width.saturating_mul(height) <= MOST_PIXELS;
        let palette = if is_indexed { palette(info)? } else { Vec::new() };
        is_usual.then_some(Self { file, width, height, color: info.color_type, palette })
    }

    /// The rows are inflated into the end of the output, where each has a byte for its filter.
    pub fn buffer_bytes(&self) -> usize {
        (self.width * 4 + 1) * self.height
    }

    /// Leaves RGBA pixels at the start of `buffer`.
    pub fn decode(&self, buffer: &mut [u8]) -> Option<()> {
        let buffer = &mut buffer[..self.buffer_bytes()];
        let filtered_bytes = (self.width * self.color.samples() + 1) * self.height;
        let start = buffer.len() - filtered_bytes;
        let inflated = libdeflater::Decompressor::new()
            .zlib_decompress(&compressed_rows(self.file)?, &mut buffer[start..]);
        (inflated == Ok(filtered_bytes)).then_some(())?;
        dispatch!(Level::new(), simd => self.unfilter(simd, buffer, start))
    }

    /// Output never overtakes input, since a band is read whole before it is written.
    #[inline(always)]
    fn unfilter<S: Simd>(&self, simd: S, buffer: &mut [u8], mut next: usize) -> Option<()> {
        let (stored_bytes, row_bytes) = (self.width * self.color.samples(), self.width * 4);
        let mut band = Band::new(self.width);
        for top in (0..self.height).step_by(ROWS) {
            let rows = ROWS.min(self.height - top);
            for row in 0..rows {
                band.filters[row] = Some(buffer[next]).filter(|filter| *filter <= PAETH)?;
                self.widen(simd, &buffer[next + 1..][..stored_bytes], band.row(row));
                next += 1 + stored_bytes;
            }
            band.unfilter(simd);
            for row in 0..rows {
                self.finish(band.row(row), &mut buffer[(top + row) * row_bytes..][..row_bytes]);
            }
        }
        Some(())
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
        let pixels = out.as_chunks_mut::<4>().0.iter_mut().zip(row);
        match (self.color, self.palette.first_chunk::<256>()) {
            (_, Some(colors)) => {
                pixels.for_each(|(out, at)| *out = colors[*at as u8 as usize].to_ne_bytes());
            }
            (ColorType::Rgb | ColorType::Grayscale, _) => {
                pixels.for_each(|(out, pixel)| *out = (pixel | OPAQUE).to_ne_bytes());
            }
            _ => out.copy_from_slice(bytemuck::cast_slice(row)),
        }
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

fn palette(info: &Info) -> Option<Vec<u32>> {
    let (colors, rest) = info.palette.as_deref()?.as_chunks::<3>();
    let alphas = info.trns.as_deref().unwrap_or_default();
    let color = |index: usize| {
        let [r, g, b] = colors.get(index).copied().unwrap_or_default();
        u32::from_ne_bytes([r, g, b, alphas.get(index).copied().unwrap_or(255)])
    };
    let is_sound = rest.is_empty() && colors.len() <= 256 && alphas.len() <= colors.len();
    is_sound.then(|| (0..256).map(color).collect())
}

/// The first run of IDAT chunks as one stream, where their checksums hold and a chunk follows.
fn compressed_rows(file: &[u8]) -> Option<Cow<'_, [u8]>> {
    let mut rest = file.get(SIGNATURE_BYTES..)?;
    let mut parts = smallvec::SmallVec::<[&[u8]; 1]>::new();
    loop {
        let (length, after) = rest.split_first_chunk()?;
        let length = (u32::from_be_bytes(*length) as usize).checked_add(4)?;
        let (chunk, after) = after.split_at_checked(length)?;
        let (checksum, after) = after.split_first_chunk()?;
        rest = after;
        match chunk.strip_prefix(b"IDAT") {
            Some(_) if libdeflater::crc32(chunk) != u32::from_be_bytes(*checksum) => return None,
            Some(data) => parts.push(data),
            None if parts.is_empty() => {}
            None if chunk.starts_with(b"fdAT") => return None,
            None if parts.len() == 1 => return Some(parts[0].into()),
            None => return Some(parts.concat().into()),
        }
    }
}
