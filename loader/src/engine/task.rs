//! Running an asset's future: whose turn it is, and one poll of it.

use std::cmp::Reverse;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::task::{Context, Poll, Wake, Waker};

use super::lifecycle::Panic;
use super::line::Rank;
use super::request::{Loaded, Request};
use super::slot::{LoadFuture, Owner};
use super::tally::Work;
use super::{Core, SlotId, State};
use crate::{BoxError, LoadContext, ReadContext};

const HEAD_BYTES: usize = 256;
/// For a smaller file, looking at its head would take a good part of loading it.
const SMALLEST_PROBED: u64 = 4096;

/// One attempt at one asset, as its own code and its wakers see it.
pub(crate) struct Task {
    pub core: Arc<Core>,
    pub id: SlotId,
    pub request: Arc<dyn Request>,
    /// Set under the lock, so code that holds the lock can rely on it.
    cancelled: AtomicBool,
    /// Counts entries to and exits from blocking calls, so it is odd inside one.
    pub blocking_calls: AtomicU64,
    /// Whether the present poll has read or computed anything.
    pub did_work: AtomicBool,
    /// Whether the present poll has to hand its thread back before it computes.
    pub turn_is_over: AtomicBool,
}

/// A task that has been taken from the line to be polled.
pub(crate) struct Turn {
    pub task: Arc<Task>,
    future: Option<LoadFuture>,
}

pub(crate) enum Polled {
    Waiting(LoadFuture),
    Done(Result<Loaded, BoxError>),
}

impl Task {
    pub fn new(core: Arc<Core>, id: SlotId, request: Arc<dyn Request>) -> Self {
        Self {
            core,
            id,
            request,
            cancelled: false.into(),
            blocking_calls: 0.into(),
            did_work: false.into(),
            turn_is_over: false.into(),
        }
    }

    pub fn cancel(&self) {
        self.cancelled.store(true, Relaxed);
    }

    pub fn is_cancelled(&self) -> bool {
        self.cancelled.load(Relaxed)
    }

    /// Goes to the line again, behind whatever is more urgent.
    pub async fn yield_turn(&self) {
        let mut yielded = false;
        let once = |cx: &mut Context| {
            if std::mem::replace(&mut yielded, true) {
                return Poll::Ready(());
            }
            cx.waker().wake_by_ref();
            Poll::Pending
        };
        std::future::poll_fn(once).await;
    }

    async fn run(self: Arc<Self>) -> Result<Loaded, BoxError> {
        self.weigh().await;
        self.yield_turn().await;
        let cx = LoadContext::new(self.clone());
        self.request.load(&cx).await
    }

    /// A file that can't be measured fails when it is read, with the better message.
    async fn weigh_file(self: &Arc<Self>) -> Work {
        let (source, path) = (&self.core.source, self.request.path());
        let cx = ReadContext::new(self.clone(), false);
        let size = source.size(path, &cx).await.unwrap_or(0);
        let head = match self.request.cost_needs_head() && size >= SMALLEST_PROBED {
            true => source.head(path, HEAD_BYTES, &cx).await.unwrap_or_default(),
            false => Default::default(),
        };
        Work::weighed(size, self.request.cost(size, &head))
    }

    async fn weigh(self: &Arc<Self>) {
        let embedded = self.core.lock().slot_of(self).and_then(|slot| slot.embedded.clone());
        let work = match embedded {
            Some(bytes) => {
                let head = &bytes[..bytes.len().min(HEAD_BYTES)];
                Work::weighed(0, self.request.cost(bytes.len() as u64, head))
            }
            None if self.request.has_file() => self.weigh_file().await,
            None => Work::weighed(0, self.request.cost(0, &[])),
        };

        let mut state = self.core.lock();
        if state.slot_of(self).is_some() {
            state.update(self.id, |slot| {
                let cost = Reverse(work.expected.iter().sum());
                let is_dependency = matches!(slot.claims.keys().next_back(), Some(Owner::Asset(_)));
                slot.work = work;
                if let Some(run) = &mut slot.run {
                    run.rank =
                        if is_dependency { Rank::Dependency(cost) } else { Rank::Fresh(cost) };
                }
            });
        }
    }
}

impl Wake for Task {
    fn wake(self: Arc<Self>) {
        self.wake_by_ref();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        let mut state = self.core.lock();
        if !self.is_cancelled() {
            state.schedule(self.id);
        }
    }
}

impl Turn {
    /// Call this without the lock.
    pub fn poll(self) -> (Arc<Task>, Polled) {
        let Self { task, future } = self;
        task.did_work.store(false, Relaxed);
        task.turn_is_over.store(false, Relaxed);
        let waker = Waker::from(task.clone());
        let poll = || {
            let mut future = future.unwrap_or_else(|| Box::pin(task.clone().run()));
            match future.as_mut().poll(&mut Context::from_waker(&waker)) {
                Poll::Pending => Polled::Waiting(future),
                Poll::Ready(result) => Polled::Done(result),
            }
        };
        let polled = catch_unwind(AssertUnwindSafe(poll))
            .unwrap_or_else(|panic| Polled::Done(Err(Panic::from(panic).into())));
        (task, polled)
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

    pub fn next_turn(&mut self) -> Option<Turn> {
        let (id, _) = self.ready.first()?;
        self.ready.leave(id);
        let run = self.slots[id].run.as_mut()?;
        run.polling = true;
        Some(Turn { task: run.task.clone(), future: run.future.take() })
    }

    pub fn end_turn(&mut self, task: &Arc<Task>, polled: Polled) {
        let slot = self.slots.get_mut(task.id).filter(|_| !task.is_cancelled());
        let Some(run) = slot.and_then(|slot| slot.run.as_mut()) else {
            self.garbage.push(Box::new(polled));
            return;
        };
        match polled {
            // `polling` stays set, so a stray wake can't run a finished future's task again.
            Polled::Done(result) => self.finish(task, result),
            Polled::Waiting(future) => {
                run.future = Some(future);
                run.polling = false;
                if std::mem::take(&mut run.woken_while_polling) {
                    self.schedule(task.id);
                }
            }
        }
    }
}
