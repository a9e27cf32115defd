use std::fmt;
use std::ops::{Deref, Range};
use std::sync::{Arc, Weak};

use crate::{BoxError, Cost, FileInfo, Load, LoadContext};

type Owner = dyn AsRef<[u8]> + Send + Sync;

/// A file's contents. Clones and slices share one allocation.
///
/// It is also the asset type for a raw file: `loader.load::<Bytes>("level.dat")`.
#[derive(Clone, Default)]
pub struct Bytes {
    owner: Option<Arc<Owner>>,
    range: Range<usize>,
}

/// Refers to [`Bytes`] without keeping them, which the `bytes` crate can't.
pub(crate) struct WeakBytes {
    owner: Option<Weak<Owner>>,
    range: Range<usize>,
}

impl Bytes {
    /// The first `length` bytes of `owner`.
    pub(crate) fn of(owner: impl AsRef<[u8]> + Send + Sync + 'static, length: usize) -> Self {
        Self { owner: Some(Arc::new(owner)), range: 0..length }
    }

    /// `None` where `range` is out of bounds.
    #[cfg(not(windows))]
    pub(crate) fn within(owner: Arc<Owner>, range: Range<usize>) -> Option<Self> {
        (*owner).as_ref().get(range.clone())?;
        Some(Self { owner: Some(owner), range })
    }

    pub(crate) fn downgrade(&self) -> WeakBytes {
        WeakBytes { owner: self.owner.as_ref().map(Arc::downgrade), range: self.range.clone() }
    }

    /// A part of these bytes, without a copy, or `None` where `range` is out of bounds.
    pub fn slice(&self, range: Range<usize>) -> Option<Self> {
        let start = self.range.start;
        (range.start <= range.end && range.end <= self.range.len()).then(|| Self {
            owner: self.owner.clone(),
            range: start + range.start..start + range.end,
        })
    }

    /// The bytes as text: UTF-8, or what a byte order mark says. Invalid bytes become U+FFFD.
    pub fn text(&self) -> std::borrow::Cow<'_, str> {
        encoding_rs::UTF_8.decode(self).0
    }
}

impl WeakBytes {
    pub fn upgrade(&self) -> Option<Bytes> {
        let owner = self.owner.as_ref().map_or(Some(None), |owner| owner.upgrade().map(Some))?;
        Some(Bytes { owner, range: self.range.clone() })
    }
}

impl Load for Bytes {
    type Options = ();

    async fn load(cx: &LoadContext, _: &()) -> Result<Self, BoxError> {
        let bytes = cx.read().await?;
        // They are in memory already, but a preload must not keep them past the budget.
        cx.reserve(bytes.len() as u64).await;
        Ok(bytes)
    }

    fn cost(_: &FileInfo, _: &()) -> Cost {
        Cost::default().with_dependencies(0)
    }

    fn size(&self) -> u64 {
        self.len() as u64
    }
}

impl Deref for Bytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        self.owner.as_deref().map_or(&[], |owner| &owner.as_ref()[self.range.clone()])
    }
}

impl AsRef<[u8]> for Bytes {
    fn as_ref(&self) -> &[u8] {
        self
    }
}

impl PartialEq for Bytes {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

impl Eq for Bytes {}

impl From<Vec<u8>> for Bytes {
    fn from(bytes: Vec<u8>) -> Self {
        let length = bytes.len();
        Self::of(bytes, length)
    }
}

impl From<String> for Bytes {
    fn from(text: String) -> Self {
        text.into_bytes().into()
    }
}

impl From<&'static [u8]> for Bytes {
    fn from(bytes: &'static [u8]) -> Self {
        Self::of(bytes, bytes.len())
    }
}

impl<const N: usize> From<&'static [u8; N]> for Bytes {
    fn from(bytes: &'static [u8; N]) -> Self {
        bytes[..].into()
    }
}

impl From<&'static str> for Bytes {
    fn from(text: &'static str) -> Self {
        text.as_bytes().into()
    }
}

impl fmt::Debug for Bytes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Bytes({})", self.len())
    }
}
