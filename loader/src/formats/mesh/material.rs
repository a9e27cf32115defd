use crate::Asset;

/// How a surface of a [`Mesh`](crate::Mesh) looks, in glTF's metallic-roughness terms.
/// Colours are linear.
#[derive(Debug)]
#[non_exhaustive]
pub struct Material<T> {
    /// The artist's name for it, or an empty string.
    pub name: String,
    /// Red, green, blue and alpha.
    pub base_color: [f32; 4],
    /// The light that it gives off.
    pub emissive: [f32; 3],
    /// From 0 to 1.
    pub metallic: f32,
    /// From 0 to 1.
    pub roughness: f32,
    /// What alpha does.
    pub alpha: AlphaMode,
    /// Whether back faces are drawn.
    pub double_sided: bool,
    /// Whether it ignores light.
    pub unlit: bool,
    /// Its pictures, at most one for each role but [`Other`](TextureRole::Other).
    pub textures: Vec<TextureUse<T>>,
}

/// What a [`Material`]'s alpha does.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum AlphaMode {
    /// Nothing.
    Opaque,
    /// The surface is cut away where alpha is below this.
    Mask(f32),
    /// It blends the surface with what is behind.
    Blend,
}

/// What a picture means to a [`Material`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum TextureRole {
    /// Multiplies the base colour.
    BaseColor,
    /// Multiplies the emissive colour.
    Emissive,
    /// Normals in tangent space.
    Normal,
    /// Roughness in green, metalness in blue.
    MetallicRoughness,
    /// Ambient occlusion in red.
    Occlusion,
    /// Anything else, such as a clear coat's. [`TextureUse::slot`] says what.
    ///
    /// The alpha of the one in `map_d` takes the place of the base colour picture's.
    Other,
}

/// What lies beyond a texture's edge.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Wrap {
    /// The picture again.
    Repeat,
    /// The picture again, mirrored.
    Mirror,
    /// The edge's colour.
    Clamp,
}

/// A picture as a [`Material`] uses it.
#[derive(Debug)]
#[non_exhaustive]
pub struct TextureUse<T> {
    /// What it means.
    pub role: TextureRole,
    /// The file's name for that, such as `clearcoatNormalTexture` or `map_ks`.
    pub slot: String,
    /// The picture, or its placeholder.
    pub image: Asset<T>,
    /// Which of a primitive's [sets of coordinates](crate::Primitive::uvs) maps it.
    pub uv_set: usize,
    /// Applied to those coordinates: the x axis, the y axis and the offset.
    pub uv_transform: [[f32; 2]; 3],
    /// Across and down.
    pub wrap: [Wrap; 2],
    /// Whether it is magnified without smoothing.
    pub pixelated: bool,
    /// The scale of a normal map or the strength of occlusion; otherwise 1.
    pub strength: f32,
}

impl<T> Material<T> {
    /// The picture that has `role`.
    pub fn texture(&self, role: TextureRole) -> Option<&TextureUse<T>> {
        self.textures.iter().find(|texture| texture.role == role)
    }
}
