use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use crate::Limits;
use crate::engine::Task;

/// What a [`Source`](crate::Source) can ask of the loader during one call.
pub struct ReadContext {
    task: Arc<Task>,
    /// Where this is the read that progress follows.
    bytes: Option<ByteCounts>,
}

#[derive(Default)]
struct ByteCounts {
    reported: AtomicU64,
    /// The whole file's, once it has arrived.
    arrived: AtomicU64,
}

impl ReadContext {
    pub(crate) fn unreported_for(task: Arc<Task>) -> Self {
        Self { task, bytes: None }
    }

    pub(crate) fn reported_for(task: Arc<Task>) -> Self {
        Self { task, bytes: Some(ByteCounts::default()) }
    }

    pub(crate) fn task(&self) -> &Arc<Task> {
        &self.task
    }

    pub(crate) fn limits(&self) -> Limits {
        self.task.engine.config().limits
    }

    pub(crate) fn finish(&self, length: u64) {
        self.bytes.iter().for_each(|bytes| bytes.arrived.store(length, Relaxed));
    }

    /// The bytes that have arrived, and how many of them have not been reported.
    pub(crate) fn take_last_report(&self) -> (u64, u64) {
        let Some(ByteCounts { reported, arrived }) = &self.bytes else { return (0, 0) };
        let arrived = arrived.load(Relaxed);
        (arrived, arrived.saturating_sub(reported.fetch_max(arrived, Relaxed)))
    }

    /// Whether the loader has a cache, which has a use for a [version](crate::Stat::with_version).
    pub fn wants_version(&self) -> bool {
        self.task.engine.cache().is_some()
    }

    /// Says that `bytes` of the file have arrived so far. A rise moves the bar and holds off a
    /// timeout.
    pub fn report(&self, bytes: u64) {
        let before = self.bytes.as_ref().map(|counts| counts.reported.fetch_max(bytes, Relaxed));
        if let Some(before) = before.filter(|before| bytes > *before) {
            self.task.report_read(bytes, bytes - before);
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
        self.task.engine.now()
    }

    /// Waits on the loader's clock, with or without threads.
    pub async fn sleep(&self, time: Duration) {
        self.task.engine.sleep(time).await;
    }

    /// A context whose reports are ignored, for a source that wraps another and reports itself.
    #[must_use]
    pub fn unreported(&self) -> Self {
        Self::unreported_for(self.task.clone())
    }
}
