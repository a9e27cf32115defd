//! Who wants which preload, and for how long. Which of them run is for `residency` to decide.

use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;
use std::time::Duration;

use greenroom_loader::{Batch, Priority};

use super::listing::Listing;
use super::store::SceneStore;
use crate::residency::{Decision, FrameFacts, Key, Level};
use crate::scene::{ExitInRange, Placement, Plan, SharedState, Stream, Subject};
use crate::stack::Id;

pub(super) struct Preloads {
    /// Indexed by the keys of the preload table. A preload lasts while it has a request.
    requests: Vec<Vec<Request>>,
    /// The preload behind each of a scene's exits, so that a step needn't look them up again.
    exits: HashMap<Id, Vec<Option<Key>>>,
    /// The preloads that may have a request that is not `Present`.
    ending: BTreeSet<Key>,
    shared: Rc<SharedState>,
}

#[derive(Clone, Copy)]
struct Request {
    /// `None` for a kept preload.
    owner: Option<Id>,
    /// To the owner's nearest exit to it. `None` where it was asked for outright.
    distance: Option<f32>,
    state: RequestState,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum RequestState {
    Present,
    /// Its scene has exited, or the target of a kept preload has entered.
    Departed,
    /// The successor is having its first step, in which to claim what it needs.
    Overdue,
}

impl Preloads {
    pub fn new(shared: Rc<SharedState>) -> Self {
        Self { requests: Vec::new(), exits: HashMap::new(), ending: BTreeSet::new(), shared }
    }

    /// Returns whether the preload is new.
    pub fn request(&mut self, store: &SceneStore, plan: Rc<Plan>, owner: Option<Id>) -> bool {
        let is_gone = owner.is_some_and(|id| self.shared.view.instance(id).is_none());
        let state = if is_gone { RequestState::Departed } else { RequestState::Present };
        let request = Request { owner, distance: None, state };
        let known = self.find(&plan);
        let key = known.unwrap_or_else(|| self.insert(store, plan, request));
        self.requests[key].retain(|other| other.owner != owner || other.distance.is_some());
        self.requests[key].push(request);
        if is_gone {
            self.ending.insert(key);
        }
        self.refresh(key);
        known.is_none()
    }

    /// Returns whether anyone had asked for it outright.
    pub fn cancel(&mut self, plan: &Plan) -> bool {
        self.find(plan).is_some_and(|key| self.cancel_key(key))
    }

    /// Like [`cancel`](Self::cancel), for every target of this scene.
    pub fn cancel_all_of(&mut self, name: &str) -> bool {
        let table = self.shared.view.preloads.borrow();
        let is_meant = |key: &Key| table.plan(*key).is_some_and(|plan| plan.name() == name);
        let keys = Vec::from_iter((0..self.requests.len()).filter(is_meant));
        drop(table);
        keys.into_iter().filter(|key| self.cancel_key(*key)).count() > 0
    }

    fn cancel_key(&mut self, key: Key) -> bool {
        let ended = self.requests[key].extract_if(.., |request| request.distance.is_none()).count();
        self.refresh(key);
        ended > 0
    }

    /// Replaces the exits that `owner` has in range.
    pub fn set_exits(&mut self, store: &SceneStore, owner: Id, exits: Vec<Option<ExitInRange>>) {
        let before = self.exits.remove(&owner).unwrap_or_default();
        for &key in before.iter().flatten() {
            self.requests[key].retain(|request| !request.is_exit_of(owner));
        }
        let request_exit = |(index, exit): (usize, Option<ExitInRange>)| {
            Some(self.request_exit(store, owner, exit?, before.get(index).copied().flatten()))
        };
        let now: Vec<_> = exits.into_iter().enumerate().map(request_exit).collect();

        let lost = before.iter().enumerate().filter(|(index, key)| now.get(*index) != Some(key));
        lost.map(|(_, key)| key).chain(&now).flatten().for_each(|&key| self.refresh(key));
        self.exits.insert(owner, now);
    }

    pub fn note_departures(&mut self, mut owners: Vec<Id>) {
        if owners.is_empty() {
            return;
        }
        owners.sort_unstable();
        owners.iter().for_each(|owner| _ = self.exits.remove(owner));
        for key in 0..self.requests.len() {
            self.depart(key, |owner| owner.is_some_and(|id| owners.binary_search(&id).is_ok()));
        }
    }

    /// Ends the kept preload of a target that has entered.
    pub fn note_arrival(&mut self, plan: &Plan) {
        if let Some(key) = self.find(plan) {
            self.depart(key, |owner| owner.is_none());
        }
    }

    /// Marks the requests of departed scenes for the next [`release_overdue`](Self::release_overdue).
    pub fn mark_overdue(&mut self) {
        for &key in &self.ending {
            let departed =
                self.requests[key].iter_mut().filter(|r| r.state == RequestState::Departed);
            departed.for_each(|request| request.state = RequestState::Overdue);
        }
    }

    pub fn release_overdue(&mut self) {
        for key in std::mem::take(&mut self.ending) {
            self.requests[key].retain(|request| request.state != RequestState::Overdue);
            if self.requests[key].iter().any(|request| request.state == RequestState::Departed) {
                self.ending.insert(key);
            }
            self.refresh(key);
        }
    }

    /// Says that scenes may have taken memory that preloads now have to give back.
    pub fn note_memory_pressure(&self) {
        self.shared.view.preloads.borrow_mut().note_memory_pressure();
    }

    /// Says that the asset settings have changed.
    pub fn note_switch(&self) {
        self.shared.view.preloads.borrow_mut().note_switch();
    }

    /// Call this once a frame, before the pump.
    pub fn update(&self, store: &SceneStore, elapsed: Duration, is_loading: bool) {
        let table = &self.shared.view.preloads;
        if table.borrow().is_empty() {
            return;
        }
        table.borrow_mut().begin_frame();
        self.build_regions();
        let resident = self.shared.loader.stats().bytes_resident;
        let decisions = table.borrow_mut().decide(FrameFacts { elapsed, resident, is_loading });
        for decision in decisions {
            match decision {
                Decision::SetLevel(key, level) => {
                    table.borrow().set_priority(key, priority_of(level))
                }
                Decision::Evict(key) => {
                    table.borrow_mut().set_batch(key, None);
                    self.set_of(key).inspect(|set| set.unload(key));
                }
                Decision::Start(key) => _ = self.set_of(key).inspect(|set| set.start(key)),
                Decision::Restart(key) => {
                    let plan = table.borrow().plan(key).cloned();
                    let batch = plan.map(|plan| list(store, &plan, Level::Front));
                    table.borrow_mut().set_batch(key, batch);
                }
            }
        }
    }

    /// Builds the regions that have loaded.
    pub fn build_regions(&self) {
        let finished = self.shared.view.preloads.borrow_mut().take_finished();
        for key in finished {
            self.set_of(key).inspect(|set| set.build(key));
        }
    }

    fn set_of(&self, key: Key) -> Option<Rc<dyn Stream>> {
        match self.shared.view.preloads.borrow().subject(key)? {
            Subject::Region(set) => set.upgrade(),
            Subject::Scene(_) => None,
        }
    }

    fn find(&self, plan: &Plan) -> Option<Key> {
        self.shared.view.preloads.borrow().find(plan)
    }

    /// It claims what is resident at once, but starts only when the next frame has ranked it.
    fn insert(&mut self, store: &SceneStore, plan: Rc<Plan>, first: Request) -> Key {
        let batch = list(store, &plan, Level::Parked);
        let key = self.shared.view.preloads.borrow_mut().insert(plan, batch, first.rank());
        self.requests.resize_with(self.requests.len().max(key + 1), Vec::new);
        key
    }

    /// `hint` is the preload that the exit at this place in the list had before.
    fn request_exit(
        &mut self,
        store: &SceneStore,
        owner: Id,
        ExitInRange { plan, distance }: ExitInRange,
        hint: Option<Key>,
    ) -> Key {
        let request =
            Request { owner: Some(owner), distance: Some(distance), state: RequestState::Present };
        let known = hint.filter(|key| self.shared.view.preloads.borrow().is(*key, &plan));
        let known = known.or_else(|| self.find(&plan));
        let key = known.unwrap_or_else(|| self.insert(store, plan, request));
        match self.requests[key].iter_mut().find(|other| other.is_exit_of(owner)) {
            Some(other) => other.distance = other.distance.map(|other| other.min(distance)),
            None => self.requests[key].push(request),
        }
        key
    }

    fn depart(&mut self, key: Key, has_departed: impl Fn(Option<Id>) -> bool) {
        let mut has_changed = false;
        for request in &mut self.requests[key] {
            if request.state == RequestState::Present && has_departed(request.owner) {
                (request.state, has_changed) = (RequestState::Departed, true);
            }
        }
        if has_changed {
            self.ending.insert(key);
            self.refresh(key);
        }
    }

    /// Ranks a preload by its most urgent request, or ends it where none is left.
    fn refresh(&self, key: Key) {
        let mut table = self.shared.view.preloads.borrow_mut();
        match self.requests[key].iter().map(Request::rank).reduce(f32::min) {
            Some(rank) => table.set_rank(key, rank),
            // It may have ended before, and a region may have its key by now.
            None if table.plan(key).is_none() => {}
            None => table.remove(key),
        }
    }
}

impl Request {
    fn is_exit_of(&self, owner: Id) -> bool {
        self.owner == Some(owner) && self.distance.is_some() && self.state == RequestState::Present
    }

    /// A scene's outright request comes first, then exits by distance, then kept preloads.
    fn rank(&self) -> f32 {
        match (self.state, self.owner) {
            (RequestState::Present, Some(_)) => self.distance.unwrap_or(-1.0),
            _ => f32::INFINITY,
        }
    }
}

fn list(store: &SceneStore, plan: &Plan, level: Level) -> Batch {
    let name = format!("the preload of `{}`", plan.name());
    Listing::start(store, plan, Placement::Fresh, name, priority_of(level)).1
}

fn priority_of(level: Level) -> Priority {
    match level {
        Level::Parked => Priority::Parked,
        Level::Low => Priority::Idle,
        Level::Front => Priority::Background,
    }
}
