//! Files on a web server.
//!
//! | Part | Job |
//! |---|---|
//! | `source` | The workers' side: orders a file, and reads it from the store |
//! | `schedule` | Which transfers run, and which entries share one |
//! | `catalog`, `pack`, `folder` | What the server has, and how to ask for it |
//! | `http` | Requests, redirects, and when to try again |
//! | `store` | What has been downloaded |
//! | `thread` | Where `schedule` runs: on a thread of its own, or in a browser's event loop |

mod builder;
mod catalog;
mod fault;
mod folder;
mod http;
mod pack;
mod schedule;
mod source;
mod store;
mod thread;

use std::fmt;
use std::sync::Arc;

pub use builder::RemoteBuilder;
pub use store::Downloads;

/// A pack or a folder on any web server. It needs the cargo feature `http`. Clones share everything.
///
/// ```no_run
/// use greenroom_loader::{Downloads, Loader, Remote, Stacked};
///
/// let levels = Remote::pack("https://example.com/game.zip")
///     .downloads(Downloads::named("my-game"))
///     .build()?;
/// // What ships with the game goes on top, and so needs no connection.
/// let loader = Loader::new(Stacked::new(levels).overridden_by("assets"));
/// # Ok::<(), std::io::Error>(())
/// ```
///
/// In a browser, a URL may be relative to the page. The server is first asked when an asset needs it. No method blocks. The manual has the rest, in
/// `docs/downloads.md`.
#[derive(Clone)]
pub struct Remote(Arc<source::Shared>);

impl Remote {
    /// A [pack](crate::Pack), of which only the wanted entries are fetched. It stays with the version that it
    /// finds first. Once the server has another, a file that differs there and isn't stored fails as
    /// [`UpdateAvailable`](crate::ErrorKind::UpdateAvailable).
    pub fn pack(url: impl Into<String>) -> RemoteBuilder {
        RemoteBuilder::new(url.into(), true)
    }

    /// A folder whose files each have a URL beneath this one, with the same query. It can't be listed, and
    /// a file may take two requests.
    pub fn folder(url: impl Into<String>) -> RemoteBuilder {
        RemoteBuilder::new(url.into(), false)
    }

    /// Limits what it downloads at [`Priority::Background`](crate::Priority::Background) and below, in
    /// millions of bytes a second. `None`, like anything but a positive number, lifts the limit.
    pub fn limit_preloads(&self, megabytes_per_second: Option<f64>) {
        self.0.bandwidth.set_limit(megabytes_per_second);
    }

    /// Whether a download has come upon a newer pack than the one in use.
    pub fn has_update(&self) -> bool {
        self.0.catalog.has_update()
    }

    /// Ends a [pin](crate::Download::pin) in its [`Downloads`]. The files stay until their room is needed.
    pub fn unpin(&self, name: impl Into<String>) {
        let (downloads, name) = (self.0.downloads.clone(), name.into());
        self.0.run_on_thread(move || {
            if let Err(error) = downloads.store().unpin(&name) {
                log::warn!("the end of the pin {name:?}: {error}");
            }
        });
    }
}

impl fmt::Debug for Remote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Remote").field(&self.0.name).finish()
    }
}
