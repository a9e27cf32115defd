//! The controls as one step sees them.

use std::collections::VecDeque;

use glam::{UVec2, Vec2};

use super::{Control, Event};

pub(crate) struct InputState {
    /// Events wait here for a step, so a frame without one loses nothing.
    queue: VecDeque<Event>,
    pub(super) held: Vec<Control>,
    pub(super) pressed: Vec<Control>,
    pub(super) released: Vec<Control>,
    pub(super) text: String,
    pub(super) wheel: Vec2,
    pub(super) pointer: Vec2,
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
            pointer: Vec2::ZERO,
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
        self.queue.push_back(event);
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
        while let Some(event) = self.queue.pop_front() {
            if let Event::Pressed(control) = &event
                && self.pressed.contains(control)
                && !self.held.contains(control)
            {
                self.queue.push_front(event);
                break;
            }
            self.apply(&event);
            events.push(event);
        }
        events
    }

    pub fn forget_presses(&mut self) {
        self.pressed.clear();
        self.text.clear();
        self.wheel = Vec2::ZERO;
    }

    fn apply(&mut self, event: &Event) {
        match event {
            Event::Pressed(control) if !self.held.contains(control) => {
                self.held.push(control.clone());
                self.pressed.push(control.clone());
            }
            Event::Released(control) => {
                self.released.extend(self.held.extract_if(.., |held| held == control));
            }
            Event::PointerMoved(to) => self.pointer = *to,
            Event::Wheel(by) => self.wheel += *by,
            Event::Text(text) => self.text.push_str(text),
            Event::Focus(has_focus) => {
                self.has_focus = *has_focus;
                if !has_focus {
                    self.released.append(&mut self.held);
                }
            }
            Event::Pressed(_) | Event::Resized(_) | Event::ScaleChanged(_) => {}
        }
    }
}
