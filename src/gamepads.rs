//! From gilrs's events to the runtime's.

#[cfg(test)]
mod test;

use gilrs::{Axis, Button, EventType, Gilrs, GilrsBuilder};

use crate::{Event, Pad, PadEvent, PadId, Runtime};

/// The system's gamepads, for a host that has its own loop. An `App` has them already.
pub struct Gamepads {
    gilrs: Option<Gilrs>,
    /// The pads that were there at the start, until they have been announced.
    first: Vec<Event>,
}

impl Gamepads {
    /// Looks for pads. Where the system can't, there are none, after one warning.
    pub fn open() -> Self {
        // gilrs's filters would add a dead zone of their own.
        let builder = GilrsBuilder::new().with_default_filters(false).with_force_feedback(false);
        let gilrs = builder.build().inspect_err(|error| log::warn!("no gamepads: {error}")).ok();
        let pads = gilrs.iter().flat_map(Gilrs::gamepads);
        let first =
            pads.flat_map(|(id, pad)| translate(id.into(), pad.name(), EventType::Connected));
        Self { first: first.collect(), gilrs }
    }

    /// Passes on what has happened since the last call. Call it before each update.
    pub fn poll(&mut self, runtime: &mut Runtime) {
        let Some(gilrs) = &mut self.gilrs else { return };
        self.first.drain(..).for_each(|event| runtime.handle_event(event));
        while let Some(gilrs::Event { id, event, .. }) = gilrs.next_event() {
            let events = translate(id.into(), gilrs.gamepad(id).name(), event);
            events.for_each(|event| runtime.handle_event(event));
        }
    }
}

fn translate(id: usize, name: &str, event: EventType) -> impl Iterator<Item = Event> + use<> {
    let events = match event {
        EventType::Connected => [Some(PadEvent::Connected(name.into())), None],
        EventType::Disconnected => [Some(PadEvent::Disconnected), None],
        // gilrs follows every press and release with one of these.
        EventType::ButtonChanged(changed, to, _) => {
            [button(changed).map(|control| PadEvent::Moved(control, to)), None]
        }
        EventType::AxisChanged(axis, to, _) => move_axis(axis, to),
        _ => [None, None],
    };
    events.into_iter().flatten().map(move |event| Event::Pad(PadId(id), event))
}

fn move_axis(axis: Axis, to: f32) -> [Option<PadEvent>; 2] {
    let [negative, positive] = match axis {
        Axis::LeftStickX => [Pad::LeftStickLeft, Pad::LeftStickRight],
        Axis::LeftStickY => [Pad::LeftStickDown, Pad::LeftStickUp],
        Axis::RightStickX => [Pad::RightStickLeft, Pad::RightStickRight],
        Axis::RightStickY => [Pad::RightStickDown, Pad::RightStickUp],
        Axis::DPadX => [Pad::Left, Pad::Right],
        Axis::DPadY => [Pad::Down, Pad::Up],
        // A pad with no known layout may have its triggers here, or its right stick.
        Axis::LeftZ | Axis::RightZ | Axis::Unknown => return [None, None],
    };
    // The direction that was left goes first, so that both are never down.
    let [left, taken] = if to < 0.0 { [positive, negative] } else { [negative, positive] };
    [Some(PadEvent::Moved(left, 0.0)), Some(PadEvent::Moved(taken, to.abs()))]
}

fn button(button: Button) -> Option<Pad> {
    Some(match button {
        Button::South => Pad::South,
        Button::East => Pad::East,
        Button::West => Pad::West,
        Button::North => Pad::North,
        Button::LeftTrigger => Pad::LeftBumper,
        Button::RightTrigger => Pad::RightBumper,
        Button::LeftTrigger2 => Pad::LeftTrigger,
        Button::RightTrigger2 => Pad::RightTrigger,
        Button::Select => Pad::Select,
        Button::Start => Pad::Start,
        Button::Mode => Pad::Home,
        Button::LeftThumb => Pad::LeftStick,
        Button::RightThumb => Pad::RightStick,
        Button::DPadUp => Pad::Up,
        Button::DPadDown => Pad::Down,
        Button::DPadLeft => Pad::Left,
        Button::DPadRight => Pad::Right,
        Button::C | Button::Z | Button::Unknown => return None,
    })
}
