//! Batches, and what is published of them.

use std::sync::Arc;
use std::task::Waker;

use foldhash::{HashMap, HashSet};

use super::State;
use crate::engine::effects::Waiters;
use crate::engine::entry::Entry;
use crate::engine::job::Failure;
use crate::engine::schedule::Running;
use crate::engine::snapshot::{BatchSnapshot, BatchView};
use crate::engine::{AssetId, BatchId, TaskId};
use crate::{Error, ErrorKind, Pending, Priority, Progress, Stage};

/// This many failures are published with every sample. Whoever ends a load for one asks only once.
const FIRST_FAILURES: usize = 64;

#[derive(Default)]
pub(super) struct OpenBatches {
    open: HashMap<BatchId, OpenBatch>,
    newest: BatchId,
}

struct OpenBatch {
    view: Arc<BatchView>,
    /// The additions that have arrived: of unfinished assets, and of ready ones.
    received: [usize; 2],
    /// How many samples have found a built-in decoder at work. Each counts as an advance.
    decoder_samples: u64,
    /// A member that was runnable at the last sample, with its stamp.
    queued: Option<(TaskId, u32)>,
    waiters: Waiters,
}

impl OpenBatches {
    pub fn newest(&self) -> BatchId {
        self.newest
    }
}

impl State {
    pub fn open_batch(&mut self, view: Arc<BatchView>, priority: Priority) {
        let batch = view.id;
        let open = OpenBatch {
            view,
            received: [0; 2],
            decoder_samples: 0,
            queued: None,
            waiters: Waiters::default(),
        };
        self.batches.open.insert(batch, open);
        self.batches.newest = self.batches.newest.max(batch);
        self.graph.open_batch(batch, priority);
        self.progress.open_batch(batch, self.clock.now());
    }

    pub fn close_batch(&mut self, batch: BatchId) {
        self.effects.discard((self.batches.open.remove(&batch), self.progress.close_batch(batch)));
        self.graph.close_batch(batch);
        self.handle_graph_events();
    }

    pub fn name_batch(&mut self, batch: BatchId, name: String) {
        self.graph.name_batch(batch, name);
    }

    pub fn set_batch_priority(&mut self, batch: BatchId, priority: Priority) {
        if self.graph.set_batch_priority(batch, priority) == Some(Priority::Parked) {
            self.progress.restart_batch_clock(batch, self.clock.now());
        }
        self.handle_graph_events();
    }

    /// Pairs with the handle's count of what it has sent.
    pub fn note_received(&mut self, batch: BatchId, was_ready: bool) {
        self.batches
            .open
            .entry(batch)
            .and_modify(|open| open.received[usize::from(was_ready)] += 1);
    }

    pub fn include(&mut self, batch: BatchId, entry: &Entry) {
        if let Some(id) = entry.id() {
            self.graph.list(batch, id);
        }
        self.handle_graph_events();
    }

    pub fn include_batch(&mut self, batch: BatchId, other: BatchId) {
        self.graph.listed(other).into_iter().for_each(|id| self.graph.list(batch, id));
        self.handle_graph_events();
    }

    /// Wakes `waker` once every asset of the batch has finished.
    pub fn wait_for_batch(&mut self, batch: BatchId, waker: Waker) {
        self.batches.open.entry(batch).and_modify(|open| open.waiters.add(waker));
        self.publish_completion(batch);
    }

    /// Fails the unfinished members that wait for no other asset. Their work goes on, but yields.
    pub fn give_up(&mut self, batch: BatchId) -> Vec<Error> {
        let unfinished = || self.progress.unfinished(batch);
        let parents: HashSet<_> = unfinished().flat_map(|id| self.graph.dependants(id)).collect();
        let waits_for_others = |id: &AssetId| {
            parents.contains(id) && self.records.entry(*id).stage() == Stage::Dependencies
        };
        let leaves: Vec<_> = unfinished().filter(|id| !waits_for_others(id)).collect();
        let give_up_on = |id| {
            let server = self.progress.awaited_server(id).map(|it| format!(", waiting for {it}"));
            let cause = format!("stalled with no progress{}", server.unwrap_or_default());
            let error = self.fail(id, Failure::new(ErrorKind::Stalled, cause));
            if let Some(task) = self.records.task(id) {
                self.limiter.release_all(task);
                self.refresh_standing(task);
                self.scheduler.detach_worker(task);
            }
            error
        };
        leaves.into_iter().map(give_up_on).collect()
    }

    pub fn publish_progress(&mut self, batch: BatchId) {
        self.publish(batch, |state, snapshot| {
            let [listed, failed] = [snapshot.failures.len(), snapshot.progress.failed];
            if listed.min(FIRST_FAILURES) != failed.min(FIRST_FAILURES) {
                snapshot.failures = state.failures(batch, FIRST_FAILURES);
            }
        });
    }

    pub fn publish_pending(&mut self, batch: BatchId) {
        self.publish(batch, |state, snapshot| {
            let entries = state.progress.unfinished(batch).map(|id| state.records.entry(id));
            let pending =
                entries.map(|entry| Pending { path: entry.path().clone(), stage: entry.stage() });
            snapshot.pending = Arc::new(pending.collect());
        });
    }

    pub fn publish_failures(&mut self, batch: BatchId) {
        self.publish(batch, |state, snapshot| {
            snapshot.failures = state.failures(batch, usize::MAX)
        });
    }

    /// Whoever sees that a batch is done goes on to ask for its totals and failures.
    pub(super) fn publish_completion(&mut self, batch: BatchId) {
        if let Some(open) =
            self.batches.open.get_mut(&batch).filter(|_| self.progress.is_done(batch))
        {
            self.effects.wake(&mut open.waiters);
            self.publish_failures(batch);
        }
    }

    fn publish(&mut self, batch: BatchId, add: impl FnOnce(&Self, &mut BatchSnapshot)) {
        if !self.batches.open.contains_key(&batch) {
            return;
        }
        let progress = self.sample(batch);
        let open = &self.batches.open[&batch];
        let mut snapshot =
            BatchSnapshot { progress, received: open.received, ..(*open.view.snapshot()).clone() };
        add(self, &mut snapshot);
        if snapshot.progress.is_done() && !snapshot.pending.is_empty() {
            snapshot.pending = Arc::default();
        }
        let has_same_failures =
            |old: &BatchSnapshot| Arc::ptr_eq(&old.failures, &open.view.snapshot().failures);
        let old = open.view.publish(snapshot);
        // An error's cause is the game's, and so is its `Drop`.
        if !old.failures.is_empty() && !has_same_failures(&old) {
            self.effects.discard(old);
        }
    }

    fn failures(&self, batch: BatchId, most: usize) -> Arc<Vec<Error>> {
        let entries = self.progress.failed(batch).take(most).map(|id| self.records.entry(id));
        Arc::new(entries.filter_map(|entry| entry.published().result?.err()).collect())
    }

    fn sample(&mut self, batch: BatchId) -> Progress {
        let (now, workers) = (self.now(), self.scheduler.workers());
        let is_member =
            |task: TaskId| self.asset_of(task).is_some_and(|id| self.progress.is_member(batch, id));
        let own_jobs = || workers.jobs().filter(|job| job.task().is_some_and(is_member));
        let own_waits = self.limiter.over_budget().filter(|(task, _)| is_member(*task));
        let wanted = own_waits.map(|(_, bytes)| bytes).max();
        // It has to be the same wait as at the last sample. A hung read that is woken again and again
        // is often runnable too.
        let still_queued = self.batches.open[&batch]
            .queued
            .filter(|(task, stamp)| self.scheduler.queue_stamp(*task) == Some(*stamp));
        let waits_for_core = own_jobs().any(Running::waits_for_core)
            || still_queued
                .is_some_and(|(task, _)| !workers.is_stuck(self.scheduler.place(task).0, now));
        let queued = still_queued.or_else(|| {
            let task = self.runnable_member(batch)?;
            Some((task, self.scheduler.queue_stamp(task)?))
        });
        let is_decoding = own_jobs().any(Running::is_decoding);

        let decoding = workers.jobs().filter_map(|job| {
            let task = &self.scheduler.get(job.task()?)?.task;
            (task.stage() == Stage::Decoding).then(|| (task.asset, now.saturating_sub(job.began())))
        });
        let waits_for_ever = || self.engine.upgrade().is_some_and(|it| it.waits_for_connection());
        let mut progress =
            self.progress.sample(batch, decoding, self.decoders, waits_for_ever, now);
        self.batches.open.entry(batch).and_modify(|open| {
            open.decoder_samples += u64::from(is_decoding && !progress.is_done());
            open.queued = queued;
            progress.advances += open.decoder_samples;
        });
        let (over_budget, bytes_wanted) = (wanted.is_some(), wanted.unwrap_or(0));
        Progress { over_budget, bytes_wanted, waits_for_core, ..progress }
    }

    /// An unfinished member that lacks only a worker. Either list can be long, so the shorter decides.
    fn runnable_member(&self, batch: BatchId) -> Option<TaskId> {
        if self.graph.is_parked(batch) {
            return None;
        }
        let is_own = |task: &TaskId| {
            self.asset_of(*task).is_some_and(|id| self.progress.is_awaited(batch, id))
        };
        self.scheduler.runnable().zip(self.progress.unfinished(batch)).find_map(
            |(queued, member)| {
                let member =
                    self.records.task(member).filter(|task| self.scheduler.is_runnable(*task));
                member.or(Some(queued).filter(is_own))
            },
        )
    }
}
