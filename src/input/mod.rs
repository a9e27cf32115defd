//! Keys, pointer, gamepads, text and named actions, in no window library's terms.

mod bindings;
mod event;
#[cfg(feature = "window")]
mod host;
mod key;
mod pad;
mod state;

use std::cell::RefCell;

use glam::Vec2;

pub use bindings::{Bindings, BindingsError, UnknownControl};
pub use event::{Button, Control, Event};
#[cfg(feature = "window")]
pub(crate) use host::HostInput;
pub use key::Key;
pub use pad::{Pad, PadEvent, PadId};
pub(crate) use state::InputState;
use state::Press;

use crate::rect::Rect;

/// The player's input during one step, as one scene sees it.
///
/// Each press shows in exactly one step, however frames and steps line up, unless the stack changes
/// first. While a load [covers](crate::SceneContext::is_covered) the scene, it sees only releases
/// and where the pointer is.
#[derive(Clone, Copy)]
pub struct Input<'a> {
    pub(crate) state: &'a RefCell<InputState>,
    pub(crate) game_bindings: &'a RefCell<Bindings>,
    pub(crate) own_bindings: &'a RefCell<Bindings>,
    pub(crate) muted: bool,
    /// The only gamepad that counts.
    pub(crate) pad: Option<PadId>,
}

impl Input<'_> {
    /// Whether a key, button or action went down in this step.
    pub fn pressed(&self, control: impl Into<Control>) -> bool {
        !self.muted && self.is_among(&control.into(), &self.state.borrow().pressed)
    }

    /// Whether it is down, or was for part of this step.
    pub fn held(&self, control: impl Into<Control>) -> bool {
        let (control, state) = (control.into(), self.state.borrow());
        !self.muted
            && (self.is_among(&control, &state.held) || self.is_among(&control, &state.pressed))
    }

    /// Whether it came up in this step. An action does when the last of its controls does.
    pub fn released(&self, control: impl Into<Control>) -> bool {
        let (control, state) = (control.into(), self.state.borrow());
        let still_held = state.held.iter().filter(|held| !state.released.contains(held));
        self.is_among(&control, &state.released) && !self.is_among(&control, still_held)
    }

    /// Whether anything at all went down in this step.
    pub fn any_pressed(&self) -> bool {
        !self.muted && self.state.borrow().pressed.iter().any(|press| self.sees(press))
    }

    /// How far down it is, from 0 to 1. A key or button that is [held](Self::held) gives 1, and a stick
    /// or trigger anything between. An action has the highest value among its controls.
    pub fn value(&self, control: impl Into<Control>) -> f32 {
        let (control, state) = (control.into(), self.state.borrow());
        let values =
            state.values().filter(|(press, _)| !self.muted && self.is_among(&control, [press]));
        values.map(|(_, value)| value).fold(0.0, f32::max)
    }

    /// The [value](Self::value) of `positive` less that of `negative`, from -1 to 1.
    pub fn axis(&self, negative: impl Into<Control>, positive: impl Into<Control>) -> f32 {
        self.value(positive) - self.value(negative)
    }

    /// What was typed in this step.
    pub fn text(&self) -> String {
        if self.muted { String::new() } else { self.state.borrow().text.clone() }
    }

    /// How far the wheel turned in this step, in lines.
    pub fn wheel(&self) -> Vec2 {
        if self.muted { Vec2::ZERO } else { self.state.borrow().wheel }
    }

    /// How far the mouse moved in this step, in its own units, also while the cursor is
    /// [grabbed](crate::CursorMode::Grabbed).
    pub fn motion(&self) -> Vec2 {
        if self.muted { Vec2::ZERO } else { self.state.borrow().motion }
    }

    /// The gamepads that are connected.
    pub fn pads(&self) -> Vec<PadId> {
        self.state.borrow().pads.ids().collect()
    }

    /// The same input, but only this gamepad presses anything: for a game of several players.
    pub fn pad(&self, id: PadId) -> Self {
        Self { pad: Some(id), ..*self }
    }

    /// Sets how far a stick or trigger moves before it counts, for the whole game. It is kept between
    /// 0 and 0.9, and the default is 0.15. Values still reach from 0 to 1.
    pub fn set_dead_zone(&self, dead_zone: f32) {
        self.state.borrow_mut().set_dead_zone(dead_zone);
    }

    /// Where the pointer is, in logical pixels from the top left.
    pub fn pointer(&self) -> Vec2 {
        let state = self.state.borrow();
        state.pointer / state.scale
    }

    /// Where the pointer is for a scene that draws with [`Canvas::fit`](crate::Canvas::fit).
    pub fn pointer_in(&self, virtual_size: Vec2) -> Vec2 {
        let state = self.state.borrow();
        let area = Rect::of_size(state.size.as_vec2()).fit(virtual_size);
        (state.pointer - area.min) / area.size * virtual_size
    }

    /// Makes each of `controls` press `action` for this scene, until it exits.
    pub fn bind(&self, action: &str, controls: impl IntoIterator<Item = impl Into<Control>>) {
        let controls: Vec<_> = controls.into_iter().map(Into::into).collect();
        self.own_bindings.borrow_mut().bind(action, controls);
    }

    /// Replaces the game-wide controls of `action`, as an options menu does.
    pub fn rebind(&self, action: &str, controls: impl IntoIterator<Item = impl Into<Control>>) {
        let controls: Vec<_> = controls.into_iter().map(Into::into).collect();
        self.game_bindings.borrow_mut().rebind(action, controls);
    }

    /// A copy of the game-wide bindings, to list or to save.
    pub fn bindings(&self) -> Bindings {
        self.game_bindings.borrow().clone()
    }

    /// [Rebinds](Self::rebind) each action that `bindings` has. The others keep their controls, so a
    /// file that an older version of the game saved still works. An action's letter case may differ,
    /// and one that the game hasn't bound is added, with a warning.
    pub fn rebind_all(&self, bindings: &Bindings) {
        self.game_bindings.borrow_mut().rebind_all(bindings);
    }

    fn sees(&self, (_, pad): &Press) -> bool {
        self.pad.is_none() || self.pad == *pad
    }

    fn is_among<'a>(&self, wanted: &Control, presses: impl IntoIterator<Item = &'a Press>) -> bool {
        presses.into_iter().filter(|press| self.sees(press)).any(|(control, _)| {
            control == wanted
                || self.game_bindings.borrow().links(wanted, control)
                || self.own_bindings.borrow().links(wanted, control)
        })
    }
}
