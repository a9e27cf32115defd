use std::any::Any;
use std::time::Duration;

use greenroom_loader::{AnySource, AssetSettings, BoxError, Cache, Loader, LoaderBuilder};

use super::Runtime;
#[cfg(feature = "audio")]
use crate::audio::AudioOutput;
use crate::input::{Bindings, Control};
use crate::scene::{
    LoadReport, LoadSettings, Need, Recipe, Scene, SceneContext, SceneDef, SceneId, SceneKey,
    Screen,
};
use crate::services::Services;

/// A game's scenes, services and settings. Run it in a window with `run`, in your own loop with
/// [`Runtime`](crate::Runtime), or in a test with [`Harness`](crate::testing::Harness).
///
/// It stays on the thread that made it. An empty or duplicate name is reported when the game starts. An unknown layer or screen is
/// reported when it is needed, since it can be registered during play.
#[must_use]
pub struct Game {
    pub(super) loader: LoaderBuilder,
    pub(super) scenes: Vec<SceneDef>,
    pub(super) services: Services,
    pub(super) bindings: Bindings,
    pub(super) settings: LoadSettings,
    pub(super) first_screen: Option<Screen>,
    pub(super) observers: Observers,
    pub(super) on_load_end: Vec<LoadObserver>,
    pub(super) on_start: Vec<StartHook>,
    pub(super) options: Options,
}

pub(super) type LoadObserver = Box<dyn FnMut(&LoadReport)>;
type StartHook = Box<dyn FnOnce(&mut Runtime) -> Result<(), BoxError>>;
type SceneObserver = Box<dyn FnMut(&SceneContext)>;

#[derive(Default)]
pub(super) struct Observers {
    pub before_enter: Vec<SceneObserver>,
    pub after_exit: Vec<SceneObserver>,
}

pub(super) struct Options {
    pub first_automatic_id: u32,
    pub steps_per_second: u32,
    pub pauses_when_unfocused: bool,
    pub budget_in_play: Duration,
    pub budget_behind_screen: Duration,
    pub memory_budget: Option<u64>,
    pub antialias: bool,
    #[cfg(feature = "audio")]
    pub audio_output: AudioOutput,
    #[cfg(feature = "audio")]
    pub audio_buffer: Option<Duration>,
}

impl Game {
    /// A game whose assets come from a folder's path, or any [`Source`](crate::loader::Source).
    /// A relative path is looked for in the working directory, and then beside the executable. In a browser
    /// it is a URL beside the page, of a folder or a `.zip` pack.
    pub fn new(assets: impl Into<AnySource>) -> Self {
        Self {
            loader: Loader::builder(assets),
            scenes: Vec::new(),
            services: Services::default(),
            bindings: Bindings::default(),
            settings: LoadSettings::default(),
            first_screen: None,
            observers: Observers::default(),
            on_load_end: Vec::new(),
            on_start: Vec::new(),
            options: Options {
                first_automatic_id: 0,
                steps_per_second: 60,
                pauses_when_unfocused: false,
                budget_in_play: Duration::from_millis(1),
                budget_behind_screen: Duration::from_millis(8),
                memory_budget: None,
                antialias: true,
                #[cfg(feature = "audio")]
                audio_output: AudioOutput::Device,
                #[cfg(feature = "audio")]
                audio_buffer: None,
            },
        }
    }

    /// Registers a scene.
    pub fn scene<S: Scene>(
        self,
        name: impl Into<String>,
        recipe: impl Fn(&mut Need) -> Recipe<S> + 'static,
    ) -> Self {
        self.register(SceneDef::new(name, recipe))
    }

    /// Registers a scene that takes arguments.
    pub fn scene_with<S: Scene, A: PartialEq + 'static>(
        self,
        key: SceneKey<A>,
        recipe: impl Fn(&mut Need, &A) -> Recipe<S> + 'static,
    ) -> Self {
        self.register(SceneDef::with_args(key, recipe))
    }

    /// Registers a scene that has an id, layers or other options.
    pub fn register(mut self, scene: SceneDef) -> Self {
        self.scenes.push(scene);
        self
    }

    /// Numbers the scenes that [fix no id](SceneDef::id) from `first` on, and not from 0. That leaves the
    /// lower ids to scenes that are registered during play, as a mod's are.
    pub fn automatic_ids_from(mut self, first: SceneId) -> Self {
        self.options.first_automatic_id = first.0;
        self
    }

    /// Adds a value that outlives scenes, which find it by its type. It replaces any of that type.
    pub fn service<T: Any>(mut self, service: T) -> Self {
        self.services.insert(service);
        self
    }

    /// Makes each of `controls` press `action`, in every scene.
    pub fn bind(
        mut self,
        action: &str,
        controls: impl IntoIterator<Item = impl Into<Control>>,
    ) -> Self {
        self.bindings.bind(action, controls.into_iter().map(Into::into));
        self
    }

    /// Replaces the controls of each action that `bindings` has. Call it after [`bind`](Self::bind),
    /// with what the player has saved.
    pub fn rebind_all(mut self, bindings: &Bindings) -> Self {
        self.bindings.rebind_all(bindings);
        self
    }

    /// Sets the loading screen: a registered scene's name, or a [`Screen`].
    pub fn loading_screen(mut self, screen: impl Into<Screen>) -> Self {
        self.settings.screen = screen.into();
        self
    }

    /// Gives the game's first load a screen of its own, such as a splash with a logo.
    pub fn first_screen(mut self, screen: impl Into<Screen>) -> Self {
        self.first_screen = Some(screen.into());
        self
    }

    /// Changes how loads are shown and timed.
    pub fn load_settings(mut self, change: impl FnOnce(&mut LoadSettings)) -> Self {
        change(&mut self.settings);
        self
    }

    /// Sets up the loader: `game.loader(|loader| loader.threads(0))`.
    pub fn loader(self, set_up: impl FnOnce(LoaderBuilder) -> LoaderBuilder) -> Self {
        Self { loader: set_up(self.loader), ..self }
    }

    /// Changes the overlays and texture quality that it starts with, as from the player's saved
    /// options. [`Scenes::switch_assets`](crate::Scenes::switch_assets) changes them later.
    pub fn asset_settings(self, change: impl FnOnce(&mut AssetSettings)) -> Self {
        self.loader(|loader| loader.settings(change))
    }

    /// Keeps decoded assets on disk, so that a level decodes only the first time:
    /// `game.cache(Cache::named("my-game"))`.
    pub fn cache(self, cache: Cache) -> Self {
        self.loader(|loader| loader.cache(cache))
    }

    /// Whether saved files show up in the running game: `game.hot_reload(cfg!(debug_assertions))`.
    /// See [`LoaderBuilder::hot_reload`].
    #[cfg(feature = "hot-reload")]
    pub fn hot_reload(self, hot_reload: bool) -> Self {
        self.loader(|loader| loader.hot_reload(hot_reload))
    }

    /// Keeps preloads and regions from taking the resident assets past `bytes`. The least urgent gives way, and
    /// one that can't fit says so and waits. Preloads run one at a time, but pass one that makes no
    /// progress for a second. Loads and live scenes are never limited.
    pub fn memory_budget(mut self, bytes: u64) -> Self {
        self.options.memory_budget = Some(bytes);
        self
    }

    /// The main thread's time for uploads in each frame. The defaults are 1 ms during play, and
    /// 8 ms while a load has frozen the stack. In a browser it is for all of loading's work on that thread,
    /// and is also the length of each task between frames.
    pub fn upload_budget(mut self, in_play: Duration, behind_screen: Duration) -> Self {
        (self.options.budget_in_play, self.options.budget_behind_screen) = (in_play, behind_screen);
        self
    }

    /// The rate of updates, from 1 to 10,000. The default is 60. A frame catches up at most 8 steps.
    pub fn steps_per_second(mut self, steps: u32) -> Self {
        self.options.steps_per_second = steps.clamp(1, 10_000);
        self
    }

    /// Whether every scene but the loading screen pauses while the window lacks the focus.
    /// The default is no.
    pub fn pause_when_unfocused(mut self, pause: bool) -> Self {
        self.options.pauses_when_unfocused = pause;
        self
    }

    /// Whether the edges of models are smoothed, with four samples a pixel. The default is yes.
    pub fn antialias(mut self, antialias: bool) -> Self {
        self.options.antialias = antialias;
        self
    }

    /// Where the sound goes. The default is the system's device.
    #[cfg(feature = "audio")]
    pub fn audio_output(mut self, output: AudioOutput) -> Self {
        self.options.audio_output = output;
        self
    }

    /// How much sound the device asks for at a time, as near as it allows. A longer buffer is heard
    /// later, and has fewer gaps on a busy machine. It is kept between 10 and 500 ms. The default is the
    /// system's, or in a browser 60 ms.
    #[cfg(feature = "audio")]
    pub fn audio_buffer(mut self, length: Duration) -> Self {
        self.options.audio_buffer =
            Some(length.clamp(Duration::from_millis(10), Duration::from_millis(500)));
        self
    }

    /// Calls `act` once the runtime is there, before the host's first load and frame. Its error keeps the
    /// game from starting.
    pub fn on_start(
        mut self,
        act: impl FnOnce(&mut Runtime) -> Result<(), BoxError> + 'static,
    ) -> Self {
        self.on_start.push(Box::new(act));
        self
    }

    /// Calls `observer` with the context of each scene that is about to enter.
    pub fn before_enter(mut self, observer: impl FnMut(&SceneContext) + 'static) -> Self {
        self.observers.before_enter.push(Box::new(observer));
        self
    }

    /// Calls `observer` with the context of each scene that has just exited.
    pub fn after_exit(mut self, observer: impl FnMut(&SceneContext) + 'static) -> Self {
        self.observers.after_exit.push(Box::new(observer));
        self
    }

    /// Calls `observer` once for every load, when its progress reaches 1 or it is given up.
    pub fn on_load_end(mut self, observer: impl FnMut(&LoadReport) + 'static) -> Self {
        self.on_load_end.push(Box::new(observer));
        self
    }
}
