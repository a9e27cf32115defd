use std::time::Duration;

use crate::support::*;

fn rig() -> Rig {
    let scenes = [scene("a"), scene("b: b1"), scene("menu"), scene("screen")];
    Rig::with(scenes, |game| game.bind("jump", [Key::Space, Key::W]).loading_screen("screen"))
        .start("a")
}

fn jump(rig: &mut Rig, scene: &str) -> [bool; 3] {
    rig.inside(scene, |_, cx| {
        [cx.input().pressed("jump"), cx.input().held("jump"), cx.input().released("jump")]
    })
}

#[test]
fn an_action_follows_its_keys_and_can_be_injected() {
    let mut rig = rig();
    rig.press(Key::Space);
    assert_eq!(jump(&mut rig, "a"), [true, true, false]);
    rig.press(Key::Space);
    assert_eq!(jump(&mut rig, "a"), [false, true, false], "a repeat is no press");
    rig.press("jump");
    rig.release(Key::Space);
    assert_eq!(jump(&mut rig, "a"), [true, true, false]);
    rig.handle_event(Event::Focus(false));
    assert_eq!(jump(&mut rig, "a"), [false, false, true]);

    rig.inside("a", |_, cx| cx.input().rebind("jump", [Button::Right]));
    rig.press(Key::Space);
    assert_eq!(jump(&mut rig, "a"), [false; 3]);
    rig.press(Button::Right);
    assert_eq!(jump(&mut rig, "a"), [true, true, false]);
}

#[test]
fn pointer_wheel_and_text_arrive_in_logical_units() {
    let mut rig = rig();
    rig.handle_event(Event::Resized(uvec2(2000, 1000)));
    rig.handle_event(Event::ScaleChanged(2.0));
    rig.handle_event(Event::Resized(UVec2::ZERO));
    rig.handle_event(Event::ScaleChanged(f32::NAN));
    rig.handle_event(Event::PointerMoved(vec2(750.0, 500.0)));
    rig.handle_event(Event::Wheel(Vec2::Y));
    ["ß", "字"].into_iter().for_each(|text| rig.handle_event(Event::Text(text.into())));
    let read = |_: &mut Probe, cx: &mut Context<Probe>| {
        let input = cx.input();
        (
            cx.size(),
            input.pointer(),
            input.pointer_in(Vec2::splat(100.0)),
            input.wheel(),
            input.text(),
        )
    };
    let (size, pointer, fitted) = (vec2(1000.0, 500.0), vec2(375.0, 250.0), vec2(25.0, 50.0));
    assert_eq!(rig.inside("a", read), (size, pointer, fitted, Vec2::Y, "ß字".into()));
    assert_eq!(rig.inside("a", read), (size, pointer, fitted, Vec2::ZERO, "".into()));
}

#[test]
fn no_press_is_lost_or_doubled_however_frames_and_steps_line_up() {
    let mut rig = rig();
    rig.inside("a", |_, cx| {
        cx.spawn(async |co| {
            loop {
                co.until(|_, cx| cx.input().pressed("jump")).await;
                co.with(|a, _| a.value += 1.0);
            }
        })
    });
    rig.step();
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..100 {
        rig.press(Key::Space);
        rig.release(Key::Space);
        rig.frame(Duration::from_millis(random.choice([0, 1, 17, 70]).unwrap())).unwrap();
    }
    rig.run(2.0);
    assert_eq!(rig.probe("a", |a| a.value), 100.0);
}

#[test]
fn one_key_stroke_cannot_open_a_menu_and_pick_from_it() {
    let mut rig = rig();
    rig.at("event a", |_, cx| cx.scenes().push("menu"));
    rig.press(Key::Space);
    assert_eq!(jump(&mut rig, "menu"), [false, true, false]);
}

#[test]
fn a_covered_scene_is_muted_but_for_releases_and_raw_events() {
    let mut rig = rig();
    rig.press(Key::Space);
    assert!(!rig.inside("a", |_, cx| cx.is_covered()));
    rig.scenes().change_load_settings(|settings| settings.delay = 1.0);
    rig.scenes().load("b");
    rig.step();
    rig.probe("a", |a| a.events.clear());

    let events = [
        Event::Pressed(Button::Left.into()),
        Event::Pressed("use".into()),
        Event::Text("x".into()),
    ];
    events.iter().for_each(|event| rig.handle_event(event.clone()));
    let read = |_: &mut Probe, cx: &mut Context<Probe>| {
        let input = cx.input();
        (
            cx.is_covered(),
            input.pressed(Button::Left),
            input.pressed("use"),
            input.held("jump"),
            input.text(),
        )
    };
    let screen = rig.at("update screen", read);
    assert_eq!(rig.inside("a", read), (true, false, false, false, "".into()));
    assert_eq!(screen.take(), Some((false, true, true, true, "x".into())));
    assert_eq!(rig.probe("a", |a| a.events.clone()), events);

    rig.release(Key::Space);
    assert_eq!(jump(&mut rig, "a"), [false, false, true]);
}
