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
mod level_files;
mod limits;
mod main_queue;
mod manifests;
mod materials;
mod meshes;
mod names;
mod obj;
mod packs;
mod picture_variants;
mod progress;
mod races;
mod reload;
mod requests;
mod rest_pose;
mod samples;
mod scheduling;
mod sound_variants;
mod sounds;
mod sources;
mod support;
mod switches;
mod traces;
