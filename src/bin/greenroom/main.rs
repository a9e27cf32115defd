//! The `greenroom` command. It uses only the library's public API.

#[cfg(feature = "bake")]
mod bake;
mod bench;
mod check;
mod demo;
mod demo_command;
mod files;
mod inspect;
mod load_json;
#[cfg(feature = "lua")]
mod lua;
mod output;
mod pack;
mod play;
mod run;
mod view;

use std::process::ExitCode;

use clap::{Parser, Subcommand};
use greenroom::BoxError;

use output::Output;

#[cfg(not(feature = "lua"))]
const NEEDS_LUA: &str = "needs the cargo feature `lua`, which this program was built without";

/// An async resource loader and loading-screen runtime for Rust games.
#[derive(Parser)]
#[command(version)]
struct Arguments {
    /// Print one JSON object per line, and nothing else
    #[arg(long, global = true)]
    json: bool,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Play the sample game (the default)
    Demo(demo_command::Arguments),
    /// Load assets behind the loading screen, and show them as a gallery
    View(view::Arguments),
    /// Load each file, and say what it is
    Inspect(inspect::Arguments),
    /// Measure load throughput
    Bench(bench::Arguments),
    /// Rehearse a load, and fail on a bad asset or a broken budget
    Check(check::Arguments),
    /// Write a folder as a zip pack
    Pack(pack::Arguments),
    /// Play a game that is written in Lua
    Run(run::Arguments),
}

/// A mistake in how the command was called, which exits with status 2.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct WrongCall(String);

/// `Ok(false)` means that an asset failed, which has been said already.
type Verdict = Result<bool, BoxError>;

fn positive_number(text: &str) -> Result<f64, String> {
    let number = text.parse().ok().filter(|number: &f64| number.is_finite() && *number > 0.0);
    number.ok_or_else(|| "expected a number above 0".into())
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let filter = env_logger::Env::default().default_filter_or("greenroom=warn");
    env_logger::Builder::from_env(filter).format_timestamp(None).format_target(false).init();

    let output = Output { json: arguments.json };
    let verdict = match arguments.command.unwrap_or(Command::Demo(Default::default())) {
        Command::Demo(arguments) => demo_command::run(&arguments, output),
        Command::View(arguments) => view::run(&arguments, output),
        Command::Inspect(arguments) => inspect::run(&arguments, output),
        Command::Bench(arguments) => bench::run(&arguments, output),
        Command::Check(arguments) => check::run(&arguments, output),
        Command::Pack(arguments) => pack::run(&arguments, output),
        #[cfg(feature = "lua")]
        Command::Run(arguments) => match lua::run(&arguments, output) {
            Ok(status) => return status.into(),
            Err(error) => Err(error),
        },
        #[cfg(not(feature = "lua"))]
        Command::Run(_) => Err(WrongCall(format!("`run` {NEEDS_LUA}")).into()),
    };
    match verdict {
        Ok(all_is_well) => ExitCode::from(u8::from(!all_is_well)),
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::from(if error.is::<WrongCall>() { 2 } else { 1 })
        }
    }
}
