//! What the runtime sees of a scene's regions, whatever their types.

use std::cell::RefCell;
use std::rc::{Rc, Weak};

use glam::Vec3;
use greenroom_loader::Batch;

use super::{Bounds, RegionState};
use crate::residency::Key;

/// A set of regions. Each that is in range has a key in the preload table, called its slot.
pub(crate) trait Stream {
    /// Takes in the regions that have come into range, and lets go of those that have left it.
    fn follow(&self, viewpoints: Vec<Vec3>, seconds: f32);
    /// Lists the region's assets in a parked batch.
    fn start(&self, slot: Key);
    /// Call this once its batch is done.
    fn build(&self, slot: Key);
    /// Drops what was made of an evicted region.
    fn unload(&self, slot: Key);
    /// Whether every region within `distance` of a viewpoint is ready or has failed.
    fn is_finished_within(&self, distance: f32) -> bool;
    /// Pins those regions, and gives the batches of the unfinished ones.
    fn require(&self, distance: f32) -> Vec<Rc<Batch>>;
    /// Of all that have started.
    fn batches(&self) -> Vec<Rc<Batch>>;
    /// Loads, builds and drops every region in turn, and gives all their errors. It blocks.
    #[cfg(all(feature = "tools", not(target_family = "wasm")))]
    fn build_each(&self) -> Vec<(String, super::RegionError)>;
    fn map(&self) -> RegionMap;
    /// Lets go of every region, until it is streamed again.
    fn detach(&self);
}

/// A set's regions in range, for the overlay.
#[derive(Debug, Default)]
pub(crate) struct RegionMap {
    pub regions: Vec<(Bounds, RegionState)>,
    pub viewpoints: Vec<Vec3>,
}

/// The sets that one scene streams. The game owns them.
#[derive(Default)]
pub(crate) struct Streams(RefCell<Vec<Weak<dyn Stream>>>);

impl Streams {
    pub fn add(&self, set: Weak<dyn Stream>) {
        self.0.borrow_mut().push(set);
    }

    pub fn remove(&self, set: &Weak<dyn Stream>) {
        self.0.borrow_mut().retain(|other| !other.ptr_eq(set));
    }

    pub fn sets(&self) -> Vec<Rc<dyn Stream>> {
        self.0.borrow_mut().retain(|set| set.strong_count() > 0);
        self.0.borrow().iter().filter_map(Weak::upgrade).collect()
    }

    pub fn end(&self) {
        self.sets().iter().for_each(|set| set.detach());
    }
}
