//! An asset's way from its first request to its removal.

use std::panic::Location;
use std::sync::Arc;
use std::task::Waker;

use super::{Attempt, State};
use crate::engine::entry::Entry;
use crate::engine::graph::{Origin, Owner};
use crate::engine::job::Failure;
use crate::engine::records::{AssetFlags, Status};
use crate::engine::{AssetId, BatchId, SwitchMark, Task, TaskId};
use crate::{Bytes, Error, ErrorKind, Limits, Stage};

/// What only some requests have.
#[derive(Default)]
pub(crate) struct Extras {
    /// The bytes of an asset that lies inside another's file.
    pub embedded: Option<Bytes>,
    /// What errors call the asset that asks.
    pub citation: Option<String>,
    /// Whether the cache asks, and not the game.
    pub is_internal: bool,
    /// The open switch that it is for, where that itself asks.
    pub switch: Option<SwitchMark>,
    /// Why it can't be served.
    pub refusal: Option<Failure>,
}

impl State {
    /// Adds one claim on a pinned entry, and starts its asset if that is new.
    pub fn request(
        &mut self,
        entry: &Arc<Entry>,
        owner: Owner,
        code: &'static Location<'static>,
        extras: Extras,
    ) {
        let Extras { mut embedded, citation, is_internal, refusal, .. } = extras;
        let parent = if let Owner::Asset(parent) = owner { Some(parent) } else { None };
        let parent = parent.filter(|parent| self.records.contains(*parent));
        let known = entry.id();
        let id = known.unwrap_or_else(|| {
            let origin = Origin { owner, code, citation: citation.map(String::into_boxed_str) };
            let id = self.graph.insert(entry.path().clone(), origin);
            let is_internal =
                is_internal || parent.is_some_and(|it| self.records.flags(it).is_internal);
            let flags = AssetFlags { can_retry: refusal.is_none(), is_internal };
            self.records.insert(id, entry.clone(), flags, embedded.take());
            self.progress.add(id, self.graph.depth_under(owner), parent);
            id
        });
        embedded.into_iter().for_each(|unused| self.effects.discard(unused));
        self.graph.claim(id, owner);
        self.handle_graph_events();
        match refusal {
            Some(refusal) => _ = self.fail(id, refusal),
            None if known.is_none() => self.start(id),
            None => {}
        }
        match owner {
            Owner::Caller(_) if self.records.has_failures() && known.is_some() => {
                self.graph.search_for_failures(id).into_iter().for_each(|id| self.retry(id, None));
            }
            Owner::Caller(_) => {}
            Owner::Batch(batch) => self.graph.list(batch, id),
            Owner::Asset(parent) => {
                self.progress.note_request(parent);
                self.records.mark_parent(parent);
                self.graph.renew_edge(parent, id);
                if !self.records.is_reloading(parent) {
                    self.graph.share_batches(parent, id);
                }
            }
        }
        self.handle_graph_events();
        entry.unpin();
    }

    /// Why `parent` can't have this pinned entry as a dependency. A refused one is unpinned.
    pub fn check_dependency(
        &mut self,
        parent: AssetId,
        entry: &Entry,
        limits: &Limits,
    ) -> Option<Failure> {
        let refusal = match entry.id() {
            Some(id) => {
                let cycle = self.graph.cycle(parent, id)?;
                Failure::new(ErrorKind::Cycle, format!("dependency cycle: {cycle}"))
            }
            None => {
                let depth = self.graph.depth_under(Owner::Asset(parent));
                Failure::new(ErrorKind::Invalid, limits.check_dependency_depth(depth).err()?)
            }
        };
        self.withdraw(entry);
        Some(refusal)
    }

    /// Unpins an entry that is not claimed after all.
    pub fn withdraw(&mut self, entry: &Entry) {
        entry.unpin();
        if let Some(id) = entry.id() {
            self.remove_if_unclaimed(id);
        }
    }

    pub fn claim(&mut self, entry: &Entry, owner: Owner) {
        if let Some(id) = entry.id() {
            self.graph.claim(id, owner);
        }
        self.handle_graph_events();
    }

    pub fn unclaim(&mut self, entry: &Entry, owner: Owner) {
        // A switch removes its successors, claimed or not.
        if let Some(id) = entry.id().filter(|id| self.records.contains(*id)) {
            self.graph.unclaim(id, owner);
        }
        self.handle_graph_events();
    }

    /// Wakes `waker` once the asset has finished. `parent` is the asset that waits, if one does.
    pub fn wait_for(&mut self, entry: &Entry, waker: Waker, parent: Option<AssetId>) {
        let has_to_wait =
            entry.id().is_some_and(|id| self.records.wait(id, waker, &mut self.effects));
        if let Some(task) =
            parent.and_then(|parent| self.records.task(parent)).filter(|_| has_to_wait)
        {
            self.await_dependency(task);
        }
    }

    /// Fails all that is unfinished. Loaded assets live on with their holders.
    pub fn close(&mut self) {
        self.is_closed = true;
        self.drop_switch();
        for id in self.records.with_tasks() {
            self.fail_as_closed(id);
        }
    }

    pub(super) fn reprioritise(&mut self, id: AssetId) {
        let priority = self.graph.priority(id);
        self.records.entry(id).set_priority(priority);
        // It may be waiting behind others on a lowered thread. The break-up may also end its task.
        if let Some(worker) = self.records.task(id).and_then(|it| self.scheduler.worker_of(it)) {
            self.break_up_chunk(worker);
        }
        if let Some(task) = self.records.task(id) {
            self.scheduler.set_priority(task, priority);
            self.refresh_standing(task);
            // It may be waiting in a queue of its own, such as that for staging buffers.
            if matches!(self.records.entry(id).stage(), Stage::Decoding | Stage::Uploading) {
                self.wake(task);
            }
        }
    }

    pub(super) fn remove_if_unclaimed(&mut self, id: AssetId) {
        if !self.graph.is_claimed(id) && self.records.entry(id).mark_removed() {
            self.remove(id);
        }
    }

    pub(super) fn remove(&mut self, id: AssetId) {
        self.stop(id);
        self.progress.remove(id);
        self.records.remove(id, &mut self.effects);
        self.graph.remove(id);
    }

    /// Starts `id` again if it has failed, and before `batch` was made, where one asks. A stalled
    /// asset is only awaited again.
    pub(super) fn retry(&mut self, id: AssetId, batch: Option<BatchId>) {
        let Status::Failed { newest_batch } = self.records.status(id) else { return };
        if batch.is_some_and(|batch| batch <= newest_batch) || !self.records.flags(id).can_retry {
            return;
        }
        let task = self.records.task(id);
        self.records.set_pending(id, &mut self.effects);
        self.progress.retry(id, task.is_none());
        match task {
            Some(task) => self.refresh_standing(task),
            None => self.start(id),
        }
    }

    /// Its attempt, if it has one, goes on.
    pub(super) fn fail(&mut self, id: AssetId, Failure { kind, cause }: Failure) -> Error {
        let (entry, askers) = (self.records.entry(id), self.graph.askers(id));
        let error = Error::new(
            entry.path().clone(),
            entry.stage(),
            kind,
            askers,
            self.graph.citation(id),
            cause,
        );
        self.records.fail(id, error.clone(), self.batches.newest(), &mut self.effects);
        self.progress.finish(id, None);
        self.graph.note_failure();
        error
    }

    /// Ends the present attempt, if there is one, and gives back all that it holds.
    pub(super) fn stop(&mut self, id: AssetId) {
        let Some(task) = self.records.set_task(id, None, &mut self.effects) else { return };
        let Some((attempt, main_jobs)) = self.scheduler.remove(task) else { return };
        attempt.task.cancel();
        self.limiter.cancel(task, &mut self.effects);
        self.progress.end_attempt(id);
        for dependency in attempt.carried.iter().filter(|id| self.records.contains(**id)) {
            self.graph.unclaim(*dependency, Owner::Asset(id));
        }
        let holds_work =
            attempt.future.is_some() || attempt.swap.is_some() || attempt.task.may_hold_download();
        if holds_work || attempt.task.embedded.is_some() || !main_jobs.is_empty() {
            self.effects.discard((attempt, main_jobs));
        }
    }

    pub(super) fn start(&mut self, id: AssetId) {
        let Some(engine) = self.engine.upgrade().filter(|_| !self.is_closed) else {
            return self.fail_as_closed(id);
        };
        let (entry, embedded) = (self.records.entry(id).clone(), self.records.embedded(id));
        let is_dependency = self.graph.depth_under(Owner::Asset(id)) > 1;
        let variant = self.variant_for(&entry);
        let attempt = |task: TaskId| {
            let task = Arc::new(Task::new(engine, task, id, entry, variant, embedded));
            Attempt { task, is_dependency, future: None, swap: None, carried: Vec::new() }
        };
        let task = self.scheduler.add(self.graph.priority(id), attempt);
        self.records.set_task(id, Some(task), &mut self.effects);
    }

    fn fail_as_closed(&mut self, id: AssetId) {
        if self.records.status(id) != Status::Ready {
            self.fail(id, Failure::new(ErrorKind::Closed, "the loader was dropped"));
        }
        self.stop(id);
    }
}
