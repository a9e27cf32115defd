//! The loader's core. [`Engine`] is the only way in, for handles, batches, sources and the cache.
//!
//! | Part | Owns |
//! |---|---|
//! | `registry`, `entry`, `published` | Which requests are the same asset, and what any thread may read of one |
//! | `graph` | Claims, dependencies, priorities, and what a reload affects |
//! | `records` | What has become of each asset |
//! | `schedule`, `chunk` | What runs next, on workers and on the frame thread |
//! | `limiter`, `advance` | The permits, and the memory budget |
//! | `network` | A task's download, and its waits for a server |
//! | `progress` | Batches' totals, and the cost model |
//!
//! `state` composes the parts behind the lock in `lock`. The methods of `Engine` are in `callers`,
//! `asset_code` and `switching`, by who calls them, and its loops are in `pump` and `blocking`.

#![cfg_attr(
    target_family = "wasm",
    allow(dead_code, reason = "a browser has no threads to schedule")
)]

mod advance;
mod asset_code;
#[cfg(not(target_family = "wasm"))]
mod blocking;
mod callers;
mod chunk;
mod effects;
mod entry;
mod graph;
mod job;
mod limiter;
mod lock;
mod network;
mod priority_queue;
mod progress;
mod published;
mod pump;
mod records;
mod registry;
mod request;
mod schedule;
mod small_map;
mod snapshot;
mod state;
mod switching;
mod task;
mod variant;
mod weigh;

use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, OnceLock, Weak};
use std::time::Duration;

use arc_swap::ArcSwap;
use parking_lot::Mutex;

pub(crate) use callers::{Requested, Requester};
pub(crate) use entry::Entry;
pub(crate) use graph::{Owner, ReloadInput};
pub(crate) use job::Failure;
pub(crate) use limiter::Permit;
pub(crate) use network::NetworkError;
#[cfg(feature = "http")]
pub(crate) use network::{Downloading, NetworkWait, RemoteFile, ServerStatus};
pub(crate) use progress::{CostSample, Step, Work};
pub(crate) use published::Published;
pub(crate) use request::{Loaded, Request, Value, request_for};
#[cfg(not(target_family = "wasm"))]
pub(crate) use schedule::CoreTime;
pub(crate) use schedule::Lane;
pub(crate) use snapshot::BatchView;
pub(crate) use state::Extras;
pub(crate) use task::{Flag, Task};
pub(crate) use variant::{SwitchMark, Variant};

use crate::cache::Store;
use crate::executor::{Clock, Executor, FrameThread, Timers};
use crate::formats::buffer_pool::BufferPool;
use crate::manifest::MemberTypes;
use crate::recording::Recorder;
use crate::{AnySource, AssetSettings, Limits, Services};
use lock::SharedState;
use registry::Registry;
use state::State;

slotmap::new_key_type! {
    pub(crate) struct AssetId;
    /// One attempt at an asset.
    pub(crate) struct TaskId;
    pub(crate) struct WorkerId;
}

/// A later batch has a higher one.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct BatchId(u64);

type SwitchHook = Box<dyn Fn(&AnySource) + Send + Sync>;
pub(crate) type PumpHook = Box<dyn Fn(Duration) + Send + Sync>;

/// What never changes once a loader is built.
pub(crate) struct Config {
    /// Without overlays.
    pub source: AnySource,
    pub services: Services,
    pub limits: Limits,
    pub member_types: MemberTypes,
    /// Whether preloads take one worker fewer while they upload.
    pub spares_a_core: bool,
}

pub(crate) struct Engine {
    config: Config,
    /// The state's, for threads that don't take the lock.
    variant: ArcSwap<Variant>,
    clock: Clock,
    executor: Executor,
    /// Sleeps that the executor can't time: on a stepped clock, or with no threads.
    timers: Timers,
    frame_thread: FrameThread,
    after_pump: Vec<PumpHook>,
    on_switch: OnceLock<SwitchHook>,
    cache: Option<Store>,
    buffers: Mutex<Weak<BufferPool>>,
    recorder: Recorder,
    registry: Registry,
    batches_made: AtomicU64,
    waits_for_connection: AtomicBool,
    shared: SharedState,
}

impl Engine {
    pub fn new(
        config: Config,
        settings: AssetSettings,
        clock: Clock,
        executor: Executor,
        after_pump: Vec<PumpHook>,
        cache: Option<Store>,
    ) -> Arc<Self> {
        let variant = Variant::new(&config.source, settings);
        variant.mark.set_applied();
        let (threads, max_requests) = (executor.threads(), variant.source.max_requests());
        let engine = Arc::new_cyclic(|engine| Self {
            shared: SharedState::new(State::new(
                engine.clone(),
                variant.clone(),
                clock.clone(),
                threads,
                executor.decoders(),
                max_requests,
            )),
            config,
            variant: variant.into(),
            clock,
            executor,
            timers: Timers::default(),
            frame_thread: FrameThread::default(),
            after_pump,
            on_switch: OnceLock::new(),
            cache,
            buffers: Mutex::default(),
            recorder: Recorder::default(),
            registry: Registry::default(),
            batches_made: 0.into(),
            waits_for_connection: false.into(),
        });
        engine.executor.start(&engine);
        engine
    }

    pub fn config(&self) -> &Config {
        &self.config
    }

    pub fn cache(&self) -> Option<&Store> {
        // Known at compile time, so that a browser needn't download the cache's code.
        self.cache.as_ref().filter(|_| !cfg!(target_family = "wasm"))
    }

    /// The one that other assets are using, or else a new one. Only asset code calls this.
    pub fn buffer_pool(&self) -> Arc<BufferPool> {
        let mut shared = self.buffers.lock();
        let pool = shared.upgrade().unwrap_or_default();
        *shared = Arc::downgrade(&pool);
        pool
    }

    pub fn recorder(&self) -> &Recorder {
        &self.recorder
    }

    #[cfg(any(feature = "http", target_family = "wasm"))]
    pub fn clock(&self) -> &Clock {
        &self.clock
    }

    #[cfg(target_family = "wasm")]
    pub fn event_loop(&self) -> Option<&crate::executor::EventLoop> {
        self.executor.event_loop()
    }

    pub fn now(&self) -> Duration {
        self.clock.now()
    }

    /// Waits on the loader's clock, with or without threads.
    pub async fn sleep(&self, time: Duration) {
        match self.keeps_own_timers() {
            true => self.timers.sleep(&self.clock, time).await,
            false => self.executor.sleep(time).await,
        }
    }

    fn keeps_own_timers(&self) -> bool {
        self.clock.is_stepped() || !self.executor.has_timer()
    }
}

#[cfg(test)]
fn test_ids<Id: slotmap::Key, const N: usize>() -> [Id; N] {
    let mut ids = slotmap::SlotMap::with_key();
    std::array::from_fn(|_| ids.insert(()))
}
