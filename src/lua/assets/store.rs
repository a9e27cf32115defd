//! Assets that end together, and the objects by which scripts refer to them.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::{Rc, Weak};

use mlua::{
    Error, FromLua, IntoLua, Lua, MetaMethod, Result, UserData, UserDataMethods, UserDataRegistry,
    Value,
};

use super::listing::{Entry, EntryOptions};
use super::loaded::{AssetType, Loaded, Requester, request_file};
use crate::loader::{AssetPath, MemberType};
use crate::lua::binding::Members;
use crate::lua::options::expected;
use crate::lua::suggest::choose;
use crate::{BoxError, Manifest};

pub struct AssetStore {
    /// When they go, for errors: "scene `Cave` exited".
    end: Rc<str>,
    assets: RefCell<Vec<Loaded>>,
    /// The members of manifests and globs that scripts have asked for, by their container's index.
    members: RefCell<HashMap<(usize, AssetPath, &'static str), usize>>,
}

/// What a script has of an asset.
#[derive(Clone)]
pub struct AssetRef {
    store: Weak<AssetStore>,
    index: usize,
    path: AssetPath,
    end: Rc<str>,
}

/// An argument that is an asset.
pub struct LuaAsset(pub Loaded);

struct OneMember<'a>(&'a Manifest);
struct AllMembers<'a>(&'a Manifest);

impl AssetStore {
    pub fn new(end: &str) -> Rc<Self> {
        Rc::new(Self { end: end.into(), assets: RefCell::default(), members: RefCell::default() })
    }

    /// Returns the index of the first.
    pub fn add(&self, more: impl IntoIterator<Item = Loaded>) -> usize {
        let mut assets = self.assets.borrow_mut();
        let first = assets.len();
        assets.extend(more);
        first
    }

    /// A glob becomes a list.
    pub fn to_lua(self: &Rc<Self>, lua: &Lua, index: usize) -> Result<Value> {
        match self.get(index) {
            Loaded::Glob(glob) => self.members_to_lua(lua, index, glob.0.clone()),
            asset => {
                let (store, path) = (Rc::downgrade(self), asset.path().clone());
                AssetRef { store, index, path, end: self.end.clone() }.into_lua(lua)
            }
        }
    }

    fn get(&self, index: usize) -> Loaded {
        let asset = &mut self.assets.borrow_mut()[index];
        // The other types that a script can use change in place.
        if let Loaded::Bytes(bytes) = asset {
            bytes.refresh();
        }
        asset.clone()
    }

    fn member_to_lua(
        self: &Rc<Self>,
        lua: &Lua,
        container: usize,
        member: Loaded,
    ) -> Result<Value> {
        let key = (container, member.path().clone(), member.type_name());
        let index = *self.members.borrow_mut().entry(key).or_insert_with(|| self.add([member]));
        self.to_lua(lua, index)
    }

    fn members_to_lua(
        self: &Rc<Self>,
        lua: &Lua,
        container: usize,
        members: Vec<Loaded>,
    ) -> Result<Value> {
        let values = members.into_iter().map(|member| self.member_to_lua(lua, container, member));
        values.collect::<Result<Vec<_>>>()?.into_lua(lua)
    }
}

impl AssetRef {
    fn store(&self) -> Result<Rc<AssetStore>> {
        let freed = || Error::runtime(format!("{} was freed when {}", self.path, self.end));
        self.store.upgrade().ok_or_else(freed)
    }

    pub fn get(&self) -> Result<Loaded> {
        Ok(self.store()?.get(self.index))
    }

    fn size(&self) -> Result<Option<[u32; 2]>> {
        Ok(match self.get()? {
            Loaded::Texture(texture) => Some(texture.size().as_uvec2().into()),
            Loaded::Image(image) => Some([image.width(), image.height()]),
            _ => None,
        })
    }

    fn manifest(&self) -> Result<crate::Asset<Manifest>> {
        match self.get()? {
            Loaded::Manifest(manifest) => Ok(manifest),
            other => Err(LuaAsset(other).is_not("manifest")),
        }
    }

    fn member(&self, lua: &Lua, path: String) -> Result<Value> {
        let manifest = self.manifest()?;
        let as_type = |member_type| {
            let options = EntryOptions { member_type, ..EntryOptions::default() };
            request_file(&mut OneMember(&manifest), &Entry { path: path.clone(), options })
        };
        let as_any_type = || MemberType::NAMES.iter().find_map(|named| as_type(Some(named.1)).ok());
        let member = as_type(None).or_else(|error| as_any_type().ok_or(error));
        self.store()?.member_to_lua(lua, self.index, member.map_err(Error::external)?)
    }

    fn all_members(&self, lua: &Lua, type_name: &str) -> Result<Value> {
        let member_type = Some(choose("type", type_name, MemberType::NAMES)?);
        let entry = Entry {
            path: String::new(),
            options: EntryOptions { member_type, ..Default::default() },
        };
        let members = request_file(&mut AllMembers(&*self.manifest()?), &entry);
        self.store()?.members_to_lua(lua, self.index, members)
    }
}

impl UserData for AssetRef {
    fn register(registry: &mut UserDataRegistry<Self>) {
        registry.add_meta_method(MetaMethod::ToString, |_, asset, ()| Ok(asset.path.to_string()));
        registry.add_meta_method(MetaMethod::Eq, |_, asset, other: mlua::AnyUserData| {
            let is_same =
                |other: &Self| other.store.ptr_eq(&asset.store) && other.index == asset.index;
            Ok(other.borrow_scoped(is_same).unwrap_or(false))
        });
        Members::register(registry, |members| {
            members.field("path", |_, asset| Ok(asset.get()?.path().to_string()));
            members.field("type", |_, asset| Ok(asset.get()?.type_name()));
            members.field("placeholder", |_, asset| Ok(asset.get()?.is_placeholder()));
            members.field("width", |_, asset| Ok(asset.size()?.map(|[width, _]| width)));
            members.field("height", |_, asset| Ok(asset.size()?.map(|[_, height]| height)));
            members.field("duration", |_, asset| match asset.get()? {
                Loaded::Sound(sound) => Ok(Some(sound.pcm().duration().as_secs_f64())),
                _ => Ok(None),
            });
            members.field("text", |lua, asset| match asset.get()? {
                Loaded::Bytes(bytes) => lua.create_string(&*bytes.text()).map(Some),
                _ => Ok(None),
            });
            members.method("get", |lua, asset, path| asset.member(lua, path));
            members.method("all", |lua, asset, name: String| asset.all_members(lua, &name));
        });
    }
}

impl LuaAsset {
    /// The error for an asset of the wrong type.
    pub fn is_not(&self, wanted: &str) -> Error {
        let (path, got) = (self.0.path(), self.0.type_name());
        let hint = match (got, wanted) {
            ("sound" | "music", "sound" | "music") | ("texture" | "image", "texture" | "sky") => {
                format!("; list it with type = \"{wanted}\"")
            }
            _ => String::new(),
        };
        Error::runtime(format!("{path} is of type \"{got}\", not \"{wanted}\"{hint}"))
    }
}

impl FromLua for AssetRef {
    fn from_lua(value: Value, _: &Lua) -> Result<Self> {
        with_asset(&value, Self::clone)
    }
}

impl FromLua for LuaAsset {
    fn from_lua(value: Value, _: &Lua) -> Result<Self> {
        with_asset(&value, AssetRef::get)?.map(Self)
    }
}

fn with_asset<R>(value: &Value, read: impl FnOnce(&AssetRef) -> R) -> Result<R> {
    let result = value.as_userdata().and_then(|object| object.borrow_scoped(read).ok());
    result.ok_or_else(|| expected("one of the scene's assets", value))
}

impl Requester for OneMember<'_> {
    type Output = std::result::Result<Loaded, BoxError>;

    fn request<T: AssetType>(&mut self, entry: &Entry, _: T::Options) -> Self::Output {
        self.0.get(&entry.path).map(T::wrap)
    }
}

impl Requester for AllMembers<'_> {
    type Output = Vec<Loaded>;

    fn request<T: AssetType>(&mut self, _: &Entry, _: T::Options) -> Vec<Loaded> {
        self.0.all().into_iter().map(T::wrap).collect()
    }
}
