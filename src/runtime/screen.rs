//! Puts the loading screen up and takes it down.

use std::rc::Rc;
use std::time::Duration;

use greenroom_loader::Priority;

use super::Runtime;
use super::fetch::Fetch;
use crate::loading::ScreenState;
use crate::scene::{Instance, ListedAsset, Placement, Plan, SceneError, Screen};
use crate::stack::{Band, Remove};

/// It outlasts a load that is superseded, so that it doesn't blink.
#[derive(Default)]
pub(super) struct ScreenSlot {
    state: State,
    choice: Screen,
    /// A screen whose assets hang. Later loads don't wait for it again until they have arrived.
    stalled: Option<Box<Fetch>>,
}

#[derive(Default)]
enum State {
    /// An earlier load's screen may still show, until the next one enters.
    #[default]
    Down,
    Fetching(Box<Fetch>),
    Live {
        has_stepped: bool,
        shown_for: Duration,
    },
}

impl ScreenSlot {
    pub fn state(&self) -> ScreenState {
        match self.state {
            State::Down => ScreenState::Down,
            State::Live { has_stepped: true, .. } => ScreenState::Up,
            State::Fetching(_) | State::Live { .. } => ScreenState::Rising,
        }
    }

    pub fn give_way_to(&mut self, choice: &Screen) {
        if *choice != self.choice && *choice != Screen::None {
            (self.state, self.choice) = (State::Down, choice.clone());
        }
    }

    pub fn advance(&mut self, elapsed: Duration, timeout: f32) {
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

    pub fn has_shown_for(&self, time: Duration) -> bool {
        !matches!(self.state, State::Live { shown_for, .. } if shown_for < time)
    }

    pub fn forget_stalled(&mut self) {
        self.stalled = None;
    }

    fn still_hangs(&self, plan: &Plan) -> bool {
        self.stalled
            .as_ref()
            .is_some_and(|fetch| *fetch.plan == *plan && fetch.batch.progress().failed > 0)
    }
}

impl Runtime {
    pub(super) fn raise_screen(&mut self, screen: &Screen) {
        let custom = match screen {
            Screen::Scene(name) => {
                self.shared.registry.plan(name.into()).inspect_err(log_stand_in).ok()
            }
            Screen::BuiltIn | Screen::None => None,
        };
        let plan = custom.filter(|plan| !self.screen.still_hangs(plan));
        let plan = plan.unwrap_or_else(|| self.built_in_screen.clone());
        let fetch = Fetch::begin(&self.store, plan, Placement::Layer, Priority::Urgent);
        self.screen.state = State::Fetching(Box::new(fetch));
        self.enter_screen_if_ready();
    }

    pub(super) fn enter_screen_if_ready(&mut self) {
        let State::Fetching(fetch) = &mut self.screen.state else { return };
        let built = match fetch
            .listing
            .first_error(0..fetch.listing.len(), ListedAsset::unexpected_error)
        {
            Some(error) => Err(error),
            None if fetch.progress.is_done() => fetch.build(&mut self.store),
            None => return,
        };
        match (built, std::mem::take(&mut self.screen.state)) {
            (Ok(scenes), _) => self.enter_screen(scenes),
            (Err(error), state) => {
                log_stand_in(&error);
                if let State::Fetching(fetch) = state {
                    self.screen.stalled = Some(fetch).filter(|fetch| fetch.has_stalled);
                }
                self.raise_screen(&Screen::BuiltIn);
            }
        }
    }

    pub(super) fn lower_screen(&mut self) {
        self.screen.state = State::Down;
        if self.shared.view.stack.borrow().entries(Band::Loading).next().is_some() {
            self.edit(Band::Loading, Remove::All, Vec::new(), 0);
        }
    }

    fn enter_screen(&mut self, scenes: Vec<Rc<Instance>>) {
        scenes.iter().for_each(|scene| scene.always_parks.set(true));
        self.screen.state = State::Live { has_stepped: false, shown_for: Duration::ZERO };
        self.edit(Band::Loading, Remove::All, scenes, 0);
        self.run_hooks();
    }
}

fn log_stand_in(error: &SceneError) {
    log::error!("the built-in loading screen stands in, because {error}");
}
