//! The ways in which GPU containers store pixels, and their conversion to a [`PixelFormat`].

use half::f16;

use super::PixelFormat::{self, Bc1, Bc2, Bc3, Bc4, Bc5, Bc6h, Bc7, Rgba8, Rgba16Float};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Encoding {
    Plain(PixelFormat),
    /// BC4, BC5 or BC6H with signed values. It is always expanded; -1 to 1 becomes 0 to 255.
    Signed(PixelFormat),
    /// A little-endian number of up to four bytes, with a mask each for red, green, blue and alpha.
    Masked(usize, [u32; 4]),
    /// These three have a number of channels.
    Unorm16(usize),
    Half(usize),
    Float(usize),
    /// Unsigned floats of 11, 11 and 10 bits.
    PackedFloat,
    /// Three values of 9 bits, and the exponent that they share.
    SharedExponent,
}

impl Encoding {
    pub const R8: Self = Self::Masked(1, [0xFF, 0, 0, 0]);
    pub const RG8: Self = Self::Masked(2, [0xFF, 0xFF00, 0, 0]);
    pub const BGRA8: Self = Self::Masked(4, [0xFF_0000, 0xFF00, 0xFF, 0xFF00_0000]);
    pub const RGB565: Self = Self::Masked(2, [0xF800, 0x7E0, 0x1F, 0]);
    pub const ARGB1555: Self = Self::Masked(2, [0x7C00, 0x3E0, 0x1F, 0x8000]);
    pub const ARGB4444: Self = Self::Masked(2, [0xF00, 0xF0, 0xF, 0xF000]);
    pub const RGB10A2: Self = Self::Masked(4, [0x3FF, 0x3FF << 10, 0x3FF << 20, 3 << 30]);
    pub const A8: Self = Self::Masked(1, [0, 0, 0, 0xFF]);

    pub fn nearest_format(self) -> PixelFormat {
        match self {
            Self::Plain(format) => format,
            Self::Signed(format) => format.expanded(),
            Self::Masked(..) | Self::Unorm16(_) => Rgba8,
            Self::Half(_) | Self::Float(_) | Self::PackedFloat | Self::SharedExponent => {
                Rgba16Float
            }
        }
    }

    pub fn byte_count(self, (width, height): (u32, u32)) -> usize {
        let pixel_bytes = match self {
            Self::Plain(format) | Self::Signed(format) => {
                return format.byte_count(width, height) as usize;
            }
            Self::Masked(bytes, _) => bytes,
            Self::Unorm16(channels) | Self::Half(channels) => 2 * channels,
            Self::Float(channels) => 4 * channels,
            Self::PackedFloat | Self::SharedExponent => 4,
        };
        width as usize * height as usize * pixel_bytes
    }

    /// `format` is the nearest one, or that expanded.
    pub fn convert(self, stored: &[u8], width: u32, format: PixelFormat, out: &mut [u8]) {
        match self {
            Self::Plain(own) if own == format => out.copy_from_slice(stored),
            Self::Plain(own) => expand_blocks(own, false, stored, width, out),
            Self::Signed(own) => expand_blocks(own, true, stored, width, out),
            Self::Masked(bytes, masks) => {
                for (pixel, out) in stored.chunks(bytes).zip(out.as_chunks_mut::<4>().0) {
                    let bits =
                        pixel.iter().rev().fold(0, |bits, byte| bits << 8 | u32::from(*byte));
                    let scaled = |mask: u32| {
                        (u64::from(bits & mask) * 255 + u64::from(mask / 2))
                            .checked_div(mask.into())
                    };
                    *out = std::array::from_fn(|i| {
                        scaled(masks[i]).map_or([0, 0, 0, 255][i], |value| value as u8)
                    });
                }
            }
            Self::Unorm16(channels) => {
                widen(stored, channels, [0, 0, 0, 255].map(|c| [c]), out, |[_, high]| [high])
            }
            Self::Half(channels) => {
                widen(stored, channels, OPAQUE_BLACK, out, |half: [u8; 2]| half)
            }
            Self::Float(channels) => {
                widen(stored, channels, OPAQUE_BLACK, out, |float| {
                    to_half(f32::from_le_bytes(float))
                });
            }
            // These are halves without the sign and the last bits.
            Self::PackedFloat => unpack(stored, out, |bits| {
                [(bits & 0x7FF) << 4, (bits >> 11 & 0x7FF) << 4, bits >> 22 << 5]
                    .map(|half| f16::from_bits(half as u16).into())
            }),
            Self::SharedExponent => unpack(stored, out, |bits| {
                let scale = 2_f32.powi((bits >> 27) as i32 - 24);
                [0, 9, 18].map(|shift| (bits >> shift & 0x1FF) as f32 * scale)
            }),
        }
    }
}

/// From one word for each pixel to opaque halves.
fn unpack(stored: &[u8], out: &mut [u8], color: impl Fn(u32) -> [f32; 3]) {
    let out = out.as_chunks_mut::<2>().0.as_chunks_mut::<4>().0;
    for (word, out) in stored.as_chunks().0.iter().zip(out) {
        let [r, g, b] = color(u32::from_le_bytes(*word));
        *out = [r, g, b, 1.0].map(to_half);
    }
}

const OPAQUE_BLACK: [[u8; 2]; 4] = [[0; 2], [0; 2], [0; 2], f16::ONE.to_le_bytes()];

/// A sun that is too bright for 16 bits must not turn into infinity.
pub(super) fn to_half(value: f32) -> [u8; 2] {
    f16::from_f32(value.clamp(f16::MIN.into(), f16::MAX.into())).to_le_bytes()
}

/// Makes four channels of however many there are.
fn widen<const FROM: usize, const TO: usize>(
    stored: &[u8],
    channels: usize,
    missing: [[u8; TO]; 4],
    out: &mut [u8],
    convert: impl Fn([u8; FROM]) -> [u8; TO],
) {
    let out = out.as_chunks_mut::<TO>().0.as_chunks_mut::<4>().0;
    for (pixel, out) in stored.as_chunks::<FROM>().0.chunks(channels).zip(out) {
        *out = std::array::from_fn(|i| pixel.get(i).map_or(missing[i], |value| convert(*value)));
    }
}

fn expand_blocks(format: PixelFormat, is_signed: bool, stored: &[u8], width: u32, out: &mut [u8]) {
    let (out_row, block_row) = (format.expanded().row_bytes(width), format.expanded().row_bytes(4));
    let mut pixels = [0; 16 * 8];
    for (blocks, rows) in stored.chunks(format.row_bytes(width)).zip(out.chunks_mut(4 * out_row)) {
        for (index, block) in blocks.chunks(format.row_bytes(4)).enumerate() {
            expand_block(format, is_signed, block, &mut pixels);
            // Blocks at the right and bottom edges reach past the picture.
            for (from, to) in pixels.chunks(block_row).zip(rows.chunks_mut(out_row)) {
                let to = &mut to[index * block_row..out_row.min((index + 1) * block_row)];
                to.copy_from_slice(&from[..to.len()]);
            }
        }
    }
}

fn expand_block(format: PixelFormat, is_signed: bool, block: &[u8], out: &mut [u8; 128]) {
    let unsigned = |[value]: [u8; 1]| [if is_signed { value ^ 0x80 } else { value }];
    let (mut bytes, mut halves) = ([0; 32], [0; 48]);
    match format {
        Bc1 => bcdec_rs::bc1(block, out, 16),
        Bc2 => bcdec_rs::bc2(block, out, 16),
        Bc3 => bcdec_rs::bc3(block, out, 16),
        Bc7 => bcdec_rs::bc7(block, out, 16),
        Bc4 => {
            bcdec_rs::bc4(block, &mut bytes, 4, is_signed);
            widen(&bytes[..16], 1, [[0], [0], [0], [255]], out, unsigned);
        }
        Bc5 => {
            bcdec_rs::bc5(block, &mut bytes, 8, is_signed);
            widen(&bytes, 2, [[0], [0], [0], [255]], out, unsigned);
        }
        Bc6h => {
            bcdec_rs::bc6h_half(block, &mut halves, 12, is_signed);
            widen(bytemuck::cast_slice(&halves), 3, OPAQUE_BLACK, out, |half| {
                u16::from_ne_bytes(half).to_le_bytes()
            });
        }
        Rgba8 | Rgba16Float => unreachable!("these have no blocks"),
    }
}
