//! Guesses the work that a batch's assets have yet to ask for.
//!
//! An unread file of an unknown type may be a whole level or a leaf, and the bar can't go back. So
//! room is left for it, until it or its like have been read. A few small files are taken for levels.
//! Many or large ones are taken for leaves, as they nearly always are.

use smallvec::SmallVec;

use super::work::{Contribution, Step, Work};

/// An unread file is taken to name this many times its own size. It can then move the bar by less
/// than a tenth.
const GROWTH: f64 = 10.0;
const SMALLEST_LEVEL_BYTES: f64 = 32e3;
/// Over these ranges, unread files go from being taken for levels to being taken for leaves.
const LEAF_COUNTS: [f64; 2] = [8.0, 20.0];
const LEAF_BYTES: [f64; 2] = [2e6, 3.5e6];
/// Each asset of a kind that has been read leaves this much of the guess for the others.
const UNCERTAINTY_LEFT: f64 = 0.25;
/// Deeper assets count as this deep.
pub(super) const DEEPEST: u8 = 7;

/// What lies beneath one asset.
#[derive(Debug, Clone, Copy)]
pub(super) struct DependencyWork {
    /// Stands for its type.
    pub kind: u32,
    /// The work of its dependencies that is not in the batch yet. `None` where that is unknown.
    pub forecast: Option<Work>,
    /// The work of those that are.
    pub found: Work,
}

#[derive(Default)]
pub(super) struct Discovery {
    groups: SmallVec<[Group; 1]>,
    assets_at_depth: [u64; DEEPEST as usize + 1],
    forecast: Work,
}

/// The assets of one type at one depth, which tend to name alike.
#[derive(Default)]
struct Group {
    key: (u32, u8),
    unknown: Files,
    known: Files,
    /// What the known ones have turned out to name.
    beneath_known: Work,
}

#[derive(Default)]
struct Files {
    count: u64,
    bytes: u64,
}

/// Work that no asset of the batch stands for yet.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Reserve {
    /// Announced or remembered.
    pub forecast: [f64; 3],
    /// By what assets of the same kind have named.
    pub extrapolated: [f64; 3],
    /// Bytes of files, by the rule of thumb.
    pub guessed_bytes: f64,
}

impl Discovery {
    /// `op` adds the asset or takes it away.
    pub fn apply(&mut self, asset: &Contribution, op: impl Fn(u64, u64) -> u64 + Copy) {
        let at_depth = &mut self.assets_at_depth[usize::from(asset.depth)];
        *at_depth = op(*at_depth, 1);
        let Some(DependencyWork { kind, forecast, found }) = asset.hidden else { return };
        let forecast = if asset.is_finished { Some(Work::default()) } else { forecast };
        let key = (kind, asset.depth);
        let index = self.groups.iter().position(|group| group.key == key).unwrap_or_else(|| {
            self.groups.push(Group { key, ..Group::default() });
            self.groups.len() - 1
        });
        let group = &mut self.groups[index];
        let files = if forecast.is_some() { &mut group.known } else { &mut group.unknown };
        (files.count, files.bytes) =
            (op(files.count, 1), op(files.bytes, asset.expected[Step::Read]));
        if let Some(forecast) = forecast {
            group.beneath_known = group.beneath_known.zip(found + forecast, op);
            self.forecast = self.forecast.zip(forecast, op);
        }
    }

    pub fn reserve(&self) -> Reserve {
        let mut reserve = Reserve { forecast: self.forecast.as_floats(), ..Reserve::default() };
        let mut guesses = [0.0; DEEPEST as usize + 1];
        for group in self.groups.iter().filter(|group| group.unknown.count > 0) {
            let Group { unknown, known, .. } = group;
            if known.count > 0 {
                // What a file names may go by its size or not, so this is between the two.
                let by_count = unknown.count as f64 / known.count as f64;
                let by_bytes = (unknown.bytes + 1) as f64 / (known.bytes + 1) as f64;
                for (sum, work) in
                    reserve.extrapolated.iter_mut().zip(group.beneath_known.as_floats())
                {
                    *sum += work * (by_count * by_bytes).sqrt();
                }
            }
            // One tileset among many pictures still counts as few.
            let siblings = self.assets_at_depth[usize::from(group.key.1)];
            let count = (unknown.count + known.count).saturating_pow(2).min(siblings);
            // Small files that name others say little about how much a large one names.
            let usual_bytes = unknown.bytes as f64 / unknown.count as f64 + 1.0;
            let samples = match group.beneath_known.is_zero() {
                true => known.count as f64,
                false => (known.count as f64).min((known.bytes + known.count) as f64 / usual_bytes),
            };
            let uncertainty = fade(count as f64, LEAF_COUNTS).powi(2)
                * fade(unknown.bytes as f64, LEAF_BYTES)
                * UNCERTAINTY_LEFT.powf(samples);
            let least = unknown.count as f64 * SMALLEST_LEVEL_BYTES;
            guesses[usize::from(group.key.1)] +=
                uncertainty * GROWTH * (unknown.bytes as f64).max(least);
        }
        // The room for a tileset may lie within that for its level, or beside it.
        let (most, all) = (guesses.into_iter().fold(0.0, f64::max), guesses.iter().sum::<f64>());
        reserve.guessed_bytes = most.midpoint(all);
        reserve
    }
}

/// 1 before the range, and 0 after it.
fn fade(value: f64, [start, end]: [f64; 2]) -> f64 {
    ((end - value) / (end - start)).clamp(0.0, 1.0)
}

#[cfg(test)]
mod test {
    use super::*;

    fn add(discovery: &mut Discovery, count: usize, bytes: u64, hidden: Option<DependencyWork>) {
        let asset =
            Contribution { expected: Work([bytes, 1, 0]), hidden, ..Contribution::default() };
        (0..count).for_each(|_| discovery.apply(&asset, u64::wrapping_add));
    }

    const UNREAD: DependencyWork = DependencyWork { kind: 1, forecast: None, found: Work([0; 3]) };

    #[test]
    fn room_is_left_only_for_a_few_small_files() {
        let cases = [
            (1, 80_000, 0, 800e3),
            (1, 80_000, 40, 800e3),
            (20, 80_000, 0, 0.0),
            (5, 80_000, 15, 0.0),
            (1, 4_000_000, 0, 0.0),
        ];
        for (count, bytes, leaves, guess) in cases {
            let mut discovery = Discovery::default();
            add(&mut discovery, count, bytes, Some(UNREAD));
            add(&mut discovery, leaves, bytes, None);
            assert_eq!(discovery.reserve().guessed_bytes, guess, "{count} of {bytes}");
        }
    }

    #[test]
    fn a_tileset_shares_half_its_levels_room_and_small_siblings_do_not_take_it_away() {
        let mut discovery = Discovery::default();
        add(&mut discovery, 1, 80_000, Some(UNREAD));
        let (expected, hidden) = (Work([200_000, 1, 0]), Some(UNREAD));
        let tileset = Contribution { expected, hidden, depth: 1, ..Contribution::default() };
        discovery.apply(&tileset, u64::wrapping_add);
        assert_eq!(discovery.reserve().guessed_bytes, 2.4e6);
        let (expected, hidden) =
            (Work([900, 1, 0]), Some(DependencyWork { found: expected, ..UNREAD }));
        let sprite = Contribution { expected, hidden, is_finished: true, ..tileset };
        (0..3).for_each(|_| discovery.apply(&sprite, u64::wrapping_add));
        assert!(discovery.reserve().guessed_bytes > 2.3e6);
    }

    #[test]
    fn one_that_has_been_read_speaks_for_its_kind() {
        let mut discovery = Discovery::default();
        add(&mut discovery, 30, 999, Some(UNREAD));
        let read = DependencyWork {
            forecast: Some(Work([100, 0, 0])),
            found: Work([900, 0, 0]),
            ..UNREAD
        };
        add(&mut discovery, 1, 999, Some(read));
        let Reserve { forecast, extrapolated, guessed_bytes } = discovery.reserve();
        assert_eq!((forecast[0], guessed_bytes), (100.0, 0.0));
        assert!((29_900.0..30_100.0).contains(&extrapolated[0]));
    }
}
