//! The workers. They run on tokio's blocking threads and take turns from one line, by priority,
//! so a small file is read and decoded without changing threads.

use std::io;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use thread_priority::{ThreadPriority, set_current_thread_priority};

use super::task::Task;
use super::{Core, State, dispose};
use crate::clock::Clock;

/// A worker found in the same blocking call at two such ticks is replaced.
const WATCH_INTERVAL: Duration = Duration::from_millis(5);
/// The most workers that may be replaced at one time.
const MOST_BLOCKED: usize = 64;

pub(crate) fn start_runtime() -> io::Result<tokio::runtime::Runtime> {
    tokio::runtime::Builder::new_multi_thread()
        .worker_threads(1)
        .thread_name("greenroom-load")
        .on_thread_start(|| {
            // Where the system refuses, loading still works, with less regard for the frame rate.
            let _ = set_current_thread_priority(ThreadPriority::Min);
        })
        .enable_all()
        .build()
}

pub(crate) struct Crew {
    pub threads: usize,
    /// Workers that count against `threads`.
    pub active: usize,
    /// Workers that sit in a slow blocking call, and have been replaced.
    pub blocked: usize,
    /// While this is set, no worker is taken on.
    pub is_held: bool,
    is_watched: bool,
    at_work: Vec<Post>,
}

struct Post {
    task: Arc<Task>,
    blocking_calls_seen: u64,
    replaced: bool,
}

impl Crew {
    pub fn new(threads: usize) -> Self {
        Self {
            threads,
            active: 0,
            blocked: 0,
            is_held: false,
            is_watched: false,
            at_work: Vec::new(),
        }
    }

    fn leave_post(&mut self, task: &Arc<Task>) {
        let index = self.at_work.iter().position(|post| Arc::ptr_eq(&post.task, task));
        if index.is_some_and(|index| self.at_work.swap_remove(index).replaced) {
            self.blocked -= 1;
            self.active += 1;
        }
    }

    fn replace_blocked(&mut self) {
        for post in self.at_work.iter_mut().filter(|post| !post.replaced) {
            let calls = post.task.blocking_calls.load(Relaxed);
            let stuck = std::mem::replace(&mut post.blocking_calls_seen, calls) == calls;
            if stuck && calls % 2 == 1 && self.blocked < MOST_BLOCKED {
                post.replaced = true;
                post.task.turn_is_over.store(true, Relaxed);
                self.active -= 1;
                self.blocked += 1;
            }
        }
    }
}

impl State {
    pub fn has_work(&self) -> bool {
        !self.garbage.is_empty() || self.ready.first().is_some() || self.has_unpaced_arrivals()
    }

    /// Takes on a worker where one is needed and allowed. Call the result without the lock.
    pub fn hire(&mut self) -> Option<impl FnOnce(&Arc<Core>) + use<>> {
        if self.crew.active >= self.crew.threads
            || self.crew.is_held
            || self.closed
            || !self.has_work()
        {
            return None;
        }
        self.crew.active += 1;
        let is_watched = std::mem::replace(&mut self.crew.is_watched, true);
        Some(move |core: &Arc<Core>| {
            let Some(tokio) = &core.tokio else { return };
            let worker = core.clone();
            tokio.spawn_blocking(move || work(&worker));
            if !is_watched {
                tokio.spawn(watch(core.clone()));
            }
        })
    }

    /// With no frames, there is no boundary to wait for.
    fn has_unpaced_arrivals(&self) -> bool {
        self.frame_thread.is_none() && !self.arrivals.is_empty()
    }
}

fn work(core: &Arc<Core>) {
    let mut last = None;
    loop {
        let mut state = core.lock();
        let previous = last.take().map(|(task, polled)| {
            state.crew.leave_post(&task);
            state.end_turn(&task, polled);
            task
        });
        // Waking others comes before resting, or `settle` could see rest with work on its way.
        state.admit();
        if !state.wakers.is_empty() {
            drop(state);
            continue;
        }
        if state.crew.active > state.crew.threads || !state.has_work() {
            state.crew.active -= 1;
            drop(state);
            return;
        }
        // Freeing comes first, so that the next asset can reuse the memory.
        if !state.garbage.is_empty() {
            let garbage = std::mem::take(&mut state.garbage);
            drop(state);
            dispose(garbage);
        } else if state.has_unpaced_arrivals() {
            drop(state);
            core.deliver_arrivals();
        } else if let Some(turn) = state.next_turn() {
            let task = turn.task.clone();
            state.crew.at_work.push(Post { task, blocking_calls_seen: 0, replaced: false });
            drop((state, previous));
            last = Some(turn.poll());
        }
    }
}

/// Keeps a slow or hung read from idling a core.
async fn watch(core: Arc<Core>) {
    loop {
        tokio::time::sleep(WATCH_INTERVAL).await;
        let mut state = core.lock();
        if state.crew.active == 0 && state.reading.is_empty() {
            state.crew.is_watched = false;
            return;
        }
        state.crew.replace_blocked();
        // On a stepped clock this happens in the pump, at a moment that the test chooses.
        if let Clock::Real(_) = core.clock {
            state.release_silent_reads(core.clock.now());
        }
    }
}
