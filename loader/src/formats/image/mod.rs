mod baked;
#[cfg(feature = "basis")]
mod basis;
mod bmp;
mod common;
mod corrections;
mod dds;
mod decode;
mod draft;
mod encoding;
mod jpeg;
mod ktx2;
mod layout;
mod mips;
mod options;
mod png;
pub(crate) mod resample;
mod tga;
mod zstd;

use std::fmt;

use half::f16;

pub(crate) use decode::Container;
use draft::{Draft, Room};
use encoding::Encoding;
use layout::Layout;
pub use options::{ImageOptions, PixelFormat};

use crate::cache::{stored_fields, stored_variants};
use crate::{BoxError, Bytes, Job, Limits};

/// A picture in memory, top row first. It reads PNG, JPEG, WebP, TGA, BMP, GIF, QOI, Radiance HDR,
/// DDS and KTX2; the content decides which.
///
/// Its [format](Self::format) is 8-bit RGBA, unless the file has high dynamic range or the options
/// [keep its blocks](ImageOptions::blocks). Its placeholder is a magenta checker. Clones share
/// the pixels.
#[derive(Clone, PartialEq, Eq)]
pub struct Image {
    layout: Layout,
    bytes: Bytes,
}

/// One mip level of one layer of an [`Image`].
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct ImageLevel<'a> {
    /// Which layer.
    pub layer: u32,
    /// Which level. The largest is 0.
    pub level: u32,
    /// In pixels.
    pub width: u32,
    /// In pixels.
    pub height: u32,
    /// In the image's format, with no padding between rows.
    pub pixels: &'a [u8],
}

impl Image {
    /// Makes an image of 8-bit RGBA `pixels`.
    ///
    /// # Errors
    /// Where there are none, too many for the default [`Limits`], or not `width` times `height`.
    pub fn from_pixels(
        width: u32,
        height: u32,
        pixels: Vec<u8>,
        options: ImageOptions,
    ) -> Result<Self, BoxError> {
        Self::from_bytes(width, height, PixelFormat::Rgba8, pixels, options)
    }

    /// Like [`from_pixels`](Self::from_pixels), in any format. Blocks are kept as they are.
    pub fn from_bytes(
        width: u32,
        height: u32,
        format: PixelFormat,
        bytes: Vec<u8>,
        options: ImageOptions,
    ) -> Result<Self, BoxError> {
        let layout = Layout::flat((width, height), format).loaded_with(options.blocks(true));
        layout.check(&Limits::default())?;
        if bytes.len() != layout.range(0, 0).len() {
            return Err(format!("{} bytes are not {width}x{height} pixels", bytes.len()).into());
        }
        let mut image = Draft::around(layout, bytes);
        image.fill_mips(&Job::default())?;
        Ok(image.finish())
    }

    /// The magenta checker that stands in for a missing picture.
    pub fn checker() -> Self {
        const SIDE: u32 = 64;
        let colour = |i: u32| match (i % SIDE / 8 + i / SIDE / 8) % 2 {
            0 => [255, 0, 200, 255],
            _ => [32, 24, 40, 255],
        };
        let bytes = Vec::from_iter((0..SIDE * SIDE).flat_map(colour)).into();
        Self { layout: Layout::flat((SIDE, SIDE), PixelFormat::Rgba8), bytes }
    }

    /// In pixels.
    pub fn width(&self) -> u32 {
        self.layout.width
    }

    /// In pixels.
    pub fn height(&self) -> u32 {
        self.layout.height
    }

    /// How many pictures it holds: 1, or more for an array. A cube counts as six.
    pub fn layers(&self) -> u32 {
        self.layout.layers
    }

    /// How many mip levels each layer has.
    pub fn mip_levels(&self) -> u32 {
        self.layout.levels
    }

    /// Whether the layers are the faces of cubes, in the order +x, -x, +y, -y, +z, -z.
    pub fn is_cube(&self) -> bool {
        self.layout.is_cube
    }

    /// Whether the values are sRGB colours.
    pub fn is_srgb(&self) -> bool {
        self.layout.is_srgb
    }

    /// The size of the original, for a picture that is loaded [as baked](ImageOptions::as_baked). This is no
    /// part of the API.
    #[doc(hidden)]
    pub fn baked_size(&self) -> Option<[u32; 2]> {
        self.layout.baked_size
    }

    /// How the pixels are stored.
    pub fn format(&self) -> PixelFormat {
        self.layout.format
    }

    /// The first layer's full-size level, in the image's format.
    pub fn pixels(&self) -> &[u8] {
        &self.bytes[self.layout.range(0, 0)]
    }

    /// The stored values of one pixel of [`pixels`](Self::pixels), from 0 to 1 unless the range is
    /// high. It is `None` outside the picture, and for a block format.
    pub fn values_at(&self, x: u32, y: u32) -> Option<[f32; 4]> {
        let index = (x < self.width() && y < self.height())
            .then(|| y as usize * self.width() as usize + x as usize)?;
        match self.format() {
            PixelFormat::Rgba8 => {
                Some(self.bytes.as_chunks::<4>().0[index].map(|value| f32::from(value) / 255.0))
            }
            PixelFormat::Rgba16Float => {
                let halves = self.bytes.as_chunks::<2>().0.as_chunks::<4>().0[index];
                Some(halves.map(|half| f16::from_le_bytes(half).into()))
            }
            _ => None,
        }
    }

    /// Every level of every layer: layer after layer, each from its largest level down.
    pub fn levels(&self) -> impl Iterator<Item = ImageLevel<'_>> {
        self.layout.parts().map(|(layer, level)| {
            let (width, height) = self.layout.size_at(level);
            ImageLevel {
                layer,
                level,
                width,
                height,
                pixels: &self.bytes[self.layout.range(layer, level)],
            }
        })
    }

    /// A copy without blocks: 8-bit RGBA, or 16-bit floats for high dynamic range.
    #[must_use]
    pub fn expanded(&self) -> Self {
        self.expanded_draft().finish()
    }

    fn expanded_draft(&self) -> Draft {
        let format = self.format().expanded();
        let mut image = Draft::new(Layout { format, ..self.layout });
        for ImageLevel { layer, level, width, pixels, .. } in self.levels() {
            Encoding::Plain(self.format()).convert(
                pixels,
                width,
                format,
                image.level_mut(layer, level),
            );
        }
        image
    }

    /// A copy of half the width and height, rounded down to no less than 1. Blocks are expanded,
    /// unless there are mip levels to take it from.
    #[must_use]
    pub fn halved(&self) -> Self {
        if self.mip_levels() == 1 && self.format().block_side() > 1 {
            return self.expanded().halved();
        }
        let ((width, height), levels) = (self.layout.size_at(1), self.mip_levels().max(2) - 1);
        let mut image = Draft::new(Layout { width, height, levels, ..self.layout });
        for from in self.levels() {
            match from.level.checked_sub(1) {
                Some(level) => image.level_mut(from.layer, level).copy_from_slice(from.pixels),
                None if self.mip_levels() == 1 => {
                    mips::halve(&self.layout, 0, from.pixels, image.level_mut(from.layer, 0))
                }
                None => {}
            }
        }
        image.finish()
    }
}

stored_fields!(Image { layout, bytes });
stored_fields!(Layout { width, height, layers, levels, is_cube, is_srgb, format, baked_size });
stored_fields!(ImageOptions { linear, mips, blocks, opacity, as_baked, halvings });
stored_variants!(PixelFormat {
    0 => Rgba8, 1 => Rgba16Float, 2 => Bc1, 3 => Bc2, 4 => Bc3, 5 => Bc4, 6 => Bc5, 7 => Bc6h, 8 => Bc7,
});

impl fmt::Debug for Image {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Image").field(&self.layout).finish()
    }
}
