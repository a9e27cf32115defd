//! Checking, profiling and packing, with the game's own asset types and scenes. The commands wrap
//! these. They need the cargo feature `tools`, and they block.
//!
//! ```
//! use greenroom::loader::Memory;
//! use greenroom::tools::Rehearsal;
//! use greenroom::{Bytes, Game, Scene};
//!
//! struct Cave;
//! impl Scene for Cave {}
//!
//! let files = Memory::new().with("cave.map", "....").with("old.map", "");
//! let game = Game::new(files).scene("cave", |need| {
//!     need.load::<Bytes>("cave.map");
//!     need.build(|_| Ok(Cave))
//! });
//! let mut rehearsal = Rehearsal::of_game(game)?;
//! let report = rehearsal.scene("cave");
//! assert!(report.passed(), "{report}");
//! assert_eq!(rehearsal.unused_files()?[0].as_str(), "old.map");
//! # Ok::<(), greenroom::BoxError>(())
//! ```

#[cfg(feature = "bake")]
mod bake;
mod disk;
mod globs;
mod pack;
mod profile;
mod rehearsal;
mod report;
mod scene_run;
mod units;
mod zip_file;

#[cfg(feature = "bake")]
pub use bake::{BakeSummary, BakedPicture, Deviation, KeepReason};
pub use pack::{PackError, PackSummary, PackWriter};
pub use profile::{Profile, Profiler};
pub use rehearsal::Rehearsal;
pub use report::{Budget, Problem, ProblemKind, Report};

/// What the `greenroom` command shares with these. It is no part of the API.
#[doc(hidden)]
pub mod for_cli {
    pub use super::disk::*;
    pub use super::report::case_clashes;
    pub use super::units::*;
}
