//! Gamepads: their controls, and how raw positions become values and presses.

use std::collections::BTreeMap;

const DEFAULT_DEAD_ZONE: f32 = 0.15;
/// The gap between these keeps a trembling stick from pressing again and again.
const PRESS_AT: f32 = 0.5;
const RELEASE_BELOW: f32 = 0.35;

macro_rules! pad_controls {
    ($($name:ident $about:literal,)*) => {
        /// A gamepad's button or trigger, or one direction of a stick, by its place on the pad.
        /// Each has a [value](crate::Input::value) from 0 to 1, and is pressed from half way.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Pad {
            $(#[doc = $about] $name,)*
        }

        impl Pad {
            pub(super) const ALL: &[Self] = &[$(Self::$name),*];
        }
    };
}

pad_controls! {
    South "The lower face button: A on an Xbox pad, the cross on a PlayStation's.",
    East "The right face button.",
    West "The left face button.",
    North "The upper face button.",
    LeftBumper "The left shoulder button.",
    RightBumper "The right shoulder button.",
    LeftTrigger "The left trigger.",
    RightTrigger "The right trigger.",
    Select "The left one of the middle buttons.",
    Start "The right one of the middle buttons.",
    Home "The button with the maker's logo.",
    Up "Up on the direction pad.",
    Down "Down on the direction pad.",
    Left "Left on the direction pad.",
    Right "Right on the direction pad.",
    LeftStick "The left stick, pushed in.",
    LeftStickUp "The left stick, away from the player.",
    LeftStickDown "The left stick, towards the player.",
    LeftStickLeft "The left stick, to the left.",
    LeftStickRight "The left stick, to the right.",
    RightStick "The right stick, pushed in.",
    RightStickUp "The right stick, away from the player.",
    RightStickDown "The right stick, towards the player.",
    RightStickLeft "The right stick, to the left.",
    RightStickRight "The right stick, to the right.",
}

/// Each stick's left, right, down and up.
const STICKS: [[Pad; 4]; 2] = [
    [Pad::LeftStickLeft, Pad::LeftStickRight, Pad::LeftStickDown, Pad::LeftStickUp],
    [Pad::RightStickLeft, Pad::RightStickRight, Pad::RightStickDown, Pad::RightStickUp],
];

/// Tells one gamepad from another. The host chooses the number.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PadId(pub usize);

/// What happened to a gamepad. The runtime follows it with the [`Pressed`](crate::Event::Pressed)
/// and [`Released`](crate::Event::Released) events that it causes.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum PadEvent {
    /// It was plugged in, or was there at the start. This is its name.
    Connected(String),
    /// It is gone, which releases its controls.
    Disconnected,
    /// A control is now this far down, from 0 to 1, before the dead zone.
    Moved(Pad, f32),
}

/// The connected pads.
pub(super) struct Pads {
    pads: BTreeMap<PadId, PadState>,
    dead_zone: f32,
    /// Unlike keys, pads also reach a window that lacks the focus.
    is_ignored: bool,
}

#[derive(Default)]
struct PadState {
    raw: [f32; Pad::ALL.len()],
    is_down: [bool; Pad::ALL.len()],
}

/// A control went down, or came up.
pub(super) struct Change {
    pub pad: PadId,
    pub control: Pad,
    pub is_down: bool,
}

impl Pads {
    pub fn new() -> Self {
        Self { pads: BTreeMap::new(), dead_zone: DEFAULT_DEAD_ZONE, is_ignored: false }
    }

    pub fn ids(&self) -> impl Iterator<Item = PadId> {
        self.pads.keys().copied()
    }

    pub fn set_dead_zone(&mut self, dead_zone: f32) -> Vec<Change> {
        self.dead_zone = if dead_zone > 0.0 { dead_zone.min(0.9) } else { 0.0 };
        self.update_presses()
    }

    pub fn set_ignored(&mut self, is_ignored: bool) -> Vec<Change> {
        // The button that brought the player back from another window was not meant for the game.
        if std::mem::replace(&mut self.is_ignored, is_ignored) && !is_ignored {
            let buttons =
                Pad::ALL.iter().filter(|control| !STICKS.as_flattened().contains(control));
            for &button in buttons {
                self.pads.values_mut().for_each(|pad| pad.raw[button as usize] = 0.0);
            }
        }
        self.update_presses()
    }

    pub fn apply(&mut self, id: PadId, event: &PadEvent) -> Vec<Change> {
        let pad = self.pads.entry(id).or_default();
        match *event {
            PadEvent::Connected(_) => {}
            PadEvent::Disconnected => pad.raw.fill(0.0),
            PadEvent::Moved(control, to) => {
                pad.raw[control as usize] = if to > 0.0 { to.min(1.0) } else { 0.0 }
            }
        }
        let changes = self.update_presses();
        if *event == PadEvent::Disconnected {
            self.pads.remove(&id);
        }
        changes
    }

    /// Every control that is outside the dead zone.
    pub fn values(&self) -> impl Iterator<Item = (PadId, Pad, f32)> {
        let pads = self.pads.iter().filter(|_| !self.is_ignored);
        let all = pads.flat_map(move |(&id, pad)| {
            Pad::ALL.iter().map(move |&control| (id, control, pad.value(control, self.dead_zone)))
        });
        all.filter(|(_, _, value)| *value > 0.0)
    }

    fn update_presses(&mut self) -> Vec<Change> {
        let mut changes = Vec::new();
        for (&id, pad) in &mut self.pads {
            for &control in Pad::ALL {
                let was_down = pad.is_down[control as usize];
                let threshold = if was_down { RELEASE_BELOW } else { PRESS_AT };
                let is_down = !self.is_ignored && pad.value(control, self.dead_zone) >= threshold;
                if is_down != was_down {
                    pad.is_down[control as usize] = is_down;
                    changes.push(Change { pad: id, control, is_down });
                }
            }
        }
        changes
    }
}

impl PadState {
    /// A stick's dead zone is round, so that it doesn't pull a slow push towards an axis.
    fn value(&self, control: Pad, dead_zone: f32) -> f32 {
        let raw = |control: Pad| self.raw[control as usize];
        let rescale = |length: f32| ((length - dead_zone) / (1.0 - dead_zone)).clamp(0.0, 1.0);
        let Some(&[left, right, down, up]) = STICKS.iter().find(|stick| stick.contains(&control))
        else {
            return rescale(raw(control));
        };
        let length = f32::hypot(raw(right) - raw(left), raw(up) - raw(down));
        if length > 0.0 { (raw(control) / length).min(1.0) * rescale(length) } else { 0.0 }
    }
}
