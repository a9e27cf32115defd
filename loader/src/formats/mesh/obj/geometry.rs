//! An OBJ file's faces, gathered by object and material.

use foldhash::HashMap;

use super::polygon::Polygon;
use super::statements;
use super::vertices::{Corner, Normal, Vertices};
use crate::cache::stored_fields;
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

stored_fields!(Parsed { nodes, primitives, materials, libraries });

/// A primitive, before its smooth normals are known.
#[derive(Default)]
struct Faces {
    corners: Vec<Corner>,
    indices: Vec<u32>,
    material: usize,
}

#[derive(Default)]
struct Parser {
    parsed: Parsed,
    vertices: Vertices,
    object: String,
    material: String,
    /// 0 is flat shading, which is also the default.
    smoothing_group: u32,
    has_lines: bool,
    material_places: HashMap<String, usize>,
    finished: Vec<Faces>,
    current: Faces,
    corner_places: HashMap<Corner, u32>,
    /// The face in hand.
    face: Vec<Corner>,
    polygon: Polygon,
    vertex_count: u64,
    index_count: u64,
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
        if keyword == "f" {
            parser.add_face().map_err(|error| format!("line {number}: {error}"))?;
        }
        parser.check(&limits)
    })?;
    parser.finish()
}

impl Parser {
    fn take(&mut self, keyword: &str, rest: &str) -> Result<(), BoxError> {
        match keyword {
            "v" => self.vertices.add_position(rest)?,
            "vt" => self.vertices.add_uv(rest)?,
            "vn" => self.vertices.add_normal(rest),
            "f" => {
                let unstated = Normal::Smooth(self.smoothing_group);
                self.face.clear();
                for word in rest.split_whitespace() {
                    self.face.push(self.vertices.corner(word, unstated)?);
                }
            }
            "s" => {
                self.smoothing_group =
                    rest.parse().unwrap_or(rest.eq_ignore_ascii_case("on").into())
            }
            "l" | "p" | "curv" | "surf" => self.has_lines = true,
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
        let vertices = self.vertex_count.max(self.vertices.count() as u64);
        limits.check_vertices(vertices)?;
        limits.check_decoded(vertices * MOST_VERTEX_BYTES + self.index_count * 4)
    }

    fn add_face(&mut self) -> Result<(), BoxError> {
        self.polygon.set(self.face.iter().map(|corner| self.vertices.position(corner.position)));
        let normal = self.polygon.normal();
        for (place, corner) in self.face.iter_mut().enumerate() {
            match corner.normal {
                // Adding 0 makes -0 equal to 0, so that faces in one plane share their vertices.
                Normal::Smooth(0) => {
                    corner.normal =
                        Normal::Flat((normal.as_vec3() + 0.0).to_array().map(f32::to_bits))
                }
                Normal::Smooth(group) => {
                    let share = (normal * self.polygon.angle_at(place)).as_vec3();
                    self.vertices.add_to_smooth_normal(corner.position, group, share);
                }
                _ => {}
            }
        }
        let Faces { corners, indices, .. } = &mut self.current;
        for corner in self.polygon.triangulate()?.iter().map(|place| self.face[*place as usize]) {
            indices.push(*self.corner_places.entry(corner).or_insert_with(|| {
                self.vertex_count += 1;
                corners.push(corner);
                corners.len() as u32 - 1
            }));
            self.index_count += 1;
        }
        Ok(())
    }

    fn end_primitive(&mut self) {
        if self.current.indices.is_empty() {
            return;
        }
        let Parsed { nodes, materials, .. } = &mut self.parsed;
        let material = *self.material_places.entry(self.material.clone()).or_insert_with(|| {
            materials.push(self.material.clone());
            materials.len() - 1
        });
        self.finished.push(Faces { material, ..std::mem::take(&mut self.current) });
        self.corner_places = HashMap::default();
        let end = self.finished.len();
        match nodes.last_mut() {
            Some(node) if node.name == self.object => node.primitives.end = end,
            _ => nodes.push(Node::at_origin(self.object.clone(), end - 1..end)),
        }
    }

    fn finish(mut self) -> Result<Parsed, BoxError> {
        self.end_primitive();
        if self.vertices.count() == 0 {
            return Err(FileKind::Mesh.unknown_format());
        }
        if self.finished.is_empty() {
            return Err(if self.has_lines {
                "it has lines, points or curves but no faces; convert them to faces, or export it \
                 as glTF, whose lines and points a `Mesh` keeps"
            } else {
                "it has vertices but no faces, so it is truncated or a point cloud; export it again \
                 with faces"
            }
            .into());
        }
        let primitive = |Faces { corners, indices, material }| Primitive {
            indices: indices.into(),
            material,
            ..self.vertices.primitive(&corners)
        };
        Ok(Parsed { primitives: self.finished.into_iter().map(primitive).collect(), ..self.parsed })
    }
}
