//! The limit on what preloads download.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use parking_lot::Mutex;

/// So much of a pause is made up for, which covers the round trip between two requests.
const SLACK: Duration = Duration::from_millis(200);

#[derive(Default)]
pub struct Bandwidth {
    /// 0 for no limit.
    bytes_per_second: AtomicU64,
    /// When the bytes so far will have been paid for. Only the downloader's thread locks it.
    busy_until: Mutex<Duration>,
}

impl Bandwidth {
    pub fn set_limit(&self, megabytes_per_second: Option<f64>) {
        let limit = megabytes_per_second.filter(|limit| limit.is_finite() && *limit > 0.0);
        self.bytes_per_second.store(limit.map_or(0, |limit| (limit * 1e6).ceil() as u64), Relaxed);
    }

    /// In bytes a second.
    pub(super) fn limit(&self) -> Option<u64> {
        Some(self.bytes_per_second.load(Relaxed)).filter(|limit| *limit > 0)
    }

    pub(super) fn spend(&self, bytes: usize, now: Duration) {
        let Some(limit) = self.limit() else { return };
        let mut busy_until = self.busy_until.lock();
        let time = Duration::from_secs_f64(bytes as f64 / limit as f64);
        *busy_until = (*busy_until).max(now.saturating_sub(SLACK)) + time;
    }

    /// How long until more may be taken.
    pub(super) fn debt(&self, now: Duration) -> Duration {
        let mut busy_until = self.busy_until.lock();
        if self.limit().is_none() {
            *busy_until = Duration::ZERO;
        }
        busy_until.saturating_sub(now)
    }
}
