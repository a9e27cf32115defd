//! Reads a segment's entries on Windows. It can't delete a file that is mapped, so a mapping would
//! keep the cache from being cleared, or evicted from, for as long as an asset lives.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Once;

use super::folder::mark_as_used;
use crate::Bytes;
use crate::formats::storage::Storage;

pub(super) struct SegmentFile {
    path: PathBuf,
    first_use: Once,
}

impl SegmentFile {
    pub fn new(path: PathBuf) -> Self {
        Self { path, first_use: Once::new() }
    }

    /// `None` where the file is gone or too short.
    pub fn entry(&self, range: Range<usize>) -> Option<Bytes> {
        let mut file = File::open(&self.path).ok()?;
        if file.metadata().ok()?.len() < range.end as u64 {
            return None;
        }
        self.first_use.call_once(|| mark_as_used(&self.path));
        let mut entry = Storage::zeroed(range.len());
        file.seek(SeekFrom::Start(range.start as u64)).ok()?;
        file.read_exact(&mut entry).ok()?;
        Some(entry.into_bytes(range.len()))
    }

    /// A copy doesn't know when its asset is let go, so any segment that this run has read counts.
    pub fn mark_if_in_use(&self) {
        if self.first_use.is_completed() {
            mark_as_used(&self.path);
        }
    }
}
