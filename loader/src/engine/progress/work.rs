//! Amounts of work, and what one asset adds to the batches that it is in.

use std::ops::{Add, Index, IndexMut};
use std::time::Duration;

use bytemuck::{Pod, Zeroable};

use super::cost_model::Class;
use super::discovery::DependencyWork;
use super::download::DownloadTotals;
use crate::Cost;

/// What every asset costs, whatever its size.
const OVERHEAD_NS: u64 = 10_000;
/// To decode a byte of a file that nothing more is known of.
pub(super) const USUAL_NS_PER_BYTE: u64 = 10;
/// The most of any step for one asset, which keeps sums from overflowing.
pub(super) const MOST: u64 = 1 << 44;

/// Kinds of work whose speeds differ.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Step {
    Read,
    Decode,
    Upload,
}

/// For each step: bytes to read, and expected nanoseconds to decode and upload.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub(crate) struct Work(pub [u64; 3]);

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Contribution {
    /// Nothing until it has been weighed.
    pub expected: Work,
    pub done: Work,
    pub download: DownloadTotals,
    pub class: Class,
    /// The nanoseconds that weighing it took.
    pub weighing: u64,
    /// How many assets lay between it and the caller when it was first asked for.
    pub depth: u8,
    /// `None` until it has been weighed, and where its type has no dependencies.
    pub hidden: Option<DependencyWork>,
    pub is_finished: bool,
    pub has_failed: bool,
    pub is_cache_hit: bool,
    pub resident: u64,
}

impl Work {
    pub fn of_asset(file_size: u64, cost: Cost) -> Self {
        let nanos = |time: Duration| time.as_nanos().min(MOST.into()) as u64;
        Self([file_size.min(MOST), nanos(cost.decode) + OVERHEAD_NS, nanos(cost.upload)])
    }

    /// For files of which only the size is known.
    pub fn of_files(bytes: u64) -> Self {
        Self([bytes, bytes.saturating_mul(USUAL_NS_PER_BYTE), 0].map(|amount| amount.min(MOST)))
    }

    pub fn is_zero(self) -> bool {
        self == Self::default()
    }

    pub fn zip(self, other: Self, op: impl Fn(u64, u64) -> u64) -> Self {
        Self([0, 1, 2].map(|step| op(self.0[step], other.0[step])))
    }

    pub fn less(self, other: Self) -> Self {
        self.zip(other, u64::saturating_sub)
    }

    pub fn as_floats(self) -> [f64; 3] {
        self.0.map(|amount| amount as f64)
    }
}

impl Add for Work {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        self.zip(other, u64::saturating_add)
    }
}

impl Index<Step> for Work {
    type Output = u64;

    fn index(&self, step: Step) -> &u64 {
        &self.0[step as usize]
    }
}

impl IndexMut<Step> for Work {
    fn index_mut(&mut self, step: Step) -> &mut u64 {
        &mut self.0[step as usize]
    }
}

impl Contribution {
    pub fn is_weighed(&self) -> bool {
        self.expected[Step::Decode] > 0
    }

    /// A failure counts as done too.
    pub fn behind(&self) -> Work {
        if self.is_finished { self.expected } else { self.done }
    }

    /// Gives the work that this adds.
    pub fn reach(&mut self, step: Step, fraction: f64) -> u64 {
        let done = (self.expected[step] as f64 * fraction).round() as u64;
        let added = done.min(self.expected[step]).saturating_sub(self.done[step]);
        self.done[step] += added;
        added
    }
}
