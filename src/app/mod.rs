//! A window and a loop, on winit. It uses only what any host can.

mod events;
mod running;
mod surface;
mod window;

use winit::application::ApplicationHandler;
use winit::dpi::LogicalSize;
use winit::event::{DeviceEvent, DeviceId, WindowEvent};
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::window::{WindowAttributes, WindowId};

use running::Running;
use window::GameWindow;

use crate::{Error, Game, Runtime, Target};

/// Runs a [`Game`] in a window.
#[must_use]
pub struct App {
    game: Game,
    window: WindowAttributes,
    each_frame: Box<dyn FnMut(&mut Runtime)>,
}

enum Host {
    Starting(Box<App>, Option<Target>),
    Running(Box<Running>),
    Ended(Result<(), Error>),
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

    /// Calls `act` before each frame's update, such as to feed in events of your own.
    pub fn each_frame(self, act: impl FnMut(&mut Runtime) + 'static) -> Self {
        Self { each_frame: Box::new(act), ..self }
    }

    /// Opens the window, loads `start`, and returns when the window is closed or the game quits.
    /// Call it once, on the main thread. With the cargo feature `gamepad`, it reads gamepads too.
    ///
    /// Unless a logger is installed already, Greenroom's warnings go to standard error.
    pub fn run(self, start: impl Into<Target>) -> Result<(), Error> {
        self.run_loop(Some(start.into()))
    }

    /// Like [`run`](Self::run), but it loads nothing: for a game whose [`on_start`](Game::on_start) or
    /// scripts choose the first scene.
    pub fn launch(self) -> Result<(), Error> {
        self.run_loop(None)
    }

    fn run_loop(self, start: Option<Target>) -> Result<(), Error> {
        let filter = env_logger::Env::default().default_filter_or("greenroom=warn");
        let _ = env_logger::Builder::from_env(filter).format_timestamp(None).try_init();
        let mut builder = EventLoop::builder();
        // That menu's Quit ends the process on the spot, so Cmd+Q is made a close request instead.
        #[cfg(target_os = "macos")]
        winit::platform::macos::EventLoopBuilderExtMacOS::with_default_menu(&mut builder, false);
        let event_loop = builder.build().map_err(|error| Error::NoDisplay(error.to_string()))?;
        let mut host = Host::Starting(Box::new(self), start);
        event_loop.run_app(&mut host).map_err(|error| Error::Window(error.to_string()))?;
        if let Host::Ended(result) = host { result } else { Ok(()) }
    }

    fn start(self, start: Option<Target>, event_loop: &ActiveEventLoop) -> Result<Running, Error> {
        let window = GameWindow::open(self.window, event_loop)?;
        Running::start(self.game, start, window, self.each_frame)
    }
}

impl Host {
    /// Ends the loop where `act` fails, or the game has quit.
    fn drive(
        &mut self,
        event_loop: &ActiveEventLoop,
        act: impl FnOnce(&mut Running) -> Result<(), Error>,
    ) {
        let Self::Running(running) = self else { return };
        let result = act(running);
        if result.is_err() || running.wants_quit() {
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
        self.drive(event_loop, |running| running.handle_window_event(&event));
    }

    fn device_event(&mut self, _: &ActiveEventLoop, _: DeviceId, event: DeviceEvent) {
        if let Self::Running(running) = self {
            running.handle_device_event(&event);
        }
    }

    fn about_to_wait(&mut self, event_loop: &ActiveEventLoop) {
        self.drive(event_loop, |running| {
            running.idle().map(|flow| event_loop.set_control_flow(flow))
        });
    }

    fn exiting(&mut self, _: &ActiveEventLoop) {
        if let Self::Running(_) = self {
            *self = Self::Ended(Ok(()));
        }
    }
}
