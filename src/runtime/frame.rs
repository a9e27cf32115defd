//! The order of things within a frame and a step.

use std::time::Duration;

use web_time::Instant;

use super::store::FlagCheck;
use super::{Error, Runtime};
use crate::input::Event;
use crate::loading::Phase;
use crate::scene::{Command, FrameTimes, LoadKind};
use crate::time::awake;

/// Hooks that keep queueing changes get this many in a row, and then the frame goes on.
const MOST_CHANGES_AT_ONCE: usize = 64;

impl Runtime {
    /// Runs one frame's logic: uploads, the load's phases, and as many steps as `elapsed` earns.
    /// Call it also while nothing is drawn, and a hidden window goes on loading.
    ///
    /// # Errors
    /// Where the device is lost, which the scenes [hear of](Event::DeviceLost) first. Also where a load
    /// was abandoned with no old stack; the stack is then empty, and the host may load something else.
    /// And where a scene has [failed](crate::SceneContext::fail), which leaves the stack as it is.
    pub fn update(&mut self, elapsed: Duration) -> Result<(), Error> {
        self.check_device()?;
        let (began, early_pump) = (Instant::now(), self.early_pump.take());
        self.update_loading(elapsed, early_pump.is_some());
        let loading = began.elapsed() + early_pump.unwrap_or_default();
        self.shared.view.times.set(FrameTimes { frame: elapsed, loading });

        for _ in 0..self.system.steps_for(elapsed) {
            self.step();
        }
        let registry_has_lost_scenes = self.shared.registry.take_has_lost_scenes();
        if registry_has_lost_scenes {
            self.load.forget_stalled_screen();
        }
        self.system.store.prune(registry_has_lost_scenes);
        #[cfg(feature = "audio")]
        self.shared.mixer.borrow_mut().advance(awake(elapsed));
        let error = self.load.take_fatal_error().or_else(|| self.failure.take());
        let Some(error) = error else { return Ok(()) };
        // A loss during this update may be why the load failed.
        self.check_device().and(Err(error.into()))
    }

    fn check_device(&mut self) -> Result<(), Error> {
        let result = self.shared.gpu.check();
        if result.is_err() && !std::mem::replace(&mut self.has_reported_loss, true) {
            self.system.deliver(&Event::DeviceLost);
        }
        Ok(result?)
    }

    fn update_loading(&mut self, elapsed: Duration, has_pumped: bool) {
        self.system.transition.advance(awake(elapsed));
        self.load.advance(elapsed);
        self.take_commands();
        // A switch takes memory twice for a moment, which is no reason to evict the world.
        if !self.load.is_switching() {
            let is_loading = self.load.outranks_preloads();
            self.system.preloads.update(&self.system.store, awake(elapsed), is_loading);
        }

        let (options, is_frozen) = (&self.options, self.load.is_stack_frozen());
        let budget = if is_frozen { options.budget_behind_screen } else { options.budget_in_play };
        if !has_pumped || self.load.id().is_some() {
            self.shared.loader.pump(budget);
        }

        let timeout = self.shared.settings.borrow().timeout;
        self.load.watch(awake(elapsed), timeout);
        self.queue.watch(awake(elapsed), timeout);
        self.drive_load();
    }

    /// Takes the load as far as it can go in this frame. One that a hook requests meanwhile waits
    /// for the next, so this always ends.
    fn drive_load(&mut self) {
        let Some(id) = self.load.id() else { return };
        self.load.enter_screen_if_ready(&mut self.system);
        loop {
            self.apply_changes();
            let has_stack_changes = self.queue.has_stack_changes();
            if self.load.id() != Some(id) || !self.load.poll(&mut self.system, has_stack_changes) {
                return;
            }
        }
    }

    fn step(&mut self) {
        self.system.deliver_events();
        self.apply_changes();

        let transition = &self.system.transition;
        let is_covering = self.load.phase().is_none_or(|phase| phase == Phase::Covering);
        let stands_still = transition.is_closing() || (is_covering && transition.hides_scenes());
        // What departed scenes held goes only when their successors have had a step to claim it.
        let successors_will_step = !self.load.is_stack_frozen()
            && !stands_still
            && !self.system.is_paused_for_focus()
            && !self.queue.has_stack_changes();
        let departed = successors_will_step.then(|| self.system.mark_for_release());

        self.system.step(stands_still);
        self.load.note_step();
        self.apply_changes();

        if let Some(claims) = departed {
            if !claims.is_empty() {
                self.system.preloads.note_memory_pressure();
            }
            self.system.release(claims);
        }
    }

    /// Applies every queued change that can be applied now, and any flags that have changed.
    fn apply_changes(&mut self) {
        let mut check = FlagCheck::All;
        for _ in 0..MOST_CHANGES_AT_ONCE {
            self.take_commands();
            if !self.queue.apply_next(&mut self.system, &self.load, &mut check) {
                break;
            }
        }
        self.system.run_hooks(self.load.is_stack_frozen(), FlagCheck::All);
        self.take_commands();
    }

    fn take_commands(&mut self) {
        let system = &mut self.system;
        while let Some(command) = { self.shared.commands.borrow_mut().pop_front() } {
            match command {
                Command::Change(change) => self.queue.push(change),
                Command::Load(request) => {
                    // The load claims its assets before the changes that it supersedes let go.
                    let (name, kind) = (request.name.clone(), request.goal.kind());
                    self.load.begin(system, request);
                    if kind == LoadKind::Scene {
                        self.queue.supersede(&name);
                    }
                }
                Command::CancelLoad => self.load.cancel(system),
                Command::Preload { plan, owner, promise } => {
                    promise.resolve(Ok(system.preloads.request(&system.store, plan, owner)));
                }
                Command::CancelPreload { plan, promise } => {
                    promise.resolve(Ok(system.preloads.cancel(&plan)));
                }
                Command::CancelPreloadsOf { name, promise } => {
                    promise.resolve(Ok(system.preloads.cancel_all_of(&name)));
                }
                Command::Fail { screen: Some(id), error } => {
                    self.load.replace_failed_screen(system, id, &error);
                }
                Command::Fail { screen: None, error } => _ = self.failure.get_or_insert(error),
            }
        }
        self.shared.view.has_queued_changes.set(!self.queue.is_empty());
    }
}
