//! What a bake has done.

use serde::{Deserialize, Serialize};

use super::Deviation;
use crate::tools::PackSummary;

/// What [`PackWriter::bake`](crate::tools::PackWriter::bake) has written.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct BakeSummary {
    /// Of all its files.
    pub pack: PackSummary,
    /// Every picture, baked or not, by path. One inside a model has a path such as `cave.glb#image2`.
    pub pictures: Vec<(String, BakedPicture)>,
    /// How many of those were taken over from the earlier pack.
    pub reused: usize,
}

/// What has become of one picture.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct BakedPicture {
    /// Why it is in the pack as it was, or `None` where it is baked.
    pub kept: Option<KeepReason>,
    /// `None` where it was kept without a try.
    pub deviation: Option<Deviation>,
    /// What it takes on a GPU, with mips where it is known to have them.
    pub video_bytes: u64,
    /// The same for the original.
    pub original_video_bytes: u64,
    /// What is wrong with one that is unreadable.
    pub(super) cause: Option<String>,
}

/// Why a picture is not baked.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum KeepReason {
    /// A glob for [exact](crate::tools::PackWriter::exact) pictures matches it.
    Exact,
    /// The game reads its pixels or its bytes.
    Data,
    /// It is very small, or very narrow.
    Tiny,
    /// It looks like pixel art, or a model draws it without smoothing.
    PixelArt,
    /// It would be past the [limit](Deviation::LIMIT).
    Error,
    /// Its sides are no multiples of 4, and once they were made so it would be past the limit.
    Size,
    /// It is a DDS or KTX2 already, or has high dynamic range.
    Format,
    /// It is damaged, or lies in a part of a model that can't be changed.
    Unreadable,
}

impl BakedPicture {
    pub(super) fn of_bytes(bytes: u64) -> Self {
        Self {
            kept: None,
            deviation: None,
            video_bytes: bytes,
            original_video_bytes: bytes,
            cause: None,
        }
    }

    pub(super) fn unreadable(cause: String) -> Self {
        Self { kept: Some(KeepReason::Unreadable), cause: Some(cause), ..Self::of_bytes(0) }
    }
}

impl KeepReason {
    /// One word, as `greenroom pack --json` prints it.
    pub fn name(self) -> &'static str {
        ["exact", "data", "tiny", "pixel_art", "error", "size", "format", "unreadable"]
            [self as usize]
    }
}
