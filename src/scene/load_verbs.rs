//! The verbs and questions of loading and preloading.

use std::any::Any;
use std::rc::{Rc, Weak};
use std::time::Duration;

use greenroom_loader::{Batch, Pending, Progress};

use super::coroutine::until_age;
use super::shared::LoadView;
use super::{
    Command, LoadGoal, LoadKind, LoadRequest, LoadSettings, LoadStatus, Plan, PreloadStatus,
    Promise, SceneError, SceneKey, Scenes, Screen, Target, Ticket,
};
use crate::loading::{Hold, Phase};
use crate::stack::{Band, Id};

impl Scenes<'_> {
    /// Shows another screen than the [usual one](LoadSettings::screen) for the load that follows.
    #[must_use]
    pub fn behind(mut self, screen: impl Into<Screen>) -> Self {
        self.options.screen = Some(screen.into());
        self
    }

    /// Makes the load that follows free the old stack before it decodes anything, and show that
    /// stack's last frame instead. Peak memory is then about the larger level, not the sum.
    ///
    /// Assets that both list stay resident. The load can't be cancelled, and if it is abandoned after
    /// the release, the error goes to the host.
    #[must_use]
    pub fn releasing_first(mut self) -> Self {
        self.options.releases_first = true;
        self
    }

    /// Replaces the whole stack, between frames, behind the loading screen. It supersedes any load
    /// that is under way. An unknown target changes nothing.
    pub fn load(&self, target: impl Into<Target>) -> Ticket {
        self.request(target, |plan, promise| self.begin(plan, promise))
    }

    /// Like [`load`](Self::load), but it is refused while another is under way, which includes the
    /// time that its screen takes to fade out. It suits a request that is repeated in every update.
    pub fn try_load(&self, target: impl Into<Target>) -> Ticket {
        self.request(target, |plan, promise| match self.load_status() {
            Some(load) => promise.resolve(Err(SceneError::Busy(load.scene))),
            None => self.begin(plan, promise),
        })
    }

    /// Loads after `seconds` of this scene's time, unless it exits first. From the host, which has
    /// no such time, it loads at once.
    pub fn load_after(&self, seconds: f32, target: impl Into<Target>) -> Ticket {
        self.request(target, |plan, promise| {
            let Some(owner) = self.owner else { return self.begin(plan, promise) };
            let (shared, options) = (self.shared.clone(), self.options.clone());
            let due = until_age(owner.clone(), seconds);
            owner.coroutines.start(async move {
                due.await;
                Scenes { shared: &shared, owner: None, options }.begin(plan, promise);
            });
        })
    }

    /// Loads the [current](Self::current) scene again, with the same arguments. It starts afresh,
    /// unless it is lasting or was given as a plain value.
    pub fn restart(&self) -> Ticket {
        let (promise, ticket) = Ticket::open();
        match self.shared.view.current.borrow().clone() {
            Some(plan) => self.begin(plan, promise),
            None => promise.resolve(Err(SceneError::NothingToRestart)),
        }
        ticket
    }

    /// Gives up the pending load, so that the old stack resumes, and returns whether it did. It
    /// can't after the swap, or with no old stack that has finished loading.
    pub fn cancel_load(&self) -> bool {
        let cancelled = self.shared.view.load.borrow_mut().take_if(|load| load.can_cancel);
        cancelled.inspect(|_| self.send(Command::CancelLoad)).is_some()
    }

    /// The name of the scene that was last loaded, whatever has been pushed, replaced or reset since.
    /// It changes at the swap.
    pub fn current(&self) -> Option<String> {
        self.shared.view.current.borrow().as_ref().map(|plan| plan.name().to_owned())
    }

    /// The arguments of the [current](Self::current) scene, if it is `key`'s: which room, for a save
    /// file.
    pub fn current_args<A: Clone + PartialEq + 'static>(&self, key: SceneKey<A>) -> Option<A> {
        args_of(self.shared.view.current.borrow().as_ref()?, key)
    }

    /// The arguments of the scene that is loading, if it is `key`'s: which level, for a screen's art.
    pub fn loading_args<A: Clone + PartialEq + 'static>(&self, key: SceneKey<A>) -> Option<A> {
        match &self.shared.view.load.borrow().as_ref()?.goal {
            LoadGoal::Scene(plan) => args_of(plan, key),
            LoadGoal::Regions(_) | LoadGoal::Switch(_) => None,
        }
    }

    /// True from the request of a scene's load to its swap.
    pub fn is_load_pending(&self) -> bool {
        self.shared.view.load.borrow().as_ref().is_some_and(|load| load.is_pending)
    }

    /// True from a load's request until its last hold is released.
    pub fn is_loading(&self) -> bool {
        self.shared.view.load.borrow().is_some()
    }

    /// The load that is under way.
    pub fn load_status(&self) -> Option<LoadStatus> {
        self.shared.view.load.borrow().as_ref().map(|load| load.status.clone())
    }

    /// The assets that the load waits for, each with its stage. This walks all of its assets.
    pub fn pending_assets(&self) -> Vec<Pending> {
        let batch = self.shared.view.load.borrow().as_ref().and_then(|load| load.batch.upgrade());
        batch.map_or(Vec::new(), |owner| owner.batch().pending())
    }

    /// Keeps the load's screen up and its new stack still, once all is loaded. Outside a load it
    /// gives nothing.
    ///
    /// The new stack gets no updates meanwhile, so its own coroutines and timers can't release this.
    pub fn hold(&self, label: impl Into<String>) -> Option<Hold> {
        self.take_hold(label.into(), false)
    }

    /// Like [`hold`](Self::hold), but the new stack runs if every other hold lets it too, as it
    /// should while a screen fades out.
    pub fn hold_running(&self, label: impl Into<String>) -> Option<Hold> {
        self.take_hold(label.into(), true)
    }

    /// The labels of the load's holds, oldest first.
    pub fn holds(&self) -> Vec<String> {
        self.shared.view.load.borrow().as_ref().map_or(Vec::new(), |load| load.holds.labels())
    }

    /// How loads are shown and timed.
    pub fn load_settings(&self) -> LoadSettings {
        self.shared.settings.borrow().clone()
    }

    /// Changes how loads are shown and timed.
    pub fn change_load_settings(&self, change: impl FnOnce(&mut LoadSettings)) {
        let mut settings = self.load_settings();
        change(&mut settings);
        let waits = settings.waits_for_connection;
        if self.shared.settings.replace(settings).waits_for_connection != waits {
            self.shared.loader.set_waits_for_connection(waits);
        }
    }

    /// Fetches a target's assets at low priority while play goes on, and builds nothing. The ticket
    /// says whether the preload is new; repeating it is harmless.
    ///
    /// It lasts until it is cancelled, or this scene is gone and its successor has had a step to
    /// claim what it needs. The host's preloads are kept ones.
    pub fn preload(&self, target: impl Into<Target>) -> Ticket {
        self.preload_for(self.owner.map(|owner| owner.id), target.into())
    }

    /// Like [`preload`](Self::preload), but it outlives this scene, until its target has entered.
    /// It is less urgent than the others.
    pub fn preload_kept(&self, target: impl Into<Target>) -> Ticket {
        self.preload_for(None, target.into())
    }

    /// Ends a preload, whoever asked for it, and frees what nobody else claims. An
    /// [exit](crate::Exit) in range keeps its own. The ticket says whether there was one.
    pub fn cancel_preload(&self, target: impl Into<Target>) -> Ticket {
        self.request(target, |plan, promise| self.send(Command::CancelPreload { plan, promise }))
    }

    /// Like [`cancel_preload`](Self::cancel_preload), for every preload of the scene with this name,
    /// whatever its arguments.
    pub fn cancel_preloads_of(&self, name: impl AsRef<str>) -> Ticket {
        let (promise, ticket) = Ticket::open();
        self.send(Command::CancelPreloadsOf { name: name.as_ref().into(), promise });
        ticket
    }

    /// How far a target's preload has got.
    pub fn preload_status(&self, target: impl Into<Target>) -> PreloadStatus {
        let Ok(plan) = self.shared.registry.plan(target.into()) else { return Default::default() };
        self.shared.view.preloads.borrow_mut().status_of(&plan).unwrap_or_default()
    }

    /// Every preload, the most urgent first.
    pub fn preloads(&self) -> Vec<PreloadStatus> {
        self.shared.view.preloads.borrow_mut().statuses()
    }

    fn request(&self, target: impl Into<Target>, go: impl FnOnce(Rc<Plan>, Promise)) -> Ticket {
        let (promise, ticket) = Ticket::open();
        match self.shared.registry.plan(target.into()) {
            Ok(plan) => go(plan, promise),
            Err(error) => promise.resolve(Err(error)),
        }
        ticket
    }

    fn preload_for(&self, owner: Option<Id>, target: Target) -> Ticket {
        self.request(target, |plan, promise| self.send(Command::Preload { plan, owner, promise }))
    }

    fn take_hold(&self, label: String, lets_run: bool) -> Option<Hold> {
        self.shared.view.load.borrow_mut().as_mut().map(|load| load.holds.take(label, lets_run))
    }

    fn begin(&self, plan: Rc<Plan>, promise: Promise) {
        self.begin_load(plan.name().to_owned(), LoadGoal::Scene(plan), promise);
    }

    pub(super) fn begin_load(&self, name: String, goal: LoadGoal, promise: Promise) {
        let is_of_scene = goal.kind() == LoadKind::Scene;
        let (view, options) = (&self.shared.view, self.options.clone());
        view.loads_requested.update(|count| count + 1);
        let id = view.loads_requested.get();
        let status = LoadStatus {
            id,
            kind: goal.kind(),
            scene: name.clone(),
            phase: Phase::Covering,
            progress: 0.0,
            eased: 0.0,
            elapsed: Duration::ZERO,
            assets: Progress::default(),
        };
        let releases_first = options.releases_first && is_of_scene;
        let has_way_back = !view.stack.borrow().is_empty(Band::Stack)
            && !view.stack_is_provisional.get()
            && !releases_first;
        view.load.replace(Some(LoadView {
            status,
            goal: goal.clone(),
            is_pending: is_of_scene,
            can_cancel: has_way_back || !is_of_scene,
            holds: Default::default(),
            batch: Weak::<Batch>::new(),
            settling: Weak::new(),
            joined: Vec::new(),
        }));
        let mut settings = self.load_settings();
        let first_screen = self.shared.first_screen.take();
        settings.screen = options.screen.or(first_screen).unwrap_or(settings.screen);
        self.send(Command::Load(LoadRequest {
            id,
            name,
            goal,
            transition: options.transition,
            settings,
            releases_first,
            promise,
        }));
    }
}

fn args_of<A: Clone + PartialEq + 'static>(plan: &Plan, key: SceneKey<A>) -> Option<A> {
    (&*plan.args as &dyn Any).downcast_ref().filter(|_| plan.name() == key.name()).cloned()
}
