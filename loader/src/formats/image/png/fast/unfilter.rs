//! Undoes PNG's row filters, eight rows at a time.
//!
//! A pixel depends on its left and upper neighbours, so one row can't be vectorised. A diagonal can:
//! each row runs one pixel behind the row above it, in a lane of its own.

use fearless_simd::prelude::*;
use fearless_simd::{Simd, u8x32, u32x4, u32x8};

pub(super) const ROWS: usize = 8;
/// The pixels of each row that are loaded at once.
const STEP: usize = 4;

pub(super) const NONE: u8 = 0;
const SUB: u8 = 1;
const UP: u8 = 2;
const AVERAGE: u8 = 3;
pub(super) const PAETH: u8 = 4;

/// Rows of four-byte pixels. Filters treat each byte of a pixel alike, so narrower pixels are
/// widened first.
pub(super) struct Band {
    /// The row above the band, and then its own rows, each shifted right by its number.
    pixels: Vec<u32>,
    width: usize,
    stride: usize,
    pub filters: [u8; ROWS],
}

impl Band {
    pub fn new(width: usize) -> Self {
        let stride = (width + ROWS - 1).next_multiple_of(STEP);
        Self { pixels: vec![0; stride * (ROWS + 1)], width, stride, filters: [NONE; ROWS] }
    }

    #[inline(always)]
    pub fn row(&mut self, row: usize) -> &mut [u32] {
        let start = self.start_of(row);
        &mut self.pixels[start..][..self.width]
    }

    /// Afterwards the last row is also the one above the next band.
    #[inline(always)]
    pub fn unfilter<S: Simd>(&mut self, simd: S) {
        if self.filters.iter().any(|filter| *filter >= AVERAGE) {
            self.unfilter_diagonals(simd);
        } else {
            self.unfilter_rows();
        }
        let last = self.start_of(ROWS - 1);
        self.pixels.copy_within(last..last + self.width, 0);
    }

    fn start_of(&self, row: usize) -> usize {
        (row + 1) * self.stride + row
    }

    #[inline(always)]
    fn unfilter_rows(&mut self) {
        for row in 0..ROWS {
            let above = row.checked_sub(1).map_or(0, |above| self.start_of(above));
            let start = self.start_of(row);
            let (before, own) = self.pixels.split_at_mut(start);
            let own: &mut [u8] = bytemuck::cast_slice_mut(&mut own[..self.width]);
            match self.filters[row] {
                SUB => {
                    let mut left = [0_u8; 4];
                    for pixel in own.as_chunks_mut::<4>().0 {
                        left = std::array::from_fn(|i| left[i].wrapping_add(pixel[i]));
                        *pixel = left;
                    }
                }
                UP => {
                    let above: &[u8] = bytemuck::cast_slice(&before[above..]);
                    own.iter_mut().zip(above).for_each(|(own, up)| *own = own.wrapping_add(*up));
                }
                _ => {}
            }
        }
    }

    #[inline(always)]
    fn unfilter_diagonals<S: Simd>(&mut self, simd: S) {
        let mut diagonal = Diagonal::new(simd, self.filters);
        let steps = self.stride / STEP;
        let mut rows = self.pixels.as_chunks_mut::<STEP>().0.chunks_exact_mut(steps);
        let [above, rows @ ..]: [_; ROWS + 1] =
            std::array::from_fn(|_| &mut rows.next().expect("it has that many")[..steps]);
        for step in 0..steps {
            let mut halves = [[u32x4::splat(simd, 0); STEP]; 2];
            for row in 0..ROWS {
                halves[row / STEP][row % STEP] = u32x4::load_array(simd, rows[row][step]);
            }
            let (mut upper, mut lower) = (transpose(halves[0]), transpose(halves[1]));
            for x in 0..STEP {
                let above = u32x8::splat(simd, above[step][x]);
                (upper[x], lower[x]) = diagonal.advance(upper[x].combine(lower[x]), above).split();
            }
            halves = [transpose(upper), transpose(lower)];
            for row in 0..ROWS {
                rows[row][step] = halves[row / STEP][row % STEP].to_array();
            }
        }
    }
}

/// One pixel of each row, with masks that say which neighbours its filter uses.
struct Diagonal<S: Simd> {
    left: u8x32<S>,
    upper_left: u8x32<S>,
    uses_left: u8x32<S>,
    uses_up: u8x32<S>,
    is_paeth: u8x32<S>,
    is_average: u8x32<S>,
}

impl<S: Simd> Diagonal<S> {
    #[inline(always)]
    fn new(simd: S, filters: [u8; ROWS]) -> Self {
        let mask = |any: [u8; 2]| filters.map(|filter| u32::MAX * u32::from(any.contains(&filter)));
        Self {
            left: u8x32::splat(simd, 0),
            upper_left: u8x32::splat(simd, 0),
            uses_left: u32x8::load_array(simd, mask([SUB, PAETH])).bitcast(),
            uses_up: u32x8::load_array(simd, mask([UP, PAETH])).bitcast(),
            is_paeth: u32x8::load_array(simd, mask([PAETH; 2])).bitcast(),
            is_average: u32x8::load_array(simd, mask([AVERAGE; 2])).bitcast(),
        }
    }

    #[inline(always)]
    fn advance(&mut self, filtered: u32x8<S>, above_band: u32x8<S>) -> u32x8<S> {
        let left = self.left;
        let up: u8x32<S> = above_band.slide::<{ ROWS - 1 }>(left.bitcast::<u32x8<S>>()).bitcast();
        let average = ((left & up) + ((left ^ up) >> 1)) & self.is_average;
        // With the other neighbours masked to 0, Paeth's predictor is that of None, Sub or Up.
        let nearest =
            paeth(left & self.uses_left, up & self.uses_up, self.upper_left & self.is_paeth);
        self.left = filtered.bitcast::<u8x32<S>>() + average + nearest;
        self.upper_left = up;
        self.left.bitcast()
    }
}

/// Whichever neighbour is nearest to `left + up - corner`, worked out within 8 bits.
#[inline(always)]
fn paeth<S: Simd>(left: u8x32<S>, up: u8x32<S>, corner: u8x32<S>) -> u8x32<S> {
    let (to_left, to_up) = (distance(up, corner), distance(left, corner));
    let to_nearer = to_left.min(to_up);
    let nearer = to_left.simd_eq(to_nearer).select(left, up);
    // The corner can win only where it lies between the other two.
    let is_between = corner.simd_le(left) ^ corner.simd_le(up);
    let is_no_nearer = to_nearer.simd_le(distance(to_left, to_up));
    is_no_nearer.select(nearer, is_between.select(corner, nearer))
}

#[inline(always)]
fn distance<S: Simd>(a: u8x32<S>, b: u8x32<S>) -> u8x32<S> {
    a.max(b) - a.min(b)
}

#[inline(always)]
fn transpose<S: Simd>([a, b, c, d]: [u32x4<S>; 4]) -> [u32x4<S>; 4] {
    let (low, high) = ([a.zip_low(c), b.zip_low(d)], [a.zip_high(c), b.zip_high(d)]);
    [
        low[0].zip_low(low[1]),
        low[0].zip_high(low[1]),
        high[0].zip_low(high[1]),
        high[0].zip_high(high[1]),
    ]
}
