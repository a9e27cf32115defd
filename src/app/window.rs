//! The window, and the game's requests to it.

use std::sync::Arc;

use glam::uvec2;
use winit::dpi::{LogicalPosition, LogicalSize};
use winit::error::ExternalError;
use winit::event_loop::ActiveEventLoop;
use winit::window::{CursorGrabMode, Fullscreen, Window, WindowAttributes};

use super::surface::Surface;
use crate::{CursorMode, Error, Event, Game, Runtime, WindowRequest};

pub(super) struct GameWindow {
    surface: Surface,
    is_occluded: bool,
    /// What the game was last told.
    is_fullscreen: bool,
    window: Arc<Window>,
}

impl Runtime {
    /// Carries out `request` on a winit window, for a host that has its own loop.
    /// [`Vsync`](WindowRequest::Vsync) is left to the host, which has the surface.
    pub fn apply_window_request(&mut self, request: &WindowRequest, window: &Window) {
        match request {
            WindowRequest::Fullscreen(is_on) => {
                window.set_fullscreen(is_on.then_some(Fullscreen::Borderless(None)));
            }
            // A canvas follows its element.
            WindowRequest::Size(_) if cfg!(target_family = "wasm") => {}
            WindowRequest::Size(size) => {
                // Wayland answers at once, and sends no event.
                if let Some(size) = window.request_inner_size(LogicalSize::new(size.x, size.y)) {
                    self.handle_event(Event::Resized(uvec2(size.width, size.height)));
                }
            }
            // winit panics on a zero byte under X11.
            WindowRequest::Title(title) => window.set_title(&title.replace('\0', "")),
            WindowRequest::Cursor(mode) => self.apply_cursor(*mode, window),
            WindowRequest::Ime(field) => {
                window.set_ime_allowed(field.is_some());
                if let Some(field) = field {
                    let corner = LogicalPosition::new(field.min.x, field.min.y);
                    window
                        .set_ime_cursor_area(corner, LogicalSize::new(field.size.x, field.size.y));
                }
            }
            WindowRequest::Vsync(_) => {}
        }
    }

    fn apply_cursor(&mut self, mode: CursorMode, window: &Window) {
        window.set_cursor_visible(mode == CursorMode::Free);
        let grab = |mode| window.set_cursor_grab(mode).map(|()| mode);
        let result = match mode {
            // X11 can only confine it, and macOS can only lock it.
            CursorMode::Grabbed => {
                grab(CursorGrabMode::Locked).or_else(|_| grab(CursorGrabMode::Confined))
            }
            CursorMode::Free | CursorMode::Hidden => grab(CursorGrabMode::None),
        };
        // X11 reports each motion both to the grab and to winit's listener on the root window.
        let is_x11_grab = cfg!(unix) && matches!(result, Ok(CursorGrabMode::Confined));
        self.host_input().set_motion_doubled(is_x11_grab);
        match result {
            Ok(_) => {}
            // The window isn't shown yet, or the window manager has the cursor for a click.
            Err(ExternalError::Os(_)) if mode == CursorMode::Grabbed => {
                self.window().0.borrow_mut().renew_grab();
            }
            Err(error) => log::debug!("the cursor was not grabbed or let go: {error}"),
        }
    }
}

pub(super) fn create(
    attributes: WindowAttributes,
    event_loop: &ActiveEventLoop,
) -> Result<Arc<Window>, Error> {
    let window = event_loop.create_window(attributes);
    window.map(Arc::new).map_err(|error| Error::Window(error.to_string()))
}

impl GameWindow {
    pub fn new(window: Arc<Window>, surface: Surface) -> Self {
        Self { surface, is_occluded: false, is_fullscreen: false, window }
    }

    pub fn start(&mut self, game: Game) -> Result<Runtime, Error> {
        let mut runtime = Runtime::new(game, self.surface.gpu().clone(), self.surface.format())?;
        let size = self.window.inner_size();
        runtime.handle_event(Event::Resized(uvec2(size.width, size.height)));
        runtime.handle_event(Event::ScaleChanged(self.window.scale_factor() as f32));
        self.report_fullscreen(&mut runtime);
        Ok(runtime)
    }

    pub fn apply_requests(&mut self, runtime: &mut Runtime) {
        for request in runtime.take_window_requests() {
            match request {
                WindowRequest::Vsync(vsync) => self.surface.set_vsync(vsync),
                request => runtime.apply_window_request(&request, &self.window),
            }
        }
    }

    /// winit has no event for this, and the player can switch it from the system's side too.
    pub fn report_fullscreen(&mut self, runtime: &mut Runtime) {
        let is_fullscreen = self.window.fullscreen().is_some();
        if std::mem::replace(&mut self.is_fullscreen, is_fullscreen) != is_fullscreen {
            runtime.handle_event(Event::Fullscreen(is_fullscreen));
        }
    }

    pub fn set_occluded(&mut self, is_occluded: bool) {
        self.is_occluded = is_occluded;
    }

    #[cfg(not(target_family = "wasm"))]
    pub fn has_focus(&self) -> bool {
        self.window.has_focus()
    }

    pub fn is_hidden(&self) -> bool {
        let size = self.window.inner_size();
        self.is_occluded
            || size.width == 0
            || size.height == 0
            || self.window.is_minimized() == Some(true)
    }

    pub fn request_redraw(&self) {
        self.window.request_redraw();
    }

    /// Returns whether it drew.
    pub fn draw(&mut self, runtime: &mut Runtime) -> Result<bool, Error> {
        self.surface.draw(runtime)
    }
}
