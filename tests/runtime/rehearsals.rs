//! Checking, profiling and packing from code, with a game's own types.

use greenroom::loader::{Loader, Memory, Pack};
use greenroom::tools::{PackWriter, ProblemKind, Rehearsal, Report};

use crate::support::*;

const LEVEL: SceneKey<String> = SceneKey::new("level");

/// Its file names a background from the root.
struct Map(#[expect(dead_code, reason = "it keeps the claim")] Asset<Texture>);

impl Load for Map {
    type Options = ();

    async fn load(cx: &LoadContext, _: &()) -> Result<Self, BoxError> {
        Ok(Self(cx.load_from_root(cx.read().await?.text()).or_placeholder().await?))
    }
}

struct Open(Regions<IVec2, ()>);

impl Scene for Open {
    fn enter(&mut self, cx: &mut Context<Self>) {
        cx.stream(&self.0);
        std::mem::forget(cx.scenes().hold("never released"));
    }
}

fn files() -> Vec<(&'static str, Vec<u8>)> {
    let picture = |side| png(side, side, |_, _| [9; 4]);
    vec![
        ("levels/1.map", b"/art/sky.png".into()),
        ("levels/2.map", b"art/lost.png".into()),
        ("levels/3.map", b"art/wide.png".into()),
        ("levels/all.toml", b"assets = ['2.map']".into()),
        ("art/sky.png", picture(4)),
        ("art/wide.png", picture(64)),
        ("art/old.png", picture(4)),
        ("ja/art/sky.png", picture(8)),
        ("cells/0", b"fine".into()),
        ("cells/1", b"".into()),
    ]
}

fn memory() -> Memory {
    files().into_iter().fold(Memory::new(), |all, (path, bytes)| all.with(path, bytes))
}

fn game(files: impl Into<loader::AnySource>) -> Game {
    let level = |need: &mut Need, path: &String| {
        need.load::<Map>(path);
        need.build(|_| Ok(painter(|_| {})))
    };
    let open = |need: &mut Need| {
        let grid = Grid::xy(Vec2::ONE).cells(IVec2::ZERO, ivec2(2, 0));
        let cells = Regions::grid(grid, 0.5, |need, cell| {
            let file = need.load::<Bytes>(format!("cells/{}", cell.x));
            need.build(
                |got| if got.take(file).is_empty() { Err("no ground".into()) } else { Ok(()) },
            )
        });
        need.build(|_| Ok(Open(cells?)))
    };
    let broken = |need: &mut Need| need.build::<Painter>(|_| Err("no spawn point".into()));
    let game =
        Game::new(files).scene_with(LEVEL, level).scene("open", open).scene("broken", broken);
    game.loader(|loader| loader.manifest_extension::<Map>("map"))
}

fn blamed(report: &Report) -> Vec<(ProblemKind, &str)> {
    report.problems.iter().map(|problem| (problem.kind, &*problem.path)).collect()
}

#[test]
fn one_loop_rehearses_every_level_from_nothing() {
    let rehearsal = Rehearsal::of_game(game(memory())).unwrap();
    let mut rehearsal = rehearsal.budget(|budget| budget.texture_side = Some(32));
    let levels = rehearsal.files("levels/*.map").unwrap();
    let reports =
        Vec::from_iter(levels.iter().map(|it| rehearsal.scene(LEVEL.with(it.to_string()))));
    let expected = [
        vec![],
        vec![(ProblemKind::Asset, "art/lost.png")],
        vec![(ProblemKind::Texture, "art/wide.png")],
    ];
    assert_eq!(Vec::from_iter(reports.iter().map(blamed)), expected);
    assert!(
        reports[1].to_string().contains("(needed by levels/2.map)\nlevel failed, with 1 problem")
    );
    assert!(reports[0].profile.page("one").contains("art/sky.png"));

    let again = rehearsal.scene(LEVEL.with("levels/1.map".into()));
    assert_eq!((again.loaded.len(), again.decoded_bytes), (2, reports[0].decoded_bytes));
    assert_eq!(blamed(&rehearsal.scene("levle")), [(ProblemKind::Scene, r#"Target("levle")"#)]);
}

#[test]
fn registered_scenes_are_built_with_all_of_their_regions() {
    let reports = Rehearsal::of_game(game(memory())).unwrap().scenes();
    let region = (ProblemKind::Scene, "region IVec2(1, 0) of `open`");
    let expected =
        [vec![region, (ProblemKind::Asset, "cells/2")], vec![(ProblemKind::Scene, "broken")]];
    assert_eq!(Vec::from_iter(reports.iter().map(blamed)), expected);
}

#[test]
fn a_manifests_own_types_are_followed_only_where_the_loader_knows_them() {
    let list = |batch: &loader::Batch| _ = batch.load::<Manifest>("levels/all.toml");
    let plain = Rehearsal::of_loader(Loader::new(memory())).assets("all", list);
    assert_eq!(
        (plain.passed(), Vec::from_iter(&plain.only_bytes)),
        (true, vec![&"levels/2.map".into()])
    );
    let own = Rehearsal::of_game(game(memory())).unwrap().assets("all", list);
    assert_eq!(
        (blamed(&own), own.only_bytes.len()),
        (vec![(ProblemKind::Asset, "art/lost.png")], 0)
    );
}

#[test]
fn what_no_rehearsal_used_is_listed_and_can_be_left_out_of_a_pack() {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path().join("assets");
    for (path, bytes) in files() {
        std::fs::create_dir_all(root.join(path).parent().unwrap()).unwrap();
        std::fs::write(root.join(path), bytes).unwrap();
    }
    let mut rehearsal = Rehearsal::of_game(game(&root)).unwrap();
    rehearsal.scenes();
    for overlays in [vec![], vec![SourceOverlay::folder("ja")]] {
        rehearsal.loader().switch(|to| to.overlays = overlays).wait().unwrap();
        assert!(rehearsal.scene(LEVEL.with("levels/1.map".into())).passed());
    }
    let unused = Vec::from_iter(rehearsal.unused_files().unwrap().iter().map(ToString::to_string));
    assert_eq!(
        unused,
        ["art/old.png", "art/wide.png", "levels/2.map", "levels/3.map", "levels/all.toml"]
    );

    let out = folder.path().join("game.zip");
    PackWriter::new(&root).only_used_by(&rehearsal).exclude("cells").write(&out).unwrap();
    let mut packed =
        Vec::from_iter(Pack::open(&out).unwrap().paths().iter().map(ToString::to_string));
    packed.sort();
    assert_eq!(packed, ["art/sky.png", "ja/art/sky.png", "levels/1.map"]);
}

#[test]
fn a_region_whose_path_is_refused_fails_its_scene() {
    let open = |need: &mut Need| {
        let cells =
            Regions::grid(Grid::xy(Vec2::ONE).cells(IVec2::ZERO, IVec2::ZERO), 0.5, |need, _| {
                need.load::<Bytes>("../outside");
                need.build(|_| Ok(()))
            });
        need.build(|_| Ok(Open(cells?)))
    };
    let report = Rehearsal::of_game(Game::new(memory()).scene("open", open)).unwrap().scene("open");
    assert_eq!(blamed(&report), [(ProblemKind::Asset, "../outside")]);
}
