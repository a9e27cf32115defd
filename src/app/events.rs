//! From winit's events to the runtime's.

use glam::{uvec2, vec2};
use winit::dpi::PhysicalPosition;
use winit::event::{
    DeviceEvent, Ime, MouseButton, MouseScrollDelta, Touch, TouchPhase, WindowEvent,
};
use winit::keyboard::{KeyCode, PhysicalKey};

use crate::{Button, Control, Event, HostInput, Key, Runtime};

/// A touchpad's pixels to one line of a wheel.
const PIXELS_PER_LINE: f32 = 40.0;

impl Runtime {
    /// Passes on what a winit event means to the game, for a host that has its own winit loop.
    /// Such a host also sends [`Event::Resized`] and [`Event::ScaleChanged`] once at the start, and
    /// [`Event::CloseRequested`] if it wants the game to have a say.
    pub fn handle_window_event(&mut self, event: &WindowEvent) {
        let events = translate(event, self.host_input());
        events.into_iter().flatten().for_each(|event| self.handle_event(event));
    }

    /// Passes on the mouse's [motion](crate::Input::motion), for a host that has its own winit loop.
    pub fn handle_device_event(&mut self, event: &DeviceEvent) {
        if let DeviceEvent::MouseMotion { delta: (x, y) } = *event
            && let Some(motion) = self.host_input().filter_motion(vec2(x as f32, y as f32))
        {
            self.handle_event(Event::Motion(motion));
        }
    }
}

/// Whether `event` is Cmd+Q, on macOS.
pub(super) fn is_quit_shortcut(event: &WindowEvent, host: &HostInput) -> bool {
    let WindowEvent::KeyboardInput { event, is_synthetic: false, .. } = event else { return false };
    cfg!(target_os = "macos")
        && host.is_logo_down()
        && event.state.is_pressed()
        && !event.repeat
        && event.logical_key.to_text().is_some_and(|text| {
            // On a layout with no Latin letters, shortcuts go by the key's place.
            if text.is_ascii() {
                text.eq_ignore_ascii_case("q")
            } else {
                key(event.physical_key) == Key::Q
            }
        })
}

fn translate(event: &WindowEvent, host: &mut HostInput) -> [Option<Event>; 2] {
    let only = match event {
        // Synthetic events repeat keys that went down in another window.
        WindowEvent::KeyboardInput { event, is_synthetic: false, .. } => {
            let is_down = event.state.is_pressed();
            let text = event.text.iter().flat_map(|text| text.chars()).filter(|c| !c.is_control());
            let is_typed = |text: &String| is_down && !host.is_shortcut() && !text.is_empty();
            let text = Some(text.collect()).filter(is_typed);
            return [Some(change(key(event.physical_key), is_down)), text.map(Event::Text)];
        }
        WindowEvent::ModifiersChanged(modifiers) => {
            let state = modifiers.state();
            host.set_modifiers(state.control_key(), state.alt_key(), state.super_key());
            return [None, None];
        }
        WindowEvent::Touch(touch) => return translate_touch(touch, host),
        WindowEvent::MouseInput { state, button, .. } => match button {
            MouseButton::Left => change(Button::Left, state.is_pressed()),
            MouseButton::Right => change(Button::Right, state.is_pressed()),
            MouseButton::Middle => change(Button::Middle, state.is_pressed()),
            _ => return [None, None],
        },
        WindowEvent::MouseWheel { delta, .. } => Event::Wheel(match *delta {
            MouseScrollDelta::LineDelta(x, y) => vec2(x, y),
            MouseScrollDelta::PixelDelta(by) => vec2(by.x as f32, by.y as f32) / PIXELS_PER_LINE,
        }),
        WindowEvent::CursorMoved { position, .. } => pointer(*position),
        WindowEvent::Ime(Ime::Commit(text)) => Event::Text(text.clone()),
        WindowEvent::Ime(Ime::Preedit(text, _)) => Event::Composing(text.clone()),
        WindowEvent::Focused(has_focus) => {
            // The finger may be lifted over another window.
            if !has_focus {
                host.end_touch();
            }
            Event::Focus(*has_focus)
        }
        WindowEvent::Resized(size) => Event::Resized(uvec2(size.width, size.height)),
        WindowEvent::ScaleFactorChanged { scale_factor, .. } => {
            Event::ScaleChanged(*scale_factor as f32)
        }
        _ => return [None, None],
    };
    [Some(only), None]
}

fn translate_touch(touch: &Touch, host: &mut HostInput) -> [Option<Event>; 2] {
    if touch.phase == TouchPhase::Started {
        host.begin_touch(touch.id);
    }
    if !host.is_pointer(touch.id) {
        return [None, None];
    }
    let press = match touch.phase {
        TouchPhase::Started => Some(change(Button::Left, true)),
        TouchPhase::Moved => None,
        TouchPhase::Ended | TouchPhase::Cancelled => {
            host.end_touch();
            Some(change(Button::Left, false))
        }
    };
    [Some(pointer(touch.location)), press]
}

fn change(control: impl Into<Control>, is_down: bool) -> Event {
    if is_down { Event::Pressed(control.into()) } else { Event::Released(control.into()) }
}

fn pointer(position: PhysicalPosition<f64>) -> Event {
    Event::PointerMoved(vec2(position.x as f32, position.y as f32))
}

fn key(key: PhysicalKey) -> Key {
    macro_rules! match_key {
        (renamed { $($theirs:ident $ours:ident),* } same { $($name:ident)* }) => {
            match key {
                $(PhysicalKey::Code(KeyCode::$theirs) => Key::$ours,)*
                $(PhysicalKey::Code(KeyCode::$name) => Key::$name,)*
                _ => Key::Other,
            }
        };
    }
    match_key! {
        renamed {
            KeyA A, KeyB B, KeyC C, KeyD D, KeyE E, KeyF F, KeyG G, KeyH H, KeyI I, KeyJ J, KeyK K,
            KeyL L, KeyM M, KeyN N, KeyO O, KeyP P, KeyQ Q, KeyR R, KeyS S, KeyT T, KeyU U, KeyV V,
            KeyW W, KeyX X, KeyY Y, KeyZ Z,
            ArrowUp Up, ArrowDown Down, ArrowLeft Left, ArrowRight Right
        }
        same {
            Digit0 Digit1 Digit2 Digit3 Digit4 Digit5 Digit6 Digit7 Digit8 Digit9
            F1 F2 F3 F4 F5 F6 F7 F8 F9 F10 F11 F12
            Home End PageUp PageDown Insert Delete Space Enter Escape Tab Backspace CapsLock Pause
            ShiftLeft ShiftRight ControlLeft ControlRight AltLeft AltRight
            Backquote Minus Equal BracketLeft BracketRight Backslash Semicolon Quote Comma Period Slash
            Numpad0 Numpad1 Numpad2 Numpad3 Numpad4 Numpad5 Numpad6 Numpad7 Numpad8 Numpad9
            NumpadAdd NumpadSubtract NumpadMultiply NumpadDivide NumpadDecimal NumpadEnter
        }
    }
}
