//! The one owner of a load, its screen and its backdrop. It carries out what the load's phases ask for.
//!
//! Each frame, call [`advance`](LoadController::advance), pump the loader, and call
//! [`watch`](LoadController::watch) and [`enter_screen_if_ready`](LoadController::enter_screen_if_ready).
//! Then call [`poll`](LoadController::poll) until it returns false.

mod active;
mod old_stack;
mod screen;
#[cfg(test)]
mod test;
mod work;

use std::rc::Rc;
use std::time::Duration;

use greenroom_loader::Batch;

use super::fetch::Fetch;
use super::game::LoadObserver;
use super::store::FlagCheck;
use super::system::SceneSystem;
use super::transition::TransitionOwner;
use crate::draw::Picture;
use crate::loading::{HoldState, LoadAction, Phase};
use crate::scene::{LoadKind, LoadOutcome, LoadReport, LoadRequest, Plan, SceneError};
use crate::stack::{Band, Id, Remove};
use active::ActiveLoad;
use old_stack::OldStack;
use screen::ScreenSlot;

pub(super) struct LoadController {
    active: Option<ActiveLoad>,
    screen: ScreenSlot,
    old_stack: OldStack,
    observers: Vec<LoadObserver>,
    /// Why a load was abandoned with no stack to go back to.
    fatal_error: Option<SceneError>,
    /// The share of the next load's bar that is full from the start.
    bar_start: f32,
}

impl LoadController {
    pub fn new(built_in_screen: Rc<Plan>, observers: Vec<LoadObserver>) -> Self {
        let screen = ScreenSlot::new(built_in_screen);
        Self {
            active: None,
            screen,
            old_stack: OldStack::Running,
            observers,
            fatal_error: None,
            bar_start: 0.0,
        }
    }

    #[cfg(all(feature = "window", target_family = "wasm"))]
    pub fn start_bar_at(&mut self, share: f32) {
        self.bar_start = share;
    }

    pub fn is_active(&self) -> bool {
        self.active.is_some()
    }

    /// Whether it is active, and not just showing its screen over a stack that runs.
    pub fn outranks_preloads(&self) -> bool {
        self.phase().is_some_and(|phase| phase != Phase::Holding || self.is_stack_frozen())
    }

    /// Whether a switch is loading, and has yet to be applied.
    pub fn is_switching(&self) -> bool {
        let active = self.active.as_ref();
        active.is_some_and(|load| load.kind() == LoadKind::Switch && load.phase() <= Phase::Loading)
    }

    pub fn id(&self) -> Option<u64> {
        self.active.as_ref().map(ActiveLoad::id)
    }

    pub fn phase(&self) -> Option<Phase> {
        self.active.as_ref().map(ActiveLoad::phase)
    }

    pub fn is_stack_frozen(&self) -> bool {
        self.old_stack.is_frozen()
    }

    /// What to draw in place of the stack.
    pub fn backdrop(&self) -> Option<&Picture> {
        self.old_stack.backdrop()
    }

    pub fn take_fatal_error(&mut self) -> Option<SceneError> {
        self.fatal_error.take()
    }

    /// Supersedes any load that is under way.
    pub fn begin(&mut self, system: &mut SceneSystem, mut request: LoadRequest) {
        // A scene that asks again in every step must not put the freeze off for ever.
        let longest_delay = match &self.active {
            _ if self.is_stack_frozen() => Duration::ZERO,
            Some(earlier) if earlier.phase() == Phase::Covering => earlier.delay_left(),
            _ => Duration::MAX,
        };
        if let Some(transition) = request.transition.take() {
            system.transition.close(transition, TransitionOwner::Load);
        }
        // Any other load leaves the queued changes, and so their transitions, as they are.
        let is_of_scene = request.goal.kind() == LoadKind::Scene;
        if is_of_scene {
            system.transition.hand_over(TransitionOwner::Load);
        }
        self.screen.choose(&request.settings.screen);

        // It claims its assets before the load that it supersedes lets go.
        let winner = request.name.clone();
        let load = ActiveLoad::begin(
            &system.store,
            request,
            longest_delay,
            std::mem::take(&mut self.bar_start),
        );
        if let Some(mut loser) = self.active.replace(load) {
            if loser.fetch().is_some() && is_of_scene {
                log::warn!("the load of `{}` is superseded by a load of `{winner}`", loser.name());
            }
            self.give_up(&mut loser, LoadOutcome::Superseded, SceneError::Superseded(winner));
        }
    }

    pub fn cancel(&mut self, system: &mut SceneSystem) {
        if let Some(load) = self.take_cancelled() {
            self.end(system, load);
        }
    }

    /// Cancels the load without resuming the stack, for a game that is ending.
    pub fn shut_down(&mut self) {
        self.take_cancelled();
    }

    pub fn advance(&mut self, elapsed: Duration) {
        self.active.iter_mut().for_each(|load| load.advance(elapsed));
    }

    /// Runs the stall clocks of the load and its screen.
    pub fn watch(&mut self, elapsed: Duration, timeout: f32) {
        self.screen.watch(elapsed, timeout);
        self.active.iter_mut().for_each(|load| load.watch(elapsed, timeout));
    }

    pub fn note_step(&mut self) {
        self.screen.note_step();
    }

    pub fn forget_stalled_screen(&mut self) {
        self.screen.forget_stalled();
    }

    /// While settling, makes a layer's assets count as the load's own.
    pub fn await_too(&self, layer: &Batch) {
        self.active.iter().for_each(|load| load.await_too(layer));
    }

    pub fn enter_screen_if_ready(&mut self, system: &mut SceneSystem) {
        if self.screen.add_if_ready(system) {
            self.run_hooks(system);
        }
    }

    pub fn replace_failed_screen(&mut self, system: &mut SceneSystem, id: Id, error: &SceneError) {
        self.screen.replace_failed(system, id, error);
        self.enter_screen_if_ready(system);
    }

    /// Carries out one action, and returns whether another may follow in this frame. Apply the
    /// changes that its hooks queued before calling it again.
    pub fn poll(&mut self, system: &mut SceneSystem, has_stack_changes: bool) -> bool {
        let Some(mut load) = self.active.take() else { return false };
        let is_closing = system.transition.is_closing_for(TransitionOwner::Load);
        let action = load.poll(&self.screen, is_closing, has_stack_changes);
        match action.and_then(|action| self.carry_out(system, &mut load, action).map(|()| action)) {
            Err(error) => self.abandon(system, load, error),
            Ok(Some(LoadAction::Finish)) => self.end(system, load),
            Ok(action) => {
                self.active = Some(load);
                return action.is_some();
            }
        }
        false
    }

    fn carry_out(
        &mut self,
        system: &mut SceneSystem,
        load: &mut ActiveLoad,
        action: Option<LoadAction>,
    ) -> Result<(), SceneError> {
        match action {
            Some(LoadAction::RaiseScreen) => {
                self.screen.raise(system, load.screen());
                self.enter_screen_if_ready(system);
            }
            Some(LoadAction::Freeze) => self.freeze(system, load),
            Some(LoadAction::Swap) => self.swap(system, load)?,
            Some(LoadAction::Announce) => self.announce(system, load),
            Some(LoadAction::Finish) => {}
            None => self.wait(system, load),
        }
        Ok(())
    }

    fn wait(&mut self, system: &mut SceneSystem, load: &ActiveLoad) {
        if load.phase() == Phase::Holding {
            let is_held = load.holds() == HoldState::Still;
            self.set_old_stack(system, if is_held { OldStack::Frozen } else { OldStack::Running });
        }
        self.run_hooks(system);
    }

    fn freeze(&mut self, system: &mut SceneSystem, load: &mut ActiveLoad) {
        if !self.is_stack_frozen() {
            self.set_old_stack(system, OldStack::Frozen);
        }
        self.run_hooks(system);
        if load.wants_release() {
            if let Some(fetch) = load.fetch().filter(|fetch| !fetch.progress().is_done()) {
                self.release_old_stack(system, fetch);
            }
            load.unpark();
        }
    }

    /// Only the layers that the new stack shares stay.
    fn release_old_stack(&mut self, system: &mut SceneSystem, fetch: &Fetch) {
        if !self.old_stack.is_released() {
            let capture = self.has_old_stack(system);
            let backdrop =
                capture.then(|| system.capture(None, |frame, canvas| frame.draw_stack(canvas)));
            self.set_old_stack(
                system,
                OldStack::Released { backdrop: backdrop.and_then(Result::ok) },
            );
        }
        let band_of = |id| Some(system.shared().view.stack.borrow().status(id)?.band);
        let layers = fetch.built_layers();
        let common = layers.filter(|layer| band_of(layer.id()) == Some(Band::Stack));
        let common = common.cloned().collect();
        system.edit(Band::Stack, Remove::All, common, 0);
        let claims = system.mark_for_release();
        system.release(claims);
    }

    fn swap(&mut self, system: &mut SceneSystem, load: &mut ActiveLoad) -> Result<(), SceneError> {
        let Some(scenes) = load.build(&mut system.store)? else { return Ok(()) };
        system.capture_for_cross_fade(TransitionOwner::Load, self.backdrop());
        // Loads that follow each other with no step between must not pile their assets up.
        drop(system.store.take_departed_claims());
        self.set_old_stack(system, OldStack::Unsettled);
        system.edit(Band::Stack, Remove::All, scenes, 1);
        load.fetch().inspect(|fetch| system.preloads.note_arrival(fetch.plan()));
        load.note_swap();
        self.run_hooks(system);
        Ok(())
    }

    fn announce(&mut self, system: &SceneSystem, load: &mut ActiveLoad) {
        self.set_old_stack(system, OldStack::Frozen);
        if load.kind() == LoadKind::Switch {
            system.preloads.note_switch();
        }
        // Those that it has waited for are there before the screen lifts.
        system.preloads.build_regions();
        let report = load.complete(&self.screen);
        self.notify_observers(&report);
        system.store.for_each(|_, scene| scene.inner.scene_loaded(&report));
    }

    fn abandon(&mut self, system: &mut SceneSystem, mut load: ActiveLoad, error: SceneError) {
        self.give_up(&mut load, LoadOutcome::Abandoned, error.clone());
        if load.fetch().is_some() && !self.has_old_stack(system) {
            self.fatal_error = Some(error.clone());
            system.shared().view.load.take();
            // A release leaves the layers that the new stack would have shared.
            system.remove_all(Band::Stack);
        }
        self.end(system, load);
        system.store.for_each(|_, scene| scene.inner.load_abandoned(&error));
    }

    /// Takes the screen down, and lets whichever stack is there run.
    fn end(&mut self, system: &mut SceneSystem, load: ActiveLoad) {
        system.shared().view.load.borrow_mut().take_if(|view| view.status.id == load.id());
        system.transition.open(TransitionOwner::Load);
        drop(load);
        self.set_old_stack(system, OldStack::Running);
        self.screen.lower(system);
        self.run_hooks(system);
    }

    fn take_cancelled(&mut self) -> Option<ActiveLoad> {
        let mut load = self.active.take()?;
        self.give_up(&mut load, LoadOutcome::Cancelled, SceneError::Cancelled);
        Some(load)
    }

    fn give_up(&mut self, load: &mut ActiveLoad, outcome: LoadOutcome, why: SceneError) {
        if let Some(report) = load.give_up(outcome, why) {
            self.notify_observers(&report);
        }
    }

    fn notify_observers(&mut self, report: &LoadReport) {
        self.observers.iter_mut().for_each(|observer| observer(report));
    }

    /// Whether there is something to go back to if the load doesn't happen.
    fn has_old_stack(&self, system: &SceneSystem) -> bool {
        !self.old_stack.is_released() && !system.shared().view.stack.borrow().is_empty(Band::Stack)
    }

    fn set_old_stack(&mut self, system: &SceneSystem, state: OldStack) {
        system.shared().view.stack_is_provisional.set(state.is_provisional());
        self.old_stack = state;
    }

    fn run_hooks(&self, system: &mut SceneSystem) {
        system.run_hooks(self.is_stack_frozen(), FlagCheck::All);
    }
}
