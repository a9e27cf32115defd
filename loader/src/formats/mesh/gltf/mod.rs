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
#[cfg(all(feature = "meshopt", not(target_family = "wasm")))]
mod meshopt;
mod rig;
mod scene;

use gltf::json::{Index, Root};

use files::{BufferFile, Buffers};
pub(super) use look_ahead::look_ahead;

use super::blueprint::Blueprint;
use super::picture::Picture;
use super::rest_pose::Rigged;
use crate::cache::stored_fields;
use crate::formats::TRUNCATED;
use crate::{BoxError, Bytes, Job, Limits, LoadContext, trace};

const MESHOPT_EXTENSIONS: [&str; 2] = ["EXT_meshopt_compression", "KHR_meshopt_compression"];

pub(super) fn is_gltf(file: &Bytes) -> bool {
    let head = file.slice(0..256).unwrap_or_else(|| file.clone());
    file.starts_with(b"glTF") || head.text().trim_start().starts_with('{')
}

/// What has to be known of a model before its geometry is read.
struct Outline {
    required_extensions: Vec<String>,
    buffer_files: Vec<BufferFile>,
    pictures: usize,
    geometry_bytes: u64,
}
stored_fields!(Outline { required_extensions, buffer_files, pictures, geometry_bytes });

pub(super) async fn load(cx: &LoadContext, file: Bytes) -> Result<Blueprint, BoxError> {
    let (json, binary_chunk) = split(&file)?;
    // A parsed file can't leave a web worker, so there each step parses it.
    let (root, outline) = if cx.has_web_workers() {
        let outline = |json, job: &Job| Outline::of(&parse_json(&json)?, &job.limits());
        (None, cx.offload(json, outline).await?)
    } else {
        let root = cx.compute_built_in(|_| parse_json(&json)).await?;
        let outline = Outline::of(&root, &cx.limits())?;
        (Some(root), outline)
    };
    outline.required_extensions.iter().for_each(|name| trace::codec(cx.task(), feature_for(name)));
    look_ahead::announce_guess(cx, &file, outline.pictures);

    let (companions, stamps) = BufferFile::load_all(cx, &outline.buffer_files).await?;
    let files = Vec::from_iter(companions.iter().map(|file| file.bytes.clone()));
    cx.reserve(outline.geometry_bytes).await;
    let blueprint = match root {
        Some(root) => cx.compute_built_in(|job| read(&root, binary_chunk, files, job)).await?,
        None => {
            let parse_and_read = |(file, files), job: &Job| {
                parse(&file).and_then(|(root, binary_chunk)| read(&root, binary_chunk, files, job))
            };
            cx.offload((file, files), parse_and_read).await?
        }
    };
    Ok(Blueprint { stamps: Some(stamps), ..blueprint })
}

impl Outline {
    fn of(root: &Root, limits: &Limits) -> Result<Self, BoxError> {
        let primitives = scene::Scene::new(root, limits)?.primitives;
        Ok(Self {
            required_extensions: root.extensions_required.clone(),
            buffer_files: BufferFile::all_of(root),
            pictures: root.images.len(),
            geometry_bytes: geometry::check_size(root, &primitives, limits)?,
        })
    }
}

fn read(
    root: &Root,
    binary_chunk: Option<Bytes>,
    files: Vec<Bytes>,
    job: &Job,
) -> Result<Blueprint, BoxError> {
    let (limits, buffers) = (job.limits(), Buffers::new(root, binary_chunk, files)?);
    let scene = scene::Scene::new(root, &limits)?;
    let (surfaces, pictures) = materials::read(root, &buffers, &scene.materials)?;
    let reader = accessor::Reader::new(root, &buffers, limits);
    let primitives = geometry::read(&reader, &scene.primitives, job)?;
    let (skins, animations) = (rig::skins(&reader, &scene)?, rig::animations(&reader, &scene)?);
    let mut nodes = scene.nodes;
    for (node, extension) in scene.instanced {
        instances::expand(&reader, &mut nodes, node, extension)?;
    }
    let rigged = Rigged { nodes: &nodes, primitives: &primitives, skins: &skins };
    geometry::check_rest_pose(rigged, &limits)?;
    Ok(Blueprint { nodes, primitives, surfaces, pictures, skins, animations, stamps: None })
}

/// The buffers and pictures that [`load`] would ask for.
pub(super) fn named_files(
    file: &Bytes,
    limits: &Limits,
) -> Result<(Vec<String>, Vec<Picture>), BoxError> {
    let (root, _) = parse(file)?;
    let buffers = BufferFile::all_of(&root).into_iter().map(|buffer| buffer.path);
    let used = materials::pictures_in_use(&root, &scene::Scene::new(&root, limits)?.materials);
    let pictures = used.into_iter().filter_map(|(image, content)| {
        Some(Picture::in_file("", &files::file_of(image.uri.as_ref()?)?, content))
    });
    Ok((buffers.collect(), pictures.collect()))
}

fn parse(file: &Bytes) -> Result<(Root, Option<Bytes>), BoxError> {
    let (json, binary_chunk) = split(file)?;
    Ok((parse_json(&json)?, binary_chunk))
}

fn split(file: &Bytes) -> Result<(Bytes, Option<Bytes>), BoxError> {
    if file.starts_with(b"glTF") { split_glb(file) } else { Ok((file.clone(), None)) }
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
        #[cfg(target_family = "wasm")]
        _ if feature_for(name) == Some("meshopt") => {
            Err(format!("it uses {name}, which can't be read in a browser; export it without that")
                .into())
        }
        #[cfg(not(any(feature = "meshopt", target_family = "wasm")))]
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
