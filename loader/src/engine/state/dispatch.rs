//! Hands out work, to the workers and to the frame thread.

use std::sync::Arc;
use std::task::Waker;
use std::time::Duration;

use super::State;
use crate::Priority;
use crate::cache::ForecastKey;
use crate::engine::chunk::Chunk;
use crate::engine::effects::{Effects, Garbage, Waiters};
use crate::engine::job::{Job, PollResult};
use crate::engine::limiter::Resource;
use crate::engine::progress::Work;
use crate::engine::request::{Loaded, Value};
use crate::engine::schedule::{CoreTime, Lane, MainJob};
use crate::engine::{Task, TaskId, WorkerId};

/// How many items are freed in one go. With no threads, a pump looks at its budget in between.
const GARBAGE_SLICE: usize = 256;

/// A value whose placeholder or older self is in use, and which so waits for a frame boundary.
pub(crate) struct PendingSwap {
    pub task: Arc<Task>,
    pub in_use: Value,
    pub loaded: Loaded,
}

/// What a worker does next, without the lock.
pub(crate) enum Assignment {
    Poll(Job),
    PollEach(Arc<Chunk>),
    Free(Garbage),
    Swap(Vec<PendingSwap>),
    WriteCache,
    /// Release the lock, so that its effects happen, and ask again.
    AskAgain,
    Exit,
}

/// The work that belongs to no queue, and who waits for work to come or to end.
#[derive(Default)]
pub(super) struct Backlog {
    /// The tasks that have a [`PendingSwap`], unless they were cancelled since.
    swaps: Vec<TaskId>,
    /// Whether some thread pumps. With no frames, a swap has no boundary to wait for.
    has_frames: bool,
    wants_cache_write: bool,
    /// For the cache to save.
    forecasts: Vec<(ForecastKey, Work)>,
    pump_waiters: Waiters,
    rest_waiters: Waiters,
    is_watched: bool,
}

/// What has to be done on releasing the lock.
pub(crate) struct Release {
    pub new_worker: Option<(WorkerId, Lane)>,
    pub starts_watchdog: bool,
    pub wakers: Vec<Waker>,
    /// Only once the loader is closed, and there is no worker to free it.
    pub garbage: Garbage,
}

impl Backlog {
    pub fn push_swap(&mut self, task: TaskId) {
        self.swaps.push(task);
    }

    pub fn remember(&mut self, key: ForecastKey, work: Work) {
        self.forecasts.push((key, work));
        self.wants_cache_write = true;
    }

    fn has_swaps_for_workers(&self) -> bool {
        !self.has_frames && !self.swaps.is_empty()
    }
}

impl State {
    /// For a thread that does a worker's job for a moment, where there are no workers.
    pub fn add_inline_worker(&mut self) -> WorkerId {
        self.scheduler.workers_mut().add(Lane::Foreground)
    }

    /// Takes in what `worker` has done. Drop the task that this gives without the lock.
    pub fn end_assignment(
        &mut self,
        worker: WorkerId,
        result: Option<PollResult>,
    ) -> Option<Arc<Task>> {
        self.scheduler.workers_mut().end(worker);
        self.break_up_chunk(worker);
        result.map(|result| self.end_poll(result))
    }

    pub fn remove_worker(&mut self, worker: WorkerId) {
        self.scheduler.workers_mut().remove(worker);
    }

    /// `most_tasks` is how many small ones it would take at once.
    pub fn next_assignment(&mut self, worker: WorkerId, most_tasks: usize) -> Assignment {
        self.propagate();
        // Waking comes first: it may queue something more urgent, and `settle` must not see rest before it.
        if self.effects.has_wakers() {
            return Assignment::AskAgain;
        }
        let (now, lane) = (self.now(), self.scheduler.workers().lane_of(worker));
        // Freeing comes before loading, so that the next asset can reuse the memory.
        let housekeeping = if self.effects.has_garbage() {
            Assignment::Free(self.effects.take_garbage(GARBAGE_SLICE))
        } else if self.deferred_comes_first() {
            self.graph.run_deferred_slice();
            return Assignment::AskAgain;
        } else if self.backlog.has_swaps_for_workers() {
            Assignment::Swap(self.take_swaps())
        } else if let Some((attempt, priority)) =
            self.scheduler.begin_poll(worker, now, |it| it.task.clone())
        {
            let (task, future) = (attempt.task.clone(), attempt.future.take());
            // A future that is under way may hold permits already.
            let has_advance = future.is_none()
                && self.scheduler.is_small(task.id)
                && self.limiter.try_advance(task.id, priority, now);
            let job = Job { task, future, priority, has_advance };
            return match self.make_chunk(worker, &job, most_tasks) {
                Some(chunk) => Assignment::PollEach(chunk),
                None => Assignment::Poll(job),
            };
        } else if lane == Lane::Background && self.may_write_cache() {
            self.backlog.wants_cache_write = false;
            self.scheduler.workers_mut().begin(worker, Priority::Idle, None, now);
            return Assignment::WriteCache;
        } else {
            self.remove_worker(worker);
            return Assignment::Exit;
        };
        // It keeps its place among its lane's workers meanwhile.
        let priority =
            if lane == Lane::Foreground { Priority::Urgent } else { Priority::Background };
        self.scheduler.workers_mut().begin(worker, priority, None, now);
        housekeeping
    }

    /// `has_messages` says whether some are left that this thread didn't get to.
    pub fn prepare_release(&mut self, has_messages: bool) -> Release {
        self.propagate();
        let lane = self.lane_in_need(has_messages).filter(|_| !self.is_closed);
        let new_worker = lane.map(|lane| (self.scheduler.workers_mut().add(lane), lane));
        let starts_watchdog =
            new_worker.is_some() && !std::mem::replace(&mut self.backlog.is_watched, true);
        let has_inline_work = self.scheduler.workers().threads() == 0
            && (has_messages || self.has_housekeeping() || self.scheduler.most_urgent().is_some());
        if has_inline_work || self.scheduler.has_main_jobs() || !self.backlog.swaps.is_empty() {
            self.effects.wake(&mut self.backlog.pump_waiters);
        }
        if self.scheduler.workers().is_empty() {
            self.effects.wake(&mut self.backlog.rest_waiters);
        }
        let garbage = self.effects.take_garbage(if self.is_closed { usize::MAX } else { 0 });
        Release { new_worker, starts_watchdog, wakers: self.effects.take_wakers(), garbage }
    }

    pub fn most_urgent(&self) -> Priority {
        self.scheduler.most_urgent().unwrap_or(Priority::Parked)
    }

    pub fn is_closed(&self) -> bool {
        self.is_closed
    }

    pub fn hold_workers(&mut self, is_held: bool) {
        self.scheduler.workers_mut().set_held(is_held);
    }

    /// Whether the workers have nothing to do. If they have, `waker` is woken when they have left.
    pub fn poll_rest(&mut self, waker: &Waker) -> bool {
        self.propagate();
        let is_at_rest = self.scheduler.workers().is_empty()
            && !self.effects.has_wakers()
            && (self.is_closed || self.lane_in_need(false).is_none());
        if !is_at_rest {
            self.backlog.rest_waiters.add(waker.clone());
        }
        is_at_rest
    }

    pub fn has_only_blocked_workers(&self) -> bool {
        !self.scheduler.workers().is_empty() && self.scheduler.workers().are_all_blocked()
    }

    /// The watchdog's regular look. Returns whether it is still needed.
    pub fn tick(&mut self) -> bool {
        let now = self.now();
        self.break_up_all_chunks();
        self.scheduler.workers_mut().tick(now);
        // On a stepped clock this happens in the pump, at a moment that the test chooses.
        if !self.clock.is_stepped() {
            self.release_silent_reads();
        }
        let has_reads = !self.clock.is_stepped() && self.limiter.in_use(Resource::Reads) > 0;
        self.backlog.is_watched = !self.scheduler.workers().is_empty() || has_reads;
        self.backlog.is_watched
    }

    pub fn note_core_time(&mut self, worker: WorkerId, time: CoreTime, interval: Duration) {
        self.scheduler.workers_mut().note_core_time(worker, time, interval);
    }

    pub fn release_silent_reads(&mut self) {
        self.limiter.release_silent_reads(self.clock.now());
    }

    pub fn spare_a_core_for_frames(&mut self) {
        if self.backlog.has_frames {
            self.scheduler.workers_mut().spare_a_core(self.clock.now());
        }
    }

    pub fn note_frames(&mut self) {
        self.backlog.has_frames = true;
    }

    pub fn wait_for_pump_work(&mut self, waker: &Waker) {
        self.backlog.pump_waiters.add(waker.clone());
    }

    pub fn next_main_job(&mut self) -> Option<MainJob> {
        let (task, job) = self.scheduler.pop_main_job()?;
        if let Some(id) = self.asset_of(task) {
            self.progress.touch(id);
        }
        Some(job)
    }

    pub fn take_swaps(&mut self) -> Vec<PendingSwap> {
        let swap = |task| Some(*self.scheduler.get_mut(task)?.swap.take()?);
        self.backlog.swaps.drain(..).filter_map(swap).collect()
    }

    /// Has a worker call the cache's writer once nothing is loading.
    pub fn request_cache_write(&mut self) {
        self.backlog.wants_cache_write = true;
    }

    pub fn take_forecasts(&mut self) -> Vec<(ForecastKey, Work)> {
        std::mem::take(&mut self.backlog.forecasts)
    }

    pub fn effects(&mut self) -> &mut Effects {
        &mut self.effects
    }

    /// The lane that has work, and no worker on the way to it.
    fn lane_in_need(&self, has_messages: bool) -> Option<Lane> {
        let workers = self.scheduler.workers();
        let for_task = self.scheduler.next_lane().filter(|lane| workers.needs_worker(*lane));
        // A large batch's new priority reaches most of its assets only through this work.
        let urgency = self.graph.deferred_ceiling().unwrap_or_default().max(Priority::Normal);
        let for_housekeeping = (has_messages || self.has_housekeeping())
            && !workers.has_spare(Lane::Background)
            && workers.has_room(urgency, false);
        let others =
            [(for_housekeeping, Lane::Foreground), (self.may_write_cache(), Lane::Background)];
        let others =
            others.into_iter().filter(|(has_work, lane)| *has_work && workers.needs_worker(*lane));
        for_task.or(others.map(|(_, lane)| lane).next())
    }

    fn has_housekeeping(&self) -> bool {
        self.effects.has_garbage()
            || self.deferred_comes_first()
            || self.backlog.has_swaps_for_workers()
    }

    /// Whether the queue can't be trusted until the graph has caught up.
    fn deferred_comes_first(&self) -> bool {
        let ceiling = self.graph.deferred_ceiling();
        ceiling.is_some() && ceiling >= self.scheduler.most_urgent()
    }

    /// Only while nothing is under way but what is hung, or waits for its first memory.
    fn may_write_cache(&self) -> bool {
        self.backlog.wants_cache_write
            && self.scheduler.workers().is_idle()
            && self.scheduler.most_urgent().is_none()
            && !self.scheduler.has_main_jobs()
            && self.limiter.in_use(Resource::Reads) + self.limiter.in_use(Resource::DecodedBytes)
                == 0
    }
}
