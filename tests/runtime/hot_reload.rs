//! Real files, saved under a running game.

use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use crate::support::*;

/// Its file's text, where a word after an `@` stands for another file's.
struct Note {
    text: String,
    _quoted: Vec<Asset<Note>>,
}

impl Load for Note {
    type Options = ();

    async fn load(cx: &LoadContext, _: &()) -> Result<Self, BoxError> {
        let (mut text, mut quoted) = (String::new(), Vec::<Asset<Self>>::new());
        for word in cx.read().await?.text().split_whitespace() {
            text += match word.strip_prefix('@') {
                Some(path) => &quoted.push_mut(cx.load(path).await?).text,
                None => word,
            };
        }
        Ok(Self { text, _quoted: quoted })
    }
}

struct Board([Asset<Note>; 2]);

impl Scene for Board {
    fn update(&mut self, _: &mut Context<Self>) {
        self.0.iter_mut().for_each(|note| _ = note.refresh());
    }
}

fn write(root: &Path, files: &[(&str, &str)]) {
    for (path, text) in files {
        fs::create_dir_all(root.join(path).parent().unwrap()).unwrap();
        fs::write(root.join(path), text).unwrap();
    }
}

fn start(root: &Path) -> Harness {
    write(root, &[("a", "A @b"), ("b", "B")]);
    let game = Game::new(root).hot_reload(true).scene("board", |need| {
        let notes = ["a", "b"].map(|path| need.load(path));
        need.build(|got| Ok(Board(got.take(notes))))
    });
    let mut game = Harness::new(game).unwrap();
    game.load("board");
    game
}

/// The system tells of a save in its own time. The limit only keeps a broken watch from hanging the test.
#[track_caller]
fn expect(game: &mut Harness, texts: [&str; 2]) {
    let began = Instant::now();
    let shown = |board: &mut Board| board.0.each_ref().map(|note| note.text.clone());
    while game.scenes().visit("board", shown).unwrap() != texts {
        assert!(
            began.elapsed() < Duration::from_secs(60),
            "{:?}",
            game.scenes().visit("board", shown)
        );
        game.step();
    }
}

#[test]
fn a_dependency_is_turned_round_with_no_false_cycle() {
    let root = tempfile::tempdir().unwrap();
    let mut game = start(root.path());
    write(root.path(), &[("a", "A")]);
    expect(&mut game, ["A", "B"]);
    write(root.path(), &[("b", "B @a")]);
    expect(&mut game, ["A", "BA"]);
    write(root.path(), &[("a", "1 @b"), ("b", "2")]);
    expect(&mut game, ["12", "2"]);
}

#[test]
fn the_watch_outlives_its_root_folder_being_replaced() {
    let outer = tempfile::tempdir().unwrap();
    let (root, export) = (outer.path().join("build/assets"), outer.path().join("export"));
    let mut game = start(&root);
    let replacements: [&dyn Fn(); 3] = [
        &|| fs::remove_dir_all(&root).unwrap(),
        &|| fs::rename(&root, outer.path().join("old")).unwrap(),
        &|| fs::remove_dir_all(outer.path().join("build")).unwrap(),
    ];
    for (round, take_away) in ["1", "2", "3"].into_iter().zip(replacements) {
        write(&export, &[("a", round), ("b", "new")]);
        take_away();
        fs::create_dir_all(root.parent().unwrap()).unwrap();
        fs::rename(&export, &root).unwrap();
        expect(&mut game, [round, "new"]);
        write(&root, &[("b", "saved")]);
        expect(&mut game, [round, "saved"]);
    }
}

#[test]
fn saves_are_seen_in_an_overlays_folder_and_in_a_mod_that_is_turned_on() {
    let (root, the_mod) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    write(root.path(), &[("lang/ja/b", "び")]);
    write(the_mod.path(), &[("a", "mod")]);
    let mut game = start(root.path());
    game.scenes().switch_assets(|to| {
        to.overlays = vec![SourceOverlay::folder("lang/ja"), SourceOverlay::source(the_mod.path())]
    });
    expect(&mut game, ["mod", "び"]);
    write(root.path(), &[("lang/ja/b", "ビ")]);
    write(the_mod.path(), &[("a", "patched")]);
    expect(&mut game, ["patched", "ビ"]);
}
