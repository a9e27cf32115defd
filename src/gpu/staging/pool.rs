//! Who has room in the window, who waits for some, and the buffers that are free.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use futures::channel::oneshot;
use greenroom_loader::Priority;

use super::{Buffer, LARGEST_WINDOW, Lease};

pub(super) enum Message {
    Request(Waiter),
    Release(Room),
    Recycle(Buffer),
}

/// A part of the window.
#[derive(Clone, Copy)]
pub(super) struct Room {
    pub size: u64,
    pub priority: Priority,
}

pub(super) struct Waiter {
    pub room: Room,
    pub reply: oneshot::Sender<Lease>,
}

#[derive(Default)]
pub(super) struct Pool {
    /// Mapped and unused, oldest first.
    free: Vec<Buffer>,
    free_bytes: u64,
    lent_bytes: BTreeMap<Priority, u64>,
    /// The most urgent first, and then the oldest.
    waiters: BTreeMap<(Reverse<Priority>, u64), Waiter>,
    requests: u64,
}

impl Pool {
    pub fn apply(&mut self, message: Message) {
        match message {
            Message::Request(waiter) => {
                self.requests += 1;
                self.waiters.insert((Reverse(waiter.room.priority), self.requests), waiter);
            }
            Message::Release(room) => {
                *self.lent_bytes.entry(room.priority).or_default() -= room.size
            }
            Message::Recycle(buffer) => {
                self.free_bytes += buffer.raw.size();
                self.free.push(buffer);
            }
        }
    }

    /// Books room for the first waiters that fit, and returns them.
    pub fn admit(&mut self, window: u64) -> Vec<Waiter> {
        let mut admitted = Vec::new();
        while let Some(first) = self.waiters.first_entry() {
            if first.get().reply.is_canceled() {
                first.remove();
                continue;
            }
            // Less urgent leases don't count, since their assets may not get a worker for long.
            let Room { size, priority } = first.get().room;
            let in_use: u64 = self.lent_bytes.range(priority..).map(|(_, bytes)| bytes).sum();
            if in_use > 0 && in_use + size > window {
                break;
            }
            *self.lent_bytes.entry(priority).or_default() += size;
            admitted.push(first.remove());
        }
        admitted
    }

    pub fn take_free(&mut self, size: u64) -> Option<Buffer> {
        let index = self.free.iter().rposition(|buffer| buffer.raw.size() == size)?;
        self.free_bytes -= size;
        Some(self.free.remove(index))
    }

    pub fn take_oldest(&mut self) -> Option<Buffer> {
        self.free_bytes -= self.free.first()?.raw.size();
        Some(self.free.remove(0))
    }

    /// The free buffers that take the total past two of the largest windows.
    pub fn take_surplus(&mut self) -> Vec<Buffer> {
        let allowed = (2 * LARGEST_WINDOW).saturating_sub(self.lent_bytes.values().sum());
        std::iter::from_fn(|| if self.free_bytes > allowed { self.take_oldest() } else { None })
            .collect()
    }
}
