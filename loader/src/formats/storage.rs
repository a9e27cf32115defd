//! Memory for decoded bytes.

use std::ops::{Deref, DerefMut};

use memmap2::{MmapMut, MmapOptions};

/// From this size on, memory comes straight from the system.
const LARGE: usize = 256 << 10;

/// An allocator keeps what is freed for the thread that allocated it, so the next level, decoded on
/// other workers, would come on top of the last one. Mapped memory goes back at once.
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

impl Clone for Storage {
    fn clone(&self) -> Self {
        let mut copy = Self::zeroed(self.len());
        copy.copy_from_slice(self);
        copy
    }
}

impl PartialEq for Storage {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

impl Eq for Storage {}
