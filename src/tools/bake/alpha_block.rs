//! A BC7 block in which clear pixels stay clear and opaque ones opaque.
//!
//! Encoders give up a few levels of alpha for better colours, which shows as a halo round a sprite. So
//! for the blocks where that happens, this uses the two modes that store alpha apart, from its lowest
//! value to its highest.

use glam::Vec3;

use super::bc7::{Block, Encoded};
use super::deviation::Alpha;

/// The bits that begin a block, and those of each endpoint and index.
struct Mode {
    header: u8,
    color: [u32; 2],
    alpha: [u32; 2],
}

/// Mode 5, and mode 4 with its finer indices for alpha and for colour. All have a header of 8 bits.
const MODES: [Mode; 3] = [
    Mode { header: 0b0010_0000, color: [7, 2], alpha: [8, 2] },
    Mode { header: 0b0001_0000, color: [5, 2], alpha: [6, 3] },
    Mode { header: 0b1001_0000, color: [5, 3], alpha: [6, 2] },
];

/// Two endpoints, and for each pixel a step between them.
struct Ramp {
    ends: [[u32; 3]; 2],
    indices: [u32; 16],
    index_bits: u32,
    error: f32,
}

/// A pixel's colour or alpha, and how much its error counts.
type Points = [(Vec3, f32); 16];

pub fn encode(block: &Block, alpha: Alpha) -> Encoded {
    let weight = |pixel, channel: usize| alpha.weights(pixel)[channel] as f32;
    let colors =
        block.map(|it @ [r, g, b, _]| (Vec3::from([r, g, b].map(f32::from)), weight(it, 0)));
    let alphas = block.map(|it| (Vec3::X * f32::from(it[3]), weight(it, 3)));
    let (color_ends, alpha_ends) = (farthest_pair(&colors), farthest_pair(&alphas));
    let fits = MODES.iter().map(|mode| {
        let first = Ramp::new(&colors, color_ends, mode.color);
        let refitted = first.best_ends(&colors).map(|ends| Ramp::new(&colors, ends, mode.color));
        let color = refitted.filter(|it| it.error < first.error).unwrap_or(first);
        (mode, color, Ramp::new(&alphas, alpha_ends, mode.alpha))
    });
    let best = fits.min_by(|a, b| (a.1.error + a.2.error).total_cmp(&(b.1.error + b.2.error)));
    let (mode, color, alpha) = best.expect("there are modes");

    let (mut bits, mut length) = (u128::from(mode.header), 8);
    let mut push = |value: u32, width: u32| {
        bits |= u128::from(value) << length;
        length += width;
    };
    for channel in 0..3 {
        color.ends.iter().for_each(|end| push(end[channel], mode.color[0]));
    }
    alpha.ends.iter().for_each(|end| push(end[0], mode.alpha[0]));
    for ramp in if color.index_bits > 2 { [alpha, color] } else { [color, alpha] } {
        for (pixel, index) in ramp.indices.into_iter().enumerate() {
            push(index, ramp.index_bits - u32::from(pixel == 0));
        }
    }
    bits.to_le_bytes()
}

/// With both ends among the points that count most, unless the others are far away.
fn farthest_pair(points: &Points) -> [Vec3; 2] {
    let pairs = (0..16).flat_map(|i| (0..i).map(move |j| [points[i], points[j]]));
    let length = |[a, b]: &[(Vec3, f32); 2]| a.0.distance_squared(b.0) * a.1.min(b.1);
    let pair = pairs.max_by(|a, b| length(a).total_cmp(&length(b))).expect("there are pairs");
    pair.map(|(point, _)| point)
}

impl Ramp {
    fn new(points: &Points, ends: [Vec3; 2], [end_bits, index_bits]: [u32; 2]) -> Self {
        let (most, last) = (((1 << end_bits) - 1) as f32, (1 << index_bits) - 1);
        let mut ends =
            ends.map(|end| (end / 255.0 * most).round().clamp(Vec3::ZERO, Vec3::splat(most)));
        let [start, end] = ends.map(|end| (end / most * 255.0).round());
        let (span, mut error) = (end - start, 0.0);
        let mut indices = points.map(|(point, weight)| {
            let along = (point - start).dot(span) / span.length_squared().max(1.0);
            let index = (along.clamp(0.0, 1.0) * last as f32).round();
            error += weight * point.distance_squared(start + span * index / last as f32);
            index as u32
        });
        // The format leaves out the first index's highest bit, which must be 0.
        if indices[0] > last / 2 {
            ends.reverse();
            indices = indices.map(|index| last - index);
        }
        Self { ends: ends.map(|end| end.as_uvec3().into()), indices, index_bits, error }
    }

    /// By least squares, for these indices. `None` where they are all the same.
    fn best_ends(&self, points: &Points) -> Option<[Vec3; 2]> {
        let steps = self.indices.map(|index| index as f32 / ((1 << self.index_bits) - 1) as f32);
        let total: f32 = points.iter().map(|(_, weight)| weight).sum();
        let all = || steps.iter().zip(points).map(|(step, it)| (*step, it.0, it.1 / total));
        let mean_step: f32 = all().map(|(step, _, share)| share * step).sum();
        let mean: Vec3 = all().map(|(_, point, share)| share * point).sum();
        let spread: f32 = all().map(|(step, _, share)| share * (step - mean_step).powi(2)).sum();
        let moment: Vec3 =
            all().map(|(step, point, share)| share * (step - mean_step) * point).sum();
        let span = moment / spread;
        (spread > 1e-5).then(|| [mean - span * mean_step, mean + span * (1.0 - mean_step)])
    }
}
