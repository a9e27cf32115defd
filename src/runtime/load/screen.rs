//! Puts the loading screen up and takes it down.

use std::rc::Rc;
use std::time::Duration;

use greenroom_loader::Priority;

use crate::loading::ScreenState;
use crate::runtime::fetch::Fetch;
use crate::runtime::system::SceneSystem;
use crate::scene::{Placement, Plan, SceneError, Screen};
use crate::stack::{Band, Id, Remove};

/// It outlasts a load that is superseded, so that it doesn't blink.
pub(super) struct ScreenSlot {
    state: State,
    choice: Screen,
    built_in: Rc<Plan>,
    /// A screen whose assets hang. Later loads don't wait for it again until they have arrived.
    stalled: Option<Box<Fetch>>,
}

enum State {
    /// An earlier load's screen may still show, until the next one enters.
    Down,
    Fetching(Box<Fetch>),
    Live {
        has_stepped: bool,
        shown_for: Duration,
    },
}

impl ScreenSlot {
    pub fn new(built_in: Rc<Plan>) -> Self {
        Self { state: State::Down, choice: Screen::default(), built_in, stalled: None }
    }

    pub fn state(&self) -> ScreenState {
        match self.state {
            State::Down => ScreenState::Down,
            State::Live { has_stepped: true, .. } => ScreenState::Up,
            State::Fetching(_) | State::Live { .. } => ScreenState::Rising,
        }
    }

    /// Has the next load raise its screen afresh, unless that is the one that is up.
    pub fn choose(&mut self, choice: &Screen) {
        if *choice != self.choice && *choice != Screen::None {
            (self.state, self.choice) = (State::Down, choice.clone());
        }
    }

    pub fn watch(&mut self, elapsed: Duration, timeout: f32) {
        match &mut self.state {
            State::Down => {}
            State::Fetching(fetch) => fetch.watch(elapsed, timeout),
            State::Live { shown_for, .. } => *shown_for += elapsed,
        }
    }

    pub fn note_step(&mut self) {
        if let State::Live { has_stepped, .. } = &mut self.state {
            *has_stepped = true;
        }
    }

    /// Also true where no screen shows.
    pub fn has_shown_for(&self, time: Duration) -> bool {
        !matches!(self.state, State::Live { shown_for, .. } if shown_for < time)
    }

    pub fn forget_stalled(&mut self) {
        self.stalled = None;
    }

    /// Starts loading the screen's assets.
    pub fn raise(&mut self, system: &SceneSystem, screen: &Screen) {
        let custom = match screen {
            Screen::Scene(name) => {
                system.shared().registry.plan(name.into()).inspect_err(log_stand_in).ok()
            }
            Screen::BuiltIn | Screen::None => None,
        };
        let plan = custom.filter(|plan| !self.still_hangs(plan));
        let plan = plan.unwrap_or_else(|| self.built_in.clone());
        let fetch = Fetch::begin(&system.store, plan, Placement::Layer, Priority::Urgent);
        self.state = State::Fetching(Box::new(fetch));
    }

    /// Returns whether it added a screen, whose hooks are then due.
    pub fn add_if_ready(&mut self, system: &mut SceneSystem) -> bool {
        let State::Fetching(fetch) = &mut self.state else { return false };
        let built = match fetch.unexpected_error() {
            Some(error) => Err(error),
            None if fetch.settle() => fetch.build(&mut system.store),
            None => return false,
        };
        match built {
            Ok(scenes) => {
                scenes.iter().for_each(|scene| scene.set_always_parks(true));
                system.edit(Band::Loading, Remove::All, scenes, 0);
                self.state = State::Live { has_stepped: false, shown_for: Duration::ZERO };
                true
            }
            Err(error) => {
                log_stand_in(&error);
                if let State::Fetching(fetch) = std::mem::replace(&mut self.state, State::Down) {
                    self.stalled = Some(fetch).filter(|fetch| fetch.has_stalled());
                }
                self.raise(system, &Screen::BuiltIn);
                self.add_if_ready(system)
            }
        }
    }

    /// Starts on the built-in screen in place of scene `id`, if that is still up.
    pub fn replace_failed(&mut self, system: &mut SceneSystem, id: Id, error: &SceneError) {
        log_stand_in(error);
        system.store.never_park(id);
        let status = system.shared().view.stack.borrow().status(id);
        if status.is_some_and(|status| status.band == Band::Loading)
            && matches!(self.state, State::Live { .. })
        {
            self.raise(system, &Screen::BuiltIn);
        }
    }

    pub fn lower(&mut self, system: &mut SceneSystem) {
        self.state = State::Down;
        if !system.shared().view.stack.borrow().is_empty(Band::Loading) {
            system.remove_all(Band::Loading);
        }
    }

    fn still_hangs(&self, plan: &Plan) -> bool {
        let stalled = self.stalled.as_ref();
        stalled.is_some_and(|fetch| **fetch.plan() == *plan && fetch.batch().progress().failed > 0)
    }
}

fn log_stand_in(error: &SceneError) {
    log::error!("the built-in loading screen stands in, because {error}");
}
