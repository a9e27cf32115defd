use std::fs::{self, File, Metadata};
use std::hash::Hash;
use std::io::ErrorKind::{NotADirectory, NotFound};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use crate::{AssetPath, Bytes, ReadContext, Source, Stat};

/// A large file is read in pieces, to report progress and notice a cancel.
const PIECE: u64 = 256 << 10;
const SMALL: u64 = 16 << 10;
/// How long a file system's clock can stand still: one that counts fractions of a second, and FAT's.
const FINE_TICK: Duration = Duration::from_millis(20);
const COARSE_TICK: Duration = Duration::from_secs(2);

/// The files under a folder on disk. It follows the links that are in it.
#[derive(Debug, Clone)]
pub struct Folder {
    root: PathBuf,
}

impl Folder {
    /// A relative `root` is relative to the working directory.
    pub fn new(root: impl Into<PathBuf>) -> Self {
        Self { root: root.into() }
    }

    fn read_file(&self, path: &AssetPath, cx: &ReadContext) -> io::Result<Vec<u8>> {
        // Weighing has just found it to be a plain file.
        let stated = cx.task().file_size().filter(|_| path == cx.task().request.path());
        let path = self.join(path);
        let size = stated.map_or_else(|| plain_file(&path).map(|metadata| metadata.len()), Ok)?;
        let mut file = File::open(path)?;
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(size as usize + 1)?;
        if size < SMALL {
            // Getting the stated size where there was room for more spares the call that finds the end.
            bytes.resize(size as usize + 1, 0);
            let length = file.read(&mut bytes)?;
            bytes.truncate(length);
            if length as u64 == size {
                return Ok(bytes);
            }
        }
        while (&file).take(PIECE).read_to_end(&mut bytes)? as u64 == PIECE {
            if cx.is_cancelled() {
                return Err(io::ErrorKind::Interrupted.into());
            }
            cx.report(bytes.len() as u64);
        }
        Ok(bytes)
    }

    /// `Path::join` would allocate twice.
    fn join(&self, path: &AssetPath) -> PathBuf {
        let mut whole =
            PathBuf::with_capacity(self.root.as_os_str().len() + 1 + path.as_str().len());
        whole.extend([self.root.as_path(), Path::new(path.as_str())]);
        whole
    }

    fn not_found(&self, path: &AssetPath) -> io::Error {
        let root = std::path::absolute(&self.root).unwrap_or_else(|_| self.root.clone());
        super::not_found(
            &format!(" under {}", root.display()),
            self.other_spelling(path).as_deref(),
        )
    }

    /// The path of a file that differs from `path` in letter case alone, unless that one is there.
    fn other_spelling(&self, path: &AssetPath) -> Option<String> {
        let mut found = Vec::new();
        for wanted in path.as_str().split('/') {
            let entries = fs::read_dir(self.root.join(".").join(found.join("/"))).ok()?;
            let names = entries.filter_map(|entry| entry.ok()?.file_name().into_string().ok());
            let lower = wanted.to_lowercase();
            found.push(
                names
                    .filter(|name| name.to_lowercase() == lower)
                    .max_by_key(|name| name == wanted)?,
            );
        }
        Some(found.join("/")).filter(|spelling| spelling != path.as_str())
    }
}

impl Source for Folder {
    async fn stat(&self, path: &AssetPath, cx: &ReadContext) -> io::Result<Stat> {
        let file = cx.blocking(|| plain_file(&self.join(path)))?;
        let (stat, version) =
            (Stat::new(file.len()), cx.wants_version().then(|| version(&self.root, &file)));
        Ok(version.flatten().map_or(stat, |version| stat.with_version(version)))
    }

    async fn head(&self, path: &AssetPath, length: usize, cx: &ReadContext) -> io::Result<Bytes> {
        let mut head = vec![0; length];
        let read = cx.blocking(|| File::open(self.join(path))?.read(&mut head))?;
        head.truncate(read);
        Ok(head.into())
    }

    async fn read(&self, path: &AssetPath, cx: &ReadContext) -> io::Result<Bytes> {
        let read = || match self.read_file(path, cx) {
            Err(error) if matches!(error.kind(), NotFound | NotADirectory) => {
                Err(self.not_found(path))
            }
            // These systems ignore case, and a game that relied on that would break on the others.
            Ok(_)
                if cfg!(any(windows, target_os = "macos"))
                    && self.other_spelling(path).is_some() =>
            {
                Err(self.not_found(path))
            }
            result => result.map(Bytes::from),
        };
        cx.blocking(read)
    }
}

/// Opening a pipe would block, and a device may never end.
fn plain_file(path: &Path) -> io::Result<Metadata> {
    match fs::metadata(path)? {
        metadata if metadata.is_file() => Ok(metadata),
        metadata if metadata.is_dir() => Err(io::Error::other("it is a folder, not a file")),
        _ => Err(io::Error::other("it is not a plain file")),
    }
}

/// None for a file so new that another write could leave its times as they are.
fn version(root: &Path, file: &Metadata) -> Option<impl Hash> {
    let modified = file.modified().ok()?.duration_since(UNIX_EPOCH).ok()?;
    // The time of the last change to an inode can't be set back, and a replaced file has a new inode.
    #[cfg(unix)]
    let (changed, identity) = {
        use std::os::unix::fs::MetadataExt;
        let changed = Duration::new(file.ctime().try_into().ok()?, file.ctime_nsec() as u32);
        (changed, (root.as_os_str(), file.ino()))
    };
    #[cfg(not(unix))]
    let (changed, identity) = (modified, (std::path::absolute(root).ok()?, file.created().ok()));

    let tick = if changed.subsec_nanos() == 0 { COARSE_TICK } else { FINE_TICK };
    let now = SystemTime::now().duration_since(UNIX_EPOCH).ok()?;
    (now.abs_diff(changed) > tick).then_some((modified, changed, identity))
}
