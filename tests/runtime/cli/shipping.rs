//! `pack`, `check`, and packs and manifests as the `PATH` of a command.

use std::fs;

use serde_json::{Value, json};
use tempfile::TempDir;

use super::{level, run};
use crate::support::png;

fn write(folder: &TempDir, path: &str, bytes: impl AsRef<[u8]>) {
    fs::write(folder.path().join(path), bytes).unwrap();
}

/// Each as its check and its message.
fn problems(folder: &TempDir, arguments: &str) -> Vec<String> {
    let (status, lines, errors) = run(folder, &format!("check {arguments}"));
    let failed = lines[0]["failed"].as_array().unwrap();
    assert_eq!(
        (status, &lines[0]["passed"]),
        (i32::from(!failed.is_empty()), &json!(failed.is_empty())),
        "{errors}"
    );
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    failed.iter().map(|problem| text(&problem["check"]) + " " + &text(&problem["error"])).collect()
}

#[track_caller]
fn assert_problems(folder: &TempDir, arguments: &str, expected: &[[&str; 2]]) {
    let found = problems(folder, arguments);
    let fits = |(problem, [start, part]): (&String, &[&str; 2])| {
        problem.starts_with(start) && problem.contains(part)
    };
    assert!(found.len() == expected.len() && found.iter().zip(expected).all(fits), "{found:#?}");
}

#[test]
fn a_pack_is_reproducible_and_loads_like_its_folder() {
    let (folder, twin) = (level(), level());
    let old = fs::File::options().write(true).open(twin.path().join("hum.wav")).unwrap();
    old.set_modified(std::time::UNIX_EPOCH).unwrap();
    let counts = |path: &str| {
        let (status, lines, errors) = run(&folder, &format!("bench {path} --runs 1"));
        assert_eq!(status, 0, "{errors}");
        ["files", "input_bytes", "decoded_bytes"].map(|key| lines[0][key].as_u64().unwrap())
    };
    let mut sizes = Vec::new();
    for arguments in ["pack . game.zip", "pack . game.zip --deflate"] {
        let packs = [&folder, &folder, &twin].map(|folder| {
            assert_eq!(run(folder, arguments).1[0]["files"], 6);
            fs::read(folder.path().join("game.zip")).unwrap()
        });
        assert!(packs[0] == packs[1] && packs[1] == packs[2]);
        assert_eq!(counts("game.zip"), counts("."));
        sizes.push(packs[0].len());
    }
    assert!(sizes[1] < sizes[0]);
}

#[cfg(unix)]
#[test]
fn a_pack_that_fails_leaves_the_earlier_one_and_nothing_else() {
    let (folder, out) = (level(), TempDir::new().unwrap());
    let pack = out.path().join("game.zip");
    fs::write(&pack, "earlier").unwrap();
    let untouched =
        || fs::read(&pack).unwrap() == b"earlier" && fs::read_dir(&out).unwrap().count() == 1;

    for script in [r#"trap "" XFSZ; ulimit -f 20; exec "$@""#, r#"ulimit -f 20; exec "$@""#] {
        let mut shell = std::process::Command::new("sh");
        shell
            .args(["-c", script, "sh", env!("CARGO_BIN_EXE_greenroom"), "pack"])
            .args([folder.path(), &pack]);
        assert!(!shell.output().unwrap().status.success() && untouched());
    }
    std::os::unix::fs::symlink("nowhere", folder.path().join("lost.png")).unwrap();
    let (status, _, errors) = run(&folder, &format!("pack . {}", pack.display()));
    assert!(status == 1 && errors.contains("lost.png") && untouched(), "{errors}");
    for wrong in [
        "pack hum.wav a.zip",
        "pack gone a.zip",
        "pack models gone/a.zip",
        "pack models textures",
        "pack models notes.txt",
    ] {
        assert_eq!(run(&folder, wrong).0, 2, "{wrong}");
    }
}

#[test]
fn every_command_takes_a_manifest_in_a_folder_or_a_pack() {
    let folder = level();
    write(
        &folder,
        "level.toml",
        "assets = ['models/*.gltf', 'notes.txt', { path = 'hum.wav', type = 'music' }]",
    );
    run(&folder, "pack . game.zip");
    for path in ["level.toml", "game.zip/level.toml"] {
        assert_problems(&folder, path, &[]);
        let (status, lines, errors) = run(&folder, &format!("bench {path} --runs 1"));
        assert_eq!((status, &lines[0]["files"]), (0, &json!(3)), "{errors}");
    }
    let (status, lines, errors) = run(&folder, "view game.zip/level.toml --headless");
    assert_eq!((status, &lines[0]["outcome"]), (0, &json!("loaded")), "{errors}");

    write(&folder, "level.toml", "\nassets = ['*.ogg']");
    assert_problems(
        &folder,
        "level.toml",
        &[["asset ", "level.toml: line 2: *.ogg matches no file"]],
    );
    write(&folder, "game.zip", "PK");
    assert_problems(&folder, "game.zip", &[["asset game.zip: ", "no zip archive"]]);
}

#[test]
fn check_names_every_bad_file() {
    let folder = level();
    assert_problems(&folder, ".", &[]);
    let flac = include_bytes!("../../../loader/tests/fixtures/tone.flac");
    write(&folder, "cut.flac", &flac[..flac.len() - 100]);
    write(&folder, "textures/skin.png", "");
    write(&folder, "hut.obj", "mtllib hut.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3");
    let listed = "assets = [\n'Hum.wav',\n'gone.dat',\n'models/square.gltf',\n'hut.obj',\n{ path = 'cut.flac', type = 'music' }]";
    write(&folder, "level.toml", listed);
    let found = problems(&folder, "level.toml").join("\n");
    for says in [
        "hum.wav? Letter case matters (listed at ",
        "gone.dat: file not found",
        "level.toml:3)",
        "skin.png: the file is empty (needed by ",
        "hut.mtl: file not found",
        "cut.flac: ",
    ] {
        assert!(found.contains(says), "{says}: {found}");
    }
    assert_eq!(found.lines().count(), 5, "{found}");
}

#[cfg(target_os = "linux")]
#[test]
fn check_points_out_the_codecs_that_a_lean_game_leaves_out() {
    let folder = level();
    assert_eq!(run(&folder, "check .").1[0]["features"], json!({}));
    write(&folder, "voice.ogg", include_bytes!("../../../loader/tests/fixtures/tone.opus"));
    let (status, lines, _) = run(&folder, "check .");
    assert_eq!((status, &lines[0]["features"]), (0, &json!({ "opus": ["voice.ogg"] })));
    let printed = super::greenroom(folder.path()).args(["check", "."]).output().unwrap().stdout;
    assert!(
        String::from_utf8_lossy(&printed)
            .contains("`opus`, which `game` leaves out, for voice.ogg")
    );
}

#[test]
fn check_finds_names_that_differ_in_case_alone() {
    let folder = level();
    let sound = fs::read(folder.path().join("hum.wav")).unwrap();
    let mut pack = zip::ZipWriter::new(fs::File::create(folder.path().join(".both.zip")).unwrap());
    for name in ["hum.wav", "HUM.wav"] {
        pack.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        std::io::Write::write_all(&mut pack, &sound).unwrap();
    }
    pack.finish().unwrap();
    assert_problems(&folder, ".both.zip", &[["case hum.wav: ", "HUM.wav"]]);

    // Not every file system can hold both.
    if !folder.path().join("HUM.wav").exists() {
        write(&folder, "HUM.wav", sound);
        assert_problems(&folder, ".", &[["case hum.wav: ", "HUM.wav"]]);
    }
}

#[test]
fn check_holds_a_load_to_its_budgets() {
    let folder = level();
    write(&folder, "textures/skin.png", png(1000, 500, |_, _| [0; 4]));
    assert_problems(&folder, ". --max-texture 1000 --max-memory 3.5 --max-seconds 3600", &[]);
    assert_problems(
        &folder,
        "models/square.gltf --max-texture 999",
        &[["texture ", "skin.png: 1000 x 500 px"]],
    );
    assert_problems(
        &folder,
        ". --max-memory 2.5",
        &[["memory 3.0 MB", "the largest:\n            2.7 MB  textures/skin.png"]],
    );
    // The simulated disk can't deliver the font any sooner.
    assert_problems(&folder, "mono.ttf --throttle 2 --max-seconds 0.1", &[["time ", "mono.ttf"]]);
    assert_eq!(run(&folder, "check gone").0, 2);
}

#[test]
fn check_takes_the_games_root_and_several_paths() {
    let folder = level();
    write(&folder, "models/level.toml", "assets = ['../hum.wav']");
    assert_problems(
        &folder,
        "models/level.toml --root models",
        &[["asset level.toml: line 1", "leaves the asset root"]],
    );
    assert_problems(&folder, "models", &[["asset ", "leaves the asset root"]]);
    run(&folder, "pack . game.zip");
    let (status, lines, errors) =
        run(&folder, "check models/level.toml models game.zip/models --root .");
    assert_eq!(
        (status, Vec::from_iter(lines.iter().map(|line| &line["files"]))),
        (0, vec![&json!(1); 3]),
        "{errors}"
    );
    assert_eq!(run(&folder, "check hum.wav --root models").0, 2);
}

#[cfg(unix)]
#[test]
fn check_looks_at_links_and_at_a_packs_other_files() {
    let folder = level();
    run(&folder, "pack . game.zip");
    let mut pack = fs::read(folder.path().join("game.zip")).unwrap();
    let notes = pack.windows(5).position(|bytes| bytes == b"to do").unwrap();
    pack[notes] ^= 1;
    write(&folder, "game.zip", pack);
    assert_problems(&folder, "game.zip", &[["asset notes.txt: ", "damaged in game.zip"]]);

    let link = |to, at| std::os::unix::fs::symlink(to, folder.path().join(at)).unwrap();
    link("../textures", "models/linked");
    link("circle", "textures/circle");
    for text in ["assets = ['*.png']", "assets = []"] {
        write(&folder, "textures/level.toml", text);
        assert_problems(&folder, "models/linked/level.toml --root models", &[]);
    }
    assert_problems(&folder, "textures", &[["asset ", "circle"]]);
}

// macOS can't have both.
#[cfg(not(target_os = "macos"))]
#[test]
fn a_place_in_a_pack_may_be_composed_either_way_but_no_two_files_may_share_a_name() {
    let folder = level();
    let picture = png(1, 1, |_, _| [9; 4]);
    write(&folder, "cafe\u{301}.png", &picture);
    assert_eq!(run(&folder, "pack . game.zip").0, 0);
    assert_problems(&folder, "game.zip/caf\u{e9}.png", &[]);

    write(&folder, "caf\u{e9}.png", &picture);
    assert_problems(&folder, ".", &[["asset", "different Unicode compositions"]]);
    let (status, _, errors) = run(&folder, "pack . game.zip");
    assert!(status == 1 && errors.contains("different Unicode compositions"), "{errors}");
}

#[test]
fn pack_leaves_out_what_is_excluded() {
    let folder = level();
    for (globs, files) in [
        ("*.bin", 5),
        ("models/", 4),
        ("./textures/*.png --exclude notes.txt", 4),
        (r"models\*.gltf", 5),
        ("/skin.png", 6),
    ] {
        let (status, lines, _) = run(&folder, &format!("pack . out.zip --exclude {globs}"));
        assert_eq!((status, &lines[0]["files"]), (0, &json!(files)), "{globs}");
    }
    assert!(run(&folder, "pack . out.zip --exclude *.psd").2.contains("*.psd matches nothing"));
    assert_eq!(
        ["*", "a**b"].map(|glob| run(&folder, &format!("pack . out.zip --exclude {glob}")).0),
        [2; 2]
    );
}

#[test]
fn inspect_takes_a_place_in_a_pack() {
    let folder = level();
    run(&folder, "pack . game.zip");
    let (status, lines, _) =
        run(&folder, "inspect game.zip/models/square.gltf game.zip/textures/Skin.png");
    assert_eq!((status, &lines[0]["textures"]), (1, &json!(1)));
    assert!(lines[1]["error"].as_str().unwrap().contains("did you mean textures/skin.png"));
}

#[test]
fn check_names_the_files_that_are_only_bytes_to_it_and_those_that_nothing_uses() {
    let folder = level();
    std::fs::write(folder.path().join("a.toml"), "assets = ['models/*.gltf', 'notes.txt']")
        .unwrap();
    std::fs::write(folder.path().join("b.toml"), "assets = ['hum.wav']").unwrap();
    run(&folder, "pack . game.zip");
    let (status, lines, _) = run(&folder, "check a.toml b.toml --root . --unused");
    assert_eq!((status, &lines[0]["only_bytes"]), (0, &json!(["notes.txt"])));
    assert_eq!(lines[2], json!({ "unused": ["game.zip", "mono.ttf"] }));
    let (_, lines, _) = run(&folder, "check game.zip/a.toml --unused");
    assert_eq!(lines[1], json!({ "unused": ["b.toml", "hum.wav", "mono.ttf"] }));
    assert_eq!(
        run(&folder, "check game.zip").1[0]["only_bytes"],
        json!(["a.toml", "b.toml", "notes.txt"])
    );
    assert_eq!(run(&folder, "check a.toml --unused").0, 2);
}
