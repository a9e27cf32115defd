//! The built-in asset types and their decoders.

pub(crate) mod buffer_pool;
pub(crate) mod font;
pub(crate) mod image;
pub(crate) mod kind;
pub(crate) mod mesh;
pub(crate) mod sound;
pub(crate) mod storage;

use std::time::Duration;

use crate::Cost;

const TRUNCATED: &str = "the file is truncated";

#[allow(dead_code, reason = "a build with every codec has no use for it")]
fn needs_feature(codec: &str, feature: &str) -> crate::BoxError {
    format!("it uses {codec}, which needs the cargo feature `{feature}`").into()
}

/// For a file that is whole, but too rare to have a decoder.
fn unsupported(what: impl std::fmt::Display, better: &str) -> crate::BoxError {
    format!("{what} is not supported; convert it to {better}").into()
}

/// The cost of a format that takes `nanos_per_byte` of its file to decode.
fn cost_per_byte(file_size: u64, nanos_per_byte: f64) -> Cost {
    Cost::decode(Duration::from_nanos((file_size as f64 * nanos_per_byte) as u64))
}
