//! The engine's work on a thread that pumps.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Duration;

use super::Engine;
use super::effects::dispose;
use super::job::PollResult;
use super::state::{Assignment, PendingSwap};
use super::task::Flag;

impl Engine {
    /// Makes this the frame thread, and does its part.
    pub fn pump_frame(self: &Arc<Self>, budget: Duration, after_jobs: impl FnOnce()) {
        if self.frame_thread.set_current() {
            self.send(|state| state.note_frames());
        }
        #[cfg(target_family = "wasm")]
        self.event_loop().inspect(|event_loop| event_loop.set_budget(budget));
        self.pump(budget, after_jobs);
    }

    /// Fails all that is unfinished, and returns whether every worker has stopped.
    pub fn close(self: &Arc<Self>) -> bool {
        self.cache.iter().for_each(|cache| cache.close());
        self.lock().close();
        self.timers.clear();
        #[cfg(not(target_family = "wasm"))]
        return self.wait_for_workers();
        #[cfg(target_family = "wasm")]
        true
    }

    /// Wakes `waker` as soon as a pump would have something to do.
    #[cfg(target_family = "wasm")]
    pub fn wake_for_pump_work(self: &Arc<Self>, waker: &std::task::Waker) {
        self.lock().wait_for_pump_work(waker);
    }

    pub fn pump(self: &Arc<Self>, budget: Duration, after_jobs: impl FnOnce()) {
        let began = self.now();
        let has_time = || self.now().saturating_sub(began) < budget;
        if cfg!(target_family = "wasm") {
            self.advance_timers();
            // They take turns, so that neither decoded assets nor idle web workers pile up.
            while (self.work_inline().is_some() | self.run_main_job()) && has_time() {}
        } else {
            if !self.executor.has_threads() {
                self.advance_timers();
                while self.work_inline() == Some(false) && has_time() {}
            }
            while self.run_main_job() && has_time() {}
        }
        after_jobs();
        self.advance_timers();
        let swaps = self.try_lock(Duration::ZERO).map(|mut state| state.take_swaps());
        self.swap(swaps.unwrap_or_default());
        self.after_pump.iter().for_each(|hook| hook(budget));
    }

    /// Returns whether there was one.
    fn run_main_job(self: &Arc<Self>) -> bool {
        let job = self.try_lock(Duration::ZERO).and_then(|mut state| state.next_main_job());
        job.map(|job| job()).is_some()
    }

    /// Does one piece of a worker's job on this thread, and returns whether that read or computed
    /// anything. `None` where there was nothing to do.
    pub(super) fn work_inline(self: &Arc<Self>) -> Option<bool> {
        let mut state = self.lock();
        let worker = state.add_inline_worker();
        let assignment = state.next_assignment(worker, 1);
        drop(state);
        if let Assignment::Exit = assignment {
            return None;
        }
        let result = self.carry_out(assignment);
        let did_work = result.as_ref().is_some_and(|result| result.report.has(Flag::Worked));
        let mut state = self.lock();
        let spent = state.end_assignment(worker, result);
        state.remove_worker(worker);
        drop((state, spent));
        Some(did_work)
    }

    pub(super) fn carry_out(self: &Arc<Self>, assignment: Assignment) -> Option<PollResult> {
        match assignment {
            Assignment::Poll(job) => return Some(job.run()),
            Assignment::PollEach(_) => {
                unreachable!("only `work` asks for chunks, and it runs them")
            }
            Assignment::Free(garbage) => dispose(garbage),
            Assignment::Swap(swaps) => self.swap(swaps),
            Assignment::WriteCache => self.cache.iter().for_each(|cache| cache.write_some(self)),
            Assignment::AskAgain | Assignment::Exit => {}
        }
        None
    }

    /// Puts late and reloaded values in the place of those in use.
    fn swap(self: &Arc<Self>, swaps: Vec<PendingSwap>) {
        for PendingSwap { task, in_use, mut loaded } in swaps {
            let newer = Arc::get_mut(&mut loaded.value).filter(|_| !task.is_cancelled());
            let adopt = || newer.is_some_and(|newer| task.entry.request.adopt(&*in_use, newer));
            let is_adopted = catch_unwind(AssertUnwindSafe(adopt)).unwrap_or(false);
            self.send(move |state| {
                let mut value = Some(loaded.value);
                state.complete_swap(task.id, value.take_if(|_| !is_adopted), loaded.size);
                state.effects().discard((task, in_use, value));
            });
        }
    }

    /// Does what the executor's own timer and watchdog would, where there are none.
    pub(super) fn advance_timers(self: &Arc<Self>) {
        if self.clock.is_stepped() || !self.executor.has_threads() {
            self.lock().release_silent_reads();
            self.timers.wake_due(self.now());
        }
    }
}
