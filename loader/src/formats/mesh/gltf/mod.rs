//! glTF 2.0. The `gltf` crate parses the JSON; its readers trust the file, so they aren't used.

mod accessor;
mod files;
mod geometry;
mod materials;
mod scene;

use gltf::json::{Index, Root};

use super::Mesh;
use crate::formats::limits;
use crate::{BoxError, Bytes, FileKind, ImageOptions, Load, LoadContext};

const SUPPORTED_EXTENSIONS: [&str; 3] =
    ["KHR_materials_unlit", "KHR_mesh_quantization", "KHR_texture_transform"];

pub(super) async fn load<T>(cx: &LoadContext) -> Result<Mesh<T>, BoxError>
where
    T: Load<Options = ImageOptions>,
{
    let file = cx.read().await?;
    let (root, binary_chunk) = cx.compute(|_| parse(&file)).await?;
    let scene = scene::Scene::new(&root)?;
    let values = geometry::count_values(&root, &scene.primitives)?;
    limits::MESH_VALUES.check(values)?;

    let buffers = files::Buffers::load(cx, &root, binary_chunk).await?;
    let materials = materials::load(cx, &root, &buffers, &scene.materials).await?;
    cx.reserve(values * 4).await;
    let primitives =
        cx.compute(|job| geometry::read(&root, &buffers, &scene.primitives, job)).await?;
    Ok(Mesh { nodes: scene.nodes, primitives, materials })
}

fn parse(file: &Bytes) -> Result<(Root, Option<Bytes>), BoxError> {
    FileKind::Mesh.rule_out_others(file)?;
    let (json, binary_chunk) =
        if file.starts_with(b"glTF") { split_glb(file)? } else { (file.clone(), None) };
    let json = json.text();
    if !json.trim_start().starts_with('{') {
        return Err(FileKind::Mesh.unknown_format());
    }
    let root = Root::from_str(&json).map_err(|error| {
        if error.is_eof() { TRUNCATED.into() } else { format!("damaged glTF: {error}") }
    })?;
    if !root.asset.version.starts_with("2.") {
        return Err(format!("it is glTF {}, and only 2 is supported", root.asset.version).into());
    }
    let mut required = root.extensions_required.iter();
    if let Some(name) = required.find(|name| !SUPPORTED_EXTENSIONS.contains(&name.as_str())) {
        return Err(format!("it requires the extension {name}, which is not supported").into());
    }
    Ok((root, binary_chunk))
}

const TRUNCATED: &str = "the file is truncated";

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
        return Err(format!("it is GLB version {}, and only 2 is supported", word(4)?).into());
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
