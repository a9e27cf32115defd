//! A transition's timing.

use std::time::Duration;

/// Closes, stays closed until it is told to open, and opens.
pub(crate) struct TransitionTimer {
    closing: Duration,
    opening: Duration,
    is_opening: bool,
    /// Time into the present half.
    elapsed: Duration,
}

impl TransitionTimer {
    pub fn new(closing: Duration, opening: Duration) -> Self {
        Self { closing, opening, is_opening: false, elapsed: Duration::ZERO }
    }

    pub fn advance(&mut self, by: Duration) {
        self.elapsed = self.elapsed.saturating_add(by);
    }

    /// Opens from wherever it has got to.
    pub fn open(&mut self) {
        if !self.is_opening {
            let skipped = self.opening.as_secs_f64() * f64::from(1.0 - self.covered());
            self.elapsed = Duration::try_from_secs_f64(skipped).unwrap_or(self.opening);
            self.is_opening = true;
        }
    }

    /// From 0 to 1.
    pub fn covered(&self) -> f32 {
        let half = if self.is_opening { self.opening } else { self.closing };
        let done = if self.elapsed >= half { 1.0 } else { self.elapsed.div_duration_f32(half) };
        if self.is_opening { 1.0 - done } else { done }
    }

    pub fn is_opening(&self) -> bool {
        self.is_opening
    }

    pub fn is_closing(&self) -> bool {
        !self.is_opening && self.elapsed < self.closing
    }

    pub fn is_gone(&self) -> bool {
        self.is_opening && self.elapsed >= self.opening
    }
}
