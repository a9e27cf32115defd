//! The runtime, through its public API. One binary, because each costs a link.

mod audio;
#[cfg(feature = "bake")]
mod bake;
mod bindings;
mod budget;
mod cli;
mod coroutines;
mod detached;
mod exits;
mod failures;
#[cfg(target_os = "linux")]
mod faults;
mod gpu;
mod holds;
mod hosting;
mod hot_reload;
#[cfg(feature = "http")]
mod http;
mod hung_preloads;
mod input;
mod layout;
#[cfg(target_os = "linux")]
mod leaks;
mod loading;
mod lost_device;
#[cfg(feature = "lua")]
mod lua;
mod new_user;
mod pads;
mod pixels;
mod preloading;
mod random;
mod regions;
mod registry;
mod rehearsals;
mod retries;
mod screens;
#[cfg(target_os = "linux")]
mod sound_server;
mod stack;
mod stalls;
mod support;
mod sweeps;
mod switches;
mod transitions;
#[cfg(target_os = "linux")]
mod window;
mod window_requests;
mod world;
