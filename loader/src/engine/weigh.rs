//! An asset's first turn, which finds out what it will cost.
//!
//! All are weighed before any is loaded, except in a crowd. There a second turn would add a third to
//! the cost of a tiny asset, so it is loaded at once, and the bar goes by a sample meanwhile.

use std::cmp::Reverse;
use std::sync::Arc;
use std::time::Duration;

use super::batch_progress::{Lane, Work};
use super::cost_model::ClassKey;
use super::priority_queue::Rank;
use super::slot::Owner;
use super::{SlotId, State, Task};
use crate::cache::FileId;
use crate::{Bytes, FileInfo, ReadContext};

const HEAD_BYTES: usize = 256;
/// For a smaller file, looking at its head would take a good part of loading it.
const SMALLEST_PROBED: u64 = 4096;
/// From this many assets in line on, they are a crowd.
const CROWD: usize = 256;
/// The sample is the first of each streak of kin, and every so many after it.
const SAMPLE_EVERY: usize = 32;
const LARGE_LOAD: usize = 64;
/// A trial goes ahead of all but the jobs that are long enough to decide when a load ends.
const TRIAL_RANK_NS: u64 = 200_000_000;
const LONGEST_TINY_NS: u64 = 30_000;

#[derive(Default)]
pub(crate) struct FileFacts {
    pub size: Option<u64>,
    /// Where there is a cache, and the file can be told apart without a read.
    pub id: Option<FileId>,
}

pub(crate) struct Weight {
    work: Work,
    class: ClassKey,
}

impl Weight {
    pub fn is_tiny(&self) -> bool {
        let [read, decode, upload] = self.work.expected;
        (read < SMALLEST_PROBED || self.class.is_cached()) && decode + upload <= LONGEST_TINY_NS
    }
}

impl Task {
    pub async fn weigh(self: Arc<Self>) -> Weight {
        let cx = ReadContext::unfollowed(self);
        let task = cx.task();
        let (request, cache) = (&task.request, task.core.cache.as_ref());
        let path = request.path();
        let facts = match &task.embedded {
            Some(bytes) => FileFacts { size: None, id: cache.map(|_| FileId::of_content(bytes)) },
            // A file that can't be measured fails when it is read, with the better message.
            None if request.has_file() => match task.core.source.stat(path, &cx).await {
                Ok(stat) => FileFacts { size: Some(stat.size()), id: FileId::of(path, stat) },
                Err(_) => FileFacts::default(),
            },
            None => FileFacts::default(),
        };
        let cached = cache.and_then(|cache| cache.size_of_entry(task, facts.id));
        let to_read = facts.size.unwrap_or(0);
        let (size, head) = match &task.embedded {
            Some(bytes) => (bytes.len() as u64, bytes.clone()),
            None if request.cost_needs_head() && to_read >= SMALLEST_PROBED && cached.is_none() => {
                (to_read, task.core.source.head(path, HEAD_BYTES, &cx).await.unwrap_or_default())
            }
            None => (to_read, Bytes::default()),
        };
        let head = &head[..head.len().min(HEAD_BYTES)];
        let work = Work::weighed(to_read, request.cost(&FileInfo { path, size, head, cached }));
        let _ = task.file.set(facts);
        let expected = work.expected[Lane::Decode as usize];
        Weight { work, class: ClassKey::new(request.type_name(), path, expected, cached.is_some()) }
    }
}

impl State {
    pub fn first_rank(&mut self, kin: u32) -> Rank {
        let (last_kin, length) = self.streak;
        let before = if kin == last_kin { length } else { 0 };
        self.streak = (kin, before + 1);
        let is_sampled = before.is_multiple_of(SAMPLE_EVERY) || self.ready.len() < CROWD;
        if is_sampled { Rank::Scouting } else { Rank::Weighing }
    }

    pub fn take_weight(&mut self, id: SlotId, weight: Weight, took: Duration) {
        let class = self.pace.class_of(weight.class);
        let work = Work { class, weighing: took.as_nanos() as u64, ..weight.work };
        let [read, decode, upload] = work.expected;
        let cost = decode + upload + if weight.class.is_cached() { 0 } else { read };
        // Costliest first would leave the pace of the cheaper classes unknown for half the load.
        let is_trial = self.ready.len() >= LARGE_LOAD && self.pace.puts_on_trial(class, decode);
        let cost = if is_trial { cost.max(TRIAL_RANK_NS) } else { cost };
        let cost = Reverse(cost.try_into().unwrap_or(u32::MAX));
        self.update(id, |slot| {
            let is_dependency = matches!(slot.claims.last(), Some((Owner::Asset(_), _)));
            slot.work = work;
            if let Some(run) = &mut slot.run {
                run.rank = if is_dependency { Rank::Dependency(cost) } else { Rank::Fresh(cost) };
            }
        });
    }
}
