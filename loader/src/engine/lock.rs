//! The one lock around the engine's state, and how a thread does without it.
//!
//! A worker may lose its core while it holds the lock, so the frame thread never waits for it. A change
//! that finds the lock taken goes into a channel, and whoever holds the lock applies it. None of the
//! game's code runs under the lock: wakers and garbage are collected, and dealt with after it.

use std::hint::spin_loop;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;
use std::sync::atomic::{AtomicU8, Ordering, fence};
use std::time::Duration;

use crossbeam_channel::{Receiver, Sender};
use crossbeam_utils::CachePadded;
use parking_lot::{Mutex, MutexGuard};

use super::Engine;
use super::effects::{dispose, wake_all};
use super::snapshot::SharedStats;
use super::state::State;
use crate::{Priority, Stats};

/// How often a thread tries the lock before it gives up or sleeps. That takes some microseconds, and
/// outlasts a usual hold.
const SPINS: usize = 200;
/// How long any other thread waits, so that it nearly always sees the effect of its own calls at once.
pub(super) const PATIENCE: Duration = Duration::from_millis(4);
/// The most messages that a thread in a hurry applies in one hold.
const MESSAGE_SLICE: usize = 256;

type Message = Box<dyn FnOnce(&mut State) + Send>;

pub(super) struct SharedState {
    /// Padded, so that writing it doesn't slow down reading the engine's other fields.
    state: CachePadded<Mutex<(State, Stats)>>,
    sender: Sender<Message>,
    inbox: Receiver<Message>,
    /// The priority at the head of the queue when the lock was last released.
    most_urgent: CachePadded<AtomicU8>,
    stats: CachePadded<SharedStats>,
}

impl SharedState {
    pub fn new(state: State) -> Self {
        let (sender, inbox) = crossbeam_channel::unbounded();
        let (most_urgent, stats) = Default::default();
        Self {
            state: Mutex::new((state, Stats::default())).into(),
            sender,
            inbox,
            most_urgent,
            stats,
        }
    }

    /// The mutex's own wait gives up the core almost at once, which costs far more than a hold lasts.
    fn spin(&self) -> Option<MutexGuard<'_, (State, Stats)>> {
        (0..SPINS).find_map(|_| self.state.try_lock().or_else(|| (spin_loop(), None).1))
    }
}

impl Engine {
    /// Applies `change`, now or very soon, and in order with this thread's others. It never blocks
    /// the frame thread.
    pub(super) fn send(self: &Arc<Self>, change: impl FnOnce(&mut State) + Send + 'static) {
        match self.try_lock(if self.frame_thread.is_current() { Duration::ZERO } else { PATIENCE })
        {
            Some(mut state) => change(&mut state),
            None => self.post(Box::new(change)),
        }
    }

    /// Like `send`, but no thread waits. For a change that only publishes.
    pub(super) fn send_in_passing(
        self: &Arc<Self>,
        change: impl FnOnce(&mut State) + Send + 'static,
    ) {
        match self.try_lock(Duration::ZERO) {
            Some(mut state) => change(&mut state),
            None => self.post(Box::new(change)),
        }
    }

    /// Waits for the lock. This is for workers, and for calls that say that they block.
    pub(super) fn lock(self: &Arc<Self>) -> Locked<'_> {
        let guard = self.shared.spin().unwrap_or_else(|| self.shared.state.lock());
        let mut locked = Locked { engine: self, guard: Some(guard) };
        if !self.shared.inbox.is_empty() {
            locked.apply_messages(self.shared.inbox.len());
        }
        locked
    }

    /// Gives the state only with every earlier message applied. On a stepped clock it always does, so
    /// that a test goes the same way every time.
    pub(super) fn try_lock(self: &Arc<Self>, patience: Duration) -> Option<Locked<'_>> {
        if self.clock.is_stepped() {
            return Some(self.lock());
        }
        let SharedState { state, inbox, .. } = &self.shared;
        let guard = state.try_lock().or_else(|| {
            // With messages waiting, another thread has tried already, and the holder is slow.
            if !inbox.is_empty() {
                return None;
            }
            let wait = || (!patience.is_zero()).then(|| state.try_lock_for(patience))?;
            self.shared.spin().or_else(wait)
        });
        let mut locked = Locked { engine: self, guard: Some(guard?) };
        if !inbox.is_empty() {
            let waiting = inbox.len();
            locked.apply_messages(waiting.min(MESSAGE_SLICE));
            if waiting > MESSAGE_SLICE {
                return None;
            }
        }
        Some(locked)
    }

    /// Whether something more urgent than `priority` is queued. It takes no lock.
    pub(super) fn has_waiting_above(&self, priority: Priority) -> bool {
        self.shared.most_urgent.load(Ordering::Relaxed) > priority as u8
    }

    pub fn stats(&self) -> Stats {
        self.shared.stats.get()
    }

    fn post(self: &Arc<Self>, message: Message) {
        // The receiver lives as long as the sender.
        let _ = self.shared.sender.send(message);
        // Either the holder sees the message after it lets go, or this thread gets the lock.
        fence(Ordering::SeqCst);
        if let Some(guard) = self.shared.state.try_lock() {
            drop(Locked { engine: self, guard: Some(guard) });
        }
    }
}

/// The lock on [`State`]. Releasing it sets in motion whatever the changes made possible.
pub(super) struct Locked<'a> {
    engine: &'a Arc<Engine>,
    guard: Option<MutexGuard<'a, (State, Stats)>>,
}

impl Locked<'_> {
    /// Has the lock go to whoever waits for it, where this thread would take it again at once.
    pub fn unlock_fairly(mut self) {
        self.release(|guard| MutexGuard::unlock_fair(guard));
    }

    fn apply_messages(&mut self, most: usize) {
        self.engine.shared.inbox.try_iter().take(most).for_each(|message| message(self));
    }

    fn release(&mut self, unlock: fn(MutexGuard<(State, Stats)>)) {
        let (engine, shared) = (self.engine, &self.engine.shared);
        while self.guard.is_some() {
            if !shared.inbox.is_empty() {
                // Once it is closed, no worker would see to the rest.
                self.apply_messages(if self.is_closed() { usize::MAX } else { MESSAGE_SLICE });
            }
            let Some(mut guard) = self.guard.take() else { return };
            let (state, published) = &mut *guard;
            let is_left_to_worker = !state.is_closed() && !shared.inbox.is_empty();
            let release = state.prepare_release(is_left_to_worker);
            // Other threads read these, so a needless write would cost each of them a cache miss.
            if *published != state.stats() {
                *published = state.stats();
                shared.stats.publish(*published);
            }
            if shared.most_urgent.load(Ordering::Relaxed) != state.most_urgent() as u8 {
                shared.most_urgent.store(state.most_urgent() as u8, Ordering::Relaxed);
            }
            unlock(guard);

            if let Some((id, lane)) = release.new_worker {
                engine.executor.spawn_worker(engine, id, lane);
            }
            if release.starts_watchdog {
                engine.executor.spawn_watchdog(engine);
            }
            wake_all(release.wakers);
            dispose(release.garbage);
            fence(Ordering::SeqCst);
            if !is_left_to_worker && !shared.inbox.is_empty() {
                self.guard = shared.state.try_lock();
            }
        }
    }
}

impl Drop for Locked<'_> {
    fn drop(&mut self) {
        self.release(|guard| drop(guard));
    }
}

impl Deref for Locked<'_> {
    type Target = State;

    fn deref(&self) -> &State {
        &self.guard.as_ref().expect("held until dropped").0
    }
}

impl DerefMut for Locked<'_> {
    fn deref_mut(&mut self) -> &mut State {
        &mut self.guard.as_mut().expect("held until dropped").0
    }
}
