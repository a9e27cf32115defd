//! The engine's side of a batch.

use std::sync::Arc;
use std::task::Waker;
use std::time::Duration;

use super::slot::{Outcome, Owner, Slot};
use super::tally::{Share, Tally};
use super::{BatchId, Core, SlotId, State};
use crate::{Error, ErrorKind, Priority, Progress, Stage};

pub(crate) struct Group {
    pub name: Option<String>,
    pub priority: Priority,
    pub tally: Tally,
    pub waiters: Vec<Waker>,
    /// What the batch listed itself, with one claim on each.
    pub listed: Vec<SlotId>,
    /// Those and their dependencies, some of which may be gone.
    members: Vec<SlotId>,
    epoch: u64,
    began: Duration,
}

impl Group {
    pub fn change(&mut self, before: &Share, after: &Share, wakers: &mut Vec<Waker>) {
        self.tally.change(before, after);
        if self.tally.is_done() {
            wakers.append(&mut self.waiters);
        }
    }
}

impl State {
    pub fn open_batch(&mut self, priority: Priority, now: Duration) -> BatchId {
        self.epoch += 1;
        self.batches.insert(Group {
            name: None,
            priority,
            tally: Tally::default(),
            waiters: Vec::new(),
            listed: Vec::new(),
            members: Vec::new(),
            epoch: self.epoch,
            began: now,
        })
    }

    pub fn close_batch(&mut self, batch: BatchId) {
        for id in std::mem::take(&mut self.batches[batch].listed) {
            self.unclaim(id, Owner::Batch(batch));
        }
        let Some(group) = self.batches.remove(batch) else { return };
        for &id in &group.members {
            if let Some(slot) = self.slots.get_mut(id) {
                slot.batches.retain(|other| *other != batch);
            }
        }
        for &id in &group.members {
            self.refresh_priority(id);
        }
        self.garbage.push(Box::new(group));
    }

    /// Makes `id` and its dependencies members, and retries those that failed before the batch
    /// was made.
    pub fn join_batch(&mut self, core: &Arc<Core>, batch: BatchId, id: SlotId) {
        let mut open = Vec::new();
        let mut next = Some(id);
        while let Some(id) = next.take().or_else(|| open.pop()) {
            if self.slots[id].batches.contains(&batch) {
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
        for index in 0..group.members.len() {
            self.refresh_priority(self.batches[batch].members[index]);
        }
    }

    pub fn sample(&mut self, batch: BatchId, now: Duration) -> Progress {
        let is_member = |id: SlotId| self.slots[id].batches.contains(&batch);
        let over_budget = self.over_budget().any(is_member);
        let allowances = self.allowances.iter().filter(|(id, _)| is_member(**id));
        let allowance = allowances.map(|(_, time)| *time).max().unwrap_or_default();

        let cost = [self.disk.nanos_per_byte(), 1.0 / self.crew.threads.max(1) as f64, 1.0];
        let group = &mut self.batches[batch];
        let progress = group.tally.sample(cost, now.saturating_sub(group.began));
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
