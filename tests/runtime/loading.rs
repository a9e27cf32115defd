use std::time::Duration;

use greenroom::loader::Stage;

use crate::support::*;

const ROOM: SceneKey<u32> = SceneKey::new("room");

fn two_levels() -> Rig {
    let scenes =
        [scene("a: a1"), scene("b: b1 b2"), scene("c: c1"), scene("menu"), scene("screen")];
    Rig::with(scenes, |game| game.loading_screen("screen")).start("a")
}

#[test]
fn a_load_passes_through_its_phases() {
    let mut rig = two_levels();
    rig.disk.close("b1");
    rig.disk.close("late");
    let late = rig.at("enter b", |_, cx| cx.load::<Blob>("late"));
    let hold = rig.at("loaded b", |_, cx| cx.scenes().hold("intro"));

    let ticket = rig.scenes().load("b");
    assert_eq!(rig.updated(), "a screen");
    assert_eq!((rig.status().phase, rig.hooks()), (Phase::Covering, "enter screen".into()));

    assert_eq!((rig.updated(), rig.drawn()), ("screen".into(), "a screen".into()));
    assert_eq!((rig.status().phase, rig.hooks()), (Phase::Loading, "pause a".into()));
    assert_eq!(answer(&ticket), "pending");

    rig.disk.open("b1");
    assert_eq!((rig.updated(), rig.drawn()), ("screen".into(), "b screen".into()));
    assert_eq!((rig.status().phase, rig.hooks()), (Phase::Settling, "exit a, enter b".into()));
    assert_eq!(answer(&ticket), "true");

    rig.disk.open("late");
    assert_eq!(rig.updated(), "screen");
    assert_eq!(
        (rig.status().phase, rig.hooks()),
        (Phase::Holding, "loaded b, loaded screen".into())
    );
    assert!(matches!(late.take().unwrap().get(), LoadState::Ready(_)));

    drop(hold.take());
    assert_eq!((rig.updated(), rig.hooks()), ("b".into(), "exit screen".into()));
}

#[test]
fn a_load_replaces_the_whole_stack_between_frames() {
    let mut rig = two_levels();
    rig.scenes().push("menu");
    rig.inside("menu", |_, cx| cx.scenes().behind(Screen::None).load("screen"));
    assert_eq!(rig.names(), "a menu");
    rig.hooks();
    rig.step();
    assert_eq!(rig.hooks(), "pause menu, exit menu, exit a, enter screen, loaded screen");
}

#[test]
fn any_hook_may_load() {
    for hook in
        ["pause a", "exit a", "enter b", "loaded b", "enter screen", "exit screen", "update b"]
    {
        let mut rig = two_levels();
        let ticket = rig.at(hook, |_, cx| cx.scenes().load("c"));
        rig.scenes().load("b");
        rig.run(0.5);
        assert_eq!(
            (rig.names(), answer(&ticket.take().unwrap())),
            ("c".into(), "true".into()),
            "{hook}"
        );
        assert!(!rig.scenes().is_loading());
    }
}

#[test]
fn an_unknown_target_suggests_a_name_and_changes_nothing() {
    let mut rig = two_levels();
    rig.disk.close("b1");
    rig.scenes().load("b");
    let message = "there is no scene `mneu`; did you mean `menu`?";
    assert_eq!(answer(&rig.scenes().load("mneu")), message);
    assert_eq!(take_warnings(), message);
    rig.run(0.1);
    assert_eq!(rig.status().scene, "b");
}

#[test]
fn a_newer_load_supersedes_in_any_phase_without_a_blink() {
    for phase in [Phase::Covering, Phase::Loading, Phase::Settling, Phase::Holding] {
        let mut rig = two_levels();
        rig.disk.close(match phase {
            Phase::Covering | Phase::Loading => "b1",
            Phase::Settling => "late",
            _ => "nothing",
        });
        rig.disk.close("c1");
        let _late = rig.at("enter b", |_, cx| cx.load::<Blob>("late"));
        let _stale = rig.at("loaded b", |_, cx| cx.scenes().hold("intro"));
        let loser = rig.scenes().load("b");
        rig.step();
        rig.run_to(phase);
        rig.hooks();

        rig.scenes().load("c");
        assert_eq!((rig.status().scene, rig.status().progress), ("c".into(), 0.0));
        for _ in 0..5 {
            assert!(rig.drawn().ends_with("screen"));
        }
        assert!(!rig.hooks().contains("resume"));
        assert!(take_warnings().contains("the load of `b` is superseded"));
        let expected = if phase <= Phase::Loading { "superseded by a load of `c`" } else { "true" };
        assert_eq!(answer(&loser), expected);

        rig.disk.open("c1");
        rig.finish_load();
        assert_eq!(rig.hooks().matches("enter screen").count(), 0);
        let outcomes: Vec<_> = rig.reports.borrow().iter().map(|report| report.outcome).collect();
        let first =
            if phase == Phase::Holding { LoadOutcome::Loaded } else { LoadOutcome::Superseded };
        assert_eq!((rig.names(), outcomes), ("c".into(), vec![first, LoadOutcome::Loaded]));
    }
}

#[test]
fn a_newer_load_claims_before_the_older_lets_go() {
    let mut rig = Rig::new([scene("a"), scene("b: done begun"), scene("c: done begun")]).start("a");
    rig.disk.close("begun");
    rig.scenes().load("b");
    rig.run(0.1);
    rig.scenes().load("c");
    rig.run(0.1);
    rig.disk.open("begun");
    rig.finish_load();
    assert_eq!((rig.names(), rig.disk.reads().len()), ("c".into(), 2));
}

#[test]
fn try_load_is_refused_until_the_last_release() {
    let mut rig = two_levels();
    rig.scenes().try_load("b");
    let hold = rig.scenes().hold("wait");
    assert_eq!(answer(&rig.scenes().try_load("c")), "refused, because `b` is loading");
    rig.run_to(Phase::Holding);
    assert_eq!(answer(&rig.scenes().try_load("c")), "refused, because `b` is loading");
    drop(hold);
    rig.step();
    rig.scenes().try_load("c");
    rig.finish_load();
    assert_eq!(rig.names(), "c");
}

#[test]
fn load_after_is_a_timer_of_its_scene() {
    let mut rig = two_levels();
    rig.inside("a", |_, cx| cx.scenes().load_after(1.0, "b"));
    rig.scenes().push("menu");
    rig.run(2.0);
    rig.scenes().pop();
    assert_eq!(rig.run_until(|game| game.scenes().is_loading()), 60);

    rig.finish_load();
    let orphan = rig.inside("b", |_, cx| cx.scenes().load_after(1.0, "c"));
    rig.scenes().replace("menu");
    rig.run(2.0);
    assert_eq!((rig.names(), answer(&orphan)), ("menu".into(), "cancelled".into()));
}

#[test]
fn restart_repeats_the_arguments_from_a_pause_menu() {
    let room = |need: &mut Need, n: &u32| scene(&format!("room: map{n}")).recipe(need);
    let rig = Rig::with([scene("menu")], |game| game.scene_with(ROOM, room));
    assert_eq!(answer(&rig.scenes().restart()), "there is no load to repeat");
    let mut rig = rig.start(ROOM.with(7));
    rig.scenes().push("menu");
    rig.inside("menu", |_, cx| cx.scenes().restart());
    rig.finish_load();
    assert_eq!(rig.journal.borrow().built, ["room", "menu", "room"]);
    assert_eq!(
        (rig.names(), rig.probe("room", |room| room.spec.needs.join(""))),
        ("room".into(), "map7".into())
    );
    assert_eq!(rig.disk.reads(), ["map7"]);
}

#[test]
fn pending_loading_and_current_change_at_their_moments() {
    for screen in [Screen::BuiltIn, Screen::None] {
        let mut rig = Rig::with([scene("a: a1"), scene("b: b1"), scene("menu")], |game| {
            game.loading_screen(screen)
        });
        let state =
            |scenes: Scenes| (scenes.is_load_pending(), scenes.is_loading(), scenes.current());
        assert_eq!(state(rig.scenes()), (false, false, None));

        for (before, name) in [(None, "a"), (Some("a".to_owned()), "b")] {
            let at_exit = rig.at("exit a", move |_, cx| state(cx.scenes()));
            let at_enter = rig.at(&format!("enter {name}"), move |_, cx| state(cx.scenes()));
            rig.scenes().load(name);
            let hold = rig.scenes().hold("wait");
            assert_eq!(state(rig.scenes()), (true, true, before.clone()));
            rig.run_to(Phase::Holding);
            assert_eq!(at_exit.take(), before.map(|before| (true, true, Some(before))));
            assert_eq!(at_enter.take(), Some((false, true, Some(name.into()))));
            drop(hold);
            rig.finish_load();
            rig.scenes().push("menu");
            rig.step();
            assert_eq!(state(rig.scenes()), (false, false, Some(name.into())));
        }
    }
}

#[test]
fn assets_load_while_the_delay_runs() {
    let mut rig = two_levels();
    rig.scenes().change_load_settings(|settings| settings.delay = 1.0);
    rig.inside("a", |_, cx| cx.scenes().load("b"));
    rig.settle();
    assert_eq!(rig.disk.reads().len(), 3);
    rig.run(0.9);
    assert_eq!((rig.updated(), rig.status().assets.finished), ("a screen".into(), 2));
    rig.run(0.1);
    assert_eq!(rig.names(), "b");
}

#[test]
fn progress_only_rises_and_is_one_only_after_settling() {
    let mut rig = Rig::new([scene("a"), scene("b: one list>found@500000 missing one")]).start("a");
    let gates = ["one", "list>found@500000", "found@500000", "late"];
    gates.iter().for_each(|path| rig.disk.close(path));
    let _late = rig.at("enter b", |_, cx| (cx.load::<Blob>("late"), cx.load::<Blob>("one")));
    rig.scenes().load("b");
    let _hold = rig.scenes().hold("look");
    let mut seen = Vec::new();
    for path in gates {
        rig.run(0.1);
        seen.push(rig.status().progress);
        rig.disk.open(path);
    }
    assert!(seen.is_sorted() && seen[0] < seen[3] && seen[3] < 1.0, "{seen:?}");
    rig.step();
    assert_eq!(rig.status().progress, 1.0);

    let report = rig.last_report();
    assert_eq!((report.assets.total, report.assets.finished, report.assets.failed), (5, 5, 1));
    let (last, earlier) = report.history.split_last().unwrap();
    assert!(last.1 == 1.0 && earlier.iter().all(|(_, progress)| *progress < 1.0));
    assert!(report.history.is_sorted_by(|a, b| a.0 < b.0 && a.1 <= b.1));
}

#[test]
fn progress_is_weighted_and_moves_inside_a_file() {
    use greenroom::loader::{Throttle, Throttled};
    let disk = Throttled::new(AnyFile, Throttle::new(Some(1.0)));
    let level = scene("level: big@3000000 x y z");
    let mut game =
        Harness::new(Game::new(disk).service(Shared::<Journal>::default()).register(level.def()))
            .unwrap();
    game.scenes().load("level");
    game.run(1.5);

    let status = game.scenes().load_status().unwrap();
    assert_eq!((status.phase, status.assets.finished, status.assets.total), (Phase::Loading, 3, 4));
    assert!((0.42..0.55).contains(&status.progress), "{status:?}");
    assert!(status.eased < status.progress && status.eased > status.progress - 0.05);
    assert_eq!(status.assets.bytes_total, 3_003_000);
    assert!(status.assets.bytes_read.abs_diff(1_500_000) < 100_000);
    assert!(
        status.assets.time_left.unwrap().abs_diff(Duration::from_millis(1500)).as_millis() < 250
    );
    let pending = game.scenes().pending_assets();
    assert_eq!(
        (pending.len(), pending[0].path.as_str(), pending[0].stage),
        (1, "big@3000000", Stage::Reading)
    );
}

#[test]
fn scene_loaded_reaches_every_live_scene_once_with_a_report() {
    let scenes = [
        scene("a").layer("hud"),
        scene("b: b1 missing").layer("hud"),
        scene("hud"),
        scene("debug"),
    ];
    let mut rig = Rig::new(scenes).start("a");
    rig.scenes().add_detached("debug");
    rig.disk.close("b1");
    rig.inside("a", |_, cx| cx.scenes().load("b"));
    rig.run(1.0);
    rig.disk.open("b1");
    rig.run(2.0);
    let hooks = rig.hooks();
    assert_eq!(
        hooks.split(", ").filter(|hook| hook.starts_with("loaded")).collect::<Vec<_>>(),
        ["loaded b", "loaded hud", "loaded debug"]
    );

    let report = rig.last_report();
    assert_eq!((report.frames, report.time, report.preloaded), (61, rig.step_length() * 61, false));
    assert_eq!((report.assets.bytes_read, report.assets.bytes_resident), (1000, 1000));
    assert_eq!(report.failures.iter().map(AssetError::path).collect::<Vec<_>>(), ["missing"]);
}

#[test]
fn a_load_can_be_cancelled_until_the_swap() {
    let mut rig = two_levels();
    rig.disk.close("b1");
    let ticket = rig.scenes().load("b");
    rig.run_to(Phase::Loading);
    rig.hooks();
    assert!(rig.scenes().cancel_load() && !rig.scenes().is_loading());
    assert_eq!((rig.updated(), rig.hooks()), ("a".into(), "exit screen, resume a".into()));
    assert_eq!(
        (answer(&ticket), rig.last_report().outcome),
        ("cancelled".into(), LoadOutcome::Cancelled)
    );
    assert_eq!(rig.claimed(), 1);

    let in_exit = rig.at("exit a", |_, cx| cx.scenes().cancel_load());
    rig.scenes().load("c");
    let _hold = rig.scenes().hold("wait");
    rig.run_to(Phase::Holding);
    assert_eq!((in_exit.take(), rig.scenes().cancel_load()), (Some(false), false));
}

#[test]
fn the_first_load_cannot_be_cancelled() {
    let rig = Rig::new([scene("a")]);
    rig.scenes().load("a");
    assert!(!rig.scenes().cancel_load());
}

#[test]
fn releasing_first_frees_the_old_stack_before_decoding() {
    let scenes = [
        scene("a: both a1@9000").layer("hud"),
        scene("b: both b1@8000").layer("hud"),
        scene("hud"),
    ];
    let mut rig =
        Rig::with(scenes, |game| game.load_settings(|settings| settings.delay = 0.5)).start("a");
    rig.scenes().releasing_first().load("b");
    assert!(!rig.scenes().cancel_load());
    rig.run(0.4);
    assert_eq!(rig.disk.reads_of("b1@8000"), 0);

    let mut peak = 0;
    let steps = rig.run_until(|game| {
        game.loader().settle();
        peak = peak.max(game.loader().stats().bytes_resident);
        !game.scenes().is_loading()
    });
    assert!(steps > 0 && !rig.scenes().cancel_load());
    assert_eq!((peak, rig.disk.reads_of("both")), (10_000, 1));
    assert_eq!(
        rig.hooks(),
        "pause hud, pause a, exit a, enter b, loaded b, loaded hud, resume hud"
    );
}

#[test]
fn a_load_supersedes_queued_changes_and_refuses_new_ones_until_the_swap() {
    let mut rig = two_levels();
    rig.disk.close("c1");
    let queued = [rig.scenes().push("c"), rig.scenes().pop()];
    rig.step();
    rig.scenes().load("b");
    let _hold = rig.scenes().hold("wait");
    assert_eq!(answer(&rig.scenes().push("menu")), "refused, because `b` is loading");
    rig.run_to(Phase::Holding);
    assert_eq!(queued.each_ref().map(answer), ["superseded by a load of `b`"; 2]);

    let after_swap = rig.scenes().push("menu");
    rig.step();
    assert_eq!((rig.names(), answer(&after_swap)), ("b menu".into(), "true".into()));
}

#[test]
fn the_old_stacks_assets_go_after_the_new_ones_first_step() {
    for goes_back in [false, true] {
        let mut rig = two_levels();
        let extra = rig.inside("a", |_, cx| cx.load::<Blob>("extra"));
        rig.at("exit a", move |_, _| drop(extra));
        rig.scenes().load("b");
        let hold = rig.scenes().hold("wait");
        rig.run_to(Phase::Holding);
        rig.run(0.5);
        assert_eq!(rig.claimed(), 4);

        drop(hold);
        rig.inside("b", move |_, cx| goes_back.then(|| cx.scenes().preload("a")));
        assert_eq!(rig.claimed(), if goes_back { 3 } else { 2 });
        assert_eq!(
            (rig.scenes().preload_status("a").is_done, rig.disk.reads_of("a1")),
            (goes_back, 1)
        );
    }
}

#[test]
fn quitting_in_any_phase_exits_every_scene_and_answers_every_ticket() {
    for steps in 0..6 {
        let mut rig = two_levels();
        rig.disk.close("late");
        let _late = rig.at("enter b", |_, cx| cx.load::<Blob>("late"));
        let ticket = rig.scenes().load("b");
        (0..steps).for_each(|_| rig.step());
        let Rig { game, journal, .. } = rig;
        drop(game);
        let hooks = journal.borrow().hooks.join(" ");
        assert_eq!(hooks.matches("exit").count(), hooks.matches("enter").count() + 1);
        assert_ne!(answer(&ticket), "pending");
        // Each scene has the journal, so none has outlived the runtime.
        assert_eq!(std::rc::Rc::strong_count(&journal), 1);
    }
}

#[test]
fn asking_again_in_every_step_does_not_put_the_freeze_off() {
    let mut rig = two_levels();
    rig.scenes().change_load_settings(|settings| settings.delay = 0.1);
    rig.inside("a", |_, cx| {
        cx.spawn(async |co| co.until(|_, cx| cx.scenes().load("b").result().is_some()).await)
    });
    assert!(rig.run_until(|game| game.scenes().is_live("b")) < 12);
}

#[test]
fn a_layer_added_on_entering_counts_as_part_of_the_load() {
    let mut rig =
        Rig::new([scene("a"), scene("b"), scene("map: done@900000 hung missing")]).start("a");
    rig.disk.close("hung");
    rig.at("enter b", |_, cx| cx.scenes().add_layer("map"));
    rig.scenes().load("b");
    rig.run(1.0);
    assert_eq!((rig.status().assets.total, rig.scenes().pending_assets().len()), (3, 1));
    assert!(rig.status().progress > 0.1);
    rig.finish_load();
    assert_eq!(
        (rig.last_report().outcome, rig.last_report().failures.len()),
        (LoadOutcome::TimedOut, 2)
    );
}

#[test]
fn a_cancel_never_starts_a_stack_that_has_not_settled() {
    let mut rig = two_levels();
    rig.disk.close("late");
    let _late = rig.at("enter b", |_, cx| cx.load::<Blob>("late"));
    rig.scenes().load("b");
    rig.run_to(Phase::Settling);
    rig.scenes().load("c");
    assert!(!rig.scenes().cancel_load());
}

#[test]
fn the_room_just_left_outlasts_lost_focus() {
    let mut rig =
        Rig::with([scene("a: a1"), scene("b")], |game| game.pause_when_unfocused(true)).start("a");
    rig.handle_event(Event::Focus(false));
    rig.step();
    rig.load("b");
    rig.run(0.5);
    rig.handle_event(Event::Focus(true));
    rig.inside("b", |_, cx| cx.scenes().preload("a"));
    rig.run(0.1);
    assert_eq!(rig.disk.reads(), ["a1"]);
}
