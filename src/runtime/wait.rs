//! Waits for a batch, under the timeout.

use std::rc::Rc;
use std::time::Duration;

use greenroom_loader::{Batch, Error as AssetError, Progress};

use crate::loading::StallClock;
use crate::scene::HasBatch;
use crate::time::duration;

/// A log of thousands of equal failures helps nobody. The report has them all.
const MOST_FAILURES_LOGGED: usize = 20;

pub(super) struct Wait {
    /// Of the scene that waits.
    name: String,
    owner: Rc<dyn HasBatch>,
    progress: Progress,
    has_stalled: bool,
    stall: StallClock,
    /// It has stalled, and the list of what for was out of date.
    gives_up_next: bool,
}

impl Wait {
    pub fn new(name: String, owner: Rc<dyn HasBatch>) -> Self {
        let (progress, stall) = (owner.batch().progress(), StallClock::default());
        Self { name, owner, progress, has_stalled: false, stall, gives_up_next: false }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn owner(&self) -> &Rc<dyn HasBatch> {
        &self.owner
    }

    pub fn batch(&self) -> &Batch {
        self.owner.batch()
    }

    /// As of the last sample.
    pub fn progress(&self) -> &Progress {
        &self.progress
    }

    pub fn has_stalled(&self) -> bool {
        self.has_stalled
    }

    pub fn sample(&mut self) {
        self.progress = self.batch().progress();
    }

    /// Call this once a frame. After a stall it stops waiting for the assets that wait for no other.
    pub fn watch(&mut self, elapsed: Duration, timeout: f32) {
        self.sample();
        let Some(timeout) = Some(duration(timeout)).filter(|timeout| !timeout.is_zero()) else {
            return;
        };
        let limit = timeout.max(self.progress.allowance);
        let elapsed = if self.progress.waits_for_core { Duration::ZERO } else { elapsed };
        let is_overdue = std::mem::take(&mut self.gives_up_next);
        if self.progress.is_done()
            || !(is_overdue || self.stall.has_run_out(self.progress.advances, elapsed, limit))
        {
            return;
        }
        // Where a worker is in the way, the answer comes by the next frame.
        let pending = self.batch().pending();
        if !is_overdue && pending.len() != self.progress.total - self.progress.finished {
            self.gives_up_next = true;
            return;
        }
        let missing: String =
            pending.iter().map(|one| format!("\n  {} ({})", one.path, one.stage)).collect();
        log::warn!(
            "`{}` made no progress for {limit:.1?}, and goes on without:{missing}",
            self.name
        );
        self.batch().give_up();
        self.has_stalled = true;
        self.sample();
    }

    pub fn log_failures(&self) -> Vec<AssetError> {
        let failures = if self.progress.failed > 0 { self.batch().failures() } else { Vec::new() };
        failures.iter().take(MOST_FAILURES_LOGGED).for_each(|error| log::warn!("{error}"));
        if failures.len() > MOST_FAILURES_LOGGED {
            log::warn!(
                "{} more assets of `{}` failed",
                failures.len() - MOST_FAILURES_LOGGED,
                self.name
            );
        }
        failures
    }
}
