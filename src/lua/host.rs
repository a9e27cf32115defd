//! The Lua state, and who is running in it.

use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::rc::{Rc, Weak};

use mlua::{Error, Lua, Result, Value};

use super::definition::Definitions;
use super::files::MAIN;
use super::instance::Instance;
use super::modules::{Modules, module_name};
use super::sandbox::Sandbox;
use super::{Outcome, ScriptError};

/// Each is work for the runtime after the script has returned, which the time limit doesn't cover.
const MOST_REQUESTS_AT_ONCE: u32 = 20_000;
const MOST_WARNINGS_REMEMBERED: usize = 1000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    /// An error shows on screen until a script is saved.
    Window,
    /// An error ends the game.
    Headless,
    /// Scripts register scenes and list assets, and do nothing else.
    #[cfg(feature = "tools")]
    Check,
}

pub struct Host {
    pub mode: Mode,
    pub outcome: Outcome,
    pub modules: Modules,
    pub definitions: Definitions,
    /// In the order of building. The first is the game's own, which owns what happens outside any scene.
    instances: RefCell<Vec<Weak<Instance>>>,
    /// `None` while assets are listed.
    caller: RefCell<Option<Rc<Instance>>>,
    requests: Cell<u32>,
    /// Whether a script is running that has run before, and so has made its requests.
    is_repeating: Cell<bool>,
    /// Rises whenever scripts are saved.
    revision: Cell<u64>,
    load_without_holds: Cell<Option<u64>>,
    warnings: RefCell<HashSet<String>>,
    pub sandbox: Sandbox,
}

impl Host {
    pub fn new(sandbox: Sandbox, modules: Modules, mode: Mode, outcome: Outcome) -> Rc<Self> {
        let host = Rc::new(Self {
            mode,
            outcome,
            modules,
            definitions: Definitions::default(),
            instances: RefCell::default(),
            caller: RefCell::default(),
            requests: Cell::default(),
            is_repeating: Cell::default(),
            revision: Cell::default(),
            load_without_holds: Cell::default(),
            warnings: RefCell::default(),
            sandbox,
        });
        host.lua().set_app_data(Rc::downgrade(&host));
        host
    }

    pub fn of(lua: &Lua) -> Result<Rc<Self>> {
        lua.app_data_ref::<Weak<Self>>().and_then(|host| host.upgrade()).ok_or_else(Self::ended)
    }

    pub fn ended() -> Error {
        Error::runtime("the game has ended")
    }

    pub fn lua(&self) -> &Lua {
        self.sandbox.lua()
    }

    pub fn revision(&self) -> u64 {
        self.revision.get()
    }

    pub fn runs_hooks(&self) -> bool {
        matches!(self.mode, Mode::Window | Mode::Headless)
    }

    pub fn add_instance(&self, instance: &Rc<Instance>) {
        let mut instances = self.instances.borrow_mut();
        instances.retain(|other| other.strong_count() > 0);
        instances.push(Rc::downgrade(instance));
    }

    /// The newest instance, live or parked, that passes `test`.
    pub fn find_instance(&self, test: impl FnMut(&Rc<Instance>) -> bool) -> Option<Rc<Instance>> {
        self.instances.borrow().iter().rev().filter_map(Weak::upgrade).find(test)
    }

    pub fn game(&self) -> Option<Rc<Instance>> {
        self.instances.borrow().first()?.upgrade()
    }

    pub fn caller(&self) -> Option<Rc<Instance>> {
        self.caller.borrow().clone()
    }

    /// Runs scripts' code for `caller`, which owns whatever that starts.
    pub fn run<R>(
        &self,
        caller: Option<&Rc<Instance>>,
        act: impl FnOnce(&Lua) -> Result<R>,
    ) -> Result<R> {
        let outer = self.caller.replace(caller.cloned());
        if outer.is_none() {
            self.requests.set(0);
        }
        let result = self.sandbox.guard(act);
        self.caller.replace(outer);
        result
    }

    /// Call this before loading, playing or starting anything. It returns whether to go ahead.
    pub fn admit_request(&self) -> Result<bool> {
        self.requests.update(|count| count.saturating_add(1));
        if self.requests.get() > MOST_REQUESTS_AT_ONCE {
            let what = "loads, changes, sounds, tweens and tasks at once; is this an endless loop?";
            return Err(Error::runtime(format!("stopped after {MOST_REQUESTS_AT_ONCE} {what}")));
        }
        Ok(self.runs_hooks() && !self.is_repeating.get())
    }

    /// Runs the scripts that are new or saved. While `is_playing`, one that has run before makes no
    /// requests, or saving `main.lua` would go back to the first scene.
    pub fn run_due_scripts(&self, is_playing: bool) -> std::result::Result<(), ScriptError> {
        self.is_repeating.set(is_playing && self.modules.has_run(MAIN));
        let result = self.modules.due().iter().try_for_each(|path| {
            let ran = self
                .run(self.game().as_ref(), |lua| self.modules.run(lua, &module_name(path), path));
            ran.map(drop).map_err(|error| ScriptError::new(&error, || path.clone()))
        });
        self.is_repeating.set(false);
        self.definitions.all().iter().for_each(|definition| definition.warn_of_typos(self));
        result
    }

    /// A module that runs now is running for the first time, even inside a script that is not.
    pub fn require(&self, name: &str) -> Result<Value> {
        let was_repeating = self.is_repeating.take();
        let value = self.modules.require(self.lua(), name);
        self.is_repeating.set(was_repeating);
        value
    }

    /// Ends the scripts' holds on a load, and refuses more, since its screen may have been the one to
    /// release them.
    pub fn note_failed_screen(&self, load: u64) {
        self.load_without_holds.set(Some(load));
        while self.find_instance(|instance| instance.release_hold(load)).is_some() {}
    }

    pub fn allows_holds(&self, load: u64) -> bool {
        self.load_without_holds.get() != Some(load)
    }

    /// Lets every scene try again.
    pub fn forget_errors(&self) {
        self.revision.update(|revision| revision + 1);
        self.outcome.clear_error();
        self.warnings.take();
    }

    /// Logs it, unless that has happened already.
    pub fn warn(&self, message: String) {
        let mut warnings = self.warnings.borrow_mut();
        if warnings.len() < MOST_WARNINGS_REMEMBERED && !warnings.contains(&message) {
            log::warn!("{message}");
            warnings.insert(message);
        }
    }
}
