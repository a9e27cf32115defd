use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use slotmap::{Key, SecondaryMap};

use super::SlotId;
use crate::Priority;

/// The order among assets of one priority.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Rank {
    /// Sizes come first, so that the bar knows its length early. These are a sample of each kind.
    Scouting,
    Weighing,
    /// A read that waits needs only a moment of a worker, and keeps the disk busy during a decode.
    Reading,
    /// Begun work holds memory, so it ends before more begins.
    Begun,
    /// The asset that waits for a dependency holds memory too.
    Dependency(Reverse<u32>),
    /// Costliest first, so that no long job is left running alone at the end.
    Fresh(Reverse<u32>),
}

type Place = (Reverse<Priority>, Rank);

/// Assets waiting their turn, whose priority can change while they wait.
///
/// Equals form a linked list in order of arrival. Thousands of assets are often equal, and then
/// every operation is a few pointer moves.
#[derive(Default)]
pub(crate) struct PriorityQueue {
    /// The first and the last of each list.
    ends: BTreeMap<Place, [SlotId; 2]>,
    links: SecondaryMap<SlotId, Link>,
}

struct Link {
    place: Place,
    before: SlotId,
    after: SlotId,
}

impl PriorityQueue {
    /// Does nothing where `id` is in line already.
    pub fn join(&mut self, id: SlotId, priority: Priority, rank: Rank) {
        if self.links.contains_key(id) {
            return;
        }
        let place = (Reverse(priority), rank);
        let [_, last] = self.ends.entry(place).or_insert([id, SlotId::null()]);
        let before = std::mem::replace(last, id);
        if let Some(link) = self.links.get_mut(before) {
            link.after = id;
        }
        self.links.insert(id, Link { place, before, after: SlotId::null() });
    }

    /// Gives the rank that `id` had, if it was in line.
    pub fn leave(&mut self, id: SlotId) -> Option<Rank> {
        let Link { place, before, after } = self.links.remove(id)?;
        let Entry::Occupied(mut ends) = self.ends.entry(place) else { return None };
        match self.links.get_mut(before) {
            Some(link) => link.after = after,
            None => ends.get_mut()[0] = after,
        }
        match self.links.get_mut(after) {
            Some(link) => link.before = before,
            None if before.is_null() => _ = ends.remove(),
            None => ends.get_mut()[1] = before,
        }
        Some(place.1)
    }

    pub fn reprioritise(&mut self, id: SlotId, priority: Priority) {
        if let Some(rank) = self.leave(id) {
            self.join(id, priority, rank);
        }
    }

    /// Whose turn it is. A parked asset never has one.
    pub fn first(&self) -> Option<(SlotId, Priority)> {
        let ((Reverse(priority), _), [id, _]) = self.ends.first_key_value()?;
        (*priority > Priority::Parked).then_some((*id, *priority))
    }

    /// Parked assets count too.
    pub fn len(&self) -> usize {
        self.links.len()
    }
}
