//! What a game's scenes implement and call. A context is a view of the runtime plus a queue of
//! commands: nothing here changes the stack.

mod context;
mod coroutine;
mod downloads;
mod error;
mod exit;
mod in_place_verbs;
mod instance;
mod listed_asset;
mod load_verbs;
mod owned;
mod preload_table;
mod recipe;
mod regions;
mod registry;
mod scene_set;
mod scenes;
mod settings;
mod shared;
mod status;
mod target;
mod ticket;
mod transition;
mod tween;
#[cfg(feature = "world")]
pub mod world;

pub use context::{Context, SceneContext, WeakContext};
pub use coroutine::{Co, Task};
pub use error::SceneError;
pub use exit::Exit;
pub(crate) use exit::ExitInRange;
pub(crate) use instance::{Builder, Instance};
pub(crate) use listed_asset::ListedAsset;
pub(crate) use preload_table::{PreloadTable, Subject};
pub use recipe::{Got, Need, Optional, Recipe, Take, Want};
pub(crate) use regions::{Bounds, RegionMap, Stream};
pub use regions::{Grid, RegionError, RegionEvent, RegionState, Regions};
pub(crate) use registry::Plan;
pub use registry::{Registry, SceneDef};
pub(crate) use scene_set::SceneSet;
pub use scenes::{PauseFlags, Scenes};
pub use settings::{LoadSettings, Screen, Show};
pub(crate) use shared::{
    Change, Command, HasBatch, LoadGoal, LoadRequest, LoadView, Placement, Removal, SharedState,
    View,
};
pub use status::{FrameTimes, LoadKind, LoadOutcome, LoadReport, LoadStatus, PreloadStatus};
pub(crate) use target::Args;
pub use target::{SceneId, SceneKey, Target};
pub(crate) use ticket::Promise;
pub use ticket::Ticket;
pub use transition::Transition;
pub use tween::{Easing, Lerp, Tween};

use crate::draw::Canvas;
use crate::input::Event;

/// A part of a game: a level, a menu, a HUD, a loading screen. Every method has a default, and runs
/// on the main thread.
///
/// Enter and exit come in pairs. Between them, pause and resume alternate.
#[expect(unused_variables, reason = "the names document the defaults")]
pub trait Scene: Sized + 'static {
    /// It has become live. A loaded scene can be drawn from now on, before its first update.
    fn enter(&mut self, cx: &mut Context<Self>) {}

    /// It stops being live. Its coroutines, tweens, timers, sounds, bindings, exits, regions and entities end
    /// when this returns.
    fn exit(&mut self, cx: &mut Context<Self>) {}

    /// Its updates and sounds stop: for a scene above it, its own flag, a load or lost focus.
    fn pause(&mut self, cx: &mut Context<Self>) {}

    /// They go on.
    fn resume(&mut self, cx: &mut Context<Self>) {}

    /// One fixed step of [`dt`](SceneContext::dt) seconds, after its coroutines, tweens and
    /// systems. Scenes update from the bottom of the stack up.
    fn update(&mut self, cx: &mut Context<Self>) {}

    /// Draws it, once a frame and also while it is paused. Its entities are drawn next, with the
    /// settings that this leaves.
    fn draw(&mut self, canvas: &mut Canvas) {}

    /// Draws over its entities, from the default settings.
    fn draw_over(&mut self, canvas: &mut Canvas) {}

    /// Every raw event, before the step's updates. It reaches every live scene, topmost first,
    /// also those that are paused or covered.
    fn event(&mut self, cx: &mut Context<Self>, event: &Event) {}

    /// A load's progress has reached 1. It reaches every live scene, and a
    /// [hold](Scenes::hold) taken here is in time.
    fn scene_loaded(&mut self, cx: &mut Context<Self>, report: &LoadReport) {}

    /// A load was abandoned, and the old stack has resumed. It reaches every live scene.
    fn load_abandoned(&mut self, cx: &mut Context<Self>, error: &SceneError) {}

    /// Whether the scenes below it pause. A stack's layers go by its main scene's answer.
    fn pauses_below(&self) -> bool {
        true
    }

    /// Whether the scenes below it are drawn. A stack's layers go by its main scene's answer.
    fn shows_below(&self) -> bool {
        false
    }

    /// What its [own pause flag](SceneContext::set_paused) is when it enters.
    fn starts_paused(&self) -> bool {
        false
    }
}
