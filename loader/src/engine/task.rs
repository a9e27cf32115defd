//! One attempt at one asset, as its own code and its wakers see it.

use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::task::{Context, Poll, Wake};
use std::time::Duration;

use parking_lot::Mutex;

use super::advance::Advance;
use super::entry::Entry;
use super::network::OwnDownload;
use super::schedule::Activity;
use super::weigh::FileFacts;
use super::{AssetId, Engine, TaskId, Variant};
use crate::cache::InputLog;
use crate::{AssetPath, Bytes, Priority, Stage};

pub(crate) struct Task {
    pub engine: Arc<Engine>,
    pub id: TaskId,
    pub asset: AssetId,
    pub entry: Arc<Entry>,
    pub variant: Arc<Variant>,
    /// The bytes of an asset that lies inside another's file.
    pub embedded: Option<Bytes>,
    /// Set once it has been weighed.
    pub file: OnceLock<FileFacts>,
    pub(super) download: Mutex<Option<Box<OwnDownload>>>,
    is_cancelled: AtomicBool,
    stage: AtomicU8,
    activity: Activity,
    /// The priority at which the present poll began.
    priority: AtomicU8,
    flags: AtomicU8,
    /// The present poll's nanoseconds in blocking calls.
    blocked_for: AtomicU64,
    /// Only the task's own code locks it, and only within a poll.
    advance: Mutex<Option<Advance>>,
}

/// What asset code notes during a poll, for the engine to take in at its end.
#[derive(Clone, Copy)]
pub(crate) enum Flag {
    /// Its type goes through the cache. This one stays set.
    Cacheable = 1,
    /// It has run a `compute`, and so no longer needs its file.
    Computed = 2,
    /// It has to give its worker back before it computes.
    MustYield = 4,
    CacheHit = 8,
    /// It has read or computed anything.
    Worked = 16,
}

#[derive(Clone, Copy, Default)]
pub(super) struct PollReport {
    flags: u8,
    pub blocked_for: Duration,
}

impl PollReport {
    pub fn has(self, flag: Flag) -> bool {
        self.flags & flag as u8 != 0
    }
}

impl Task {
    pub(super) fn new(
        engine: Arc<Engine>,
        id: TaskId,
        asset: AssetId,
        entry: Arc<Entry>,
        variant: Arc<Variant>,
        embedded: Option<Bytes>,
    ) -> Self {
        Self {
            engine,
            id,
            asset,
            entry,
            variant,
            embedded,
            file: OnceLock::new(),
            download: Mutex::default(),
            is_cancelled: false.into(),
            stage: (Stage::Queued as u8).into(),
            activity: Activity::default(),
            priority: 0.into(),
            flags: 0.into(),
            blocked_for: 0.into(),
            advance: Mutex::default(),
        }
    }

    pub fn path(&self) -> &AssetPath {
        self.entry.path()
    }

    pub(super) fn cancel(&self) {
        self.is_cancelled.store(true, Relaxed);
    }

    pub fn is_cancelled(&self) -> bool {
        self.is_cancelled.load(Relaxed)
    }

    pub fn stage(&self) -> Stage {
        Stage::ALL[usize::from(self.stage.load(Relaxed))]
    }

    pub fn set_stage(&self, stage: Stage) {
        self.stage.store(stage as u8, Relaxed);
        if !self.is_cancelled() {
            self.entry.set_stage(stage);
        }
    }

    /// `None` where there is no cache.
    pub fn input_log(&self) -> Option<&Arc<InputLog>> {
        self.engine.cache().map(|_| self.entry.input_log())
    }

    /// The size that the source stated.
    pub fn file_size(&self) -> Option<u64> {
        self.file.get()?.size
    }

    pub fn set(&self, flag: Flag) {
        self.flags.fetch_or(flag as u8, Relaxed);
    }

    pub fn clear(&self, flag: Flag) {
        self.flags.fetch_and(!(flag as u8), Relaxed);
    }

    pub(super) fn begin_poll(&self, priority: Priority, has_advance: bool) {
        self.priority.store(priority as u8, Relaxed);
        *self.advance.lock() = has_advance.then(Advance::default);
    }

    pub(super) fn use_advance<R>(&self, change: impl FnOnce(&mut Advance) -> R) -> Option<R> {
        self.advance.lock().as_mut().map(change)
    }

    /// What this gives has to be [recorded](super::State::record_advance).
    pub(super) fn end_advance(&self) -> Option<Advance> {
        self.advance.lock().take()
    }

    pub(super) fn end_poll(&self) -> PollReport {
        let blocked_for = Duration::from_nanos(self.blocked_for.swap(0, Relaxed));
        PollReport { flags: self.flags.fetch_and(Flag::Cacheable as u8, Relaxed), blocked_for }
    }

    pub(super) fn is_cacheable(&self) -> bool {
        self.flags.load(Relaxed) & Flag::Cacheable as u8 != 0
    }

    /// Runs a call that may wait for a device, so that the pool can make up for it.
    pub fn blocking<R>(&self, call: impl FnOnce() -> R) -> R {
        /// After this long the worker may have been replaced, and would be one too many.
        const LONG: Duration = Duration::from_millis(4);
        let began = self.engine.now();
        self.activity.toggle_blocking();
        let result = call();
        self.activity.toggle_blocking();
        let took = self.engine.now().saturating_sub(began);
        self.blocked_for.fetch_add(took.as_nanos() as u64, Relaxed);
        if took > LONG {
            self.set(Flag::MustYield);
        }
        result
    }

    /// Runs one of the built-in decoders. It always ends, so no stall clock counts its time.
    pub fn built_in<R>(&self, decode: impl FnOnce() -> R) -> R {
        struct Inside<'a>(&'a Activity);
        impl Drop for Inside<'_> {
            fn drop(&mut self) {
                self.0.set_decoding(false);
            }
        }
        self.activity.set_decoding(true);
        let _inside = Inside(&self.activity);
        decode()
    }

    /// Queues again, so that the frame thread can stop here when its budget is spent.
    #[cfg(target_family = "wasm")]
    pub async fn give_way(&self) {
        self.set(Flag::MustYield);
        self.yield_if_due().await;
    }

    /// Queues again, where something else should have this worker first, or the task's priority now
    /// belongs on another kind of worker.
    pub async fn yield_if_due(&self) {
        let began_at = Priority::ALL[usize::from(self.priority.load(Relaxed))];
        let mut is_due = self.flags.load(Relaxed) & Flag::MustYield as u8 != 0
            || self.is_cancelled()
            || self.engine.has_waiting_above(began_at)
            || self.entry.priority().is_speculative() != began_at.is_speculative();
        let once = |cx: &mut Context| {
            if !std::mem::take(&mut is_due) {
                return Poll::Ready(());
            }
            cx.waker().wake_by_ref();
            Poll::Pending
        };
        std::future::poll_fn(once).await;
    }
}

impl AsRef<Activity> for Task {
    fn as_ref(&self) -> &Activity {
        &self.activity
    }
}

impl Wake for Task {
    fn wake(self: Arc<Self>) {
        self.wake_by_ref();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        let id = self.id;
        self.engine.send(move |state| state.wake(id));
    }
}
