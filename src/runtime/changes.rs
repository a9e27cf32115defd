//! The queue of stack changes.
//!
//! Changes are applied in the order of their requests, each once its assets are there. The one
//! exception is that during a load, detached scenes don't wait for changes of the stack. So those two
//! kinds queue in separate lanes, and are numbered across both.

use std::collections::VecDeque;
use std::time::Duration;

use greenroom_loader::Priority;

use super::fetch::Fetch;
use super::load::LoadController;
use super::store::FlagCheck;
use super::system::SceneSystem;
use super::transition::TransitionOwner;
use crate::scene::{Change, Instance, Placement, Removal, SceneError, View};
use crate::stack::{Band, Remove};

#[derive(Default)]
pub(super) struct ChangeQueue {
    stack: VecDeque<Queued>,
    detached: VecDeque<Queued>,
    changes_queued: u64,
}

struct Queued {
    number: u64,
    change: Change,
    /// Only the first of a lane starts, and lists its assets.
    has_started: bool,
    fetch: Option<Fetch>,
}

impl ChangeQueue {
    pub fn push(&mut self, change: Change) {
        self.changes_queued += 1;
        let queued =
            Queued { number: self.changes_queued, change, has_started: false, fetch: None };
        self.lane(queued.change.band).push_back(queued);
    }

    pub fn is_empty(&self) -> bool {
        self.stack.is_empty() && self.detached.is_empty()
    }

    pub fn has_stack_changes(&self) -> bool {
        !self.stack.is_empty()
    }

    /// Ends every queued change of the stack, for a load of `winner`.
    pub fn supersede(&mut self, winner: &str) {
        for loser in self.stack.drain(..) {
            loser.change.promise.resolve(Err(SceneError::Superseded(winner.into())));
        }
    }

    /// Call this once a frame, after the pump.
    pub fn watch(&mut self, elapsed: Duration, timeout: f32) {
        let firsts = self.stack.front_mut().into_iter().chain(self.detached.front_mut());
        firsts.flat_map(|first| &mut first.fetch).for_each(|fetch| fetch.watch(elapsed, timeout));
    }

    /// Applies or fails the next change that needn't wait, and returns whether there was one.
    ///
    /// Once that has run hooks, it lowers `check`, so that a run of changes doesn't read every
    /// scene's flags for each.
    pub fn apply_next(
        &mut self,
        system: &mut SceneSystem,
        load: &LoadController,
        check: &mut FlagCheck,
    ) -> bool {
        let lanes: &[Band] = match (self.stack.front(), self.detached.front()) {
            (_, None) => &[Band::Stack],
            // One that began during a load may have closed its transition, and so must go on.
            (Some(stack), Some(detached)) if stack.number < detached.number => {
                let may_pass = load.is_active() || detached.has_started;
                if may_pass { &[Band::Stack, Band::Detached] } else { &[Band::Stack] }
            }
            (_, Some(_)) => &[Band::Detached],
        };
        for &band in lanes {
            let lane = self.lane(band);
            if let Some(readiness) = lane.front_mut().and_then(|first| first.poll(system, load))
                && let Some(mut first) = lane.pop_front()
            {
                let answer = readiness.and_then(|()| first.apply(system, load, check));
                system.transition.open(first.owner());
                first.change.promise.resolve(answer);
                return true;
            }
        }
        false
    }

    fn lane(&mut self, band: Band) -> &mut VecDeque<Queued> {
        if band == Band::Stack { &mut self.stack } else { &mut self.detached }
    }
}

impl Queued {
    fn owner(&self) -> TransitionOwner {
        TransitionOwner::Change(self.number)
    }

    fn start(&mut self, system: &SceneSystem, load: &LoadController) {
        self.has_started = true;
        let Some((plan, placement)) = self.change.add.clone() else { return };
        // A detached scene shows during a load, so its assets go before the level's.
        let is_detached = self.change.band == Band::Detached;
        let priority = if is_detached { Priority::Urgent } else { Priority::High };
        let fetch = self.fetch.insert(Fetch::begin(&system.store, plan, placement, priority));
        if !is_detached {
            load.await_too(fetch.batch());
        }
    }

    /// Gives nothing while it waits for its assets, and then for its transition to close.
    fn poll(
        &mut self,
        system: &mut SceneSystem,
        load: &LoadController,
    ) -> Option<Result<(), SceneError>> {
        if !self.has_started {
            self.start(system, load);
        }
        if let Some(fetch) = &mut self.fetch {
            fetch.sample();
            if let Some(error) = fetch.fatal_error() {
                return Some(Err(error));
            }
            if !fetch.progress().is_done() {
                return None;
            }
        }
        if let Some(transition) = self.change.transition.take() {
            system.transition.close(transition, self.owner());
        }
        let is_ready = !system.transition.is_closing_for(self.owner())
            && self.fetch.as_ref().is_none_or(Fetch::settle);
        is_ready.then_some(Ok(()))
    }

    /// Returns whether anything changed.
    fn apply(
        &mut self,
        system: &mut SceneSystem,
        load: &LoadController,
        check: &mut FlagCheck,
    ) -> Result<bool, SceneError> {
        let mut add = Vec::new();
        if let Some(fetch) = &mut self.fetch {
            fetch.log_failures();
            add = fetch.build(&mut system.store)?;
        }
        let view = &system.shared().view;
        let is_layer = matches!(self.change.add, Some((_, Placement::Layer)));
        if is_layer && view.instance(add[0].id()).is_some() {
            add.clear();
        }
        let remove = find_removal(view, self.change.band, &self.change.remove);
        let discard = |system: &mut SceneSystem| match &self.change.remove {
            Removal::Discard(plan) => system.store.discard_parked(plan),
            _ => false,
        };
        if remove == Remove::Nothing && add.is_empty() {
            return Ok(discard(system));
        }
        system.capture_for_cross_fade(self.owner(), load.backdrop());
        system.edit(self.change.band, remove, add, 1);
        discard(system);
        self.fetch.iter().for_each(|fetch| system.preloads.note_arrival(fetch.plan()));
        system.run_hooks(load.is_stack_frozen(), std::mem::replace(check, FlagCheck::Touched));
        Ok(true)
    }
}

/// Gives `Nothing` where there is nothing to remove.
fn find_removal(view: &View, band: Band, removal: &Removal) -> Remove {
    let (stack, live) = (view.stack.borrow(), view.live.borrow());
    let Some(&top) = stack.entries(band).flatten().next_back() else { return Remove::Nothing };
    let topmost = |name: &str, test: &dyn Fn(&Instance) -> bool| {
        let ids = live.named(name).filter(|scene| test(scene)).map(|scene| scene.id());
        let topmost = ids.filter_map(|id| Some((stack.height(band, id)?, id))).max();
        topmost.map_or(Remove::Nothing, |(_, id)| Remove::Scene(id))
    };
    match removal {
        Removal::Nothing => Remove::Nothing,
        Removal::Top => Remove::Top,
        Removal::All => Remove::All,
        // This spares a search among many scenes of one name.
        Removal::Layer(name) if live.get(top).is_some_and(|top| top.name() == name) => {
            Remove::Scene(top)
        }
        Removal::Layer(name) => topmost(name, &|_| true),
        Removal::Discard(plan) => topmost(plan.name(), &|scene| scene.is(&plan.main, &*plan.args)),
    }
}
