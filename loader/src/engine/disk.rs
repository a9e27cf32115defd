//! Learns how fast the source is, so that reading gets its true share of the bar.

use std::time::Duration;

/// The estimate starts as if this much had been read, at the speed of a warm page cache.
const PRIOR_BYTES: f64 = 65_536.0;
const PRIOR_NS_PER_BYTE: f64 = 0.5;
/// Older reads fade, because a disk's speed changes with what is cached.
const MEMORY_BYTES: f64 = 32e6;
const MEMORY_NS: f64 = 1e9;
/// After such a pause, the past counts for no more than the prior did.
const STALE_AFTER: Duration = Duration::from_millis(250);

pub(crate) struct DiskMeter {
    reads: usize,
    counted_until: Duration,
    busy_ns: f64,
    bytes: f64,
}

impl Default for DiskMeter {
    fn default() -> Self {
        let busy_ns = PRIOR_BYTES * PRIOR_NS_PER_BYTE;
        Self { reads: 0, counted_until: Duration::ZERO, busy_ns, bytes: PRIOR_BYTES }
    }
}

impl DiskMeter {
    pub fn begin_read(&mut self, now: Duration) {
        if self.reads == 0 {
            if now.saturating_sub(self.counted_until) > STALE_AFTER {
                self.fade(PRIOR_BYTES / self.bytes);
            }
            self.counted_until = now;
        }
        self.reads += 1;
    }

    pub fn received(&mut self, bytes: u64, now: Duration) {
        self.busy_ns += now.saturating_sub(self.counted_until).as_nanos() as f64;
        self.counted_until = self.counted_until.max(now);
        self.bytes += bytes as f64;
        self.fade((MEMORY_BYTES / self.bytes).min(MEMORY_NS / self.busy_ns));
    }

    pub fn end_read(&mut self) {
        self.reads -= 1;
    }

    pub fn nanos_per_byte(&self) -> f64 {
        self.busy_ns / self.bytes
    }

    fn fade(&mut self, factor: f64) {
        let factor = factor.max(1.0 / self.bytes).min(1.0);
        self.busy_ns *= factor;
        self.bytes *= factor;
    }
}
