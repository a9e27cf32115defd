//! A URL that may hold secrets.

use std::fmt;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::Url;

use crate::AssetPath;

/// All but RFC 3986's unreserved characters and the slash. Some hosts read a bare `+` as a space.
const ENCODED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~').remove(b'/');

/// It is shown without its user, password and query.
#[derive(Clone)]
pub struct Address(Url);

impl Address {
    /// The error doesn't repeat `text`.
    pub fn parse(text: &str) -> Result<Self, String> {
        let url = Url::parse(text).map_err(|error| format!("the URL is not valid: {error}"))?;
        match url.scheme() {
            "http" | "https" => Ok(Self(url)),
            _ => Err("the URL has to begin with http:// or https://".into()),
        }
    }

    pub(super) fn url(&self) -> &Url {
        &self.0
    }

    /// The same as a folder, which ends in a slash.
    pub fn into_folder(mut self) -> Self {
        if !self.0.path().ends_with('/') {
            self.0.set_path(&format!("{}/", self.0.path()));
        }
        self
    }

    /// A file in this folder, with the same query.
    pub fn join(&self, path: &AssetPath) -> Self {
        let mut url = self.0.clone();
        url.set_path(&format!("{}{}", url.path(), utf8_percent_encode(path.as_str(), ENCODED)));
        Self(url)
    }

    pub(super) fn has_host_of(&self, other: &Self) -> bool {
        self.0.origin() == other.0.origin()
    }

    /// Where a `Location` leads from here. `first` is the address that the game gave.
    pub(super) fn redirected(&self, location: &str, first: &Self) -> Result<Self, String> {
        let joined = self.0.join(location).map_err(|_| "it redirects to no valid URL")?;
        let mut next = Self::parse(joined.as_str()).map_err(|_| "it redirects to no web URL")?;
        if (self.0.scheme(), next.0.scheme()) == ("https", "http") {
            return Err(format!("it redirects from HTTPS to {}, which is not secure", next.host()));
        }
        if !next.has_host_of(first) {
            next.drop_query_of(first);
        }
        Ok(next)
    }

    pub(super) fn host(&self) -> String {
        self.0.origin().ascii_serialization()
    }

    /// Servers often repeat the query in a redirect. One that only shares some of it is signed anew.
    fn drop_query_of(&mut self, first: &Self) {
        let pairs =
            |url: &Url| Vec::from_iter(url.query().unwrap_or("").split('&').map(String::from));
        let (secret, mut own) = (pairs(&first.0), pairs(&self.0));
        if first.0.query().is_some() && secret.iter().all(|pair| own.contains(pair)) {
            own.retain(|pair| !secret.contains(pair));
            self.0.set_query(Some(own.join("&")).filter(|rest| !rest.is_empty()).as_deref());
        }
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.host(), self.0.path())
    }
}

#[cfg(test)]
mod test {
    use super::*;

    #[test]
    fn a_redirect_keeps_secrets_to_their_host_and_never_drops_tls() {
        let first = Address::parse("https://me:pw@a.test/x/game.zip?sig=1&by=me").unwrap();
        assert_eq!(first.to_string(), "https://a.test/x/game.zip");
        let cases = [
            ("new.zip?sig=1&by=me", "https://me:pw@a.test/x/new.zip?sig=1&by=me"),
            ("//b.test/game.zip?sig=1&by=me", "https://b.test/game.zip"),
            ("https://a.test:8/game.zip?v=2&by=me&sig=1", "https://a.test:8/game.zip?v=2"),
            ("https://b.test/game.zip?sig=2&by=me", "https://b.test/game.zip?sig=2&by=me"),
        ];
        for (location, next) in cases {
            assert_eq!(first.redirected(location, &first).unwrap().0.as_str(), next);
        }
        for location in ["http://a.test/game.zip?sig=1", "file:///game.zip", "https://"] {
            assert!(!first.redirected(location, &first).err().unwrap().contains("sig"));
        }
    }
}
