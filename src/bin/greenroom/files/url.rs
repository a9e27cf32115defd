//! A URL on the command line, in place of a path.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use greenroom::BoxError;
use greenroom::loader::{AnySource, AssetPath};

use crate::WrongCall;

/// A URL can't be looked into as a path can, so only with these may it go on inside a pack.
const PACK_ENDINGS: [&str; 3] = [".zip", ".pak", ".pack"];

/// How URLs are read.
#[derive(clap::Args, Clone, Default)]
pub struct Network {
    /// Keep what is fetched from a URL in this folder, for later runs and for offline use
    #[arg(long, value_name = "DIR")]
    downloads: Option<PathBuf>,
    /// By URL, where sources are shared.
    #[arg(skip)]
    opened: Option<Rc<RefCell<HashMap<String, AnySource>>>>,
}

impl Network {
    /// Files of one pack or host then share its directory and its connections.
    pub fn sharing_sources(&self) -> Self {
        Self { opened: Some(Rc::default()), ..self.clone() }
    }
}

#[derive(Clone, Copy)]
pub struct Url<'a> {
    scheme: &'a str,
    /// With any user and password.
    authority: &'a str,
    /// Empty, or from its first slash on.
    path: &'a str,
    /// Empty, or from its question mark on.
    query: &'a str,
}

/// A pack or a folder on a server.
#[derive(Clone)]
pub struct Endpoint {
    url: String,
    is_pack: bool,
    network: Network,
}

impl<'a> Url<'a> {
    /// `None` for a path on the disk.
    pub fn of(path: &'a Path) -> Option<Self> {
        let (scheme, rest) = path.to_str()?.split_once("://")?;
        let split = |text: &'a str, mark| text.split_at(text.find(mark).unwrap_or(text.len()));
        let (rest, query) = split(split(rest, '#').0, '?');
        let (authority, path) = split(rest, '/');
        let is_web = ["http", "https"].iter().any(|web| scheme.eq_ignore_ascii_case(web));
        is_web.then_some(Self { scheme, authority, path, query })
    }

    /// The pack that it names or leads into, by the ending, and the place in that.
    pub fn pack(
        self,
        network: &Network,
    ) -> Result<Option<(Endpoint, Option<AssetPath>)>, BoxError> {
        let ends = self.path.match_indices('/').map(|(at, _)| at).chain([self.path.len()]);
        let is_pack = |end: &usize| {
            let before = self.path[..*end].to_ascii_lowercase();
            PACK_ENDINGS.iter().any(|ending| before.ends_with(ending))
        };
        let Some(end) = ends.into_iter().find(is_pack) else { return Ok(None) };
        let (pack, inner) = (&self.path[..end], self.path[end..].trim_matches('/'));
        let inner = (!inner.is_empty()).then(|| self.asset_path(inner)).transpose()?;
        Ok(Some((self.server(pack, true, network), inner)))
    }

    /// Takes it for a pack, whatever its name.
    pub fn as_pack(self, network: &Network) -> Endpoint {
        self.server(self.path, true, network)
    }

    /// The host's root, so that a model can reach `../textures`, and the file under that.
    pub fn as_file(self, network: &Network) -> Result<(Endpoint, AssetPath), BoxError> {
        if self.path.is_empty() || self.path.ends_with('/') {
            let cause = "a folder on a server can't be listed; give a pack, a manifest or a file";
            return Err(WrongCall(format!("{self}: {cause}")).into());
        }
        Ok((self.server("/", false, network), self.asset_path(&self.path[1..])?))
    }

    fn server(self, path: &str, is_pack: bool, network: &Network) -> Endpoint {
        let Self { scheme, authority, query, .. } = self;
        let url = format!("{scheme}://{authority}{path}{query}");
        Endpoint { url, is_pack, network: network.clone() }
    }

    fn asset_path(self, encoded: &str) -> Result<AssetPath, BoxError> {
        let path = percent_encoding::percent_decode_str(encoded).decode_utf8_lossy();
        AssetPath::new(&path).map_err(|error| WrongCall(format!("{self}: {error}")).into())
    }
}

/// Without its secrets.
impl std::fmt::Display for Url<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let host = self.authority.rsplit('@').next().unwrap_or_default();
        write!(f, "{}://{host}{}", self.scheme, self.path)
    }
}

impl Endpoint {
    pub fn is_pack(&self) -> bool {
        self.is_pack
    }

    /// A source that has fetched nothing yet, unless those are shared.
    pub fn open(&self) -> Result<AnySource, BoxError> {
        let Some(opened) = &self.network.opened else { return self.new_source() };
        let known = opened.borrow().get(&self.url).cloned();
        let source = known.map_or_else(|| self.new_source(), Ok)?;
        opened.borrow_mut().insert(self.url.clone(), source.clone());
        Ok(source)
    }

    #[cfg(feature = "http")]
    fn new_source(&self) -> Result<AnySource, BoxError> {
        use greenroom::loader::{Downloads, Remote};

        let remote = if self.is_pack { Remote::pack(&self.url) } else { Remote::folder(&self.url) };
        let remote = match &self.network.downloads {
            Some(folder) => remote.downloads(Downloads::in_folder(folder)),
            None => remote,
        };
        Ok(remote.build().map_err(|error| WrongCall(error.to_string()))?.into())
    }

    #[cfg(not(feature = "http"))]
    fn new_source(&self) -> Result<AnySource, BoxError> {
        let cause = "a URL needs the cargo feature `http`, which this program was built without";
        Err(WrongCall(cause.into()).into())
    }
}

/// Without its secrets.
impl std::fmt::Display for Endpoint {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&shown(self.url.as_ref()))
    }
}

/// A path as it may be printed.
pub fn shown(path: &Path) -> String {
    Url::of(path).map_or_else(|| path.to_string_lossy().into(), |url| url.to_string())
}
