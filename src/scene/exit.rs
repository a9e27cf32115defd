//! Places that preload what lies behind them.

use std::rc::Rc;

use glam::Vec3;

use super::{Plan, SceneContext, Target, Ticket};

/// A way out of a scene, whose target is preloaded while the player is near. It only preloads:
/// the scene decides when to go through.
#[derive(Clone)]
#[must_use]
pub struct Exit {
    place: Vec3,
    radius: f32,
    release_radius: f32,
    target: Target,
}

#[derive(Default)]
pub(crate) struct Exits {
    placed: Vec<Placed>,
    has_changed: bool,
}

/// Where an exit leads, and how far the player is from it.
pub(crate) struct ExitInRange {
    pub plan: Rc<Plan>,
    pub distance: f32,
}

struct Placed {
    exit: Exit,
    plan: Rc<Plan>,
    is_in_range: bool,
}

impl Exit {
    /// Preloads `target` within `radius` of `place`, in any units. In 2D, leave z at 0.
    pub fn new(place: Vec3, radius: f32, target: impl Into<Target>) -> Self {
        Self { place, radius, release_radius: radius * 1.5, target: target.into() }
    }

    /// Sets the distance at which the preload is let go. The default is half as far again as the
    /// radius, so that pacing at the edge reads nothing twice. It is never less than the radius.
    pub fn release_radius(self, radius: f32) -> Self {
        Self { release_radius: radius.max(self.radius), ..self }
    }
}

impl SceneContext {
    /// Adds an exit, until this scene exits. The ticket tells at once whether its target is known.
    pub fn add_exit(&self, exit: Exit) -> Ticket {
        Ticket::answered(self.shared.registry.plan(exit.target.clone()).map(|plan| {
            let mut exits = self.own.exits.borrow_mut();
            exits.placed.push(Placed { exit, plan, is_in_range: false });
            exits.has_changed = true;
            true
        }))
    }

    /// Removes all of this scene's exits.
    pub fn clear_exits(&self) {
        let mut exits = self.own.exits.borrow_mut();
        exits.placed.clear();
        exits.has_changed = true;
    }

    /// Says where the player is. This scene's exits and [regions](crate::Regions) in range load, the
    /// nearest first.
    pub fn set_player_position(&self, position: Vec3) {
        self.set_viewpoints([position]);
    }

    /// Like [`set_player_position`](Self::set_player_position), for several players or cameras. Each
    /// pulls in what is near it. Keep them in the same order from step to step.
    pub fn set_viewpoints(&self, positions: impl IntoIterator<Item = Vec3>) {
        let positions = Some(Vec::from_iter(positions));
        if *self.own.viewpoints.borrow() != positions {
            self.own.exits.borrow_mut().has_changed = true;
            self.own.viewpoints.replace(positions);
        }
    }
}

impl Exits {
    /// An element for each exit, in the order of adding, unless nothing has changed since the last
    /// call. Those out of range are `None`.
    pub fn take_changes(&mut self, viewpoints: &[Vec3]) -> Option<Vec<Option<ExitInRange>>> {
        let in_range = self.placed.iter_mut().map(|Placed { exit, plan, is_in_range }| {
            let distances = viewpoints.iter().map(|viewpoint| exit.place.distance(*viewpoint));
            let distance = distances.fold(f32::NAN, f32::min);
            *is_in_range = distance <= if *is_in_range { exit.release_radius } else { exit.radius };
            is_in_range.then(|| ExitInRange { plan: plan.clone(), distance })
        });
        std::mem::take(&mut self.has_changed).then(|| in_range.collect())
    }
}
