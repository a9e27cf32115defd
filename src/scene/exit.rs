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
    player: Option<Vec3>,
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

    /// Says where the player is. This scene's exits in range preload, the nearest first.
    pub fn set_player_position(&self, position: Vec3) {
        let mut exits = self.own.exits.borrow_mut();
        exits.has_changed |= exits.player.replace(position) != Some(position);
    }
}

impl Exits {
    /// An element for each exit, in the order of adding, unless nothing has changed since the last
    /// call. Those out of range are `None`.
    pub fn take_changes(&mut self) -> Option<Vec<Option<ExitInRange>>> {
        let player = self.player.filter(|_| std::mem::take(&mut self.has_changed))?;
        let in_range = self.placed.iter_mut().map(|Placed { exit, plan, is_in_range }| {
            let distance = exit.place.distance(player);
            *is_in_range = distance <= if *is_in_range { exit.release_radius } else { exit.radius };
            is_in_range.then(|| ExitInRange { plan: plan.clone(), distance })
        });
        Some(in_range.collect())
    }
}
