//! The assets at a URL.

use greenroom::BoxError;
use greenroom::loader::{AnySource, AssetPath, FileKind, FileList, Loader};

use super::url::{Endpoint, Network, Url};
use super::{Entry, Files, first_bytes, is_within};

impl Files {
    pub(super) fn at_url(url: Url, network: &Network) -> Result<Self, BoxError> {
        let (server, files) = match url.pack(network)? {
            Some((pack, inner)) => (pack.clone(), Self::in_pack(pack.open()?, inner.as_ref())?),
            None => {
                let (host, path) = url.as_file(network)?;
                match FileKind::of_path(&path) {
                    Some(kind) => {
                        (host.clone(), Self::new(host.open()?, vec![Entry::new(kind, path)]))
                    }
                    None if path.has_extension(&["toml"]) => {
                        (host.clone(), Self::listed(&path, host.open()?)?)
                    }
                    None => Self::of_unknown_name(url, network)?,
                }
            }
        };
        Ok(Self { server: Some(server), ..files })
    }

    /// Forgets what has been downloaded, but for a pack's directory and what `--downloads` has kept.
    pub fn forget_downloads(&mut self) -> Result<(), BoxError> {
        if let Some(server) = &self.server {
            self.source = server.open()?;
            server.is_pack().then(|| paths_in(&self.source)).transpose()?;
        }
        Ok(())
    }

    /// The source of the one file that `url` names, and its path there.
    pub(super) fn file_at(url: Url, network: &Network) -> Result<(Endpoint, AssetPath), BoxError> {
        match url.pack(network)? {
            Some((pack, Some(inner))) => Ok((pack, inner)),
            Some((_, None)) => {
                Err("it is a pack; name a file in it, as in game.zip/hero.png".into())
            }
            None => url.as_file(network),
        }
    }

    fn in_pack(source: AnySource, place: Option<&AssetPath>) -> Result<Self, BoxError> {
        if let Some(manifest) = place.filter(|place| place.has_extension(&["toml"])) {
            return Self::listed(manifest, source);
        }
        let paths = paths_in(&source)?.into_iter().filter(|file| is_within(file, place));
        Ok(Self { is_pack: true, ..Self::by_extension(paths, source) })
    }

    /// Finding that it is no pack costs only its last bytes.
    fn of_unknown_name(url: Url, network: &Network) -> Result<(Endpoint, Self), BoxError> {
        let pack = url.as_pack(network);
        match Self::in_pack(pack.open()?, None) {
            Err(error) if error.to_string().contains("no zip archive") => {
                let (host, path) = url.as_file(network)?;
                let kind =
                    FileKind::of_content(&first_bytes(&host.open()?, &path)?).ok_or(error)?;
                Ok((host.clone(), Self::new(host.open()?, vec![Entry::new(kind, path)])))
            }
            files => Ok((pack, files?)),
        }
    }
}

/// All of a pack's.
pub(super) fn paths_in(source: &AnySource) -> Result<Vec<AssetPath>, BoxError> {
    const ALL: &str = "**/*";
    let list = Loader::builder(source.clone()).threads(0).build().load::<FileList>(ALL).wait();
    let cause = |error: greenroom::AssetError| {
        error.cause().to_string().replacen(&format!("{ALL}: "), "", 1)
    };
    Ok(list.map_err(cause)?.paths().into())
}
