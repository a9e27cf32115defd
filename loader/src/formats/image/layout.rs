//! Where a picture's layers and levels lie: layer after layer, each from its largest level down.

use std::ops::Range;

use super::{ImageOptions, PixelFormat};
use crate::{BoxError, Limits};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Layout {
    pub width: u32,
    pub height: u32,
    /// A cube has six for each of its own.
    pub layers: u32,
    pub levels: u32,
    pub is_cube: bool,
    pub is_srgb: bool,
    pub format: PixelFormat,
    /// The size of a baked picture's original.
    pub baked_size: Option<[u32; 2]>,
}

impl Layout {
    pub fn flat((width, height): (u32, u32), format: PixelFormat) -> Self {
        let (layers, levels) = (1, 1);
        Self {
            width,
            height,
            layers,
            levels,
            is_cube: false,
            is_srgb: true,
            format,
            baked_size: None,
        }
    }

    /// From what a file stores to what it is loaded as.
    pub fn loaded_with(self, options: ImageOptions) -> Self {
        let format = if options.blocks { self.format } else { self.format.expanded() };
        let makes_mips = options.mips && self.levels == 1 && format.block_side() == 1;
        Self {
            levels: if makes_mips { self.most_levels() } else { self.levels },
            is_srgb: self.is_srgb && !options.linear && self.format.can_be_srgb(),
            format,
            ..self
        }
    }

    pub fn check(&self, limits: &Limits) -> Result<(), BoxError> {
        let Self { width, height, levels, .. } = *self;
        let check = || {
            if width == 0 || height == 0 {
                return Err("it has no pixels".into());
            }
            limits.check_dimension(width.max(height))?;
            if levels > self.most_levels() {
                return Err(format!("it can't have {levels} mip levels").into());
            }
            if self.is_cube && width != height {
                return Err("a cube's faces must be square".into());
            }
            limits.check_decoded(self.byte_count())
        };
        check().map_err(|error| format!("the picture is {width}x{height}: {error}").into())
    }

    pub fn size_at(&self, level: u32) -> (u32, u32) {
        ((self.width >> level).max(1), (self.height >> level).max(1))
    }

    pub fn byte_count(&self) -> u64 {
        self.bytes_before(self.levels).saturating_mul(self.layers.into())
    }

    pub fn range(&self, layer: u32, level: u32) -> Range<usize> {
        let layer_start = self.bytes_before(self.levels) * u64::from(layer);
        let at = |level| (layer_start + self.bytes_before(level)) as usize;
        at(level)..at(level + 1)
    }

    /// Each layer and level, in the order that they lie in.
    pub fn parts(&self) -> impl Iterator<Item = (u32, u32)> + use<> {
        let levels = self.levels;
        (0..self.layers).flat_map(move |layer| (0..levels).map(move |level| (layer, level)))
    }

    fn most_levels(&self) -> u32 {
        self.width.max(self.height).max(1).ilog2() + 1
    }

    fn bytes_before(&self, level: u32) -> u64 {
        let sizes = (0..level).map(|level| self.size_at(level));
        sizes
            .map(|(width, height)| self.format.byte_count(width, height))
            .fold(0, u64::saturating_add)
    }
}
