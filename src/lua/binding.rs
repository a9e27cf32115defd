//! Puts Rust functions in Lua's global tables and objects, with suggestions for misspelt names.

use std::collections::BTreeMap;
use std::ops::Deref;
use std::rc::Rc;

use mlua::{
    Error, FromLua, FromLuaMulti, Function, IntoLua, IntoLuaMulti, Lua, MetaMethod, MultiValue,
    Result, Table, UserDataFields, UserDataMethods, UserDataRegistry, Value,
};

use super::error::naming_function;
use super::host::Host;
use super::instance::Instance;
use super::script::Script;
use super::suggest::{nearest, unknown};
use crate::Context;

/// A script's call of one of our functions. It derefs to the context of the calling scene.
pub struct Call<'a> {
    pub lua: &'a Lua,
    pub host: &'a Rc<Host>,
    /// Outside any scene, the game's own instance.
    pub scene: &'a Rc<Instance>,
    cx: &'a Context<Script>,
}

/// A global table such as `SceneManager`, while it is put together.
pub struct Namespace<'a> {
    lua: &'a Lua,
    name: &'static str,
    table: Table,
    properties: BTreeMap<String, Property>,
}

struct Property {
    get: Function,
    set: Option<Function>,
}

/// The fields and methods of a type of object, while they are put together.
pub struct Members<'a, T> {
    registry: &'a mut UserDataRegistry<T>,
    names: Vec<&'static str>,
}

impl Call<'_> {
    /// For a function that only asks, and so also works while assets are listed.
    pub fn query<R>(lua: &Lua, act: impl FnOnce(&Call) -> Result<R>) -> Result<R> {
        let host = &Host::of(lua)?;
        let scene = &host.caller().or_else(|| host.game()).ok_or_else(Host::ended)?;
        scene.with_context(|cx| act(&Call { lua, host, scene, cx })).ok_or_else(Host::ended)?
    }

    pub fn with<R>(lua: &Lua, act: impl FnOnce(&Call) -> Result<R>) -> Result<R> {
        Self::query(lua, |call| match call.host.caller() {
            Some(_) => act(call),
            None => Err(Error::runtime("an `assets` function may only list assets")),
        })
    }

    /// Whether the caller is `main.lua`, or a task that this has started.
    pub fn is_outside_scenes(&self) -> bool {
        self.host.game().is_some_and(|game| Rc::ptr_eq(&game, self.scene))
    }

    /// Logs `message` after the script's file and line, but not again for each frame.
    pub fn warn(&self, message: &str) {
        self.host.warn(format!("{}{message}", place_of_call(self.lua)));
    }
}

impl Deref for Call<'_> {
    type Target = Context<Script>;

    fn deref(&self) -> &Context<Script> {
        self.cx
    }
}

/// The start of a message, such as `main.lua:12: `.
pub fn place_of_call(lua: &Lua) -> String {
    let place = |level| {
        lua.inspect_stack(level, |frame| {
            let file = frame.source().source?.strip_prefix('@')?.to_owned();
            Some(format!("{file}:{}: ", frame.current_line()?))
        })
    };
    (1..).map_while(place).flatten().next().unwrap_or_default()
}

impl<'a> Namespace<'a> {
    /// Sets the global `name` to a table that `fill` has added to.
    pub fn install(
        lua: &'a Lua,
        name: &'static str,
        fill: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let mut namespace =
            Self { lua, name, table: lua.create_table()?, properties: BTreeMap::new() };
        fill(&mut namespace)?;
        let Self { table, properties, .. } = namespace;
        table.set_metatable(Some(metatable(lua, name, &table, properties)?))?;
        lua.globals().raw_set(name, table)
    }

    pub fn function<A: FromLuaMulti, R: IntoLuaMulti>(
        &mut self,
        name: &str,
        act: impl Fn(&Call, A) -> Result<R> + 'static,
    ) -> Result<()> {
        let function = move |lua: &Lua, args| Call::with(lua, |call| act(call, args));
        self.insert_checked(name, self.lua.create_function(function)?)
    }

    /// See [`Call::query`].
    pub fn query<A: FromLuaMulti, R: IntoLuaMulti>(
        &mut self,
        name: &str,
        act: impl Fn(&Call, A) -> Result<R> + 'static,
    ) -> Result<()> {
        let function = move |lua: &Lua, args| Call::query(lua, |call| act(call, args));
        self.insert_checked(name, self.lua.create_function(function)?)
    }

    pub fn insert(&mut self, name: &str, function: Function) -> Result<()> {
        self.table.raw_set(name, function)
    }

    /// Has a wrong call's error name the function.
    fn insert_checked(&mut self, name: &str, function: Function) -> Result<()> {
        let (table, full_name) = (self.table.clone(), format!("{}.{name}", self.name));
        let checked = move |_: &Lua, args: MultiValue| {
            if args.front().and_then(Value::as_table) == Some(&table) {
                return Err(Error::runtime(format!("write a dot in `{full_name}`, not a colon")));
            }
            function.call::<MultiValue>(args).map_err(|error| naming_function(error, &full_name))
        };
        self.insert(name, self.lua.create_function(checked)?)
    }

    pub fn property<T: IntoLua>(
        &mut self,
        name: &str,
        get: impl Fn(&Call) -> T + 'static,
    ) -> Result<()> {
        let get =
            self.lua.create_function(move |lua, ()| Call::query(lua, |call| Ok(get(call))))?;
        self.properties.insert(name.into(), Property { get, set: None });
        Ok(())
    }

    /// A property that can also be written.
    pub fn setting<T: IntoLua + FromLua>(
        &mut self,
        name: &str,
        get: impl Fn(&Call) -> T + 'static,
        set: impl Fn(&Call, T) + 'static,
    ) -> Result<()> {
        self.property(name, get)?;
        let set = self.lua.create_function(move |lua, value: Value| {
            Call::with(lua, |call| T::from_lua(value, lua).map(|value| set(call, value)))
        })?;
        self.properties.entry(name.into()).and_modify(|property| property.set = Some(set));
        Ok(())
    }
}

/// Gives a namespace its properties. Any other key is nil, unless it looks like a typo.
fn metatable(
    lua: &Lua,
    name: &'static str,
    functions: &Table,
    properties: BTreeMap<String, Property>,
) -> Result<Table> {
    let names = functions.pairs::<String, Value>().map(|pair| Ok(pair?.0));
    let names = names.chain(properties.keys().cloned().map(Ok)).collect::<Result<Vec<_>>>()?;
    let properties = Rc::new(properties);
    let (known, fixed) = (properties.clone(), properties.clone());
    let find = Rc::new(move |key: &Value| {
        let Some(key) = key.as_string().map(|key| key.to_string_lossy()) else { return Ok(None) };
        if let Some(property) = known.get(&key) {
            return Ok(Some((property.get.clone(), property.set.clone())));
        }
        match nearest(&key, names.iter().map(String::as_str)) {
            Some(meant) => {
                Err(Error::runtime(format!("{name} has no `{key}`; did you mean `{meant}`?")))
            }
            None => Ok(None),
        }
    });
    let find_too = find.clone();
    let index = move |_: &Lua, (_, key): (Value, Value)| {
        find(&key)?.map_or(Ok(Value::Nil), |(get, _)| get.call(()))
    };
    let new_index = move |lua: &Lua, (table, key, value): (Table, Value, Value)| {
        // A script may add functions of its own.
        if value.is_function() && key.to_string().is_ok_and(|key| !fixed.contains_key(&key)) {
            return table.raw_set(key, value);
        }
        match find_too(&key)? {
            Some((_, Some(set))) => set.call(value),
            Some(_) => Err(Error::runtime(format!("{name}.{} is read only", key.to_string()?))),
            None => {
                let (place, typed) = (place_of_call(lua), key.to_string()?);
                Host::of(lua)?.warn(format!("{place}{name} has no setting `{typed}`"));
                table.raw_set(key, value)
            }
        }
    };
    let next: Function = lua.globals().raw_get("next")?;
    let pairs = move |lua: &Lua, table: Table| {
        let all = lua.create_table()?;
        table.for_each(|key: Value, value: Value| all.raw_set(key, value))?;
        for (key, property) in properties.iter() {
            all.raw_set(key.as_str(), property.get.call::<Value>(())?)?;
        }
        Ok((next.clone(), all))
    };
    lua.create_table_from([
        ("__index", lua.create_function(index)?),
        ("__newindex", lua.create_function(new_index)?),
        ("__pairs", lua.create_function(pairs)?),
    ])
}

impl<'a, T: 'static> Members<'a, T> {
    /// Gives the type the members that `fill` adds. Any other is an error.
    pub fn register(registry: &'a mut UserDataRegistry<T>, fill: impl FnOnce(&mut Self)) {
        let mut members = Self { registry, names: Vec::new() };
        fill(&mut members);
        let Self { registry, names } = members;
        registry.add_meta_method(MetaMethod::Index, move |_, _, key: Value| -> Result<()> {
            Err(unknown("field", &key.to_string()?, &names))
        });
    }

    pub fn field<R: IntoLua>(
        &mut self,
        name: &'static str,
        get: impl Fn(&Lua, &T) -> Result<R> + 'static,
    ) {
        self.names.push(name);
        self.registry.add_field_method_get(name, get);
    }

    pub fn method<A: FromLuaMulti, R: IntoLuaMulti>(
        &mut self,
        name: &'static str,
        act: impl Fn(&Lua, &T, A) -> Result<R> + 'static,
    ) {
        self.names.push(name);
        self.registry.add_method(name, act);
    }
}
