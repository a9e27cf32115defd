use std::collections::HashMap;
use std::io;
use std::sync::{Arc, OnceLock};

use parking_lot::RwLock;

use super::near_misses::NearMisses;
use super::{is_listed, not_found};
use crate::cache::FileId;
use crate::{AssetPath, Bytes, ReadContext, Source, Stat};

/// Files held in memory, such as those from `include_bytes!`. Clones share the files.
#[derive(Debug, Clone, Default)]
pub struct Memory(Arc<RwLock<Files>>);

#[derive(Debug, Default)]
struct Files {
    by_path: HashMap<AssetPath, Bytes>,
    /// Made when a file is missed, and good until the next change.
    near_misses: OnceLock<NearMisses>,
}

impl Files {
    fn change(&mut self) -> &mut HashMap<AssetPath, Bytes> {
        self.near_misses.take();
        &mut self.by_path
    }
}

impl Memory {
    /// No files yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Like [`insert`](Self::insert), for chaining.
    #[must_use]
    pub fn with(self, path: impl AsRef<str>, bytes: impl Into<Bytes>) -> Self {
        self.insert(path, bytes);
        self
    }

    /// Adds or replaces a file.
    ///
    /// # Panics
    /// Where `path` is not a valid [`AssetPath`].
    pub fn insert(&self, path: impl AsRef<str>, bytes: impl Into<Bytes>) {
        let path = path.as_ref();
        let path = AssetPath::new(path).unwrap_or_else(|error| panic!("{path:?}: {error}"));
        self.0.write().change().insert(path, bytes.into());
    }

    /// Takes a file away, and gives it if it was there.
    pub fn remove(&self, path: impl AsRef<str>) -> Option<Bytes> {
        self.0.write().change().remove(&AssetPath::new(path.as_ref()).ok()?)
    }

    fn file(&self, path: &AssetPath) -> io::Result<Bytes> {
        self.0.read().by_path.get(path).cloned().ok_or(io::ErrorKind::NotFound.into())
    }
}

impl Source for Memory {
    async fn stat(&self, path: &AssetPath, cx: &ReadContext) -> io::Result<Stat> {
        let file = self.file(path)?;
        let stat = Stat::new(file.len() as u64);
        Ok(if cx.wants_version() { stat.with_version(FileId::of_content(&file)) } else { stat })
    }

    async fn head(&self, path: &AssetPath, length: usize, _: &ReadContext) -> io::Result<Bytes> {
        let file = self.file(path)?;
        Ok(file.slice(0..length).unwrap_or(file))
    }

    async fn read(&self, path: &AssetPath, _: &ReadContext) -> io::Result<Bytes> {
        self.file(path).map_err(|_| {
            let files = self.0.read();
            let near = files.near_misses.get_or_init(|| NearMisses::among(files.by_path.keys()));
            not_found(" in memory", near.other_spelling(path))
        })
    }

    async fn list(
        &self,
        folder: &str,
        depth: usize,
        _: &ReadContext,
    ) -> io::Result<Vec<AssetPath>> {
        Ok(self
            .0
            .read()
            .by_path
            .keys()
            .filter(|path| is_listed(path, folder, depth))
            .cloned()
            .collect())
    }
}
