//! The loop in a browser. A frame happens when the browser asks for one, so never in a hidden tab: the game
//! and its timeouts stand still there, and the loader goes on by itself.

mod graphics;
mod hand_over;
mod pacing;
mod page;

use std::time::Duration;

use gloo_events::EventListener;
use web_sys::HtmlCanvasElement;
use web_time::Instant;
use winit::application::ApplicationHandler;
use winit::event::{DeviceEvent, DeviceId, WindowEvent};
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::platform::web::{EventLoopExtWebSys, WindowAttributesExtWebSys};
use winit::window::WindowId;

use hand_over::HandOver;
use pacing::Pacing;

use super::game_loop::GameLoop;
use super::surface::{Graphics, Surface};
use super::window::{self, GameWindow};
use crate::{App, Error, Target};

enum Host {
    Starting(Box<Starting>),
    Running(Box<Running>),
    Ended,
}

struct Starting {
    app: App,
    first_scene: Option<Target>,
    canvas: HtmlCanvasElement,
    graphics: Graphics,
}

struct Running {
    game: GameLoop,
    hand_over: Option<HandOver>,
    /// `None` after a time in which there were no frames.
    last_frame: Option<Instant>,
    pacing: Pacing,
    _listeners: [EventListener; 2],
}

impl App {
    pub(super) fn run_loop(self, first_scene: Option<Target>) -> Result<(), Error> {
        page::install_logging();
        let (canvas, event_loop) = (page::canvas(), EventLoop::new());
        let event_loop = event_loop.map_err(|error| Error::NoDisplay(error.to_string()));
        let (canvas, event_loop) = (canvas.inspect_err(page::show_error)?, event_loop?);
        wasm_bindgen_futures::spawn_local(async move {
            match graphics::open(&canvas).await {
                Ok(graphics) => {
                    let starting = Starting { app: self, first_scene, canvas, graphics };
                    event_loop.spawn_app(Host::Starting(starting.into()));
                }
                Err(error) => page::show_error(&error),
            }
        });
        Ok(())
    }
}

impl Starting {
    fn start(self, event_loop: &ActiveEventLoop) -> Result<Running, Error> {
        let Self { app: App { game, window: mut attributes, each_frame }, canvas, .. } = self;
        let _listeners =
            [graphics::watch(&canvas, &self.graphics.gpu), page::keep_shortcuts(&canvas)];
        // A size would overrule the page's style.
        attributes.inner_size = None;
        let window = window::create(attributes.with_canvas(Some(canvas)), event_loop)?;
        let surface = Surface::new(window.clone(), self.graphics)?;
        let mut game = GameLoop::new(game, GameWindow::new(window, surface), each_frame)?;
        let hand_over = HandOver::begin(game.runtime_mut());
        game.start(self.first_scene)?;
        game.window().request_redraw();
        Ok(Running { game, hand_over, last_frame: None, pacing: Pacing::default(), _listeners })
    }
}

impl Running {
    fn handle_window_event(&mut self, event: &WindowEvent) -> Result<(), Error> {
        self.game.handle_window_event(event);
        match event {
            WindowEvent::RedrawRequested => return self.frame(),
            WindowEvent::Occluded(_) => self.last_frame = None,
            _ => {}
        }
        Ok(())
    }

    fn frame(&mut self) -> Result<(), Error> {
        self.game.window().request_redraw();
        self.game.gather_input();
        let now = Instant::now();
        let elapsed = self.last_frame.replace(now).map_or(Duration::ZERO, |last| now - last);
        self.pacing.begin_frame(now);
        self.game.update(elapsed)?;
        let has_drawn = !self.game.window().is_hidden()
            && self.pacing.take_turn(self.game.runtime())
            && self.game.draw()?;
        self.hand_over.take_if(|it| it.is_over(self.game.runtime_mut(), elapsed) && has_drawn);
        Ok(())
    }
}

impl Host {
    fn end(&mut self, result: Result<(), Error>, event_loop: &ActiveEventLoop) {
        *self = Self::Ended;
        result.unwrap_or_else(|error| page::show_error(&error));
        event_loop.exit();
    }
}

impl ApplicationHandler for Host {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        match std::mem::replace(self, Self::Ended) {
            Self::Starting(starting) => match starting.start(event_loop) {
                Ok(running) => *self = Self::Running(running.into()),
                Err(error) => self.end(Err(error), event_loop),
            },
            other => *self = other,
        }
    }

    fn window_event(&mut self, event_loop: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        let Self::Running(running) = self else { return };
        let result = running.handle_window_event(&event);
        if result.is_err() || running.game.runtime().wants_quit() {
            self.end(result, event_loop);
        }
    }

    fn device_event(&mut self, _: &ActiveEventLoop, _: DeviceId, event: DeviceEvent) {
        if let Self::Running(running) = self {
            running.game.handle_device_event(&event);
        }
    }
}
