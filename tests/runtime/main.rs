//! The runtime, through its public API. One binary, because each costs a link.

mod audio;
mod budget;
mod cli;
mod coroutines;
mod detached;
mod exits;
mod failures;
mod gpu;
mod holds;
mod hung_preloads;
mod input;
mod layout;
#[cfg(target_os = "linux")]
mod leaks;
mod loading;
mod new_user;
mod pixels;
mod preloading;
mod random;
mod registry;
mod retries;
mod screens;
mod stack;
mod stalls;
mod support;
mod sweeps;
mod transitions;
#[cfg(target_os = "linux")]
mod window;
mod world;
