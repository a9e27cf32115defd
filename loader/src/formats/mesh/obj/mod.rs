//! Wavefront OBJ, with its MTL files.
//!
//! It is parsed here because the `tobj` crate misaligns the coordinates of a model where only some
//! faces have them, allocates without a limit, and reports no line numbers.

mod geometry;
mod map;
mod materials;
mod polygon;
mod vertices;

use std::collections::{BTreeSet, HashMap};

use super::blueprint::{Blueprint, Surface};
use super::picture::{Picture, file_name};
use crate::cache::{Companion, InputStamp};
use crate::{BoxError, Bytes, LoadContext};

pub(super) async fn load(cx: &LoadContext, file: Bytes) -> Result<Blueprint, BoxError> {
    // Text takes more room than the numbers that it stands for.
    cx.reserve(file.len() as u64).await;
    let parsed = cx.offload(file, |file: Bytes, job| geometry::parse(&file.text(), job)).await?;

    let (surfaces, pictures, stamps) = surfaces(cx, &parsed.libraries, parsed.materials).await;
    let (nodes, primitives) = (parsed.nodes, parsed.primitives);
    Ok(Blueprint { surfaces, pictures, nodes, primitives, stamps, ..Blueprint::default() })
}

/// The pictures that [`load`] would name, or a few more. It reads the MTL files.
pub(super) async fn named_pictures(
    cx: &LoadContext,
    file: Bytes,
) -> Result<Vec<Picture>, BoxError> {
    let (mut libraries, mut materials) = (Vec::new(), BTreeSet::new());
    let note = |_, keyword: &str, rest: &str| {
        match keyword {
            "mtllib" => libraries.push(rest.to_owned()),
            "usemtl" => _ = materials.insert(rest.to_owned()),
            _ => {}
        }
        Ok(())
    };
    cx.compute_built_in(|_| statements(&file.text(), note)).await?;
    Ok(surfaces(cx, &libraries, materials.into_iter().collect()).await.1)
}

/// The materials of these `names` and their pictures, with the MTL files' stamps where none is missing.
async fn surfaces(
    cx: &LoadContext,
    libraries: &[String],
    names: Vec<String>,
) -> (Vec<Surface>, Vec<Picture>, Option<Vec<InputStamp>>) {
    let (mut definitions, mut stamps) = (HashMap::new(), Vec::new());
    for name in libraries.iter().flat_map(|line| library_names(line)).collect::<Vec<_>>() {
        // A path on the artist's machine is never followed.
        let name = if cx.path().sibling(name).is_ok() { name } else { file_name(name) };
        let library = cx.load::<Companion>(name).await;
        stamps.push(library.as_ref().ok().map(|library| library.stamp(name)));
        match library {
            Ok(library) => definitions.extend(materials::parse(name, &library.bytes.text())),
            Err(error) => log::warn!("{}: its materials are plain, because {error}", cx.path()),
        }
    }
    let mut pictures = Vec::new();
    let surface = |name: String| {
        let defined = definitions.get(&name).map(|found| found.surface(&mut pictures));
        Surface { name, ..defined.unwrap_or(Surface { metallic: 0.0, ..Surface::plain() }) }
    };
    (names.into_iter().map(surface).collect(), pictures, stamps.into_iter().collect())
}

/// A line can name several libraries, or one that has spaces in its name.
fn library_names(line: &str) -> Vec<&str> {
    let words: Vec<_> = line.split_whitespace().collect();
    if words.iter().all(|word| word.to_lowercase().ends_with(".mtl")) {
        words
    } else {
        vec![line.trim_matches('"')]
    }
}

/// Each statement's line number, keyword and the rest, with comments dropped and continued lines
/// joined.
fn statements(
    text: &str,
    mut visit: impl FnMut(usize, &str, &str) -> Result<(), BoxError>,
) -> Result<(), BoxError> {
    let mut joined = String::new();
    // An old Mac ends its lines with a carriage return alone.
    let lines = text.split(if text.contains('\n') { '\n' } else { '\r' });
    for (number, line) in (1..).zip(lines.map(str::trim)) {
        if line.starts_with('#') {
            continue;
        }
        if let Some(start) = line.strip_suffix('\\') {
            joined.extend([start, " "]);
            continue;
        }
        let line = if joined.is_empty() { line } else { &(std::mem::take(&mut joined) + line) };
        let line = line.split_once(" #").map_or(line, |(before, _)| before);
        let (keyword, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        visit(number, keyword, rest.trim())?;
    }
    Ok(())
}
