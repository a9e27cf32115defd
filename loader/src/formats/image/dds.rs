use ddsfile::{AlphaMode, Caps2, DxgiFormat, FourCC, Header, Header10, MiscFlag, PixelFormatFlags};

use super::PixelFormat::{Bc1, Bc2, Bc3, Bc4, Bc5, Bc6h, Bc7, Rgba8, Rgba16Float};
use super::corrections::{Alpha, Corrections};
use super::decode::Decoder;
use super::encoding::Encoding::{self, Float, Half, Masked, Plain, Signed, Unorm16};
use super::{Draft, Layout};
use crate::formats::{TRUNCATED, unsupported};
use crate::{BoxError, Job};

/// The `ddsfile` crate leaves out these two.
const PREMULTIPLIED_FLAG_AT: usize = 81;
const GREY_MASK_AT: usize = 92;
const BETTER: &str = "BC7 or 8-bit RGBA";

pub(super) struct Dds<'a> {
    layout: Layout,
    encoding: Encoding,
    alpha: Alpha,
    data: &'a [u8],
}

impl<'a> Dds<'a> {
    pub fn open(file: &'a [u8]) -> Result<Self, BoxError> {
        let explain = |error| match error {
            ddsfile::Error::Io(_) => TRUNCATED.to_owned(),
            ddsfile::Error::InvalidField(field) if field == "dxgi_format" => {
                unsupported("its pixel format", BETTER).to_string()
            }
            error => format!("damaged DDS: {error}"),
        };
        let mut data = &file[4..];
        let header = Header::read(&mut data).map_err(explain)?;
        let is_extended = header.spf.fourcc == Some(FourCC(FourCC::DX10));
        let extension =
            is_extended.then(|| Header10::read(&mut data)).transpose().map_err(explain)?;
        if header.depth.is_some_and(|depth| depth > 1) {
            return Err(unsupported("a volume texture", "an array"));
        }
        let is_cube = header.caps2.contains(Caps2::CUBEMAP)
            || extension
                .as_ref()
                .is_some_and(|more| more.misc_flag.contains(MiscFlag::TEXTURECUBE));
        let encoding = match &extension {
            Some(more) => of_dxgi(more.dxgi_format)?,
            None => of_legacy(&header.spf, file)?,
        };
        let alpha = alpha_of(file, &header, extension.as_ref());
        let layers = extension.map_or(1, |more| more.array_size.max(1));
        let layout = Layout {
            layers: layers.saturating_mul(if is_cube { 6 } else { 1 }),
            levels: header.mip_map_count.unwrap_or(1).max(1),
            is_cube,
            ..Layout::flat((header.width, header.height), encoding.nearest_format())
        };
        Ok(Self { layout, encoding, alpha, data })
    }
}

impl Decoder for Dds<'_> {
    fn layout(&self) -> Layout {
        self.layout
    }

    fn could_be_whole(&self) -> bool {
        let layer: usize = (0..self.layout.levels)
            .map(|level| self.encoding.byte_count(self.layout.size_at(level)))
            .sum();
        layer * self.layout.layers as usize <= self.data.len()
    }

    fn corrections(&self) -> Corrections {
        Corrections { alpha: self.alpha, ..Corrections::default() }
    }

    fn fill(self: Box<Self>, image: &mut Draft, job: &Job) -> Result<(), BoxError> {
        let (mut rest, format) = (self.data, image.format());
        for (layer, level) in self.layout.parts() {
            let size = self.layout.size_at(level);
            let stored = rest.split_off(..self.encoding.byte_count(size)).ok_or(TRUNCATED)?;
            self.encoding.convert(stored, size.0, format, image.level_mut(layer, level));
            job.report(1.0 - rest.len() as f32 / self.data.len() as f32)?;
        }
        Ok(())
    }
}

fn alpha_of(file: &[u8], header: &Header, extension: Option<&Header10>) -> Alpha {
    use DxgiFormat::*;
    match extension.map(|more| (more.alpha_mode, more.dxgi_format)) {
        Some((AlphaMode::Opaque, _)) => Alpha::Unused,
        Some((
            AlphaMode::PreMultiplied,
            BC1_UNorm_sRGB | BC2_UNorm_sRGB | BC3_UNorm_sRGB | BC7_UNorm_sRGB | R8G8B8A8_UNorm_sRGB
            | B8G8R8A8_UNorm_sRGB,
        )) => Alpha::PremultipliedSrgb,
        Some((AlphaMode::PreMultiplied, _)) => Alpha::Premultiplied,
        _ if matches!(header.spf.fourcc, Some(FourCC(FourCC::DXT2 | FourCC::DXT4))) => {
            Alpha::Premultiplied
        }
        None if file[PREMULTIPLIED_FLAG_AT] & 0x80 != 0 => Alpha::Premultiplied,
        _ => Alpha::Straight,
    }
}

fn of_dxgi(format: DxgiFormat) -> Result<Encoding, BoxError> {
    use DxgiFormat::*;
    Ok(match format {
        BC1_Typeless | BC1_UNorm | BC1_UNorm_sRGB => Plain(Bc1),
        BC2_Typeless | BC2_UNorm | BC2_UNorm_sRGB => Plain(Bc2),
        BC3_Typeless | BC3_UNorm | BC3_UNorm_sRGB => Plain(Bc3),
        BC4_Typeless | BC4_UNorm => Plain(Bc4),
        BC5_Typeless | BC5_UNorm => Plain(Bc5),
        BC6H_Typeless | BC6H_UF16 => Plain(Bc6h),
        BC7_Typeless | BC7_UNorm | BC7_UNorm_sRGB => Plain(Bc7),
        BC4_SNorm => Signed(Bc4),
        BC5_SNorm => Signed(Bc5),
        BC6H_SF16 => Signed(Bc6h),
        R8G8B8A8_Typeless | R8G8B8A8_UNorm | R8G8B8A8_UNorm_sRGB => Plain(Rgba8),
        B8G8R8A8_Typeless | B8G8R8A8_UNorm | B8G8R8A8_UNorm_sRGB => Encoding::BGRA8,
        B8G8R8X8_Typeless | B8G8R8X8_UNorm | B8G8R8X8_UNorm_sRGB => {
            Masked(4, [0xFF_0000, 0xFF00, 0xFF, 0])
        }
        R10G10B10A2_UNorm => Encoding::RGB10A2,
        B5G6R5_UNorm => Encoding::RGB565,
        B5G5R5A1_UNorm => Encoding::ARGB1555,
        B4G4R4A4_UNorm => Encoding::ARGB4444,
        R11G11B10_Float => Encoding::PackedFloat,
        R9G9B9E5_SharedExp => Encoding::SharedExponent,
        A8_UNorm => Encoding::A8,
        R8_UNorm => Encoding::R8,
        R8G8_UNorm => Encoding::RG8,
        R16_UNorm => Unorm16(1),
        R16G16_UNorm => Unorm16(2),
        R16G16B16A16_UNorm => Unorm16(4),
        R16_Float => Half(1),
        R16G16_Float => Half(2),
        R16G16B16A16_Float => Plain(Rgba16Float),
        R32_Float => Float(1),
        R32G32_Float => Float(2),
        R32G32B32_Float => Float(3),
        R32G32B32A32_Float => Float(4),
        other => return Err(unsupported(format!("its pixel format, {other:?},"), BETTER)),
    })
}

fn of_legacy(format: &ddsfile::PixelFormat, file: &[u8]) -> Result<Encoding, BoxError> {
    let Some(FourCC(code)) = format.fourcc else { return of_masks(format, file) };
    Ok(match (&code.to_le_bytes(), code) {
        (b"DXT1", _) => Plain(Bc1),
        (b"DXT2" | b"DXT3", _) => Plain(Bc2),
        (b"DXT4" | b"DXT5", _) => Plain(Bc3),
        (b"ATI1" | b"BC4U", _) => Plain(Bc4),
        (b"ATI2" | b"BC5U", _) => Plain(Bc5),
        (b"BC4S", _) => Signed(Bc4),
        (b"BC5S", _) => Signed(Bc5),
        (_, FourCC::A16B16G16R16) => Unorm16(4),
        (_, FourCC::R16F) => Half(1),
        (_, FourCC::G16R16F) => Half(2),
        (_, FourCC::A16B16G16R16F) => Plain(Rgba16Float),
        (_, FourCC::R32F) => Float(1),
        (_, FourCC::G32R32F) => Float(2),
        (_, FourCC::A32B32G32R32F) => Float(4),
        (name, _) => {
            return Err(unsupported(format!("its pixel format, {},", name.escape_ascii()), BETTER));
        }
    })
}

fn of_masks(format: &ddsfile::PixelFormat, file: &[u8]) -> Result<Encoding, BoxError> {
    // A picture of alpha alone states no bit count that the crate passes on.
    let Some(bits @ (8 | 16 | 24 | 32)) = format.rgb_bit_count.or(format.a_bit_mask.map(|_| 8))
    else {
        return Err(unsupported("its pixel format", BETTER));
    };
    let mut masks = [format.r_bit_mask, format.g_bit_mask, format.b_bit_mask, format.a_bit_mask]
        .map(|mask| mask.unwrap_or(0));
    if format.flags.contains(PixelFormatFlags::LUMINANCE) {
        let grey = u32::from_le_bytes(*file[GREY_MASK_AT..].first_chunk().ok_or(TRUNCATED)?);
        // Pillow writes masks that lie outside the pixel, and its older versions those of a colour.
        let is_outside = |mask: &u32| u64::from(*mask) >> bits != 0;
        if grey == 0xFF_0000 || [grey, masks[3]].iter().any(is_outside) {
            let has_alpha = masks[3] != 0 && bits > 8;
            return Ok(Masked(
                1 + usize::from(has_alpha),
                [0xFF, 0xFF, 0xFF, if has_alpha { 0xFF00 } else { 0 }],
            ));
        }
        masks[..3].fill(grey);
    }
    Ok(Masked(bits as usize / 8, masks))
}
