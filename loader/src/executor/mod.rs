//! Where the engine's work runs, and how it waits. Only this module knows of threads or tokio.

mod clock;
#[cfg(not(target_family = "wasm"))]
mod core_time;
#[cfg(target_family = "wasm")]
mod event_loop;
mod inline;
#[cfg(not(target_family = "wasm"))]
mod parker;
mod thread_priority;
#[cfg(not(target_family = "wasm"))]
mod threads;

use std::sync::Arc;
use std::time::Duration;

pub(crate) use clock::Clock;
pub use clock::SteppedClock;
#[cfg(target_family = "wasm")]
pub(crate) use event_loop::{EventLoop, Runtimes, cores};
pub(crate) use inline::{FrameThread, Timers};
#[cfg(not(target_family = "wasm"))]
pub(crate) use parker::Parker;
pub use thread_priority::ThreadPriority;
#[cfg(not(target_family = "wasm"))]
pub(crate) use threads::{Runtimes, Threads, cores};

use crate::engine::{Engine, Lane, WorkerId};

pub(crate) enum Executor {
    #[cfg(not(target_family = "wasm"))]
    Threads(Threads),
    /// Like `Inline`, but it also pumps by itself, and has web workers for the built-in decoders.
    #[cfg(target_family = "wasm")]
    EventLoop(EventLoop),
    /// The thread that pumps or waits does all the work.
    Inline,
}

impl Executor {
    pub fn has_threads(&self) -> bool {
        self.threads() > 0
    }

    /// Whether it can [`sleep`](Self::sleep). Where it can't, use [`Timers`].
    pub fn has_timer(&self) -> bool {
        !matches!(self, Self::Inline)
    }
}

#[cfg(not(target_family = "wasm"))]
impl Executor {
    pub fn threads(&self) -> usize {
        self.pool().map_or(0, Threads::count)
    }

    /// How many decodes can run at once.
    pub fn decoders(&self) -> usize {
        self.threads()
    }

    /// The index of a cache is read while the game is still listing what it needs.
    pub fn start(&self, engine: &Arc<Engine>) {
        if let Some(pool) = self.pool().filter(|_| engine.cache().is_some()) {
            let own = engine.clone();
            pool.spawn(Lane::Foreground, move || own.cache().iter().for_each(|it| it.open(&own)));
        }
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

    /// On the real clock.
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

#[cfg(target_family = "wasm")]
impl Executor {
    pub fn threads(&self) -> usize {
        0
    }

    /// How many decodes can run at once.
    pub fn decoders(&self) -> usize {
        self.event_loop().map_or(0, |it| it.workers().count())
    }

    pub fn start(&self, engine: &Arc<Engine>) {
        self.event_loop().inspect(|it| it.start(engine));
    }

    pub fn spawn_worker(&self, _: &Arc<Engine>, _: WorkerId, _: Lane) {}

    pub fn spawn_watchdog(&self, _: &Arc<Engine>) {}

    /// On the real clock.
    pub async fn sleep(&self, time: Duration) {
        crate::browser::sleep(time).await;
    }

    pub fn event_loop(&self) -> Option<&EventLoop> {
        match self {
            Self::EventLoop(event_loop) => Some(event_loop),
            Self::Inline => None,
        }
    }
}
