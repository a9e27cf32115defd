//! What has to be remembered between a window's events to translate them.

#[derive(Default)]
pub(crate) struct HostInput {
    /// The first finger on the screen, which is the pointer.
    finger: Option<u64>,
    is_shortcut: bool,
    is_logo_down: bool,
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

    /// Whether a key now makes a shortcut instead of text.
    pub fn is_shortcut(&self) -> bool {
        self.is_shortcut
    }

    /// Whether Command, or the Windows key, is down.
    pub fn is_logo_down(&self) -> bool {
        self.is_logo_down
    }
}
