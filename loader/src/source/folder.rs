use std::fs::{self, File, Metadata};
use std::hash::Hash;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use walkdir::{DirEntry, WalkDir};

use super::location::{Location, absolute};
use super::spelling::Spellings;
use super::{PIECE, is_missing};
use crate::{AssetPath, Bytes, ReadContext, Source, Stat};

const SMALL: u64 = 16 << 10;
/// How long a file system's clock can stand still: one that counts fractions of a second, and FAT's.
const FINE_TICK: Duration = Duration::from_millis(20);
const COARSE_TICK: Duration = Duration::from_secs(2);

/// The files under a folder on disk. It follows the links that are in it.
#[derive(Debug, Clone)]
pub struct Folder {
    root: Location,
    checks_case: bool,
    spellings: Arc<Spellings>,
}

impl Folder {
    /// A relative `root` is looked for in the working directory, and then beside the executable.
    /// That happens once, in this call.
    pub fn new(root: impl Into<PathBuf>) -> Self {
        let checks_case = cfg!(any(windows, target_os = "macos"));
        Self { root: Location::find(root.into()), checks_case, spellings: Arc::default() }
    }

    /// Whether a name in the wrong letter case fails even where the file system would let it pass,
    /// so that a game can't come to rely on that. The default is yes on Windows and macOS.
    #[must_use]
    pub fn check_case(self, checks_case: bool) -> Self {
        Self { checks_case, ..self }
    }

    fn read_file(&self, path: &AssetPath, cx: &ReadContext) -> io::Result<Vec<u8>> {
        // Weighing has just found it to be a plain file.
        let stated = cx.task().file_size().filter(|_| path == cx.task().path());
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
            cx.report_or_stop(bytes.len() as u64)?;
        }
        Ok(bytes)
    }

    /// `Path::join` would allocate twice.
    fn join(&self, path: &AssetPath) -> PathBuf {
        let recomposed = self.spellings.recomposed(&self.root.path, path.as_str());
        let path = recomposed.as_deref().unwrap_or(path.as_str());
        let mut whole = PathBuf::with_capacity(self.root.path.as_os_str().len() + 1 + path.len());
        whole.extend([self.root.path.as_path(), Path::new(path)]);
        whole
    }

    fn not_found(&self, other_spelling: Option<String>) -> io::Error {
        let place = match self.root.places_tried() {
            Some(places) => format!(", because {places}"),
            None => format!(" under {}", absolute(&self.root.path).display()),
        };
        super::not_found(&place, other_spelling.as_deref())
    }

    /// A pack's path that is given as a folder's must not pass for an empty one.
    fn check_root(&self) -> io::Result<()> {
        if !self.root.path.is_file() {
            return Ok(());
        }
        let root = self.root.path.display();
        Err(io::Error::other(format!(
            "{root} is a file, not a folder; open a zip with `Pack::open`"
        )))
    }

    fn check_spelling(&self, path: &AssetPath) -> io::Result<()> {
        let other = self.checks_case.then(|| self.spellings.other(&self.root.path, path)).flatten();
        if other.is_some() { Err(self.not_found(other)) } else { Ok(()) }
    }

    fn walk(&self, folder: &str, depth: usize) -> io::Result<Vec<AssetPath>> {
        self.check_root()?;
        let root = self.root.path.join(".");
        let recomposed = self.spellings.recomposed(&root, folder);
        let folder = recomposed.as_deref().unwrap_or(folder);
        let is_visible = |entry: &DirEntry| !entry.file_name().as_encoded_bytes().starts_with(b".");
        let walk = WalkDir::new(root.join(folder)).follow_links(true).min_depth(1).max_depth(depth);
        let mut paths = Vec::new();
        for entry in walk.into_iter().filter_entry(is_visible) {
            match entry {
                Ok(entry) if entry.file_type().is_file() => {
                    let name = entry.path().strip_prefix(&root).ok().and_then(Path::to_str);
                    match name.and_then(|name| AssetPath::new(name).ok()) {
                        Some(path) => paths.push(path),
                        None => log::warn!("skipped: {:?} can't be an asset's path", entry.path()),
                    }
                }
                Ok(_) => {}
                // A link in a circle or to nowhere, or no folder at all.
                Err(error)
                    if error.io_error().is_none_or(is_missing)
                        || error.path().is_some_and(Path::is_symlink) =>
                {
                    if error.depth() > 0 {
                        log::warn!("skipped: {error}");
                    }
                }
                Err(error) => return Err(error.into()),
            }
        }
        Ok(paths)
    }
}

impl Source for Folder {
    async fn stat(&self, path: &AssetPath, cx: &ReadContext) -> io::Result<Stat> {
        cx.blocking(|| {
            let whole = self.join(path);
            let file = plain_file(&whole).or_else(|error| self.check_root().and(Err(error)))?;
            self.check_spelling(path)?;
            let version = cx.wants_version().then(|| version(&self.root.path, &whole, &file));
            let stat = Stat::new(file.len());
            Ok(version.flatten().map_or(stat, |version| stat.with_version(version)))
        })
    }

    async fn head(&self, path: &AssetPath, length: usize, cx: &ReadContext) -> io::Result<Bytes> {
        let mut head = vec![0; length];
        let read = cx.blocking(|| File::open(self.join(path))?.read(&mut head))?;
        head.truncate(read);
        Ok(head.into())
    }

    async fn read(&self, path: &AssetPath, cx: &ReadContext) -> io::Result<Bytes> {
        cx.blocking(|| match self.check_spelling(path).and_then(|()| self.read_file(path, cx)) {
            Err(error) if is_missing(&error) => {
                self.check_root()?;
                Err(self.not_found(self.spellings.other(&self.root.path, path)))
            }
            result => result.map(Bytes::from),
        })
    }

    async fn list(
        &self,
        folder: &str,
        depth: usize,
        cx: &ReadContext,
    ) -> io::Result<Vec<AssetPath>> {
        cx.blocking(|| self.walk(folder, depth))
    }

    fn folders(&self) -> Vec<PathBuf> {
        vec![self.root.path.clone()]
    }
}

/// Opening a pipe would block, and a device may never end.
pub(super) fn plain_file(path: &Path) -> io::Result<Metadata> {
    match fs::metadata(path)? {
        metadata if metadata.is_file() => Ok(metadata),
        metadata if metadata.is_dir() => Err(io::Error::other("it is a folder, not a file")),
        _ => Err(io::Error::other("it is not a plain file")),
    }
}

/// None for a file so new that another write could leave its times as they are.
#[cfg_attr(not(windows), expect(unused_variables, reason = "only Windows needs the path"))]
pub(super) fn version(root: &Path, path: &Path, file: &Metadata) -> Option<impl Hash> {
    let modified = file.modified().ok()?.duration_since(UNIX_EPOCH).ok()?;
    // The time of the last change to an inode can't be set back, and a replaced file has a new inode.
    #[cfg(unix)]
    let (changed, identity) = {
        use std::os::unix::fs::MetadataExt;
        let changed = Duration::new(file.ctime().try_into().ok()?, file.ctime_nsec() as u32);
        (changed, (root.as_os_str(), file.ino()))
    };
    #[cfg(windows)]
    let changed = super::change_time::change_time(path).unwrap_or(modified);
    #[cfg(not(any(unix, windows)))]
    let changed = modified;
    #[cfg(not(unix))]
    let identity = (absolute(root), file.created().ok());

    let tick = if changed.subsec_nanos() == 0 { COARSE_TICK } else { FINE_TICK };
    let now = SystemTime::now().duration_since(UNIX_EPOCH).ok()?;
    (now.abs_diff(changed) > tick).then_some((modified, changed, identity))
}
