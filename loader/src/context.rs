use std::any::Any;
use std::future::{pending, poll_fn};
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use futures::channel::oneshot;

use crate::engine::{EXPRESS_BYTES, Extras, GateKind, Lane, Owner, ReloadInput, Task};
use crate::{
    AssetPath, BoxError, Bytes, Handle, Job, Limits, Load, Priority, ReadContext, Stage, trace,
};

const RETRY_DELAYS_MS: [u64; 4] = [10, 40, 160, 640];

/// All that [`Load::load`] can do. Code that uses nothing else runs the same with or without
/// threads.
pub struct LoadContext {
    task: Arc<Task>,
}

impl LoadContext {
    pub(crate) fn new(task: Arc<Task>) -> Self {
        Self { task }
    }

    pub(crate) fn task(&self) -> &Arc<Task> {
        &self.task
    }

    /// The path that was asked for.
    pub fn path(&self) -> &AssetPath {
        self.task.request.path()
    }

    /// The asset's priority now, for code that has a queue of its own.
    pub fn priority(&self) -> Priority {
        self.task.core.lock().slot_of(&self.task).map_or(Priority::Parked, |slot| slot.priority)
    }

    /// The sizes past which an asset should be refused.
    pub fn limits(&self) -> Limits {
        self.task.core.limits
    }

    /// Reads the asset's file. An error that may pass is retried for about a second.
    ///
    /// For any other file, [`load`](Self::load) it as [`Bytes`].
    pub async fn read(&self) -> io::Result<Bytes> {
        if self.task.is_cancelled() {
            return pending().await;
        }
        let bytes = match &self.task.embedded {
            Some(bytes) => bytes.clone(),
            None => self.read_from_source(self.task.file_size().unwrap_or(0)).await?,
        };
        self.task.notes.lock().has_read = true;
        self.task.set_stage(Stage::Decoding);
        Ok(bytes)
    }

    /// Waits until `bytes` more may be allocated. Call it once, before decoding something large.
    ///
    /// Unfinished assets together reserve up to 256 MiB; beyond that, each priority gets one at a
    /// time. A preload also waits here for the [memory budget](crate::Loader::set_memory_budget).
    /// The reservation ends when the asset finishes, or waits for a dependency.
    pub async fn reserve(&self, bytes: u64) {
        self.pass(GateKind::DecodedBytes, bytes).await;
    }

    /// Runs `work` on a worker, after anything more urgent. It may borrow, and it may block.
    pub async fn compute<R>(&self, work: impl FnOnce(&Job) -> R + Send) -> R {
        let task = &self.task;
        task.set_stage(Stage::Decoding);
        let is_outranked = task.core.has_waiting_above(task.notes.lock().priority);
        if is_outranked || task.is_cancelled() || task.turn_is_over.load(Relaxed) {
            task.yield_turn().await;
        }
        let result = trace::decode(task).in_scope(|| work(&Job::new(task.clone(), Lane::Decode)));
        task.turn_is_over.store(true, Relaxed);

        let mut notes = task.notes.lock();
        (notes.did_work, notes.unbooked[GateKind::FileBytes as usize]) = (true, None);
        let holds_file_permit = std::mem::take(&mut notes.holds_file_permit);
        drop(notes);
        if holds_file_permit {
            self.release(GateKind::FileBytes);
        }
        result
    }

    /// Queues `work` for [`Loader::pump`](crate::Loader::pump), now, and gives its result later.
    ///
    /// One asset's jobs run in order, so it can queue several and await only the last. Keep each
    /// short: the budget is checked between jobs. Jobs that have not run when the asset finishes
    /// or is cancelled are dropped.
    pub fn on_main<R, F>(&self, work: F) -> impl Future<Output = R> + Send + use<R, F>
    where
        R: Send + 'static,
        F: FnOnce(&Job) -> R + Send + 'static,
    {
        let (sender, receiver) = oneshot::channel();
        let job = Job::new(self.task.clone(), Lane::Upload);
        let span = trace::upload(&self.task);
        let run = move || match catch_unwind(AssertUnwindSafe(|| span.in_scope(|| work(&job)))) {
            Ok(result) => drop(sender.send(result)),
            Err(panic) => job.fail_with(panic),
        };
        self.task.core.lock().queue_on_main(&self.task, Box::new(run));
        async move {
            match receiver.await {
                Ok(result) => result,
                // The asset has failed or been cancelled, so this future is about to be dropped.
                Err(oneshot::Canceled) => pending().await,
            }
        }
    }

    /// Asks for a dependency, by a path relative to this asset's folder. It takes this asset's
    /// priority, and counts in the same batches.
    #[track_caller]
    pub fn load<T: Load>(&self, path: impl AsRef<str>) -> Handle<T> {
        self.load_with(path, T::Options::default())
    }

    /// Like [`load`](Self::load), with options.
    #[track_caller]
    pub fn load_with<T: Load>(&self, path: impl AsRef<str>, options: T::Options) -> Handle<T> {
        let path = path.as_ref();
        let resolved = self.path().sibling(path).map_err(|error| (path, error));
        Handle::request(
            &self.task.core,
            Owner::Asset(self.task.id),
            resolved,
            options,
            Extras::default(),
        )
    }

    /// Makes a dependency of something inside this asset's file, such as a picture in a model, so
    /// that it loads in parallel and fails alone. Its path is `<this path>#<name>`, and its
    /// [`read`](Self::read) gives `bytes`.
    #[track_caller]
    pub fn load_part<T: Load>(&self, name: &str, bytes: Bytes, options: T::Options) -> Handle<T> {
        let path = AssetPath::label(&format!("{}#{name}", self.path()));
        let extras = Extras {
            embedded: Some(bytes),
            found_by: Some(self.task.clone()),
            ..Extras::default()
        };
        Handle::request(&self.task.core, Owner::Asset(self.task.id), Ok(path), options, extras)
    }

    /// `path` is from the root. Errors say that `citation` asked for it.
    pub(crate) fn load_cited<T: Load>(
        &self,
        path: AssetPath,
        options: T::Options,
        citation: String,
    ) -> Handle<T> {
        let extras = Extras { citation: Some(citation), ..Extras::default() };
        Handle::request(&self.task.core, Owner::Asset(self.task.id), Ok(path), options, extras)
    }

    /// Has this asset reloaded when that changes.
    pub(crate) fn consult(&self, consulted: ReloadInput) {
        self.task.core.lock().consult(self.task.id, [consulted]);
    }

    /// The loader's service of type `T`, or an error that names the type.
    pub fn service<T: Any>(&self) -> Result<&T, BoxError> {
        self.task.core.services.get()
    }

    /// Announces that from now on this asset may go for `silence` without reporting progress, as a
    /// shader compile does. A shorter timeout is extended while the asset loads.
    pub fn allow(&self, silence: Duration) {
        let mut state = self.task.core.lock();
        if state.slot_of(&self.task).is_some() {
            state.allowances.insert(self.task.id, silence);
        }
    }

    async fn read_from_source(&self, size: u64) -> io::Result<Bytes> {
        self.limits().check_file(size).map_err(io::Error::other)?;
        let mut delays = RETRY_DELAYS_MS.into_iter().map(Duration::from_millis);
        loop {
            match (self.read_once(size).await, delays.next()) {
                (Err(error), Some(delay)) if may_pass(&error) => {
                    ReadContext::unfollowed(self.task.clone()).sleep(delay).await;
                }
                (result, _) => {
                    // The source may have stated no size, or the file may have grown.
                    let length = result.as_ref().map_or(0, |bytes| bytes.len() as u64);
                    return self.limits().check_file(length).map_err(io::Error::other).and(result);
                }
            }
        }
    }

    async fn read_once(&self, size: u64) -> io::Result<Bytes> {
        self.pass(GateKind::FileBytes, size).await;
        let has_permit = self.pass(GateKind::Reads, 1).await;
        let cx = ReadContext::for_read(self.task.clone());
        if has_permit {
            cx.follow();
        }
        let mut read = pin!(self.task.core.source.read(self.path(), &cx));
        // A small read that ends at once is never shown to the loader.
        let (mut has_waited, span) = (false, trace::read(&self.task));
        let result = poll_fn(|waiter| {
            let polled = span.in_scope(|| read.as_mut().poll(waiter));
            if polled.is_pending() {
                cx.follow();
                has_waited = true;
            }
            polled
        });
        let result = result.await;
        // Other reads go before its decode, or disk and workers would take turns to stand idle.
        self.task.turn_is_over.fetch_or(has_waited, Relaxed);
        cx.end(result.as_ref().map_or(0, |bytes| bytes.len() as u64));
        result
    }

    /// Returns whether that took a permit.
    async fn pass(&self, gate: GateKind, amount: u64) -> bool {
        {
            let mut notes = self.task.notes.lock();
            if notes.is_express && amount <= EXPRESS_BYTES {
                notes.unbooked[gate as usize].get_or_insert(amount as u32);
                return false;
            }
            notes.holds_file_permit |= gate == GateKind::FileBytes;
        }
        poll_fn(|cx| self.task.core.lock().pass(&self.task, gate, amount, cx.waker())).await;
        true
    }

    pub(crate) fn release(&self, gate: GateKind) {
        self.task.notes.lock().unbooked[gate as usize] = None;
        let mut state = self.task.core.lock();
        if state.slot_of(&self.task).is_some() {
            state.release(self.task.id, gate);
            state.update(self.task.id, |_| {});
        }
    }
}

/// Whether a read that failed like this may succeed a moment later.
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
