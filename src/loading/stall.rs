//! Tells a stalled load from a slow one.

use std::time::Duration;

#[derive(Default)]
pub(crate) struct StallClock {
    advances: Option<u64>,
    silence: Duration,
}

impl StallClock {
    /// Returns true, and starts again, once `advances` has stood still for `limit`.
    pub fn has_run_out(&mut self, advances: u64, elapsed: Duration, limit: Duration) -> bool {
        if self.advances.replace(advances) != Some(advances) {
            self.silence = Duration::ZERO;
            return false;
        }
        self.silence = self.silence.saturating_add(elapsed);
        let has_run_out = self.silence >= limit;
        if has_run_out {
            self.silence = Duration::ZERO;
        }
        has_run_out
    }
}
