//! A value as an entry: a header of small things, and arrays that are used where they lie.
//!
//! A browser's web workers take and give values in the same form.
//!
//! This is not serde, because a value that is read back has to share the entry's memory.

use std::marker::PhantomData;
use std::ops::{Deref, Range};

use bytemuck::Pod;

use crate::{AssetPath, Bytes};

/// Of entries, and of the arrays in them.
pub(super) const ALIGNMENT: usize = 16;

pub(crate) trait Stored: Sized {
    fn pack(&self, packer: &mut Packer);
    fn unpack(unpacker: &mut Unpacker) -> Option<Self>;
}

#[derive(Clone)]
pub(crate) struct Packer {
    pub(super) header: Vec<u8>,
    pub(super) arrays: Vec<Bytes>,
}

pub(crate) struct Unpacker<'a> {
    entry: &'a Bytes,
    header: &'a [u8],
    arrays_end: usize,
}

/// Values that clones share, on the heap or in a mapped entry.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Array<T>(Bytes, PhantomData<T>);

impl Packer {
    pub(crate) fn of(value: &impl Stored) -> Self {
        let mut packer = Self { header: Vec::with_capacity(64), arrays: Vec::new() };
        packer.header.extend(0_u64.to_ne_bytes());
        value.pack(&mut packer);
        let length = packer.header.len() as u64;
        packer.header[..8].copy_from_slice(&length.to_ne_bytes());
        packer
    }

    /// The entry's bytes, piece by piece.
    pub(crate) fn pieces(&self) -> impl Iterator<Item = &[u8]> {
        let parts = std::iter::once(&self.header[..]).chain(self.arrays.iter().map(Deref::deref));
        parts.flat_map(|part| [part, &[0; ALIGNMENT][..part.len().wrapping_neg() % ALIGNMENT]])
    }

    pub(crate) fn length(&self) -> u64 {
        self.pieces().map(|piece| piece.len() as u64).sum()
    }
}

pub(crate) fn unpack<T: Stored>(entry: &Bytes) -> Option<T> {
    let length = usize::try_from(u64::from_ne_bytes(*entry.first_chunk()?)).ok()?;
    T::unpack(&mut Unpacker { entry, header: entry.get(8..length)?, arrays_end: length })
}

impl<T: Pod> Array<T> {
    /// `None` where the bytes are not aligned, or not a whole number of values.
    pub fn view(bytes: Bytes) -> Option<Self> {
        let is_sound = bytes.is_empty() || bytemuck::try_cast_slice::<u8, T>(&bytes).is_ok();
        is_sound.then_some(Self(bytes, PhantomData))
    }
}

impl<T: Pod + Send + Sync> Array<T> {
    #[cfg(target_family = "wasm")]
    pub fn into_bytes(self) -> Bytes {
        self.0
    }

    /// It copies only where the bytes are not aligned.
    pub fn of_bytes(bytes: Bytes) -> Self {
        Self::view(bytes.clone()).unwrap_or_else(|| bytemuck::pod_collect_to_vec(&bytes).into())
    }
}

impl<T> Default for Array<T> {
    fn default() -> Self {
        Self(Bytes::default(), PhantomData)
    }
}

impl<T: Pod + Send + Sync> From<Vec<T>> for Array<T> {
    fn from(values: Vec<T>) -> Self {
        struct Owner<T>(Vec<T>);

        impl<T: Pod> AsRef<[u8]> for Owner<T> {
            fn as_ref(&self) -> &[u8] {
                bytemuck::cast_slice(&self.0)
            }
        }
        match size_of_val(&values[..]) {
            0 => Self::default(),
            length => Self(Bytes::of(Owner(values), length), PhantomData),
        }
    }
}

impl<T: Pod + Send + Sync> FromIterator<T> for Array<T> {
    fn from_iter<I: IntoIterator<Item = T>>(values: I) -> Self {
        Vec::from_iter(values).into()
    }
}

impl<T: Pod> Deref for Array<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // No bytes may lie at any address.
        if self.0.is_empty() { &[] } else { bytemuck::cast_slice(&self.0) }
    }
}

impl<T: Pod> Stored for Array<T> {
    fn pack(&self, packer: &mut Packer) {
        self.0.pack(packer);
    }

    fn unpack(unpacker: &mut Unpacker) -> Option<Self> {
        Self::view(Bytes::unpack(unpacker)?)
    }
}

impl Stored for Bytes {
    fn pack(&self, packer: &mut Packer) {
        self.len().pack(packer);
        packer.arrays.push(self.clone());
    }

    fn unpack(unpacker: &mut Unpacker) -> Option<Self> {
        let start = unpacker.arrays_end.next_multiple_of(ALIGNMENT);
        unpacker.arrays_end = start.checked_add(usize::unpack(unpacker)?)?;
        unpacker.entry.slice(start..unpacker.arrays_end)
    }
}

macro_rules! stored_plainly {
    ($($plain:ty),*) => {$(
        impl Stored for $plain {
            fn pack(&self, packer: &mut Packer) {
                packer.header.extend(bytemuck::bytes_of(self));
            }

            fn unpack(unpacker: &mut Unpacker) -> Option<Self> {
                let bytes = unpacker.header.split_off(..size_of::<Self>())?;
                bytemuck::checked::try_pod_read_unaligned(bytes).ok()
            }
        }
    )*};
}
stored_plainly!(bool, u8, u32, u64, usize, f32, super::FileId);

impl<T: Stored> Stored for Vec<T> {
    fn pack(&self, packer: &mut Packer) {
        self.len().pack(packer);
        self.iter().for_each(|item| item.pack(packer));
    }

    fn unpack(unpacker: &mut Unpacker) -> Option<Self> {
        (0..usize::unpack(unpacker)?).map(|_| T::unpack(unpacker)).collect()
    }
}

impl<T: Stored + Copy, const N: usize> Stored for [T; N] {
    fn pack(&self, packer: &mut Packer) {
        self.iter().for_each(|item| item.pack(packer));
    }

    fn unpack(unpacker: &mut Unpacker) -> Option<Self> {
        let mut items = [T::unpack(unpacker)?; N];
        for item in &mut items[1..] {
            *item = T::unpack(unpacker)?;
        }
        Some(items)
    }
}

impl<T: Stored> Stored for Option<T> {
    fn pack(&self, packer: &mut Packer) {
        self.is_some().pack(packer);
        self.iter().for_each(|item| item.pack(packer));
    }

    fn unpack(unpacker: &mut Unpacker) -> Option<Self> {
        if bool::unpack(unpacker)? { T::unpack(unpacker).map(Some) } else { Some(None) }
    }
}

impl<A: Stored, B: Stored> Stored for (A, B) {
    fn pack(&self, packer: &mut Packer) {
        self.0.pack(packer);
        self.1.pack(packer);
    }

    fn unpack(unpacker: &mut Unpacker) -> Option<Self> {
        Some((A::unpack(unpacker)?, B::unpack(unpacker)?))
    }
}

impl Stored for String {
    fn pack(&self, packer: &mut Packer) {
        self.len().pack(packer);
        packer.header.extend(self.as_bytes());
    }

    fn unpack(unpacker: &mut Unpacker) -> Option<Self> {
        Self::from_utf8(Vec::unpack(unpacker)?).ok()
    }
}

impl Stored for AssetPath {
    fn pack(&self, packer: &mut Packer) {
        self.to_string().pack(packer);
    }

    fn unpack(unpacker: &mut Unpacker) -> Option<Self> {
        Self::new(&String::unpack(unpacker)?).ok()
    }
}

/// Stores a struct by its fields. One that is left out fails to compile.
macro_rules! stored_fields {
    ($name:ty { $($field:ident),* $(,)? }) => {
        impl $crate::cache::Stored for $name {
            fn pack(&self, packer: &mut $crate::cache::Packer) {
                $($crate::cache::Stored::pack(&self.$field, packer);)*
            }

            fn unpack(unpacker: &mut $crate::cache::Unpacker) -> Option<Self> {
                Some(Self { $($field: $crate::cache::Stored::unpack(unpacker)?),* })
            }
        }
    };
}
pub(crate) use stored_fields;

/// Stores an enum whose variants have one value or none. One that is left out fails to compile.
macro_rules! stored_variants {
    ($name:ty { $($tag:literal => $variant:ident $(($value:ident))?),* $(,)? }) => {
        impl $crate::cache::Stored for $name {
            fn pack(&self, packer: &mut $crate::cache::Packer) {
                match self {$(
                    Self::$variant $(($value))? => {
                        <u8 as $crate::cache::Stored>::pack(&$tag, packer);
                        $($crate::cache::Stored::pack($value, packer);)?
                    }
                )*}
            }

            fn unpack(unpacker: &mut $crate::cache::Unpacker) -> Option<Self> {
                match <u8 as $crate::cache::Stored>::unpack(unpacker)? {
                    $($tag => {
                        $(let $value = $crate::cache::Stored::unpack(unpacker)?;)?
                        Some(Self::$variant $(($value))?)
                    })*
                    _ => None,
                }
            }
        }
    };
}
pub(crate) use stored_variants;

stored_fields!(Range<usize> { start, end });
