use std::future::poll_fn;
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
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
    /// Whether the loader knows of this read.
    is_followed: AtomicBool,
}

impl ReadContext {
    pub(crate) fn unfollowed(task: Arc<Task>) -> Self {
        Self { task, reported: None, is_followed: false.into() }
    }

    pub(crate) fn for_read(task: Arc<Task>) -> Self {
        task.set_stage(Stage::Reading);
        Self { task, reported: Some(0.into()), is_followed: false.into() }
    }

    pub(crate) fn task(&self) -> &Arc<Task> {
        &self.task
    }

    /// Has the loader time the read, and notice if it goes silent.
    pub(crate) fn follow(&self) {
        if !self.is_followed.swap(true, Relaxed) {
            let mut state = self.task.core.lock();
            state.pace.disk.begin(self.now());
            if state.slot_of(&self.task).is_some() {
                state.reading.push((self.task.id, self.now()));
                state.update(self.task.id, |_| {});
            }
        }
    }

    pub(crate) fn end(&self, bytes: u64) {
        self.task.notes.lock().did_work = true;
        if self.is_followed.load(Relaxed) {
            self.report(bytes);
        }
    }

    /// Whether the loader has a cache, which has a use for a [version](crate::Stat::with_version).
    pub fn wants_version(&self) -> bool {
        self.task.core.cache.is_some()
    }

    /// Says that `bytes` of the file have arrived so far. A rise moves the bar and holds off a
    /// timeout.
    pub fn report(&self, bytes: u64) {
        let Some(reported) = &self.reported else { return };
        let before = reported.fetch_max(bytes, Relaxed);
        if bytes <= before {
            return;
        }
        self.follow();
        let mut state = self.task.core.lock();
        state.note_read_advance(self.task.id, self.now());
        state.pace.disk.advance(bytes - before, self.now());
        if state.slot_of(&self.task).is_some() {
            state.update(self.task.id, |slot| {
                let size = slot.work.expected[Lane::Read as usize].max(1);
                slot.work.reach(Lane::Read, bytes as f64 / size as f64);
            });
        }
    }

    pub(crate) fn report_or_stop(&self, bytes: u64) -> io::Result<()> {
        self.report(bytes);
        if self.is_cancelled() { Err(io::ErrorKind::Interrupted.into()) } else { Ok(()) }
    }

    /// Whether the file is no longer wanted. A long blocking read should look now and then.
    pub fn is_cancelled(&self) -> bool {
        self.task.is_cancelled()
    }

    /// Runs a call that may block on a device. If it takes more than about 10 ms, another worker
    /// stands in until it returns. Where small files keep waiting in it, more are read at once.
    pub fn blocking<R>(&self, call: impl FnOnce() -> R) -> R {
        self.task.blocking(call)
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
        Self::unfollowed(self.task.clone())
    }
}

impl Drop for ReadContext {
    fn drop(&mut self) {
        if self.reported.is_some() {
            self.task.notes.lock().unbooked[GateKind::Reads as usize] = None;
        }
        if *self.is_followed.get_mut() {
            let mut state = self.task.core.lock();
            state.pace.disk.end();
            if !self.task.is_cancelled() {
                state.reading.retain(|(id, _)| *id != self.task.id);
                state.release(self.task.id, GateKind::Reads);
            }
        }
    }
}
