//! Maps a segment into memory. This is the project's only `unsafe`.
//!
//! Reading an entry into a buffer has to clear fresh pages and copy into them. Mapping does neither.
//! For 794 MB of textures, reading the segments alone took four times as long as the whole mapped load.

#![allow(unsafe_code)]

use std::fs::File;
use std::io;
use std::ops::Range;

use memmap2::Mmap;

pub(super) struct Mapping(Mmap);

impl Mapping {
    pub fn new(segment: &File) -> io::Result<Self> {
        // SAFETY: The bytes must not change while they are mapped. A segment is written under another
        // name, and from its rename on it is only read and deleted, which leaves a mapping whole.
        // `Cache` tells users not to change its files in place.
        unsafe { Mmap::map(segment) }.map(Self)
    }

    /// Brings `range` in with one call instead of many faults. It also turns a failing disk into an
    /// error, where a fault would end the process. Only Linux can do this.
    #[cfg(target_os = "linux")]
    pub fn bring_in(&self, range: Range<usize>) -> io::Result<()> {
        match self.0.advise_range(memmap2::Advice::PopulateRead, range.start, range.len()) {
            // A kernel older than 5.14 doesn't know the advice.
            Err(error) if error.kind() == io::ErrorKind::InvalidInput => Ok(()),
            result => result,
        }
    }

    #[cfg(not(target_os = "linux"))]
    pub fn bring_in(&self, _: Range<usize>) -> io::Result<()> {
        Ok(())
    }
}

impl AsRef<[u8]> for Mapping {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}
