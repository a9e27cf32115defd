//! Checks a game's scripts without playing it.

use std::cell::OnceCell;
use std::rc::Rc;

use super::scripts::FIRST_AUTOMATIC_ID;
use super::{ScriptError, Scripts};
use crate::tools::{Budget, Rehearsal, Report};
use crate::{Error, Game};

/// What [`Scripts::check`] has found.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Check {
    /// The path of every script.
    pub scripts: Vec<String>,
    /// Of the scripts that don't compile, of `main.lua`, and of the scenes' `assets`.
    pub errors: Vec<ScriptError>,
    /// For each Lua scene that was rehearsed.
    pub reports: Vec<Report>,
    /// The names of those whose assets need arguments.
    pub skipped: Vec<String>,
}

impl Check {
    /// Whether it has no errors, and every report has passed.
    pub fn passed(&self) -> bool {
        self.errors.is_empty() && self.reports.iter().all(Report::passed)
    }

    fn add_error(&mut self, error: ScriptError) {
        if self.errors.iter().all(|other| other.message() != error.message()) {
            self.errors.push(error);
        }
    }
}

impl Scripts {
    /// Compiles every script, runs `main.lua`, and [rehearses](Rehearsal) each scene that this registers, if
    /// its assets need no arguments. No Lua hook runs. It blocks, and needs the cargo feature `tools`.
    ///
    /// # Errors
    /// Where the game can't start, as with no `main.lua`.
    pub fn check(self, game: Game, budget: Budget) -> Result<Check, Error> {
        let slot = Rc::new(OnceCell::new());
        let started = slot.clone();
        let game = game.automatic_ids_from(FIRST_AUTOMATIC_ID).on_start(move |runtime| {
            self.for_check().start(runtime).map(|host| _ = started.set(host))
        });
        let mut rehearsal = Rehearsal::of_game(game)?.budget(|own| *own = budget);
        let host = slot.get().expect("the game has started");

        let mut check = Check { scripts: host.modules.paths(), ..Check::default() };
        for path in host.modules.paths() {
            if let Err(error) = host.modules.compile(host.lua(), &path) {
                check.add_error(ScriptError::new(&error, || path));
            }
        }
        host.run_due_scripts(false).unwrap_or_else(|error| check.add_error(error));
        for definition in host.definitions.all() {
            match definition.list(host, None) {
                Ok(_) => check.reports.push(rehearsal.scene(&definition.name)),
                Err(_) if definition.needs_args(host) => {
                    check.skipped.push(definition.name.clone())
                }
                Err(error) => check.add_error(error),
            }
        }
        Ok(check)
    }
}
