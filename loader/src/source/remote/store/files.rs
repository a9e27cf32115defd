//! Where the store's bytes are: in a folder, or in memory and temporary files.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use foldhash::HashMap;
use parking_lot::Mutex;
use tempfile::SpooledTempFile;

use super::names::{FOLDER, Name, Slot};
use super::{Listing, Stream};

/// With no folder, a larger download goes into a temporary file.
const LARGEST_IN_MEMORY: usize = 8 << 20;

pub(super) enum Files {
    Folder(PathBuf),
    Temporary(Mutex<HashMap<String, Temporary>>),
}

pub(super) type Place = PathBuf;

/// Clones share the bytes, and each has a position of its own.
#[derive(Clone)]
pub(super) struct Temporary {
    file: Arc<Mutex<SpooledTempFile>>,
    position: u64,
}

impl Files {
    pub fn new(folder: Option<&Path>) -> Self {
        folder.map_or(Self::Temporary(Mutex::default()), |folder| Self::Folder(folder.join(FOLDER)))
    }

    /// What messages call it.
    pub fn place(&self) -> String {
        match self {
            Self::Folder(folder) => folder.display().to_string(),
            Self::Temporary(_) => std::env::temp_dir().display().to_string(),
        }
    }

    pub fn list(&self) -> Listing {
        Listing { pins: self.list_pins(), files: self.list_files() }
    }

    fn list_files(&self) -> Vec<(Name, u64)> {
        let describe = |entry: fs::DirEntry| {
            let (name, data) = (Name::parse(entry.file_name().to_str()?)?, entry.metadata().ok()?);
            Some((data.modified().ok()?, name, data.len()))
        };
        let mut found = Vec::from_iter(self.entries("files").filter_map(describe));
        found.sort_by_key(|(time, ..)| *time);
        found.into_iter().map(|(_, name, length)| (name, length)).collect()
    }

    fn list_pins(&self) -> Vec<(String, Vec<Slot>)> {
        let read = |entry: fs::DirEntry| {
            let text = fs::read(entry.path()).ok()?;
            let slots = String::from_utf8_lossy(&text).lines().filter_map(Slot::parse).collect();
            Some((entry.file_name().into_string().ok()?, slots))
        };
        self.entries("pins").filter_map(read).collect()
    }

    /// It counts as a use in later runs.
    pub fn open(&self, name: Name) -> io::Result<Box<dyn Stream>> {
        match self {
            Self::Folder(folder) => {
                let path = path_in(folder, name);
                // Windows changes the time only of a file that is open for writing.
                let file = File::options().read(true).write(true).open(&path);
                let file = file.or_else(|_| File::open(&path))?;
                let _ = file.set_modified(SystemTime::now());
                Ok(Box::new(file))
            }
            Self::Temporary(files) => {
                let file = files.lock().get(&name.to_string()).cloned();
                Ok(Box::new(file.ok_or(io::ErrorKind::NotFound)?))
            }
        }
    }

    /// It keeps what is there. It is not opened for appending: another process may be writing the same
    /// bytes, which is harmless only at the same places.
    pub fn create(&self, name: Name) -> io::Result<Box<dyn Stream>> {
        match self {
            Self::Folder(folder) => {
                let mut options = File::options();
                options.read(true).write(true).create(true);
                Ok(Box::new(open_with_folder(&options, &path_in(folder, name))?))
            }
            Self::Temporary(files) => {
                let new = || Temporary { file: Arc::new(spool().into()), position: 0 };
                Ok(Box::new(files.lock().entry(name.to_string()).or_insert_with(new).clone()))
            }
        }
    }

    pub fn rename(&self, from: Name, to: Name, length: u64) -> io::Result<()> {
        match self {
            Self::Folder(folder) => {
                let to = path_in(folder, to);
                // Another process may have finished the same download, and a third begun it again.
                let is_there = || to.metadata().is_ok_and(|file| file.len() == length);
                if is_there() {
                    self.remove(from);
                    return Ok(());
                }
                fs::rename(path_in(folder, from), &to)
                    .or_else(|error| is_there().then_some(()).ok_or(error))
            }
            Self::Temporary(files) => {
                let mut files = files.lock();
                let file = files.remove(&from.to_string()).ok_or(io::ErrorKind::NotFound)?;
                files.insert(to.to_string(), file);
                Ok(())
            }
        }
    }

    /// One that can't be removed is found again in the next run.
    pub fn remove(&self, name: Name) {
        match self {
            Self::Folder(folder) => _ = fs::remove_file(path_in(folder, name)),
            Self::Temporary(files) => _ = files.lock().remove(&name.to_string()),
        }
    }

    pub fn add_pin(&self, pin: &str, slot: Slot) -> io::Result<()> {
        let Self::Folder(folder) = self else { return Ok(()) };
        let path = folder.join("pins").join(pin);
        // The newline comes first, to end a line that a crash has cut short.
        open_with_folder(File::options().append(true).create(true), &path)?
            .write_all(format!("\n{slot}").as_bytes())
    }

    pub fn remove_pin(&self, pin: &str) -> io::Result<()> {
        let Self::Folder(folder) = self else { return Ok(()) };
        match fs::remove_file(folder.join("pins").join(pin)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            result => result,
        }
    }

    fn entries(&self, subfolder: &str) -> impl Iterator<Item = fs::DirEntry> {
        let Self::Folder(folder) = self else { return None.into_iter().flatten().flatten() };
        fs::read_dir(folder.join(subfolder)).ok().into_iter().flatten().flatten()
    }
}

pub(super) fn place_for(game: &str) -> Option<Place> {
    Some(dirs::data_local_dir()?.join(game))
}

/// Room for bytes that no later run needs.
pub fn spool() -> SpooledTempFile {
    SpooledTempFile::new(LARGEST_IN_MEMORY)
}

fn path_in(folder: &Path, name: Name) -> PathBuf {
    folder.join("files").join(name.to_string())
}

/// Anyone may delete the folder at any time.
fn open_with_folder(options: &fs::OpenOptions, path: &Path) -> io::Result<File> {
    options.open(path).or_else(|_| {
        fs::create_dir_all(path.parent().unwrap_or(path))?;
        options.open(path)
    })
}

impl Temporary {
    fn at_position(
        &mut self,
        act: impl FnOnce(&mut SpooledTempFile) -> io::Result<usize>,
    ) -> io::Result<usize> {
        let mut file = self.file.lock();
        file.seek(SeekFrom::Start(self.position))?;
        act(&mut file).inspect(|count| self.position += *count as u64)
    }
}

impl Read for Temporary {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.at_position(|file| file.read(buffer))
    }
}

impl Write for Temporary {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.at_position(|file| file.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Seek for Temporary {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let mut file = self.file.lock();
        file.seek(SeekFrom::Start(self.position))?;
        file.seek(to).inspect(|position| self.position = *position)
    }
}
