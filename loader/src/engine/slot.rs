//! What the loader knows about one asset.

use std::any::Any;
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::panic::Location;
use std::sync::Arc;
use std::task::Waker;

use futures::future::BoxFuture;

use super::gate::Permit;
use super::line::Rank;
use super::request::{Key, Loaded};
use super::tally::{Share, Work};
use super::task::Task;
use super::{BatchId, SlotId};
use crate::{AssetPath, BoxError, Bytes, Error, Priority, Stage};

pub(crate) type Value = Arc<dyn Any + Send + Sync>;
pub(crate) type LoadFuture = BoxFuture<'static, Result<Loaded, BoxError>>;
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
    /// False where the request itself was wrong, so that another try can't help.
    pub can_retry: bool,
    /// How many assets lay between it and the caller when it was first asked for.
    pub depth: usize,

    pub claims: BTreeMap<Owner, usize>,
    pub dependencies: BTreeSet<SlotId>,
    pub batches: Vec<BatchId>,
    pub priority: Priority,

    pub outcome: Outcome,
    /// Present while loading, which a stalled asset still is.
    pub run: Option<Box<Run>>,
    pub work: Work,
    pub waiters: Vec<Waker>,

    /// The real value once ready; before that, a placeholder if one was asked for.
    pub value: Option<Value>,
    /// A placeholder that some holder may still have. Kept so that no holder is the one to free it.
    pub superseded: Option<Value>,
    pub size: u64,
}

/// One attempt at loading.
pub(crate) struct Run {
    pub task: Arc<Task>,
    /// Absent before the first poll and during each one.
    pub future: Option<LoadFuture>,
    pub polling: bool,
    pub woken_while_polling: bool,
    pub stage: Stage,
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
            embedded,
            can_retry: true,
            depth: 0,
            claims: BTreeMap::new(),
            dependencies: BTreeSet::new(),
            batches: Vec::new(),
            priority: Priority::Parked,
            outcome: Outcome::Pending,
            run: None,
            work: Work::default(),
            waiters: Vec::new(),
            value: None,
            superseded: None,
            size: 0,
        }
    }

    pub fn path(&self) -> &AssetPath {
        self.key.request.path()
    }

    pub fn is_pending(&self) -> bool {
        matches!(self.outcome, Outcome::Pending)
    }

    pub fn stage(&self) -> Stage {
        self.run.as_ref().map_or(Stage::Queued, |run| run.stage)
    }

    /// Begun work may hold permits, so it is never parked.
    pub fn place_in_line(&self) -> (Priority, Rank) {
        match self.run.as_ref().map_or(Rank::Begun, |run| run.rank) {
            Rank::Begun => (self.priority.max(Priority::Idle), Rank::Begun),
            rank => (self.priority, rank),
        }
    }

    /// What this asset adds to each batch that it is in.
    pub fn share(&self) -> Share {
        Share {
            work: self.work,
            finished: !self.is_pending(),
            failed: matches!(self.outcome, Outcome::Failed { .. }),
            resident: self.size,
        }
    }
}

impl Run {
    pub fn new(task: Arc<Task>) -> Self {
        Self {
            task,
            future: None,
            polling: false,
            woken_while_polling: false,
            stage: Stage::Queued,
            rank: Rank::Weighing,
            permits: Default::default(),
            gate_waiters: Vec::new(),
            main_jobs: VecDeque::new(),
        }
    }
}

/// Adds `waker` unless it is there, so that polling every frame doesn't pile them up.
pub(crate) fn register(waiters: &mut Vec<Waker>, waker: &Waker) {
    if !waiters.iter().any(|known| known.will_wake(waker)) {
        waiters.push(waker.clone());
    }
}
