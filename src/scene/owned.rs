//! What belongs to one scene, and ends when it exits.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::time::Duration;

use glam::Vec3;

use super::coroutine::Routines;
use super::exit::Exits;
use super::listed_asset::WeakClaim;
use super::regions::Streams;
#[cfg(feature = "world")]
use super::world::{Systems, World};
use crate::input::Bindings;
use crate::stack::Id;

#[derive(Default)]
pub(crate) struct Owned {
    pub id: Id,
    pub name: String,
    pub age: Cell<Duration>,
    pub pause_flag: Cell<bool>,
    pub coroutines: Routines,
    pub tweens: Routines,
    pub bindings: RefCell<Bindings>,
    /// `None` until the scene has said.
    pub viewpoints: RefCell<Option<Vec<Vec3>>>,
    pub exits: RefCell<Exits>,
    pub streams: Streams,
    #[cfg(feature = "world")]
    pub world: RefCell<World>,
    #[cfg(feature = "world")]
    pub systems: Systems,
    assets: RefCell<Vec<Box<dyn WeakClaim>>>,
}

impl Owned {
    pub fn new(id: Id, name: String) -> Self {
        Self { id, name, ..Self::default() }
    }

    pub fn note_asset(&self, asset: Box<dyn WeakClaim>) {
        let mut assets = self.assets.borrow_mut();
        if assets.len() == assets.capacity() {
            assets.retain(|asset| asset.claim().is_some());
            let room = assets.len();
            assets.reserve(room);
        }
        assets.push(asset);
    }

    /// Claims on the assets that the scene asked for and still has.
    pub fn claim_assets(&self) -> Vec<Box<dyn Any>> {
        let regions = self.streams.sets().into_iter().map(|set| Box::new(set.batches()) as _);
        self.assets.borrow().iter().filter_map(|asset| asset.claim()).chain(regions).collect()
    }

    /// Brings its regions in line with its viewpoints, which have had `seconds` to move.
    pub fn follow_viewpoints(&self, seconds: f32) {
        for set in self.streams.sets() {
            set.follow(self.viewpoints.borrow().clone().unwrap_or_default(), seconds);
        }
    }

    pub fn end(&self) {
        self.coroutines.end();
        self.tweens.end();
        self.bindings.take();
        self.viewpoints.take();
        self.exits.take();
        self.streams.end();
        #[cfg(feature = "world")]
        {
            self.systems.take();
            self.world.take();
        }
    }
}
