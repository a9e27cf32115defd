use greenroom::loader::Memory;

use crate::support::*;

#[test]
fn names_and_ids_find_each_other() {
    let mut rig =
        Rig::with([scene("a"), scene("b")], |game| game.register(scene("c").def().id(SceneId(0))));
    let registry = rig.registry();
    assert_eq!(
        (registry.id_of("c"), registry.name_of(SceneId(2))),
        (Some(SceneId(0)), Some("b".into()))
    );
    assert_eq!((registry.id_of("d"), registry.name_of(SceneId(3))), (None, None));
    assert_eq!(registry.register(scene("d").def()).unwrap(), SceneId(3));
    assert_eq!(
        (registry.names().join(" "), registry.len(), registry.contains("d")),
        ("a b c d".into(), 4, true)
    );

    assert_eq!(answer(&rig.scenes().push(SceneId(9))), "there is no scene with id 9");
    rig.scenes().push(SceneId(1));
    assert_eq!(rig.updated(), "a");
}

#[test]
fn empty_and_duplicate_names_and_duplicate_ids_are_errors() {
    let rig = Rig::new([scene("a")]);
    let refusal = |def| rig.registry().register(def).unwrap_err();
    assert!(matches!(refusal(scene(" ").def()), SceneError::EmptyName));
    assert!(matches!(refusal(scene("a").def()), SceneError::DuplicateName(name) if name == "a"));
    assert!(
        matches!(refusal(scene("b").def().id(SceneId(0))), SceneError::DuplicateId { id: SceneId(0), scene, .. } if scene == "a")
    );
    assert_eq!(rig.registry().len(), 1);

    let twice = Game::new(Memory::new()).register(scene("a").def()).register(scene("a").def());
    assert!(matches!(Harness::new(twice), Err(Error::Scene(SceneError::DuplicateName(_)))));
}

#[test]
fn wrong_arguments_and_unknown_layers_are_errors() {
    const ROOM: SceneKey<u32> = SceneKey::new("room");
    let rig = Rig::with([scene("a").layer("hdu")], |game| {
        game.scene_with(ROOM, |need, _| scene("room").recipe(need))
    });
    for target in ["room".into(), SceneKey::new("room").with("seven")] {
        assert_eq!(
            answer(&rig.scenes().load(target)),
            "scene `room` takes arguments of type `u32`"
        );
    }
    assert!(answer(&rig.scenes().load("a")).starts_with("there is no scene `hdu`"));
    assert!(!rig.scenes().is_loading());
}

#[test]
fn clearing_spares_live_scenes_and_frees_parked_ones() {
    let mut rig = Rig::new([scene("a: a1"), scene("map: chart")]).start("a");
    rig.scenes().add_layer("map");
    rig.scenes().remove_layer("map");
    rig.run(0.1);
    assert_eq!(rig.claimed(), 2);
    rig.inside("a", |_, cx| cx.registry().clear());
    assert_eq!((rig.registry().is_empty(), rig.updated(), rig.claimed()), (true, "a".into(), 1));
    assert_eq!(answer(&rig.scenes().push("a")), "there is no scene `a`");
}

#[test]
fn a_stacks_layers_enter_and_pop_together() {
    let scenes =
        [scene("a"), scene("b").layer("hud").layer("map"), scene("hud").layer("b"), scene("map")];
    let mut rig = Rig::new(scenes).start("a");
    rig.scenes().push("b");
    assert_eq!((rig.updated(), rig.drawn()), ("b hud map".into(), "b hud map".into()));
    assert_eq!((rig.scenes().depth(), rig.scenes().top()), (2, Some("b".into())));
    rig.scenes().pop();
    rig.step();
    assert_eq!(
        rig.hooks(),
        "pause a, enter b, enter hud, enter map, exit map, exit hud, exit b, resume a"
    );
}

#[test]
fn a_common_layer_keeps_its_state_with_no_exit_or_enter() {
    let mut rig =
        Rig::new([scene("a").layer("hud"), scene("b: b1").layer("hud"), scene("hud")]).start("a");
    rig.inside("hud", |hud, cx| (hud.value = 3.0, cx.after(1.0, |hud, _| hud.value += 1.0)));
    rig.scenes().load("b");
    rig.finish_load();
    assert_eq!(
        rig.hooks(),
        "pause hud, pause a, exit a, enter b, loaded b, loaded hud, resume hud"
    );
    rig.scenes().replace("a");
    rig.run(1.0);
    assert_eq!((rig.hooks(), rig.probe("hud", |hud| hud.value)), ("exit b, enter a".into(), 4.0));
}

#[test]
fn a_scene_that_is_kept_ready_opens_at_once() {
    let mut rig =
        Rig::new([Spec { ready: vec!["menu"], ..scene("a") }, scene("menu: font"), scene("b")])
            .start("a");
    assert_eq!(rig.journal.borrow().built, ["a"]);
    for _ in 0..2 {
        rig.inside("a", |_, cx| cx.scenes().push("menu"));
        assert_eq!(rig.names(), "a menu");
        rig.scenes().pop();
        rig.run(0.1);
    }
    assert_eq!(rig.disk.reads(), ["font"]);
    assert_eq!(rig.start("b").claimed(), 0);
}

#[test]
fn a_layer_is_built_at_first_use_and_parked_with_its_state() {
    let mut rig = Rig::new([scene("a"), scene("map").flags(false, true), scene("menu")]).start("a");
    let added =
        rig.inside("a", |_, cx| [cx.scenes().add_layer("map"), cx.scenes().add_layer("map")]);
    assert_eq!(
        (added.each_ref().map(answer), rig.names()),
        (["true".into(), "false".into()], "a map".into())
    );
    rig.inside("map", |map, _| map.value = 7.0);

    rig.scenes().push("menu");
    let removed = [rig.scenes().remove_layer("map"), rig.scenes().remove_layer("map")];
    rig.step();
    assert_eq!(
        (removed.each_ref().map(answer), rig.names()),
        (["true".into(), "false".into()], "a menu".into())
    );

    rig.scenes().add_layer("map");
    assert_eq!(rig.inside("map", |map, _| map.value), 7.0);
    assert_eq!(rig.journal.borrow().built, ["a", "map", "menu"]);
}

#[test]
fn a_layer_added_while_its_owner_enters_survives_that_load() {
    let mut rig =
        Rig::new([scene("a"), scene("b"), scene("map: chart").flags(false, true)]).start("a");
    rig.disk.close("chart");
    rig.at("enter b", |_, cx| cx.scenes().add_layer("map"));
    rig.scenes().load("b");
    rig.run(0.5);
    assert_eq!(rig.status().phase, Phase::Settling);
    rig.disk.open("chart");
    rig.finish_load();
    assert_eq!(rig.hooks(), "pause a, exit a, enter b, enter map, loaded b, loaded map");
    assert_eq!((rig.updated(), take_warnings()), ("b map".into(), "".into()));
}

#[test]
fn each_load_builds_a_fresh_scene_unless_it_is_lasting() {
    let mut rig = Rig::new([scene("a"), Spec { is_lasting: true, ..scene("town: t1") }]).start("a");
    for name in ["town", "a", "town", "town", "a"] {
        rig.scenes().load(name);
        rig.finish_load();
    }
    assert_eq!(
        (rig.journal.borrow().built.join(" "), rig.disk.reads_of("t1")),
        ("a town a a".into(), 1)
    );
    let hooks = rig.hooks();
    assert_eq!((hooks.matches("enter town").count(), hooks.matches("exit town").count()), (3, 3));
}

#[test]
fn a_plain_value_can_be_pushed_and_is_dropped_after_its_exit() {
    let mut rig = Rig::new([scene("a")]).start("a");
    let draws = Shared::<u32>::default();
    let counter = draws.clone();
    rig.scenes().push(painter(move |_| *counter.borrow_mut() += 1));
    rig.step();
    assert_eq!((rig.names(), *draws.borrow()), ("a Painter".into(), 1));
    rig.scenes().pop();
    rig.step();
    assert_eq!(std::rc::Rc::strong_count(&draws), 1);
}

#[test]
fn a_scene_reaches_others_by_name_and_type_and_services_by_type() {
    struct Score(u32);
    let scenes = [scene("a").layer("hud"), scene("b"), scene("hud")];
    let mut rig = Rig::with(scenes, |game| game.service(Score(1))).start("a");
    let reached = rig.inside("a", |_, cx| {
        cx.service_mut::<Score>().0 += 10;
        let scenes = cx.scenes();
        let probe = |name| scenes.visit(name, |other: &mut Probe| other.value = 5.0).is_some();
        [probe("hud"), probe("a"), probe("b"), scenes.visit("hud", |_: &mut Painter| ()).is_some()]
    });
    assert_eq!((reached, rig.probe("hud", |hud| hud.value)), ([true, false, false, false], 5.0));
    let mut rig = rig.start("b");
    assert_eq!(
        rig.inside("b", |_, cx| (cx.service::<Score>().0, cx.has_service::<u8>())),
        (11, false)
    );
}

#[test]
fn a_layer_is_removed_from_every_stack_that_has_it() {
    let mut rig = Rig::new([scene("a").layer("hud"), scene("hud")]).start("a");
    rig.scenes().push("a");
    rig.scenes().remove_layer("hud");
    assert!(rig.scenes().is_change_pending());
    rig.step();
    assert_eq!((rig.names(), rig.scenes().is_change_pending()), ("a a".into(), false));
}

#[test]
fn a_plain_value_is_parked_for_as_long_as_a_target_can_lead_to_it() {
    let mut rig = Rig::new([scene("a")]).start("a");
    let draws = Shared::<u32>::default();
    let counter = draws.clone();
    let target = Target::from(painter(move |_| *counter.borrow_mut() += 1));
    for _ in 0..2 {
        rig.scenes().push(&target);
        rig.step();
        rig.scenes().pop();
        rig.step();
    }
    assert_eq!((*draws.borrow(), std::rc::Rc::strong_count(&draws)), (2, 2));

    drop(target);
    rig.load("a");
    assert_eq!(std::rc::Rc::strong_count(&draws), 1);
}
