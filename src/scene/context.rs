use std::any::Any;
use std::cell::{Ref, RefCell, RefMut};
use std::ops::Deref;
use std::rc::{Rc, Weak};

use glam::Vec2;
use greenroom_loader::{BoxError, Handle, Load, Loader};

use super::owned::Owned;
use super::{Command, FrameTimes, Registry, SceneError, Scenes, SharedState};
#[cfg(feature = "audio")]
use crate::audio::Audio;
use crate::gpu::Gpu;
use crate::input::Input;
use crate::stack::{Band, Hook, SceneStatus};
use crate::window::WindowControl;

/// What a scene's hooks get. It derefs to [`SceneContext`], and adds what needs the scene's type:
/// coroutines, tweens and timers.
pub struct Context<S> {
    pub(super) base: SceneContext,
    pub(super) scene: Rc<RefCell<S>>,
}

/// One scene's view of the game, whatever the scene's type. No method blocks.
pub struct SceneContext {
    pub(super) shared: Rc<SharedState>,
    pub(super) own: Rc<Owned>,
}

/// Reaches a scene's [`Context`] from where no hook gives one, such as a callback of a UI library or
/// of a script. It doesn't keep the scene alive, so the scene may store it.
pub struct WeakContext<S> {
    shared: Weak<SharedState>,
    own: Weak<Owned>,
    scene: Weak<RefCell<S>>,
}

impl<S> WeakContext<S> {
    /// Calls `act` with the context, unless the scene is not live. Inside a recipe, don't use it for
    /// preloads or regions, which may be the ones that are listing.
    pub fn with<R>(&self, act: impl FnOnce(&Context<S>) -> R) -> Option<R> {
        let base = SceneContext { shared: self.shared.upgrade()?, own: self.own.upgrade()? };
        base.shared.view.instance(base.own.id)?;
        Some(act(&Context { base, scene: self.scene.upgrade()? }))
    }
}

impl<S> Clone for WeakContext<S> {
    fn clone(&self) -> Self {
        Self { shared: self.shared.clone(), own: self.own.clone(), scene: self.scene.clone() }
    }
}

impl<S> Context<S> {
    /// A reference to this context that can be kept.
    pub fn downgrade(&self) -> WeakContext<S> {
        let (shared, own) = (Rc::downgrade(&self.shared), Rc::downgrade(&self.own));
        WeakContext { shared, own, scene: Rc::downgrade(&self.scene) }
    }

    /// Not `Clone`, since one that a scene kept would keep that scene alive for ever.
    pub(super) fn duplicate(&self) -> Self {
        Self { base: self.base.duplicate(), scene: self.scene.clone() }
    }

    pub(super) fn with<R>(&self, act: impl FnOnce(&mut S, &mut Self) -> R) -> R {
        act(&mut self.scene.borrow_mut(), &mut self.duplicate())
    }
}

impl<S> Deref for Context<S> {
    type Target = SceneContext;

    fn deref(&self) -> &SceneContext {
        &self.base
    }
}

impl SceneContext {
    /// The stack, loads and preloads.
    pub fn scenes(&self) -> Scenes<'_> {
        Scenes::new(&self.shared, Some(&self.own))
    }

    /// The player's input in this step.
    pub fn input(&self) -> Input<'_> {
        Input {
            state: &self.shared.input,
            game_bindings: &self.shared.bindings,
            own_bindings: &self.own.bindings,
            muted: self.is_covered(),
            pad: None,
        }
    }

    /// Fullscreen, size, title, vsync and the cursor.
    pub fn window(&self) -> WindowControl<'_> {
        WindowControl(&self.shared.window)
    }

    /// Sounds and music.
    #[cfg(feature = "audio")]
    pub fn audio(&self) -> Audio<'_> {
        Audio {
            mixer: &self.shared.mixer,
            owner: Some(self.own.id),
            owner_is_paused: self.is_paused(),
        }
    }

    /// The registered scenes.
    pub fn registry(&self) -> &Registry {
        &self.shared.registry
    }

    /// A game-wide service.
    ///
    /// # Panics
    /// Where [`Game::service`](crate::Game::service) added none of this type, or it is borrowed
    /// mutably.
    #[track_caller]
    pub fn service<T: Any>(&self) -> Ref<'_, T> {
        self.shared.services.get()
    }

    /// A game-wide service, to change.
    ///
    /// # Panics
    /// Where there is none of this type, or it is borrowed.
    #[track_caller]
    pub fn service_mut<T: Any>(&self) -> RefMut<'_, T> {
        self.shared.services.get_mut()
    }

    /// Whether there is a service of this type.
    pub fn has_service<T: Any>(&self) -> bool {
        self.shared.services.contains::<T>()
    }

    /// Asks for an asset that the recipe didn't list. A load waits for those that its scenes ask
    /// for in [`enter`](crate::Scene::enter).
    #[track_caller]
    pub fn load<T: Load>(&self, path: impl AsRef<str>) -> Handle<T> {
        self.load_with(path, T::Options::default())
    }

    /// Like [`load`](Self::load), with options.
    #[track_caller]
    pub fn load_with<T: Load>(&self, path: impl AsRef<str>, options: T::Options) -> Handle<T> {
        let view = &self.shared.view;
        let batches =
            view.load.borrow().as_ref().map(|load| (load.batch.upgrade(), load.settling.upgrade()));
        let handle = match batches {
            Some((Some(all), Some(settling))) if view.hook.get() == Some(Hook::Enter) => {
                let handle = all.batch().load_with::<T>(path, options);
                settling.include(&handle);
                handle
            }
            _ => self.shared.loader.load_with::<T>(path, options),
        };
        self.own.note_asset(Box::new(handle.downgrade()));
        handle
    }

    /// The loader, for batches and totals.
    pub fn loader(&self) -> &Loader {
        &self.shared.loader
    }

    /// The device.
    pub fn gpu(&self) -> &Gpu {
        &self.shared.gpu
    }

    /// The name that this scene was registered with.
    pub fn name(&self) -> &str {
        &self.own.name
    }

    /// The length of a step, in seconds.
    pub fn dt(&self) -> f32 {
        self.shared.step.as_secs_f32()
    }

    /// The seconds for which this scene has been updated, the present step included.
    pub fn age(&self) -> f32 {
        self.own.age.get().as_secs_f32()
    }

    /// The window's size, in logical pixels.
    pub fn size(&self) -> Vec2 {
        self.shared.input.borrow().logical_size()
    }

    /// Where the last frame's time went.
    pub fn frame_times(&self) -> FrameTimes {
        self.shared.view.times.get()
    }

    /// Whether a load is under way above this scene, which mutes its input.
    pub fn is_covered(&self) -> bool {
        self.scenes().is_loading() && self.status().is_some_and(|status| status.band == Band::Stack)
    }

    /// Whether this scene is the loading screen that is up, or one of its layers.
    pub fn is_loading_screen(&self) -> bool {
        self.status().is_some_and(|status| status.band == Band::Loading)
    }

    /// Whether this scene gets no updates, for any cause but a transition.
    pub fn is_paused(&self) -> bool {
        self.status().is_some_and(|status| !status.runs)
    }

    /// Sets this scene's own pause flag. It takes effect after the step's updates; from a stack hook
    /// it waits for the hooks to finish, with a warning.
    pub fn set_paused(&self, paused: bool) {
        self.scenes().set_flag(&self.own, paused);
    }

    /// Asks the host to end the game.
    pub fn quit(&self) {
        self.shared.view.wants_quit.set(true);
    }

    /// Says that this scene can't go on. A loading screen gives way to the built-in one, and the next
    /// load builds it afresh. For any other scene, [`Runtime::update`](crate::Runtime::update) fails
    /// with [`SceneError::Failed`].
    pub fn fail(&self, cause: impl Into<BoxError>) {
        let error = SceneError::Failed { scene: self.name().into(), cause: cause.into().into() };
        let screen = self.is_loading_screen().then_some(self.own.id);
        self.scenes().send(Command::Fail { screen, error });
    }

    pub(super) fn duplicate(&self) -> Self {
        Self { shared: self.shared.clone(), own: self.own.clone() }
    }

    fn status(&self) -> Option<SceneStatus> {
        self.shared.view.stack.borrow().status(self.own.id)
    }
}
