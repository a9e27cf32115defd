//! The page's own bar, which covers the canvas until the game has something to show.

use std::time::Duration;

use web_sys::{Element, HtmlProgressElement};

use super::page::element;
use crate::Runtime;

/// A loading screen has faded in by then.
const SCREEN_FADE: Duration = Duration::from_millis(300);
/// A longer frame counts as this, since the scenes get only some of its steps.
const LONGEST_FRAME: Duration = Duration::from_millis(50);

/// Dropping it uncovers the canvas.
pub(super) struct HandOver {
    cover: Element,
    bar: Option<HtmlProgressElement>,
    screen_time: Duration,
}

impl HandOver {
    /// `None` where the page has no cover.
    pub fn begin(runtime: &mut Runtime) -> Option<Self> {
        let (cover, bar) = (element("greenroom-loading")?, element("greenroom-progress"));
        runtime
            .start_bar_at(bar.as_ref().map_or(0.0, HtmlProgressElement::position).max(0.0) as f32);
        Some(Self { cover, bar, screen_time: Duration::ZERO })
    }

    /// Call it after each frame.
    pub fn is_over(&mut self, runtime: &mut Runtime, elapsed: Duration) -> bool {
        let status = runtime.scenes().load_status();
        if let Some((bar, status)) = self.bar.as_ref().zip(status.as_ref()) {
            bar.set_value(f64::from(status.eased).max(bar.position()) * bar.max());
        }
        if runtime.shows_loading_screen() {
            self.screen_time += elapsed.min(LONGEST_FRAME);
        }
        let is_over = self.screen_time >= SCREEN_FADE || !runtime.scenes().is_load_pending();
        if is_over {
            // The game may have started with no load.
            runtime.start_bar_at(0.0);
        }
        is_over
    }
}

impl Drop for HandOver {
    fn drop(&mut self) {
        let _ = self.cover.set_attribute("hidden", "");
    }
}
