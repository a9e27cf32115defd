//! One load's assets, phases, ticket and report.

use std::rc::Rc;
use std::time::Duration;

use greenroom_loader::{Batch, Priority};

use super::screen::ScreenSlot;
use super::work::Work;
use crate::loading::{Facts, Hold, HoldState, LoadAction, Phase, Phases, ScreenState, ScreenUse};
use crate::runtime::fetch::Fetch;
use crate::runtime::store::SceneStore;
use crate::scene::{
    Instance, LoadKind, LoadOutcome, LoadReport, LoadRequest, LoadSettings, LoadView, Promise,
    SceneError, Screen, SharedState, Show,
};
use crate::time::{awake, duration};

pub(super) struct ActiveLoad {
    id: u64,
    work: Work,
    /// What scenes ask for on entering. It is also in `work`; this gives its own fraction.
    settling: Option<Rc<Batch>>,
    phases: Phases,
    /// The share of its bar that is full from the start.
    bar_start: f32,
    settings: LoadSettings,
    /// Resolved at the swap, or with no new stack, when the load completes.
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
    pub fn begin(
        store: &SceneStore,
        request: LoadRequest,
        longest_delay: Duration,
        bar_start: f32,
    ) -> Self {
        let work = Work::begin(store, &request);
        let LoadRequest { id, settings, releases_first, promise, .. } = request;
        let screen_use = match (&settings.screen, settings.show) {
            (Screen::None, _) => ScreenUse::Never,
            (_, Some(Show::WhenNeeded)) | (Screen::BuiltIn, None) => ScreenUse::WhenNeeded,
            (_, Some(Show::Always)) | (Screen::Scene(_), None) => ScreenUse::Always,
        };
        let phases = match work.kind() {
            // A world that lacks its ground must not run on.
            LoadKind::Regions => Phases::freezing_at_once(screen_use),
            _ => Phases::new(screen_use, duration(settings.delay).min(longest_delay)),
        };
        let load = Self {
            id,
            preloaded: work.wait().progress().is_done(),
            work,
            settling: None,
            phases,
            bar_start,
            settings,
            promise: Some(promise),
            awaits_release: releases_first,
            min_time_hold: None,
            elapsed: Duration::ZERO,
            frames: 0,
            history: Vec::new(),
            shared: store.shared().clone(),
        };
        load.with_view(|view| view.batch = Rc::downgrade(load.work.wait().owner()));
        load.publish();
        load
    }

    pub fn id(&self) -> u64 {
        self.id
    }

    pub fn kind(&self) -> LoadKind {
        self.work.kind()
    }

    pub fn phase(&self) -> Phase {
        self.phases.phase()
    }

    pub fn name(&self) -> &str {
        self.work.wait().name()
    }

    /// `None` for a load that leaves the stack as it is.
    pub fn fetch(&self) -> Option<&Fetch> {
        self.work.fetch()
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
        self.work.wait().batch().set_priority(Priority::High);
    }

    pub fn advance(&mut self, elapsed: Duration) {
        self.elapsed = self.elapsed.saturating_add(elapsed);
        self.phases.advance(awake(elapsed));
    }

    /// Call this once a frame, after the pump.
    pub fn watch(&mut self, elapsed: Duration, timeout: f32) {
        self.frames += u32::from(self.phase() <= Phase::Loading);
        if self.phase() != Phase::Holding && !self.awaits_release {
            self.work.wait_mut().watch(elapsed, timeout);
        }
    }

    /// While settling, makes a layer's assets count as the load's own.
    pub fn await_too(&self, layer: &Batch) {
        if let Some(settling) = &self.settling {
            self.work.wait().batch().include_batch(layer);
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
        // A switch that has been applied has emptied its batch.
        if self.phase() <= Phase::Loading || self.fetch().is_some() {
            self.work.wait_mut().sample();
        }
        if let Some(error) = self.work.fetch_mut().and_then(Fetch::fatal_error) {
            return Err(error);
        }
        self.min_time_hold.take_if(|_| screen.has_shown_for(duration(self.settings.min_time)));
        let progress = self.work.wait().progress();
        let assets_are_done = match self.phase() {
            Phase::Loading => {
                self.work.settle(!transition_is_closing && screen.state() != ScreenState::Rising)?
            }
            Phase::Settling if self.fetch().is_none() => true,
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

    /// Builds the new stack, if it has one. From then on the load can't be cancelled.
    pub fn build(
        &mut self,
        store: &mut SceneStore,
    ) -> Result<Option<Vec<Rc<Instance>>>, SceneError> {
        let scenes = self.work.fetch_mut().map(|fetch| fetch.build(store)).transpose()?;
        self.with_view(|view| view.can_cancel = false);
        Ok(scenes)
    }

    /// Call this once the old stack has exited, and before the new one enters.
    pub fn note_swap(&mut self) {
        let settling = Rc::new(self.shared.loader.batch(Priority::High));
        self.shared.view.current.replace(self.fetch().map(|fetch| fetch.plan().clone()));
        self.with_view(|view| (view.is_pending, view.settling) = (false, Rc::downgrade(&settling)));
        self.settling = Some(settling);
        self.resolve(Ok(true));
    }

    /// Ends the settling, and holds the screen for the rest of its minimum time.
    pub fn complete(&mut self, screen: &ScreenSlot) -> LoadReport {
        self.settling = None;
        self.resolve(Ok(true));
        let joined = self.with_view(|view| std::mem::take(&mut view.joined));
        joined.into_iter().flatten().for_each(|promise| promise.resolve(Ok(true)));
        if !screen.has_shown_for(duration(self.settings.min_time)) {
            self.min_time_hold =
                self.with_view(|view| view.holds.take("minimum showing time".into(), false));
        }
        let has_stalled = self.work.wait().has_stalled();
        self.report(if has_stalled { LoadOutcome::TimedOut } else { LoadOutcome::Loaded })
    }

    /// Gives a report, unless the load has completed and so made one already.
    pub fn give_up(&mut self, outcome: LoadOutcome, why: SceneError) -> Option<LoadReport> {
        let mut report = (self.phase() != Phase::Holding).then(|| self.report(outcome));
        if let (Some(report), SceneError::Switch(error)) = (&mut report, &why) {
            report.failures = vec![error.clone()];
        }
        self.resolve(Err(why));
        report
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
            let shown = |share: f32| (share + self.bar_start * (1.0 - share)).min(1.0);
            [status.progress, status.eased] =
                [self.phases.progress(), self.phases.eased()].map(shown);
            status.assets = self.work.wait().progress().clone();
        });
    }

    fn report(&mut self, outcome: LoadOutcome) -> LoadReport {
        self.history.push((self.elapsed, self.phases.progress()));
        LoadReport {
            id: self.id,
            kind: self.work.kind(),
            scene: self.name().into(),
            outcome,
            time: self.elapsed,
            frames: self.frames,
            preloaded: self.preloaded,
            assets: self.work.wait().progress().clone(),
            failures: self.work.wait().log_failures(),
            history: std::mem::take(&mut self.history),
        }
    }
}
