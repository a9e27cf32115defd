//! Finds out what a model consists of before its file has been read.

use memchr::memmem;

use super::files::file_of;
use super::{materials, parse_json, scene};
use crate::engine::Work;
use crate::{AssetPath, Bytes, FileInfo, Handle, ImageOptions, Load, LoadContext, io};

/// Enough for the JSON of most GLB files.
const FIRST_LOOK: usize = 16 << 10;
/// More would cost too much to read and parse twice.
const LONGEST_JSON: usize = 1 << 20;
const GLB_HEADER: usize = 20;
/// The guess for a picture's file, of which only the name is known.
const USUAL_PICTURE_BYTES: u64 = 256 << 10;

/// Reads a GLB file's JSON, which comes first. It asks for the pictures that are files of their own,
/// and announces those inside. Keep the handles until the model has asked for them itself.
pub(crate) async fn look_ahead<T: Load<Options = ImageOptions>>(
    cx: &LoadContext,
) -> Vec<Handle<T>> {
    let Some(json) = json_of_glb(cx).await else { return Vec::new() };
    if memmem::find(&json, b"\"images\"").is_none() {
        cx.announce(0);
        return Vec::new();
    }
    let list = || {
        let root = parse_json(&json).ok()?;
        let scene = scene::Scene::new(&root, &cx.limits()).ok()?;
        let (mut handles, mut inside) = (Vec::new(), Work::default());
        for (image, content) in materials::pictures_in_use(&root, &scene.materials) {
            let options = content.options();
            if let Some(path) = image.uri.as_deref().and_then(file_of) {
                if cx.path().sibling(&path).is_ok() {
                    handles.push(cx.load_with(path, options));
                }
                continue;
            }
            let size = match (&image.uri, image.buffer_view) {
                (Some(data), _) => data.len() as u64 * 3 / 4,
                (None, view) => root.buffer_views.get(view?.value())?.byte_length.0,
            };
            let is_jpeg = image.mime_type.as_ref().is_some_and(|it| it.0 == "image/jpeg");
            let path = &AssetPath::label(if is_jpeg { "image.jpg" } else { "image" });
            let file =
                FileInfo { path, size: size.min(cx.task().file_size()?), head: &[], cached: None };
            inside = inside + Work::of_asset(0, T::cost(&file, &options));
        }
        cx.task().announce(inside);
        Some(handles)
    };
    cx.task().built_in(list).unwrap_or_default()
}

/// A `.gltf` file asks for its pictures only after its buffers have been read.
pub(super) fn announce_guess(cx: &LoadContext, file: &Bytes, pictures: usize) {
    if !file.starts_with(b"glTF") && pictures > 0 {
        cx.announce(pictures as u64 * USUAL_PICTURE_BYTES);
    }
}

async fn json_of_glb(cx: &LoadContext) -> Option<Bytes> {
    let (task, file) = (cx.task(), cx.task().file.get()?);
    if file.size.is_none() || file.cached.is_some() || cx.path().has_extension(&["gltf", "obj"]) {
        return None;
    }
    let head = io::head(task, FIRST_LOOK).await.ok().filter(|head| head.starts_with(b"glTF"))?;
    let length = u32::from_le_bytes(*head.get(12..)?.first_chunk()?) as usize;
    let json = GLB_HEADER..GLB_HEADER + Some(length).filter(|length| *length <= LONGEST_JSON)?;
    match head.slice(json.clone()) {
        None => io::head(task, json.end).await.ok()?.slice(json),
        whole => whole,
    }
}
