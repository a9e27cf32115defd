//! What a response says of the file as a whole. See RFC 9110, section 8.8.

use std::time::Duration;

use http::header::{DATE, ETAG, HeaderMap, LAST_MODIFIED};

use super::headers::{date, value};
use crate::source::remote::store::Revision;

/// A date has whole seconds, so a file that was this young may have changed again under the same one.
const SETTLED_AFTER: Duration = Duration::from_secs(2);

#[derive(Debug, Clone, Default)]
pub struct Version {
    /// `None` where it isn't stated, or is that of an encoded body.
    pub length: Option<u64>,
    etag: Option<String>,
    modified: Option<String>,
    /// Whether `modified` lay well in the past.
    is_settled: bool,
}

impl Version {
    pub(super) fn new(headers: &HeaderMap, length: Option<u64>) -> Self {
        let text = |name| value(headers, name).map(str::to_owned);
        let age = || date(headers, DATE)?.duration_since(date(headers, LAST_MODIFIED)?).ok();
        let is_settled = age().is_some_and(|age| age >= SETTLED_AFTER);
        Self { length, etag: text(ETAG), modified: text(LAST_MODIFIED), is_settled }
    }

    /// The same for as long as the file is. `None` where the server gives no way to tell.
    pub fn revision(&self) -> Option<Revision> {
        let validator =
            self.etag.as_ref().or(self.modified.as_ref().filter(|_| self.is_settled))?;
        // A weak ETag may outlast a change that the date shows.
        let date = self.modified.as_deref().filter(|_| validator.starts_with("W/")).unwrap_or("");
        Some(Revision::of(&format!("{validator}\n{date}\n{}", self.length.unwrap_or(0))))
    }

    /// Like `revision`, where the ETag can't be a date in disguise that is too young, as nginx's may be.
    pub fn settled_revision(&self) -> Option<Revision> {
        self.revision().filter(|_| self.is_settled || self.modified.is_none())
    }

    /// Whether equal revisions mean equal bytes, so that two ranges may be joined without a checksum.
    pub fn is_strong(&self) -> bool {
        let has_strong_etag = self.etag.as_ref().is_some_and(|etag| !etag.starts_with("W/"));
        self.length.is_some() && (has_strong_etag || self.is_settled)
    }

    /// By what both state.
    pub fn differs_from(&self, other: &Self, trusts_validators: bool) -> bool {
        fn differ<T: PartialEq>(a: &Option<T>, b: &Option<T>) -> bool {
            a.is_some() && b.is_some() && a != b
        }
        let by_validators =
            differ(&self.etag, &other.etag) || differ(&self.modified, &other.modified);
        differ(&self.length, &other.length) || (trusts_validators && by_validators)
    }

    /// For a file of which only the length is known.
    pub fn of_length(length: u64) -> Self {
        Self { length: Some(length), ..Self::default() }
    }
}
