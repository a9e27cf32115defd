//! Where files come from.

#[cfg(windows)]
mod change_time;
#[cfg(not(target_family = "wasm"))]
mod folder;
#[cfg(not(target_family = "wasm"))]
mod location;
mod memory;
mod near_misses;
mod pack;
mod pack_directory;
pub(crate) mod pack_index;
mod read_context;
#[cfg(feature = "http")]
mod remote;
#[cfg(not(target_family = "wasm"))]
mod spelling;
mod stacked;
mod stat;
mod subfolder;
mod throttled;
#[cfg(target_family = "wasm")]
mod web_path;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use futures::future::BoxFuture;

#[cfg(not(target_family = "wasm"))]
pub use folder::Folder;
pub use memory::Memory;
pub use pack::Pack;
pub use read_context::ReadContext;
#[cfg(feature = "http")]
pub use remote::{Downloads, Remote, RemoteBuilder};
pub use stacked::Stacked;
pub use stat::Stat;
pub(crate) use subfolder::Subfolder;
pub use throttled::{Throttle, Throttled};

use crate::maybe_send::{MaybeSend, boxed};
use crate::path::{composed, is_hidden};
use crate::{AssetPath, Bytes};

/// A large file is read in pieces, to report progress and notice a cancel.
const PIECE: u64 = 256 << 10;

/// A place that holds files.
///
/// Its futures run on the loader's workers, inside a tokio 1 runtime if it has threads, and are dropped
/// when their asset is cancelled. Put blocking calls in [`ReadContext::blocking`].
pub trait Source: Send + Sync + 'static {
    /// The file's length and version. It is asked of every asset before any is read, so it should be quick.
    /// A missing file is [`NotFound`](io::ErrorKind::NotFound), and needs no message here.
    fn stat(
        &self,
        path: &AssetPath,
        cx: &ReadContext,
    ) -> impl Future<Output = io::Result<Stat>> + MaybeSend;

    /// Up to `length` bytes from the start, from which some types judge their cost better. The
    /// default gives none, which suits a source where that is no quicker than reading it all.
    fn head(
        &self,
        path: &AssetPath,
        length: usize,
        cx: &ReadContext,
    ) -> impl Future<Output = io::Result<Bytes>> + MaybeSend {
        let _ = (path, length, cx);
        async { Ok(Bytes::default()) }
    }

    /// The whole file. A slow read should [report](ReadContext::report) as it goes.
    fn read(
        &self,
        path: &AssetPath,
        cx: &ReadContext,
    ) -> impl Future<Output = io::Result<Bytes>> + MaybeSend;

    /// The files under `folder`, in any order, for a [`Manifest`](crate::Manifest)'s globs. The root
    /// is `""`, a `depth` of 1 leaves out subfolders, and a missing folder has no files. Leave out
    /// names that begin with a dot. The default is an error.
    fn list(
        &self,
        folder: &str,
        depth: usize,
        cx: &ReadContext,
    ) -> impl Future<Output = io::Result<Vec<AssetPath>>> + MaybeSend {
        let _ = (folder, depth, cx);
        async {
            Err(io::Error::new(io::ErrorKind::Unsupported, "this source can't list its files"))
        }
    }

    /// How many calls may be under way at once, reads included. It is asked once. The default is 128,
    /// of which 16 may be reads, and that suits a disk.
    ///
    /// Only where every call under way has been given up on or cancelled, and still hasn't returned,
    /// is one more made.
    fn max_requests(&self) -> Option<usize> {
        None
    }

    /// The folders on disk that hot reload should watch, each laid out as the source's root.
    fn folders(&self) -> Vec<PathBuf> {
        Vec::new()
    }
}

fn is_missing(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
}

/// Whether [`Source::list`] gives `path`.
fn is_listed(path: &AssetPath, folder: &str, depth: usize) -> bool {
    let path = composed(path.as_str());
    let inside = path.strip_prefix(&*composed(folder));
    let inside =
        inside.and_then(|rest| rest.strip_prefix(if folder.is_empty() { "" } else { "/" }));
    inside.is_some_and(|rest| rest.split('/').count() <= depth && !is_hidden(rest))
}

fn not_found(place: &str, other_spelling: Option<&str>) -> io::Error {
    let hint = other_spelling
        .map_or(String::new(), |path| format!("; did you mean {path}? Letter case matters"));
    io::Error::new(io::ErrorKind::NotFound, format!("file not found{place}{hint}"))
}

/// Any [`Source`], or the path of a folder. Functions that take a source convert to this.
///
/// In a browser the path is a URL, which may be relative to the page. It becomes a `Remote` folder, or a pack
/// if it ends in `.zip`, whose downloads are kept in the browser's storage.
#[derive(Clone)]
pub struct AnySource(Arc<dyn Erased>);

impl AnySource {
    /// See [`Source::stat`].
    pub async fn stat(&self, path: &AssetPath, cx: &ReadContext) -> io::Result<Stat> {
        self.0.boxed_stat(path, cx).await
    }

    /// See [`Source::head`].
    pub async fn head(
        &self,
        path: &AssetPath,
        length: usize,
        cx: &ReadContext,
    ) -> io::Result<Bytes> {
        self.0.boxed_head(path, length, cx).await
    }

    /// See [`Source::read`].
    pub async fn read(&self, path: &AssetPath, cx: &ReadContext) -> io::Result<Bytes> {
        self.0.boxed_read(path, cx).await
    }

    /// See [`Source::list`].
    pub async fn list(
        &self,
        folder: &str,
        depth: usize,
        cx: &ReadContext,
    ) -> io::Result<Vec<AssetPath>> {
        self.0.boxed_list(folder, depth, cx).await
    }

    /// See [`Source::max_requests`].
    pub fn max_requests(&self) -> Option<usize> {
        self.0.own_max_requests()
    }

    /// See [`Source::folders`].
    pub fn folders(&self) -> Vec<PathBuf> {
        self.0.own_folders()
    }

    pub(crate) fn is_clone_of(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl<S: Source> From<S> for AnySource {
    fn from(source: S) -> Self {
        Self(Arc::new(source))
    }
}

macro_rules! folder_from {
    ($($path:ty),*) => {$(
        impl From<$path> for AnySource {
            fn from(root: $path) -> Self {
                #[cfg(target_family = "wasm")]
                return web_path::source(root.as_ref());
                #[cfg(not(target_family = "wasm"))]
                Folder::new(root).into()
            }
        }
    )*};
}
folder_from!(&str, String, &Path, PathBuf, &PathBuf);

type Answer<'a, T> = BoxFuture<'a, io::Result<T>>;

trait Erased: Send + Sync {
    fn boxed_stat<'a>(&'a self, path: &'a AssetPath, cx: &'a ReadContext) -> Answer<'a, Stat>;
    fn boxed_head<'a>(
        &'a self,
        path: &'a AssetPath,
        length: usize,
        cx: &'a ReadContext,
    ) -> Answer<'a, Bytes>;
    fn boxed_read<'a>(&'a self, path: &'a AssetPath, cx: &'a ReadContext) -> Answer<'a, Bytes>;
    fn boxed_list<'a>(
        &'a self,
        folder: &'a str,
        depth: usize,
        cx: &'a ReadContext,
    ) -> Answer<'a, Vec<AssetPath>>;
    fn own_max_requests(&self) -> Option<usize>;
    fn own_folders(&self) -> Vec<PathBuf>;
}

impl<S: Source> Erased for S {
    fn boxed_stat<'a>(&'a self, path: &'a AssetPath, cx: &'a ReadContext) -> Answer<'a, Stat> {
        boxed(self.stat(path, cx))
    }

    fn boxed_head<'a>(
        &'a self,
        path: &'a AssetPath,
        length: usize,
        cx: &'a ReadContext,
    ) -> Answer<'a, Bytes> {
        boxed(self.head(path, length, cx))
    }

    fn boxed_read<'a>(&'a self, path: &'a AssetPath, cx: &'a ReadContext) -> Answer<'a, Bytes> {
        boxed(self.read(path, cx))
    }

    fn boxed_list<'a>(
        &'a self,
        folder: &'a str,
        depth: usize,
        cx: &'a ReadContext,
    ) -> Answer<'a, Vec<AssetPath>> {
        boxed(self.list(folder, depth, cx))
    }

    fn own_max_requests(&self) -> Option<usize> {
        self.max_requests()
    }

    fn own_folders(&self) -> Vec<PathBuf> {
        self.folders()
    }
}
