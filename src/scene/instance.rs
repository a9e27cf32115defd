//! A built scene, with its type erased.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};

use greenroom_loader::BoxError;

use super::owned::Owned;
use super::target::Args;
use super::{
    Context, ExitInRange, Got, ListedAsset, LoadReport, Recipe, Scene, SceneContext, SceneDef,
    SceneError, SharedState,
};
use crate::draw::Canvas;
use crate::input::Event;
use crate::stack::{Flags, Hook, Id};

pub(crate) type Builder =
    Box<dyn FnOnce(&mut Got, SceneContext) -> Result<Box<dyn DynScene>, BoxError>>;

pub(crate) struct Instance {
    pub inner: Box<dyn DynScene>,
    pub cx: SceneContext,
    /// The registry, targets and plans own it. Once they are gone, nothing can ask for this scene.
    def: Weak<SceneDef>,
    args: Rc<dyn Args>,
    /// Whether it is kept when it exits.
    always_parks: Cell<bool>,
    /// Whether it took part in the last step.
    was_stepped: Cell<bool>,
    /// The assets of the scenes that it keeps ready.
    ready: RefCell<Vec<ListedAsset>>,
    _unused_assets: Vec<ListedAsset>,
}

pub(crate) trait DynScene {
    fn hook(&self, hook: Hook);
    fn update(&self);
    fn draw(&self, canvas: &mut Canvas);
    fn draw_over(&self, canvas: &mut Canvas);
    fn event(&self, event: &Event);
    fn scene_loaded(&self, report: &LoadReport);
    fn load_abandoned(&self, error: &SceneError);
    fn flags(&self) -> Flags;
    fn reset_pause_flag(&self);
    /// The `RefCell` that holds the scene.
    fn cell(&self) -> &dyn Any;
}

pub(super) fn builder<S: Scene>(recipe: Recipe<S>) -> Builder {
    Box::new(|got, base| {
        let scene = Rc::new(RefCell::new(recipe.0(got)?));
        Ok(Box::new(Context { base, scene }))
    })
}

impl Instance {
    pub fn build(
        shared: &Rc<SharedState>,
        id: Id,
        (def, args): (Rc<SceneDef>, Rc<dyn Args>),
        builder: Builder,
        mut assets: Vec<ListedAsset>,
    ) -> Result<Self, SceneError> {
        let cx =
            SceneContext { shared: shared.clone(), own: Rc::new(Owned::new(id, def.name.clone())) };
        let mut got = Got { gpu: &shared.gpu, services: &shared.services };
        let inner = builder(&mut got, cx.duplicate())
            .map_err(|cause| SceneError::Build { scene: def.name.clone(), cause: cause.into() })?;
        for asset in &assets {
            asset.unsettle();
            cx.own.note_asset(asset.weak());
        }
        assets.retain(|asset| !asset.is_taken());
        let (always_parks, was_stepped) = (def.is_lasting.into(), false.into());
        Ok(Self {
            inner,
            cx,
            def: Rc::downgrade(&def),
            args,
            always_parks,
            was_stepped,
            ready: Default::default(),
            _unused_assets: assets,
        })
    }

    pub fn id(&self) -> Id {
        self.cx.own.id
    }

    pub fn name(&self) -> &str {
        &self.cx.own.name
    }

    /// Whether it was built from `def` with these arguments.
    pub fn is(&self, def: &SceneDef, args: &dyn Args) -> bool {
        std::ptr::eq(self.def.as_ptr(), def) && self.args.same_as(args)
    }

    /// Whether the two were built for the same target.
    pub fn has_target_of(&self, other: &Self) -> bool {
        self.def.ptr_eq(&other.def) && self.args.same_as(&*other.args)
    }

    /// Whether any target can still lead to it.
    pub fn can_be_requested(&self) -> bool {
        self.def.upgrade().is_some()
    }

    pub fn always_parks(&self) -> bool {
        self.always_parks.get()
    }

    /// Whether it is kept, with its state, whenever it exits.
    pub fn set_always_parks(&self, parks: bool) {
        self.always_parks.set(parks);
    }

    /// Keeps the assets of scenes that are to open at once, in place of any that it kept before.
    pub fn keep_ready(&self, assets: Vec<ListedAsset>) {
        self.ready.replace(assets);
    }

    pub fn step(&self) {
        self.was_stepped.set(true);
        let own = &self.cx.own;
        own.age.set(own.age.get().saturating_add(self.cx.shared.step));
        #[cfg(feature = "world")]
        own.world.borrow_mut().remember_places();
        own.coroutines.advance();
        own.tweens.advance();
        #[cfg(feature = "world")]
        super::world::run_systems(&self.cx);
        self.inner.update();
    }

    /// Drops what was cancelled, in a step that the scene sits out.
    pub fn skip_step(&self) {
        self.was_stepped.set(false);
        self.cx.own.coroutines.sweep();
        self.cx.own.tweens.sweep();
    }

    pub fn draw(&self, canvas: &mut Canvas, blend: f32) {
        let blend = if self.was_stepped.get() { blend } else { 1.0 };
        canvas.reset(blend);
        #[cfg(feature = "world")]
        self.cx.own.world.borrow().aim(canvas);
        self.inner.draw(canvas);
        #[cfg(feature = "world")]
        self.cx.own.world.borrow().draw(canvas);
        canvas.reset(blend);
        self.inner.draw_over(canvas);
    }

    /// See [`Exits::take_changes`](super::exit::Exits::take_changes).
    pub fn take_exit_changes(&self) -> Option<Vec<Option<ExitInRange>>> {
        let own = &self.cx.own;
        own.exits.borrow_mut().take_changes(own.viewpoints.borrow().as_ref()?)
    }

    /// Call this after each step, also one that it has sat out.
    pub fn follow_viewpoints(&self) {
        let seconds = if self.was_stepped.get() { self.cx.dt() } else { 0.0 };
        self.cx.own.follow_viewpoints(seconds);
    }

    /// Claims that keep its assets resident after it has gone.
    pub fn claim_assets(&self) -> Vec<Box<dyn Any>> {
        let mut claims = self.cx.own.claim_assets();
        claims.extend(self.ready.borrow().iter().filter_map(|asset| asset.weak().claim()));
        claims
    }

    /// Ends all that it owns.
    pub fn end(&self) {
        self.cx.own.end();
        self.was_stepped.set(false);
        #[cfg(feature = "audio")]
        self.cx.shared.mixer.borrow().stop(self.id());
    }
}

impl<S: Scene> DynScene for Context<S> {
    fn hook(&self, hook: Hook) {
        self.with(match hook {
            Hook::Exit => S::exit,
            Hook::Pause => S::pause,
            Hook::Enter => S::enter,
            Hook::Resume => S::resume,
        });
    }

    fn update(&self) {
        self.with(S::update);
    }

    fn draw(&self, canvas: &mut Canvas) {
        self.scene.borrow_mut().draw(canvas);
    }

    fn draw_over(&self, canvas: &mut Canvas) {
        self.scene.borrow_mut().draw_over(canvas);
    }

    fn event(&self, event: &Event) {
        self.with(|scene, cx| scene.event(cx, event));
    }

    fn scene_loaded(&self, report: &LoadReport) {
        self.with(|scene, cx| scene.scene_loaded(cx, report));
    }

    fn load_abandoned(&self, error: &SceneError) {
        self.with(|scene, cx| scene.load_abandoned(cx, error));
    }

    fn flags(&self) -> Flags {
        let (scene, paused) = (self.scene.borrow(), self.own.pause_flag.get());
        Flags { pauses_below: scene.pauses_below(), shows_below: scene.shows_below(), paused }
    }

    fn reset_pause_flag(&self) {
        self.own.pause_flag.set(self.scene.borrow().starts_paused());
    }

    fn cell(&self) -> &dyn Any {
        &*self.scene
    }
}
