//! The cache's folder, which other processes may be using too. A file appears in it whole, by a
//! rename. Nothing is synced: checksums catch what a power cut leaves.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use bytemuck::Pod;
use tempfile::NamedTempFile;

use super::segment::versioned_checksum;

const NAME: &str = "greenroom-decoded";
const SEGMENT: &str = "segment";
const UNFINISHED: &str = "unfinished";
/// The first line is a convention that backup programs know.
const TAG: &str = "Signature: 8a477f597d28d172789f06886806bc55
# This is a cache of a game's decoded assets. It is safe to delete, and is rebuilt when needed.
";

pub(super) struct CacheFolder {
    path: PathBuf,
    pub max_bytes: u64,
}

impl CacheFolder {
    pub fn new(parent: &Path, max_bytes: u64) -> Self {
        Self { path: parent.join(NAME), max_bytes }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// In the order that they were written.
    pub fn segments(&self) -> Vec<PathBuf> {
        self.files_ending(SEGMENT)
    }

    /// A file that is deleted when it is dropped, and locked while its process lives.
    pub fn begin_file(&self) -> io::Result<NamedTempFile> {
        fs::create_dir_all(&self.path)?;
        let tag = self.path.join("CACHEDIR.TAG");
        if !tag.exists() {
            fs::write(tag, TAG)?;
        }
        let file = NamedTempFile::with_suffix_in(format!(".{UNFINISHED}"), &self.path)?;
        // Where there are no locks, nothing is taken for abandoned either.
        let _ = file.as_file().try_lock();
        Ok(file)
    }

    /// Makes room for a finished segment, and gives it a name that no file has had.
    pub fn publish(&self, file: NamedTempFile) -> io::Result<PathBuf> {
        self.evict_down_to(self.max_bytes.saturating_sub(file.as_file().metadata()?.len()));
        let now = SystemTime::now();
        let nanos = now.duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos();
        let random = file.path().file_name().unwrap_or_default().to_string_lossy();
        let path = self.path.join(format!("{nanos:020}{random}")).with_extension(SEGMENT);
        let _ = file.as_file().set_modified(now);
        file.persist(&path)?;
        Ok(path)
    }

    /// Deletes what killed processes left, and then the segments that were used longest ago.
    pub fn evict_down_to(&self, bytes: u64) {
        for path in self.files_ending(UNFINISHED) {
            // A writer locks its file before the first byte.
            let is_abandoned = |file: File| {
                file.metadata().is_ok_and(|it| it.len() > 0) && file.try_lock().is_ok()
            };
            if File::open(&path).is_ok_and(is_abandoned) {
                let _ = fs::remove_file(path);
            }
        }
        let describe = |path: PathBuf| {
            let metadata = path.metadata().ok()?;
            Some((metadata.modified().ok()?, metadata.len(), path))
        };
        let mut segments: Vec<_> = self.segments().into_iter().filter_map(describe).collect();
        segments.sort();
        let mut total: u64 = segments.iter().map(|(_, size, _)| size).sum();
        for (_, size, path) in segments {
            if total > bytes && (fs::remove_file(&path).is_ok() || !path.exists()) {
                total -= size;
            }
        }
    }

    /// Empty where the file is missing, damaged or of another version.
    pub fn read_table<T: Pod>(&self, name: &str) -> Vec<T> {
        let file = fs::read(self.path.join(name)).unwrap_or_default();
        let is_whole = |(checksum, rows): &(&[u8; 8], &[u8])| {
            versioned_checksum(rows).to_ne_bytes() == **checksum
        };
        let rows = file.split_first_chunk().filter(is_whole).map(|(_, rows)| rows);
        bytemuck::pod_collect_to_vec(rows.unwrap_or_default())
    }

    pub fn write_table<T: Pod>(&self, name: &str, rows: &[T]) -> io::Result<()> {
        let rows = bytemuck::cast_slice(rows);
        let mut file = self.begin_file()?;
        file.write_all(&[&versioned_checksum(rows).to_ne_bytes(), rows].concat())?;
        Ok(file.persist(self.path.join(name)).map(drop)?)
    }

    fn files_ending(&self, extension: &str) -> Vec<PathBuf> {
        let all = fs::read_dir(&self.path).into_iter().flatten().flatten().map(|file| file.path());
        let mut paths: Vec<_> =
            all.filter(|path| path.extension().is_some_and(|own| own == extension)).collect();
        paths.sort();
        paths
    }
}

/// A segment's time of modification is when it was last used.
pub(super) fn mark_as_used(segment: &Path) {
    let file = File::options().write(true).open(segment);
    let _ = file.and_then(|file| file.set_modified(SystemTime::now()));
}
