use crate::support::*;

#[test]
fn a_detached_scene_gets_its_assets_before_the_level_that_is_loading() {
    let files: Vec<_> = (0..30).map(|n| format!("file{n}@50000")).collect();
    let scenes = [scene("a"), scene(&format!("b: {}", files.join(" "))), scene("toast: icon")];
    let mut rig = Rig::with(scenes, |game| game.loader(|loader| loader.threads(0))).start("a");
    let step = rig.step_length();
    rig.scenes().load("b");
    rig.frame(step).unwrap();

    let added = rig.scenes().add_detached("toast");
    (0..5).for_each(|_| rig.frame(step).unwrap());
    assert_eq!((answer(&added), rig.scenes().is_load_pending()), ("true".into(), true));
}

#[test]
fn during_a_load_a_detached_scene_passes_a_stack_change_that_waits() {
    let scenes = [scene("a"), scene("b"), scene("map: chart"), scene("toast: icon")];
    let mut rig = Rig::new(scenes).start("a");
    rig.disk.close("chart");
    rig.at("enter b", |_, cx| cx.scenes().add_layer("map"));
    rig.scenes().load("b");
    rig.run_to(Phase::Settling);

    let tickets = [rig.scenes().add_detached("toast"), rig.scenes().remove_detached("toast")];
    rig.run(0.1);
    assert_eq!(tickets.each_ref().map(answer), ["true", "true"]);
    assert_eq!((rig.names(), rig.status().phase), ("b".into(), Phase::Settling));

    rig.disk.open("chart");
    rig.finish_load();
    assert_eq!(rig.names(), "b map");
}

#[test]
fn outside_a_load_detached_scenes_and_stack_changes_keep_their_order() {
    let mut rig = Rig::new([scene("a"), scene("b: b1"), scene("c"), scene("toast")]).start("a");
    rig.disk.close("b1");
    rig.scenes().replace("b");
    rig.scenes().add_detached("toast");
    rig.scenes().replace("c");
    rig.run(0.1);
    assert_eq!(rig.hooks(), "");
    rig.disk.open("b1");
    rig.run(0.1);
    assert_eq!(rig.hooks(), "exit a, enter b, enter toast, exit b, enter c");
}
