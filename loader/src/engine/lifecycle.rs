//! An asset's way from started to ready or failed.

use std::any::Any;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use super::batch_progress::{Lane, Work};
use super::request::Loaded;
use super::slot::{Attempt, Outcome, Owner, Slot, Value};
use super::task::Task;
use super::{Core, SlotId, State};
use crate::{AssetPath, BoxError, Error, ErrorKind, Stage};

/// A value whose placeholder or older self is in use, and which so waits for a frame boundary.
pub(crate) struct PendingSwap {
    task: Arc<Task>,
    placeholder: Value,
    loaded: Loaded,
}

/// Warns when it is dropped, which is outside the lock.
struct FailedReload(AssetPath, BoxError);

impl Drop for FailedReload {
    fn drop(&mut self) {
        log::warn!("{} keeps its last good value: {}", self.0, self.1);
    }
}

/// A panic in asset code, as an error.
#[derive(Debug, thiserror::Error)]
#[error("panicked: {0}")]
pub(crate) struct Panic(String);

impl From<Box<dyn Any + Send>> for Panic {
    fn from(payload: Box<dyn Any + Send>) -> Self {
        let text = payload.downcast_ref::<String>().map(String::as_str);
        Self(text.or(payload.downcast_ref::<&str>().copied()).unwrap_or("no message").into())
    }
}

impl State {
    /// The slot that `task` is loading, unless it has been cancelled.
    pub fn slot_of(&self, task: &Task) -> Option<&Slot> {
        self.slots.get(task.id).filter(|_| !task.is_cancelled())
    }

    /// Changes a slot and keeps every total in step. Each call counts as an advance.
    pub fn update(&mut self, id: SlotId, change: impl FnOnce(&mut Slot)) {
        let slot = &mut self.slots[id];
        let before = slot.share();
        change(slot);
        let after = slot.share();
        self.resident_bytes = self.resident_bytes + after.resident - before.resident;
        self.pending = self.pending + usize::from(before.finished) - usize::from(after.finished);
        for &batch in &slot.batches {
            self.batches[batch].change(&before, &after, &mut self.wakers);
        }
        if after.finished {
            self.wakers.append(&mut slot.waiters);
        }
    }

    pub fn start(&mut self, core: &Arc<Core>, id: SlotId) {
        if self.closed {
            self.fail_as_closed(id);
            return;
        }
        let rank = self.first_rank(self.slots[id].key.kin);
        let slot = &mut self.slots[id];
        let task = Task::new(core.clone(), id, slot.key.request.clone(), slot.embedded.clone());
        let is_reload = matches!(slot.outcome, Outcome::Ready);
        slot.run = Some(Box::new(Attempt::new(Arc::new(task), rank, is_reload)));
        self.reloading += usize::from(is_reload);
        self.schedule(id);
    }

    /// Starts `id` again if it failed before `epoch`. A stalled asset is only awaited again.
    pub fn retry(&mut self, core: &Arc<Core>, id: SlotId, epoch: u64) {
        let slot = &self.slots[id];
        let failed_before = matches!(slot.outcome, Outcome::Failed { epoch: at, .. } if at < epoch);
        if !failed_before || !slot.can_retry {
            return;
        }
        let is_running = slot.run.is_some();
        self.update(id, |slot| {
            slot.outcome = Outcome::Pending;
            if !is_running {
                slot.work = Work::default();
            }
        });
        if !is_running {
            self.start(core, id);
        }
    }

    /// Ends the present attempt, if there is one, and gives back all that it holds.
    pub fn stop(&mut self, id: SlotId) {
        self.release_all(id);
        let Some(run) = self.slots[id].run.take() else { return };
        run.task.cancel();
        self.reloading -= usize::from(run.is_reload);
        self.lines().for_each(|line| _ = line.leave(id));
        if run.is_uploading {
            self.pace.upload.end();
        }
        self.allowances.remove(&id);
        run.carried.iter().for_each(|dependency| self.unclaim(*dependency, Owner::Asset(id)));
        // Whatever may hold a claim has to be dropped outside the lock.
        if run.step.is_some() || !run.main_jobs.is_empty() || !run.gate_waiters.is_empty() {
            self.garbage.push(run);
        }
    }

    pub fn fail(&mut self, id: SlotId, kind: ErrorKind, cause: BoxError) -> Error {
        let slot = &self.slots[id];
        let (path, listed_at) =
            (slot.path().clone(), slot.citation.as_ref().map(|it| it.1.clone()));
        let error = Error::new(path, slot.stage(), kind, self.askers(id), listed_at, cause);
        let outcome = Outcome::Failed { error: error.clone(), epoch: self.epoch };
        let mut earlier = None;
        self.update(id, |slot| earlier = Some(std::mem::replace(&mut slot.outcome, outcome)));
        if let Some(earlier @ Outcome::Failed { .. }) = earlier {
            self.garbage.push(Box::new(earlier));
        }
        error
    }

    pub fn fail_as_closed(&mut self, id: SlotId) {
        if !self.slots[id].is_reloading() {
            self.fail(id, ErrorKind::Closed, "the loader was dropped".into());
        }
        self.stop(id);
    }

    pub fn finish(&mut self, task: &Arc<Task>, result: Result<Loaded, BoxError>) {
        let id = task.id;
        let notes = task.notes.lock();
        let slot = &self.slots[id];
        if let (Ok(_), Some(run)) = (&result, &slot.run)
            && self.pace.is_cached(slot.work.class) == notes.is_cache_hit
        {
            self.pace.learn(slot.work.class, slot.work.expected[Lane::Decode as usize], run.busy);
        }
        self.update(id, |slot| slot.take_notes(&notes));
        drop(notes);
        match (result, self.slots[id].value.clone()) {
            // The `update` above has woken whoever waits for this attempt.
            (Err(cause), _) if self.slots[id].is_reloading() => {
                self.garbage.push(Box::new(FailedReload(task.request.path().clone(), cause)));
                self.stop(id);
            }
            (Err(cause), _) => {
                self.fail(id, kind_of(&cause, self.slots[id].stage()), cause);
                self.stop(id);
            }
            (Ok(loaded), None) => self.make_ready(id, Some(loaded.value), loaded.size),
            (Ok(loaded), Some(placeholder)) => {
                self.arrivals.push(PendingSwap { task: task.clone(), placeholder, loaded });
            }
        }
    }

    /// `value` is `None` where the placeholder has adopted it.
    fn make_ready(&mut self, id: SlotId, value: Option<Value>, size: u64) {
        let (mut spent, mut oldest) = (None, None);
        self.update(id, |slot| {
            if value.is_some() {
                let older = std::mem::replace(&mut slot.value, value);
                oldest = std::mem::replace(&mut slot.superseded, older);
            }
            slot.size = size;
            spent =
                Some((std::mem::replace(&mut slot.outcome, Outcome::Ready), slot.embedded.take()));
        });
        if let Some(spent @ ((Outcome::Failed { .. }, _) | (_, Some(_)))) = spent {
            self.garbage.push(Box::new(spent));
        }
        self.garbage.extend(oldest.map(|value| Box::new(value) as _));
        self.stop(id);
    }
}

impl PendingSwap {
    pub fn deliver(self, core: &Arc<Core>) {
        let Self { task, placeholder, mut loaded } = self;
        let newer = Arc::get_mut(&mut loaded.value).filter(|_| !task.is_cancelled());
        let adopt = || newer.is_some_and(|newer| task.request.adopt(&*placeholder, newer));
        let adopted = catch_unwind(AssertUnwindSafe(adopt)).unwrap_or(false);
        let mut state = core.lock();
        let mut value = Some(loaded.value);
        if state.slot_of(&task).is_some() {
            state.make_ready(task.id, value.take_if(|_| !adopted), loaded.size);
        }
        state.garbage.push(Box::new((task, placeholder, value)));
    }
}

fn kind_of(cause: &BoxError, stage: Stage) -> ErrorKind {
    if let Some(dependency) = cause.downcast_ref::<Error>() {
        let is_cycle = dependency.kind() == ErrorKind::Cycle;
        return if is_cycle { ErrorKind::Cycle } else { ErrorKind::Dependency };
    }
    match cause.downcast_ref::<io::Error>().filter(|_| stage == Stage::Reading) {
        Some(error) if error.kind() == io::ErrorKind::NotFound => ErrorKind::NotFound,
        Some(_) => ErrorKind::Read,
        None if cause.is::<Panic>() => ErrorKind::Panicked,
        None => ErrorKind::Invalid,
    }
}
