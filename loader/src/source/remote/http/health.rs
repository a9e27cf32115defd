//! How the server is doing, and when a request is tried again. The time comes in, and nothing here waits.

use std::sync::Arc;
use std::time::Duration;

use arc_swap::ArcSwap;
use parking_lot::Mutex;

use super::address::Address;
use crate::engine::ServerStatus;
use crate::source::remote::fault::{Fault, FaultKind};

/// How long a request is tried without getting anywhere.
const PATIENCE: Duration = Duration::from_secs(10);
/// The same, while the server says when to come back.
const PATIENCE_IF_ASKED: Duration = Duration::from_secs(60);
/// The first leaves a second try before a load's usual timeout. Later ones allow for a slow server.
const SILENCES_MS: [u64; 3] = [3500, 7000, 15_000];
/// Where a stored copy will do, that has to be used before the timeout.
const BRIEF_SILENCE: Duration = Duration::from_secs(2);
const DELAYS_MS: [u64; 6] = [0, 100, 250, 500, 1000, 2000];
/// After a brief try has failed, stored copies are used for this long without asking.
const OFFLINE_FOR: Duration = Duration::from_secs(30);

/// What all requests to one server share.
pub struct Health {
    name: String,
    status: ServerStatus,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    last_progress: Option<Duration>,
    /// From `Retry-After`.
    paused_until: Duration,
    offline_until: Duration,
    has_warned: bool,
    /// Set when a request is given up, and no other has got anywhere since it began to fail. Until then, the
    /// next ones aren't waited for all over again.
    down_until: Duration,
}

/// The tries at one request.
pub struct Attempts {
    last_progress: Duration,
    failures: usize,
    silences: usize,
    is_brief: bool,
}

impl Health {
    pub(super) fn new(address: &Address) -> Self {
        let status = Arc::new(ArcSwap::from_pointee(address.to_string()));
        Self { name: address.to_string(), status, state: Mutex::default() }
    }

    pub fn status(&self) -> ServerStatus {
        self.status.clone()
    }

    pub fn is_down(&self, now: Duration) -> bool {
        now < self.state.lock().down_until
    }

    pub fn was_offline_lately(&self, now: Duration) -> bool {
        now < self.state.lock().offline_until
    }

    /// How long the server has asked to be left alone.
    pub fn pause(&self, now: Duration) -> Duration {
        self.state.lock().paused_until.saturating_sub(now)
    }

    pub fn note_progress(&self, attempts: &mut Attempts, now: Duration) {
        (attempts.last_progress, attempts.failures) = (now, 0);
        let mut state = self.state.lock();
        if state.has_warned {
            self.status.store(self.name.clone().into());
        }
        *state = State {
            last_progress: Some(now),
            paused_until: state.paused_until,
            ..State::default()
        };
    }

    /// How long to wait before the next try, or `None` to give up.
    pub fn note_fault(
        &self,
        attempts: &mut Attempts,
        fault: &Fault,
        waits_for_ever: bool,
        now: Duration,
    ) -> Option<Duration> {
        if !fault.may_pass() {
            return None;
        }
        let mut state = self.state.lock();
        let delay = Duration::from_millis(DELAYS_MS[attempts.failures.min(DELAYS_MS.len() - 1)]);
        let asked = if let FaultKind::Busy(asked) = fault.kind { asked } else { None };
        let is_first = attempts.failures == 0;
        attempts.failures += 1;
        attempts.silences += usize::from(fault.kind == FaultKind::Silent);
        if attempts.is_brief {
            // A connection that has been idle may just have been closed.
            if is_first && fault.kind == FaultKind::Broken {
                return Some(delay);
            }
            state.offline_until = now + OFFLINE_FOR;
            return None;
        }

        let waited = now.saturating_sub(attempts.last_progress);
        let has_patience = match asked {
            Some(asked) => waited.saturating_add(asked) <= PATIENCE_IF_ASKED,
            None if now < state.down_until => is_first && fault.kind == FaultKind::Broken,
            None => is_first || waited < PATIENCE,
        };
        if !has_patience && !waits_for_ever {
            if state.last_progress.is_none_or(|last| last <= attempts.last_progress) {
                state.down_until = now + PATIENCE;
            }
            return None;
        }
        if let Some(asked) = asked {
            state.paused_until = state.paused_until.max(now + asked.min(PATIENCE_IF_ASKED));
        }
        // One broken connection is no news.
        if !(is_first && fault.kind == FaultKind::Broken) {
            self.status.store(format!("{} ({})", self.name, fault.cause).into());
            if !std::mem::replace(&mut state.has_warned, true) {
                log::warn!("{}: {}; trying again", self.name, fault.cause);
            }
        }
        Some(delay)
    }
}

impl Attempts {
    pub fn new(now: Duration) -> Self {
        Self { last_progress: now, failures: 0, silences: 0, is_brief: false }
    }

    /// Brief ones are for asking whether a stored copy is still the newest.
    pub fn set_brief(&mut self, is_brief: bool) {
        self.is_brief = is_brief;
    }

    /// How long the next try may be silent.
    pub fn silence(&self) -> Duration {
        let usual = SILENCES_MS[self.silences.min(SILENCES_MS.len() - 1)];
        if self.is_brief { BRIEF_SILENCE } else { Duration::from_millis(usual) }
    }
}
