//! Walks a PNG's chunks. Setting up the `png` crate's reader takes longer than decoding a tiny file.

use std::borrow::Cow;

use png::ColorType;

const SIGNATURE: &[u8] = b"\x89PNG\r\n\x1a\n";
/// The `png` crate refuses a file whose other chunks take too much memory.
const LONGEST_PREAMBLE: usize = 1 << 20;

/// What comes before the pixels, in a file of up to 8 bits a sample that isn't interlaced or animated.
pub(super) struct Header<'a> {
    pub width: usize,
    pub height: usize,
    pub color: ColorType,
    /// The bits of a sample.
    pub depth: usize,
    /// Empty, or a colour for every value of a sample.
    pub palette: Vec<u32>,
    /// The file from its first IDAT chunk on.
    rest: &'a [u8],
}

struct Chunk<'a> {
    kind_and_data: &'a [u8],
    checksum: u32,
}

impl<'a> Chunk<'a> {
    fn take(rest: &mut &'a [u8]) -> Option<Self> {
        let word =
            |rest: &mut &[u8]| Some(u32::from_be_bytes(*rest.split_off(..4)?.first_chunk()?));
        let length = (word(rest)? as usize).checked_add(4)?;
        Some(Self { kind_and_data: rest.split_off(..length)?, checksum: word(rest)? })
    }

    fn kind(&self) -> &[u8] {
        &self.kind_and_data[..4]
    }

    fn checked_data(&self) -> Option<&'a [u8]> {
        (libdeflater::crc32(self.kind_and_data) == self.checksum).then(|| &self.kind_and_data[4..])
    }
}

impl<'a> Header<'a> {
    pub fn read(file: &'a [u8]) -> Option<Self> {
        let mut rest = file.strip_prefix(SIGNATURE)?;
        let first = Chunk::take(&mut rest).filter(|chunk| chunk.kind() == b"IHDR")?;
        let ([width, height], &[depth @ (1 | 2 | 4 | 8), color, 0, 0, 0]) =
            first.checked_data().and_then(split_sides)?
        else {
            return None;
        };
        let color = ColorType::from_u8(color)?;
        let (mut colors, mut alphas) = (None, None);
        loop {
            let from_here = rest;
            let chunk = Chunk::take(&mut rest)?;
            match chunk.kind() {
                b"IDAT" => {
                    let palette = match (color, depth) {
                        (ColorType::Indexed, _) => palette(colors?, alphas, 1 << depth)?,
                        (_, 8) => Vec::new(),
                        (ColorType::Grayscale, _) => greys(1 << depth),
                        _ => return None,
                    };
                    let depth = depth.into();
                    return Some(Self { width, height, color, depth, palette, rest: from_here });
                }
                b"PLTE" if color == ColorType::Indexed && colors.is_none() => {
                    colors = Some(chunk.checked_data()?);
                }
                b"tRNS" if colors.is_some() && alphas.is_none() => {
                    alphas = Some(chunk.checked_data()?);
                }
                // The `png` crate passes over a mistake in any other remark, and refuses these two.
                b"cICP" if !matches!(chunk.checked_data()?, [_, _, 0, 0 | 1]) => return None,
                b"bKGD" if color == ColorType::Indexed && colors.is_none() => return None,
                b"tRNS" | b"acTL" | b"fcTL" | b"fdAT" => return None,
                [b'a'..=b'z', ..] if file.len() - rest.len() <= LONGEST_PREAMBLE => {}
                _ => return None,
            }
        }
    }

    /// The first run of IDAT chunks as one stream, where their checksums hold and a chunk follows.
    pub fn compressed_rows(&self) -> Option<Cow<'a, [u8]>> {
        match self.data_chunks().collect::<Option<smallvec::SmallVec<[_; 1]>>>()?[..] {
            [only] => Some(only.into()),
            ref parts => Some(parts.concat().into()),
        }
    }

    /// The same, a chunk at a time. It gives `None` for the first that is wrong.
    pub fn data_chunks(&self) -> impl Iterator<Item = Option<&'a [u8]>> + use<'a> {
        let mut rest = self.rest;
        std::iter::from_fn(move || match Chunk::take(&mut rest) {
            Some(chunk) if chunk.kind() == b"IDAT" => Some(chunk.checked_data()),
            Some(chunk) if chunk.kind() != b"fdAT" => None,
            _ => Some(None),
        })
    }
}

fn split_sides(header: &[u8]) -> Option<([usize; 2], &[u8])> {
    let (sides, rest) = header.split_first_chunk::<8>()?;
    let sides =
        bytemuck::cast::<_, [[u8; 4]; 2]>(*sides).map(|side| u32::from_be_bytes(side) as usize);
    (!sides.contains(&0)).then_some((sides, rest))
}

fn greys(count: u8) -> Vec<u32> {
    let greys = (0..count).map(|value| value * (255 / (count - 1)));
    greys.map(|grey| u32::from_ne_bytes([grey, grey, grey, 255])).collect()
}

fn palette(colors: &[u8], alphas: Option<&[u8]>, count: usize) -> Option<Vec<u32>> {
    let ((colors, rest), alphas) = (colors.as_chunks::<3>(), alphas.unwrap_or_default());
    let color = |index: usize| {
        let [r, g, b] = colors.get(index).copied().unwrap_or_default();
        u32::from_ne_bytes([r, g, b, alphas.get(index).copied().unwrap_or(255)])
    };
    let is_sound =
        rest.is_empty() && (1..=256).contains(&colors.len()) && alphas.len() <= colors.len();
    is_sound.then(|| (0..count).map(color).collect())
}
