//! What the loader knows about one asset.

use std::any::Any;
use std::collections::{BTreeSet, VecDeque};
use std::panic::Location;
use std::sync::Arc;
use std::task::Waker;
use std::time::Duration;

use smallvec::SmallVec;

use super::batch_progress::{Contribution, Lane, Work};
use super::gate::{GateKind, Permit};
use super::job::Step;
use super::priority_queue::Rank;
use super::request::Key;
use super::task::{PollReport, Task};
use super::{BatchId, SlotId};
use crate::{AssetPath, Bytes, Error, Priority, Stage};

pub(crate) type Value = Arc<dyn Any + Send + Sync>;
pub(crate) type MainJob = Box<dyn FnOnce() + Send>;

/// Who claims an asset, and so where the claim's priority comes from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Owner {
    Caller(Priority),
    Batch(BatchId),
    Asset(SlotId),
}

pub(crate) enum Outcome {
    Pending,
    Ready,
    /// `epoch` tells batches made after the failure, which retry it, from those made before.
    Failed {
        error: Error,
        epoch: u64,
    },
}

pub(crate) struct Slot {
    pub key: Key,
    pub origin: &'static Location<'static>,
    /// The bytes of an asset that lies inside another's file, until it has loaded.
    pub embedded: Option<Bytes>,
    pub is_part: bool,
    /// The asset that first asked for it, and what errors call that one in place of its path.
    pub citation: Option<Box<(Owner, String)>>,
    /// False where another try can't help, as when the request itself was wrong.
    pub can_retry: bool,
    /// How many assets lay between it and the caller when it was first asked for.
    pub depth: usize,

    /// In order of owner, each with its count.
    pub claims: SmallVec<[(Owner, u32); 1]>,
    pub dependencies: BTreeSet<SlotId>,
    pub batches: SmallVec<[BatchId; 2]>,
    pub priority: Priority,

    pub outcome: Outcome,
    /// Present while loading, which a stalled asset still is, and while reloading.
    pub run: Option<Box<Attempt>>,
    pub work: Work,
    pub waiters: Vec<Waker>,

    /// The real value once ready; before that, a placeholder if one was asked for.
    pub value: Option<Value>,
    /// A placeholder or older value that some holder may still have. Kept so that no holder is the one to free it.
    pub superseded: Option<Value>,
    pub size: u64,
    pub is_cache_hit: bool,
}

/// One attempt at loading.
pub(crate) struct Attempt {
    pub task: Arc<Task>,
    /// Present between two polls of one future.
    pub step: Option<Step>,
    /// The workers' time on it, weighing aside.
    pub busy: Duration,
    /// Whether the upload meter counts it.
    pub is_uploading: bool,
    pub is_reload: bool,
    /// Dependencies of the attempt that this one cut short, with one claim on each.
    pub carried: Vec<SlotId>,
    pub polling: bool,
    pub woken_while_polling: bool,
    /// Until it has begun.
    pub rank: Rank,
    pub permits: [Permit; 3],
    pub gate_waiters: Vec<Waker>,
    pub main_jobs: VecDeque<MainJob>,
}

impl Slot {
    pub fn new(key: Key, origin: &'static Location<'static>, embedded: Option<Bytes>) -> Self {
        Self {
            key,
            origin,
            is_part: embedded.is_some(),
            embedded,
            citation: None,
            can_retry: true,
            depth: 0,
            claims: SmallVec::new(),
            dependencies: BTreeSet::new(),
            batches: SmallVec::new(),
            priority: Priority::Parked,
            outcome: Outcome::Pending,
            run: None,
            work: Work::default(),
            waiters: Vec::new(),
            value: None,
            superseded: None,
            size: 0,
            is_cache_hit: false,
        }
    }

    pub fn path(&self) -> &AssetPath {
        self.key.request.path()
    }

    pub fn is_pending(&self) -> bool {
        matches!(self.outcome, Outcome::Pending)
    }

    pub fn is_reloading(&self) -> bool {
        self.run.as_ref().is_some_and(|run| run.is_reload)
    }

    pub fn stage(&self) -> Stage {
        self.run.as_ref().map_or(Stage::Queued, |run| run.task.stage())
    }

    /// Begun work may hold permits, so it is never parked.
    pub fn place_in_line(&self) -> (Priority, Rank) {
        let begun = self.priority.max(Priority::Idle);
        match self.run.as_ref().map(|run| (run, run.task.stage())) {
            Some((run, Stage::Queued)) if run.may_read() => (self.priority, Rank::Reading),
            Some((run, Stage::Queued)) => (self.priority, run.rank),
            Some((_, Stage::Reading)) => (begun, Rank::Reading),
            _ => (begun, Rank::Begun),
        }
    }

    pub fn take_notes(&mut self, notes: &PollReport) {
        self.is_cache_hit = notes.is_cache_hit;
        if notes.has_read {
            self.work.done[Lane::Read as usize] = self.work.expected[Lane::Read as usize];
        }
    }

    /// What this asset adds to each batch that it is in.
    pub fn share(&self) -> Contribution {
        Contribution {
            work: self.work,
            finished: !self.is_pending(),
            failed: matches!(self.outcome, Outcome::Failed { .. }),
            is_cache_hit: self.is_cache_hit,
            resident: self.size,
        }
    }
}

impl Attempt {
    pub fn new(task: Arc<Task>, rank: Rank, is_reload: bool) -> Self {
        Self {
            task,
            step: None,
            busy: Duration::ZERO,
            is_uploading: false,
            is_reload,
            carried: Vec::new(),
            polling: false,
            woken_while_polling: false,
            rank,
            permits: Default::default(),
            gate_waiters: Vec::new(),
            main_jobs: VecDeque::new(),
        }
    }

    fn may_read(&self) -> bool {
        matches!(self.permits[GateKind::Reads as usize], Permit::Held(..))
    }
}

/// Adds `waker` unless it is there, so that polling every frame doesn't pile them up.
pub(crate) fn register(waiters: &mut Vec<Waker>, waker: &Waker) {
    if !waiters.iter().any(|known| known.will_wake(waker)) {
        waiters.push(waker.clone());
    }
}
