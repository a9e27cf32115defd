//! Materials, and the pictures that they name.

use std::collections::{BTreeSet, HashMap};

use glam::{Affine2, Vec2};
use gltf::json::material::AlphaMode as FileAlphaMode;
use gltf::json::texture::{MagFilter, WrappingMode};
use gltf::json::validation::Checked::{self, Valid};
use gltf::json::{self, Index, Root};
use serde_json::Value;

use super::files::{Buffers, Location};
use super::scene::MaterialId;
use super::{index_in, item};
use crate::formats::mesh::blueprint::{Mapping, Surface};
use crate::formats::mesh::picture::{Content, Picture};
use crate::{AlphaMode, BoxError, TextureRole, Wrap};

/// Each gives a texture another source, which is better than its plain one.
pub(super) const PICTURE_EXTENSIONS: [&str; 3] =
    ["KHR_texture_basisu", "MSFT_texture_dds", "EXT_texture_webp"];

/// A material's reference to a texture, in one shape for all roles.
struct Reference {
    role: TextureRole,
    slot: String,
    texture: Index<json::Texture>,
    uv_set: u32,
    uv_transform: Affine2,
    strength: f32,
}

pub(super) fn read(
    root: &Root,
    buffers: &Buffers,
    ids: &[MaterialId],
) -> Result<(Vec<Surface>, Vec<Picture>), BoxError> {
    let (mut surfaces, mut pictures, mut places) = (Vec::new(), Vec::new(), HashMap::new());
    for id in ids {
        let source = id.map(|index| item(&root.materials, index, "material")).transpose()?;
        let surface = surfaces.push_mut(source.map_or_else(Surface::plain, without_maps));
        for reference in source.into_iter().flat_map(references) {
            let texture = item(&root.textures, reference.texture, "texture")?;
            let Some(index) = picture_of(texture) else { continue };
            let content = Content::of(reference.role, &reference.slot);
            let picture = *places.entry((index.value(), content)).or_insert(pictures.len());
            if picture == pictures.len() {
                pictures.push(locate(root, buffers, index, content)?);
            }
            let sampler =
                texture.sampler.map(|index| item(&root.samplers, index, "sampler")).transpose()?;
            surface.maps.push(Mapping {
                role: reference.role,
                slot: reference.slot,
                picture,
                uv_set: reference.uv_set as usize,
                uv_transform: reference.uv_transform.to_cols_array_2d(),
                wrap: sampler.map_or([Wrap::Repeat; 2], |s| [wrap(s.wrap_s), wrap(s.wrap_t)]),
                pixelated: sampler.is_some_and(|s| s.mag_filter == Some(Valid(MagFilter::Nearest))),
                strength: reference.strength,
            });
        }
    }
    Ok((surfaces, pictures))
}

/// The pictures of those materials, and what they are for. Mistakes are left for `read` to word.
pub(super) fn pictures_in_use<'a>(
    root: &'a Root,
    ids: &[MaterialId],
) -> Vec<(&'a json::Image, Content)> {
    let materials = ids.iter().filter_map(|id| root.materials.get(id.as_ref()?.value()));
    let used = materials.flat_map(references).filter_map(|reference| {
        let index = picture_of(root.textures.get(reference.texture.value())?)?;
        Some((index.value(), Content::of(reference.role, &reference.slot)))
    });
    let used = BTreeSet::from_iter(used).into_iter();
    used.filter_map(|(index, content)| Some((root.images.get(index)?, content))).collect()
}

fn picture_of(texture: &json::Texture) -> Option<Index<json::Image>> {
    // This is how the `gltf` crate says that there is none.
    let plain = Some(texture.source).filter(|source| source.value() != u32::MAX as usize);
    let is_usable =
        |name: &&str| *name != "KHR_texture_basisu" || cfg!(feature = "basis") || plain.is_none();
    let mut better = PICTURE_EXTENSIONS.into_iter().filter(is_usable);
    better
        .find_map(|name| index_in(texture.extensions.as_ref()?.others.get(name)?, "source"))
        .or(plain)
}

fn locate(
    root: &Root,
    buffers: &Buffers,
    index: Index<json::Image>,
    content: Content,
) -> Result<Picture, BoxError> {
    let image = item(&root.images, index, "image")?;
    let location = match (&image.uri, image.buffer_view) {
        (Some(uri), _) => Location::of_uri(uri)?,
        (None, Some(view)) => Location::Inside(buffers.view(root, view)?.0),
        (None, None) => return Err(format!("damaged glTF: image {index} has no data").into()),
    };
    Ok(match location {
        Location::File(name) => Picture::in_file("", &name, content),
        Location::Inside(bytes) => {
            // The extension only serves to estimate the cost.
            let extension = if bytes.starts_with(&[0xFF, 0xD8]) { ".jpg" } else { "" };
            Picture::inside(format!("image{index}{extension}"), bytes, content)
        }
    })
}

fn without_maps(source: &json::Material) -> Surface {
    let pbr = &source.pbr_metallic_roughness;
    let extension = |name: &str| source.extensions.as_ref()?.others.get(name);
    let emissive_strength = extension("KHR_materials_emissive_strength")
        .and_then(|extension| number(&extension["emissiveStrength"]));
    let mut surface = Surface {
        name: source.name.clone().unwrap_or_default(),
        base_color: pbr.base_color_factor.0,
        emissive: source.emissive_factor.0.map(|value| value * emissive_strength.unwrap_or(1.0)),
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
        maps: Vec::new(),
    };
    // This older model counts unless the file gives a picture for loaders that lack it.
    if let Some(older) = extension("KHR_materials_pbrSpecularGlossiness")
        && pbr.base_color_texture.is_none()
    {
        surface.base_color =
            [0, 1, 2, 3].map(|i| number(&older["diffuseFactor"][i]).unwrap_or(1.0));
        surface.roughness = 1.0 - number(&older["glossinessFactor"]).unwrap_or(1.0);
        surface.metallic = 0.0;
    }
    surface
}

/// The crate has a type for each slot and none for extensions, but as JSON they all look alike.
fn references(source: &json::Material) -> Vec<Reference> {
    let material = serde_json::to_value(source).unwrap_or_default();
    let extensions = material["extensions"].as_object().into_iter().flat_map(|all| all.values());
    let groups = [&material["pbrMetallicRoughness"], &material].into_iter().chain(extensions);
    let slots =
        groups.filter_map(Value::as_object).flatten().filter(|(slot, _)| slot.ends_with("Texture"));
    let mut references: Vec<_> = slots.filter_map(|(slot, info)| reference(slot, info)).collect();
    if references.iter().all(|reference| reference.role != TextureRole::BaseColor) {
        let diffuse = references.iter_mut().find(|reference| reference.slot == "diffuseTexture");
        diffuse.into_iter().for_each(|diffuse| diffuse.role = TextureRole::BaseColor);
    }
    references
}

fn reference(slot: &str, info: &Value) -> Option<Reference> {
    let role = match slot {
        "baseColorTexture" => TextureRole::BaseColor,
        "emissiveTexture" => TextureRole::Emissive,
        "metallicRoughnessTexture" => TextureRole::MetallicRoughness,
        "normalTexture" => TextureRole::Normal,
        "occlusionTexture" => TextureRole::Occlusion,
        _ => TextureRole::Other,
    };
    let pair = |value: &Value| Some(Vec2::new(number(&value[0])?, number(&value[1])?));
    let transform = &info["extensions"]["KHR_texture_transform"];
    Some(Reference {
        role,
        slot: slot.into(),
        texture: index_in(info, "index")?,
        uv_set: transform["texCoord"].as_u64().or(info["texCoord"].as_u64()).unwrap_or(0) as u32,
        uv_transform: Affine2::from_scale_angle_translation(
            pair(&transform["scale"]).unwrap_or(Vec2::ONE),
            -number(&transform["rotation"]).unwrap_or(0.0),
            pair(&transform["offset"]).unwrap_or(Vec2::ZERO),
        ),
        strength: number(&info["scale"]).or(number(&info["strength"])).unwrap_or(1.0),
    })
}

fn number(value: &Value) -> Option<f32> {
    value.as_f64().map(|number| number as f32)
}

fn wrap(mode: Checked<WrappingMode>) -> Wrap {
    match mode {
        Valid(WrappingMode::ClampToEdge) => Wrap::Clamp,
        Valid(WrappingMode::MirroredRepeat) => Wrap::Mirror,
        _ => Wrap::Repeat,
    }
}
