//! Turns paths into values off the main thread, and tells the truth about how far it has got.
//! It knows no GPU, window or scene, so it fits under any engine.
//!
//! ```
//! use greenroom_loader::{Bytes, LoadState, Loader, Memory, Priority};
//!
//! // `Loader::new("assets")` reads a folder instead.
//! let loader = Loader::new(Memory::new().with("story.txt", "Once upon a time"));
//! let batch = loader.batch(Priority::Background);
//! let story = batch.load::<Bytes>("story.txt");
//!
//! // In a frame loop:
//! println!("{:.0}%", batch.progress().fraction * 100.0);
//! if let LoadState::Ready(story) = story.get() {
//!     println!("{} bytes", story.len());
//! }
//!
//! // In a tool, block. In async code, `.await`.
//! assert!(story.wait()?.starts_with(b"Once"));
//! # Ok::<(), greenroom_loader::Error>(())
//! ```
//!
//! | To | See |
//! |---|---|
//! | load pictures, sounds, models, fonts or raw files | [`Image`], [`Sound`], [`Music`], [`Mesh`], [`Font`], [`Bytes`] |
//! | show progress, or change the priority of many assets | [`Batch`] |
//! | cancel or free | drop the [`Handle`], [`Asset`] and [`Batch`] |
//! | skip decoding the second time | [`Cache`], [`Cacheable`] |
//! | refuse files that are too large | [`Limits`] |
//! | add an asset type | [`Load`] |
//! | list a level in a file | [`Manifest`] |
//! | read from a zip, a patch or somewhere else | [`Pack`], [`Stacked`], [`Source`] |
//! | read from a web server, and fetch ahead | `Remote`, [`Download`] |
//! | list a folder | [`FileList`] |
//! | change the language, mods or texture quality | [`Loader::switch`] |
//! | pick up saved files | `LoaderBuilder::hot_reload`, [`Loader::reload`] |
//! | upload to a GPU under a time budget | [`LoadContext::on_main`], [`Loader::pump`] |
//! | test code that loads | [`testing`] |

mod asset;
#[doc(hidden)]
pub mod baking;
mod batch;
#[cfg(target_family = "wasm")]
mod browser;
mod bytes;
mod cache;
mod context;
mod download;
mod engine;
mod error;
mod executor;
mod formats;
mod handle;
mod io;
mod job;
mod limits;
mod loader;
mod manifest;
mod maybe_send;
mod offload;
mod path;
mod priority;
mod progress;
#[doc(hidden)]
pub mod recording;
mod settings;
mod source;
mod swap;
mod switch;
pub mod testing;
mod trace;
#[cfg(all(feature = "hot-reload", not(target_family = "wasm")))]
mod watch;

pub use asset::{Cost, FileInfo, Load, Services};
pub use batch::Batch;
pub use bytes::Bytes;
pub use cache::{Cache, Cacheable};
pub use context::LoadContext;
pub use download::Download;
pub use error::{BoxError, Error, ErrorKind};
pub use executor::ThreadPriority;
pub use formats::font::Font;
pub use formats::image::{Image, ImageLevel, ImageOptions, PixelFormat};
pub use formats::kind::FileKind;
pub use formats::mesh::{
    AlphaMode, Animation, Channel, Interpolation, Keyframes, Material, Mesh, MorphTarget, Node,
    Primitive, Skin, TextureRole, TextureUse, Topology, Wrap,
};
pub use formats::sound::{Music, Pcm, Sound, SoundStream};
pub use handle::{Asset, Handle, LoadState, WeakHandle};
pub use job::Job;
pub use limits::Limits;
pub use loader::{Loader, LoaderBuilder, Stats};
pub use manifest::{FileList, Manifest, ManifestEntry, ManifestListing, MemberType};
pub use path::{AssetPath, PathError};
pub use priority::Priority;
pub use progress::{Pending, Progress, Stage};
pub use settings::{AssetSettings, SourceOverlay, TextureQuality};
#[cfg(not(target_family = "wasm"))]
pub use source::Folder;
pub use source::{
    AnySource, Memory, Pack, ReadContext, Source, Stacked, Stat, Throttle, Throttled,
};
#[cfg(feature = "http")]
pub use source::{Downloads, Remote, RemoteBuilder};
pub use swap::Swap;
pub use switch::Switch;
