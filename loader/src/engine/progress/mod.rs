//! How far each batch has got: its totals, the cost model, and the work that is still hidden.

mod batch;
mod cost_model;
mod discovery;
mod download;
mod lineage;
mod meter;
mod network;
#[cfg(test)]
mod test;
mod work;

use std::time::Duration;

use foldhash::HashMap;
use slotmap::SecondaryMap;

use super::small_map::SmallMap;
use super::{AssetId, BatchId};
use crate::Progress;
use batch::{BatchProgress, RunningJob, Speeds};
use cost_model::CostModel;
pub(crate) use cost_model::{ClassKey, CostSample};
use discovery::{DEEPEST, DependencyWork};
use lineage::Lineage;
use meter::Meter;
use network::Network;
pub(crate) use network::NetworkEvent;
use work::Contribution;
pub(crate) use work::{Step, Work};

/// A read from a warm page cache.
const ASSUMED_NS_PER_BYTE: f64 = 0.5;
/// One part in so many moves the bar by five points.
const MINOR_PARTS: u64 = 20;

/// What an asset is expected to cost.
#[derive(Clone, Copy)]
pub(crate) struct Weight {
    pub work: Work,
    pub class: ClassKey,
    /// `None` where its type has no dependencies.
    pub beneath: Option<DependencyHint>,
}

/// What is known beforehand of an asset's dependencies.
#[derive(Clone, Copy)]
pub(crate) struct DependencyHint {
    /// Stands for the asset's type.
    pub kind: u32,
    pub forecast: Option<Work>,
}

pub(super) struct ProgressTracker {
    assets: SecondaryMap<AssetId, Tracked>,
    batches: HashMap<BatchId, TrackedBatch>,
    /// The batches whose last asset has finished since they were last polled.
    completed: Vec<BatchId>,
    allowances: HashMap<AssetId, Duration>,
    costs: CostModel,
    /// In bytes.
    disk: Meter,
    /// In expected nanoseconds.
    upload: Meter,
    network: Network,
}

#[derive(Default)]
struct Tracked {
    contribution: Contribution,
    /// With its number in each.
    batches: SmallMap<BatchId, u32>,
    /// The workers' time on it, weighing aside, and how much of that the cost model has been told.
    busy: Duration,
    learned: Duration,
    is_uploading: bool,
    lineage: Lineage,
}

struct TrackedBatch {
    totals: BatchProgress,
    began: Duration,
}

impl Default for ProgressTracker {
    fn default() -> Self {
        Self {
            assets: SecondaryMap::new(),
            batches: HashMap::default(),
            completed: Vec::new(),
            allowances: HashMap::default(),
            costs: CostModel::default(),
            disk: Meter::assuming(ASSUMED_NS_PER_BYTE),
            upload: Meter::assuming(1.0),
            network: Network::default(),
        }
    }
}

impl ProgressTracker {
    pub fn open_batch(&mut self, batch: BatchId, now: Duration) {
        self.batches.insert(batch, TrackedBatch { totals: BatchProgress::default(), began: now });
    }

    /// The time that it was parked says nothing of its pace.
    pub fn restart_batch_clock(&mut self, batch: BatchId, now: Duration) {
        self.batches.entry(batch).and_modify(|batch| batch.began = now);
    }

    pub fn close_batch(&mut self, batch: BatchId) -> impl Send + use<> {
        self.batches.remove(&batch)
    }

    pub fn join(&mut self, batch: BatchId, id: AssetId) {
        if let (Some(tracked), Some(asset)) =
            (self.batches.get_mut(&batch), self.assets.get_mut(id))
        {
            asset.batches.insert(batch, tracked.totals.add(id, &asset.contribution));
        }
    }

    pub fn leave(&mut self, batch: BatchId, id: AssetId) {
        self.assets.get_mut(id).and_then(|asset| asset.batches.remove(batch));
    }

    pub fn poll_completed(&mut self) -> Option<BatchId> {
        self.completed.pop()
    }

    pub fn is_done(&self, batch: BatchId) -> bool {
        self.batches[&batch].totals.is_done()
    }

    pub fn is_member(&self, batch: BatchId, id: AssetId) -> bool {
        self.assets.get(id).is_some_and(|asset| asset.batches.get(batch).is_some())
    }

    /// Whether it is an unfinished member.
    pub fn is_awaited(&self, batch: BatchId, id: AssetId) -> bool {
        self.is_member(batch, id) && !self.assets[id].contribution.is_finished
    }

    /// Whether its decode is a small part of every batch that it is in.
    pub fn is_minor(&self, id: AssetId) -> bool {
        let Some(asset) = self.assets.get(id) else { return true };
        let whole = asset.contribution.expected[Step::Decode].saturating_mul(MINOR_PARTS);
        let mut batches = asset.batches.iter().filter_map(|(batch, _)| self.batches.get(&batch));
        batches.all(|batch| batch.totals.decode_work() >= whole)
    }

    /// In the order that they were found.
    pub fn unfinished(&self, batch: BatchId) -> impl Iterator<Item = AssetId> {
        self.batches[&batch].totals.unfinished()
    }

    pub fn failed(&self, batch: BatchId) -> impl Iterator<Item = AssetId> {
        self.batches[&batch].totals.failed()
    }

    /// `parent` is the asset that it was made for.
    pub fn add(&mut self, id: AssetId, depth: usize, parent: Option<AssetId>) {
        let contribution =
            Contribution { depth: depth.min(DEEPEST.into()) as u8, ..Contribution::default() };
        self.assets.insert(id, Tracked { contribution, ..Tracked::default() });
        if let Some(parent) = parent {
            self.add_child(parent, id);
        }
    }

    /// A dependency that was let go is no longer awaited, and its failure no longer matters.
    pub fn remove(&mut self, id: AssetId) {
        self.update(id, |it| (it.is_finished, it.has_failed, it.resident) = (true, false, 0));
        self.tell_parent(id, Work::default());
        self.assets.remove(id);
    }

    /// Counts as an advance of the asset's batches.
    pub fn touch(&mut self, id: AssetId) {
        let asset = &self.assets[id];
        if asset.contribution.is_finished {
            return;
        }
        for (batch, _) in asset.batches.iter() {
            self.batches.entry(batch).and_modify(|batch| batch.totals.note_advance());
        }
    }

    /// Returns whether the asset should go early, because too little is known of its class.
    pub fn weigh(
        &mut self,
        id: AssetId,
        weight: Weight,
        took: Duration,
        may_go_early: bool,
    ) -> bool {
        let (Weight { work, beneath, .. }, class) = (weight, self.costs.class_of(weight.class));
        let hidden = |DependencyHint { kind, forecast }| DependencyWork {
            kind,
            forecast,
            found: Work::default(),
        };
        self.update(id, |it| {
            (it.expected, it.done, it.class) = (work, Work::default(), class);
            (it.weighing, it.hidden) = (took.as_nanos() as u64, beneath.map(hidden));
        });
        self.tell_parent(id, work + beneath.and_then(|it| it.forecast).unwrap_or_default());
        may_go_early && self.costs.puts_on_trial(class, work[Step::Decode])
    }

    pub fn ask_for_timing(&mut self, send_ahead: impl FnOnce() -> bool) {
        self.costs.ask_for_timing(send_ahead);
    }

    pub fn begin_read(&mut self, now: Duration) {
        self.disk.begin(now);
    }

    pub fn end_read(&mut self) {
        self.disk.end();
    }

    /// `added` more bytes of a file have arrived.
    pub fn note_arrival(&mut self, added: u64, now: Duration) {
        self.disk.advance(added, now);
    }

    pub fn report_read(&mut self, id: AssetId, bytes: u64) {
        self.update(id, |it| {
            it.done[Step::Read] = bytes.clamp(it.done[Step::Read], it.expected[Step::Read])
        });
    }

    /// `took` is the worker's time since the last report.
    pub fn report_decode(&mut self, id: AssetId, fraction: f64, took: Duration) {
        let mut added = 0;
        self.update(id, |it| added = it.reach(Step::Decode, fraction));
        if added > 0 {
            self.assets[id].learned += took;
            self.costs.learn(self.assets[id].contribution.class, added, took);
        }
    }

    pub fn begin_upload(&mut self, id: AssetId, now: Duration) {
        if !std::mem::replace(&mut self.assets[id].is_uploading, true) {
            self.upload.begin(now);
        }
    }

    pub fn report_upload(&mut self, id: AssetId, fraction: f64, now: Duration) {
        let mut added = 0;
        self.update(id, |it| added = it.reach(Step::Upload, fraction));
        if added > 0 {
            self.upload.advance(added, now);
        }
    }

    pub fn add_busy_time(&mut self, id: AssetId, time: Duration) {
        self.assets[id].busy += time;
    }

    /// The file counts as read.
    pub fn mark_cache_hit(&mut self, id: AssetId) {
        self.update(id, |it| {
            (it.is_cache_hit, it.done[Step::Read]) = (true, it.expected[Step::Read])
        });
    }

    pub fn allow(&mut self, id: AssetId, silence: Duration) {
        self.allowances.insert(id, silence);
    }

    /// Teaches the cost model what a successful attempt took.
    pub fn learn_from(&mut self, id: AssetId) {
        let Tracked { contribution: it, busy, learned, .. } = &self.assets[id];
        if self.costs.is_cached(it.class) == it.is_cache_hit {
            let unreported = it.expected[Step::Decode] - it.done[Step::Decode];
            self.costs.learn(it.class, unreported, busy.saturating_sub(*learned));
        }
    }

    /// Forgets what belongs to one attempt.
    pub fn end_attempt(&mut self, id: AssetId) {
        let asset = &mut self.assets[id];
        (asset.busy, asset.learned) = Default::default();
        asset.lineage.end_attempt();
        if std::mem::take(&mut asset.is_uploading) {
            self.upload.end();
        }
        self.allowances.remove(&id);
        self.end_network_waits(id);
    }

    /// `resident` is `None` for a failure.
    pub fn finish(&mut self, id: AssetId, resident: Option<u64>) {
        self.update(id, |it| {
            (it.is_finished, it.has_failed, it.resident) =
                (true, resident.is_none(), resident.unwrap_or(0));
        });
        self.tell_parent(id, Work::default());
    }

    /// For a failed asset that is awaited again. A stalled one goes on from where it is.
    pub fn retry(&mut self, id: AssetId, starts_afresh: bool) {
        self.update(id, |it| {
            let kept = if starts_afresh {
                Contribution { depth: it.depth, ..Contribution::default() }
            } else {
                *it
            };
            *it = Contribution { is_finished: false, has_failed: false, ..kept };
        });
    }

    /// `running` has the assets that are decoding, each with its time in the present poll.
    pub fn sample(
        &mut self,
        batch: BatchId,
        running: impl Iterator<Item = (AssetId, Duration)>,
        threads: usize,
        waits_for_ever: impl FnOnce() -> bool,
        now: Duration,
    ) -> Progress {
        let members = running.filter(|(id, _)| self.is_awaited(batch, *id)).map(|(id, time)| {
            let Tracked { contribution: it, busy, .. } = &self.assets[id];
            RunningJob {
                class: it.class,
                expected_ns: it.expected[Step::Decode],
                reported_ns: it.done[Step::Decode],
                elapsed: *busy + time,
            }
        });
        let jobs: Vec<_> = members.collect();
        let allowances = self.allowances.iter().filter(|(id, _)| self.is_member(batch, **id));
        let allowance = allowances.map(|(_, time)| *time).max().unwrap_or_default();
        let (nanos_per_byte, upload_ratio) =
            (self.disk.nanos_per_unit(), self.upload.nanos_per_unit());
        let nanos_per_download_byte = self.network.nanos_per_byte();
        let speeds = Speeds {
            costs: &self.costs,
            nanos_per_byte,
            nanos_per_download_byte,
            upload_ratio,
            threads,
        };
        let Some(TrackedBatch { totals, began }) = self.batches.get_mut(&batch) else {
            return Progress::default();
        };
        let is_on_network = totals.waits_for_network();
        Progress {
            allowance: if is_on_network && waits_for_ever() { Duration::MAX } else { allowance },
            waits_for_connection: is_on_network && self.network.is_silent(*began, now),
            ..totals.sample(&speeds, &jobs, now.saturating_sub(*began))
        }
    }

    /// What a later run can start from.
    pub fn cost_samples(&self) -> Vec<CostSample> {
        self.costs.samples()
    }

    pub fn inherit_costs(&mut self, earlier: &[CostSample]) {
        self.costs.inherit(earlier);
    }

    /// Changes an asset and keeps every total in step. Each call counts as an advance.
    fn update(&mut self, id: AssetId, change: impl FnOnce(&mut Contribution)) {
        let Tracked { contribution, batches, .. } = &mut self.assets[id];
        let before = *contribution;
        change(contribution);
        for (batch, number) in batches.iter() {
            let Some(TrackedBatch { totals, .. }) = self.batches.get_mut(&batch) else { continue };
            totals.change(*number, id, &before, contribution);
            let has_news = !before.is_finished || before.has_failed != contribution.has_failed;
            if has_news && totals.is_done() {
                self.completed.push(batch);
            }
        }
    }
}
