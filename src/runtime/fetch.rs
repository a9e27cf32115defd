//! Waits for a plan's assets, under the timeout.

use std::rc::Rc;
use std::time::Duration;

use greenroom_loader::{Batch, Error as AssetError, Priority, Progress};

use super::listing::Listing;
use super::store::SceneStore;
use crate::loading::StallClock;
use crate::scene::{Instance, ListedAsset, Placement, Plan, SceneError};
use crate::time::duration;

/// A log of thousands of equal failures helps nobody. The report has them all.
const MOST_FAILURES_LOGGED: usize = 20;
/// So that a failure doesn't make a frame walk all of a huge level.
const SEARCHED_AT_ONCE: usize = 4096;

pub(super) struct Fetch {
    pub plan: Rc<Plan>,
    /// Taken when the scenes are built.
    pub listing: Listing,
    pub batch: Rc<Batch>,
    pub progress: Progress,
    pub has_stalled: bool,
    stall: StallClock,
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
        Self { plan, listing, batch, progress, has_stalled, stall, failures_checked, search }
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
        if self.progress.is_done()
            || !self.stall.has_run_out(self.progress.advances, elapsed, limit)
        {
            return;
        }
        let pending = self.batch.pending();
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
        self.listing.first_error(part, ListedAsset::fatal_error)
    }

    /// Call this once, when every asset has finished.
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
