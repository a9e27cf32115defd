use std::hash::Hash;

use crate::cache::fingerprint;

/// What a [`Source`](crate::Source) knows of a file without reading it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Stat {
    size: u64,
    pub(crate) version: Option<[u64; 2]>,
    /// The size of the files that it names, where a pack's index says.
    pub(crate) dependency_bytes: Option<u64>,
}

impl Stat {
    /// A file of `size` bytes.
    pub fn new(size: u64) -> Self {
        Self { size, version: None, dependency_bytes: None }
    }

    /// Adds a value that differs whenever the file's content does, such as a checksum or an ETag.
    /// The [cache](crate::Cache) then needn't read the file to know it.
    #[must_use]
    pub fn with_version(self, version: impl Hash) -> Self {
        Self { version: Some(fingerprint(version)), ..self }
    }

    pub(crate) fn with_dependency_bytes(self, dependency_bytes: Option<u64>) -> Self {
        Self { dependency_bytes, ..self }
    }

    /// In bytes.
    pub fn size(self) -> u64 {
        self.size
    }
}
