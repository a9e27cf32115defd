//! What the engine publishes, for a thread that must not wait for its lock.

use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU32, AtomicU64, AtomicUsize};

use arc_swap::ArcSwap;

use super::BatchId;
use crate::{Error, Pending, Progress, Stats};

/// A batch, as its handle and the engine share it.
pub(crate) struct BatchView {
    pub id: BatchId,
    /// The additions that its handle has sent: of unfinished assets, and of ready ones.
    sent: [AtomicUsize; 2],
    snapshot: ArcSwap<BatchSnapshot>,
    /// The bits of the highest fraction given out, which order as the fractions do.
    shown: AtomicU32,
}

#[derive(Clone, Default)]
pub(super) struct BatchSnapshot {
    pub progress: Progress,
    /// How many of the additions that were sent it includes.
    pub received: [usize; 2],
    /// As of when they were last asked for.
    pub pending: Arc<Vec<Pending>>,
    /// At least the first few, and all of them once they are asked for or the batch is done.
    pub failures: Arc<Vec<Error>>,
}

impl BatchView {
    pub(super) fn new(id: BatchId) -> Self {
        Self { id, sent: Default::default(), snapshot: ArcSwap::default(), shown: 0.into() }
    }

    pub(super) fn note_sent(&self, is_ready: bool) {
        self.sent[usize::from(is_ready)].fetch_add(1, Relaxed);
    }

    pub(super) fn snapshot(&self) -> Arc<BatchSnapshot> {
        self.snapshot.load_full()
    }

    /// Gives the one that it replaces.
    pub(super) fn publish(&self, snapshot: BatchSnapshot) -> Arc<BatchSnapshot> {
        self.snapshot.swap(Arc::new(snapshot))
    }

    /// The snapshot's, with the assets that are still on their way to the engine. So a batch never
    /// looks done too early, and one of resident assets is done at once.
    pub(super) fn progress(&self) -> Progress {
        let snapshot = self.snapshot.load();
        let [unfinished, ready] = [0, 1]
            .map(|kind| self.sent[kind].load(Relaxed).saturating_sub(snapshot.received[kind]));
        let mut progress = snapshot.progress.clone();
        progress.total += unfinished + ready;
        progress.finished += ready;
        progress.waits_for_core |= unfinished > 0;
        let fraction =
            if progress.total > 0 && progress.is_done() { 1.0 } else { progress.fraction };
        progress.fraction =
            f32::from_bits(self.shown.fetch_max(fraction.to_bits(), Relaxed)).max(fraction);
        progress
    }
}

/// A call that has returned, and has yet to reach the engine.
#[derive(Clone, Copy)]
pub(super) enum InTransit {
    Request,
    Reload,
}

#[derive(Default)]
pub(super) struct SharedStats {
    values: [AtomicU64; 5],
    in_transit: [AtomicUsize; 2],
}

impl SharedStats {
    pub fn note_sent(&self, kind: InTransit) {
        self.in_transit[kind as usize].fetch_add(1, Relaxed);
    }

    /// Call this after its effect has been published.
    pub fn note_arrived(&self, kind: InTransit) {
        self.in_transit[kind as usize].fetch_sub(1, Release);
    }

    pub fn publish(&self, stats: Stats) {
        let [assets, pending, reloading] =
            [stats.assets, stats.pending, stats.reloading].map(|n| n as u64);
        let values = [assets, pending, reloading, stats.bytes_resident, stats.bytes_reserved];
        self.values.iter().zip(values).for_each(|(shared, value)| shared.store(value, Relaxed));
    }

    /// What is in transit counts, so that a loop which waits for the loader doesn't end before it began.
    pub fn get(&self) -> Stats {
        let [requests, reloads] = self.in_transit.each_ref().map(|count| count.load(Acquire));
        let [assets, pending, reloading, bytes_resident, bytes_reserved] =
            self.values.each_ref().map(|shared| shared.load(Relaxed));
        let [assets, pending, reloading] = [assets, pending, reloading].map(|n| n as usize);
        let (assets, pending, reloading) =
            (assets + requests, pending + requests, reloading + reloads);
        Stats { assets, pending, reloading, bytes_resident, bytes_reserved }
    }
}
