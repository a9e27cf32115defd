//! Changes that touch so many assets that the caller does only the start. Workers do the rest, in
//! slices, so no frame walks a huge batch.

use std::collections::VecDeque;

use super::{BatchId, SlotId, State};
use crate::Priority;

/// The assets that are seen to under one hold of the lock.
pub(super) const SLICE: usize = 512;

#[derive(Default)]
pub(crate) struct DeferredUpdates {
    /// Assets whose priority may be out of date.
    stale: Vec<VecDeque<SlotId>>,
    /// Batches that have been dropped, and still hold claims.
    closing: Vec<BatchId>,
    /// The highest priority that any of this gives or takes.
    ceiling: Option<Priority>,
}

impl DeferredUpdates {
    pub fn is_empty(&self) -> bool {
        self.ceiling.is_none()
    }
}

impl State {
    /// Works out the priorities of `stale` again, and passes changes on to their dependencies.
    /// `ceiling` is the higher of the old priority and the new.
    pub fn refresh_priorities(&mut self, mut stale: VecDeque<SlotId>, ceiling: Priority) {
        self.refresh_some(&mut stale);
        if !stale.is_empty() {
            self.chores.stale.push(stale);
            self.chores.ceiling = self.chores.ceiling.max(Some(ceiling));
        }
    }

    pub fn close_batch(&mut self, batch: BatchId) {
        let priority = self.batches[batch].close();
        if !self.empty_some(batch) {
            self.chores.closing.push(batch);
            self.chores.ceiling = self.chores.ceiling.max(Some(priority));
        }
    }

    /// Whether the line can't be trusted until a chore is done.
    pub fn chores_come_first(&self) -> bool {
        let first = self.ready.first().map(|(_, priority)| priority);
        self.chores.ceiling.is_some() && self.chores.ceiling >= first
    }

    pub fn do_some_chores(&mut self) {
        if let Some(batch) = self.chores.closing.pop() {
            if !self.empty_some(batch) {
                self.chores.closing.push(batch);
            }
        } else if let Some(mut stale) = self.chores.stale.pop() {
            self.refresh_some(&mut stale);
            self.chores.stale.extend(Some(stale).filter(|stale| !stale.is_empty()));
        }
        if self.chores.closing.is_empty() && self.chores.stale.is_empty() {
            self.chores.ceiling = None;
        }
    }

    fn refresh_some(&mut self, stale: &mut VecDeque<SlotId>) {
        for _ in 0..SLICE {
            let Some(id) = stale.pop_front() else { return };
            if self.reckon_priority(id).is_some() {
                stale.extend(&self.slots[id].dependencies);
            }
        }
    }
}
