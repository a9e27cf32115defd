use std::any::Any;
use std::sync::Arc;
use std::time::Duration;

use crate::cache::Store;
use crate::engine::{Config, Engine, Extras, PumpHook, Requester};
use crate::executor::{self, Clock, Executor, Runtimes, SteppedClock};
use crate::manifest::MemberTypes;
use crate::{
    AnySource, AssetPath, AssetSettings, Batch, Cache, Download, Handle, Limits, Load, MemberType,
    Priority, Services, Switch, ThreadPriority,
};

/// Loads assets from one [source](crate::Source). Clones share everything, and any thread may use
/// one, with or without a tokio runtime of its own.
///
/// Dropping the last clone fails what is unfinished, and waits up to half a second for running
/// jobs to notice. Its threads have then ended, except one that is stuck. Loaded assets stay valid.
#[derive(Clone)]
pub struct Loader(Arc<Pool>);

struct Pool {
    engine: Arc<Engine>,
    runtimes: Option<Runtimes>,
    #[cfg(all(feature = "hot-reload", not(target_family = "wasm")))]
    _watch: Option<crate::watch::Watch>,
}

/// Sets up a [`Loader`].
#[must_use]
pub struct LoaderBuilder {
    source: AnySource,
    settings: AssetSettings,
    threads: Option<usize>,
    thread_priorities: [ThreadPriority; 2],
    clock: Clock,
    services: Services,
    limits: Limits,
    cache: Option<Cache>,
    after_pump: Vec<PumpHook>,
    member_types: MemberTypes,
    #[cfg(feature = "hot-reload")]
    hot_reload: bool,
}

/// What a [`Loader`] holds and has still to do.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// Assets that somebody claims, in any state.
    pub assets: usize,
    /// Those among them that are unfinished.
    pub pending: usize,
    /// Loaded ones that are being [reloaded](Loader::reload).
    pub reloading: usize,
    /// Bytes that the loaded ones keep in memory.
    pub bytes_resident: u64,
    /// Bytes that the unfinished ones have [reserved](crate::LoadContext::reserve).
    pub bytes_reserved: u64,
}

impl Loader {
    /// A loader with a worker for each core. `source` is a folder's path or any
    /// [`Source`](crate::Source).
    pub fn new(source: impl Into<AnySource>) -> Self {
        Self::builder(source).build()
    }

    /// Starts setting up a loader.
    pub fn builder(source: impl Into<AnySource>) -> LoaderBuilder {
        LoaderBuilder {
            source: source.into(),
            settings: AssetSettings::default(),
            threads: None,
            thread_priorities: [ThreadPriority::Normal, ThreadPriority::Low],
            clock: Clock::real(),
            services: Services::default(),
            limits: Limits::default(),
            cache: None,
            after_pump: Vec::new(),
            member_types: MemberTypes::default(),
            #[cfg(feature = "hot-reload")]
            hot_reload: false,
        }
    }

    /// Asks for one asset at [`Priority::Normal`], and returns at once. Requests of equal type,
    /// path and options share one load. One that had failed is tried again.
    #[track_caller]
    pub fn load<T: Load>(&self, path: impl AsRef<str>) -> Handle<T> {
        self.load_with(path, T::Options::default())
    }

    /// Like [`load`](Self::load), with options.
    #[track_caller]
    pub fn load_with<T: Load>(&self, path: impl AsRef<str>, options: T::Options) -> Handle<T> {
        let path = path.as_ref();
        let normal = AssetPath::new(path).map_err(|error| (path, error));
        let requester = Requester::Caller(Priority::Normal);
        Handle::request(&self.0.engine, requester, normal, options, Extras::default())
    }

    /// Loads again whatever was made from these files, or from any under these folders, and whatever
    /// depends on that. Failed assets are retried. It returns after one walk over all assets.
    ///
    /// A loaded asset keeps its value until the new one is there, and also if that fails. Holders
    /// then see the change where its type [adopts](Load::adopt) it, and otherwise once they
    /// [refresh](crate::Asset::refresh). No batch or `wait` waits for that: [`Stats::reloading`] says
    /// when it is over, and a failure is logged.
    pub fn reload(&self, paths: impl IntoIterator<Item = impl AsRef<str>>) {
        let paths = paths.into_iter().filter_map(|path| AssetPath::of_folder(path.as_ref()).ok());
        self.0.engine.reload(paths.collect());
    }

    /// The overlays and texture quality in use.
    pub fn settings(&self) -> AssetSettings {
        self.0.engine.variant().settings.clone()
    }

    /// Starts to load what `change` makes different, beside what is in use. Applying the [`Switch`]
    /// then changes everything at once, or nothing. It takes the place of one that is still loading.
    ///
    /// ```
    /// use greenroom_loader::{Bytes, Loader, Memory, SourceOverlay};
    ///
    /// let files = Memory::new().with("sign.txt", "Exit").with("lang/de/sign.txt", "Ausgang");
    /// let loader = Loader::new(files);
    /// let mut sign = loader.load::<Bytes>("sign.txt").wait()?;
    /// loader.switch(|to| to.overlays = vec![SourceOverlay::folder("lang/de")]).wait()?;
    /// sign.refresh();
    /// assert_eq!(sign.text(), "Ausgang");
    /// # Ok::<(), greenroom_loader::Error>(())
    /// ```
    #[track_caller]
    pub fn switch(&self, change: impl FnOnce(&mut AssetSettings)) -> Switch {
        let mut settings = self.settings();
        change(&mut settings);
        Switch::new(&self.0.engine, settings)
    }

    /// Starts an empty batch.
    pub fn batch(&self, priority: Priority) -> Batch {
        Batch::new(self.0.engine.clone(), priority)
    }

    /// Starts an empty download, for files that are on a server and not wanted in memory yet.
    pub fn download(&self) -> Download {
        Download::new(self.0.engine.clone())
    }

    /// Whether assets wait for ever for a server that can't be reached. The default is no, and then they
    /// fail after 10 seconds. It applies to those that are waiting too.
    pub fn set_waits_for_connection(&self, waits: bool) {
        self.0.engine.set_waits_for_connection(waits);
    }

    /// Does the main thread's part of loading. Call it once a frame, from one thread. From then
    /// on, that thread waits for a worker only in the methods that say that they block.
    ///
    /// It runs [queued jobs](crate::LoadContext::on_main) by priority until `budget` is spent, and
    /// at least one unless a worker is in the way. Late assets replace their placeholders here. With no threads, it also
    /// reads and decodes one asset. In a browser it fills the budget with both kinds of work, which also go on
    /// between frames, in tasks of that length.
    pub fn pump(&self, budget: Duration) {
        self.0.engine.pump_frame(budget, || ());
    }

    /// Like `pump`, with a call between the main-thread jobs and all that may replace a value in use.
    /// This is no part of the API.
    #[doc(hidden)]
    pub fn pump_with(&self, budget: Duration, after_jobs: impl FnOnce()) {
        self.0.engine.pump_frame(budget, after_jobs);
    }

    /// Blocks until the workers have nothing to do: all that is left waits for a source, the clock
    /// or [`pump`](Self::pump). Tests use it in place of sleeping.
    #[cfg(not(target_family = "wasm"))]
    pub fn settle(&self) {
        self.0.engine.settle();
    }

    pub(crate) fn engine(&self) -> &Arc<Engine> {
        &self.0.engine
    }

    /// Holds back work at [`Priority::Background`] and below that would take the resident bytes
    /// past `bytes`. Nothing is evicted, and higher priorities are not limited.
    ///
    /// A type that doesn't [reserve](crate::LoadContext::reserve) is held back only once the
    /// budget is used up.
    pub fn set_memory_budget(&self, bytes: Option<u64>) {
        self.0.engine.set_memory_budget(bytes);
    }

    /// Blocks until the [cache](Cache) holds all that has been decoded so far. Without this, what is
    /// not yet written when the loader is dropped is decoded again next time.
    ///
    /// # Errors
    /// Where the cache can't be written, as on a full disk. Loading is not affected.
    #[cfg(not(target_family = "wasm"))]
    pub fn flush_cache(&self) -> std::io::Result<()> {
        let engine = &self.0.engine;
        engine.cache().map_or(Ok(()), |cache| engine.block_on(cache.flush(engine)))
    }

    /// The totals now. This takes the same short time for any number of assets.
    pub fn stats(&self) -> Stats {
        self.0.engine.stats()
    }
}

impl LoaderBuilder {
    /// How many assets are decoded at once. A more urgent one doesn't wait for less urgent ones to end,
    /// and while small files wait for the disk, up to 16 are read at once.
    ///
    /// The default is one for each core. Preloads then leave one core to the frames while they upload.
    ///
    /// In a browser it is the number of web workers, by default at most 4.
    ///
    /// With 0 no thread is started, and loading happens only inside [`Loader::pump`],
    /// [`Loader::settle`] and the `wait` methods.
    pub fn threads(mut self, threads: usize) -> Self {
        self.threads = Some(threads);
        self
    }

    /// Sets the priority of the workers' threads: for work that somebody waits for, and for preloads,
    /// which are [`Priority::Background`] and below. The default is `Normal` and `Low`.
    pub fn thread_priority(mut self, loads: ThreadPriority, preloads: ThreadPriority) -> Self {
        self.thread_priorities = [loads, preloads];
        self
    }

    /// Changes the overlays and texture quality that it starts with.
    pub fn settings(mut self, change: impl FnOnce(&mut AssetSettings)) -> Self {
        change(&mut self.settings);
        self
    }

    /// Changes the sizes past which assets are refused.
    pub fn limits(mut self, change: impl FnOnce(&mut Limits)) -> Self {
        change(&mut self.limits);
        self
    }

    /// Keeps decoded pictures, sounds and models on disk, so that they load many times faster the
    /// next time.
    pub fn cache(mut self, cache: Cache) -> Self {
        self.cache = Some(cache);
        self
    }

    /// Whether to watch the source's [folders](crate::Source::folders), and [reload](Loader::reload)
    /// each file that is saved. It takes two threads of its own, and [`build`](Self::build) blocks
    /// while it walks the folders. Where they can't be watched, as in a browser, it warns.
    #[cfg(feature = "hot-reload")]
    pub fn hot_reload(mut self, hot_reload: bool) -> Self {
        self.hot_reload = hot_reload;
        self
    }

    /// Has [manifests](crate::Manifest) load entries of `member_type` as `T`, such as an engine's own
    /// texture. It gets the entry's `srgb` and `mips` if its options are
    /// [`ImageOptions`](crate::ImageOptions).
    pub fn manifest_type<T: Load>(mut self, member_type: MemberType) -> Self {
        self.member_types.set::<T>(member_type);
        self
    }

    /// Has [manifests](crate::Manifest) load files with this extension as `T`, unless the entry states
    /// a type. It may have several parts, as `room.json` does, and the longest match wins.
    pub fn manifest_extension<T: Load>(mut self, extension: &str) -> Self {
        self.member_types.set_for_extension::<T>(extension);
        self
    }

    /// Makes `service` available to asset code, by its type.
    pub fn service<T: Any + Send + Sync>(mut self, service: T) -> Self {
        self.services.insert(service);
        self
    }

    /// Calls `hook` with the budget at the end of every pump, those inside a `wait` too. This is
    /// the place to submit the GPU commands that the jobs recorded.
    pub fn after_pump(mut self, hook: impl Fn(Duration) + Send + Sync + 'static) -> Self {
        self.after_pump.push(Box::new(hook));
        self
    }

    /// Takes the time from `clock` instead of the system.
    pub fn clock(mut self, clock: SteppedClock) -> Self {
        self.clock = Clock::Stepped(clock);
        self
    }

    /// Makes the loader.
    ///
    /// # Panics
    /// Where the system can't start a thread, as [`std::thread::spawn`] does.
    pub fn build(self) -> Loader {
        let Self { source, services, limits, member_types, threads, .. } = self;
        let spares_a_core = threads.is_none();
        let threads = threads.unwrap_or_else(executor::cores);
        let start = || {
            Runtimes::start(threads, self.thread_priorities).expect("could not start the loader")
        };
        let (runtimes, executor) = (threads > 0).then(start).unzip();
        let engine = Engine::new(
            Config { source, services, limits, member_types, spares_a_core },
            self.settings,
            self.clock,
            executor.unwrap_or(Executor::Inline),
            self.after_pump,
            self.cache.filter(|_| !cfg!(target_family = "wasm")).and_then(Store::new),
        );
        #[cfg(all(feature = "hot-reload", target_family = "wasm"))]
        if self.hot_reload {
            log::warn!("hot reload is off, since a browser has no folders to watch");
        }
        Loader(Arc::new(Pool {
            #[cfg(all(feature = "hot-reload", not(target_family = "wasm")))]
            _watch: self.hot_reload.then(|| crate::watch::Watch::start(&engine)).flatten(),
            engine,
            runtimes,
        }))
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        let is_at_rest = self.engine.close();
        if let Some(runtimes) = self.runtimes.take() {
            runtimes.shut_down(is_at_rest);
        }
    }
}
