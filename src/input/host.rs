//! What has to be remembered between a window's events to translate them.

use glam::Vec2;

#[derive(Default)]
pub(crate) struct HostInput {
    /// The first finger on the screen, which is the pointer.
    finger: Option<u64>,
    is_shortcut: bool,
    is_logo_down: bool,
    is_motion_doubled: bool,
    /// The motion whose copy is still to come.
    first_of_pair: Option<Vec2>,
}

impl HostInput {
    pub fn begin_touch(&mut self, finger: u64) {
        self.finger.get_or_insert(finger);
    }

    pub fn end_touch(&mut self) {
        self.finger = None;
    }

    pub fn is_pointer(&self, finger: u64) -> bool {
        self.finger == Some(finger)
    }

    pub fn set_modifiers(&mut self, control: bool, alt: bool, logo: bool) {
        // On Windows, Ctrl with Alt stands in for AltGr. On macOS, Option types letters.
        let types = match (control, alt) {
            (false, false) => true,
            (true, false) => false,
            (false, true) => cfg!(target_os = "macos"),
            (true, true) => cfg!(windows),
        };
        self.is_shortcut = logo || !types;
        self.is_logo_down = logo;
    }

    /// Whether the system now reports each of the mouse's motions twice.
    pub fn set_motion_doubled(&mut self, is_doubled: bool) {
        self.is_motion_doubled = is_doubled;
    }

    /// Returns `motion`, unless it is the second of such a pair.
    pub fn filter_motion(&mut self, motion: Vec2) -> Option<Vec2> {
        if self.first_of_pair.take() == Some(motion) {
            return None;
        }
        self.first_of_pair = self.is_motion_doubled.then_some(motion);
        Some(motion)
    }

    /// Whether a key now makes a shortcut instead of text.
    pub fn is_shortcut(&self) -> bool {
        self.is_shortcut
    }

    /// Whether Command, or the Windows key, is down.
    pub fn is_logo_down(&self) -> bool {
        self.is_logo_down
    }
}
