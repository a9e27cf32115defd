//! Files that each have a URL of their own.

mod fetch;
#[cfg(target_family = "wasm")]
mod first_bytes;

use std::io;
use std::sync::Arc;
use std::time::Duration;

use foldhash::HashMap;
use parking_lot::Mutex;

use super::catalog::{Catalog, Work};
use super::fault::{Fault, FaultKind};
use super::http::{Address, Server, Version};
use super::schedule::{Extent, Transfer, Want};
use super::store::{Downloads, Label, Revision, Slot};
use crate::{AssetPath, Stat};

/// How long a file stays missing without the server being asked again.
const MISSING_FOR: Duration = Duration::from_secs(60);

pub(super) struct RemoteFolder {
    server: Arc<Server>,
    downloads: Downloads,
    /// The URL without its query.
    name: String,
    known: Mutex<HashMap<AssetPath, Known>>,
}

#[derive(Clone)]
enum Known {
    File(Version, Revision),
    Missing(Fault, Duration),
}

impl RemoteFolder {
    pub fn new(server: Arc<Server>, downloads: Downloads) -> Self {
        Self { name: server.address.to_string(), server, downloads, known: Mutex::default() }
    }

    fn slot(&self, path: &AssetPath) -> Slot {
        Slot::of(&self.name, path.as_str())
    }

    fn file(&self, path: &AssetPath) -> Result<(Version, Revision), Fault> {
        match self.known.lock().get(path).cloned() {
            Some(Known::File(version, revision)) => Ok((version, revision)),
            Some(Known::Missing(fault, _)) => Err(fault),
            None => Err(Fault::fatal("it has not been looked up")),
        }
    }

    /// Gives its revision.
    fn learn(&self, path: &AssetPath, version: Version, revision: Option<Revision>) -> Revision {
        let revision = revision.unwrap_or_else(Revision::unique);
        self.known.lock().insert(path.clone(), Known::File(version, revision));
        revision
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
            let use_copy = |copy: Label| {
                _ = self.learn(path, Version::of_length(copy.size), Some(copy.revision))
            };
            if let Some(copy) = stored.filter(|_| health.was_offline_lately(timer.now())) {
                use_copy(copy);
                return Ok(());
            }
            transfer.set_brief(stored.is_some());
            let ask = async || {
                #[cfg(target_family = "wasm")]
                if stored.is_none() && self.can_fetch_in_lookup(transfer) {
                    return self.fetch_first_bytes(transfer).await;
                }
                self.learn_version(transfer).await
            };
            match (transfer.retrying(ask).await, stored) {
                (Ok(()), _) => {}
                (Err(fault), Some(copy)) if fault.kind != FaultKind::Missing => {
                    log::warn!("{}: {}; using what is stored", self.address_of(path), fault.cause);
                    use_copy(copy);
                }
                (Err(fault), _)
                    if matches!(fault.kind, FaultKind::Missing | FaultKind::MaybeMissing) =>
                {
                    let missing = Known::Missing(fault, timer.now() + MISSING_FOR);
                    self.known.lock().insert(path.clone(), missing);
                }
                (Err(fault), _) => return Err(fault),
            }
            Ok(())
        })
    }

    fn can_look_up_offline(&self, path: &AssetPath) -> bool {
        self.to_look_up(path).is_some() && self.downloads.store().whole(self.slot(path)).is_some()
    }

    fn stat(&self, path: &AssetPath) -> io::Result<Stat> {
        let (version, revision) =
            self.file(path).map_err(|fault| fault.at(&self.address_of(path)))?;
        let size = self.stored(path).map(|label| label.size).or(version.length);
        Ok(Stat::new(size.unwrap_or(0)).with_version((&self.name, revision)))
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
        let (_, revision) = self.file(path).ok()?;
        self.downloads.store().whole(self.slot(path)).filter(|label| label.revision == revision)
    }

    fn missing_bytes(&self, path: &AssetPath) -> u64 {
        let file = self.file(path).ok().filter(|_| self.stored(path).is_none());
        let Some((version, revision)) = file else { return 0 };
        let have = self.downloads.store().part_length(self.slot(path), revision);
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
