//! All of a model that comes from its own files, with its pictures named and not yet loaded. This is
//! what the cache keeps.

use super::picture::Picture;
use super::{Mesh, gltf, obj};
use crate::cache::{Decode, InputStamp, stored_fields, stored_variants};
use crate::{
    AlphaMode, Animation, BoxError, Bytes, Channel, FileKind, Handle, ImageOptions, Interpolation,
    Keyframes, Load, LoadContext, Material, MorphTarget, Node, Primitive, Skin, TextureRole,
    TextureUse, Topology, Wrap,
};

#[derive(Default)]
pub(super) struct Blueprint {
    pub nodes: Vec<Node>,
    pub primitives: Vec<Primitive>,
    pub surfaces: Vec<Surface>,
    pub pictures: Vec<Picture>,
    pub skins: Vec<Skin>,
    pub animations: Vec<Animation>,
    /// `None` where one of its other files was missing.
    pub stamps: Option<Vec<InputStamp>>,
}

/// A [`Material`] before its pictures have loaded.
pub(super) struct Surface {
    pub name: String,
    pub base_color: [f32; 4],
    pub emissive: [f32; 3],
    pub metallic: f32,
    pub roughness: f32,
    pub alpha: AlphaMode,
    pub double_sided: bool,
    pub unlit: bool,
    pub maps: Vec<Mapping>,
}

/// A [`TextureUse`] before its picture has loaded.
pub(super) struct Mapping {
    pub role: TextureRole,
    pub slot: String,
    /// An index into [`Blueprint::pictures`].
    pub picture: usize,
    pub uv_set: usize,
    pub uv_transform: [[f32; 2]; 3],
    pub wrap: [Wrap; 2],
    pub pixelated: bool,
    pub strength: f32,
}

impl Blueprint {
    /// A picture that fails gives way to its placeholder.
    pub async fn build<T>(self, cx: &LoadContext) -> Result<Mesh<T>, BoxError>
    where
        T: Load<Options = ImageOptions>,
    {
        let Self { nodes, primitives, surfaces, pictures, skins, animations, .. } = self;
        // Every picture is asked for before any is awaited, so that they load side by side.
        let mut handles: Vec<Handle<T>> = Vec::new();
        for picture in pictures {
            handles.push(picture.request(cx).await);
        }
        cx.announce(0);
        let mut materials = Vec::new();
        for mut surface in surfaces {
            let maps = std::mem::take(&mut surface.maps);
            let material = materials.push_mut(surface.without_textures());
            for Mapping { role, slot, picture, uv_set, uv_transform, wrap, pixelated, strength } in
                maps
            {
                let image = handles[picture].clone().or_placeholder().await?;
                material.textures.push(TextureUse {
                    role,
                    slot,
                    image,
                    uv_set,
                    uv_transform,
                    wrap,
                    pixelated,
                    strength,
                });
            }
        }
        let mesh = Mesh { nodes, primitives, materials, skins, animations };
        // Waiting for the pictures ended the reservation, which a memory budget has to count.
        if !handles.is_empty() {
            cx.reserve(mesh.size()).await;
        }
        Ok(mesh)
    }
}

impl Decode for Blueprint {
    type Options = ();
    const NAME: &str = "mesh";

    async fn decode(cx: &LoadContext, file: Bytes, (): ()) -> Result<Self, BoxError> {
        FileKind::Mesh.rule_out_others(&file)?;
        if gltf::is_gltf(&file) { gltf::load(cx, file).await } else { obj::load(cx, file).await }
    }

    fn stamps(&self) -> Option<&[InputStamp]> {
        self.stamps.as_deref()
    }
}

impl Surface {
    pub fn plain() -> Self {
        Self {
            name: String::new(),
            base_color: [1.0; 4],
            emissive: [0.0; 3],
            metallic: 1.0,
            roughness: 1.0,
            alpha: AlphaMode::Opaque,
            double_sided: false,
            unlit: false,
            maps: Vec::new(),
        }
    }

    pub fn without_textures<T>(self) -> Material<T> {
        let Self {
            name,
            base_color,
            emissive,
            metallic,
            roughness,
            alpha,
            double_sided,
            unlit,
            ..
        } = self;
        let textures = Vec::new();
        Material {
            name,
            base_color,
            emissive,
            metallic,
            roughness,
            alpha,
            double_sided,
            unlit,
            textures,
        }
    }
}

stored_fields!(Blueprint { nodes, primitives, surfaces, pictures, skins, animations, stamps });
stored_fields!(Surface {
    name,
    base_color,
    emissive,
    metallic,
    roughness,
    alpha,
    double_sided,
    unlit,
    maps
});
stored_fields!(Mapping { role, slot, picture, uv_set, uv_transform, wrap, pixelated, strength });
stored_fields!(Node { name, parent, local, world, primitives, skin, morph_weights });
stored_fields!(Primitive {
    positions,
    normals,
    tangents,
    colors,
    uv_sets,
    joint_sets,
    weight_sets,
    morph_targets,
    topology,
    indices,
    material,
    has_flat_normals,
});
stored_fields!(MorphTarget { positions, normals, tangents });
stored_fields!(Skin { name, joints, inverse_binds });
stored_fields!(Animation { name, channels });
stored_fields!(Channel { node, interpolation, times, keyframes });
stored_variants!(AlphaMode { 0 => Opaque, 1 => Mask(cutoff), 2 => Blend });
stored_variants!(Interpolation { 0 => Step, 1 => Linear, 2 => CubicSpline });
stored_variants!(Keyframes {
    0 => Translation(values), 1 => Rotation(values), 2 => Scale(values), 3 => MorphWeights(values),
});
stored_variants!(TextureRole {
    0 => BaseColor, 1 => Emissive, 2 => Normal, 3 => MetallicRoughness, 4 => Occlusion, 5 => Other,
});
stored_variants!(Topology { 0 => Points, 1 => Lines, 2 => Triangles });
stored_variants!(Wrap { 0 => Repeat, 1 => Mirror, 2 => Clamp });
