//! A window and a loop, on winit. It uses only what any host can.

mod events;
mod window;

use std::time::{Duration, Instant};

use winit::application::ApplicationHandler;
use winit::dpi::LogicalSize;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, ControlFlow, EventLoop};
use winit::window::{WindowAttributes, WindowId};

use window::GameWindow;

use crate::{Error, Game, Runtime, Target};

/// How often a window that can't be seen is updated, so that its loads go on.
const HIDDEN_FRAME: Duration = Duration::from_millis(16);
/// How long events may wait while the loop rests, and uploads, during a load.
const LONGEST_DEAFNESS: Duration = Duration::from_millis(8);
/// Where presenting doesn't wait for the display, frames are no shorter than this.
const SHORTEST_FRAME: Duration = Duration::from_millis(4);

/// Runs a [`Game`] in a window.
#[must_use]
pub struct App {
    game: Game,
    window: WindowAttributes,
    each_frame: Box<dyn FnMut(&mut Runtime)>,
}

enum Host {
    Starting(Box<App>, Target),
    Running(Box<Running>),
    Ended(Result<(), Error>),
}

struct Running {
    // Dropped first, so that scenes exit while their window is there.
    runtime: Runtime,
    window: GameWindow,
    each_frame: Box<dyn FnMut(&mut Runtime)>,
    last_frame: Instant,
    next_frame: Instant,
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

    /// Sets the window's size, in logical pixels.
    pub fn size(self, width: u32, height: u32) -> Self {
        self.window(|window| window.with_inner_size(LogicalSize::new(width.max(1), height.max(1))))
    }

    /// Sets anything else that winit offers, such as full screen.
    pub fn window(self, set_up: impl FnOnce(WindowAttributes) -> WindowAttributes) -> Self {
        Self { window: set_up(self.window), ..self }
    }

    /// Calls `act` before each frame's update, such as to feed in a gamepad.
    pub fn each_frame(self, act: impl FnMut(&mut Runtime) + 'static) -> Self {
        Self { each_frame: Box::new(act), ..self }
    }

    /// Opens the window, loads `start`, and returns when the window is closed or the game quits.
    /// Call it once, on the main thread.
    ///
    /// Unless a logger is installed already, Greenroom's warnings go to standard error.
    pub fn run(self, start: impl Into<Target>) -> Result<(), Error> {
        let filter = env_logger::Env::default().default_filter_or("greenroom=warn");
        let _ = env_logger::Builder::from_env(filter).format_timestamp(None).try_init();
        let event_loop = EventLoop::new().map_err(|error| Error::NoDisplay(error.to_string()))?;
        let mut host = Host::Starting(Box::new(self), start.into());
        event_loop.run_app(&mut host).map_err(|error| Error::Window(error.to_string()))?;
        if let Host::Ended(result) = host { result } else { Ok(()) }
    }

    fn start(self, start: Target, event_loop: &ActiveEventLoop) -> Result<Running, Error> {
        let window = GameWindow::open(self.window, event_loop)?;
        let mut runtime = window.start(self.game)?;
        runtime.scenes().load(start).result().transpose()?;
        runtime.update(Duration::ZERO)?;
        let now = Instant::now();
        Ok(Running {
            runtime,
            window,
            each_frame: self.each_frame,
            last_frame: now,
            next_frame: now,
        })
    }
}

impl Running {
    fn frame(&mut self, draws: bool) -> Result<(), Error> {
        (self.each_frame)(&mut self.runtime);
        let previous = std::mem::replace(&mut self.last_frame, Instant::now());
        self.runtime.update(self.last_frame - previous)?;
        if draws {
            self.window.draw(&mut self.runtime)?;
        }
        let busy = self.last_frame.elapsed();
        let shortest = if draws { SHORTEST_FRAME } else { HIDDEN_FRAME };
        self.next_frame = self.last_frame + shortest.max(busy + self.runtime.rest_after(busy));
        Ok(())
    }
}

impl Host {
    fn frame(&mut self, draws: bool, event_loop: &ActiveEventLoop) {
        let Self::Running(running) = self else { return };
        let result = running.frame(draws);
        if result.is_err() || running.runtime.wants_quit() {
            self.end(result, event_loop);
        }
    }

    fn end(&mut self, result: Result<(), Error>, event_loop: &ActiveEventLoop) {
        *self = Self::Ended(result);
        event_loop.exit();
    }
}

impl ApplicationHandler for Host {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        match std::mem::replace(self, Self::Ended(Ok(()))) {
            Self::Starting(app, start) => match app.start(start, event_loop) {
                Ok(running) => *self = Self::Running(Box::new(running)),
                Err(error) => self.end(Err(error), event_loop),
            },
            other => *self = other,
        }
    }

    fn window_event(&mut self, event_loop: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        let Self::Running(running) = self else { return };
        running.runtime.handle_window_event(&event);
        match event {
            WindowEvent::CloseRequested | WindowEvent::Destroyed => self.end(Ok(()), event_loop),
            WindowEvent::Occluded(is_occluded) => running.window.is_occluded = is_occluded,
            WindowEvent::RedrawRequested => self.frame(true, event_loop),
            _ => {}
        }
    }

    fn about_to_wait(&mut self, event_loop: &ActiveEventLoop) {
        let Self::Running(running) = self else { return };
        let now = Instant::now();
        if now < running.next_frame && running.runtime.scenes().is_load_pending() {
            running.runtime.rest((running.next_frame - now).min(LONGEST_DEAFNESS));
            return event_loop.set_control_flow(ControlFlow::Poll);
        } else if now < running.next_frame {
            return event_loop.set_control_flow(ControlFlow::WaitUntil(running.next_frame));
        }
        event_loop.set_control_flow(ControlFlow::WaitUntil(now + HIDDEN_FRAME));
        // Some systems withhold redraws from a hidden window without saying that it is hidden.
        if running.window.is_hidden() || running.window.request_redraw() > 4 * HIDDEN_FRAME {
            self.frame(false, event_loop);
        }
    }

    fn exiting(&mut self, _: &ActiveEventLoop) {
        if let Self::Running(_) = self {
            *self = Self::Ended(Ok(()));
        }
    }
}
