use std::time::Duration;

use greenroom::loader::{ErrorKind, Memory};

use crate::support::*;

fn towards(level: Spec) -> Rig {
    Rig::new([scene("a: a1"), level]).start("a")
}

#[test]
fn a_stall_ends_after_five_seconds_and_lists_what_is_missing() {
    let mut rig = towards(scene("b: fine model>texture"));
    rig.disk.close("texture");
    rig.scenes().load("b");
    rig.run(4.9);
    assert!(rig.scenes().is_load_pending());
    rig.run(0.3);
    let warning = take_warnings();
    assert!(
        warning.contains("model>texture (waiting for dependencies)\n  texture (reading)"),
        "{warning}"
    );

    let report = rig.last_report();
    assert_eq!((report.outcome, report.history.last().unwrap().1), (LoadOutcome::TimedOut, 1.0));
    let failures: Vec<_> =
        report.failures.iter().map(|error| (error.path(), error.kind())).collect();
    assert_eq!(failures, [("texture", ErrorKind::Stalled)]);
}

#[test]
fn a_stalled_leaf_spares_its_parent_and_is_replaced_when_it_arrives() {
    let mut rig = towards(scene("b: model>texture"));
    rig.disk.close("texture");
    rig.scenes().load("b");
    rig.finish_load();
    let model = rig.probe("b", |b| b.blobs[0].clone());
    let texture = model.dependency.as_ref().unwrap();
    assert_eq!((model.length(), texture.length(), texture.is_placeholder()), (1000, 0, true));

    rig.disk.open("texture");
    rig.settle();
    assert_eq!(texture.length(), 0, "it changes only between frames");
    rig.step();
    assert_eq!((texture.length(), texture.is_placeholder()), (1000, false));
}

#[test]
fn any_advance_of_the_load_restarts_the_timeout() {
    let mut rig = towards(scene("b: big"));
    rig.disk.close("big");
    rig.scenes().load("b");
    for _ in 0..4 {
        rig.run(4.0);
        rig.disk.trickle("big", 1);
    }
    rig.disk.open("big");
    rig.finish_load();
    assert_eq!(rig.last_report().outcome, LoadOutcome::Loaded);
}

#[test]
fn unrelated_work_does_not_restart_the_timeout() {
    let mut rig = towards(scene("b: hung"));
    rig.disk.close("hung");
    rig.scenes().load("b");
    for second in 0..6 {
        let _other = rig.loader().load::<Blob>(format!("other{second}"));
        rig.run(1.0);
    }
    assert_eq!(rig.last_report().outcome, LoadOutcome::TimedOut);
}

#[test]
fn a_suspended_process_does_not_trip_the_timeout() {
    let mut rig = towards(scene("b: b1"));
    rig.disk.close("b1");
    rig.scenes().load("b");
    rig.run(1.0);
    rig.frame(Duration::from_secs(3600)).unwrap();
    assert!(rig.scenes().is_load_pending());
}

#[test]
fn the_timeout_also_guards_settling() {
    let mut rig = towards(scene("b"));
    rig.disk.close("late");
    let late = rig.at("enter b", |_, cx| cx.load::<Blob>("late"));
    rig.scenes().load("b");
    rig.run(4.9);
    assert_eq!(rig.status().phase, Phase::Settling);
    rig.run(0.3);
    assert_eq!(rig.last_report().outcome, LoadOutcome::TimedOut);
    assert!(matches!(late.take().unwrap().get(), LoadState::Failed(_)));
}

#[test]
fn an_asset_can_announce_a_longer_silence() {
    let mut rig = towards(scene("b: slow"));
    rig.disk.close("slow");
    rig.scenes().load("b");
    rig.run(19.5);
    assert!(rig.scenes().is_load_pending());
    rig.run(1.0);
    assert_eq!(rig.names(), "b");
}

#[test]
fn a_failure_names_path_asker_and_cause_and_the_rest_loads() {
    let mut rig = towards(scene("b: model>missing fine"));
    rig.scenes().load("b");
    rig.finish_load();
    assert_eq!(rig.probe("b", |b| b.blobs.iter().map(|blob| blob.length()).sum::<usize>()), 2000);
    let expected =
        "missing: entity not found (while reading; asked for by model>missing, for scene `b`)";
    assert_eq!(
        (rig.last_report().failures[0].to_string(), take_warnings()),
        (expected.into(), expected.into())
    );
}

#[test]
fn a_scene_that_cannot_be_built_leaves_the_old_stack_unharmed() {
    let cases = [
        (scene("b: hung !bad"), "scene `b` can't do without bad: the disk failed"),
        (scene("b: !hung"), "scene `b` can't do without hung: stalled"),
        (scene("b: raw.bad"), "scene `b` can't do without raw.bad: the disk failed"),
        (
            Spec { is_unbuildable: true, ..scene("b: fine") },
            "scene `b` could not be built: no spawn point",
        ),
    ];
    for (level, reason) in cases {
        let mut rig = towards(level);
        ["hung", "bad", "raw.bad"].iter().for_each(|path| rig.disk.close(path));
        let ticket = rig.scenes().load("b");
        rig.run(0.05);
        ["bad", "raw.bad"].iter().for_each(|path| rig.disk.fail(path));
        let steps = rig.finish_load();
        assert_eq!(steps > 10, reason.contains("stalled"), "it gives up as soon as it knows");

        assert_eq!(rig.hooks(), "pause a, resume a, abandoned a");
        assert!(answer(&ticket).starts_with(reason), "{ticket:?}");
        assert_eq!(rig.probe("a", |a| a.notes.pop()), Some(answer(&ticket)));
        assert_eq!((rig.updated(), rig.scenes().current()), ("a".into(), Some("a".into())));
        assert_eq!((rig.last_report().outcome, rig.claimed()), (LoadOutcome::Abandoned, 1));
    }
}

#[test]
fn a_required_asset_at_the_end_of_a_huge_level_is_noticed_before_the_timeout() {
    let crowd: String = (0..10_000).map(|number| format!("{number} ")).collect();
    let mut rig = towards(scene(&format!("b: hung {crowd} !missing")));
    rig.disk.close("hung");
    rig.scenes().load("b");
    assert!(rig.finish_load() < 10);
    assert_eq!(rig.last_report().outcome, LoadOutcome::Abandoned);
}

#[test]
fn with_no_old_stack_the_error_goes_to_the_host() {
    for was_released in [false, true] {
        let mut rig =
            Rig::new([scene("a").layer("hud"), scene("b: !missing").layer("hud"), scene("hud")]);
        if was_released {
            rig = rig.start("a");
        }
        rig.scenes().releasing_first().load("b");
        let error = (0..10).find_map(|_| rig.try_step().err()).unwrap();
        assert!(matches!(error, Error::Scene(SceneError::Asset { .. })), "{error}");
        assert_eq!((rig.names(), rig.scenes().is_loading()), ("".into(), false));
        assert_eq!(rig.start("a").updated(), "a hud");
    }
}

#[test]
fn built_in_types_have_placeholders_and_optional_assets_give_their_error() {
    let files = Memory::new().with("broken.png", "not a picture");
    let game = Game::new(files).scene("level", |need| {
        let (texture, sky) = (need.load::<Texture>("broken.png"), need.load::<Sky>("sky.png"));
        let (model, sound) = (need.load::<Model>("a.glb"), need.load::<Sound>("a.ogg"));
        let (font, save) = (need.load::<Font>("a.ttf"), need.load::<Bytes>("save").optional());
        need.build(|got| {
            let (texture, sky, model, font) =
                (got.take(texture), got.take(sky), got.take(model), got.take(font));
            assert_eq!((texture.size(), model.triangles()), (Vec2::splat(64.0), 8));
            assert_eq!(got.take(sound).pcm().frames(), 0);
            assert_eq!(got.take(save).unwrap_err().kind(), ErrorKind::NotFound);
            Ok(painter(move |canvas| {
                canvas.sky(&sky);
                canvas.model(&model, Mat4::IDENTITY);
                canvas.sprite(&texture, Rect::new(0.0, 0.0, 9.0, 9.0));
                assert!(
                    canvas.text("still here", Vec2::ZERO, TextStyle::new(12.0).font(&font)).size.x
                        > 0.0
                );
            }))
        })
    });
    let mut game = Harness::new(game).unwrap();
    game.scenes().load("level");
    game.finish_load();
    assert_eq!(game.scenes().names(), ["level"]);
}
