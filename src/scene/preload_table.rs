//! The preloads that exist and how far each has got, for scenes to ask and the runtime to steer.

use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use greenroom_loader::{Batch, Priority, Progress};

use super::{Plan, PreloadStatus, SceneDef};
use crate::residency::{Decision, FrameFacts, Key, Residency, Sample};

/// Sampling a batch calls the loader, so a frame samples only the one in front, this many others in
/// rotation, and those that the game asks about.
const SAMPLES_PER_FRAME: usize = 16;

#[derive(Default)]
pub(crate) struct PreloadTable {
    residency: Residency,
    /// Indexed by the keys that `residency` gives out.
    entries: Vec<Option<Entry>>,
    /// Arguments can't be hashed, so the preloads of one scene are compared one by one.
    by_scene: HashMap<*const SceneDef, BTreeSet<Key>>,
    frame: u64,
    next_to_sample: Key,
}

struct Entry {
    plan: Rc<Plan>,
    /// `None` while it is evicted.
    batch: Option<Batch>,
    progress: Progress,
    sampled_in_frame: u64,
}

impl PreloadTable {
    pub fn new(budget: Option<u64>) -> Self {
        Self { residency: Residency::new(budget), ..Self::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.by_scene.is_empty()
    }

    pub fn find(&self, plan: &Plan) -> Option<Key> {
        self.by_scene.get(&Rc::as_ptr(&plan.main))?.iter().copied().find(|key| self.is(*key, plan))
    }

    /// Whether `key` is the preload of `plan`.
    pub fn is(&self, key: Key, plan: &Plan) -> bool {
        self.entries[key].as_ref().is_some_and(|entry| *entry.plan == *plan)
    }

    pub fn plan(&self, key: Key) -> Option<Rc<Plan>> {
        Some(self.entries[key].as_ref()?.plan.clone())
    }

    /// Adds a preload whose batch is parked. A lower rank is more urgent.
    pub fn insert(&mut self, plan: Rc<Plan>, batch: Batch, rank: f32) -> Key {
        let key = self.residency.insert(rank);
        self.by_scene.entry(Rc::as_ptr(&plan.main)).or_default().insert(key);
        self.entries.resize_with(self.entries.len().max(key + 1), || None);
        self.entries[key] =
            Some(Entry { plan, batch: None, progress: Progress::default(), sampled_in_frame: 0 });
        self.set_batch(key, Some(batch));
        key
    }

    pub fn remove(&mut self, key: Key) {
        let Some(entry) = self.entries[key].take() else { return };
        self.residency.remove(key);
        let scene = Rc::as_ptr(&entry.plan.main);
        let keys = self.by_scene.entry(scene).or_default();
        keys.remove(&key);
        if keys.is_empty() {
            self.by_scene.remove(&scene);
        }
    }

    pub fn set_rank(&mut self, key: Key, rank: f32) {
        self.residency.set_rank(key, rank);
    }

    pub fn set_batch(&mut self, key: Key, batch: Option<Batch>) {
        if let Some(entry) = &mut self.entries[key] {
            entry.batch = batch;
            self.sample(key);
        }
    }

    pub fn set_priority(&self, key: Key, priority: Priority) {
        if let Some(Entry { batch: Some(batch), .. }) = &self.entries[key] {
            batch.set_priority(priority);
        }
    }

    pub fn note_memory_pressure(&mut self) {
        self.residency.note_memory_pressure();
    }

    /// Call this once a frame, and carry out what it returns.
    pub fn decide(&mut self, facts: FrameFacts) -> Vec<Decision> {
        self.frame += 1;
        if let Some(front) = self.residency.front() {
            self.sample(front);
        }
        let mut samples_left = SAMPLES_PER_FRAME;
        for _ in 0..self.entries.len() {
            self.next_to_sample = (self.next_to_sample + 1) % self.entries.len();
            samples_left -= usize::from(self.sample_if_stale(self.next_to_sample));
            if samples_left == 0 {
                break;
            }
        }
        self.residency.decide(facts)
    }

    pub fn status_of(&mut self, plan: &Plan) -> Option<PreloadStatus> {
        self.status(self.find(plan)?)
    }

    /// The most urgent first.
    pub fn statuses(&mut self) -> Vec<PreloadStatus> {
        self.residency.by_urgency().into_iter().filter_map(|key| self.status(key)).collect()
    }

    fn status(&mut self, key: Key) -> Option<PreloadStatus> {
        if !self.entries[key].as_ref()?.is_done() {
            self.sample_if_stale(key);
        }
        let entry = self.entries[key].as_ref()?;
        Some(PreloadStatus {
            scene: entry.plan.name().into(),
            progress: if entry.is_done() { 1.0 } else { entry.progress.fraction },
            is_done: entry.is_done(),
            failed: entry.progress.failed,
            bytes_resident: entry.progress.bytes_resident,
            over_budget: self.residency.waits_for_room(key),
        })
    }

    /// Returns whether it took a sample.
    fn sample_if_stale(&mut self, key: Key) -> bool {
        let entry = self.entries[key].as_ref();
        let is_stale = entry.is_some_and(|entry| entry.sampled_in_frame != self.frame);
        if is_stale {
            self.sample(key);
        }
        is_stale
    }

    fn sample(&mut self, key: Key) {
        let Some(entry) = &mut self.entries[key] else { return };
        entry.progress = entry.batch.as_ref().map(Batch::progress).unwrap_or_default();
        entry.sampled_in_frame = self.frame;
        let Progress { bytes_resident: bytes, advances, over_budget, waits_for_core, .. } =
            entry.progress;
        self.residency.report(
            key,
            Sample { bytes, advances, over_budget, waits_for_core, is_done: entry.is_done() },
        );
    }
}

impl Entry {
    fn is_done(&self) -> bool {
        self.batch.is_some() && self.progress.is_done()
    }
}
