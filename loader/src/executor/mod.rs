//! Where the engine's work runs, and how it waits. Only this module knows of threads or tokio.

mod clock;
mod core_time;
mod inline;
mod thread_priority;
mod threads;

use std::sync::Arc;
use std::time::Duration;

pub(crate) use clock::Clock;
pub use clock::SteppedClock;
pub(crate) use inline::{FrameThread, Parker, Timers};
pub use thread_priority::ThreadPriority;
pub(crate) use threads::Runtimes;
use threads::Threads;

use crate::engine::{Engine, Lane, WorkerId};

pub(crate) enum Executor {
    Threads(Threads),
    /// The thread that pumps or waits does all the work.
    Inline,
}

impl Executor {
    pub fn threads(&self) -> usize {
        self.pool().map_or(0, Threads::count)
    }

    pub fn has_threads(&self) -> bool {
        self.pool().is_some()
    }

    pub fn spawn_worker(&self, engine: &Arc<Engine>, worker: WorkerId, lane: Lane) {
        if let Some(pool) = self.pool() {
            pool.spawn_worker(engine.clone(), worker, lane);
        }
    }

    pub fn spawn_watchdog(&self, engine: &Arc<Engine>) {
        if let Some(pool) = self.pool() {
            pool.spawn_watchdog(engine.clone());
        }
    }

    /// Does ahead of time what would otherwise be done on first use, if there is a thread for it.
    pub fn spawn_early(&self, work: impl FnOnce() + Send + 'static) {
        if let Some(pool) = self.pool() {
            pool.spawn(Lane::Foreground, work);
        }
    }

    /// On the real clock. With no threads, use [`Timers`].
    pub async fn sleep(&self, time: Duration) {
        threads::sleep(time).await;
    }

    fn pool(&self) -> Option<&Threads> {
        match self {
            Self::Threads(pool) => Some(pool),
            Self::Inline => None,
        }
    }
}
