use std::borrow::Cow;
use std::io::ErrorKind::UnexpectedEof;

use ktx2::{
    ColorModel, Format, Header, LevelIndex, ParseError, Reader, SupercompressionScheme,
    TransferFunction,
};

use super::PixelFormat::{Bc1, Bc2, Bc3, Bc4, Bc5, Bc6h, Bc7, Rgba8, Rgba16Float};
use super::baked::Baked;
use super::corrections::{Alpha, Corrections};
use super::decode::Decoder;
use super::encoding::Encoding::{self, Float, Half, Masked, Plain, Signed, Unorm16};
use super::{Draft, ImageOptions, Layout, PixelFormat, zstd};
use crate::baking::PICTURE_KEY;
use crate::formats::{TRUNCATED, unsupported};
use crate::{BoxError, Job};

const BETTER: &str = "BC7, Basis or 8-bit RGBA";

pub(super) struct Ktx2<'a> {
    reader: Reader<&'a [u8]>,
    layout: Layout,
    encoding: Encoding,
}

pub(super) fn open(file: &[u8], options: ImageOptions) -> Result<Box<dyn Decoder + '_>, BoxError> {
    check_sections(file)?;
    let reader = Reader::new(file).map_err(explain)?;
    let header = reader.header();
    if header.pixel_depth > 1 {
        return Err(unsupported("a volume texture", "an array"));
    }
    let layout = |format| Layout {
        layers: header.layer_count.max(1).saturating_mul(header.face_count),
        levels: header.level_count.max(1),
        is_cube: header.face_count == 6,
        is_srgb: reader.transfer_function() != Some(TransferFunction::Linear),
        ..Layout::flat((header.pixel_width, header.pixel_height.max(1)), format)
    };
    let Some(format) = header.format else {
        if !matches!(reader.color_model(), Some(ColorModel::ETC1S | ColorModel::UASTC)) {
            return Err(unsupported(
                "a KTX2 with neither a pixel format nor ETC1S or UASTC Basis",
                BETTER,
            ));
        }
        #[cfg(feature = "basis")]
        return Ok(Box::new(super::basis::Basis {
            file,
            layout: layout(Bc7),
            faces: header.face_count,
            corrections: corrections(&reader, Bc7),
        }));
        #[cfg(not(feature = "basis"))]
        return Err(crate::formats::needs_feature("Basis Universal", "basis"));
    };
    let encoding = encoding_of(format)?;
    let mark = value_of(&reader, PICTURE_KEY).map(<[u8]>::to_vec);
    let ktx2 = Ktx2 { layout: layout(encoding.nearest_format()), reader, encoding };
    Ok(match mark {
        Some(mark) => Box::new(Baked::open(ktx2, &mark, options)?),
        None => Box::new(ktx2),
    })
}

/// What the head of a file says that its largest level has: the pixels, and the bytes unpacked.
pub(super) fn stated_sizes(head: &[u8]) -> Option<[u64; 2]> {
    let (header, rest) = head.split_first_chunk()?;
    let Header { pixel_width, pixel_height, .. } = Header::from_bytes(header).ok()?;
    let bytes = LevelIndex::from_bytes(rest.first_chunk()?).uncompressed_byte_length;
    (bytes > 0).then_some([u64::from(pixel_width) * u64::from(pixel_height), bytes])
}

fn value_of<'a>(reader: &'a Reader<&[u8]>, key: &str) -> Option<&'a [u8]> {
    let (_, value) = reader.key_value_data().find(|(own, _)| *own == key)?;
    Some(value.strip_suffix(b"\0").unwrap_or(value))
}

fn corrections(reader: &Reader<&[u8]>, format: PixelFormat) -> Corrections {
    let value = |key| value_of(reader, key).unwrap_or_default();
    let is_srgb = reader.transfer_function() == Some(TransferFunction::SRGB);
    let alpha = match (reader.header().format, reader.is_alpha_premultiplied()) {
        (Some(Format::BC1_RGB_UNORM_BLOCK | Format::BC1_RGB_SRGB_BLOCK), _) => Alpha::Unused,
        (_, Some(true)) if is_srgb => Alpha::PremultipliedSrgb,
        (_, Some(true)) => Alpha::Premultiplied,
        _ => Alpha::Straight,
    };
    // Where x and y point. The usual is `rd`, for right and down.
    let axes = value("KTXorientation");
    let flip = [axes.first() == Some(&b'l'), axes.get(1) == Some(&b'u')];
    Corrections { flip, alpha, swizzle: None }.with_swizzle(value("KTXswizzle"), format)
}

/// The `ktx2` crate overflows at an offset, a length or a block size that is too large.
fn check_sections(file: &[u8]) -> Result<(), BoxError> {
    let (header, rest) = file.split_first_chunk().ok_or(TRUNCATED)?;
    let Header { index, level_count, .. } = Header::from_bytes(header).map_err(explain)?;
    let levels =
        rest.as_chunks().0.iter().take(level_count.max(1) as usize).map(LevelIndex::from_bytes);
    let others = [
        (index.dfd_byte_offset.into(), index.dfd_byte_length.into()),
        (index.kvd_byte_offset.into(), index.kvd_byte_length.into()),
        (index.sgd_byte_offset, index.sgd_byte_length),
    ];
    let mut sections = levels.map(|level| (level.byte_offset, level.byte_length)).chain(others);
    let are_inside =
        sections.all(|(offset, length)| offset.saturating_add(length) <= file.len() as u64);
    if !are_inside {
        return Err(TRUNCATED.into());
    }
    let block_size = file[index.dfd_byte_offset as usize..].get(16..20).unwrap_or_default();
    if block_size.contains(&u8::MAX) {
        Err("damaged KTX2: its block size makes no sense".into())
    } else {
        Ok(())
    }
}

fn explain(error: ParseError) -> BoxError {
    match error {
        ParseError::UnexpectedEnd => TRUNCATED.into(),
        error => format!("damaged KTX2: {error}").into(),
    }
}

impl Ktx2<'_> {
    /// The first `length` bytes of a level.
    pub fn unpack(&self, level: u32, length: usize) -> Result<Cow<'_, [u8]>, BoxError> {
        if self.reader.header().supercompression_scheme.is_none() {
            return Ok(self.stored(level).get(..length).ok_or_else(|| too_short(length))?.into());
        }
        let mut bytes = vec![0; length];
        self.unpack_into(level, &mut bytes).map(|()| bytes.into())
    }

    pub fn unpack_into(&self, level: u32, out: &mut [u8]) -> Result<(), BoxError> {
        match self.reader.header().supercompression_scheme {
            None => out.copy_from_slice(&self.unpack(level, out.len())?),
            Some(SupercompressionScheme::Zstandard) => {
                // Many of the libraries' messages are debug output.
                zstd::unpack(self.stored(level), out).map_err(|error| match error.kind() {
                    UnexpectedEof => too_short(out.len()),
                    _ => "damaged KTX2: its compressed data is corrupt".into(),
                })?;
            }
            Some(other) => {
                let what = format!("its supercompression, {},", name(other, other.value()));
                return Err(unsupported(what, "a KTX2 with zstd or none"));
            }
        }
        Ok(())
    }

    fn stored(&self, level: u32) -> &[u8] {
        self.reader.levels().nth(level as usize).map_or(&[], |level| level.data)
    }
}

fn too_short(length: usize) -> BoxError {
    format!("damaged KTX2: a level has less than its {length} bytes").into()
}

impl Decoder for Ktx2<'_> {
    fn layout(&self) -> Layout {
        self.layout
    }

    fn could_be_whole(&self) -> bool {
        let length =
            self.encoding.byte_count(self.layout.size_at(0)) as u64 * u64::from(self.layout.layers);
        let is_packed = self.reader.header().supercompression_scheme.is_some();
        self.reader.levels().next().is_some_and(|level| {
            length
                <= if is_packed { level.uncompressed_byte_length } else { level.data.len() as u64 }
        })
    }

    fn corrections(&self) -> Corrections {
        corrections(&self.reader, self.layout.format)
    }

    fn fill(self: Box<Self>, image: &mut Draft, job: &Job) -> Result<(), BoxError> {
        let (layers, format) = (self.layout.layers, image.format());
        for level in 0..self.layout.levels {
            let size = self.layout.size_at(level);
            let length = self.encoding.byte_count(size);
            if layers == 1 && self.encoding == Plain(format) {
                self.unpack_into(level, image.level_mut(0, level))?;
            } else {
                let bytes = self.unpack(level, length * layers as usize)?;
                for (layer, stored) in (0..layers).zip(bytes.chunks(length)) {
                    self.encoding.convert(stored, size.0, format, image.level_mut(layer, level));
                }
            }
            job.report(1.0 - 0.25_f32.powi(level as i32 + 1))?;
        }
        Ok(())
    }
}

fn encoding_of(format: Format) -> Result<Encoding, BoxError> {
    Ok(match format {
        Format::BC1_RGB_UNORM_BLOCK | Format::BC1_RGB_SRGB_BLOCK => Plain(Bc1),
        Format::BC1_RGBA_UNORM_BLOCK | Format::BC1_RGBA_SRGB_BLOCK => Plain(Bc1),
        Format::BC2_UNORM_BLOCK | Format::BC2_SRGB_BLOCK => Plain(Bc2),
        Format::BC3_UNORM_BLOCK | Format::BC3_SRGB_BLOCK => Plain(Bc3),
        Format::BC4_UNORM_BLOCK => Plain(Bc4),
        Format::BC5_UNORM_BLOCK => Plain(Bc5),
        Format::BC6H_UFLOAT_BLOCK => Plain(Bc6h),
        Format::BC7_UNORM_BLOCK | Format::BC7_SRGB_BLOCK => Plain(Bc7),
        Format::BC4_SNORM_BLOCK => Signed(Bc4),
        Format::BC5_SNORM_BLOCK => Signed(Bc5),
        Format::BC6H_SFLOAT_BLOCK => Signed(Bc6h),
        Format::R8G8B8A8_UNORM | Format::R8G8B8A8_SRGB => Plain(Rgba8),
        Format::B8G8R8A8_UNORM | Format::B8G8R8A8_SRGB => Encoding::BGRA8,
        Format::R8G8B8_UNORM | Format::R8G8B8_SRGB => Masked(3, [0xFF, 0xFF00, 0xFF_0000, 0]),
        Format::B8G8R8_UNORM | Format::B8G8R8_SRGB => Masked(3, [0xFF_0000, 0xFF00, 0xFF, 0]),
        Format::R8G8_UNORM | Format::R8G8_SRGB => Encoding::RG8,
        Format::R8_UNORM | Format::R8_SRGB => Encoding::R8,
        Format::R5G6B5_UNORM_PACK16 => Encoding::RGB565,
        Format::B5G6R5_UNORM_PACK16 => Masked(2, [0x1F, 0x7E0, 0xF800, 0]),
        Format::A1R5G5B5_UNORM_PACK16 => Encoding::ARGB1555,
        Format::R5G5B5A1_UNORM_PACK16 => Masked(2, [0xF800, 0x7C0, 0x3E, 1]),
        Format::B5G5R5A1_UNORM_PACK16 => Masked(2, [0x3E, 0x7C0, 0xF800, 1]),
        Format::A4R4G4B4_UNORM_PACK16 => Encoding::ARGB4444,
        Format::R4G4B4A4_UNORM_PACK16 => Masked(2, [0xF000, 0xF00, 0xF0, 0xF]),
        Format::B4G4R4A4_UNORM_PACK16 => Masked(2, [0xF0, 0xF00, 0xF000, 0xF]),
        Format::A2B10G10R10_UNORM_PACK32 => Encoding::RGB10A2,
        Format::B10G11R11_UFLOAT_PACK32 => Encoding::PackedFloat,
        Format::E5B9G9R9_UFLOAT_PACK32 => Encoding::SharedExponent,
        Format::A8_UNORM => Encoding::A8,
        Format::R16_UNORM => Unorm16(1),
        Format::R16G16_UNORM => Unorm16(2),
        Format::R16G16B16_UNORM => Unorm16(3),
        Format::R16G16B16A16_UNORM => Unorm16(4),
        Format::R16_SFLOAT => Half(1),
        Format::R16G16_SFLOAT => Half(2),
        Format::R16G16B16_SFLOAT => Half(3),
        Format::R16G16B16A16_SFLOAT => Plain(Rgba16Float),
        Format::R32_SFLOAT => Float(1),
        Format::R32G32_SFLOAT => Float(2),
        Format::R32G32B32_SFLOAT => Float(3),
        Format::R32G32B32A32_SFLOAT => Float(4),
        other => {
            let what = format!("its pixel format, {},", name(other, other.value()));
            return Err(unsupported(what, BETTER));
        }
    })
}

/// The specification's name for a value, or else its number.
fn name(value: impl std::fmt::Debug, number: u32) -> String {
    Some(format!("{value:?}")).filter(|name| !name.contains('(')).unwrap_or(number.to_string())
}
