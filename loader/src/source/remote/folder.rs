//! Files that each have a URL of their own.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use foldhash::HashMap;
use parking_lot::Mutex;

use super::catalog::{Catalog, Work};
use super::fault::{Fault, FaultKind};
use super::http::{Address, Part, Response, Server, Version};
use super::schedule::{Extent, Transfer, Want};
use super::store::{Downloads, Encoding, Label, Origin, Slot};
use crate::{AssetPath, Stat};

/// How long a file stays missing without the server being asked again.
const MISSING_FOR: Duration = Duration::from_secs(60);
const PAGE_EXTENSIONS: [&str; 3] = ["html", "htm", "xhtml"];

pub(super) struct RemoteFolder {
    server: Arc<Server>,
    downloads: Downloads,
    /// The URL without its query.
    name: String,
    known: Mutex<HashMap<AssetPath, Known>>,
}

#[derive(Clone)]
enum Known {
    File(Version, Origin),
    Missing(Fault, Duration),
}

impl RemoteFolder {
    pub fn new(server: Arc<Server>, downloads: Downloads) -> Self {
        Self { name: server.address.to_string(), server, downloads, known: Mutex::default() }
    }

    fn slot(&self, path: &AssetPath) -> Slot {
        Slot::of(&self.name, path.as_str())
    }

    fn file(&self, path: &AssetPath) -> Result<(Version, Origin), Fault> {
        match self.known.lock().get(path).cloned() {
            Some(Known::File(version, origin)) => Ok((version, origin)),
            Some(Known::Missing(fault, _)) => Err(fault),
            None => Err(Fault::fatal("it has not been looked up")),
        }
    }

    /// Gives its origin.
    fn learn(&self, path: &AssetPath, version: Version, origin: Option<Origin>) -> Origin {
        let origin = origin.unwrap_or_else(Origin::unique);
        self.known.lock().insert(path.clone(), Known::File(version, origin));
        origin
    }

    async fn ask_for_version(
        &self,
        transfer: &Transfer,
        path: &AssetPath,
    ) -> Result<Version, Fault> {
        let address = self.address_of(path);
        let mut response = transfer.get(&address, Part::Headers).await?;
        if response.claims_to_be_page() && !path.has_extension(&PAGE_EXTENSIONS) {
            response = transfer.get(&address, Part::Between(0, 256)).await?;
            if response.is_encoded() {
                response = transfer.get(&address, Part::Whole).await?;
            }
            refuse_page(&mut response, path).await?;
        }
        // A short body is read, so that its connection can be used again.
        while response.range.is_some() && !response.is_encoded() && response.next().await?.is_some()
        {
        }
        transfer.note_progress();
        Ok(response.version)
    }

    /// `furthest` is the most that any try has had of it.
    async fn download(
        &self,
        transfer: &Transfer,
        want: &Want,
        furthest: &mut u64,
    ) -> Result<(), Fault> {
        let (path, store) = (&want.path, self.downloads.store());
        let (lease, (version, origin)) = (store.lease(self.slot(path)), self.file(path)?);
        let have = store.part_length(self.slot(path), origin);
        let resumes = version.is_strong() && have > 0 && Some(have) < version.length;
        let part = if resumes { Part::From(have) } else { Part::Whole };
        let mut response = transfer.get(&self.address_of(path), part).await?;
        let is_same = !response.version.differs_from(&version, true);
        let start = response.range.as_ref().map_or(0, |range| range.start);
        if start == 0 {
            refuse_page(&mut response, path).await?;
        } else if !is_same || response.is_encoded() {
            lease.discard_part(origin);
        }
        let (length, origin) = match is_same {
            true => (response.version.length.or(version.length), origin),
            false => {
                let newer = response.version.clone();
                (newer.length, self.learn(path, newer.clone(), newer.origin()))
            }
        };
        let length = length.filter(|_| !response.is_encoded());
        want.limits.check_file(length.unwrap_or(0)).map_err(Fault::fatal)?;
        // Bytes that may differ from one answer to the next share no file with any others.
        let is_strong = response.version.is_strong() || (is_same && version.is_strong());
        let part = if is_strong { origin } else { Origin::unique() };
        let mut writer = lease.write(part)?;
        if start == 0 {
            writer.rewind()?;
        } else if writer.length() != start {
            return Err(Fault::new(FaultKind::Broken, "it has changed during its download"));
        }
        want.expect(length.map_or(0, |length| length.saturating_sub(start)));
        let mut checksum = writer.checksum()?;
        while let Some(bytes) = transfer.next(&mut response).await? {
            if let Err(error) = want.limits.check_file(writer.length() + bytes.len() as u64) {
                lease.discard_part(part);
                return Err(Fault::fatal(error));
            }
            writer.append(&bytes)?;
            checksum.update(&bytes);
            transfer.receive(want, bytes.len());
            if writer.length() > *furthest {
                *furthest = writer.length();
                transfer.note_progress();
            }
        }
        let (size, is_ended) =
            (writer.length(), response.has_marked_end() && response.range.is_none());
        let origin = match length {
            _ if is_ended => origin,
            Some(length) if size == length => origin,
            Some(length) if size < length => {
                return Err(Fault::new(FaultKind::Broken, "the connection closed early"));
            }
            // It may have been cut short, so a later run uses it only when offline.
            _ => self.learn(path, version, None),
        };
        let label =
            Label { origin, encoding: Encoding::Plain, size, checksum: checksum.finalize() };
        Ok(writer.finish(label)?)
    }
}

impl Catalog for RemoteFolder {
    fn to_look_up(&self, path: &AssetPath) -> Option<AssetPath> {
        match self.known.lock().get(path) {
            Some(Known::File(..)) => None,
            Some(Known::Missing(_, until)) if self.server.timer.now() < *until => None,
            _ => Some(path.clone()),
        }
    }

    fn look_up<'a>(&'a self, transfer: &'a Transfer) -> Work<'a> {
        Box::pin(async move {
            let (path, Server { health, timer, .. }) = (&transfer.wants[0].path, &*self.server);
            let stored = self.downloads.store().whole(self.slot(path));
            transfer.set_brief(stored.is_some());
            let answer = match stored {
                Some(_) if health.was_offline_lately(timer.now()) => None,
                _ => Some(
                    transfer.retrying(async || self.ask_for_version(transfer, path).await).await,
                ),
            };
            match (answer, stored) {
                (Some(Ok(version)), _) => _ = self.learn(path, version.clone(), version.origin()),
                (Some(Err(fault)), _)
                    if fault.kind == FaultKind::Missing
                        || (fault.kind == FaultKind::Page && stored.is_none()) =>
                {
                    let missing = Known::Missing(fault, timer.now() + MISSING_FOR);
                    self.known.lock().insert(path.clone(), missing);
                }
                (answer, Some(Label { origin, size, .. })) => {
                    if let Some(Err(fault)) = answer {
                        log::warn!(
                            "{}: {}; using what is stored",
                            self.address_of(path),
                            fault.cause
                        );
                    }
                    self.learn(path, Version::of_length(size), Some(origin));
                }
                (answer, None) => return answer.map_or(Ok(()), |answer| answer.map(drop)),
            }
            Ok(())
        })
    }

    fn has_copy(&self, path: &AssetPath) -> bool {
        self.to_look_up(path).is_some() && self.downloads.store().whole(self.slot(path)).is_some()
    }

    fn stat(&self, path: &AssetPath) -> io::Result<Stat> {
        let (version, origin) =
            self.file(path).map_err(|fault| fault.at(&self.address_of(path)))?;
        let size = self.stored(path).map(|label| label.size).or(version.length);
        Ok(Stat::new(size.unwrap_or(0)).with_version((&self.name, origin)))
    }

    fn not_found(&self, path: &AssetPath) -> io::Error {
        self.stat(path).err().unwrap_or(io::ErrorKind::NotFound.into())
    }

    fn list(&self, _: &str, _: usize) -> Vec<AssetPath> {
        Vec::new()
    }

    fn address_of(&self, path: &AssetPath) -> Address {
        self.server.address.join(path)
    }

    fn stored(&self, path: &AssetPath) -> Option<Label> {
        let (_, origin) = self.file(path).ok()?;
        self.downloads.store().whole(self.slot(path)).filter(|label| label.origin == origin)
    }

    fn missing_bytes(&self, path: &AssetPath) -> u64 {
        let file = self.file(path).ok().filter(|_| self.stored(path).is_none());
        let Some((version, origin)) = file else { return 0 };
        let have = self.downloads.store().part_length(self.slot(path), origin);
        version.length.unwrap_or(0).saturating_sub(if version.is_strong() { have } else { 0 })
    }

    fn extent(&self, want: &Want) -> Result<Option<Extent>, Fault> {
        let extent = Extent { start: None, length: self.missing_bytes(&want.path) };
        Ok(self.stored(&want.path).is_none().then_some(extent))
    }

    fn fetch<'a>(&'a self, transfer: &'a Transfer) -> Work<'a> {
        Box::pin(async move {
            let (want, mut furthest) = (&transfer.wants[0], 0);
            transfer.retrying(async || self.download(transfer, want, &mut furthest).await).await?;
            want.finish(&Ok(()));
            Ok(())
        })
    }
}

async fn refuse_page(response: &mut Response<'_>, path: &AssetPath) -> Result<(), Fault> {
    match !path.has_extension(&PAGE_EXTENSIONS) && response.is_page().await? {
        true => Err(Fault::page()),
        false => Ok(()),
    }
}
