//! Where the store's bytes are in a browser. A file is in memory while it is written or leased, and a whole one
//! is also saved to the database. So a part can be resumed only within one visit.

mod database;
mod pages;

use std::cell::{OnceCell, RefCell};
use std::io;
use std::rc::Rc;

use foldhash::HashMap;
use send_wrapper::SendWrapper;
use tempfile::SpooledTempFile;

use super::names::{FOLDER, Name, Slot};
use super::{Listing, Stream};
use database::{Change, Database};
use pages::Pages;

/// The database's name.
pub(super) type Place = String;

pub(super) struct Files(SendWrapper<State>);

struct State {
    place: Option<Place>,
    /// Whether there is a database, once that has been tried.
    is_connected: futures::lock::Mutex<Option<bool>>,
    database: OnceCell<Database>,
    memory: RefCell<HashMap<String, Rc<Pages>>>,
}

impl Files {
    pub fn new(place: Option<&str>) -> Self {
        let (is_connected, database, memory) = Default::default();
        let place = place.map(str::to_owned);
        Self(SendWrapper::new(State { place, is_connected, database, memory }))
    }

    /// What messages call it.
    pub fn place(&self) -> String {
        "the browser's memory".into()
    }

    /// `None` where nothing can be kept. Only the first call lists anything.
    pub async fn connect(&self) -> Option<Listing> {
        let (place, mut is_connected) = (self.0.place.clone()?, self.0.is_connected.lock().await);
        if let Some(is_connected) = *is_connected {
            return is_connected.then(Listing::default);
        }
        let opened = Database::open(place).await;
        *is_connected = Some(opened.is_ok());
        let warn = |cause| log::warn!("downloads are not kept for the next visit: {cause}");
        let (database, listing) = opened.map_err(warn).ok()?;
        self.0.database.get_or_init(|| database);
        Some(listing)
    }

    /// Where that fails, `open` doesn't find it.
    pub async fn load(&self, name: Name) {
        let (key, Some(database)) = (name.to_string(), self.0.database.get()) else { return };
        if !self.0.memory.borrow().contains_key(&key)
            && let Some(pages) = database.get(key.clone()).await
        {
            self.0.memory.borrow_mut().insert(key, pages);
        }
    }

    pub fn unload(&self, name: Name) {
        if self.0.database.get().is_some() {
            self.0.memory.borrow_mut().remove(&name.to_string());
        }
    }

    pub fn save(&self, name: Name) {
        let key = name.to_string();
        let pages = self.0.memory.borrow().get(&key).cloned();
        pages.into_iter().for_each(|pages| self.change(Change::Put(key.clone(), pages)));
    }

    pub fn open(&self, name: Name) -> io::Result<Box<dyn Stream>> {
        let pages = self.0.memory.borrow().get(&name.to_string()).cloned();
        Ok(Box::new(pages.ok_or(io::ErrorKind::NotFound)?.stream()))
    }

    /// It keeps what is there.
    pub fn create(&self, name: Name) -> io::Result<Box<dyn Stream>> {
        Ok(Box::new(
            self.0.memory.borrow_mut().entry(name.to_string()).or_default().clone().stream(),
        ))
    }

    pub fn rename(&self, from: Name, to: Name, _length: u64) -> io::Result<()> {
        let pages = self.0.memory.borrow_mut().remove(&from.to_string());
        self.0.memory.borrow_mut().insert(to.to_string(), pages.ok_or(io::ErrorKind::NotFound)?);
        self.save(to);
        Ok(())
    }

    pub fn remove(&self, name: Name) {
        self.0.memory.borrow_mut().remove(&name.to_string());
        if let Name::Whole(..) = name {
            self.change(Change::Remove(name.to_string()));
        }
    }

    pub fn add_pin(&self, pin: &str, slot: Slot) -> io::Result<()> {
        self.change(Change::Pin(pin.into(), slot));
        Ok(())
    }

    pub fn remove_pin(&self, pin: &str) -> io::Result<()> {
        self.change(Change::Unpin(pin.into()));
        Ok(())
    }

    fn change(&self, change: Change) {
        if let Some(database) = self.0.database.get() {
            database.change(change);
        }
    }
}

pub(super) fn place_for(game: &str) -> Option<Place> {
    Some(format!("{game}/{FOLDER}"))
}

/// Room for bytes that no later run needs. There are no temporary files.
pub fn spool() -> SpooledTempFile {
    SpooledTempFile::new(usize::MAX)
}
