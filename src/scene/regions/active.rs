//! The regions that are in range: what has become of each, and what the scene has yet to hear.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::hash::Hash;
use std::rc::Rc;

use super::motion::Motion;
use super::{Bounds, RegionError, RegionEvent};
use crate::residency::Key;
use crate::scene::{ListedAsset, Recipe};

pub(super) struct ActiveRegions<K, T> {
    /// By their keys in the preload table.
    regions: BTreeMap<Key, Region<K, T>>,
    slots: HashMap<K, Key>,
    /// Ready or failed since the last events.
    unannounced: BTreeSet<Key>,
    left: Vec<K>,
}

pub(super) struct Region<K, T> {
    pub key: K,
    pub bounds: Bounds,
    pub stage: Stage<T>,
    release_distance: f32,
    /// Where a loading screen has waited for it: the distance up to which it is never evicted.
    pinned_within: Option<f32>,
}

pub(super) enum Stage<T> {
    Queued,
    Loading(Recipe<T>, Vec<ListedAsset>),
    Ready(Rc<T>),
    Failed(RegionError),
}

/// What the viewpoints' movement means for a region.
pub(super) enum Review {
    Leaves,
    Stays { rank: f32, is_unpinned: bool },
}

impl<K: Clone + Eq + Hash, T> ActiveRegions<K, T> {
    pub fn new() -> Self {
        Self {
            regions: BTreeMap::new(),
            slots: HashMap::new(),
            unannounced: BTreeSet::new(),
            left: Vec::new(),
        }
    }

    pub fn slot_of(&self, key: &K) -> Option<Key> {
        self.slots.get(key).copied()
    }

    pub fn get(&self, slot: Key) -> Option<&Region<K, T>> {
        self.regions.get(&slot)
    }

    pub fn value(&self, key: &K) -> Option<Rc<T>> {
        self.get(self.slot_of(key)?)?.value()
    }

    pub fn values(&self) -> Vec<(K, Rc<T>)> {
        let with_key = |region: &Region<K, T>| region.value().map(|it| (region.key.clone(), it));
        self.regions.values().filter_map(with_key).collect()
    }

    pub fn insert(&mut self, slot: Key, key: K, bounds: Bounds) {
        self.slots.insert(key.clone(), slot);
        let (release_distance, stage) = (f32::INFINITY, Stage::Queued);
        self.regions
            .insert(slot, Region { key, bounds, stage, release_distance, pinned_within: None });
    }

    /// Gives the stage that it had, to be dropped once nothing is borrowed.
    pub fn remove(&mut self, slot: Key) -> Option<Stage<T>> {
        let stage = self.set_stage(slot, Stage::Queued);
        self.slots.remove(&self.regions.remove(&slot)?.key);
        stage
    }

    /// Gives the stage that it had, as `remove` does.
    pub fn set_stage(&mut self, slot: Key, stage: Stage<T>) -> Option<Stage<T>> {
        let region = self.regions.get_mut(&slot)?;
        if !self.unannounced.remove(&slot) && matches!(region.stage, Stage::Ready(_)) {
            self.left.push(region.key.clone());
        }
        if stage.is_finished() {
            self.unannounced.insert(slot);
        }
        Some(std::mem::replace(&mut region.stage, stage))
    }

    pub fn pin(&mut self, slot: Key, distance: f32) {
        self.regions.entry(slot).and_modify(|region| region.pinned_within = Some(distance));
    }

    pub fn review(&mut self, motion: &Motion) -> impl Iterator<Item = (Key, Review)> {
        self.regions.iter_mut().map(|(slot, region)| {
            let distance = motion.distance(&region.bounds);
            if distance > region.release_distance || !distance.is_finite() {
                return (*slot, Review::Leaves);
            }
            region.release_distance =
                region.release_distance.min(motion.release_distance(distance));
            let is_unpinned = region.pinned_within.take_if(|within| distance > *within).is_some();
            (*slot, Review::Stays { rank: motion.rank(&region.bounds), is_unpinned })
        })
    }

    pub fn take_events(&mut self) -> Vec<RegionEvent<K>> {
        let finished = std::mem::take(&mut self.unannounced).into_iter().map(|slot| {
            let Region { key, stage, .. } = &self.regions[&slot];
            match stage {
                Stage::Failed(error) => RegionEvent::Failed(key.clone(), error.clone()),
                _ => RegionEvent::Ready(key.clone()),
            }
        });
        self.left.drain(..).map(RegionEvent::Left).chain(finished).collect()
    }
}

impl<K, T> ActiveRegions<K, T> {
    pub fn slots(&self) -> Vec<Key> {
        self.regions.keys().copied().collect()
    }
}

impl<K, T> Region<K, T> {
    fn value(&self) -> Option<Rc<T>> {
        if let Stage::Ready(value) = &self.stage { Some(value.clone()) } else { None }
    }
}

impl<T> Stage<T> {
    pub fn is_finished(&self) -> bool {
        matches!(self, Self::Ready(_) | Self::Failed(_))
    }
}
