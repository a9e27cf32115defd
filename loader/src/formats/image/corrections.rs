//! What a file says about its pixels that has to be applied, since an [`Image`](super::Image) is
//! always upright RGBA with straight alpha.

use half::f16;

use super::encoding::to_half;
use super::mips::{from_srgb, to_srgb};
use super::{Draft, Layout, PixelFormat};

/// In a swizzle, these follow the four channels.
const ZERO: usize = 4;
const ONE: usize = 5;
const RGBA: [usize; 4] = [0, 1, 2, 3];

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Corrections {
    /// Whether it is stored from the right, and from the bottom.
    pub flip: [bool; 2],
    /// Where each channel comes from.
    pub swizzle: Option<[usize; 4]>,
    pub alpha: Alpha,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Alpha {
    #[default]
    Straight,
    /// The values in its place mean nothing.
    Unused,
    Premultiplied,
    /// Premultiplied in linear light, and then encoded as sRGB.
    PremultipliedSrgb,
}

impl Corrections {
    /// Takes a swizzle such as `rrr1`. One that changes nothing for `format` is left out, so that
    /// its blocks can stay compressed.
    pub fn with_swizzle(self, letters: &[u8], format: PixelFormat) -> Self {
        let sources = letters.iter().map(|letter| b"rgba01".iter().position(|it| it == letter));
        let Some(swizzle) = sources.collect::<Option<Vec<_>>>().and_then(|it| it.try_into().ok())
        else {
            return self;
        };
        match (swizzle, format) {
            (RGBA, _)
            | ([0, ZERO, ZERO, ONE], PixelFormat::Bc4)
            | ([0, 1, ZERO, ONE], PixelFormat::Bc5)
            | ([0, 1, 2, ONE], PixelFormat::Bc4 | PixelFormat::Bc5 | PixelFormat::Bc6h) => self,
            ([0, 1, 2, ONE], PixelFormat::Bc1) => Self { alpha: Alpha::Unused, ..self },
            _ => Self { swizzle: Some(swizzle), ..self },
        }
    }

    /// Unused alpha is no reason to expand blocks, since encoders leave it opaque. BC1 is the
    /// exception, which [`has_transparent_bc1`] finds.
    pub fn keeps_blocks(self) -> bool {
        self == Self::default() || self == Self { alpha: Alpha::Unused, ..Self::default() }
    }

    /// `stored` says which of the image's levels have been written.
    pub fn apply(self, image: &mut Draft, stored: Layout) {
        let format = image.format();
        if self == Self::default() || format.block_side() > 1 {
            return;
        }
        for (layer, level) in stored.parts() {
            let pixels = image.level_mut(layer, level);
            flip(pixels, format, stored.size_at(level).0, self.flip);
            if self.swizzle.is_some() || self.alpha != Alpha::Straight {
                change_pixels(pixels, format, |pixel| self.correct(pixel));
            }
        }
    }

    fn correct(self, [r, g, b, a]: [f32; 4]) -> [f32; 4] {
        let sources = [r, g, b, if self.alpha == Alpha::Unused { 1.0 } else { a }, 0.0, 1.0];
        let [r, g, b, a] = self.swizzle.unwrap_or(RGBA).map(|source| sources[source]);
        let [r, g, b] = [r, g, b].map(|value| match self.alpha {
            Alpha::Premultiplied if a > 0.0 => value / a,
            Alpha::PremultipliedSrgb if a > 0.0 => to_srgb(from_srgb(value) / a),
            _ => value,
        });
        [r, g, b, a]
    }
}

/// Whether any pixel has the code that is black without alpha, and that a GPU takes for transparent.
pub(super) fn has_transparent_bc1(blocks: &[u8]) -> bool {
    blocks.as_chunks::<8>().0.iter().any(|&[a, b, c, d, codes @ ..]| {
        let codes = u32::from_le_bytes(codes);
        u16::from_le_bytes([a, b]) <= u16::from_le_bytes([c, d])
            && codes & (codes >> 1) & 0x5555_5555 != 0
    })
}

/// A map of opacity has that in its alpha, or else is opaque and has it as shades of grey.
pub(super) fn opacity_to_alpha(image: &mut Draft, stored: Layout) {
    let format = image.format();
    let top = image.level_mut(0, 0);
    let is_opaque = if format == PixelFormat::Rgba16Float {
        top.as_chunks::<8>()
            .0
            .iter()
            .all(|&[.., low, high]| f16::from_le_bytes([low, high]) >= f16::ONE)
    } else {
        top.as_chunks::<4>().0.iter().all(|pixel| pixel[3] == 255)
    };
    for (layer, level) in stored.parts().filter(|_| is_opaque) {
        let brightness = |[r, g, b, _]: [f32; 4]| [r, g, b, r.max(g).max(b).min(1.0)];
        change_pixels(image.level_mut(layer, level), format, brightness);
    }
}

fn flip(pixels: &mut [u8], format: PixelFormat, width: u32, [across, down]: [bool; 2]) {
    let (pixel_bytes, row_bytes) = (format.row_bytes(1), format.row_bytes(width));
    // Reversing the whole and then each part turns the order of the parts round.
    let reverse_parts = |whole: &mut [u8], part_bytes| {
        whole.reverse();
        whole.chunks_mut(part_bytes).for_each(<[u8]>::reverse);
    };
    if down {
        reverse_parts(pixels, row_bytes);
    }
    if across {
        pixels.chunks_mut(row_bytes).for_each(|row| reverse_parts(row, pixel_bytes));
    }
}

fn change_pixels(
    pixels: &mut [u8],
    format: PixelFormat,
    mut change: impl FnMut([f32; 4]) -> [f32; 4],
) {
    if format == PixelFormat::Rgba16Float {
        for pixel in pixels.as_chunks_mut::<2>().0.as_chunks_mut::<4>().0 {
            *pixel = change(pixel.map(|half| f16::from_le_bytes(half).into())).map(to_half);
        }
    } else {
        for pixel in pixels.as_chunks_mut::<4>().0 {
            let values = change(pixel.map(|byte| f32::from(byte) / 255.0));
            *pixel = values.map(|value| (value * 255.0 + 0.5) as u8);
        }
    }
}
