//! What the commands do for a game that is written in Lua.

mod check;
mod director;

use std::cell::RefCell;

use greenroom::glam::uvec2;
use greenroom::lua::{Outcome, Scripts};
use greenroom::{BoxError, Cache, Game};

pub use check::check;
use director::Director;

use crate::files::{at_speed, lua_game};
use crate::output::Output;
use crate::play::{self, Performance};
use crate::run::Arguments;

/// `greenroom run`. It gives the exit status.
pub fn run(arguments: &Arguments, output: Output) -> Result<u8, BoxError> {
    let source = at_speed(lua_game(&arguments.path, &arguments.network)?, arguments.play.throttle);
    let outcome = RefCell::new(Outcome::default());
    let played = play::run(&arguments.play, output, |headless| {
        let scripts = if output.json { printing_to_log() } else { Scripts::new() };
        let scripts =
            scripts.headless(headless).memory_limit((arguments.lua_memory * 1e6) as usize);
        outcome.replace(scripts.outcome());
        let game = Game::new(source.clone()).cache(Cache::named("greenroom")).scripts(scripts);
        #[cfg(feature = "hot-reload")]
        let game = game.hot_reload(true);
        let mut director = Director::new(headless);
        Performance {
            game,
            title: play::title_of(&arguments.path) + " - Greenroom",
            size: uvec2(960, 540),
            start: None,
            unreported: None,
            each_frame: Box::new(move |runtime, album| director.frame(runtime, album)),
            at_end: Some(director::finish),
        }
    });
    let outcome = outcome.into_inner();
    match (outcome.error(), outcome.status()) {
        // The error has been logged.
        (Some(_), status) => Ok(status.unwrap_or(0).max(1)),
        (None, status) => played.map(|all_is_well| status.unwrap_or((!all_is_well).into())),
    }
}

fn printing_to_log() -> Scripts {
    Scripts::new().print(|line| eprintln!("{line}"))
}
