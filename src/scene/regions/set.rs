//! Joins a set's layout, viewpoints and regions to the preload table.
//!
//! Recipes, builders and the regions' own `Drop` are the game's code, and run while nothing is borrowed.

use std::cell::{Cell, Ref, RefCell, RefMut};
use std::fmt::Debug;
use std::hash::Hash;
use std::rc::{Rc, Weak};

use glam::Vec3;
use greenroom_loader::{Batch, Priority};

use super::active::{ActiveRegions, Review, Stage};
use super::layout::Layout;
use super::motion::Motion;
use super::{RegionError, RegionEvent, RegionMap, RegionState, Stream};
use crate::residency::Key;
use crate::scene::owned::Owned;
use crate::scene::{Got, ListedAsset, Need, Recipe, SharedState};

type List<K, T> = dyn Fn(&mut Need, &K) -> Recipe<T>;

pub(super) struct RegionSet<K, T> {
    recipe: Box<List<K, T>>,
    layout: RefCell<Layout<K>>,
    has_new_regions: Cell<bool>,
    motion: RefCell<Motion>,
    active: RefCell<ActiveRegions<K, T>>,
    /// The runtime and the scene that stream it, if any do.
    shared: RefCell<Weak<SharedState>>,
    owner: RefCell<Weak<Owned>>,
    itself: Weak<dyn Stream>,
}

impl<K: Clone + Eq + Hash + Debug + 'static, T: 'static> RegionSet<K, T> {
    pub fn new(
        layout: Layout<K>,
        radius: f32,
        recipe: Box<List<K, T>>,
    ) -> Result<Rc<Self>, RegionError> {
        if !(0.0..f32::INFINITY).contains(&radius) {
            return Err(RegionError::BadSize);
        }
        Ok(Rc::new_cyclic(|itself: &Weak<Self>| Self {
            recipe,
            layout: layout.into(),
            has_new_regions: false.into(),
            motion: Motion::new(radius).into(),
            active: ActiveRegions::new().into(),
            shared: RefCell::default(),
            owner: RefCell::default(),
            itself: itself.clone(),
        }))
    }

    pub fn motion(&self) -> RefMut<'_, Motion> {
        self.motion.borrow_mut()
    }

    pub fn active(&self) -> Ref<'_, ActiveRegions<K, T>> {
        self.active.borrow()
    }

    pub fn attach(&self, shared: &Rc<SharedState>, owner: &Rc<Owned>) {
        if self.owner.borrow().as_ptr() != Rc::as_ptr(owner) {
            self.detach();
            self.shared.replace(Rc::downgrade(shared));
            self.owner.replace(Rc::downgrade(owner));
            owner.streams.add(self.itself.clone());
        }
    }

    pub fn add(&self, key: K, corners: [Vec3; 2]) -> Result<(), RegionError> {
        self.has_new_regions.set(true);
        self.layout.borrow_mut().add(key, corners)
    }

    pub fn remove(&self, key: &K) -> bool {
        let was_there = self.layout.borrow_mut().remove(key);
        let slot = self.active().slot_of(key).filter(|_| was_there);
        self.let_go(slot);
        was_there
    }

    pub fn state(&self, key: &K) -> RegionState {
        self.active().slot_of(key).map_or(RegionState::OutOfRange, |slot| self.state_of(slot))
    }

    pub fn take_events(&self) -> Vec<RegionEvent<K>> {
        self.active.borrow_mut().take_events()
    }

    fn state_of(&self, slot: Key) -> RegionState {
        let lacks_room =
            || self.shared().is_some_and(|it| it.view.preloads.borrow().lacks_room(slot));
        match self.active().get(slot).map(|region| &region.stage) {
            None => RegionState::OutOfRange,
            Some(Stage::Ready(_)) => RegionState::Ready,
            Some(Stage::Failed(_)) => RegionState::Failed,
            Some(_) if lacks_room() => RegionState::OverBudget,
            Some(Stage::Queued) => RegionState::Queued,
            Some(Stage::Loading(..)) => RegionState::Loading,
        }
    }

    fn scan(&self) {
        let Some(shared) = self.shared() else { return };
        self.motion().note_scan();
        self.take_in_near(&shared);
        self.let_go(self.review(&shared));
    }

    fn take_in_near(&self, shared: &SharedState) {
        let (motion, layout) = (self.motion.borrow(), self.layout.borrow());
        let (mut active, mut table) = (self.active.borrow_mut(), shared.view.preloads.borrow_mut());
        for (key, bounds) in
            motion.centers().flat_map(|center| layout.near(center, motion.radius()))
        {
            if active.slot_of(&key).is_none() {
                let slot = table.insert_region(self.itself.clone(), motion.rank(&bounds));
                active.insert(slot, key, bounds);
            }
        }
    }

    /// Ranks those that stay, and gives those that are out of range.
    fn review(&self, shared: &SharedState) -> Vec<Key> {
        let (mut table, mut leaving) = (shared.view.preloads.borrow_mut(), Vec::new());
        for (slot, review) in self.active.borrow_mut().review(&self.motion.borrow()) {
            match review {
                Review::Leaves => leaving.push(slot),
                Review::Stays { rank, is_unpinned } => {
                    table.set_rank(slot, rank);
                    if is_unpinned {
                        table.set_pinned(slot, false);
                    }
                }
            }
        }
        leaving
    }

    fn let_go(&self, slots: impl IntoIterator<Item = Key>) {
        for slot in slots {
            self.shared().inspect(|shared| shared.view.preloads.borrow_mut().remove(slot));
            let stage = self.active.borrow_mut().remove(slot);
            drop(stage);
        }
    }

    fn set_stage(&self, slot: Key, stage: Stage<T>) -> Option<Stage<T>> {
        self.active.borrow_mut().set_stage(slot, stage)
    }

    /// No further than the radius. The nearest come first.
    fn slots_within(&self, distance: f32) -> Vec<Key> {
        if !self.motion.borrow().has_scanned(distance) {
            self.scan();
        }
        let (active, motion) = (self.active(), self.motion.borrow());
        let distance_of = |slot| Some((motion.distance(&active.get(slot)?.bounds), slot));
        let mut near = Vec::from_iter(active.slots().into_iter().filter_map(distance_of));
        near.retain(|(own, _)| *own <= distance.max(0.0).min(motion.radius()));
        near.sort_by(|(a, _), (b, _)| a.total_cmp(b));
        near.into_iter().map(|(_, slot)| slot).collect()
    }

    fn is_finished(&self, slot: Key) -> bool {
        self.active().get(slot).is_none_or(|region| region.stage.is_finished())
    }

    fn key_of(&self, slot: Key) -> Option<K> {
        self.active().get(slot).map(|region| region.key.clone())
    }

    /// Runs the first half of a region's recipe, into a parked batch.
    fn list(&self, shared: &SharedState, key: &K) -> (Batch, Recipe<T>, Vec<ListedAsset>) {
        let batch = shared.loader.batch(Priority::Parked).named(self.describe(key));
        let mut need = Need { batch: &batch, services: &shared.services, assets: Vec::new() };
        let recipe = (self.recipe)(&mut need, key);
        let assets = need.assets;
        (batch, recipe, assets)
    }

    fn describe(&self, key: &K) -> String {
        let scene = self.owner.borrow().upgrade().map(|owner| owner.name.clone());
        format!("region {key:?} of `{}`", scene.unwrap_or_default())
    }
}

impl<K: Clone + Eq + Hash + Debug + 'static, T: 'static> Stream for RegionSet<K, T> {
    fn follow(&self, viewpoints: Vec<Vec3>, seconds: f32) {
        if self.motion().advance(&viewpoints, seconds) | self.has_new_regions.take() {
            self.scan();
        }
    }

    fn start(&self, slot: Key) {
        let Some((shared, key)) = self.shared().zip(self.key_of(slot)) else { return };
        let (batch, recipe, assets) = self.list(&shared, &key);
        if self.set_stage(slot, Stage::Loading(recipe, assets)).is_some() {
            shared.view.preloads.borrow_mut().set_batch(slot, Some(batch));
        }
    }

    fn build(&self, slot: Key) {
        let Some((shared, key)) = self.shared().zip(self.key_of(slot)) else { return };
        let Some(Stage::Loading(recipe, assets)) = self.set_stage(slot, Stage::Queued) else {
            return;
        };
        // Another thread may have retried one.
        if assets.iter().filter(|asset| !asset.settle()).count() > 0 {
            self.set_stage(slot, Stage::Loading(recipe, assets));
            return;
        }
        shared.view.preloads.borrow_mut().mark_built(slot);
        let stage = match build(&shared, recipe, &assets) {
            Ok(value) => Stage::Ready(Rc::new(value)),
            Err(error) => {
                log::warn!("{} can't be built: {error}", self.describe(&key));
                Stage::Failed(error)
            }
        };
        self.set_stage(slot, stage);
    }

    fn unload(&self, slot: Key) {
        self.set_stage(slot, Stage::Queued);
    }

    fn is_finished_within(&self, distance: f32) -> bool {
        self.slots_within(distance).into_iter().all(|slot| self.is_finished(slot))
    }

    fn require(&self, distance: f32) -> Vec<Rc<Batch>> {
        let Some(shared) = self.shared() else { return Vec::new() };
        let (table, mut batches) = (&shared.view.preloads, Vec::new());
        for slot in self.slots_within(distance) {
            self.active.borrow_mut().pin(slot, distance.max(0.0));
            table.borrow_mut().set_pinned(slot, true);
            if table.borrow().batch(slot).is_none() {
                self.start(slot);
            }
            batches.extend(table.borrow().batch(slot).filter(|_| !self.is_finished(slot)));
        }
        batches
    }

    fn batches(&self) -> Vec<Rc<Batch>> {
        let batch = |slot| self.shared()?.view.preloads.borrow().batch(slot);
        self.active().slots().into_iter().filter_map(batch).collect()
    }

    #[cfg(all(feature = "tools", not(target_family = "wasm")))]
    fn build_each(&self) -> Vec<(String, RegionError)> {
        let (Some(shared), keys) = (self.shared(), self.layout.borrow().keys()) else {
            return Vec::new();
        };
        // The one before is kept meanwhile, for the assets that neighbours share.
        let mut previous = None;
        let failures = |key: K| {
            let (batch, recipe, assets) = self.list(&shared, &key);
            batch.set_priority(Priority::High);
            while !assets.iter().all(|asset| asset.settle()) {
                batch.wait();
            }
            let of_assets = batch.failures().into_iter().map(RegionError::Asset);
            previous.replace(batch);
            let errors = of_assets.chain(build(&shared, recipe, &assets).err());
            Vec::from_iter(errors.map(|error| (self.describe(&key), error)))
        };
        keys.into_iter().flat_map(failures).collect()
    }

    fn map(&self) -> RegionMap {
        let describe = |slot| Some((self.active().get(slot)?.bounds, self.state_of(slot)));
        let regions = self.active().slots().into_iter().filter_map(describe).collect();
        RegionMap { regions, viewpoints: self.motion.borrow().positions().collect() }
    }

    fn detach(&self) {
        let slots = self.active().slots();
        self.let_go(slots);
        self.motion().advance(&[], 0.0);
        self.motion().note_scan();
        self.shared.take();
        self.owner.take().upgrade().inspect(|owner| owner.streams.remove(&self.itself));
    }
}

fn build<T>(
    shared: &SharedState,
    recipe: Recipe<T>,
    assets: &[ListedAsset],
) -> Result<T, RegionError> {
    if let Some(error) = assets.iter().find_map(|asset| asset.fatal_error()) {
        return Err(RegionError::Asset(error));
    }
    assets
        .iter()
        .filter_map(|asset| asset.unexpected_error())
        .for_each(|error| log::warn!("{error}"));
    let mut got = Got { gpu: &shared.gpu, services: &shared.services };
    recipe.0(&mut got).map_err(|cause| RegionError::Build(cause.into()))
}

impl<K, T> RegionSet<K, T> {
    fn shared(&self) -> Option<Rc<SharedState>> {
        self.shared.borrow().upgrade()
    }
}

impl<K, T> Drop for RegionSet<K, T> {
    fn drop(&mut self) {
        if let Some(shared) = self.shared() {
            let mut table = shared.view.preloads.borrow_mut();
            self.active.get_mut().slots().into_iter().for_each(|slot| table.remove(slot));
        }
    }
}
