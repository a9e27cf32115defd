//! Carries out the actions of a load's phases.

use std::rc::Rc;
use std::time::Duration;

use greenroom_loader::Priority;

use super::Runtime;
use super::load::ActiveLoad;
use crate::loading::{Facts, HoldState, LoadAction, Phase};
use crate::scene::{LoadOutcome, LoadReport, LoadRequest, LoadView, SceneError};
use crate::stack::{Band, Remove};
use crate::time::duration;

impl Runtime {
    pub(super) fn begin_load(&mut self, mut request: LoadRequest) {
        let (winner, transition) = (request.plan.name().to_owned(), request.transition.take());
        // A scene that asks again in every step must not put the freeze off for ever.
        let longest_delay = match &self.load {
            _ if self.is_frozen => Duration::ZERO,
            Some(earlier) if earlier.phase() == Phase::Covering => earlier.phases.delay_left(),
            _ => Duration::MAX,
        };
        self.screen.give_way_to(&request.settings.screen);
        // It claims its assets before those that it supersedes let go.
        let mut load = ActiveLoad::begin(&self.store, request, longest_delay);
        self.supersede_changes(&winner);
        if let Some(mut loser) = self.load.take() {
            log::warn!(
                "the load of `{}` is superseded by a load of `{winner}`",
                loser.fetch.plan.name()
            );
            self.give_up(&mut loser, LoadOutcome::Superseded, SceneError::Superseded(winner));
        }
        transition.map(|transition| self.transition.close(transition, &self.shared));
        load.owns_transition = self.transition.awaits_change();
        load.publish(&self.shared);
        self.load = Some(load);
    }

    pub(super) fn cancel_load(&mut self) {
        if let Some(mut load) = self.load.take() {
            self.give_up(&mut load, LoadOutcome::Cancelled, SceneError::Cancelled);
            self.end(load);
        }
    }

    /// Takes the load as far as it can go in this frame. One that a hook requests meanwhile waits
    /// for the next, so this always ends.
    pub(super) fn drive_load(&mut self) {
        let Some(id) = self.load.as_ref().map(|load| load.id) else { return };
        self.enter_screen_if_ready();
        loop {
            self.apply_changes();
            let Some(mut load) = self.load.take_if(|load| load.id == id) else { return };
            load.fetch.sample();
            if let Some(error) = load.fetch.fatal_error() {
                return self.abandon(load, error);
            }
            let facts = self.facts(&mut load);
            let action = load.phases.poll(&facts);
            load.publish(&self.shared);
            match action {
                Some(LoadAction::RaiseScreen) => self.raise_screen(&load.settings.screen),
                Some(LoadAction::Freeze) => self.freeze(&mut load),
                Some(LoadAction::Swap) => {
                    if let Err(error) = self.swap(&mut load) {
                        return self.abandon(load, error);
                    }
                }
                Some(LoadAction::Announce) => self.announce(&mut load),
                Some(LoadAction::Finish) => return self.end(load),
                None => {
                    if load.phase() == Phase::Holding {
                        self.is_frozen = facts.holds == HoldState::Still;
                    }
                    load.record_frame();
                    self.load = Some(load);
                    return self.run_hooks();
                }
            }
            self.load = Some(load);
        }
    }

    /// Reports a load that won't reach 1, unless it has already.
    pub(super) fn give_up(&mut self, load: &mut ActiveLoad, outcome: LoadOutcome, why: SceneError) {
        if let Some(promise) = load.promise.take() {
            promise.resolve(Err(why));
        }
        if load.phase() != Phase::Holding {
            self.report(load, outcome);
        }
    }

    fn facts(&self, load: &mut ActiveLoad) -> Facts {
        load.min_time_hold.take_if(|_| self.screen.has_shown_for(duration(load.settings.min_time)));
        let awaits_layers = load.phase() == Phase::Settling && self.has_stack_changes();
        Facts {
            screen: self.screen.state(),
            transition_is_closing: load.owns_transition && self.transition.is_closing(),
            fraction: load.fraction(),
            assets_are_done: load.fetch.progress.is_done() && !awaits_layers,
            holds: self
                .shared
                .view
                .with_load(load.id, |view| view.holds.state())
                .unwrap_or(HoldState::Free),
        }
    }

    fn freeze(&mut self, load: &mut ActiveLoad) {
        self.is_frozen = true;
        self.run_hooks();
        // A pause hook may have requested another load, which counts on the old stack.
        let is_newest = self.shared.view.with_load(load.id, |_| ()).is_some();
        if is_newest && std::mem::take(&mut load.awaits_release) {
            if !load.fetch.progress.is_done() {
                self.release_old_stack(load);
            }
            load.fetch.batch.set_priority(Priority::High);
        }
    }

    fn release_old_stack(&mut self, load: &ActiveLoad) {
        if self.shared.view.has_old_stack() {
            self.backdrop = Some(self.capture_stack());
        }
        self.shared.view.is_released.set(true);
        let is_in_stack = |id| {
            self.shared
                .view
                .stack
                .borrow()
                .status(id)
                .is_some_and(|status| status.band == Band::Stack)
        };
        let common = load.fetch.listing.built_layers().filter(|layer| is_in_stack(layer.id()));
        self.edit(Band::Stack, Remove::All, common.cloned().collect(), 0);
        self.release_departed();
    }

    fn swap(&mut self, load: &mut ActiveLoad) -> Result<(), SceneError> {
        let scenes = load.fetch.build(&mut self.store)?;
        if load.owns_transition {
            self.capture_for_cross_fade();
        }
        // Loads that follow each other with no step between must not pile their assets up.
        self.store.departed_claims.clear();
        self.backdrop = None;
        let shared = self.shared.clone();
        shared.view.is_released.set(false);
        shared.view.is_unsettled.set(true);
        shared.view.with_load(load.id, |view| view.can_cancel = false);
        self.edit(Band::Stack, Remove::All, scenes, 1);
        self.preloads.note_arrival(&load.fetch.plan);

        let settling = load.settling.insert(Rc::new(shared.loader.batch(Priority::High)));
        shared.view.current.replace(Some(load.fetch.plan.clone()));
        shared.view.with_load(load.id, |view| {
            (view.is_pending, view.settling) = (false, Rc::downgrade(settling))
        });
        if let Some(promise) = load.promise.take() {
            promise.resolve(Ok(true));
        }
        self.run_hooks();
        Ok(())
    }

    fn announce(&mut self, load: &mut ActiveLoad) {
        load.settling = None;
        self.shared.view.is_unsettled.set(false);
        let hold = |view: &mut LoadView| view.holds.take("minimum showing time".into(), false);
        if !self.screen.has_shown_for(duration(load.settings.min_time)) {
            load.min_time_hold = self.shared.view.with_load(load.id, hold);
        }
        let outcome =
            if load.fetch.has_stalled { LoadOutcome::TimedOut } else { LoadOutcome::Loaded };
        let report = self.report(load, outcome);
        self.store.for_each(|_, scene| scene.inner.scene_loaded(&report));
    }

    fn abandon(&mut self, mut load: ActiveLoad, error: SceneError) {
        self.give_up(&mut load, LoadOutcome::Abandoned, error.clone());
        if !self.shared.view.has_old_stack() {
            self.fatal = Some(error.clone().into());
            self.backdrop = None;
            self.shared.view.is_released.set(false);
            self.shared.view.load.take();
            self.edit(Band::Stack, Remove::All, Vec::new(), 0);
        }
        self.end(load);
        self.store.for_each(|_, scene| scene.inner.load_abandoned(&error));
    }

    /// Takes the screen down, and lets whichever stack is there run.
    fn end(&mut self, load: ActiveLoad) {
        self.shared.view.load.borrow_mut().take_if(|view| view.status.id == load.id);
        if load.owns_transition {
            self.transition.open(&self.shared);
        }
        drop(load);
        self.is_frozen = false;
        self.shared.view.is_unsettled.set(false);
        self.lower_screen();
        self.run_hooks();
    }

    fn report(&mut self, load: &mut ActiveLoad, outcome: LoadOutcome) -> LoadReport {
        let report = load.report(outcome);
        self.on_load_end.iter_mut().for_each(|observer| observer(&report));
        report
    }
}
