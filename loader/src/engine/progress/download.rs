//! What downloads add to a batch's bar: their bytes, and the round trips before those.

use std::time::Duration;

/// The room that is left while a server has yet to say how large the files are.
const UNKNOWN_NS: f64 = 2e9;
/// Meanwhile the bar approaches this, and is half way there after the second. Loads of a few seconds spend
/// about twice that share on their first round trips.
const MOST_GUESSED: f64 = 0.03;
const USUAL_WAIT: Duration = Duration::from_millis(60);
/// More of one wait is an outage, and no work done.
const LONGEST_WAIT: Duration = Duration::from_millis(500);

/// What one asset or a batch downloads.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct DownloadTotals {
    pub done: u64,
    pub left: u64,
    /// The assets that wait for the network.
    pub waiting: u64,
}

#[derive(Default)]
pub(super) struct BatchDownloads {
    totals: DownloadTotals,
    /// The members that are known to have bytes to download, or to have had.
    files: u64,
    /// Since the batch began.
    bytes: u64,
    /// `files` and `bytes` at the last sample.
    sampled: (u64, u64),
    /// When either last rose, up to the first byte.
    last_news: Duration,
    /// The time between the first and the last file's size. In a folder, each takes a request.
    lookups: Duration,
    /// The waits before and after those.
    lead_in: Duration,
}

/// In nanoseconds.
pub(super) struct DownloadTime {
    pub done: f64,
    /// What was left at the last sample, as far as bytes have come since.
    pub left_before: f64,
    pub left: f64,
    /// The wait for the first byte, which counts as done once the speed can be trusted.
    pub lead_in: f64,
}

impl DownloadTotals {
    fn has_bytes(self) -> bool {
        self.done + self.left > 0
    }
}

impl BatchDownloads {
    pub fn totals(&self) -> DownloadTotals {
        self.totals
    }

    pub fn is_waiting(&self) -> bool {
        self.totals.waiting > 0
    }

    /// `op` adds the asset or takes it away.
    pub fn apply(&mut self, asset: DownloadTotals, op: impl Fn(u64, u64) -> u64) {
        let DownloadTotals { done, left, waiting } = self.totals;
        let (done, left) = (op(done, asset.done), op(left, asset.left));
        self.totals = DownloadTotals { done, left, waiting: op(waiting, asset.waiting) };
        self.files = op(self.files, asset.has_bytes().into());
    }

    pub fn note_change(&mut self, before: DownloadTotals, after: DownloadTotals) {
        self.bytes += after.done.saturating_sub(before.done);
    }

    /// `elapsed` is the batch's age.
    pub fn sample(&mut self, nanos_per_byte: f64, elapsed: Duration) -> DownloadTime {
        let (files, bytes) = std::mem::replace(&mut self.sampled, (self.files, self.bytes));
        if bytes == 0 && (self.files > files || self.bytes > 0) {
            let wait = elapsed.saturating_sub(std::mem::replace(&mut self.last_news, elapsed));
            let is_lookup = files > 0 && self.bytes == 0;
            *(if is_lookup { &mut self.lookups } else { &mut self.lead_in }) +=
                wait.min(LONGEST_WAIT);
        }
        // Fetching a file takes a round trip too, however small it is.
        let round_trips = self.nanos_per_lookup() * self.totals.waiting as f64;
        let left = |bytes: u64| (bytes as f64 * nanos_per_byte).max(round_trips);
        let flowing = self.bytes as f64 * nanos_per_byte;
        DownloadTime {
            lead_in: (self.lead_in.as_nanos() as f64).min(2.0 * flowing),
            done: flowing + self.lookups.as_nanos() as f64,
            left_before: left(self.totals.left + (self.bytes - bytes)),
            left: left(self.totals.left),
        }
    }

    /// For assets that have not been weighed: the time that their round trips will take, and a guess.
    pub fn unknown_ns(&self, unweighed: u64) -> (f64, f64) {
        match unweighed > 0 && self.is_waiting() {
            true => {
                let unknown_share = unweighed as f64 / (unweighed + self.files) as f64;
                (2.0 * self.nanos_per_lookup() * unweighed as f64, UNKNOWN_NS * unknown_share)
            }
            false => (0.0, 0.0),
        }
    }

    /// The least that the bar shows while the first round trips are under way.
    pub fn guessed_fraction(&self, elapsed: Duration) -> f64 {
        let share = elapsed.div_duration_f64(elapsed + USUAL_WAIT);
        if self.is_waiting() && self.bytes == 0 { MOST_GUESSED * share } else { 0.0 }
    }

    fn nanos_per_lookup(&self) -> f64 {
        self.lookups.as_nanos() as f64 / self.files.max(1) as f64
    }
}
