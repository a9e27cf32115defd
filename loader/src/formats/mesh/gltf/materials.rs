//! Materials, and the pictures that they load as dependencies.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use glam::Affine2;
use gltf::json::material::AlphaMode as FileAlphaMode;
use gltf::json::texture::{Info, MagFilter, WrappingMode};
use gltf::json::validation::Checked::{self, Valid};
use gltf::json::{self, Index, Root};

use super::files::{Buffers, Location};
use super::item;
use super::scene::MaterialId;
use crate::{
    AlphaMode, BoxError, Handle, ImageOptions, Load, LoadContext, Material, TextureRole,
    TextureUse, Wrap,
};

/// A material's reference to a texture, in one shape for all roles.
struct Reference {
    role: TextureRole,
    texture: Index<json::Texture>,
    uv_set: u32,
    uv_transform: Affine2,
    strength: f32,
}

pub(super) async fn load<T: Load<Options = ImageOptions>>(
    cx: &LoadContext,
    root: &Root,
    buffers: &Buffers,
    ids: &[MaterialId],
) -> Result<Vec<Material<T>>, BoxError> {
    let mut materials = Vec::new();
    let mut images: HashMap<_, Handle<T>> = HashMap::new();
    let mut uses = Vec::new();
    for id in ids {
        let source = id.map(|index| item(&root.materials, index, "material")).transpose()?;
        for reference in source.into_iter().flat_map(references) {
            let texture = item(&root.textures, reference.texture, "texture")?;
            let srgb = matches!(reference.role, TextureRole::BaseColor | TextureRole::Emissive);
            let image = match images.entry((texture.source.value(), srgb)) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => {
                    new.insert(request(cx, root, buffers, texture.source, srgb).await?)
                }
            };
            uses.push((materials.len(), reference, texture, image.clone()));
        }
        materials.push(source.map_or_else(Material::plain, without_textures));
    }

    for (material, reference, texture, image) in uses {
        let sampler =
            texture.sampler.map(|index| item(&root.samplers, index, "sampler")).transpose()?;
        materials[material].textures.push(TextureUse {
            role: reference.role,
            image: image.or_placeholder().await?,
            uv_set: reference.uv_set as usize,
            uv_transform: reference.uv_transform.to_cols_array_2d(),
            wrap: sampler.map_or([Wrap::Repeat; 2], |s| [wrap(s.wrap_s), wrap(s.wrap_t)]),
            pixelated: sampler.is_some_and(|s| s.mag_filter == Some(Valid(MagFilter::Nearest))),
            strength: reference.strength,
        });
    }
    Ok(materials)
}

async fn request<T: Load<Options = ImageOptions>>(
    cx: &LoadContext,
    root: &Root,
    buffers: &Buffers,
    index: Index<json::Image>,
    srgb: bool,
) -> Result<Handle<T>, BoxError> {
    let image = item(&root.images, index, "image")?;
    let location = match (&image.uri, image.buffer_view) {
        (Some(uri), _) => Location::of_uri(cx, uri).await?,
        (None, Some(view)) => Location::Inside(buffers.view(root, view)?.0),
        (None, None) => return Err(format!("damaged glTF: image {index} has no data").into()),
    };
    let options = ImageOptions::new().srgb(srgb).mips(true);
    Ok(match location {
        Location::File(path) => cx.load_with(path, options),
        Location::Inside(bytes) => {
            // The extension only serves to estimate the cost.
            let extension = if bytes.starts_with(&[0xFF, 0xD8]) { ".jpg" } else { "" };
            cx.load_part(&format!("image{index}{extension}"), bytes, options)
        }
    })
}

fn without_textures<T>(source: &json::Material) -> Material<T> {
    let pbr = &source.pbr_metallic_roughness;
    Material {
        name: source.name.clone().unwrap_or_default(),
        base_color: pbr.base_color_factor.0,
        emissive: source.emissive_factor.0,
        metallic: pbr.metallic_factor.0,
        roughness: pbr.roughness_factor.0,
        alpha: match source.alpha_mode {
            Valid(FileAlphaMode::Mask) => {
                AlphaMode::Mask(source.alpha_cutoff.unwrap_or_default().0)
            }
            Valid(FileAlphaMode::Blend) => AlphaMode::Blend,
            _ => AlphaMode::Opaque,
        },
        double_sided: source.double_sided,
        unlit: source.extensions.as_ref().is_some_and(|extensions| extensions.unlit.is_some()),
        textures: Vec::new(),
    }
}

fn references(source: &json::Material) -> impl Iterator<Item = Reference> + use<> {
    let plain = |role, texture, uv_set, strength| Reference {
        role,
        texture,
        uv_set,
        uv_transform: Affine2::IDENTITY,
        strength,
    };
    let transformed = |role, info: &Option<Info>| {
        let info = info.as_ref()?;
        let mut reference = plain(role, info.index, info.tex_coord, 1.0);
        if let Some(transform) = info.extensions.as_ref().and_then(|e| e.texture_transform.as_ref())
        {
            reference.uv_set = transform.tex_coord.unwrap_or(info.tex_coord);
            reference.uv_transform = Affine2::from_scale_angle_translation(
                transform.scale.0.into(),
                -transform.rotation.0,
                transform.offset.0.into(),
            );
        }
        Some(reference)
    };
    let pbr = &source.pbr_metallic_roughness;
    let (normal, occlusion) = (source.normal_texture.as_ref(), source.occlusion_texture.as_ref());
    let references = [
        transformed(TextureRole::BaseColor, &pbr.base_color_texture),
        transformed(TextureRole::Emissive, &source.emissive_texture),
        transformed(TextureRole::MetallicRoughness, &pbr.metallic_roughness_texture),
        normal.map(|t| plain(TextureRole::Normal, t.index, t.tex_coord, t.scale)),
        occlusion.map(|t| plain(TextureRole::Occlusion, t.index, t.tex_coord, t.strength.0)),
    ];
    references.into_iter().flatten()
}

fn wrap(mode: Checked<WrappingMode>) -> Wrap {
    match mode {
        Valid(WrappingMode::ClampToEdge) => Wrap::Clamp,
        Valid(WrappingMode::MirroredRepeat) => Wrap::Mirror,
        _ => Wrap::Repeat,
    }
}
