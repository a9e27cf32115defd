//! Writes a baked picture's file.

use greenroom_loader::BoxError;
use greenroom_loader::baking::{PICTURE_KEY, picture_mark};
use ktx2::dfd::{Basic, Block};
use ktx2::{Format, Header, Index, LevelIndex, SupercompressionScheme};
use rayon::prelude::*;
use zstd::zstd_safe::CParameter;

const ZSTD_LEVEL: i32 = 12;

/// `levels` are BC7 blocks, the largest first, of a picture whose `original` size is rounded up to
/// whole blocks.
pub fn write(original: [u32; 2], is_srgb: bool, levels: &[Vec<u8>]) -> Result<Vec<u8>, BoxError> {
    let format = if is_srgb { Format::BC7_SRGB_BLOCK } else { Format::BC7_UNORM_BLOCK };
    let (basic, type_size) = Basic::from_format(format)?;
    let description = Block::Basic(basic).to_vec();
    let description = [&(4 + description.len() as u32).to_le_bytes()[..], &description].concat();
    // The format wants its keys in order.
    let mark = picture_mark(original[0], original[1]);
    let pairs = [key_value(PICTURE_KEY, &mark), key_value("KTXwriter", "Greenroom")].concat();
    let packed = levels.par_iter().map(|level| compress(level)).collect::<Result<Vec<_>, _>>()?;

    let description_at = Header::LENGTH + levels.len() * LevelIndex::LENGTH;
    let pairs_at = description_at + description.len();
    let header = Header {
        format: Some(format),
        type_size,
        pixel_width: original[0].next_multiple_of(4),
        pixel_height: original[1].next_multiple_of(4),
        pixel_depth: 0,
        layer_count: 0,
        face_count: 1,
        level_count: levels.len() as u32,
        supercompression_scheme: Some(SupercompressionScheme::Zstandard),
        index: Index {
            dfd_byte_offset: description_at as u32,
            dfd_byte_length: description.len() as u32,
            kvd_byte_offset: pairs_at as u32,
            kvd_byte_length: pairs.len() as u32,
            sgd_byte_offset: 0,
            sgd_byte_length: 0,
        },
    };
    let mut file = header.as_bytes().to_vec();
    // The index has the largest level first, and the data has it last.
    let mut offset = pairs_at + pairs.len() + packed.iter().map(Vec::len).sum::<usize>();
    for (level, packed) in levels.iter().zip(&packed) {
        offset -= packed.len();
        let [byte_offset, byte_length, uncompressed_byte_length] =
            [offset, packed.len(), level.len()].map(|number| number as u64);
        file.extend(LevelIndex { byte_offset, byte_length, uncompressed_byte_length }.as_bytes());
    }
    file.extend(description.into_iter().chain(pairs));
    packed.iter().rev().for_each(|level| file.extend(level));
    Ok(file)
}

fn compress(blocks: &[u8]) -> std::io::Result<Vec<u8>> {
    let mut compressor = zstd::bulk::Compressor::new(ZSTD_LEVEL)?;
    compressor.set_parameter(CParameter::MinMatch(7))?;
    compressor.compress(blocks)
}

fn key_value(key: &str, value: &str) -> Vec<u8> {
    let text = format!("{key}\0{value}\0");
    let mut entry = [&(text.len() as u32).to_le_bytes(), text.as_bytes()].concat();
    entry.resize(entry.len().next_multiple_of(4), 0);
    entry
}
