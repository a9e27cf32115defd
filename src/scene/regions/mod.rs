//! Parts of a big world, which come and go as the player moves.

mod active;
mod layout;
mod motion;
mod set;
mod stream;

use std::fmt::{self, Debug};
use std::hash::Hash;
use std::rc::Rc;
use std::sync::Arc;

use glam::{IVec2, Vec3};
use greenroom_loader::Error as AssetError;

use super::{Need, Recipe, SceneContext};
pub(crate) use layout::Bounds;
pub use layout::Grid;
use layout::Layout;
use set::RegionSet;
pub(crate) use stream::{RegionMap, Stream, Streams};

/// Parts of a world that load while a viewpoint is near, with no loading screen. Each has a key `K`,
/// from which a recipe makes a `T`.
///
/// ```
/// use greenroom::glam::{IVec2, Vec2};
/// use greenroom::{Asset, Context, Grid, Need, Recipe, Regions, Scene, Texture};
///
/// struct World {
///     tiles: Regions<IVec2, Asset<Texture>>,
/// }
///
/// fn recipe(need: &mut Need) -> Recipe<World> {
///     let tiles = Regions::grid(Grid::xy(Vec2::splat(256.0)), 600.0, |need, cell: &IVec2| {
///         let picture = need.load(format!("map/{}_{}.png", cell.x, cell.y));
///         need.build(|got| Ok(got.take(picture)))
///     });
///     need.build(|_| Ok(World { tiles: tiles? }))
/// }
///
/// impl Scene for World {
///     fn enter(&mut self, cx: &mut Context<Self>) {
///         cx.stream(&self.tiles);
///     }
/// }
/// ```
///
/// Nothing loads until the scene [streams](SceneContext::stream) it and
/// [says where the player is](SceneContext::set_player_position). Dropping it frees all of its regions.
pub struct Regions<K, T>(Rc<RegionSet<K, T>>);

/// What has happened to a region. See [`Regions::take_events`].
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum RegionEvent<K> {
    /// It has been built.
    Ready(K),
    /// One that was ready is out of range, removed, or has given way to the memory budget.
    Left(K),
    /// It can't be built. It is tried again once it has been out of range.
    Failed(K, RegionError),
}

/// How far a region has got.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum RegionState {
    /// No viewpoint is near it, or there is no such region.
    OutOfRange,
    /// It waits for nearer ones.
    Queued,
    /// It waits for room in the [memory budget](crate::Game::memory_budget).
    OverBudget,
    /// Its assets are on their way.
    Loading,
    /// It has been built.
    Ready,
    /// It could not be built.
    Failed,
}

/// Why regions could not be declared, or one could not be built.
#[derive(Clone, thiserror::Error)]
#[non_exhaustive]
pub enum RegionError {
    /// A radius is negative, a grid's cell has no size, or either is not finite.
    #[error("a radius has to be finite and at least 0, and a cell's size finite and above 0")]
    BadSize,
    /// The radius reaches more than 65,536 cells of the grid.
    #[error("the radius reaches more than 65,536 cells; make them larger")]
    TooManyCells,
    /// The place of the region with this key is NaN or infinite.
    #[error("region {0} is at no finite place")]
    BadPlace(String),
    /// There is a region with this key already.
    #[error("there is a region {0} already")]
    DuplicateKey(String),
    /// An asset failed that is required, or whose type has no placeholder.
    #[error("{0}")]
    Asset(AssetError),
    /// The recipe's builder returned an error.
    #[error("{0}")]
    Build(Arc<dyn std::error::Error + Send + Sync>),
}

impl<K: Clone + Eq + Hash + Debug + 'static, T: 'static> Regions<K, T> {
    /// A set with no regions yet. Each will load within `radius` of a viewpoint, in any units.
    ///
    /// The builders run on the main thread during play, so put heavy work in an
    /// [asset type](crate::Load).
    pub fn new(
        radius: f32,
        recipe: impl Fn(&mut Need, &K) -> Recipe<T> + 'static,
    ) -> Result<Self, RegionError> {
        RegionSet::new(Layout::empty(), radius, Box::new(recipe)).map(Self)
    }

    /// Sets the distance at which a region is let go. The default is half as far again as the radius,
    /// so that pacing at the edge reads nothing twice. It is never less than the radius.
    #[must_use]
    pub fn release_radius(self, radius: f32) -> Self {
        self.0.motion().set_release_radius(radius);
        self
    }

    /// Also loads around where each viewpoint will be in `seconds` at its present velocity, up to one
    /// radius ahead. The default is 1.
    #[must_use]
    pub fn look_ahead(self, seconds: f32) -> Self {
        self.0.motion().set_look_ahead(seconds);
        self
    }

    /// Adds a region at a point. In 2D, leave z at 0.
    pub fn add(&self, key: K, place: Vec3) -> Result<(), RegionError> {
        self.add_box(key, [place; 2])
    }

    /// Adds a region between two opposite corners. Distances are to its nearest point.
    pub fn add_box(&self, key: K, corners: [Vec3; 2]) -> Result<(), RegionError> {
        self.0.add(key, corners)
    }

    /// Removes a region that was added, and returns whether there was one.
    pub fn remove(&self, key: &K) -> bool {
        self.0.remove(key)
    }

    /// The region, if it is ready. Keep it for a frame at most, or its memory outlasts the budget.
    pub fn get(&self, key: &K) -> Option<Rc<T>> {
        self.0.active().value(key)
    }

    /// Every region that is ready. Those that stay keep their order.
    pub fn ready(&self) -> Vec<(K, Rc<T>)> {
        self.0.active().values()
    }

    /// How far a region has got.
    pub fn state(&self, key: &K) -> RegionState {
        self.0.state(key)
    }

    /// What has happened since the last call: first the regions that have left, and then the others.
    /// One that came and went in between is not mentioned.
    pub fn take_events(&self) -> Vec<RegionEvent<K>> {
        self.0.take_events()
    }
}

impl<T: 'static> Regions<IVec2, T> {
    /// Like [`new`](Self::new), with a region for each cell of `grid`. A larger grid costs no more.
    pub fn grid(
        grid: Grid,
        radius: f32,
        recipe: impl Fn(&mut Need, &IVec2) -> Recipe<T> + 'static,
    ) -> Result<Self, RegionError> {
        RegionSet::new(Layout::of_grid(grid, radius)?, radius, Box::new(recipe)).map(Self)
    }
}

impl SceneContext {
    /// Has `regions` follow this scene's viewpoints until it exits, also while it is paused. Any scene
    /// that streamed them before lets go.
    pub fn stream<K: Clone + Eq + Hash + Debug + 'static, T: 'static>(
        &self,
        regions: &Regions<K, T>,
    ) {
        regions.0.attach(&self.shared, &self.own);
    }
}

impl<K, T> Debug for Regions<K, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Regions").finish_non_exhaustive()
    }
}

// `unwrap` and `fn main() -> Result` print this form, so it is the readable one.
impl Debug for RegionError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
