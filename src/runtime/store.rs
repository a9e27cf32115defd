//! The built scenes, live or parked, and the calling of their hooks.

use std::any::Any;
use std::rc::Rc;

use super::game::Observers;
use crate::draw::Canvas;
use crate::scene::{
    Args, Builder, Instance, ListedAsset, Placement, Plan, SceneDef, SceneError, SceneSet,
    SharedState,
};
use crate::stack::{Band, Conditions, Hook, Id, Remove, SceneStatus};

pub(super) struct SceneStore {
    shared: Rc<SharedState>,
    observers: Observers,
    parked: SceneSet,
    needs_pruning: bool,
    scenes_built: Id,
    departed_claims: Claims,
}

/// Keeps the assets of scenes that have exited resident.
pub(super) type Claims = Vec<Box<dyn Any>>;

/// Whose flags are read before the hooks are worked out.
#[derive(Clone, Copy)]
pub(super) enum FlagCheck {
    All,
    /// Only the scenes that were added, had a hook or were reached by another since the last check.
    Touched,
}

impl SceneStore {
    pub fn new(shared: Rc<SharedState>, observers: Observers) -> Self {
        Self {
            shared,
            observers,
            parked: SceneSet::default(),
            needs_pruning: false,
            scenes_built: 0,
            departed_claims: Vec::new(),
        }
    }

    pub fn shared(&self) -> &Rc<SharedState> {
        &self.shared
    }

    /// The scene that stands for `def`, where a new one is not to be built.
    pub fn reusable(
        &self,
        def: &SceneDef,
        args: &dyn Args,
        placement: Placement,
    ) -> Option<Rc<Instance>> {
        let view = &self.shared.view;
        if placement == Placement::Layer || def.is_lasting {
            let parked = || self.parked.named(&def.name).find(|scene| scene.is(def, args)).cloned();
            return view.find(&def.name, |scene| scene.is(def, args)).or_else(parked);
        }
        // A stack that contains the loading screen gets no second copy of it.
        let stack = view.stack.borrow();
        let screens = stack.entries(Band::Loading).flatten().filter_map(|id| view.instance(*id));
        screens.rev().find(|scene| scene.is(def, args))
    }

    pub fn build(
        &mut self,
        def: Rc<SceneDef>,
        args: Rc<dyn Args>,
        builder: Builder,
        assets: Vec<ListedAsset>,
    ) -> Result<Rc<Instance>, SceneError> {
        self.scenes_built += 1;
        let (id, is_lasting) = (self.scenes_built, def.is_lasting);
        let scene = Rc::new(Instance::build(&self.shared, id, (def, args), builder, assets)?);
        // It is built only once, even if the rest of its stack now fails.
        if is_lasting {
            self.parked.insert(scene.clone());
        }
        Ok(scene)
    }

    /// Edits the stack and lets the removed scenes exit. The other hooks wait for
    /// [`run_hooks`](Self::run_hooks).
    ///
    /// All of `add` but its first `fresh` scenes carry on if they are live. It returns the scenes that
    /// exited.
    pub fn edit(
        &mut self,
        band: Band,
        remove: Remove,
        add: Vec<Rc<Instance>>,
        fresh: usize,
    ) -> Vec<Id> {
        let shared = self.shared.clone();
        let view = &shared.view;
        let ids: Vec<_> = add.iter().map(|scene| scene.id()).collect();
        let carried = &ids[fresh.min(ids.len())..];
        let departed = view.stack.borrow_mut().edit(band, remove, ids.clone(), carried);
        shared.input.borrow_mut().forget_presses();
        for scene in &add {
            self.parked.remove(scene.id());
            view.live.borrow_mut().insert(scene.clone());
            view.touch(scene.id());
        }

        for &id in &departed {
            self.exit(id, matches!(remove, Remove::Scene(_)));
        }
        for scene in add.iter().filter(|scene| view.stack.borrow().awaits_enter(scene.id())) {
            scene.inner.reset_pause_flag();
        }
        self.needs_pruning = true;
        departed
    }

    /// Pauses, enters and resumes scenes until they agree with the stack. Flags that these hooks set
    /// wait for the next call, so it always ends.
    pub fn run_hooks(&mut self, conditions: Conditions, check: FlagCheck) {
        let shared = self.shared.clone();
        let view = &shared.view;
        self.read_flags(check);
        view.stack.borrow_mut().set_conditions(conditions);
        let update = view.stack.borrow_mut().update();
        for (hook, id) in update.hooks {
            let Some(scene) = view.instance(id) else { continue };
            self.call(hook, &scene);
            view.touch(id);
        }
        #[cfg(feature = "audio")]
        for status in update.statuses {
            shared.mixer.borrow().set_paused(status.id, !status.runs);
        }
    }

    /// Visits the live scenes from the bottom up. The stack can't change meanwhile.
    pub fn for_each(&self, mut visit: impl FnMut(SceneStatus, &Instance)) {
        let view = &self.shared.view;
        let statuses = view.stack.borrow().statuses();
        for &status in &*statuses {
            if let Some(scene) = view.instance(status.id) {
                visit(status, &scene);
            }
        }
    }

    pub fn draw(&self, band: Band, canvas: &mut Canvas, blend: f32) {
        self.for_each(|status, scene| {
            if status.band == band && status.is_visible {
                scene.draw(canvas, blend);
            }
        });
        canvas.reset(1.0);
    }

    pub fn take_departed_claims(&mut self) -> Claims {
        std::mem::take(&mut self.departed_claims)
    }

    /// Returns whether there was one.
    pub fn discard_parked(&mut self, plan: &Plan) -> bool {
        let parked = self.parked.named(plan.name()).find(|scene| scene.is(&plan.main, &*plan.args));
        parked.map(|scene| scene.id()).inspect(|id| _ = self.parked.remove(*id)).is_some()
    }

    /// Has a scene dropped when it exits, or now if it is parked.
    pub fn never_park(&mut self, id: Id) {
        self.shared.view.instance(id).inspect(|scene| scene.set_always_parks(false));
        self.parked.remove(id);
    }

    /// Drops the parked scenes that nothing can ask for any more.
    pub fn prune(&mut self, registry_has_lost_scenes: bool) {
        if std::mem::take(&mut self.needs_pruning) || registry_has_lost_scenes {
            let unreachable = self.parked.iter().filter(|scene| !scene.can_be_requested());
            for id in unreachable.map(|scene| scene.id()).collect::<Vec<_>>() {
                self.parked.remove(id);
            }
        }
    }

    /// Breaks the cycles between scenes and their contexts, without calling any hook.
    pub fn clear(&mut self) {
        self.shared.view.live.take().iter().for_each(|scene| scene.end());
        self.parked = SceneSet::default();
        self.departed_claims.clear();
    }

    fn read_flags(&self, check: FlagCheck) {
        let view = &self.shared.view;
        let read = |scene: &Rc<Instance>| {
            let flags = scene.inner.flags();
            view.stack.borrow_mut().set_flags(scene.id(), flags);
        };
        let (touched, live) = (view.touched.take(), view.live.borrow());
        match check {
            FlagCheck::All => live.iter().for_each(read),
            FlagCheck::Touched => touched.into_iter().filter_map(|id| live.get(id)).for_each(read),
        }
    }

    fn call(&mut self, hook: Hook, scene: &Instance) {
        self.shared.view.hook.set(Some(hook));
        if hook == Hook::Enter {
            self.observers.before_enter.iter_mut().for_each(|observer| observer(&scene.cx));
        }
        scene.inner.hook(hook);
        if hook == Hook::Exit {
            self.observers.after_exit.iter_mut().for_each(|observer| observer(&scene.cx));
        }
        self.shared.view.hook.set(None);
    }

    fn exit(&mut self, id: Id, parks: bool) {
        let Some(scene) = self.shared.view.instance(id) else { return };
        self.departed_claims.extend(scene.claim_assets());
        self.call(Hook::Exit, &scene);
        scene.end();

        // A lasting scene may be about to enter again.
        if self.shared.view.stack.borrow().status(id).is_none() {
            self.shared.view.live.borrow_mut().remove(id);
            if parks || scene.always_parks() {
                self.park(scene);
            }
        }
    }

    /// It replaces any parked scene of the same target.
    fn park(&mut self, scene: Rc<Instance>) {
        let older = self.parked.named(scene.name()).find(|other| other.has_target_of(&scene));
        if let Some(id) = older.map(|older| older.id()) {
            self.parked.remove(id);
        }
        self.parked.insert(scene);
    }
}
