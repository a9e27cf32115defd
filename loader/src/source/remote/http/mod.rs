//! HTTP, as far as downloads need it. Nothing else knows how a request is made.

mod address;
#[cfg_attr(target_family = "wasm", path = "browser_client.rs")]
mod client;
mod headers;
mod health;
mod response;
mod server;
mod version;

pub(super) use address::Address;
pub(super) use health::Attempts;
pub(super) use response::Response;
pub(super) use server::{Part, Server};
pub(super) use version::Version;
