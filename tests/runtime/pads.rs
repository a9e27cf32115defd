//! Gamepads, from the runtime's events inwards.

use crate::support::*;

const ONE: PadId = PadId(1);
const TWO: PadId = PadId(2);

fn rig() -> Rig {
    let set_up = |game: Game| {
        let game = game.bind("jump", [Pad::South]).bind("jump", [Key::Space]);
        let game = game.bind("left", [Pad::LeftStickLeft]).bind("right", [Pad::LeftStickRight]);
        game.bind("right", [Key::D]).loading_screen("screen")
    };
    Rig::with([scene("a"), scene("b: b1"), scene("screen")], set_up).start("a")
}

fn push(rig: &mut Rig, pad: PadId, control: Pad, to: f32) {
    rig.handle_event(Event::Pad(pad, PadEvent::Moved(control, to)));
}

fn read<R: 'static>(rig: &mut Rig, read: impl FnOnce(Input) -> R + 'static) -> R {
    rig.inside("a", |_, cx| read(cx.input()))
}

fn state(input: Input, action: &'static str) -> [bool; 3] {
    [input.pressed(action), input.held(action), input.released(action)]
}

#[test]
fn a_stick_is_still_inside_the_dead_zone_and_reaches_one() {
    let mut rig = rig();
    for (dead_zone, raw, expected) in [
        (0.15, 0.14, 0.0),
        (0.15, 0.575, 0.5),
        (0.15, 1.0, 1.0),
        (0.15, 7.0, 1.0),
        (0.15, f32::NAN, 0.0),
        (0.0, 0.1, 0.1),
        (f32::NAN, 0.1, 0.1),
        (5.0, 0.95, 0.5),
    ] {
        read(&mut rig, move |input| input.set_dead_zone(dead_zone));
        push(&mut rig, ONE, Pad::LeftStickRight, raw);
        let value = read(&mut rig, |input| input.axis("left", "right"));
        assert!((value - expected).abs() < 1e-5, "{raw} past {dead_zone} is {value}");
    }
}

#[test]
fn the_dead_zone_is_round_so_a_stick_keeps_its_angle() {
    let mut rig = rig();
    push(&mut rig, ONE, Pad::LeftStickRight, 0.8);
    push(&mut rig, ONE, Pad::LeftStickUp, 0.1);
    let stick = read(&mut rig, |input| vec2(input.value("right"), input.value(Pad::LeftStickUp)));
    assert!((stick.x / stick.y - 8.0).abs() < 1e-3, "{stick}");
}

#[test]
fn a_trembling_stick_presses_once_and_a_key_outweighs_it() {
    let mut rig = rig();
    let presses = [0.3, 0.6, 0.55, 0.6, 0.5, 0.7, 0.2, 0.6].map(|raw| {
        push(&mut rig, ONE, Pad::LeftStickRight, raw);
        read(&mut rig, |input| input.pressed("right"))
    });
    assert_eq!(presses, [false, true, false, false, false, false, false, true]);
    rig.press(Key::D);
    assert_eq!(read(&mut rig, |input| input.value("right")), 1.0);
}

#[test]
fn an_action_is_held_until_the_last_pad_lets_go_or_is_pulled_out() {
    let mut rig = rig();
    let jumps = |input: Input| [input, input.pad(ONE), input.pad(TWO)].map(|it| state(it, "jump"));
    let [pressed, held, released, idle] =
        [[true, true, false], [false, true, false], [false, false, true], [false; 3]];
    push(&mut rig, ONE, Pad::South, 1.0);
    assert_eq!(read(&mut rig, jumps), [pressed, pressed, idle]);
    push(&mut rig, TWO, Pad::South, 1.0);
    assert_eq!(read(&mut rig, jumps), [pressed, held, pressed]);
    push(&mut rig, ONE, Pad::South, 0.0);
    assert_eq!(read(&mut rig, jumps), [held, released, held]);
    rig.handle_event(Event::Pad(TWO, PadEvent::Disconnected));
    assert_eq!(read(&mut rig, jumps), [released, idle, released]);
    rig.press(Key::Space);
    assert_eq!(read(&mut rig, jumps), [pressed, idle, idle]);
    assert_eq!(read(&mut rig, |input| input.pads()), [ONE]);
}

#[test]
fn two_taps_within_a_frame_both_count_and_reach_the_event_hook() {
    let mut rig = rig();
    [1.0, 0.0, 1.0, 0.0].into_iter().for_each(|to| push(&mut rig, ONE, Pad::South, to));
    let steps =
        [(); 3].map(|()| read(&mut rig, |input| (input.any_pressed(), input.value("jump"))));
    assert_eq!(steps, [(true, 1.0), (true, 1.0), (false, 0.0)]);
    let press = Event::Pressed(Pad::South.into());
    assert_eq!(rig.probe("a", |a| a.events.iter().filter(|event| **event == press).count()), 2);
}

#[test]
fn a_pad_is_muted_under_a_loading_screen_which_hears_it() {
    let mut rig = rig();
    rig.scenes().change_load_settings(|settings| settings.delay = 1.0);
    rig.scenes().load("b");
    rig.run(0.1);
    push(&mut rig, ONE, Pad::LeftStickRight, 1.0);
    let look = |_: &mut Probe, cx: &mut Context<Probe>| {
        (cx.input().any_pressed(), cx.input().value("right"))
    };
    let screen = rig.at("update screen", look);
    assert_eq!((rig.inside("a", look), screen.take()), ((false, 0.0), Some((true, 1.0))));
}

#[test]
fn a_pad_does_nothing_while_another_window_has_the_focus() {
    let mut rig = rig();
    push(&mut rig, ONE, Pad::LeftStickRight, 1.0);
    rig.step();
    rig.handle_event(Event::Focus(false));
    push(&mut rig, ONE, Pad::South, 1.0);
    let look = |input: Input| (input.any_pressed(), input.held("right"), input.value("right"));
    assert_eq!(read(&mut rig, look), (false, false, 0.0));
    rig.handle_event(Event::Focus(true));
    let (stick, jumps) = read(&mut rig, |input| (input.value("right"), input.held("jump")));
    assert_eq!(
        (stick, jumps),
        (1.0, false),
        "a stick goes on, and a button has to be pressed anew"
    );
}
