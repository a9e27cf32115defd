//! A pack on a server, read by ranges.
//!
//! The directory that is found first stays **in use** for good, and says what each path has to hold. If the
//! pack is replaced, the new one is only **served**: it says where the entries that are still the same lie now.

mod directory;
mod opening;
mod splitter;

use std::io::{self, Read, Seek, SeekFrom};
use std::rc::Rc;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use arc_swap::ArcSwapOption;
use parking_lot::Mutex;
use tempfile::SpooledTempFile;

use super::catalog::{Catalog, Work};
use super::fault::{Fault, FaultKind};
use super::http::{Address, Part, Server, Version};
use super::schedule::{Extent, Transfer, Urgency, Want};
use super::store::{Downloads, Label, Lease, Origin, Slot};
use crate::{AssetPath, Stat};
use directory::{Directory, HEADER_BYTES, Parsed, Place, Tail};
use opening::{Opened, Opening};
use splitter::{Splitter, Stop, Target};

/// With less than this stored of an entry, fetching it again is quicker than asking for its header first.
const WORTH_RESUMING: u64 = 16 << 10;
/// After the validators have changed so often while the pack has not, only its length counts.
const MOST_FALSE_ALARMS: u32 = 2;
/// So many new directories in a row, with nothing fetched in between, are an error.
const MOST_REOPENINGS: u32 = 6;

pub(super) struct RemotePack {
    server: Arc<Server>,
    downloads: Downloads,
    /// The URL without its query.
    name: String,
    in_use: OnceLock<Arc<Directory>>,
    served: ArcSwapOption<Served>,
    /// Held while the directory is fetched again.
    reopening: futures::lock::Mutex<()>,
    reopenings: AtomicU32,
    has_seen_damage: AtomicBool,
    /// Of the directory, and of every entry where the pack can only be had whole.
    leases: Mutex<Vec<Lease>>,
}

struct Served {
    directory: Arc<Directory>,
    generation: u64,
    false_alarms: u32,
}

enum Outcome {
    Fetched,
    /// The answer doesn't fit the directory. It has the entry whose header is missing, if that is how.
    Mismatch(Option<Rc<Want>>),
}

impl RemotePack {
    pub fn new(server: Arc<Server>, downloads: Downloads) -> Self {
        let name = server.address.to_string();
        let (in_use, served, reopening, reopenings, has_seen_damage, leases) = Default::default();
        Self {
            server,
            downloads,
            name,
            in_use,
            served,
            reopening,
            reopenings,
            has_seen_damage,
            leases,
        }
    }

    fn lease(&self, path: &str) -> Lease {
        self.downloads.store().lease(Slot::of(&self.name, path))
    }

    fn served(&self) -> Result<Arc<Served>, Fault> {
        self.served.load_full().ok_or_else(|| Fault::fatal("it has not been opened"))
    }

    /// Where the entry in use lies on the server.
    fn place(&self, served: &Served, path: &AssetPath) -> Result<Place, Fault> {
        let content = |it: &Directory| it.listing.entry(path).map(|it| (it.size, it.checksum));
        let is_same = self.in_use.get().is_some_and(|it| content(it) == content(&served.directory));
        let updated =
            "an update has been published, in which this file differs; restart the game to get it";
        let place = served.directory.place(path).filter(|_| is_same);
        Ok(place.ok_or_else(|| Fault::new(FaultKind::Updated, updated))??)
    }

    fn part_length(&self, path: &AssetPath, place: &Place) -> u64 {
        let slot = Slot::of(&self.name, path.as_str());
        self.downloads.store().part_length(slot, place.label.origin).min(place.data_bytes)
    }

    /// The start and end of what to ask for next.
    fn range_of(&self, want: &Want, place: &Place, generation: u64) -> (u64, u64) {
        let have = self.part_length(&want.path, place);
        match want.data_start(generation) {
            Some(start) if have < place.data_bytes => (start + have, start + place.data_bytes),
            // It lacks only its final name, which any byte will bring about.
            Some(start) => (start + have - 1, start + have),
            None if have >= WORTH_RESUMING => (place.start, place.start + HEADER_BYTES),
            None => (place.start, place.end),
        }
    }

    async fn open(&self, transfer: &Transfer) -> Result<(), Fault> {
        let lease = self.lease("");
        let stored = Tail::stored(&lease);
        transfer.set_brief(stored.is_some());
        let opening = Opening { transfer, address: &self.server.address, stored: stored.as_ref() };
        let opened = match (opening.run().await, &stored) {
            (Ok(opened), _) => opened,
            (Err(fault), Some((tail, _))) => {
                let version = Version::of_length(tail.pack_length);
                let Ok(Parsed::Done(directory)) = tail.parse(&self.name, version) else {
                    lease.whole().inspect(|label| lease.discard(*label));
                    return Err(fault);
                };
                log::warn!("{}: {}; using what is stored", self.name, fault.cause);
                Opened { directory, tail: None, whole: None }
            }
            (Err(fault), None) => return Err(fault),
        };
        self.leases.lock().push(lease);
        self.adopt(opened, None, transfer)
    }

    /// Fetches the directory again, unless another transfer has since `stale`.
    async fn reopen(&self, stale: &Served, transfer: &Transfer) -> Result<(), Fault> {
        let _alone = self.reopening.lock().await;
        if self.generation() != stale.generation {
            return Ok(());
        }
        if self.reopenings.fetch_add(1, Relaxed) >= MOST_REOPENINGS {
            self.reopenings.store(0, Relaxed);
            return Err(Fault::fatal("it keeps changing, or the server's ranges of it are wrong"));
        }
        let opened =
            Opening { transfer, address: &self.server.address, stored: None }.run().await?;
        self.has_seen_damage.store(false, Relaxed);
        self.adopt(opened, Some(stale), transfer)
    }

    fn adopt(
        &self,
        opened: Opened,
        before: Option<&Served>,
        transfer: &Transfer,
    ) -> Result<(), Fault> {
        let Opened { directory, tail, whole } = opened;
        let is_false_alarm = |before: &Served| {
            let Directory { digest, version, .. } = &*before.directory;
            *digest == directory.digest && version.differs_from(&directory.version, true)
        };
        let served = Served {
            generation: before.map_or(0, |before| before.generation + 1),
            false_alarms: before.map_or(0, |it| it.false_alarms + u32::from(is_false_alarm(it))),
            directory: directory.into(),
        };
        if let Some(pack) = whole {
            self.store_all(pack, &served, transfer)?;
        }
        let origin = served.directory.version.settled_origin().unwrap_or_else(Origin::unique);
        if let Some(Err(error)) = tail.map(|tail| tail.store(&self.lease(""), origin)) {
            log::warn!("{}: {error}", self.name);
        }
        let directory = served.directory.clone();
        self.served.store(Some(served.into()));
        let _ = self.in_use.set(directory);
        Ok(())
    }

    /// They stay for as long as this source, since any one of them would cost the whole pack again.
    fn store_all(
        &self,
        mut pack: SpooledTempFile,
        served: &Served,
        transfer: &Transfer,
    ) -> Result<(), Fault> {
        let (mut room, mut buffer) = (pack.seek(SeekFrom::End(0))?, vec![0; 64 << 10]);
        let mut leases = vec![self.lease("")];
        for path in served.directory.listing.paths() {
            let place = match self.in_use.get() {
                Some(_) => self.place(served, path).ok(),
                None => served.directory.place(path).and_then(Result::ok),
            };
            let (Some(place), lease) = (place, self.lease(path.as_str())) else { continue };
            room = room
                .checked_sub(place.data_bytes)
                .ok_or_else(|| Fault::fatal("its entries overlap"))?;
            if !leases
                .push_mut(self.lease(path.as_str()))
                .whole()
                .is_some_and(|it| it == place.label)
            {
                let want =
                    Rc::new(Want::new(path.clone(), Urgency::Usual, transfer.wants[0].limits));
                let mut splitter = Splitter::new([Target { want, place, lease }], 0, place.start);
                pack.seek(SeekFrom::Start(place.start))?;
                while !splitter.is_done() {
                    let count = pack.read(&mut buffer)?;
                    match splitter.feed(&buffer[..count], transfer) {
                        Err(Stop::Fault(fault)) => return Err(fault),
                        Ok(()) if count > 0 => transfer.touch(),
                        _ => break,
                    }
                }
            }
        }
        *self.leases.lock() = leases;
        Ok(())
    }

    /// Makes one request for the transfer's unfinished entries.
    async fn request(&self, transfer: &Transfer, served: &Served) -> Result<Outcome, Fault> {
        let target = |want: &Rc<Want>| {
            let (place, lease) = (self.place(served, &want.path)?, self.lease(want.path.as_str()));
            Ok(Target { want: want.clone(), place, lease })
        };
        let targets = transfer.unfinished().map(target).collect::<Result<Vec<_>, Fault>>()?;
        let range = |it: &Target| self.range_of(&it.want, &it.place, served.generation);
        let (Some((start, _)), Some((_, end))) =
            (targets.first().map(range), targets.last().map(range))
        else {
            return Ok(Outcome::Fetched);
        };
        let end =
            transfer.largest_request().map_or(end, |most| end.min(start + most)).max(start + 1);
        let mut response = transfer.get(&self.server.address, Part::Between(start, end)).await?;
        let trusts_validators = served.false_alarms < MOST_FALSE_ALARMS;
        let is_same = !response.version.differs_from(&served.directory.version, trusts_validators);
        let Some(range) = response.range.clone().filter(|_| is_same && !response.is_encoded())
        else {
            return Ok(Outcome::Mismatch(None));
        };
        let mut splitter = Splitter::new(targets, served.generation, range.start);
        while let Some(bytes) = transfer.next(&mut response).await? {
            match splitter.feed(&bytes, transfer) {
                Ok(()) if splitter.is_done() && range.end > end => break,
                Ok(()) => {}
                Err(Stop::NoHeader(want)) => return Ok(Outcome::Mismatch(Some(want))),
                Err(Stop::Fault(fault)) => return Err(fault),
            }
        }
        if !splitter.has_advanced() {
            return Err(Fault::new(
                FaultKind::Broken,
                "the server sent another range than was asked for",
            ));
        }
        self.reopenings.store(0, Relaxed);
        Ok(Outcome::Fetched)
    }
}

impl Catalog for RemotePack {
    fn to_look_up(&self, _: &AssetPath) -> Option<AssetPath> {
        self.in_use.get().is_none().then(|| AssetPath::label(""))
    }

    fn look_up<'a>(&'a self, transfer: &'a Transfer) -> Work<'a> {
        Box::pin(async move { self.open(transfer).await.map_err(Fault::not_as_missing) })
    }

    fn has_copy(&self, _: &AssetPath) -> bool {
        false
    }

    fn stat(&self, path: &AssetPath) -> io::Result<Stat> {
        let listing = &self.in_use.get().ok_or(io::ErrorKind::NotFound)?.listing;
        let entry = listing.entry(path).ok_or(io::ErrorKind::NotFound)?;
        Ok(listing.stat(path, entry).with_version((&self.name, entry.checksum)))
    }

    fn not_found(&self, path: &AssetPath) -> io::Error {
        self.in_use.get().map_or(io::ErrorKind::NotFound.into(), |it| it.listing.not_found(path))
    }

    fn list(&self, folder: &str, depth: usize) -> Vec<AssetPath> {
        self.in_use.get().map_or(Vec::new(), |directory| directory.listing.listed(folder, depth))
    }

    fn address_of(&self, _: &AssetPath) -> Address {
        self.server.address.clone()
    }

    fn stored(&self, path: &AssetPath) -> Option<Label> {
        let entry = self.in_use.get()?.listing.entry(path)?;
        let label = self.downloads.store().whole(Slot::of(&self.name, path.as_str()))?;
        ((label.size, label.checksum) == (entry.size, entry.checksum)).then_some(label)
    }

    fn missing_bytes(&self, path: &AssetPath) -> u64 {
        let served = self.served().ok().filter(|_| self.stored(path).is_none());
        let place = served.and_then(|served| self.place(&served, path).ok());
        place.map_or(0, |place| place.data_bytes - self.part_length(path, &place))
    }

    fn extent(&self, want: &Want) -> Result<Option<Extent>, Fault> {
        if self.stored(&want.path).is_some() {
            return Ok(None);
        }
        let served = self.served()?;
        let place = self.place(&served, &want.path)?;
        want.limits.check_file(place.data_bytes).map_err(Fault::fatal)?;
        want.expect(place.data_bytes - self.part_length(&want.path, &place));
        let (start, end) = self.range_of(want, &place, served.generation);
        Ok(Some(Extent { start: Some(start), length: end - start }))
    }

    fn generation(&self) -> u64 {
        self.served.load().as_ref().map_or(0, |served| served.generation)
    }

    fn fetch<'a>(&'a self, transfer: &'a Transfer) -> Work<'a> {
        let served = self.served();
        let fetch = async move {
            let served = served?;
            // With no validators, a failed checksum may be the only sign of a new pack.
            let outcome = match self.has_seen_damage.load(Relaxed) {
                true => Outcome::Mismatch(None),
                false => transfer.retrying(async || self.request(transfer, &served).await).await?,
            };
            if let Outcome::Mismatch(headless) = outcome {
                self.reopen(&served, transfer).await?;
                let Directory { digest, listing, .. } = &*served.directory;
                if let Some(want) = headless
                    .filter(|_| self.served().is_ok_and(|it| it.directory.digest == *digest))
                {
                    self.reopenings.store(0, Relaxed);
                    want.finish(&Err(listing.damaged(&"its header is missing").into()));
                }
            }
            Ok(())
        };
        Box::pin(async move { fetch.await.map_err(Fault::not_as_missing) })
    }

    fn note_damage(&self) {
        self.has_seen_damage.store(true, Relaxed);
    }

    fn has_update(&self) -> bool {
        let served = self.served.load();
        self.in_use
            .get()
            .zip(served.as_ref())
            .is_some_and(|(own, it)| own.digest != it.directory.digest)
    }
}
