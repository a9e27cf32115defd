use std::cmp::Reverse;
use std::collections::BTreeMap;

use slotmap::SecondaryMap;

use super::SlotId;
use crate::Priority;

/// The order among assets of one priority.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Rank {
    /// Sizes come first, so that the bar knows its length early.
    Weighing,
    /// Begun work holds memory, so it ends before more begins.
    Begun,
    /// The asset that waits for a dependency holds memory too.
    Dependency(Reverse<u64>),
    /// Costliest first, so that no long job is left running alone at the end.
    Fresh(Reverse<u64>),
}

type Place = (Reverse<Priority>, Rank, u64);

/// Assets waiting their turn, whose priority can change while they wait.
#[derive(Default)]
pub(crate) struct Line {
    order: BTreeMap<Place, SlotId>,
    places: SecondaryMap<SlotId, Place>,
    arrivals: u64,
}

impl Line {
    /// Does nothing where `id` is in line already.
    pub fn join(&mut self, id: SlotId, priority: Priority, rank: Rank) {
        if !self.places.contains_key(id) {
            self.arrivals += 1;
            self.insert(id, (Reverse(priority), rank, self.arrivals));
        }
    }

    pub fn leave(&mut self, id: SlotId) {
        self.remove(id);
    }

    pub fn reprioritise(&mut self, id: SlotId, priority: Priority) {
        if let Some((_, rank, arrival)) = self.remove(id) {
            self.insert(id, (Reverse(priority), rank, arrival));
        }
    }

    /// Whose turn it is. A parked asset never has one.
    pub fn first(&self) -> Option<(SlotId, Priority)> {
        let ((Reverse(priority), ..), id) = self.order.first_key_value()?;
        (*priority > Priority::Parked).then_some((*id, *priority))
    }

    fn insert(&mut self, id: SlotId, place: Place) {
        self.order.insert(place, id);
        self.places.insert(id, place);
    }

    fn remove(&mut self, id: SlotId) -> Option<Place> {
        let place = self.places.remove(id)?;
        self.order.remove(&place);
        Some(place)
    }
}
