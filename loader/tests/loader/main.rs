//! The loader, through its public API.

mod claims;
mod containers;
mod damage;
mod dependencies;
mod errors;
mod faults;
#[cfg(not(any(feature = "basis", feature = "draco", feature = "meshopt", feature = "opus")))]
mod features;
mod images;
mod limits;
mod main_queue;
mod meshes;
mod obj;
mod progress;
mod samples;
mod scheduling;
mod sounds;
mod sources;
mod support;
