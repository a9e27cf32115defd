//! A batch's running totals, and the bar that is drawn from them.

use std::collections::BTreeMap;
use std::time::Duration;

use super::cost_model::{Class, CostModel};
use super::discovery::Discovery;
use super::download::{BatchDownloads, DownloadTime, DownloadTotals};
use super::work::{Contribution, Step, USUAL_NS_PER_BYTE, Work};
use crate::Progress;
use crate::engine::AssetId;

/// An asset that has not been weighed is guessed at by the batch's others, and by a few of this cost.
const USUAL_ASSET_NS: f64 = 1e6;
const USUAL_ASSETS: f64 = 4.0;
/// A running job that reports nothing is taken to be as far as its time suggests, up to this much.
const MOST_ASSUMED: f64 = 0.95;
/// Where nothing has been timed yet, that is a guess. It approaches this share, and all such
/// guesses move the bar by no more than the last figure.
const UNTIMED_SHARE: f64 = 0.65;
const MOST_GUESSED: f64 = 0.05;
/// This much weighing doesn't move the bar. Beside estimates that are far too low, it would seem a lot.
const UNSEEN_WEIGHING_NS: u64 = 2_000_000;

/// What turns work into time.
pub(super) struct Speeds<'a> {
    pub costs: &'a CostModel,
    pub nanos_per_byte: f64,
    pub nanos_per_download_byte: f64,
    pub upload_ratio: f64,
    pub threads: usize,
}

/// A member that is being decoded.
pub(super) struct RunningJob {
    pub class: Class,
    pub expected_ns: u64,
    /// The part of that which it has reported done.
    pub reported_ns: u64,
    pub elapsed: Duration,
}

impl RunningJob {
    /// For one that reports nothing, the expected nanoseconds that its time suggests it has done.
    fn assumed_ns(&self, costs: &CostModel) -> f64 {
        if self.reported_ns > 0 || !costs.is_measured(self.class) {
            return 0.0;
        }
        let by_time = self.elapsed.as_nanos() as f64 / costs.ratio(self.class);
        by_time.min(self.expected_ns as f64 * MOST_ASSUMED)
    }

    fn nanos_left(&self, costs: &CostModel) -> f64 {
        let unreported = self.expected_ns.saturating_sub(self.reported_ns) as f64;
        // Files of one class differ, so a job that is well under way goes by its own pace.
        let ratio = match self.reported_ns > self.expected_ns / 20 {
            true => self.elapsed.as_nanos() as f64 / self.reported_ns as f64,
            false => costs.ratio(self.class),
        };
        (unreported - self.assumed_ns(costs)) * ratio
    }
}

/// The work of one class of assets.
#[derive(Clone, Copy, Default)]
struct Sums {
    members: u64,
    unfinished: u64,
    remaining: Work,
    /// Since the batch began. What was done before doesn't move the bar.
    done: Work,
    /// The most that any sample has taken to be done.
    sampled: [f64; 3],
}

/// In nanoseconds.
#[derive(Default)]
struct Estimate {
    done: f64,
    /// The part of that since the last sample.
    fresh: f64,
    remaining: f64,
}

#[derive(Default)]
pub(super) struct BatchProgress {
    counts: Progress,
    /// By the order in which they joined.
    unfinished: BTreeMap<u32, AssetId>,
    failed: BTreeMap<u32, AssetId>,
    by_class: Vec<Sums>,
    discovery: Discovery,
    unweighed: u64,
    /// Those whose work is in the sums.
    weighed: u64,
    weighing_ns: u64,
    downloads: BatchDownloads,
    /// The bar without the guess at untimed jobs, which their work makes good once it is known.
    earned: f64,
    fraction: f64,
}

impl BatchProgress {
    /// Gives its number within the batch.
    pub fn add(&mut self, id: AssetId, asset: &Contribution) -> u32 {
        let number = self.counts.total as u32;
        self.counts.total += 1;
        self.weighed += u64::from(!asset.is_finished && asset.is_weighed());
        self.apply(asset, u64::wrapping_add);
        self.index(
            number,
            id,
            &Contribution { is_finished: true, ..Contribution::default() },
            asset,
        );
        number
    }

    pub fn change(
        &mut self,
        number: u32,
        id: AssetId,
        before: &Contribution,
        after: &Contribution,
    ) {
        self.counts.advances += u64::from(!before.is_finished);
        self.apply(after, u64::wrapping_add);
        self.apply(before, u64::wrapping_sub);
        self.index(number, id, before, after);
        self.weighed += u64::from(!before.is_weighed() && after.is_weighed());
        self.weighing_ns += after.weighing.saturating_sub(before.weighing);
        self.downloads.note_change(before.download, after.download);
        let done = &mut self.by_class[usize::from(after.class)].done;
        *done = *done + after.behind().less(before.behind());
    }

    pub fn note_advance(&mut self) {
        self.counts.advances += 1;
    }

    pub fn is_done(&self) -> bool {
        self.counts.is_done()
    }

    pub fn waits_for_network(&self) -> bool {
        self.downloads.is_waiting()
    }

    /// Done or not, in expected nanoseconds.
    pub fn decode_work(&self) -> u64 {
        let all =
            self.by_class.iter().fold(Work::default(), |all, it| all + it.done + it.remaining);
        all[Step::Decode]
    }

    pub fn unfinished(&self) -> impl Iterator<Item = AssetId> {
        self.unfinished.values().copied()
    }

    pub fn failed(&self) -> impl Iterator<Item = AssetId> {
        self.failed.values().copied()
    }

    pub fn sample(&mut self, speeds: &Speeds, jobs: &[RunningJob], elapsed: Duration) -> Progress {
        let local = self.estimate(speeds, jobs);
        let download = self.downloads.sample(speeds.nanos_per_download_byte, elapsed);
        let is_download_slowest = download.left > local.remaining;
        let Estimate { done, fresh, remaining } = self.side_by_side(&local, &download);
        let time_left = if self.is_done() {
            // More may yet be listed, so the bar is filled only for a caller who sees it done.
            Some(Duration::ZERO)
        } else {
            let (foreseen, guessed) = self.undiscovered(speeds, done + remaining);
            let ahead = (remaining + foreseen + guessed).max(1.0);
            // A bar that is behind catches up. One that is ahead can't fall, so there fresh work
            // takes its share of what is left, but not of the room for a guess.
            let known_share = 1.0 - guessed / ahead;
            let fresh = fresh * known_share;
            // Beside a guess that is far too low, the lead-in would seem most of the load.
            let is_known = self.unweighed == 0 && known_share > 0.9;
            let done = done + if is_known { download.lead_in } else { 0.0 };
            let stepped = self.earned + (1.0 - self.earned) * fresh / (fresh + ahead);
            self.earned = stepped.max(done / (done + ahead));
            let untimed =
                untimed_work(speeds, jobs, self.threads(speeds)).min(MOST_GUESSED * (done + ahead));
            let caught_up =
                ((done + untimed) / (done + ahead)).max(self.downloads.guessed_fraction(elapsed));
            let below_one = f64::from(1.0_f32.next_down());
            self.fraction = self.earned.max(caught_up).min(below_one).max(self.fraction);
            // Unlike the bar, the time left may rise, so it needs no room for a guess.
            let is_credible = done > 0.02 * (done + ahead) && known_share > 0.75;
            // A connection's speed changes, so there the latest counts, and not the pace so far.
            let pace = if is_download_slowest { 1e-9 } else { elapsed.as_secs_f64() / done };
            let seconds = pace * ahead * known_share;
            Duration::try_from_secs_f64(seconds).ok().filter(|_| is_credible)
        };
        let DownloadTotals { done, left, .. } = self.downloads.totals();
        Progress {
            fraction: self.fraction as f32,
            time_left,
            bytes_downloaded: done,
            bytes_to_download: left,
            download_speed: (done > 0 && self.waits_for_network())
                .then(|| 1e9 / speeds.nanos_per_download_byte),
            ..self.counts.clone()
        }
    }

    /// All downloads share one line, which runs beside everything else.
    fn side_by_side(&self, local: &Estimate, download: &DownloadTime) -> Estimate {
        let both = |a, b, assets: usize| duration([a, b, 0.0], [1.0; 3], assets as u64);
        let unfinished = self.unfinished.len();
        let remaining = both(download.left, local.remaining, unfinished);
        let before = both(download.left_before, local.remaining + local.fresh, unfinished);
        let done = both(download.done, local.done, self.counts.total);
        Estimate { done, fresh: before - remaining, remaining }
    }

    /// Of the assets that have been weighed.
    fn estimate(&mut self, speeds: &Speeds, jobs: &[RunningJob]) -> Estimate {
        let threads = self.threads(speeds);
        // The last few assets can't use every worker.
        let threads_left = threads.min(self.unfinished.len().max(1) as f64);
        let weighing = self.weighing_ns.saturating_sub(UNSEEN_WEIGHING_NS) as f64;
        let mut total = Estimate { done: weighing / threads, ..Estimate::default() };
        for (class, sums) in (0..).zip(&mut self.by_class) {
            let ratio = speeds.costs.ratio(class);
            let own_jobs = jobs.iter().filter(|job| job.class == class);
            let (mut done, mut remaining) = (sums.done.as_floats(), sums.remaining.as_floats());
            let assumed: f64 = own_jobs.map(|job| job.assumed_ns(speeds.costs)).sum();
            done[Step::Decode as usize] += assumed;
            remaining[Step::Decode as usize] -= assumed;
            let fresh = [0, 1, 2].map(|step| (done[step] - sums.sampled[step]).max(0.0));
            sums.sampled = [0, 1, 2].map(|step| sums.sampled[step] + fresh[step]);

            let reading = if speeds.costs.is_cached(class) { 0.0 } else { speeds.nanos_per_byte };
            let time = |more: [f64; 3], threads: f64, assets: u64| {
                let work = [0, 1, 2].map(|step| remaining[step] + more[step]);
                duration(work, [reading, ratio / threads, speeds.upload_ratio], assets)
            };
            let left = time([0.0; 3], threads_left, sums.unfinished);
            total.done += time(done, threads, sums.members) - time([0.0; 3], threads, sums.members);
            total.fresh += time(fresh, threads_left, sums.unfinished) - left;
            total.remaining += left;
        }
        // No other worker can shorten a long job, such as a song among sprites.
        let longest = jobs.iter().map(|job| job.nanos_left(speeds.costs));
        Estimate { remaining: longest.fold(total.remaining, f64::max), ..total }
    }

    /// The time for work that is foreseen in some way, and for what is only guessed at.
    fn undiscovered(&self, speeds: &Speeds, weighed_ns: f64) -> (f64, f64) {
        let (reserve, threads) = (self.discovery.reserve(), speeds.threads.max(1) as f64);
        // The files that are yet to be found are taken to be remote as often as the known ones.
        let DownloadTotals { done, left, .. } = self.downloads.totals();
        let to_download = (done + left) as f64;
        let remote_share = (to_download / self.counts.bytes_total.max(1) as f64).min(1.0);
        let per_byte = speeds.nanos_per_byte.max(speeds.nanos_per_download_byte * remote_share);
        let time = |work, decode_ratio: f64| {
            duration(work, [per_byte, decode_ratio / threads, speeds.upload_ratio], u64::MAX)
        };
        let usual = (weighed_ns + USUAL_ASSETS * USUAL_ASSET_NS / threads)
            / (self.weighed as f64 + USUAL_ASSETS);
        let foreseen = self.unweighed as f64 * usual
            + time(reserve.forecast, 1.0)
            + time(reserve.extrapolated, speeds.costs.overall_ratio());
        let bytes = reserve.guessed_bytes;
        let guessed = time([bytes, bytes * USUAL_NS_PER_BYTE as f64, 0.0], 1.0);
        let (round_trips, unknown) = self.downloads.unknown_ns(self.unweighed);
        (foreseen + round_trips, guessed + unknown)
    }

    fn threads(&self, speeds: &Speeds) -> f64 {
        speeds.threads.min((self.weighed + self.unweighed) as usize).max(1) as f64
    }

    fn index(&mut self, number: u32, id: AssetId, before: &Contribution, after: &Contribution) {
        let lists = [
            (&mut self.unfinished, !before.is_finished, !after.is_finished),
            (&mut self.failed, before.has_failed, after.has_failed),
        ];
        for (list, was_in, is_in) in lists {
            match (was_in, is_in) {
                (false, true) => _ = list.insert(number, id),
                (true, false) => _ = list.remove(&number),
                _ => {}
            }
        }
    }

    /// `op` adds the asset or takes it away.
    fn apply(&mut self, asset: &Contribution, op: impl Fn(u64, u64) -> u64 + Copy) {
        self.unweighed = op(self.unweighed, (!asset.is_finished && !asset.is_weighed()).into());
        let counts = &mut self.counts;
        counts.finished = op(counts.finished as u64, asset.is_finished.into()) as usize;
        counts.failed = op(counts.failed as u64, asset.has_failed.into()) as usize;
        counts.cache_hits = op(counts.cache_hits as u64, asset.is_cache_hit.into()) as usize;
        counts.bytes_total = op(counts.bytes_total, asset.expected[Step::Read]);
        counts.bytes_read = op(counts.bytes_read, asset.done[Step::Read]);
        counts.bytes_resident = op(counts.bytes_resident, asset.resident);
        self.downloads.apply(asset.download, op);
        self.discovery.apply(asset, op);

        let class = usize::from(asset.class);
        if self.by_class.len() <= class {
            self.by_class.resize(class + 1, Sums::default());
        }
        let sums = &mut self.by_class[class];
        sums.members = op(sums.members, 1);
        sums.unfinished = op(sums.unfinished, (!asset.is_finished).into());
        sums.remaining = sums.remaining.zip(asset.expected.less(asset.behind()), op);
    }
}

/// Across many assets the steps run side by side, and the slowest sets the pace. A lone asset goes
/// through them in turn.
fn duration(work: [f64; 3], rates: [f64; 3], assets: u64) -> f64 {
    let steps = [0, 1, 2].map(|step| work[step] * rates[step]);
    let slowest = steps.into_iter().fold(0.0, f64::max);
    slowest + (steps.iter().sum::<f64>() - slowest) / assets.max(1) as f64
}

/// A guess at what the first jobs of a run have done, before any has been timed.
fn untimed_work(speeds: &Speeds, jobs: &[RunningJob], threads: f64) -> f64 {
    let guess = |job: &RunningJob| {
        let whole = job.expected_ns as f64 * speeds.costs.ratio(job.class);
        let elapsed = job.elapsed.as_nanos() as f64;
        whole * UNTIMED_SHARE * elapsed / (elapsed + whole / 2.0)
    };
    let is_untimed =
        |job: &&RunningJob| job.reported_ns == 0 && !speeds.costs.is_measured(job.class);
    jobs.iter().filter(is_untimed).map(guess).sum::<f64>() / threads
}
