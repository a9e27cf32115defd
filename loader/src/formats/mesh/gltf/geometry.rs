//! Turns glTF primitives into checked triangle lists.

use gltf::json::Root;
use gltf::json::mesh::{self, Mode, Semantic};
use gltf::json::validation::Checked::Valid;

use super::accessor::Reader;
use super::files::Buffers;
use super::item;
use crate::{BoxError, Job, Primitive};

/// Progress is reported each time about this many vertices have been read.
const REPORT_EVERY: usize = 1 << 15;

/// How many four-byte values [`read`] will produce, at most.
pub(super) fn count_values(
    root: &Root,
    primitives: &[(&mesh::Primitive, usize)],
) -> Result<u64, BoxError> {
    let count = |index| Ok::<_, BoxError>(item(&root.accessors, index, "accessor")?.count.0);
    let mut total = 0_u64;
    let mut add = |count: u64, width| total = total.saturating_add(count.saturating_mul(width));
    for (primitive, _) in primitives {
        for (semantic, accessor) in &primitive.attributes {
            let width = match semantic {
                Valid(Semantic::Positions) => {
                    let per_corner = if primitive.mode == Valid(Mode::Triangles) { 1 } else { 3 };
                    add(count(primitive.indices.unwrap_or(*accessor))?, per_corner);
                    let has_normals = primitive.attributes.contains_key(&Valid(Semantic::Normals));
                    if has_normals { 3 } else { 6 }
                }
                Valid(Semantic::Normals) => 3,
                Valid(Semantic::Tangents | Semantic::Colors(0)) => 4,
                Valid(Semantic::TexCoords(_)) => 2,
                _ => continue,
            };
            add(count(*accessor)?, width);
        }
    }
    Ok(total)
}

pub(super) fn read(
    root: &Root,
    buffers: &Buffers,
    primitives: &[(&mesh::Primitive, usize)],
    job: &Job,
) -> Result<Vec<Primitive>, BoxError> {
    let reader = Reader { root, buffers };
    let mut done = Vec::with_capacity(primitives.len());
    let mut unreported = 0;
    for (primitive, material) in primitives {
        let primitive = Primitive { material: *material, ..read_one(&reader, primitive)? };
        unreported += primitive.positions.len();
        done.push(primitive);
        if unreported >= REPORT_EVERY {
            unreported = 0;
            job.report(done.len() as f32 / primitives.len() as f32)?;
        }
    }
    Ok(done)
}

fn read_one(reader: &Reader, source: &mesh::Primitive) -> Result<Primitive, BoxError> {
    let positions = attribute(reader, source, Semantic::Positions, None)?;
    if !positions.as_flattened().iter().all(|coordinate| coordinate.is_finite()) {
        return Err("damaged glTF: a position is not a finite number".into());
    }
    let count = positions.len();
    let corners = match source.indices {
        Some(indices) => reader.indices(indices)?,
        None => (0..count as u32).collect(),
    };
    if let Some(index) = corners.iter().max().filter(|index| **index as usize >= count) {
        return Err(format!("damaged glTF: index {index} is past the {count} vertices").into());
    }
    let uv_sets = (0..).map(Semantic::TexCoords);
    let uv_sets = uv_sets.take_while(|set| source.attributes.contains_key(&Valid(set.clone())));
    let uv_sets = uv_sets.map(|set| attribute(reader, source, set, Some(count)));
    let mut primitive = Primitive {
        positions,
        normals: attribute(reader, source, Semantic::Normals, Some(count))?,
        tangents: attribute(reader, source, Semantic::Tangents, Some(count))?,
        colors: attribute(reader, source, Semantic::Colors(0), Some(count))?,
        uv_sets: uv_sets.collect::<Result<_, _>>()?,
        indices: triangulate(corners, source),
        material: 0,
    };
    if primitive.normals.is_empty() {
        primitive.generate_normals();
    }
    Ok(primitive)
}

fn attribute<const N: usize>(
    reader: &Reader,
    source: &mesh::Primitive,
    semantic: Semantic,
    vertices: Option<usize>,
) -> Result<Vec<[f32; N]>, BoxError> {
    let Some(index) = source.attributes.get(&Valid(semantic)) else { return Ok(Vec::new()) };
    let values = reader.floats(*index)?;
    match vertices {
        Some(vertices) if vertices != values.len() => {
            let (index, count) = (index.value(), values.len());
            Err(format!(
                "damaged glTF: accessor {index} has {count} values for {vertices} vertices"
            )
            .into())
        }
        _ => Ok(values),
    }
}

fn triangulate(mut corners: Vec<u32>, source: &mesh::Primitive) -> Vec<u32> {
    match source.mode {
        Valid(Mode::TriangleStrip) => {
            let triangle = |(i, c): (usize, &[u32])| [c[0], c[1 + i % 2], c[2 - i % 2]];
            corners.windows(3).enumerate().flat_map(triangle).collect()
        }
        Valid(Mode::TriangleFan) => {
            corners.windows(2).skip(1).flat_map(|edge| [edge[0], edge[1], corners[0]]).collect()
        }
        _ => {
            corners.truncate(corners.len() / 3 * 3);
            corners
        }
    }
}
