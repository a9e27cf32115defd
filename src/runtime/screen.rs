//! Puts the loading screen up and takes it down.

use std::rc::Rc;
use std::time::Duration;

use greenroom_loader::Priority;

use super::Runtime;
use super::fetch::Fetch;
use crate::loading::ScreenState;
use crate::scene::{Instance, Placement, SceneError, Screen};
use crate::stack::{Band, Remove};

/// It outlasts a load that is superseded, so that it doesn't blink.
#[derive(Default)]
pub(super) enum ScreenSlot {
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
        match self {
            Self::Down => ScreenState::Down,
            Self::Live { has_stepped: true, .. } => ScreenState::Up,
            Self::Fetching(_) | Self::Live { .. } => ScreenState::Rising,
        }
    }

    pub fn advance(&mut self, elapsed: Duration, timeout: f32) {
        match self {
            Self::Down => {}
            Self::Fetching(fetch) => fetch.watch(elapsed, timeout),
            Self::Live { shown_for, .. } => *shown_for += elapsed,
        }
    }

    pub fn note_step(&mut self) {
        if let Self::Live { has_stepped, .. } = self {
            *has_stepped = true;
        }
    }

    pub fn has_shown_for(&self, time: Duration) -> bool {
        !matches!(self, Self::Live { shown_for, .. } if *shown_for < time)
    }
}

impl Runtime {
    pub(super) fn raise_screen(&mut self, screen: &Screen) {
        let plan = match screen {
            Screen::Scene(name) => self.shared.registry.plan(name.into()).unwrap_or_else(|error| {
                log::error!("the built-in loading screen stands in, because {error}");
                self.built_in_screen.clone()
            }),
            Screen::BuiltIn | Screen::None => self.built_in_screen.clone(),
        };
        let fetch = Fetch::begin(&self.cast, plan, Placement::Layer, Priority::Urgent);
        self.screen = ScreenSlot::Fetching(Box::new(fetch));
        self.enter_screen_if_ready();
    }

    pub(super) fn enter_screen_if_ready(&mut self) {
        let ScreenSlot::Fetching(fetch) = &mut self.screen else { return };
        let built = match fetch.log_failures().into_iter().next() {
            Some(error) => Err(SceneError::Asset { scene: fetch.plan.name().into(), error }),
            None if fetch.progress.is_done() => {
                std::mem::take(&mut fetch.listing).build(&mut self.cast)
            }
            None => return,
        };
        match built {
            Ok(scenes) => self.enter_screen(scenes),
            Err(error) => {
                log::error!("the built-in loading screen stands in, because {error}");
                self.raise_screen(&Screen::BuiltIn);
            }
        }
    }

    pub(super) fn lower_screen(&mut self) {
        if let ScreenSlot::Live { .. } = std::mem::take(&mut self.screen) {
            self.edit(Band::Loading, Remove::All, Vec::new(), 0);
        }
    }

    fn enter_screen(&mut self, scenes: Vec<Rc<Instance>>) {
        scenes.iter().for_each(|scene| scene.always_parks.set(true));
        self.screen = ScreenSlot::Live { has_stepped: false, shown_for: Duration::ZERO };
        self.edit(Band::Loading, Remove::Nothing, scenes, 0);
        self.run_hooks();
    }
}
