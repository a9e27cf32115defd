//! Finds entries, and gives out their bytes once those are checked.

use std::fs::File;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use crossbeam_utils::CachePadded;
use foldhash::HashMap;
use parking_lot::RwLock;
use smallvec::SmallVec;

use super::folder::CacheFolder;
use super::forecasts::{ForecastKey, Forecasts};
use super::segment::{Record, read_records};
use super::writer::Writer;
use super::{Cache, FileId, SegmentFile};
use crate::Bytes;
use crate::engine::{Engine, Task, Work};

const COSTS_FILE: &str = "pace";
const FORECASTS_FILE: &str = "forecasts";

pub(crate) struct Store {
    folder: CacheFolder,
    writer: Writer,
    /// Read on first use, and so on a worker.
    index: OnceLock<CachePadded<RwLock<Index>>>,
}

/// It knows the segments that were there at the start, and those that this loader has written.
#[derive(Default)]
struct Index {
    segments: Vec<Segment>,
    /// By the short form of both of a record's ids, oldest first.
    places: HashMap<u64, SmallVec<[Place; 2]>>,
    forecasts: Forecasts,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Place {
    segment: u32,
    record: u32,
}

struct Segment {
    file: Arc<SegmentFile>,
    records: Vec<Record>,
}

/// An entry that has not been checked yet.
#[derive(Clone, Copy)]
pub(crate) struct Found {
    record: Record,
    place: Place,
}

impl Found {
    pub fn size(&self) -> u64 {
        self.record.length
    }

    pub(super) fn content_id(&self) -> FileId {
        self.record.label.content
    }

    pub(super) fn has_recipe(&self, recipe: u64) -> bool {
        self.record.label.recipe == recipe
    }
}

impl Store {
    pub fn new(cache: Cache) -> Option<Self> {
        let Some(parent) = cache.folder else {
            log::warn!("this user has no cache folder, so nothing is cached");
            return None;
        };
        Some(Self {
            folder: CacheFolder::new(&parent, cache.max_bytes),
            writer: Writer::default(),
            index: OnceLock::new(),
        })
    }

    /// Reads the index, unless that has been done.
    pub fn open(&self, engine: &Arc<Engine>) {
        self.index(engine);
    }

    pub(super) fn folder(&self) -> &CacheFolder {
        &self.folder
    }

    pub(super) fn writer(&self) -> &Writer {
        &self.writer
    }

    pub fn forecast(&self, engine: &Arc<Engine>, key: ForecastKey) -> Option<Work> {
        self.index(engine).read().forecasts.get(key)
    }

    /// Saves what this run has learned, for the next one's bar.
    pub(super) fn save_estimates(&self, engine: &Arc<Engine>) {
        let (mut index, (costs, forecasts)) = (self.index(engine).write(), engine.take_estimates());
        let news =
            forecasts.into_iter().filter(|(key, work)| index.forecasts.insert(*key, *work)).count();
        let rows = (news > 0).then(|| index.forecasts.rows());
        drop(index);
        // A cache that is only read still works, and has nothing to warn of.
        let _ = self.folder.write_table(COSTS_FILE, &costs);
        let _ = rows.map(|rows| self.folder.write_table(FORECASTS_FILE, &rows));
    }

    /// The newest entry for a file, whatever its recipe.
    pub fn find_any(&self, engine: &Arc<Engine>, id: Option<FileId>) -> Option<Found> {
        // Opening it also brings in what earlier runs learned, which any asset's weight needs.
        let index = self.index(engine);
        index.read().newest(id?, |_| true)
    }

    pub(super) fn find(&self, engine: &Arc<Engine>, id: FileId, recipe: u64) -> Option<Found> {
        self.index(engine).read().newest(id, |record| record.label.recipe == recipe)
    }

    /// Reads every byte. `None` where the entry is damaged or gone.
    pub(super) fn check(&self, task: &Task, found: &Found) -> Option<Bytes> {
        let Record { offset, length, .. } = found.record;
        let range = offset.try_into().ok()?..offset.checked_add(length)?.try_into().ok()?;
        task.blocking(|| {
            let file =
                self.index(&task.engine).read().segments[found.place.segment as usize].file.clone();
            file.entry(range).filter(|entry| found.record.vouches_for(entry))
        })
    }

    /// So that the entry is written again.
    pub(super) fn forget(&self, engine: &Arc<Engine>, found: &Found) {
        let mut index = self.index(engine).write();
        for id in [found.record.label.file, found.record.label.content] {
            index.places.entry(id.short()).or_default().retain(|place| *place != found.place);
        }
    }

    pub(super) fn add(&self, engine: &Arc<Engine>, path: PathBuf, records: Vec<Record>) {
        self.index(engine).write().add(path, records);
    }

    /// A segment that was opened hours ago may still be in use.
    pub(super) fn mark_open_segments(&self, engine: &Arc<Engine>) {
        self.index(engine).read().segments.iter().for_each(|segment| segment.file.mark_if_in_use());
    }

    fn index(&self, engine: &Arc<Engine>) -> &RwLock<Index> {
        self.index.get_or_init(|| {
            engine.inherit_costs(&self.folder.read_table(COSTS_FILE));
            let forecasts = Forecasts::of_rows(&self.folder.read_table(FORECASTS_FILE));
            let mut index = Index { forecasts, ..Index::default() };
            for path in self.folder.segments() {
                if let Some(records) = File::open(&path).ok().as_ref().and_then(read_records) {
                    index.add(path, records);
                }
            }
            RwLock::new(index).into()
        })
    }
}

impl Index {
    fn add(&mut self, path: PathBuf, records: Vec<Record>) {
        self.places.reserve(2 * records.len());
        for (record, Record { label, .. }) in (0..).zip(&records) {
            let place = Place { segment: self.segments.len() as u32, record };
            for id in [label.file, label.content] {
                self.places.entry(id.short()).or_default().push(place);
            }
        }
        self.segments.push(Segment { file: Arc::new(SegmentFile::new(path)), records });
    }

    fn newest(&self, id: FileId, fits: impl Fn(&Record) -> bool) -> Option<Found> {
        self.places.get(&id.short())?.iter().rev().find_map(|&place| {
            let record = self.segments[place.segment as usize].records[place.record as usize];
            let is_same_file = record.label.file == id || record.label.content == id;
            (is_same_file && fits(&record)).then_some(Found { record, place })
        })
    }
}
