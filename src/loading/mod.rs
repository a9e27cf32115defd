//! The phases of one load. It sees no asset, scene or clock: facts and time come in, actions go
//! out.
//!
//! Each frame, call [`Phases::advance`] once. Then call [`Phases::poll`] with fresh facts and carry
//! out its action, until it gives none.

mod holds;
mod stall;

use std::time::Duration;

pub use holds::Hold;
pub(crate) use holds::{HoldState, Holds};
pub(crate) use stall::StallClock;

/// The share of the bar that listed assets fill. The rest is for what scenes ask for on entering.
const LISTED_SHARE: f32 = 0.98;
/// The eased bar closes 63% of its gap in this many seconds.
const EASING_TIME: f32 = 0.1;
/// It moves at least this much a second, so that it arrives.
const LEAST_SPEED: f32 = 0.25;

/// Where a load has got to.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Phase {
    /// The screen is going up. The old stack runs, with its input muted.
    Covering,
    /// The old stack is frozen, while the listed assets load.
    Loading,
    /// The new stack has entered, and what it asked for then is loading.
    Settling,
    /// Everything is loaded, and a [`Hold`] is left.
    Holding,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum ScreenUse {
    Never,
    WhenNeeded,
    Always,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum ScreenState {
    Down,
    /// Waiting for its assets or its first update.
    Rising,
    Up,
}

pub(crate) struct Facts {
    pub screen: ScreenState,
    pub transition_is_closing: bool,
    /// Of the assets that the present phase waits for.
    pub fraction: f32,
    pub assets_are_done: bool,
    pub holds: HoldState,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum LoadAction {
    RaiseScreen,
    Freeze,
    Swap,
    Announce,
    Finish,
}

pub(crate) struct Phases {
    phase: Phase,
    screen_use: ScreenUse,
    delay: Duration,
    /// Whether the old stack runs until the screen is up.
    waits_for_screen: bool,
    elapsed: Duration,
    progress: f32,
    /// The progress at the swap, from which settling goes on.
    progress_at_swap: f32,
    eased: f32,
}

impl Phases {
    pub fn new(screen_use: ScreenUse, delay: Duration) -> Self {
        Self {
            phase: Phase::Covering,
            screen_use,
            delay,
            waits_for_screen: true,
            elapsed: Duration::ZERO,
            progress: 0.0,
            progress_at_swap: 0.0,
            eased: 0.0,
        }
    }

    pub fn freezing_at_once(screen_use: ScreenUse) -> Self {
        Self { waits_for_screen: false, ..Self::new(screen_use, Duration::ZERO) }
    }

    pub fn advance(&mut self, by: Duration) {
        self.elapsed = self.elapsed.saturating_add(by);
        let seconds = by.as_secs_f32();
        let closed = (self.progress - self.eased) * (1.0 - (-seconds / EASING_TIME).exp());
        self.eased = (self.eased + closed.max(LEAST_SPEED * seconds)).min(self.progress);
    }

    pub fn poll(&mut self, facts: &Facts) -> Option<LoadAction> {
        if let Some(action) = self.next_action(facts) {
            return Some(action);
        }
        // Only a load that has to wait moves the bar, so that all of it is left for settling where
        // nothing was listed.
        let reached = match self.phase {
            Phase::Covering | Phase::Loading => LISTED_SHARE * facts.fraction,
            Phase::Settling => {
                self.progress_at_swap + (0.999 - self.progress_at_swap) * facts.fraction
            }
            Phase::Holding => 1.0,
        };
        self.progress = self.progress.max(reached);
        None
    }

    /// What is left of the delay.
    pub fn delay_left(&self) -> Duration {
        self.delay.saturating_sub(self.elapsed)
    }

    pub fn phase(&self) -> Phase {
        self.phase
    }

    pub fn progress(&self) -> f32 {
        self.progress
    }

    pub fn eased(&self) -> f32 {
        self.eased
    }

    fn next_action(&mut self, facts: &Facts) -> Option<LoadAction> {
        if facts.transition_is_closing {
            return None;
        }
        let wants_screen = match self.screen_use {
            ScreenUse::Never => false,
            ScreenUse::WhenNeeded => !facts.assets_are_done && self.phase != Phase::Holding,
            ScreenUse::Always => true,
        };
        if wants_screen && facts.screen == ScreenState::Down {
            return Some(LoadAction::RaiseScreen);
        }
        // A screen that is on its way has to be there for the announcement, or it can't hold.
        let freezes_now = self.phase == Phase::Covering && !self.waits_for_screen;
        if facts.screen == ScreenState::Rising && !freezes_now {
            return None;
        }
        let (next, action) = match self.phase {
            Phase::Covering if self.elapsed >= self.delay => (Phase::Loading, LoadAction::Freeze),
            Phase::Loading if facts.assets_are_done => {
                self.progress_at_swap = self.progress;
                (Phase::Settling, LoadAction::Swap)
            }
            Phase::Settling if facts.assets_are_done => {
                self.progress = 1.0;
                (Phase::Holding, LoadAction::Announce)
            }
            Phase::Holding if facts.holds == HoldState::Free => {
                (Phase::Holding, LoadAction::Finish)
            }
            _ => return None,
        };
        self.phase = next;
        Some(action)
    }
}
