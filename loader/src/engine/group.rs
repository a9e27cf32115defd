//! The engine's side of a batch.

use std::sync::Arc;
use std::task::Waker;
use std::time::Duration;

use super::batch_progress::{BatchProgress, Contribution};
use super::deferred::SLICE;
use super::slot::{Outcome, Owner, Slot};
use super::{BatchId, Core, SlotId, State};
use crate::{Error, ErrorKind, Priority, Progress, Stage};

/// A handle that outlives its batch still wants its asset.
pub(super) const ORPHANED: Priority = Priority::Normal;

pub(crate) struct BatchState {
    pub name: Option<String>,
    pub priority: Priority,
    pub tally: BatchProgress,
    pub waiters: Vec<Waker>,
    /// What the batch listed itself, with one claim on each.
    pub listed: Vec<SlotId>,
    /// Those and their dependencies, some of which may be gone.
    members: Vec<SlotId>,
    epoch: u64,
    began: Duration,
    is_open: bool,
}

impl BatchState {
    pub fn is_open(&self) -> bool {
        self.is_open
    }

    /// Gives the highest priority that its members had from it, or will have.
    pub fn close(&mut self) -> Priority {
        self.is_open = false;
        // They are taken from the end, and what lives on should keep its order.
        self.listed.reverse();
        self.members.reverse();
        std::mem::replace(&mut self.priority, ORPHANED).max(ORPHANED)
    }

    pub fn change(&mut self, before: &Contribution, after: &Contribution, wakers: &mut Vec<Waker>) {
        self.tally.change(before, after);
        if self.tally.is_done() {
            wakers.append(&mut self.waiters);
        }
    }
}

impl State {
    pub fn open_batch(&mut self, priority: Priority, now: Duration) -> BatchId {
        self.epoch += 1;
        self.batches.insert(BatchState {
            name: None,
            priority,
            tally: BatchProgress::default(),
            waiters: Vec::new(),
            listed: Vec::new(),
            members: Vec::new(),
            epoch: self.epoch,
            began: now,
            is_open: true,
        })
    }

    /// Lets go of a slice of a closed batch's assets, and returns whether the batch is gone.
    pub fn empty_some(&mut self, batch: BatchId) -> bool {
        for _ in 0..2 * SLICE {
            if let Some(id) = self.batches[batch].listed.pop() {
                self.unclaim(id, Owner::Batch(batch));
            } else if let Some(id) = self.batches[batch].members.pop() {
                if let Some(slot) = self.slots.get_mut(id) {
                    slot.batches.retain(|other| *other != batch);
                    self.refresh_priority(id);
                }
            } else {
                let group = self.batches.remove(batch);
                self.garbage.push(Box::new(group));
                return true;
            }
        }
        false
    }

    /// Makes `id` and its dependencies members, and retries those that failed before the batch
    /// was made.
    pub fn join_batch(&mut self, core: &Arc<Core>, batch: BatchId, id: SlotId) {
        let mut open = Vec::new();
        let mut next = Some(id);
        while let Some(id) = next.take().or_else(|| open.pop()) {
            if self.slots[id].batches.contains(&batch) || !self.batches[batch].is_open {
                continue;
            }
            self.retry(core, id, self.batches[batch].epoch);
            let (slot, group) = (&mut self.slots[id], &mut self.batches[batch]);
            slot.batches.push(batch);
            group.members.push(id);
            group.tally.add(&slot.share());
            open.extend(&slot.dependencies);
        }
    }

    pub fn set_batch_priority(&mut self, batch: BatchId, priority: Priority, now: Duration) {
        let group = &mut self.batches[batch];
        let before = std::mem::replace(&mut group.priority, priority);
        if before == priority {
            return;
        }
        if before == Priority::Parked {
            group.began = now;
        }
        let members = group.members.clone().into();
        self.refresh_priorities(members, before.max(priority));
    }

    pub fn sample(&mut self, batch: BatchId, now: Duration) -> Progress {
        let is_member = |id: SlotId| self.slots[id].batches.contains(&batch);
        let over_budget = self.over_budget().any(is_member);
        let allowances = self.allowances.iter().filter(|(id, _)| is_member(**id));
        let allowance = allowances.map(|(_, time)| *time).max().unwrap_or_default();

        let group = &mut self.batches[batch];
        let progress =
            group.tally.sample(&self.pace, self.crew.threads, now.saturating_sub(group.began));
        Progress { over_budget, allowance, ..progress }
    }

    pub fn members(&self, batch: BatchId) -> impl Iterator<Item = (SlotId, &Slot)> {
        self.batches[batch].members.iter().filter_map(|&id| Some((id, self.slots.get(id)?)))
    }

    pub fn failures(&self, batch: BatchId) -> Vec<Error> {
        let errors = self.members(batch).filter_map(|(_, slot)| match &slot.outcome {
            Outcome::Failed { error, .. } => Some(error.clone()),
            Outcome::Pending | Outcome::Ready => None,
        });
        errors.collect()
    }

    /// Fails the unfinished members that wait for no other asset. Their work goes on.
    pub fn give_up(&mut self, batch: BatchId) -> Vec<Error> {
        let waits_for_others = |slot: &Slot| {
            slot.stage() == Stage::Dependencies
                && slot.dependencies.iter().any(|id| self.slots[*id].is_pending())
        };
        let leaves = self.members(batch).filter(|(_, s)| s.is_pending() && !waits_for_others(s));
        let leaves: Vec<_> = leaves.map(|(id, _)| id).collect();
        let give_up_on = |id| {
            self.release_all(id);
            self.fail(id, ErrorKind::Stalled, "stalled with no progress".into())
        };
        leaves.into_iter().map(give_up_on).collect()
    }
}
