//! The transition that is running.

use std::time::Duration;

use crate::draw::{Canvas, Picture};
use crate::scene::{SharedState, Transition};
use crate::stack::TransitionTimer;

#[derive(Default)]
pub(super) struct ActiveTransition(Option<Running>);

struct Running {
    transition: Transition,
    timer: TransitionTimer,
    /// What a cross-fade dissolves.
    old_picture: Option<Picture>,
}

impl ActiveTransition {
    /// Starts `transition` unless one is running, and returns whether it did.
    pub fn close(&mut self, transition: Transition, shared: &SharedState) -> bool {
        let is_free = self.0.is_none();
        if is_free {
            self.0 = Some(Running { timer: transition.timer(), transition, old_picture: None });
            shared.view.is_transitioning.set(true);
        }
        is_free
    }

    pub fn open(&mut self, shared: &SharedState) {
        self.0.iter_mut().for_each(|running| running.timer.open());
        self.advance(Duration::ZERO, shared);
    }

    pub fn advance(&mut self, by: Duration, shared: &SharedState) {
        self.0.iter_mut().for_each(|running| running.timer.advance(by));
        self.0.take_if(|running| running.timer.is_gone());
        shared.view.is_transitioning.set(self.0.is_some());
    }

    pub fn is_closing(&self) -> bool {
        self.0.as_ref().is_some_and(|running| running.timer.is_closing())
    }

    /// Whether one is closing or closed.
    pub fn awaits_change(&self) -> bool {
        self.0.as_ref().is_some_and(|running| !running.timer.is_opening())
    }

    /// Whether one is closing or closed, and hides the scenes.
    pub fn hides_scenes(&self) -> bool {
        self.awaits_change()
            && self.0.as_ref().is_some_and(|running| !running.transition.is_cross_fade())
    }

    pub fn wants_picture(&self) -> bool {
        let wants =
            |running: &Running| running.transition.is_cross_fade() && running.old_picture.is_none();
        self.awaits_change() && self.0.as_ref().is_some_and(wants)
    }

    pub fn set_picture(&mut self, picture: Picture) {
        if let Some(running) = &mut self.0 {
            running.old_picture = Some(picture);
        }
    }

    pub fn draw(&self, canvas: &mut Canvas) {
        let Some(Running { transition, timer, old_picture }) = &self.0 else { return };
        if let Some(picture) = old_picture {
            canvas.picture(picture, timer.covered());
        }
        if timer.covered() > 0.0 {
            transition.draw(canvas, timer.covered());
        }
    }
}
