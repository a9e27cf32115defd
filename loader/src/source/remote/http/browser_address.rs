//! A URL that may hold secrets, as the browser parses it. A parser of our own would bring Unicode's tables along.

use std::fmt;

use web_sys::Url;

use super::encode_path;
use crate::AssetPath;

/// It is shown without its query.
#[derive(Clone)]
pub struct Address {
    origin: String,
    path: String,
    /// Empty, or with its `?`.
    query: String,
    is_of_page: bool,
}

impl Address {
    /// It may be relative to the page. The error doesn't repeat `text`.
    pub fn parse(text: &str) -> Result<Self, String> {
        let window = web_sys::window();
        let base = window.as_ref().and_then(|it| it.document()?.base_uri().ok()?);
        let url = base.map_or_else(|| Url::new(text), |base| Url::new_with_base(text, &base));
        let url = url.map_err(|_| "the URL is not valid")?;
        match &*url.protocol() {
            "http:" | "https:" => {
                let is_of_page = window.is_some_and(|window| window.origin() == url.origin());
                // The page's own come back from the browser's login.
                if !is_of_page && !(url.username() + &url.password()).is_empty() {
                    return Err("a browser takes no password in a URL; send a header".into());
                }
                Ok(Self {
                    origin: url.origin(),
                    path: url.pathname(),
                    query: url.search(),
                    is_of_page,
                })
            }
            "file:" => {
                Err("a page that is opened as a file can't fetch; put it on a web server".into())
            }
            _ => Err("the URL has to begin with http:// or https://".into()),
        }
    }

    pub(super) fn url(&self) -> String {
        format!("{self}{}", self.query)
    }

    /// The same as a folder, which ends in a slash.
    pub fn into_folder(mut self) -> Self {
        if !self.path.ends_with('/') {
            self.path.push('/');
        }
        self
    }

    /// A file in this folder, with the same query.
    pub fn join(&self, path: &AssetPath) -> Self {
        Self { path: format!("{}{}", self.path, encode_path(path)), ..self.clone() }
    }

    /// Another origin's server may allow no more than simple requests, and hide most of its headers.
    pub fn is_of_page(&self) -> bool {
        self.is_of_page
    }

    pub(super) fn has_host_of(&self, other: &Self) -> bool {
        self.origin == other.origin
    }

    /// The browser follows all that it may.
    pub(super) fn redirected(&self, _: &str, _: &Self) -> Result<Self, String> {
        Err("it redirects to where the browser doesn't follow".into())
    }

    pub(super) fn host(&self) -> String {
        self.origin.clone()
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.origin, self.path)
    }
}
