use std::sync::Arc;

use parking_lot::RwLock;

/// The inside of an asset that can change under its holders, as when a late texture replaces its
/// placeholder. See [`Load::adopt`](crate::Load::adopt).
#[derive(Debug)]
pub struct Swap<T>(RwLock<(Arc<T>, u64)>);

impl<T> Swap<T> {
    /// Starts with `value`, at generation 0.
    pub fn new(value: impl Into<Arc<T>>) -> Self {
        Self(RwLock::new((value.into(), 0)))
    }

    /// The present value. Keep it for a frame at most: it is freed by whoever holds it last.
    pub fn get(&self) -> Arc<T> {
        self.0.read().0.clone()
    }

    /// How many times the value has changed.
    pub fn generation(&self) -> u64 {
        self.0.read().1
    }

    /// Takes `newer`'s value and leaves the old one there, for the loader to free on a worker.
    pub fn exchange(&self, newer: &mut Self) {
        let (value, generation) = &mut *self.0.write();
        std::mem::swap(value, &mut newer.0.get_mut().0);
        *generation += 1;
    }
}
