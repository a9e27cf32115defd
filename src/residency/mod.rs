//! Which of many wanted things load, wait or give their memory back. Ranks and sizes come in, and
//! decisions go out. It knows no scene, loader or clock.
//!
//! The *front* is the most urgent item that is unfinished and not hung. It loads ahead of the
//! others. Under a budget they wait for it, or a less urgent one would load only to be evicted.
//!
//! Regions are many and small, so they have rules of their own on top: see `streaming`.
//!
//! Each frame, [`report`](Residency::report) on the front and any others, and then call
//! [`decide`](Residency::decide). That takes time linear in the number of items.

mod streaming;
#[cfg(test)]
mod test;

use std::cmp::Ordering;
use std::time::Duration;

use streaming::Streamed;

/// Under a budget, an item that holds memory counts as this much nearer. Otherwise a player half
/// way between two would have them evict each other.
const HOLDER_ADVANTAGE: f32 = 0.8;
/// After this long with no advance, the front counts as hung.
const LONGEST_SILENCE: Duration = Duration::from_secs(1);

/// A small index. That of a removed item is given out again.
pub(crate) type Key = usize;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Level {
    /// It keeps what it has, and starts nothing.
    Parked,
    Low,
    Front,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Decision {
    SetLevel(Key, Level),
    /// Free all that it holds.
    Evict(Key),
    /// Begin an evicted item again, as the front.
    Restart(Key),
    /// Begin a streamed item, parked.
    Start(Key),
}

/// How far an item has got.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Sample {
    pub bytes: u64,
    /// Changes with every advance.
    pub advances: u64,
    /// Whether its next part doesn't fit the budget.
    pub over_budget: bool,
    /// The size of that part, where it is known.
    pub bytes_wanted: u64,
    pub waits_for_core: bool,
    pub is_done: bool,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct FrameFacts {
    pub elapsed: Duration,
    /// All that counts against the budget, the items' bytes included.
    pub resident: u64,
    /// Whether work is under way that outranks every item.
    pub is_loading: bool,
}

#[derive(Default)]
pub(crate) struct Residency {
    items: Vec<Option<Item>>,
    free_keys: Vec<Key>,
    items_added: u64,
    budget: Option<u64>,
    front: Option<Key>,
    front_waits_for_room: bool,
    /// Whether others may have taken memory that the items now have to give back.
    is_under_pressure: bool,
}

struct Item {
    rank: f32,
    /// Breaks ties, so that items whose ranks become equal keep their order.
    earlier_rank: f32,
    serial: u64,
    /// `None` while it is evicted.
    level: Option<Level>,
    sample: Sample,
    /// Its time as the front since its last advance.
    silence: Duration,
    streamed: Option<Streamed>,
}

impl Residency {
    pub fn new(budget: Option<u64>) -> Self {
        Self { budget, ..Self::default() }
    }

    /// Adds a parked item. A lower rank is more urgent, and positive ranks are distances.
    pub fn insert(&mut self, rank: f32) -> Key {
        self.items_added += 1;
        let key = self.free_keys.pop().unwrap_or_else(|| {
            self.items.push(None);
            self.items.len() - 1
        });
        self.items[key] = Some(Item {
            rank,
            earlier_rank: rank,
            serial: self.items_added,
            level: Some(Level::Parked),
            sample: Sample::default(),
            silence: Duration::ZERO,
            streamed: None,
        });
        key
    }

    pub fn remove(&mut self, key: Key) {
        if self.items[key].take().is_some() {
            self.free_keys.push(key);
        }
        if self.front == Some(key) {
            (self.front, self.front_waits_for_room) = (None, false);
        }
    }

    pub fn set_rank(&mut self, key: Key, rank: f32) {
        if let Some(item) = self.items[key].as_mut().filter(|item| item.rank != rank) {
            item.earlier_rank = std::mem::replace(&mut item.rank, rank);
        }
    }

    pub fn report(&mut self, key: Key, sample: Sample) {
        let Some(item) = &mut self.items[key] else { return };
        if sample.advances != item.sample.advances || !sample.should_advance() {
            item.silence = Duration::ZERO;
        }
        item.sample = sample;
    }

    /// Has the next decisions evict items until the total is within the budget.
    pub fn note_memory_pressure(&mut self) {
        self.is_under_pressure = self.budget.is_some();
    }

    /// It evicts at most one item, since only the next frame's total shows what that freed.
    pub fn decide(&mut self, facts: FrameFacts) -> Vec<Decision> {
        let mut decisions = Vec::new();
        let may_evict = self.is_under_pressure || facts.is_loading;
        if !may_evict && self.front.is_none() && self.iter().all(|(_, item)| item.is_at_rest()) {
            return decisions;
        }
        self.count_silence(facts);
        match self.budget {
            Some(budget) => self.keep_budget(budget, facts, &mut decisions),
            None => self.front = self.find_front(),
        }
        self.steer_streamed(facts, &mut decisions);
        self.update_levels(&mut decisions);
        decisions
    }

    /// As of the last decision.
    pub fn front(&self) -> Option<Key> {
        self.front
    }

    /// Whether it was evicted, doesn't fit, or is parked behind one that doesn't.
    pub fn waits_for_room(&self, key: Key) -> bool {
        self.items[key].as_ref().is_some_and(|item| {
            item.level.is_none() || (self.front_waits_for_room && item.can_be_front())
        })
    }

    /// The most urgent first.
    pub fn by_urgency(&self) -> Vec<Key> {
        let mut items: Vec<_> = self.iter().collect();
        items.sort_by(|(_, a), (_, b)| self.compare(a, b));
        items.into_iter().map(|(key, _)| key).collect()
    }

    fn count_silence(&mut self, facts: FrameFacts) {
        // During a load, the front may only be waiting for a worker.
        if let Some(front) = self.front.and_then(|key| self.items[key].as_mut())
            && front.level.is_some()
            && front.sample.should_advance()
            && !facts.is_loading
        {
            front.silence = front.silence.saturating_add(facts.elapsed);
        }
    }

    fn keep_budget(&mut self, budget: u64, facts: FrameFacts, decisions: &mut Vec<Decision>) {
        let FrameFacts { resident, is_loading, .. } = facts;
        if (self.is_under_pressure || is_loading) && resident > budget {
            decisions.extend(self.evict_least_urgent(None));
        }
        self.is_under_pressure = !decisions.is_empty();
        self.pass_over_too_large(budget, resident, decisions);

        (self.front, self.front_waits_for_room) = (self.find_front(), false);
        let Some(key) = self.front else { return };
        let Some(front) = &mut self.items[key] else { return };
        if front.level.is_none() && resident < budget && !is_loading {
            decisions.push(front.begin(key));
        }
        self.front_waits_for_room = front.level.is_none() || front.sample.over_budget;
        if self.front_waits_for_room && !self.is_under_pressure && !is_loading {
            decisions.extend(self.evict_least_urgent(Some(key)));
        }
    }

    /// Among those that hold memory, and are less urgent than `for_key`.
    fn evict_least_urgent(&mut self, for_key: Option<Key>) -> Option<Decision> {
        let holders = self.iter().filter(|(_, item)| item.sample.bytes > 0 && !item.is_pinned());
        let (key, victim) = holders.max_by(|(_, a), (_, b)| self.compare(a, b))?;
        let claimant = for_key.and_then(|key| self.items[key].as_ref());
        // A region has no advantage as a claimant. Nearly all hold something, through shared assets.
        let outranks = |claimant: &Item| {
            self.compare(victim, claimant).is_gt()
                && (claimant.streamed.is_none() || victim.rank * HOLDER_ADVANTAGE > claimant.rank)
        };
        if !claimant.is_none_or(outranks) {
            return None;
        }
        Some(self.items[key].as_mut()?.evict(key))
    }

    fn update_levels(&mut self, decisions: &mut Vec<Decision>) {
        let mut changes = Vec::new();
        for (key, item) in self.iter() {
            let level = match self.budget {
                _ if self.front == Some(key) => Level::Front,
                _ if item.streamed.is_some() && item.sample.is_done => continue,
                _ if item.streamed.is_some() => item.level_behind_front(),
                Some(_) if !item.is_hung() => Level::Parked,
                _ => Level::Low,
            };
            if item.level.is_some_and(|present| present != level) {
                changes.push((key, item, level));
            }
        }
        // Among those of one level, the more urgent start first.
        changes.sort_by(|(_, a, _), (_, b, _)| self.compare(a, b));
        let changes: Vec<_> = changes.into_iter().map(|(key, _, level)| (key, level)).collect();
        for (key, level) in changes {
            self.items[key].iter_mut().for_each(|item| item.level = Some(level));
            decisions.push(Decision::SetLevel(key, level));
        }
    }

    fn find_front(&self) -> Option<Key> {
        let candidates = self.iter().filter(|(_, item)| item.can_be_front());
        candidates.min_by(|(_, a), (_, b)| self.compare(a, b)).map(|(key, _)| key)
    }

    fn iter(&self) -> impl Iterator<Item = (Key, &Item)> {
        self.items.iter().enumerate().filter_map(|(key, item)| Some((key, item.as_ref()?)))
    }

    /// The more urgent item is the lesser.
    fn compare(&self, a: &Item, b: &Item) -> Ordering {
        let rank = |item: &Item| {
            // A region that waits for room has read a file, which it would have to read again.
            let is_holder =
                item.sample.bytes > 0 || (item.streamed.is_some() && item.sample.over_budget);
            let has_advantage = self.budget.is_some() && is_holder && item.rank > 0.0;
            if has_advantage { item.rank * HOLDER_ADVANTAGE } else { item.rank }
        };
        rank(a)
            .total_cmp(&rank(b))
            .then_with(|| a.earlier_rank.total_cmp(&b.earlier_rank).then(a.serial.cmp(&b.serial)))
    }
}

impl Item {
    fn begin(&mut self, key: Key) -> Decision {
        let is_streamed = self.streamed.is_some();
        self.level = Some(if is_streamed { Level::Parked } else { Level::Front });
        if is_streamed { Decision::Start(key) } else { Decision::Restart(key) }
    }

    fn evict(&mut self, key: Key) -> Decision {
        (self.level, self.sample, self.silence) = Default::default();
        Decision::Evict(key)
    }

    fn is_at_rest(&self) -> bool {
        self.sample.is_done && (self.streamed.is_some() || self.level != Some(Level::Front))
    }

    fn is_hung(&self) -> bool {
        self.silence >= LONGEST_SILENCE
    }

    fn can_be_front(&self) -> bool {
        !self.sample.is_done && !self.is_hung() && !self.is_too_large()
    }
}

impl Sample {
    fn should_advance(&self) -> bool {
        !self.is_done && !self.over_budget && !self.waits_for_core
    }
}
