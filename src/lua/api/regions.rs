//! `Regions`: the parts of a big world.

use std::cell::OnceCell;
use std::fmt::Debug;
use std::hash::Hash;
use std::rc::{Rc, Weak};

use mlua::{
    Error, FromLua, Function, IntoLua, Lua, Result, Table, UserData, UserDataRegistry, Value,
};

use super::targets::is_valid;
use crate::glam::{IVec2, Vec2};
use crate::lua::Args;
use crate::lua::assets::{AssetStore, ListedAssets, Listing};
use crate::lua::binding::{Call, Members, Namespace};
use crate::lua::instance::Instance;
use crate::lua::options::{Field, Point, fields};
use crate::{Grid, Need, Recipe, RegionError, RegionEvent, RegionState, Regions};

/// What a region is found by: a grid's cell, or any value of the script's.
trait Key: Clone + Eq + Hash + Debug + 'static {
    fn read(lua: &Lua, value: Value) -> Result<Self>;
    fn write(&self, lua: &Lua) -> Result<Value>;
}

struct Region {
    listing: Listing,
    store: Rc<AssetStore>,
    /// `{ key, assets }`, made once.
    table: OnceCell<Table>,
}

/// The scene that made it owns it.
struct RegionSet<K>(Weak<Regions<K, Region>>);

pub fn install(regions: &mut Namespace) -> Result<()> {
    regions.function("new", |call, options: Table| {
        let [assets, radius, release_radius, look_ahead] =
            fields(call.lua, Some(options), ["assets", "radius", "releaseRadius", "lookAhead"])?;
        let regions = Regions::<Args, _>::new(radius.require()?, recipe(call, assets.require()?));
        stream(call, regions, release_radius, look_ahead)
    })?;
    regions.function("grid", |call, options: Table| {
        let keys = [
            "assets",
            "radius",
            "releaseRadius",
            "lookAhead",
            "cellSize",
            "plane",
            "first",
            "last",
        ];
        let [assets, radius, release_radius, look_ahead, cell_size, plane, first, last] =
            fields(call.lua, Some(options), keys)?;
        let planes = [("xy", Grid::xy as fn(Vec2) -> Grid), ("xz", Grid::xz)];
        let grid =
            plane.choice(&planes)?.unwrap_or(Grid::xy)(cell_size.require::<Point>()?.0.truncate());
        let cell = |field: Field, end| {
            field.point().map(|it| it.map_or(end, |it| it.truncate().as_ivec2()))
        };
        let grid = grid.cells(cell(first, IVec2::MIN)?, cell(last, IVec2::MAX)?);
        let regions = Regions::grid(grid, radius.require()?, recipe(call, assets.require()?));
        stream(call, regions, release_radius, look_ahead)
    })?;
    regions.function("areReady", |call, distance| Ok(call.scenes().are_regions_ready(distance)))?;
    regions.function("waitFor", |call, distance| {
        if call.host.admit_request()? {
            is_valid(call, &call.scenes().wait_for_regions(distance));
        }
        Ok(())
    })
}

fn stream<K: Key>(
    call: &Call,
    regions: std::result::Result<Regions<K, Region>, RegionError>,
    release_radius: Field,
    look_ahead: Field,
) -> Result<RegionSet<K>> {
    let regions = release_radius
        .get()?
        .into_iter()
        .fold(regions.map_err(Error::runtime)?, Regions::release_radius);
    let regions = Rc::new(look_ahead.get()?.into_iter().fold(regions, Regions::look_ahead));
    if call.host.admit_request()? {
        call.stream(&regions);
    }
    call.scene.add_regions(regions.clone());
    Ok(RegionSet(Rc::downgrade(&regions)))
}

fn recipe<K: Key>(
    call: &Call,
    assets: Function,
) -> impl Fn(&mut Need, &K) -> Recipe<Region> + use<K> {
    let owner = Rc::downgrade(call.scene);
    move |need, key| {
        let list = |owner: Rc<Instance>| owner.list_with(&assets, |lua| key.write(lua));
        let requested = owner.upgrade().and_then(list).map(|listing| listing.request(need));
        need.build(move |got| {
            let ListedAssets(listing, assets) = requested.ok_or("its `assets` failed")?.take(got);
            let store = AssetStore::new("its region was let go");
            store.add(assets);
            Ok(Region { listing, store, table: OnceCell::new() })
        })
    }
}

impl Region {
    fn to_lua(&self, lua: &Lua, key: &impl Key) -> Result<Table> {
        if let Some(table) = self.table.get() {
            return Ok(table.clone());
        }
        let assets = self.listing.to_lua(lua, &self.store, 0)?;
        let table = lua.create_table_from([("key", key.write(lua)?), ("assets", assets)])?;
        Ok(self.table.get_or_init(|| table).clone())
    }
}

impl<K: Key> RegionSet<K> {
    fn regions(&self, lua: &Lua) -> Result<Rc<Regions<K, Region>>> {
        let ended = || Error::runtime("these regions were freed when their scene exited");
        Call::with(lua, |_| self.0.upgrade().ok_or_else(ended))
    }
}

impl<K: Key> UserData for RegionSet<K> {
    fn register(registry: &mut UserDataRegistry<Self>) {
        Members::register(registry, |members| {
            members.method(
                "add",
                |lua, set, (key, Point(at), to): (Value, Point, Option<Point>)| {
                    let corners = [at, to.map_or(at, |to| to.0)];
                    set.regions(lua)?.add_box(K::read(lua, key)?, corners).map_err(Error::runtime)
                },
            );
            members.method("remove", |lua, set, key| {
                Ok(set.regions(lua)?.remove(&K::read(lua, key)?))
            });
            members.method("get", |lua, set, key| {
                let key = K::read(lua, key)?;
                set.regions(lua)?.get(&key).map(|region| region.to_lua(lua, &key)).transpose()
            });
            members.method("ready", |lua, set, ()| {
                let ready = set.regions(lua)?.ready();
                ready
                    .iter()
                    .map(|(key, region)| region.to_lua(lua, key))
                    .collect::<Result<Vec<_>>>()
            });
            members.method("state", |lua, set, key| {
                Ok(state_name(set.regions(lua)?.state(&K::read(lua, key)?)))
            });
            members.method("takeEvents", |lua, set, ()| {
                let events = set.regions(lua)?.take_events();
                events.into_iter().map(|event| event_to_lua(lua, event)).collect::<Result<Vec<_>>>()
            });
        });
    }
}

fn state_name(state: RegionState) -> &'static str {
    match state {
        RegionState::OutOfRange => "outOfRange",
        RegionState::Queued => "queued",
        RegionState::OverBudget => "overBudget",
        RegionState::Loading => "loading",
        RegionState::Ready => "ready",
        RegionState::Failed => "failed",
    }
}

fn event_to_lua(lua: &Lua, event: RegionEvent<impl Key>) -> Result<Table> {
    let (kind, key, error) = match event {
        RegionEvent::Ready(key) => ("ready", key, None),
        RegionEvent::Left(key) => ("left", key, None),
        RegionEvent::Failed(key, error) => ("failed", key, Some(error.to_string())),
    };
    lua.create_table_from([
        ("kind", kind.into_lua(lua)?),
        ("key", key.write(lua)?),
        ("error", error.into_lua(lua)?),
    ])
}

impl Key for IVec2 {
    fn read(lua: &Lua, value: Value) -> Result<Self> {
        Ok(Point::from_lua(value, lua)?.0.truncate().floor().as_ivec2())
    }

    fn write(&self, lua: &Lua) -> Result<Value> {
        lua.create_table_from([("x", self.x), ("y", self.y)]).map(Value::Table)
    }
}

impl Key for Args {
    fn read(lua: &Lua, value: Value) -> Result<Self> {
        Self::from_lua(value, lua)
    }

    fn write(&self, lua: &Lua) -> Result<Value> {
        self.into_lua(lua)
    }
}
