//! The store's format, version 1. A file's name says all that is known of it, so there is no index to damage.
//!
//! | In `downloads-1/` | Holds |
//! |---|---|
//! | `files/<slot>-<revision>.part` | The start of a download |
//! | `files/<slot>-<revision>-<encoding>-<size>-<checksum>` | A whole one. The size and the CRC-32 are of its decoded bytes |
//! | The same as a part, with the slot's bits inverted | A loose file's checkpoint: a length in 8 bytes, and the CRC-32 of so much of the part |
//! | `pins/<hash of the pin's name>` | Slots, one to a line |
//!
//! Numbers are hexadecimal in text and little-endian in bytes, and hashes are XXH3. A pack's directory is the pack's
//! length in 8 bytes, and then its last bytes.

use std::fmt;

use twox_hash::{XxHash3_64, XxHash3_128};

use crate::path::composed;

pub(super) const FOLDER: &str = "downloads-1";

/// Stands for one path at one URL, through all its versions.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Slot(u128);

/// Stands for the exact bytes on the server. A download resumes only from the same.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Revision(u64);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Encoding {
    Plain,
    Deflate,
    Deflate64,
    /// Plain too, but a pack's directory, which is the last thing to be deleted.
    Directory,
}

/// What a whole download is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Label {
    pub revision: Revision,
    pub encoding: Encoding,
    pub size: u64,
    pub checksum: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Name {
    Part(Slot, Revision),
    Whole(Slot, Label),
}

const ENCODINGS: [(Encoding, &str); 4] = [
    (Encoding::Plain, "plain"),
    (Encoding::Deflate, "deflate"),
    (Encoding::Deflate64, "deflate64"),
    (Encoding::Directory, "directory"),
];

impl Slot {
    /// `url` has no query. A pack's directory has the empty `path`.
    pub fn of(url: &str, path: &str) -> Self {
        Self(XxHash3_128::oneshot(format!("{url}\n{}", composed(path)).as_bytes()))
    }

    pub(super) fn of_checkpoint(self) -> Self {
        Self(!self.0)
    }

    pub(super) fn parse(text: &str) -> Option<Self> {
        u128::from_str_radix(text, 16).ok().filter(|_| text.len() == 32).map(Self)
    }
}

impl Revision {
    pub fn of(description: &str) -> Self {
        Self(XxHash3_64::oneshot(description.as_bytes()))
    }

    /// For bytes that can't be told from others.
    pub fn unique() -> Self {
        use std::hash::{BuildHasher, RandomState};
        Self(RandomState::new().hash_one(0))
    }
}

impl Name {
    pub fn parse(name: &str) -> Option<Self> {
        let number = |text| u64::from_str_radix(text, 16).ok();
        let parsed = match Vec::from_iter(name.split(['-', '.']))[..] {
            [slot, revision, "part"] => Self::Part(Slot::parse(slot)?, Revision(number(revision)?)),
            [slot, revision, encoding, size, checksum] => {
                let label = Label {
                    revision: Revision(number(revision)?),
                    encoding: ENCODINGS.iter().find(|(_, name)| *name == encoding)?.0,
                    size: number(size)?,
                    checksum: number(checksum)?.try_into().ok()?,
                };
                Self::Whole(Slot::parse(slot)?, label)
            }
            _ => return None,
        };
        (parsed.to_string() == name).then_some(parsed)
    }

    pub fn slot(self) -> Slot {
        let (Self::Part(slot, _) | Self::Whole(slot, _)) = self;
        slot
    }
}

pub(super) fn pin_file(name: &str) -> String {
    Slot::of("pin", name).to_string()
}

impl fmt::Display for Slot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:032x}", self.0)
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Part(slot, Revision(revision)) => write!(f, "{slot}-{revision:016x}.part"),
            Self::Whole(slot, Label { revision: Revision(revision), encoding, size, checksum }) => {
                let encoding = ENCODINGS[encoding as usize].1;
                write!(f, "{slot}-{revision:016x}-{encoding}-{size:x}-{checksum:08x}")
            }
        }
    }
}
