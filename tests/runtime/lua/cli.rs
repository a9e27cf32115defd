//! `greenroom run` and `check`, and the example game.

use std::path::Path;

use greenroom::loader::Pack;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::*;
use crate::cli::greenroom;

const EXAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/lua");

/// Gives the exit status, standard output and standard error. The cache is in the folder.
fn run(folder: &Path, arguments: &str) -> (i32, String, String) {
    let mut command = greenroom(folder);
    let output = command
        .env("XDG_CACHE_HOME", folder.join(".cache"))
        .args(arguments.split(' '))
        .output()
        .unwrap();
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    (output.status.code().unwrap(), stdout, stderr)
}

fn game(main: &str) -> TempDir {
    let folder = TempDir::new().unwrap();
    std::fs::write(folder.path().join("main.lua"), format!("local M = SceneManager {main}"))
        .unwrap();
    folder
}

fn packed_example() -> TempDir {
    let folder = TempDir::new().unwrap();
    assert!(
        greenroom(folder.path())
            .args(["pack", EXAMPLE, "game.zip"])
            .output()
            .unwrap()
            .status
            .success()
    );
    folder
}

#[test]
fn the_example_plays_itself_from_a_pack() {
    let folder = packed_example();
    let (status, stdout, stderr) =
        run(folder.path(), "run game.zip --headless --json --screenshots shots");
    assert_eq!(status, 0, "{stderr}");
    let loads = Vec::from_iter(stdout.lines().map(|line| line.parse::<Value>().unwrap()));
    let loads = Vec::from_iter(
        loads.iter().map(|load| json!([load["scene"], load["outcome"], load["failed"]])),
    );
    assert_eq!(
        loads,
        ["Menu", "Forest", "Summit", "Menu"].map(|scene| json!([scene, "loaded", []]))
    );
    assert_has(&stderr, "You brought 5 sparks home");
    for name in ["02-Forest-loading", "02-Forest", "last"] {
        assert!(folder.path().join(format!("shots/{name}.png")).is_file(), "{name}");
    }
    #[cfg(target_os = "linux")]
    assert!(folder.path().join(".cache/greenroom").is_dir());
    assert_eq!(run(folder.path(), "check game.zip --unused").0, 0);
}

#[test]
fn the_example_is_played_with_keys() {
    let (folder, scripts) = (packed_example(), Scripts::new());
    let outcome = scripts.outcome();
    let mut game = Harness::new(
        Game::new(Pack::open(folder.path().join("game.zip")).unwrap()).scripts(scripts),
    )
    .unwrap();
    game.finish_load();
    game.tap(Key::Enter);
    game.run_until(|game| game.scenes().holds() == ["Loading"]);
    game.finish_load();
    game.tap(Key::Escape);
    assert_eq!(game.scenes().names(), ["Forest", "Hud", "Pause"]);
    game.tap(Key::Enter);

    assert!(!game.scenes().preload_status("Summit").is_done);
    game.press(Key::Right);
    game.run_until(|game| game.scenes().preload_status("Summit").is_done);
    assert!(!game.scenes().is_loading());
    game.run_until(|game| game.scenes().is_live("Summit"));
    game.release(Key::Right);
    game.press(Key::Up);
    game.run_until(|game| game.scenes().names() == ["Menu"] && !game.scenes().is_loading());
    game.tap(Key::Down);
    game.tap(Key::Enter);
    assert!(game.wants_quit() && outcome.error().is_none());
}

#[test]
fn the_status_is_the_scripts_or_tells_of_a_failure() {
    let scene = |assets, hook| {
        format!(
            "M.registerScene(1, 'A', {{ assets = {assets}, onUpdate = function() {hook} end }}) M.loadScene(1)"
        )
    };
    let broken_screen = "M.registerScene(2, 'S', { init = error }) M.setLoadingScene(2) ";
    for (main, expected, logged) in [
        (scene("nil", "Engine.quit()"), 0, ""),
        ("Engine.quit(7)".into(), 7, ""),
        (scene("{ 'lost.png' }", "Engine.quit()"), 1, "lost.png"),
        (scene("{ 'lost.png' }", "Engine.quit(0)"), 0, "lost.png"),
        (scene("{ 'lost.txt' }", ""), 1, "can't do without lost.txt"),
        (scene("nil", "Engine.quit(0) error('bad')"), 1, "main.lua:1: bad\n"),
        (
            broken_screen.to_owned() + &scene("nil", "Engine.quit(0)"),
            1,
            "the built-in loading screen stands in",
        ),
        ("if".into(), 1, "main.lua:1: "),
    ] {
        let (status, _, stderr) = run(game(&main).path(), "run . --headless");
        assert_eq!(status, expected, "{main}\n{stderr}");
        assert_has(&stderr, logged);
    }
}

#[test]
fn print_goes_to_standard_output_and_the_cap_can_be_set() {
    let folder = game("print('a', 1, #('x'):rep(5e6)) Engine.quit()");
    let (status, stdout, _) = run(folder.path(), "run main.lua");
    assert_eq!((status, stdout.as_str()), (0, "a\t1\t5000000\n"));
    assert_has(&run(folder.path(), "run . --headless --lua-memory 2").2, "memory limit");
}

#[test]
fn a_path_with_no_game_is_a_wrong_call() {
    let folder = TempDir::new().unwrap();
    std::fs::create_dir_all(folder.path().join("outer/game")).unwrap();
    std::fs::write(folder.path().join("outer/game/main.lua"), "").unwrap();
    run(folder.path(), "pack outer nested.zip");
    for (path, message) in
        [("lost", "lost: "), ("outer", "with a main.lua"), ("nested.zip", "it has game/main.lua")]
    {
        let (status, _, stderr) = run(folder.path(), &format!("run {path}"));
        assert_eq!(status, 2);
        assert_has(&stderr, message);
    }
}

#[test]
fn check_reports_scripts_and_their_scenes() {
    let folder = game(
        "print('hello') M.registerScene(1, 'Room', { assets = function(args) return { args.name } end })",
    );
    let check = || {
        let (status, stdout, _) = run(folder.path(), "check . --json");
        (status, stdout.parse::<Value>().unwrap())
    };
    let (status, found) = check();
    assert_eq!(
        (status, &found["skipped_scenes"], &found["only_bytes"]),
        (0, &json!(["Room"]), &json!([]))
    );
    let main = "SceneManager.registerScene(1, 'Cave', { assets = { 'lost.png' } })";
    std::fs::write(folder.path().join("main.lua"), main).unwrap();
    std::fs::write(folder.path().join("other.lua"), "\nend").unwrap();
    let (status, found) = check();
    let failed = Vec::from_iter(
        found["failed"].as_array().unwrap().iter().map(|it| json!([it["check"], it["path"]])),
    );
    assert_eq!(
        (status, failed),
        (1, vec![json!(["script", "other.lua"]), json!(["asset", "lost.png"])])
    );
    std::fs::write(folder.path().join("a.png"), png(1, 1, |_, _| [0; 4])).unwrap();
    assert_eq!(run(folder.path(), "check . --no-scripts").0, 0);
}
