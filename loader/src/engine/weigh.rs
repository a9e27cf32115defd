//! An asset's first job, which finds out what it will cost. All of one priority are weighed before
//! any is loaded.

use std::cmp::Reverse;
use std::hash::BuildHasher;
use std::sync::Arc;

use super::Task;
use super::priority_queue::Rank;
use super::progress::{ClassKey, DependencyHint, Step, Weight, Work};
use crate::cache::{FileId, ForecastKey, Found};
use crate::{Bytes, FileInfo, Stat, io};

const HEAD_BYTES: usize = 256;
/// For a smaller file, looking at its head would take a good part of loading it.
const SMALLEST_PROBED: u64 = 4096;
/// Up to this size and expected time, waiting for the disk would be most of an asset's load.
const LARGEST_SMALL: Work = Work([128 << 10, 100_000, u64::MAX]);
/// A larger file is unlikely to name others, and would keep the bar waiting if it went first.
const LARGEST_DISCOVERY_BYTES: u64 = 1 << 20;
/// A trial goes ahead of all but the jobs that are long enough to decide when a load ends.
const TRIAL_RANK_NS: u64 = 200_000_000;

#[derive(Default)]
pub(crate) struct FileFacts {
    pub size: Option<u64>,
    /// Where there is a cache, and the file can be told apart without a read.
    pub id: Option<FileId>,
    /// Its entry, where the cache seems to have one.
    pub cached: Option<Box<Found>>,
}

/// Where a task goes among those of its rank.
#[derive(Clone, Copy)]
pub(super) enum Order {
    /// Early, so that the bar learns the pace of its class.
    Trial,
    CostliestFirst,
    /// Last, as listed. Neighbours in a list are neighbours in memory, which counts with small tasks.
    AsListed,
}

impl Weight {
    pub(super) fn is_small(&self) -> bool {
        self.work.less(LARGEST_SMALL).is_zero()
    }

    pub(super) fn rank(&self, task: &Task, is_dependency: bool, order: Order) -> Rank {
        let Work([read, decode, upload]) = self.work;
        let cost = decode + upload + if self.class.is_cached() { 0 } else { read };
        let cost = match order {
            Order::Trial => cost.max(TRIAL_RANK_NS),
            Order::CostliestFirst => cost,
            Order::AsListed => 0,
        };
        let cost = Reverse(cost.try_into().unwrap_or(u32::MAX));
        match self.beneath {
            _ if task.embedded.is_some() => Rank::Part(cost),
            Some(_) if read <= LARGEST_DISCOVERY_BYTES => Rank::Discovery(cost),
            _ if is_dependency => Rank::Dependency(cost),
            _ => Rank::Fresh(cost),
        }
    }
}

impl Task {
    pub(super) async fn weigh(self: Arc<Self>) -> Weight {
        let (request, path, cache) = (&self.entry.request, self.path(), self.engine.cache());
        self.input_log().inspect(|log| log.begin_attempt());
        let stat = match self.embedded.is_none() && request.has_file() {
            // A file that can't be measured fails when it is read, with the better message.
            true => io::stat(&self, path).await.ok(),
            false => None,
        };
        let stated = stat.map(Stat::size);
        let id = self.entry.part.or_else(|| FileId::of(path, stat?));
        let found = cache
            .filter(|_| request.as_dry_run().is_none())
            .and_then(|cache| cache.find_any(&self.engine, id));
        let cached = found.as_ref().map(Found::size);
        let to_read = stated.unwrap_or(0);
        let (size, head) = match &self.embedded {
            Some(bytes) => (bytes.len() as u64, bytes.clone()),
            None if request.cost_needs_head() && to_read >= SMALLEST_PROBED && cached.is_none() => {
                (to_read, io::head(&self, HEAD_BYTES).await.unwrap_or_default())
            }
            None => (to_read, Bytes::default()),
        };
        let cost = request.cost(&FileInfo {
            path,
            size,
            head: &head[..head.len().min(HEAD_BYTES)],
            cached,
        });
        let _ = self.file.set(FileFacts { size: stated, id, cached: found.map(Box::new) });

        let beneath = (cost.dependency_bytes != Some(0)).then(|| DependencyHint {
            kind: foldhash::quality::FixedState::default().hash_one(request.type_name()) as u32,
            // A switch has listed the dependencies that it changes, and the others are loaded.
            forecast: (self.entry.open_mark().map(|_| Work::default()))
                .or_else(|| cache?.forecast(&self.engine, self.forecast_key()))
                .or_else(|| {
                    stat.and_then(|it| it.dependency_bytes)
                        .or(cost.dependency_bytes)
                        .map(Work::of_files)
                }),
        });
        let is_wanted = request.as_dry_run().map_or(cached.is_none(), |it| !it.is_measuring());
        if is_wanted && self.engine.config().limits.check_file(to_read).is_ok() {
            self.start_download(beneath.is_some());
        }
        let work = Work::of_asset(to_read, cost);
        let class = ClassKey::new(request.type_name(), path, work[Step::Decode], cached.is_some());
        Weight { work, class, beneath }
    }

    pub(super) fn forecast_key(&self) -> ForecastKey {
        ForecastKey::new(self.entry.request.type_name(), self.path(), self.file_size())
    }
}
