use std::fs::{self, File};
use std::io::ErrorKind::{NotADirectory, NotFound};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use crate::{AssetPath, Bytes, ReadContext, Source};

/// A large file is read in pieces, to report progress and notice a cancel.
const PIECE: u64 = 256 << 10;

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
        let path = self.root.join(path.as_str());
        let size = plain_file_size(&path)?;
        let file = File::open(path)?;
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(size as usize)?;
        while (&file).take(PIECE).read_to_end(&mut bytes)? as u64 == PIECE {
            if cx.is_cancelled() {
                return Err(io::ErrorKind::Interrupted.into());
            }
            cx.report(bytes.len() as u64);
        }
        Ok(bytes)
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
    async fn size(&self, path: &AssetPath, cx: &ReadContext) -> io::Result<u64> {
        cx.blocking(|| plain_file_size(&self.root.join(path.as_str())))
    }

    async fn head(&self, path: &AssetPath, length: usize, cx: &ReadContext) -> io::Result<Bytes> {
        let mut head = vec![0; length];
        let read = cx.blocking(|| File::open(self.root.join(path.as_str()))?.read(&mut head))?;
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
fn plain_file_size(path: &Path) -> io::Result<u64> {
    match fs::metadata(path)? {
        metadata if metadata.is_file() => Ok(metadata.len()),
        metadata if metadata.is_dir() => Err(io::Error::other("it is a folder, not a file")),
        _ => Err(io::Error::other("it is not a plain file")),
    }
}
