use crate::support::*;

fn rig() -> Rig {
    Rig::with([scene("a"), scene("b"), scene("c")], |game| game.loading_screen(Screen::None))
        .start("a")
}

#[test]
fn there_is_no_hold_outside_a_load() {
    assert!(rig().scenes().hold("nothing").is_none());
}

#[test]
fn holds_are_listed_and_have_no_time_limit() {
    let mut rig = rig();
    rig.scenes().load("b");
    let first = rig.scenes().hold("saving").unwrap();
    let second = rig.at("loaded b", |_, cx| cx.scenes().hold("press any key"));
    rig.run(20.0);
    assert_eq!(rig.scenes().holds(), ["saving", "press any key"]);

    std::thread::spawn(move || drop(first)).join().unwrap();
    assert_eq!((rig.updated(), rig.scenes().holds().join("")), ("".into(), "press any key".into()));
    drop(second.take());
    assert_eq!((rig.updated(), rig.scenes().is_loading()), ("b".into(), false));
}

#[test]
fn the_new_stack_runs_only_if_every_hold_lets_it() {
    let mut rig = rig();
    rig.scenes().load("b");
    let (_fade, still) = (rig.scenes().hold_running("fade"), rig.scenes().hold("still"));
    rig.run_to(Phase::Holding);
    assert_eq!(rig.updated(), "");
    drop(still);
    assert_eq!((rig.updated(), rig.scenes().is_loading()), ("b".into(), true));
}

#[test]
fn a_stale_hold_neither_holds_nor_releases_a_later_load() {
    let mut rig = rig();
    rig.scenes().load("b");
    let (stale, kept_for_ever) = (rig.scenes().hold("stale"), rig.scenes().hold("stale"));
    rig.run_to(Phase::Holding);
    rig.scenes().load("c");
    let fresh = rig.scenes().hold("fresh");
    drop(stale);
    rig.run(0.5);
    assert_eq!(rig.scenes().holds(), ["fresh"]);
    drop(fresh);
    assert_eq!((rig.finish_load(), kept_for_ever.unwrap().label()), (1, "stale"));
}

#[test]
fn a_hold_in_an_old_scenes_coroutine_ends_with_that_scene() {
    let mut rig = rig();
    rig.inside("a", |_, cx| {
        cx.scenes().load("b");
        let hold = cx.scenes().hold("never dropped by hand");
        cx.spawn(async move |co| {
            co.until(|_, _| false).await;
            drop(hold);
        });
    });
    assert_eq!(rig.finish_load(), 1);
}
