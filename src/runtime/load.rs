//! One load's state, as the runtime keeps it.

use std::rc::Rc;
use std::time::Duration;

use greenroom_loader::{Batch, Priority};

use super::fetch::Fetch;
use super::store::SceneStore;
use crate::loading::{Hold, Phase, Phases, ScreenUse};
use crate::scene::{
    LoadOutcome, LoadReport, LoadRequest, LoadSettings, Placement, Promise, Screen, SharedState,
    Show,
};
use crate::time::{awake, duration};

pub(super) struct ActiveLoad {
    pub id: u64,
    pub fetch: Fetch,
    /// What scenes ask for on entering. It is also in `fetch`; this gives its own fraction.
    pub settling: Option<Rc<Batch>>,
    pub phases: Phases,
    pub settings: LoadSettings,
    /// Resolved at the swap.
    pub promise: Option<Promise>,
    /// Whether its assets are parked until the old stack has gone.
    pub awaits_release: bool,
    pub owns_transition: bool,
    pub min_time_hold: Option<Hold>,
    preloaded: bool,
    elapsed: Duration,
    frames: u32,
    history: Vec<(Duration, f32)>,
}

impl ActiveLoad {
    /// `longest_delay` is what an earlier load has left of its own.
    pub fn begin(store: &SceneStore, request: LoadRequest, longest_delay: Duration) -> Self {
        let LoadRequest { id, plan, settings, releases_first, promise, .. } = request;
        let is_own_screen = matches!(&settings.screen, Screen::Scene(name) if name == plan.name());
        let placement = if is_own_screen { Placement::Layer } else { Placement::Fresh };
        let priority = if releases_first { Priority::Parked } else { Priority::High };
        let fetch = Fetch::begin(store, plan, placement, priority);
        store.shared.view.with_load(id, |view| view.batch = Rc::downgrade(&fetch.batch));

        let screen_use = match (&settings.screen, settings.show) {
            (Screen::None, _) => ScreenUse::Never,
            (_, Some(Show::WhenNeeded)) | (Screen::BuiltIn, None) => ScreenUse::WhenNeeded,
            (_, Some(Show::Always)) | (Screen::Scene(_), None) => ScreenUse::Always,
        };
        let delay = duration(settings.delay).min(longest_delay);
        Self {
            id,
            preloaded: fetch.progress.is_done(),
            fetch,
            settling: None,
            phases: Phases::new(screen_use, delay),
            settings,
            promise: Some(promise),
            awaits_release: releases_first,
            owns_transition: false,
            min_time_hold: None,
            elapsed: Duration::ZERO,
            frames: 0,
            history: Vec::new(),
        }
    }

    pub fn phase(&self) -> Phase {
        self.phases.phase()
    }

    pub fn advance(&mut self, elapsed: Duration) {
        self.elapsed = self.elapsed.saturating_add(elapsed);
        self.phases.advance(awake(elapsed));
    }

    /// Call this once a frame, after the pump.
    pub fn watch(&mut self, elapsed: Duration, timeout: f32) {
        self.frames += u32::from(self.phase() <= Phase::Loading);
        if self.phase() != Phase::Holding && !self.awaits_release {
            self.fetch.watch(awake(elapsed), timeout);
        }
    }

    /// While settling, makes a layer's assets count as the load's own.
    pub fn await_too(&self, layer: &Batch) {
        if let Some(settling) = &self.settling {
            self.fetch.batch.include_batch(layer);
            settling.include_batch(layer);
        }
    }

    /// Of the assets that the present phase waits for.
    pub fn fraction(&self) -> f32 {
        self.settling
            .as_ref()
            .map_or(self.fetch.progress.fraction, |batch| batch.progress().fraction)
    }

    pub fn record_frame(&mut self) {
        if self.phase() != Phase::Holding {
            self.history.push((self.elapsed, self.phases.progress()));
        }
    }

    pub fn publish(&self, shared: &SharedState) {
        shared.view.with_load(self.id, |view| {
            let status = &mut view.status;
            (status.phase, status.elapsed) = (self.phase(), self.elapsed);
            (status.progress, status.eased) = (self.phases.progress(), self.phases.eased());
            status.assets = self.fetch.progress.clone();
        });
    }

    pub fn report(&mut self, outcome: LoadOutcome) -> LoadReport {
        self.history.push((self.elapsed, self.phases.progress()));
        LoadReport {
            scene: self.fetch.plan.name().into(),
            outcome,
            time: self.elapsed,
            frames: self.frames,
            preloaded: self.preloaded,
            assets: self.fetch.progress.clone(),
            failures: self.fetch.log_failures(),
            history: std::mem::take(&mut self.history),
        }
    }
}
