//! Finds what the default scene uses, so that nothing else is loaded.

use std::collections::HashMap;
use std::ops::Range;

use glam::{Mat4, Quat, Vec3};
use gltf::json::mesh::{Mode, Primitive, Semantic};
use gltf::json::validation::Checked::Valid;
use gltf::json::{self, Index, Root};

use super::item;
use crate::{BoxError, Node};

/// A material of the file, or the default one.
pub(super) type MaterialId = Option<Index<json::Material>>;

#[derive(Default)]
pub(super) struct Scene<'a> {
    pub nodes: Vec<Node>,
    /// Each with its place in `materials`.
    pub primitives: Vec<(&'a Primitive, usize)>,
    pub materials: Vec<MaterialId>,
    meshes_seen: HashMap<usize, Range<usize>>,
    materials_seen: HashMap<Option<usize>, usize>,
}

impl<'a> Scene<'a> {
    pub fn new(root: &'a Root) -> Result<Self, BoxError> {
        let mut scene = Self::default();
        let mut visited = vec![false; root.nodes.len()];
        let mut open: Vec<_> = top_nodes(root)?.into_iter().rev().map(|top| (top, None)).collect();
        while let Some((index, parent)) = open.pop() {
            let node = item(&root.nodes, index, "node")?;
            if std::mem::replace(&mut visited[index.value()], true) {
                let problem = "is its own ancestor, or has two parents";
                return Err(format!("damaged glTF: node {} {problem}", index.value()).into());
            }
            let local = local_transform(node);
            let above = parent.map(|at: usize| Mat4::from_cols_array_2d(&scene.nodes[at].world));
            let primitives = node.mesh.map_or(Ok(0..0), |mesh| scene.add_mesh(root, mesh))?;
            let own_place = Some(scene.nodes.len());
            open.extend(node.children.iter().flatten().rev().map(|child| (*child, own_place)));
            scene.nodes.push(Node {
                name: node.name.clone().unwrap_or_default(),
                parent,
                local: local.to_cols_array_2d(),
                world: (above.unwrap_or(Mat4::IDENTITY) * local).to_cols_array_2d(),
                primitives,
            });
        }
        Ok(scene)
    }

    fn add_mesh(
        &mut self,
        root: &'a Root,
        index: Index<json::Mesh>,
    ) -> Result<Range<usize>, BoxError> {
        if let Some(range) = self.meshes_seen.get(&index.value()) {
            return Ok(range.clone());
        }
        let start = self.primitives.len();
        for primitive in
            item(&root.meshes, index, "mesh")?.primitives.iter().filter(|p| has_faces(p))
        {
            let seen = self.materials_seen.entry(primitive.material.map(|index| index.value()));
            let material = *seen.or_insert_with(|| {
                self.materials.push(primitive.material);
                self.materials.len() - 1
            });
            self.primitives.push((primitive, material));
        }
        self.meshes_seen.insert(index.value(), start..self.primitives.len());
        Ok(start..self.primitives.len())
    }
}

/// Those of the default scene, or else of the first, or else all that have no parent.
fn top_nodes(root: &Root) -> Result<Vec<Index<json::Node>>, BoxError> {
    let default = root.scene.map(|index| item(&root.scenes, index, "scene")).transpose()?;
    if let Some(scene) = default.or(root.scenes.first()) {
        return Ok(scene.nodes.clone());
    }
    let mut tops: Vec<_> = (0..root.nodes.len() as u32).map(|i| Some(Index::new(i))).collect();
    for child in root.nodes.iter().flat_map(|node| node.children.iter().flatten()) {
        tops.get_mut(child.value()).map(Option::take);
    }
    Ok(tops.into_iter().flatten().collect())
}

fn has_faces(primitive: &Primitive) -> bool {
    matches!(primitive.mode, Valid(Mode::Triangles | Mode::TriangleStrip | Mode::TriangleFan))
        && primitive.attributes.contains_key(&Valid(Semantic::Positions))
}

fn local_transform(node: &json::Node) -> Mat4 {
    node.matrix.as_ref().map(Mat4::from_cols_array).unwrap_or_else(|| {
        let rotation = node.rotation.and_then(|turn| glam::Vec4::from(turn.0).try_normalize());
        Mat4::from_scale_rotation_translation(
            node.scale.map_or(Vec3::ONE, Vec3::from),
            rotation.map_or(Quat::IDENTITY, Quat::from_vec4),
            node.translation.map_or(Vec3::ZERO, Vec3::from),
        )
    })
}
