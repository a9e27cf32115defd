//! A Lua state in which a script can reach nothing but the game.

use std::rc::Rc;
use std::time::Duration;

use mlua::state::GcMode;
use mlua::{Function, IntoLua, Lua, LuaOptions, Result, StdLib, Table, Thread, Value};

use super::error::describe;
use super::watchdog::Watchdog;

pub const PRELUDE_NAME: &str = "[greenroom]";

pub struct Sandbox {
    new_task: Function,
    waits: Table,
    watchdog: Rc<Watchdog>,
    lua: Lua,
}

impl Sandbox {
    pub fn new(time_limit: Duration) -> Result<Self> {
        // The prelude leaves only the clock and the date of `os`.
        let libraries = StdLib::COROUTINE
            | StdLib::TABLE
            | StdLib::STRING
            | StdLib::UTF8
            | StdLib::MATH
            | StdLib::OS;
        let lua = Lua::new_with(libraries, LuaOptions::new())?;
        // Most of a frame's garbage dies young, as tables of options do.
        lua.gc_set_mode(GcMode::Generational(Default::default()));
        let watchdog = Watchdog::start(&lua, time_limit)?;
        let (host, checker, asked) = (lua.create_table()?, watchdog.clone(), watchdog.clone());
        host.set("checkTime", lua.create_function(move |lua, ()| checker.check(lua))?)?;
        host.set("isStopping", lua.create_function(move |_, ()| Ok(asked.has_fired()))?)?;
        // Given a panic of one of our functions, mlua resumes it. So no script can catch that.
        let describe = |lua: &Lua, value| match value {
            Value::Error(error) => describe(&error).0.into_lua(lua),
            other => Ok(other),
        };
        host.set("describe", lua.create_function(describe)?)?;
        let prelude = lua.load(include_str!("prelude.lua")).set_name(format!("={PRELUDE_NAME}"));
        let (new_task, waits) = prelude.call(host)?;
        Ok(Self { new_task, waits, watchdog, lua })
    }

    pub fn lua(&self) -> &Lua {
        &self.lua
    }

    /// Runs `act` under the time limit. Whatever can run a script's code has to, and reading a table's
    /// field can.
    pub fn guard<R>(&self, act: impl FnOnce(&Lua) -> Result<R>) -> Result<R> {
        self.watchdog.guard(&self.lua, || act(&self.lua))
    }

    /// A coroutine in which the [waits](Self::waits) work.
    pub fn new_task(&self, body: &Function) -> Result<Thread> {
        self.new_task.call(body)
    }

    /// The functions of `Task` that yield, by name.
    pub fn waits(&self) -> &Table {
        &self.waits
    }
}
