use std::time::Duration;

use crate::support::*;

fn rig() -> Rig {
    let scenes = [
        scene("a"),
        scene("b"),
        scene("heavy: h1"),
        scene("dialog").flags(true, true),
        scene("toast").flags(false, true),
        scene("film").flags(false, false),
        Spec { starts_paused: true, ..scene("sleeper") },
    ];
    Rig::new(scenes).start("a")
}

#[test]
fn the_verbs_call_hooks_in_order() {
    let mut rig = rig();
    let mut change = |verb: fn(Scenes) -> Ticket| {
        let ticket = verb(rig.scenes());
        rig.step();
        format!("{} -> {} ({})", rig.hooks(), rig.names(), answer(&ticket))
    };
    assert_eq!(change(|s| s.push("b")), "pause a, enter b -> a b (true)");
    assert_eq!(change(|s| s.replace("dialog")), "exit b, enter dialog -> a dialog (true)");
    assert_eq!(change(|s| s.pop()), "exit dialog, resume a -> a (true)");
    assert_eq!(change(|s| s.push("b")), "pause a, enter b -> a b (true)");
    assert_eq!(change(|s| s.reset("a")), "exit b, exit a, enter a -> a (true)");
    assert_eq!(change(|s| s.pop_all()), "exit a ->  (true)");
    assert_eq!(change(|s| s.pop()), " ->  (false)");
    assert_eq!(change(|s| s.pop_all()), " ->  (false)");
    assert_eq!(change(|s| s.replace("b")), "enter b -> b (true)");
}

#[test]
fn the_top_and_the_depth_can_be_read() {
    let mut rig = rig();
    rig.scenes().push("b");
    rig.step();
    assert_eq!((rig.scenes().top(), rig.scenes().depth()), (Some("b".into()), 2));
    rig.scenes().pop_all();
    assert_eq!((rig.drawn(), rig.scenes().top(), rig.scenes().depth()), ("".into(), None, 0));
}

#[test]
fn the_queue_is_worked_off_before_and_after_the_updates() {
    let mut rig = rig();
    rig.scenes().push("b");
    rig.at("update b", |_, cx| cx.scenes().push("dialog"));
    assert_eq!((rig.updated(), rig.names()), ("b".into(), "a b dialog".into()));
}

#[test]
fn the_head_waits_for_its_assets_under_the_timeout() {
    let mut rig = rig();
    rig.disk.close("h1");
    let tickets = [rig.scenes().push("heavy"), rig.scenes().push("dialog")];
    rig.run(4.9);
    assert_eq!(
        (rig.updated(), tickets.each_ref().map(answer)),
        ("a".into(), ["pending"; 2].map(String::from))
    );
    rig.run(0.3);
    assert_eq!(rig.names(), "a heavy dialog");
    assert!(rig.probe("heavy", |heavy| heavy.blobs[0].is_placeholder()));
}

#[test]
fn a_change_that_cannot_be_built_lets_the_next_go_on() {
    let mut rig = Rig::new([scene("a"), scene("bad: !missing"), scene("b")]).start("a");
    let ticket = rig.scenes().with(Transition::fade()).replace("bad");
    rig.scenes().push("b");
    rig.run(0.1);
    assert!(matches!(ticket.result(), Some(Err(SceneError::Asset { .. }))));
    assert_eq!((rig.names(), rig.scenes().is_transitioning()), ("a b".into(), false));
}

#[test]
fn stack_hooks_may_queue_changes_and_debug_builds_warn() {
    for hook in ["pause a", "enter b", "exit b", "resume a"] {
        let mut rig = rig();
        let ticket = rig.at(hook, |_, cx| cx.scenes().push("toast"));
        rig.scenes().push("b");
        rig.scenes().pop();
        rig.step();
        assert_eq!(
            (rig.names(), answer(&ticket.take().unwrap())),
            ("a toast".into(), "true".into())
        );
        assert_eq!(take_warnings().contains("queued inside"), cfg!(debug_assertions));
    }
}

#[test]
fn hooks_that_queue_for_ever_do_not_hang_the_frame() {
    struct Restless;
    impl Scene for Restless {
        fn enter(&mut self, cx: &mut Context<Self>) {
            cx.scenes().replace(Restless);
        }
    }
    let mut rig = rig();
    rig.scenes().replace(Restless);
    rig.step();
    assert_eq!(rig.names(), "Restless");
}

#[test]
fn observers_run_before_every_enter_and_after_every_exit() {
    let note = |when: &'static str| {
        move |cx: &SceneContext| {
            cx.service::<Shared<Journal>>().borrow_mut().hooks.push(format!("{when} {}", cx.name()))
        }
    };
    let mut rig = Rig::with([scene("a"), scene("b")], |game| {
        game.before_enter(note("before")).after_exit(note("after"))
    })
    .start("a");
    rig.scenes().replace("b");
    rig.step();
    assert_eq!(rig.hooks(), "exit a, after a, before b, enter b");
}

#[test]
fn pausing_and_hiding_compose_downwards() {
    let cases = [
        (["toast", "toast"], "a toast toast", "a toast toast"),
        (["dialog", "toast"], "dialog toast", "a dialog toast"),
        (["toast", "dialog"], "dialog", "a toast dialog"),
        (["film", "toast"], "a film toast", "film toast"),
        (["dialog", "film"], "dialog film", "film"),
    ];
    for (pushed, updated, drawn) in cases {
        let mut rig = rig();
        pushed.iter().for_each(|name| _ = rig.scenes().push(*name));
        assert_eq!((rig.updated(), rig.drawn()), (updated.into(), drawn.into()));
    }
}

#[test]
fn a_detached_scene_is_outside_both_chains_and_survives_loads() {
    let mut rig = rig();
    rig.scenes().add_detached("b");
    assert_eq!((rig.updated(), rig.drawn(), rig.names()), ("a b".into(), "a b".into(), "a".into()));

    rig.disk.close("h1");
    rig.scenes().load("heavy");
    rig.run_to(Phase::Loading);
    rig.scenes().add_detached("toast");
    assert_eq!(rig.updated(), "b toast");
    assert!(!rig.inside("b", |_, cx| cx.is_covered()));
    rig.finish_load();
    rig.scenes().pop_all();
    rig.scenes().remove_detached("toast");
    assert_eq!(rig.updated(), "b");
}

#[test]
fn pause_and_resume_follow_the_effective_state() {
    let mut rig = rig();
    rig.inside("a", |_, cx| cx.set_paused(true));
    assert_eq!(
        (rig.hooks(), rig.updated(), rig.drawn()),
        ("pause a".into(), "".into(), "a".into())
    );
    rig.scenes().push("b");
    rig.inside("b", |_, cx| cx.scenes().set_paused("a", false));
    assert_eq!(rig.hooks(), "enter b");

    rig.disk.close("h1");
    rig.scenes().load("heavy");
    rig.run_to(Phase::Loading);
    rig.scenes().cancel_load();
    rig.scenes().pop();
    rig.step();
    assert_eq!(rig.hooks(), "pause b, resume b, exit b, resume a");
}

#[test]
fn lost_focus_pauses_only_if_set_and_spares_the_loading_screen() {
    let mut unset = rig();
    unset.handle_event(Event::Focus(false));
    assert_eq!(unset.updated(), "a");

    let scenes = [scene("a"), scene("b: b1"), scene("screen")];
    let mut rig =
        Rig::with(scenes, |game| game.pause_when_unfocused(true).loading_screen("screen"))
            .start("a");
    rig.handle_event(Event::Focus(false));
    assert_eq!((rig.updated(), rig.hooks()), ("".into(), "pause a".into()));
    rig.scenes().load("b");
    assert_eq!(rig.updated(), "screen");
    rig.finish_load();
    assert_eq!(rig.updated(), "");
    rig.handle_event(Event::Focus(true));
    assert_eq!(rig.updated(), "b");
}

#[test]
fn a_scene_can_start_paused_and_flags_can_be_put_back() {
    let mut rig = rig();
    rig.scenes().add_detached("sleeper");
    assert_eq!((rig.updated(), rig.hooks()), ("a".into(), "enter sleeper, pause sleeper".into()));
    let flags = rig.scenes().pause_flags();
    assert!(rig.scenes().set_paused("sleeper", false) && rig.scenes().set_paused("a", true));
    assert!(!rig.scenes().set_paused("b", true));
    assert_eq!(rig.updated(), "sleeper");
    rig.scenes().restore_pause_flags(&flags);
    assert_eq!(rig.updated(), "a");
}

#[test]
fn a_flag_set_inside_a_hook_is_deferred_with_a_warning() {
    let mut rig = Rig::new([scene("a").layer("hud"), scene("hud")]);
    let at_once = rig.at("enter a", |_, cx| (cx.set_paused(true), cx.is_paused()).1);
    rig.scenes().push("a");
    assert_eq!((rig.updated(), rig.hooks()), ("hud".into(), "enter a, enter hud, pause a".into()));
    assert_eq!(at_once.take(), Some(false));
    assert_eq!(take_warnings(), "the pause flag of `a` was set inside `enter`, so it is deferred");
}

#[test]
fn steps_are_fixed_and_capped_and_drawing_gets_the_rest() {
    let mut rig = Rig::with([scene("a"), scene("dialog").flags(true, true)], |game| {
        game.steps_per_second(100)
    })
    .start("a");
    let mut frame = |time| {
        let before = rig.probe("a", |a| a.updates);
        rig.journal.borrow_mut().drawn.clear();
        rig.frame(time).unwrap();
        assert_eq!(rig.journal.borrow().drawn, ["a"]);
        rig.probe("a", |a| (a.updates - before, a.blend))
    };
    assert_eq!(frame(Duration::ZERO), (0, 0.0));
    assert_eq!(frame(Duration::from_millis(5)), (0, 0.5));
    assert_eq!(frame(Duration::from_millis(30)), (3, 0.5));
    assert_eq!(frame(Duration::MAX), (8, 0.0));

    rig.scenes().push("dialog");
    rig.run(1.0);
    assert_eq!(rig.probe("a", |a| a.blend), 1.0, "a paused scene must not tremble");
    rig.scenes().pop();
    let (age, dt, updates) = rig.inside("a", |a, cx| (cx.age(), cx.dt(), a.updates));
    assert_eq!((dt, (age * 100.0).round() as u32), (0.01, updates));
}

#[test]
fn a_step_runs_coroutines_then_tweens_then_systems_then_update() {
    let mut rig = rig();
    let order = Shared::<Vec<_>>::default();
    let note = |name: &'static str| {
        let order = order.clone();
        move || order.borrow_mut().push(name)
    };
    let [coroutine, tween, system, update] = ["coroutine", "tween", "system", "update"].map(note);
    rig.inside("a", move |_, cx| {
        cx.add_system(move |_, _| system());
        cx.tween(Tween::new(0.0, 1.0, 1.0), move |_, _| tween());
        cx.spawn(async move |_| coroutine());
    });
    rig.inside("a", move |_, _| update());
    assert_eq!(*order.borrow(), ["coroutine", "tween", "system", "update"]);
}

#[test]
fn what_a_scene_owns_ends_when_it_exits() {
    let mut rig = Rig::new([Spec { is_lasting: true, ..scene("a") }, scene("b: b1")]).start("a");
    let tasks = rig.inside("a", |_, cx| {
        cx.input().bind("jump", [Key::J]);
        cx.add_exit(Exit::new(Vec3::ZERO, 1.0, "b"));
        let hero = cx.world().spawn((world::Transform::default(),));
        cx.world().follow(hero);
        cx.add_system(|world, _| _ = world.spawn(()));
        [
            cx.spawn(async |co| (co.seconds(1.0).await, co.with(|a, _| a.value = 1.0)).1),
            cx.tween(Tween::new(0.0, 1.0, 1.0).delay(0.5), |a, value| a.value = value),
            cx.after(1.0, |a, _| a.value = 1.0),
        ]
    });
    rig.scenes().replace("a");
    rig.run(2.0);
    rig.press(Key::J);
    let left = rig.inside("a", |a, cx| {
        cx.set_player_position(Vec3::ZERO);
        let world = cx.world();
        (a.value, cx.input().pressed("jump"), world.len(), world.camera_target())
    });
    assert_eq!((left, rig.scenes().preloads().len()), ((0.0, false, 0, None), 0));
    assert!(tasks.iter().all(Task::is_cancelled));
}

#[test]
fn a_scene_can_ask_to_quit() {
    let mut rig = rig();
    assert!(!rig.wants_quit());
    rig.inside("a", |_, cx| cx.quit());
    assert!(rig.wants_quit());
}

#[test]
fn a_flag_that_a_hook_sets_counts_for_the_next_change_in_the_same_step() {
    let scenes = [scene("a"), scene("b").flags(false, true), scene("c").flags(false, true)];
    let mut rig = Rig::new(scenes).start("a");
    rig.at("enter b", |_, cx| cx.scenes().set_paused("a", true));
    rig.scenes().push("b");
    rig.scenes().push("c");
    rig.step();
    assert_eq!(rig.hooks(), "enter b, pause a, enter c");
}

#[test]
fn a_layer_is_discarded_by_its_arguments_whether_live_parked_or_detached() {
    const ROOM: SceneKey<u8> = SceneKey::new("room");
    let room =
        |need: &mut Need, number: &u8| scene(&format!("room{number}: r{number}")).recipe(need);
    let mut rig = Rig::with([scene("a")], |game| game.scene_with(ROOM, room)).start("a");
    (1..=3).for_each(|number| _ = rig.scenes().add_layer(ROOM.with(number)));
    rig.scenes().add_detached(ROOM.with(4));
    rig.scenes().remove_layer(ROOM);
    rig.run(0.2);
    rig.hooks();
    for (number, was_there, hooks, claimed) in [
        (1, true, "exit room1", 3),
        (3, true, "", 2),
        (4, true, "exit room4", 1),
        (1, false, "", 1),
    ] {
        let ticket = rig.scenes().discard_layer(ROOM.with(number));
        rig.run(0.1);
        assert_eq!(
            (answer(&ticket), &*rig.hooks(), rig.claimed()),
            (was_there.to_string(), hooks, claimed)
        );
    }
    assert_eq!(rig.names(), "a room");
}
