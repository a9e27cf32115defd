use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use web_time::Instant;

/// A clock that moves only when told. Clones share one time.
///
/// A loader [built](crate::LoaderBuilder::clock) on it takes its budgets, estimates and sleeps
/// from it. A sleep that has come due ends at the next `pump` or `settle`.
#[derive(Debug, Clone, Default)]
pub struct SteppedClock(Arc<Mutex<Duration>>);

impl SteppedClock {
    /// A clock at zero.
    pub fn new() -> Self {
        Self::default()
    }

    /// Moves the time on.
    pub fn advance(&self, by: Duration) {
        let mut now = self.0.lock();
        *now = now.saturating_add(by);
    }

    /// The sum of all advances.
    pub fn now(&self) -> Duration {
        *self.0.lock()
    }
}

#[derive(Clone)]
pub(crate) enum Clock {
    Real(Instant),
    Stepped(SteppedClock),
}

impl Clock {
    pub fn real() -> Self {
        Self::Real(Instant::now())
    }

    pub fn is_stepped(&self) -> bool {
        matches!(self, Self::Stepped(_))
    }

    pub fn now(&self) -> Duration {
        match self {
            Self::Real(start) => start.elapsed(),
            Self::Stepped(clock) => clock.now(),
        }
    }
}
