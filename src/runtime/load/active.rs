//! One load's assets, phases, ticket and report.

use std::rc::Rc;
use std::time::Duration;

use greenroom_loader::{Batch, Priority};

use super::screen::ScreenSlot;
use crate::loading::{Facts, Hold, HoldState, LoadAction, Phase, Phases, ScreenUse};
use crate::runtime::fetch::Fetch;
use crate::runtime::store::SceneStore;
use crate::scene::{
    Instance, LoadOutcome, LoadReport, LoadRequest, LoadSettings, LoadView, Placement, Promise,
    SceneError, Screen, SharedState, Show,
};
use crate::time::{awake, duration};

pub(super) struct ActiveLoad {
    id: u64,
    fetch: Fetch,
    /// What scenes ask for on entering. It is also in `fetch`; this gives its own fraction.
    settling: Option<Rc<Batch>>,
    phases: Phases,
    settings: LoadSettings,
    /// Resolved at the swap.
    promise: Option<Promise>,
    /// Whether its assets are parked until the old stack has gone.
    awaits_release: bool,
    min_time_hold: Option<Hold>,
    preloaded: bool,
    elapsed: Duration,
    frames: u32,
    history: Vec<(Duration, f32)>,
    shared: Rc<SharedState>,
}

impl ActiveLoad {
    /// `longest_delay` is what an earlier load has left of its own.
    pub fn begin(store: &SceneStore, request: LoadRequest, longest_delay: Duration) -> Self {
        let LoadRequest { id, plan, settings, releases_first, promise, .. } = request;
        let is_own_screen = matches!(&settings.screen, Screen::Scene(name) if name == plan.name());
        let placement = if is_own_screen { Placement::Layer } else { Placement::Fresh };
        let priority = if releases_first { Priority::Parked } else { Priority::High };
        let fetch = Fetch::begin(store, plan, placement, priority);

        let screen_use = match (&settings.screen, settings.show) {
            (Screen::None, _) => ScreenUse::Never,
            (_, Some(Show::WhenNeeded)) | (Screen::BuiltIn, None) => ScreenUse::WhenNeeded,
            (_, Some(Show::Always)) | (Screen::Scene(_), None) => ScreenUse::Always,
        };
        let delay = duration(settings.delay).min(longest_delay);
        let load = Self {
            id,
            preloaded: fetch.progress().is_done(),
            fetch,
            settling: None,
            phases: Phases::new(screen_use, delay),
            settings,
            promise: Some(promise),
            awaits_release: releases_first,
            min_time_hold: None,
            elapsed: Duration::ZERO,
            frames: 0,
            history: Vec::new(),
            shared: store.shared().clone(),
        };
        load.with_view(|view| view.batch = Rc::downgrade(load.fetch.batch()));
        load.publish();
        load
    }

    pub fn id(&self) -> u64 {
        self.id
    }

    pub fn phase(&self) -> Phase {
        self.phases.phase()
    }

    pub fn fetch(&self) -> &Fetch {
        &self.fetch
    }

    pub fn screen(&self) -> &Screen {
        &self.settings.screen
    }

    pub fn delay_left(&self) -> Duration {
        self.phases.delay_left()
    }

    pub fn holds(&self) -> HoldState {
        self.with_view(|view| view.holds.state()).unwrap_or(HoldState::Free)
    }

    /// Whether the old stack is to be released now. A pause hook may just have requested another
    /// load, which counts on that stack.
    pub fn wants_release(&self) -> bool {
        self.awaits_release && self.with_view(|_| ()).is_some()
    }

    /// Starts the assets that waited for the release.
    pub fn unpark(&mut self) {
        self.awaits_release = false;
        self.fetch.batch().set_priority(Priority::High);
    }

    pub fn advance(&mut self, elapsed: Duration) {
        self.elapsed = self.elapsed.saturating_add(elapsed);
        self.phases.advance(awake(elapsed));
    }

    /// Call this once a frame, after the pump.
    pub fn watch(&mut self, elapsed: Duration, timeout: f32) {
        self.frames += u32::from(self.phase() <= Phase::Loading);
        if self.phase() != Phase::Holding && !self.awaits_release {
            self.fetch.watch(elapsed, timeout);
        }
    }

    /// While settling, makes a layer's assets count as the load's own.
    pub fn await_too(&self, layer: &Batch) {
        if let Some(settling) = &self.settling {
            self.fetch.batch().include_batch(layer);
            settling.include_batch(layer);
        }
    }

    /// What to do next, if anything, or why the load has to be abandoned.
    pub fn poll(
        &mut self,
        screen: &ScreenSlot,
        transition_is_closing: bool,
        has_stack_changes: bool,
    ) -> Result<Option<LoadAction>, SceneError> {
        self.fetch.sample();
        if let Some(error) = self.fetch.fatal_error() {
            return Err(error);
        }
        self.min_time_hold.take_if(|_| screen.has_shown_for(duration(self.settings.min_time)));
        let progress = self.fetch.progress();
        let assets_are_done = match self.phase() {
            Phase::Loading => self.fetch.settle(),
            Phase::Settling => progress.is_done() && !has_stack_changes,
            Phase::Covering | Phase::Holding => progress.is_done(),
        };
        let settling = self.settling.as_ref();
        let action = self.phases.poll(&Facts {
            screen: screen.state(),
            transition_is_closing,
            fraction: settling.map_or(progress.fraction, |batch| batch.progress().fraction),
            assets_are_done,
            holds: self.holds(),
        });
        self.publish();
        if action.is_none() && self.phase() != Phase::Holding {
            self.history.push((self.elapsed, self.phases.progress()));
        }
        Ok(action)
    }

    /// Builds the new stack. From then on the load can't be cancelled.
    pub fn build(&mut self, store: &mut SceneStore) -> Result<Vec<Rc<Instance>>, SceneError> {
        let scenes = self.fetch.build(store)?;
        self.with_view(|view| view.can_cancel = false);
        Ok(scenes)
    }

    /// Call this once the old stack has exited, and before the new one enters.
    pub fn note_swap(&mut self) {
        let settling = Rc::new(self.shared.loader.batch(Priority::High));
        self.shared.view.current.replace(Some(self.fetch.plan().clone()));
        self.with_view(|view| (view.is_pending, view.settling) = (false, Rc::downgrade(&settling)));
        self.settling = Some(settling);
        self.resolve(Ok(true));
    }

    /// Ends the settling, and holds the screen for the rest of its minimum time.
    pub fn complete(&mut self, screen: &ScreenSlot) -> LoadReport {
        self.settling = None;
        if !screen.has_shown_for(duration(self.settings.min_time)) {
            self.min_time_hold =
                self.with_view(|view| view.holds.take("minimum showing time".into(), false));
        }
        let has_stalled = self.fetch.has_stalled();
        self.report(if has_stalled { LoadOutcome::TimedOut } else { LoadOutcome::Loaded })
    }

    /// Gives a report, unless the load has completed and so made one already.
    pub fn give_up(&mut self, outcome: LoadOutcome, why: SceneError) -> Option<LoadReport> {
        self.resolve(Err(why));
        (self.phase() != Phase::Holding).then(|| self.report(outcome))
    }

    fn resolve(&mut self, answer: Result<bool, SceneError>) {
        if let Some(promise) = self.promise.take() {
            promise.resolve(answer);
        }
    }

    /// Does nothing once a newer load has been requested, or this one cancelled.
    fn with_view<R>(&self, change: impl FnOnce(&mut LoadView) -> R) -> Option<R> {
        self.shared.view.with_load(self.id, change)
    }

    fn publish(&self) {
        self.with_view(|view| {
            let status = &mut view.status;
            (status.phase, status.elapsed) = (self.phase(), self.elapsed);
            (status.progress, status.eased) = (self.phases.progress(), self.phases.eased());
            status.assets = self.fetch.progress().clone();
        });
    }

    fn report(&mut self, outcome: LoadOutcome) -> LoadReport {
        self.history.push((self.elapsed, self.phases.progress()));
        LoadReport {
            scene: self.fetch.plan().name().into(),
            outcome,
            time: self.elapsed,
            frames: self.frames,
            preloaded: self.preloaded,
            assets: self.fetch.progress().clone(),
            failures: self.fetch.log_failures(),
            history: std::mem::take(&mut self.history),
        }
    }
}
