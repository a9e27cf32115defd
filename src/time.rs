//! Turns the host's uneven frames into even steps.

use std::time::Duration;

/// The most steps in one frame. Time beyond them is dropped, so a slow machine slows the game down
/// instead of falling ever further behind.
const MOST_STEPS: u32 = 8;

/// The most that one frame counts for in timeouts and transitions. A longer frame means that the
/// process was suspended, and its workers with it.
const LONGEST_FRAME: Duration = Duration::from_millis(250);

pub(crate) struct Stepper {
    step: Duration,
    owed: Duration,
}

impl Stepper {
    pub fn new(steps_per_second: u32) -> Self {
        Self { step: Duration::from_secs(1) / steps_per_second.max(1), owed: Duration::ZERO }
    }

    pub fn step(&self) -> Duration {
        self.step
    }

    /// How many steps a frame of this length gets.
    pub fn advance(&mut self, elapsed: Duration) -> u32 {
        self.owed = self.owed.saturating_add(elapsed).min(self.step * MOST_STEPS);
        let steps = (self.owed.as_nanos() / self.step.as_nanos()) as u32;
        self.owed -= self.step * steps;
        steps
    }

    /// How far the present lies between the last step and the next.
    pub fn blend(&self) -> f32 {
        self.owed.div_duration_f32(self.step)
    }
}

/// The part of a frame during which the process can be taken to have run.
pub(crate) fn awake(elapsed: Duration) -> Duration {
    elapsed.min(LONGEST_FRAME)
}

/// A user's seconds. Negative and NaN are no time, and infinity is for ever.
pub(crate) fn duration(seconds: f32) -> Duration {
    if seconds > 0.0 {
        Duration::try_from_secs_f32(seconds).unwrap_or(Duration::MAX)
    } else {
        Duration::ZERO
    }
}
