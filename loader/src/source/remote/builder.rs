use std::io;
use std::sync::Arc;

use futures::channel::mpsc;
use http::header::{HeaderMap, HeaderName, HeaderValue};

use super::catalog::Catalog;
use super::folder::RemoteFolder;
use super::http::{Address, Server};
use super::pack::RemotePack;
use super::schedule::{Bandwidth, serve};
use super::source::Shared;
use super::{Downloads, Remote, thread};

/// Sets up a [`Remote`].
#[must_use]
pub struct RemoteBuilder {
    url: String,
    is_pack: bool,
    headers: Vec<(String, String)>,
    downloads: Downloads,
}

impl RemoteBuilder {
    pub(super) fn new(url: String, is_pack: bool) -> Self {
        Self { url, is_pack, headers: Vec::new(), downloads: Downloads::temporary() }
    }

    /// Sends a header with every request, such as `Authorization`. It goes to no other host, and into no
    /// log or error.
    pub fn header(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    /// Keeps what is fetched, for later runs. Without this, a file of up to 8 MiB waits in memory until it
    /// is read, outside any memory budget, and the last 64 MiB stay there.
    pub fn downloads(self, downloads: Downloads) -> Self {
        Self { downloads, ..self }
    }

    /// Makes the source, and starts its thread. It waits for neither the network nor the disk.
    ///
    /// # Errors
    /// Where the URL or a header is not valid, or the system can't start a thread.
    pub fn build(self) -> io::Result<Remote> {
        let invalid = |cause| io::Error::new(io::ErrorKind::InvalidInput, cause);
        let address = Address::parse(&self.url).map_err(invalid)?;
        let address = if self.is_pack { address } else { address.into_folder() };
        let headers = self.headers.iter().map(|(name, value)| header(name, value));
        let headers = headers.collect::<Result<HeaderMap, _>>().map_err(invalid)?;
        let (server, downloads) = (Arc::new(Server::new(address, headers)), self.downloads);
        let catalog: Arc<dyn Catalog> = match self.is_pack {
            true => Arc::new(RemotePack::new(server.clone(), downloads.clone())),
            false => Arc::new(RemoteFolder::new(server.clone(), downloads.clone())),
        };
        let ((sender, inbox), bandwidth) = (mpsc::unbounded(), Arc::new(Bandwidth::default()));
        let own = (catalog.clone(), server.clone(), bandwidth.clone());
        let own_downloads = downloads.clone();
        thread::spawn(async move || {
            own_downloads.open().await;
            serve(inbox, own.0, own.1, own.2).await;
        })?;
        let (name, is_pack) = (server.address.to_string(), self.is_pack);
        Ok(Remote(Arc::new(Shared {
            name,
            is_pack,
            catalog,
            server,
            downloads,
            bandwidth,
            sender,
        })))
    }
}

fn header(name: &str, value: &str) -> Result<(HeaderName, HeaderValue), String> {
    // A whole header line may have been given as the name, so that isn't repeated either.
    let name = HeaderName::try_from(name).map_err(|_| "a header's name is not valid")?;
    // A token that was read from a file ends in a newline.
    let value = HeaderValue::try_from(value.trim());
    let mut value = value.map_err(|_| format!("the value of the header {name} is not valid"))?;
    value.set_sensitive(true);
    Ok((name, value))
}
