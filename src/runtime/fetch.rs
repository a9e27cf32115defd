//! Waits for a plan's assets, under the timeout.

use std::rc::Rc;
use std::time::Duration;

use greenroom_loader::{Batch, Error as AssetError, Priority, Progress};

use super::listing::Listing;
use super::store::SceneStore;
use crate::loading::StallClock;
use crate::scene::{Instance, Placement, Plan, SceneError};
use crate::time::duration;

/// A log of thousands of equal failures helps nobody. The report has them all.
const MOST_FAILURES_LOGGED: usize = 20;
/// So that a failure doesn't make a frame walk all of a huge level.
const SEARCHED_AT_ONCE: usize = 4096;

pub(super) struct Fetch {
    plan: Rc<Plan>,
    /// Taken when the scenes are built.
    listing: Listing,
    batch: Rc<Batch>,
    progress: Progress,
    has_stalled: bool,
    stall: StallClock,
    /// It has stalled, and the list of what for was out of date.
    gives_up_next: bool,
    failures_checked: usize,
    /// Where in the listing the search for a fatal one goes on.
    search: Option<usize>,
}

impl Fetch {
    pub fn begin(
        store: &SceneStore,
        plan: Rc<Plan>,
        placement: Placement,
        priority: Priority,
    ) -> Self {
        let requester = format!("scene `{}`", plan.name());
        let (listing, batch) = Listing::start(store, &plan, placement, requester, priority);
        let (progress, batch) = (batch.progress(), Rc::new(batch));
        let stall = StallClock::default();
        let (has_stalled, failures_checked, search) = (false, 0, None);
        Self {
            plan,
            listing,
            batch,
            progress,
            has_stalled,
            stall,
            gives_up_next: false,
            failures_checked,
            search,
        }
    }

    pub fn plan(&self) -> &Rc<Plan> {
        &self.plan
    }

    pub fn batch(&self) -> &Rc<Batch> {
        &self.batch
    }

    /// As of the last sample.
    pub fn progress(&self) -> &Progress {
        &self.progress
    }

    pub fn has_stalled(&self) -> bool {
        self.has_stalled
    }

    /// The layers that need no building.
    pub fn built_layers(&self) -> impl Iterator<Item = &Rc<Instance>> {
        self.listing.built_layers()
    }

    pub fn sample(&mut self) {
        self.progress = self.batch.progress();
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
        let pending = self.batch.pending();
        if !is_overdue && pending.len() != self.progress.total - self.progress.finished {
            self.gives_up_next = true;
            return;
        }
        let missing: String =
            pending.iter().map(|one| format!("\n  {} ({})", one.path, one.stage)).collect();
        log::warn!(
            "`{}` made no progress for {limit:.1?}, and goes on without:{missing}",
            self.plan.name()
        );
        self.batch.give_up();
        self.has_stalled = true;
        self.sample();
    }

    /// Why the scenes can't be built, as soon as that is known.
    pub fn fatal_error(&mut self) -> Option<SceneError> {
        if self.search.is_none() && self.failures_checked != self.progress.failed {
            (self.failures_checked, self.search) = (self.progress.failed, Some(0));
        }
        let part = self.search.map(|start| start..start + SEARCHED_AT_ONCE)?;
        self.search = Some(part.end).filter(|end| *end < self.listing.len());
        self.listing.first_error(part, |asset| asset.fatal_error())
    }

    /// The first failure of an asset that is not optional, even if it has a placeholder.
    pub fn unexpected_error(&self) -> Option<SceneError> {
        self.listing.first_error(0..self.listing.len(), |asset| asset.unexpected_error())
    }

    /// Returns whether the scenes can be built now. That every asset had finished at the last sample
    /// is not enough, since another thread may have retried one. This walks all of them.
    pub fn settle(&self) -> bool {
        self.progress.is_done() && self.listing.settle()
    }

    /// Call this once, when [`settle`](Self::settle) has succeeded.
    pub fn build(&mut self, store: &mut SceneStore) -> Result<Vec<Rc<Instance>>, SceneError> {
        std::mem::take(&mut self.listing).build(store)
    }

    pub fn log_failures(&self) -> Vec<AssetError> {
        let failures = if self.progress.failed > 0 { self.batch.failures() } else { Vec::new() };
        failures.iter().take(MOST_FAILURES_LOGGED).for_each(|error| log::warn!("{error}"));
        if failures.len() > MOST_FAILURES_LOGGED {
            log::warn!(
                "{} more assets of `{}` failed",
                failures.len() - MOST_FAILURES_LOGGED,
                self.plan.name()
            );
        }
        failures
    }
}
