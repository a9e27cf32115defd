//! The loop outside a browser.

mod running;

use winit::application::ApplicationHandler;
use winit::event::{DeviceEvent, DeviceId, WindowEvent};
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::window::WindowId;

use running::Running;

use super::game_loop::GameLoop;
use super::surface::Surface;
use super::window::{self, GameWindow};
use crate::{App, Error, Target};

enum Host {
    Starting(Box<App>, Option<Target>),
    Running(Box<Running>),
    Ended(Result<(), Error>),
}

impl App {
    pub(super) fn run_loop(self, start: Option<Target>) -> Result<(), Error> {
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
        let window = window::create(self.window, event_loop)?;
        let surface = Surface::open(window.clone(), event_loop)?;
        let window = GameWindow::new(window, surface);
        let mut game_loop = GameLoop::new(self.game, window, self.each_frame)?;
        game_loop.start(start)?;
        Ok(Running::new(game_loop))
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
