use std::rc::Rc;

use crate::color::Color;
use crate::draw::Canvas;
use crate::stack::TransitionTimer;
use crate::time::duration;

/// An effect for a change: see [`Scenes::with`](crate::Scenes::with).
///
/// It closes over the picture while the scenes stand still, the change happens at the midpoint, and
/// it opens while they run. On a load it opens after the last hold. While one runs, a further change
/// loses its own.
#[derive(Clone)]
#[must_use]
pub struct Transition {
    /// `None` is a cross-fade.
    cover: Option<Rc<Cover>>,
    seconds: f32,
    color: Color,
}

type Cover = dyn Fn(&mut Canvas, f32, Color);

impl Transition {
    /// Your own effect. `draw` gets how much is covered, from 0 to 1, and the [colour](Self::color).
    pub fn custom(seconds: f32, draw: impl Fn(&mut Canvas, f32, Color) + 'static) -> Self {
        Self { cover: Some(Rc::new(draw)), seconds, color: Color::BLACK }
    }

    /// Changes at once, and dissolves the old picture into the new in 0.5 s.
    pub fn cross_fade() -> Self {
        Self { cover: None, seconds: 0.5, color: Color::BLACK }
    }

    /// Sets the time for closing and opening together. Zero, negative and NaN take no time.
    pub fn seconds(self, seconds: f32) -> Self {
        Self { seconds, ..self }
    }

    /// Sets what it covers with. The default is black.
    pub fn color(self, color: Color) -> Self {
        Self { color, ..self }
    }

    pub(crate) fn is_cross_fade(&self) -> bool {
        self.cover.is_none()
    }

    pub(crate) fn timer(&self) -> TransitionTimer {
        let whole = duration(self.seconds);
        match self.cover {
            Some(_) => TransitionTimer::new(whole / 2, whole / 2),
            None => TransitionTimer::new(Default::default(), whole),
        }
    }

    pub(crate) fn draw(&self, canvas: &mut Canvas, covered: f32) {
        if let Some(cover) = &self.cover {
            cover(canvas, covered, self.color);
        }
    }
}
