//! What contexts and the runtime both reach. No user code runs while any of it is borrowed.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::rc::{Rc, Weak};
use std::time::Duration;

use greenroom_loader::{Batch, Loader};

use super::{
    FrameTimes, Instance, LoadSettings, LoadStatus, Plan, PreloadStatus, Promise, Registry,
    Transition,
};
#[cfg(feature = "audio")]
use crate::audio::Mixer;
use crate::gpu::Gpu;
use crate::input::{Bindings, InputState};
use crate::loading::Holds;
use crate::services::Services;
use crate::stack::{Band, Id, Stack};

pub(crate) struct SharedState {
    pub commands: RefCell<VecDeque<Command>>,
    pub view: View,
    pub registry: Registry,
    pub settings: RefCell<LoadSettings>,
    pub services: Services,
    pub input: RefCell<InputState>,
    pub bindings: RefCell<Bindings>,
    #[cfg(feature = "audio")]
    pub mixer: RefCell<Mixer>,
    pub step: Duration,
    pub loader: Loader,
    pub gpu: Gpu,
}

/// The runtime's state, as scenes may read it.
#[derive(Default)]
pub(crate) struct View {
    pub stack: RefCell<Stack>,
    pub live: RefCell<Vec<Rc<Instance>>>,
    pub current: RefCell<Option<Rc<Plan>>>,
    pub load: RefCell<Option<LoadView>>,
    pub loads_requested: Cell<u64>,
    pub preloads: RefCell<Vec<(Rc<Plan>, PreloadStatus)>>,
    /// Whether the stack has been given up for a load, and only its picture is left.
    pub is_released: Cell<bool>,
    /// Whether the stack has entered for a load, and may still wait for assets.
    pub is_unsettled: Cell<bool>,
    pub has_queued_changes: Cell<bool>,
    pub is_transitioning: Cell<bool>,
    /// The name of the stack hook that is running.
    pub hook: Cell<Option<&'static str>>,
    pub times: Cell<FrameTimes>,
    pub wants_quit: Cell<bool>,
}

/// The newest load. It is made at the request, so the requester can hold or cancel it at once.
pub(crate) struct LoadView {
    pub status: LoadStatus,
    pub is_pending: bool,
    pub can_cancel: bool,
    pub holds: Holds,
    /// All of its assets.
    pub batch: Weak<Batch>,
    /// Those that scenes ask for on entering, while it waits for them.
    pub settling: Weak<Batch>,
}

pub(crate) enum Command {
    Change(Change),
    Load(LoadRequest),
    CancelLoad,
    /// A kept preload has no owner.
    Preload {
        plan: Rc<Plan>,
        owner: Option<Id>,
        promise: Promise,
    },
    CancelPreload {
        plan: Rc<Plan>,
        promise: Promise,
    },
}

/// What every stack verb is shorthand for.
pub(crate) struct Change {
    pub band: Band,
    pub remove: Removal,
    pub add: Option<(Rc<Plan>, Placement)>,
    pub transition: Option<Transition>,
    pub promise: Promise,
}

pub(crate) enum Removal {
    Nothing,
    Top,
    All,
    /// Parks the scene of this name.
    Layer(String),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Placement {
    /// A new scene, unless it is a lasting one.
    Fresh,
    /// The one that is live or parked, if there is one.
    Layer,
}

/// A change that replaces the whole stack behind a screen.
pub(crate) struct LoadRequest {
    pub id: u64,
    pub plan: Rc<Plan>,
    pub transition: Option<Transition>,
    pub settings: LoadSettings,
    pub releases_first: bool,
    pub promise: Promise,
}

impl View {
    pub fn instance(&self, id: Id) -> Option<Rc<Instance>> {
        self.live.borrow().iter().find(|instance| instance.id() == id).cloned()
    }

    /// The topmost live scene that passes `test`.
    pub fn find(&self, test: impl Fn(Band, &Instance) -> bool) -> Option<Rc<Instance>> {
        let stack = self.stack.borrow();
        let mut statuses = stack.statuses().iter().rev();
        statuses.find_map(|status| {
            self.instance(status.id).filter(|instance| test(status.band, instance))
        })
    }

    /// Whether there is something to go back to if a load doesn't happen.
    pub fn has_old_stack(&self) -> bool {
        !self.is_released.get() && self.stack.borrow().entries(Band::Stack).next().is_some()
    }

    /// Does nothing where the load has been superseded or cancelled.
    pub fn with_load<R>(&self, id: u64, change: impl FnOnce(&mut LoadView) -> R) -> Option<R> {
        self.load.borrow_mut().as_mut().filter(|load| load.status.id == id).map(change)
    }
}
