//! The order of things within a frame and a step.

use std::time::{Duration, Instant};

use super::{Error, Runtime};
use crate::loading::Phase;
use crate::scene::FrameTimes;
use crate::stack::Band;
use crate::time::awake;

impl Runtime {
    /// Runs one frame's logic: uploads, the load's phases, and as many steps as `elapsed` earns.
    /// Call it also while nothing is drawn, and a hidden window goes on loading.
    ///
    /// # Errors
    /// Where the device is lost, or a load was abandoned with no old stack. After the latter the
    /// stack is empty, and the host may load something else.
    pub fn update(&mut self, elapsed: Duration) -> Result<(), Error> {
        self.shared.gpu.check()?;
        let began = Instant::now();
        self.update_loading(elapsed);
        self.shared.view.times.set(FrameTimes { frame: elapsed, loading: began.elapsed() });

        for _ in 0..self.stepper.advance(elapsed) {
            self.step();
        }
        if self.shared.registry.was_cleared.take() {
            self.screen.forget_stalled();
            self.needs_pruning = true;
        }
        if std::mem::take(&mut self.needs_pruning) {
            self.store.prune();
        }
        #[cfg(feature = "audio")]
        self.shared.mixer.borrow_mut().advance(awake(elapsed));
        self.fatal.take().map_or(Ok(()), Err)
    }

    /// Lets go of all that the departed scenes held, without waiting for a step.
    pub(super) fn release_departed(&mut self) {
        self.store.departed_claims.clear();
        self.preloads.mark_overdue();
        self.preloads.release_overdue(&self.store);
    }

    fn update_loading(&mut self, elapsed: Duration) {
        self.transition.advance(awake(elapsed), &self.shared);
        self.load.iter_mut().for_each(|load| load.advance(elapsed));
        self.take_commands();
        self.preloads.update(&self.store, self.load.is_some());

        let options = &self.options;
        let budget =
            if self.is_frozen { options.budget_behind_screen } else { options.budget_in_play };
        self.shared.loader.pump(budget);

        let timeout = self.shared.settings.borrow().timeout;
        self.screen.advance(awake(elapsed), timeout);
        self.load.iter_mut().for_each(|load| load.watch(elapsed, timeout));
        let head = self.head.iter_mut().flat_map(|head| &mut head.fetch);
        head.for_each(|fetch| fetch.watch(awake(elapsed), timeout));
        self.drive_load();
    }

    fn step(&mut self) {
        self.deliver_events();
        self.apply_changes();

        let is_covering = self.load.as_ref().is_none_or(|load| load.phase() == Phase::Covering);
        let stands_still =
            self.transition.is_closing() || (is_covering && self.transition.hides_scenes());
        // What departed scenes held goes only when their successors have had a step to claim it.
        let is_first_chance = !self.is_frozen
            && !stands_still
            && !self.is_paused_for_focus()
            && !self.has_stack_changes();
        let overdue = is_first_chance.then(|| {
            self.preloads.mark_overdue();
            std::mem::take(&mut self.store.departed_claims)
        });

        self.store.for_each(|status, scene| {
            scene.was_stepped.set(status.runs && !(stands_still && status.band == Band::Stack));
            if scene.was_stepped.get() { scene.step() } else { scene.skip_step() }
        });
        self.screen.note_step();
        self.store.for_each(|status, scene| {
            if let Some(exits) = scene.exits_in_range() {
                self.preloads.set_exits(&self.store, status.id, exits);
            }
        });
        self.apply_changes();

        if let Some(overdue) = overdue {
            self.preloads.release_overdue(&self.store);
            if !overdue.is_empty() {
                self.preloads.note_memory_pressure();
            }
        }
    }

    fn deliver_events(&mut self) {
        let events = self.shared.input.borrow_mut().begin_step();
        if events.is_empty() {
            return;
        }
        let view = &self.shared.view;
        let scenes: Vec<_> =
            view.stack.borrow().statuses().iter().rev().map(|status| status.id).collect();
        for event in &events {
            scenes
                .iter()
                .filter_map(|id| view.instance(*id))
                .for_each(|scene| scene.inner.event(event));
        }
    }
}
