//! Applies skins and default morph weights to the vertices.

use std::collections::HashSet;
use std::collections::hash_map::{Entry, HashMap};
use std::ops::Range;

use glam::{Mat3, Mat4, Vec3, Vec4};

use super::{MorphTarget, Node, Primitive, Skin};

/// A model's parts as its file has them.
#[derive(Clone, Copy)]
pub(super) struct Rigged<'a> {
    pub nodes: &'a [Node],
    pub primitives: &'a [Primitive],
    pub skins: &'a [Skin],
}

/// Nodes with equal poses can share their vertices.
#[derive(PartialEq, Eq, Hash)]
struct Pose {
    primitives: Range<usize>,
    /// The targets that count, and the bits of their weights.
    morph_weights: Vec<(usize, u32)>,
    /// Skinned vertices are kept in their node's space, so no two nodes share them.
    skinned_node: Option<usize>,
}

impl Rigged<'_> {
    /// The primitives that [`at_rest`](Self::at_rest) will make a deformed copy of, once for each copy.
    pub fn deformed(&self) -> impl Iterator<Item = &Primitive> {
        let deforms = |pose: &Pose| pose.skinned_node.is_some() || !pose.morph_weights.is_empty();
        let poses = (0..self.nodes.len()).map(|index| self.pose(index)).filter(deforms);
        HashSet::<_>::from_iter(poses)
            .into_iter()
            .flat_map(|pose| &self.primitives[pose.primitives])
    }

    /// The first pose of each primitive takes its place, and others follow at the end. It is `None`
    /// for a model without a rig.
    pub fn at_rest(self) -> Option<(Vec<Node>, Vec<Primitive>)> {
        if !self.primitives.iter().any(Primitive::has_rig) {
            return None;
        }
        let mut nodes = self.nodes.to_vec();
        let mut primitives: Vec<_> = self.primitives.iter().map(Primitive::without_rig).collect();
        let (mut places, mut taken) = (HashMap::<Pose, Range<usize>>::new(), HashSet::new());
        for (index, node) in nodes.iter_mut().enumerate() {
            let vacant = match places.entry(self.pose(index)) {
                Entry::Vacant(vacant) => vacant,
                Entry::Occupied(known) => {
                    node.primitives = known.get().clone();
                    continue;
                }
            };
            let joints = vacant.key().skinned_node.map(|_| self.joint_matrices(node));
            let posed = self.primitives[node.primitives.clone()]
                .iter()
                .map(|raw| deform(raw, &vacant.key().morph_weights, joints.as_deref()));
            if taken.insert(node.primitives.clone()) {
                primitives.splice(node.primitives.clone(), posed);
            } else {
                node.primitives = primitives.len()..primitives.len() + posed.len();
                primitives.extend(posed);
            }
            vacant.insert(node.primitives.clone());
        }
        Some((nodes, primitives))
    }

    fn pose(self, index: usize) -> Pose {
        let node = &self.nodes[index];
        let weights = node.morph_weights.iter().enumerate().filter(|(_, weight)| **weight != 0.0);
        Pose {
            primitives: node.primitives.clone(),
            morph_weights: weights.map(|(target, weight)| (target, weight.to_bits())).collect(),
            skinned_node: node.skin.map(|_| index),
        }
    }

    /// From the bind pose to `node`'s space. In glTF the joints alone place a skinned mesh, so the
    /// node's own transform is undone here. One that can't be undone is dropped.
    fn joint_matrices(self, node: &mut Node) -> Vec<Mat4> {
        let world = Mat4::from_cols_array_2d(&node.world);
        let to_node = world.try_inverse().filter(Mat4::is_finite).unwrap_or_else(|| {
            node.world = Mat4::IDENTITY.to_cols_array_2d();
            Mat4::IDENTITY
        });
        let skins = node.skin.iter().map(|skin| &self.skins[*skin]);
        let matrix = |(joint, inverse_bind): (&usize, _)| {
            to_node
                * Mat4::from_cols_array_2d(&self.nodes[*joint].world)
                * Mat4::from_cols_array_2d(inverse_bind)
        };
        skins.flat_map(|skin| skin.joints.iter().zip(&skin.inverse_binds)).map(matrix).collect()
    }
}

fn deform(raw: &Primitive, morph_weights: &[(usize, u32)], joints: Option<&[Mat4]>) -> Primitive {
    let targets: Vec<_> = morph_weights
        .iter()
        .map_while(|(target, bits)| Some((raw.morph_targets.get(*target)?, f32::from_bits(*bits))))
        .collect();
    let joints = joints.filter(|_| !raw.joints().is_empty() && !raw.weights().is_empty());
    if targets.is_empty() && joints.is_none() {
        return raw.without_rig();
    }
    let morphed = |vertex: usize, base: Vec3, deltas: fn(&MorphTarget) -> &[[f32; 3]]| {
        targets.iter().fold(base, |sum, (target, weight)| {
            sum + deltas(target).get(vertex).map_or(Vec3::ZERO, |delta| Vec3::from(*delta) * weight)
        })
    };
    let (mut positions, mut normals, mut tangents) =
        (raw.positions.to_vec(), raw.normals.to_vec(), raw.tangents.to_vec());
    for (vertex, (position, normal)) in positions.iter_mut().zip(&mut normals).enumerate() {
        let skin = joints.map_or(Mat4::IDENTITY, |joints| blend_joints(raw, vertex, joints));
        let moved = skin.transform_point3(morphed(vertex, (*position).into(), |it| &it.positions));
        if moved.is_finite() {
            *position = moved.into();
        }
        let turn = Mat3::from_mat4(skin);
        let for_normals = turn.try_inverse().map_or(turn, |inverse| inverse.transpose());
        let turned = for_normals * morphed(vertex, (*normal).into(), |it| &it.normals);
        *normal = turned.normalize_or((*normal).into()).into();
        if let Some(tangent) = tangents.get_mut(vertex) {
            let along = Vec4::from(*tangent).truncate();
            let turned = turn * morphed(vertex, along, |it| &it.tangents);
            *tangent = turned.normalize_or(along).extend(tangent[3]).into();
        }
    }
    let mut posed = Primitive {
        positions: positions.into(),
        normals: normals.into(),
        tangents: tangents.into(),
        ..raw.without_rig()
    };
    if raw.has_flat_normals {
        posed.set_flat_normals(posed.flat_normals());
    }
    posed
}

/// Weights rarely add up to exactly 1. A vertex with none follows its first joint, as in most viewers.
fn blend_joints(primitive: &Primitive, vertex: usize, joints: &[Mat4]) -> Mat4 {
    let sets = primitive.joint_sets.iter().zip(&primitive.weight_sets);
    let influences =
        sets.flat_map(|(joints, weights)| joints[vertex].into_iter().zip(weights[vertex]));
    let (mut sum, mut total) = (Mat4::ZERO, 0.0);
    for (joint, weight) in influences.filter(|(_, weight)| *weight > 0.0) {
        if let Some(matrix) = joints.get(usize::from(joint)) {
            (sum, total) = (sum + *matrix * weight, total + weight);
        }
    }
    let first = || joints.get(usize::from(primitive.joints()[vertex][0])).copied();
    if total > 0.0 { sum / total } else { first().unwrap_or(Mat4::IDENTITY) }
}
