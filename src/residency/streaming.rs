//! The rules for streamed items, of which hundreds may be wanted at once.
//!
//! One begins only when it is among the nearest few that are unfinished, so the order stays true as the
//! ranks change. One that can never fit is passed over, where a preload would hold the others up.

use super::{Decision, FrameFacts, Item, Key, Level, Residency};

/// How many load at once, the front included. With fewer, a disk idles between small ones.
const MOST_AT_ONCE: usize = 8;

#[derive(Default)]
pub(super) struct Streamed {
    /// Whether it is never evicted.
    is_pinned: bool,
    /// Whether it loads beside the front.
    is_running: bool,
    /// What it was last seen to need, where that didn't fit.
    least_bytes: u64,
    is_too_large: bool,
}

impl Residency {
    /// Adds an item that has yet to [start](Decision::Start).
    pub fn insert_streamed(&mut self, rank: f32) -> Key {
        let key = self.insert(rank);
        if let Some(item) = &mut self.items[key] {
            (item.level, item.streamed) = (None, Some(Streamed::default()));
        }
        key
    }

    /// A pinned item is never evicted, and the caller has to start it if it hasn't begun.
    pub fn set_pinned(&mut self, key: Key, is_pinned: bool) {
        let Some(Item { streamed: Some(streamed), level, .. }) = &mut self.items[key] else {
            return;
        };
        *streamed = Streamed { is_pinned, ..Streamed::default() };
        *level = level.or(is_pinned.then_some(Level::Parked));
        if !is_pinned {
            self.note_memory_pressure();
        }
    }

    /// Gives those that were too large another try.
    pub fn forget_sizes(&mut self) {
        for streamed in self.items.iter_mut().flatten().flat_map(|item| &mut item.streamed) {
            (streamed.least_bytes, streamed.is_too_large) = (0, false);
        }
    }

    /// Whether a streamed item is loading, and so is worth a report in every frame.
    pub fn is_streaming(&self, key: Key) -> bool {
        self.items[key].as_ref().is_some_and(|item| {
            !item.sample.is_done
                && item.streamed.as_ref().is_some_and(|it| it.is_running || it.is_pinned)
        })
    }

    /// Whether a streamed item lacks room in the budget, and not merely its turn.
    pub fn lacks_room(&self, key: Key) -> bool {
        self.items[key].as_ref().is_some_and(|item| {
            item.is_too_large()
                || (self.front_waits_for_room && item.can_be_front() && !item.is_pinned())
        })
    }

    /// Evicting others for an item that wouldn't fit without them either would only empty the world.
    pub(super) fn pass_over_too_large(
        &mut self,
        budget: u64,
        resident: u64,
        decisions: &mut Vec<Decision>,
    ) {
        let evictable = self.iter().filter(|(_, item)| !item.is_pinned());
        let evictable: u64 = evictable.map(|(_, item)| item.sample.bytes).sum();
        let room = budget.saturating_sub(resident.saturating_sub(evictable));
        for (key, item) in self.items.iter_mut().enumerate() {
            let Some(item) = item.as_mut().filter(|item| !item.is_pinned()) else { continue };
            let Some(streamed) = &mut item.streamed else { continue };
            if item.sample.over_budget {
                streamed.least_bytes = item.sample.bytes + item.sample.bytes_wanted.max(1);
            }
            // `room` counts a shared asset once for each holder, so it grows as neighbours come back.
            // Trying again on that account would evict them over and over.
            let room = if streamed.is_too_large { budget.saturating_sub(resident) } else { room };
            streamed.is_too_large = streamed.least_bytes > room && !item.sample.is_done;
            if streamed.is_too_large && item.level.is_some() {
                decisions.push(item.evict(key));
            }
        }
    }

    /// Chooses those that load beside the front, and starts them.
    pub(super) fn steer_streamed(&mut self, facts: FrameFacts, decisions: &mut Vec<Decision>) {
        let streamed = || self.iter().filter(|(_, item)| item.streamed.is_some());
        let mut waiting = Vec::from_iter(streamed().filter(|(_, item)| item.can_be_front()));
        waiting.sort_by(|(_, a), (_, b)| self.compare(a, b));
        let waiting = Vec::from_iter(waiting.into_iter().map(|(key, _)| key));
        let done = streamed().filter(|(_, item)| item.sample.is_done);
        let largest = done.map(|(_, item)| item.sample.bytes).max();
        // Under a budget only so many as are likely to fit, or they would load only to be evicted.
        let at_once = match (self.budget, largest) {
            (None, _) => MOST_AT_ONCE,
            (Some(budget), Some(largest)) if !self.front_waits_for_room && !facts.is_loading => {
                let fitting = budget.saturating_sub(facts.resident) / largest.max(1);
                fitting.min(MOST_AT_ONCE as u64) as usize
            }
            _ => 0,
        };
        for (place, key) in waiting.into_iter().enumerate() {
            let Some(item) = &mut self.items[key] else { continue };
            let is_running = place < at_once;
            item.streamed.iter_mut().for_each(|streamed| streamed.is_running = is_running);
            if is_running && item.level.is_none() {
                decisions.push(item.begin(key));
            } else if !is_running
                && item.sample.over_budget
                && self.front != Some(key)
                && !item.is_pinned()
            {
                // It would wait with its file in memory.
                decisions.push(item.evict(key));
            }
        }
    }
}

impl Item {
    pub(super) fn is_pinned(&self) -> bool {
        self.streamed.as_ref().is_some_and(|streamed| streamed.is_pinned)
    }

    pub(super) fn is_too_large(&self) -> bool {
        self.streamed.as_ref().is_some_and(|streamed| streamed.is_too_large)
    }

    pub(super) fn level_behind_front(&self) -> Level {
        let is_running = self.streamed.as_ref().is_some_and(|streamed| streamed.is_running);
        if is_running || self.is_hung() { Level::Low } else { Level::Parked }
    }
}
