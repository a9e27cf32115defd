//! The work on one run of wants: its requests, their retries, and its pace.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use super::bandwidth::Bandwidth;
use super::want::Want;
use crate::source::remote::fault::Fault;
use crate::source::remote::http::{Address, Attempts, Part, Response, Server};
use crate::source::remote::thread::Timer;
use crate::{Bytes, Priority};

/// A preload that is held back looks this often at whether it still is one.
const PACING_STEP: Duration = Duration::from_millis(25);
/// Under a limit, a request is for this share of a second. The system would take all of a larger one at once.
const REQUESTS_PER_SECOND: u64 = 4;
const SMALLEST_REQUEST: u64 = 16 << 10;
const TOUCH_EVERY: Duration = Duration::from_millis(100);
/// What a load's timeout allows beyond a `Retry-After`.
const TIME_TO_RESUME: Duration = Duration::from_secs(5);

pub struct Transfer {
    /// In the order of the pack.
    pub wants: Vec<Rc<Want>>,
    server: Arc<Server>,
    bandwidth: Arc<Bandwidth>,
    priority: Cell<Priority>,
    attempts: RefCell<Attempts>,
    last_heard: Cell<Duration>,
    last_touch: Cell<Duration>,
}

impl Transfer {
    pub(super) fn new(
        wants: Vec<Rc<Want>>,
        priority: Priority,
        server: Arc<Server>,
        bandwidth: Arc<Bandwidth>,
    ) -> Self {
        let now = server.timer.now();
        Self {
            wants,
            server,
            bandwidth,
            priority: priority.into(),
            attempts: Attempts::new(now).into(),
            last_heard: now.into(),
            last_touch: now.into(),
        }
    }

    pub(super) fn priority(&self) -> Priority {
        self.priority.get()
    }

    pub(super) fn set_priority(&self, priority: Priority) {
        self.priority.set(priority);
    }

    pub(super) fn last_heard(&self) -> Duration {
        self.last_heard.get()
    }

    pub fn unfinished(&self) -> impl Iterator<Item = &Rc<Want>> {
        self.wants.iter().filter(|want| !want.is_done())
    }

    /// The most that one request should ask for, where there is a limit.
    pub fn largest_request(&self) -> Option<u64> {
        largest_request(&self.bandwidth, self.priority())
    }

    /// Whether to give up soon, because a stored copy will do.
    pub fn set_brief(&self, is_brief: bool) {
        self.attempts.borrow_mut().set_brief(is_brief);
    }

    /// Repeats `attempt` while its faults may pass.
    pub async fn retrying<T>(
        &self,
        mut attempt: impl AsyncFnMut() -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        let Server { health, timer, .. } = &*self.server;
        loop {
            let fault = match attempt().await {
                Ok(value) => return Ok(value),
                Err(fault) => fault,
            };
            let for_ever = self.unfinished().any(|want| want.waits_for_ever());
            let delay =
                health.note_fault(&mut self.attempts.borrow_mut(), &fault, for_ever, timer.now());
            timer.sleep(delay.ok_or(fault)?).await;
        }
    }

    pub async fn get(&self, address: &Address, part: Part) -> Result<Response<'_>, Fault> {
        let pause = self.server.health.pause(self.server.timer.now());
        if !pause.is_zero() {
            self.unfinished().for_each(|want| want.allow(pause + TIME_TO_RESUME));
            self.server.timer.sleep(pause).await;
        }
        self.keep_to_limit().await;
        let silence = self.attempts.borrow().silence();
        let response = self.server.get(address, part, silence).await?;
        // A lookup may have no bytes to show that the server is there.
        self.unfinished().take(1).filter(|want| want.is_lookup()).for_each(|want| want.touch());
        Ok(response)
    }

    /// The response's next bytes.
    pub async fn next(&self, response: &mut Response<'_>) -> Result<Option<Bytes>, Fault> {
        self.keep_to_limit().await;
        let (bytes, now) = (response.next().await?, self.server.timer.now());
        self.last_heard.set(now);
        if self.priority().is_speculative() {
            self.bandwidth.spend(bytes.as_ref().map_or(0, |bytes| bytes.len()), now);
        }
        Ok(bytes)
    }

    /// Says that it has got further than any try before, which renews its patience.
    pub fn note_progress(&self) {
        let Server { health, timer, .. } = &*self.server;
        health.note_progress(&mut self.attempts.borrow_mut(), timer.now());
    }

    /// `bytes` more of what `want` expects have come.
    pub fn receive(&self, want: &Want, bytes: usize) {
        want.receive(bytes as u64);
        if want.is_lookup() {
            self.touch();
        }
    }

    /// For work that no bar shows, and that is no stall either.
    pub fn touch(&self) {
        let now = self.server.timer.now();
        if now >= self.last_touch.get() + TOUCH_EVERY {
            self.last_touch.set(now);
            self.unfinished().for_each(|want| want.touch());
        }
    }

    pub fn timer(&self) -> &Timer {
        &self.server.timer
    }

    async fn keep_to_limit(&self) {
        let timer = &self.server.timer;
        while self.priority().is_speculative()
            && let debt = self.bandwidth.debt(timer.now())
            && !debt.is_zero()
        {
            // The loader's clock may stand still, and a change of priority must not wait for it.
            crate::source::remote::thread::pause(debt.min(PACING_STEP)).await;
            self.touch();
        }
    }
}

pub(super) fn largest_request(bandwidth: &Bandwidth, priority: Priority) -> Option<u64> {
    let limit = bandwidth.limit().filter(|_| priority.is_speculative())?;
    Some((limit / REQUESTS_PER_SECOND).max(SMALLEST_REQUEST))
}
