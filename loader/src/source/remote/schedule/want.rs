//! One thing that is wanted from the server, and the assets that wait for it.

use std::cell::{Cell, RefCell};
use std::time::Duration;

use futures::channel::oneshot;

use super::queue::Urgency;
use crate::engine::NetworkWait;
use crate::source::remote::fault::Fault;
use crate::{AssetPath, Limits, Priority};

/// What the loader's workers send to the downloader.
pub struct Order {
    pub path: AssetPath,
    pub urgency: Urgency,
    pub limits: Limits,
    pub waiter: Waiter,
}

pub struct Waiter {
    pub wait: NetworkWait,
    pub reply: oneshot::Sender<Result<(), Fault>>,
    /// Such a one goes on even when it is parked, since others wait for its permit.
    pub holds_permit: bool,
}

pub struct Want {
    pub path: AssetPath,
    pub urgency: Urgency,
    pub limits: Limits,
    waiters: RefCell<Vec<Waiter>>,
    bytes_left: Cell<u64>,
    is_done: Cell<bool>,
    /// For a pack's entry whose header has been seen: the directory's generation, and where its data begins.
    data_start: Cell<Option<(u64, u64)>>,
}

impl Waiter {
    fn priority(&self) -> Priority {
        self.wait.priority().max(if self.holds_permit { Priority::Idle } else { Priority::Parked })
    }

    pub fn answer(self, result: Result<(), Fault>) {
        // The wait has to end before the asset goes on.
        drop(self.wait);
        let _ = self.reply.send(result);
    }
}

impl Want {
    pub fn new(path: AssetPath, urgency: Urgency, limits: Limits) -> Self {
        let (waiters, bytes_left, is_done, data_start) = Default::default();
        Self { path, urgency, limits, waiters, bytes_left, is_done, data_start }
    }

    pub fn is_lookup(&self) -> bool {
        self.urgency == Urgency::Lookup
    }

    pub fn is_done(&self) -> bool {
        self.is_done.get()
    }

    pub(super) fn add(&self, waiter: Waiter) {
        self.waiters.borrow_mut().push(waiter);
    }

    /// The highest of its waiters', or `None` where all have left.
    pub(super) fn priority(&self) -> Option<Priority> {
        let mut waiters = self.waiters.borrow_mut();
        waiters.retain(|waiter| !waiter.reply.is_canceled());
        waiters.iter().map(Waiter::priority).max()
    }

    pub(super) fn waits_for_ever(&self) -> bool {
        self.waiters.borrow().iter().any(|waiter| waiter.wait.waits_for_ever())
    }

    /// Whether somebody will want the file, and not only its size.
    #[cfg(target_family = "wasm")]
    pub fn leads_to_read(&self) -> bool {
        self.waiters.borrow().iter().any(|waiter| !waiter.wait.is_measuring())
    }

    pub(super) fn allow(&self, silence: Duration) {
        self.waiters.borrow().iter().for_each(|waiter| waiter.wait.allow(silence));
    }

    pub(super) fn bytes_left(&self) -> u64 {
        self.bytes_left.get()
    }

    /// Unlike [`expect`](Self::expect), it tells no waiter: each knows this number from its order.
    pub(super) fn set_bytes_left(&self, bytes: u64) {
        self.bytes_left.set(bytes);
    }

    /// Corrects the bytes that are to come.
    pub fn expect(&self, bytes: u64) {
        if self.bytes_left.replace(bytes) != bytes {
            self.for_each_counted(|_, wait| wait.expect(bytes));
        }
    }

    pub(super) fn receive(&self, bytes: u64) {
        self.bytes_left.update(|left| left.saturating_sub(bytes));
        self.for_each_counted(|index, wait| wait.receive(bytes, index > 0));
    }

    /// Restarts the waiters' stall clocks.
    pub(super) fn touch(&self) {
        self.waiters.borrow().iter().for_each(|waiter| waiter.wait.receive(0, true));
    }

    pub fn data_start(&self, generation: u64) -> Option<u64> {
        self.data_start.get().filter(|(own, _)| *own == generation).map(|(_, start)| start)
    }

    pub fn set_data_start(&self, generation: u64, start: u64) {
        self.data_start.set(Some((generation, start)));
    }

    pub fn finish(&self, result: &Result<(), Fault>) {
        self.is_done.set(true);
        self.waiters.take().into_iter().for_each(|waiter| waiter.answer(result.clone()));
    }

    /// A pack's directory has a whole load for waiters, and its bytes must count once.
    fn for_each_counted(&self, act: impl Fn(usize, &NetworkWait)) {
        let (waiters, most) =
            (self.waiters.borrow(), if self.is_lookup() { 1 } else { usize::MAX });
        waiters.iter().take(most).enumerate().for_each(|(index, waiter)| act(index, &waiter.wait));
    }
}
