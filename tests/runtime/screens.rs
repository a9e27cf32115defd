use crate::support::*;

fn behind(screen: Spec) -> Rig {
    let scenes = [scene("a"), scene("b: b1"), scene("c: c1").layer("screen"), screen];
    Rig::with(scenes, |game| game.loading_screen("screen"))
}

#[test]
fn the_screen_covers_the_first_scene_and_is_parked_between_loads() {
    let mut rig = behind(scene("screen: art"));
    rig.scenes().load("b");
    rig.finish_load();
    assert_eq!(rig.hooks(), "enter screen, enter b, loaded b, loaded screen, exit screen");
    rig.run(1.0);

    rig.scenes().load("a");
    rig.step();
    assert_eq!(rig.probe("screen", |screen| (screen.updates, screen.notes.len())), (2, 1));
    assert_eq!(
        (rig.journal.borrow().built.join(" "), rig.disk.reads_of("art")),
        ("screen b".into(), 1)
    );
}

#[test]
fn covering_waits_for_the_screens_own_assets() {
    let mut rig = behind(scene("screen: art"));
    rig.scenes().behind(Screen::None).load("a");
    rig.finish_load();
    rig.disk.close("art");
    rig.scenes().load("b");
    rig.run(1.0);
    assert_eq!((rig.status().phase, rig.updated()), (Phase::Covering, "a".into()));
    rig.disk.open("art");
    assert_eq!(rig.updated(), "a screen");
    assert_eq!(rig.updated(), "b");
}

#[test]
fn the_screen_the_delay_and_the_timeout_can_change_during_play() {
    let mut rig = behind(scene("screen")).start("a");
    assert_eq!(rig.scenes().load_settings().screen, "screen".into());
    rig.inside("a", |_, cx| {
        cx.scenes()
            .change_load_settings(|s| (s.screen, s.delay, s.timeout) = (Screen::None, 0.5, 1.0));
    });
    rig.disk.close("b1");
    rig.scenes().load("b");
    rig.run(0.4);
    assert_eq!(rig.updated(), "a");
    rig.run(0.4);
    assert_eq!((rig.updated(), rig.drawn()), ("".into(), "a".into()));
    assert!(!rig.scenes().is_live("LoadingScreen"));
    rig.run(0.3);
    assert_eq!(rig.last_report().outcome, LoadOutcome::TimedOut);
}

#[test]
fn a_stack_that_contains_the_screen_gets_no_second_copy() {
    for (target, drawn) in [("c", "c screen"), ("screen", "screen")] {
        let mut rig = behind(scene("screen")).start("a");
        rig.scenes().load(target);
        rig.finish_load();
        assert_eq!((rig.drawn(), rig.hooks().matches("enter screen").count()), (drawn.into(), 1));

        rig.disk.close("b1");
        rig.scenes().load("b");
        rig.run_to(Phase::Loading);
        assert_eq!((rig.updated(), rig.drawn()), ("screen".into(), drawn.into()));
        assert_eq!(rig.journal.borrow().built.iter().filter(|name| *name == "screen").count(), 1);
    }
}

#[test]
fn the_built_in_screen_stands_in_for_one_that_fails() {
    let unbuildable = Spec { is_unbuildable: true, ..scene("screen") };
    for broken in [scene("screen: missing"), scene("screen: hung"), unbuildable, scene("misnamed")]
    {
        let mut rig = behind(broken);
        rig.disk.close("hung");
        rig.scenes().load("b");
        rig.run_until(|game| game.scenes().is_live("LoadingScreen"));
        assert!(take_warnings().contains("the built-in loading screen stands in"));
        rig.finish_load();
        assert_eq!((rig.names(), rig.last_report().outcome), ("b".into(), LoadOutcome::Loaded));
    }
}

#[test]
fn a_ready_target_swaps_on_the_next_frame_unless_the_screen_always_shows() {
    let cases = [
        (Screen::BuiltIn, None, false),
        (Screen::BuiltIn, Some(Show::Always), true),
        ("screen".into(), None, true),
        ("screen".into(), Some(Show::WhenNeeded), false),
    ];
    for (screen, show, shows) in cases {
        let mut rig = behind(scene("screen")).start("a");
        rig.scenes()
            .change_load_settings(|settings| (settings.screen, settings.show) = (screen, show));
        rig.scenes().preload("b");
        rig.run(0.1);
        rig.inside("a", |_, cx| cx.scenes().load("b"));
        rig.step();
        assert_eq!(rig.scenes().is_live("screen") || rig.scenes().is_live("LoadingScreen"), shows);
        assert_eq!(rig.scenes().is_loading(), shows);
        rig.finish_load();
        assert_eq!(
            (rig.last_report().frames, rig.last_report().preloaded),
            (1 + u32::from(shows), true)
        );
    }
}

#[test]
fn a_screen_goes_up_late_for_what_a_scene_asks_for_on_entering() {
    let mut rig = Rig::new([scene("a"), scene("b")]).start("a");
    rig.disk.close("late");
    let _late = rig.at("enter b", |_, cx| cx.load::<Blob>("late"));
    rig.scenes().load("b");
    rig.step();
    assert!(rig.status().phase == Phase::Settling && rig.scenes().is_live("LoadingScreen"));
}

#[test]
fn a_screen_that_shows_stays_for_the_minimum_time() {
    let mut rig = behind(scene("screen")).start("a");
    rig.scenes().change_load_settings(|settings| settings.min_time = 1.0);
    rig.scenes().load("b");
    rig.run(0.9);
    assert_eq!((rig.status().progress, rig.updated()), (1.0, "screen".into()));
    rig.run(0.15);
    assert!(!rig.scenes().is_loading());

    rig.scenes().change_load_settings(|settings| settings.show = Some(Show::WhenNeeded));
    rig.scenes().load("a");
    assert_eq!(rig.finish_load(), 1);
}

#[test]
fn the_built_in_screen_fades_out_last_while_the_new_stack_runs() {
    let mut rig = Rig::new([scene("a"), scene("b: b1")]).start("a");
    rig.scenes().load("b");
    let hold = rig.scenes().hold("intro");
    rig.run(3.0);
    assert_eq!((rig.updated(), rig.scenes().holds().len()), ("".into(), 2));
    drop(hold);
    assert_eq!(rig.updated(), "b");
    assert!((10..20).contains(&rig.finish_load()));
}

#[test]
fn another_screen_takes_over_from_the_one_that_is_up_without_a_gap() {
    let mut rig = Rig::new([scene("a: a1"), scene("b: b1"), scene("screen: art")]);
    ["a1", "b1", "art"].iter().for_each(|path| rig.disk.close(path));
    rig.scenes().load("a");
    rig.run(0.1);
    rig.scenes().behind("screen").load("b");
    rig.run(0.1);
    assert!(rig.scenes().is_live("LoadingScreen"));
    rig.disk.open("art");
    assert_eq!((rig.drawn(), rig.scenes().is_live("LoadingScreen")), ("screen".into(), false));
}

#[test]
fn a_screen_that_hangs_is_waited_for_once_and_used_when_it_arrives() {
    let rig = behind(scene("screen: hung"));
    rig.disk.close("hung");
    let mut rig = rig.start("a");
    rig.scenes().load("a");
    assert!(rig.finish_load() < 10);
    rig.disk.open("hung");
    rig.step();
    rig.load("a");
    assert!(rig.hooks().contains("enter screen"));
}

#[test]
fn a_screen_may_lack_an_optional_asset() {
    let screen = |need: &mut Need| {
        need.load::<Blob>("missing").optional();
        scene("screen").recipe(need)
    };
    let mut rig =
        Rig::with([scene("a")], |game| game.scene("screen", screen).loading_screen("screen"));
    rig.load("a");
    assert!(rig.hooks().starts_with("enter screen"));
}

#[test]
fn the_first_load_has_its_own_screen_and_a_screen_reads_the_targets_arguments() {
    const LEVEL: SceneKey<u8> = SceneKey::new("level");
    let mut rig = Rig::with([scene("splash"), scene("usual")], |game| {
        let game = game.scene_with(LEVEL, |need, _| scene("level").recipe(need));
        game.first_screen("splash").loading_screen("usual")
    });
    for (screen, number) in [("splash", 1), ("usual", 2)] {
        let seen = rig.at(&format!("enter {screen}"), |_, cx| {
            (
                cx.scenes().loading_args(LEVEL),
                cx.scenes().loading_args(SceneKey::<u8>::new("other")),
            )
        });
        rig.load(LEVEL.with(number));
        assert_eq!(
            (seen.take(), rig.scenes().loading_args(LEVEL)),
            (Some((Some(number), None)), None)
        );
    }
}
