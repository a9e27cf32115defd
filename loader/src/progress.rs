use std::fmt;
use std::time::Duration;

use crate::AssetPath;

/// Where an asset is on its way.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Stage {
    /// Waiting for its turn.
    Queued,
    /// In the source.
    Reading,
    /// On a worker.
    Decoding,
    /// Waiting for other assets.
    Dependencies,
    /// In the main-thread queue.
    Uploading,
    /// Waiting for its file to come from a server.
    Downloading,
}

impl Stage {
    pub(crate) const ALL: [Self; 6] = [
        Self::Queued,
        Self::Reading,
        Self::Decoding,
        Self::Dependencies,
        Self::Uploading,
        Self::Downloading,
    ];

    /// Whether the asset may hold memory, and so should go on even if it is parked.
    pub(crate) fn has_begun(self) -> bool {
        !matches!(self, Self::Queued | Self::Downloading)
    }
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Queued => "queued",
            Self::Reading => "reading",
            Self::Decoding => "decoding",
            Self::Dependencies => "waiting for dependencies",
            Self::Uploading => "uploading",
            Self::Downloading => "downloading",
        })
    }
}

/// An unfinished asset.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Pending {
    /// Which one.
    pub path: AssetPath,
    /// Where it is.
    pub stage: Stage,
}

/// How far a [`Batch`](crate::Batch) has got. Dependencies count, and a shared asset counts once.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Progress {
    /// The share of the expected time that is behind it, from 0 to 1. It never falls: work found
    /// later slows it down. It is 0 for an empty batch, and 1 once every asset has finished.
    pub fraction: f32,
    /// Assets known so far.
    pub total: usize,
    /// Assets that are ready or have failed.
    pub finished: usize,
    /// Assets that have failed or were given up on.
    pub failed: usize,
    /// Assets that came from the [cache](crate::Cache), and so were not decoded.
    pub cache_hits: usize,
    /// Bytes of files read. One that the cache stands in for counts.
    pub bytes_read: u64,
    /// Bytes of the files known so far.
    pub bytes_total: u64,
    /// Bytes that the loaded assets keep in memory.
    pub bytes_resident: u64,
    /// An estimate from the pace so far. There is none while most of the work is only guessed at.
    pub time_left: Option<Duration>,
    /// Rises with every advance of an asset of this batch, however small, and while a built-in decoder
    /// is at work on one. Where it stands still, the batch has stalled or waits for a core.
    pub advances: u64,
    /// Whether an asset could go on, but the workers or the cores are busy. A stall clock should stand
    /// still meanwhile.
    pub waits_for_core: bool,
    /// The longest silence that a running asset has [announced](crate::LoadContext::allow). It is
    /// [`Duration::MAX`] while one [waits for a connection](crate::Loader::set_waits_for_connection) for ever.
    pub allowance: Duration,
    /// Whether the next asset waits because it doesn't fit the
    /// [memory budget](crate::Loader::set_memory_budget).
    pub over_budget: bool,
    /// The bytes that this asset waits to [reserve](crate::LoadContext::reserve), where it has said.
    pub bytes_wanted: u64,
    /// Bytes that have come from a server for it.
    pub bytes_downloaded: u64,
    /// Bytes that are still to come from one, of the files known so far.
    pub bytes_to_download: u64,
    /// The loader's bytes a second of late, while this batch is downloading.
    pub download_speed: Option<f64>,
    /// Whether it needs a server, and nothing has come from any for a second.
    pub waits_for_connection: bool,
}

impl Progress {
    /// Whether nothing is left to wait for.
    pub fn is_done(&self) -> bool {
        self.finished == self.total
    }
}
