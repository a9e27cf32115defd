//! `Engine`, `print` and `require`.

use mlua::{Lua, MultiValue, Result};

use crate::lua::binding::Namespace;
use crate::lua::host::{Host, Mode};

pub fn install_globals(lua: &Lua, print: Box<dyn Fn(&str)>) -> Result<()> {
    let to_string: mlua::Function = lua.globals().raw_get("tostring")?;
    let print = move |_: &Lua, values: MultiValue| {
        let texts = values
            .into_iter()
            .map(|value| Ok(to_string.call::<mlua::LuaString>(value)?.to_string_lossy()));
        texts.collect::<Result<Vec<_>>>().map(|texts| print(&texts.join("\t")))
    };
    let require = |lua: &Lua, name: String| Host::of(lua)?.require(&name);
    lua.globals().raw_set("print", lua.create_function(print)?)?;
    lua.globals().raw_set("require", lua.create_function(require)?)
}

pub fn install(engine: &mut Namespace) -> Result<()> {
    engine.function("quit", |call, status: Option<u8>| {
        if call.host.admit_request()? {
            call.host.outcome.quit(status);
            call.quit();
        }
        Ok(())
    })?;
    engine.function("setTitle", |call, title: String| {
        call.window().set_title(title);
        Ok(())
    })?;
    engine.setting(
        "fullscreen",
        |call| call.window().is_fullscreen(),
        |call, fullscreen| call.window().set_fullscreen(fullscreen),
    )?;
    engine.property("headless", |call| call.host.mode != Mode::Window)?;
    engine.property("width", |call| call.size().x)?;
    engine.property("height", |call| call.size().y)?;
    engine.property("time", |call| call.age())
}
