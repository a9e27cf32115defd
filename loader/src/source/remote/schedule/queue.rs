//! What is asked for next, and which neighbours go into the same request.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use foldhash::HashMap;

use crate::Priority;

/// Bytes that nobody wants are fetched to join two neighbours, up to one for so many that are wanted.
const WANTED_PER_WASTED: u64 = 8;

/// The order among wants of one priority.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Urgency {
    /// A pack's directory, or a file's size and version.
    Lookup,
    /// The bar should learn of the others early.
    MayNameOthers,
    Usual,
}

/// The bytes that a want still needs.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Extent {
    /// In a pack. `None` for what takes a request of its own.
    pub start: Option<u64>,
    pub length: u64,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Item {
    pub priority: Priority,
    pub urgency: Urgency,
    pub extent: Extent,
}

/// Among equals, lower ids go first.
#[derive(Default)]
pub(super) struct Queue {
    items: HashMap<u64, Item>,
    by_turn: BTreeSet<(Reverse<Priority>, Urgency, Option<u64>, u64)>,
    by_start: BTreeSet<(Priority, u64, u64)>,
}

impl Queue {
    pub fn insert(&mut self, id: u64, item: Item) {
        self.remove(id);
        let Item { priority, urgency, extent: Extent { start, .. } } = item;
        self.items.insert(id, item);
        self.by_turn.insert((Reverse(priority), urgency, start, id));
        self.by_start.extend(start.map(|start| (priority, start, id)));
    }

    pub fn remove(&mut self, id: u64) -> Option<Item> {
        let item @ Item { priority, urgency, extent: Extent { start, .. } } =
            self.items.remove(&id)?;
        self.by_turn.remove(&(Reverse(priority), urgency, start, id));
        start.inspect(|start| _ = self.by_start.remove(&(priority, *start, id)));
        Some(item)
    }

    pub fn set_priority(&mut self, id: u64, priority: Priority) {
        if let Some(item) = self.items.get(&id).filter(|item| item.priority != priority) {
            self.insert(id, Item { priority, ..*item });
        }
    }

    pub fn ids(&self) -> Vec<u64> {
        self.items.keys().copied().collect()
    }

    /// `None` where all are parked.
    pub fn first(&self) -> Option<Item> {
        let (.., id) = self.by_turn.first()?;
        Some(self.items[id]).filter(|item| item.priority != Priority::Parked)
    }

    /// Takes the first and the neighbours after it, until they have `enough` bytes.
    pub fn take_run(&mut self, enough: u64) -> Vec<(u64, Item)> {
        let Some(&(.., id)) = self.by_turn.first() else { return Vec::new() };
        let first @ Item { priority, extent, .. } = self.items[&id];
        let mut run = vec![(id, first)];
        if let Some(start) = extent.start {
            let (mut end, mut wanted, mut wasted) = (start + extent.length, extent.length, 0);
            for &(_, start, id) in self.by_start.range((priority, end, 0)..(priority, u64::MAX, 0))
            {
                let item = self.items[&id];
                let Some(gap) = start.checked_sub(end).filter(|_| wanted < enough) else { break };
                (wanted, wasted) = (wanted + item.extent.length, wasted + gap);
                if wasted > wanted / WANTED_PER_WASTED {
                    break;
                }
                end = start + item.extent.length;
                run.push((id, item));
            }
        }
        run.iter().for_each(|(id, _)| _ = self.remove(*id));
        run
    }
}

#[cfg(test)]
mod test {
    use super::*;

    fn item(priority: Priority, start: u64, length: u64) -> Item {
        Item { priority, urgency: Urgency::Usual, extent: Extent { start: Some(start), length } }
    }

    fn runs(queue: &mut Queue, enough: u64) -> Vec<Vec<u64>> {
        let mut take = || queue.first().map(|_| queue.take_run(enough));
        std::iter::from_fn(|| Some(take()?.into_iter().map(|(id, _)| id).collect())).collect()
    }

    #[test]
    fn urgent_ones_and_lookups_go_first_and_parked_ones_never() {
        let mut queue = Queue::default();
        let priorities = [Priority::Idle, Priority::Idle, Priority::High, Priority::Parked];
        (0..).zip(priorities).for_each(|(id, it)| queue.insert(id, item(it, id * 100, 100)));
        let lookup = Item { urgency: Urgency::Lookup, ..item(Priority::High, 0, 0) };
        queue.insert(4, Item { extent: Extent::default(), ..lookup });
        queue.insert(5, item(Priority::Parked, 900, 100));
        queue.set_priority(5, Priority::Normal);
        assert_eq!(runs(&mut queue, 999), [vec![4], vec![2], vec![5], vec![0, 1]]);
    }

    #[test]
    fn any_choice_of_entries_is_fetched_once_with_little_waste() {
        let mut random = fastrand::Rng::with_seed(7);
        for share in [0.05, 0.5, 0.9, 1.0] {
            let (mut queue, mut end, mut chosen) = (Queue::default(), 0, Vec::new());
            for id in 0..2000 {
                let length = 1 << random.u32(5..17);
                if random.f64() < share {
                    queue.insert(id, item(Priority::High, end, length));
                    chosen.push((id, end, length));
                }
                end += length;
            }
            let runs = runs(&mut queue, 1 << 20);
            assert!(runs.iter().flatten().eq(chosen.iter().map(|(id, ..)| id)));
            let find = |id: &u64| *chosen.iter().find(|(own, ..)| own == id).unwrap();
            let span = |run: &Vec<u64>| {
                let ((_, start, _), (_, last, length)) = (find(&run[0]), find(&run[run.len() - 1]));
                last + length - start
            };
            let wanted: u64 = chosen.iter().map(|(.., length)| length).sum();
            assert!(runs.iter().map(span).sum::<u64>() <= wanted + wanted / 8);
            assert!(share < 1.0 || runs.len() as u64 <= wanted.div_ceil(1 << 20));
        }
    }
}
