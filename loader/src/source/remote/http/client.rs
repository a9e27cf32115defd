//! One request, over connections of our own.

use std::error::Error;
use std::io;

use parking_lot::Mutex;
use reqwest::header::{self, HeaderMap, HeaderValue};
use reqwest::{StatusCode, Version};

use super::{Address, Part};
use crate::Bytes;
use crate::source::remote::fault::{Fault, FaultKind};

/// HTTP/2's default of 64 KiB would allow 10 Mbit/s at 50 ms.
const WINDOW_BYTES: u32 = 8 << 20;

pub(super) struct Client {
    /// For HTTP and HTTPS. Only the second needs the system's certificates, which are slow to read.
    clients: [Mutex<Option<reqwest::Client>>; 2],
    is_loopback: bool,
}

/// A response of any status.
pub(super) struct Reply(reqwest::Response);

impl Client {
    pub fn new(address: &Address) -> Self {
        Self { clients: Default::default(), is_loopback: address.is_loopback() }
    }

    /// The request is sent when the future is polled.
    pub fn prepare(
        &self,
        address: &Address,
        part: Part,
        headers: HeaderMap,
    ) -> Result<impl Future<Output = Result<Reply, Fault>>, Fault> {
        let mut request = self.client_for(address)?.request(part.method(), address.url().clone());
        // Ranges count the encoded bytes, and an encoded body often has no length.
        request = request.header(header::ACCEPT_ENCODING, HeaderValue::from_static("identity"));
        request = request.headers(headers);
        if let Some(range) = part.range() {
            request = request.header(header::RANGE, range);
        }
        Ok(async move { request.send().await.map(Reply).map_err(fault_of) })
    }

    pub fn close_connections(&self) {
        self.clients.iter().for_each(|client| *client.lock() = None);
    }

    fn client_for(&self, address: &Address) -> Result<reqwest::Client, Fault> {
        let is_secure = address.url().scheme() == "https";
        let mut known = self.clients[usize::from(is_secure)].lock();
        if let Some(client) = &*known {
            return Ok(client.clone());
        }
        let builder = reqwest::Client::builder();
        let builder = if self.is_loopback { builder.no_proxy() } else { builder };
        // Another crate of the game may have turned on reqwest's own decoders.
        let builder = builder.no_gzip().no_brotli().no_zstd().no_deflate();
        let client = if is_secure { builder } else { builder.tls_certs_only([]) }
            .tls_backend_rustls()
            .redirect(reqwest::redirect::Policy::none())
            .user_agent(concat!("greenroom/", env!("CARGO_PKG_VERSION")))
            .http2_initial_stream_window_size(WINDOW_BYTES)
            .http2_initial_connection_window_size(2 * WINDOW_BYTES)
            .build();
        Ok(known.insert(client.map_err(fault_of)?).clone())
    }
}

impl Reply {
    /// Whether [`next`](Self::next) has undone the `Content-Encoding`.
    pub const IS_DECODED: bool = false;

    pub fn status(&self) -> StatusCode {
        self.0.status()
    }

    pub fn headers(&self) -> &HeaderMap {
        self.0.headers()
    }

    /// Whether a cut connection can be told from the end of the body.
    pub fn has_marked_end(&self) -> bool {
        self.0.version() >= Version::HTTP_2
            || self.headers().contains_key(header::CONTENT_LENGTH)
            || self.headers().contains_key(header::TRANSFER_ENCODING)
    }

    pub async fn next(&mut self) -> Result<Option<Bytes>, Fault> {
        let chunk = self.0.chunk().await.map_err(fault_of)?;
        Ok(chunk.map(|chunk| Bytes::of(chunk.clone(), chunk.len())))
    }

    /// Only a body that has been read leaves its connection fit for the next request.
    pub async fn discard(self) {
        if self.0.content_length().is_some_and(|length| length < 4096) {
            let _ = self.0.bytes().await;
        }
    }
}

fn fault_of(error: reqwest::Error) -> Fault {
    let error = error.without_url();
    let mut cause: &(dyn Error + 'static) = &error;
    // An `io::Error` passes over what it wraps when it is asked for its source.
    while let Some(inner) = (cause.downcast_ref::<io::Error>().and_then(io::Error::get_ref))
        .map_or_else(|| cause.source(), |wrapped| Some(wrapped as _))
    {
        cause = inner;
    }
    match cause.downcast_ref::<rustls::Error>() {
        Some(rustls::Error::InvalidCertificate(why)) => {
            Fault::fatal(format!("the server's certificate is not trusted: {why}"))
        }
        Some(tls) if error.is_connect() => Fault::fatal(format!("TLS has failed: {tls}")),
        _ if error.is_builder() => Fault::fatal(cause),
        _ if error.is_connect() => Fault::new(FaultKind::Broken, format!("no connection: {cause}")),
        _ => Fault::new(FaultKind::Broken, format!("the connection broke: {cause}")),
    }
}
