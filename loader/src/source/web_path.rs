//! What a folder's path stands for in a browser.

use std::io;
use std::path::Path;

use crate::{AnySource, AssetPath, Bytes, ReadContext, Source, Stat};

/// Every read fails for this reason.
struct Unavailable(String);

pub(super) fn source(path: &Path) -> AnySource {
    remote(path).unwrap_or_else(|error| Unavailable(format!("{}: {error}", path.display())).into())
}

#[cfg(feature = "http")]
fn remote(path: &Path) -> io::Result<AnySource> {
    use crate::{Downloads, Remote};

    let url = path.to_string_lossy();
    let without_query = url.split(['?', '#']).next().unwrap_or("");
    let is_pack = without_query.to_lowercase().ends_with(".zip");
    let remote = if is_pack { Remote::pack(url) } else { Remote::folder(url) };
    Ok(remote.downloads(Downloads::named("greenroom")).build()?.into())
}

#[cfg(not(feature = "http"))]
fn remote(_: &Path) -> io::Result<AnySource> {
    Err(io::Error::other(
        "a browser has no folders; the cargo feature `http` reads it from the server",
    ))
}

impl Source for Unavailable {
    async fn stat(&self, _: &AssetPath, _: &ReadContext) -> io::Result<Stat> {
        Err(io::Error::other(self.0.clone()))
    }

    async fn read(&self, _: &AssetPath, _: &ReadContext) -> io::Result<Bytes> {
        Err(io::Error::other(self.0.clone()))
    }
}
