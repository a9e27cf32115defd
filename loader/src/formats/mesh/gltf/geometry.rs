//! Turns glTF primitives into checked lists of triangles, lines or points.

use gltf::json::mesh::{self, Mode, Semantic};
use gltf::json::validation::Checked::Valid;
use gltf::json::{Accessor, Index, Root};

use super::accessor::Reader;
use super::item;
use crate::cache::Array;
use crate::formats::mesh::rest_pose::Rigged;
use crate::{BoxError, Job, Limits, MorphTarget, Primitive, Topology};

/// Progress is reported each time about this many vertices have been read.
const REPORT_EVERY: usize = 1 << 15;

/// Where one primitive's values come from.
struct Source<'a> {
    reader: &'a Reader<'a>,
    primitive: &'a mesh::Primitive,
    #[cfg(feature = "draco")]
    draco: Option<super::draco::Decoded<'a>>,
}

/// About how many bytes [`read`] will produce. It refuses what is sure to pass a limit.
pub(super) fn check_size(
    root: &Root,
    primitives: &[(&mesh::Primitive, usize)],
    limits: &Limits,
) -> Result<u64, BoxError> {
    let count = |index| Ok::<_, BoxError>(item(&root.accessors, index, "accessor")?.count.0);
    let (mut vertices, mut bytes) = (0_u64, 0_u64);
    for (primitive, _) in primitives {
        let positions = primitive.attributes[&Valid(Semantic::Positions)];
        let lists = primitive.attributes.len() + primitive.targets.as_ref().map_or(0, Vec::len);
        let corners = count(primitive.indices.unwrap_or(positions))?;
        vertices = vertices.saturating_add(count(positions)?);
        bytes = bytes.saturating_add(count(positions)?.saturating_mul(8 * lists as u64));
        bytes = bytes.saturating_add(corners.saturating_mul(4));
    }
    limits.check_vertices(vertices)?;
    limits.check_decoded(bytes).map(|()| bytes)
}

/// Nodes that pose a mesh differently each get a copy, so the file's size doesn't bound the rest pose.
pub(super) fn check_rest_pose(model: Rigged, limits: &Limits) -> Result<(), BoxError> {
    let (mut vertices, mut bytes) = (0, 0);
    for primitive in model.deformed() {
        vertices += primitive.positions.len() as u64;
        let copy = primitive.without_rig();
        // A pose can crease a surface with flat normals, so that every corner needs a vertex.
        let corners = if primitive.has_flat_normals { primitive.indices.len() } else { 0 };
        bytes += (size_of::<Primitive>() + copy.byte_count()) as u64;
        bytes += corners as u64 * copy.bytes_per_vertex() as u64;
        limits.check_decoded(bytes)?;
    }
    limits.check_vertices(vertices)
}

pub(super) fn read(
    reader: &Reader,
    primitives: &[(&mesh::Primitive, usize)],
    job: &Job,
) -> Result<Vec<Primitive>, BoxError> {
    let mut done = Vec::with_capacity(primitives.len());
    let mut unreported = 0;
    for &(primitive, material) in primitives {
        let source = Source {
            reader,
            primitive,
            #[cfg(feature = "draco")]
            draco: super::draco::Decoded::of(reader, primitive)?,
        };
        unreported += done.push_mut(Primitive { material, ..source.read()? }).positions.len();
        if unreported >= REPORT_EVERY {
            unreported = 0;
            job.report(done.len() as f32 / primitives.len() as f32)?;
        }
    }
    Ok(done)
}

impl Source<'_> {
    fn read(&self) -> Result<Primitive, BoxError> {
        let positions = self.attribute(Semantic::Positions)?.unwrap_or_default();
        if !positions.as_flattened().iter().all(|coordinate| coordinate.is_finite()) {
            return Err("damaged glTF: a position is not a finite number".into());
        }
        let count = positions.len();
        let (topology, indices) = self.indices(count)?;
        let joint_sets = self.sets::<4>(count, Semantic::Joints)?.into_iter();
        let morph_target = |target: &mesh::MorphTarget| {
            let deltas = |index: Option<Index<Accessor>>| {
                for_each_vertex(count, index.map(|index| self.reader.floats(index)).transpose()?)
            };
            Ok(MorphTarget {
                positions: deltas(target.positions)?,
                normals: deltas(target.normals)?,
                tangents: deltas(target.tangents)?,
            })
        };
        let mut primitive = Primitive {
            positions: positions.into(),
            normals: for_each_vertex(count, self.attribute(Semantic::Normals)?)?.into(),
            tangents: for_each_vertex(count, self.attribute(Semantic::Tangents)?)?.into(),
            colors: for_each_vertex(count, self.attribute(Semantic::Colors(0))?)?.into(),
            uv_sets: self.sets(count, Semantic::TexCoords)?,
            joint_sets: joint_sets
                .map(|set| set.iter().map(|joints| joints.map(|joint| joint as u16)).collect())
                .collect(),
            weight_sets: self.sets(count, Semantic::Weights)?,
            morph_targets: self
                .primitive
                .targets
                .iter()
                .flatten()
                .map(morph_target)
                .collect::<Result<_, BoxError>>()?,
            topology,
            indices: indices.into(),
            material: 0,
            has_flat_normals: false,
        };
        if primitive.normals.is_empty() {
            let flat = primitive.flat_normals();
            self.reader.spend((count + flat.copies()) as u64, size_of::<[f32; 3]>())?;
            self.reader.spend(flat.copies() as u64, primitive.bytes_per_vertex())?;
            primitive.set_flat_normals(flat);
        }
        Ok(primitive)
    }

    /// Those of an attribute that is numbered, such as `TEXCOORD_0` and `TEXCOORD_1`.
    fn sets<const N: usize>(
        &self,
        vertices: usize,
        semantic: fn(u32) -> Semantic,
    ) -> Result<Vec<Array<[f32; N]>>, BoxError>
    where
        [f32; N]: bytemuck::Pod,
    {
        let sets = (0..).map_while(|set| self.attribute(semantic(set)).transpose());
        sets.map(|set| for_each_vertex(vertices, Some(set?)).map(Into::into)).collect()
    }

    fn attribute<const N: usize>(
        &self,
        semantic: Semantic,
    ) -> Result<Option<Vec<[f32; N]>>, BoxError> {
        let Some(&index) = self.primitive.attributes.get(&Valid(semantic.clone())) else {
            return Ok(None);
        };
        #[cfg(feature = "draco")]
        if let Some(values) =
            self.draco.as_ref().and_then(|draco| draco.attribute(&semantic, index))
        {
            return values.map(Some);
        }
        self.reader.floats(index).map(Some)
    }

    fn indices(&self, vertices: usize) -> Result<(Topology, Vec<u32>), BoxError> {
        let (mode, corners) = self.corners(vertices)?;
        if let Some(index) = corners.iter().max().filter(|index| **index as usize >= vertices) {
            return Err(
                format!("damaged glTF: index {index} is past the {vertices} vertices").into()
            );
        }
        if !matches!(mode, Mode::Triangles | Mode::Lines | Mode::Points) {
            self.reader.spend(corners.len() as u64, 2 * size_of::<u32>())?;
        }
        Ok(as_list(mode, corners))
    }

    fn corners(&self, vertices: usize) -> Result<(Mode, Vec<u32>), BoxError> {
        #[cfg(feature = "draco")]
        if let Some(draco) = &self.draco {
            return Ok((Mode::Triangles, draco.indices()));
        }
        let Valid(mode) = self.primitive.mode else {
            return Err("damaged glTF: a primitive's mode is unknown".into());
        };
        let corners = self.primitive.indices.map(|index| self.reader.indices(index)).transpose()?;
        Ok((mode, corners.unwrap_or_else(|| (0..vertices as u32).collect())))
    }
}

fn for_each_vertex<T>(vertices: usize, values: Option<Vec<T>>) -> Result<Vec<T>, BoxError> {
    match values {
        Some(values) if values.len() != vertices => Err(format!(
            "damaged glTF: an attribute has {} values for {vertices} vertices",
            values.len()
        )
        .into()),
        values => Ok(values.unwrap_or_default()),
    }
}

fn as_list(mode: Mode, mut corners: Vec<u32>) -> (Topology, Vec<u32>) {
    let whole = |mut corners: Vec<u32>, each: usize| {
        corners.truncate(corners.len() / each * each);
        corners
    };
    match mode {
        Mode::Points => (Topology::Points, corners),
        Mode::Lines => (Topology::Lines, whole(corners, 2)),
        Mode::LineStrip | Mode::LineLoop => {
            corners.extend(corners.first().copied().filter(|_| mode == Mode::LineLoop));
            (Topology::Lines, corners.windows(2).flatten().copied().collect())
        }
        Mode::Triangles => (Topology::Triangles, whole(corners, 3)),
        Mode::TriangleStrip => {
            let triangle = |(i, c): (usize, &[u32])| [c[0], c[1 + i % 2], c[2 - i % 2]];
            (Topology::Triangles, corners.windows(3).enumerate().flat_map(triangle).collect())
        }
        Mode::TriangleFan => {
            let triangle = |edge: &[u32]| [edge[0], edge[1], corners[0]];
            (Topology::Triangles, corners.windows(2).skip(1).flat_map(triangle).collect())
        }
    }
}
