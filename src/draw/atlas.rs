//! The texture that holds the glyphs drawn so far.

use std::collections::HashMap;
use std::sync::Arc;

use cosmic_text::{CacheKey, FontSystem, SwashCache, SwashContent};
use etagere::{AtlasAllocator, size2};
use glam::{UVec2, Vec2, ivec2, uvec2};

use crate::gpu::{Gpu, GpuError, TextureData};
use crate::rect::Rect;

const FIRST_SIDE: u32 = 512;
/// What every device supports.
const LARGEST_SIDE: u32 = 2048;

pub(super) struct Atlas {
    pub texture: Arc<TextureData>,
    allocator: AtlasAllocator,
    /// `None` for a glyph that has no pixels.
    glyphs: HashMap<(u64, CacheKey), Option<Glyph>>,
    rasteriser: SwashCache,
}

#[derive(Clone, Copy)]
pub(super) struct Glyph {
    /// In the atlas's pixels.
    pub source: Rect,
    /// From the pen to its top left corner.
    pub offset: Vec2,
    pub has_colors: bool,
}

impl Atlas {
    pub fn new(gpu: &Gpu) -> Result<Self, GpuError> {
        Self::with_side(gpu, FIRST_SIDE)
    }

    /// This may replace the texture. What was drawn from the old one keeps it for its frame.
    pub fn glyph(
        &mut self,
        gpu: &Gpu,
        face: u64,
        system: &mut FontSystem,
        key: CacheKey,
    ) -> Option<Glyph> {
        if let Some(known) = self.glyphs.get(&(face, key)) {
            return *known;
        }
        // A glyph that found no memory is tried again the next time.
        let glyph = self.add(gpu, system, key).ok()?;
        self.glyphs.insert((face, key), glyph);
        glyph
    }

    fn with_side(gpu: &Gpu, side: u32) -> Result<Self, GpuError> {
        let descriptor =
            TextureData::describe(UVec2::splat(side), wgpu::TextureFormat::Rgba8UnormSrgb);
        Ok(Self {
            texture: Arc::new(gpu.try_create(|_| TextureData::new(gpu, &descriptor))?),
            allocator: AtlasAllocator::new(size2(side as i32, side as i32)),
            glyphs: HashMap::new(),
            rasteriser: SwashCache::new(),
        })
    }

    fn add(
        &mut self,
        gpu: &Gpu,
        system: &mut FontSystem,
        key: CacheKey,
    ) -> Result<Option<Glyph>, GpuError> {
        let Some(image) = self.rasteriser.get_image_uncached(system, key) else { return Ok(None) };
        let size = uvec2(image.placement.width, image.placement.height);
        if size.min_element() == 0 || size.max_element() > LARGEST_SIDE / 2 {
            return Ok(None);
        }
        let has_colors = image.content != SwashContent::Mask;
        let rgba = match has_colors {
            true => image.data,
            false => image.data.iter().flat_map(|&alpha| [255, 255, 255, alpha]).collect(),
        };
        // A pixel of margin keeps neighbours from bleeding into a magnified glyph.
        let at = self.allocate(gpu, size + 2)? + 1;
        gpu.try_create(|_| self.texture.write(gpu.queue(), at, size, &rgba))?;
        let offset = ivec2(image.placement.left, -image.placement.top).as_vec2();
        let source = Rect { min: at.as_vec2(), size: size.as_vec2() };
        Ok(Some(Glyph { source, offset, has_colors }))
    }

    fn allocate(&mut self, gpu: &Gpu, size: UVec2) -> Result<UVec2, GpuError> {
        loop {
            if let Some(found) = self.allocator.allocate(size2(size.x as i32, size.y as i32)) {
                return Ok(ivec2(found.rectangle.min.x, found.rectangle.min.y).as_uvec2());
            }
            *self = Self::with_side(gpu, (self.texture.size().x * 2).min(LARGEST_SIDE))?;
        }
    }
}
