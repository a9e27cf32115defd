//! Memory for decoded bytes.

use std::ops::{Deref, DerefMut, Range};
use std::sync::Arc;

use memmap2::{MmapMut, MmapOptions};

use super::buffer_pool::{BufferPool, Pooled};
use crate::Bytes;

/// From this size on, memory comes straight from the system.
const LARGE: usize = 64 << 10;

/// An allocator keeps what is freed for the thread that allocated it, so the next level, decoded on
/// other workers, would come on top of the last one. Mapped memory goes back at once.
/// It is also brought in with one call instead of a fault for each page.
///
/// Huge pages are not asked for: they halve the speed in a virtual machine that has been idle.
pub(crate) enum Storage {
    Heap(Vec<u8>),
    Mapped(MmapMut),
    Pooled(Pooled),
}

impl Storage {
    pub fn zeroed(length: usize) -> Self {
        let mapped =
            (length >= LARGE).then(|| MmapOptions::new().len(length).populate().map_anon());
        match mapped {
            Some(Ok(memory)) => Self::Mapped(memory),
            _ => Self::Heap(vec![0; length]),
        }
    }

    /// Like `zeroed`, but its pages are brought in only as they are [asked for](Self::bring_in) or used.
    pub fn lazy(length: usize) -> Self {
        let mapped = (length >= LARGE).then(|| MmapMut::map_anon(length).ok()).flatten();
        mapped.map_or_else(|| Self::zeroed(length), Self::Mapped)
    }

    /// At least `length` bytes that may be left over from another picture, or else those from `fresh`.
    pub fn from_pool(pool: &Arc<BufferPool>, length: usize, fresh: fn(usize) -> Self) -> Self {
        // Pictures of one size then fit each other's buffers, whatever room their decoders need.
        let rounded = || length.next_multiple_of(LARGE) + LARGE;
        match (length >= LARGE).then(|| pool.take(length)) {
            None => fresh(length),
            Some(Some(used)) => Self::Pooled(used),
            Some(None) => match fresh(rounded()) {
                Self::Mapped(memory) => Self::Pooled(pool.adopt(memory)),
                other => other,
            },
        }
    }

    /// Gives a part that is about to be written. Linux brings its pages in with one call.
    pub fn bring_in(&mut self, range: Range<usize>) -> &mut [u8] {
        #[cfg(target_os = "linux")]
        if let Self::Mapped(memory) = self {
            let _ = memory.advise_range(memmap2::Advice::PopulateWrite, range.start, range.len());
        }
        &mut self[range]
    }

    /// Its first `length` bytes, to be shared and no longer changed.
    pub fn into_bytes(self, length: usize) -> Bytes {
        match self {
            Self::Heap(bytes) => Bytes::of(bytes, length),
            Self::Mapped(bytes) => Bytes::of(bytes, length),
            Self::Pooled(bytes) => Bytes::of(bytes, length),
        }
    }
}

/// Bytes whose final length is only estimated.
pub(super) struct Growing {
    storage: Storage,
    length: usize,
}

impl Growing {
    /// The estimate may be a damaged header's, so its pages are brought in only as they are needed.
    pub fn expecting(length: usize) -> Self {
        Self { storage: Storage::lazy(length), length: 0 }
    }

    pub fn extend(&mut self, bytes: &[u8]) {
        let end = self.length + bytes.len();
        if end > self.storage.len() {
            self.move_to(2 * end);
        }
        self.storage.bring_in(self.length..end).copy_from_slice(bytes);
        self.length = end;
    }

    pub fn finish(mut self) -> Bytes {
        // Only a mapping's unused end costs nothing.
        if matches!(&self.storage, Storage::Heap(bytes) if bytes.len() > self.length) {
            self.move_to(self.length);
        }
        self.storage.into_bytes(self.length)
    }

    fn move_to(&mut self, capacity: usize) {
        let old = std::mem::replace(self, Self::expecting(capacity));
        self.extend(&old.storage[..old.length]);
    }
}

impl Deref for Storage {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Self::Heap(bytes) => bytes,
            Self::Mapped(bytes) => bytes,
            Self::Pooled(bytes) => bytes,
        }
    }
}

impl DerefMut for Storage {
    fn deref_mut(&mut self) -> &mut [u8] {
        match self {
            Self::Heap(bytes) => bytes,
            Self::Mapped(bytes) => bytes,
            Self::Pooled(bytes) => bytes,
        }
    }
}
