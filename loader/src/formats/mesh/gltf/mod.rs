//! glTF 2.0. The `gltf` crate parses the JSON; its readers trust the file, so they aren't used.

mod accessor;
#[cfg(feature = "draco")]
mod draco;
mod files;
mod geometry;
mod instances;
mod json;
mod look_ahead;
mod materials;
#[cfg(feature = "meshopt")]
mod meshopt;
mod rig;
mod scene;

use gltf::json::{Index, Root};

pub(super) use look_ahead::look_ahead;

use super::blueprint::Blueprint;
use super::picture::Picture;
use super::rest_pose::Rigged;
use crate::formats::TRUNCATED;
use crate::{BoxError, Bytes, Limits, LoadContext, trace};

const MESHOPT_EXTENSIONS: [&str; 2] = ["EXT_meshopt_compression", "KHR_meshopt_compression"];

pub(super) fn is_gltf(file: &Bytes) -> bool {
    let head = file.slice(0..256).unwrap_or_else(|| file.clone());
    file.starts_with(b"glTF") || head.text().trim_start().starts_with('{')
}

pub(super) async fn load(cx: &LoadContext, file: Bytes) -> Result<Blueprint, BoxError> {
    let limits = cx.limits();
    let (root, binary_chunk) = cx.compute_built_in(|_| parse(&file)).await?;
    root.extensions_required.iter().for_each(|name| trace::codec(cx.task(), feature_for(name)));
    let scene = scene::Scene::new(&root, &limits)?;
    let bytes = geometry::check_size(&root, &scene.primitives, &limits)?;
    look_ahead::announce_guess(cx, &file, &root);

    let (buffers, stamps) = files::Buffers::load(cx, &root, binary_chunk).await?;
    let (surfaces, pictures) = materials::read(cx, &root, &buffers, &scene.materials).await?;
    cx.reserve(bytes).await;
    cx.compute_built_in(|job| {
        let reader = accessor::Reader::new(&root, &buffers, limits);
        let primitives = geometry::read(&reader, &scene.primitives, job)?;
        let (skins, animations) = (rig::skins(&reader, &scene)?, rig::animations(&reader, &scene)?);
        let (mut nodes, stamps) = (scene.nodes, Some(stamps));
        for (node, extension) in scene.instanced {
            instances::expand(&reader, &mut nodes, node, extension)?;
        }
        geometry::check_rest_pose(
            Rigged { nodes: &nodes, primitives: &primitives, skins: &skins },
            &limits,
        )?;
        Ok(Blueprint { nodes, primitives, surfaces, pictures, skins, animations, stamps })
    })
    .await
}

/// The buffers and pictures that [`load`] would ask for.
pub(super) fn named_files(
    file: &Bytes,
    limits: &Limits,
) -> Result<(Vec<String>, Vec<Picture>), BoxError> {
    let (root, _) = parse(file)?;
    let buffers = root.buffers.iter().filter(|buffer| !files::is_spare(buffer));
    let buffers = buffers.filter_map(|buffer| files::file_of(buffer.uri.as_ref()?));
    let used = materials::pictures_in_use(&root, &scene::Scene::new(&root, limits)?.materials);
    let pictures = used.into_iter().filter_map(|(image, content)| {
        Some(Picture::in_file("", &files::file_of(image.uri.as_ref()?)?, content))
    });
    Ok((buffers.collect(), pictures.collect()))
}

fn parse(file: &Bytes) -> Result<(Root, Option<Bytes>), BoxError> {
    let (json, binary_chunk) =
        if file.starts_with(b"glTF") { split_glb(file)? } else { (file.clone(), None) };
    Ok((parse_json(&json)?, binary_chunk))
}

fn parse_json(json: &Bytes) -> Result<Root, BoxError> {
    let root = json::parse(json)?;
    root.extensions_required.iter().try_for_each(|name| check_extension(name))?;
    Ok(root)
}

/// The cargo feature that an extension is behind.
fn feature_for(name: &str) -> Option<&'static str> {
    match name {
        "KHR_draco_mesh_compression" => Some("draco"),
        _ => MESHOPT_EXTENSIONS.contains(&name).then_some("meshopt"),
    }
}

fn check_extension(name: &str) -> Result<(), BoxError> {
    match name {
        #[cfg(not(feature = "draco"))]
        _ if feature_for(name) == Some("draco") => {
            Err(crate::formats::needs_feature(name, "draco"))
        }
        #[cfg(not(feature = "meshopt"))]
        _ if feature_for(name) == Some("meshopt") => {
            Err(crate::formats::needs_feature(name, "meshopt"))
        }
        "KHR_mesh_quantization"
        | "KHR_texture_transform"
        | "KHR_lights_punctual"
        | "KHR_animation_pointer"
        | instances::EXTENSION => Ok(()),
        _ if feature_for(name).is_some() || materials::PICTURE_EXTENSIONS.contains(&name) => Ok(()),
        // These change only how a surface is lit, and their pictures are kept.
        _ if name.starts_with("KHR_materials_") => Ok(()),
        _ => Err(format!(
            "it requires the extension {name}, which is not supported; export it without that"
        )
        .into()),
    }
}

/// The JSON chunk and the binary one, as slices that share the file's allocation.
fn split_glb(file: &Bytes) -> Result<(Bytes, Option<Bytes>), BoxError> {
    let word = |at: usize| {
        let bytes = file.get(at..).and_then(<[u8]>::first_chunk).ok_or(TRUNCATED)?;
        Ok::<_, BoxError>(u32::from_le_bytes(*bytes) as usize)
    };
    let chunk = |at: usize| {
        let end = (at + 8).saturating_add(word(at)?);
        Ok::<_, BoxError>(file.slice(at + 8..end).ok_or(TRUNCATED)?)
    };
    if word(4)? != 2 {
        return Err(json::other_version(&word(4)?.to_string()));
    }
    let json = chunk(12)?;
    let after_json = 20 + json.len();
    let binary_chunk = (after_json < word(8)?).then(|| chunk(after_json)).transpose()?;
    Ok((json, binary_chunk))
}

/// Follows an index, which the file may have got wrong.
fn item<'a, T>(list: &'a [T], index: Index<T>, what: &str) -> Result<&'a T, BoxError> {
    let missing = || format!("damaged glTF: {what} {} doesn't exist", index.value()).into();
    list.get(index.value()).ok_or_else(missing)
}

/// An index inside an extension, which the `gltf` crate leaves as plain JSON.
fn index_in<T>(object: &serde_json::Value, key: &str) -> Option<Index<T>> {
    Some(Index::new(object.get(key)?.as_u64()?.try_into().ok()?))
}
