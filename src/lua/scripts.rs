//! A game's settings for its scripts, and starting them.

use std::collections::HashMap;
use std::io::Write;
use std::rc::Rc;
use std::time::Duration;

use mlua::{FromLua, FromLuaMulti, IntoLuaMulti, Lua};

use super::Outcome;
use super::api::{self, ToTarget};
use super::binding::Call;
use super::files::{MAIN, ScriptFiles};
use super::host::{Host, Mode};
use super::modules::Modules;
use super::sandbox::Sandbox;
use super::script::Script;
use super::suggest::did_you_mean;
use super::supervisor::Supervisor;
use crate::{BoxError, Game, Runtime, SceneContext, SceneId, SceneKey};

/// Scripts fix their scenes' ids, and take 0 for none. So Rust's scenes keep out of their way.
pub(super) const FIRST_AUTOMATIC_ID: SceneId = SceneId(1_000_000);

/// How a game runs the scripts in its source. See [`Game::scripts`].
#[must_use]
pub struct Scripts {
    mode: Mode,
    memory_limit: usize,
    time_limit: Duration,
    print: Box<dyn Fn(&str)>,
    set_up: Vec<SetUp>,
    typed_scenes: HashMap<String, ToTarget>,
    outcome: Outcome,
}

type SetUp = Box<dyn FnOnce(&Lua) -> mlua::Result<()>>;

impl Game {
    /// Has the game run the `main.lua` at the root of its source when it starts, before the host's first
    /// load. The start blocks until every `.lua` file has been read. Scenes that fix no id are numbered from
    /// 1,000,000 on.
    pub fn scripts(self, scripts: Scripts) -> Self {
        self.automatic_ids_from(FIRST_AUTOMATIC_ID).on_start(|runtime| {
            let host = scripts.start(runtime)?;
            let Err(error) = host.run_due_scripts(false) else { return Ok(()) };
            host.outcome.add_error(&error, true);
            if host.mode == Mode::Window { Ok(()) } else { Err(error.into()) }
        })
    }
}

impl Scripts {
    /// The defaults, for a game in a window.
    pub fn new() -> Self {
        Self {
            mode: Mode::Window,
            memory_limit: 256_000_000,
            time_limit: Duration::from_secs(2),
            print: Box::new(|line| _ = writeln!(std::io::stdout(), "{line}")),
            set_up: Vec::new(),
            typed_scenes: HashMap::new(),
            outcome: Outcome::default(),
        }
    }

    /// Whether nobody watches, as in a test. A script's error then fails the game's start or its update, and
    /// doesn't wait on screen for a fix. Scripts read it as `Engine.headless`.
    pub fn headless(self, is_headless: bool) -> Self {
        Self { mode: if is_headless { Mode::Headless } else { Mode::Window }, ..self }
    }

    /// The most memory that Lua's own values may take. Assets don't count. The default is 256 MB.
    pub fn memory_limit(self, bytes: usize) -> Self {
        // To mlua, 0 is no limit.
        Self { memory_limit: bytes.max(1), ..self }
    }

    /// The longest that one hook, one turn of a task or `main.lua` may run. The default is 2 s.
    pub fn time_limit(self, time_limit: Duration) -> Self {
        Self { time_limit, ..self }
    }

    /// Takes the lines of `print`. By default they go to standard output.
    pub fn print(self, print: impl Fn(&str) + 'static) -> Self {
        Self { print: Box::new(print), ..self }
    }

    /// Gives scripts a global function. `act` gets the calling scene's context, and its error is raised in
    /// the script.
    pub fn function<A: FromLuaMulti, R: IntoLuaMulti>(
        self,
        name: impl Into<String>,
        act: impl Fn(&SceneContext, A) -> Result<R, BoxError> + 'static,
    ) -> Self {
        let name = name.into();
        self.set_up(move |lua| {
            let function = move |lua: &Lua, args| {
                Call::query(lua, |call| act(call, args).map_err(mlua::Error::external))
            };
            lua.globals().set(name, lua.create_function(function)?)
        })
    }

    /// Calls `act` before `main.lua` runs, for tables and types of your own.
    pub fn set_up(mut self, act: impl FnOnce(&Lua) -> mlua::Result<()> + 'static) -> Self {
        self.set_up.push(Box::new(act));
        self
    }

    /// Lets scripts give arguments to this Rust scene: `SceneManager.loadScene("room", 7)`.
    pub fn scene_args<A: FromLua + PartialEq + 'static>(mut self, key: SceneKey<A>) -> Self {
        let convert = move |lua: &Lua, args| Ok(key.with(A::from_lua(args, lua)?));
        self.typed_scenes.insert(key.name().into(), Box::new(convert));
        self
    }

    /// Tells, during and after the game, how the scripts have fared.
    pub fn outcome(&self) -> Outcome {
        self.outcome.clone()
    }

    #[cfg(feature = "tools")]
    pub(super) fn for_check(self) -> Self {
        Self { mode: Mode::Check, ..self }
    }

    /// Does all but run `main.lua`.
    pub(super) fn start(self, runtime: &mut Runtime) -> Result<Rc<Host>, BoxError> {
        let files = runtime.wait_for(&runtime.loader().load::<ScriptFiles>("the scripts"));
        let files =
            files.map_err(|error| format!("the scripts can't be read: {}", error.cause()))?;
        if files.get(MAIN).is_none() {
            let hint = did_you_mean(MAIN, files.paths());
            return Err(format!("there is no {MAIN} at the root of the game's files{hint}").into());
        }
        let sandbox = Sandbox::new(self.time_limit)?;
        let host = Host::new(sandbox, Modules::new(files), self.mode, self.outcome);
        api::install(&host, self.print, self.typed_scenes)?;
        self.set_up.into_iter().try_for_each(|act| act(host.lua()))?;

        runtime.scenes().add_detached(Script::of_game(&host)?);
        runtime.scenes().add_detached(Supervisor::new(host.clone()));
        // They enter in this step, and `main.lua` needs their contexts.
        runtime.update(runtime.step_length())?;
        host.lua().set_memory_limit(self.memory_limit)?;
        Ok(host)
    }
}

impl Default for Scripts {
    fn default() -> Self {
        Self::new()
    }
}
