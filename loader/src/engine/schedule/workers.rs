//! How many workers there may be, and what each is doing. It starts no thread itself.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::Duration;

use slotmap::SlotMap;

use crate::Priority;
use crate::engine::{TaskId, WorkerId};

/// A disk serves small files fastest with about this many reads in flight.
const MOST_READERS: usize = 16;
/// `disk_waits` adds no worker up to this. A call that lost its core looks like one that waited for the
/// disk, and a worker that was added for it would take the core from the next call, and so on.
const STRAY_WAITS: usize = 8;
/// After this long without a sign of life, a job may be hung, and waiting behind it may be for ever.
const SILENT_AFTER: Duration = Duration::from_millis(250);
/// A job whose thread has slept this long is replaced, up to so many at once.
const ASLEEP_AFTER: Duration = Duration::from_secs(1);
const MOST_ASLEEP: usize = 16;
/// Several frames, so that it lasts from one upload to the next.
const CORE_SPARED_FOR: Duration = Duration::from_millis(100);

/// A thread can't raise its priority again, so preloads have workers of their own.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Lane {
    /// For work that somebody waits for.
    Foreground,
    Background,
}

/// What a running task tells the pool without the lock.
#[derive(Default)]
pub(crate) struct Activity {
    /// Counts entries to and exits from blocking calls, so it is odd inside one.
    blocking_calls: AtomicU32,
    /// How many built-in decoders it is inside.
    decoders: AtomicU32,
}

/// What the system says of a thread, over some time.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct CoreTime {
    pub running: Duration,
    /// Ready to run, while the cores were taken.
    pub waiting: Duration,
}

pub(crate) struct WorkerPool {
    threads: usize,
    /// Rises while small tasks mostly wait for the disk, and then allows workers beyond `threads`.
    disk_waits: usize,
    workers: SlotMap<WorkerId, Worker>,
    /// For each lane, the workers that are starting or between two jobs.
    spare: [usize; 2],
    /// For each priority, the jobs that count at it. One that was replaced counts as parked.
    running: [usize; Priority::LEVELS],
    /// While this is set, no worker is added.
    is_held: bool,
    last_tick: Duration,
    core_spared_until: Duration,
}

struct Worker {
    lane: Lane,
    job: Option<Running>,
}

type RunningTask = (TaskId, Arc<dyn AsRef<Activity> + Send + Sync>);

pub(crate) struct Running {
    /// `None` for housekeeping, such as freeing assets.
    task: Option<RunningTask>,
    priority: Priority,
    began: Duration,
    last_report: Duration,
    /// Its count of blocking calls at the last tick.
    seen_calls: Option<u32>,
    is_blocked: bool,
    asleep_for: Duration,
    /// Time that it has spent waiting for a core, and that no stall clock has been told of yet.
    core_wait: Duration,
}

impl Activity {
    /// Call this on entering a blocking call, and again on leaving it.
    pub fn toggle_blocking(&self) {
        self.blocking_calls.fetch_add(1, Relaxed);
    }

    pub fn set_decoding(&self, is_entering: bool) {
        self.decoders.fetch_add(if is_entering { 1 } else { u32::MAX }, Relaxed);
    }
}

impl Running {
    pub fn task(&self) -> Option<TaskId> {
        self.task.as_ref().map(|(id, _)| *id)
    }

    pub fn began(&self) -> Duration {
        self.began
    }

    /// Whether it is inside a built-in decoder, which always ends.
    pub fn is_decoding(&self) -> bool {
        self.activity().is_some_and(|activity| activity.decoders.load(Relaxed) > 0)
    }

    pub fn waits_for_core(&self) -> bool {
        !self.core_wait.is_zero()
    }

    fn activity(&self) -> Option<&Activity> {
        self.task.as_ref().map(|(_, activity)| (**activity).as_ref())
    }
}

impl WorkerPool {
    pub(super) fn new(threads: usize) -> Self {
        Self {
            threads,
            disk_waits: 0,
            workers: SlotMap::default(),
            spare: [0; 2],
            running: [0; Priority::LEVELS],
            is_held: false,
            last_tick: Duration::ZERO,
            core_spared_until: Duration::ZERO,
        }
    }

    pub fn threads(&self) -> usize {
        self.threads
    }

    pub fn set_held(&mut self, is_held: bool) {
        self.is_held = is_held;
    }

    pub fn is_empty(&self) -> bool {
        self.workers.is_empty()
    }

    /// Whether every worker that is left sits in a blocking call.
    pub fn are_all_blocked(&self) -> bool {
        self.workers.values().all(|worker| worker.job.as_ref().is_some_and(|job| job.is_blocked))
    }

    /// Whether no job is running that anything could be waiting for.
    pub fn is_idle(&self) -> bool {
        self.running_from(Priority::Idle) == 0
    }

    /// A job waits only for those that are at least as urgent. Less urgent ones share the cores
    /// with it until they end.
    pub fn has_room(&self, priority: Priority, is_small: bool) -> bool {
        let readers = if is_small { self.disk_waits.saturating_sub(STRAY_WAITS) } else { 0 };
        let is_spared = priority.is_speculative() && self.last_tick < self.core_spared_until;
        let most = self.threads.saturating_sub(is_spared.into()).max(1) + readers;
        self.threads == 0 || self.running_from(priority) < most
    }

    /// Has preloads take one worker fewer for a while. The frames set the pace of their uploads, so they lose
    /// little, and the frame thread needn't share its core or wait for a lock whose holder has lost one.
    pub fn spare_a_core(&mut self, now: Duration) {
        self.core_spared_until = now + CORE_SPARED_FOR;
    }

    pub fn lane_for(&self, priority: Priority) -> Lane {
        if self.threads > 0 && priority.is_speculative() {
            Lane::Background
        } else {
            Lane::Foreground
        }
    }

    pub fn lane_of(&self, worker: WorkerId) -> Lane {
        self.workers[worker].lane
    }

    pub fn has_spare(&self, lane: Lane) -> bool {
        self.spare[lane as usize] > 0
    }

    /// Whether a thread should be started for work that is waiting in `lane`.
    pub fn needs_worker(&self, lane: Lane) -> bool {
        self.threads > 0 && !self.is_held && !self.has_spare(lane)
    }

    pub fn add(&mut self, lane: Lane) -> WorkerId {
        self.spare[lane as usize] += 1;
        self.workers.insert(Worker { lane, job: None })
    }

    /// It has to be between jobs.
    pub fn remove(&mut self, worker: WorkerId) {
        if let Some(worker) = self.workers.remove(worker) {
            self.spare[worker.lane as usize] -= 1;
        }
    }

    pub fn begin(
        &mut self,
        worker: WorkerId,
        priority: Priority,
        task: Option<RunningTask>,
        now: Duration,
    ) {
        let worker = &mut self.workers[worker];
        self.spare[worker.lane as usize] -= 1;
        self.running[priority as usize] += 1;
        worker.job = Some(Running {
            task,
            priority,
            began: now,
            last_report: now,
            seen_calls: None,
            is_blocked: false,
            asleep_for: Duration::ZERO,
            core_wait: Duration::ZERO,
        });
    }

    /// Notes that the worker has gone on to another task, after spending `earlier` on others.
    pub fn move_on(&mut self, worker: WorkerId, task: RunningTask, earlier: Duration) {
        if let Some(job) = &mut self.workers[worker].job {
            job.task = Some(task);
            job.began += earlier;
            job.last_report = job.last_report.max(job.began);
        }
    }

    /// Does nothing for a worker that is between jobs.
    pub fn end(&mut self, worker: WorkerId) {
        let worker = &mut self.workers[worker];
        if let Some(job) = worker.job.take() {
            self.spare[worker.lane as usize] += 1;
            self.running[job.priority as usize] -= 1;
        }
    }

    /// Has the worker's job count at no more than `priority`. It is never raised: a job that began as a
    /// preload may be on a slow thread, and must not take a load's place.
    pub fn lower(&mut self, worker: WorkerId, priority: Priority) {
        if let Some(job) = self.workers[worker].job.as_mut().filter(|job| job.priority > priority) {
            self.running[std::mem::replace(&mut job.priority, priority) as usize] -= 1;
            self.running[priority as usize] += 1;
        }
    }

    /// Call this after each small task's poll.
    pub fn tune_readers(&mut self, waited_for_disk: bool) {
        let most = STRAY_WAITS + MOST_READERS.saturating_sub(self.threads);
        self.disk_waits = match waited_for_disk {
            true => (self.disk_waits + 2).min(most),
            false => self.disk_waits.saturating_sub(1),
        };
    }

    /// What a job that has just ended counts for, as time of one of `threads` workers. Many more than
    /// that may have waited for the disk side by side.
    pub fn share_of(&self, time: Duration) -> Duration {
        let side_by_side = self.running_from(Priority::Parked) + 1;
        time * self.threads.clamp(1, side_by_side) as u32 / side_by_side as u32
    }

    pub(super) fn note_report(&mut self, worker: WorkerId, now: Duration) -> Duration {
        let Some(job) = &mut self.workers[worker].job else { return Duration::ZERO };
        job.asleep_for = Duration::ZERO;
        now.saturating_sub(std::mem::replace(&mut job.last_report, now))
    }

    pub fn jobs(&self) -> impl Iterator<Item = &Running> {
        self.workers.values().filter_map(|worker| worker.job.as_ref())
    }

    /// Whether a queued job of this priority waits only for jobs that may be hung.
    pub fn is_stuck(&self, priority: Priority, now: Duration) -> bool {
        let is_silent = |job: &Running| {
            !job.is_decoding() && now.saturating_sub(job.last_report) >= SILENT_AFTER
        };
        !self.has_room(priority, false)
            && self.jobs().filter(|job| job.priority >= priority).all(is_silent)
    }

    /// Replaces each worker that is found in the same blocking call, or the same housekeeping, at two
    /// ticks in a row.
    pub fn tick(&mut self, now: Duration) {
        let passed = now.saturating_sub(std::mem::replace(&mut self.last_tick, now));
        let mut blocked = Vec::new();
        for (id, job) in self.workers.iter_mut().filter_map(|(id, it)| Some((id, it.job.as_mut()?)))
        {
            let calls = job.activity().map_or(1, |activity| activity.blocking_calls.load(Relaxed));
            let is_in_same_call = job.seen_calls.replace(calls) == Some(calls) && calls % 2 == 1;
            job.is_blocked = is_in_same_call && job.task.is_some();
            job.core_wait = job.core_wait.saturating_sub(passed);
            blocked.extend(is_in_same_call.then_some(id));
        }
        blocked.into_iter().for_each(|worker| self.lower(worker, Priority::Parked));
    }

    /// Takes in how a worker's thread spent the last `interval`, where the system tells. A job that
    /// sleeps without saying that it blocks is then replaced too.
    pub fn note_core_time(&mut self, worker: WorkerId, time: CoreTime, interval: Duration) {
        let asleep = self.jobs().filter(|job| job.asleep_for >= ASLEEP_AFTER).count();
        let Some(job) = self.workers.get_mut(worker).and_then(|it| it.job.as_mut()) else { return };
        job.core_wait = (job.core_wait + time.waiting).min(2 * interval);
        if job.is_blocked || time.running + time.waiting > interval / 20 {
            job.asleep_for = Duration::ZERO;
        } else if asleep < MOST_ASLEEP {
            job.asleep_for += interval;
            if job.asleep_for >= ASLEEP_AFTER {
                self.lower(worker, Priority::Parked);
            }
        }
    }

    fn running_from(&self, priority: Priority) -> usize {
        self.running[priority as usize..].iter().sum()
    }
}
