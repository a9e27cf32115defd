//! A scene stack, a background loader, and a loading screen that is honest, never hitches and always
//! ends. For games on wgpu and winit.
//!
//! ```no_run
//! use greenroom::{Asset, Canvas, Game, Need, Recipe, Rect, Scene, Texture};
//!
//! struct Level {
//!     map: Asset<Texture>,
//! }
//!
//! impl Level {
//!     fn recipe(need: &mut Need) -> Recipe<Self> {
//!         let map = need.load("map.png");
//!         need.build(|got| Ok(Level { map: got.take(map) }))
//!     }
//! }
//!
//! impl Scene for Level {
//!     fn draw(&mut self, canvas: &mut Canvas) {
//!         canvas.sprite(&self.map, Rect::of_size(canvas.size()));
//!     }
//! }
//!
//! # #[cfg(feature = "window")]
//! Game::new("assets").scene("level", Level::recipe).run("level")?;
//! # Ok::<(), greenroom::Error>(())
//! ```
//!
//! | To | See |
//! |---|---|
//! | set a game up | [`Game`] |
//! | write a scene | [`Scene`], [`Need`], [`SceneContext`], [`Canvas`] |
//! | load, preload, push and pop | [`Scenes`], [`Exit`], [`Transition`] |
//! | stream a big world | [`Regions`] |
//! | change the language, mods or texture quality | [`Scenes::switch_assets`] |
//! | write a loading screen | [`LoadStatus`], [`Hold`], [`LoadSettings`] |
//! | script a sequence | [`Context::spawn`], [`Context::tween`] |
//! | read keys and gamepads, or change the window | [`Input`], [`Bindings`], [`WindowControl`] |
//! | list a level in a file, or ship a zip | [`Manifest`], [`loader::Pack`] |
//! | add an asset type | [`Load`] |
//! | use your own window and device | [`Runtime`] |
//! | write scenes in Lua | `lua`, with that cargo feature |
//! | run in a browser | `App::run`, and `docs/browser.md` |
//! | test a game | [`testing`] |
//! | rehearse every level, profile or pack from code | `tools`, with that cargo feature |

#[cfg(feature = "window")]
mod app;
#[cfg(feature = "audio")]
mod audio;
mod color;
mod draw;
#[cfg(feature = "gamepad")]
mod gamepads;
mod gpu;
mod input;
mod loading;
#[cfg(all(feature = "lua", not(target_family = "wasm")))]
pub mod lua;
mod rect;
mod residency;
mod runtime;
mod scene;
mod screens;
mod services;
mod stack;
#[cfg(not(target_family = "wasm"))]
pub mod testing;
mod time;
#[cfg(all(feature = "tools", not(target_family = "wasm")))]
pub mod tools;
mod window;

#[cfg(feature = "world")]
pub use hecs;
#[cfg(feature = "window")]
pub use winit;
pub use {glam, greenroom_loader as loader, wgpu};

pub use greenroom_loader::{
    Asset, AssetSettings, BoxError, Bytes, Cache, Cacheable, Error as AssetError, FileList, Font,
    Handle, Image, ImageOptions, Load, LoadContext, LoadState, Manifest, Music, Sound,
    SourceOverlay, TextureQuality,
};

#[cfg(feature = "window")]
pub use app::App;
#[cfg(feature = "audio")]
pub use audio::{Audio, AudioOutput, Play, Voice};
pub use color::Color;
pub use draw::{
    Anchor, Camera, Canvas, CustomPass, CustomPass3d, Light, ModelMark, ShapeMark, SpriteMark,
    TextStyle,
};
#[cfg(feature = "gamepad")]
pub use gamepads::Gamepads;
pub use gpu::{Gpu, GpuError, Model, ModelData, ModelPart, Sky, Texture};
#[cfg(feature = "window")]
use input::HostInput;
pub use input::{
    Bindings, BindingsError, Button, Control, Event, Input, Key, Pad, PadEvent, PadId,
    UnknownControl,
};
pub use loading::{Hold, Phase};
pub use rect::Rect;
pub use runtime::{Error, Game, Runtime};
#[cfg(feature = "world")]
pub use scene::world;
pub use scene::{
    Co, Context, Easing, Exit, FrameTimes, Got, Grid, Lerp, LoadKind, LoadOutcome, LoadReport,
    LoadSettings, LoadStatus, Need, Optional, PauseFlags, PreloadStatus, Recipe, RegionError,
    RegionEvent, RegionState, Regions, Registry, Scene, SceneContext, SceneDef, SceneError,
    SceneId, SceneKey, Scenes, Screen, Show, Take, Target, Task, Ticket, Transition, Tween, Want,
    WeakContext,
};
pub use screens::{LoadingScreen, Overlay};
pub use window::{CursorMode, WindowControl, WindowRequest};

/// Compiles the examples in the manual.
#[cfg(all(doctest, feature = "cli"))]
mod manual {
    #[doc = include_str!("../README.md")]
    struct Readme;
    #[doc = include_str!("../docs/scenes.md")]
    struct Scenes;
    #[doc = include_str!("../docs/loading-screens.md")]
    struct LoadingScreens;
    #[doc = include_str!("../docs/preloading.md")]
    struct Preloading;
    #[doc = include_str!("../docs/streaming.md")]
    struct Streaming;
    #[doc = include_str!("../docs/overlays.md")]
    struct Overlays;
    #[doc = include_str!("../docs/extending.md")]
    struct Extending;
    #[doc = include_str!("../docs/profiling.md")]
    struct Profiling;
    #[doc = include_str!("../docs/cache.md")]
    struct Cache;
    #[doc = include_str!("../docs/formats.md")]
    struct Formats;
    #[doc = include_str!("../docs/manifests.md")]
    struct Manifests;
    #[doc = include_str!("../docs/shipping.md")]
    struct Shipping;
    #[cfg(feature = "bake")]
    #[doc = include_str!("../docs/baking.md")]
    struct Baking;
    #[cfg(feature = "http")]
    #[doc = include_str!("../docs/downloads.md")]
    struct Downloads;
    #[cfg(feature = "lua")]
    #[doc = include_str!("../docs/lua.md")]
    struct Lua;
    #[doc = include_str!("../docs/input.md")]
    struct Input;
    #[doc = include_str!("../docs/platforms.md")]
    struct Platforms;
    #[doc = include_str!("../docs/browser.md")]
    struct Browser;
}
