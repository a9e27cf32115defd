//! Bounds on what is in flight. Each gate admits by priority, which a semaphore can't.

use std::task::{Poll, Waker};
use std::time::Duration;

use super::priority_queue::PriorityQueue;
use super::slot::register;
use super::task::Task;
use super::{SlotId, State};
use crate::Priority;

const LONGEST_SILENCE: Duration = Duration::from_secs(1);
/// While the gates are quiet, up to this much passes without a permit, and so without the lock. It
/// is booked only if it is still held when the turn ends.
pub(crate) const EXPRESS_BYTES: u64 = 128 << 10;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum GateKind {
    /// Bytes of files that are being read, or wait to be decoded.
    FileBytes,
    /// Reads under way.
    Reads,
    /// Decoded bytes of unfinished assets, such as pixels awaiting upload.
    DecodedBytes,
}

impl GateKind {
    pub const ALL: [Self; 3] = [Self::FileBytes, Self::Reads, Self::DecodedBytes];

    fn capacity(self) -> u64 {
        match self {
            Self::FileBytes => 64 << 20,
            Self::Reads => 16,
            Self::DecodedBytes => 256 << 20,
        }
    }
}

#[derive(Debug, Clone, Copy, Default)]
pub(crate) enum Permit {
    #[default]
    None,
    QueuedEntry(u64),
    Held(u64, Priority),
}

#[derive(Default)]
pub(crate) struct Gate {
    pub line: PriorityQueue,
    held: [u64; Priority::LEVELS],
}

impl Gate {
    pub fn in_use(&self) -> u64 {
        self.held.iter().sum()
    }

    fn has_room(&self, kind: GateKind, amount: u64, priority: Priority) -> bool {
        // Half is kept free of preloads, so that a load doesn't start behind them.
        let capacity = kind.capacity() / if priority.is_speculative() { 2 } else { 1 };
        // Being alone at its priority admits an item of any size, whatever lower ones hold.
        self.in_use().saturating_add(amount) <= capacity
            || self.held[priority as usize..].iter().all(|held| *held == 0)
    }
}

impl State {
    /// Waits for `amount` at a gate. An asset that is through already doesn't wait again.
    pub fn pass(&mut self, task: &Task, kind: GateKind, amount: u64, waker: &Waker) -> Poll<()> {
        let Some(slot) = self.slot_of(task) else { return Poll::Pending };
        let (priority, rank) = slot.place_in_line();
        let amount = amount.min(1 << 48);
        let first = self.gates[kind as usize].line.first();
        let free =
            first.is_none_or(|(_, ahead)| ahead < priority) && self.admits(kind, amount, priority);
        let Some(run) = self.slots[task.id].run.as_mut() else { return Poll::Pending };
        let gate = &mut self.gates[kind as usize];
        match run.permits[kind as usize] {
            Permit::Held(..) => return Poll::Ready(()),
            Permit::None if free => {
                run.permits[kind as usize] = Permit::Held(amount, priority);
                gate.held[priority as usize] += amount;
                return Poll::Ready(());
            }
            Permit::None => run.permits[kind as usize] = Permit::QueuedEntry(amount),
            Permit::QueuedEntry(_) => {}
        }
        register(&mut run.gate_waiters, waker);
        gate.line.join(task.id, priority, rank);
        Poll::Pending
    }

    /// Whether nobody waits, and there is room for all that express turns could take.
    pub fn gates_are_quiet(&self, priority: Priority) -> bool {
        let is_quiet = |kind: GateKind| {
            let gate = &self.gates[kind as usize];
            gate.line.len() == 0 && gate.in_use() < kind.capacity() / 4
        };
        GateKind::ALL.into_iter().all(is_quiet)
            && !(priority.is_speculative() && self.memory_budget.is_some())
    }

    /// Gives `id` a permit for what it has taken already.
    pub fn book(&mut self, id: SlotId, kind: GateKind, amount: u64) {
        let (priority, _) = self.slots[id].place_in_line();
        if let Some(run) = &mut self.slots[id].run
            && let permit @ Permit::None = &mut run.permits[kind as usize]
        {
            *permit = Permit::Held(amount, priority);
            self.gates[kind as usize].held[priority as usize] += amount;
        }
    }

    /// Gives back what `id` holds of a gate. If it is still in line there, it stays.
    pub fn release(&mut self, id: SlotId, kind: GateKind) {
        let Some(run) = self.slots.get_mut(id).and_then(|slot| slot.run.as_mut()) else { return };
        if let Permit::Held(amount, priority) = run.permits[kind as usize] {
            run.permits[kind as usize] = Permit::None;
            self.gates[kind as usize].held[priority as usize] -= amount;
            self.reading.retain(|(other, _)| kind != GateKind::Reads || *other != id);
        }
    }

    pub fn release_all(&mut self, id: SlotId) {
        GateKind::ALL.into_iter().for_each(|kind| self.release(id, kind));
    }

    pub fn note_read_advance(&mut self, id: SlotId, now: Duration) {
        self.reading.iter_mut().filter(|(other, _)| *other == id).for_each(|(_, last)| *last = now);
    }

    /// Takes the permits from reads that have gone silent, so that they starve nobody.
    pub fn release_silent_reads(&mut self, now: Duration) {
        while let Some(index) =
            self.reading.iter().position(|(_, last)| now >= *last + LONGEST_SILENCE)
        {
            let (id, _) = self.reading.swap_remove(index);
            self.release_all(id);
        }
    }

    /// Lets through everyone who now fits.
    pub fn admit(&mut self) {
        for kind in GateKind::ALL {
            while let Some((id, priority, amount)) = self.first_at(kind)
                && self.admits(kind, amount, priority)
                && let Some(run) = self.slots[id].run.as_mut()
            {
                run.permits[kind as usize] = Permit::Held(amount, priority);
                self.wakers.append(&mut run.gate_waiters);
                let gate = &mut self.gates[kind as usize];
                gate.held[priority as usize] += amount;
                gate.line.leave(id);
            }
        }
        if self.idle_waiter.is_some() && self.crew.threads > 0 && self.is_idle(0) {
            self.wakers.extend(self.idle_waiter.take());
        }
    }

    /// The assets that wait for memory to be freed, and not merely for their turn.
    pub fn over_budget(&self) -> impl Iterator<Item = SlotId> {
        GateKind::ALL.into_iter().filter_map(|kind| {
            let (id, priority, amount) = self.first_at(kind)?;
            (!self.fits_budget(kind, amount, priority, 0)).then_some(id)
        })
    }

    fn first_at(&self, kind: GateKind) -> Option<(SlotId, Priority, u64)> {
        let (id, priority) = self.gates[kind as usize].line.first()?;
        match self.slots[id].run.as_ref()?.permits[kind as usize] {
            Permit::QueuedEntry(amount) => Some((id, priority, amount)),
            Permit::None | Permit::Held(..) => None,
        }
    }

    fn admits(&self, kind: GateKind, amount: u64, priority: Priority) -> bool {
        let promised = self.gates[GateKind::DecodedBytes as usize].in_use();
        // Each worker with express turns may yet come back with one read to book.
        let unbooked = self.express_turns_out.min(self.crew.active) as u64;
        let needed = amount + if kind == GateKind::Reads { unbooked } else { 0 };
        self.gates[kind as usize].has_room(kind, needed, priority)
            && self.fits_budget(kind, amount, priority, promised)
    }

    fn fits_budget(&self, kind: GateKind, amount: u64, priority: Priority, promised: u64) -> bool {
        let Some(budget) = self.memory_budget.filter(|_| priority.is_speculative()) else {
            return true;
        };
        match kind {
            // This is the only check on types that reserve nothing.
            GateKind::FileBytes => self.resident_bytes < budget,
            GateKind::Reads => true,
            GateKind::DecodedBytes => self.resident_bytes + promised + amount <= budget,
        }
    }
}
