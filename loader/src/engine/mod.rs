//! The loader's shared state, behind one short lock.
//!
//! No code of the user's runs under that lock, and nothing that may hold a claim is dropped under
//! it. Wakers and garbage are collected in [`State`] instead, and dealt with when it is released.

mod batch_progress;
mod cost_model;
mod deferred;
mod gate;
mod graph;
mod group;
mod hand;
mod job;
mod lifecycle;
mod meter;
mod pool;
mod priority_queue;
mod pump;
mod reload;
mod request;
mod slot;
mod task;
mod weigh;

use std::ops::{Deref, DerefMut};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};
use std::task::Waker;
use std::thread::ThreadId;
use std::time::Duration;

use crossbeam_utils::CachePadded;
use foldhash::{HashMap, HashSet};
use parking_lot::{Condvar, Mutex, MutexGuard};
use slotmap::SlotMap;

pub(crate) use batch_progress::Lane;
pub(crate) use cost_model::CostSample;
pub(crate) use gate::{EXPRESS_BYTES, GateKind};
pub(crate) use graph::{Ask, Extras};
pub(crate) use lifecycle::Panic;
pub(crate) use pool::start_runtime;
use priority_queue::PriorityQueue;
pub(crate) use reload::ReloadInput;
pub(crate) use request::Key;
pub(crate) use slot::{Outcome, Owner, Value, register};
pub(crate) use task::Task;

use crate::cache::Store;
use crate::clock::Clock;
use crate::manifest::MemberTypes;
use crate::{AnySource, Limits, Priority, Services, Stage};

slotmap::new_key_type! {
    pub(crate) struct SlotId;
    pub(crate) struct BatchId;
}

pub(crate) type PumpHook = Box<dyn Fn(Duration) + Send + Sync>;
type Garbage = Vec<Box<dyn Send>>;

/// How long closing waits for running jobs, which may be inside a driver that exit would unload.
const CLOSING_GRACE: Duration = Duration::from_millis(500);

pub(crate) struct Core {
    pub source: AnySource,
    pub clock: Clock,
    pub services: Services,
    pub limits: Limits,
    pub member_types: MemberTypes,
    pub after_pump: Vec<PumpHook>,
    pub cache: Option<Store>,
    /// `None` where there are no threads.
    pub tokio: Option<tokio::runtime::Handle>,
    /// Padded, so that writing it doesn't slow down reading the other fields.
    pub state: CachePadded<Mutex<State>>,
    /// Signalled when no worker is active.
    pub quiet: Condvar,
    /// The priority at the head of the line when the lock was last released.
    pub most_urgent: CachePadded<AtomicU8>,
}

pub(crate) struct State {
    pub slots: SlotMap<SlotId, slot::Slot>,
    by_key: HashMap<Key, SlotId>,
    consulted: HashMap<SlotId, HashSet<ReloadInput>>,
    pub batches: SlotMap<BatchId, group::BatchState>,
    /// Counts the batches made, to order them against failures.
    epoch: u64,

    pub ready: PriorityQueue,
    main: PriorityQueue,
    pub gates: [gate::Gate; 3],
    pub crew: pool::WorkerPool,
    /// Turns that have left the line and not yet ended.
    turns_out: usize,
    /// Those among them that may read without a permit.
    express_turns_out: usize,
    /// The kin of the asset that was started last, and how many in a row have had it.
    streak: (u32, usize),
    chores: deferred::DeferredUpdates,
    pub pace: cost_model::CostModel,
    /// The reads that hold permits, and when each last advanced.
    pub reading: Vec<(SlotId, Duration)>,
    pub allowances: HashMap<SlotId, Duration>,
    /// Sleeps that tokio can't time: on a stepped clock, or with no threads.
    pub sleepers: Vec<(Duration, Waker)>,
    arrivals: Vec<lifecycle::PendingSwap>,

    pub pending: usize,
    pub reloading: usize,
    pub resident_bytes: u64,
    pub memory_budget: Option<u64>,
    /// The thread that last called `Loader::pump`.
    pub frame_thread: Option<ThreadId>,
    pump_waiters: Vec<Waker>,
    /// Woken when [`is_idle`](Self::is_idle).
    pub idle_waiter: Option<Waker>,
    closed: bool,

    pub wakers: Vec<Waker>,
    pub garbage: Garbage,
}

impl State {
    pub fn new(threads: usize) -> Self {
        Self {
            slots: SlotMap::default(),
            by_key: HashMap::default(),
            consulted: HashMap::default(),
            batches: SlotMap::default(),
            epoch: 0,
            ready: PriorityQueue::default(),
            main: PriorityQueue::default(),
            gates: Default::default(),
            crew: pool::WorkerPool::new(threads),
            turns_out: 0,
            express_turns_out: 0,
            streak: (0, 0),
            chores: Default::default(),
            pace: Default::default(),
            reading: Vec::new(),
            allowances: HashMap::default(),
            sleepers: Vec::new(),
            arrivals: Vec::new(),
            pending: 0,
            reloading: 0,
            resident_bytes: 0,
            memory_budget: None,
            frame_thread: None,
            pump_waiters: Vec::new(),
            idle_waiter: None,
            closed: false,
            wakers: Vec::new(),
            garbage: Vec::new(),
        }
    }

    /// Also counts as an advance.
    pub fn enter_stage(&mut self, task: &Task, stage: Stage) {
        if self.slot_of(task).is_some() && task.stage() != stage {
            self.update(task.id, |_| task.set_stage(stage));
        }
    }

    /// An asset holds no permit while it waits for another, which may need that very permit.
    pub fn await_dependency(&mut self, id: SlotId) {
        if let Some(run) = self.slots.get(id).and_then(|slot| slot.run.as_ref()) {
            let task = run.task.clone();
            self.enter_stage(&task, Stage::Dependencies);
            task.notes.lock().unbooked = Default::default();
            self.release_all(id);
        }
    }

    /// Whether nothing is under way but `own_turns`, and what is stuck or waits for memory.
    pub fn is_idle(&self, own_turns: usize) -> bool {
        self.turns_out <= own_turns + self.crew.blocked
            && self.ready.first().is_none()
            && self.main.first().is_none()
            && self.chores.is_empty()
            && self.gates[GateKind::Reads as usize].in_use() == 0
            && self.gates[GateKind::DecodedBytes as usize].in_use() == 0
    }

    fn lines(&mut self) -> impl Iterator<Item = &mut PriorityQueue> {
        let gates = self.gates.iter_mut().map(|gate| &mut gate.line);
        [&mut self.ready, &mut self.main].into_iter().chain(gates)
    }
}

impl Core {
    pub fn lock(self: &Arc<Self>) -> Locked<'_> {
        Locked { core: self, guard: Some(self.state.lock()) }
    }

    /// Whether something more urgent than `priority` is in line. It takes no lock.
    pub fn has_waiting_above(&self, priority: Priority) -> bool {
        self.most_urgent.load(Relaxed) > priority as u8
    }

    /// Fails all that is unfinished. Loaded assets live on with their holders. It returns whether
    /// every worker has stopped.
    pub fn close(self: &Arc<Self>) -> bool {
        self.cache.iter().for_each(Store::close);
        let mut state = self.lock();
        state.closed = true;
        let running = state.slots.iter().filter(|(_, slot)| slot.run.is_some());
        for id in running.map(|(id, _)| id).collect::<Vec<_>>() {
            // Stopping one can free another.
            if state.slots.contains_key(id) {
                state.fail_as_closed(id);
            }
        }
        let left_over = (std::mem::take(&mut state.arrivals), std::mem::take(&mut state.sleepers));
        state.garbage.push(Box::new(left_over));
        let idle_waiter = state.idle_waiter.take();
        state.wakers.extend(idle_waiter);
        drop(state);

        let mut state = self.state.lock();
        self.quiet.wait_while_for(&mut state, |state| state.crew.active > 0, CLOSING_GRACE);
        state.crew.active + state.crew.blocked == 0
    }
}

/// The lock on [`State`]. Releasing it sets in motion whatever the changes made possible.
pub(crate) struct Locked<'a> {
    core: &'a Arc<Core>,
    guard: Option<MutexGuard<'a, State>>,
}

impl Locked<'_> {
    /// Hands the lock to whoever waits for it, where this thread would take it again at once.
    pub fn unlock_fairly(mut self) {
        self.unlock(|guard| MutexGuard::unlock_fair(guard));
    }

    fn unlock(&mut self, release: fn(MutexGuard<State>)) {
        let Some(mut state) = self.guard.take() else { return };
        while state.closed && !state.chores.is_empty() {
            state.do_some_chores();
        }
        state.admit();
        let most_urgent = state.ready.first().map_or(0, |(_, priority)| priority as u8);
        // Every worker reads it, so a needless write would cost each of them a cache miss.
        if self.core.most_urgent.load(Relaxed) != most_urgent {
            self.core.most_urgent.store(most_urgent, Relaxed);
        }
        let mut wakers = std::mem::take(&mut state.wakers);
        if state.has_work_for_pump() {
            wakers.append(&mut state.pump_waiters);
        }
        let hire = state.hire();
        let garbage = if state.closed { std::mem::take(&mut state.garbage) } else { Vec::new() };
        let is_quiet = state.crew.active == 0;
        release(state);

        if let Some(hire) = hire {
            hire(self.core);
        }
        for waker in wakers {
            let _ = catch_unwind(AssertUnwindSafe(|| waker.wake()));
        }
        dispose(garbage);
        if is_quiet {
            self.core.quiet.notify_all();
        }
    }
}

impl Drop for Locked<'_> {
    fn drop(&mut self) {
        self.unlock(|guard| drop(guard));
    }
}

impl Deref for Locked<'_> {
    type Target = State;

    fn deref(&self) -> &State {
        self.guard.as_ref().expect("held until dropped")
    }
}

impl DerefMut for Locked<'_> {
    fn deref_mut(&mut self) -> &mut State {
        self.guard.as_mut().expect("held until dropped")
    }
}

/// A panic in a value's `Drop` must not cost a worker.
fn dispose(garbage: Garbage) {
    for item in garbage {
        let _ = catch_unwind(AssertUnwindSafe(|| drop(item)));
    }
}
