//! What each asset's dependencies cost in earlier runs, so that the bar knows before the asset is read.

use bytemuck::{Pod, Zeroable};
use foldhash::HashMap;

use super::fingerprint;
use crate::AssetPath;
use crate::engine::Work;

/// Past this many, those that were not seen in this run go first. The file is then 2 MB.
const MOST: usize = 1 << 16;

/// An edit that changes a file's size makes it another.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Pod, Zeroable)]
#[repr(transparent)]
pub(crate) struct ForecastKey(u64);

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Row {
    key: ForecastKey,
    work: Work,
}

#[derive(Default)]
pub(super) struct Forecasts {
    earlier: HashMap<ForecastKey, Work>,
    this_run: HashMap<ForecastKey, Work>,
}

impl ForecastKey {
    pub fn new(type_name: &str, path: &AssetPath, size: Option<u64>) -> Self {
        Self(fingerprint((type_name, path, size))[0])
    }
}

impl Forecasts {
    pub fn of_rows(rows: &[Row]) -> Self {
        Self { earlier: rows.iter().map(|row| (row.key, row.work)).collect(), ..Self::default() }
    }

    pub fn get(&self, key: ForecastKey) -> Option<Work> {
        self.this_run.get(&key).or(self.earlier.get(&key)).copied()
    }

    /// Returns whether that is news.
    pub fn insert(&mut self, key: ForecastKey, work: Work) -> bool {
        let before = self.get(key);
        self.earlier.remove(&key);
        self.this_run.insert(key, work);
        before != Some(work)
    }

    pub fn rows(&self) -> Vec<Row> {
        let all = self.this_run.iter().chain(&self.earlier).take(MOST);
        all.map(|(key, work)| Row { key: *key, work: *work }).collect()
    }
}
