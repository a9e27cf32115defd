//! What entries are found by.

use std::hash::{Hash, Hasher};

use bytemuck::{Pod, Zeroable};
use smallvec::SmallVec;
use twox_hash::XxHash3_128;

use crate::{AssetPath, Stat};

/// Tells one file's content from any other: by what its source says of it, or by the content itself.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Pod, Zeroable)]
#[repr(transparent)]
pub(crate) struct FileId([u64; 2]);

impl FileId {
    pub fn of(path: &AssetPath, stat: Stat) -> Option<Self> {
        Some(Self(fingerprint((path, stat.size(), stat.version?))))
    }

    pub fn of_content(bytes: &[u8]) -> Self {
        Self(bytemuck::cast(XxHash3_128::oneshot_with_seed(1, bytes)))
    }

    pub fn of_value(value: impl Hash) -> Self {
        Self(fingerprint(value))
    }

    pub fn short(self) -> u64 {
        self.0[0]
    }
}

/// A hash that is the same in every run. Another compiler may give another, which only costs a miss.
pub(crate) fn fingerprint(value: impl Hash) -> [u64; 2] {
    let mut input = Input(SmallVec::new());
    value.hash(&mut input);
    bytemuck::cast(XxHash3_128::oneshot(&input.0))
}

/// The streaming form of the hash would allocate.
struct Input(SmallVec<[u8; 256]>);

impl Hasher for Input {
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    fn finish(&self) -> u64 {
        XxHash3_128::oneshot(&self.0) as u64
    }
}
