//! The loops that do the engine's work: a worker's, the pump, and the blocking waits.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use super::chunk::next_length;
use super::effects::dispose;
use super::job::PollResult;
use super::schedule::CoreTime;
use super::state::{Assignment, PendingSwap};
use super::task::Flag;
use super::{Engine, WorkerId};
use crate::executor::Parker;

/// How long a blocking wait pumps before it looks at its asset again.
const WAIT_BUDGET: Duration = Duration::from_millis(10);
/// How often a blocking wait pumps for the sake of a device or timer that can't wake it.
const WAIT_INTERVAL: Duration = Duration::from_millis(1);
/// How long closing waits for running jobs, which may be inside a driver that exit would unload.
const CLOSING_GRACE: Duration = Duration::from_millis(500);

impl Engine {
    /// A worker's whole life. It returns when its lane has no more work.
    pub fn work(self: &Arc<Self>, worker: WorkerId) {
        let (mut result, mut chunk, mut most_tasks) = (None, None, 1);
        loop {
            let mut state = self.lock();
            // These may be the last to hold the game's options, so they are dropped without the lock.
            let spent = (state.end_assignment(worker, result.take()), chunk.take());
            let assignment = state.next_assignment(worker, most_tasks);
            match assignment {
                Assignment::AskAgain => state.unlock_fairly(),
                _ => drop(state),
            }
            drop(spent);
            match assignment {
                Assignment::Exit => return,
                Assignment::PollEach(next) => result = Some(chunk.insert(next).run()),
                other => result = self.carry_out(other),
            }
            // On a stepped clock every poll looks quick, and a test has to go the same way each time.
            if let Some(last) = result.as_ref().filter(|_| !self.clock.is_stepped()) {
                most_tasks = next_length(most_tasks, last);
            }
        }
    }

    /// The watchdog's regular look. Returns whether it is still needed.
    pub fn tick(self: &Arc<Self>) -> bool {
        self.try_lock(Duration::ZERO).is_none_or(|mut state| state.tick())
    }

    pub fn note_core_time(self: &Arc<Self>, worker: WorkerId, time: CoreTime, interval: Duration) {
        self.send_without_waiting(move |state| state.note_core_time(worker, time, interval));
    }

    /// Makes this the frame thread, and does its part.
    pub fn pump_frame(self: &Arc<Self>, budget: Duration, after_jobs: impl FnOnce()) {
        if self.frame_thread.set_current() {
            self.send(|state| state.note_frames());
        }
        self.pump(budget, after_jobs);
    }

    /// Returns once nothing can go on without the pump, a source or the clock.
    pub fn settle(self: &Arc<Self>) {
        self.hold_workers(false);
        self.advance_timers();
        if !self.executor.has_threads() {
            while self.work_inline().is_some() {}
        }
        let parker = Parker::new();
        while !self.lock().poll_rest(parker.waker()) {
            parker.park(None);
        }
    }

    /// Blocks on `future`, and pumps meanwhile unless another thread does.
    pub fn block_on<F: Future>(self: &Arc<Self>, future: F) -> F::Output {
        self.hold_workers(false);
        let (mut future, parker) = (pin!(future), Parker::new());
        let needs_polling = !self.after_pump.is_empty() || self.keeps_own_timers();
        loop {
            let polled = future.as_mut().poll(&mut Context::from_waker(parker.waker()));
            // Whoever finished the asset may still be bringing the totals up to date.
            let mut state = self.lock();
            if let Poll::Ready(output) = polled {
                return output;
            }
            let pumps = !self.frame_thread.is_another();
            if pumps {
                state.wait_for_pump_work(parker.waker());
            }
            drop(state);
            parker.park(Some(WAIT_INTERVAL).filter(|_| pumps && needs_polling));
            if pumps {
                self.pump(WAIT_BUDGET, || ());
            }
        }
    }

    pub fn hold_workers(self: &Arc<Self>, is_held: bool) {
        self.lock().hold_workers(is_held);
    }

    /// Fails all that is unfinished, and returns whether every worker has stopped.
    pub fn close(self: &Arc<Self>) -> bool {
        self.cache.iter().for_each(|cache| cache.close());
        self.lock().close();
        self.timers.clear();
        let (parker, interval) = (Parker::new(), CLOSING_GRACE / 100);
        while parker.time_parked() < CLOSING_GRACE {
            let mut state = self.lock();
            let is_at_rest = state.poll_rest(parker.waker());
            if is_at_rest || state.has_only_blocked_workers() {
                return is_at_rest;
            }
            drop(state);
            parker.park(Some(interval));
        }
        false
    }

    fn pump(self: &Arc<Self>, budget: Duration, after_jobs: impl FnOnce()) {
        let began = self.now();
        let has_time = || self.now().saturating_sub(began) < budget;
        if !self.executor.has_threads() {
            self.advance_timers();
            while self.work_inline() == Some(false) && has_time() {}
        }
        while let Some(job) = self.try_lock(Duration::ZERO).and_then(|mut it| it.next_main_job()) {
            job();
            if !has_time() {
                break;
            }
        }
        after_jobs();
        self.advance_timers();
        let swaps = self.try_lock(Duration::ZERO).map(|mut state| state.take_swaps());
        self.swap(swaps.unwrap_or_default());
        self.after_pump.iter().for_each(|hook| hook(budget));
    }

    /// Does one piece of a worker's job on this thread, and returns whether that read or computed
    /// anything. `None` where there was nothing to do.
    fn work_inline(self: &Arc<Self>) -> Option<bool> {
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

    fn carry_out(self: &Arc<Self>, assignment: Assignment) -> Option<PollResult> {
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
    fn advance_timers(self: &Arc<Self>) {
        if self.keeps_own_timers() {
            self.lock().release_silent_reads();
            self.timers.wake_due(self.now());
        }
    }
}
