use std::io::{self, Read};
use std::path::Path;
use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
use sync_file::{Adapter, RandomAccessFile, ReadAt, Size};
use zip::result::ZipError;
use zip::{CompressionMethod, ZipArchive};

use super::location::Location;
use super::near_misses::NearMisses;
use super::pack_index::{self, LARGEST_INDEX, PACK_INDEX};
use super::{PIECE, folder, is_listed, not_found};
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
    name: String,
    archive: Archive,
    entries: HashMap<AssetPath, Entry>,
    dependency_bytes: HashMap<AssetPath, u64>,
    /// The first name that is not UTF-8, as it reads in the code page of DOS.
    legacy_name: Option<String>,
    /// Made when the first file is missed.
    near_misses: OnceLock<NearMisses>,
    /// Differs whenever the archive does, where that can be known.
    version: Option<[u64; 2]>,
}

#[derive(Clone, Copy)]
struct Entry {
    index: usize,
    size: u64,
    checksum: u32,
}

enum Storage {
    File(RandomAccessFile),
    Memory(Bytes),
}

impl Pack {
    /// Opens a file, and blocks while it reads the list of entries. The file stays open, and must
    /// not be changed in place meanwhile. A relative `path` is looked for in the working directory,
    /// and then beside the executable.
    ///
    /// # Errors
    /// Where it can't be read, or is no whole zip archive. The message names it.
    pub fn open(path: impl AsRef<Path>) -> io::Result<Self> {
        let location = Location::find(path.as_ref().into());
        let (path, name) = (&location.path, location.path.display().to_string());
        if let Some(places) = location.places_tried() {
            return Err(io::Error::new(io::ErrorKind::NotFound, format!("{name}: {places}")));
        }
        let open = || {
            folder::plain_file(path)?;
            let file = RandomAccessFile::open(path)?;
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
        let mut paths = self.listed("", usize::MAX);
        paths.sort();
        paths
    }

    fn new(name: String, storage: Storage, version: Option<[u64; 2]>) -> io::Result<Self> {
        let archive = ZipArchive::new(Adapter::new(Arc::new(storage))).map_err(|error| {
            invalid(format!("it is no zip archive, or one that is cut short or damaged ({error})"))
        })?;
        let (mut entries, mut legacy_name) = (HashMap::<AssetPath, _>::default(), None);
        for index in 0..archive.len() {
            let entry = archive.by_index_data(index)?;
            let (own_name, size, checksum) = (entry.name()?, entry.size(), entry.crc32());
            if legacy_name.is_none() && str::from_utf8(entry.name_raw()).is_err() {
                legacy_name = Some(own_name.to_string());
            }
            match AssetPath::new(&own_name) {
                _ if entry.is_dir() => {}
                _ if entry.is_symlink() => log::warn!("{name}: {own_name:?} is a link; left out"),
                Ok(path) => {
                    if entries
                        .remove_entry(&path)
                        .is_some_and(|(old, _)| old.as_str() != path.as_str())
                    {
                        log::warn!(
                            "{name}: {path} is there in two Unicode compositions; the later counts"
                        );
                    }
                    entries.insert(path, Entry { index, size, checksum });
                }
                Err(error) => log::warn!("{name}: {own_name:?} is left out, because {error}"),
            }
        }
        Ok(Self(Arc::new(Opened {
            name,
            dependency_bytes: read_index(archive.clone()).unwrap_or_default(),
            archive,
            entries,
            legacy_name,
            near_misses: OnceLock::new(),
            version,
        })))
    }

    fn listed(&self, folder: &str, depth: usize) -> Vec<AssetPath> {
        self.0.entries.keys().filter(|path| is_listed(path, folder, depth)).cloned().collect()
    }

    fn entry(&self, path: &AssetPath) -> io::Result<Entry> {
        self.0.entries.get(path).copied().ok_or(io::ErrorKind::NotFound.into())
    }

    fn not_found(&self, path: &AssetPath) -> io::Error {
        let place = format!(" in {}", self.0.name);
        let near = self.0.near_misses.get_or_init(|| NearMisses::among(self.0.entries.keys()));
        let legacy_name = self.0.legacy_name.as_ref().filter(|_| !path.as_str().is_ascii());
        match (near.other_spelling(path), near.in_top_folder(path), legacy_name) {
            (None, Some(deeper), _) => not_found(&format!("{place}, though it has {deeper}"), None),
            (None, None, Some(name)) => {
                let hint =
                    format!("some of its names, such as {name}, are in an unknown code page");
                not_found(&format!("{place}; {hint}, so pack it again with names in UTF-8"), None)
            }
            (spelling, ..) => not_found(&place, spelling),
        }
    }

    fn with_reader<R>(
        &self,
        entry: Entry,
        read: impl FnOnce(&mut dyn Read) -> io::Result<R>,
    ) -> io::Result<R> {
        let (mut archive, name) = (self.0.archive.clone(), &self.0.name);
        let stated = archive.by_index_data(entry.index)?;
        if stated.encrypted() {
            return Err(invalid(format!("it is encrypted in {name}; pack it with no password")));
        }
        let method = stated.compression();
        if ![CompressionMethod::STORE, CompressionMethod::DEFLATE, CompressionMethod::DEFLATE64]
            .contains(&method)
        {
            let method = format!("{method} is not supported");
            return Err(invalid(format!(
                "its compression in {name}: {method}; store or deflate it"
            )));
        }
        let result = match archive.by_index(entry.index) {
            Ok(mut reader) => read(&mut reader),
            Err(ZipError::Io(error)) => Err(error),
            Err(error) => Err(invalid(error.to_string())),
        };
        result.map_err(|error| match error.kind() {
            io::ErrorKind::Interrupted | io::ErrorKind::OutOfMemory => error,
            _ if error.raw_os_error().is_some() => error,
            _ => invalid(format!("it is damaged in {name}: {error}")),
        })
    }
}

impl Source for Pack {
    async fn stat(&self, path: &AssetPath, cx: &ReadContext) -> io::Result<Stat> {
        let Entry { size, checksum, .. } = self.entry(path)?;
        let stat =
            Stat::new(size).with_dependency_bytes(self.0.dependency_bytes.get(path).copied());
        let version = self.0.version.filter(|_| cx.wants_version());
        Ok(version.map_or(stat, |version| stat.with_version((version, checksum))))
    }

    async fn head(&self, path: &AssetPath, length: usize, cx: &ReadContext) -> io::Result<Bytes> {
        let entry = self.entry(path)?;
        let mut head = vec![0; entry.size.min(length as u64) as usize];
        cx.blocking(|| self.with_reader(entry, |reader| reader.read_exact(&mut head)))?;
        Ok(head.into())
    }

    async fn read(&self, path: &AssetPath, cx: &ReadContext) -> io::Result<Bytes> {
        let entry = self.entry(path).map_err(|_| self.not_found(path))?;
        cx.limits().check_file(entry.size).map_err(io::Error::other)?;
        cx.blocking(|| self.with_reader(entry, |reader| read_whole(reader, entry.size, cx)))
    }

    async fn list(
        &self,
        folder: &str,
        depth: usize,
        _: &ReadContext,
    ) -> io::Result<Vec<AssetPath>> {
        Ok(self.listed(folder, depth))
    }
}

fn read_index(mut archive: Archive) -> Option<HashMap<AssetPath, u64>> {
    let mut file = Vec::new();
    archive.by_name(PACK_INDEX).ok()?.take(LARGEST_INDEX).read_to_end(&mut file).ok()?;
    pack_index::read(&file)
}

/// Never takes more than the stated `size`, whatever the data inflates to.
fn read_whole(reader: &mut dyn Read, size: u64, cx: &ReadContext) -> io::Result<Bytes> {
    let size = usize::try_from(size).map_err(|_| io::ErrorKind::OutOfMemory)?;
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(size)?;
    while bytes.len() < size {
        let start = bytes.len();
        if start > 0 {
            cx.report_or_stop(start as u64)?;
        }
        bytes.resize(size.min(start + PIECE as usize), 0);
        reader.read_exact(&mut bytes[start..])?;
    }
    // The checksum is compared on reaching the end.
    match reader.read(&mut [0])? {
        0 => Ok(bytes.into()),
        _ => Err(io::Error::other("it is longer than the archive states")),
    }
}

fn invalid(message: String) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, message)
}

impl ReadAt for Storage {
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        match self {
            Self::File(file) => file.read_at(buffer, offset),
            Self::Memory(bytes) => bytes[..].read_at(buffer, offset),
        }
    }
}

impl Size for Storage {
    fn size(&self) -> io::Result<u64> {
        match self {
            Self::File(file) => file.size(),
            Self::Memory(bytes) => Ok(bytes.len() as u64),
        }
    }
}
