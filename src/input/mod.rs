//! Keys, pointer, text and named actions, in no window library's terms.

mod event;
mod key;
mod state;

use std::cell::RefCell;

use glam::Vec2;

pub use event::{Button, Control, Event};
pub use key::Key;
pub(crate) use state::InputState;

use crate::rect::Rect;

/// Which controls press which actions.
#[derive(Default)]
pub(crate) struct Bindings(Vec<(Control, Control)>);

impl Bindings {
    pub fn bind(&mut self, action: String, control: Control) {
        self.0.push((action.into(), control));
    }

    pub fn unbind(&mut self, action: &str) {
        self.0.retain(|(bound, _)| !matches!(bound, Control::Action(name) if name == action));
    }

    fn links(&self, action: &Control, control: &Control) -> bool {
        self.0.iter().any(|(a, c)| a == action && c == control)
    }
}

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
        !self.muted && !self.state.borrow().pressed.is_empty()
    }

    /// -1 while `negative` is held, 1 while `positive` is, and 0 for both or neither.
    pub fn axis(&self, negative: impl Into<Control>, positive: impl Into<Control>) -> f32 {
        f32::from(self.held(positive)) - f32::from(self.held(negative))
    }

    /// What was typed in this step.
    pub fn text(&self) -> String {
        if self.muted { String::new() } else { self.state.borrow().text.clone() }
    }

    /// How far the wheel turned in this step, in lines.
    pub fn wheel(&self) -> Vec2 {
        if self.muted { Vec2::ZERO } else { self.state.borrow().wheel }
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
        for control in controls.into_iter().map(Into::into) {
            self.own_bindings.borrow_mut().bind(action.into(), control);
        }
    }

    /// Replaces the game-wide controls of `action`, as an options menu does.
    pub fn rebind(&self, action: &str, controls: impl IntoIterator<Item = impl Into<Control>>) {
        let controls: Vec<_> = controls.into_iter().map(Into::into).collect();
        let mut bindings = self.game_bindings.borrow_mut();
        bindings.unbind(action);
        controls.into_iter().for_each(|control| bindings.bind(action.to_owned(), control));
    }

    fn is_among<'a>(
        &self,
        wanted: &Control,
        controls: impl IntoIterator<Item = &'a Control>,
    ) -> bool {
        controls.into_iter().any(|control| {
            control == wanted
                || self.game_bindings.borrow().links(wanted, control)
                || self.own_bindings.borrow().links(wanted, control)
        })
    }
}
