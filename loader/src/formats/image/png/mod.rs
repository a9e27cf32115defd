#[cfg(all(feature = "libdeflate", not(target_family = "wasm")))]
mod fast;
mod stock;

use super::decode::Decoder;
use crate::BoxError;

/// libdeflate inflates in one call, which can't report or be cancelled. From this many pixels on that
/// takes several frames, so such a picture is streamed where the bar would show it, which is slower.
pub(super) const STREAMED_PIXELS: usize = 2048 * 2048;

/// The most that deflate can make of a byte.
const MOST_INFLATION: u64 = 1032;

pub(super) fn open(file: &[u8]) -> Result<Box<dyn Decoder + '_>, BoxError> {
    #[cfg(all(feature = "libdeflate", not(target_family = "wasm")))]
    if let Some(fast) = fast::Fast::new(file) {
        return Ok(Box::new(fast));
    }
    Ok(Box::new(stock::Stock::open(file)?))
}

pub(super) fn stated_pixels(head: &[u8]) -> Option<u64> {
    let side = |at: usize| Some(u64::from(u32::from_be_bytes(*head.get(at..)?.first_chunk()?)));
    head.starts_with(b"\x89PNG").then_some(side(16)? * side(20)?)
}
