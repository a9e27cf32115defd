//! What happens on the caller's thread: the budgeted queue, blocking waits, and all of the work
//! where there are no workers.

use std::pin::pin;
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};
use std::thread::{self, Thread};
use std::time::Duration;

use super::slot::{MainJob, register};
use super::task::Task;
use super::{Core, State, dispose};
use crate::Stage;

/// How long a blocking wait pumps before it looks at its asset again.
const WAIT_BUDGET: Duration = Duration::from_millis(10);
/// How often a blocking wait pumps for the sake of a device or timer that can't wake it.
const WAIT_INTERVAL: Duration = Duration::from_millis(1);

impl State {
    pub fn queue_on_main(&mut self, task: &Task, job: MainJob) {
        let Some(slot) = self.slot_of(task) else {
            self.garbage.push(Box::new(job));
            return;
        };
        let (priority, rank) = slot.place_in_line();
        self.main.join(task.id, priority, rank);
        self.enter_stage(task, Stage::Uploading);
        if let Some(run) = &mut self.slots[task.id].run {
            run.main_jobs.push_back(job);
            if !std::mem::replace(&mut run.is_uploading, true) {
                self.pace.upload.begin(task.core.clock.now());
            }
        }
    }

    fn next_main_job(&mut self) -> Option<MainJob> {
        let (id, _) = self.main.first()?;
        self.update(id, |_| {});
        let jobs = &mut self.slots[id].run.as_mut()?.main_jobs;
        if jobs.len() <= 1 {
            self.main.leave(id);
        }
        jobs.pop_front()
    }

    pub fn has_work_for_pump(&self) -> bool {
        self.main.first().is_some()
            || !self.arrivals.is_empty()
            || (self.crew.threads == 0 && self.has_work())
    }
}

impl Core {
    pub fn pump(self: &Arc<Self>, budget: Duration) {
        let began = self.clock.now();
        let spent = || self.clock.now().saturating_sub(began);
        if self.tokio.is_none() {
            self.wake_sleepers();
            while self.take_turn() == Some(false) && spent() < budget {}
        }
        loop {
            let Some(job) = self.lock().next_main_job() else { break };
            job();
            if spent() >= budget {
                break;
            }
        }
        self.wake_sleepers();
        self.deliver_arrivals();
        for hook in &self.after_pump {
            hook(budget);
        }
    }

    /// Returns once nothing can go on without the pump, a source or the clock.
    pub fn settle(self: &Arc<Self>) {
        self.lock().crew.is_held = false;
        self.wake_sleepers();
        if self.tokio.is_none() {
            while self.take_turn().is_some() {}
        } else {
            let mut state = self.state.lock();
            self.quiet.wait_while(&mut state, |state| state.crew.active + state.crew.blocked > 0);
        }
    }

    /// Blocks on `future`, and pumps meanwhile unless another thread does.
    pub fn block_on<F: Future>(self: &Arc<Self>, future: F) -> F::Output {
        self.lock().crew.is_held = false;
        let waker = Waker::from(Arc::new(Unpark(thread::current())));
        let mut future = pin!(future);
        loop {
            if let Poll::Ready(output) = future.as_mut().poll(&mut Context::from_waker(&waker)) {
                return output;
            }
            let mut state = self.lock();
            if state.frame_thread.is_some_and(|id| id != thread::current().id()) {
                drop(state);
                thread::park();
                continue;
            }
            register(&mut state.pump_waiters, &waker);
            let needs_polling = !self.after_pump.is_empty()
                || !state.sleepers.is_empty()
                || (self.tokio.is_none() && !state.reading.is_empty());
            drop(state);
            if needs_polling {
                thread::park_timeout(WAIT_INTERVAL)
            } else {
                thread::park()
            }
            self.pump(WAIT_BUDGET);
        }
    }

    pub fn deliver_arrivals(self: &Arc<Self>) {
        let arrivals = std::mem::take(&mut self.lock().arrivals);
        arrivals.into_iter().for_each(|arrival| arrival.deliver(self));
    }

    fn wake_sleepers(self: &Arc<Self>) {
        let now = self.clock.now();
        let state = &mut *self.lock();
        state.release_silent_reads(now);
        let due = state.sleepers.extract_if(.., |(until, _)| *until <= now);
        state.wakers.extend(due.map(|(_, waker)| waker));
    }

    /// Polls one task on this thread, and returns whether that read or computed anything.
    fn take_turn(self: &Arc<Self>) -> Option<bool> {
        loop {
            let garbage = std::mem::take(&mut self.lock().garbage);
            if garbage.is_empty() {
                break;
            }
            dispose(garbage);
        }
        let mut state = self.lock();
        if state.chores_come_first() {
            state.do_some_chores();
            return Some(false);
        }
        let turn = state.next_turn()?;
        drop(state);
        let played = turn.play(&mut self.clock.now());
        let did_work = played.did_work;
        let _task = self.lock().end_turn(played);
        Some(did_work)
    }
}

struct Unpark(Thread);

impl Wake for Unpark {
    fn wake(self: Arc<Self>) {
        self.0.unpark();
    }
}
