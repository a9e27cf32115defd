//! What has to wait until the engine's lock is released, because it may run the game's code.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::task::Waker;

/// Whatever may be slow to drop, or may hold a claim.
pub(super) type Garbage = Vec<Box<dyn Send>>;

#[derive(Default)]
pub(super) struct Effects {
    wakers: Vec<Waker>,
    garbage: Garbage,
}

/// Those who wait for one event.
#[derive(Default)]
pub(super) struct Waiters(Vec<Waker>);

impl Effects {
    pub fn wake(&mut self, waiters: &mut Waiters) {
        self.wakers.append(&mut waiters.0);
    }

    pub fn wake_one(&mut self, waker: Waker) {
        self.wakers.push(waker);
    }

    /// Has a worker drop `value`.
    pub fn discard(&mut self, value: impl Send + 'static) {
        self.garbage.push(Box::new(value));
    }

    pub fn has_wakers(&self) -> bool {
        !self.wakers.is_empty()
    }

    pub fn has_garbage(&self) -> bool {
        !self.garbage.is_empty()
    }

    pub fn take_wakers(&mut self) -> Vec<Waker> {
        std::mem::take(&mut self.wakers)
    }

    /// The newest, up to `most` items.
    pub fn take_garbage(&mut self, most: usize) -> Garbage {
        self.garbage.split_off(self.garbage.len().saturating_sub(most))
    }
}

impl Waiters {
    /// Repeats are dropped whenever the list is full, so polling every frame doesn't pile them up,
    /// and thousands of different waiters cost no search each.
    pub fn add(&mut self, waker: Waker) {
        if self.0.len() == self.0.capacity() {
            let mut seen = foldhash::HashSet::default();
            self.0.retain(|known| seen.insert((known.data(), std::ptr::from_ref(known.vtable()))));
            self.0.reserve(self.0.len());
        }
        self.0.push(waker);
    }
}

/// A panic in a waker must not cost the others theirs.
pub(super) fn wake_all(wakers: Vec<Waker>) {
    for waker in wakers {
        let _ = catch_unwind(AssertUnwindSafe(|| waker.wake()));
    }
}

/// A panic in a value's `Drop` must not cost a worker.
pub(super) fn dispose(garbage: Garbage) {
    for item in garbage {
        let _ = catch_unwind(AssertUnwindSafe(|| drop(item)));
    }
}
