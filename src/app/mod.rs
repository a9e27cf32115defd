//! A window and a loop, on winit. It uses only what any host can.

#[cfg(target_family = "wasm")]
mod browser;
mod events;
mod game_loop;
#[cfg(not(target_family = "wasm"))]
mod native;
mod surface;
mod window;

use winit::dpi::LogicalSize;
use winit::window::WindowAttributes;

use crate::{Error, Game, Runtime, Target};

/// Runs a [`Game`] in a window.
#[must_use]
pub struct App {
    game: Game,
    window: WindowAttributes,
    each_frame: Box<dyn FnMut(&mut Runtime)>,
}

impl Game {
    /// Runs the game in a default window: see [`App::run`].
    pub fn run(self, start: impl Into<Target>) -> Result<(), Error> {
        App::new(self).run(start)
    }
}

impl App {
    /// A resizable window of 960 by 540 logical pixels.
    pub fn new(game: Game) -> Self {
        let app = Self { game, window: WindowAttributes::default(), each_frame: Box::new(|_| {}) };
        app.title("Greenroom").size(960, 540)
    }

    /// Sets the window's title.
    pub fn title(self, title: impl Into<String>) -> Self {
        self.window(|window| window.with_title(title))
    }

    /// Sets the window's size, in logical pixels. In a browser, the page decides that.
    pub fn size(self, width: u32, height: u32) -> Self {
        self.window(|window| window.with_inner_size(LogicalSize::new(width.max(1), height.max(1))))
    }

    /// Sets anything else that winit offers, such as full screen.
    pub fn window(self, set_up: impl FnOnce(WindowAttributes) -> WindowAttributes) -> Self {
        Self { window: set_up(self.window), ..self }
    }

    /// Calls `act` before each frame's update, such as to feed in events of your own.
    pub fn each_frame(self, act: impl FnMut(&mut Runtime) + 'static) -> Self {
        Self { each_frame: Box::new(act), ..self }
    }

    /// Opens the window, loads `start`, and returns when the window is closed or the game quits.
    /// Call it once, on the main thread. With the cargo feature `gamepad`, it reads gamepads too.
    ///
    /// Unless a logger is installed already, Greenroom's warnings go to standard error.
    ///
    /// In a browser it returns at once, and the game goes on in the page's canvas. An error or a panic is
    /// then shown on the page, and warnings go to the console.
    pub fn run(self, start: impl Into<Target>) -> Result<(), Error> {
        self.run_loop(Some(start.into()))
    }

    /// Like [`run`](Self::run), but it loads nothing: for a game whose [`on_start`](Game::on_start) or
    /// scripts choose the first scene.
    pub fn launch(self) -> Result<(), Error> {
        self.run_loop(None)
    }
}
