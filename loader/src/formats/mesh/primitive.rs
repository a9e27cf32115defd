use std::fmt;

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
    pub(super) joint_sets: Vec<Array<[u16; 4]>>,
    pub(super) weight_sets: Vec<Array<[f32; 4]>>,
    pub(super) morph_targets: Vec<MorphTarget>,
    pub(super) topology: Topology,
    pub(super) indices: Array<u32>,
    pub(super) material: usize,
    /// Whether the normals were made from the triangles, and so follow them into any pose.
    pub(super) has_flat_normals: bool,
}

impl Primitive {
    /// In the space of the node that draws it, or in the bind pose if that has a skin.
    pub fn positions(&self) -> &[[f32; 3]] {
        &self.positions
    }

    /// Always present. Where the file has none, faces are flat unless they share an OBJ smoothing
    /// group. A vertex on a crease is then there once for each side.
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
        self.joint_sets.first().map_or(&[], |joints| joints)
    }

    /// How much each of those joints counts.
    pub fn weights(&self) -> &[[f32; 4]] {
        self.weight_sets.first().map_or(&[], |weights| weights)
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
            joint_sets: Vec::new(),
            weight_sets: Vec::new(),
            morph_targets: Vec::new(),
            topology: Topology::Triangles,
            indices: Array::default(),
            material: 0,
            has_flat_normals: false,
        }
    }

    pub(super) fn has_rig(&self) -> bool {
        !self.joint_sets.is_empty() || !self.morph_targets.is_empty()
    }

    /// It shares this one's vertices.
    pub(super) fn without_rig(&self) -> Self {
        Self {
            positions: self.positions.clone(),
            normals: self.normals.clone(),
            tangents: self.tangents.clone(),
            colors: self.colors.clone(),
            uv_sets: self.uv_sets.clone(),
            joint_sets: Vec::new(),
            weight_sets: Vec::new(),
            morph_targets: Vec::new(),
            indices: self.indices.clone(),
            ..*self
        }
    }

    /// What one more vertex would take.
    pub(super) fn bytes_per_vertex(&self) -> usize {
        (self.byte_count() - size_of_val(self.indices())) / self.positions.len().max(1)
    }

    pub(super) fn byte_count(&self) -> usize {
        size_of_val(self.positions())
            + size_of_val(self.normals())
            + size_of_val(self.tangents())
            + size_of_val(self.colors())
            + bytes_in(&self.joint_sets)
            + bytes_in(&self.weight_sets)
            + self
                .morph_targets
                .iter()
                .map(|t| t.positions.len() + t.normals.len() + t.tangents.len())
                .sum::<usize>()
                * size_of::<[f32; 3]>()
            + size_of_val(self.indices())
            + bytes_in(&self.uv_sets)
    }
}

fn bytes_in<T: bytemuck::Pod>(sets: &[Array<T>]) -> usize {
    sets.iter().map(|set| size_of_val(&set[..])).sum()
}

impl fmt::Debug for Primitive {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Primitive({} vertices, {} indices)", self.positions.len(), self.indices.len())
    }
}
