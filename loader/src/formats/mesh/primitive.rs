use std::fmt;

use glam::Vec3;

use super::MorphTarget;
use crate::cache::Array;

/// What a [`Primitive`]'s indices make. Strips, fans and loops are turned into lists.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Topology {
    /// One index each.
    Points,
    /// Two each.
    Lines,
    /// Three each, anticlockwise from the front.
    Triangles,
}

/// Triangles, lines or points with one material. Each attribute has a value for every vertex, or none.
#[derive(Clone, PartialEq)]
pub struct Primitive {
    pub(super) positions: Array<[f32; 3]>,
    pub(super) normals: Array<[f32; 3]>,
    pub(super) tangents: Array<[f32; 4]>,
    pub(super) colors: Array<[f32; 4]>,
    pub(super) uv_sets: Vec<Array<[f32; 2]>>,
    pub(super) joints: Array<[u16; 4]>,
    pub(super) weights: Array<[f32; 4]>,
    pub(super) morph_targets: Vec<MorphTarget>,
    pub(super) topology: Topology,
    pub(super) indices: Array<u32>,
    pub(super) material: usize,
}

impl Primitive {
    /// In the space of the node that draws it.
    pub fn positions(&self) -> &[[f32; 3]] {
        &self.positions
    }

    /// Always present. Where the file has none, those of the faces around a vertex are averaged.
    pub fn normals(&self) -> &[[f32; 3]] {
        &self.normals
    }

    /// The direction and the handedness.
    pub fn tangents(&self) -> &[[f32; 4]] {
        &self.tangents
    }

    /// Linear red, green, blue and alpha.
    pub fn colors(&self) -> &[[f32; 4]] {
        &self.colors
    }

    /// A set of texture coordinates. Most models have only set 0.
    pub fn uvs(&self, set: usize) -> &[[f32; 2]] {
        self.uv_sets.get(set).map_or(&[], |uvs| uvs)
    }

    /// The first four joints that move a vertex, as places in its node's [skin](crate::Skin::joints).
    pub fn joints(&self) -> &[[u16; 4]] {
        &self.joints
    }

    /// How much each of those joints counts.
    pub fn weights(&self) -> &[[f32; 4]] {
        &self.weights
    }

    /// The shapes that it can blend towards.
    pub fn morph_targets(&self) -> &[MorphTarget] {
        &self.morph_targets
    }

    /// What the indices make.
    pub fn topology(&self) -> Topology {
        self.topology
    }

    /// The indices in threes. Lines and points have none.
    pub fn triangles(&self) -> &[[u32; 3]] {
        if self.topology == Topology::Triangles { self.indices.as_chunks().0 } else { &[] }
    }

    /// All are in range.
    pub fn indices(&self) -> &[u32] {
        &self.indices
    }

    /// An index into [`Mesh::materials`](crate::Mesh::materials).
    pub fn material(&self) -> usize {
        self.material
    }

    pub(super) fn empty() -> Self {
        Self {
            positions: Array::default(),
            normals: Array::default(),
            tangents: Array::default(),
            colors: Array::default(),
            uv_sets: Vec::new(),
            joints: Array::default(),
            weights: Array::default(),
            morph_targets: Vec::new(),
            topology: Topology::Triangles,
            indices: Array::default(),
            material: 0,
        }
    }

    pub(super) fn generate_normals(&mut self) {
        let mut sums = vec![Vec3::ZERO; self.positions.len()];
        for corners in self.triangles() {
            let [a, b, c] = corners.map(|index| Vec3::from(self.positions[index as usize]));
            let weighted_by_area = (b - a).cross(c - a);
            corners.iter().for_each(|index| sums[*index as usize] += weighted_by_area);
        }
        self.normals = sums.into_iter().map(|sum| sum.normalize_or(Vec3::Y).into()).collect();
    }

    pub(super) fn byte_count(&self) -> usize {
        size_of_val(self.positions())
            + size_of_val(self.normals())
            + size_of_val(self.tangents())
            + size_of_val(self.colors())
            + size_of_val(self.joints())
            + size_of_val(self.weights())
            + self
                .morph_targets
                .iter()
                .map(|t| t.positions.len() + t.normals.len() + t.tangents.len())
                .sum::<usize>()
                * size_of::<[f32; 3]>()
            + size_of_val(self.indices())
            + self.uv_sets.iter().map(|set| size_of_val(&set[..])).sum::<usize>()
    }
}

impl fmt::Debug for Primitive {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Primitive({} vertices, {} indices)", self.positions.len(), self.indices.len())
    }
}
