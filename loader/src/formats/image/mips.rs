//! A 2x2 box filter, through tables so that sRGB is averaged in linear light.

use std::sync::LazyLock;

use half::f16;

use super::encoding::to_half;
use super::{Layout, PixelFormat};

const LINEAR_MAX: u32 = (1 << 14) - 1;

struct Tables {
    to_linear: [u32; 256],
    /// For each channel, its linear value in its own 16 bits of a word, so that one sum adds all three.
    to_word: [[u64; 256]; 3],
    to_srgb: Box<[u8; LINEAR_MAX as usize + 1]>,
}

static TABLES: LazyLock<Tables> = LazyLock::new(|| {
    let max = LINEAR_MAX as f32;
    let to_linear: [u32; 256] =
        std::array::from_fn(|i| (from_srgb(i as f32 / 255.0) * max).round() as u32);
    Tables {
        to_linear,
        to_word: [0, 16, 32].map(|shift| to_linear.map(|value| u64::from(value) << shift)),
        to_srgb: Box::new(std::array::from_fn(|i| (to_srgb(i as f32 / max) * 255.0).round() as u8)),
    }
});

pub(super) fn from_srgb(c: f32) -> f32 {
    if c <= 0.04045 { c / 12.92 } else { ((c + 0.055) / 1.055).powf(2.4) }
}

pub(super) fn to_srgb(c: f32) -> f32 {
    if c <= 0.003_130_8 { c * 12.92 } else { 1.055 * c.powf(1.0 / 2.4) - 0.055 }
}

/// Makes `out`, the next level after `level`. The format has no blocks.
pub(super) fn halve(layout: &Layout, level: u32, pixels: &[u8], out: &mut [u8]) {
    let size = layout.size_at(level);
    if layout.format == PixelFormat::Rgba16Float {
        filter(pixels, size, out, average_halves);
    } else if layout.is_srgb {
        let tables = &*TABLES;
        filter(pixels, size, out, |block| average_colour(block, tables));
    } else {
        filter(pixels, size, out, average_values);
    }
}

type Block<'a, const BYTES: usize = 4> = [&'a [u8; BYTES]; 4];

fn filter<const BYTES: usize>(
    pixels: &[u8],
    (width, height): (u32, u32),
    out: &mut [u8],
    mix: impl Fn(Block<BYTES>) -> [u8; BYTES],
) {
    let (width, height) = (width as usize, height as usize);
    let pixels = pixels.as_chunks::<BYTES>().0;
    let row = |y: usize| &pixels[y.min(height - 1) * width..][..width];
    for (y, out_row) in out.as_chunks_mut::<BYTES>().0.chunks_mut((width / 2).max(1)).enumerate() {
        let (upper, lower) = (row(2 * y), row(2 * y + 1));
        if let ([upper], [lower]) = (upper, lower) {
            out_row[0] = mix([upper, upper, lower, lower]);
        }
        let pairs = upper.as_chunks().0.iter().zip(lower.as_chunks().0);
        for (out, ([a, b], [c, d])) in out_row.iter_mut().zip(pairs) {
            *out = mix([a, b, c, d]);
        }
    }
}

fn average_halves(block: Block<8>) -> [u8; 8] {
    let value = |pixel: &[u8; 8], channel: usize| {
        f32::from(f16::from_le_bytes(pixel.as_chunks().0[channel]))
    };
    let mean =
        |channel| to_half(block.iter().map(|pixel| value(pixel, channel)).sum::<f32>() / 4.0);
    bytemuck::cast([0, 1, 2, 3].map(mean))
}

/// Two channels at a time, each with 16 bits to add up in.
#[inline(always)]
fn average_values(block: Block) -> [u8; 4] {
    let mean = |shift: u32| {
        let pairs = block.map(|pixel| u32::from_le_bytes(*pixel) >> shift & 0x00FF_00FF);
        ((pairs.iter().sum::<u32>() + 0x0002_0002) >> 2 & 0x00FF_00FF) << shift
    };
    (mean(0) | mean(8)).to_le_bytes()
}

#[inline(always)]
fn average_colour(block: Block, tables: &Tables) -> [u8; 4] {
    let [a, b, c, d] = block.map(|pixel| pixel[3]);
    if (a ^ b) | (a ^ c) | (a ^ d) != 0 {
        return average_by_alpha(block, tables);
    }
    let word =
        |pixel: &[u8; 4]| (0..3).map(|c| tables.to_word[c][usize::from(pixel[c])]).sum::<u64>();
    let sums = block.into_iter().map(word).sum::<u64>() + 0x0002_0002_0002;
    let channel = |c: u32| tables.to_srgb[(sums >> (16 * c + 2)) as usize & LINEAR_MAX as usize];
    [channel(0), channel(1), channel(2), a]
}

/// Weighting by alpha keeps the hidden colour of clear pixels from darkening a sprite's edge.
fn average_by_alpha(block: Block, tables: &Tables) -> [u8; 4] {
    let total: u32 = block.iter().map(|pixel| u32::from(pixel[3])).sum();
    let channel = |c: usize| {
        let light = |pixel: &[u8; 4]| tables.to_linear[usize::from(pixel[c])] * u32::from(pixel[3]);
        tables.to_srgb[((block.into_iter().map(light).sum::<u32>() / total) & LINEAR_MAX) as usize]
    };
    [channel(0), channel(1), channel(2), ((total + 2) / 4) as u8]
}
