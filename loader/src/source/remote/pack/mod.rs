//! A pack on a server, read by ranges.

mod directory;
mod opening;
mod splitter;
mod versions;

use std::io;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::catalog::{Catalog, Work};
use super::fault::{Fault, FaultKind};
use super::http::{Address, Part, Server};
use super::schedule::{Extent, Transfer, Want};
use super::store::{Downloads, Label};
use crate::{AssetPath, Stat};
use directory::{HEADER_BYTES, Place};
use splitter::{Splitter, Stop, Target};
use versions::{Served, Versions};

/// With less than this stored of an entry, fetching it again is quicker than asking for its header first.
const WORTH_RESUMING: u64 = 16 << 10;

pub(super) struct RemotePack {
    server: Arc<Server>,
    versions: Versions,
    has_seen_damage: AtomicBool,
}

enum Outcome {
    Fetched,
    /// The answer doesn't fit the directory. It has the entry whose header is wrong, if that is how.
    Mismatch(Option<Rc<Want>>),
}

impl RemotePack {
    pub fn new(server: Arc<Server>, downloads: Downloads) -> Self {
        Self {
            versions: Versions::new(server.address.clone(), downloads),
            server,
            has_seen_damage: false.into(),
        }
    }

    fn part_length(&self, path: &AssetPath, place: &Place) -> u64 {
        let slot = self.versions.slot(path.as_str());
        self.versions.store().part_length(slot, place.label.revision).min(place.span.data_bytes)
    }

    /// The start and end of what to ask for next.
    fn range_of(&self, want: &Want, place: &Place, generation: u64) -> (u64, u64) {
        let have = self.part_length(&want.path, place);
        match want.data_start(generation) {
            Some(start) if have < place.span.data_bytes => {
                (start + have, start + place.span.data_bytes)
            }
            // All of it is there, and only the rename is left. The splitter does that at any byte.
            Some(start) => (start + have - 1, start + have),
            None if have >= WORTH_RESUMING => (place.span.start, place.span.start + HEADER_BYTES),
            None => (place.span.start, place.span.end),
        }
    }

    /// Makes one request for the transfer's unfinished entries.
    async fn request(&self, transfer: &Transfer, served: &Served) -> Result<Outcome, Fault> {
        let mut targets = Vec::new();
        for want in transfer.unfinished() {
            match self.versions.place(served, &want.path) {
                Ok(place) => {
                    let lease = self.versions.lease(want.path.as_str());
                    targets.push(Target { want: want.clone(), place, lease });
                }
                Err(fault) => want.finish(&Err(fault)),
            }
        }
        let range = |it: &Target| self.range_of(&it.want, &it.place, served.generation);
        let (Some((start, _)), Some((_, end))) =
            (targets.first().map(range), targets.last().map(range))
        else {
            return Ok(Outcome::Fetched);
        };
        let end =
            transfer.largest_request().map_or(end, |most| end.min(start + most)).max(start + 1);
        let mut response = transfer.get(&self.server.address, Part::Between(start, end)).await?;
        let is_same = served.matches(&response.version);
        let Some(range) = response.range.clone().filter(|_| is_same && !response.is_encoded())
        else {
            return Ok(Outcome::Mismatch(None));
        };
        let mut splitter = Splitter::new(targets, served.generation, range.start);
        while let Some(bytes) = transfer.next(&mut response).await? {
            match splitter.feed(&bytes, transfer) {
                Ok(()) if splitter.is_done() && range.end > end => break,
                Ok(()) => {}
                Err(Stop::BadHeader(want)) => return Ok(Outcome::Mismatch(Some(want))),
                Err(Stop::Fault(fault)) => return Err(fault),
            }
        }
        if !splitter.has_advanced() {
            return Err(Fault::new(
                FaultKind::Broken,
                "the server sent another range than was asked for",
            ));
        }
        self.versions.note_progress();
        Ok(Outcome::Fetched)
    }
}

impl Catalog for RemotePack {
    fn to_look_up(&self, _: &AssetPath) -> Option<AssetPath> {
        self.versions.in_use().is_none().then(|| AssetPath::label(""))
    }

    fn look_up<'a>(&'a self, transfer: &'a Transfer) -> Work<'a> {
        Box::pin(async move { self.versions.open(transfer).await.map_err(Fault::not_as_missing) })
    }

    fn can_look_up_offline(&self, _: &AssetPath) -> bool {
        false
    }

    fn stat(&self, path: &AssetPath) -> io::Result<Stat> {
        let listing = &self.versions.in_use().ok_or(io::ErrorKind::NotFound)?.listing;
        let entry = listing.entry(path).ok_or(io::ErrorKind::NotFound)?;
        Ok(listing.stat(path, entry).with_version((self.versions.name(), entry.checksum)))
    }

    fn not_found(&self, path: &AssetPath) -> io::Error {
        self.versions
            .in_use()
            .map_or(io::ErrorKind::NotFound.into(), |it| it.listing.not_found(path))
    }

    fn list(&self, folder: &str, depth: usize) -> Vec<AssetPath> {
        self.versions
            .in_use()
            .map_or(Vec::new(), |directory| directory.listing.listed(folder, depth))
    }

    fn address_of(&self, _: &AssetPath) -> Address {
        self.server.address.clone()
    }

    fn stored(&self, path: &AssetPath) -> Option<Label> {
        let entry = self.versions.in_use()?.listing.entry(path)?;
        let label = self.versions.store().whole(self.versions.slot(path.as_str()))?;
        ((label.size, label.checksum) == (entry.size, entry.checksum)).then_some(label)
    }

    fn missing_bytes(&self, path: &AssetPath) -> u64 {
        let served = self.versions.served().ok().filter(|_| self.stored(path).is_none());
        let place = served.and_then(|served| self.versions.place(&served, path).ok());
        place.map_or(0, |place| place.span.data_bytes - self.part_length(path, &place))
    }

    fn extent(&self, want: &Want) -> Result<Option<Extent>, Fault> {
        if self.stored(&want.path).is_some() {
            return Ok(None);
        }
        let served = self.versions.served()?;
        let place = self.versions.place(&served, &want.path)?;
        want.limits.check_file(place.span.data_bytes).map_err(Fault::fatal)?;
        want.expect(place.span.data_bytes - self.part_length(&want.path, &place));
        let (start, end) = self.range_of(want, &place, served.generation);
        Ok(Some(Extent { start: Some(start), length: end - start }))
    }

    fn generation(&self) -> u64 {
        self.versions.served().map_or(0, |served| served.generation)
    }

    fn fetch<'a>(&'a self, transfer: &'a Transfer) -> Work<'a> {
        let fetch = async move {
            let served = self.versions.served()?;
            // With no validators, a failed checksum may be the only sign of a new pack.
            let outcome = match self.has_seen_damage.load(Relaxed) {
                true => Outcome::Mismatch(None),
                false => transfer.retrying(async || self.request(transfer, &served).await).await?,
            };
            if let Outcome::Mismatch(bad_header) = outcome {
                let is_same_pack = self.versions.reopen(&served, transfer).await?;
                self.has_seen_damage.store(false, Relaxed);
                if let Some(want) = bad_header.filter(|_| is_same_pack) {
                    self.versions.note_progress();
                    want.finish(&Err(served
                        .directory
                        .listing
                        .damaged(&"its header is wrong")
                        .into()));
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
        self.versions.has_update()
    }
}
