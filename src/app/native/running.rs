//! A game in its window: when frames happen, and what happens between them.

use std::time::{Duration, Instant};

use winit::event::{DeviceEvent, WindowEvent};
use winit::event_loop::ControlFlow;

use super::GameLoop;
use crate::Error;

/// How often a window that can't be seen is updated, so that its loads go on.
const HIDDEN_FRAME: Duration = Duration::from_millis(16);
/// How long events may wait while the loop rests, and uploads, during a load.
const LONGEST_DEAFNESS: Duration = Duration::from_millis(8);
/// Just long enough to upload once.
const SHORT_REST: Duration = Duration::from_micros(2500);
/// Where presenting doesn't wait for the display, frames are no shorter than this.
const SHORTEST_FRAME: Duration = Duration::from_millis(4);
/// A window with the focus can be seen, so a redraw that takes this long won't come.
const LOST_REDRAW: Duration = Duration::from_secs(1);
/// While its window is dragged or sized, Windows runs a loop of its own, which only delivers redraws.
/// So there each redraw asks for the next.
const CHAINS_REDRAWS: bool = cfg!(windows);

pub(super) struct Running {
    game: GameLoop,
    redraw_requested: Option<Instant>,
    last_frame: Instant,
    next_frame: Instant,
}

impl Running {
    pub fn new(game: GameLoop) -> Self {
        Self {
            game,
            redraw_requested: None,
            last_frame: Instant::now(),
            next_frame: Instant::now(),
        }
    }

    pub fn wants_quit(&self) -> bool {
        self.game.runtime().wants_quit()
    }

    pub fn handle_window_event(&mut self, event: &WindowEvent) -> Result<(), Error> {
        self.game.handle_window_event(event);
        if *event == WindowEvent::RedrawRequested { self.redraw() } else { Ok(()) }
    }

    pub fn handle_device_event(&mut self, event: &DeviceEvent) {
        self.game.handle_device_event(event);
    }

    /// Call it when no event is left. It returns how long to wait for the next.
    pub fn idle(&mut self) -> Result<ControlFlow, Error> {
        let (now, is_loading) = (Instant::now(), self.game.runtime().scenes().is_load_pending());
        if now < self.next_frame && is_loading {
            self.rest();
            return Ok(ControlFlow::Poll);
        } else if now < self.next_frame {
            return Ok(ControlFlow::WaitUntil(self.next_frame));
        }
        if self.game.window().is_hidden() {
            self.frame(false)?;
            return Ok(ControlFlow::Poll);
        }
        match self.request_redraw() {
            // On Wayland, a present that failed leaves winit waiting for the display for ever.
            Some(unanswered) if unanswered > LOST_REDRAW && self.game.window().has_focus() => {
                self.redraw()?
            }
            // Some systems withhold redraws from a hidden window without saying that it is hidden.
            Some(unanswered) if unanswered > 4 * HIDDEN_FRAME => self.frame(false)?,
            // Wayland withholds them until the display is ready, which must not pace the uploads.
            Some(_) if is_loading => self.game.runtime().rest(SHORT_REST),
            _ => {}
        }
        Ok(if is_loading { ControlFlow::Poll } else { ControlFlow::WaitUntil(now + HIDDEN_FRAME) })
    }

    fn redraw(&mut self) -> Result<(), Error> {
        self.redraw_requested = None;
        if CHAINS_REDRAWS {
            self.rest();
        }
        if !CHAINS_REDRAWS || Instant::now() >= self.next_frame {
            self.frame(true)?;
        }
        if CHAINS_REDRAWS && !self.game.window().is_hidden() {
            self.request_redraw();
        }
        Ok(())
    }

    /// Until the next frame is due, or events have waited long enough.
    fn rest(&self) {
        let left = self.next_frame.saturating_duration_since(Instant::now());
        self.game.runtime().rest(left.min(LONGEST_DEAFNESS));
    }

    /// Returns how long an earlier request has gone unanswered.
    fn request_redraw(&mut self) -> Option<Duration> {
        self.game.window().request_redraw();
        let unanswered = self.redraw_requested.map(|since| since.elapsed());
        self.redraw_requested.get_or_insert_with(Instant::now);
        unanswered
    }

    fn frame(&mut self, draws: bool) -> Result<(), Error> {
        self.game.gather_input();
        let previous = std::mem::replace(&mut self.last_frame, Instant::now());
        self.game.update(self.last_frame - previous)?;
        let has_drawn = draws && self.game.draw()?;

        let busy = self.last_frame.elapsed();
        let shortest = if has_drawn { SHORTEST_FRAME } else { HIDDEN_FRAME };
        self.next_frame =
            self.last_frame + shortest.max(busy + self.game.runtime().rest_after(busy));
        Ok(())
    }
}
