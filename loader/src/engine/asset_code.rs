//! What a running asset, its source and the cache ask of the engine.

use std::future::poll_fn;
use std::sync::Arc;
use std::time::Duration;

use super::progress::NetworkEvent;
use super::schedule::MainJob;
use super::{CostSample, Engine, Failure, Permit, ReloadInput, Step, Task, TaskId, Work};
use crate::Stage;
use crate::cache::ForecastKey;

impl Task {
    /// `bytes` is the size of the file, or the memory that is wanted in all.
    pub async fn acquire(&self, permit: Permit, bytes: u64) {
        let now = || self.engine.now();
        if self.use_advance(|advance| advance.take(permit, bytes, now)) == Some(true) {
            return;
        }
        self.record_advance();
        poll_fn(|cx| self.engine.lock().acquire(self.id, permit, bytes, cx.waker())).await;
    }

    /// Ends a call to the source, or the wait for its permit. `read` has the bytes that arrived in all
    /// and since the last report, where it had the permit to read.
    pub fn end_request(&self, read: Option<(u64, u64)>) {
        let (arrived, now) = (read.map_or(0, |(all, _)| all), || self.engine.now());
        if self.use_advance(|advance| advance.end_call(arrived, now)).is_some() {
            return;
        }
        self.send(move |state, task| {
            if let Some((all, added @ 1..)) = read {
                state.report_read(task, all, added);
            }
            state.end_request(task, read.is_some());
        });
    }

    pub fn release_memory(&self) {
        self.record_advance();
        self.send(|state, task| state.release_memory(task));
    }

    /// `bytes` of its file have arrived so far, `added` of them just now.
    pub fn report_read(&self, bytes: u64, added: u64) {
        self.record_advance();
        self.send(move |state, task| state.report_read(task, bytes, added));
    }

    pub fn report(&self, step: Step, fraction: f32) {
        self.record_advance();
        self.send(move |state, task| state.report(task, step, fraction.into()));
    }

    /// A web worker has got to `fraction` of its decode, in `took` more.
    #[cfg(target_family = "wasm")]
    pub fn report_offloaded(&self, fraction: f32, took: Duration) {
        self.send(move |state, task| state.report_offloaded(task, fraction.into(), took));
    }

    pub(super) fn report_network(&self, event: NetworkEvent) {
        self.send(move |state, task| state.report_network(task, event));
    }

    /// `work` is what the dependencies that it has yet to ask for come to.
    pub fn announce(&self, work: Work) {
        self.send(move |state, task| state.announce(task, work));
    }

    pub fn shows_in_bar(&self) -> bool {
        // A main-thread job may decode too, and must not wait.
        let state = self.engine.try_lock(Duration::ZERO);
        state.is_none_or(|mut state| !state.progress_tracker().is_minor(self.asset))
    }

    pub fn allow(&self, silence: Duration) {
        self.send(move |state, task| state.allow(task, silence));
    }

    pub fn queue_on_main(&self, job: MainJob) {
        self.set_stage(Stage::Uploading);
        let spares_a_core = self.engine.config().spares_a_core;
        self.send(move |state, task| {
            state.queue_on_main(task, job);
            if spares_a_core {
                state.spare_a_core_for_frames();
            }
        });
    }

    pub fn fail(&self, failure: Failure) {
        self.send(move |state, task| state.fail_task(task, failure));
    }

    /// Has the asset reloaded when `input` changes.
    pub fn add_reload_input(&self, input: ReloadInput) {
        let asset = self.asset;
        self.send(move |state, _| state.add_reload_input(asset, input));
    }

    fn record_advance(&self) {
        if let Some(advance) = self.end_advance() {
            self.send(move |state, task| state.record_advance(task, &advance, true));
        }
    }

    fn send(&self, change: impl FnOnce(&mut super::State, TaskId) + Send + 'static) {
        let task = self.id;
        self.engine.send(move |state| change(state, task));
    }
}

impl Engine {
    /// Has a worker call the cache's writer once nothing is loading.
    pub fn request_cache_write(self: &Arc<Self>) {
        self.send(|state| state.request_cache_write());
    }

    /// What this run has learned: of costs, and since the last call, of assets' dependencies.
    pub fn take_estimates(self: &Arc<Self>) -> (Vec<CostSample>, Vec<(ForecastKey, Work)>) {
        let mut state = self.lock();
        (state.progress_tracker().cost_samples(), state.take_forecasts())
    }

    pub fn inherit_costs(self: &Arc<Self>, earlier: &[CostSample]) {
        self.lock().progress_tracker().inherit_costs(earlier);
    }
}
