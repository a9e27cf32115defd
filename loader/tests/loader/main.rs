//! The loader, through its public API.

mod claims;
mod dependencies;
mod errors;
mod images;
mod main_queue;
mod meshes;
mod progress;
mod scheduling;
mod sounds;
mod sources;
mod support;
