use crate::support::*;

pub const ROOM: SceneKey<u32> = SceneKey::new("room");

fn rig() -> Rig {
    let scenes = [scene("a"), scene("b: b1 b2"), scene("c: c1"), scene("d")];
    let room = |need: &mut Need, n: &u32| scene(&format!("room: map{n}")).recipe(need);
    Rig::with(scenes, |game| game.scene_with(ROOM, room)).start("a")
}

#[test]
fn a_preload_fetches_during_play_and_builds_nothing() {
    let mut rig = rig();
    let tickets = rig.inside("a", |_, cx| ["b", "b", "bb"].map(|name| cx.scenes().preload(name)));
    assert_eq!(
        tickets.each_ref().map(answer),
        ["true", "false", "there is no scene `bb`; did you mean `b`?"]
    );
    for _ in 0..5 {
        assert_eq!(rig.updated(), "a");
    }
    assert!(rig.scenes().preload_status("b").is_done);
    assert_eq!((rig.disk.reads().len(), rig.journal.borrow().built.join(" ")), (2, "a".into()));
}

#[test]
fn a_preload_comes_after_everything_else() {
    let mut rig =
        Rig::with([scene("a"), scene("b: b1 b2")], |game| game.loader(|l| l.threads(0))).start("a");
    let _wanted_now = rig.inside("a", |_, cx| (cx.scenes().preload("b"), cx.load::<Blob>("now@1")));
    rig.run(0.1);
    assert_eq!(rig.disk.reads(), ["now@1", "b1", "b2"]);
}

#[test]
fn each_target_has_its_own_progress() {
    let mut rig = rig();
    rig.disk.close("map8");
    rig.disk.close("b2");
    for target in [ROOM.with(7), ROOM.with(8), "b".into(), "d".into()] {
        rig.scenes().preload(target);
    }
    rig.run(0.1);
    let progress = |target: Target| rig.scenes().preload_status(target).progress;
    assert_eq!([progress(ROOM.with(7)), progress("d".into())], [1.0, 1.0]);
    assert_eq!(
        [progress(ROOM.with(9)), progress("c".into()), progress("unknown".into())],
        [0.0; 3]
    );
    assert!(progress(ROOM.with(8)) < progress("b".into()) && progress("b".into()) < 1.0);
    assert!(!rig.scenes().preload_status("c").is_done);
}

#[test]
fn cancelling_stops_queued_work_and_frees_what_nobody_else_claims() {
    let many: Vec<_> = (0..40).map(|n| format!("file{n}")).collect();
    let mut rig =
        Rig::new([scene("a: shared"), scene(&format!("b: shared own@9999 {}", many.join(" ")))])
            .start("a");
    many.iter().for_each(|path| rig.disk.close(path));
    rig.scenes().preload("b");
    rig.run(0.1);
    let begun = rig.disk.reads().len();
    assert!((3..40).contains(&begun));

    let tickets = [rig.scenes().cancel_preload("b"), rig.scenes().cancel_preload("b")];
    rig.step();
    many.iter().for_each(|path| rig.disk.open(path));
    assert_eq!(tickets.each_ref().map(answer), ["true", "false"]);
    assert_eq!(
        (rig.claimed(), rig.disk.reads().len(), rig.scenes().preloads().len()),
        (1, begun, 0)
    );
}

#[test]
fn a_preload_ends_with_its_scene_unless_the_successor_takes_it_over() {
    let mut rig = rig();
    rig.inside("a", |_, cx| ["b", "c"].map(|name| cx.scenes().preload(name)));
    rig.run(0.1);
    rig.scenes().load("d");
    rig.inside("d", |_, cx| cx.scenes().preload("c"));
    rig.run(0.1);
    let preloads: Vec<_> =
        rig.scenes().preloads().into_iter().map(|preload| preload.scene).collect();
    assert_eq!((preloads, rig.claimed(), rig.disk.reads_of("c1")), (vec!["c".into()], 1, 1));
}

#[test]
fn a_kept_preload_lasts_until_its_target_has_loaded() {
    let mut rig = rig();
    rig.inside("a", |_, cx| cx.scenes().preload_kept("b"));
    let mut rig = rig.start("d").start("a");
    assert!(rig.scenes().preload_status("b").is_done);
    rig.scenes().load("b");
    assert_eq!(rig.finish_load(), 1);
    assert_eq!(rig.scenes().preloads(), []);
    assert_eq!(rig.start("a").claimed(), 0);
}

#[test]
fn a_live_layer_adds_nothing_to_a_preload() {
    let scenes = [
        scene("a").layer("hud"),
        scene("b: b1").layer("hud").layer("map"),
        scene("hud: icons"),
        scene("map: chart"),
    ];
    let mut rig = Rig::new(scenes).start("a");
    // A listing would read it again.
    rig.inside("hud", |hud, _| hud.blobs.clear());
    rig.scenes().preload("b");
    rig.run(0.1);
    assert_eq!(
        (rig.scenes().preload_status("b").bytes_resident, rig.disk.reads_of("icons")),
        (2000, 1)
    );
}

#[test]
fn a_load_takes_over_what_a_preload_began_and_retries_what_failed() {
    let mut rig = Rig::new([scene("a"), scene("b: done begun flaky")]).start("a");
    rig.disk.close("begun");
    rig.disk.fail("flaky");
    rig.inside("a", |_, cx| cx.scenes().preload("b"));
    rig.run(0.1);
    assert_eq!(rig.scenes().preload_status("b").failed, 1);

    rig.disk.open("flaky");
    rig.scenes().load("b");
    rig.run(0.1);
    rig.disk.open("begun");
    rig.finish_load();
    assert_eq!(["done", "begun", "flaky"].map(|path| rig.disk.reads_of(path)), [1, 1, 2]);
    assert_eq!((rig.last_report().failures.len(), rig.last_report().preloaded), (0, false));
}

#[test]
fn a_load_raises_its_preload_above_the_others() {
    let scenes = [scene("a"), scene("b: b1 b2"), scene("c: c1 c2")];
    let mut rig = Rig::with(scenes, |game| game.loader(|loader| loader.threads(0))).start("a");
    rig.inside("a", |_, cx| {
        [cx.scenes().preload("b"), cx.scenes().preload("c"), cx.scenes().load("c")]
    });
    rig.finish_load();
    assert_eq!(rig.disk.reads()[..2], ["c1", "c2"]);
}

#[test]
fn with_no_threads_each_frame_runs_one_job() {
    let mut rig =
        Rig::with([scene("a"), scene("b: b1 b2 b3 missing")], |game| game.loader(|l| l.threads(0)))
            .start("a");
    rig.scenes().load("b");
    let (step, mut finished, mut progress) = (rig.step_length(), 0, 0.0);
    while rig.scenes().is_load_pending() {
        rig.frame(step).unwrap();
        let status = rig.status();
        assert!(
            status.assets.finished <= finished + 1 && status.progress >= progress,
            "{status:?}"
        );
        (finished, progress) = (status.assets.finished, status.progress);
    }
    assert_eq!(
        (rig.names(), finished, rig.last_report().outcome),
        ("b".into(), 4, LoadOutcome::Loaded)
    );
}
