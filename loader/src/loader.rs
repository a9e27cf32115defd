use std::any::Any;
use std::io;
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::cache::Store;
use crate::clock::{Clock, SteppedClock};
use crate::engine::{Core, Extras, GateKind, Owner, PumpHook, State, start_runtime};
use crate::manifest::MemberTypes;
use crate::{
    AnySource, AssetPath, Batch, Cache, Handle, Limits, Load, MemberType, Priority, Services,
};

/// Loads assets from one [source](crate::Source). Clones share everything, and any thread may use
/// one, with or without a tokio runtime of its own.
///
/// Dropping the last clone fails what is unfinished, and waits up to half a second for running
/// jobs to notice. Its threads have then ended, except one that is stuck. Loaded assets stay valid.
#[derive(Clone)]
pub struct Loader(Arc<Pool>);

struct Pool {
    core: Arc<Core>,
    runtime: Option<tokio::runtime::Runtime>,
    #[cfg(feature = "hot-reload")]
    _watch: Option<crate::watch::Watch>,
}

/// Sets up a [`Loader`].
#[must_use]
pub struct LoaderBuilder {
    source: AnySource,
    threads: usize,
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
    /// Assets that somebody claims, in any state. Writing the cache counts as one or two.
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
            threads: thread::available_parallelism().map_or(1, usize::from),
            clock: Clock::Real(Instant::now()),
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
        Handle::request(
            &self.0.core,
            Owner::Caller(Priority::Normal),
            normal,
            options,
            Extras::default(),
        )
    }

    /// Loads again whatever was made from these files, or from any under these folders, and whatever
    /// depends on that. Failed assets are retried. It returns after one walk over all assets.
    ///
    /// A loaded asset keeps its value until the new one is there, and also if that fails. Holders
    /// then see the change where its type [adopts](Load::adopt) it, and otherwise once they
    /// [refresh](crate::Asset::refresh). No batch or `wait` waits for that: [`Stats::reloading`] says
    /// when it is over, and a failure is logged.
    pub fn reload(&self, paths: impl IntoIterator<Item = impl AsRef<str>>) {
        let normal = |path: &str| match AssetPath::new(path) {
            Err(crate::PathError::Empty) => Some(AssetPath::label("")),
            other => other.ok(),
        };
        let paths: Vec<_> = paths.into_iter().filter_map(|path| normal(path.as_ref())).collect();
        let paths: Vec<_> = paths.iter().map(AssetPath::as_str).collect();
        self.0.core.lock().reload(&self.0.core, &paths);
    }

    /// Starts an empty batch.
    pub fn batch(&self, priority: Priority) -> Batch {
        Batch::new(self.0.core.clone(), priority)
    }

    /// Does the main thread's part of loading. Call it once a frame, from one thread.
    ///
    /// It runs [queued jobs](crate::LoadContext::on_main) by priority until `budget` is spent, and
    /// always at least one. Late assets replace their placeholders here. With no threads, it also
    /// reads and decodes one asset.
    pub fn pump(&self, budget: Duration) {
        self.0.core.lock().frame_thread = Some(thread::current().id());
        self.0.core.pump(budget);
    }

    /// Blocks until the workers have nothing to do: all that is left waits for a source, the clock
    /// or [`pump`](Self::pump). Tests use it in place of sleeping.
    pub fn settle(&self) {
        self.0.core.settle();
    }

    pub(crate) fn core(&self) -> &Arc<Core> {
        &self.0.core
    }

    /// Holds back work at [`Priority::Background`] and below that would take the resident bytes
    /// past `bytes`. Nothing is evicted, and higher priorities are not limited.
    ///
    /// A type that doesn't [reserve](crate::LoadContext::reserve) is held back only once the
    /// budget is used up.
    pub fn set_memory_budget(&self, bytes: Option<u64>) {
        self.0.core.lock().memory_budget = bytes;
    }

    /// Blocks until the [cache](Cache) holds all that has been decoded so far. Without this, what is
    /// not yet written when the loader is dropped is decoded again next time.
    ///
    /// # Errors
    /// Where the cache can't be written, as on a full disk. Loading is not affected.
    pub fn flush_cache(&self) -> io::Result<()> {
        let core = &self.0.core;
        core.cache.as_ref().map_or(Ok(()), |cache| core.block_on(cache.flush(core)))
    }

    /// The totals now. This takes the same short time for any number of assets.
    pub fn stats(&self) -> Stats {
        let state = self.0.core.lock();
        Stats {
            assets: state.slots.len(),
            pending: state.pending,
            reloading: state.reloading,
            bytes_resident: state.resident_bytes,
            bytes_reserved: state.gates[GateKind::DecodedBytes as usize].in_use(),
        }
    }
}

impl LoaderBuilder {
    /// How many assets are decoded at once. Workers run at the lowest thread priority. While small
    /// files wait for the disk, up to 16 of them are in hand at once.
    ///
    /// With 0 no thread is started, and loading happens only inside [`Loader::pump`],
    /// [`Loader::settle`] and the `wait` methods.
    pub fn threads(mut self, threads: usize) -> Self {
        self.threads = threads;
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
    /// while it walks the folders. Where they can't be watched, it warns.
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
        let Self {
            source, threads, clock, services, limits, cache, after_pump, member_types, ..
        } = self;
        let runtime = (threads > 0).then(|| start_runtime().expect("could not start the loader"));
        let core = Core {
            source,
            clock,
            services,
            limits,
            after_pump,
            member_types,
            cache: cache.and_then(Store::new),
            tokio: runtime.as_ref().map(|runtime| runtime.handle().clone()),
            state: Mutex::new(State::new(threads)).into(),
            quiet: Default::default(),
            most_urgent: Default::default(),
        };
        let core = Arc::new(core);
        Store::open_early(&core);
        Loader(Arc::new(Pool {
            #[cfg(feature = "hot-reload")]
            _watch: self.hot_reload.then(|| crate::watch::Watch::start(&core)).flatten(),
            core,
            runtime,
        }))
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        let is_at_rest = self.core.close();
        // A plain drop would wait for a hung read, and panic inside async code.
        match self.runtime.take() {
            Some(runtime) if is_at_rest => {
                let join_threads = move || runtime.shutdown_timeout(Duration::from_millis(250));
                let _ = thread::Builder::new().spawn(join_threads).map(thread::JoinHandle::join);
            }
            Some(runtime) => runtime.shutdown_background(),
            None => {}
        }
    }
}
