//! Which frames are drawn. A software adapter takes the workers' cores, and blocks the frame thread until it
//! is done, so while assets load it gets a pause after each.

use std::time::Duration;

use web_time::Instant;

use crate::Runtime;

#[derive(Default)]
pub(super) struct Pacing {
    /// When the last frame's drawing began, if it drew. Its cost shows only in how late the next frame is.
    drawing_since: Option<Instant>,
    last_drawing: Option<(Instant, Duration)>,
}

impl Pacing {
    /// Call it at the start of each frame.
    pub fn begin_frame(&mut self, now: Instant) {
        if let Some(since) = self.drawing_since.take() {
            self.last_drawing = Some((now, now - since));
        }
    }

    /// If it says yes, the frame counts as drawn.
    pub fn take_turn(&mut self, runtime: &Runtime) -> bool {
        let is_due = |(ended, cost): (Instant, _)| ended.elapsed() >= runtime.drawing_pause(cost);
        self.drawing_since = self.last_drawing.is_none_or(is_due).then(Instant::now);
        self.drawing_since.is_some()
    }
}
