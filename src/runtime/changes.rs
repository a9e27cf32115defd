//! Takes in commands, and works off the queue of stack changes.

use std::rc::Rc;

use greenroom_loader::Priority;

use super::Runtime;
use super::fetch::Fetch;
use crate::scene::{Change, Command, Instance, Placement, Removal, SceneError};
use crate::stack::{Band, Conditions, Remove};

/// Hooks that keep queueing changes get this many in a row, and then the frame goes on.
const MOST_CHANGES_AT_ONCE: usize = 64;

/// The change that is next. Only it has listed its assets.
pub(super) struct Head {
    change: Change,
    pub fetch: Option<Fetch>,
    owns_transition: bool,
}

impl Runtime {
    /// Applies every queued change that can be applied now, and any flags that have changed.
    pub(super) fn apply_changes(&mut self) {
        for _ in 0..MOST_CHANGES_AT_ONCE {
            self.take_commands();
            if !self.try_head() {
                break;
            }
        }
        self.run_hooks();
        self.take_commands();
    }

    pub(super) fn take_commands(&mut self) {
        while let Some(command) = { self.shared.commands.borrow_mut().pop_front() } {
            match command {
                Command::Change(change) => self.queue.push_back(change),
                Command::Load(request) => self.begin_load(request),
                Command::CancelLoad => self.cancel_load(),
                Command::Preload { plan, owner, promise } => {
                    promise.resolve(Ok(self.preloads.request(&self.store, plan, owner)));
                }
                Command::CancelPreload { plan, promise } => {
                    promise.resolve(Ok(self.preloads.cancel(&self.store, &plan)));
                }
            }
        }
        self.shared.view.has_queued_changes.set(self.head.is_some() || !self.queue.is_empty());
    }

    pub(super) fn is_paused_for_focus(&self) -> bool {
        self.options.pauses_when_unfocused && !self.shared.input.borrow().has_focus
    }

    pub(super) fn run_hooks(&mut self) {
        let unfocused = self.is_paused_for_focus();
        self.store.run_hooks(Conditions { frozen_by_load: self.is_frozen, unfocused });
    }

    /// Edits the stack, and lets the removed scenes exit.
    pub(super) fn edit(
        &mut self,
        band: Band,
        remove: Remove,
        add: Vec<Rc<Instance>>,
        fresh: usize,
    ) {
        let departed = self.store.edit(band, remove, add, fresh);
        self.preloads.note_departures(departed);
        self.needs_pruning = true;
    }

    /// Ends every queued change of the stack, for a load of `winner`.
    pub(super) fn supersede_changes(&mut self, winner: &str) {
        let head =
            self.head.take_if(|head| head.change.band == Band::Stack).map(|head| head.change);
        let (losers, others): (Vec<_>, _) =
            self.queue.drain(..).partition(|change| change.band == Band::Stack);
        self.queue.extend::<Vec<_>>(others);
        for loser in head.into_iter().chain(losers) {
            loser.promise.resolve(Err(SceneError::Superseded(winner.into())));
        }
        // A transition that is closing is the load's from here on.
        self.head.iter_mut().for_each(|head| head.owns_transition = false);
    }

    pub(super) fn has_stack_changes(&self) -> bool {
        let head = self.head.iter().map(|head| &head.change);
        head.chain(&self.queue).any(|change| change.band == Band::Stack)
    }

    /// Returns whether the head is done with.
    fn try_head(&mut self) -> bool {
        let Some(mut head) = self.head.take().or_else(|| self.next_head()) else { return false };
        head.fetch.iter_mut().for_each(Fetch::sample);
        let fatal = head.fetch.as_mut().and_then(Fetch::fatal_error);
        let has_assets = head.fetch.as_ref().is_none_or(|fetch| fetch.progress.is_done());
        if fatal.is_none() && has_assets {
            if let Some(transition) = head.change.transition.take() {
                head.owns_transition = self.transition.close(transition, &self.shared);
            }
            if !(head.owns_transition && self.transition.is_closing()) {
                self.apply(head);
                return true;
            }
        }
        let Some(error) = fatal else {
            self.head = Some(head);
            return false;
        };
        if head.owns_transition {
            self.transition.open(&self.shared);
        }
        head.change.promise.resolve(Err(error));
        true
    }

    fn next_head(&mut self) -> Option<Head> {
        let change = self.queue.pop_front()?;
        let begin = |(plan, placement)| Fetch::begin(&self.store, plan, placement, Priority::High);
        let fetch = change.add.clone().map(begin);
        if let (Some(load), Some(fetch), Band::Stack) = (&self.load, &fetch, change.band) {
            load.await_too(&fetch.batch);
        }
        Some(Head { fetch, change, owns_transition: false })
    }

    fn apply(&mut self, Head { change, mut fetch, owns_transition }: Head) {
        let built = fetch.as_mut().map_or(Ok(Vec::new()), |fetch| {
            fetch.log_failures();
            fetch.build(&mut self.store)
        });
        let answer = built.map(|mut add| {
            let is_layer = matches!(change.add, Some((_, Placement::Layer)));
            if is_layer && self.shared.view.instance(add[0].id()).is_some() {
                add.clear();
            }
            let remove = self.find_removal(change.band, &change.remove);
            if remove == Remove::Nothing && add.is_empty() {
                return false;
            }
            if owns_transition {
                self.capture_for_cross_fade();
            }
            self.edit(change.band, remove, add, 1);
            fetch.iter().for_each(|fetch| self.preloads.note_arrival(&fetch.plan));
            self.run_hooks();
            true
        });
        if owns_transition {
            self.transition.open(&self.shared);
        }
        change.promise.resolve(answer);
    }

    /// Gives `Nothing` where there is nothing to remove.
    fn find_removal(&self, band: Band, removal: &Removal) -> Remove {
        let view = &self.shared.view;
        let stack = view.stack.borrow();
        let mut ids = stack.entries(band).flat_map(|entry| &entry.scenes).rev().copied();
        let remove = match removal {
            Removal::Nothing => None,
            Removal::Top => ids.next().map(|_| Remove::Top),
            Removal::All => ids.next().map(|_| Remove::All),
            Removal::Layer(name) => ids
                .find(|id| view.instance(*id).is_some_and(|scene| scene.name() == name))
                .map(Remove::Scene),
        };
        remove.unwrap_or(Remove::Nothing)
    }
}
