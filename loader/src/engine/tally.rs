//! A batch's running totals, and the bar that is drawn from them.

use std::time::Duration;

use crate::{Cost, Progress};

/// Kinds of work whose speeds differ. Reading is counted in bytes, the others in nanoseconds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Lane {
    Read,
    Decode,
    Upload,
}

/// What every asset costs, whatever its size.
const OVERHEAD_NS: u64 = 10_000;
/// A guess for an asset that has not been weighed.
const UNWEIGHED_NS: u64 = 1_000_000;
/// Work assumed to lie ahead of any unfinished batch. Without it, a small file that turns out to
/// list a whole level would use up the bar.
const UNDISCOVERED_NS: f64 = 5e6;
/// The most that a lane can hold for one asset, which keeps sums from overflowing.
const MOST: u64 = 1 << 44;

#[derive(Debug, Clone, Copy)]
pub(crate) struct Work {
    pub expected: [u64; 3],
    pub done: [u64; 3],
}

impl Default for Work {
    fn default() -> Self {
        Self { expected: [0, UNWEIGHED_NS, 0], done: [0; 3] }
    }
}

impl Work {
    pub fn weighed(file_size: u64, cost: Cost) -> Self {
        let nanos = |time: Duration| time.as_nanos().min(MOST.into()) as u64;
        let expected = [file_size.min(MOST), nanos(cost.decode) + OVERHEAD_NS, nanos(cost.upload)];
        Self { expected, done: [0; 3] }
    }

    pub fn reach(&mut self, lane: Lane, fraction: f64) {
        let lane = lane as usize;
        let done = (self.expected[lane] as f64 * fraction).round() as u64;
        self.done[lane] = done.clamp(self.done[lane], self.expected[lane]);
    }
}

/// One asset's part of the totals.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Share {
    pub work: Work,
    pub finished: bool,
    pub failed: bool,
    pub resident: u64,
}

impl Share {
    fn done(&self) -> [u64; 3] {
        if self.finished { self.work.expected } else { self.work.done }
    }

    fn remaining(&self, lane: usize) -> u64 {
        self.work.expected[lane] - self.done()[lane]
    }
}

#[derive(Default)]
pub(crate) struct Tally {
    counts: Progress,
    remaining: [u64; 3],
    /// Work done since the batch began. What was done before doesn't move the bar.
    done: [u64; 3],
    done_at_last_sample: [u64; 3],
    fraction: f64,
}

impl Tally {
    pub fn add(&mut self, share: &Share) {
        self.counts.total += 1;
        self.count(share);
    }

    pub fn change(&mut self, before: &Share, after: &Share) {
        self.counts.advances += u64::from(!before.finished);
        self.count(after);
        self.uncount(before);
        for lane in 0..3 {
            self.done[lane] += after.done()[lane].saturating_sub(before.done()[lane]);
        }
    }

    pub fn is_done(&self) -> bool {
        self.counts.is_done()
    }

    /// `cost` is the nanoseconds that a unit of each lane takes now.
    pub fn sample(&mut self, cost: [f64; 3], elapsed: Duration) -> Progress {
        let time = |work: [u64; 3]| (0..3).map(|i| work[i] as f64 * cost[i]).sum::<f64>();
        let (done, remaining) = (time(self.done), time(self.remaining));
        let fresh = (done - time(self.done_at_last_sample)).max(0.0);
        self.done_at_last_sample = self.done;

        let time_left = if self.is_done() {
            self.fraction = if self.counts.total == 0 { 0.0 } else { 1.0 };
            Some(Duration::ZERO)
        } else {
            // Fresh work takes its share of what is left of the bar, so the bar can't fall.
            let step = (1.0 - self.fraction) * fresh / (fresh + remaining + UNDISCOVERED_NS);
            let below_one = f64::from(1.0_f32.next_down());
            self.fraction = (self.fraction + step).min(below_one).max(self.fraction);
            let has_pace = done > 0.02 * (done + remaining);
            let seconds = elapsed.as_secs_f64() * remaining / done;
            Duration::try_from_secs_f64(seconds).ok().filter(|_| has_pace)
        };
        Progress { fraction: self.fraction as f32, time_left, ..self.counts.clone() }
    }

    fn count(&mut self, share: &Share) {
        self.apply(share, u64::wrapping_add);
    }

    fn uncount(&mut self, share: &Share) {
        self.apply(share, u64::wrapping_sub);
    }

    fn apply(&mut self, share: &Share, op: fn(u64, u64) -> u64) {
        let counts = &mut self.counts;
        counts.finished = op(counts.finished as u64, share.finished.into()) as usize;
        counts.failed = op(counts.failed as u64, share.failed.into()) as usize;
        counts.bytes_total = op(counts.bytes_total, share.work.expected[Lane::Read as usize]);
        counts.bytes_read = op(counts.bytes_read, share.work.done[Lane::Read as usize]);
        counts.bytes_resident = op(counts.bytes_resident, share.resident);
        for lane in 0..3 {
            self.remaining[lane] = op(self.remaining[lane], share.remaining(lane));
        }
    }
}
