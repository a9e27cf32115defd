//! What contexts and the runtime both reach. No user code runs while any of it is borrowed.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::rc::{Rc, Weak};
use std::time::Duration;

use greenroom_loader::{AssetSettings, Batch, Loader, Switch};

use super::{
    FrameTimes, Instance, LoadKind, LoadSettings, LoadStatus, Plan, PreloadTable, Promise,
    Registry, SceneError, SceneSet, Screen, Transition,
};
#[cfg(feature = "audio")]
use crate::audio::Mixer;
use crate::gpu::Gpu;
use crate::input::{Bindings, InputState};
use crate::loading::Holds;
use crate::services::Services;
use crate::stack::{Band, Hook, Id, Stack};
use crate::window::WindowState;

pub(crate) struct SharedState {
    pub commands: RefCell<VecDeque<Command>>,
    pub view: View,
    pub registry: Registry,
    pub settings: RefCell<LoadSettings>,
    /// Until the first load takes it.
    pub first_screen: Cell<Option<Screen>>,
    pub services: Services,
    pub input: RefCell<InputState>,
    pub bindings: RefCell<Bindings>,
    pub window: RefCell<WindowState>,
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
    pub live: RefCell<SceneSet>,
    /// Scenes whose flags may have changed since they were last read.
    pub touched: RefCell<Vec<Id>>,
    pub current: RefCell<Option<Rc<Plan>>>,
    pub load: RefCell<Option<LoadView>>,
    pub loads_requested: Cell<u64>,
    pub preloads: RefCell<PreloadTable>,
    /// Whether a load has released the stack, or swapped in one that still waits for assets.
    /// A cancelled load could not go back to either.
    pub stack_is_provisional: Cell<bool>,
    pub has_queued_changes: Cell<bool>,
    pub is_transitioning: Cell<bool>,
    /// The stack hook that is running.
    pub hook: Cell<Option<Hook>>,
    pub times: Cell<FrameTimes>,
    pub wants_quit: Cell<bool>,
}

/// The newest load. It is made at the request, so the requester can hold or cancel it at once.
pub(crate) struct LoadView {
    pub status: LoadStatus,
    pub goal: LoadGoal,
    pub is_pending: bool,
    pub can_cancel: bool,
    pub holds: Holds,
    /// All of its assets.
    pub batch: Weak<dyn HasBatch>,
    /// Those that scenes ask for on entering, while it waits for them.
    pub settling: Weak<Batch>,
    /// Of the waits for regions that it has taken on.
    pub joined: Vec<Promise>,
}

pub(crate) trait HasBatch {
    fn batch(&self) -> &Batch;
}

impl HasBatch for Batch {
    fn batch(&self) -> &Batch {
        self
    }
}

impl HasBatch for Switch {
    fn batch(&self) -> &Batch {
        Switch::batch(self)
    }
}

#[derive(Clone)]
pub(crate) enum LoadGoal {
    Scene(Rc<Plan>),
    /// The batch has the regions' assets.
    Regions(Rc<Batch>),
    Switch(AssetSettings),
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
    /// Whatever their arguments.
    CancelPreloadsOf {
        name: String,
        promise: Promise,
    },
    /// It has the scene's id where that is the loading screen.
    Fail {
        screen: Option<Id>,
        error: SceneError,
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
    /// Frees the scene of this target, live or parked.
    Discard(Rc<Plan>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Placement {
    /// A new scene, unless it is a lasting one.
    Fresh,
    /// The one that is live or parked, if there is one.
    Layer,
}

/// Work that happens behind a screen, while the stack is frozen.
pub(crate) struct LoadRequest {
    pub id: u64,
    /// See [`LoadStatus::scene`].
    pub name: String,
    pub goal: LoadGoal,
    pub transition: Option<Transition>,
    pub settings: LoadSettings,
    pub releases_first: bool,
    pub promise: Promise,
}

impl LoadGoal {
    pub fn kind(&self) -> LoadKind {
        match self {
            Self::Scene(_) => LoadKind::Scene,
            Self::Regions(_) => LoadKind::Regions,
            Self::Switch(_) => LoadKind::Switch,
        }
    }
}

impl View {
    pub fn instance(&self, id: Id) -> Option<Rc<Instance>> {
        self.live.borrow().get(id).cloned()
    }

    /// The topmost live scene of this name that passes `test`.
    pub fn find(&self, name: &str, test: impl Fn(&Instance) -> bool) -> Option<Rc<Instance>> {
        let (stack, live) = (self.stack.borrow(), self.live.borrow());
        let found = live.named(name).filter(|scene| test(scene)).filter_map(|scene| {
            Some((stack.height(stack.status(scene.id())?.band, scene.id())?, scene))
        });
        found.max_by_key(|(height, _)| *height).map(|(_, scene)| scene.clone())
    }

    /// Has the scene's flags read again before the next hooks.
    pub fn touch(&self, id: Id) {
        self.touched.borrow_mut().push(id);
    }

    /// Does nothing where the load has been superseded or cancelled.
    pub fn with_load<R>(&self, id: u64, change: impl FnOnce(&mut LoadView) -> R) -> Option<R> {
        self.load.borrow_mut().as_mut().filter(|load| load.status.id == id).map(change)
    }
}
