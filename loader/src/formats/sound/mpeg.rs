//! The headers of MP3, and of the two layers before it.

use memchr::memmem;

use super::spliced::Spliced;
use crate::Bytes;

/// The encoder's tag is in the first frame, which is no longer than this.
const FIRST_FRAME: usize = 2048;
const CHECKSUM_IN_TAG: usize = 34;

/// ffmpeg gives LAME's tag a wrong checksum when it copies a mono or low-rate file, and symphonia then
/// keeps the padding. A checksum of 0 is not checked. A file with no such tag stays as it is.
pub(super) fn without_tag_checksum(file: &Bytes) -> Spliced {
    with_checksum_zeroed(file).unwrap_or_else(|| Spliced::new(Vec::new(), file.clone()))
}

fn with_checksum_zeroed(file: &Bytes) -> Option<Spliced> {
    let mut start = 0;
    while let [b'I', b'D', b'3', _, _, _, a, b, c, d, ..] = *file.get(start..)? {
        start += 10 + [a, b, c, d].iter().fold(0, |size, byte| size << 7 | usize::from(byte & 127));
    }
    let frame = &file[start..file.len().min(start + FIRST_FRAME)];
    let info = [b"Xing\0\0\0", b"Info\0\0\0"].iter().find_map(|name| memmem::find(frame, *name));
    let info = info.filter(|_| matches!(frame[0], 0xFF | 0))?;
    let checksum = start + info + memmem::find(&frame[info..], b"LAME")? + CHECKSUM_IN_TAG;
    let rest = file.slice(checksum + 2..file.len())?;
    Some(Spliced::new([&file[..checksum], &[0, 0]].concat(), rest))
}

/// What a frame says of itself.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct FrameHeader {
    /// The bits of its version, layer and sample rate.
    pub format: [u8; 2],
    /// The other bits that an encoder keeps the same from frame to frame.
    pub settings: [u8; 2],
    pub is_mono: bool,
}

impl FrameHeader {
    pub fn of(frame: &[u8]) -> Option<Self> {
        let &[_, kind, rates, mode] = frame.first_chunk()?;
        Some(Self {
            format: [kind & 0x1E, rates & 0x0C],
            settings: [kind & 1, mode & 0x8F],
            is_mono: mode >> 6 == 3,
        })
    }
}
