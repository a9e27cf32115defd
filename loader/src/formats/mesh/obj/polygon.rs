//! Cuts a face into triangles.

use earcut::Earcut;
use glam::DVec3;

use crate::BoxError;

/// An outline that crosses itself takes time by the square of its corners or worse, and can't be cancelled.
const MOST_CONCAVE_CORNERS: usize = 10_000;

/// The share of a convex face that the rounding of its coordinates can turn over.
const ROUNDING: f64 = 1e-6;

/// The face in hand. Its lists are used again for the next.
#[derive(Default)]
pub(super) struct Polygon {
    points: Vec<DVec3>,
    normal: DVec3,
    earcut: Earcut<f64>,
    triangles: Vec<u32>,
}

impl Polygon {
    pub fn set(&mut self, points: impl Iterator<Item = [f32; 3]>) {
        self.points.clear();
        self.points.extend(points.map(|point| DVec3::from(point.map(f64::from))));
        self.normal = self.fan_areas().sum::<DVec3>().normalize_or_zero();
    }

    /// Zero for a face of no area.
    pub fn normal(&self) -> DVec3 {
        self.normal
    }

    /// Between the two edges that meet at `corner`.
    pub fn angle_at(&self, corner: usize) -> f64 {
        let edge = |step| self.points[(corner + step) % self.points.len()] - self.points[corner];
        let (ahead, back) = (edge(1), edge(self.points.len() - 1));
        ahead.cross(back).length().atan2(ahead.dot(back))
    }

    /// Three corners for each triangle, wound as the face is.
    pub fn triangulate(&mut self) -> Result<&[u32], BoxError> {
        let count = self.points.len();
        self.triangles.clear();
        // A fan covers the face unless some of its triangles are turned over.
        let areas = self.fan_areas().map(|area| area.dot(self.normal));
        let (whole, over) =
            areas.fold((0.0, 0.0), |(whole, over), area| (whole + area, over - area.min(0.0)));
        if over <= whole * ROUNDING {
            self.triangles.extend((2..count as u32).flat_map(|last| [0, last - 1, last]));
            return Ok(&self.triangles);
        }
        if count > MOST_CONCAVE_CORNERS {
            return Err(format!(
                "a concave face of {count} corners is over the limit of {MOST_CONCAVE_CORNERS}; \
                 export the model with triangles"
            )
            .into());
        }
        let (right, up) = self.normal.any_orthonormal_pair();
        let offsets = self.points.iter().map(|point| point - self.points[0]);
        let flat = offsets.map(|offset| [offset.dot(right), offset.dot(up)]);
        // It winds anticlockwise, which is the way round this normal.
        self.earcut.earcut(flat, &[], &mut self.triangles);
        Ok(&self.triangles)
    }

    /// Of the triangles from the first corner to each edge, as vectors along their normals.
    fn fan_areas(&self) -> impl Iterator<Item = DVec3> {
        let area = |edge: &[DVec3]| (edge[0] - self.points[0]).cross(edge[1] - self.points[0]);
        self.points.windows(2).skip(1).map(area)
    }
}
