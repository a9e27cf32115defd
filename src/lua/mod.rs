//! Scenes and loading screens in Lua 5.4. It needs the cargo feature `lua`, and the manual's page is
//! `docs/lua.md`.
//!
//! ```
//! use greenroom::Game;
//! use greenroom::loader::Memory;
//! use greenroom::lua::Scripts;
//! use greenroom::testing::Harness;
//!
//! let main = r#"
//!     local Cave = {}
//!     function Cave:init() Engine.quit(double(21)) end
//!     SceneManager.registerScene(1, "Cave", Cave)
//! "#;
//! let scripts = Scripts::new().function("double", |_, number: u8| Ok(2 * number));
//! let outcome = scripts.outcome();
//! let game = Game::new(Memory::new().with("main.lua", main)).scripts(scripts);
//! Harness::new(game)?.load("Cave");
//! assert_eq!(outcome.status(), Some(42));
//! # Ok::<(), greenroom::Error>(())
//! ```

mod api;
mod args;
mod assets;
mod binding;
#[cfg(feature = "tools")]
mod check;
mod definition;
mod error;
mod files;
mod host;
mod instance;
mod modules;
mod options;
mod outcome;
mod sandbox;
mod script;
mod scripts;
mod suggest;
mod supervisor;
mod typos;
mod watchdog;

pub use args::Args;
#[cfg(feature = "tools")]
pub use check::Check;
pub use error::ScriptError;
pub use mlua;
pub use outcome::Outcome;
pub use scripts::Scripts;
