//! Makes requests, and follows redirects.

use std::error::Error;
use std::io;
use std::pin::pin;
use std::time::{Duration, SystemTime};

use futures::future::{Either, select};
use parking_lot::Mutex;
use reqwest::header::{self, HeaderMap, HeaderValue};
use reqwest::{Client, Method, StatusCode};

use super::address::Address;
use super::headers::{date, value};
use super::health::Health;
use super::response::Response;
use crate::source::remote::fault::{Fault, FaultKind};
use crate::source::remote::thread::Timer;

const MOST_REDIRECTS: usize = 10;
/// HTTP/2's default of 64 KiB would allow 10 Mbit/s at 50 ms.
const WINDOW_BYTES: u32 = 8 << 20;

/// What to ask for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Part {
    Headers,
    Whole,
    /// The second is not included.
    Between(u64, u64),
    From(u64),
    Last(u64),
}

pub struct Server {
    pub address: Address,
    pub timer: Timer,
    pub health: Health,
    /// The game's own, which go only to the host of `address`.
    headers: HeaderMap,
    /// For HTTP and HTTPS. Only the second needs the system's certificates, which are slow to read.
    clients: [Mutex<Option<Client>>; 2],
}

impl Server {
    pub fn new(address: Address, headers: HeaderMap) -> Self {
        let (timer, health) = (Timer::default(), Health::new(&address));
        Self { address, timer, health, headers, clients: Default::default() }
    }

    /// It fails once nothing has come for `silence`. A range that the server can't serve gives the whole file.
    pub async fn get(
        &self,
        address: &Address,
        mut part: Part,
        silence: Duration,
    ) -> Result<Response<'_>, Fault> {
        let mut address = address.clone();
        for _ in 0..=MOST_REDIRECTS {
            let response = self.send(&address, part, silence).await;
            let response = response.map_err(|fault| self.after_redirect(fault, &address))?;
            let (status, location) = (response.status(), response.headers().get(header::LOCATION));
            match (status.as_u16(), part, location) {
                (200 | 203 | 206, ..) => return Response::new(self, response, silence),
                (301 | 302 | 303 | 307 | 308, _, Some(location)) => {
                    let location = String::from_utf8_lossy(location.as_bytes());
                    address = address.redirected(&location, &self.address).map_err(Fault::fatal)?;
                }
                // A URL may be signed for GET alone.
                (400 | 403 | 405 | 501, Part::Headers, _) => part = Part::Between(0, 1),
                (400 | 416 | 501, Part::Between(..) | Part::From(_) | Part::Last(_), _) => {
                    part = Part::Whole;
                }
                _ => return Err(self.after_redirect(refusal(status, response.headers()), &address)),
            }
            // Only a body that has been read leaves its connection fit for the next request.
            if response.content_length().is_some_and(|length| length < 4096) {
                let _ = self.within(silence, response.bytes()).await;
            }
        }
        Err(Fault::fatal(format!("it redirects more than {MOST_REDIRECTS} times")))
    }

    pub(super) async fn within<T>(
        &self,
        silence: Duration,
        answer: impl Future<Output = T>,
    ) -> Result<T, Fault> {
        match select(pin!(answer), pin!(self.timer.sleep(silence))).await {
            Either::Left((answer, _)) => Ok(answer),
            Either::Right(_) => {
                // The idle connections have most likely died with this one.
                self.clients.iter().for_each(|client| *client.lock() = None);
                Err(Fault::new(FaultKind::Silent, format!("the server was silent for {silence:?}")))
            }
        }
    }

    async fn send(
        &self,
        address: &Address,
        part: Part,
        silence: Duration,
    ) -> Result<reqwest::Response, Fault> {
        let method = if part == Part::Headers { Method::HEAD } else { Method::GET };
        let mut request = self.client_for(address)?.request(method, address.url().clone());
        // Ranges count the encoded bytes, and an encoded body often has no length.
        request = request.header(header::ACCEPT_ENCODING, HeaderValue::from_static("identity"));
        if address.has_host_of(&self.address) {
            request = request.headers(self.headers.clone());
        }
        let range = match part {
            Part::Headers | Part::Whole => None,
            Part::Between(start, end) => Some(format!("bytes={start}-{}", end - 1)),
            Part::From(start) => Some(format!("bytes={start}-")),
            Part::Last(length) => Some(format!("bytes=-{length}")),
        };
        if let Some(range) = range {
            request = request.header(header::RANGE, range);
        }
        self.within(silence, request.send()).await?.map_err(fault_of)
    }

    fn client_for(&self, address: &Address) -> Result<Client, Fault> {
        let is_secure = address.url().scheme() == "https";
        let mut known = self.clients[usize::from(is_secure)].lock();
        if let Some(client) = &*known {
            return Ok(client.clone());
        }
        let builder = Client::builder();
        let builder = if self.address.is_loopback() { builder.no_proxy() } else { builder };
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

    fn after_redirect(&self, fault: Fault, address: &Address) -> Fault {
        match address.has_host_of(&self.address) {
            true => fault,
            false => Fault::new(fault.kind, format!("at {}, {}", address.host(), fault.cause)),
        }
    }
}

fn refusal(status: StatusCode, headers: &HeaderMap) -> Fault {
    let (kind, hint) = match status.as_u16() {
        404 | 410 => (FaultKind::Missing, ""),
        // S3 says this of a missing file, unless it may list the bucket.
        403 => (FaultKind::MaybeMissing, ", so it is missing, or access is refused"),
        401 => (FaultKind::Final, "; check the token"),
        408 | 425 | 429 | 500 | 502..=504 | 520..=524 => {
            (FaultKind::Busy(retry_after(headers)), "")
        }
        _ => (FaultKind::Final, ""),
    };
    let wait = match kind {
        FaultKind::Busy(Some(wait)) => format!(", and to come back in {} s", wait.as_secs()),
        _ => String::new(),
    };
    Fault::new(kind, format!("the server says {status}{hint}{wait}"))
}

/// It is seconds, or a date on the server's clock.
fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    value(headers, header::RETRY_AFTER)?.trim().parse().ok().map(Duration::from_secs).or_else(
        || {
            let now = date(headers, header::DATE).unwrap_or_else(SystemTime::now);
            date(headers, header::RETRY_AFTER)?.duration_since(now).ok()
        },
    )
}

pub(super) fn fault_of(error: reqwest::Error) -> Fault {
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
