//! The preloads and regions that are wanted and how far each has got, for scenes to ask and the runtime to steer.

use std::collections::{BTreeSet, HashMap};
use std::rc::{Rc, Weak};

use greenroom_loader::{Batch, Priority, Progress};

use super::{Plan, PreloadStatus, SceneDef, Stream};
use crate::residency::{Decision, FrameFacts, Key, Residency, Sample};

/// Sampling a batch calls the loader, so a frame samples only those that are loading first, this many
/// others in rotation, one built region, and those that the game asks about.
const SAMPLES_PER_FRAME: usize = 16;

#[derive(Default)]
pub(crate) struct PreloadTable {
    residency: Residency,
    /// Indexed by the keys that `residency` gives out.
    entries: Vec<Option<Entry>>,
    /// Arguments can't be hashed, so the preloads of one scene are compared one by one.
    by_scene: HashMap<*const SceneDef, BTreeSet<Key>>,
    regions: usize,
    /// Regions that have loaded, and have yet to be built.
    finished: BTreeSet<Key>,
    /// The entries that have a batch, other than built regions.
    watched: BTreeSet<Key>,
    frame: u64,
    last_watched: Key,
}

/// What an entry loads.
#[derive(Clone)]
pub(crate) enum Subject {
    Scene(Rc<Plan>),
    /// One of that set's.
    Region(Weak<dyn Stream>),
}

struct Entry {
    subject: Subject,
    /// `None` while it is evicted.
    batch: Option<Rc<Batch>>,
    /// Whether a region has been built of the batch.
    is_built: bool,
    progress: Progress,
    sampled_in_frame: u64,
}

impl PreloadTable {
    pub fn new(budget: Option<u64>) -> Self {
        Self { residency: Residency::new(budget), ..Self::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.by_scene.is_empty() && self.regions == 0
    }

    pub fn find(&self, plan: &Plan) -> Option<Key> {
        self.by_scene.get(&Rc::as_ptr(&plan.main))?.iter().copied().find(|key| self.is(*key, plan))
    }

    /// Whether `key` is the preload of `plan`.
    pub fn is(&self, key: Key, plan: &Plan) -> bool {
        self.plan(key).is_some_and(|own| **own == *plan)
    }

    /// `None` for a region.
    pub fn plan(&self, key: Key) -> Option<&Rc<Plan>> {
        if let Subject::Scene(plan) = self.subject(key)? { Some(plan) } else { None }
    }

    pub fn subject(&self, key: Key) -> Option<&Subject> {
        Some(&self.entries[key].as_ref()?.subject)
    }

    pub fn batch(&self, key: Key) -> Option<Rc<Batch>> {
        self.entries[key].as_ref()?.batch.clone()
    }

    /// Adds a preload whose batch is parked. A lower rank is more urgent.
    pub fn insert(&mut self, plan: Rc<Plan>, batch: Batch, rank: f32) -> Key {
        let key = self.residency.insert(rank);
        self.by_scene.entry(Rc::as_ptr(&plan.main)).or_default().insert(key);
        self.add_entry(key, Subject::Scene(plan));
        self.set_batch(key, Some(batch));
        key
    }

    /// Adds a region, which has no batch until it is [started](Decision::Start).
    pub fn insert_region(&mut self, set: Weak<dyn Stream>, rank: f32) -> Key {
        let key = self.residency.insert_streamed(rank);
        self.add_entry(key, Subject::Region(set));
        self.regions += 1;
        key
    }

    pub fn remove(&mut self, key: Key) {
        let Some(entry) = self.entries[key].take() else { return };
        self.residency.remove(key);
        self.watched.remove(&key);
        let Subject::Scene(plan) = entry.subject else {
            self.finished.remove(&key);
            self.regions -= 1;
            return;
        };
        let scene = Rc::as_ptr(&plan.main);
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
            (entry.batch, entry.is_built) = (batch.map(Rc::new), false);
            if entry.batch.is_some() {
                self.watched.insert(key);
            } else {
                self.watched.remove(&key);
            }
            self.finished.remove(&key);
            self.sample(key);
        }
    }

    /// See [`Residency::set_pinned`].
    pub fn set_pinned(&mut self, key: Key, is_pinned: bool) {
        self.residency.set_pinned(key, is_pinned);
    }

    pub fn lacks_room(&self, key: Key) -> bool {
        self.residency.lacks_room(key)
    }

    /// The regions that have loaded since the last call. One comes again until it is marked as built.
    pub fn take_finished(&mut self) -> BTreeSet<Key> {
        let loading = self.watched.iter().filter(|key| self.residency.is_streaming(**key));
        Vec::from_iter(loading.copied()).into_iter().for_each(|key| self.sample(key));
        std::mem::take(&mut self.finished)
    }

    pub fn mark_built(&mut self, key: Key) {
        self.entries[key].iter_mut().for_each(|entry| entry.is_built = true);
        self.watched.remove(&key);
        // It is in use now, so a reload or a late asset is no preload.
        self.set_priority(key, Priority::Normal);
    }

    pub fn set_priority(&self, key: Key, priority: Priority) {
        if let Some(Entry { batch: Some(batch), .. }) = &self.entries[key] {
            batch.set_priority(priority);
        }
    }

    pub fn note_memory_pressure(&mut self) {
        self.residency.note_memory_pressure();
    }

    /// Says that any asset may have changed in size.
    pub fn note_switch(&mut self) {
        (0..self.entries.len()).for_each(|key| self.sample(key));
        self.residency.forget_sizes();
        self.residency.note_memory_pressure();
    }

    /// Makes all samples so far stale.
    pub fn begin_frame(&mut self) {
        self.frame += 1;
    }

    /// Call this once a frame, and carry out what it returns.
    pub fn decide(&mut self, facts: FrameFacts) -> Vec<Decision> {
        let (later, earlier) = (self.last_watched + 1.., ..=self.last_watched);
        let watched = self.watched.range(later).chain(self.watched.range(earlier));
        let mut due = Vec::from_iter(watched.take(SAMPLES_PER_FRAME).copied());
        self.last_watched = due.last().copied().unwrap_or_default();
        due.extend(self.residency.front());
        // A reload or a late asset changes a built region's size.
        due.extend((self.frame as usize).checked_rem(self.entries.len()));
        due.into_iter().for_each(|key| self.sample_if_stale(key));
        self.residency.decide(facts)
    }

    pub fn status_of(&mut self, plan: &Plan) -> Option<PreloadStatus> {
        self.status(self.find(plan)?)
    }

    /// The most urgent first.
    pub fn statuses(&mut self) -> Vec<PreloadStatus> {
        self.residency.by_urgency().into_iter().filter_map(|key| self.status(key)).collect()
    }

    fn add_entry(&mut self, key: Key, subject: Subject) {
        self.entries.resize_with(self.entries.len().max(key + 1), || None);
        let progress = Progress::default();
        self.entries[key] =
            Some(Entry { subject, batch: None, is_built: false, progress, sampled_in_frame: 0 });
    }

    fn status(&mut self, key: Key) -> Option<PreloadStatus> {
        let scene = self.plan(key)?.name().into();
        if !self.entries[key].as_ref()?.is_done() {
            self.sample_if_stale(key);
        }
        let entry = self.entries[key].as_ref()?;
        Some(PreloadStatus {
            scene,
            progress: if entry.is_done() { 1.0 } else { entry.progress.fraction },
            is_done: entry.is_done(),
            failed: entry.progress.failed,
            bytes_resident: entry.progress.bytes_resident,
            over_budget: self.residency.waits_for_room(key),
        })
    }

    fn sample_if_stale(&mut self, key: Key) {
        if self.entries[key].as_ref().is_some_and(|entry| entry.sampled_in_frame != self.frame) {
            self.sample(key);
        }
    }

    fn sample(&mut self, key: Key) {
        let Some(entry) = &mut self.entries[key] else { return };
        entry.progress = entry.batch.as_ref().map(|batch| batch.progress()).unwrap_or_default();
        entry.sampled_in_frame = self.frame;
        let Progress {
            bytes_resident: bytes,
            advances,
            over_budget,
            bytes_wanted,
            waits_for_core,
            ..
        } = entry.progress;
        if entry.is_done() && !entry.is_built && matches!(entry.subject, Subject::Region(_)) {
            self.finished.insert(key);
        }
        self.residency.report(
            key,
            Sample {
                bytes,
                advances,
                over_budget,
                bytes_wanted,
                waits_for_core,
                is_done: entry.is_done(),
            },
        );
    }
}

impl Entry {
    fn is_done(&self) -> bool {
        self.is_built || (self.batch.is_some() && self.progress.is_done())
    }
}
