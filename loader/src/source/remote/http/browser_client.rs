//! One request, through a browser's `fetch`. That follows redirects and undoes encodings by itself.

use http::StatusCode;
use http::header::{self, HeaderMap, HeaderName};
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use web_sys::{Headers, RequestCache, RequestInit, Response};

use super::browser_body::Body;
use super::headers::value;
use super::{Address, Part};
use crate::Bytes;
use crate::source::remote::fault::{Fault, FaultKind};

/// Those that anything here reads. Each is a call into JavaScript.
const HEADERS: [HeaderName; 9] = [
    header::ACCEPT_RANGES,
    header::CONTENT_ENCODING,
    header::CONTENT_LENGTH,
    header::CONTENT_RANGE,
    header::CONTENT_TYPE,
    header::DATE,
    header::ETAG,
    header::LAST_MODIFIED,
    header::RETRY_AFTER,
];

pub(super) struct Client {
    is_cross_origin: bool,
}

/// A response of any status.
pub(super) struct Reply {
    status: StatusCode,
    headers: HeaderMap,
    body: Body,
}

impl Client {
    pub fn new(address: &Address) -> Self {
        Self { is_cross_origin: !address.is_of_page() }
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
                length = length_in(&head.headers)
                    .filter(|length| head.status.is_success() && *length > 0);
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
        let refused = |_| Fault::fatal("the browser refuses its URL or a header");
        let mut body = Body::new().map_err(refused)?;
        let request = request(part, &headers, &body).map_err(refused)?;
        // A page is told no more than that it failed.
        let response = JsFuture::from(fetch(&address.url(), &request)).await;
        let response: Response = response.map(JsCast::unchecked_into).map_err(|_| {
            broken(match self.is_cross_origin {
                true => "no connection, or the server doesn't allow this page (CORS)",
                false => "no connection",
            })
        })?;
        let status = StatusCode::from_u16(response.status()).map_err(Fault::fatal)?;
        let all = response.headers();
        let find = |name: HeaderName| Some((all.get(name.as_str()).ok()??.try_into().ok()?, name));
        let headers = HEADERS.into_iter().filter_map(find).map(|(value, name)| (name, value));
        let headers = HeaderMap::from_iter(headers);
        // Another origin's encoding is hidden.
        let is_plain = !self.is_cross_origin && !headers.contains_key(header::CONTENT_ENCODING);
        let length = length_in(&headers).filter(|_| is_plain);
        body.begin(response, if part == Part::Headers { Some(0) } else { length });
        Ok(Reply { status, headers, body })
    }
}

#[wasm_bindgen::prelude::wasm_bindgen]
extern "C" {
    fn fetch(url: &str, request: &RequestInit) -> js_sys::Promise;
}

fn request(part: Part, own: &HeaderMap, body: &Body) -> Result<RequestInit, JsValue> {
    let (request, headers) = (RequestInit::new(), Headers::new()?);
    for (name, value) in own {
        headers.append(name.as_str(), &String::from_utf8_lossy(value.as_bytes()))?;
    }
    part.range().map_or(Ok(()), |range| headers.append(header::RANGE.as_str(), &range))?;
    request.set_method(part.method().as_str());
    request.set_headers(&headers);
    request.set_signal(Some(&body.signal()));
    // The browser's cache would keep a second copy, and lets ranges of one file through one at a time.
    request.set_cache(RequestCache::NoStore);
    Ok(request)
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
        self.body.next().await.map_err(|_| broken("the connection broke"))
    }

    pub async fn discard(self) {}

    /// Another origin's `Content-Range` is hidden, unless its server has been set up to show it.
    fn infer_range(&mut self, start: u64, file_length: Option<u64>) {
        let is_hidden = self.status == StatusCode::PARTIAL_CONTENT
            && !self.headers.contains_key(header::CONTENT_RANGE);
        if let Some(length @ 1..) = length_in(&self.headers).filter(|_| is_hidden) {
            let whole = file_length.map_or("*".into(), |length| length.to_string());
            let range = format!("bytes {start}-{}/{whole}", start.saturating_add(length - 1));
            self.headers.extend(range.try_into().map(|range| (header::CONTENT_RANGE, range)));
        }
    }
}

fn length_in(headers: &HeaderMap) -> Option<u64> {
    value(headers, header::CONTENT_LENGTH)?.parse().ok()
}

fn broken(cause: &str) -> Fault {
    Fault::new(FaultKind::Broken, cause)
}
