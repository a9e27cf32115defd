//! A scene's entities, on [hecs].
//!
//! An entity with a [`Transform`] is drawn if it has a [`Sprite`] or an `Asset<Model>`, and is
//! noticed by [`Zone`]s.

mod components;
mod draw;
mod zones;

use std::cell::{RefCell, RefMut};
use std::ops::{Deref, DerefMut};

use glam::Vec3;
use hecs::Entity;

pub use components::{Name, Sprite, Tags, Transform};
pub use zones::{Crossing, Zone};

use super::SceneContext;

/// One scene's entities. It derefs to [`hecs::World`], and is emptied when the scene exits.
#[derive(Default)]
pub struct World {
    entities: hecs::World,
    camera_target: Option<(Entity, Option<Vec3>)>,
    /// Where things were a step ago, by entity id.
    earlier: Vec<Option<(Entity, Transform)>>,
    zones: zones::Watch,
}

pub(crate) type Systems = RefCell<Vec<Box<dyn FnMut(&mut World, &SceneContext)>>>;

impl World {
    /// Every entity.
    pub fn entities(&self) -> Vec<Entity> {
        self.iter().map(|entity| entity.entity()).collect()
    }

    /// An entity with this [`Name`].
    pub fn find(&self, name: &str) -> Option<Entity> {
        let mut named = self.query::<(Entity, &Name)>();
        named.iter().find(|(_, other)| other.0 == name).map(|(entity, _)| entity)
    }

    /// The entities that have `tag` among their [`Tags`].
    pub fn tagged(&self, tag: &str) -> Vec<Entity> {
        let mut tagged = self.query::<(Entity, &Tags)>();
        tagged.iter().filter(|(_, tags)| tags.contains(tag)).map(|(entity, _)| entity).collect()
    }

    /// Who came into and left the zones, as of the end of this step's systems.
    pub fn crossings(&self) -> Vec<Crossing> {
        self.zones.crossings.clone()
    }

    /// Scrolls [`Scene::draw`](crate::Scene::draw) and the sprites to keep `entity` in the middle.
    pub fn follow(&mut self, entity: Entity) {
        self.camera_target = Some((entity, None));
    }

    /// Points the 3D camera at `entity`, from `offset` away.
    pub fn follow_from(&mut self, entity: Entity, offset: Vec3) {
        self.camera_target = Some((entity, Some(offset)));
    }

    /// Leaves the view to the scene again.
    pub fn stop_following(&mut self) {
        self.camera_target = None;
    }

    /// The entity that the view follows.
    pub fn camera_target(&self) -> Option<Entity> {
        self.camera_target.map(|(entity, _)| entity)
    }
}

impl Deref for World {
    type Target = hecs::World;

    fn deref(&self) -> &hecs::World {
        &self.entities
    }
}

impl DerefMut for World {
    fn deref_mut(&mut self) -> &mut hecs::World {
        &mut self.entities
    }
}

impl SceneContext {
    /// This scene's entities.
    ///
    /// # Panics
    /// While an earlier result is alive, or inside a system, which is handed the world.
    #[track_caller]
    pub fn world(&self) -> RefMut<'_, World> {
        let in_use =
            "the world is in use: by a system, or an earlier `cx.world()` that is still alive";
        self.own.world.try_borrow_mut().expect(in_use)
    }

    /// The world's [crossings](World::crossings), for a loop that also calls [`world`](Self::world).
    #[track_caller]
    pub fn crossings(&self) -> Vec<Crossing> {
        self.world().crossings()
    }

    /// Runs `system` in each of this scene's steps until it exits: after tweens and earlier
    /// systems, and before `update`.
    pub fn add_system(&self, system: impl FnMut(&mut World, &SceneContext) + 'static) {
        self.own.systems.borrow_mut().push(Box::new(system));
    }
}

pub(super) fn run_systems(cx: &SceneContext) {
    let world = &mut *cx.world();
    let mut systems = cx.own.systems.take();
    systems.iter_mut().for_each(|system| system(world, cx));
    // A system may have added others.
    systems.extend(cx.own.systems.take());
    cx.own.systems.replace(systems);
    world.zones.check(&world.entities);
}
