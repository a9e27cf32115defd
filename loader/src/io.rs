//! Every call to a source goes through here. Each waits for a permit, and is tried again after an
//! error that may pass.

use std::future::poll_fn;
use std::io;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use crate::cache::{FileId, Input, ListingInput};
use crate::engine::{Flag, Permit, Task};
use crate::{AnySource, AssetPath, Bytes, ReadContext, Stage, Stat, trace};

const RETRY_DELAYS_MS: [u64; 4] = [10, 40, 160, 640];

/// A call to the source, from before it has its permit. Dropping it gives that back.
struct Call {
    cx: ReadContext,
    is_reading: bool,
}

impl Call {
    async fn begin(cx: ReadContext, permit: Permit, bytes: u64) -> Self {
        let mut call = Self { cx, is_reading: false };
        call.cx.task().acquire(permit, bytes).await;
        call.is_reading = permit == Permit::Read;
        call
    }

    async fn query(task: &Arc<Task>) -> Self {
        Self::begin(ReadContext::unreported_for(task.clone()), Permit::Query, 0).await
    }
}

impl Drop for Call {
    fn drop(&mut self) {
        self.cx.task().end_request(self.is_reading.then(|| self.cx.take_last_report()));
    }
}

pub(crate) async fn stat(task: &Arc<Task>, path: &AssetPath) -> io::Result<Stat> {
    let source = &task.variant.source;
    let stat =
        with_retries(task, || async { source.stat(path, &Call::query(task).await.cx).await });
    let stat = stat.await;
    task.input_log().inspect(|log| log.note_stat(path, stat.as_ref().copied()));
    stat.inspect(|_| trace::found(task, path))
}

/// Of the task's own file.
pub(crate) async fn head(task: &Arc<Task>, length: usize) -> io::Result<Bytes> {
    let (source, path) = (&task.variant.source, task.path());
    with_retries(task, || async { source.head(path, length, &Call::query(task).await.cx).await })
        .await
}

pub(crate) async fn list(
    task: &Arc<Task>,
    folder: &str,
    depth: usize,
) -> io::Result<Vec<AssetPath>> {
    let listed = list_in(&task.variant.source, task, folder, depth).await;
    match (task.input_log(), &listed) {
        (Some(log), Ok(paths)) => log.note(Input::Listing(ListingInput::new(folder, depth, paths))),
        (Some(log), Err(_)) => log.spoil(),
        (None, _) => {}
    }
    listed
}

pub(crate) async fn list_in(
    source: &AnySource,
    task: &Arc<Task>,
    folder: &str,
    depth: usize,
) -> io::Result<Vec<AssetPath>> {
    with_retries(task, || async { source.list(folder, depth, &Call::query(task).await.cx).await })
        .await
}

/// The task's own file.
pub(crate) async fn read(task: &Arc<Task>) -> io::Result<Bytes> {
    let check = |size| task.engine.config().limits.check_file(size).map_err(io::Error::other);
    let size = task.file_size().unwrap_or(0);
    check(size)?;
    let bytes = match task.finish_download().await {
        Ok(_kept_meanwhile) => with_retries(task, || read_once(task, size)).await,
        Err(error) => Err(error),
    };
    if let Some(log) = task.input_log() {
        log.note_content(task.path(), bytes.as_deref().map(FileId::of_content));
    }
    let bytes = bytes?;
    // The source may have stated no size, or the file may have grown.
    check(bytes.len() as u64).map(|()| bytes)
}

async fn read_once(task: &Arc<Task>, size: u64) -> io::Result<Bytes> {
    // An earlier `compute` in this poll must not end this file's permit.
    task.clear(Flag::Computed);
    let call = Call::begin(ReadContext::reported_for(task.clone()), Permit::Read, size).await;
    task.set_stage(Stage::Reading);
    let mut read = pin!(task.variant.source.read(task.path(), &call.cx));
    let (mut has_waited, span) = (false, trace::read(task));
    let result = poll_fn(|waiter| {
        let polled = span.in_scope(|| read.as_mut().poll(waiter));
        has_waited |= polled.is_pending();
        polled
    });
    let result = result.await;
    task.set(Flag::Worked);
    // Other reads go before its decode, or disk and workers would take turns to stand idle.
    if has_waited {
        task.set(Flag::MustYield);
    }
    result.inspect(|bytes| call.cx.finish(bytes.len() as u64))
}

async fn with_retries<T, F>(task: &Task, call: impl Fn() -> F) -> io::Result<T>
where
    F: Future<Output = io::Result<T>>,
{
    let mut delays = RETRY_DELAYS_MS.into_iter().map(Duration::from_millis);
    loop {
        let delay = match (call().await, delays.next()) {
            (Err(error), Some(delay)) if may_pass(&error) => delay,
            (result, _) => return result,
        };
        // Few calls get here, so their futures leave the timer out.
        Box::pin(task.engine.sleep(delay)).await;
    }
}

/// Whether a call that failed like this may succeed a moment later.
fn may_pass(error: &io::Error) -> bool {
    use io::ErrorKind::*;
    // These have no kind: too many open files on Unix, and a file locked by another program on Windows.
    let busy_codes = if cfg!(windows) { [32, 33] } else { [23, 24] };
    error.raw_os_error().is_some_and(|code| busy_codes.contains(&code))
        || matches!(
            error.kind(),
            Interrupted
                | WouldBlock
                | TimedOut
                | ResourceBusy
                | StaleNetworkFileHandle
                | ConnectionReset
                | ConnectionAborted
                | NetworkDown
        )
}
