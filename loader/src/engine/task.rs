//! One attempt at one asset, as its own code and its wakers see it.

use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::task::{Context, Poll, Wake};
use std::time::Duration;

use parking_lot::Mutex;

use super::request::Request;
use super::weigh::FileFacts;
use super::{Core, SlotId};
use crate::{Bytes, Priority, Stage};

const STAGES: [Stage; 5] =
    [Stage::Queued, Stage::Reading, Stage::Decoding, Stage::Dependencies, Stage::Uploading];

pub(crate) struct Task {
    pub core: Arc<Core>,
    pub id: SlotId,
    pub request: Arc<dyn Request>,
    /// The bytes of an asset that lies inside another's file.
    pub embedded: Option<Bytes>,
    /// Set once it has been weighed.
    pub file: OnceLock<FileFacts>,
    /// Set under the lock, so code that holds the lock can rely on it.
    cancelled: AtomicBool,
    stage: AtomicU8,
    /// Counts entries to and exits from blocking calls, so it is odd inside one.
    pub blocking_calls: AtomicU32,
    /// Whether the present poll has to hand its thread back before it computes.
    pub turn_is_over: AtomicBool,
    /// Never take the loader's lock while holding this one.
    pub notes: Mutex<PollReport>,
}

/// What asset code does without the loader's lock. The end of its turn brings the loader up to date.
#[derive(Default)]
pub(crate) struct PollReport {
    /// When the turn was dealt.
    pub priority: Priority,
    /// Whether the gates had so much room then that small amounts may pass without a permit.
    pub is_express: bool,
    /// What has passed each gate in that way, and is still held.
    pub unbooked: [Option<u32>; 3],
    pub holds_file_permit: bool,
    pub has_read: bool,
    pub is_cache_hit: bool,
    /// Whether the present poll has read or computed anything.
    pub did_work: bool,
    /// The present poll's time in blocking calls.
    pub blocked_for: Duration,
}

impl Task {
    pub fn new(
        core: Arc<Core>,
        id: SlotId,
        request: Arc<dyn Request>,
        embedded: Option<Bytes>,
    ) -> Self {
        Self {
            core,
            id,
            request,
            embedded,
            file: OnceLock::new(),
            cancelled: false.into(),
            stage: (Stage::Queued as u8).into(),
            blocking_calls: 0.into(),
            turn_is_over: false.into(),
            notes: Mutex::default(),
        }
    }

    pub fn cancel(&self) {
        self.cancelled.store(true, Relaxed);
    }

    pub fn is_cancelled(&self) -> bool {
        self.cancelled.load(Relaxed)
    }

    pub fn stage(&self) -> Stage {
        STAGES[usize::from(self.stage.load(Relaxed))]
    }

    pub fn set_stage(&self, stage: Stage) {
        self.stage.store(stage as u8, Relaxed);
    }

    /// The size that the source stated.
    pub fn file_size(&self) -> Option<u64> {
        self.file.get()?.size
    }

    /// Runs a call that may wait for a device, so that the pool can make up for it.
    pub fn blocking<R>(&self, call: impl FnOnce() -> R) -> R {
        let began = self.core.clock.now();
        self.blocking_calls.fetch_add(1, Relaxed);
        let result = call();
        self.blocking_calls.fetch_add(1, Relaxed);
        self.notes.lock().blocked_for += self.core.clock.now().saturating_sub(began);
        result
    }

    /// Goes to the line again, behind whatever is more urgent.
    pub async fn yield_turn(&self) {
        let mut yielded = false;
        let once = |cx: &mut Context| {
            if std::mem::replace(&mut yielded, true) {
                return Poll::Ready(());
            }
            cx.waker().wake_by_ref();
            Poll::Pending
        };
        std::future::poll_fn(once).await;
    }
}

impl Wake for Task {
    fn wake(self: Arc<Self>) {
        self.wake_by_ref();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        let mut state = self.core.lock();
        if !self.is_cancelled() {
            state.schedule(self.id);
        }
    }
}
