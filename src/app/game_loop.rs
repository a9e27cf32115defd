//! A game in its window, and the steps of its frame. When a frame happens is up to the platform.

use std::time::Duration;

use winit::event::{DeviceEvent, WindowEvent};

use super::events::is_quit_shortcut;
use super::window::GameWindow;
use crate::{Error, Event, Game, Runtime, Target};

pub(super) struct GameLoop {
    // Dropped first, so that scenes exit while their window is there.
    runtime: Runtime,
    window: GameWindow,
    #[cfg(feature = "gamepad")]
    gamepads: crate::Gamepads,
    each_frame: Box<dyn FnMut(&mut Runtime)>,
}

impl GameLoop {
    pub fn new(
        game: Game,
        mut window: GameWindow,
        each_frame: Box<dyn FnMut(&mut Runtime)>,
    ) -> Result<Self, Error> {
        Ok(Self {
            runtime: window.start(game)?,
            window,
            #[cfg(feature = "gamepad")]
            gamepads: crate::Gamepads::open(),
            each_frame,
        })
    }

    pub fn start(&mut self, first_scene: Option<Target>) -> Result<(), Error> {
        first_scene.and_then(|scene| self.runtime.scenes().load(scene).result()).transpose()?;
        self.runtime.update(Duration::ZERO)
    }

    pub fn runtime(&self) -> &Runtime {
        &self.runtime
    }

    #[cfg(target_family = "wasm")]
    pub fn runtime_mut(&mut self) -> &mut Runtime {
        &mut self.runtime
    }

    pub fn window(&self) -> &GameWindow {
        &self.window
    }

    pub fn handle_window_event(&mut self, event: &WindowEvent) {
        self.runtime.handle_window_event(event);
        match event {
            WindowEvent::Destroyed => self.runtime.quit(),
            WindowEvent::Occluded(is_occluded) => self.window.set_occluded(*is_occluded),
            WindowEvent::Resized(_) => self.window.report_fullscreen(&mut self.runtime),
            _ => {}
        }
        if *event == WindowEvent::CloseRequested
            || is_quit_shortcut(event, self.runtime.host_input())
        {
            self.runtime.handle_event(Event::CloseRequested);
        }
    }

    pub fn handle_device_event(&mut self, event: &DeviceEvent) {
        self.runtime.handle_device_event(event);
    }

    /// What doesn't come as an event.
    pub fn gather_input(&mut self) {
        #[cfg(feature = "gamepad")]
        self.gamepads.poll(&mut self.runtime);
        (self.each_frame)(&mut self.runtime);
    }

    pub fn update(&mut self, elapsed: Duration) -> Result<(), Error> {
        self.runtime.update(elapsed)?;
        self.window.apply_requests(&mut self.runtime);
        Ok(())
    }

    /// Returns whether it drew.
    pub fn draw(&mut self) -> Result<bool, Error> {
        self.window.draw(&mut self.runtime)
    }
}
