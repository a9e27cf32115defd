//! Another language, mod or quality in a running game.

use greenroom::loader::Memory;

use crate::support::*;

/// A blob's length says which file it is of.
fn rig() -> Rig {
    let files = Memory::new().with("a", "1").with("b", "1").with("ja/a", "22").with("ja/b", "22");
    let files = files.with("pic.png", png(2, 2, |_, _| [0; 4])).with("mod/pic.png", "damaged");
    let scenes = [scene("level: a"), scene("options: b"), scene("next: b")];
    let mut rig = Rig::reading(Gated::new(files), scenes, |game| game).start("level");
    rig.scenes().push("options");
    rig.run(0.1);
    rig.hooks();
    rig
}

fn lengths(rig: &Rig) -> [usize; 2] {
    ["level", "options"].map(|scene| rig.probe(scene, |probe| probe.blobs[0].length()))
}

fn switch_to(rig: &mut Rig, folder: &'static str) -> Ticket {
    rig.inside("options", move |_, cx| {
        cx.scenes().switch_assets(|to| to.overlays = vec![SourceOverlay::folder(folder)])
    })
}

#[test]
fn a_switch_is_one_load_and_everything_changes_in_the_frame_that_announces_it() {
    let mut rig = rig();
    rig.disk.close("ja/b");
    let ticket = switch_to(&mut rig, "ja");
    rig.run(1.0);
    let status = rig.status();
    assert_eq!((status.kind, &*status.scene, lengths(&rig)), (LoadKind::Switch, "options", [1, 1]));
    assert!((0.1..0.95).contains(&status.progress), "{status:?}");

    rig.disk.open("ja/b");
    while rig.reports.borrow().is_empty() {
        assert_eq!(lengths(&rig), [1, 1]);
        rig.step();
    }
    assert_eq!((lengths(&rig), answer(&ticket)), ([2, 2], "true".into()));
    assert_eq!(rig.last_report().assets.bytes_resident, 4);
    rig.finish_load();
    assert_eq!(rig.hooks(), "pause options, loaded level, loaded options, resume options");
    assert_eq!((rig.scenes().current().unwrap(), rig.claimed()), ("level".into(), 2));
    assert_eq!(answer(&switch_to(&mut rig, "ja")), "false");
}

#[test]
fn a_damaged_file_a_stall_or_a_cancel_changes_nothing_and_the_game_goes_on() {
    let mut rig = rig();
    let _picture = fetch::<Texture>(&mut rig, "pic.png", ImageOptions::new());
    let ticket = switch_to(&mut rig, "mod");
    rig.finish_load();
    assert!(
        matches!(ticket.result(), Some(Err(SceneError::Switch(error))) if error.path() == "pic.png")
    );
    assert_eq!(
        (rig.last_report().outcome, rig.last_report().failures.len()),
        (LoadOutcome::Abandoned, 1)
    );

    rig.disk.close("ja/b");
    let ticket = switch_to(&mut rig, "ja");
    rig.finish_load();
    assert!(answer(&ticket).contains("b: stalled"), "{ticket:?}");
    let ticket = switch_to(&mut rig, "ja");
    rig.run(0.5);
    assert!(rig.scenes().cancel_load());
    rig.disk.open("ja/b");
    rig.run(0.5);
    assert_eq!((answer(&ticket), rig.updated()), ("cancelled".into(), "options".into()));
    assert_eq!((lengths(&rig), rig.loader().settings()), ([1, 1], AssetSettings::default()));
}

#[test]
fn a_second_switch_builds_on_the_first_and_the_stack_may_change_meanwhile() {
    let mut rig = rig();
    rig.disk.close("ja/a");
    let first = switch_to(&mut rig, "ja");
    let second = rig.scenes().switch_assets(|to| to.texture_quality = TextureQuality::Half);
    let popped = rig.scenes().pop();
    rig.run(0.5);
    rig.disk.open("ja/a");
    rig.finish_load();
    assert_eq!(
        [first, second, popped].map(|it| answer(&it)),
        ["superseded by a load of `options`", "true", "true"]
    );
    let settings = rig.loader().settings();
    assert_eq!((settings.overlays.len(), settings.texture_quality), (1, TextureQuality::Half));

    rig.scenes().load("next");
    let refused = rig.scenes().switch_assets(|to| to.overlays.clear());
    rig.finish_load();
    assert_eq!(answer(&refused), "refused, because `next` is loading");
    assert_eq!(rig.probe("next", |probe| probe.blobs[0].length()), 2);
}
