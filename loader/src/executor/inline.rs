//! What a caller's own thread needs in order to pump, wait and keep time.

use std::cell::Cell;
use std::future::poll_fn;
use std::sync::Arc;
use std::task::{Poll, Wake, Waker};
use std::thread::{self, Thread, ThreadId};
use std::time::{Duration, Instant};

use arc_swap::ArcSwapOption;
use parking_lot::Mutex;

use super::Clock;

/// The thread that last called `Loader::pump`.
#[derive(Default)]
pub(crate) struct FrameThread(ArcSwapOption<ThreadId>);

impl FrameThread {
    /// Returns whether that is a change.
    pub fn set_current(&self) -> bool {
        let is_change = !self.is_current();
        if is_change {
            self.0.store(Some(Arc::new(thread::current().id())));
        }
        is_change
    }

    pub fn is_current(&self) -> bool {
        self.0.load().as_deref().is_some_and(|id| *id == thread::current().id())
    }

    pub fn is_another(&self) -> bool {
        self.0.load().as_deref().is_some_and(|id| *id != thread::current().id())
    }
}

/// Lets this thread sleep until it is woken.
pub(crate) struct Parker {
    waker: Waker,
    time_parked: Cell<Duration>,
}

struct Unpark(Thread);

impl Wake for Unpark {
    fn wake(self: Arc<Self>) {
        self.0.unpark();
    }
}

impl Parker {
    pub fn new() -> Self {
        Self { waker: Arc::new(Unpark(thread::current())).into(), time_parked: Cell::default() }
    }

    pub fn waker(&self) -> &Waker {
        &self.waker
    }

    pub fn park(&self, limit: Option<Duration>) {
        let began = Instant::now();
        limit.map_or_else(thread::park, thread::park_timeout);
        self.time_parked.update(|time| time + began.elapsed());
    }

    pub fn time_parked(&self) -> Duration {
        self.time_parked.get()
    }
}

/// Sleeps that end when somebody looks at the clock.
#[derive(Default)]
pub(crate) struct Timers(Mutex<Vec<(Duration, Waker)>>);

impl Timers {
    pub async fn sleep(&self, clock: &Clock, time: Duration) {
        let until = clock.now().saturating_add(time);
        poll_fn(|cx| {
            let mut sleepers = self.0.lock();
            if clock.now() >= until {
                return Poll::Ready(());
            }
            sleepers.push((until, cx.waker().clone()));
            Poll::Pending
        })
        .await;
    }

    pub fn wake_due(&self, now: Duration) {
        let due: Vec<_> = self.0.lock().extract_if(.., |(until, _)| *until <= now).collect();
        due.into_iter().for_each(|(_, waker)| waker.wake());
    }

    /// A waker keeps its task, which keeps the engine, which keeps this.
    pub fn clear(&self) {
        let _sleepers = std::mem::take(&mut *self.0.lock());
    }
}
