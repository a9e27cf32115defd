//! What has become of each asset, and the totals of that.

use std::collections::VecDeque;
use std::sync::Arc;
use std::task::Waker;

use slotmap::SecondaryMap;

use super::effects::{Effects, Waiters};
use super::entry::Entry;
use super::published::Published;
use super::request::{Loaded, Value};
use super::{AssetId, BatchId, TaskId};
use crate::{Bytes, Error, Stage, Stats, trace};

/// How many replaced values one sweep may find still in use.
const SWEEP: usize = 16;

#[derive(Default)]
pub(super) struct Records {
    records: SecondaryMap<AssetId, Record>,
    /// Of the assets that the game asked for.
    stats: Stats,
    failed: usize,
    /// Placeholders and older values that somebody may still hold. They stay here until nobody does,
    /// so that no holder is the one to free them.
    replaced: VecDeque<Value>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Status {
    Pending,
    Ready,
    /// Batches that are newer than `newest_batch` retry it.
    Failed {
        newest_batch: BatchId,
    },
}

/// What the request that made an asset said of it.
#[derive(Clone, Copy)]
pub(super) struct AssetFlags {
    /// False where another try can't help, as when the request itself was wrong.
    pub can_retry: bool,
    /// Whether the cache asked for it, and not the game.
    pub is_internal: bool,
}

struct Record {
    entry: Arc<Entry>,
    flags: AssetFlags,
    /// Whether it has ever asked for another asset.
    is_parent: bool,
    status: Status,
    /// Present while loading, which a stalled asset still is, and while reloading.
    task: Option<TaskId>,
    /// The bytes of an asset that lies inside another's file, until it has loaded.
    embedded: Option<Bytes>,
    /// Its first value, which the entry doesn't own, until that is replaced.
    first_value: Option<Value>,
    size: u64,
    waiters: Waiters,
}

impl Record {
    fn is_reloading(&self) -> bool {
        self.status == Status::Ready && self.task.is_some()
    }
}

impl Records {
    pub fn insert(
        &mut self,
        id: AssetId,
        entry: Arc<Entry>,
        flags: AssetFlags,
        embedded: Option<Bytes>,
    ) {
        entry.set_id(id);
        let (status, waiters) = (Status::Pending, Waiters::default());
        let record = Record {
            entry,
            flags,
            is_parent: false,
            status,
            task: None,
            embedded,
            first_value: None,
            size: 0,
            waiters,
        };
        self.records.insert(id, record);
        self.count(id, u64::wrapping_add);
    }

    pub fn remove(&mut self, id: AssetId, effects: &mut Effects) {
        self.count(id, u64::wrapping_sub);
        if let Some(record) = self.records.remove(id) {
            // The last handle's thread may be the last to have the entry, and must not free the value.
            let published = record.entry.publish(|now| *now = Published::default());
            effects.discard((trace::Released(record.entry.number), published, record));
        }
    }

    pub fn contains(&self, id: AssetId) -> bool {
        self.records.contains_key(id)
    }

    pub fn entry(&self, id: AssetId) -> &Arc<Entry> {
        &self.records[id].entry
    }

    pub fn status(&self, id: AssetId) -> Status {
        self.records[id].status
    }

    pub fn is_parent(&self, id: AssetId) -> bool {
        self.records[id].is_parent
    }

    /// Does nothing for an asset that has been removed.
    pub fn mark_parent(&mut self, id: AssetId) {
        if let Some(record) = self.records.get_mut(id) {
            record.is_parent = true;
        }
    }

    pub fn flags(&self, id: AssetId) -> AssetFlags {
        self.records[id].flags
    }

    pub fn task(&self, id: AssetId) -> Option<TaskId> {
        self.records.get(id)?.task
    }

    pub fn embedded(&self, id: AssetId) -> Option<Bytes> {
        self.records[id].embedded.clone()
    }

    pub fn is_reloading(&self, id: AssetId) -> bool {
        self.records.get(id).is_some_and(Record::is_reloading)
    }

    /// The assets that are loading or reloading. This walks all assets.
    pub fn with_tasks(&self) -> Vec<AssetId> {
        self.records.iter().filter(|(_, record)| record.task.is_some()).map(|(id, _)| id).collect()
    }

    pub fn entries(&self) -> impl Iterator<Item = (AssetId, &Arc<Entry>)> {
        self.records.iter().map(|(id, record)| (id, &record.entry))
    }

    pub fn stats(&self) -> Stats {
        self.stats
    }

    pub fn has_failures(&self) -> bool {
        self.failed > 0
    }

    /// Gives the task that it had.
    pub fn set_task(
        &mut self,
        id: AssetId,
        task: Option<TaskId>,
        effects: &mut Effects,
    ) -> Option<TaskId> {
        let before = self.records[id].task;
        self.update(id, effects, |record| {
            record.task = task;
            record.entry.set_reloading(record.is_reloading());
            if task.is_some() {
                record.entry.set_stage(Stage::Queued);
            }
        });
        before
    }

    /// Wakes `waker` once the asset is neither pending nor reloading, and returns whether it is now.
    pub fn wait(&mut self, id: AssetId, waker: Waker, effects: &mut Effects) -> bool {
        let is_busy = |it: &&mut Record| it.status == Status::Pending || it.is_reloading();
        match self.records.get_mut(id).filter(is_busy) {
            Some(record) => record.waiters.add(waker),
            None => {
                effects.wake_one(waker);
                return false;
            }
        }
        true
    }

    pub fn set_pending(&mut self, id: AssetId, effects: &mut Effects) {
        self.set_result(id, Status::Pending, None, effects);
    }

    pub fn fail(
        &mut self,
        id: AssetId,
        error: Error,
        newest_batch: BatchId,
        effects: &mut Effects,
    ) {
        self.set_result(id, Status::Failed { newest_batch }, Some(Err(error)), effects);
    }

    /// Publishes an asset's first value. Where a placeholder or an older value is in use, this changes
    /// nothing and gives that one, which has to be replaced between frames.
    pub fn try_complete(
        &mut self,
        id: AssetId,
        loaded: &Loaded,
        effects: &mut Effects,
    ) -> Result<(), Value> {
        if self.records[id].entry.publish_first(&loaded.value) {
            self.records[id].first_value = Some(loaded.value.clone());
            self.mark_ready(id, loaded.size, Published::default(), effects);
            return Ok(());
        }
        let before = self.records[id].entry.publish(|now| {
            if now.value.is_none() {
                *now = Published { value: Some(loaded.value.clone()), result: Some(Ok(())) };
            }
        });
        match before.value {
            Some(in_use) => Err(in_use),
            None => {
                self.mark_ready(id, loaded.size, before, effects);
                Ok(())
            }
        }
    }

    /// Ends what `try_complete` refused. `value` is `None` where the one in use has adopted it.
    pub fn replace(&mut self, id: AssetId, value: Option<Value>, size: u64, effects: &mut Effects) {
        let record = &mut self.records[id];
        record.entry.note_new_value();
        let mut before = record.entry.publish(|now| {
            *now = Published { value: value.clone().or(now.value.take()), result: Some(Ok(())) };
        });
        if value.is_some() {
            self.replaced.extend(before.value.take());
            record.first_value = None;
        }
        self.mark_ready(id, size, before, effects);
    }

    /// Takes a ready asset's value and size. The asset has to be removed next.
    pub fn take_value(&mut self, id: AssetId) -> Option<Loaded> {
        let record = Some(&mut self.records[id]).filter(|it| it.status == Status::Ready)?;
        let value = record.entry.publish(|now| *now = Published::default()).value?;
        record.first_value = None;
        Some(Loaded { value, size: record.size })
    }

    /// Frees replaced values that nobody holds any more, and with them their claims on other assets.
    pub fn sweep_replaced(&mut self, is_thorough: bool, effects: &mut Effects) {
        let mut misses_left = self.replaced.len().min(if is_thorough { usize::MAX } else { SWEEP });
        while misses_left > 0
            && let Some(value) = self.replaced.pop_front()
        {
            if Arc::strong_count(&value) == 1 {
                effects.discard(value);
            } else {
                self.replaced.push_back(value);
                misses_left -= 1;
            }
        }
    }

    fn mark_ready(&mut self, id: AssetId, size: u64, before: Published, effects: &mut Effects) {
        self.records[id].entry.forget_newer_file();
        let embedded = self.records[id].embedded.take();
        if embedded.is_some() || before.value.is_some() || before.result.is_some() {
            effects.discard((embedded, before));
        }
        self.update(id, effects, |record| (record.status, record.size) = (Status::Ready, size));
    }

    fn set_result(
        &mut self,
        id: AssetId,
        status: Status,
        result: Option<Result<(), Error>>,
        effects: &mut Effects,
    ) {
        let before = self.records[id].entry.publish(|now| now.result = result.clone());
        before.result.into_iter().for_each(|error| effects.discard(error));
        self.update(id, effects, |record| record.status = status);
    }

    fn update(&mut self, id: AssetId, effects: &mut Effects, change: impl FnOnce(&mut Record)) {
        self.count(id, u64::wrapping_sub);
        let record = &mut self.records[id];
        change(record);
        if record.status != Status::Pending {
            effects.wake(&mut record.waiters);
        }
        self.count(id, u64::wrapping_add);
    }

    fn count(&mut self, id: AssetId, op: fn(u64, u64) -> u64) {
        let (record, stats) = (&self.records[id], &mut self.stats);
        let count =
            |total: &mut usize, counts: bool| *total = op(*total as u64, counts.into()) as usize;
        count(&mut self.failed, matches!(record.status, Status::Failed { .. }));
        if !record.flags.is_internal {
            count(&mut stats.assets, true);
            count(&mut stats.pending, record.status == Status::Pending);
            count(&mut stats.reloading, record.is_reloading());
            stats.bytes_resident = op(stats.bytes_resident, record.size);
        }
    }
}

#[cfg(test)]
mod test {
    use super::*;
    use crate::AssetPath;
    use crate::engine::registry::Registry;
    use crate::engine::{request_for, test_ids};

    fn add(records: &mut Records, id: AssetId, is_internal: bool) -> Arc<Entry> {
        let entry = Registry::default().unshared(request_for::<Bytes>(AssetPath::label("a"), ()));
        records.insert(id, entry.clone(), AssetFlags { can_retry: true, is_internal }, None);
        entry
    }

    #[test]
    fn totals_follow_an_asset_and_leave_out_internal_ones() {
        let ([id, internal], mut records, effects) =
            (test_ids(), Records::default(), &mut Effects::default());
        let entry = add(&mut records, id, false);
        add(&mut records, internal, true);
        assert!(records.wait(id, Waker::noop().clone(), effects));
        assert_eq!((records.stats().assets, records.stats().pending), (1, 1));

        records.try_complete(id, &Loaded { value: Arc::new(7), size: 40 }, effects).unwrap();
        assert!(entry.is_ready() && effects.has_wakers());
        records.set_task(id, Some(TaskId::default()), effects);
        let reloading = Stats { assets: 1, reloading: 1, bytes_resident: 40, ..Stats::default() };
        assert_eq!((records.stats(), entry.is_reloading()), (reloading, true));

        records.remove(id, effects);
        assert!(records.stats() == Stats::default() && entry.published().value.is_none());
    }

    #[test]
    fn a_placeholder_in_use_stays_until_it_is_replaced_and_is_not_freed_by_its_holder() {
        let ([id], mut records, effects) =
            (test_ids(), Records::default(), &mut Effects::default());
        let (entry, placeholder) = (add(&mut records, id, false), Arc::new(0) as Value);
        entry.offer_placeholder(&placeholder);
        let loaded = Loaded { value: Arc::new(7), size: 4 };
        assert!(records.try_complete(id, &loaded, effects).is_err() && !entry.is_ready());

        records.replace(id, Some(loaded.value), loaded.size, effects);
        drop(effects.take_garbage(usize::MAX));
        assert_eq!(entry.offer_placeholder(&placeholder).downcast_ref(), Some(&7));
        assert_eq!((entry.is_ready(), Arc::strong_count(&placeholder)), (true, 2));
    }
}
