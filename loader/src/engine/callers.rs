//! What handles, batches and the loader ask of the engine. None of it blocks the frame thread.

use std::panic::Location;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::task::Waker;

use super::lock::PATIENCE;
use super::request::Request;
use super::snapshot::InTransit;
use super::{AssetId, BatchId, BatchView, Engine, Entry, Extras, Owner};
use crate::cache::FileId;
use crate::{AssetPath, Error, Pending, Priority, Progress};

/// Who makes a request.
#[derive(Clone, Copy)]
pub(crate) enum Requester<'a> {
    Caller(Priority),
    Batch(&'a BatchView),
    Asset(&'a super::Task),
}

impl Requester<'_> {
    pub fn owner(self) -> Owner {
        match self {
            Self::Caller(priority) => Owner::Caller(priority),
            Self::Batch(view) => Owner::Batch(view.id),
            Self::Asset(task) => Owner::Asset(task.asset),
        }
    }
}

/// A request that has been made, with one claim on its entry.
pub(crate) struct Requested {
    pub entry: Arc<Entry>,
    pub owner: Owner,
    /// Whether it has reached the engine by now, and is not still on its way.
    pub has_arrived: bool,
    /// For a request from within a switch: a second claim, with successors in place of the entry or its
    /// owner. That is the one to wait for until the switch is applied.
    pub interim: Option<(Arc<Entry>, Owner)>,
}

impl Engine {
    /// Finds or starts the asset.
    pub fn request(
        self: &Arc<Self>,
        request: Arc<dyn Request>,
        requester: Requester,
        code: &'static Location<'static>,
        mut extras: Extras,
    ) -> Requested {
        let part = extras.embedded.as_deref().map(FileId::of_content);
        let entry = match (extras.switch.take(), requester) {
            _ if extras.refusal.is_some() => self.registry.unshared(request),
            (Some(mark), _) => self.registry.marked(request, part, mark),
            (None, Requester::Asset(parent)) => {
                self.registry.find_or_add(request, part, parent.variant.open_mark())
            }
            (None, _) => self.registry.find_or_add(request, part, None),
        };
        let (owner, is_ready) = (requester.owner(), entry.is_ready_with_dependencies());
        let counts_as = (!is_ready && !extras.is_internal).then_some(InTransit::Request);
        match requester {
            Requester::Asset(parent) => {
                return self.request_dependency(parent, entry, code, extras);
            }
            Requester::Caller(_) => {
                let entry = entry.clone();
                self.send_counted(counts_as, move |state| {
                    state.request(&entry, owner, code, extras)
                });
            }
            Requester::Batch(view) => {
                let (entry, batch) = (entry.clone(), view.id);
                view.note_sent(is_ready);
                self.send_counted(counts_as, move |state| {
                    state.request(&entry, owner, code, extras);
                    state.note_received(batch, is_ready);
                });
            }
        }
        Requested { has_arrived: !entry.is_pinned(), entry, owner, interim: None }
    }

    /// Asset code runs on a worker, and has to know of a cycle before it has the handle.
    fn request_dependency(
        self: &Arc<Self>,
        parent: &super::Task,
        mut entry: Arc<Entry>,
        code: &'static Location<'static>,
        extras: Extras,
    ) -> Requested {
        let (mut state, asker) = (self.lock(), Owner::Asset(parent.asset));
        // Another's request for it is still on its way, so it can't have a successor yet.
        if let Some(mark) = parent.variant.open_mark()
            && entry.open_mark().is_none()
            && entry.id().is_none()
            && extras.refusal.is_none()
        {
            let own = self.registry.marked(entry.request.clone(), entry.part, mark.clone());
            let shared = std::mem::replace(&mut entry, own);
            state.withdraw(&shared);
        }
        let successor = state.successor_for(parent, &entry, extras.embedded.as_ref());
        let awaited = successor.as_ref().unwrap_or(&entry);
        if extras.refusal.is_none()
            && let Some(refusal) =
                state.check_dependency(parent.asset, awaited, &self.config.limits)
        {
            successor.iter().for_each(|_| state.withdraw(&entry));
            let refused = self.registry.unshared(entry.request.clone());
            state.request(&refused, asker, code, Extras { refusal: Some(refusal), ..extras });
            return Requested { entry: refused, owner: asker, has_arrived: true, interim: None };
        }
        let owner = Owner::Asset(state.final_holder(parent.asset));
        let interim = (successor.is_some() || owner != asker).then(|| (awaited.clone(), asker));
        state.request(awaited, asker, code, extras);
        interim.iter().for_each(|_| state.claim(&entry, owner));
        successor.iter().for_each(|_| entry.unpin());
        drop(state);
        Requested { has_arrived: !entry.is_pinned(), entry, owner, interim }
    }

    pub fn claim(self: &Arc<Self>, entry: Arc<Entry>, owner: Owner) {
        self.send(move |state| state.claim(&entry, owner));
    }

    pub fn unclaim(self: &Arc<Self>, entry: Arc<Entry>, owner: Owner) {
        self.send(move |state| state.unclaim(&entry, owner));
    }

    /// Wakes `waker` once the asset has finished. `parent` is the asset that waits, if one does.
    pub fn wait_for(self: &Arc<Self>, entry: Arc<Entry>, waker: Waker, parent: Option<AssetId>) {
        self.send(move |state| state.wait_for(&entry, waker, parent));
    }

    pub fn reload(self: &Arc<Self>, paths: Vec<AssetPath>) {
        self.send_counted(Some(InTransit::Reload), move |state| state.reload(paths));
    }

    /// Has a worker drop it.
    pub fn discard(self: &Arc<Self>, garbage: impl Send + 'static) {
        self.send(move |state| state.effects().discard(garbage));
    }

    pub fn set_memory_budget(self: &Arc<Self>, bytes: Option<u64>) {
        self.send(move |state| state.set_memory_budget(bytes));
    }

    pub fn open_batch(self: &Arc<Self>, priority: Priority) -> Arc<BatchView> {
        let view = Arc::new(BatchView::new(BatchId(self.batches_made.fetch_add(1, Relaxed) + 1)));
        let shared = view.clone();
        self.send(move |state| state.open_batch(shared, priority));
        view
    }

    pub fn close_batch(self: &Arc<Self>, batch: BatchId) {
        self.send(move |state| state.close_batch(batch));
    }

    pub fn name_batch(self: &Arc<Self>, batch: BatchId, name: String) {
        self.send(move |state| state.name_batch(batch, name));
    }

    pub fn set_batch_priority(self: &Arc<Self>, batch: BatchId, priority: Priority) {
        self.send(move |state| state.set_batch_priority(batch, priority));
    }

    pub fn include(self: &Arc<Self>, view: &BatchView, entry: Arc<Entry>) {
        let (batch, is_ready) = (view.id, entry.is_ready_with_dependencies());
        view.note_sent(is_ready);
        self.send(move |state| {
            state.include(batch, &entry);
            state.note_received(batch, is_ready);
        });
    }

    pub fn include_batch(self: &Arc<Self>, view: &BatchView, other: BatchId) {
        let batch = view.id;
        view.note_sent(false);
        self.send(move |state| {
            state.include_batch(batch, other);
            state.note_received(batch, false);
        });
    }

    pub fn wait_for_batch(self: &Arc<Self>, batch: BatchId, waker: Waker) {
        self.send(move |state| state.wait_for_batch(batch, waker));
    }

    pub fn progress(self: &Arc<Self>, view: &BatchView) -> Progress {
        let batch = view.id;
        self.send_without_waiting(move |state| state.publish_progress(batch));
        view.progress()
    }

    pub fn pending(self: &Arc<Self>, view: &BatchView) -> Vec<Pending> {
        let batch = view.id;
        self.send(move |state| state.publish_pending(batch));
        view.snapshot().pending.to_vec()
    }

    pub fn failures(self: &Arc<Self>, view: &BatchView) -> Vec<Error> {
        let batch = view.id;
        self.send(move |state| state.publish_failures(batch));
        view.snapshot().failures.to_vec()
    }

    /// Its errors can't be published beforehand, so even the frame thread waits a moment for them.
    pub fn give_up(self: &Arc<Self>, batch: BatchId) -> Vec<Error> {
        self.try_lock(PATIENCE).map(|mut state| state.give_up(batch)).unwrap_or_else(|| {
            self.send(move |state| _ = state.give_up(batch));
            Vec::new()
        })
    }
}
