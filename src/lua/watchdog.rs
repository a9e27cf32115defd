//! Stops a script that runs for too long.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::{Duration, Instant};

use mlua::{Error, HookTriggers, Lua, Result, VmState};

/// Few, since one instruction can copy a huge string.
const INSTRUCTIONS_PER_CHECK: u32 = 100;

pub struct Watchdog {
    limit: Duration,
    is_running: Cell<bool>,
    spent: Cell<Duration>,
    has_had_long_gap: Cell<bool>,
    last_check: Cell<Instant>,
    /// Where the time ran out, until the outermost call has returned.
    traceback: RefCell<Option<String>>,
}

impl Watchdog {
    pub fn start(lua: &Lua, limit: Duration) -> Result<Rc<Self>> {
        let watchdog = Rc::new(Self {
            limit,
            is_running: false.into(),
            spent: Cell::default(),
            has_had_long_gap: false.into(),
            last_check: Instant::now().into(),
            traceback: None.into(),
        });
        watchdog.check_every(lua, INSTRUCTIONS_PER_CHECK)?;
        Ok(watchdog)
    }

    /// Gives `act` the whole time limit, or within another such call, what that has left.
    pub fn guard<R>(self: &Rc<Self>, lua: &Lua, act: impl FnOnce() -> Result<R>) -> Result<R> {
        if self.is_running.replace(true) {
            return act();
        }
        self.spent.take();
        self.has_had_long_gap.set(false);
        self.last_check.set(Instant::now());
        let result = act();
        self.is_running.set(false);
        let Some(traceback) = self.traceback.take() else { return result };
        self.check_every(lua, INSTRUCTIONS_PER_CHECK).and(Err(self.error(&traceback)))
    }

    /// Fails once the time is up.
    pub fn check(self: &Rc<Self>, lua: &Lua) -> Result<()> {
        if !self.has_fired() && !self.is_time_up() {
            return Ok(());
        }
        // A coroutine that has only just begun has no script on its stack, but its caller has.
        if self.traceback.borrow().as_ref().is_none_or(|frames| !frames.contains(".lua:")) {
            let frames = lua.traceback(None, 0).map(|text| text.to_string_lossy());
            self.traceback.replace(Some(frames.unwrap_or_default()));
        }
        // From now on each instruction of this coroutine fails, so catching the error gains nothing.
        self.check_every(lua, 1)?;
        Err(self.error(""))
    }

    pub fn has_fired(&self) -> bool {
        self.traceback.borrow().is_some()
    }

    fn is_time_up(&self) -> bool {
        let now = Instant::now();
        let gap = now - self.last_check.replace(now);
        // The first long gap may be a suspended process, which must not stop a good script.
        if gap <= self.limit / 4 || self.has_had_long_gap.replace(true) {
            self.spent.update(|spent| spent.saturating_add(gap));
        }
        self.spent.get() >= self.limit && self.is_running.get()
    }

    fn error(&self, traceback: &str) -> Error {
        let limit = self.limit;
        Error::runtime(format!(
            "stopped after running for {limit:?}; is this an endless loop?\n{traceback}"
        ))
    }

    /// It applies to the running coroutine, and to those that this creates.
    fn check_every(self: &Rc<Self>, lua: &Lua, instructions: u32) -> Result<()> {
        let (watchdog, triggers) =
            (self.clone(), HookTriggers::new().every_nth_instruction(instructions));
        lua.set_global_hook(triggers, move |lua, _| watchdog.check(lua).map(|()| VmState::Continue))
    }
}
