use std::io::{self, Read};
use std::sync::Arc;

use sync_file::{Adapter, ReadAt, Size};
use zip::ZipArchive;
use zip::result::ZipError;

use super::PIECE;
use super::pack_directory::{Entry, PackDirectory, no_archive};
use crate::cache::{FileId, fingerprint};
use crate::{AssetPath, Bytes, ReadContext, Source, Stat};

type Archive = ZipArchive<Adapter<Arc<Storage>>>;

/// The files in a zip archive: stored, deflated or Deflate64, with or without zip64. Workers read
/// it side by side, and check each file against its checksum. Clones share the open archive.
///
/// A link, and an entry whose name is no valid [`AssetPath`], is left out with a warning. Of two
/// entries with one name, the later counts.
///
/// ```no_run
/// use greenroom_loader::{Loader, Pack};
///
/// let loader = Loader::new(Pack::open("assets.zip")?);
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Clone)]
pub struct Pack(Arc<Opened>);

struct Opened {
    archive: Archive,
    directory: PackDirectory,
    /// Differs whenever the archive does, where that can be known.
    version: Option<[u64; 2]>,
}

enum Storage {
    #[cfg(not(target_family = "wasm"))]
    File(sync_file::RandomAccessFile),
    Memory(Bytes),
}

impl Pack {
    /// Opens a file, and blocks while it reads the list of entries. The file stays open, and must
    /// not be changed in place meanwhile. A relative `path` is looked for in the working directory,
    /// and then beside the executable.
    ///
    /// # Errors
    /// Where it can't be read, or is no whole zip archive. The message names it.
    #[cfg(not(target_family = "wasm"))]
    pub fn open(path: impl AsRef<std::path::Path>) -> io::Result<Self> {
        use super::folder;
        use super::location::Location;

        let location = Location::find(path.as_ref().into());
        let (path, name) = (&location.path, location.path.display().to_string());
        if let Some(places) = location.places_tried() {
            return Err(io::Error::new(io::ErrorKind::NotFound, format!("{name}: {places}")));
        }
        let open = || {
            folder::plain_file(path)?;
            let file = sync_file::RandomAccessFile::open(path)?;
            let version = folder::version(path, path, &file.metadata()?).map(fingerprint);
            Self::new(name.clone(), Storage::File(file), version)
        };
        open().map_err(|error| io::Error::new(error.kind(), format!("{name}: {error}")))
    }

    /// An archive in memory, such as one from `include_bytes!`. It blocks for one pass over it.
    ///
    /// # Errors
    /// Where it is no whole zip archive.
    pub fn from_bytes(bytes: impl Into<Bytes>) -> io::Result<Self> {
        let bytes = bytes.into();
        let version = fingerprint(FileId::of_content(&bytes));
        Self::new("the pack".into(), Storage::Memory(bytes), Some(version))
    }

    /// The paths of its files, in order, without hidden ones.
    pub fn paths(&self) -> Vec<AssetPath> {
        let mut paths = self.0.directory.listed("", usize::MAX);
        paths.sort();
        paths
    }

    fn new(name: String, storage: Storage, version: Option<[u64; 2]>) -> io::Result<Self> {
        let mut archive = ZipArchive::new(Adapter::new(Arc::new(storage))).map_err(no_archive)?;
        let directory = PackDirectory::new(name, &mut archive)?;
        Ok(Self(Arc::new(Opened { archive, directory, version })))
    }

    fn with_reader<R>(
        &self,
        entry: &Entry,
        read: impl FnOnce(&mut dyn Read) -> io::Result<R>,
    ) -> io::Result<R> {
        let (mut archive, directory) = (self.0.archive.clone(), &self.0.directory);
        directory.check_readable(entry)?;
        let result = match archive.by_index(entry.index) {
            Ok(mut reader) => read(&mut reader),
            Err(ZipError::Io(error)) => Err(error),
            Err(error) => Err(io::Error::other(error.to_string())),
        };
        result.map_err(|error| match is_damage(&error) {
            true => directory.damaged(&error),
            false => error,
        })
    }
}

impl Source for Pack {
    async fn stat(&self, path: &AssetPath, cx: &ReadContext) -> io::Result<Stat> {
        let entry = self.0.directory.entry(path).ok_or(io::ErrorKind::NotFound)?;
        let stat = self.0.directory.stat(path, entry);
        let version = self.0.version.filter(|_| cx.wants_version());
        Ok(version.map_or(stat, |version| stat.with_version((version, entry.checksum))))
    }

    async fn head(&self, path: &AssetPath, length: usize, cx: &ReadContext) -> io::Result<Bytes> {
        let entry = self.0.directory.entry(path).ok_or(io::ErrorKind::NotFound)?;
        let mut head = vec![0; entry.size.min(length as u64) as usize];
        cx.blocking(|| self.with_reader(entry, |reader| reader.read_exact(&mut head)))?;
        Ok(head.into())
    }

    async fn read(&self, path: &AssetPath, cx: &ReadContext) -> io::Result<Bytes> {
        let directory = &self.0.directory;
        let entry = directory.entry(path).ok_or_else(|| directory.not_found(path))?;
        cx.limits().check_file(entry.size).map_err(io::Error::other)?;
        cx.blocking(|| self.with_reader(entry, |reader| read_whole(reader, entry.size, cx)))
    }

    async fn list(
        &self,
        folder: &str,
        depth: usize,
        _: &ReadContext,
    ) -> io::Result<Vec<AssetPath>> {
        Ok(self.0.directory.listed(folder, depth))
    }
}

/// Whether the data is to blame for an error in reading it, and not the system or a cancel.
pub(super) fn is_damage(error: &io::Error) -> bool {
    !matches!(error.kind(), io::ErrorKind::Interrupted | io::ErrorKind::OutOfMemory)
        && error.raw_os_error().is_none()
}

pub(super) fn read_whole(reader: &mut dyn Read, size: u64, cx: &ReadContext) -> io::Result<Bytes> {
    let mut read = WholeRead::new(size)?;
    while !read.advance(reader, cx)? {}
    Ok(read.finish())
}

/// Never takes more than the stated size, whatever the data inflates to.
pub(super) struct WholeRead {
    bytes: Vec<u8>,
    size: usize,
}

impl WholeRead {
    pub fn new(size: u64) -> io::Result<Self> {
        let size = usize::try_from(size).map_err(|_| io::ErrorKind::OutOfMemory)?;
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(size)?;
        Ok(Self { bytes, size })
    }

    /// Reads one piece, and returns whether that was the last.
    pub fn advance(&mut self, reader: &mut dyn Read, cx: &ReadContext) -> io::Result<bool> {
        let start = self.bytes.len();
        self.bytes.resize(self.size.min(start + PIECE as usize), 0);
        reader.read_exact(&mut self.bytes[start..])?;
        if self.bytes.len() < self.size {
            return cx.report_or_stop(self.bytes.len() as u64).map(|()| false);
        }
        // The checksum is compared on reaching the end.
        match reader.read(&mut [0])? {
            0 => Ok(true),
            _ => Err(io::Error::other("it is longer than the archive states")),
        }
    }

    pub fn finish(self) -> Bytes {
        self.bytes.into()
    }
}

impl ReadAt for Storage {
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        match self {
            #[cfg(not(target_family = "wasm"))]
            Self::File(file) => file.read_at(buffer, offset),
            Self::Memory(bytes) => bytes[..].read_at(buffer, offset),
        }
    }
}

impl Size for Storage {
    fn size(&self) -> io::Result<u64> {
        match self {
            #[cfg(not(target_family = "wasm"))]
            Self::File(file) => file.size(),
            Self::Memory(bytes) => Ok(bytes.len() as u64),
        }
    }
}
