//! Memory for decoded bytes.

use std::ops::{Deref, DerefMut};

use memmap2::{MmapMut, MmapOptions};

use crate::Bytes;

/// From this size on, memory comes straight from the system.
const LARGE: usize = 64 << 10;

/// An allocator keeps what is freed for the thread that allocated it, so the next level, decoded on
/// other workers, would come on top of the last one. Mapped memory goes back at once.
/// It is also brought in with one call instead of a fault for each page.
///
/// Huge pages are not asked for: they halve the speed in a virtual machine that has been idle.
pub(super) enum Storage {
    Heap(Vec<u8>),
    Mapped(MmapMut),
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

    /// Its first `length` bytes, to be shared and no longer changed.
    pub fn into_bytes(self, length: usize) -> Bytes {
        match self {
            Self::Heap(bytes) => Bytes::of(bytes, length),
            Self::Mapped(bytes) => Bytes::of(bytes, length),
        }
    }
}

impl Deref for Storage {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Self::Heap(bytes) => bytes,
            Self::Mapped(bytes) => bytes,
        }
    }
}

impl DerefMut for Storage {
    fn deref_mut(&mut self) -> &mut [u8] {
        match self {
            Self::Heap(bytes) => bytes,
            Self::Mapped(bytes) => bytes,
        }
    }
}
