//! Wavefront OBJ, with its MTL files.
//!
//! It is parsed here because the `tobj` crate misaligns the coordinates of a model where only some
//! faces have them, allocates without a limit, and reports no line numbers.

mod geometry;
mod map;
mod materials;
mod polygon;
mod vertices;

use std::collections::HashMap;

use super::blueprint::{Blueprint, Surface};
use super::picture::file_name;
use crate::cache::Companion;
use crate::{BoxError, Bytes, LoadContext};

pub(super) async fn load(cx: &LoadContext, file: Bytes) -> Result<Blueprint, BoxError> {
    // Text takes more room than the numbers that it stands for.
    cx.reserve(file.len() as u64).await;
    let parsed = cx.compute_built_in(|job| geometry::parse(&file.text(), job)).await?;

    let (mut definitions, mut stamps) = (HashMap::new(), Vec::new());
    for name in parsed.libraries.iter().flat_map(|line| library_names(line)).collect::<Vec<_>>() {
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
    Ok(Blueprint {
        surfaces: parsed.materials.into_iter().map(surface).collect(),
        pictures,
        nodes: parsed.nodes,
        primitives: parsed.primitives,
        stamps: stamps.into_iter().collect(),
        ..Blueprint::default()
    })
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
