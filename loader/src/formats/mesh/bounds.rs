//! The box around a model.

use glam::{BVec3, Mat4, Vec3};

use super::{Node, Primitive, Topology};

/// The lowest and the highest corner.
type Corners = [Vec3; 2];

const NOTHING: Corners = [Vec3::INFINITY, Vec3::NEG_INFINITY];

pub(super) fn of_triangles(nodes: &[Node], primitives: &[Primitive]) -> Option<Corners> {
    let (mut all, mut own_boxes) = (NOTHING, vec![None; primitives.len()]);
    for node in nodes {
        let world = Mat4::from_cols_array_2d(&node.world);
        for index in node.primitives.clone() {
            let primitive = &primitives[index];
            if primitive.topology != Topology::Triangles || primitive.positions.is_empty() {
                continue;
            }
            let points = || primitive.positions.iter().map(|point| Vec3::from(*point));
            // Most trees of a forest lie inside the box around the others, and need no visit.
            let [min, max] = *own_boxes[index].get_or_insert_with(|| points().fold(NOTHING, grow));
            let corner = |i| Vec3::select(BVec3::new(i & 1 > 0, i & 2 > 0, i & 4 > 0), min, max);
            if (0..8).map(|i| world.transform_point3(corner(i))).fold(all, grow) != all {
                all = points().map(|point| world.transform_point3(point)).fold(all, grow);
            }
        }
    }
    (all != NOTHING).then_some(all)
}

fn grow([min, max]: Corners, point: Vec3) -> Corners {
    [min.min(point), max.max(point)]
}
