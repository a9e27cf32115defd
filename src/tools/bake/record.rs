//! What a pack remembers of its bake, so that the next one does only what has changed. No game reads it.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use twox_hash::XxHash3_128;
use zip::ZipArchive;

use super::BakedPicture;

pub const PATH: &str = ".greenroom/baked.json";
/// Raise this when the same file would be baked differently.
const REVISION: u32 = 1;

/// By a hash of all that went into each file.
pub type Record = BTreeMap<String, FileRecord>;

#[derive(Clone, Serialize, Deserialize)]
pub struct FileRecord {
    /// The entry with its new bytes, and their hash. `None` where it was packed as it is.
    pub entry: Option<(String, String)>,
    /// Each with its number inside the file.
    pub pictures: Vec<(Option<usize>, BakedPicture)>,
}

/// The pack that is being replaced.
pub struct EarlierPack {
    record: Record,
    archive: Mutex<ZipArchive<File>>,
}

impl EarlierPack {
    /// `None` where there is none, or it has no record that this release can read.
    pub fn open(path: &Path) -> Option<Self> {
        let mut archive = ZipArchive::new(File::open(path).ok()?).ok()?;
        let record = serde_json::from_slice(&read(&mut archive, PATH)?).ok()?;
        Some(Self { record, archive: archive.into() })
    }

    /// What came of the same input before, where that is still whole.
    pub fn find(&self, key: &str) -> Option<(Option<Vec<u8>>, &FileRecord)> {
        let record = self.record.get(key)?;
        let Some((entry, expected)) = &record.entry else { return Some((None, record)) };
        let bytes = read(&mut self.archive.lock(), entry)?;
        (hash(&bytes) == *expected).then_some((Some(bytes), record))
    }
}

/// For a file, and all that says how it is used.
pub fn key(file: &[u8], usage: &impl std::fmt::Debug) -> String {
    hash(format!("{} {REVISION} {} {usage:?}", env!("CARGO_PKG_VERSION"), hash(file)).as_bytes())
}

pub fn hash(bytes: &[u8]) -> String {
    format!("{:032x}", XxHash3_128::oneshot(bytes))
}

fn read(archive: &mut ZipArchive<File>, entry: &str) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    archive.by_name(entry).ok()?.read_to_end(&mut bytes).ok()?;
    Some(bytes)
}
