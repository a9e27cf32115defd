//! How far a baked picture is from its original.

use greenroom_loader::Image;
use serde::{Deserialize, Serialize};

/// The side of the squares in which errors are summed.
const SQUARE: usize = 8;
pub const FULL_WEIGHT: u32 = 64;

/// What a picture's alpha stands for, and so whether anyone sees the colour of a clear pixel.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Alpha {
    Opacity,
    Other,
}

impl Alpha {
    /// How much each channel's squared error counts, out of [`FULL_WEIGHT`]. A hidden colour still tints
    /// its neighbours when they are smoothed.
    pub fn weights(self, pixel: [u8; 4]) -> [u32; 4] {
        let color = if self == Self::Opacity && pixel[3] == 0 { 1 } else { FULL_WEIGHT };
        [color, color, color, FULL_WEIGHT]
    }

    pub fn squared_errors(self, before: [u8; 4], after: [u8; 4]) -> [u32; 4] {
        let weights = self.weights(before);
        std::array::from_fn(|c| weights[c] * u32::from(before[c].abs_diff(after[c])).pow(2))
    }
}

/// The root mean square error of a baked picture's worst channel, in levels of 255. The colour of a clear
/// pixel counts an eighth.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Deviation {
    /// Over the whole picture, without its parts of one colour.
    pub overall: f32,
    /// In its worst square of 8 by 8 pixels.
    pub worst: f32,
}

impl Deviation {
    /// Past either figure, a picture is kept as it is.
    pub const LIMIT: Self = Self { overall: 6.0, worst: 16.0 };

    /// `baked` gives the pixel that is drawn in place of the original's.
    pub(super) fn between(
        original: &Image,
        alpha: Alpha,
        baked: impl Fn(usize, usize) -> [u8; 4],
    ) -> Self {
        let (width, height) = (original.width() as usize, original.height() as usize);
        let pixels = original.pixels().as_chunks::<4>().0;
        let (mut totals, mut counted, mut worst) = ([0; 4], 0, 0.0_f32);
        for top in (0..height).step_by(SQUARE) {
            for left in (0..width).step_by(SQUARE) {
                let (rows, columns) =
                    (top..height.min(top + SQUARE), left..width.min(left + SQUARE));
                let (mut sums, mut is_flat) = ([0; 4], true);
                for (x, y) in rows.clone().flat_map(|y| columns.clone().map(move |x| (x, y))) {
                    let (before, after) = (pixels[y * width + x], baked(x, y));
                    is_flat &= before == pixels[top * width + left];
                    let errors = alpha.squared_errors(before, after);
                    sums = std::array::from_fn(|c| sums[c] + u64::from(errors[c]));
                }
                worst = worst.max(root_mean(sums, SQUARE * SQUARE));
                // A sheet's empty cells would hide the errors in its sprites.
                if !is_flat {
                    totals = std::array::from_fn(|channel| totals[channel] + sums[channel]);
                    counted += rows.len() * columns.len();
                }
            }
        }
        Self { overall: root_mean(totals, counted), worst }
    }

    pub(super) fn max(self, other: Self) -> Self {
        Self { overall: self.overall.max(other.overall), worst: self.worst.max(other.worst) }
    }

    pub(super) fn doubled(self) -> Self {
        Self { overall: 2.0 * self.overall, worst: 2.0 * self.worst }
    }

    /// 1 at the [limit](Self::LIMIT).
    pub fn share_of_limit(self) -> f32 {
        (self.overall / Self::LIMIT.overall).max(self.worst / Self::LIMIT.worst)
    }
}

/// To two decimals, which a pack's record gives back exactly.
fn root_mean(squares: [u64; 4], count: usize) -> f32 {
    let mean = squares.into_iter().max().unwrap_or(0) as f64
        / count.max(1) as f64
        / f64::from(FULL_WEIGHT);
    ((mean.sqrt() * 100.0).round() / 100.0) as f32
}
