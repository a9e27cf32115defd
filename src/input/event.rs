use std::borrow::Cow;

use glam::{UVec2, Vec2};

use super::{Key, Pad, PadEvent, PadId};

/// Something that the host tells the runtime. Scenes see each one in
/// [`Scene::event`](crate::Scene::event).
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Event {
    /// A control went down. A second one with no release between is a key repeating.
    Pressed(Control),
    /// A control came up.
    Released(Control),
    /// The pointer is here, in physical pixels from the top left.
    PointerMoved(Vec2),
    /// The wheel turned by this many lines. Positive y is away from the player.
    Wheel(Vec2),
    /// The player typed this.
    Text(String),
    /// The window gained or lost the focus. Losing it releases every control.
    Focus(bool),
    /// The picture has this size, in physical pixels.
    Resized(UVec2),
    /// The screen has this many physical pixels to a logical one.
    ScaleChanged(f32),
    /// The mouse moved by this much, in its own units, whether or not the cursor could follow.
    Motion(Vec2),
    /// An [input method](crate::WindowControl::set_ime) is composing this, for the game to show.
    /// It is empty when that is over.
    Composing(String),
    /// Something happened to a gamepad.
    Pad(PadId, PadEvent),
    /// The window began or ceased to cover the monitor.
    Fullscreen(bool),
    /// The player wants to close the window. The game quits, unless a scene
    /// [refuses](crate::WindowControl::refuse_close).
    CloseRequested,
    /// The graphics device is lost, and this is the last chance to save. The runtime sends it, just
    /// before [`update`](crate::Runtime::update) fails.
    DeviceLost,
}

/// Something that can be pressed. A [`Key`], a [`Button`], a [`Pad`] control and an action's name each
/// convert to it.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Control {
    /// On the keyboard.
    Key(Key),
    /// On the pointer.
    Button(Button),
    /// A named action. It follows the controls [bound](crate::Game::bind) to it, and a host can
    /// also press it directly.
    Action(Cow<'static, str>),
    /// On any gamepad.
    Pad(Pad),
}

/// A button of the pointer. The first finger on a touch screen counts as `Left`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Button {
    /// The primary one.
    Left,
    /// The secondary one.
    Right,
    /// The wheel.
    Middle,
}

impl From<Key> for Control {
    fn from(key: Key) -> Self {
        Self::Key(key)
    }
}

impl From<Button> for Control {
    fn from(button: Button) -> Self {
        Self::Button(button)
    }
}

impl From<Pad> for Control {
    fn from(control: Pad) -> Self {
        Self::Pad(control)
    }
}

impl From<&'static str> for Control {
    fn from(action: &'static str) -> Self {
        Self::Action(action.into())
    }
}

impl From<String> for Control {
    fn from(action: String) -> Self {
        Self::Action(action.into())
    }
}
