//! From a script's scene and arguments to a [`Target`].

use std::collections::HashMap;

use mlua::{FromLua, Lua, Result, Value};

use crate::lua::Args;
use crate::lua::binding::Call;
use crate::lua::options::expected;
use crate::lua::suggest::did_you_mean;
use crate::{SceneError, SceneId, Target, Ticket};

/// Converts the arguments of a Rust scene.
pub type ToTarget = Box<dyn Fn(&Lua, Value) -> Result<Target>>;

pub struct Targets(HashMap<String, ToTarget>);

/// An argument that is a scene's name or id.
pub enum SceneRef {
    Name(String),
    Id(i64),
}

impl Targets {
    pub fn new(typed_scenes: HashMap<String, ToTarget>) -> Self {
        Self(typed_scenes)
    }

    pub fn get(&self, lua: &Lua, name: &str, args: Value) -> Result<Target> {
        match self.0.get(name) {
            Some(convert) => convert(lua, args),
            None if args.is_nil() => Ok(name.into()),
            None => Ok(Target::from(name).with_args(Args::from_lua(args, lua)?)),
        }
    }
}

impl SceneRef {
    /// Its name, or nothing and a warning where no such scene is registered.
    pub fn resolve(self, call: &Call) -> Option<String> {
        let registry = call.registry();
        let problem = match self {
            Self::Name(name) if registry.contains(&name) => return Some(name),
            Self::Name(name) => {
                let hint = did_you_mean(&name, registry.names().iter().map(String::as_str));
                format!("there is no scene `{name}`{hint}")
            }
            Self::Id(id) => match id.try_into().ok().and_then(|id| registry.name_of(SceneId(id))) {
                Some(name) => return Some(name),
                None => format!("there is no scene with id {id}"),
            },
        };
        call.warn(&problem);
        None
    }

    /// Like [`resolve`](Self::resolve), and also knows a live scene that is no longer registered.
    pub fn resolve_live(self, call: &Call) -> Option<String> {
        match self {
            Self::Name(name) if call.scenes().is_live(&name) => Some(name),
            other => other.resolve(call),
        }
    }
}

impl FromLua for SceneRef {
    fn from_lua(value: Value, lua: &Lua) -> Result<Self> {
        match value {
            Value::String(name) => Ok(Self::Name(name.to_string_lossy())),
            Value::Integer(_) | Value::Number(_) => i64::from_lua(value, lua).map(Self::Id),
            other => Err(expected("a scene's name or id", &other)),
        }
    }
}

/// Whether the request's target was valid. One that a load has refused was, and gets a warning.
pub fn is_valid(call: &Call, ticket: &Ticket) -> bool {
    match ticket.result() {
        Some(Err(error @ SceneError::Busy(_))) => {
            call.warn(&format!("this change was {error}"));
            true
        }
        result => !matches!(result, Some(Err(_))),
    }
}
