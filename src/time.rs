//! Turns the host's uneven frames into even steps.

use std::time::Duration;

/// The most steps in one frame. Time beyond them is dropped, so a slow machine slows the game down
/// instead of falling ever further behind.
const MOST_STEPS: u32 = 8;

/// The most that one frame counts for in timeouts and transitions. A longer frame means that the
/// process was suspended, and its workers with it.
const LONGEST_FRAME: Duration = Duration::from_millis(250);

/// The wait for the display that is left as a margin, since the host's frames aren't all alike.
const DISPLAY_MARGIN: Duration = Duration::from_millis(2);
/// Nearly a frame at 60 Hz. Where presenting takes long for another reason, no rest would shorten it.
const MOST_SLACK: Duration = Duration::from_millis(14);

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

/// How long a host can rest after a frame, and still be in time for the display. It grows while
/// presenting has to wait and shrinks while it doesn't, so it needs no refresh rate.
#[derive(Default)]
pub(crate) struct Slack {
    time: Duration,
    is_taken: bool,
}

impl Slack {
    /// `will_rest` says whether the host is to take the slack after this frame.
    pub fn note_wait(&mut self, waited: Duration, will_rest: bool) {
        let rested = if self.is_taken { self.time } else { Duration::ZERO };
        self.time = rested.saturating_add(waited).saturating_sub(DISPLAY_MARGIN).min(MOST_SLACK);
        self.is_taken = will_rest;
    }

    pub fn get(&self) -> Duration {
        self.time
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

#[cfg(test)]
mod test {
    use super::*;

    /// Runs frames that are `busy`, and then wait for a display with this `period`. It returns the last
    /// frame's wait and length.
    fn settle(busy: Duration, period: Duration) -> (Duration, Duration) {
        let (mut slack, mut now) = (Slack::default(), Duration::ZERO);
        let frames = (0..20).map(|_| {
            let ready = now + slack.get() + busy;
            let shown = period * ready.div_duration_f64(period).ceil() as u32;
            slack.note_wait(shown - ready, true);
            (shown - ready, shown - std::mem::replace(&mut now, shown))
        });
        frames.reduce(|_, last| last).unwrap()
    }

    #[test]
    fn the_wait_for_the_display_becomes_rest_and_no_frame_is_lost() {
        for hertz in [60, 75, 144] {
            for busy in [1, 4].map(Duration::from_millis) {
                let period = Duration::from_secs(1) / hertz;
                assert_eq!(settle(busy, period), (DISPLAY_MARGIN, period), "{hertz} Hz, {busy:?}");
            }
        }
    }

    #[test]
    fn slack_that_is_not_taken_does_not_add_up_and_goes_with_the_wait() {
        let mut slack = Slack::default();
        (0..10).for_each(|_| slack.note_wait(Duration::from_millis(6), false));
        assert_eq!(slack.get(), Duration::from_millis(4));
        (0..3).for_each(|_| slack.note_wait(Duration::ZERO, true));
        assert_eq!(slack.get(), Duration::ZERO);
    }
}
