//! Changes that can touch very many assets. The caller does only the first slice, and workers do the
//! rest, so no frame walks a huge batch.

use std::collections::btree_set;
use std::ops::Bound::{Excluded, Unbounded};

use super::{AssetGraph, Event, ORPHANED, Owner};
use crate::Priority;
use crate::engine::{AssetId, BatchId};

/// How many assets are updated under one hold of the lock.
const SLICE: usize = 512;

/// A walk that can be paused.
pub(super) enum Update {
    /// Passes a batch's priority on, from the member at index `next`.
    Members { batch: BatchId, next: usize },
    /// Passes an asset's priority on.
    Dependencies { parent: AssetId, after: Option<AssetId> },
    /// Ends a removed asset's say in the priority of its dependencies.
    Orphans { parent: AssetId, orphans: btree_set::IntoIter<AssetId> },
    /// Ends a dropped batch's claims.
    Close { batch: BatchId, members: std::vec::IntoIter<AssetId> },
}

/// A stack. Each update has the highest priority that it, or any beneath it, gives or takes.
#[derive(Default)]
pub(super) struct DeferredUpdates(Vec<(Update, Priority)>);

impl DeferredUpdates {
    pub fn push(&mut self, update: Update, ceiling: Priority) {
        let beneath = self.0.last().map_or(ceiling, |(_, ceiling)| *ceiling);
        self.0.push((update, ceiling.max(beneath)));
    }
}

impl AssetGraph {
    /// Work at up to this priority may be out of order, or no longer wanted, until the deferred
    /// updates are done. `None` where there are none.
    pub fn deferred_ceiling(&self) -> Option<Priority> {
        self.deferred.0.last().map(|(_, ceiling)| *ceiling)
    }

    pub fn run_deferred_slice(&mut self) {
        self.run_slice_above(0);
    }

    /// Makes a change, and runs one slice of the updates that it causes.
    pub(super) fn with_updates(&mut self, change: impl FnOnce(&mut Self)) {
        let earlier = self.deferred.0.len();
        change(self);
        self.run_slice_above(earlier);
    }

    fn run_slice_above(&mut self, floor: usize) {
        for _ in 0..SLICE {
            if self.deferred.0.len() <= floor {
                return;
            }
            if self.step().is_none() {
                self.deferred.0.pop();
            }
        }
    }

    /// Updates one asset for the top of the stack. `None` where that update has ended.
    fn step(&mut self) -> Option<()> {
        let (id, owner) = match &mut self.deferred.0.last_mut()?.0 {
            Update::Members { batch, next } => {
                *next += 1;
                (*self.batches.get(batch)?.members.get(*next - 1)?, Owner::Batch(*batch))
            }
            Update::Dependencies { parent, after } => {
                let rest = (after.map_or(Unbounded, Excluded), Unbounded);
                let id = *self.nodes.get(*parent)?.dependencies().range(rest).next()?;
                (*after.insert(id), Owner::Asset(*parent))
            }
            Update::Orphans { parent, orphans } => (orphans.next()?, Owner::Asset(*parent)),
            Update::Close { batch, members } => {
                let (batch, id) = (*batch, members.next()?);
                self.events.push_back(Event::Left(batch, id));
                self.change(id, |node| {
                    node.leave(batch);
                    node.revote(Owner::Batch(batch), ORPHANED);
                });
                return Some(());
            }
        };
        let priority = self.priority_of(owner);
        self.change(id, |node| node.revote(owner, priority));
        Some(())
    }
}
