use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use slotmap::{Key, SecondaryMap};

use super::TaskId;
use crate::Priority;

/// The order among tasks of one priority. The number is the expected time: the longest goes first,
/// so that no long job is left running alone at the end.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Rank {
    /// Sizes come first, so that the bar knows its length early.
    Weighing,
    /// A read needs only a moment of a worker, and then keeps the disk busy during a decode.
    Reading,
    /// Begun work holds memory, so it ends before more begins.
    Begun,
    /// A part of another asset's file, which it keeps in memory.
    Part(Reverse<u32>),
    /// It may name further assets, which the bar should know of early.
    Discovery(Reverse<u32>),
    /// The asset that waits for a dependency holds memory.
    Dependency(Reverse<u32>),
    Fresh(Reverse<u32>),
}

type Place = (Reverse<Priority>, Rank);

/// Waiting tasks, whose priority can change while they wait.
///
/// Equals form a linked list in order of arrival. Thousands of tasks are often equal, and then
/// every operation is a few pointer moves.
#[derive(Default)]
pub(super) struct PriorityQueue {
    /// The first and the last of each list.
    ends: BTreeMap<Place, [TaskId; 2]>,
    links: SecondaryMap<TaskId, Link>,
    lengths: [usize; Priority::LEVELS],
}

struct Link {
    place: Place,
    before: TaskId,
    after: TaskId,
}

impl PriorityQueue {
    /// Does nothing where `id` is queued already.
    pub fn push(&mut self, id: TaskId, priority: Priority, rank: Rank) {
        self.insert(id, (Reverse(priority), rank), |[_, last]| (last, TaskId::null()));
    }

    /// Like `push`, but ahead of its equals.
    pub fn push_front(&mut self, id: TaskId, priority: Priority, rank: Rank) {
        self.insert(id, (Reverse(priority), rank), |[first, _]| (TaskId::null(), first));
    }

    /// `neighbours` gets the ends of the list, and gives the tasks before and after `id`.
    fn insert(
        &mut self,
        id: TaskId,
        place: Place,
        neighbours: impl FnOnce([TaskId; 2]) -> (TaskId, TaskId),
    ) {
        if self.links.contains_key(id) {
            return;
        }
        let ends = self.ends.entry(place).or_insert([TaskId::null(); 2]);
        let (before, after) = neighbours(*ends);
        match self.links.get_mut(before) {
            Some(link) => link.after = id,
            None => ends[0] = id,
        }
        match self.links.get_mut(after) {
            Some(link) => link.before = id,
            None => ends[1] = id,
        }
        self.links.insert(id, Link { place, before, after });
        self.lengths[place.0.0 as usize] += 1;
    }

    /// Gives the rank that `id` had, if it was queued.
    pub fn remove(&mut self, id: TaskId) -> Option<Rank> {
        let Link { place, before, after } = self.links.remove(id)?;
        self.lengths[place.0.0 as usize] -= 1;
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

    pub fn reprioritise(&mut self, id: TaskId, priority: Priority) {
        if self.links.get(id).is_some_and(|link| link.place.0.0 != priority)
            && let Some(rank) = self.remove(id)
        {
            self.push(id, priority, rank);
        }
    }

    /// The task that is next. A parked one never is.
    pub fn first(&self) -> Option<(TaskId, Priority)> {
        let ((Reverse(priority), _), [id, _]) = self.ends.first_key_value()?;
        (*priority > Priority::Parked).then_some((*id, *priority))
    }

    /// The last task of the first one's priority, once all of them are weighed, unless all rank alike.
    pub fn last_if_weighed(&self) -> Option<TaskId> {
        let (&(priority, rank), _) = self.ends.first_key_value()?;
        let ((_, last), [_, id]) =
            self.ends.range(..=(priority, Rank::Fresh(Reverse(0)))).next_back()?;
        (rank != Rank::Weighing && rank != *last).then_some(*id)
    }

    /// In order, without the parked ones.
    pub fn iter(&self) -> impl Iterator<Item = TaskId> {
        let lists = self.ends.iter().filter(|((priority, _), _)| priority.0 > Priority::Parked);
        lists.flat_map(|(_, [first, _])| {
            std::iter::successors(Some(*first), |id| {
                Some(self.links[*id].after).filter(|id| !id.is_null())
            })
        })
    }

    /// Whether `id` is queued and not parked.
    pub fn is_due(&self, id: TaskId) -> bool {
        self.links.get(id).is_some_and(|link| link.place.0.0 > Priority::Parked)
    }

    /// Parked tasks count too.
    pub fn len(&self) -> usize {
        self.links.len()
    }

    pub fn len_at(&self, priority: Priority) -> usize {
        self.lengths[priority as usize]
    }
}

#[cfg(test)]
mod test {
    use super::*;
    use crate::engine::test_ids;

    #[test]
    fn the_order_is_by_priority_then_rank_then_arrival() {
        let ([a, b, c, d, e], mut queue) = (test_ids(), PriorityQueue::default());
        queue.push(a, Priority::Normal, Rank::Fresh(Reverse(1)));
        queue.push(b, Priority::Normal, Rank::Fresh(Reverse(1)));
        queue.push(c, Priority::Normal, Rank::Fresh(Reverse(9)));
        queue.push(d, Priority::Idle, Rank::Weighing);
        queue.push(e, Priority::Parked, Rank::Weighing);
        assert_eq!(Vec::from_iter(queue.iter()), [c, a, b, d]);

        assert_eq!(queue.last_if_weighed(), Some(b));

        queue.reprioritise(b, Priority::High);
        queue.reprioritise(a, Priority::Normal);
        queue.remove(c);
        assert_eq!(Vec::from_iter(queue.iter()), [b, a, d]);
        [a, b, d].into_iter().for_each(|id| _ = queue.remove(id));
        assert_eq!((queue.first(), queue.len()), (None, 1));

        queue.push_front(b, Priority::Idle, Rank::Begun);
        queue.push(c, Priority::Idle, Rank::Begun);
        queue.push_front(a, Priority::Idle, Rank::Begun);
        assert_eq!(Vec::from_iter(queue.iter()), [a, b, c]);
        queue.remove(b);
        assert_eq!(Vec::from_iter(queue.iter()), [a, c]);
    }
}
