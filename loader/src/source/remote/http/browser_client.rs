//! One request, through a browser's `fetch`. That follows redirects and undoes encodings by itself.

use futures::StreamExt;
use futures::stream::LocalBoxStream;
use reqwest::StatusCode;
use reqwest::header::{self, HeaderMap};

use super::headers::value;
use super::{Address, Part};
use crate::Bytes;
use crate::browser::SLICE_BYTES;
use crate::source::remote::fault::{Fault, FaultKind};

pub(super) struct Client {
    /// Another origin's server may allow no more than simple requests, and hide most of its headers.
    is_cross_origin: bool,
}

/// A response of any status.
pub(super) struct Reply {
    status: StatusCode,
    headers: HeaderMap,
    body: LocalBoxStream<'static, Result<Bytes, Fault>>,
    /// Of the last chunk, which may have megabytes.
    rest: Bytes,
}

impl Client {
    pub fn new(address: &Address) -> Self {
        let origin = web_sys::window().map(|window| window.origin());
        Self { is_cross_origin: origin != Some(address.host()) }
    }

    /// The request is sent when the future is polled.
    pub fn prepare(
        &self,
        address: &Address,
        mut part: Part,
        headers: HeaderMap,
    ) -> Result<impl Future<Output = Result<Reply, Fault>>, Fault> {
        Ok(async move {
            let mut length = None;
            // A range from the end is no simple request.
            if let (Part::Last(count), true) = (part, self.is_cross_origin) {
                let head = self.fetch(address, Part::Headers, headers.clone()).await?;
                length = head.length().filter(|length| head.status.is_success() && *length > 0);
                part =
                    length.map_or(Part::Whole, |end| Part::Between(end.saturating_sub(count), end));
            }
            let mut reply = self.fetch(address, part, headers).await?;
            if let Part::Between(start, _) | Part::From(start) = part {
                reply.infer_range(start, length);
            }
            Ok(reply)
        })
    }

    pub fn close_connections(&self) {}

    async fn fetch(
        &self,
        address: &Address,
        part: Part,
        headers: HeaderMap,
    ) -> Result<Reply, Fault> {
        // The browser's cache would keep a second copy, and lets ranges of one file through one at a time.
        let request = reqwest::Client::new().request(part.method(), address.url().clone());
        let mut request = request.headers(headers).fetch_cache_no_store();
        if let Some(range) = part.range() {
            request = request.header(header::RANGE, range);
        }
        // A page is told no more than that it failed.
        let response = request.send().await.map_err(|error| match self.is_cross_origin {
            _ if error.is_builder() => Fault::fatal("the browser refuses its URL or a header"),
            true => broken("no connection, or the server doesn't allow this page (CORS)"),
            false => broken("no connection"),
        })?;
        let (status, headers) = (response.status(), response.headers().clone());
        let body = response.bytes_stream().map(|chunk| match chunk {
            Ok(chunk) => Ok(Bytes::of(chunk.clone(), chunk.len())),
            Err(_) => Err(broken("the connection broke")),
        });
        Ok(Reply { status, headers, body: body.boxed_local(), rest: Bytes::default() })
    }
}

impl Reply {
    /// Whether [`next`](Self::next) has undone the `Content-Encoding`.
    pub const IS_DECODED: bool = true;

    pub fn status(&self) -> StatusCode {
        self.status
    }

    pub fn headers(&self) -> &HeaderMap {
        &self.headers
    }

    /// The browser reports a body that is cut short, wherever that can be told.
    pub fn has_marked_end(&self) -> bool {
        true
    }

    pub async fn next(&mut self) -> Result<Option<Bytes>, Fault> {
        if self.rest.is_empty() {
            let Some(chunk) = self.body.next().await else { return Ok(None) };
            self.rest = chunk?;
        }
        let (all, length) = (std::mem::take(&mut self.rest), SLICE_BYTES);
        self.rest = all.slice(length..all.len()).unwrap_or_default();
        Ok(all.slice(0..length.min(all.len())))
    }

    pub async fn discard(self) {}

    fn length(&self) -> Option<u64> {
        value(&self.headers, header::CONTENT_LENGTH)?.parse().ok()
    }

    /// Another origin's `Content-Range` is hidden, unless its server has been set up to show it.
    fn infer_range(&mut self, start: u64, file_length: Option<u64>) {
        let is_hidden = self.status == StatusCode::PARTIAL_CONTENT
            && !self.headers.contains_key(header::CONTENT_RANGE);
        if let Some(length @ 1..) = self.length().filter(|_| is_hidden) {
            let whole = file_length.map_or("*".into(), |length| length.to_string());
            let range = format!("bytes {start}-{}/{whole}", start.saturating_add(length - 1));
            self.headers.extend(range.try_into().map(|range| (header::CONTENT_RANGE, range)));
        }
    }
}

fn broken(cause: &str) -> Fault {
    Fault::new(FaultKind::Broken, cause)
}
