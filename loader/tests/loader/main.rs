//! The loader, through its public API.

mod bar;
mod cache;
mod claims;
mod containers;
mod crowds;
mod damage;
mod dependencies;
mod errors;
mod faults;
#[cfg(not(any(feature = "basis", feature = "draco", feature = "meshopt", feature = "opus")))]
mod features;
mod holdups;
mod images;
mod limits;
mod main_queue;
mod manifests;
mod meshes;
mod obj;
mod packs;
mod progress;
mod races;
mod reload;
mod requests;
mod samples;
mod scheduling;
mod sounds;
mod sources;
mod support;
