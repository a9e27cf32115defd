//! One built Lua scene: its table, what it owns, and whether its hooks can run.

use std::any::Any;
use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

use mlua::{Function, IntoLuaMulti, Lua, Result, Table, Value};

use super::assets::{Listing, SceneAssets};
use super::definition::Definition;
use super::host::{Host, Mode};
use super::options::expected;
use super::script::Script;
use super::{Args, ScriptError};
use crate::{Context, Hold, WeakContext};

pub struct Instance {
    pub host: Rc<Host>,
    pub definition: Rc<Definition>,
    /// The `self` of its hooks.
    pub table: Table,
    pub assets: SceneAssets,
    args: Option<Args>,
    cx: OnceCell<WeakContext<Script>>,
    stage: Cell<Stage>,
    is_screen: Cell<bool>,
    entered_as_child: Cell<bool>,
    /// The revision of the scripts in which it failed. It does nothing until the next.
    failed_in: Cell<Option<u64>>,
    /// Each with the id of its load.
    holds: RefCell<Vec<(u64, Hold)>>,
    regions: RefCell<Vec<Rc<dyn Any>>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    /// Not entered yet, or parked.
    Out,
    AwaitsInit,
    InitFailed,
    Running,
}

impl Instance {
    pub fn new(
        host: Rc<Host>,
        definition: Rc<Definition>,
        args: Option<Args>,
        assets: SceneAssets,
    ) -> Result<Rc<Self>> {
        let instance = Rc::new(Self {
            table: definition.new_table(host.lua())?,
            host,
            definition,
            assets,
            args,
            cx: OnceCell::new(),
            stage: Stage::Out.into(),
            is_screen: false.into(),
            entered_as_child: false.into(),
            failed_in: None.into(),
            holds: RefCell::default(),
            regions: RefCell::default(),
        });
        instance.publish_assets()?;
        instance.host.add_instance(&instance);
        Ok(instance)
    }

    pub fn enter(self: &Rc<Self>, cx: &Context<Script>) {
        self.cx.get_or_init(|| cx.downgrade());
        self.is_screen.set(cx.is_loading_screen());
        self.entered_as_child.set(self.is_child());
        self.stage.set(Stage::AwaitsInit);
        self.definition.warn_of_typos(&self.host);
        self.prepare();
    }

    pub fn exit(self: &Rc<Self>) {
        if self.stage.get() == Stage::Running && !self.has_failed() {
            self.call_hook("onExit", |hook| hook.call(&self.table));
        }
        self.stage.set(Stage::Out);
        self.holds.take();
        self.regions.take();
    }

    pub fn has_entered(&self) -> bool {
        self.stage.get() != Stage::Out
    }

    /// The runtime asks for its flags before it enters.
    pub fn is_child(&self) -> bool {
        if self.has_entered() {
            self.entered_as_child.get()
        } else {
            self.definition.is_entering_as_child()
        }
    }

    /// Gives nothing unless the scene is live.
    pub fn with_context<R>(&self, act: impl FnOnce(&Context<Script>) -> R) -> Option<R> {
        self.cx.get()?.with(act)
    }

    /// Catches up with saved scripts and a missed `init`, and returns whether its code may run now.
    pub fn prepare(self: &Rc<Self>) -> bool {
        if !self.has_entered() || self.has_failed() || !self.host.runs_hooks() {
            return false;
        }
        if !self.assets.is_up_to_date(self.host.revision()) && !self.update_assets() {
            return false;
        }
        if self.stage.get() == Stage::InitFailed {
            self.undo_init();
        }
        if self.stage.replace(Stage::Running) != Stage::Running {
            self.call_hook("init", |hook| hook.call((&self.table, self.args.as_ref())));
            if self.has_failed() {
                self.stage.set(Stage::InitFailed);
            }
        }
        !self.has_failed()
    }

    /// Like [`prepare`](Self::prepare), for updates and tasks. While an error shows, only the loading
    /// screen has those, so that its load ends.
    pub fn prepare_to_step(self: &Rc<Self>) -> bool {
        let outcome = &self.host.outcome;
        !outcome.has_quit() && (self.is_screen.get() || !outcome.is_halted()) && self.prepare()
    }

    /// Calls the hook `name`, if the scene has it and can run.
    pub fn hook(self: &Rc<Self>, name: &str, args: impl IntoLuaMulti) {
        if self.prepare() {
            self.call_hook(name, |hook| hook.call((&self.table, args)));
        }
    }

    /// Has `call` call the hook `name`, if the scene has it.
    pub fn call_hook(self: &Rc<Self>, name: &str, call: impl FnOnce(&Function) -> Result<()>) {
        let found = self.run(None, |_| match self.table.get(name)? {
            Value::Nil => Ok(None),
            Value::Function(hook) => Ok(Some(hook)),
            other => Err(expected(&format!("`{name}` to be a function"), &other)),
        });
        if let Some(hook) = found.flatten() {
            self.run(Some(&hook), |_| call(&hook));
        }
    }

    /// Runs scripts' code for this scene, and fails the scene if that fails. `function` is blamed where
    /// Lua knows no better place.
    pub fn run<R>(
        self: &Rc<Self>,
        function: Option<&Function>,
        act: impl FnOnce(&Lua) -> Result<R>,
    ) -> Option<R> {
        self.host.run(Some(self), act).map_err(|error| self.blame(function, &error)).ok()
    }

    /// Calls a function that lists assets, and fails the scene if that fails.
    pub fn list_with(
        &self,
        list: &Function,
        argument: impl FnOnce(&Lua) -> Result<Value>,
    ) -> Option<Listing> {
        if self.has_failed() {
            return None;
        }
        let listing = self.host.run(None, |lua| Listing::parse(lua, list.call(argument(lua)?)?));
        listing.map_err(|error| self.blame(Some(list), &error)).ok()
    }

    pub fn fail(&self, error: &ScriptError) {
        self.failed_in.set(Some(self.host.revision()));
        // It will release none, and the load has to end.
        self.holds.take();
        let is_screen = self.is_screen.get();
        self.host.outcome.add_error(error, !is_screen);
        self.with_context(|cx| {
            if cx.is_loading_screen() {
                cx.scenes().load_status().inspect(|load| self.host.note_failed_screen(load.id));
                cx.fail(error.message());
            } else if !is_screen && self.host.mode != Mode::Window {
                cx.fail(error.clone());
            }
        });
    }

    pub fn add_hold(&self, load: u64, hold: Hold) {
        let mut holds = self.holds.borrow_mut();
        holds.retain(|(other, _)| *other == load);
        holds.push((load, hold));
    }

    /// Releases its latest hold on `load`, and returns whether it had one.
    pub fn release_hold(&self, load: u64) -> bool {
        self.holds.borrow_mut().pop_if(|(other, _)| *other == load).is_some()
    }

    /// Keeps `regions` until the scene exits.
    pub fn add_regions(&self, regions: Rc<dyn Any>) {
        self.regions.borrow_mut().push(regions);
    }

    fn blame(&self, function: Option<&Function>, error: &mlua::Error) {
        self.fail(&match function.map(Function::info).filter(|info| info.what != "C") {
            Some(info) => ScriptError::new(error, || {
                format!("{}:{}", info.short_src.unwrap_or_default(), info.line_defined.unwrap_or(1))
            }),
            None => self.definition.error(error),
        });
    }

    fn has_failed(&self) -> bool {
        self.failed_in.get() == Some(self.host.revision())
    }

    /// Lists its assets again for a new revision, and returns whether they have all arrived.
    fn update_assets(&self) -> bool {
        let list = || self.definition.list(&self.host, self.args.as_ref());
        let updated = self.with_context(|cx| {
            self.assets.follow(cx, self.host.revision(), list)?;
            let published = self.assets.poll(&self.host, || self.publish_assets());
            published.map_err(|error| self.definition.error(&error))
        });
        updated.is_some_and(|updated| updated.inspect_err(|error| self.fail(error)) == Ok(true))
    }

    fn publish_assets(&self) -> Result<()> {
        self.table.raw_set("assets", self.assets.to_lua(self.host.lua())?)
    }

    /// Ends what an `init` started before it failed, since it is about to run again.
    fn undo_init(&self) {
        self.regions.take();
        self.with_context(|cx| {
            cx.cancel_coroutines();
            cx.cancel_tweens();
            cx.clear_exits();
        });
    }
}
