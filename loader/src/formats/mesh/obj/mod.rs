//! Wavefront OBJ, with its MTL files.
//!
//! It is parsed here because the `tobj` crate misaligns the coordinates of a model where only some
//! faces have them, allocates without a limit, and reports no line numbers.

mod geometry;
mod materials;

use std::collections::HashMap;

use super::Mesh;
use crate::{BoxError, Bytes, ImageOptions, Load, LoadContext, Material};

pub(super) async fn load<T>(cx: &LoadContext, file: Bytes) -> Result<Mesh<T>, BoxError>
where
    T: Load<Options = ImageOptions>,
{
    // Text takes more room than the numbers that it stands for.
    cx.reserve(file.len() as u64).await;
    let parsed = cx.compute(|job| geometry::parse(&file.text(), job)).await?;

    let mut definitions = HashMap::new();
    for line in &parsed.libraries {
        for name in library_names(line) {
            match cx.load::<Bytes>(name).await {
                Ok(library) => definitions.extend(materials::parse(name, &library.text())),
                Err(error) => log::warn!("{}: its materials are plain, because {error}", cx.path()),
            }
        }
    }
    // Every picture is asked for before any is awaited, so that they load side by side.
    let requested: Vec<_> = parsed
        .materials
        .iter()
        .map(|name| definitions.get(name).map(|found| found.request(cx)))
        .collect();
    let mut materials = Vec::new();
    for (name, requested) in parsed.materials.into_iter().zip(requested) {
        let material = futures::future::OptionFuture::from(requested).await.transpose()?;
        materials.push(Material {
            name,
            ..material.unwrap_or(Material { metallic: 0.0, ..Material::plain() })
        });
    }
    Ok(Mesh::of(parsed.nodes, parsed.primitives, materials))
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
