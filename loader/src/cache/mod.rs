//! The decoded cache.
//!
//! | File | Job |
//! |---|---|
//! | `fetch` | An asset's side: take the entry, or decode and queue one |
//! | `cacheable`, `inputs` | The same for the game's own types, and what those were made of |
//! | `id`, `stored` | What an entry is found by, and what it holds |
//! | `store` | Finding and checking entries |
//! | `mapping`, `copying` | An entry's bytes: mapped, or on Windows read |
//! | `queue`, `spool`, `writer` | Writing them once the loader is idle |
//! | `forecasts` | What each asset's dependencies cost in earlier runs |
//! | `segment`, `folder` | The format of a file of entries, and the folder of those |

#![cfg_attr(target_family = "wasm", allow(dead_code, reason = "a browser has no cache"))]

mod cacheable;
#[cfg(windows)]
mod copying;
mod fetch;
mod folder;
mod forecasts;
mod id;
mod inputs;
#[cfg(not(windows))]
mod mapping;
mod queue;
mod segment;
mod spool;
mod store;
mod stored;
mod writer;

use std::path::PathBuf;

pub use cacheable::Cacheable;
pub(crate) use cacheable::cached;
#[cfg(windows)]
use copying::SegmentFile;
pub(crate) use fetch::{Companion, Decode, InputStamp, cost_of_hit, fetch, hit_nanos};
pub(crate) use forecasts::ForecastKey;
pub(crate) use id::{FileId, fingerprint};
pub(crate) use inputs::{Input, InputLog, ListingInput};
#[cfg(not(windows))]
use mapping::SegmentFile;
pub(crate) use store::{Found, Store};
#[cfg(target_family = "wasm")]
pub(crate) use stored::unpack;
pub(crate) use stored::{Array, Packer, Stored, Unpacker, stored_fields, stored_variants};

const DEFAULT_MAX_BYTES: u64 = 2 << 30;

/// A folder of decoded pictures, sounds and models, mips included, and of [your own types](Cacheable). A load maps and checks them
/// instead of decoding; on Windows it reads them. Turn it on with [`LoaderBuilder::cache`](crate::LoaderBuilder::cache).
///
/// It is disposable. An edited file, a damaged entry, another version's entry or a folder that can't
/// be written all lead to a normal decode. Several processes may share the folder, and anyone may
/// delete it at any time. Its files must not be changed in place while a game runs.
///
/// Entries are written by a worker while nothing else is loading. With no threads, they are written
/// only by [`Loader::flush_cache`](crate::Loader::flush_cache). In a browser nothing is cached.
#[derive(Debug, Clone)]
#[must_use]
pub struct Cache {
    folder: Option<PathBuf>,
    max_bytes: u64,
}

impl Cache {
    /// In a folder called `game`, within the user's cache folder: `~/.cache` on Linux,
    /// `~/Library/Caches` on macOS, `%LOCALAPPDATA%` on Windows. Where there is none, nothing is cached.
    pub fn named(game: &str) -> Self {
        let folder = dirs::cache_dir().map(|caches| caches.join(game));
        Self { folder, max_bytes: DEFAULT_MAX_BYTES }
    }

    /// In `folder`. It makes a folder of its own in there, and touches nothing else.
    pub fn in_folder(folder: impl Into<PathBuf>) -> Self {
        Self { folder: Some(folder.into()), max_bytes: DEFAULT_MAX_BYTES }
    }

    /// The most disk space that entries may take. The default is 2 GiB. To make room, those that
    /// were used longest ago are deleted.
    pub fn max_bytes(self, max_bytes: u64) -> Self {
        Self { max_bytes, ..self }
    }
}
