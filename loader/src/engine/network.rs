//! What the engine knows of a source that downloads.
//!
//! Such a source offers a [`RemoteFile`] while its asset is weighed. The download starts there and then, and
//! needs no permit, so the source sees all that a load wants and can ask for neighbours together.

#![cfg_attr(not(feature = "http"), expect(dead_code))]

use std::any::Any;
use std::io;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Weak};
use std::time::Duration;

use arc_swap::ArcSwap;
use futures::future::BoxFuture;

use super::progress::NetworkEvent;
use super::{Engine, Task};
use crate::{ErrorKind, Priority, Stage};

/// A file that has to be downloaded before it can be read.
pub(crate) trait RemoteFile: Send + Sync {
    fn missing_bytes(&self) -> u64;

    /// Starts at once, and stops when the future is dropped. A file that `may_name_others` goes first.
    fn download(&self, task: &Arc<Task>, may_name_others: bool) -> Downloading;

    /// Adds it to the files that are kept under `name`.
    fn pin(&self, name: &str) -> BoxFuture<'static, io::Result<()>>;
}

/// Its result keeps the file from being deleted to make room.
pub(crate) type Downloading = BoxFuture<'static, io::Result<Box<dyn Any + Send>>>;

/// A task's own file, where that is remote.
pub(super) struct OwnDownload {
    file: Arc<dyn RemoteFile>,
    started: Option<Downloading>,
}

/// Names a server and its latest fault, for the error of an asset that stalls.
pub(crate) type ServerStatus = Arc<ArcSwap<String>>;

/// While this lives, its task counts as waiting for the network.
pub(crate) struct NetworkWait(Weak<Task>);

/// The cause of an [`io::Error`] that has an [`ErrorKind`] of its own.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{message}")]
pub(crate) struct NetworkError {
    pub kind: ErrorKind,
    pub message: String,
}

impl Task {
    /// Counts only while the task asks about its own file: in weighing, or where a dry run repeats that. The
    /// last offer is of the file that will be read.
    pub fn offer_remote_file(&self, file: impl FnOnce() -> Arc<dyn RemoteFile>) {
        let asks_again =
            || self.stage() == Stage::Downloading && self.entry.request.as_dry_run().is_some();
        if self.file.get().is_none() || asks_again() {
            *self.download.lock() = Some(Box::new(OwnDownload { file: file(), started: None }));
        }
    }

    pub fn remote_file(&self) -> Option<Arc<dyn RemoteFile>> {
        Some(self.download.lock().as_ref()?.file.clone())
    }

    /// It doesn't wait, so it may be called under the engine's lock.
    pub(super) fn may_hold_download(&self) -> bool {
        self.download.try_lock().is_none_or(|download| download.is_some())
    }

    pub(super) fn start_download(self: &Arc<Self>, may_name_others: bool) {
        if let Some(file) = self.remote_file() {
            let started = Some(file.download(self, may_name_others));
            *self.download.lock() = Some(Box::new(OwnDownload { file, started }));
        }
    }

    /// Waits until its own file can be read. Keep the result until then.
    pub async fn finish_download(self: &Arc<Self>) -> io::Result<Option<Box<dyn Any + Send>>> {
        let Some(own) = self.download.lock().take() else { return Ok(None) };
        self.set_stage(Stage::Downloading);
        let OwnDownload { file, started } = *own;
        started.unwrap_or_else(|| file.download(self, false)).await.map(Some)
    }
}

impl NetworkWait {
    /// `file` tells one download from another, and is `None` for any other wait.
    pub fn begin(task: &Arc<Task>, server: ServerStatus, file: Option<u64>) -> Self {
        task.report_network(NetworkEvent::Began(server, file));
        Self(Arc::downgrade(task))
    }

    /// `Parked` once nobody wants it.
    pub fn priority(&self) -> Priority {
        let task = self.0.upgrade().filter(|task| !task.is_cancelled());
        task.map_or(Priority::Parked, |task| task.entry.priority())
    }

    /// Whether it is for a dry run that only adds up sizes.
    #[cfg(target_family = "wasm")]
    pub fn is_measuring(&self) -> bool {
        let task = self.0.upgrade();
        task.is_some_and(|it| it.entry.request.as_dry_run().is_some_and(|run| run.is_measuring()))
    }

    /// See [`Loader::set_waits_for_connection`](crate::Loader::set_waits_for_connection).
    pub fn waits_for_ever(&self) -> bool {
        self.0.upgrade().is_some_and(|task| task.engine.waits_for_connection())
    }

    /// Says that `bytes` are to come, in place of what was expected so far.
    pub fn expect(&self, bytes: u64) {
        self.report(NetworkEvent::Expects(bytes));
    }

    /// `is_shared` where another task has reported the same bytes. 0 bytes still count as an advance.
    pub fn receive(&self, bytes: u64, is_shared: bool) {
        self.report(NetworkEvent::Received { bytes, is_shared });
    }

    pub fn allow(&self, silence: Duration) {
        self.0.upgrade().inspect(|task| task.allow(silence));
    }

    fn report(&self, event: NetworkEvent) {
        if let Some(task) = self.0.upgrade() {
            task.report_network(event);
        }
    }
}

impl Drop for NetworkWait {
    fn drop(&mut self) {
        self.report(NetworkEvent::Ended);
    }
}

impl Engine {
    pub fn waits_for_connection(&self) -> bool {
        self.waits_for_connection.load(Relaxed)
    }

    pub fn set_waits_for_connection(&self, waits: bool) {
        self.waits_for_connection.store(waits, Relaxed);
    }
}
