use std::fmt;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::Arc;

use parking_lot::RwLock;

/// The inside of an asset that can change under its holders, as when a late texture replaces its
/// placeholder. See [`Load::adopt`](crate::Load::adopt). Clones change together.
pub struct Swap<T>(Arc<RwLock<Slot<T>>>);

enum Slot<T> {
    /// With its generation.
    Value(Arc<T>, u64),
    /// Its value has gone to that one, and its clones follow it there.
    Moved(Swap<T>),
}

impl<T> Swap<T> {
    /// Starts with `value`, at generation 0.
    pub fn new(value: impl Into<Arc<T>>) -> Self {
        Self(Arc::new(RwLock::new(Slot::Value(value.into(), 0))))
    }

    /// The present value. Keep it for a frame at most: it is freed by whoever holds it last.
    pub fn get(&self) -> Arc<T> {
        self.read(|value, _| value.clone())
    }

    /// How many times the value has changed.
    pub fn generation(&self) -> u64 {
        self.read(|_, generation| generation)
    }

    /// Takes `newer`'s value and leaves the old one there, for the loader to free on a worker.
    /// From then on, `newer`'s clones change with this one.
    pub fn exchange(&self, newer: &mut Self) {
        let (own, other) = (self.resolve(), newer.resolve());
        let mut value = other.get();
        if let Slot::Value(present, generation) = &mut *own.0.write() {
            std::mem::swap(present, &mut value);
            *generation += 1;
        }
        if !Arc::ptr_eq(&own.0, &other.0) {
            *other.0.write() = Slot::Moved(own);
        }
        *newer = Self::new(value);
    }

    fn read<R>(&self, look: impl FnOnce(&Arc<T>, u64) -> R) -> R {
        match &*self.0.read() {
            Slot::Value(value, generation) => look(value, *generation),
            Slot::Moved(to) => to.read(look),
        }
    }

    /// The one that has the value.
    fn resolve(&self) -> Self {
        match &*self.0.read() {
            Slot::Value(..) => self.clone(),
            Slot::Moved(to) => to.resolve(),
        }
    }
}

impl<T> Clone for Swap<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

// Nothing can panic while the lock is held for writing.
impl<T: RefUnwindSafe> UnwindSafe for Swap<T> {}

impl<T: fmt::Debug> fmt::Debug for Swap<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Swap").field(&self.get()).finish()
    }
}
