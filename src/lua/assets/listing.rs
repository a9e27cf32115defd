//! Reads a script's `assets`.

use std::rc::Rc;

use mlua::{Error, FromLua, Lua, Result, Table, Value};

use super::loaded::{AssetType, Loaded, Requester, request};
use super::store::AssetStore;
use crate::loader::MemberType;
use crate::lua::Args;
use crate::lua::binding::place_of_call;
use crate::lua::error::describe;
use crate::lua::host::Host;
use crate::lua::options::{expected, fields};
use crate::lua::suggest::nearest;
use crate::{Got, ImageOptions, Need};

/// One path or glob, with a manifest's keys.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Entry {
    pub path: String,
    pub options: EntryOptions,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct EntryOptions {
    pub member_type: Option<MemberType>,
    pub picture: ImageOptions,
    pub is_required: bool,
    pub allows_empty: bool,
}

#[derive(Clone, Default, PartialEq)]
pub struct Listing {
    shape: Shape,
    entries: Vec<Entry>,
}

/// Where each entry goes in `self.assets`.
#[derive(Clone, PartialEq)]
enum Shape {
    /// Its index.
    Entry(usize),
    Table(Vec<(Args, Shape)>),
}

type Wanted = Box<dyn FnOnce(&Got) -> Loaded>;

/// A listing whose assets a recipe has asked for.
pub struct RequestedAssets(Listing, Vec<Wanted>);

/// A listing with an asset for each entry.
pub struct ListedAssets(pub Listing, pub Vec<Loaded>);

impl Entry {
    pub fn is_glob(&self) -> bool {
        self.path.contains(['*', '?'])
    }
}

impl FromLua for Entry {
    fn from_lua(value: Value, lua: &Lua) -> Result<Self> {
        let table = match value {
            Value::String(path) => {
                return Ok(Self { path: path.to_string_lossy(), options: EntryOptions::default() });
            }
            Value::Table(table) => table,
            other => return Err(expected("a path, or a table with a `path`", &other)),
        };
        let [path, member_type, srgb, mips, required, allow_empty] =
            fields(lua, Some(table), ["path", "type", "srgb", "mips", "required", "allow_empty"])?;
        let picture = srgb.flag()?.into_iter().fold(ImageOptions::new(), ImageOptions::srgb);
        let options = EntryOptions {
            member_type: member_type.choice(MemberType::NAMES)?,
            picture: mips.flag()?.into_iter().fold(picture, ImageOptions::mips),
            is_required: required.or_false()?,
            allows_empty: allow_empty.or_false()?,
        };
        Ok(Self { path: path.require()?, options })
    }
}

impl Listing {
    /// `assets` is nil, one path, or a table of entries and of lists of entries.
    pub fn parse(lua: &Lua, assets: Value) -> Result<Self> {
        let mut listing = Self::default();
        listing.shape = match assets {
            Value::Nil => Shape::default(),
            Value::Table(table) => listing.add_table(lua, &table, "assets", true)?,
            other => listing.add_entry(lua, other, "assets")?,
        };
        Ok(listing)
    }

    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    pub fn request(self, need: &mut Need) -> RequestedAssets {
        let wanted = self.entries.iter().map(|entry| request(need, entry)).collect();
        RequestedAssets(self, wanted)
    }

    /// The value of `self.assets`, where entry 0 is at index `first` of `store`.
    pub fn to_lua(&self, lua: &Lua, store: &Rc<AssetStore>, first: usize) -> Result<Value> {
        let value = self.shape.to_lua(lua, store, first)?;
        if let (Shape::Table(_), Value::Table(table)) = (&self.shape, &value) {
            let metatable =
                lua.create_table_from([("__index", lua.create_function(warn_of_typo)?)])?;
            table.set_metatable(Some(metatable))?;
        }
        Ok(value)
    }

    fn add_table(
        &mut self,
        lua: &Lua,
        table: &Table,
        name: &str,
        has_lists: bool,
    ) -> Result<Shape> {
        let mut pairs = table.pairs::<Args, Value>().collect::<Result<Vec<_>>>()?;
        // Lua's own order differs from run to run.
        pairs.sort_by(|a, b| a.0.cmp(&b.0));
        let is_list = |table: &Table| table.pairs::<Value, Value>().count() == table.raw_len();
        let add = |(key, value)| {
            let name = format!("{name}[{key:?}]");
            let shape = match value {
                Value::Table(list) if has_lists && is_list(&list) => {
                    self.add_table(lua, &list, &name, false)
                }
                entry => self.add_entry(lua, entry, &name),
            };
            Ok((key, shape?))
        };
        pairs.into_iter().map(add).collect::<Result<_>>().map(Shape::Table)
    }

    fn add_entry(&mut self, lua: &Lua, value: Value, name: &str) -> Result<Shape> {
        let lacks_path = value
            .as_table()
            .is_some_and(|table| table.raw_get("path").is_ok_and(|it: Value| it.is_nil()));
        let hint = if lacks_path {
            " (a table in `assets` is a list, or an entry with a `path`)"
        } else {
            ""
        };
        let named = |error| Error::runtime(format!("{name}: {}{hint}", describe(&error).0));
        self.entries.push(Entry::from_lua(value, lua).map_err(named)?);
        Ok(Shape::Entry(self.entries.len() - 1))
    }
}

/// A missing key is nil, since a scene's assets can depend on its arguments.
fn warn_of_typo(lua: &Lua, (assets, key): (Table, Value)) -> Result<()> {
    let Some(key) = key.as_string().map(|key| key.to_string_lossy()) else { return Ok(()) };
    let known = Vec::from_iter(assets.pairs::<String, Value>().flatten().map(|(key, _)| key));
    if let Some(meant) = nearest(&key, known.iter().map(String::as_str)) {
        let place = place_of_call(lua);
        Host::of(lua)?.warn(format!("{place}the assets have no `{key}`; did you mean `{meant}`?"));
    }
    Ok(())
}

impl Shape {
    fn to_lua(&self, lua: &Lua, store: &Rc<AssetStore>, first: usize) -> Result<Value> {
        match self {
            Self::Entry(index) => store.to_lua(lua, first + index),
            Self::Table(shapes) => {
                let table = lua.create_table()?;
                for (key, shape) in shapes {
                    table.raw_set(key, shape.to_lua(lua, store, first)?)?;
                }
                Ok(Value::Table(table))
            }
        }
    }
}

impl Default for Shape {
    fn default() -> Self {
        Self::Table(Vec::new())
    }
}

impl RequestedAssets {
    pub fn take(self, got: &Got) -> ListedAssets {
        ListedAssets(self.0, self.1.into_iter().map(|take| take(got)).collect())
    }
}

impl Requester for Need<'_> {
    type Output = Wanted;

    fn request<T: AssetType>(&mut self, entry: &Entry, options: T::Options) -> Self::Output {
        let want = self.load_with::<T>(&entry.path, options);
        let want = if entry.options.is_required { want.required() } else { want };
        Box::new(|got| T::wrap(got.take(want)))
    }
}
