use crate::support::*;

/// The most urgent of three preloads has a read that doesn't return.
fn with_hung_preload(set_up: impl FnOnce(Game) -> Game) -> Rig {
    let scenes = [scene("a"), scene("hung: h@3000"), scene("b: b1 b2"), scene("c: c1 c2")];
    let mut rig = Rig::with(scenes, set_up).start("a");
    rig.disk.close("h@3000");
    rig.inside("a", |_, cx| ["hung", "b", "c"].map(|name| cx.scenes().preload(name)));
    rig
}

fn done(rig: &Rig) -> [bool; 3] {
    ["hung", "b", "c"].map(|name| rig.scenes().preload_status(name).is_done)
}

#[test]
fn under_a_budget_the_others_go_on_after_a_second_and_the_hung_one_can_still_finish() {
    let mut rig = with_hung_preload(|game| game.memory_budget(10_000));
    rig.run(0.8);
    assert_eq!(rig.disk.reads(), ["h@3000"]);
    rig.run(0.5);
    assert_eq!(done(&rig), [false, true, true]);

    rig.disk.open("h@3000");
    rig.run(0.1);
    assert_eq!((done(&rig), rig.disk.reads_of("h@3000")), ([true; 3], 1));
}

#[test]
fn a_preload_whose_read_returns_takes_its_room_back() {
    let mut rig = with_hung_preload(|game| game.memory_budget(5000));
    rig.run(1.5);
    assert_eq!(done(&rig), [false, true, true]);
    rig.disk.open("h@3000");
    rig.run(0.2);
    assert_eq!(done(&rig), [true, true, false]);
    assert!(rig.loader().stats().bytes_resident <= 5000);
}

#[test]
fn a_slow_preload_keeps_its_turn() {
    let mut rig = with_hung_preload(|game| game.memory_budget(10_000));
    for _ in 0..5 {
        rig.run(0.7);
        rig.disk.trickle("h@3000", 100);
    }
    assert_eq!(rig.disk.reads(), ["h@3000"]);
}

#[test]
fn a_preload_that_only_waits_for_room_keeps_its_turn() {
    let mut rig = with_hung_preload(|game| game.memory_budget(2500));
    rig.disk.open("h@3000");
    rig.run(3.0);
    assert_eq!(rig.disk.reads(), ["h@3000"]);
    assert!(rig.scenes().preload_status("hung").over_budget);
}

#[test]
fn without_a_budget_the_next_preload_takes_the_hung_ones_place() {
    let scenes = [scene("a"), scene("hung: h"), scene("b: b1 b2")];
    let mut rig = Rig::with(scenes, |game| game.loader(|loader| loader.threads(0))).start("a");
    rig.disk.close("h");
    rig.inside("a", |_, cx| cx.scenes().preload("hung"));
    rig.run(1.5);

    // It is larger and asked for first, so it would go first at an equal priority.
    let idle = rig.loader().batch(loader::Priority::Idle);
    idle.load::<Blob>("idle@900000");
    rig.scenes().preload("b");
    let step = rig.step_length();
    rig.frame(step).unwrap();
    rig.run(0.1);
    assert_eq!(rig.disk.reads(), ["h", "b1", "b2", "idle@900000"]);
}
