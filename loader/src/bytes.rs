use std::fmt;
use std::ops::{Deref, Range};

use crate::{BoxError, Cost, FileInfo, Load, LoadContext};

/// A file's contents. Clones and slices share one allocation.
///
/// It is also the asset type for a raw file: `loader.load::<Bytes>("level.dat")`.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Bytes(bytes::Bytes);

impl Bytes {
    /// A part of these bytes, without a copy, or `None` where `range` is out of bounds.
    pub fn slice(&self, range: Range<usize>) -> Option<Self> {
        self.get(range).map(|part| Self(self.0.slice_ref(part)))
    }

    /// The bytes as text: UTF-8, or what a byte order mark says. Invalid bytes become U+FFFD.
    pub fn text(&self) -> std::borrow::Cow<'_, str> {
        encoding_rs::UTF_8.decode(self).0
    }
}

impl Load for Bytes {
    type Options = ();

    async fn load(cx: &LoadContext, _: &()) -> Result<Self, BoxError> {
        Ok(cx.read().await?)
    }

    fn cost(_: &FileInfo, _: &()) -> Cost {
        Cost::default()
    }

    fn size(&self) -> u64 {
        self.len() as u64
    }
}

impl Deref for Bytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}

impl AsRef<[u8]> for Bytes {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl From<Vec<u8>> for Bytes {
    fn from(bytes: Vec<u8>) -> Self {
        Self(bytes.into())
    }
}

impl From<String> for Bytes {
    fn from(text: String) -> Self {
        Self(text.into())
    }
}

impl From<&'static [u8]> for Bytes {
    fn from(bytes: &'static [u8]) -> Self {
        Self(bytes.into())
    }
}

impl From<&'static str> for Bytes {
    fn from(text: &'static str) -> Self {
        Self(text.into())
    }
}

impl fmt::Debug for Bytes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Bytes({})", self.len())
    }
}
