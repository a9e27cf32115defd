/// How to load an [`Image`](crate::Image). The default is sRGB colour, with the file's own mip levels
/// only, and with block formats expanded.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct ImageOptions {
    pub(super) linear: bool,
    pub(super) mips: bool,
    pub(super) blocks: bool,
    pub(super) opacity: bool,
    pub(super) as_baked: bool,
    /// How many of a baked picture's largest levels may be left out.
    pub(super) halvings: u8,
}

/// How an [`Image`](crate::Image)'s pixels are stored.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum PixelFormat {
    /// A byte each of red, green, blue and straight alpha.
    Rgba8,
    /// The same as 16-bit floats in linear light, for high dynamic range.
    Rgba16Float,
    /// Blocks of colour, with 1-bit alpha.
    Bc1,
    /// Blocks of colour, with 4-bit alpha.
    Bc2,
    /// Blocks of colour, with smooth alpha.
    Bc3,
    /// Blocks of red.
    Bc4,
    /// Blocks of red and green.
    Bc5,
    /// Blocks of unsigned high dynamic range.
    Bc6h,
    /// Blocks of colour and alpha, at high quality.
    Bc7,
}

impl ImageOptions {
    /// The default options.
    pub const fn new() -> Self {
        Self {
            linear: false,
            mips: false,
            blocks: false,
            opacity: false,
            as_baked: false,
            halvings: 0,
        }
    }

    /// Whether the values are sRGB colours. Normal maps and other data are not. Neither is a file
    /// that says it is linear, or whose format can't be sRGB.
    #[must_use]
    pub const fn srgb(self, srgb: bool) -> Self {
        Self { linear: !srgb, ..self }
    }

    /// Whether to make mip levels down to 1x1, where the file has none and isn't kept as blocks.
    /// Colours are averaged in linear light, and weighted by alpha.
    #[must_use]
    pub const fn mips(self, mips: bool) -> Self {
        Self { mips, ..self }
    }

    /// Whether block formats stay compressed, and Basis becomes BC7. A GPU texture sets this itself,
    /// by what its device takes.
    #[must_use]
    pub const fn blocks(self, blocks: bool) -> Self {
        Self { blocks, ..self }
    }

    /// Whether a baked picture stays in its blocks even where those have another size than its
    /// [original](crate::Image::baked_size), and starts at the level for the texture quality. This is no
    /// part of the API.
    #[doc(hidden)]
    #[must_use]
    pub const fn as_baked(self, as_baked: bool) -> Self {
        Self { as_baked, ..self }
    }

    /// Whether it is a map of opacity. One without transparency then gets its brightness as alpha.
    pub(crate) const fn opacity(self, opacity: bool) -> Self {
        Self { opacity, ..self }
    }

    /// Whether mip levels are asked for.
    pub const fn has_mips(self) -> bool {
        self.mips
    }

    /// Whether the values are taken for sRGB colours.
    pub const fn is_srgb(self) -> bool {
        !self.linear
    }

    /// Whether block formats stay compressed.
    pub const fn keeps_blocks(self) -> bool {
        self.blocks
    }
}

impl PixelFormat {
    /// The pixels along a side of a block: 4, or 1 for a format without blocks.
    pub const fn block_side(self) -> u32 {
        if matches!(self, Self::Rgba8 | Self::Rgba16Float) { 1 } else { 4 }
    }

    /// The bytes in one row of blocks, or of pixels, at this width.
    pub const fn row_bytes(self, width: u32) -> usize {
        let block_bytes = match self {
            Self::Rgba8 => 4,
            Self::Rgba16Float | Self::Bc1 | Self::Bc4 => 8,
            Self::Bc2 | Self::Bc3 | Self::Bc5 | Self::Bc6h | Self::Bc7 => 16,
        };
        width.div_ceil(self.block_side()) as usize * block_bytes
    }

    pub(super) fn byte_count(self, width: u32, height: u32) -> u64 {
        (self.row_bytes(width) as u64).saturating_mul(height.div_ceil(self.block_side()).into())
    }

    pub(super) fn expanded(self) -> Self {
        if matches!(self, Self::Rgba16Float | Self::Bc6h) { Self::Rgba16Float } else { Self::Rgba8 }
    }

    pub(super) fn can_be_srgb(self) -> bool {
        matches!(self, Self::Rgba8 | Self::Bc1 | Self::Bc2 | Self::Bc3 | Self::Bc7)
    }
}
