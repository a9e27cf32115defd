//! The controls as one step sees them.

use std::collections::VecDeque;

use glam::{UVec2, Vec2};

use super::pad::{Change, Pads};
use super::{Control, Event, PadId};

/// A control, and the gamepad that it is on. Two pads can hold the same button.
pub(super) type Press = (Control, Option<PadId>);

pub(crate) struct InputState {
    /// Events wait here for a step, so a frame without one loses nothing.
    queue: VecDeque<(Event, Option<PadId>)>,
    pub(super) held: Vec<Press>,
    pub(super) pressed: Vec<Press>,
    pub(super) released: Vec<Press>,
    pub(super) text: String,
    pub(super) wheel: Vec2,
    pub(super) motion: Vec2,
    pub(super) pointer: Vec2,
    pub(super) pads: Pads,
    pub size: UVec2,
    pub scale: f32,
    pub has_focus: bool,
}

impl InputState {
    pub fn new(size: UVec2) -> Self {
        Self {
            queue: VecDeque::new(),
            held: Vec::new(),
            pressed: Vec::new(),
            released: Vec::new(),
            text: String::new(),
            wheel: Vec2::ZERO,
            motion: Vec2::ZERO,
            pointer: Vec2::ZERO,
            pads: Pads::new(),
            size,
            scale: 1.0,
            has_focus: true,
        }
    }

    pub fn push(&mut self, event: Event) {
        // Drawing needs these at once, and may come before the next step.
        match event {
            Event::Resized(size) if size.min_element() > 0 => self.size = size,
            Event::ScaleChanged(scale) if scale.is_finite() && scale > 0.0 => self.scale = scale,
            _ => {}
        }
        let changes = match &event {
            Event::Pad(id, event) => self.pads.apply(*id, event),
            Event::Focus(has_focus) => self.pads.set_ignored(!has_focus),
            _ => Vec::new(),
        };
        self.queue.push_back((event, None));
        self.push_changes(changes);
    }

    pub(super) fn set_dead_zone(&mut self, dead_zone: f32) {
        let changes = self.pads.set_dead_zone(dead_zone);
        self.push_changes(changes);
    }

    pub fn logical_size(&self) -> Vec2 {
        self.size.as_vec2() / self.scale
    }

    /// Takes in the waiting events and returns them. A second press of one control is left for the
    /// next step, so that both count.
    pub fn begin_step(&mut self) -> Vec<Event> {
        self.forget_presses();
        self.released.clear();
        let mut events = Vec::new();
        while let Some((event, pad)) = self.queue.pop_front() {
            if let Event::Pressed(control) = &event
                && let press = (control.clone(), pad)
                && self.pressed.contains(&press)
                && !self.held.contains(&press)
            {
                self.queue.push_front((event, pad));
                break;
            }
            self.apply(&event, pad);
            events.push(event);
        }
        events
    }

    pub fn forget_presses(&mut self) {
        self.pressed.clear();
        self.text.clear();
        (self.wheel, self.motion) = (Vec2::ZERO, Vec2::ZERO);
    }

    /// Each control that is not at rest, and how far down it is. A pad's button that has come up
    /// again within this step counts as fully down, as a key does.
    pub(super) fn values(&self) -> impl Iterator<Item = (Press, f32)> {
        let analog =
            self.pads.values().map(|(id, control, value)| ((control.into(), Some(id)), value));
        let held = self.held.iter().filter(|(_, pad)| pad.is_none());
        let tapped = self.pressed.iter().filter(|press| !self.held.contains(press));
        analog.chain(held.chain(tapped).map(|press| (press.clone(), 1.0)))
    }

    fn push_changes(&mut self, changes: Vec<Change>) {
        self.queue.extend(changes.into_iter().map(|Change { pad, control, is_down }| {
            let event = if is_down { Event::Pressed } else { Event::Released };
            (event(control.into()), Some(pad))
        }));
    }

    fn apply(&mut self, event: &Event, pad: Option<PadId>) {
        match event {
            Event::Pressed(control) => {
                let press = (control.clone(), pad);
                if !self.held.contains(&press) {
                    self.held.push(press.clone());
                    self.pressed.push(press);
                }
            }
            Event::Released(control) => {
                let is_meant = |held: &mut Press| (&held.0, held.1) == (control, pad);
                self.released.extend(self.held.extract_if(.., is_meant));
            }
            Event::PointerMoved(to) => self.pointer = *to,
            Event::Motion(by) if self.has_focus => self.motion += *by,
            Event::Wheel(by) => self.wheel += *by,
            Event::Text(text) => self.text.push_str(text),
            Event::Focus(has_focus) => {
                self.has_focus = *has_focus;
                if !has_focus {
                    self.released.append(&mut self.held);
                }
            }
            _ => {}
        }
    }
}
