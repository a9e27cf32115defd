//! Several small tasks that one worker polls in turn, without the lock in between.
//!
//! Each hold of the lock moves the engine's state to another core, which costs about as much as a tiny
//! file does. The tasks of a chunk share one hold, and one [advance](super::advance). None may hold up
//! the others: a chunk ends at its first slow poll, and in case one never returns, the watchdog breaks
//! up every chunk that it finds.

#[cfg(test)]
mod test;

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;

use super::Task;
use super::job::{Job, PollResult, Polled};
use crate::Priority;

const LONGEST: usize = 16;
const QUICK_POLL: Duration = Duration::from_micros(100);

pub(crate) struct Chunk {
    /// They have no futures yet. Holding them here keeps a break-up from freeing any under the lock.
    tasks: Vec<Arc<Task>>,
    priority: Priority,
    /// Of the tasks before the present one. `None` once it is broken up.
    results: Mutex<Option<Vec<PollResult>>>,
}

/// A chunk at the moment that it was broken up.
pub(super) struct Parts<'a> {
    pub polled: Vec<PollResult>,
    /// Its worker goes on with this one, as with any other.
    pub present: &'a Arc<Task>,
    pub unpolled: &'a [Arc<Task>],
}

/// How many tasks a worker takes next. With a slow source or slow asset code, that stays one.
pub(super) fn next_length(length: usize, last: &PollResult) -> usize {
    if was_quick(last) { (2 * length).min(LONGEST) } else { 1 }
}

/// Whether the poll was short, finished its future and stayed within its advance.
fn was_quick(result: &PollResult) -> bool {
    result.took < QUICK_POLL
        && result.advance.is_some()
        && !matches!(result.polled, Polled::Waiting(_))
}

impl Chunk {
    /// The first task has the advance.
    pub(super) fn new(tasks: Vec<Arc<Task>>, priority: Priority) -> Self {
        Self { results: Some(Vec::with_capacity(tasks.len())).into(), tasks, priority }
    }

    pub(super) fn tasks(&self) -> &[Arc<Task>] {
        &self.tasks
    }

    pub(super) fn priority(&self) -> Priority {
        self.priority
    }

    /// Gives the last poll's result, and keeps the others for [`break_up`](Self::break_up).
    pub(super) fn run(&self) -> PollResult {
        let priority = self.priority;
        let poll = |task: &Arc<Task>| {
            Job { task: task.clone(), future: None, priority, has_advance: true }.run()
        };
        let mut result = poll(&self.tasks[0]);
        for task in &self.tasks[1..] {
            let is_still_next = !task.is_cancelled()
                && task.entry.priority() == priority
                && !task.engine.has_waiting_above(priority);
            // Checked before `results` is locked: a task that gave up its advance has asked for a
            // break-up, which must not fail.
            if !was_quick(&result) || !is_still_next {
                return result;
            }
            match &mut *self.results.lock() {
                Some(results) => results.push(result),
                None => return result,
            }
            result = poll(task);
        }
        result
    }

    /// It never waits, so it gives `None` while the worker is between two polls.
    pub(super) fn break_up(&self) -> Option<Parts<'_>> {
        let polled = self.results.try_lock()?.take()?;
        let (present, unpolled) = self.tasks[polled.len()..].split_first()?;
        Some(Parts { polled, present, unpolled })
    }
}
