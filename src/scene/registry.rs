use std::any::{Any, TypeId, type_name};
use std::cell::{Cell, RefCell};
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use super::instance::{self, Builder};
use super::target::{Args, SceneRef};
use super::{Need, Recipe, Scene, SceneError, SceneId, SceneKey, Target};

/// A scene as it is registered: its name, its recipe, and the layers that make it a stack.
#[must_use]
pub struct SceneDef {
    pub(crate) name: String,
    id: Option<u32>,
    args: (TypeId, &'static str),
    args_are_optional: bool,
    recipe: Box<List>,
    layers: Vec<String>,
    ready: Vec<String>,
    pub(crate) is_lasting: bool,
}

type List = dyn Fn(&mut Need, &dyn Any) -> Builder;

/// The scenes that a game can go to by name or id.
#[derive(Default)]
pub struct Registry {
    scenes: RefCell<Index>,
    has_lost_scenes: Cell<bool>,
    first_automatic_id: u32,
}

#[derive(Default)]
struct Index {
    by_name: HashMap<String, (SceneId, Rc<SceneDef>)>,
    by_id: HashMap<u32, Rc<SceneDef>>,
    // Dropped last, so that the scenes go in this order.
    in_order: Vec<Rc<SceneDef>>,
    lowest_free_id: u32,
}

/// A target with its names looked up, so that it outlasts changes to the registry.
pub(crate) struct Plan {
    pub main: Rc<SceneDef>,
    pub args: Rc<dyn Args>,
    pub layers: Vec<Rc<SceneDef>>,
    pub ready: Vec<Rc<SceneDef>>,
}

impl SceneDef {
    /// A scene without arguments.
    pub fn new<S: Scene>(
        name: impl Into<String>,
        recipe: impl Fn(&mut Need) -> Recipe<S> + 'static,
    ) -> Self {
        Self::taking(name.into(), move |need, _: Option<&()>| recipe(need))
    }

    /// A scene with arguments.
    pub fn with_args<S: Scene, A: PartialEq + 'static>(
        key: SceneKey<A>,
        recipe: impl Fn(&mut Need, &A) -> Recipe<S> + 'static,
    ) -> Self {
        let recipe = move |need: &mut Need, args: Option<&A>| {
            recipe(need, args.expect("checked when planned"))
        };
        Self::taking(key.name().into(), recipe)
    }

    /// A scene that can be asked for by its name alone, or [with arguments](Target::with_args).
    pub fn with_optional_args<S: Scene, A: PartialEq + 'static>(
        name: impl Into<String>,
        recipe: impl Fn(&mut Need, Option<&A>) -> Recipe<S> + 'static,
    ) -> Self {
        Self { args_are_optional: true, ..Self::taking(name.into(), recipe) }
    }

    /// Fixes its id. Otherwise it gets the lowest that is free when it is registered.
    pub fn id(self, id: SceneId) -> Self {
        Self { id: Some(id.0), ..self }
    }

    /// Adds a registered scene without arguments above it, such as a HUD. They enter and leave
    /// together, except that a layer which the next stack also has stays, with its state.
    pub fn layer(mut self, name: impl Into<String>) -> Self {
        self.layers.push(name.into());
        self
    }

    /// Loads another scene's assets with this one's, and keeps them, so that it opens at once.
    pub fn ready(mut self, name: impl Into<String>) -> Self {
        self.ready.push(name.into());
        self
    }

    /// Builds it once for each value of its arguments, and keeps it with its assets when it exits.
    /// Otherwise each load or push builds a fresh one.
    pub fn lasting(self) -> Self {
        Self { is_lasting: true, ..self }
    }

    pub(crate) fn list(&self, need: &mut Need, args: &dyn Args) -> Builder {
        (self.recipe)(need, args)
    }

    fn taking<S: Scene, A: 'static>(
        name: String,
        recipe: impl Fn(&mut Need, Option<&A>) -> Recipe<S> + 'static,
    ) -> Self {
        let recipe = Box::new(move |need: &mut Need, args: &dyn Any| {
            instance::builder(recipe(need, args.downcast_ref()))
        });
        let args = (TypeId::of::<A>(), type_name::<A>());
        Self {
            name,
            id: None,
            args,
            args_are_optional: false,
            recipe,
            layers: Vec::new(),
            ready: Vec::new(),
            is_lasting: false,
        }
    }

    fn check_args(&self, args: &dyn Any) -> Result<(), SceneError> {
        if args.type_id() == self.args.0 || (self.args_are_optional && args.is::<()>()) {
            return Ok(());
        }
        Err(SceneError::WrongArguments { scene: self.name.clone(), expected: self.args.1 })
    }
}

impl Registry {
    pub(crate) fn new(first_automatic_id: u32) -> Self {
        Self {
            scenes: Index::new(first_automatic_id).into(),
            first_automatic_id,
            ..Self::default()
        }
    }

    /// Adds a scene, and returns its id. The scenes that it names need not be there yet.
    pub fn register(&self, scene: SceneDef) -> Result<SceneId, SceneError> {
        if scene.name.trim().is_empty() {
            return Err(SceneError::EmptyName);
        }
        if self.contains(&scene.name) {
            return Err(SceneError::DuplicateName(scene.name));
        }
        let id = SceneId(scene.id.unwrap_or(self.scenes.borrow().lowest_free_id));
        if let Some(scene) = self.name_of(id) {
            return Err(SceneError::DuplicateId { id, scene });
        }
        self.scenes.borrow_mut().insert(id, Rc::new(scene));
        Ok(id)
    }

    /// Like [`register`](Self::register), but it takes the place of any scene with its name or id, and
    /// keeps that name's id unless it fixes one. Live scenes and requests under way go on as they are, and
    /// parked ones are freed.
    pub fn replace(&self, mut scene: SceneDef) -> Result<SceneId, SceneError> {
        if scene.name.trim().is_empty() {
            return Err(SceneError::EmptyName);
        }
        scene.id = scene.id.or(self.id_of(&scene.name).map(|id| id.0));
        let Index { by_name, in_order, .. } = self.take_index();
        let mut kept = in_order.into_iter().map(|old| (by_name[&old.name].0, old));
        let (name, id) = (scene.name.clone(), scene.id);
        let keep = |(old_id, old): (SceneId, Rc<SceneDef>)| {
            if Some(old_id.0) != id {
                self.scenes.borrow_mut().insert(old_id, old);
            }
        };
        kept.by_ref().take_while(|(_, old)| old.name != name).for_each(keep);
        let registered = self.register(scene);
        kept.for_each(keep);
        registered
    }

    /// Whether a scene has this name.
    pub fn contains(&self, name: &str) -> bool {
        self.id_of(name).is_some()
    }

    /// The id that goes with a name.
    pub fn id_of(&self, name: &str) -> Option<SceneId> {
        self.scenes.borrow().by_name.get(name).map(|(id, _)| *id)
    }

    /// The name that goes with an id.
    pub fn name_of(&self, id: SceneId) -> Option<String> {
        self.by_id(id.0).ok().map(|scene| scene.name.clone())
    }

    /// Every name, in the order of registering.
    pub fn names(&self) -> Vec<String> {
        self.scenes.borrow().in_order.iter().map(|scene| scene.name.clone()).collect()
    }

    /// How many scenes there are.
    pub fn len(&self) -> usize {
        self.scenes.borrow().in_order.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Forgets every scene, and frees the parked ones. Live scenes and requests under way go on.
    pub fn clear(&self) {
        drop(self.take_index());
    }

    /// Whether a scene has been forgotten or replaced since the last call.
    pub(crate) fn take_has_lost_scenes(&self) -> bool {
        self.has_lost_scenes.take()
    }

    /// Registers the scenes with fixed ids first, so that the order of a game's calls can't cause
    /// a clash.
    pub(crate) fn register_all(&self, scenes: Vec<SceneDef>) -> Result<(), SceneError> {
        let fixed: HashSet<_> = scenes.iter().filter_map(|scene| scene.id).collect();
        let mut free =
            (self.first_automatic_id..=u32::MAX).chain(0..).filter(|id| !fixed.contains(id));
        for mut scene in scenes {
            scene.id = scene.id.or_else(|| free.next());
            self.register(scene)?;
        }
        Ok(())
    }

    pub(crate) fn plan(&self, target: Target) -> Result<Rc<Plan>, SceneError> {
        let main = match target.scene {
            SceneRef::Name(name) => self.by_name(&name)?,
            SceneRef::Id(id) => self.by_id(id)?,
            SceneRef::Value(scene) => scene,
        };
        main.check_args(&*target.args)?;
        let mut scenes = vec![main.clone()];
        self.add_with_layers(&main.layers, &mut scenes)?;
        let shown = scenes.len();
        for scene in scenes.clone() {
            self.add_with_layers(&scene.ready, &mut scenes)?;
        }
        let ready = scenes.split_off(shown);
        Ok(Rc::new(Plan { main, args: target.args, layers: scenes.split_off(1), ready }))
    }

    fn take_index(&self) -> Index {
        self.has_lost_scenes.set(true);
        self.scenes.replace(Index::new(self.first_automatic_id))
    }

    /// A scene comes once, however often it is named.
    fn add_with_layers(
        &self,
        names: &[String],
        to: &mut Vec<Rc<SceneDef>>,
    ) -> Result<(), SceneError> {
        for name in names {
            let scene = self.by_name(name)?;
            if !to.iter().any(|other| Rc::ptr_eq(other, &scene)) {
                scene.check_args(&())?;
                to.push(scene.clone());
                self.add_with_layers(&scene.layers, to)?;
            }
        }
        Ok(())
    }

    fn by_name(&self, name: &str) -> Result<Rc<SceneDef>, SceneError> {
        let found = self.scenes.borrow().by_name.get(name).map(|(_, scene)| scene.clone());
        found.ok_or_else(|| {
            let distance = |other: &String| {
                strsim::damerau_levenshtein(&name.to_lowercase(), &other.to_lowercase())
            };
            let nearest = self.names().into_iter().min_by_key(distance);
            SceneError::UnknownName { name: name.into(), nearest }
        })
    }

    fn by_id(&self, id: u32) -> Result<Rc<SceneDef>, SceneError> {
        self.scenes.borrow().by_id.get(&id).cloned().ok_or(SceneError::UnknownId(SceneId(id)))
    }
}

impl Index {
    fn new(lowest_free_id: u32) -> Self {
        Self { lowest_free_id, ..Self::default() }
    }

    fn insert(&mut self, id: SceneId, scene: Rc<SceneDef>) {
        self.by_name.insert(scene.name.clone(), (id, scene.clone()));
        self.by_id.insert(id.0, scene.clone());
        self.in_order.push(scene);
        while self.by_id.contains_key(&self.lowest_free_id) {
            self.lowest_free_id = self.lowest_free_id.wrapping_add(1);
        }
    }
}

impl Plan {
    pub fn name(&self) -> &str {
        &self.main.name
    }
}

impl PartialEq for Plan {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.main, &other.main) && self.args.same_as(&*other.args)
    }
}
