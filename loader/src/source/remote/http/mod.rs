//! HTTP, as far as downloads need it. Nothing else knows how a request is made.

#[cfg_attr(target_family = "wasm", path = "browser_address.rs")]
mod address;
#[cfg(target_family = "wasm")]
mod browser_body;
#[cfg_attr(target_family = "wasm", path = "browser_client.rs")]
mod client;
mod headers;
mod health;
mod response;
mod server;
mod version;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, PercentEncode, utf8_percent_encode};

pub(super) use address::Address;
pub(super) use health::Attempts;
pub(super) use response::Response;
pub(super) use server::{Part, Server};
pub(super) use version::Version;

fn encode_path(path: &crate::AssetPath) -> PercentEncode<'_> {
    /// All but RFC 3986's unreserved characters and the slash. Some hosts read a bare `+` as a space.
    const ENCODED: &AsciiSet =
        &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~').remove(b'/');
    utf8_percent_encode(path.as_str(), ENCODED)
}
