//! Makes requests, and follows redirects.

use std::pin::pin;
use std::time::{Duration, UNIX_EPOCH};

use futures::future::{Either, select};
use http::header::{self, HeaderMap};
use http::{Method, StatusCode};

use super::address::Address;
use super::client::{Client, Reply};
use super::headers::{date, value};
use super::health::Health;
use super::response::Response;
use crate::source::remote::fault::{Fault, FaultKind};
use crate::source::remote::thread::Timer;

const MOST_REDIRECTS: usize = 10;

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

impl Part {
    pub(super) fn method(self) -> Method {
        if self == Self::Headers { Method::HEAD } else { Method::GET }
    }

    /// The value of the header `Range`.
    pub(super) fn range(self) -> Option<String> {
        match self {
            Self::Headers | Self::Whole => None,
            Self::Between(start, end) => Some(format!("bytes={start}-{}", end - 1)),
            Self::From(start) => Some(format!("bytes={start}-")),
            Self::Last(length) => Some(format!("bytes=-{length}")),
        }
    }
}

pub struct Server {
    pub address: Address,
    pub timer: Timer,
    pub health: Health,
    /// The game's own, which go only to the host of `address`.
    headers: HeaderMap,
    client: Client,
}

impl Server {
    pub fn new(address: Address, headers: HeaderMap) -> Self {
        let (timer, health) = (Timer::default(), Health::new(&address));
        Self { client: Client::new(&address), address, timer, health, headers }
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
            let _ = self.within(silence, response.discard()).await;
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
                self.client.close_connections();
                Err(Fault::new(FaultKind::Silent, format!("the server was silent for {silence:?}")))
            }
        }
    }

    async fn send(&self, address: &Address, part: Part, silence: Duration) -> Result<Reply, Fault> {
        let is_own_host = address.has_host_of(&self.address);
        let headers = if is_own_host { self.headers.clone() } else { HeaderMap::new() };
        self.within(silence, self.client.prepare(address, part, headers)?).await?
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
            // In a browser, std has no clock.
            let own_time = || Some(UNIX_EPOCH + web_time::UNIX_EPOCH.elapsed().ok()?);
            let now = date(headers, header::DATE).or_else(own_time)?;
            date(headers, header::RETRY_AFTER)?.duration_since(now).ok()
        },
    )
}
