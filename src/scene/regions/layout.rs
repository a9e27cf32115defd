//! Where the regions are, and which lie near a point.

use std::collections::HashMap;
use std::fmt::Debug;
use std::hash::Hash;

use glam::{IVec2, Vec2, Vec3, Vec3Swizzles, ivec2};
use rstar::RTree;
use rstar::primitives::{GeomWithData, Rectangle};

use super::RegionError;

const MOST_CELLS_IN_RANGE: f32 = 65_536.0;

/// Cells of equal size on a plane, for [`Regions::grid`](crate::Regions::grid). Cell (0, 0) reaches from
/// the origin to the cell's size, and distances ignore the third axis.
#[derive(Debug, Clone, Copy, PartialEq)]
#[must_use]
pub struct Grid {
    cell_size: Vec2,
    is_level: bool,
    first: IVec2,
    last: IVec2,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Bounds {
    pub min: Vec3,
    pub max: Vec3,
}

pub(super) struct Layout<K> {
    grid: Option<Cells<K>>,
    added: HashMap<K, Bounds>,
    index: RTree<Indexed<K>>,
}

/// A grid, in a layout whose keys are its cells.
struct Cells<K> {
    grid: Grid,
    key_of: fn(IVec2) -> K,
    cell_of: fn(&K) -> IVec2,
}

type Indexed<K> = GeomWithData<Rectangle<[f64; 3]>, K>;

impl Grid {
    /// An endless grid over x and y, as in a 2D game.
    pub fn xy(cell_size: Vec2) -> Self {
        Self { cell_size, is_level: false, first: IVec2::MIN, last: IVec2::MAX }
    }

    /// An endless grid over x and z, as on the ground of a 3D game.
    pub fn xz(cell_size: Vec2) -> Self {
        Self { is_level: true, ..Self::xy(cell_size) }
    }

    /// Has only the cells from `first` to `last`, both included.
    pub fn cells(self, first: IVec2, last: IVec2) -> Self {
        Self { first, last, ..self }
    }

    fn bounds(&self, cell: IVec2) -> Bounds {
        let min = cell.as_vec2() * self.cell_size;
        let place = |corner: Vec2, third| match self.is_level {
            true => corner.extend(third).xzy(),
            false => corner.extend(third),
        };
        Bounds {
            min: place(min, f32::NEG_INFINITY),
            max: place(min + self.cell_size, f32::INFINITY),
        }
    }

    /// Those in the square around a circle.
    fn cells_around(&self, point: Vec3, radius: f32) -> impl Iterator<Item = IVec2> + use<> {
        let point = if self.is_level { point.xz() } else { point.xy() };
        let cell_at = |point: Vec2| (point / self.cell_size).floor().as_ivec2();
        let first = cell_at(point - radius).max(self.first);
        let last = cell_at(point + radius).min(self.last);
        cells_between(first, last)
    }
}

fn cells_between(first: IVec2, last: IVec2) -> impl Iterator<Item = IVec2> {
    (first.y..=last.y).flat_map(move |y| (first.x..=last.x).map(move |x| ivec2(x, y)))
}

impl Bounds {
    pub fn distance(&self, point: Vec3) -> f32 {
        point.max(self.min).min(self.max).distance(point)
    }

    /// The tree sorts by volume, so a flat or pointlike region is given some.
    fn indexed<K>(&self, key: K) -> Indexed<K> {
        let [min, max] = [self.min.as_dvec3() - 0.5, self.max.as_dvec3() + 0.5];
        GeomWithData::new(Rectangle::from_corners(min.into(), max.into()), key)
    }
}

impl Layout<IVec2> {
    pub fn of_grid(grid: Grid, radius: f32) -> Result<Self, RegionError> {
        if !(grid.cell_size.is_finite() && grid.cell_size.min_element() > 0.0 && radius.is_finite())
        {
            return Err(RegionError::BadSize);
        }
        let sides = (grid.last.as_vec2() - grid.first.as_vec2() + 1.0).max(Vec2::ZERO);
        if (2.0 * radius.max(0.0) / grid.cell_size + 1.0).min(sides).element_product()
            > MOST_CELLS_IN_RANGE
        {
            return Err(RegionError::TooManyCells);
        }
        Ok(Self {
            grid: Some(Cells { grid, key_of: |cell| cell, cell_of: |key| *key }),
            ..Self::empty()
        })
    }
}

impl<K: Clone + Eq + Hash + Debug> Layout<K> {
    pub fn empty() -> Self {
        Self { grid: None, added: HashMap::new(), index: RTree::new() }
    }

    pub fn add(&mut self, key: K, [a, b]: [Vec3; 2]) -> Result<(), RegionError> {
        let is_cell = |Cells { grid, cell_of, .. }: &Cells<K>| {
            cell_of(&key).cmpge(grid.first).all() && cell_of(&key).cmple(grid.last).all()
        };
        if !(a.is_finite() && b.is_finite()) {
            return Err(RegionError::BadPlace(format!("{key:?}")));
        }
        if self.added.contains_key(&key) || self.grid.as_ref().is_some_and(is_cell) {
            return Err(RegionError::DuplicateKey(format!("{key:?}")));
        }
        let bounds = Bounds { min: a.min(b), max: a.max(b) };
        self.index.insert(bounds.indexed(key.clone()));
        self.added.insert(key, bounds);
        Ok(())
    }

    pub fn remove(&mut self, key: &K) -> bool {
        let bounds = self.added.remove(key);
        bounds.and_then(|bounds| self.index.remove(&bounds.indexed(key.clone()))).is_some()
    }

    /// Without the cells of a grid that has no end.
    #[cfg(all(feature = "tools", not(target_family = "wasm")))]
    pub fn keys(&self) -> Vec<K> {
        let has_ends =
            |grid: &Grid| grid.first.min_element() > i32::MIN && grid.last.max_element() < i32::MAX;
        let cells = self.grid.iter().filter(|cells| has_ends(&cells.grid));
        let cells = cells
            .flat_map(|cells| cells_between(cells.grid.first, cells.grid.last).map(cells.key_of));
        cells.chain(self.index.iter().map(|found| found.data.clone())).collect()
    }

    pub fn near(&self, point: Vec3, radius: f32) -> impl Iterator<Item = (K, Bounds)> {
        let cells = self.grid.iter().flat_map(move |Cells { grid, key_of, .. }| {
            grid.cells_around(point, radius).map(|cell| (key_of(cell), grid.bounds(cell)))
        });
        let added =
            self.index.locate_within_distance(point.as_dvec3().into(), f64::from(radius).powi(2));
        let added = added.map(|found| (found.data.clone(), self.added[&found.data]));
        cells.chain(added).filter(move |(_, bounds)| bounds.distance(point) <= radius)
    }
}
