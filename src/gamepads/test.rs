//! No virtual pad can be made without the kernel's uinput, so these begin at gilrs's events.

use greenroom_loader::Memory;

use super::*;
use crate::{Context, Game, Gpu, Scene};

#[derive(Debug, Default, Clone, PartialEq)]
struct Seen {
    pads: Vec<PadId>,
    jumped: Vec<PadId>,
    walk: f32,
    look_up: f32,
    throttle: f32,
}

impl Scene for Seen {
    fn update(&mut self, cx: &mut Context<Self>) {
        let input = cx.input();
        *self = Self {
            pads: input.pads(),
            jumped: input.pads().into_iter().filter(|&id| input.pad(id).pressed("jump")).collect(),
            walk: input.axis("left", "right"),
            look_up: input.axis(Pad::RightStickDown, Pad::RightStickUp),
            throttle: input.value(Pad::RightTrigger),
        };
    }
}

fn start() -> Runtime {
    let game = Game::new(Memory::new())
        .scene("seen", |need| need.build(|_| Ok(Seen::default())))
        .bind("jump", [Pad::South])
        .bind("left", [Pad::LeftStickLeft, Pad::Left])
        .bind("right", [Pad::LeftStickRight, Pad::Right]);
    #[cfg(feature = "audio")]
    let game = game.audio_output(crate::AudioOutput::Silent);
    let game = Runtime::new(game, Gpu::without_pixels(), wgpu::TextureFormat::Rgba8Unorm).unwrap();
    game.scenes().push("seen");
    game
}

fn after(game: &mut Runtime, events: &[(usize, EventType)]) -> Seen {
    let events = events.iter().flat_map(|&(id, event)| translate(id, "Test pad", event));
    events.for_each(|event| game.handle_event(event));
    game.update(game.step_length()).unwrap();
    game.scenes().visit("seen", |seen: &mut Seen| seen.clone()).unwrap()
}

fn code() -> gilrs::ev::Code {
    Button::South.to_nec().unwrap()
}

fn axis(axis: Axis, to: f32) -> (usize, EventType) {
    (0, EventType::AxisChanged(axis, to, code()))
}

#[test]
fn two_pads_are_plugged_in_press_apart_and_are_pulled_out() {
    let mut game = start();
    let seen = after(&mut game, &[(0, EventType::Connected), (3, EventType::Connected)]);
    assert_eq!(seen.pads, [PadId(0), PadId(3)]);

    let press = [
        (3, EventType::ButtonPressed(Button::South, code())),
        (3, EventType::ButtonChanged(Button::South, 1.0, code())),
    ];
    assert_eq!(after(&mut game, &press).jumped, [PadId(3)]);
    assert_eq!(after(&mut game, &[]).jumped, []);

    assert_eq!(after(&mut game, &[axis(Axis::LeftStickX, 1.0)]).walk, 1.0);
    let seen = after(&mut game, &[(0, EventType::Disconnected)]);
    assert_eq!((seen.pads, seen.walk), (vec![PadId(3)], 0.0));
}

#[test]
fn sticks_hats_and_triggers_keep_their_directions() {
    let mut game = start();
    for (event, walk) in [
        (axis(Axis::LeftStickX, -1.0), -1.0),
        (axis(Axis::LeftStickX, 1.0), 1.0),
        (axis(Axis::LeftStickX, 0.1), 0.0),
        (axis(Axis::DPadX, -1.0), -1.0),
        (axis(Axis::DPadX, 0.0), 0.0),
        (axis(Axis::Unknown, 1.0), 0.0),
        ((0, EventType::ButtonChanged(Button::DPadRight, 1.0, code())), 1.0),
    ] {
        assert_eq!(after(&mut game, &[event]).walk, walk, "{event:?}");
    }
    assert_eq!(after(&mut game, &[axis(Axis::RightStickY, 1.0)]).look_up, 1.0);
    let half = (0, EventType::ButtonChanged(Button::RightTrigger2, 0.575, code()));
    assert!((after(&mut game, &[half]).throttle - 0.5).abs() < 1e-6);
}
