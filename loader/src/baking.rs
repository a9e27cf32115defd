//! What the baker in `greenroom` and the loader have to agree on. This is no part of the API.

pub use crate::formats::image::resample::bilinear;
pub use crate::source::pack_index::{PACK_INDEX, write_pack_index};

/// The KTX2 key that marks a baked picture.
pub const PICTURE_KEY: &str = "GreenroomBake";
pub(crate) const PICTURE_VERSION: u32 = 1;

/// A lower quality takes no side below this. Icons, palettes and gradients would lose much and save nothing.
pub const SMALLEST_REDUCED: u32 = 32;

/// The value of that key, for an original of this size.
pub fn picture_mark(width: u32, height: u32) -> String {
    format!("{PICTURE_VERSION} {width}x{height}")
}
