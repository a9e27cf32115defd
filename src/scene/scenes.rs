//! The stack's verbs and questions.

use std::cell::RefCell;
use std::rc::Rc;

use super::owned::Owned;
use super::{
    Change, Command, Placement, Removal, Scene, SceneError, Screen, SharedState, Target, Ticket,
    Transition,
};
use crate::stack::{Band, Hook, Id};

/// Changes the stack, loads and preloads, and tells about them.
///
/// Any callback may call any of it. Stack changes wait in one queue, which is worked off before and
/// after each step's updates; its head waits for its assets, under the
/// [timeout](crate::LoadSettings::timeout). A [load](Self::load) supersedes what is queued, and
/// refuses more until its swap. Only detached scenes can come and go meanwhile, and during a load
/// they don't wait for changes of the stack.
#[derive(Clone)]
pub struct Scenes<'a> {
    pub(super) shared: &'a Rc<SharedState>,
    /// `None` for the host.
    pub(super) owner: Option<&'a Rc<Owned>>,
    pub(super) options: RequestOptions,
}

#[derive(Clone, Default)]
pub(super) struct RequestOptions {
    pub transition: Option<Transition>,
    pub screen: Option<Screen>,
    pub releases_first: bool,
}

/// The live scenes' own pause flags, from [`Scenes::pause_flags`].
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PauseFlags(Vec<(Id, bool)>);

impl<'a> Scenes<'a> {
    pub(crate) fn new(shared: &'a Rc<SharedState>, owner: Option<&'a Rc<Owned>>) -> Self {
        Self { shared, owner, options: RequestOptions::default() }
    }

    /// Gives the change or load that follows a transition:
    /// `cx.scenes().with(Transition::fade()).pop()`.
    #[must_use]
    pub fn with(mut self, transition: Transition) -> Self {
        self.options.transition = Some(transition);
        self
    }

    /// Puts a scene on top, with its layers. Those below pause, and then it enters.
    pub fn push(&self, target: impl Into<Target>) -> Ticket {
        self.change(Band::Stack, Removal::Nothing, Some((target.into(), Placement::Fresh)))
    }

    /// Removes the top scene, with its layers. It exits, and then those below resume.
    pub fn pop(&self) -> Ticket {
        self.change(Band::Stack, Removal::Top, None)
    }

    /// Exchanges the top scene for another. Those below notice nothing.
    pub fn replace(&self, target: impl Into<Target>) -> Ticket {
        self.change(Band::Stack, Removal::Top, Some((target.into(), Placement::Fresh)))
    }

    /// Exchanges the whole stack for another. Play goes on until its assets are there.
    pub fn reset(&self, target: impl Into<Target>) -> Ticket {
        self.change(Band::Stack, Removal::All, Some((target.into(), Placement::Fresh)))
    }

    /// Empties the stack. The game goes on, with a black picture.
    pub fn pop_all(&self) -> Ticket {
        self.change(Band::Stack, Removal::All, None)
    }

    /// Like [`push`](Self::push), but it is built only at first use, and does nothing where the
    /// scene is live already.
    pub fn add_layer(&self, target: impl Into<Target>) -> Ticket {
        self.change(Band::Stack, Removal::Nothing, Some((target.into(), Placement::Layer)))
    }

    /// Takes a scene out of the stack, wherever it is, and parks it with its state and assets for
    /// [`add_layer`](Self::add_layer). The ticket says whether it was there.
    pub fn remove_layer(&self, name: impl AsRef<str>) -> Ticket {
        self.change(Band::Stack, Removal::Layer(name.as_ref().into()), None)
    }

    /// Takes the scene of this target out of the stack or the detached ones, and frees it with its
    /// assets. It also frees one that is parked or lasting. The ticket says whether there was one.
    pub fn discard_layer(&self, target: impl Into<Target>) -> Ticket {
        match self.shared.registry.plan(target.into()) {
            Ok(plan) => {
                let view = &self.shared.view;
                let live = view.find(plan.name(), |scene| scene.is(&plan.main, &*plan.args));
                let band =
                    live.and_then(|scene| Some(view.stack.borrow().status(scene.id())?.band));
                let band = band.filter(|band| *band == Band::Detached).unwrap_or(Band::Stack);
                self.change(band, Removal::Discard(plan), None)
            }
            Err(error) => Ticket::answered(Err(error)),
        }
    }

    /// Like [`add_layer`](Self::add_layer), for a scene that is outside the stack, such as a debug
    /// overlay. It is drawn over everything, pauses and hides nothing, and runs on through loads.
    /// Its assets go before a load's.
    pub fn add_detached(&self, target: impl Into<Target>) -> Ticket {
        self.change(Band::Detached, Removal::Nothing, Some((target.into(), Placement::Layer)))
    }

    /// Like [`remove_layer`](Self::remove_layer), for a detached scene.
    pub fn remove_detached(&self, name: impl AsRef<str>) -> Ticket {
        self.change(Band::Detached, Removal::Layer(name.as_ref().into()), None)
    }

    /// The name of the scene that [`pop`](Self::pop) would remove.
    pub fn top(&self) -> Option<String> {
        let top = self.shared.view.stack.borrow().entries(Band::Stack).next_back()?[0];
        self.name_of(top)
    }

    /// How many pops would empty the stack.
    pub fn depth(&self) -> usize {
        self.shared.view.stack.borrow().entries(Band::Stack).count()
    }

    /// The scenes in the stack, layers included, from the bottom up.
    pub fn names(&self) -> Vec<String> {
        let stack = self.shared.view.stack.borrow();
        let ids = stack.entries(Band::Stack).flatten();
        ids.filter_map(|id| self.name_of(*id)).collect()
    }

    /// Whether a scene of this name is live: in the stack, detached, or as the loading screen.
    pub fn is_live(&self, name: impl AsRef<str>) -> bool {
        self.shared.view.find(name.as_ref(), |_| true).is_some()
    }

    /// Whether a change has been asked for and has yet to happen. Scenes go on updating while it
    /// waits for its assets, so check this before asking again.
    pub fn is_change_pending(&self) -> bool {
        let is_change = |command: &Command| matches!(command, Command::Change(_));
        self.shared.view.has_queued_changes.get()
            || self.shared.commands.borrow().iter().any(is_change)
    }

    /// Whether a transition is closing, closed or opening.
    pub fn is_transitioning(&self) -> bool {
        self.shared.view.is_transitioning.get()
    }

    /// Calls `act` on the topmost live scene of this name and type. It gives `None` where there is
    /// none, or where that scene is the one calling or is being visited already.
    pub fn visit<S: Scene, R>(
        &self,
        name: impl AsRef<str>,
        act: impl FnOnce(&mut S) -> R,
    ) -> Option<R> {
        let view = &self.shared.view;
        let found = view.find(name.as_ref(), |scene| scene.inner.cell().is::<RefCell<S>>())?;
        view.touch(found.id());
        let mut scene = found.inner.cell().downcast_ref::<RefCell<S>>()?.try_borrow_mut().ok()?;
        Some(act(&mut scene))
    }

    /// Sets another scene's [pause flag](crate::SceneContext::set_paused), and returns whether it is
    /// live.
    pub fn set_paused(&self, name: impl AsRef<str>, paused: bool) -> bool {
        let found = self.shared.view.find(name.as_ref(), |_| true);
        found.inspect(|scene| self.set_flag(&scene.cx.own, paused)).is_some()
    }

    /// Saves every live scene's pause flag.
    pub fn pause_flags(&self) -> PauseFlags {
        let live = self.shared.view.live.borrow();
        PauseFlags(live.iter().map(|scene| (scene.id(), scene.cx.own.pause_flag.get())).collect())
    }

    /// Puts saved flags back, on those scenes that are still live.
    pub fn restore_pause_flags(&self, flags: &PauseFlags) {
        for &(id, paused) in &flags.0 {
            if let Some(scene) = self.shared.view.instance(id) {
                self.set_flag(&scene.cx.own, paused);
            }
        }
    }

    pub(super) fn set_flag(&self, scene: &Owned, paused: bool) {
        self.shared.view.touch(scene.id);
        if scene.pause_flag.replace(paused) != paused
            && let Some(hook) = self.shared.view.hook.get().map(Hook::name)
        {
            log::warn!(
                "the pause flag of `{}` was set inside `{hook}`, so it is deferred",
                scene.name
            );
        }
    }

    pub(super) fn send(&self, command: Command) {
        self.shared.commands.borrow_mut().push_back(command);
    }

    fn name_of(&self, id: Id) -> Option<String> {
        self.shared.view.instance(id).map(|scene| scene.name().to_owned())
    }

    fn change(&self, band: Band, remove: Removal, add: Option<(Target, Placement)>) -> Ticket {
        let plan = |(target, placement)| Ok((self.shared.registry.plan(target)?, placement));
        let add = match add.map(plan).transpose() {
            Ok(add) => add,
            Err(error) => return Ticket::answered(Err(error)),
        };
        if let Some(load) =
            self.load_status().filter(|_| band == Band::Stack && self.is_load_pending())
        {
            return Ticket::answered(Err(SceneError::Busy(load.scene)));
        }
        let is_layer = matches!(add, Some((_, Placement::Layer)))
            || matches!(remove, Removal::Layer(_) | Removal::Discard(_));
        if let Some(hook) = self
            .shared
            .view
            .hook
            .get()
            .map(Hook::name)
            .filter(|_| cfg!(debug_assertions) && !is_layer)
        {
            log::warn!("a stack change was queued inside `{hook}`; it follows the present one");
        }
        let (promise, ticket) = Ticket::open();
        let transition = self.options.transition.clone();
        self.send(Command::Change(Change { band, remove, add, transition, promise }));
        ticket
    }
}
