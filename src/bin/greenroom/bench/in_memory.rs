//! A texture's way as far as main memory.

use greenroom::loader::{Cost, FileInfo, Services};
use greenroom::{BoxError, Image, ImageOptions, Load, LoadContext};

/// An [`Image`], but a baked picture stays in the blocks that would go to the GPU.
pub struct TextureInMemory(Image);

impl Load for TextureInMemory {
    type Options = ImageOptions;
    const COST_NEEDS_HEAD: bool = Image::COST_NEEDS_HEAD;

    async fn load(cx: &LoadContext, options: &ImageOptions) -> Result<Self, BoxError> {
        Image::load(cx, &options.as_baked(true)).await.map(Self)
    }

    fn cost(file: &FileInfo, options: &ImageOptions) -> Cost {
        Image::cost(file, &options.as_baked(true))
    }

    fn size(&self) -> u64 {
        self.0.size()
    }

    fn placeholder(services: &Services) -> Option<Self> {
        Image::placeholder(services).map(Self)
    }
}
