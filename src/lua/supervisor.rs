//! The detached scene that runs saved scripts and shows errors.

use std::rc::Rc;

use super::host::{Host, Mode};
use crate::glam::{Vec2, vec2};
use crate::{Canvas, Color, Context, Key, Rect, Scene, TextStyle};

const MARGIN: f32 = 24.0;
const GAP: f32 = 12.0;
const MOST_FRAMES_SHOWN: usize = 10;

pub struct Supervisor {
    host: Rc<Host>,
    /// The error stays until the failed scene has gone, or that would only fail again.
    is_restarting: bool,
}

impl Supervisor {
    pub fn new(host: Rc<Host>) -> Self {
        Self { host, is_restarting: false }
    }
}

impl Scene for Supervisor {
    fn update(&mut self, cx: &mut Context<Self>) {
        let (host, scenes) = (&self.host, cx.scenes());
        if host.outcome.is_halted() && cx.input().pressed(Key::F5) {
            self.is_restarting = true;
            scenes.current().inspect(|_| _ = scenes.restart());
        }
        let has_restarted = self.is_restarting && !scenes.is_load_pending();
        if host.modules.refresh() || has_restarted {
            self.is_restarting = false;
            host.forget_errors();
            if let Err(error) = host.run_due_scripts(scenes.depth() > 0 || scenes.is_loading()) {
                host.game().inspect(|game| game.fail(&error));
            }
        }
    }

    fn draw(&mut self, canvas: &mut Canvas) {
        let Some(error) = self.host.outcome.error().filter(|_| self.host.mode == Mode::Window)
        else {
            return;
        };
        let is_halted = self.host.outcome.is_halted();
        let frames = error.frames().iter().take(if is_halted { MOST_FRAMES_SHOWN } else { 0 });
        let advice = match is_halted {
            true => "Save a script to carry on, or press F5 to start the scene again.",
            false => "The game goes on. Saving a script clears this.",
        };
        let style = |size, color| {
            TextStyle::new(size).color(Color::hex(color)).wrap(canvas.size().x - 2.0 * MARGIN)
        };
        let mut blocks = vec![
            (error.message().to_owned(), style(20.0, 0xffd9d4)),
            (Vec::from_iter(frames.map(String::as_str)).join("\n"), style(15.0, 0xb9b2bd)),
            (advice.to_owned(), style(15.0, 0xffffff)),
        ];
        blocks.retain(|(text, _)| !text.is_empty());

        let heights = blocks.iter().map(|(text, style)| canvas.measure(text, *style).y + GAP);
        let height = heights.sum::<f32>() - GAP + 2.0 * MARGIN;
        if is_halted {
            canvas.fill(Color::BLACK.alpha(0.6));
        }
        canvas.rect(Rect::of_size(vec2(canvas.size().x, height)), Color::hex(0x2a1016));
        canvas.rect(Rect::new(0.0, height, canvas.size().x, 3.0), Color::hex(0xe5484d));
        let mut position = Vec2::splat(MARGIN);
        for (text, style) in blocks {
            position.y = canvas.text(&text, position, style).max().y + GAP;
        }
    }
}
