//! What a caller's own thread needs in order to pump and keep time.

use std::future::poll_fn;
use std::sync::Arc;
use std::task::{Poll, Waker};
use std::thread::{self, ThreadId};
use std::time::Duration;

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

    #[cfg(not(target_family = "wasm"))]
    pub fn is_another(&self) -> bool {
        self.0.load().as_deref().is_some_and(|id| *id != thread::current().id())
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
