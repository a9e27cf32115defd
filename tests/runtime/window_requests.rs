//! The window, as a host with its own loop sees it.

use winit::event::{DeviceEvent, DeviceId, Touch, TouchPhase, WindowEvent};

use crate::support::*;

fn rig() -> Rig {
    Rig::new([scene("a"), scene("menu")]).start("a")
}

#[test]
fn a_host_gets_the_last_request_of_each_kind_once() {
    let mut rig = rig();
    let field = Rect::new(1.0, 2.0, 3.0, 4.0);
    rig.inside("a", move |_, cx| {
        let window = cx.window();
        window.set_title("first");
        window.set_size(0, 70_000);
        window.set_fullscreen(true);
        window.set_vsync(false);
        window.set_cursor(CursorMode::Hidden);
        window.set_ime(Some(field));
        window.set_title("last");
    });
    use WindowRequest::*;
    let expected = [
        Size(uvec2(1, 8192)),
        Fullscreen(true),
        Vsync(false),
        Cursor(CursorMode::Hidden),
        Ime(Some(field)),
        Title("last".into()),
    ];
    assert_eq!(rig.take_window_requests(), expected);
    assert_eq!(rig.take_window_requests(), []);

    assert!(rig.window().is_fullscreen() && !rig.window().has_vsync());
    rig.handle_event(Event::Fullscreen(false));
    assert!(!rig.window().is_fullscreen());
}

#[test]
fn a_size_waits_until_the_game_or_the_player_ends_fullscreen() {
    use WindowRequest::*;
    let mut rig = rig();
    rig.window().set_fullscreen(true);
    rig.window().set_size(640, 400);
    rig.handle_event(Event::Fullscreen(true));
    assert_eq!(rig.take_window_requests(), [Fullscreen(true)]);
    rig.window().set_fullscreen(false);
    assert_eq!(rig.take_window_requests(), [Fullscreen(false), Size(uvec2(640, 400))]);

    rig.handle_event(Event::Fullscreen(true));
    rig.window().set_size(800, 600);
    for expected in [&[Size(uvec2(800, 600))][..], &[]] {
        rig.handle_event(Event::Fullscreen(false));
        assert_eq!(rig.take_window_requests(), expected);
    }
}

#[test]
fn a_grabbed_cursor_is_let_go_while_the_focus_is_elsewhere() {
    let mut rig = rig();
    rig.window().set_cursor(CursorMode::Grabbed);
    for (has_focus, mode) in [(false, CursorMode::Free), (true, CursorMode::Grabbed)] {
        rig.handle_event(Event::Focus(has_focus));
        assert_eq!(rig.take_window_requests(), [WindowRequest::Cursor(mode)]);
        assert_eq!(rig.window().cursor(), CursorMode::Grabbed);
    }
}

#[test]
fn any_scene_can_refuse_one_close() {
    let mut rig = rig();
    rig.scenes().push("menu");
    rig.step();
    rig.at("event a", |_, cx| cx.window().refuse_close());
    rig.handle_event(Event::CloseRequested);
    rig.step();
    assert!(!rig.wants_quit());

    rig.window().refuse_close();
    rig.handle_window_event(&WindowEvent::CloseRequested);
    rig.step();
    assert!(!rig.wants_quit(), "a host decides for itself what its close button does");
    rig.handle_event(Event::CloseRequested);
    rig.step();
    assert!(rig.wants_quit());
}

#[test]
fn the_mouses_motion_adds_up_within_a_step_while_the_window_has_the_focus() {
    let mut rig = rig();
    for delta in [(3.0, 0.5), (-1.0, 1.5)] {
        rig.handle_device_event(&DeviceEvent::MouseMotion { delta });
    }
    let steps = [(); 2].map(|()| rig.inside("a", |_, cx| cx.input().motion()));
    assert_eq!(steps, [Vec2::splat(2.0), Vec2::ZERO]);
    rig.handle_event(Event::Focus(false));
    rig.handle_event(Event::Motion(Vec2::ONE));
    assert_eq!(rig.inside("a", |_, cx| cx.input().motion()), Vec2::ZERO);
}

#[test]
fn a_second_finger_neither_moves_nor_releases_the_first() {
    use TouchPhase::*;
    let mut rig = rig();
    for (id, phase, x, expected) in [
        (7, Started, 10.0, (true, 10.0)),
        (8, Started, 500.0, (true, 10.0)),
        (8, Ended, 500.0, (true, 10.0)),
        (9, Started, 600.0, (true, 10.0)),
        (7, Moved, 20.0, (true, 20.0)),
        (7, Cancelled, 20.0, (false, 20.0)),
        (9, Moved, 610.0, (false, 20.0)),
        (8, Started, 30.0, (true, 30.0)),
    ] {
        let (device_id, location) = (DeviceId::dummy(), (x, 0.0).into());
        rig.handle_window_event(&WindowEvent::Touch(Touch {
            device_id,
            phase,
            location,
            force: None,
            id,
        }));
        let seen = rig.inside("a", |_, cx| (cx.input().held(Button::Left), cx.input().pointer().x));
        assert_eq!(seen, expected, "finger {id} {phase:?}");
    }
}

#[test]
fn a_host_rests_for_its_wait_for_the_display_only_behind_a_loading_screen() {
    let mut rig = Rig::new([scene("a"), scene("b: b1")]).start("a");
    let rest = |rig: &mut Rig| {
        rig.note_display_wait(std::time::Duration::from_millis(12));
        rig.rest_after(std::time::Duration::ZERO).as_millis()
    };
    rig.disk.close("b1");
    rig.scenes().preload("b");
    rig.step();
    assert_eq!(rest(&mut rig), 0);
    rig.scenes().load("b");
    rig.run_to(Phase::Loading);
    assert_eq!(rest(&mut rig), 10);
    rig.disk.open("b1");
    rig.finish_load();
    assert_eq!(rest(&mut rig), 0);
}
