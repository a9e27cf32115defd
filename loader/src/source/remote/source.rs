//! A remote as the loader's workers see it.

use std::any::Any;
use std::io::{self, Read};
use std::sync::Arc;

use futures::channel::mpsc::UnboundedSender;
use futures::channel::oneshot;
use futures::future::BoxFuture;

use super::catalog::Catalog;
use super::fault::Fault;
use super::http::Server;
use super::schedule::{Bandwidth, Message, Order, Urgency, Waiter};
use super::store::{Label, Lease, Slot};
use super::{Downloads, Remote};
use crate::cache::fingerprint;
use crate::engine::{Downloading, NetworkWait, RemoteFile, Task};
use crate::source::pack::is_damage;
use crate::{AssetPath, Bytes, ReadContext, Source, Stat};

const THREAD_GONE: &str = "its downloads have stopped";

pub(super) struct Shared {
    /// The URL without its query.
    pub name: String,
    pub is_pack: bool,
    pub catalog: Arc<dyn Catalog>,
    pub server: Arc<Server>,
    pub downloads: Downloads,
    pub bandwidth: Arc<Bandwidth>,
    pub sender: UnboundedSender<Message>,
}

struct OfferedFile {
    remote: Arc<Shared>,
    path: AssetPath,
    /// In a browser, its lookup may have fetched it. This keeps it at hand.
    _lease: Option<Lease>,
}

impl Shared {
    /// Where the thread has gone, whatever waits for `act` finds out as that is dropped.
    pub fn run_on_thread(&self, act: impl FnOnce() + Send + 'static) {
        let _ = self.sender.unbounded_send(Message::Run(Box::new(act)));
    }

    fn lease(&self, path: &AssetPath) -> Lease {
        self.downloads.store().lease(Slot::of(&self.name, path.as_str()))
    }

    async fn look_up(&self, path: &AssetPath, cx: &ReadContext) -> io::Result<()> {
        match self.catalog.to_look_up(path) {
            Some(subject) => self.order(subject, Urgency::Lookup, cx.task(), true).await,
            None => Ok(()),
        }
    }

    /// It is sent at once, and withdrawn when the future is dropped.
    fn order(
        &self,
        path: AssetPath,
        urgency: Urgency,
        task: &Arc<Task>,
        holds_permit: bool,
    ) -> impl Future<Output = io::Result<()>> + use<> {
        self.server.timer.follow(task.engine.clock());
        let file = (urgency != Urgency::Lookup).then(|| fingerprint((&self.name, &path))[0]);
        let wait = NetworkWait::begin(task, self.server.health.status(), file);
        if file.is_some() {
            wait.expect(self.catalog.missing_bytes(&path));
        }
        let ((reply, answer), limits) = (oneshot::channel(), task.engine.config().limits);
        let waiter = Waiter { wait, reply, holds_permit };
        let order = Order { path: path.clone(), urgency, limits, waiter };
        let _ = self.sender.unbounded_send(Message::Order(order));
        let catalog = self.catalog.clone();
        async move {
            let result = answer.await.unwrap_or_else(|_| Err(Fault::fatal(THREAD_GONE)));
            result.map_err(|fault| fault.at(&catalog.address_of(&path)))
        }
    }
}

impl Source for Remote {
    async fn stat(&self, path: &AssetPath, cx: &ReadContext) -> io::Result<Stat> {
        let _lease = cfg!(target_family = "wasm").then(|| self.0.lease(path));
        self.0.look_up(path, cx).await?;
        let stat = self.0.catalog.stat(path)?;
        let offer = || OfferedFile { remote: self.0.clone(), path: path.clone(), _lease };
        cx.task().offer_remote_file(|| Arc::new(offer()));
        Ok(stat)
    }

    /// Only of a file that is stored, and in a browser only if it is at hand. For another it would cost a
    /// round trip.
    async fn head(&self, path: &AssetPath, length: usize, cx: &ReadContext) -> io::Result<Bytes> {
        let mut head = Vec::new();
        if let Some(label) = self.0.catalog.stored(path) {
            let lease = self.0.lease(path);
            cx.blocking(|| lease.open(label)?.take(length as u64).read_to_end(&mut head))?;
        }
        Ok(head.into())
    }

    async fn read(&self, path: &AssetPath, cx: &ReadContext) -> io::Result<Bytes> {
        let (remote, catalog) = (&self.0, &self.0.catalog);
        remote.look_up(path, cx).await?;
        let size = catalog.stat(path).map_err(|_| catalog.not_found(path))?.size();
        cx.limits().check_file(size).map_err(io::Error::other)?;
        let (lease, mut damage) = (remote.lease(path), io::Error::other("it was deleted"));
        // The first failure may be the disk's, and the second that of a new pack which has gone unnoticed.
        for failures in 0..3 {
            if catalog.stored(path).is_none() {
                remote.order(path.clone(), Urgency::Usual, cx.task(), true).await?;
            }
            let Some(label) = catalog.stored(path) else { continue };
            cx.limits().check_file(label.size).map_err(io::Error::other)?;
            match read_checked(&lease, label, cx).await {
                Err(error) if error.kind() == io::ErrorKind::NotFound => lease.discard(label),
                Err(error) if is_damage(&error) => {
                    lease.discard(label);
                    if failures == 1 {
                        catalog.note_damage();
                    }
                    damage = error;
                }
                result => return result,
            }
        }
        let message =
            format!("its download from {} is damaged: {damage}", catalog.address_of(path));
        Err(io::Error::new(io::ErrorKind::InvalidData, message))
    }

    async fn list(
        &self,
        folder: &str,
        depth: usize,
        cx: &ReadContext,
    ) -> io::Result<Vec<AssetPath>> {
        if !self.0.is_pack {
            let message = format!("{} is a folder on a server, which can't be listed", self.0.name);
            return Err(io::Error::new(
                io::ErrorKind::Unsupported,
                message + "; name each file, or use a pack",
            ));
        }
        self.0.look_up(&AssetPath::label(""), cx).await?;
        Ok(self.0.catalog.list(folder, depth))
    }
}

impl RemoteFile for OfferedFile {
    fn missing_bytes(&self) -> u64 {
        self.remote.catalog.missing_bytes(&self.path)
    }

    fn download(&self, task: &Arc<Task>, may_name_others: bool) -> Downloading {
        let (Self { remote, path, .. }, lease) = (self, self.remote.lease(&self.path));
        let urgency = if may_name_others { Urgency::MayNameOthers } else { Urgency::Usual };
        let is_missing = remote.catalog.stored(path).is_none();
        let order = is_missing.then(|| remote.order(path.clone(), urgency, task, false));
        Box::pin(async move {
            if let Some(order) = order {
                order.await?;
            }
            Ok(Box::new(lease) as Box<dyn Any + Send>)
        })
    }

    fn pin(&self, name: &str) -> BoxFuture<'static, io::Result<()>> {
        let (Self { remote, path, .. }, (reply, answer)) = (self, oneshot::channel());
        // A pack's entries are of no use without its directory.
        let paths = [path.as_str()].into_iter().chain(remote.is_pack.then_some(""));
        let slots = Vec::from_iter(paths.map(|path| Slot::of(&remote.name, path)));
        let (store, name) = (remote.downloads.store().clone(), name.to_owned());
        remote.run_on_thread(move || {
            let _ = reply.send(slots.into_iter().try_for_each(|slot| store.pin(&name, slot)));
        });
        Box::pin(async move { answer.await.map_err(|_| io::Error::other(THREAD_GONE))? })
    }
}

#[cfg(not(target_family = "wasm"))]
async fn read_checked(lease: &Lease, label: Label, cx: &ReadContext) -> io::Result<Bytes> {
    cx.blocking(|| {
        let bytes = crate::source::pack::read_whole(&mut lease.open(label)?, label.size, cx)?;
        check(crc32fast::hash(&bytes), label).map(|()| bytes)
    })
}

/// In slices, since this is the frame thread.
#[cfg(target_family = "wasm")]
async fn read_checked(lease: &Lease, label: Label, cx: &ReadContext) -> io::Result<Bytes> {
    lease.load(label).await;
    let mut reader = flate2::CrcReader::new(lease.open(label)?);
    let mut read = crate::source::pack::WholeRead::new(label.size)?;
    while !read.advance(&mut reader, cx)? {
        cx.task().give_way().await;
    }
    check(reader.crc().sum(), label).map(|()| read.finish())
}

fn check(checksum: u32, label: Label) -> io::Result<()> {
    (checksum == label.checksum)
        .then_some(())
        .ok_or_else(|| io::Error::other("its checksum is wrong"))
}
