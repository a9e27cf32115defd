use std::borrow::Cow;
use std::io::Read;

use ktx2::{
    ColorModel, Format, Header, LevelIndex, ParseError, Reader, SupercompressionScheme,
    TransferFunction,
};

use super::PixelFormat::{Bc1, Bc2, Bc3, Bc4, Bc5, Bc6h, Bc7, Rgba8, Rgba16Float};
use super::decode::Decoder;
use super::encoding::Encoding::{self, Float, Half, Masked, Plain, Signed, Unorm16};
use super::{Draft, Layout};
use crate::formats::TRUNCATED;
use crate::{BoxError, Job};

struct Ktx2<'a> {
    reader: Reader<&'a [u8]>,
    layout: Layout,
    encoding: Encoding,
}

pub(super) fn open(file: &[u8]) -> Result<Box<dyn Decoder + '_>, BoxError> {
    check_sections(file)?;
    let reader = Reader::new(file).map_err(explain)?;
    let header = reader.header();
    if header.pixel_depth > 1 {
        return Err("it is a volume texture, which is not supported".into());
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
            return Err("it states no pixel format, and is neither ETC1S nor UASTC Basis".into());
        }
        #[cfg(feature = "basis")]
        return Ok(Box::new(super::basis::Basis {
            file,
            layout: layout(Bc7),
            faces: header.face_count,
        }));
        #[cfg(not(feature = "basis"))]
        return Err(crate::formats::needs_feature("Basis Universal", "basis"));
    };
    let encoding = encoding_of(format)?;
    Ok(Box::new(Ktx2 { layout: layout(encoding.nearest_format()), reader, encoding }))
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
    fn unpack<'a>(&self, stored: &'a [u8], length: usize) -> Result<Cow<'a, [u8]>, BoxError> {
        let bytes = match self.reader.header().supercompression_scheme {
            None => Cow::Borrowed(stored),
            Some(SupercompressionScheme::Zstandard) => {
                let mut bytes = Vec::new();
                let unpacked = ruzstd::decoding::StreamingDecoder::new(stored)
                    .map_err(BoxError::from)
                    .and_then(|decoder| Ok(decoder.take(length as u64).read_to_end(&mut bytes)?));
                unpacked.map_err(|error| format!("damaged KTX2: {error}"))?;
                Cow::Owned(bytes)
            }
            Some(other) => {
                return Err(format!("its supercompression, {other:?}, is not supported").into());
            }
        };
        if bytes.len() < length {
            return Err(
                format!("damaged KTX2: a level has {} of its {length} bytes", bytes.len()).into()
            );
        }
        Ok(bytes)
    }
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

    fn fill(self: Box<Self>, image: &mut Draft, job: &Job) -> Result<(), BoxError> {
        let (layers, format) = (self.layout.layers, image.format());
        for (level, stored) in (0..self.layout.levels).zip(self.reader.levels()) {
            let size = self.layout.size_at(level);
            let length = self.encoding.byte_count(size);
            let bytes = self.unpack(stored.data, length * layers as usize)?;
            for (layer, stored) in (0..layers).zip(bytes.chunks(length)) {
                self.encoding.convert(stored, size.0, format, image.level_mut(layer, level));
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
        other => return Err(format!("its pixel format, {other:?}, is not supported").into()),
    })
}
