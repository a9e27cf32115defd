//! Waits for a plan's assets, and builds its scenes.

use std::ops::{Deref, DerefMut};
use std::rc::Rc;

use greenroom_loader::Priority;

use super::listing::Listing;
use super::store::SceneStore;
use super::wait::Wait;
use crate::scene::{Instance, Placement, Plan, SceneError};

/// So that a failure doesn't make a frame walk all of a huge level.
const SEARCHED_AT_ONCE: usize = 4096;

/// It derefs to its [`Wait`].
pub(super) struct Fetch {
    plan: Rc<Plan>,
    /// Taken when the scenes are built.
    listing: Listing,
    wait: Wait,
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
        let wait = Wait::new(plan.name().into(), Rc::new(batch));
        Self { plan, listing, wait, failures_checked: 0, search: None }
    }

    pub fn plan(&self) -> &Rc<Plan> {
        &self.plan
    }

    /// The layers that need no building.
    pub fn built_layers(&self) -> impl Iterator<Item = &Rc<Instance>> {
        self.listing.built_layers()
    }

    /// Why the scenes can't be built, as soon as that is known.
    pub fn fatal_error(&mut self) -> Option<SceneError> {
        if self.search.is_none() && self.failures_checked != self.progress().failed {
            (self.failures_checked, self.search) = (self.progress().failed, Some(0));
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
        self.progress().is_done() && self.listing.settle()
    }

    /// Call this once, when [`settle`](Self::settle) has succeeded.
    pub fn build(&mut self, store: &mut SceneStore) -> Result<Vec<Rc<Instance>>, SceneError> {
        std::mem::take(&mut self.listing).build(store)
    }
}

impl Deref for Fetch {
    type Target = Wait;

    fn deref(&self) -> &Wait {
        &self.wait
    }
}

impl DerefMut for Fetch {
    fn deref_mut(&mut self) -> &mut Wait {
        &mut self.wait
    }
}
