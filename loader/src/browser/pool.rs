//! The web workers, and the jobs that wait for them.
//!
//! A worker can't be interrupted, so loads and preloads never share one at a time. Small jobs are sent ahead,
//! which keeps a worker busy while the frame thread draws.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::collections::{BTreeMap, VecDeque};
use std::future::poll_fn;
use std::rc::{Rc, Weak};
use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use futures::channel::oneshot;
use js_sys::Uint8Array;
use send_wrapper::SendWrapper;
use wasm_bindgen_futures::spawn_local;

use super::worker::{Message, WebWorker};
use super::{describe, sleep};
use crate::Priority;
use crate::engine::Task;

/// A worker gets no more jobs while it has so many, or their input comes to so many bytes.
const MOST_JOBS: usize = 64;
const MOST_BYTES: u32 = 1 << 20;
const TICK: Duration = Duration::from_millis(250);
/// An instance's memory never shrinks, so a worker is ended after so many ticks with no job.
const IDLE_TICKS: u32 = 20;
/// One that has neither started nor failed by then is taken for blocked.
const STARTING_TICKS: u32 = 40;

/// Clones share everything.
#[derive(Clone)]
pub(crate) struct WebWorkers(SendWrapper<Rc<RefCell<Pool>>>);

pub(super) enum Outcome {
    Done(Uint8Array),
    Crashed(String),
    /// With the request, which no worker can take.
    Refused(Uint8Array),
}

struct Pool {
    own: Weak<RefCell<Pool>>,
    count: usize,
    is_usable: bool,
    queue: BTreeMap<Place, (Uint8Array, Job)>,
    workers: BTreeMap<u64, Worker>,
    last_id: u64,
    is_ticking: bool,
}

/// The most urgent first, and then the oldest.
type Place = (Reverse<Priority>, u64);

struct Job {
    task: Arc<Task>,
    bytes: u32,
    reply: oneshot::Sender<Outcome>,
}

struct Worker {
    raw: WebWorker,
    has_started: bool,
    /// The first is running.
    jobs: VecDeque<Job>,
    has_preloads: bool,
    /// Since it was started, or last had a job.
    ticks: u32,
}

impl WebWorkers {
    /// None is started before it is needed.
    pub fn new(count: usize) -> Self {
        let pool = Rc::new_cyclic(|own| {
            let (queue, workers, last_id, is_ticking) = Default::default();
            let own = own.clone();
            Pool { own, count, is_usable: true, queue, workers, last_id, is_ticking }.into()
        });
        Self(SendWrapper::new(pool))
    }

    pub fn count(&self) -> usize {
        self.0.borrow().count
    }

    pub fn are_usable(&self) -> bool {
        self.0.borrow().is_usable
    }

    pub fn close(&self) {
        let mut pool = self.0.borrow_mut();
        pool.is_usable = false;
        let jobs = (std::mem::take(&mut pool.queue), std::mem::take(&mut pool.workers));
        drop((pool, jobs));
    }

    pub(super) async fn submit(&self, task: &Arc<Task>, request: Uint8Array) -> Outcome {
        let (reply, mut outcome) = oneshot::channel();
        let job = Job { task: task.clone(), bytes: request.length(), reply };
        let mut place = (Reverse(task.entry.priority()), self.0.borrow_mut().next_id());
        self.0.borrow_mut().queue.insert(place, (request, job));
        // A task is polled again when its priority changes.
        let poll = |cx: &mut std::task::Context| {
            let (mut pool, priority) = (self.0.borrow_mut(), Reverse(task.entry.priority()));
            if let Some(queued) = (place.0 != priority).then(|| pool.queue.remove(&place)).flatten()
            {
                place.0 = priority;
                pool.queue.insert(place, queued);
            }
            pool.dispatch();
            outcome.poll_unpin(cx)
        };
        poll_fn(poll)
            .await
            .unwrap_or_else(|_| Outcome::Crashed("its web worker has stopped".into()))
    }
}

impl Pool {
    fn dispatch(&mut self) {
        while let Some(((Reverse(priority), _), (_, job))) = self.queue.first_key_value() {
            let (priority, is_cancelled) = (*priority, job.reply.is_canceled());
            let id = match (is_cancelled, self.is_usable) {
                (false, true) => match self.worker_for(priority) {
                    Some(id) => Some(id),
                    None if self.is_usable => return,
                    None => None,
                },
                _ => None,
            };
            let Some((_, (request, job))) = self.queue.pop_first() else { return };
            match id.and_then(|id| self.workers.get_mut(&id)) {
                Some(worker) if worker.raw.send(&request).is_ok() => {
                    (worker.has_preloads, worker.ticks) = (priority.is_speculative(), 0);
                    worker.jobs.push_back(job);
                }
                _ => _ = job.reply.send(Outcome::Refused(request)),
            }
        }
    }

    /// The one with the least to do, if it has room. This starts more as they are needed.
    fn worker_for(&mut self, priority: Priority) -> Option<u64> {
        let is_preload = priority.is_speculative();
        let busy = || self.workers.iter().filter(|(_, worker)| !worker.jobs.is_empty());
        let alike = || busy().filter(|(_, worker)| worker.has_preloads == is_preload);
        // Preloads leave a core to the frames, and wait for loads.
        let may_take_another = match is_preload {
            true => busy().count() < (self.count - 1).max(1),
            false => alike().count() < self.count,
        };
        if priority == Priority::Parked {
            return None;
        }
        if may_take_another {
            let idle = self.workers.iter().find(|(_, it)| it.has_started && it.jobs.is_empty());
            if let Some((id, _)) = idle {
                return Some(*id);
            }
        }
        let with_room =
            alike().filter(|(_, it)| it.jobs.len() < MOST_JOBS && it.bytes() < MOST_BYTES);
        let least_busy = with_room.min_by_key(|(_, worker)| worker.bytes()).map(|(id, _)| *id);
        let starting = self.workers.values().filter(|worker| !worker.has_started).count();
        let most_starting =
            if is_preload { 1 } else { self.count - alike().count().min(self.count) };
        if may_take_another && starting < most_starting.min(self.queue.len()) {
            self.start_worker();
        }
        // A job that waits here can still go to the one that is starting.
        least_busy.filter(|_| !may_take_another)
    }

    fn start_worker(&mut self) {
        let (id, pool) = (self.next_id(), self.own.clone());
        let receive =
            move |message| _ = pool.upgrade().map(|it| it.borrow_mut().receive(id, message));
        match WebWorker::start(receive) {
            Ok(raw) => {
                let (has_started, jobs, has_preloads, ticks) = Default::default();
                self.workers.insert(id, Worker { raw, has_started, jobs, has_preloads, ticks });
            }
            Err(error) => self.give_up(&describe(&error)),
        }
        if !std::mem::replace(&mut self.is_ticking, true) {
            let pool = self.own.clone();
            spawn_local(async move {
                while pool.upgrade().is_some_and(|pool| pool.borrow_mut().tick()) {
                    sleep(TICK).await;
                }
            });
        }
    }

    fn receive(&mut self, id: u64, message: Message) {
        let Some(worker) = self.workers.get_mut(&id) else { return };
        match message {
            Message::Started => (worker.has_started, worker.ticks) = (true, 0),
            Message::Broken if worker.has_started => drop(self.workers.remove(&id)),
            Message::Broken => {
                self.give_up("the page's security policy may forbid `blob:` workers")
            }
            Message::Report(took, fraction) => {
                worker.jobs.front().inspect(|job| job.task.report_offloaded(fraction, took));
            }
            Message::Done(took, answer) => {
                worker.jobs.front().inspect(|job| job.task.report_offloaded(0.0, took));
                worker.finish(Outcome::Done(answer));
            }
            Message::Crashed(cause) => worker.finish(Outcome::Crashed(cause)),
        }
        self.dispatch();
    }

    /// Returns whether another is needed.
    fn tick(&mut self) -> bool {
        self.queue.retain(|_, (_, job)| !job.reply.is_canceled());
        self.workers.retain(|_, worker| {
            worker.ticks += 1;
            match worker.jobs.is_empty() {
                true => !worker.has_started || worker.ticks < IDLE_TICKS,
                // Ending it is the only way to stop a long decode that nobody wants.
                false => worker.jobs.iter().any(|job| !job.reply.is_canceled()),
            }
        });
        if self.workers.values().any(|it| !it.has_started && it.ticks > STARTING_TICKS) {
            self.give_up("none has answered");
        }
        // Built-in work always ends, so neither its silence nor a wait for it is a stall.
        let running = self.workers.values().flat_map(|worker| &worker.jobs);
        for job in running.chain(self.queue.values().map(|(_, job)| job)) {
            job.task.report_offloaded(0.0, Duration::ZERO);
        }
        self.dispatch();
        self.is_ticking = !self.workers.is_empty();
        self.is_ticking
    }

    fn give_up(&mut self, cause: &str) {
        self.workers.retain(|_, worker| worker.has_started);
        if self.workers.is_empty() && std::mem::take(&mut self.is_usable) {
            log::warn!(
                "assets are decoded on the frame thread, since no web worker starts: {cause}"
            );
        }
        // Asking for more would fail again.
        self.count = self.workers.len().clamp(1, self.count);
    }

    fn next_id(&mut self) -> u64 {
        self.last_id += 1;
        self.last_id
    }
}

impl Worker {
    fn bytes(&self) -> u32 {
        self.jobs.iter().fold(0, |sum, job| sum.saturating_add(job.bytes))
    }

    fn finish(&mut self, outcome: Outcome) {
        self.ticks = 0;
        if let Some(job) = self.jobs.pop_front() {
            let _ = job.reply.send(outcome);
        }
    }
}
