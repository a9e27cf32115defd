//! The downloads in IndexedDB. Unlike the Cache API, it also exists without HTTPS, and takes many small files
//! in one transaction.
//!
//! | Object store | Key | Value |
//! |---|---|---|
//! | `files` | A whole file's name, as in `names.rs` | Its bytes: a `Uint8Array`, or for a large one a `Blob` |
//! | `entries` | The same | `[length, milliseconds since 1970 at its last use]` |
//! | `pins` | `<hash of the pin's name> <slot>` | `true` |

use std::cell::RefCell;
use std::pin::pin;
use std::rc::Rc;
use std::time::Duration;

use foldhash::{HashMap, HashSet};
use futures::StreamExt;
use futures::channel::{mpsc, oneshot};
use futures::future::{Either, select};
use idb::{KeyRange, TransactionMode};
use js_sys::{Array, Date, Uint8Array};
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::{JsFuture, spawn_local};
use web_sys::Blob;

use super::Pages;
use crate::browser::{TimeSlice, describe, sleep};
use crate::source::remote::store::Listing;
use crate::source::remote::store::names::{Name, Slot};

const STORES: [&str; 3] = ["files", "entries", "pins"];
/// Some browsers never answer, where their storage is locked or damaged.
const PATIENCE: Duration = Duration::from_secs(3);
/// A transaction is filled in one task, so it ends at either of these.
const MOST_CHANGES: usize = 24;
const MOST_BYTES: u64 = 256 << 10;
/// A file's use is noted at most this often, since writing holds up the reads.
const USE_LASTS: Duration = Duration::from_secs(24 * 3600);

pub(super) struct Database {
    raw: Rc<idb::Database>,
    changes: mpsc::UnboundedSender<Change>,
    /// The files that are on their way there.
    unsaved: Rc<RefCell<HashMap<String, Rc<Pages>>>>,
    /// The files whose last noted use is older than [`USE_LASTS`].
    long_unused: RefCell<HashSet<String>>,
}

pub(super) enum Change {
    Put(String, Rc<Pages>),
    /// With its length.
    Use(String, u64),
    Remove(String),
    Pin(String, Slot),
    Unpin(String),
}

type Result<T> = std::result::Result<T, String>;

impl Database {
    pub async fn open(name: String) -> Result<(Self, Listing)> {
        let opening = async move {
            let builder = idb::Database::builder(&name).version(1);
            let stores = STORES.map(idb::builder::ObjectStoreBuilder::new);
            let mut raw = stores
                .into_iter()
                .fold(builder, |it, store| it.add_object_store(store))
                .build()
                .await?;
            // Otherwise another tab couldn't delete it.
            raw.on_version_change(|event| {
                _ = idb::DatabaseEvent::database(&event).map(|it| it.close())
            });
            list(&raw).await.map(|listing| (Rc::new(raw), listing))
        };
        let (raw, (listing, long_unused)) = with_patience(opening).await?;
        let ((changes, inbox), unsaved) = (mpsc::unbounded(), Rc::default());
        spawn_local(write_all(raw.clone(), inbox, Rc::clone(&unsaved)));
        Ok((Self { raw, changes, unsaved, long_unused: long_unused.into() }, listing))
    }

    /// It is made in order with the others, soon.
    pub fn change(&self, change: Change) {
        match &change {
            Change::Put(key, pages) => {
                _ = self.unsaved.borrow_mut().insert(key.clone(), pages.clone())
            }
            Change::Remove(key) => _ = self.unsaved.borrow_mut().remove(key),
            _ => {}
        }
        let _ = self.changes.unbounded_send(change);
    }

    /// It counts as a use in later visits.
    pub async fn get(&self, key: String) -> Option<Rc<Pages>> {
        if let Some(pages) = self.unsaved.borrow().get(&key) {
            return Some(pages.clone());
        }
        let (raw, query) = (self.raw.clone(), JsValue::from(&key));
        let value = with_patience(async move {
            let transaction = raw.transaction(&["files"], TransactionMode::ReadOnly)?;
            transaction.object_store("files")?.get(query)?.await
        });
        let bytes = match value.await.ok()??.dyn_into::<Blob>() {
            Ok(blob) => Uint8Array::new(&JsFuture::from(blob.array_buffer()).await.ok()?),
            Err(bytes) => bytes.dyn_into().ok()?,
        };
        if self.long_unused.borrow_mut().remove(&key) {
            self.change(Change::Use(key, bytes.length().into()));
        }
        Some(Pages::of(&bytes).into())
    }
}

/// `work` goes on to its end in any case, since the browser would call into a request that has been dropped.
async fn with_patience<T: 'static>(
    work: impl Future<Output = std::result::Result<T, idb::Error>> + 'static,
) -> Result<T> {
    let (sender, result) = oneshot::channel();
    spawn_local(async move { _ = sender.send(work.await) });
    match select(result, pin!(sleep(PATIENCE))).await {
        Either::Left((Ok(result), _)) => result.map_err(|error| error.to_string()),
        _ => Err("the browser's storage doesn't answer".into()),
    }
}

/// Also gives the files that have long been unused.
async fn list(raw: &idb::Database) -> std::result::Result<(Listing, HashSet<String>), idb::Error> {
    let transaction = raw.transaction(&STORES[1..], TransactionMode::ReadOnly)?;
    let (entries, pins) = (transaction.object_store("entries")?, transaction.object_store("pins")?);
    let (names, values, pins) = futures::join!(
        entries.get_all_keys(None, None)?.into_future(),
        entries.get_all(None, None)?.into_future(),
        pins.get_all_keys(None, None)?.into_future(),
    );
    let file = |(name, value): (JsValue, JsValue)| {
        let value: Array = value.dyn_into().ok()?;
        let [length, used] = [0, 1].map(|index| value.get(index).as_f64().unwrap_or(0.0) as u64);
        Some((used, Name::parse(&name.as_string()?)?, length))
    };
    let mut files = Vec::from_iter(names?.into_iter().zip(values?).filter_map(file));
    files.sort_by_key(|(used, ..)| *used);
    let pin = |key: JsValue| {
        let key = key.as_string()?;
        let (pin, slot) = key.split_once(' ')?;
        Some((pin.to_owned(), vec![Slot::parse(slot)?]))
    };
    let lately = (Date::now() as u64).saturating_sub(USE_LASTS.as_millis() as u64);
    let long_unused = files.iter().take_while(|(used, ..)| *used < lately);
    let long_unused = long_unused.map(|(_, name, _)| name.to_string()).collect();
    let listing = Listing {
        pins: pins?.into_iter().filter_map(pin).collect(),
        files: files.into_iter().map(|(_, name, length)| (name, length)).collect(),
    };
    Ok((listing, long_unused))
}

/// A file that can't be saved is fetched again when it is next needed.
async fn write_all(
    raw: Rc<idb::Database>,
    mut inbox: mpsc::UnboundedReceiver<Change>,
    unsaved: Rc<RefCell<HashMap<String, Rc<Pages>>>>,
) {
    let (time_slice, mut has_warned) = (TimeSlice::default(), false);
    while let Some(first) = inbox.next().await {
        let (mut changes, mut bytes) = (Vec::new(), 0);
        for change in [first].into_iter().chain(std::iter::from_fn(|| inbox.try_recv().ok())) {
            let value = match &change {
                Change::Put(_, pages) => {
                    bytes += pages.length();
                    value_of(pages, &time_slice).await
                }
                _ => Ok(JsValue::UNDEFINED),
            };
            changes.push((change, value));
            if changes.len() == MOST_CHANGES || bytes >= MOST_BYTES {
                break;
            }
        }
        if let Err(cause) = write(&raw, &changes).await
            && !std::mem::replace(&mut has_warned, true)
        {
            log::warn!("some downloads are not kept for the next visit: {cause}");
        }
        for (change, _) in changes {
            if let Change::Put(key, _) = change {
                unsaved.borrow_mut().remove(&key);
            }
        }
    }
}

/// Saving copies an array in one go, but takes a blob as it is.
async fn value_of(pages: &Pages, time_slice: &TimeSlice) -> Result<JsValue> {
    let (pages, blobs) = (pages.filled(), Array::new());
    if let [only] = &pages[..]
        && u64::from(only.length()) <= MOST_BYTES
    {
        return Ok(only.into());
    }
    for page in pages {
        time_slice.give_way().await;
        let blob = Blob::new_with_u8_array_sequence(&Array::of1(&page));
        blobs.push(&blob.map_err(|error| describe(&error))?.into());
    }
    Blob::new_with_blob_sequence(&blobs).map(JsValue::from).map_err(|error| describe(&error))
}

async fn write(raw: &idb::Database, changes: &[(Change, Result<JsValue>)]) -> Result<()> {
    let fill = || {
        let transaction = raw.transaction(&STORES, TransactionMode::ReadWrite)?;
        let [files, entries, pins] = STORES.map(|name| transaction.object_store(name));
        let (files, entries, pins) = (files?, entries?, pins?);
        let note_use = |key: &String, length: u64| {
            let entry = Array::of2(&(length as f64).into(), &Date::now().into());
            entries.put(&entry, Some(&key.into())).map(drop)
        };
        for (change, value) in changes {
            match (change, value) {
                (_, Err(_)) => {}
                (Change::Put(key, pages), Ok(value)) => {
                    files.put(value, Some(&key.into()))?;
                    note_use(key, pages.length())?;
                }
                (Change::Use(key, length), _) => note_use(key, *length)?,
                (Change::Remove(key), _) => {
                    files.delete(JsValue::from(key))?;
                    entries.delete(JsValue::from(key))?;
                }
                (Change::Pin(pin, slot), _) => {
                    pins.put(&true.into(), Some(&format!("{pin} {slot}").into()))?;
                }
                (Change::Unpin(pin), _) => {
                    let [first, last] = [' ', '!'].map(|end| JsValue::from(format!("{pin}{end}")));
                    pins.delete(KeyRange::bound(&first, &last, None, None)?)?;
                }
            }
        }
        Ok::<_, idb::Error>(transaction)
    };
    let result = fill().map_err(|error| error.to_string())?.await;
    if result.map_err(|error| error.to_string())?.is_aborted() {
        return Err("the browser's storage is full, or refuses them".into());
    }
    changes.iter().try_for_each(|(_, value)| value.as_ref().map(drop).map_err(String::clone))
}
