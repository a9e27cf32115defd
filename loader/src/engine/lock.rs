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
use super::snapshot::{InTransit, SharedStats};
use super::state::State;
use crate::{Priority, Stats};

/// How often a thread tries the lock before it gives up or sleeps. That takes some microseconds, and
/// outlasts a usual hold.
const SPINS: usize = 200;
/// How long a thread other than the frame's waits, so that it nearly always sees its own calls' effect.
pub(super) const PATIENCE: Duration = Duration::from_millis(4);
/// The most messages that a thread in a hurry applies in one hold.
const MESSAGE_SLICE: usize = 256;

struct Message {
    change: Box<dyn FnOnce(&mut State) + Send>,
    counts_as: Option<InTransit>,
}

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
        self.send_counted(None, change);
    }

    /// Like `send`, for a change that [`Stats`] has to show even before it is applied.
    pub(super) fn send_counted(
        self: &Arc<Self>,
        counts_as: Option<InTransit>,
        change: impl FnOnce(&mut State) + Send + 'static,
    ) {
        match self.try_lock(if self.frame_thread.is_current() { Duration::ZERO } else { PATIENCE })
        {
            Some(mut state) => change(&mut state),
            None => self.post(Message { change: Box::new(change), counts_as }),
        }
    }

    /// Like `send`, but no thread waits. For a change that only publishes.
    pub(super) fn send_without_waiting(
        self: &Arc<Self>,
        change: impl FnOnce(&mut State) + Send + 'static,
    ) {
        match self.try_lock(Duration::ZERO) {
            Some(mut state) => change(&mut state),
            None => self.post(Message { change: Box::new(change), counts_as: None }),
        }
    }

    /// Waits for the lock. This is for workers, and for calls that say that they block.
    pub(super) fn lock(self: &Arc<Self>) -> Locked<'_> {
        let guard = self.shared.spin().unwrap_or_else(|| self.shared.state.lock());
        let mut locked = Locked::new(self, guard);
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
        let mut locked = Locked::new(self, guard?);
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
        message.counts_as.into_iter().for_each(|kind| self.shared.stats.note_sent(kind));
        // The receiver lives as long as the sender.
        let _ = self.shared.sender.send(message);
        // Either the holder sees the message after it lets go, or this thread gets the lock.
        fence(Ordering::SeqCst);
        if let Some(guard) = self.shared.state.try_lock() {
            drop(Locked::new(self, guard));
        }
    }
}

/// The lock on [`State`]. Releasing it sets in motion whatever the changes made possible.
pub(super) struct Locked<'a> {
    engine: &'a Arc<Engine>,
    guard: Option<MutexGuard<'a, (State, Stats)>>,
    /// The counted messages that it has applied, and whose effect is not published yet.
    arrived: Vec<InTransit>,
}

impl<'a> Locked<'a> {
    fn new(engine: &'a Arc<Engine>, guard: MutexGuard<'a, (State, Stats)>) -> Self {
        Self { engine, guard: Some(guard), arrived: Vec::new() }
    }

    /// Has the lock go to whoever waits for it, where this thread would take it again at once.
    pub fn unlock_fairly(mut self) {
        self.release(|guard| MutexGuard::unlock_fair(guard));
    }

    fn apply_messages(&mut self, most: usize) {
        for Message { change, counts_as } in self.engine.shared.inbox.try_iter().take(most) {
            change(self);
            self.arrived.extend(counts_as);
        }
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
            self.arrived.drain(..).for_each(|kind| shared.stats.note_arrived(kind));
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

#[cfg(test)]
mod test {
    use std::time::Duration;

    use crate::{Asset, BoxError, Bytes, Handle, Load, LoadContext, Loader, Memory, Priority};

    /// This thread is its frame thread, and can also stand for a worker that holds the lock.
    fn loader() -> Loader {
        let loader = Loader::builder(Memory::new().with("a", "A")).threads(0).build();
        loader.pump(Duration::ZERO);
        loader
    }

    /// Names the file that its own name gives after the `@`, and loads without it.
    struct Tolerant(#[expect(dead_code, reason = "it keeps the claim")] Handle<Bytes>);

    impl Load for Tolerant {
        type Options = ();
        const HAS_FILE: bool = false;

        async fn load(cx: &LoadContext, _: &()) -> Result<Self, BoxError> {
            let file = cx.load(&cx.path().as_str()[1..]);
            let _ = file.clone().await;
            Ok(Self(file))
        }
    }

    #[test]
    fn stats_count_the_requests_and_reloads_that_are_on_their_way() {
        let loader = loader();
        let _resident: Asset<Bytes> = loader.load("a").wait().unwrap();
        let work = || (loader.stats().pending, loader.stats().reloading);
        let held = loader.engine().lock();
        loader.reload(["a"]);
        let _handles = ["a", "b"].map(|path| loader.load::<Bytes>(path));
        assert_eq!(work(), (1, 1));
        drop(held);
        assert_eq!(work(), (1, 1));
        loader.settle();
        loader.pump(Duration::ZERO);
        assert_eq!(work(), (0, 0));
    }

    #[test]
    fn a_batch_is_done_at_once_only_where_no_dependency_needs_another_try() {
        let loader = loader();
        for (path, is_done) in [("@a", true), ("@missing", false)] {
            let _resident = loader.load::<Tolerant>(path).wait().unwrap();
            let held = loader.engine().lock();
            let batch = loader.batch(Priority::Normal);
            batch.load::<Tolerant>(path);
            assert_eq!(batch.progress().is_done(), is_done);
            drop(held);
            assert_eq!(batch.progress().is_done(), is_done);
        }
    }

    #[test]
    fn the_failures_that_progress_has_counted_can_be_read_without_the_lock() {
        let loader = loader();
        let batch = loader.batch(Priority::Parked);
        batch.load::<Bytes>("a");
        batch.load::<Bytes>("../outside");
        assert_eq!(batch.progress().failed, 1);
        let _held = loader.engine().lock();
        assert_eq!(batch.failures().len(), 1);
    }
}
