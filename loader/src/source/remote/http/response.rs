//! A response that has succeeded: which bytes it has, and those as they come.

use std::io::Write;
use std::ops::Range;
use std::time::Duration;

use flate2::write::MultiGzDecoder;
use http::StatusCode;
use http::header::{self, HeaderMap, HeaderName};

use super::client::Reply;
use super::headers::value;
use super::server::Server;
use super::version::Version;
use crate::Bytes;
use crate::source::remote::fault::{Fault, FaultKind};

/// So much gzip is inflated at a time, which gives at most 4 MB.
const GZIP_PIECE: usize = 4096;

pub struct Response<'a> {
    pub version: Version,
    /// `None` where it is the whole file.
    pub range: Option<Range<u64>>,
    server: &'a Server,
    inner: Reply,
    silence: Duration,
    received: u64,
    gzip: Option<Gzip>,
    /// What has been looked at, and not yet taken.
    peeked: Option<Bytes>,
}

struct Gzip {
    /// `None` once the body has ended.
    decoder: Option<MultiGzDecoder<Vec<u8>>>,
    input: Bytes,
}

impl<'a> Response<'a> {
    pub(super) fn new(server: &'a Server, inner: Reply, silence: Duration) -> Result<Self, Fault> {
        let headers = inner.headers();
        let gzip = match &*text(headers, header::CONTENT_ENCODING) {
            _ if Reply::IS_DECODED || !is_encoded(headers) => None,
            "gzip" | "x-gzip" => Some(Gzip {
                decoder: Some(MultiGzDecoder::new(Vec::new())),
                input: Bytes::default(),
            }),
            other => {
                let cause = format!("the server sends it in the encoding {other:?}");
                return Err(Fault::fatal(format!("{cause}; serve it as it is, or in gzip")));
            }
        };
        let (range, length) = match inner.status() {
            StatusCode::PARTIAL_CONTENT => content_range(&text(headers, header::CONTENT_RANGE))
                .map(|(range, length)| (Some(range), length))
                .ok_or_else(|| {
                    Fault::fatal("the server sent a part with no valid Content-Range")
                })?,
            _ => (None, text(headers, header::CONTENT_LENGTH).parse().ok()),
        };
        let version = Version::new(headers, length.filter(|_| !is_encoded(headers)));
        Ok(Self { version, range, server, inner, silence, received: 0, gzip, peeked: None })
    }

    /// A range of such a body is of no use.
    pub fn is_encoded(&self) -> bool {
        is_encoded(self.inner.headers())
    }

    pub fn offers_ranges(&self) -> bool {
        text(self.inner.headers(), header::ACCEPT_RANGES) == "bytes"
    }

    pub fn claims_to_be_page(&self) -> bool {
        text(self.inner.headers(), header::CONTENT_TYPE).starts_with("text/html")
    }

    /// Whether a cut connection can be told from the end of the body.
    pub fn has_marked_end(&self) -> bool {
        self.is_encoded() || self.inner.has_marked_end()
    }

    /// For a body from the file's start. Some hosts call every unknown file HTML, so its bytes decide.
    pub async fn is_page(&mut self) -> Result<bool, Fault> {
        self.peeked = self.next().await?;
        let start = self.peeked.as_deref().unwrap_or_default();
        let start = start.strip_prefix("\u{feff}".as_bytes()).unwrap_or(start).trim_ascii_start();
        let begins_with = |tag: &str| {
            start.get(..tag.len()).is_some_and(|own| own.eq_ignore_ascii_case(tag.as_bytes()))
        };
        Ok(begins_with("<!doctype html")
            || begins_with("<html")
            || (self.claims_to_be_page() && begins_with("<") && !begins_with("<?xml")))
    }

    /// The next bytes, decoded, or `None` at the end.
    pub async fn next(&mut self) -> Result<Option<Bytes>, Fault> {
        if let Some(bytes) = self.peeked.take() {
            return Ok(Some(bytes));
        }
        loop {
            let Some(gzip) = &mut self.gzip else { return self.receive().await };
            let Some(decoder) = &mut gzip.decoder else { return Ok(None) };
            let damaged =
                |error| Fault::new(FaultKind::Broken, format!("its gzip is damaged: {error}"));
            if !gzip.input.is_empty() {
                let (length, input) = (gzip.input.len(), std::mem::take(&mut gzip.input));
                decoder.write_all(&input[..length.min(GZIP_PIECE)]).map_err(damaged)?;
                gzip.input = input.slice(GZIP_PIECE..length).unwrap_or_default();
                if !decoder.get_ref().is_empty() {
                    return Ok(Some(std::mem::take(decoder.get_mut()).into()));
                }
                continue;
            }
            let input = self.receive().await?;
            let gzip = self.gzip.as_mut().expect("it was there above");
            match input {
                Some(input) => gzip.input = input,
                None => {
                    let rest = gzip.decoder.take().map(MultiGzDecoder::finish).transpose();
                    return Ok(rest.map_err(damaged)?.map(Bytes::from));
                }
            }
        }
    }

    async fn receive(&mut self) -> Result<Option<Bytes>, Fault> {
        self.server.timer.give_way().await;
        let chunk = self.server.within(self.silence, self.inner.next()).await??;
        let length = chunk.as_ref().map_or(0, |chunk| chunk.len());
        self.received += length as u64;
        match self.range.as_ref().map(|range| range.end - range.start) {
            Some(stated) if self.received > stated => {
                Err(Fault::fatal("the server sent more than the range that it stated"))
            }
            Some(stated) if chunk.is_none() && self.received < stated => {
                Err(Fault::new(FaultKind::Broken, "the connection closed early"))
            }
            _ => Ok(chunk),
        }
    }
}

fn is_encoded(headers: &HeaderMap) -> bool {
    !matches!(&*text(headers, header::CONTENT_ENCODING), "" | "identity")
}

/// In lower case, or empty.
fn text(headers: &HeaderMap, name: HeaderName) -> String {
    value(headers, name).unwrap_or("").trim().to_lowercase()
}

/// The range and the whole length in `bytes 0-9/100` or `bytes 0-9/*`.
fn content_range(text: &str) -> Option<(Range<u64>, Option<u64>)> {
    let (range, length) = text.strip_prefix("bytes ")?.split_once('/')?;
    let (first, last) = range.split_once('-')?;
    let range = first.parse().ok()?..last.parse::<u64>().ok()?.checked_add(1)?;
    let length = if length == "*" { None } else { Some(length.parse().ok()?) };
    (!range.is_empty() && length.is_none_or(|length| range.end <= length))
        .then_some((range, length))
}
