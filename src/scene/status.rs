//! What the runtime tells about loads and preloads.

use std::time::Duration;

use greenroom_loader::{Error as AssetError, Progress};

use crate::loading::Phase;

/// The load that is under way, as of this frame.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct LoadStatus {
    /// Differs for each load, so a screen can tell when one has superseded another.
    pub id: u64,
    /// What it is for.
    pub kind: LoadKind,
    /// The name of the scene that is loading. A load of another kind has that of the scene which asked.
    pub scene: String,
    /// Where it has got to.
    pub phase: Phase,
    /// The share of the expected time that is behind it. It only rises, and is exactly 1 in
    /// [`Phase::Holding`] and less before.
    pub progress: f32,
    /// Follows `progress` smoothly, for drawing a bar.
    pub eased: f32,
    /// The time since the request.
    pub elapsed: Duration,
    /// Counts, bytes and the time left.
    pub assets: Progress,
}

/// How a load went.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct LoadReport {
    /// As in [`LoadStatus::id`].
    pub id: u64,
    /// What it was for.
    pub kind: LoadKind,
    /// As in [`LoadStatus::scene`].
    pub scene: String,
    /// How it ended.
    pub outcome: LoadOutcome,
    /// From the request until progress reached 1, or the load was given up. Holds don't count.
    pub time: Duration,
    /// Frames from the request to the swap.
    pub frames: u32,
    /// Whether all that it listed was ready at the request.
    pub preloaded: bool,
    /// Counts and bytes.
    pub assets: Progress,
    /// Every asset that failed or stalled.
    pub failures: Vec<AssetError>,
    /// The time and the progress at each frame.
    pub history: Vec<(Duration, f32)>,
}

/// What a load is for. Only one of a scene changes the stack.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum LoadKind {
    /// See [`Scenes::load`](crate::Scenes::load).
    Scene,
    /// See [`Scenes::wait_for_regions`](crate::Scenes::wait_for_regions).
    Regions,
    /// See [`Scenes::switch_assets`](crate::Scenes::switch_assets).
    Switch,
}

/// How a load ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum LoadOutcome {
    /// The new stack is in, with placeholders for any failures.
    Loaded,
    /// The new stack is in, after a stall.
    TimedOut,
    /// A scene could not be built, or a switch failed.
    Abandoned,
    /// The game cancelled it or quit.
    Cancelled,
    /// A newer load took its place.
    Superseded,
}

impl LoadKind {
    /// What the command line's JSON calls it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Scene => "scene",
            Self::Regions => "regions",
            Self::Switch => "switch",
        }
    }
}

impl LoadOutcome {
    /// What the command line's JSON calls it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Loaded => "loaded",
            Self::TimedOut => "timed_out",
            Self::Abandoned => "abandoned",
            Self::Cancelled => "cancelled",
            Self::Superseded => "superseded",
        }
    }
}

/// A preload, as of this frame. For a target that nobody asked for, everything is 0 or false.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct PreloadStatus {
    /// The name of its scene.
    pub scene: String,
    /// From 0 to 1. It falls only when the preload gives way to the memory budget.
    pub progress: f32,
    /// Whether every asset is ready or has failed.
    pub is_done: bool,
    /// Assets that failed. A load tries them again.
    pub failed: usize,
    /// Bytes that its loaded assets keep in memory, shared ones included.
    pub bytes_resident: u64,
    /// Whether it waits for room in the [memory budget](crate::Game::memory_budget).
    pub over_budget: bool,
}

/// Where the last frame's time went.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct FrameTimes {
    /// Its length, as the host gave it.
    pub frame: Duration,
    /// The main thread's time in uploads, preloads and the load's phases, building scenes included.
    pub loading: Duration,
}
