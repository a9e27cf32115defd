//! What a game asks of its window, in no window library's terms.

use std::cell::RefCell;
use std::mem::discriminant;

use glam::{UVec2, uvec2};

use crate::rect::Rect;

/// X11 keeps a side in 16 bits of physical pixels, so a larger one would wrap around.
const LONGEST_SIDE: u32 = 8192;

/// Changes the window. The host does so after the frame's update, as far as the system allows.
/// A change outlasts the scene that asked for it.
#[derive(Clone, Copy)]
pub struct WindowControl<'a>(pub(crate) &'a RefCell<WindowState>);

/// What the mouse's cursor does over the window.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum CursorMode {
    /// It is shown, and can leave.
    #[default]
    Free,
    /// It is hidden, and can leave.
    Hidden,
    /// It is hidden and can't leave, for looking around with [`Input::motion`](crate::Input::motion).
    /// It is let go while the window lacks the focus.
    Grabbed,
}

/// A change for the host to make. See
/// [`Runtime::take_window_requests`](crate::Runtime::take_window_requests).
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum WindowRequest {
    /// Cover the monitor, with no border, or go back to a window.
    Fullscreen(bool),
    /// Take this size, in logical pixels.
    Size(UVec2),
    /// Take this title.
    Title(String),
    /// Wait for the display when presenting, or don't.
    Vsync(bool),
    /// Show, hide or grab the cursor.
    Cursor(CursorMode),
    /// Allow an input method for the text field at this place, in logical pixels, or allow none.
    Ime(Option<Rect>),
}

pub(crate) struct WindowState {
    /// The last of each kind, so they don't pile up under a host that takes none.
    requests: Vec<WindowRequest>,
    is_fullscreen: bool,
    /// A window ignores sizes while it covers the monitor.
    size_after_fullscreen: Option<UVec2>,
    has_vsync: bool,
    has_focus: bool,
    cursor: CursorMode,
    is_close_refused: bool,
}

impl WindowControl<'_> {
    /// Covers the monitor that the window is on, without changing its resolution, or goes back.
    pub fn set_fullscreen(&self, fullscreen: bool) {
        let mut state = self.0.borrow_mut();
        state.request(WindowRequest::Fullscreen(fullscreen));
        state.note_fullscreen(fullscreen);
    }

    /// What was last asked for, or what the host has [reported](crate::Event::Fullscreen) since.
    pub fn is_fullscreen(&self) -> bool {
        self.0.borrow().is_fullscreen
    }

    /// Asks for a size, in logical pixels from 1 to 8192. In fullscreen, it waits until that ends.
    /// [`size`](crate::SceneContext::size) tells what came of it.
    pub fn set_size(&self, width: u32, height: u32) {
        let size = uvec2(width, height).clamp(UVec2::ONE, UVec2::splat(LONGEST_SIDE));
        self.0.borrow_mut().request_size(size);
    }

    /// Sets the title.
    pub fn set_title(&self, title: impl Into<String>) {
        let title = title.into();
        self.0.borrow_mut().request(WindowRequest::Title(title));
    }

    /// Whether frames wait for the display. The default is yes.
    pub fn set_vsync(&self, vsync: bool) {
        let mut state = self.0.borrow_mut();
        state.has_vsync = vsync;
        state.request(WindowRequest::Vsync(vsync));
    }

    /// What was last asked for.
    pub fn has_vsync(&self) -> bool {
        self.0.borrow().has_vsync
    }

    /// Shows, hides or grabs the cursor.
    pub fn set_cursor(&self, mode: CursorMode) {
        let mut state = self.0.borrow_mut();
        state.cursor = mode;
        state.request_cursor();
    }

    /// What was last asked for.
    pub fn cursor(&self) -> CursorMode {
        self.0.borrow().cursor
    }

    /// Allows an input method, such as one for Japanese, and puts its list beside `field`, in logical
    /// pixels. It swallows keys, so turn it off again with `None`, which is the default. Plain
    /// [text](crate::Input::text) arrives either way.
    pub fn set_ime(&self, field: Option<Rect>) {
        self.0.borrow_mut().request(WindowRequest::Ime(field));
    }

    /// Keeps the game running, when called while a scene handles
    /// [`Event::CloseRequested`](crate::Event::CloseRequested).
    pub fn refuse_close(&self) {
        self.0.borrow_mut().is_close_refused = true;
    }
}

impl WindowState {
    pub fn new() -> Self {
        Self {
            requests: Vec::new(),
            is_fullscreen: false,
            size_after_fullscreen: None,
            has_vsync: true,
            has_focus: true,
            cursor: CursorMode::Free,
            is_close_refused: false,
        }
    }

    pub fn take_requests(&mut self) -> Vec<WindowRequest> {
        std::mem::take(&mut self.requests)
    }

    /// Whether a close was refused since the last call.
    pub fn take_close_refusal(&mut self) -> bool {
        std::mem::take(&mut self.is_close_refused)
    }

    pub fn note_fullscreen(&mut self, is_fullscreen: bool) {
        self.is_fullscreen = is_fullscreen;
        if let Some(size) = self.size_after_fullscreen.take() {
            self.request_size(size);
        }
    }

    pub fn note_focus(&mut self, has_focus: bool) {
        self.has_focus = has_focus;
        self.renew_grab();
    }

    /// Asks for the cursor again, if the game wants it grabbed.
    pub fn renew_grab(&mut self) {
        if self.cursor == CursorMode::Grabbed {
            self.request_cursor();
        }
    }

    fn request_size(&mut self, size: UVec2) {
        if self.is_fullscreen {
            self.size_after_fullscreen = Some(size);
        } else {
            self.request(WindowRequest::Size(size));
        }
    }

    /// X11 would keep the cursor trapped while the player is in another window.
    fn request_cursor(&mut self) {
        let must_let_go = self.cursor == CursorMode::Grabbed && !self.has_focus;
        self.request(WindowRequest::Cursor(if must_let_go {
            CursorMode::Free
        } else {
            self.cursor
        }));
    }

    fn request(&mut self, request: WindowRequest) {
        self.requests.retain(|earlier| discriminant(earlier) != discriminant(&request));
        self.requests.push(request);
    }
}
