//! Who wants which preload, which runs first, and which gives way to the memory budget.

use std::rc::Rc;

use greenroom_loader::{Batch, Priority, Progress};

use super::listing::Listing;
use super::store::SceneStore;
use crate::scene::{Placement, Plan, PreloadStatus};
use crate::stack::Id;

/// Under a budget, a preload that holds memory counts as this much nearer. Otherwise a player half
/// way between two exits would have them evict each other.
const HOLDER_ADVANTAGE: f32 = 0.8;

pub(super) struct Preloads {
    /// The most urgent first, as of the last frame.
    all: Vec<Preload>,
    budget: Option<u64>,
    /// Whether scenes may have taken memory that preloads now have to give back.
    is_under_pressure: bool,
}

struct Preload {
    plan: Rc<Plan>,
    requesters: Vec<Requester>,
    /// `None` once it has given way.
    batch: Option<Batch>,
    progress: Progress,
}

struct Requester {
    /// `None` for a kept preload.
    owner: Option<Id>,
    /// The distance to an exit. `None` where it was asked for outright.
    distance: Option<f32>,
    state: RequestState,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum RequestState {
    Present,
    Departed,
    /// Its successor is having its first step.
    Overdue,
}

impl Preloads {
    pub fn new(budget: Option<u64>) -> Self {
        Self { all: Vec::new(), budget, is_under_pressure: false }
    }

    /// Returns whether the preload is new.
    pub fn request(&mut self, store: &SceneStore, plan: Rc<Plan>, owner: Option<Id>) -> bool {
        let is_gone = owner.is_some_and(|id| store.shared.view.instance(id).is_none());
        let state = if is_gone { RequestState::Departed } else { RequestState::Present };
        let is_new = self.add(store, plan, Requester { owner, distance: None, state });
        if is_new {
            self.publish(store, false);
        }
        is_new
    }

    /// Returns whether anyone had asked for it outright.
    pub fn cancel(&mut self, store: &SceneStore, plan: &Plan) -> bool {
        let Some(preload) = self.all.iter_mut().find(|preload| *preload.plan == *plan) else {
            return false;
        };
        let ended =
            preload.requesters.extract_if(.., |requester| requester.distance.is_none()).count();
        self.drop_unwanted(store);
        ended > 0
    }

    /// Replaces the exits that `owner` has in range.
    pub fn set_exits(&mut self, store: &SceneStore, owner: Id, exits: Vec<(Rc<Plan>, f32)>) {
        let (owner, state) = (Some(owner), RequestState::Present);
        for preload in &mut self.all {
            preload
                .requesters
                .retain(|a| (a.owner, a.state) != (owner, state) || a.distance.is_none());
        }
        for (plan, distance) in exits {
            self.add(store, plan, Requester { owner, distance: Some(distance), state });
        }
        self.drop_unwanted(store);
    }

    pub fn note_departures(&mut self, owners: Vec<Id>) {
        for requester in self.all.iter_mut().flat_map(|preload| &mut preload.requesters) {
            if requester.state == RequestState::Present
                && requester.owner.is_some_and(|id| owners.contains(&id))
            {
                requester.state = RequestState::Departed;
            }
        }
    }

    /// Ends the kept preload of a target that has entered.
    pub fn note_arrival(&mut self, plan: &Plan) {
        let preloads = self.all.iter_mut().filter(|preload| *preload.plan == *plan);
        let kept = preloads
            .flat_map(|preload| &mut preload.requesters)
            .filter(|requester| requester.owner.is_none());
        kept.for_each(|requester| requester.state = RequestState::Departed);
    }

    /// Marks the requests of departed scenes for the next [`release_overdue`](Self::release_overdue).
    pub fn mark_overdue(&mut self) {
        let requesters = self.all.iter_mut().flat_map(|preload| &mut preload.requesters);
        requesters
            .filter(|a| a.state == RequestState::Departed)
            .for_each(|a| a.state = RequestState::Overdue);
    }

    pub fn release_overdue(&mut self, store: &SceneStore) {
        self.all
            .iter_mut()
            .for_each(|preload| preload.requesters.retain(|a| a.state != RequestState::Overdue));
        self.drop_unwanted(store);
    }

    pub fn note_memory_pressure(&mut self) {
        self.is_under_pressure = true;
    }

    /// Call this once a frame.
    pub fn update(&mut self, store: &SceneStore, is_loading: bool) {
        if self.all.is_empty() {
            return;
        }
        self.all.iter_mut().for_each(Preload::sample);
        let advantage = if self.budget.is_some() { HOLDER_ADVANTAGE } else { 1.0 };
        self.all.sort_by(|a, b| a.rank(advantage).total_cmp(&b.rank(advantage)));
        let is_blocked =
            self.budget.is_some_and(|budget| self.keep_budget(store, budget, is_loading));

        let (front, others) = (self.front(), self.priority_of_others());
        for (index, preload) in self.all.iter().enumerate() {
            let priority = if Some(index) == front { Priority::Background } else { others };
            preload.batch.iter().for_each(|batch| batch.set_priority(priority));
        }
        self.publish(store, is_blocked);
    }

    /// Evicts at most one preload. It returns whether the most urgent unfinished one can't go on.
    fn keep_budget(&mut self, store: &SceneStore, budget: u64, is_loading: bool) -> bool {
        let resident = store.shared.loader.stats().bytes_resident;
        self.is_under_pressure =
            (self.is_under_pressure || is_loading) && resident > budget && self.evict_from(0);
        let Some(front) = self.front() else { return false };
        let preload = &mut self.all[front];
        if preload.batch.is_none() && resident < budget && !is_loading {
            preload.list(store, Priority::Background);
        }
        let is_blocked = preload.batch.is_none() || preload.progress.over_budget;
        if is_blocked && !self.is_under_pressure && !is_loading {
            self.evict_from(front + 1);
        }
        is_blocked
    }

    /// Evicts the least urgent that holds memory, from `first` on, and returns whether there was one.
    fn evict_from(&mut self, first: usize) -> bool {
        let victim =
            self.all[first..].iter_mut().rfind(|preload| preload.progress.bytes_resident > 0);
        victim.map(|victim| (victim.batch, victim.progress) = Default::default()).is_some()
    }

    /// The most urgent that is unfinished.
    fn front(&self) -> Option<usize> {
        self.all.iter().position(|preload| !preload.is_done())
    }

    /// Under a budget they run strictly in turn, or a less urgent one would load only to be evicted.
    fn priority_of_others(&self) -> Priority {
        if self.budget.is_some() { Priority::Parked } else { Priority::Idle }
    }

    fn add(&mut self, store: &SceneStore, plan: Rc<Plan>, requester: Requester) -> bool {
        if let Some(known) = self.all.iter_mut().find(|preload| preload.plan == plan) {
            known.requesters.retain(|other| {
                other.owner != requester.owner || other.distance != requester.distance
            });
            known.requesters.push(requester);
            return false;
        }
        // It claims what is resident at once, but starts only when the next frame has ranked it.
        let mut preload = Preload {
            plan,
            requesters: vec![requester],
            batch: None,
            progress: Progress::default(),
        };
        preload.list(store, Priority::Parked);
        self.all.push(preload);
        true
    }

    fn drop_unwanted(&mut self, store: &SceneStore) {
        if self.all.extract_if(.., |preload| preload.requesters.is_empty()).count() > 0 {
            self.publish(store, false);
        }
    }

    fn publish(&self, store: &SceneStore, is_blocked: bool) {
        let status = |preload: &Preload| PreloadStatus {
            scene: preload.plan.name().into(),
            progress: if preload.is_done() { 1.0 } else { preload.progress.fraction },
            is_done: preload.is_done(),
            failed: preload.progress.failed,
            bytes_resident: preload.progress.bytes_resident,
            over_budget: preload.batch.is_none() || (is_blocked && !preload.is_done()),
        };
        let statuses = self.all.iter().map(|preload| (preload.plan.clone(), status(preload)));
        store.shared.view.preloads.replace(statuses.collect());
    }
}

impl Preload {
    fn list(&mut self, store: &SceneStore, priority: Priority) {
        let name = format!("the preload of `{}`", self.plan.name());
        let (_, batch) = Listing::start(store, &self.plan, Placement::Fresh, name, priority);
        self.batch = Some(batch);
        self.sample();
    }

    fn sample(&mut self) {
        self.progress = self.batch.as_ref().map(Batch::progress).unwrap_or_default();
    }

    fn is_done(&self) -> bool {
        self.batch.is_some() && self.progress.is_done()
    }

    /// A scene's outright request comes first, then exits by distance, then kept preloads.
    fn rank(&self, holder_advantage: f32) -> f32 {
        let of_requester = |requester: &Requester| match (requester.state, requester.owner) {
            (RequestState::Present, Some(_)) => requester.distance.unwrap_or(-1.0),
            _ => f32::INFINITY,
        };
        let nearest = self.requesters.iter().map(of_requester).fold(f32::INFINITY, f32::min);
        if self.progress.bytes_resident > 0 && nearest > 0.0 {
            nearest * holder_advantage
        } else {
            nearest
        }
    }
}
