//! The threads: one for tokio's timers and I/O, and a pool of blocking threads for each lane.

use std::io;
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use foldhash::HashMap;
use parking_lot::Mutex;
use tokio::runtime::{Builder, Handle, Runtime};

use super::core_time::CoreTimer;
use super::{Executor, ThreadPriority};
use crate::engine::{Engine, Lane, WorkerId};

/// A worker that is found in the same blocking call at two such ticks is replaced.
const TICK: Duration = Duration::from_millis(5);
const CORE_TIME_INTERVAL: Duration = Duration::from_millis(100);
/// The engine bounds the workers, so tokio needn't.
const MOST_THREADS: usize = 1 << 16;

pub(crate) struct Threads {
    count: usize,
    timer: Handle,
    lanes: [Handle; 2],
    /// Of the workers that are running now.
    core_timers: Arc<Mutex<HashMap<WorkerId, CoreTimer>>>,
}

/// Owns the threads.
pub(crate) struct Runtimes([Runtime; 3]);

impl Runtimes {
    /// `priorities` are for the foreground and the background lane.
    pub fn start(count: usize, priorities: [ThreadPriority; 2]) -> io::Result<(Self, Executor)> {
        let timer = Builder::new_multi_thread()
            .worker_threads(1)
            .thread_name("greenroom-timer")
            .enable_all()
            .build()?;
        // Each is used only for its pool. A lowered thread must never be reused for a load.
        let pool = |name: &str, priority: ThreadPriority| {
            Builder::new_current_thread()
                .thread_name(name)
                .max_blocking_threads(MOST_THREADS)
                .on_thread_start(move || priority.apply_to_this_thread())
                .build()
        };
        let (foreground, background) =
            (pool("greenroom-load", priorities[0])?, pool("greenroom-ahead", priorities[1])?);
        let lanes = [&foreground, &background].map(|runtime| runtime.handle().clone());
        let threads =
            Threads { count, timer: timer.handle().clone(), lanes, core_timers: Arc::default() };
        Ok((Self([foreground, background, timer]), Executor::Threads(threads)))
    }

    /// A plain drop would wait for a hung read, and panic inside async code.
    pub fn shut_down(self, is_at_rest: bool) {
        if !is_at_rest {
            return self.0.into_iter().for_each(Runtime::shutdown_background);
        }
        let join = move || {
            self.0.into_iter().for_each(|it| it.shutdown_timeout(Duration::from_millis(250)))
        };
        let _ = thread::Builder::new().spawn(join).map(thread::JoinHandle::join);
    }
}

impl Threads {
    pub(super) fn count(&self) -> usize {
        self.count
    }

    /// The timer's thread starts it. A thread that a lowered one started would be lowered too, and the
    /// frame thread must not wait for the pool's own lock.
    pub(super) fn spawn(&self, lane: Lane, work: impl FnOnce() + Send + 'static) {
        let (pool, timer) = (self.lanes[lane as usize].clone(), self.timer.clone());
        self.timer.spawn(async move {
            pool.spawn_blocking(move || {
                // Sources and asset code may use tokio's timers and I/O.
                let _context = timer.enter();
                work();
            });
        });
    }

    pub(super) fn spawn_worker(&self, engine: Arc<Engine>, worker: WorkerId, lane: Lane) {
        let core_timers = self.core_timers.clone();
        self.spawn(lane, move || {
            CoreTimer::of_this_thread().map(|timer| core_timers.lock().insert(worker, timer));
            engine.work(worker);
            core_timers.lock().remove(&worker);
        });
    }

    /// It keeps a slow or hung call from idling a core, for as long as there is a worker or a read.
    pub(super) fn spawn_watchdog(&self, engine: Arc<Engine>) {
        let (core_timers, mut last_lap) = (self.core_timers.clone(), Instant::now());
        self.timer.spawn(async move {
            loop {
                sleep(TICK).await;
                if !engine.tick() {
                    return;
                }
                let interval = last_lap.elapsed();
                if let Some(mut timers) =
                    core_timers.try_lock().filter(|_| interval >= CORE_TIME_INTERVAL)
                {
                    last_lap = Instant::now();
                    let laps: Vec<_> =
                        timers.iter_mut().filter_map(|(id, it)| Some((*id, it.lap()?))).collect();
                    drop(timers);
                    laps.into_iter()
                        .for_each(|(worker, time)| engine.note_core_time(worker, time, interval));
                }
            }
        });
    }
}

pub(crate) fn cores() -> usize {
    thread::available_parallelism().map_or(1, usize::from)
}

pub(super) async fn sleep(time: Duration) {
    tokio::time::sleep(time).await;
}
