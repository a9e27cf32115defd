//! An OBJ file's vertices and faces.

use std::collections::HashMap;

use glam::Vec3;

use super::statements;
use crate::{BoxError, FileKind, Job, Limits, Node, Primitive};

const REPORT_EVERY_LINES: usize = 1 << 13;
/// A position, a normal, texture coordinates and a colour.
const MOST_VERTEX_BYTES: u64 = 48;

#[derive(Default)]
pub(super) struct Parsed {
    pub nodes: Vec<Node>,
    pub primitives: Vec<Primitive>,
    /// The names of those in use. Faces before any `usemtl` have the empty name.
    pub materials: Vec<String>,
    pub libraries: Vec<String>,
}

/// A face's indices of a position, texture coordinates and a normal.
type Corner = (usize, Option<usize>, Option<usize>);

#[derive(Default)]
struct Parser {
    parsed: Parsed,
    positions: Vec<[f32; 3]>,
    /// As long as `positions`, up to the last that has a colour.
    colors: Vec<[f32; 4]>,
    uvs: Vec<[f32; 2]>,
    normals: Vec<[f32; 3]>,
    object: String,
    material: String,
    material_places: HashMap<String, usize>,
    /// The primitive that is being read.
    corners: Vec<Corner>,
    corner_places: HashMap<Corner, u32>,
    indices: Vec<u32>,
    vertices_done: u64,
    indices_done: u64,
}

pub(super) fn parse(text: &str, job: &Job) -> Result<Parsed, BoxError> {
    let (mut parser, limits) = (Parser::default(), job.limits());
    let lines = text.bytes().filter(|byte| *byte == b'\n').count();
    statements(text, |number, keyword, rest| {
        if number % REPORT_EVERY_LINES == 0 {
            job.report(number as f32 / lines as f32)?;
        }
        parser
            .take(keyword, rest)
            .map_err(|error| format!("damaged OBJ: line {number}: {error}"))?;
        parser.check(&limits)
    })?;
    parser.end_primitive();
    match (parser.positions.len(), parser.parsed.primitives.len()) {
        (0, _) => Err(FileKind::Mesh.unknown_format()),
        (_, 0) => Err("it has vertices but no faces, so it may be truncated".into()),
        _ => Ok(parser.parsed),
    }
}

impl Parser {
    fn take(&mut self, keyword: &str, rest: &str) -> Result<(), BoxError> {
        match keyword {
            "v" => {
                let ([x, y, z, r, g, b], count) = numbers(rest, 3)?;
                self.positions.push([x, y, z]);
                if count == 6 {
                    self.colors.resize(self.positions.len() - 1, [1.0; 4]);
                    self.colors.push(to_linear([r, g, b]));
                }
            }
            // OBJ's v points up, and glTF's down.
            "vt" => self.uvs.push(numbers(rest, 1).map(|([u, v], _)| [u, 1.0 - v])?),
            // Some exporters write "nan" for a face of no area. Such a normal is made again.
            "vn" => self.normals.push(numbers(rest, 3).map_or([0.0; 3], |(normal, _)| normal)),
            "f" => self.add_face(rest)?,
            "o" | "g" | "usemtl" => {
                self.end_primitive();
                *if keyword == "usemtl" { &mut self.material } else { &mut self.object } =
                    rest.into();
            }
            "mtllib" if !self.parsed.libraries.iter().any(|known| known == rest) => {
                self.parsed.libraries.push(rest.into())
            }
            _ => {}
        }
        Ok(())
    }

    fn check(&self, limits: &Limits) -> Result<(), BoxError> {
        let vertices =
            (self.vertices_done + self.corners.len() as u64).max(self.positions.len() as u64);
        limits.check_vertices(vertices)?;
        limits.check_decoded(
            vertices * MOST_VERTEX_BYTES + (self.indices_done + self.indices.len() as u64) * 4,
        )
    }

    fn add_face(&mut self, rest: &str) -> Result<(), BoxError> {
        let (mut first, mut previous) = (None, None);
        for word in rest.split_whitespace() {
            let mut parts = word.split('/');
            let mut next = |known| {
                parts
                    .next()
                    .filter(|part| !part.is_empty())
                    .map(|part| resolve(part, known))
                    .transpose()
            };
            let position = next(self.positions.len())?.ok_or("a corner has no position")?;
            let corner = (position, next(self.uvs.len())?, next(self.normals.len())?);
            let index = *self.corner_places.entry(corner).or_insert_with(|| {
                self.corners.push(corner);
                self.corners.len() as u32 - 1
            });
            match (first, previous) {
                (None, _) => first = Some(index),
                (Some(first), earlier) => {
                    self.indices
                        .extend(earlier.into_iter().flat_map(|earlier| [first, earlier, index]));
                    previous = Some(index);
                }
            }
        }
        Ok(())
    }

    fn end_primitive(&mut self) {
        let (corners, indices) =
            (std::mem::take(&mut self.corners), std::mem::take(&mut self.indices));
        self.corner_places = HashMap::new();
        if indices.is_empty() {
            return;
        }
        self.vertices_done += corners.len() as u64;
        self.indices_done += indices.len() as u64;
        let Parsed { nodes, primitives, materials, .. } = &mut self.parsed;
        let material = *self.material_places.entry(self.material.clone()).or_insert_with(|| {
            materials.push(self.material.clone());
            materials.len() - 1
        });
        let positions = corners.iter().map(|corner| self.positions[corner.0]).collect();
        let mut primitive =
            Primitive { positions, indices: indices.into(), material, ..Primitive::empty() };

        primitive.generate_normals();
        let normal = |(generated, corner): (&[f32; 3], &Corner)| {
            let stated = corner.2.and_then(|index| Vec3::from(self.normals[index]).try_normalize());
            stated.map_or(*generated, Into::into)
        };
        primitive.normals = primitive.normals.iter().zip(&corners).map(normal).collect();
        if corners.iter().any(|corner| corner.1.is_some()) {
            primitive.uv_sets.push(
                corners.iter().map(|corner| corner.1.map_or([0.0; 2], |i| self.uvs[i])).collect(),
            );
        }
        if !self.colors.is_empty() {
            primitive.colors = corners
                .iter()
                .map(|corner| *self.colors.get(corner.0).unwrap_or(&[1.0; 4]))
                .collect();
        }

        primitives.push(primitive);
        match nodes.last_mut() {
            Some(node) if node.name == self.object => node.primitives.end = primitives.len(),
            _ => nodes
                .push(Node::at_origin(self.object.clone(), primitives.len() - 1..primitives.len())),
        }
    }
}

/// Up to `N` numbers, and how many there were.
fn numbers<const N: usize>(text: &str, least: usize) -> Result<([f32; N], usize), BoxError> {
    let (mut values, mut count) = ([0.0; N], 0);
    for (value, word) in values.iter_mut().zip(text.split_whitespace()) {
        *value = word
            .parse()
            .ok()
            .filter(|value: &f32| value.is_finite())
            .ok_or_else(|| format!("{word:?} is not a number"))?;
        count += 1;
    }
    if count < least {
        Err(format!("it has {count} of {least} numbers").into())
    } else {
        Ok((values, count))
    }
}

/// Indices count from 1, or back from the last value so far.
fn resolve(text: &str, known: usize) -> Result<usize, BoxError> {
    let index = match text.parse::<isize>().map_err(|_| format!("{text:?} is not an index"))? {
        back @ ..0 => known.checked_add_signed(back),
        forward => forward.unsigned_abs().checked_sub(1),
    };
    index
        .filter(|index| *index < known)
        .ok_or_else(|| format!("index {text} is not among the {known} so far").into())
}

/// Vertex colours are sRGB, from 0 to 1 or to 255.
fn to_linear(color: [f32; 3]) -> [f32; 4] {
    let largest = if color.iter().any(|value| *value > 1.0) { 255.0 } else { 1.0 };
    let [r, g, b] = color.map(|value| (value / largest).clamp(0.0, 1.0).powf(2.2));
    [r, g, b, 1.0]
}
