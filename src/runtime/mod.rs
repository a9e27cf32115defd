//! The only place where commands are applied.

#[cfg(not(target_family = "wasm"))]
mod blocking;
mod changes;
mod drawing;
mod error;
mod fetch;
mod frame;
mod game;
mod listing;
mod load;
mod preloads;
mod rest;
mod store;
mod system;
mod transition;
mod wait;

use std::any::Any;
use std::cell::{Cell, Ref, RefMut};
use std::rc::Rc;
use std::time::Duration;

use glam::{UVec2, uvec2};
use greenroom_loader::Loader;

pub use error::Error;
pub use game::Game;

#[cfg(feature = "audio")]
use crate::audio::{Audio, Mixer};
use crate::draw::Renderer;
use crate::gpu::Gpu;
#[cfg(feature = "window")]
use crate::input::HostInput;
use crate::input::{Event, InputState};
use crate::scene::{FrameTimes, PreloadTable, Registry, SceneError, Scenes, SharedState, View};
use crate::screens::LoadingScreen;
use crate::stack::Band;
use crate::time::{Slack, Stepper};
use crate::window::{WindowControl, WindowRequest, WindowState};
use changes::ChangeQueue;
use load::LoadController;
use system::SceneSystem;

/// The size until the host says otherwise.
const FIRST_SIZE: UVec2 = uvec2(960, 540);

/// A running game, for a host that has its own window, device and loop. It stays on one thread.
///
/// Start with `runtime.scenes().load(..)`. Then, for each frame:
///
/// ```
/// # use greenroom::{Event, Runtime, wgpu};
/// # fn frame(runtime: &mut Runtime, event: Event, elapsed: std::time::Duration,
/// #     encoder: &mut wgpu::CommandEncoder, view: &wgpu::TextureView) -> Result<(), greenroom::Error> {
/// runtime.handle_event(event);
/// runtime.update(elapsed)?;
/// runtime.render(encoder, view);
/// # Ok(()) }
/// ```
///
/// Dropping it lets every scene exit and cancels all loading. It waits up to half a second for
/// running decoders to notice.
pub struct Runtime {
    system: SceneSystem,
    queue: ChangeQueue,
    load: LoadController,
    options: game::Options,
    shared: Rc<SharedState>,
    slack: Slack,
    /// How long the next update's pump took, where that was done at the end of the last frame.
    early_pump: Cell<Option<Duration>>,
    has_reported_loss: bool,
    /// The first that a scene has reported since the last update.
    failure: Option<SceneError>,
    #[cfg(feature = "window")]
    host_input: HostInput,
}

impl Runtime {
    /// Starts `game` with an empty stack, to draw on targets of `format`. It blocks while it compiles the
    /// built-in pipelines, so that no load or frame has to.
    ///
    /// # Errors
    /// Where a scene's name is empty, or a name or id is there twice, or the device can't make the
    /// pipelines, or [`Game::on_start`] fails.
    pub fn new(game: Game, gpu: Gpu, format: wgpu::TextureFormat) -> Result<Self, Error> {
        let Game {
            loader,
            scenes,
            services,
            bindings,
            settings,
            first_screen,
            observers,
            on_load_end,
            on_start,
            options,
        } = game;
        let registry = Registry::new(options.first_automatic_id);
        registry.register_all(scenes)?;
        let built_in_screen = registry.plan(LoadingScreen::new().into())?;
        let renderer = Renderer::new(gpu.clone(), format, options.antialias)?;
        let loader = gpu.serve(loader).build();
        loader.set_memory_budget(options.memory_budget);
        loader.set_waits_for_connection(settings.waits_for_connection);
        let stepper = Stepper::new(options.steps_per_second);
        let shared = Rc::new(SharedState {
            commands: Default::default(),
            view: View {
                preloads: PreloadTable::new(options.memory_budget).into(),
                ..View::default()
            },
            registry,
            settings: settings.into(),
            first_screen: first_screen.into(),
            services,
            input: InputState::new(FIRST_SIZE).into(),
            bindings: bindings.into(),
            window: WindowState::new().into(),
            #[cfg(feature = "audio")]
            mixer: Mixer::new(options.audio_output, options.audio_buffer).into(),
            step: stepper.step(),
            loader,
            gpu,
        });
        let mut runtime = Self {
            system: SceneSystem::new(&shared, observers, &options, stepper, renderer),
            queue: ChangeQueue::default(),
            load: LoadController::new(built_in_screen, on_load_end),
            options,
            shared,
            slack: Slack::default(),
            early_pump: Cell::new(None),
            has_reported_loss: false,
            failure: None,
            #[cfg(feature = "window")]
            host_input: HostInput::default(),
        };
        for act in on_start {
            act(&mut runtime).map_err(|cause| Error::Start(cause.into()))?;
        }
        Ok(runtime)
    }

    /// Queues an event for the next step.
    pub fn handle_event(&mut self, event: Event) {
        match event {
            Event::Focus(has_focus) => self.shared.window.borrow_mut().note_focus(has_focus),
            Event::Fullscreen(is_on) => self.shared.window.borrow_mut().note_fullscreen(is_on),
            _ => {}
        }
        self.shared.input.borrow_mut().push(event);
    }

    /// The window, as scenes see it.
    pub fn window(&self) -> WindowControl<'_> {
        WindowControl(&self.shared.window)
    }

    /// What the game has asked of the window since the last call, for the host to do. Of each kind,
    /// only the last is kept.
    pub fn take_window_requests(&mut self) -> Vec<WindowRequest> {
        self.shared.window.borrow_mut().take_requests()
    }

    #[cfg(feature = "window")]
    pub(crate) fn host_input(&mut self) -> &mut HostInput {
        &mut self.host_input
    }

    /// The next load's bar goes on from `share`, where the page's own has got to.
    #[cfg(all(feature = "window", target_family = "wasm"))]
    pub(crate) fn start_bar_at(&mut self, share: f32) {
        self.load.start_bar_at(share);
    }

    #[cfg(all(feature = "window", target_family = "wasm"))]
    pub(crate) fn shows_loading_screen(&self) -> bool {
        !self.shared.view.stack.borrow().is_empty(Band::Loading)
    }

    /// The stack, loads and preloads. Changes happen during [`update`](Self::update).
    pub fn scenes(&self) -> Scenes<'_> {
        Scenes::new(&self.shared, None)
    }

    /// The registered scenes.
    pub fn registry(&self) -> &Registry {
        &self.shared.registry
    }

    /// Sounds that belong to no scene, and the music.
    #[cfg(feature = "audio")]
    pub fn audio(&self) -> Audio<'_> {
        Audio { mixer: &self.shared.mixer, owner: None, owner_is_paused: false }
    }

    /// The left and right samples that the last update mixed, where the output is
    /// [offline](crate::AudioOutput::Offline). Otherwise there are none.
    #[cfg(feature = "audio")]
    pub fn mixed_samples(&self) -> Vec<[f32; 2]> {
        self.shared.mixer.borrow_mut().mixed_samples()
    }

    /// A game-wide service.
    ///
    /// # Panics
    /// As [`SceneContext::service`](crate::SceneContext::service) does.
    #[track_caller]
    pub fn service<T: Any>(&self) -> Ref<'_, T> {
        self.shared.services.get()
    }

    /// A game-wide service, to change.
    ///
    /// # Panics
    /// As [`SceneContext::service_mut`](crate::SceneContext::service_mut) does.
    #[track_caller]
    pub fn service_mut<T: Any>(&self) -> RefMut<'_, T> {
        self.shared.services.get_mut()
    }

    /// The loader. The runtime pumps it.
    pub fn loader(&self) -> &Loader {
        &self.shared.loader
    }

    /// The device.
    pub fn gpu(&self) -> &Gpu {
        &self.shared.gpu
    }

    /// The length of a step.
    pub fn step_length(&self) -> Duration {
        self.shared.step
    }

    /// Where the last frame's time went.
    pub fn frame_times(&self) -> FrameTimes {
        self.shared.view.times.get()
    }

    /// Asks the host to end the game, as [`SceneContext::quit`](crate::SceneContext::quit) does.
    pub fn quit(&self) {
        self.shared.view.wants_quit.set(true);
    }

    /// Whether the game has asked to end.
    pub fn wants_quit(&self) -> bool {
        self.shared.view.wants_quit.get()
    }
}

impl Drop for Runtime {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            self.load.shut_down();
            for band in [Band::Loading, Band::Stack, Band::Detached] {
                self.system.remove_all(band);
            }
        }
        self.system.store.clear();
    }
}
