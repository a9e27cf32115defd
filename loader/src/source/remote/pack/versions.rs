//! The versions of a pack that one run comes upon.
//!
//! The directory that is found first stays **in use** for good, and says what each path has to hold. If the
//! pack is replaced, the new one is only **served**: it says where the entries that are still the same lie now.

use std::io::{Read, Seek, SeekFrom};
use std::rc::Rc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use arc_swap::ArcSwapOption;
use parking_lot::Mutex;
use tempfile::SpooledTempFile;

use super::directory::{Directory, Parsed, Place, Tail};
use super::opening::{KEEPS_CHANGING, Opened, Opening};
use super::splitter::{Splitter, Stop, Target};
use crate::AssetPath;
use crate::source::remote::fault::{Fault, FaultKind};
use crate::source::remote::http::{Address, Version};
use crate::source::remote::schedule::{Transfer, Urgency, Want};
use crate::source::remote::store::{Downloads, Lease, Revision, Slot, Store};

/// After the validators have changed so often while the pack has not, only its length counts.
const MOST_FALSE_ALARMS: u32 = 2;
/// So many new directories in a row, with nothing fetched in between, are an error.
const MOST_REOPENINGS: u32 = 6;

pub(super) struct Versions {
    address: Address,
    /// The URL without its query.
    name: String,
    downloads: Downloads,
    in_use: OnceLock<InUse>,
    served: ArcSwapOption<Served>,
    /// Held while the directory is fetched again.
    reopening: futures::lock::Mutex<()>,
    reopenings: AtomicU32,
    /// Of the directory, and of every entry where the pack can only be had whole.
    leases: Mutex<Vec<Lease>>,
}

struct InUse {
    directory: Arc<Directory>,
    /// Whether it is the stored one, because the server gave no answer.
    is_fallback: bool,
}

pub(super) struct Served {
    pub directory: Arc<Directory>,
    pub generation: u64,
    false_alarms: u32,
}

impl Served {
    /// Whether a response of this `version` is of the same pack.
    pub fn matches(&self, version: &Version) -> bool {
        !version.differs_from(&self.directory.version, self.false_alarms < MOST_FALSE_ALARMS)
    }
}

impl Versions {
    pub fn new(address: Address, downloads: Downloads) -> Self {
        let (in_use, served, reopening, reopenings, leases) = Default::default();
        let name = address.to_string();
        Self { address, name, downloads, in_use, served, reopening, reopenings, leases }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn store(&self) -> &Arc<Store> {
        self.downloads.store()
    }

    pub fn slot(&self, path: &str) -> Slot {
        Slot::of(&self.name, path)
    }

    pub fn lease(&self, path: &str) -> Lease {
        self.store().lease(self.slot(path))
    }

    pub fn in_use(&self) -> Option<&Directory> {
        Some(&self.in_use.get()?.directory)
    }

    pub fn served(&self) -> Result<Arc<Served>, Fault> {
        self.served.load_full().ok_or_else(|| Fault::fatal("it has not been opened"))
    }

    pub fn has_update(&self) -> bool {
        self.in_use()
            .zip(self.served().ok())
            .is_some_and(|(own, it)| own.digest != it.directory.digest)
    }

    /// Says that the served directory has led somewhere.
    pub fn note_progress(&self) {
        self.reopenings.store(0, Relaxed);
    }

    /// Where the entry in use lies on the server.
    pub fn place(&self, served: &Served, path: &AssetPath) -> Result<Place, Fault> {
        let content = |it: &Directory| it.listing.entry(path).map(|it| (it.size, it.checksum));
        let is_same = self.in_use().is_some_and(|it| content(it) == content(&served.directory));
        let updated =
            "an update has been published, in which this file differs; restart the game to get it";
        let place = served.directory.place(path).filter(|_| is_same);
        Ok(place.ok_or_else(|| Fault::new(FaultKind::Updated, updated))??)
    }

    /// Settles which directory is in use.
    pub async fn open(&self, transfer: &Transfer) -> Result<(), Fault> {
        let lease = self.lease("");
        let stored = Tail::stored(&lease).await;
        self.leases.lock().push(lease);
        transfer.set_brief(stored.is_some());
        let answer =
            Opening { transfer, address: &self.address, stored: stored.as_ref() }.run().await;
        let is_fallback = answer.is_err();
        let opened = match (answer, stored) {
            (Err(fault), Some((tail, _))) => {
                let version = Version::of_length(tail.pack_length);
                let parsed = tail.parse(&self.name, version, transfer.timer()).await;
                let Ok(Parsed::Done(directory)) = parsed else { return Err(fault) };
                log::warn!("{}: {}; using what is stored", self.name, fault.cause);
                Opened { directory, tail: None, whole: None }
            }
            (answer, _) => answer?,
        };
        let directory = self.serve(opened, None, transfer).await?;
        let _ = self.in_use.set(InUse { directory, is_fallback });
        Ok(())
    }

    /// Fetches the directory again, unless another transfer has since `stale`. Returns whether it is still the same.
    pub async fn reopen(&self, stale: &Served, transfer: &Transfer) -> Result<bool, Fault> {
        let _alone = self.reopening.lock().await;
        if self.served()?.generation == stale.generation {
            if self.reopenings.fetch_add(1, Relaxed) >= MOST_REOPENINGS {
                self.reopenings.store(0, Relaxed);
                return Err(Fault::fatal(KEEPS_CHANGING));
            }
            let opened = Opening { transfer, address: &self.address, stored: None }.run().await?;
            self.serve(opened, Some(stale), transfer).await?;
        }
        Ok(self.served()?.directory.digest == stale.directory.digest)
    }

    async fn serve(
        &self,
        opened: Opened,
        before: Option<&Served>,
        transfer: &Transfer,
    ) -> Result<Arc<Directory>, Fault> {
        let Opened { directory, tail, whole } = opened;
        let is_false_alarm = |before: &Served| {
            let Directory { digest, version, .. } = &*before.directory;
            *digest == directory.digest && version.differs_from(&directory.version, true)
        };
        let served = Served {
            generation: before.map_or(0, |before| before.generation + 1),
            false_alarms: before.map_or(0, |it| it.false_alarms + u32::from(is_false_alarm(it))),
            directory: directory.clone(),
        };
        if let Some(pack) = whole {
            self.store_all(pack, &served, transfer).await?;
        }
        // The stored files fit the directory in use, so that one stays for offline play. But a player whose
        // server is always too slow at the start would then never get the update.
        let is_for_next_run = self.in_use.get().is_none_or(|in_use| in_use.is_fallback);
        if let Some(tail) = tail.filter(|_| is_for_next_run) {
            let revision = directory.version.settled_revision().unwrap_or_else(Revision::unique);
            let stored = tail.store(&self.lease(""), revision);
            stored.unwrap_or_else(|error| log::warn!("{}: {error}", self.name));
        }
        self.served.store(Some(served.into()));
        Ok(directory)
    }

    /// They stay for as long as this source, since any one of them would cost the whole pack again.
    async fn store_all(
        &self,
        mut pack: SpooledTempFile,
        served: &Served,
        transfer: &Transfer,
    ) -> Result<(), Fault> {
        let (mut room, mut leases) = (pack.seek(SeekFrom::End(0))?, vec![self.lease("")]);
        for path in served.directory.listing.paths() {
            let place = match self.in_use() {
                Some(_) => self.place(served, path).ok(),
                None => served.directory.place(path).and_then(Result::ok),
            };
            let (Some(place), lease) = (place, self.lease(path.as_str())) else { continue };
            let left = room.checked_sub(place.span.data_bytes);
            room = left.ok_or_else(|| Fault::fatal("its entries overlap"))?;
            leases.push(self.lease(path.as_str()));
            if lease.whole() != Some(place.label) {
                let want =
                    Rc::new(Want::new(path.clone(), Urgency::Usual, transfer.wants[0].limits));
                copy_entry(&mut pack, Target { want, place, lease }, transfer).await?;
            }
        }
        *self.leases.lock() = leases;
        Ok(())
    }
}

/// One with a bad header is left out, and fails when it is asked for.
async fn copy_entry(
    pack: &mut SpooledTempFile,
    target: Target,
    transfer: &Transfer,
) -> Result<(), Fault> {
    let span = target.place.span;
    let mut buffer = vec![0; (span.end - span.start).min(1 << 20) as usize];
    let mut splitter = Splitter::new([target], 0, pack.seek(SeekFrom::Start(span.start))?);
    while !splitter.is_done() {
        transfer.timer().give_way().await;
        let count = pack.read(&mut buffer)?;
        match splitter.feed(&buffer[..count], transfer) {
            Err(Stop::Fault(fault)) => return Err(fault),
            Ok(()) if count > 0 => transfer.touch(),
            _ => break,
        }
    }
    Ok(())
}
