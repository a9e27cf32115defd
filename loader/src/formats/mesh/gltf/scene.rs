//! Finds what the default scene uses, so that nothing else is loaded.

use std::collections::HashMap;
use std::ops::Range;

use glam::{Mat4, Quat, Vec3};
use gltf::json::mesh::{Primitive, Semantic};
use gltf::json::validation::Checked::Valid;
use gltf::json::{self, Index, Root};
use serde_json::Value;

use super::{instances, item};
use crate::{BoxError, Limits, Node};

/// A material of the file, or the default one.
pub(super) type MaterialId = Option<Index<json::Material>>;

pub(super) struct Scene<'a> {
    root: &'a Root,
    pub nodes: Vec<Node>,
    /// Each with its place in `materials`.
    pub primitives: Vec<(&'a Primitive, usize)>,
    pub materials: Vec<MaterialId>,
    pub skins: Vec<&'a json::Skin>,
    /// The places of the nodes that have instances, with the extension that lists them.
    pub instanced: Vec<(usize, &'a Value)>,
    /// For each node of the file, its place in `nodes`.
    places: Vec<Option<usize>>,
    meshes_seen: HashMap<usize, Range<usize>>,
    materials_seen: HashMap<Option<usize>, usize>,
    skins_seen: HashMap<usize, usize>,
}

impl<'a> Scene<'a> {
    pub fn new(root: &'a Root, limits: &Limits) -> Result<Self, BoxError> {
        let (nodes, primitives, materials, skins, meshes_seen, materials_seen, skins_seen) =
            Default::default();
        let places = vec![None; root.nodes.len()];
        let mut scene = Self {
            root,
            nodes,
            primitives,
            materials,
            skins,
            instanced: Vec::new(),
            places,
            meshes_seen,
            materials_seen,
            skins_seen,
        };
        let default = root.scene.map(|index| item(&root.scenes, index, "scene")).transpose()?;
        let tops = default
            .or(root.scenes.iter().find(|scene| !scene.nodes.is_empty()))
            .or(root.scenes.first())
            .map_or_else(|| parentless(root), |scene| scene.nodes.clone());
        scene.add_trees(&tops, true, limits)?;

        // Some exporters leave a skeleton out of the scene.
        if scene
            .skins
            .iter()
            .flat_map(|skin| &skin.joints)
            .any(|joint| scene.place_of(*joint).is_none())
        {
            let mut others = parentless(root);
            others.retain(|top| scene.place_of(*top).is_none());
            scene.add_trees(&others, false, limits)?;
        }
        Ok(scene)
    }

    pub fn place_of(&self, node: Index<json::Node>) -> Option<usize> {
        *self.places.get(node.value())?
    }

    fn add_trees(
        &mut self,
        tops: &[Index<json::Node>],
        are_drawn: bool,
        limits: &Limits,
    ) -> Result<(), BoxError> {
        let mut open: Vec<_> = tops.iter().rev().map(|top| (*top, None, 1)).collect();
        while let Some((index, parent, depth)) = open.pop() {
            let node = item(&self.root.nodes, index, "node")?;
            let place = self.nodes.len();
            if self.places[index.value()].replace(place).is_some() {
                let problem = "is its own ancestor, or has two parents";
                return Err(format!("damaged glTF: node {} {problem}", index.value()).into());
            }
            limits.check_nesting(depth)?;
            open.extend(
                node.children.iter().flatten().rev().map(|child| (*child, Some(place), depth + 1)),
            );

            let local = local_transform(node);
            let above = parent.map(|at: usize| Mat4::from_cols_array_2d(&self.nodes[at].world));
            let mut added = Node {
                parent,
                local: local.to_cols_array_2d(),
                world: (above.unwrap_or(Mat4::IDENTITY) * local).to_cols_array_2d(),
                ..Node::at_origin(node.name.clone().unwrap_or_default(), 0..0)
            };
            if let Some(mesh) = node.mesh.filter(|_| are_drawn) {
                added.primitives = self.add_mesh(mesh)?;
                added.skin = node.skin.map(|skin| self.add_skin(skin)).transpose()?;
                let weights =
                    node.weights.as_ref().or(self.root.meshes[mesh.value()].weights.as_ref());
                added.morph_weights = weights.cloned().unwrap_or_default();
                let instancing =
                    node.extensions.iter().filter_map(|all| all.others.get(instances::EXTENSION));
                self.instanced.extend(instancing.map(|extension| (place, extension)));
            }
            self.nodes.push(added);
        }
        Ok(())
    }

    fn add_mesh(&mut self, index: Index<json::Mesh>) -> Result<Range<usize>, BoxError> {
        if let Some(range) = self.meshes_seen.get(&index.value()) {
            return Ok(range.clone());
        }
        let start = self.primitives.len();
        let all = &item(&self.root.meshes, index, "mesh")?.primitives;
        for primitive in
            all.iter().filter(|p| p.attributes.contains_key(&Valid(Semantic::Positions)))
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

    fn add_skin(&mut self, index: Index<json::Skin>) -> Result<usize, BoxError> {
        let skin = item(&self.root.skins, index, "skin")?;
        Ok(*self.skins_seen.entry(index.value()).or_insert_with(|| {
            self.skins.push(skin);
            self.skins.len() - 1
        }))
    }
}

fn parentless(root: &Root) -> Vec<Index<json::Node>> {
    let mut tops: Vec<_> = (0..root.nodes.len() as u32).map(|i| Some(Index::new(i))).collect();
    for child in root.nodes.iter().flat_map(|node| node.children.iter().flatten()) {
        tops.get_mut(child.value()).map(Option::take);
    }
    tops.into_iter().flatten().collect()
}

fn local_transform(node: &json::Node) -> Mat4 {
    let by_parts = || transform(node.translation, node.rotation.map(|turn| turn.0), node.scale);
    node.matrix.as_ref().map_or_else(by_parts, Mat4::from_cols_array)
}

/// Of a node or an instance, either of which may leave out any part.
pub(super) fn transform(
    translation: Option<[f32; 3]>,
    rotation: Option<[f32; 4]>,
    scale: Option<[f32; 3]>,
) -> Mat4 {
    let rotation = rotation.and_then(|turn| glam::Vec4::from(turn).try_normalize());
    Mat4::from_scale_rotation_translation(
        scale.map_or(Vec3::ONE, Vec3::from),
        rotation.map_or(Quat::IDENTITY, Quat::from_vec4),
        translation.map_or(Vec3::ZERO, Vec3::from),
    )
}
