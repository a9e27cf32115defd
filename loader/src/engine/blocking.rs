//! The loops that need a thread which may block: a worker's, and the waits. A browser has none.

use std::pin::pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use super::chunk::next_length;
use super::schedule::CoreTime;
use super::state::Assignment;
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

    /// Returns whether every worker has stopped in time.
    pub(super) fn wait_for_workers(self: &Arc<Self>) -> bool {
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
}
