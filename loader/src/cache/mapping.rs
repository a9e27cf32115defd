//! Maps a segment into memory, which needs `unsafe`.
//!
//! Reading an entry into a buffer has to clear fresh pages and copy into them. Mapping does neither.
//! For 794 MB of textures, reading the segments alone took four times as long as the whole mapped load.

#![allow(unsafe_code)]

use std::fs::File;
use std::io;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::{Arc, Weak};

use memmap2::Mmap;
use parking_lot::Mutex;

use super::folder::mark_as_used;
use crate::Bytes;

/// A smaller entry is likely to lie on pages that came in with its neighbours.
const WORTH_A_CALL: usize = 32 << 10;

pub(super) struct SegmentFile {
    path: PathBuf,
    /// Mapped while any of its entries is in use.
    mapping: Mutex<Weak<Mapping>>,
}

struct Mapping(Mmap);

impl SegmentFile {
    pub fn new(path: PathBuf) -> Self {
        Self { path, mapping: Mutex::default() }
    }

    /// `None` where the file is gone or too short.
    pub fn entry(&self, range: Range<usize>) -> Option<Bytes> {
        let mapping = self.map()?;
        if range.len() >= WORTH_A_CALL {
            mapping.0.get(range.clone())?;
            mapping.bring_in(range.clone()).ok()?;
        }
        Bytes::within(mapping, range)
    }

    pub fn mark_if_in_use(&self) {
        if self.mapping.lock().strong_count() > 0 {
            mark_as_used(&self.path);
        }
    }

    fn map(&self) -> Option<Arc<Mapping>> {
        let mut known = self.mapping.lock();
        known.upgrade().or_else(|| {
            let mapping = Arc::new(Mapping::new(&File::open(&self.path).ok()?).ok()?);
            mark_as_used(&self.path);
            *known = Arc::downgrade(&mapping);
            Some(mapping)
        })
    }
}

impl Mapping {
    fn new(segment: &File) -> io::Result<Self> {
        // SAFETY: The bytes must not change while they are mapped. A segment is written under another
        // name, and from its rename on it is only read and deleted, which leaves a mapping whole.
        // `Cache` tells users not to change its files in place.
        unsafe { Mmap::map(segment) }.map(Self)
    }

    /// Brings `range` in with one call instead of many faults. It also turns a failing disk into an
    /// error, where a fault would end the process. Only Linux can do this.
    #[cfg(target_os = "linux")]
    fn bring_in(&self, range: Range<usize>) -> io::Result<()> {
        match self.0.advise_range(memmap2::Advice::PopulateRead, range.start, range.len()) {
            // A kernel older than 5.14 doesn't know the advice.
            Err(error) if error.kind() == io::ErrorKind::InvalidInput => Ok(()),
            result => result,
        }
    }

    #[cfg(not(target_os = "linux"))]
    fn bring_in(&self, _: Range<usize>) -> io::Result<()> {
        Ok(())
    }
}

impl AsRef<[u8]> for Mapping {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}
