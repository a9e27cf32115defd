//! The box around a model.

use glam::{BVec3, Mat3, Mat4, Vec3};

use super::{Node, Primitive, Topology};

/// The lowest and the highest corner.
type Corners = [Vec3; 2];

const NOTHING: Corners = [Vec3::INFINITY, Vec3::NEG_INFINITY];

/// What is known of a primitive, which spares most of its instances a visit to every vertex.
#[derive(Clone, Copy)]
struct Measured {
    own: Corners,
    /// The last rotation and scale that it was measured under, and its box then.
    turned: (Mat3, Corners),
}

pub(super) fn of_triangles(nodes: &[Node], primitives: &[Primitive]) -> Option<Corners> {
    let (mut all, mut measured) = (NOTHING, vec![None; primitives.len()]);
    for node in nodes {
        let world = Mat4::from_cols_array_2d(&node.world);
        let (turn, place) = (Mat3::from_mat4(world), world.w_axis.truncate());
        for index in node.primitives.clone() {
            let primitive = &primitives[index];
            if primitive.topology != Topology::Triangles || primitive.positions.is_empty() {
                continue;
            }
            let points = || primitive.positions.iter().map(|point| Vec3::from(*point));
            let Measured { own: [min, max], turned } = measured[index].get_or_insert_with(|| {
                let own = points().fold(NOTHING, grow);
                Measured { own, turned: (Mat3::IDENTITY, own) }
            });
            if turned.0 != turn {
                // Most trees of a forest lie inside the box around the others.
                let corner =
                    |i| Vec3::select(BVec3::new(i & 1 > 0, i & 2 > 0, i & 4 > 0), *min, *max);
                if (0..8).map(|i| turn * corner(i) + place).fold(all, grow) == all {
                    continue;
                }
                *turned = (turn, points().map(|point| turn * point).fold(NOTHING, grow));
            }
            all = turned.1.map(|corner| corner + place).into_iter().fold(all, grow);
        }
    }
    (all != NOTHING).then_some(all)
}

fn grow([min, max]: Corners, point: Vec3) -> Corners {
    [min.min(point), max.max(point)]
}
