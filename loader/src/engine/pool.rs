//! The workers. They run on tokio's blocking threads and take turns from one line, by priority,
//! so a small file is read and decoded without changing threads.

use std::io;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use thread_priority::{ThreadPriority, set_current_thread_priority};

use super::hand::{LocalQueue, MOST_TURNS, Score};
use super::{Core, State, Task, dispose};
use crate::clock::Clock;

/// A worker found in the same blocking call at two such ticks is replaced.
const WATCH_INTERVAL: Duration = Duration::from_millis(5);
/// The most workers that may be replaced at one time.
const MOST_BLOCKED: usize = 64;
/// A disk serves small files fastest with about this many reads in flight.
const MOST_READERS: usize = 16;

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

pub(crate) struct WorkerPool {
    pub threads: usize,
    /// Workers that count against `threads`.
    pub active: usize,
    /// Workers that sit in a slow blocking call, and have been replaced.
    pub blocked: usize,
    /// Workers allowed beyond `threads`, for light turns, while those mostly wait for the disk.
    readers: usize,
    /// While this is set, no worker is taken on.
    pub is_held: bool,
    is_watched: bool,
    posts: Vec<Worker>,
}

struct Worker {
    hand: Arc<LocalQueue>,
    /// The turn and the count of blocking calls, at the last tick.
    seen: Option<(u64, u32)>,
    replaced: bool,
}

impl WorkerPool {
    pub fn new(threads: usize) -> Self {
        Self {
            threads,
            active: 0,
            blocked: 0,
            readers: 0,
            is_held: false,
            is_watched: false,
            posts: Vec::new(),
        }
    }

    fn leave_post(&mut self, hand: &Arc<LocalQueue>) {
        let index = self.posts.iter().position(|post| Arc::ptr_eq(&post.hand, hand));
        if index.is_some_and(|index| self.posts.swap_remove(index).replaced) {
            self.blocked -= 1;
            self.active += 1;
        }
    }

    fn tune_readers(&mut self, score: &Score) {
        self.readers = match score.waited_for_disk * 2 > score.turns {
            true => (self.readers + 1).min(MOST_READERS.saturating_sub(self.threads)),
            false => self.readers.saturating_sub(1),
        };
    }
}

impl State {
    pub fn has_work(&self) -> bool {
        !self.garbage.is_empty()
            || self.ready.first().is_some()
            || self.has_unpaced_arrivals()
            || !self.chores.is_empty()
    }

    /// Takes on a worker where one is needed and allowed. Call the result without the lock.
    pub fn hire(&mut self) -> Option<impl FnOnce(&Arc<Core>) + use<>> {
        if self.crew.active >= self.most_workers()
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

    fn most_workers(&self) -> usize {
        let has_readers = self.crew.readers > 0 && self.next_light_turn().is_some();
        self.crew.threads + if has_readers { self.crew.readers } else { 0 }
    }

    /// Leaves enough in line for the other workers.
    fn fair_share(&self) -> usize {
        self.ready.len() / (2 * (self.crew.threads + self.crew.readers))
    }

    /// Frees what lies in a hand behind a slow turn, and replaces workers that are stuck.
    fn relieve_workers(&mut self, spent: &mut Vec<Arc<Task>>) {
        for index in 0..self.crew.posts.len() {
            let hand = self.crew.posts[index].hand.clone();
            let Some((task, turn)) = hand.playing() else { continue };
            let calls = task.blocking_calls.load(Relaxed);
            let seen = self.crew.posts[index].seen.replace((turn, calls));
            if seen.is_some_and(|(turn_seen, _)| turn_seen == turn) {
                hand.hand_in(self, spent);
            }
            let WorkerPool { posts, active, blocked, .. } = &mut self.crew;
            let is_stuck = seen == Some((turn, calls)) && calls % 2 == 1;
            if is_stuck && *blocked < MOST_BLOCKED && !posts[index].replaced {
                posts[index].replaced = true;
                task.turn_is_over.store(true, Relaxed);
                (*active, *blocked) = (*active - 1, *blocked + 1);
            }
            spent.push(task);
        }
    }

    /// With no frames, there is no boundary to wait for.
    fn has_unpaced_arrivals(&self) -> bool {
        self.frame_thread.is_none() && !self.arrivals.is_empty()
    }
}

fn work(core: &Arc<Core>) {
    let (hand, mut spent) = (Arc::new(LocalQueue::default()), Vec::new());
    let (mut light_score, mut most_turns) = (None, 2);
    loop {
        let mut state = core.lock();
        state.crew.leave_post(&hand);
        hand.hand_in(&mut state, &mut spent);
        if let Some(score) = light_score.take() {
            state.crew.tune_readers(&score);
            most_turns = (2 * score.turns).min(MOST_TURNS);
        }
        // Waking others comes before resting, or `settle` could see rest with work on its way.
        state.admit();
        if !state.wakers.is_empty() {
            drop(state);
        } else if state.crew.active > state.most_workers() || !state.has_work() {
            state.crew.active -= 1;
            return;
        } else if state.chores_come_first() {
            state.do_some_chores();
            let garbage = std::mem::take(&mut state.garbage);
            state.unlock_fairly();
            dispose(garbage);
        } else if !state.garbage.is_empty() {
            // Freeing comes first, so that the next asset can reuse the memory.
            let garbage = std::mem::take(&mut state.garbage);
            drop(state);
            dispose(garbage);
        } else if state.has_unpaced_arrivals() {
            drop(state);
            core.deliver_arrivals();
        } else {
            let share = state.fair_share();
            let is_light = hand.deal(&mut state, most_turns.min(share));
            state.crew.posts.push(Worker { hand: hand.clone(), seen: None, replaced: false });
            drop(state);
            spent.clear();
            light_score = Some(hand.play(core)).filter(|_| is_light);
        }
    }
}

/// Keeps a slow or hung read from idling a core.
async fn watch(core: Arc<Core>) {
    loop {
        tokio::time::sleep(WATCH_INTERVAL).await;
        let mut spent = Vec::new();
        let mut state = core.lock();
        if state.crew.active == 0 && state.reading.is_empty() {
            state.crew.is_watched = false;
            return;
        }
        state.relieve_workers(&mut spent);
        // On a stepped clock this happens in the pump, at a moment that the test chooses.
        if let Clock::Real(_) = core.clock {
            state.release_silent_reads(core.clock.now());
        }
    }
}
