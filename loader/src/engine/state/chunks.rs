//! Makes [chunks](crate::engine::chunk), and takes them apart again.

use std::sync::Arc;

use super::tasks::LARGE_LOAD;
use super::{Attempt, State};
use crate::engine::chunk::{Chunk, Parts};
use crate::engine::job::Job;
use crate::engine::{TaskId, WorkerId};

impl State {
    /// Adds tasks to the one that `worker` has just begun, up to `length` in all, if any are like it.
    pub(super) fn make_chunk(
        &mut self,
        worker: WorkerId,
        first: &Job,
        length: usize,
    ) -> Option<Arc<Chunk>> {
        // A small load has little to gain, and picks its first task once all are weighed and queued.
        if length == 1 || !first.has_advance || self.scheduler.queue_length() < LARGE_LOAD {
            return None;
        }
        let is_fresh = |attempt: &Attempt| attempt.future.is_none();
        let others = self.scheduler.take_like(first.task.id, length - 1, is_fresh);
        if others.is_empty() {
            return None;
        }
        let tasks = [first.task.id].into_iter().chain(others);
        let tasks = tasks.map(|id| self.scheduler[id].task.clone()).collect();
        let chunk = Arc::new(Chunk::new(tasks, first.priority));
        self.chunks.insert(worker, chunk.clone());
        Some(chunk)
    }

    /// Leaves `worker` with the task that it is polling, or polled last. It does nothing in the instant
    /// between two quick polls, which a call from that worker can't meet.
    pub(super) fn break_up_chunk(&mut self, worker: WorkerId) {
        let Some(chunk) = self.chunks.get(worker).cloned() else { return };
        let Some(Parts { polled, present, unpolled }) = chunk.break_up() else { return };
        self.chunks.remove(worker);
        self.limiter.end_advance(chunk.tasks()[0].id);
        self.limiter.begin_advance(present.id, chunk.priority(), self.now());
        let earlier = polled.iter().map(|result| result.took).sum();
        self.scheduler.workers_mut().move_on(worker, (present.id, present.clone()), earlier);
        unpolled.iter().rev().for_each(|task| self.scheduler.put_back(task.id));
        for mut result in polled {
            result.advance.take().inspect(|advance| self.record_read(result.task.id, advance));
            self.end_poll(result);
        }
    }

    /// The task may have been cancelled, and so be unknown to the scheduler.
    pub(super) fn break_up_chunk_of(&mut self, task: TaskId) {
        let has_task = |chunk: &Chunk| chunk.tasks().iter().any(|other| other.id == task);
        if let Some((worker, _)) = self.chunks.iter().find(|(_, chunk)| has_task(chunk)) {
            self.break_up_chunk(worker);
        }
    }

    pub(super) fn break_up_all_chunks(&mut self) {
        Vec::from_iter(self.chunks.keys()).into_iter().for_each(|it| self.break_up_chunk(it));
    }
}
