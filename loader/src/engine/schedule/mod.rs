//! What runs next: on the workers, and on the frame thread.

#[cfg(test)]
mod test;
mod workers;

use std::collections::VecDeque;
use std::ops::{Index, IndexMut};
use std::sync::Arc;
use std::time::Duration;

use slotmap::SlotMap;

use super::priority_queue::{PriorityQueue, Rank};
use super::{TaskId, WorkerId};
use crate::Priority;
pub(crate) use workers::{Activity, CoreTime, Lane};
pub(super) use workers::{Running, WorkerPool};

pub(crate) type MainJob = Box<dyn FnOnce() + Send>;

/// `T` is what a task needs to be run, which the scheduler only keeps.
pub(super) struct Scheduler<T> {
    tasks: SlotMap<TaskId, Scheduled<T>>,
    ready: PriorityQueue,
    /// The tasks that have jobs for the frame thread.
    main: PriorityQueue,
    workers: WorkerPool,
}

struct Scheduled<T> {
    payload: T,
    priority: Priority,
    /// Its place until it has begun.
    rank: Rank,
    /// Begun work may hold permits, so it is never parked.
    has_begun: bool,
    /// Whether it takes so little time that waiting for the disk would be most of it.
    is_small: bool,
    poll: PollState,
    polls_begun: u32,
    main_jobs: VecDeque<MainJob>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum PollState {
    /// Queued, or waiting to be woken.
    Outside,
    Inside {
        worker: WorkerId,
        is_woken: bool,
    },
    /// Its future has ended, and a stray wake must not start it again.
    Finished,
}

impl<T> Scheduled<T> {
    fn effective_priority(&self) -> Priority {
        if self.has_begun { self.priority.max(Priority::Idle) } else { self.priority }
    }
}

impl<T> Scheduler<T> {
    pub fn new(threads: usize) -> Self {
        let (ready, main) = Default::default();
        Self { tasks: SlotMap::default(), ready, main, workers: WorkerPool::new(threads) }
    }

    pub fn workers(&self) -> &WorkerPool {
        &self.workers
    }

    pub fn workers_mut(&mut self) -> &mut WorkerPool {
        &mut self.workers
    }

    /// Queues a new task to be weighed.
    pub fn add(&mut self, priority: Priority, make: impl FnOnce(TaskId) -> T) -> TaskId {
        let id = self.tasks.insert_with_key(|id| Scheduled {
            payload: make(id),
            priority,
            rank: Rank::Weighing,
            has_begun: false,
            is_small: true,
            poll: PollState::Outside,
            polls_begun: 0,
            main_jobs: VecDeque::new(),
        });
        self.ready.push(id, priority, Rank::Weighing);
        id
    }

    /// Also gives the main-thread jobs that have not run.
    pub fn remove(&mut self, id: TaskId) -> Option<(T, VecDeque<MainJob>)> {
        self.detach_worker(id);
        let task = self.tasks.remove(id)?;
        self.ready.remove(id);
        self.main.remove(id);
        Some((task.payload, task.main_jobs))
    }

    pub fn get(&self, id: TaskId) -> Option<&T> {
        Some(&self.tasks.get(id)?.payload)
    }

    pub fn get_mut(&mut self, id: TaskId) -> Option<&mut T> {
        Some(&mut self.tasks.get_mut(id)?.payload)
    }

    /// Where it would be queued for a permit.
    pub fn place(&self, id: TaskId) -> (Priority, Rank) {
        let task = &self.tasks[id];
        (task.effective_priority(), if task.has_begun { Rank::Begun } else { task.rank })
    }

    pub fn is_small(&self, id: TaskId) -> bool {
        self.tasks[id].is_small
    }

    pub fn set_priority(&mut self, id: TaskId, priority: Priority) {
        self.tasks[id].priority = priority;
        self.requeue(id);
    }

    pub fn mark_begun(&mut self, id: TaskId) {
        if self.tasks.get_mut(id).is_some_and(|task| !std::mem::replace(&mut task.has_begun, true))
        {
            self.requeue(id);
        }
    }

    /// Queues a task that has been weighed, and holds nothing, to be loaded.
    pub fn queue_weighed(&mut self, id: TaskId, rank: Rank, is_small: bool) {
        let task = &mut self.tasks[id];
        (task.rank, task.is_small, task.has_begun) = (rank, is_small, false);
        self.ready.remove(id);
        self.ready.push(id, task.priority, rank);
    }

    /// Moves the cheapest task ahead of those that have not begun, once all of its priority are weighed.
    /// Returns whether it did.
    pub fn start_with_cheapest(&mut self) -> bool {
        let Some(id) = self.ready.last_if_weighed() else { return false };
        self.ready.remove(id);
        self.ready.push(id, self.tasks[id].effective_priority(), Rank::Begun);
        true
    }

    pub fn wake(&mut self, id: TaskId, rank: Rank) {
        let Some(task) = self.tasks.get_mut(id) else { return };
        match &mut task.poll {
            PollState::Outside => self.ready.push(id, task.effective_priority(), rank),
            PollState::Inside { is_woken, .. } => *is_woken = true,
            PollState::Finished => {}
        }
    }

    /// The priority of the task that is next, whether or not there is a worker for it.
    pub fn most_urgent(&self) -> Option<Priority> {
        self.ready.first().map(|(_, priority)| priority)
    }

    /// The lane in which the next task can start now, if it can.
    pub fn next_lane(&self) -> Option<Lane> {
        let (id, priority) = self.ready.first()?;
        let has_room = |is_small| self.workers.has_room(priority, is_small);
        // Looking the task up comes last: it is a cache miss under the lock.
        (has_room(false) || has_room(true) && self.tasks[id].is_small)
            .then(|| self.workers.lane_for(priority))
    }

    /// Gives `worker` the next task, if that is for its lane.
    pub fn begin_poll(
        &mut self,
        worker: WorkerId,
        now: Duration,
        activity: impl FnOnce(&T) -> Arc<dyn AsRef<Activity> + Send + Sync>,
    ) -> Option<(&mut T, Priority)> {
        self.next_lane().filter(|lane| *lane == self.workers.lane_of(worker))?;
        let (first, priority) = self.ready.first()?;
        let id = self.small_task_instead_of(first).unwrap_or(first);
        self.take(id, worker);
        let task = &mut self.tasks[id];
        self.workers.begin(worker, priority, Some((id, activity(&task.payload))), now);
        Some((&mut task.payload, priority))
    }

    /// Gives the worker of `first` up to `most` further tasks, while the next is small, `is_fresh` and at
    /// the same priority and step. It leaves each of the other workers at least as many.
    pub fn take_like(
        &mut self,
        first: TaskId,
        most: usize,
        is_fresh: impl Fn(&T) -> bool,
    ) -> Vec<TaskId> {
        let Some(worker) = self.worker_of(first) else { return Vec::new() };
        let kind = |task: &Scheduled<T>| (task.priority, task.rank == Rank::Weighing);
        let wanted = kind(&self.tasks[first]);
        let is_like = |id: &TaskId| {
            let task = &self.tasks[*id];
            task.is_small && kind(task) == wanted && is_fresh(&task.payload)
        };
        let share = self.ready.len_at(self.tasks[first].priority) / self.workers.threads().max(1);
        let taken = Vec::from_iter(self.ready.iter().take(most.min(share)).take_while(is_like));
        taken.iter().for_each(|id| self.take(*id, worker));
        taken
    }

    /// Gives its place back to a task that was taken and then not polled, unless it has been removed.
    pub fn put_back(&mut self, id: TaskId) {
        if let Some(task) = self.tasks.get_mut(id) {
            task.poll = PollState::Outside;
            self.ready.push_front(id, task.effective_priority(), task.rank);
        }
    }

    /// Returns whether the task was woken meanwhile, and so has to be woken again now.
    pub fn end_poll(&mut self, id: TaskId) -> bool {
        let poll = std::mem::replace(&mut self.tasks[id].poll, PollState::Outside);
        matches!(poll, PollState::Inside { is_woken: true, .. })
    }

    pub fn mark_finished(&mut self, id: TaskId) {
        self.tasks[id].poll = PollState::Finished;
        self.ready.remove(id);
    }

    /// Notes that a task has reported progress. Gives the time that it has run since it last did.
    pub fn note_report(&mut self, id: TaskId, now: Duration) -> Duration {
        self.worker_of(id).map_or(Duration::ZERO, |worker| self.workers.note_report(worker, now))
    }

    /// For a task that nobody waits for any more. If it is running, another worker takes its place.
    pub fn detach_worker(&mut self, id: TaskId) {
        if let Some(worker) = self.worker_of(id) {
            self.workers.lower(worker, Priority::Parked);
        }
    }

    pub fn worker_of(&self, id: TaskId) -> Option<WorkerId> {
        match self.tasks.get(id)?.poll {
            PollState::Inside { worker, .. } => Some(worker),
            PollState::Outside | PollState::Finished => None,
        }
    }

    /// The tasks that lack only a worker, in order.
    pub fn runnable(&self) -> impl Iterator<Item = TaskId> {
        self.ready.iter()
    }

    pub fn is_runnable(&self, id: TaskId) -> bool {
        self.ready.is_due(id)
    }

    /// `None` unless the task is runnable. It stays the same until the task gets a worker.
    pub fn queue_stamp(&self, id: TaskId) -> Option<u32> {
        self.is_runnable(id).then(|| self.tasks[id].polls_begun)
    }

    /// Parked tasks count too.
    pub fn queue_length(&self) -> usize {
        self.ready.len()
    }

    pub fn push_main_job(&mut self, id: TaskId, job: MainJob) {
        self.mark_begun(id);
        let task = &mut self.tasks[id];
        task.main_jobs.push_back(job);
        self.main.push(id, task.effective_priority(), Rank::Begun);
    }

    pub fn pop_main_job(&mut self) -> Option<(TaskId, MainJob)> {
        let (id, _) = self.main.first()?;
        let jobs = &mut self.tasks[id].main_jobs;
        if jobs.len() <= 1 {
            self.main.remove(id);
        }
        Some((id, jobs.pop_front()?))
    }

    pub fn has_main_jobs(&self) -> bool {
        self.main.first().is_some()
    }

    /// Small tasks that run side by side mostly fight for the lock. So while the others are on large ones,
    /// one worker goes through the queue from its cheap end.
    fn small_task_instead_of(&self, first: TaskId) -> Option<TaskId> {
        let is_small = |id: TaskId| self.tasks.get(id).is_some_and(|task| task.is_small);
        let running = || self.workers.jobs().filter_map(Running::task);
        let is_due = !is_small(first)
            && matches!(self.place(first).1, Rank::Fresh(_))
            && running().next().is_some()
            && !running().any(is_small);
        is_due.then(|| self.ready.last_if_weighed())?.filter(|last| is_small(*last))
    }

    fn take(&mut self, id: TaskId, worker: WorkerId) {
        self.ready.remove(id);
        let task = &mut self.tasks[id];
        task.poll = PollState::Inside { worker, is_woken: false };
        task.polls_begun = task.polls_begun.wrapping_add(1);
    }

    fn requeue(&mut self, id: TaskId) {
        let priority = self.tasks[id].effective_priority();
        self.ready.reprioritise(id, priority);
        self.main.reprioritise(id, priority);
        if let Some(worker) = self.worker_of(id) {
            self.workers.lower(worker, priority);
        }
    }
}

impl<T> Index<TaskId> for Scheduler<T> {
    type Output = T;

    fn index(&self, id: TaskId) -> &T {
        &self.tasks[id].payload
    }
}

impl<T> IndexMut<TaskId> for Scheduler<T> {
    fn index_mut(&mut self, id: TaskId) -> &mut T {
        &mut self.tasks[id].payload
    }
}
