//! Learns how fast a shared device is: the source, or the way to the GPU.

use std::time::Duration;

/// Older work fades, because speed changes with what is cached and with the frame's budget.
const MEMORY_UNITS: f64 = 32e6;
const MEMORY_NS: f64 = 1e9;
/// The estimate starts as if this much had been done at the assumed speed.
const PRIOR_UNITS: f64 = 65_536.0;
/// After such a pause, the past counts for no more than the prior did.
const STALE_AFTER: Duration = Duration::from_millis(250);

/// The time during which anyone used the device, over the work that they got done.
pub(super) struct Meter {
    users: usize,
    counted_until: Duration,
    busy_ns: f64,
    units: f64,
}

impl Meter {
    pub fn assuming(nanos_per_unit: f64) -> Self {
        let busy_ns = PRIOR_UNITS * nanos_per_unit;
        Self { users: 0, counted_until: Duration::ZERO, busy_ns, units: PRIOR_UNITS }
    }

    pub fn begin(&mut self, now: Duration) {
        if self.users == 0 {
            if now.saturating_sub(self.counted_until) > STALE_AFTER {
                self.fade(PRIOR_UNITS / self.units);
            }
            self.counted_until = now;
        }
        self.users += 1;
    }

    pub fn advance(&mut self, units: u64, now: Duration) {
        self.busy_ns += now.saturating_sub(self.counted_until).as_nanos() as f64;
        self.counted_until = self.counted_until.max(now);
        self.units += units as f64;
        self.fade((MEMORY_UNITS / self.units).min(MEMORY_NS / self.busy_ns));
    }

    /// Leaves the time until `now` out of the count.
    pub fn skip_to(&mut self, now: Duration) {
        self.counted_until = self.counted_until.max(now);
    }

    pub fn end(&mut self) {
        self.users -= 1;
    }

    pub fn nanos_per_unit(&self) -> f64 {
        self.busy_ns / self.units
    }

    fn fade(&mut self, factor: f64) {
        let factor = factor.max(1.0 / self.units).min(1.0);
        self.busy_ns *= factor;
        self.units *= factor;
    }
}
