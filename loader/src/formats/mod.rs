//! The built-in asset types and their decoders.

pub(crate) mod font;
pub(crate) mod image;
pub(crate) mod kind;
pub(crate) mod limits;
pub(crate) mod mesh;
pub(crate) mod sound;
mod storage;

use std::time::Duration;

use crate::Cost;

/// The cost of a format that takes `nanos_per_byte` of its file to decode.
fn cost_per_byte(file_size: u64, nanos_per_byte: u64) -> Cost {
    Cost::decode(Duration::from_nanos(file_size.saturating_mul(nanos_per_byte)))
}
