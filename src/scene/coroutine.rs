//! Async code that advances once a step. Nothing is borrowed while it waits.

use std::cell::{Cell, RefCell};
use std::future::poll_fn;
use std::pin::Pin;
use std::rc::Rc;
use std::task::{self, Poll, Waker};
use std::time::Duration;

use futures::future::LocalBoxFuture;

use super::owned::Owned;
use super::{Context, Scene};
use crate::time::duration;

/// Sums of steps miss a round number of seconds by rounding alone. This much counts as a hit.
pub(super) const ROUNDING: Duration = Duration::from_micros(100);

/// What a coroutine waits with and reaches its scene through. See [`Context::spawn`].
///
/// It can also `.await` a [`Task`], a [`Ticket`](crate::Ticket) or a [`Handle`](crate::Handle).
pub struct Co<S>(pub(super) Context<S>);

/// A coroutine, tween or timer. Dropping this lets it run on; `.await` waits for it to finish.
#[derive(Debug, Clone)]
pub struct Task(Rc<Cell<State>>);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum State {
    Running,
    Completed,
    Cancelled,
}

#[derive(Default)]
pub(crate) struct Routines(RefCell<Vec<Rc<Routine>>>);

struct Routine {
    future: RefCell<LocalBoxFuture<'static, ()>>,
    task: Task,
}

impl<S: Scene> Context<S> {
    /// Starts a coroutine. It advances once in each of this scene's steps, from the next on, and
    /// ends when the scene exits.
    ///
    /// ```
    /// # use greenroom::{Context, Key, Scene};
    /// # struct Intro { line: &'static str }
    /// # impl Scene for Intro { fn enter(&mut self, cx: &mut Context<Self>) {
    /// cx.spawn(async |co| {
    ///     co.seconds(2.0).await;
    ///     co.with(|intro, _| intro.line = "Press space");
    ///     co.until(|_, cx| cx.input().pressed(Key::Space)).await;
    ///     co.with(|_, cx| cx.scenes().load("cave"));
    /// });
    /// # }}
    /// ```
    pub fn spawn(&self, body: impl AsyncFnOnce(&mut Co<S>) + 'static) -> Task {
        let mut co = Co(self.duplicate());
        self.own.coroutines.start(async move { body(&mut co).await })
    }

    /// Calls `act` after `seconds` of this scene's time. Zero, negative and NaN mean the next step.
    pub fn after(&self, seconds: f32, act: impl FnOnce(&mut S, &mut Context<S>) + 'static) -> Task {
        let (cx, due) = (self.duplicate(), until_age(self.own.clone(), seconds));
        self.own.coroutines.start(async move {
            due.await;
            cx.with(act);
        })
    }

    /// Cancels all of this scene's coroutines and timers.
    pub fn cancel_coroutines(&self) {
        self.own.coroutines.cancel_all();
    }
}

impl<S: Scene> Co<S> {
    /// Calls `act` with the scene and its context, now.
    pub fn with<R>(&mut self, act: impl FnOnce(&mut S, &mut Context<S>) -> R) -> R {
        self.0.with(act)
    }

    /// Waits for the next step.
    pub async fn step(&mut self) {
        self.seconds(0.0).await;
    }

    /// Waits for `seconds` of the scene's time. Zero, negative and NaN wait one step.
    pub async fn seconds(&mut self, seconds: f32) {
        until_age(self.0.own.clone(), seconds).await;
    }

    /// Waits until `condition` holds. It is first checked on the next step, so one press ends one
    /// wait.
    pub async fn until(&mut self, mut condition: impl FnMut(&mut S, &mut Context<S>) -> bool) {
        loop {
            self.step().await;
            if self.with(&mut condition) {
                return;
            }
        }
    }
}

/// Completes in the first later step at which the scene is `seconds` older than now.
pub(super) fn until_age(scene: Rc<Owned>, seconds: f32) -> impl Future<Output = ()> {
    let now = scene.age.get();
    let due = now.saturating_add(duration(seconds).saturating_sub(ROUNDING));
    poll_fn(move |cx| poll_again_unless(scene.age.get() > now && scene.age.get() >= due, cx))
}

/// The wake is for combinators, such as `FuturesUnordered`, that poll only what was woken.
fn poll_again_unless(is_done: bool, cx: &task::Context) -> Poll<()> {
    if is_done {
        return Poll::Ready(());
    }
    cx.waker().wake_by_ref();
    Poll::Pending
}

impl Task {
    /// Whether it has run to its end or been cancelled.
    pub fn is_finished(&self) -> bool {
        self.0.get() != State::Running
    }

    /// Whether it was cancelled, which its scene's exit also does.
    pub fn is_cancelled(&self) -> bool {
        self.0.get() == State::Cancelled
    }

    /// Stops it where it is. A tween's completion is not called.
    pub fn cancel(&self) {
        self.finish(State::Cancelled);
    }

    fn finish(&self, state: State) {
        if !self.is_finished() {
            self.0.set(state);
        }
    }
}

impl Future for Task {
    type Output = ();

    fn poll(self: Pin<&mut Self>, cx: &mut task::Context<'_>) -> Poll<()> {
        poll_again_unless(self.is_finished(), cx)
    }
}

impl Routines {
    pub fn start(&self, future: impl Future<Output = ()> + 'static) -> Task {
        let task = Task(Rc::new(State::Running.into()));
        let future = RefCell::new(Box::pin(future) as LocalBoxFuture<()>);
        self.0.borrow_mut().push(Rc::new(Routine { future, task: task.clone() }));
        task
    }

    /// Polls each once. Those that they start wait for the next call.
    pub fn advance(&self) {
        let count = self.0.borrow().len();
        let mut cx = task::Context::from_waker(Waker::noop());
        for index in 0..count {
            let routine = self.0.borrow()[index].clone();
            if !routine.task.is_finished()
                && routine.future.borrow_mut().as_mut().poll(&mut cx).is_ready()
            {
                routine.task.finish(State::Completed);
            }
        }
        self.sweep();
    }

    pub fn cancel_all(&self) {
        self.0.borrow().iter().for_each(|routine| routine.task.cancel());
    }

    pub fn sweep(&self) {
        // They are dropped after the borrow, since a guard in one may start another.
        let finished: Vec<_> =
            self.0.borrow_mut().extract_if(.., |routine| routine.task.is_finished()).collect();
        drop(finished);
    }

    pub fn end(&self) {
        while !self.0.borrow().is_empty() {
            self.cancel_all();
            self.sweep();
        }
    }
}
