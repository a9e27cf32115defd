use std::cell::{Cell, RefCell};
use std::rc::Rc;

use super::ScriptError;

/// What has become of a game's scripts. Clones share it, and it outlasts the game.
#[derive(Debug, Clone, Default)]
pub struct Outcome(Rc<State>);

#[derive(Debug, Default)]
struct State {
    has_quit: Cell<bool>,
    status: Cell<Option<u8>>,
    error: RefCell<Option<ScriptError>>,
    is_halted: Cell<bool>,
}

impl Outcome {
    /// The status that a script gave to `Engine.quit`.
    pub fn status(&self) -> Option<u8> {
        self.0.status.get()
    }

    /// An error that no saved script has cleared yet.
    pub fn error(&self) -> Option<ScriptError> {
        self.0.error.borrow().clone()
    }

    /// Only the first call counts.
    pub(super) fn quit(&self, status: Option<u8>) {
        if !self.0.has_quit.replace(true) {
            self.0.status.set(status);
        }
    }

    pub(super) fn has_quit(&self) -> bool {
        self.0.has_quit.get()
    }

    /// Whether an error keeps the scenes from updating.
    pub(super) fn is_halted(&self) -> bool {
        self.0.is_halted.get()
    }

    /// Logs it. The first that `halts` is kept, since later ones tend to follow from it.
    pub(super) fn add_error(&self, error: &ScriptError, halts: bool) {
        if self.0.error.borrow().as_ref() != Some(error) {
            log::error!("{error}");
        }
        if !self.is_halted() {
            self.0.error.replace(Some(error.clone()));
            self.0.is_halted.set(halts);
        }
    }

    pub(super) fn clear_error(&self) {
        self.0.error.take();
        self.0.is_halted.set(false);
    }
}
