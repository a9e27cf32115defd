//! A 2x2 box filter, through tables so that sRGB is averaged in linear light.

use std::sync::LazyLock;

use half::f16;

use super::encoding::to_half;
use super::{Layout, PixelFormat};

const LINEAR_MAX: u32 = (1 << 14) - 1;

struct Tables {
    to_linear: [u32; 256],
    to_srgb: Box<[u8; LINEAR_MAX as usize + 1]>,
}

static TABLES: LazyLock<Tables> = LazyLock::new(|| {
    let decode = |c: f32| if c <= 0.04045 { c / 12.92 } else { ((c + 0.055) / 1.055).powf(2.4) };
    let encode =
        |c: f32| if c <= 0.003_130_8 { c * 12.92 } else { 1.055 * c.powf(1.0 / 2.4) - 0.055 };
    let max = LINEAR_MAX as f32;
    Tables {
        to_linear: std::array::from_fn(|i| (decode(i as f32 / 255.0) * max).round() as u32),
        to_srgb: Box::new(std::array::from_fn(|i| (encode(i as f32 / max) * 255.0).round() as u8)),
    }
});

/// Makes `out`, the next level after `level`. The format has no blocks.
pub(super) fn halve(layout: &Layout, level: u32, pixels: &[u8], out: &mut [u8]) {
    let size = layout.size_at(level);
    if layout.format == PixelFormat::Rgba16Float {
        filter(pixels, size, out, average_halves);
    } else if layout.is_srgb {
        let tables = &*TABLES;
        filter(pixels, size, out, |block| average_colour(block, tables));
    } else {
        filter(pixels, size, out, |block| std::array::from_fn(|c| average(block, c)));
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
        for ((out, upper), lower) in out_row.iter_mut().zip(upper.chunks(2)).zip(lower.chunks(2)) {
            *out = mix([&upper[0], &upper[upper.len() - 1], &lower[0], &lower[lower.len() - 1]]);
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

fn average(block: Block, channel: usize) -> u8 {
    ((block.iter().map(|pixel| u32::from(pixel[channel])).sum::<u32>() + 2) / 4) as u8
}

/// Weighting by alpha keeps the hidden colour of clear pixels from darkening a sprite's edge.
fn average_colour(block: Block, tables: &Tables) -> [u8; 4] {
    let alphas = block.map(|pixel| u32::from(pixel[3]));
    let is_even = alphas == [alphas[0]; 4];
    let channel = |c: usize| {
        let light = block.map(|pixel| tables.to_linear[usize::from(pixel[c])]);
        let mean = if is_even {
            (light.iter().sum::<u32>() + 2) / 4
        } else {
            (0..4).map(|i| light[i] * alphas[i]).sum::<u32>() / alphas.iter().sum::<u32>()
        };
        tables.to_srgb[(mean & LINEAR_MAX) as usize]
    };
    [channel(0), channel(1), channel(2), average(block, 3)]
}
