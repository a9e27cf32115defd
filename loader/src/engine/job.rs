//! Running an asset's future: whose turn it is, and one poll of it.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use futures::future::BoxFuture;

use super::batch_progress::Lane;
use super::gate::EXPRESS_BYTES;
use super::lifecycle::Panic;
use super::priority_queue::Rank;
use super::request::Loaded;
use super::weigh::Weight;
use super::{GateKind, SlotId, State, Task};
use crate::{BoxError, LoadContext, Priority, trace};

/// Up to this expected time, the loader's lock would be a good part of a turn's cost.
const LONGEST_LIGHT_NS: u64 = 100_000;
/// A small file that takes this long, and a nanosecond a byte, came from the disk itself.
const DISK_LATENCY: Duration = Duration::from_micros(25);

/// An attempt is two futures, so that an asset in line holds none.
pub(crate) enum Step {
    Weigh(BoxFuture<'static, Weight>),
    Load(BoxFuture<'static, Result<Loaded, BoxError>>),
}

/// A task that has been taken from the line to be polled.
pub(crate) struct Job {
    pub task: Arc<Task>,
    step: Option<Step>,
    pub priority: Priority,
    is_express: bool,
    /// Whether a tiny asset goes straight on from being weighed to being loaded.
    may_go_on: bool,
}

/// A turn on its way back.
pub(crate) struct PollResult {
    pub task: Arc<Task>,
    /// Where the turn began with weighing, and how long that took.
    weight: Option<(Weight, Duration)>,
    outcome: Outcome,
    took: Duration,
    is_express: bool,
    pub did_work: bool,
    pub waited_for_disk: bool,
    /// Whether a read is under way that the gate doesn't know of yet.
    pub owes_read_permit: bool,
}

enum Outcome {
    Passed(Option<Step>),
    Waiting(Step),
    Weighed(Weight),
    Done(Result<Loaded, BoxError>),
}

impl Job {
    /// Call this without the lock. `now` is moved on to when it ended.
    pub fn play(self, now: &mut Duration) -> PollResult {
        if self.task.is_cancelled() {
            return self.pass();
        }
        let Self { task, step, priority, is_express, may_go_on } = self;
        task.turn_is_over.store(false, Relaxed);
        let mut notes = task.notes.lock();
        (notes.priority, notes.is_express) = (priority, is_express);
        drop(notes);

        let mut timed_poll = |step| {
            let outcome = catch_unwind(AssertUnwindSafe(|| poll(&task, step)))
                .unwrap_or_else(|panic| Outcome::Done(Err(Panic::from(panic).into())));
            let began = std::mem::replace(now, task.core.clock.now());
            (outcome, now.saturating_sub(began))
        };
        let (weight, (outcome, took)) = match timed_poll(step) {
            (Outcome::Weighed(weight), took) if may_go_on && weight.is_tiny() => {
                (Some((weight, took)), timed_poll(None))
            }
            polled => (None, polled),
        };

        if let Outcome::Done(result) = &outcome {
            trace::finished(&task, result.as_ref().map(|loaded| loaded.size));
        }

        let warm_time = DISK_LATENCY + Duration::from_nanos(task.file_size().unwrap_or(0));
        let mut notes = task.notes.lock();
        let did_work = std::mem::take(&mut notes.did_work);
        let waited_for_disk = std::mem::take(&mut notes.blocked_for) > warm_time;
        let owes_read_permit = notes.unbooked[GateKind::Reads as usize].is_some();
        drop(notes);
        PollResult {
            task,
            weight,
            outcome,
            took,
            is_express,
            did_work,
            waited_for_disk,
            owes_read_permit,
        }
    }

    /// Gives the turn back unused.
    pub fn pass(self) -> PollResult {
        PollResult {
            task: self.task,
            weight: None,
            outcome: Outcome::Passed(self.step),
            took: Duration::ZERO,
            is_express: self.is_express,
            did_work: false,
            waited_for_disk: false,
            owes_read_permit: false,
        }
    }
}

fn poll(task: &Arc<Task>, step: Option<Step>) -> Outcome {
    let mut step = step.unwrap_or_else(|| match task.file.get() {
        None => Step::Weigh(Box::pin(task.clone().weigh())),
        Some(_) => Step::Load(task.request.clone().load(LoadContext::new(task.clone()))),
    });
    let waker = Waker::from(task.clone());
    let cx = &mut Context::from_waker(&waker);
    let polled = match &mut step {
        Step::Weigh(future) => {
            trace::weigh(task).in_scope(|| future.as_mut().poll(cx)).map(Outcome::Weighed)
        }
        Step::Load(future) => future.as_mut().poll(cx).map(Outcome::Done),
    };
    match polled {
        Poll::Ready(outcome) => outcome,
        Poll::Pending => Outcome::Waiting(step),
    }
}

impl State {
    pub fn schedule(&mut self, id: SlotId) {
        let slot = &mut self.slots[id];
        let (priority, rank) = slot.place_in_line();
        match &mut slot.run {
            Some(run) if run.polling => run.woken_while_polling = true,
            Some(_) => self.ready.join(id, priority, rank),
            None => {}
        }
    }

    /// The priority of the next turn, if that is expected to be very short.
    pub fn next_light_turn(&self) -> Option<Priority> {
        let (id, priority) = self.ready.first()?;
        let [read, decode, _] = self.slots[id].work.expected;
        (read <= EXPRESS_BYTES && decode <= LONGEST_LIGHT_NS).then_some(priority)
    }

    pub fn next_turn(&mut self) -> Option<Job> {
        let (id, priority) = self.ready.first()?;
        let rank = self.ready.leave(id);
        let is_express = self.slots[id].work.expected[Lane::Read as usize] <= EXPRESS_BYTES
            && self.gates_are_quiet(priority);
        let run = self.slots[id].run.as_mut()?;
        // A future that has been polled before may have been given a permit meanwhile.
        let is_express = is_express && run.step.is_none();
        run.polling = true;
        self.turns_out += 1;
        self.express_turns_out += usize::from(is_express);
        let may_go_on = is_express && rank == Some(Rank::Weighing);
        Some(Job { task: run.task.clone(), step: run.step.take(), priority, is_express, may_go_on })
    }

    /// Gives the task back, to be dropped without the lock.
    pub fn end_turn(&mut self, played: PollResult) -> Arc<Task> {
        let PollResult { task, weight, outcome, took, is_express, did_work, .. } = played;
        self.turns_out -= 1;
        self.express_turns_out -= usize::from(is_express);
        if let Some((weight, took)) = weight.filter(|_| !task.is_cancelled()) {
            self.take_weight(task.id, weight, took);
        }
        let slot = self.slots.get_mut(task.id).filter(|_| !task.is_cancelled());
        let Some(run) = slot.and_then(|slot| slot.run.as_mut()) else {
            self.garbage.push(Box::new(outcome));
            return task;
        };
        let was_woken = std::mem::take(&mut run.woken_while_polling);
        // A finished future's task stays marked, so that a stray wake can't run it again.
        run.polling = matches!(outcome, Outcome::Done(_));
        match outcome {
            Outcome::Passed(step) => run.step = step,
            Outcome::Weighed(weight) => self.take_weight(task.id, weight, took),
            Outcome::Waiting(step) => {
                (run.step, run.busy) = (Some(step), run.busy + took);
                self.book_notes(&task, did_work);
                if !was_woken {
                    return task;
                }
            }
            Outcome::Done(result) => {
                run.busy += took;
                self.finish(&task, result);
                return task;
            }
        }
        self.schedule(task.id);
        task
    }

    fn book_notes(&mut self, task: &Task, did_work: bool) {
        let mut notes = task.notes.lock();
        for (kind, amount) in GateKind::ALL.into_iter().zip(std::mem::take(&mut notes.unbooked)) {
            if let Some(amount) = amount {
                self.book(task.id, kind, amount.into());
                notes.holds_file_permit |= kind == GateKind::FileBytes;
            }
        }
        if did_work {
            self.update(task.id, |slot| slot.take_notes(&notes));
        }
    }
}
