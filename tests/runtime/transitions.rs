use crate::support::*;

fn rig() -> Rig {
    let scenes = [scene("a"), scene("b"), scene("heavy: h1"), scene("debug"), scene("screen")];
    Rig::with(scenes, |game| game.steps_per_second(100)).start("a")
}

/// A transition that writes down how much it covers in each frame.
fn recorded(seconds: f32) -> (Transition, Shared<Vec<f32>>) {
    let covers = Shared::<Vec<f32>>::default();
    let list = covers.clone();
    (Transition::custom(seconds, move |_, covered, _| list.borrow_mut().push(covered)), covers)
}

#[test]
fn scenes_stand_still_while_it_closes_and_run_while_it_opens() {
    let mut rig = rig();
    rig.scenes().add_detached("debug");
    let (transition, covers) = recorded(0.08);
    rig.inside("a", |_, cx| cx.scenes().with(transition).replace("b"));
    rig.hooks();
    for _ in 0..3 {
        assert_eq!((rig.updated(), rig.names()), ("debug".into(), "a".into()));
    }
    for _ in 0..4 {
        assert_eq!((rig.updated(), rig.scenes().is_transitioning()), ("b debug".into(), true));
    }
    rig.step();
    assert_eq!((rig.hooks(), rig.scenes().is_transitioning()), ("exit a, enter b".into(), false));
    assert_eq!(*covers.borrow(), [0.25, 0.5, 0.75, 1.0, 0.75, 0.5, 0.25]);
}

#[test]
fn built_in_transitions_have_their_lengths() {
    let cases = [
        (Transition::fade(), 25, 50),
        (Transition::iris(Vec2::splat(0.5)), 40, 80),
        (Transition::diamonds(), 35, 70),
        (Transition::wipe(), 30, 60),
        (Transition::cross_fade(), 0, 50),
        (Transition::fade().seconds(2.0), 100, 200),
    ];
    for (transition, midpoint, end) in cases {
        let mut rig = rig();
        rig.inside("a", |_, cx| cx.scenes().with(transition).push("b"));
        let to_change = rig.run_until(|game| game.scenes().depth() == 2);
        let to_end = to_change + rig.run_until(|game| !game.scenes().is_transitioning());
        assert!(
            to_change.abs_diff(midpoint) <= 1 && to_end.abs_diff(end) <= 2,
            "{to_change} {to_end}"
        );
    }
}

#[test]
fn a_transition_of_no_length_is_harmless() {
    for seconds in [0.0, -1.0, f32::NAN] {
        for transition in [Transition::fade(), Transition::cross_fade()] {
            let mut rig = rig();
            rig.scenes().with(transition.clone().seconds(seconds)).push("b");
            assert_eq!((rig.updated(), rig.scenes().is_transitioning()), ("b".into(), false));
            rig.scenes().with(transition.seconds(seconds)).load("a");
            assert_eq!((rig.updated(), rig.scenes().is_transitioning()), ("a".into(), false));
        }
    }
}

#[test]
fn on_a_load_it_closes_while_covering_and_opens_after_the_last_hold() {
    let mut rig = rig();
    let (transition, covers) = recorded(1.0);
    rig.disk.close("h1");
    rig.scenes().with(transition).behind("screen").load("heavy");
    let hold = rig.scenes().hold("wait");
    rig.run(0.4);
    assert_eq!(
        (rig.status().phase, rig.updated(), rig.disk.reads_of("h1")),
        (Phase::Covering, "".into(), 1)
    );
    let updates = rig.probe("a", |a| a.updates);
    rig.run_to(Phase::Loading);
    assert_eq!(rig.probe("a", |a| a.updates), updates);
    rig.disk.open("h1");
    rig.run(2.0);
    assert_eq!((rig.status().phase, covers.borrow().last()), (Phase::Holding, Some(&1.0)));

    drop(hold);
    rig.run(0.25);
    assert_eq!((rig.updated(), covers.borrow().last()), ("heavy".into(), Some(&0.5)));
}

#[test]
fn a_cancelled_load_opens_from_where_it_had_got_to() {
    let mut rig = rig();
    let (transition, covers) = recorded(1.0);
    rig.scenes().with(transition).load("heavy");
    rig.run(0.2);
    rig.scenes().cancel_load();
    assert!(rig.run_until(|game| !game.scenes().is_transitioning()) <= 22);
    assert!(covers.borrow().iter().all(|covered| *covered < 0.41));
}

#[test]
fn a_switch_leaves_a_queued_change_its_transition() {
    let mut rig = rig();
    rig.scenes().with(Transition::fade()).push("b");
    rig.step();
    rig.scenes().switch_assets(|to| to.texture_quality = TextureQuality::Half);
    rig.run(0.1);
    assert_eq!(rig.names(), "a");
    rig.run(1.0);
    assert_eq!((rig.names(), rig.scenes().is_transitioning()), ("a b".into(), false));
}

#[test]
fn while_one_runs_a_further_change_loses_its_own() {
    let mut rig = rig();
    let (second, covers) = recorded(1.0);
    rig.scenes().with(Transition::fade()).push("b");
    rig.scenes().with(second.clone()).push("debug");
    rig.run(0.3);
    assert_eq!(rig.names(), "a b debug");
    rig.scenes().with(second).load("a");
    assert_eq!(rig.finish_load(), 1);
    rig.run(1.0);
    assert_eq!((covers.borrow().len(), rig.scenes().is_transitioning()), (0, false));
}
