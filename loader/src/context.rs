use std::any::Any;
use std::future::pending;
use std::hash::Hash;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use futures::channel::oneshot;

use crate::cache::{Input, cached};
use crate::download::DryRun;
use crate::engine::{Extras, Flag, Permit, Requester, Step, Task, Work};
use crate::formats::buffer_pool::BufferPool;
use crate::maybe_send::MaybeSend;
use crate::{
    AssetPath, BoxError, Bytes, Cacheable, Handle, Job, Limits, Load, PathError, Priority, Stage,
    TextureQuality, io, trace,
};

/// All that [`Load::load`] can do. Code that uses nothing else runs the same with or without
/// threads.
pub struct LoadContext {
    task: Arc<Task>,
    expects_upload: AtomicBool,
    asks_for_files_only: AtomicBool,
    /// From its decode on, so that an asset which waits for memory keeps none.
    buffers: OnceLock<Arc<BufferPool>>,
}

impl LoadContext {
    pub(crate) fn new(task: Arc<Task>) -> Self {
        Self {
            task,
            expects_upload: false.into(),
            asks_for_files_only: false.into(),
            buffers: OnceLock::new(),
        }
    }

    pub(crate) fn task(&self) -> &Arc<Task> {
        &self.task
    }

    /// Where the asset runs only for the sake of a [`Download`](crate::Download).
    pub(crate) fn dry_run(&self) -> Option<&DryRun> {
        self.task.entry.request.as_dry_run()
    }

    /// For a dry run: the handles that `ask` gets have no value, and must not be asked for one.
    pub(crate) async fn asking_for_files_only(&self, ask: impl Future<Output = ()>) {
        self.asks_for_files_only.store(true, Relaxed);
        ask.await;
        self.asks_for_files_only.store(false, Relaxed);
    }

    /// The path that was asked for.
    pub fn path(&self) -> &AssetPath {
        self.task.path()
    }

    /// The asset's priority now, for code that has a queue of its own. Once the asset has read its file
    /// or computed anything, its future is polled again whenever this changes.
    pub fn priority(&self) -> Priority {
        if self.task.is_cancelled() { Priority::Parked } else { self.task.entry.priority() }
    }

    /// The sizes past which an asset should be refused.
    pub fn limits(&self) -> Limits {
        self.task.engine.config().limits
    }

    /// The size at which a texture should be kept. An asset that asks is loaded again when a
    /// [switch](crate::Loader::switch) changes it.
    pub fn texture_quality(&self) -> TextureQuality {
        self.task.entry.note_use_of_texture_quality();
        let quality = self.task.variant.settings.texture_quality;
        self.task.input_log().inspect(|log| log.note(Input::TextureQuality(quality.halvings())));
        quality
    }

    /// Reads the asset's file. An error that may pass is retried for about a second.
    ///
    /// For any other file, [`load`](Self::load) it as [`Bytes`].
    pub async fn read(&self) -> std::io::Result<Bytes> {
        if self.task.is_cancelled() {
            return pending().await;
        }
        let bytes = match &self.task.embedded {
            Some(bytes) => bytes.clone(),
            None => io::read(&self.task).await?,
        };
        self.task.set_stage(Stage::Decoding);
        Ok(bytes)
    }

    /// Takes a value from the [`Cache`](crate::Cache), or else awaits `make` and keeps its result there. See
    /// [`Cacheable`] for an example.
    ///
    /// The entry is for this path and these `options`, and holds while all that this asset had read or asked
    /// for by the end of `make` is unchanged: its own file, its dependencies' files at any depth, the names
    /// that a glob found, and files that were missing. On a hit `make` doesn't run, so ask for the
    /// dependencies that the asset keeps afterwards.
    pub fn cached<T: Cacheable>(
        &self,
        options: &(impl Hash + Sync + ?Sized),
        make: impl Future<Output = Result<T, BoxError>> + MaybeSend,
    ) -> impl Future<Output = Result<T, BoxError>> + MaybeSend {
        cached(self, options, make)
    }

    /// Waits until `bytes` may be allocated. Call it before decoding something large, and again with
    /// the new total if that turns out to be more.
    ///
    /// Unfinished assets together reserve up to 256 MiB; beyond that, each priority gets one at a
    /// time. A preload also waits here for the [memory budget](crate::Loader::set_memory_budget).
    /// The reservation ends when the asset finishes, or waits for a dependency.
    pub async fn reserve(&self, bytes: u64) {
        self.task.acquire(Permit::Memory, bytes).await;
    }

    /// Runs `work` on a worker, after anything more urgent. It may borrow, and it may block.
    ///
    /// In a browser it runs on the frame thread, so split long work into several calls.
    pub async fn compute<R>(&self, work: impl FnOnce(&Job) -> R + Send) -> R {
        let task = &self.task;
        task.set_stage(Stage::Decoding);
        task.yield_if_due().await;
        let result = trace::decode(task).in_scope(|| work(&Job::new(task.clone(), Step::Decode)));
        [Flag::Computed, Flag::Worked, Flag::MustYield].into_iter().for_each(|flag| task.set(flag));
        result
    }

    /// Like `compute`, for the asset types of this crate and of `greenroom`. Their work always ends, so
    /// its silence is never a stall. This is no part of the API.
    #[doc(hidden)]
    pub async fn compute_built_in<R>(&self, work: impl FnOnce(&Job) -> R + Send) -> R {
        self.compute(|job| job.built_in(|| work(job))).await
    }

    /// Says that the picture which this asset decodes is dropped before the asset is ready. Its memory then
    /// serves the next one, and the cache keeps the file to decode it again. This is no part of the API.
    #[doc(hidden)]
    pub fn expect_upload(&self) {
        self.expects_upload.store(true, Relaxed);
    }

    pub(crate) fn expects_upload(&self) -> bool {
        self.expects_upload.load(Relaxed)
    }

    pub(crate) fn buffer_pool(&self) -> Option<&Arc<BufferPool>> {
        self.expects_upload().then(|| self.buffers.get_or_init(|| self.task.engine.buffer_pool()))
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
        let job = Job::new(self.task.clone(), Step::Upload);
        let span = trace::upload(&self.task);
        let run = move || match catch_unwind(AssertUnwindSafe(|| span.in_scope(|| work(&job)))) {
            Ok(result) => drop(sender.send(result)),
            Err(panic) => job.fail_with(panic),
        };
        self.task.queue_on_main(Box::new(run));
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
        self.request(resolved, options, Extras::default())
    }

    /// Like [`load`](Self::load), by a path from the source's root. It may begin with a slash.
    #[track_caller]
    pub fn load_from_root<T: Load>(&self, path: impl AsRef<str>) -> Handle<T> {
        self.load_from_root_with(path, T::Options::default())
    }

    /// Like [`load_from_root`](Self::load_from_root), with options.
    #[track_caller]
    pub fn load_from_root_with<T: Load>(
        &self,
        path: impl AsRef<str>,
        options: T::Options,
    ) -> Handle<T> {
        let path = path.as_ref();
        let resolved = AssetPath::new(path.strip_prefix(['/', '\\']).unwrap_or(path));
        self.request(resolved.map_err(|error| (path, error)), options, Extras::default())
    }

    /// Makes a dependency of something inside this asset's file, such as a picture in a model, so
    /// that it loads in parallel and fails alone. Its path is `<this path>#<name>`, and its
    /// [`read`](Self::read) gives `bytes`.
    #[track_caller]
    pub fn load_part<T: Load>(&self, name: &str, bytes: Bytes, options: T::Options) -> Handle<T> {
        let path = AssetPath::label(&format!("{}#{name}", self.path()));
        self.request(Ok(path), options, Extras { embedded: Some(bytes), ..Extras::default() })
    }

    /// Says that the dependencies which this asset has yet to ask for have about `bytes` of files, or
    /// with 0 that there are no more. It only serves the bar.
    ///
    /// An asset that asks for all at once needn't call it. One that awaits each before it asks for the
    /// next should. See also [`Cost::with_dependencies`](crate::Cost::with_dependencies).
    pub fn announce(&self, bytes: u64) {
        self.task.announce(Work::of_files(bytes));
    }

    /// `path` is from the root. Errors say that `citation` asked for it.
    pub(crate) fn load_cited<T: Load>(
        &self,
        path: AssetPath,
        options: T::Options,
        citation: String,
    ) -> Handle<T> {
        self.request(Ok(path), options, Extras { citation: Some(citation), ..Extras::default() })
    }

    /// The loader's service of type `T`, or an error that names the type.
    pub fn service<T: Any>(&self) -> Result<&T, BoxError> {
        self.task.engine.config().services.get()
    }

    /// Announces that from now on this asset may go for `silence` without reporting progress, as a
    /// shader compile does. A shorter timeout is extended while the asset loads.
    pub fn allow(&self, silence: Duration) {
        self.task.allow(silence);
    }

    #[track_caller]
    fn request<T: Load>(
        &self,
        path: Result<AssetPath, (&str, PathError)>,
        options: T::Options,
        mut extras: Extras,
    ) -> Handle<T> {
        let mut request = Handle::<T>::request_or_refuse(path, options, &mut extras);
        let dry_run = self.task.entry.request.as_dry_run();
        if let Some(dry_run) = dry_run {
            request = dry_run.of_dependency(request, !self.asks_for_files_only.load(Relaxed));
        }
        let requester = Requester::Asset(&self.task);
        let handle = Handle::of_request(&self.task.engine, requester, request, extras);
        dry_run.inspect(|dry_run| dry_run.keep(handle.clone()));
        handle
    }
}
