//! The loader's shared state, behind one short lock.
//!
//! No code of the user's runs under that lock, and nothing that may hold a claim is dropped under
//! it. Wakers and garbage are collected in [`State`] instead, and dealt with when it is released.

mod disk;
mod gate;
mod graph;
mod group;
mod lifecycle;
mod line;
mod pool;
mod pump;
mod request;
mod slot;
mod tally;
mod task;

use std::collections::HashMap;
use std::ops::{Deref, DerefMut};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::task::Waker;
use std::thread::ThreadId;
use std::time::Duration;

use parking_lot::{Condvar, Mutex, MutexGuard};
use slotmap::SlotMap;

pub(crate) use gate::GateKind;
pub(crate) use graph::Ask;
pub(crate) use lifecycle::Panic;
use line::{Line, Rank};
pub(crate) use pool::start_runtime;
pub(crate) use request::Key;
pub(crate) use slot::{Outcome, Owner, Value, register};
pub(crate) use tally::Lane;
pub(crate) use task::Task;

use crate::clock::Clock;
use crate::{AnySource, Limits, Services, Stage};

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
    pub after_pump: Vec<PumpHook>,
    /// `None` where there are no threads.
    pub tokio: Option<tokio::runtime::Handle>,
    pub state: Mutex<State>,
    /// Signalled when no worker is active.
    pub quiet: Condvar,
}

pub(crate) struct State {
    pub slots: SlotMap<SlotId, slot::Slot>,
    by_key: HashMap<Key, SlotId>,
    pub batches: SlotMap<BatchId, group::Group>,
    /// Counts the batches made, to order them against failures.
    epoch: u64,

    pub ready: Line,
    main: Line,
    pub gates: [gate::Gate; 3],
    pub crew: pool::Crew,
    pub disk: disk::DiskMeter,
    /// The reads that hold permits, and when each last advanced.
    pub reading: Vec<(SlotId, Duration)>,
    pub allowances: HashMap<SlotId, Duration>,
    /// Sleeps that tokio can't time: on a stepped clock, or with no threads.
    pub sleepers: Vec<(Duration, Waker)>,
    arrivals: Vec<lifecycle::Arrival>,

    pub pending: usize,
    pub resident_bytes: u64,
    pub memory_budget: Option<u64>,
    /// The thread that last called `Loader::pump`.
    pub frame_thread: Option<ThreadId>,
    pump_waiters: Vec<Waker>,
    closed: bool,

    pub wakers: Vec<Waker>,
    pub garbage: Garbage,
}

impl State {
    pub fn new(threads: usize) -> Self {
        Self {
            slots: SlotMap::default(),
            by_key: HashMap::new(),
            batches: SlotMap::default(),
            epoch: 0,
            ready: Line::default(),
            main: Line::default(),
            gates: Default::default(),
            crew: pool::Crew::new(threads),
            disk: disk::DiskMeter::default(),
            reading: Vec::new(),
            allowances: HashMap::new(),
            sleepers: Vec::new(),
            arrivals: Vec::new(),
            pending: 0,
            resident_bytes: 0,
            memory_budget: None,
            frame_thread: None,
            pump_waiters: Vec::new(),
            closed: false,
            wakers: Vec::new(),
            garbage: Vec::new(),
        }
    }

    /// Also marks the asset as begun.
    pub fn enter_stage(&mut self, task: &Task, stage: Stage) {
        if self.slot_of(task).is_some_and(|slot| slot.stage() != stage) {
            self.update(task.id, |slot| {
                if let Some(run) = &mut slot.run {
                    (run.stage, run.rank) = (stage, Rank::Begun);
                }
            });
        }
    }

    /// An asset holds no permit while it waits for another, which may need that very permit.
    pub fn await_dependency(&mut self, id: SlotId) {
        if let Some(run) = self.slots.get(id).and_then(|slot| slot.run.as_ref()) {
            let task = run.task.clone();
            self.enter_stage(&task, Stage::Dependencies);
            self.release_all(id);
        }
    }

    fn lines(&mut self) -> impl Iterator<Item = &mut Line> {
        let gates = self.gates.iter_mut().map(|gate| &mut gate.line);
        [&mut self.ready, &mut self.main].into_iter().chain(gates)
    }
}

impl Core {
    pub fn lock(self: &Arc<Self>) -> Locked<'_> {
        Locked { core: self, guard: Some(self.state.lock()) }
    }

    /// Fails all that is unfinished. Loaded assets live on with their holders. It returns whether
    /// every worker has stopped.
    pub fn close(self: &Arc<Self>) -> bool {
        let mut state = self.lock();
        state.closed = true;
        let running = state.slots.iter().filter(|(_, slot)| slot.run.is_some());
        for id in running.map(|(id, _)| id).collect::<Vec<_>>() {
            state.fail_as_closed(id);
        }
        let left_over = (std::mem::take(&mut state.arrivals), std::mem::take(&mut state.sleepers));
        state.garbage.push(Box::new(left_over));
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

impl Drop for Locked<'_> {
    fn drop(&mut self) {
        let Some(mut state) = self.guard.take() else { return };
        state.admit();
        let mut wakers = std::mem::take(&mut state.wakers);
        if state.has_work_for_pump() {
            wakers.append(&mut state.pump_waiters);
        }
        let hire = state.hire();
        let garbage = if state.closed { std::mem::take(&mut state.garbage) } else { Vec::new() };
        let is_quiet = state.crew.active == 0;
        drop(state);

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
