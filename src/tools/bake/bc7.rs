//! One level of a picture as BC7 blocks.

use std::cmp::Reverse;

use dds::{ColorFormat, CompressionQuality, EncodeOptions, Format, ImageView, Size};
use greenroom_loader::{BoxError, ImageLevel};
use rayon::prelude::*;

use super::alpha_block;
use super::deviation::{Alpha, FULL_WEIGHT};

/// Four rows of four pixels.
pub type Block = [[u8; 4]; 16];
pub type Encoded = [u8; 16];

/// The blocks of one job.
const BATCH: usize = 2048;
/// The slower search takes three times as long, so it gets only this share of a batch: the worst.
const ONE_RETRIED_IN: usize = 8;
/// A block's sum of squared errors below which it is not worth that.
const GOOD_ENOUGH: u32 = 16 * 4 * 4 * FULL_WEIGHT;

pub fn encode(level: ImageLevel, alpha: Alpha) -> Result<Vec<u8>, BoxError> {
    let (width, height) = (level.width as usize, level.height as usize);
    let (pixels, across) = (level.pixels.as_chunks::<4>().0, width.div_ceil(4));
    // A block that reaches past the edge repeats it.
    let block_at = |index: usize| -> Block {
        std::array::from_fn(|i| {
            let (x, y) = (index % across * 4 + i % 4, index / across * 4 + i / 4);
            pixels[y.min(height - 1) * width + x.min(width - 1)]
        })
    };
    let mut encoded = vec![Encoded::default(); across * height.div_ceil(4)];
    encoded.par_chunks_mut(BATCH).enumerate().try_for_each(|(batch, out)| {
        encode_batch(&Vec::from_iter((batch * BATCH..).take(out.len()).map(block_at)), alpha, out)
    })?;
    Ok(encoded.into_flattened())
}

fn encode_batch(blocks: &[Block], alpha: Alpha, out: &mut [Encoded]) -> Result<(), BoxError> {
    out.copy_from_slice(&search(blocks, alpha, CompressionQuality::Fast)?);
    let errors =
        Vec::from_iter(blocks.iter().zip(&*out).map(|(block, own)| error(block, own, alpha)));
    let mut worst = Vec::from_iter((0..blocks.len()).filter(|index| errors[*index] > GOOD_ENOUGH));
    worst.sort_by_key(|index| Reverse(errors[*index]));
    worst.truncate(blocks.len().div_ceil(ONE_RETRIED_IN));
    let again = Vec::from_iter(worst.iter().map(|index| blocks[*index]));
    for (index, retried) in
        worst.into_iter().zip(search(&again, alpha, CompressionQuality::Normal)?)
    {
        if error(&blocks[index], &retried, alpha) < errors[index] {
            out[index] = retried;
        }
    }
    Ok(())
}

fn search(
    blocks: &[Block],
    alpha: Alpha,
    quality: CompressionQuality,
) -> Result<Vec<Encoded>, BoxError> {
    let (mut options, mut bytes) = (EncodeOptions::default(), Vec::new());
    options.quality = quality;
    // One block after another is a picture that is four pixels wide.
    let size = Size::new(4, 4 * blocks.len() as u32);
    let column = ImageView::new(bytemuck::cast_slice(blocks), size, ColorFormat::RGBA_U8);
    if let Some(column) = column.filter(|_| !blocks.is_empty()) {
        dds::encode(&mut bytes, column, Format::BC7_UNORM, None, &options)?;
    }
    let checked = blocks.iter().zip(bytes.as_chunks().0).map(|(block, found)| {
        let found = Some(*found).filter(|found| keeps_edges(block, found));
        // The search takes a hidden colour as seriously as one that shows.
        let has_clear = block.iter().any(|pixel| pixel[3] == 0);
        match found {
            Some(found) if !has_clear || error(block, &found, alpha) <= GOOD_ENOUGH => found,
            _ => {
                let both = found.into_iter().chain([alpha_block::encode(block, alpha)]);
                both.min_by_key(|encoded| error(block, encoded, alpha)).expect("there is one")
            }
        }
    });
    Ok(checked.collect())
}

fn keeps_edges(block: &Block, encoded: &Encoded) -> bool {
    let mut pairs = block.iter().zip(decode(encoded));
    pairs.all(|(before, after)| before[3] == after[3] || !matches!(before[3], 0 | 255))
}

fn error(block: &Block, encoded: &Encoded, alpha: Alpha) -> u32 {
    let pairs = block.iter().zip(decode(encoded));
    pairs.flat_map(|(before, after)| alpha.squared_errors(*before, after)).sum()
}

fn decode(encoded: &Encoded) -> Block {
    let mut block = Block::default();
    bcdec_rs::bc7(encoded, block.as_flattened_mut(), 16);
    block
}

#[cfg(test)]
mod test {
    use super::*;

    /// A ramp between two colours, under alpha of three kinds.
    fn edge(rng: &mut fastrand::Rng) -> Block {
        let (ends, partly) = ([(); 2].map(|()| [(); 3].map(|()| rng.f32() * 255.0)), rng.u8(..));
        [(); 16].map(|()| {
            let step = f32::from(rng.u8(..4)) / 3.0;
            let [r, g, b] =
                [0, 1, 2].map(|c| (ends[0][c] + (ends[1][c] - ends[0][c]) * step) as u8);
            [r, g, b, [0, 255, partly][rng.usize(..3)]]
        })
    }

    #[test]
    fn clear_and_opaque_pixels_stay_so_in_any_block() {
        let rng = &mut fastrand::Rng::with_seed(7);
        let mut blocks = Vec::from_iter((0..300).map(|_| edge(rng)));
        blocks.extend((0..100).map(|_| edge(rng).map(|[r, g, b, _]| [r, g, b, 0])));
        blocks.extend((0..100).map(|_| edge(rng).map(|[r, _, b, a]| [r, rng.u8(..), b, a])));
        let mut out = vec![Encoded::default(); blocks.len()];
        encode_batch(&blocks, Alpha::Opacity, &mut out).unwrap();
        assert!(blocks.iter().zip(&out).all(|(block, encoded)| keeps_edges(block, encoded)));
    }

    #[test]
    fn a_hidden_colour_gives_way_to_those_that_show() {
        let (grey, red, hidden) = ([140, 140, 140, 255], [230, 0, 0, 255], [0, 255, 255, 0]);
        let block: Block = std::array::from_fn(|i| [grey, red, hidden][i % 3]);
        let [weighted, plain] = [Alpha::Opacity, Alpha::Other].map(|alpha| {
            let mut out = [Encoded::default()];
            encode_batch(&[block], alpha, &mut out).unwrap();
            let shown = block.iter().zip(decode(&out[0])).filter(|(before, _)| before[3] > 0);
            shown.flat_map(|(before, after)| alpha.squared_errors(*before, after)).sum::<u32>()
        });
        assert!(4 * weighted < plain, "{weighted} {plain}");
    }

    #[test]
    fn each_mode_with_separate_alpha_decodes_to_near_its_block() {
        let (rng, mut headers) = (&mut fastrand::Rng::with_seed(8), Vec::new());
        for round in 0..300 {
            let mut block = edge(rng);
            if round % 3 == 0 {
                block = block
                    .map(|_| rng.u8(..8) * 30)
                    .map(|grey| [grey, grey, 9, 255 * (grey / 30 % 2)]);
            }
            let encoded = alpha_block::encode(&block, Alpha::Other);
            for (before, after) in block.iter().zip(decode(&encoded)) {
                let is_near = (0..4).all(|c| before[c].abs_diff(after[c]) <= [42, 42, 42, 43][c]);
                assert!(is_near, "{before:?} became {after:?}");
            }
            headers.push(encoded[0]);
        }
        headers.sort();
        headers.dedup();
        assert_eq!(headers.len(), 3);
    }
}
