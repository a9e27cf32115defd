//! A URL that may hold secrets.

use std::fmt;
use std::net::IpAddr;

use reqwest::Url;

use super::encode_path;
use crate::AssetPath;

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
        url.set_path(&format!("{}{}", url.path(), encode_path(path)));
        Self(url)
    }

    /// No proxy could reach it.
    pub(super) fn is_loopback(&self) -> bool {
        let host = self.0.host_str().unwrap_or("").trim_matches(['[', ']']);
        host == "localhost" || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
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

    /// Servers often repeat the query in a redirect. The longest value is taken for the secret, and a
    /// query without that is the other host's own.
    fn drop_query_of(&mut self, first: &Self) {
        let given = Vec::from_iter(first.0.query_pairs());
        let secret = given.iter().max_by_key(|(name, value)| (value.len(), name.len()));
        if secret.is_some_and(|secret| self.0.query_pairs().any(|pair| pair == *secret)) {
            // The others stay as they are spelt, since they may be signed.
            let pairs = self.0.query().unwrap_or("").split('&').filter(|pair| !pair.is_empty());
            let own = pairs.zip(self.0.query_pairs()).filter(|(_, pair)| !given.contains(pair));
            let own = Vec::from_iter(own.map(|(spelt, _)| spelt)).join("&");
            self.0.set_query(Some(&*own).filter(|own| !own.is_empty()));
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
        let first = Address::parse("https://me:pw@a.test/x/game.zip?sig=a~1&by=me").unwrap();
        assert_eq!(first.to_string(), "https://a.test/x/game.zip");
        let cases = [
            ("new.zip?sig=a~1&by=me", "https://me:pw@a.test/x/new.zip?sig=a~1&by=me"),
            ("//b.test/game.zip?sig=a~1", "https://b.test/game.zip"),
            ("https://a.test:8/game.zip?v=2&by=me&sig=a%7E1", "https://a.test:8/game.zip?v=2"),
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
