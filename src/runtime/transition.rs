//! The transition that is running, and whose it is.

use std::rc::Rc;
use std::time::Duration;

use crate::draw::{Canvas, Picture};
use crate::scene::{SharedState, Transition};
use crate::stack::TransitionTimer;

pub(super) struct ActiveTransition {
    running: Option<Running>,
    shared: Rc<SharedState>,
}

/// Who waits for a transition to close, and then opens it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum TransitionOwner {
    /// Whichever load is under way.
    Load,
    /// The queued change of this number.
    Change(u64),
}

struct Running {
    transition: Transition,
    owner: TransitionOwner,
    timer: TransitionTimer,
    /// What a cross-fade dissolves.
    old_picture: Option<Picture>,
}

impl ActiveTransition {
    pub fn new(shared: Rc<SharedState>) -> Self {
        Self { running: None, shared }
    }

    /// Starts `transition`, unless one is running.
    pub fn close(&mut self, transition: Transition, owner: TransitionOwner) {
        let timer = transition.timer();
        self.running.get_or_insert(Running { transition, owner, timer, old_picture: None });
        self.shared.view.is_transitioning.set(true);
    }

    /// Gives one that has not begun to open to a new owner.
    pub fn hand_over(&mut self, owner: TransitionOwner) {
        if let Some(running) = self.running.as_mut().filter(|running| !running.timer.is_opening()) {
            running.owner = owner;
        }
    }

    /// Does nothing where the transition is not `owner`'s.
    pub fn open(&mut self, owner: TransitionOwner) {
        if let Some(running) = self.running.as_mut().filter(|running| running.owner == owner) {
            running.timer.open();
            self.advance(Duration::ZERO);
        }
    }

    pub fn advance(&mut self, by: Duration) {
        self.running.iter_mut().for_each(|running| running.timer.advance(by));
        self.running.take_if(|running| running.timer.is_gone());
        self.shared.view.is_transitioning.set(self.running.is_some());
    }

    pub fn is_closing(&self) -> bool {
        self.running.as_ref().is_some_and(|running| running.timer.is_closing())
    }

    pub fn is_closing_for(&self, owner: TransitionOwner) -> bool {
        self.before_opening().is_some_and(|running| running.owner == owner) && self.is_closing()
    }

    /// Whether one is closing or closed, and hides the scenes.
    pub fn hides_scenes(&self) -> bool {
        self.before_opening().is_some_and(|running| !running.transition.is_cross_fade())
    }

    /// Whether `owner` has a cross-fade that lacks its old picture.
    pub fn wants_picture(&self, owner: TransitionOwner) -> bool {
        self.before_opening().is_some_and(|running| {
            running.owner == owner
                && running.transition.is_cross_fade()
                && running.old_picture.is_none()
        })
    }

    pub fn set_picture(&mut self, picture: Picture) {
        if let Some(running) = &mut self.running {
            running.old_picture = Some(picture);
        }
    }

    pub fn draw(&self, canvas: &mut Canvas) {
        let Some(Running { transition, timer, old_picture, .. }) = &self.running else { return };
        if let Some(picture) = old_picture {
            canvas.picture(picture, timer.covered());
        }
        if timer.covered() > 0.0 {
            transition.draw(canvas, timer.covered());
        }
    }

    fn before_opening(&self) -> Option<&Running> {
        self.running.as_ref().filter(|running| !running.timer.is_opening())
    }
}
