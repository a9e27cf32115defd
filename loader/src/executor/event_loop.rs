//! A browser's executor. Asset code runs on the frame thread, in tasks that are no longer than the
//! pump's budget, so the browser can draw between any two.

use std::convert::Infallible;
use std::future::poll_fn;
use std::pin::pin;
use std::sync::{Arc, Weak};
use std::task::Poll;
use std::time::Duration;

use futures::future::select;
use parking_lot::Mutex;
use wasm_bindgen_futures::spawn_local;

use super::{Executor, ThreadPriority};
use crate::browser::{TaskQueue, WebWorkers, sleep};
use crate::engine::Engine;

/// Until somebody pumps.
const FIRST_BUDGET: Duration = Duration::from_millis(4);
/// Reads that have fallen silent are looked for this often.
const TICK: Duration = Duration::from_millis(250);
/// One thread receives and uploads all that they decode, and more would only wait for it.
const MOST_WORKERS: usize = 4;

pub(crate) struct EventLoop {
    budget: Mutex<Duration>,
    workers: WebWorkers,
}

/// Ends the web workers.
pub(crate) struct Runtimes(WebWorkers);

pub(crate) fn cores() -> usize {
    let cores = web_sys::window().map_or(1.0, |window| window.navigator().hardware_concurrency());
    (cores as usize).clamp(1, MOST_WORKERS)
}

impl Runtimes {
    pub fn start(count: usize, _: [ThreadPriority; 2]) -> Result<(Self, Executor), Infallible> {
        let workers = WebWorkers::new(count);
        let event_loop = EventLoop { budget: FIRST_BUDGET.into(), workers: workers.clone() };
        Ok((Self(workers), Executor::EventLoop(event_loop)))
    }

    pub fn shut_down(self, _is_at_rest: bool) {
        self.0.close();
    }
}

impl EventLoop {
    pub fn workers(&self) -> &WebWorkers {
        &self.workers
    }

    pub fn set_budget(&self, budget: Duration) {
        *self.budget.lock() = budget;
    }

    /// On a stepped clock no budget would ever be spent, so a test pumps by itself.
    pub(super) fn start(&self, engine: &Arc<Engine>) {
        if !engine.clock().is_stepped() {
            spawn_local(run(Arc::downgrade(engine)));
        }
    }
}

async fn run(engine: Weak<Engine>) {
    let (tasks, mut tick) = (TaskQueue::new(), pin!(sleep(TICK)));
    loop {
        let mut has_asked = false;
        let work = poll_fn(|cx| match engine.upgrade() {
            Some(engine) if !std::mem::replace(&mut has_asked, true) => {
                engine.wake_for_pump_work(cx.waker());
                Poll::Pending
            }
            _ => Poll::Ready(()),
        });
        if let futures::future::Either::Left(_) = select(tick.as_mut(), work).await {
            tick.set(sleep(TICK));
        }
        tasks.next_task().await;
        let Some(engine) = engine.upgrade() else { return };
        let Some(budget) = engine.event_loop().map(|it| *it.budget.lock()) else { return };
        engine.pump(budget, || ());
    }
}
