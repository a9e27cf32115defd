use std::collections::BTreeSet;

use glam::Vec3;
use hecs::{Entity, Without};

use super::{Tags, Transform};

/// A region around an entity's position that reports who comes and goes, through
/// [`World::crossings`](super::World::crossings). It ignores rotation, scale and other zones.
#[derive(Debug, Clone, PartialEq)]
#[must_use]
pub struct Zone {
    shape: Shape,
    tag: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Shape {
    Ball(f32),
    Box(Vec3),
}

/// An entity's position came into a [`Zone`] or left it. Despawning either counts as leaving.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Crossing {
    /// The entity that has the zone.
    pub zone: Entity,
    /// The one that came or went.
    pub visitor: Entity,
    /// Whether it came.
    pub entered: bool,
}

#[derive(Default)]
pub(super) struct Watch {
    inside: BTreeSet<(Entity, Entity)>,
    pub crossings: Vec<Crossing>,
}

impl Zone {
    /// Everything within `radius`.
    pub fn ball(radius: f32) -> Self {
        Self { shape: Shape::Ball(radius), tag: None }
    }

    /// A box of `size`, along the axes. In 2D, give it an infinite depth.
    pub fn cuboid(size: Vec3) -> Self {
        Self { shape: Shape::Box(size), tag: None }
    }

    /// Notices only entities that have `tag`.
    pub fn only(self, tag: impl Into<String>) -> Self {
        Self { tag: Some(tag.into()), ..self }
    }

    fn holds(&self, offset: Vec3, tags: Option<&Tags>) -> bool {
        let is_inside = match self.shape {
            Shape::Ball(radius) => offset.length() <= radius,
            Shape::Box(size) => offset.abs().cmple(size / 2.0).all(),
        };
        is_inside && self.tag.as_ref().is_none_or(|tag| tags.is_some_and(|tags| tags.contains(tag)))
    }
}

impl Watch {
    pub fn check(&mut self, world: &hecs::World) {
        self.crossings.clear();
        if world.is_empty() && self.inside.is_empty() {
            return;
        }
        let mut inside = BTreeSet::new();
        let mut visitors = world.query::<Without<(Entity, &Transform, Option<&Tags>), &Zone>>();
        for (entity, zone, center) in &mut world.query::<(Entity, &Zone, &Transform)>() {
            for (visitor, place, tags) in &mut visitors {
                if zone.holds(place.position - center.position, tags) {
                    inside.insert((entity, visitor));
                }
            }
        }
        let crossing = |entered| move |&(zone, visitor)| Crossing { zone, visitor, entered };
        self.crossings.extend(self.inside.difference(&inside).map(crossing(false)));
        self.crossings.extend(inside.difference(&self.inside).map(crossing(true)));
        self.inside = inside;
    }
}
