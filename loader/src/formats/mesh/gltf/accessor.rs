//! Reads accessors of any component type, checking every offset.

use std::cell::Cell;

use gltf::json::accessor::ComponentType::{self, F32, I8, I16, U8, U16, U32};
use gltf::json::accessor::sparse::Sparse;
use gltf::json::buffer::View;
use gltf::json::validation::Checked::Valid;
use gltf::json::validation::USize64;
use gltf::json::{Accessor, Index, Root};

use super::files::Buffers;
use super::item;
use crate::{BoxError, Bytes, Limits};

pub(super) struct Reader<'a> {
    pub root: &'a Root,
    pub buffers: &'a Buffers,
    pub limits: Limits,
    /// One accessor can be used many times, so the file's size doesn't bound this.
    bytes_made: Cell<u64>,
    #[cfg(all(feature = "meshopt", not(target_family = "wasm")))]
    unpacked_views: std::cell::RefCell<std::collections::HashMap<usize, (Bytes, usize)>>,
}

/// Elements that are known to lie inside their buffer.
struct Elements {
    bytes: Bytes,
    stride: usize,
    component: ComponentType,
    width: usize,
}

impl<'a> Reader<'a> {
    pub fn new(root: &'a Root, buffers: &'a Buffers, limits: Limits) -> Self {
        Self {
            root,
            buffers,
            limits,
            bytes_made: 0.into(),
            #[cfg(all(feature = "meshopt", not(target_family = "wasm")))]
            unpacked_views: Default::default(),
        }
    }

    /// Call this before allocating `count` values of `size` bytes.
    pub fn spend(&self, count: u64, size: usize) -> Result<(), BoxError> {
        self.bytes_made.update(|made| made.saturating_add(count.saturating_mul(size as u64)));
        self.limits.check_decoded(self.bytes_made.get())
    }

    /// A view's bytes, unpacked, and its stride if it has one.
    pub fn view(&self, index: Index<View>) -> Result<(Bytes, Option<usize>), BoxError> {
        #[cfg(all(feature = "meshopt", not(target_family = "wasm")))]
        if let view = item(&self.root.buffer_views, index, "buffer view")?
            && let Some(extensions) = &view.extensions
            && let Some(packed) =
                super::MESHOPT_EXTENSIONS.iter().find_map(|name| extensions.others.get(*name))
        {
            let known = self.unpacked_views.borrow().get(&index.value()).cloned();
            let unpacked = known.map_or_else(|| super::meshopt::decode(self, packed), Ok)?;
            self.unpacked_views.borrow_mut().insert(index.value(), unpacked.clone());
            return Ok((unpacked.0, view.byte_stride.map(|_| unpacked.1)));
        }
        self.buffers.view(self.root, index)
    }

    /// Components that the accessor lacks, such as a colour's alpha, are 1.
    pub fn floats<const N: usize>(
        &self,
        index: Index<Accessor>,
    ) -> Result<Vec<[f32; N]>, BoxError> {
        self.read(index, [0.0; N], |elements, normalized| {
            let largest = largest_value(elements.component);
            let scaled = |value: f32| if normalized { (value / largest).max(-1.0) } else { value };
            Ok(match elements.component {
                F32 => elements.map(1.0, f32::from_le_bytes),
                I8 => elements.map(1.0, |b| scaled(i8::from_le_bytes(b).into())),
                U8 => elements.map(1.0, |b| scaled(u8::from_le_bytes(b).into())),
                I16 => elements.map(1.0, |b| scaled(i16::from_le_bytes(b).into())),
                U16 => elements.map(1.0, |b| scaled(u16::from_le_bytes(b).into())),
                U32 => elements.map(1.0, |b| u32::from_le_bytes(b) as f32),
            })
        })
    }

    pub fn indices(&self, index: Index<Accessor>) -> Result<Vec<u32>, BoxError> {
        Ok(self.read(index, [0], |elements, _| elements.indices())?.into_flattened())
    }

    fn read<T: Copy>(
        &self,
        index: Index<Accessor>,
        zero: T,
        convert: impl Fn(&Elements, bool) -> Result<Vec<T>, BoxError>,
    ) -> Result<Vec<T>, BoxError> {
        let accessor = item(&self.root.accessors, index, "accessor")?;
        self.spend(accessor.count.0, size_of::<T>())?;
        let read = || {
            let (Valid(component), Valid(shape)) = (accessor.component_type, accessor.type_) else {
                return Err("its type is unknown".into());
            };
            let values = |view, offset, count| {
                let elements =
                    self.elements(view, offset, count, component.0, shape.multiplicity())?;
                convert(&elements, accessor.normalized)
            };
            let mut all = match accessor.buffer_view {
                Some(view) => {
                    values(view, accessor.byte_offset.unwrap_or_default(), accessor.count)?
                }
                None => vec![zero; accessor.count.0 as usize],
            };
            if let Some(sparse) = &accessor.sparse {
                if sparse.count.0 > accessor.count.0 {
                    return Err("it has more sparse values than values".into());
                }
                let changed =
                    values(sparse.values.buffer_view, sparse.values.byte_offset, sparse.count)?;
                for ([at], value) in self.sparse_indices(sparse)?.into_iter().zip(changed) {
                    *all.get_mut(at as usize).ok_or("a sparse index is out of range")? = value;
                }
            }
            Ok::<_, BoxError>(all)
        };
        read().map_err(|error| format!("damaged glTF: accessor {}: {error}", index.value()).into())
    }

    fn sparse_indices(&self, sparse: &Sparse) -> Result<Vec<[u32; 1]>, BoxError> {
        let indices = &sparse.indices;
        let Valid(component) = indices.component_type else {
            return Err("the type of its sparse indices is unknown".into());
        };
        self.elements(indices.buffer_view, indices.byte_offset, sparse.count, component.0, 1)?
            .indices()
    }

    fn elements(
        &self,
        view: Index<View>,
        offset: USize64,
        count: USize64,
        component: ComponentType,
        width: usize,
    ) -> Result<Elements, BoxError> {
        let (view, stride) = self.view(view)?;
        let size = component.size() * width;
        let stride = stride.unwrap_or(size);
        if stride < size {
            return Err(format!("its stride of {stride} is less than an element's size").into());
        }
        let slice = || {
            let start = usize::try_from(offset.0).ok()?;
            let length = match usize::try_from(count.0).ok()?.checked_sub(1) {
                Some(last) => last.checked_mul(stride)?.checked_add(size)?,
                None => 0,
            };
            view.slice(start..start.checked_add(length)?)
        };
        Ok(Elements { bytes: slice().ok_or("it is outside its view")?, stride, component, width })
    }
}

impl Elements {
    fn map<T: Copy, const N: usize, const SIZE: usize>(
        &self,
        missing: T,
        convert: impl Fn([u8; SIZE]) -> T,
    ) -> Vec<[T; N]> {
        let element = |bytes: &[u8]| {
            let components = &bytes.as_chunks::<SIZE>().0[..self.width];
            std::array::from_fn(|i| components.get(i).map_or(missing, |bytes| convert(*bytes)))
        };
        self.bytes.chunks(self.stride).map(element).collect()
    }

    fn indices(&self) -> Result<Vec<[u32; 1]>, BoxError> {
        match self.component {
            U8 => Ok(self.map(0, |bytes| u8::from_le_bytes(bytes).into())),
            U16 => Ok(self.map(0, |bytes| u16::from_le_bytes(bytes).into())),
            U32 => Ok(self.map(0, u32::from_le_bytes)),
            I8 | I16 | F32 => Err("indices must be unsigned integers".into()),
        }
    }
}

/// What stands for 1 in a normalised accessor.
pub(super) fn largest_value(component: ComponentType) -> f32 {
    match component {
        I8 => 127.0,
        U8 => 255.0,
        I16 => 32_767.0,
        U16 => 65_535.0,
        U32 | F32 => 1.0,
    }
}
