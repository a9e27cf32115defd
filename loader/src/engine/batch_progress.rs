//! A batch's running totals, and the bar that is drawn from them.

use std::time::Duration;

use super::cost_model::{Class, CostModel};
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
/// An asset that has not been weighed is guessed at by the batch's others, and by a few of this cost.
const USUAL_ASSET_NS: f64 = 1e6;
const USUAL_ASSETS: f64 = 4.0;
/// Work assumed to lie ahead of any unfinished batch. Without it, a small file that turns out to
/// list a whole level would use up the bar.
const UNDISCOVERED_NS: f64 = 5e6;
/// The most that a lane can hold for one asset, which keeps sums from overflowing.
const MOST: u64 = 1 << 44;

#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Work {
    pub expected: [u64; 3],
    pub done: [u64; 3],
    pub class: Class,
    /// The nanoseconds that weighing it took.
    pub weighing: u64,
}

impl Work {
    pub fn weighed(file_size: u64, cost: Cost) -> Self {
        let nanos = |time: Duration| time.as_nanos().min(MOST.into()) as u64;
        let expected = [file_size.min(MOST), nanos(cost.decode) + OVERHEAD_NS, nanos(cost.upload)];
        Self { expected, ..Self::default() }
    }

    fn is_weighed(&self) -> bool {
        self.expected[Lane::Decode as usize] > 0
    }

    /// Gives the work that this adds.
    pub fn reach(&mut self, lane: Lane, fraction: f64) -> u64 {
        let lane = lane as usize;
        let done = (self.expected[lane] as f64 * fraction).round() as u64;
        let added = done.min(self.expected[lane]).saturating_sub(self.done[lane]);
        self.done[lane] += added;
        added
    }
}

/// One asset's part of the totals.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Contribution {
    pub work: Work,
    pub finished: bool,
    pub failed: bool,
    pub is_cache_hit: bool,
    pub resident: u64,
}

impl Contribution {
    fn is_unweighed(&self) -> bool {
        !self.finished && !self.work.is_weighed()
    }

    fn done(&self) -> [u64; 3] {
        if self.finished { self.work.expected } else { self.work.done }
    }

    fn remaining(&self, lane: usize) -> u64 {
        self.work.expected[lane] - self.done()[lane]
    }
}

/// The work of one class of assets, in each lane's units.
#[derive(Clone, Copy, Default)]
struct Sums {
    unfinished: u64,
    remaining: [u64; 3],
    /// Since the batch began. What was done before doesn't move the bar.
    done: [u64; 3],
    done_at_last_sample: [u64; 3],
}

impl Sums {
    /// The time for what remains and `more`. Across many assets the lanes run side by side, and the
    /// slowest sets the pace; a lone asset goes through them in turn.
    fn time(&self, more: [u64; 3], rates: [f64; 3]) -> f64 {
        let lanes = [0, 1, 2].map(|lane| (self.remaining[lane] + more[lane]) as f64 * rates[lane]);
        let slowest = lanes.into_iter().fold(0.0, f64::max);
        slowest + (lanes.iter().sum::<f64>() - slowest) / self.unfinished.max(1) as f64
    }
}

#[derive(Default)]
pub(crate) struct BatchProgress {
    counts: Progress,
    by_class: Vec<Sums>,
    unweighed: u64,
    /// Those whose work is in the sums.
    weighed: u64,
    weighing_ns: u64,
    fraction: f64,
}

impl BatchProgress {
    pub fn add(&mut self, share: &Contribution) {
        self.counts.total += 1;
        self.weighed += u64::from(!share.finished && share.work.is_weighed());
        self.apply(share, u64::wrapping_add);
    }

    pub fn change(&mut self, before: &Contribution, after: &Contribution) {
        self.counts.advances += u64::from(!before.finished);
        self.apply(after, u64::wrapping_add);
        self.apply(before, u64::wrapping_sub);
        self.weighed += u64::from(!before.work.is_weighed() && after.work.is_weighed());
        self.weighing_ns += after.work.weighing.saturating_sub(before.work.weighing);
        let done = &mut self.by_class[usize::from(after.work.class)].done;
        for (lane, done) in done.iter_mut().enumerate() {
            *done += after.done()[lane].saturating_sub(before.done()[lane]);
        }
    }

    pub fn is_done(&self) -> bool {
        self.counts.is_done()
    }

    pub fn sample(&mut self, pace: &CostModel, threads: usize, elapsed: Duration) -> Progress {
        let threads = threads.max(1) as f64;
        let (mut done, mut fresh, mut remaining) = (self.weighing_ns as f64 / threads, 0.0, 0.0);
        for (class, sums) in (0..).zip(&mut self.by_class) {
            let mut rates = pace.rates(class);
            rates[Lane::Decode as usize] /= threads;
            let earlier = std::mem::replace(&mut sums.done_at_last_sample, sums.done);
            let left = sums.time([0; 3], rates);
            remaining += left;
            done += sums.time(sums.done, rates) - left;
            fresh += sums.time([0, 1, 2].map(|lane| sums.done[lane] - earlier[lane]), rates) - left;
        }
        let known = done + remaining + USUAL_ASSETS * USUAL_ASSET_NS / threads;
        remaining += self.unweighed as f64 * known / (self.weighed as f64 + USUAL_ASSETS);

        let time_left = if self.is_done() {
            self.fraction = if self.counts.total == 0 { 0.0 } else { 1.0 };
            Some(Duration::ZERO)
        } else {
            // A bar that is behind catches up. One that is ahead can't fall, so there fresh work
            // takes its share of what is left.
            let ahead = remaining + UNDISCOVERED_NS;
            let stepped = self.fraction + (1.0 - self.fraction) * fresh / (fresh + ahead);
            let below_one = f64::from(1.0_f32.next_down());
            self.fraction = stepped.max(done / (done + ahead)).min(below_one).max(self.fraction);
            let has_pace = done > 0.02 * (done + remaining);
            let seconds = elapsed.as_secs_f64() * remaining / done;
            Duration::try_from_secs_f64(seconds).ok().filter(|_| has_pace)
        };
        Progress { fraction: self.fraction as f32, time_left, ..self.counts.clone() }
    }

    fn apply(&mut self, share: &Contribution, op: impl Fn(u64, u64) -> u64) {
        self.unweighed = op(self.unweighed, share.is_unweighed().into());
        let counts = &mut self.counts;
        counts.finished = op(counts.finished as u64, share.finished.into()) as usize;
        counts.failed = op(counts.failed as u64, share.failed.into()) as usize;
        counts.cache_hits = op(counts.cache_hits as u64, share.is_cache_hit.into()) as usize;
        counts.bytes_total = op(counts.bytes_total, share.work.expected[Lane::Read as usize]);
        counts.bytes_read = op(counts.bytes_read, share.work.done[Lane::Read as usize]);
        counts.bytes_resident = op(counts.bytes_resident, share.resident);

        let class = usize::from(share.work.class);
        if self.by_class.len() <= class {
            self.by_class.resize(class + 1, Sums::default());
        }
        let sums = &mut self.by_class[class];
        sums.unfinished = op(sums.unfinished, (!share.finished).into());
        for (lane, remaining) in sums.remaining.iter_mut().enumerate() {
            *remaining = op(*remaining, share.remaining(lane));
        }
    }
}
