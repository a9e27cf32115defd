//! The values of a response's headers.

use std::time::SystemTime;

use http::header::{HeaderMap, HeaderName};

/// `None` where it is missing, or isn't ASCII.
pub(super) fn value(headers: &HeaderMap, name: HeaderName) -> Option<&str> {
    headers.get(name)?.to_str().ok()
}

pub(super) fn date(headers: &HeaderMap, name: HeaderName) -> Option<SystemTime> {
    httpdate::parse_http_date(value(headers, name)?).ok()
}
