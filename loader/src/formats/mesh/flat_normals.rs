//! Gives each triangle its own normal, which glTF asks for where a file has none.

use glam::Vec3;

use super::{Primitive, Topology};
use crate::cache::Array;

/// Normals that are this close, as on the two halves of a flat quad, count as one.
const SAME_DIRECTION: f32 = 1e-4;

/// The file's vertices keep their places. One that is on a crease is copied to the end.
pub(super) struct FlatNormals {
    normals: Vec<[f32; 3]>,
    indices: Vec<u32>,
    /// The vertex that each new one is a copy of.
    originals: Vec<u32>,
}

impl FlatNormals {
    pub fn copies(&self) -> usize {
        self.originals.len()
    }
}

impl Primitive {
    pub(super) fn flat_normals(&self) -> FlatNormals {
        let count = self.positions.len();
        let (mut normals, mut originals) = (vec![Vec3::ZERO; count], Vec::new());
        let mut latest_copies: Vec<u32> = (0..count as u32).collect();
        let mut indices = self.indices.to_vec();
        let triangles =
            if self.topology == Topology::Triangles { indices.as_chunks_mut().0 } else { &mut [] };
        for corners in triangles {
            let [a, b, c] = corners.map(|index| Vec3::from(self.positions[index as usize]));
            let Some(normal) = (b - a).as_dvec3().cross((c - a).as_dvec3()).try_normalize() else {
                continue;
            };
            let normal = normal.as_vec3();
            for corner in corners {
                let original = *corner as usize;
                if normals[original] == Vec3::ZERO {
                    normals[original] = normal;
                }
                let fits = |at: &u32| normals[*at as usize].abs_diff_eq(normal, SAME_DIRECTION);
                *corner = [*corner, latest_copies[original]].into_iter().find(fits).unwrap_or_else(
                    || {
                        originals.push(*corner);
                        latest_copies[original] = normals.len() as u32;
                        normals.push(normal);
                        latest_copies[original]
                    },
                );
            }
        }
        let normals = normals.into_iter().map(|normal| normal.normalize_or(Vec3::Y).into());
        FlatNormals { normals: normals.collect(), indices, originals }
    }

    /// Tangents belong to the normals that they were made for, so they are dropped.
    pub(super) fn set_flat_normals(&mut self, flat: FlatNormals) {
        let FlatNormals { normals, indices, originals } = flat;
        (self.normals, self.indices) = (normals.into(), indices.into());
        (self.tangents, self.has_flat_normals) = (Array::default(), true);
        for target in &mut self.morph_targets {
            (target.normals, target.tangents) = (Vec::new(), Vec::new());
        }
        if originals.is_empty() {
            return;
        }
        self.positions = with_copies(&self.positions, &originals);
        for target in &mut self.morph_targets {
            target.positions = with_copies(&target.positions, &originals);
        }
        self.colors = with_copies(&self.colors, &originals);
        self.uv_sets.iter_mut().for_each(|set| *set = with_copies(set, &originals));
        self.joint_sets.iter_mut().for_each(|set| *set = with_copies(set, &originals));
        self.weight_sets.iter_mut().for_each(|set| *set = with_copies(set, &originals));
    }
}

/// An attribute that has no values stays so.
fn with_copies<T: Copy, List: FromIterator<T>>(values: &[T], originals: &[u32]) -> List {
    let originals = if values.is_empty() { &[] } else { originals };
    values.iter().copied().chain(originals.iter().map(|index| values[*index as usize])).collect()
}
