//! One ledger of all that is in flight, and the memory budget. It admits by priority, which a
//! semaphore can't.
//!
//! After any change, call [`Limiter::poll_admitted`] until it gives nothing.

#[cfg(test)]
mod test;

use std::task::Waker;
use std::time::Duration;

use foldhash::HashMap;

use super::TaskId;
use super::effects::{Effects, Waiters};
use super::priority_queue::{PriorityQueue, Rank};
use crate::Priority;

const DEFAULT_REQUESTS: u64 = 128;
/// A disk serves small files fastest with about this many reads in flight.
const DEFAULT_READS: u64 = 16;
const FILE_BYTES: u64 = 64 << 20;
const DECODED_BYTES: u64 = 256 << 20;
/// After this long with no progress, a read keeps only its place among the requests.
const LONGEST_SILENCE: Duration = Duration::from_secs(1);
/// The most that one task can hold, which keeps sums from overflowing.
const MOST: u64 = 1 << 44;

/// What a task can wait for. It gets all that a permit takes at once, or nothing.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Permit {
    /// To read a file of some size.
    Read,
    /// To make any other call to the source.
    Query,
    /// To allocate some number of bytes.
    Memory,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Resource {
    /// Calls to the source that have not returned.
    Requests,
    /// The reads among them that are making progress.
    Reads,
    /// Bytes of files that are being read, or wait to be decoded.
    FileBytes,
    /// Decoded bytes of unfinished assets, such as pixels awaiting upload.
    DecodedBytes,
}
use Resource::*;

/// How much a task matters.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Standing {
    Wanted(Priority),
    /// It was given up on or cancelled, or only downloads ahead. It yields to all others, but no budget holds it back.
    Abandoned,
}

pub(super) struct Limiter {
    capacity: [u64; 4],
    /// For each resource, what is held at each level of standing.
    held: [[u64; Standing::LEVELS]; 4],
    accounts: HashMap<TaskId, Account>,
    queues: [PriorityQueue; 3],
    /// The reads that hold their permit, and when each last made progress.
    reads: HashMap<TaskId, Duration>,
    budget: Option<u64>,
    resident: u64,
}

struct Account {
    standing: Standing,
    held: [u64; 4],
    /// For each permit, the bytes that it waits with.
    wanted: [Option<u64>; 3],
    waiters: Waiters,
}

impl Account {
    fn new(standing: Standing) -> Self {
        Self { standing, held: [0; 4], wanted: [None; 3], waiters: Waiters::default() }
    }
}

impl Permit {
    fn takes(self, bytes: u64) -> [u64; 4] {
        match self {
            Self::Read => [1, 1, bytes, 0],
            Self::Query => [1, 0, 0, 0],
            Self::Memory => [0, 0, 0, bytes],
        }
    }
}

impl Standing {
    const LEVELS: usize = Priority::LEVELS + 1;

    fn level(self) -> usize {
        match self {
            Self::Abandoned => 0,
            Self::Wanted(priority) => priority as usize + 1,
        }
    }

    fn priority(self) -> Priority {
        match self {
            Self::Abandoned => Priority::Idle,
            Self::Wanted(priority) => priority,
        }
    }
}

impl Limiter {
    /// `max_requests` is what the source states.
    pub fn new(max_requests: Option<usize>) -> Self {
        let stated = max_requests.map(|most| (most as u64).clamp(1, MOST));
        let (requests, reads) =
            (stated.unwrap_or(DEFAULT_REQUESTS), stated.unwrap_or(DEFAULT_READS));
        Self {
            capacity: [requests, reads, FILE_BYTES, DECODED_BYTES],
            held: Default::default(),
            accounts: HashMap::default(),
            queues: Default::default(),
            reads: HashMap::default(),
            budget: None,
            resident: 0,
        }
    }

    pub fn set_budget(&mut self, budget: Option<u64>) {
        self.budget = budget;
    }

    pub fn set_resident(&mut self, bytes: u64) {
        self.resident = bytes;
    }

    pub fn in_use(&self, resource: Resource) -> u64 {
        self.held[resource as usize].iter().sum()
    }

    /// Returns whether the task has the permit. If not, it has a place in the queue. Asking again
    /// with more bytes raises what it holds to that.
    pub fn acquire(
        &mut self,
        task: TaskId,
        (standing, rank): (Standing, Rank),
        (permit, bytes): (Permit, u64),
        waker: &Waker,
        now: Duration,
    ) -> bool {
        let (bytes, queue) = (bytes.min(MOST), permit as usize);
        let held = self.accounts.entry(task).or_insert_with(|| Account::new(standing)).held;
        // The others may be waiting for what it holds, so it can't wait behind them.
        let is_growing = permit == Permit::Memory && held[DecodedBytes as usize] > 0;
        let is_first =
            self.queues[queue].first().is_none_or(|(_, ahead)| ahead < standing.priority());
        let has_it = permit.takes(bytes).iter().zip(held).all(|(taken, held)| *taken <= held);
        if has_it || ((is_first || is_growing) && self.admits(task, permit, bytes)) {
            self.grant(task, permit, bytes, now);
            return true;
        }
        self.accounts.entry(task).and_modify(|account| {
            account.wanted[queue] = Some(bytes);
            account.waiters.add(waker.clone());
        });
        self.queues[queue].push(
            task,
            standing.priority(),
            if is_growing { Rank::Weighing } else { rank },
        );
        // It may have lost part of an earlier admission, and those ahead may need the rest.
        if permit == Permit::Read {
            self.release(task, &[Requests]);
        }
        false
    }

    /// Gives a poll an [advance](super::advance), where nobody waits and half of everything is free. It
    /// counts as a read, and as a call that nobody waits for, so that a hung one blocks nothing.
    pub fn try_advance(&mut self, task: TaskId, priority: Priority, now: Duration) -> bool {
        let is_half_free =
            |resource: Resource| self.in_use(resource) < self.capacity[resource as usize] / 2;
        let has_room = (self.budget.is_none() || !priority.is_speculative())
            && self.queues.iter().all(|queue| queue.len() == 0)
            && [Requests, Reads, FileBytes, DecodedBytes].into_iter().all(is_half_free);
        if has_room {
            self.begin_advance(task, priority, now);
        }
        has_room
    }

    /// Whether or not there is room, as for a task that takes over another's.
    pub fn begin_advance(&mut self, task: TaskId, priority: Priority, now: Duration) {
        self.hold(task, Standing::Wanted(priority), [0, 1, 0, 0], now);
        self.held[Requests as usize][Standing::Abandoned.level()] += 1;
    }

    pub fn end_advance(&mut self, task: TaskId) {
        self.release(task, &[Reads]);
        self.held[Requests as usize][Standing::Abandoned.level()] -= 1;
    }

    /// Raises what the task holds of each resource to `amounts`, whether or not there is room.
    pub fn hold(&mut self, task: TaskId, standing: Standing, amounts: [u64; 4], now: Duration) {
        let account = self.accounts.entry(task).or_insert_with(|| Account::new(standing));
        for (resource, amount) in amounts.into_iter().enumerate() {
            let more = amount.saturating_sub(account.held[resource]);
            account.held[resource] += more;
            self.held[resource][account.standing.level()] += more;
        }
        if amounts[Reads as usize] > 0 {
            self.reads.insert(task, now);
        }
    }

    /// Lets the next waiting task through, if one now fits.
    pub fn poll_admitted(
        &mut self,
        now: impl Fn() -> Duration,
        effects: &mut Effects,
    ) -> Option<TaskId> {
        // Queries go first, so that the bar knows its length, once enough reads keep the source busy.
        let order = match self.in_use(Reads) < self.capacity[Requests as usize] / 4 {
            true => [Permit::Memory, Permit::Query, Permit::Read],
            false => [Permit::Memory, Permit::Read, Permit::Query],
        };
        let heads = order.into_iter().filter_map(|permit| Some((permit, self.first_at(permit)?)));
        let (permit, (task, _, bytes)) = heads
            .filter(|(permit, (task, _, bytes))| self.admits(*task, *permit, *bytes))
            .max_by_key(|(_, (_, priority, _))| *priority)?;
        self.grant(task, permit, bytes, now());
        self.accounts.entry(task).and_modify(|account| effects.wake(&mut account.waiters));
        Some(task)
    }

    pub fn set_standing(&mut self, task: TaskId, standing: Standing) {
        let Some(account) = self.accounts.get_mut(&task) else { return };
        let before = std::mem::replace(&mut account.standing, standing);
        for (by_level, held) in self.held.iter_mut().zip(account.held) {
            by_level[before.level()] -= held;
            by_level[standing.level()] += held;
        }
        self.queues.iter_mut().for_each(|queue| queue.reprioritise(task, standing.priority()));
    }

    /// Gives back what the task holds of these. It keeps its place in any queue.
    pub fn release(&mut self, task: TaskId, resources: &[Resource]) {
        let Some(account) = self.accounts.get_mut(&task) else { return };
        for &resource in resources {
            let held = std::mem::take(&mut account.held[resource as usize]);
            self.held[resource as usize][account.standing.level()] -= held;
            if resource == Reads && held > 0 {
                self.reads.remove(&task);
            }
        }
        if account.held == [0; 4] && account.wanted == [None; 3] {
            self.accounts.remove(&task);
        }
    }

    /// Gives back all but a call to the source, which counts until it has really ended.
    pub fn release_all(&mut self, task: TaskId) {
        self.release(task, &[Reads, FileBytes, DecodedBytes]);
    }

    /// For a call to the source that has returned, or was dropped while it waited for its permit.
    pub fn end_request(&mut self, task: TaskId, effects: &mut Effects) {
        self.stop_waiting(task, &[Permit::Read, Permit::Query], effects);
        self.release(task, &[Requests, Reads]);
    }

    pub fn cancel(&mut self, task: TaskId, effects: &mut Effects) {
        self.stop_waiting(task, &[Permit::Read, Permit::Query, Permit::Memory], effects);
        self.release_all(task);
        self.set_standing(task, Standing::Abandoned);
    }

    pub fn note_read_progress(&mut self, task: TaskId, now: Duration) {
        self.reads.entry(task).and_modify(|last| *last = now);
    }

    /// Keeps hung reads from starving the others.
    pub fn release_silent_reads(&mut self, now: Duration) {
        let silent =
            self.reads.iter().filter(|(_, last)| now.saturating_sub(**last) >= LONGEST_SILENCE);
        for task in Vec::from_iter(silent.map(|(task, _)| *task)) {
            self.release_all(task);
        }
    }

    /// The tasks that wait for memory to be freed, and not merely for their turn. Each comes with the
    /// bytes that it wants to reserve, where it has got that far.
    pub fn over_budget(&self) -> impl Iterator<Item = (TaskId, u64)> {
        [Permit::Read, Permit::Memory].into_iter().filter_map(|permit| {
            let (task, _, bytes) = self.first_at(permit)?;
            // What the next few in the queue have reserved won't come free before this one goes on.
            let behind = self.queues[Permit::Memory as usize].iter().filter(|other| *other != task);
            let reserved = |other| self.accounts[&other].held[DecodedBytes as usize];
            let stuck: u64 = behind.take(64).map(reserved).sum();
            (!self.fits_budget(self.accounts[&task].standing, permit, stuck + bytes))
                .then_some((task, if permit == Permit::Memory { bytes } else { 0 }))
        })
    }

    fn first_at(&self, permit: Permit) -> Option<(TaskId, Priority, u64)> {
        let (task, priority) = self.queues[permit as usize].first()?;
        Some((task, priority, self.accounts[&task].wanted[permit as usize]?))
    }

    fn grant(&mut self, task: TaskId, permit: Permit, bytes: u64, now: Duration) {
        let Some(account) = self.accounts.get_mut(&task) else { return };
        if account.wanted[permit as usize].take().is_some() {
            self.queues[permit as usize].remove(task);
        }
        let standing = account.standing;
        self.hold(task, standing, permit.takes(bytes), now);
    }

    /// Its other waiters are woken, and ask again.
    fn stop_waiting(&mut self, task: TaskId, permits: &[Permit], effects: &mut Effects) {
        let Some(account) = self.accounts.get_mut(&task) else { return };
        for &permit in permits {
            if account.wanted[permit as usize].take().is_some() {
                self.queues[permit as usize].remove(task);
            }
        }
        effects.wake(&mut account.waiters);
    }

    fn admits(&self, task: TaskId, permit: Permit, bytes: u64) -> bool {
        let Account { standing, held, .. } = self.accounts[&task];
        let taken = permit.takes(bytes);
        // One that holds some already can't wait for more: two such would wait for each other.
        let has_room = |resource: Resource| {
            let index = resource as usize;
            taken[index] == 0 || held[index] > 0 || self.has_room(resource, taken[index], standing)
        };
        let promised = self.in_use(DecodedBytes) - held[DecodedBytes as usize];
        [Requests, Reads, FileBytes, DecodedBytes].into_iter().all(has_room)
            && self.fits_budget(standing, permit, promised + bytes)
    }

    fn has_room(&self, resource: Resource, amount: u64, standing: Standing) -> bool {
        let (capacity, held) = (self.capacity[resource as usize], &self.held[resource as usize]);
        let held_from = |lowest: Standing| held[lowest.level()..].iter().sum::<u64>();
        let (in_use, is_alone) = (held_from(Standing::Abandoned), held_from(standing) == 0);
        let fits = match resource {
            // Preloads keep to half, so that they leave the source and the memory to a load.
            _ if standing.priority().is_speculative() => in_use + amount <= capacity / 2,
            // A few are kept for whatever is more urgent than a crowd of hung calls.
            Requests if in_use < capacity - capacity / 8 => true,
            Requests => in_use < capacity && held_from(standing) < capacity / 16,
            // What preloads hold never counts against a load.
            _ => held_from(Standing::Wanted(Priority::Normal)) + amount <= capacity,
        };
        // Being alone at its priority admits an item of any size. The source's limit is passed only
        // where every call under way is one that nobody waits for, and that may never end.
        let abandoned = held[Standing::Abandoned.level()];
        let is_at_limit = resource == Requests && in_use >= capacity && in_use > abandoned;
        fits || (is_alone && !is_at_limit)
    }

    /// `reserved` is what would be reserved in all.
    fn fits_budget(&self, standing: Standing, permit: Permit, reserved: u64) -> bool {
        let obeys = matches!(standing, Standing::Wanted(priority) if priority.is_speculative());
        self.budget.filter(|_| obeys).is_none_or(|budget| match permit {
            // This is the only check on types that reserve nothing.
            Permit::Read => self.resident < budget,
            Permit::Query => true,
            Permit::Memory => self.resident + reserved <= budget,
        })
    }
}
