use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use super::Instance;
use crate::stack::Id;

/// Built scenes, indexed by id and by name.
#[derive(Default)]
pub(crate) struct SceneSet {
    // Dropped first, so that the scenes go in the order of their ids.
    by_name: HashMap<String, BTreeMap<Id, Rc<Instance>>>,
    by_id: BTreeMap<Id, Rc<Instance>>,
}

impl SceneSet {
    /// Does nothing where the scene is there already.
    pub fn insert(&mut self, scene: Rc<Instance>) {
        self.by_name.entry(scene.name().into()).or_default().insert(scene.id(), scene.clone());
        self.by_id.insert(scene.id(), scene);
    }

    pub fn remove(&mut self, id: Id) -> Option<Rc<Instance>> {
        let scene = self.by_id.remove(&id)?;
        let namesakes = self.by_name.get_mut(scene.name())?;
        namesakes.remove(&id);
        if namesakes.is_empty() {
            self.by_name.remove(scene.name());
        }
        Some(scene)
    }

    pub fn get(&self, id: Id) -> Option<&Rc<Instance>> {
        self.by_id.get(&id)
    }

    /// In the order that they were built.
    pub fn iter(&self) -> impl Iterator<Item = &Rc<Instance>> {
        self.by_id.values()
    }

    pub fn named(&self, name: &str) -> impl Iterator<Item = &Rc<Instance>> + use<'_> {
        self.by_name.get(name).into_iter().flat_map(BTreeMap::values)
    }
}
