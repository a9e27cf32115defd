//! Keeps what has been downloaded.
//!
//! Nothing is synced to the disk or locked. A file is held against its checksum whenever it is read, so after
//! a crash or beside another process the worst outcome is that it is fetched again.

mod checked;
#[cfg_attr(target_family = "wasm", path = "browser/mod.rs")]
mod files;
mod index;
mod names;
#[cfg(test)]
mod test;

use std::io::{self, Read, Seek, SeekFrom, Write};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;

pub(super) use files::spool;
use files::{Files, Place};
use index::Index;
pub(super) use names::{Encoding, Label, Revision, Slot};
use names::{Name, pin_file};

const DEFAULT_MAX_BYTES: u64 = 4 << 30;
/// With no folder.
const TEMPORARY_BYTES: u64 = 64 << 20;

/// A folder in which a [`Remote`](super::Remote) keeps what it has fetched, for later runs and for offline play.
///
/// Several processes may use the folder, and anyone may delete it at any time. Give clones to several
/// remotes, and they share the cap. In a browser it is a database in the site's storage.
#[derive(Clone)]
#[must_use]
pub struct Downloads {
    place: Option<Place>,
    max_bytes: u64,
    opened: Arc<OnceLock<Arc<Store>>>,
}

pub(super) struct Store {
    files: Files,
    index: Mutex<Index>,
    max_bytes: AtomicU64,
}

pub trait Stream: Read + Write + Seek + Send {}
impl<S: Read + Write + Seek + Send> Stream for S {}

/// What earlier runs have left.
#[derive(Default)]
struct Listing {
    pins: Vec<(String, Vec<Slot>)>,
    /// With their lengths, the one that was used longest ago first.
    files: Vec<(Name, u64)>,
}

/// Keeps a slot's files from being deleted to make room.
pub(super) struct Lease {
    store: Arc<Store>,
    slot: Slot,
}

/// A download that is being written. What it has written stays if it is dropped.
pub(super) struct Writer {
    lease: Lease,
    revision: Revision,
    file: Box<dyn Stream>,
    length: u64,
}

impl Downloads {
    /// In a folder called `game`, within the user's folder for local data: `~/.local/share` on Linux,
    /// `~/Library/Application Support` on macOS, `%LOCALAPPDATA%` on Windows. In a browser, in
    /// IndexedDB. Where there is none, nothing is kept for later runs.
    pub fn named(game: &str) -> Self {
        files::place_for(game).map_or_else(Self::temporary, Self::at)
    }

    /// In `folder`. It makes a folder of its own in there, and touches nothing else.
    #[cfg(not(target_family = "wasm"))]
    pub fn in_folder(folder: impl Into<std::path::PathBuf>) -> Self {
        Self::at(folder.into())
    }

    /// The most disk space that downloads may take. The default is 4 GiB. To make room, those that were used
    /// longest ago are deleted. Only pinned files, and those that a load has yet to read, go beyond it.
    pub fn max_bytes(self, max_bytes: u64) -> Self {
        Self { max_bytes, opened: Arc::default(), ..self }
    }

    pub(super) fn temporary() -> Self {
        Self { place: None, max_bytes: TEMPORARY_BYTES, opened: Arc::default() }
    }

    /// In a browser, the store is empty until this has ended.
    pub(super) async fn open(&self) {
        #[cfg(target_family = "wasm")]
        match self.store().files.connect().await {
            Some(listing) => self.store().take_in(listing),
            None if self.place.is_some() => {
                _ = self.store().max_bytes.fetch_min(TEMPORARY_BYTES, Relaxed)
            }
            None => {}
        }
    }

    /// The first call blocks while it lists the folder.
    pub(super) fn store(&self) -> &Arc<Store> {
        self.opened.get_or_init(|| {
            let files = Files::new(self.place.as_deref());
            let store = Store { files, index: Mutex::default(), max_bytes: self.max_bytes.into() };
            #[cfg(not(target_family = "wasm"))]
            store.take_in(store.files.list());
            store.into()
        })
    }

    fn at(place: Place) -> Self {
        Self { place: Some(place), max_bytes: DEFAULT_MAX_BYTES, opened: Arc::default() }
    }
}

impl Store {
    pub fn lease(self: &Arc<Self>, slot: Slot) -> Lease {
        self.index.lock().lease(slot);
        Lease { store: self.clone(), slot }
    }

    pub fn whole(&self, slot: Slot) -> Option<Label> {
        self.index.lock().whole(slot)
    }

    /// The bytes that a download from `revision` can resume after.
    pub fn part_length(&self, slot: Slot, revision: Revision) -> u64 {
        let part = self.index.lock().part(slot);
        part.filter(|(own, _)| *own == revision).map_or(0, |(_, length)| length)
    }

    pub fn pin(&self, name: &str, slot: Slot) -> io::Result<()> {
        let pin = pin_file(name);
        if !self.index.lock().is_pinned_by(&pin, slot) {
            self.files.add_pin(&pin, slot).map_err(|error| self.write_error(&error))?;
            self.index.lock().pin(&pin, slot);
        }
        Ok(())
    }

    pub fn unpin(&self, name: &str) -> io::Result<()> {
        let pin = pin_file(name);
        self.files.remove_pin(&pin).map_err(|error| self.write_error(&error))?;
        self.change(|index| {
            index.unpin(&pin);
            None
        });
        Ok(())
    }

    fn take_in(&self, Listing { pins, files }: Listing) {
        let mut index = self.index.lock();
        for (pin, slots) in pins {
            slots.into_iter().for_each(|slot| index.pin(&pin, slot));
        }
        let replaced = files.into_iter().filter_map(|(name, length)| index.insert(name, length));
        replaced.for_each(|name| self.files.remove(name));
    }

    /// `change` may give a file to delete. Then it makes room.
    fn change(&self, change: impl FnOnce(&mut Index) -> Option<Name>) {
        let mut index = self.index.lock();
        let replaced = change(&mut index);
        // Under the lock, or a new download of the same name might be deleted.
        replaced
            .into_iter()
            .chain(index.trim(self.max_bytes.load(Relaxed)))
            .for_each(|it| self.files.remove(it));
    }

    fn remove(&self, name: Name) {
        self.change(|index| {
            index.remove(name);
            Some(name)
        });
    }

    fn write_error(&self, error: &io::Error) -> io::Error {
        io::Error::new(error.kind(), format!("it can't be kept in {}: {error}", self.files.place()))
    }
}

impl Lease {
    pub fn whole(&self) -> Option<Label> {
        self.store.whole(self.slot)
    }

    pub fn has_part(&self) -> bool {
        self.store.index.lock().part(self.slot).is_some()
    }

    /// A browser has to fetch a file from its storage before that can be opened. It stays at hand until
    /// the slot's last lease ends.
    pub async fn load(&self, _label: Label) {
        #[cfg(target_family = "wasm")]
        self.store.files.load(Name::Whole(self.slot, _label)).await;
    }

    /// Gives the decoded bytes, which are yet to be checked.
    pub fn open(&self, label: Label) -> io::Result<Box<dyn Read>> {
        let file = self.store.files.open(Name::Whole(self.slot, label))?;
        Ok(match label.encoding {
            Encoding::Plain | Encoding::Directory => file,
            Encoding::Deflate => Box::new(flate2::read::DeflateDecoder::new(file)),
            Encoding::Deflate64 => Box::new(deflate64::Deflate64Decoder::new(file)),
        })
    }

    pub fn discard(&self, label: Label) {
        self.store.remove(Name::Whole(self.slot, label));
    }

    /// Stores a whole download in one step, which is quicker than a part and a rename.
    pub fn put(&self, label: Label, bytes: &[u8]) -> io::Result<()> {
        let (store, name) = (&self.store, Name::Whole(self.slot, label));
        if let Err(error) = store.files.create(name).and_then(|mut file| file.write_all(bytes)) {
            store.remove(name);
            return Err(store.write_error(&error));
        }
        #[cfg(target_family = "wasm")]
        store.files.save(name);
        store.change(|index| index.insert(name, bytes.len() as u64));
        Ok(())
    }

    /// Goes on after what is there from the same `revision`.
    pub fn write(&self, revision: Revision) -> io::Result<Writer> {
        let open = || {
            let mut file = self.store.files.create(Name::Part(self.slot, revision))?;
            Ok((file.seek(SeekFrom::End(0))?, file))
        };
        let (length, file) = open().map_err(|error| self.store.write_error(&error))?;
        let writer = Writer { lease: self.store.lease(self.slot), revision, file, length };
        writer.note_length();
        Ok(writer)
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.store.change(|index| {
            index.release(self.slot);
            #[cfg(target_family = "wasm")]
            if let Some(label) = index.whole(self.slot).filter(|_| !index.is_leased(self.slot)) {
                self.store.files.unload(Name::Whole(self.slot, label));
            }
            None
        });
    }
}

impl Writer {
    pub fn length(&self) -> u64 {
        self.length
    }

    /// What lies beyond stays, and is written over.
    pub fn go_back_to(&mut self, length: u64) -> io::Result<()> {
        self.length = self.file.seek(SeekFrom::Start(length))?;
        Ok(())
    }

    pub fn append(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.file.write_all(bytes).map_err(|error| self.lease.store.write_error(&error))?;
        self.length += bytes.len() as u64;
        self.note_length();
        Ok(())
    }

    /// Call [`go_back_to`](Self::go_back_to) before writing again.
    fn read_from_start(&mut self) -> io::Result<&mut Box<dyn Stream>> {
        self.file.rewind().map(|()| &mut self.file)
    }

    pub fn discard(self) {
        drop(self.file);
        self.lease.store.remove(Name::Part(self.lease.slot, self.revision));
    }

    /// Makes it the slot's whole download, in place of any other. `revision` may differ from the part's.
    pub fn finish(self, label: Label) -> io::Result<()> {
        let Self { lease: Lease { ref store, slot }, revision, file, length } = self;
        let (part, whole) = (Name::Part(slot, revision), Name::Whole(slot, label));
        drop(file);
        store.files.rename(part, whole, length).map_err(|error| store.write_error(&error))?;
        store.change(|index| {
            index.remove(part);
            index.insert(whole, length)
        });
        Ok(())
    }

    fn note_length(&self) {
        let name = Name::Part(self.lease.slot, self.revision);
        self.lease.store.change(|index| index.insert(name, self.length));
    }
}
