//! The built scenes, live or parked, and the calling of their hooks.

use std::any::Any;
use std::rc::Rc;

use super::game::Observers;
use crate::draw::Canvas;
use crate::scene::{
    Args, Builder, Instance, ListedAsset, Placement, SceneDef, SceneError, SharedState,
};
use crate::stack::{Band, Conditions, Hook, Id, Remove, SceneStatus};

pub(super) struct SceneStore {
    pub shared: Rc<SharedState>,
    observers: Observers,
    parked: Vec<Rc<Instance>>,
    scenes_built: Id,
    /// Claims on the assets of scenes that have exited.
    pub departed_claims: Vec<Box<dyn Any>>,
}

impl SceneStore {
    pub fn new(shared: Rc<SharedState>, observers: Observers) -> Self {
        Self { shared, observers, parked: Vec::new(), scenes_built: 0, departed_claims: Vec::new() }
    }

    /// The scene that stands for `def`, where a new one is not to be built.
    pub fn reusable(
        &self,
        def: &Rc<SceneDef>,
        args: &dyn Args,
        placement: Placement,
    ) -> Option<Rc<Instance>> {
        let is_same = |scene: &Instance| Rc::ptr_eq(&scene.def, def) && scene.args.same_as(args);
        let is_shared = placement == Placement::Layer || def.is_lasting;
        let live = self
            .shared
            .view
            .find(|band, scene| (is_shared || band == Band::Loading) && is_same(scene));
        live.or_else(|| self.parked.iter().find(|scene| is_shared && is_same(scene)).cloned())
    }

    pub fn build(
        &mut self,
        def: Rc<SceneDef>,
        args: Rc<dyn Args>,
        builder: Builder,
        assets: Vec<ListedAsset>,
    ) -> Result<Rc<Instance>, SceneError> {
        self.scenes_built += 1;
        let scene = Rc::new(Instance::build(
            &self.shared,
            self.scenes_built,
            (def, args),
            builder,
            assets,
        )?);
        // It is built only once, even if the rest of its stack now fails.
        if scene.def.is_lasting {
            self.parked.push(scene.clone());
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
        let ids: Vec<_> = add.iter().map(|scene| scene.id()).collect();
        shared.view.stack.borrow_mut().edit(
            band,
            remove,
            ids.clone(),
            &ids[fresh.min(ids.len())..],
        );
        shared.input.borrow_mut().forget_presses();
        self.parked.retain(|scene| !ids.contains(&scene.id()));
        for scene in &add {
            if shared.view.instance(scene.id()).is_none() {
                shared.view.live.borrow_mut().push(scene.clone());
            }
        }

        let departed = shared.view.stack.borrow_mut().take_exits();
        for &id in &departed {
            self.exit(id, matches!(remove, Remove::Scene(_)));
        }
        for scene in add
            .iter()
            .filter(|scene| self.status(scene).is_some_and(|status| !status.has_entered()))
        {
            scene.inner.reset_pause_flag();
        }
        departed
    }

    /// Pauses, enters and resumes scenes until they agree with the stack. Flags that these hooks set
    /// wait for the next call, so it always ends.
    pub fn run_hooks(&mut self, conditions: Conditions) {
        let shared = self.shared.clone();
        let stack = &shared.view.stack;
        stack.borrow_mut().set_conditions(conditions);
        for scene in shared.view.live.borrow().iter() {
            let flags = scene.inner.flags();
            stack.borrow_mut().set_flags(scene.id(), flags);
        }
        let has_changed = stack.borrow().is_stale();
        while let Some((hook, id)) = { stack.borrow_mut().next_hook() } {
            let Some(scene) = shared.view.instance(id) else { continue };
            shared.view.hook.set(Some(hook.name()));
            if hook == Hook::Enter {
                self.observers.before_enter.iter_mut().for_each(|observer| observer(&scene.cx));
            }
            scene.inner.hook(hook);
            shared.view.hook.set(None);
        }
        if has_changed {
            self.pause_sounds();
        }
    }

    /// Visits the live scenes from the bottom up. The stack can't change meanwhile.
    pub fn for_each(&self, mut visit: impl FnMut(SceneStatus, &Instance)) {
        let view = &self.shared.view;
        let statuses = (0..).map_while(|index| view.stack.borrow().statuses().get(index).copied());
        statuses
            .for_each(|status| _ = view.instance(status.id).inspect(|scene| visit(status, scene)));
    }

    pub fn draw(&self, band: Band, canvas: &mut Canvas, blend: f32) {
        self.for_each(|status, scene| {
            if status.band == band && status.is_visible {
                scene.draw(canvas, blend);
            }
        });
        canvas.reset(1.0);
    }

    /// Drops the parked scenes that nothing can name any more.
    pub fn prune(&mut self) {
        let defs: Vec<_> = self.parked.iter().map(|scene| Rc::as_ptr(&scene.def)).collect();
        let users =
            |def: &Rc<SceneDef>| defs.iter().filter(|other| **other == Rc::as_ptr(def)).count();
        let is_reachable =
            self.parked.iter().map(|scene| Rc::strong_count(&scene.def) > users(&scene.def));
        let mut is_reachable = is_reachable.collect::<Vec<_>>().into_iter();
        self.parked.retain(|_| is_reachable.next() == Some(true));
    }

    /// Breaks the cycles between scenes and their contexts, without calling any hook.
    pub fn clear(&mut self) {
        self.shared.view.live.take().iter().for_each(|scene| scene.end());
        self.parked.clear();
        self.departed_claims.clear();
    }

    fn status(&self, scene: &Instance) -> Option<SceneStatus> {
        self.shared.view.stack.borrow().status(scene.id())
    }

    fn exit(&mut self, id: Id, parks: bool) {
        let view = &self.shared.view;
        let Some(scene) = view.instance(id) else { return };
        self.departed_claims.extend(scene.claim_assets());
        view.hook.set(Some("exit"));
        scene.inner.exit();
        self.observers.after_exit.iter_mut().for_each(|observer| observer(&scene.cx));
        view.hook.set(None);
        scene.end();

        // A lasting scene may be about to enter again.
        if self.status(&scene).is_none() {
            view.live.borrow_mut().retain(|other| other.id() != id);
            if parks || scene.always_parks.get() {
                self.parked.retain(|other| {
                    !Rc::ptr_eq(&other.def, &scene.def) || !other.args.same_as(&*scene.args)
                });
                self.parked.push(scene);
            }
        }
    }

    fn pause_sounds(&self) {
        #[cfg(feature = "audio")]
        for status in self.shared.view.stack.borrow().statuses() {
            self.shared.mixer.borrow().set_paused(status.id, !status.runs);
        }
    }
}
