//! An asset's value and result, which any thread reads without waiting.

use std::any::Any;
use std::sync::atomic::{AtomicU8, Ordering::SeqCst};
use std::sync::{Arc, OnceLock, Weak};

use arc_swap::ArcSwapOption;

use super::request::Value;
use crate::Error;

/// What was published first.
const NOTHING: u8 = 0;
const A_VALUE: u8 = 1;
const A_CHANGE: u8 = 2;

#[derive(Clone, Default)]
pub(crate) struct Published {
    /// The real value once ready; before that, a placeholder if one was asked for.
    pub value: Option<Value>,
    /// `None` while it is loading.
    pub result: Option<Result<(), Error>>,
}

/// A store into an `ArcSwap` visits a record of every thread, which is slow under the engine's lock.
/// Most assets only ever publish one value, so that one has a place of its own.
#[derive(Default)]
pub(super) struct PublishedCell {
    began_with: AtomicU8,
    first_value: OnceLock<Weak<dyn Any + Send + Sync>>,
    /// Once this is set, it alone counts.
    changed: ArcSwapOption<Published>,
}

impl PublishedCell {
    pub fn get(&self) -> Published {
        let changed = || self.changed.load().as_deref().cloned();
        // A change that comes in between may free the first value.
        changed().or_else(|| self.first()).or_else(changed).unwrap_or_default()
    }

    /// Makes it ready with `value`, and returns true, unless anything was published before. The caller
    /// keeps `value` alive until it has called `change`.
    pub fn begin_with(&self, value: &Value) -> bool {
        self.began_with.load(SeqCst) == NOTHING
            && self.first_value.set(Arc::downgrade(value)).is_ok()
            && self.began_with.compare_exchange(NOTHING, A_VALUE, SeqCst, SeqCst).is_ok()
    }

    /// `change` may run again, where another thread gets in between. Gives what was there.
    pub fn change(&self, change: impl Fn(&mut Published)) -> Published {
        let _ = self.began_with.compare_exchange(NOTHING, A_CHANGE, SeqCst, SeqCst);
        // A first value that has been replaced must not be touched. Its holder may let go meanwhile, and it
        // would then be freed here, under the engine's lock.
        let first = if self.changed.load().is_none() { self.first() } else { None };
        let first = first.unwrap_or_default();
        let before = self.changed.rcu(|before| {
            let mut after = before.as_deref().unwrap_or(&first).clone();
            change(&mut after);
            Some(Arc::new(after))
        });
        before.map_or(first, Arc::unwrap_or_clone)
    }

    fn first(&self) -> Option<Published> {
        let value = (self.began_with.load(SeqCst) == A_VALUE).then(|| self.first_value.get())??;
        Some(Published { value: Some(value.upgrade()?), result: Some(Ok(())) })
    }
}

#[cfg(test)]
mod test {
    use super::*;

    fn number(published: Published) -> Option<i32> {
        published.value?.downcast_ref().copied()
    }

    #[test]
    fn a_change_starts_from_the_first_value_and_then_owns_it() {
        let (cell, first) = (PublishedCell::default(), Arc::new(1) as Value);
        assert!(cell.begin_with(&first) && !cell.begin_with(&first));
        assert_eq!((number(cell.get()), Arc::strong_count(&first)), (Some(1), 1));
        assert_eq!(number(cell.change(|now| now.result = None)), Some(1));
        drop(first);
        assert_eq!((number(cell.get()), cell.get().result.is_none()), (Some(1), true));
    }

    #[test]
    fn a_later_change_never_holds_a_first_value_that_was_replaced() {
        let (cell, first) = (PublishedCell::default(), Arc::new(1) as Value);
        cell.begin_with(&first);
        cell.change(|now| now.value = Some(Arc::new(2)));
        cell.change(|_| assert_eq!(Arc::strong_count(&first), 1));
    }

    #[test]
    fn of_a_first_value_and_a_placeholder_that_race_only_one_is_ever_seen() {
        for _ in 0..500 {
            let (cell, real) = (PublishedCell::default(), Arc::new(1) as Value);
            let offer = || cell.change(|now| _ = now.value.get_or_insert_with(|| Arc::new(0)));
            let (is_real, before) = std::thread::scope(|scope| {
                let worker = scope.spawn(|| cell.begin_with(&real));
                std::thread::yield_now();
                let before = offer();
                (worker.join().unwrap(), before)
            });
            assert_eq!(number(before), is_real.then_some(1));
            assert_eq!(number(cell.get()), Some(is_real.into()));
        }
    }
}
