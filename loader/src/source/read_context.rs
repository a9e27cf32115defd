use std::future::poll_fn;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::task::{Context, Poll};
use std::time::Duration;

use crate::Stage;
use crate::clock::Clock;
use crate::engine::{GateKind, Lane, Task};

/// What a [`Source`](crate::Source) can ask of the loader during one call.
pub struct ReadContext {
    task: Arc<Task>,
    /// The bytes reported so far, where this is the read that progress follows.
    reported: Option<AtomicU64>,
}

impl ReadContext {
    pub(crate) fn new(task: Arc<Task>, is_followed: bool) -> Self {
        if is_followed {
            let mut state = task.core.lock();
            state.disk.begin_read(task.core.clock.now());
            state.enter_stage(&task, Stage::Reading);
            if !task.is_cancelled() {
                state.reading.push((task.id, task.core.clock.now()));
            }
        }
        Self { task, reported: is_followed.then(AtomicU64::default) }
    }

    /// Says that `bytes` of the file have arrived so far. A rise moves the bar and holds off a
    /// timeout.
    pub fn report(&self, bytes: u64) {
        let Some(reported) = &self.reported else { return };
        let before = reported.fetch_max(bytes, Relaxed);
        if bytes <= before {
            return;
        }
        let mut state = self.task.core.lock();
        state.note_read_advance(self.task.id, self.now());
        state.disk.received(bytes - before, self.now());
        if state.slot_of(&self.task).is_some() {
            state.update(self.task.id, |slot| {
                let size = slot.work.expected[Lane::Read as usize].max(1);
                slot.work.reach(Lane::Read, bytes as f64 / size as f64);
            });
        }
    }

    /// Whether the file is no longer wanted. A long blocking read should look now and then.
    pub fn is_cancelled(&self) -> bool {
        self.task.is_cancelled()
    }

    /// Runs a call that may block on a device. If it takes more than about 10 ms, another worker
    /// stands in until it returns.
    pub fn blocking<R>(&self, call: impl FnOnce() -> R) -> R {
        self.task.blocking_calls.fetch_add(1, Relaxed);
        let result = call();
        self.task.blocking_calls.fetch_add(1, Relaxed);
        result
    }

    /// The time on the loader's clock.
    pub fn now(&self) -> Duration {
        self.task.core.clock.now()
    }

    /// Waits on the loader's clock, with or without threads.
    pub async fn sleep(&self, time: Duration) {
        let core = &self.task.core;
        if matches!(core.clock, Clock::Real(_)) && core.tokio.is_some() {
            return tokio::time::sleep(time).await;
        }
        let until = self.now().saturating_add(time);
        let check = |cx: &mut Context| {
            let mut state = core.lock();
            if self.now() >= until || self.is_cancelled() {
                return Poll::Ready(());
            }
            state.sleepers.push((until, cx.waker().clone()));
            Poll::Pending
        };
        poll_fn(check).await;
    }

    /// A context whose reports are ignored, for a source that wraps another and reports itself.
    #[must_use]
    pub fn unreported(&self) -> Self {
        Self::new(self.task.clone(), false)
    }
}

impl Drop for ReadContext {
    fn drop(&mut self) {
        if self.reported.is_some() {
            let mut state = self.task.core.lock();
            state.disk.end_read();
            if !self.task.is_cancelled() {
                state.release(self.task.id, GateKind::Reads);
            }
        }
    }
}
