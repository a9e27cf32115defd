//! What a host of scripts or mods needs: scenes that come at run time, change and fail.

use crate::support::*;

struct Room(Option<u32>);

impl Scene for Room {}

fn room(name: &str) -> SceneDef {
    SceneDef::with_optional_args(name, |need, number: Option<&u32>| {
        let number = number.copied();
        need.load::<Blob>(format!("room{}", number.unwrap_or(0)));
        need.build(move |_| Ok(Room(number)))
    })
}

#[test]
fn arguments_can_be_optional_and_names_made_at_run_time() {
    let mut rig = Rig::with([], |game| game.register(room("room")));
    for number in [None, Some(7_u32)] {
        rig.load(number.into_iter().fold(Target::from("room".to_owned()), Target::with_args));
        assert_eq!(rig.scenes().visit("room", |room: &mut Room| room.0), Some(number));
    }
    let wrong = rig.scenes().load(Target::from("room").with_args("seven"));
    assert_eq!(answer(&wrong), "scene `room` takes arguments of type `u32`");
}

#[test]
fn all_preloads_of_a_scene_are_cancelled_together() {
    let mut rig = Rig::with([], |game| game.register(room("room")).register(room("hall")));
    for (name, number) in [("room", 1_u32), ("room", 2), ("hall", 3)] {
        rig.scenes().preload(Target::from(name).with_args(number));
    }
    let tickets = ["room", "room"].map(|name| rig.scenes().cancel_preloads_of(name));
    rig.step();
    assert_eq!(tickets.each_ref().map(answer), ["true", "false"]);
    assert_eq!((rig.scenes().preloads()[0].scene.as_str(), rig.claimed()), ("hall", 1));
}

#[test]
fn a_replaced_scene_keeps_its_place_and_id_and_the_live_one_goes_on() {
    let mut rig = Rig::new(["a", "b", "c"].map(scene)).start("b");
    assert_eq!(rig.registry().replace(room("b")).unwrap(), SceneId(1));
    assert_eq!(rig.registry().names(), ["a", "b", "c"]);
    assert_eq!(rig.updated(), "b");
    rig.load("b");
    assert!(rig.scenes().visit("b", |_: &mut Room| ()).is_some());

    rig.registry().replace(room("d").id(SceneId(0))).unwrap();
    assert_eq!(rig.registry().replace(room("e")).unwrap(), SceneId(3));
    assert!(rig.registry().replace(room(" ").id(SceneId(1))).is_err());
    assert_eq!(rig.registry().names(), ["b", "c", "d", "e"]);
}

#[test]
fn automatic_ids_can_leave_the_low_ones_free() {
    let rig = Rig::with([scene("a")], |game| game.automatic_ids_from(SceneId(100)));
    assert_eq!(rig.registry().register(room("b")).unwrap(), SceneId(101));
    rig.registry().clear();
    assert_eq!(rig.registry().register(room("b")).unwrap(), SceneId(100));
}

#[test]
fn a_failed_scene_fails_one_update() {
    let mut rig = Rig::new([scene("a")]).start("a");
    rig.at("update a", |_, cx| cx.fail("no more"));
    assert_eq!(rig.try_step().unwrap_err().to_string(), "scene `a` failed: no more");
    assert_eq!(rig.updated(), "a");
}

#[test]
fn a_failed_screen_gives_way_and_is_built_afresh() {
    let scenes = [scene("a: x"), scene("screen")];
    let mut rig = Rig::with(scenes, |game| game.loading_screen("screen"));
    rig.disk.close("x");
    let failed = rig
        .at("update screen", |_, cx| (cx.fail("no more"), cx.is_loading_screen(), cx.downgrade()));
    rig.scenes().load("a");
    rig.run(0.1);
    assert!(rig.scenes().is_live("LoadingScreen") && !rig.scenes().is_live("screen"));
    assert!(take_warnings().contains("stands in, because scene `screen` failed: no more"));
    rig.disk.open("x");
    rig.finish_load();

    let ((), was_screen, first) = failed.take().unwrap();
    rig.scenes().load("a");
    rig.run_until(|game| game.scenes().is_live("screen"));
    assert!(was_screen && first.with(|_| ()).is_none());
}

#[test]
fn a_weak_context_works_while_its_scene_is_live() {
    let mut rig = Rig::new(["a", "b"].map(scene)).start("a");
    let weak = rig.inside("a", |_, cx| cx.downgrade());
    assert_eq!(weak.with(|cx| (cx.scenes().load("b"), cx.is_loading_screen()).1), Some(false));
    rig.finish_load();
    assert_eq!((rig.names().as_str(), weak.with(|_| ())), ("b", None));
}

#[test]
fn a_game_can_wait_at_its_start_but_not_for_ever() {
    let start = |path: &'static str| {
        let disk = Gated::new(AnyFile);
        disk.close("hung");
        let game = Game::new(disk).load_settings(|settings| settings.timeout = 0.05).on_start(
            move |runtime| Ok(runtime.wait_for(&runtime.loader().load::<Bytes>(path)).map(drop)?),
        );
        Harness::new(game).map(drop).map_err(|error| error.to_string())
    };
    assert_eq!(start("fine"), Ok(()));
    assert!(start("hung").unwrap_err().starts_with("hung"));
}

#[test]
fn a_control_is_read_by_its_name() {
    assert_eq!("pad.south".parse(), Ok(Control::from(Pad::South)));
    assert!(
        "Spcae".parse::<Control>().unwrap_err().to_string().ends_with("did you mean \"Space\"?")
    );
}
