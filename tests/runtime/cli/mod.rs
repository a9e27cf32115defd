mod profile;
mod shipping;

use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::*;

pub fn greenroom(folder: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_greenroom"));
    command
        .current_dir(folder)
        .env_remove("DISPLAY")
        .env_remove("WAYLAND_DISPLAY")
        .env_remove("RUST_LOG");
    command
}

/// Four assets, and files that are none.
pub fn level() -> TempDir {
    let folder = TempDir::new().unwrap();
    let (gltf, buffer) = square(json!({}), Some("../textures/skin.png"));
    let files = [
        ("models/square.gltf", gltf.into_bytes()),
        ("models/square.bin", buffer),
        (
            "textures/skin.png",
            png(4, 2, |x, _| if x < 2 { [255, 0, 0, 255] } else { [0, 0, 255, 0] }),
        ),
        ("textures/._skin.png", b"Finder's".into()),
        ("hum.wav", wav(8000, 2, 4000, |_, _| 0.25)),
        ("mono.ttf", epaint_default_fonts::HACK_REGULAR.into()),
        ("notes.txt", b"to do".into()),
    ];
    for (path, bytes) in files {
        let file = folder.path().join(path);
        std::fs::create_dir_all(file.parent().unwrap()).unwrap();
        std::fs::write(file, bytes).unwrap();
    }
    folder
}

/// Gives the exit status, the JSON lines and standard error.
pub fn run(folder: &TempDir, arguments: &str) -> (i32, Vec<Value>, String) {
    let output =
        greenroom(folder.path()).args(arguments.split(' ')).arg("--json").output().unwrap();
    let lines = String::from_utf8(output.stdout)
        .unwrap()
        .lines()
        .map(|line| line.parse().unwrap())
        .collect();
    (output.status.code().unwrap(), lines, String::from_utf8_lossy(&output.stderr).into())
}

#[test]
fn inspect_describes_each_kind() {
    let (status, lines, _) =
        run(&level(), "inspect textures/skin.png hum.wav models/square.gltf mono.ttf");
    let texture = json!({
        "path": "textures/skin.png", "kind": "texture", "width": 4, "height": 2, "layers": 1, "mip_levels": 1,
        "mean_rgba": [0.5, 0.0, 0.5, 0.5], "top_left_rgba": [1.0, 0.0, 0.0, 1.0],
    });
    let sound = json!({ "path": "hum.wav", "kind": "sound", "sample_rate": 8000, "channels": 2, "frames": 4000, "rms": 0.25 });
    let mesh = json!({
        "path": "models/square.gltf", "kind": "mesh", "triangles": 2, "textures": 1,
        "bounds": [[-1.0, -1.0, 0.0], [1.0, 1.0, 0.0]],
    });
    assert_eq!(
        (status, &lines[..3], &lines[3]["family"]),
        (0, &[texture, sound, mesh][..], &json!("Hack"))
    );
}

#[test]
fn inspect_names_what_is_wrong_and_goes_on() {
    let folder = level();
    std::fs::write(folder.path().join("cut.png"), &png(64, 64, |x, y| [(x * y) as u8; 4])[..200])
        .unwrap();
    let (status, lines, _) = run(&folder, "inspect gone.png cut.png notes.txt models hum.wav");
    for (line, cause) in
        lines.iter().zip(["(os error 2)", "truncated", "unknown format", "not a file"])
    {
        let error = line["error"].as_str().unwrap();
        assert!(error.contains(cause) && error.contains(line["path"].as_str().unwrap()), "{error}");
    }
    assert_eq!((status, &lines[4]["kind"]), (1, &json!("sound")));
}

#[test]
fn a_wrong_call_exits_with_two() {
    let folder = level();
    std::fs::create_dir(folder.path().join("empty")).unwrap();
    for call in [
        "inspect",
        "dance",
        "view gone",
        "bench empty",
        "bench . --runs 0",
        "view . --throttle 0",
        "view . --timeout NaN",
    ] {
        let (status, lines, errors) = run(&folder, call);
        assert!(status == 2 && lines.is_empty() && errors.starts_with("error"), "{call}: {errors}");
    }
}

#[test]
fn bench_counts_one_run() {
    let folder = level();
    std::fs::remove_dir_all(folder.path().join("models")).unwrap();
    let font = epaint_default_fonts::HACK_REGULAR.len();
    for (options, pixels) in
        [("--runs 2", 32), ("--threads 0 --mips", 44), ("--throttle 500 --runs 1", 32)]
    {
        let (status, lines, _) = run(&folder, &format!("bench . {options}"));
        let counts = ["files", "failed", "decoded_bytes", "cache_hits"]
            .map(|key| lines[0][key].as_u64().unwrap() as usize);
        assert_eq!((status, counts), (0, [3, 0, pixels + 16_000 + font, 0]));
        assert!(
            ["input_bytes", "wall_s", "progress_error"].iter().all(|key| lines[0][key].is_number())
        );
    }
}

#[test]
fn bench_fills_the_cache_and_the_next_process_uses_it() {
    let folder = level();
    let [first, second] =
        [(); 2].map(|()| run(&folder, "bench . --runs 1 --mips --cache .cache").1.remove(0));
    assert_eq!([&first["cache_hits"], &second["cache_hits"]], [0, 3]);
    assert_eq!(first["decoded_bytes"], second["decoded_bytes"]);
}

/// A limit on the size of files stands in for a full disk. Unless its signal is ignored, it kills the
/// process in the middle of a write.
#[cfg(unix)]
#[test]
fn a_full_disk_or_a_kill_while_writing_the_cache_costs_only_a_decode() {
    for (prelude, status, leftovers) in [("trap '' XFSZ", Some(0), 0), ("ulimit -c 0", None, 1)] {
        let folder = level();
        let script = format!("{prelude}; ulimit -f 4; exec \"$0\" bench . --cache .cache");
        let mut shell = Command::new("sh");
        shell.args(["-c", &script, env!("CARGO_BIN_EXE_greenroom")]).current_dir(&folder);
        let output = shell.env_remove("RUST_LOG").output().unwrap();
        let has_warned = String::from_utf8_lossy(&output.stderr).contains("can't be written");
        let unfinished = || {
            let files = std::fs::read_dir(folder.path().join(".cache/greenroom-decoded")).unwrap();
            files.filter(|it| format!("{it:?}").contains(".unfinished")).count()
        };
        assert_eq!((output.status.code(), unfinished()), (status, leftovers));
        assert_eq!(has_warned, status.is_some());

        for hits in [0, 4] {
            let (status, lines, _) = run(&folder, "bench . --runs 1 --cache .cache");
            assert_eq!((status, &lines[0]["cache_hits"], unfinished()), (0, &json!(hits), 0));
        }
    }
}

#[test]
fn bench_on_the_gpu_counts_frames() {
    let (status, lines, errors) = run(&level(), "bench . --gpu --runs 1");
    let report = &lines[0];
    assert_eq!(
        (status, &report["files"], &report["failed"]),
        (0, &json!(4), &json!(0)),
        "{errors}"
    );
    let [frames, missed] = ["frames", "missed_frames"].map(|key| report[key].as_u64().unwrap());
    assert!(report["adapter"].is_string() && frames > 1 && missed <= frames, "{report}");
    let times = ["median", "p99", "max"].map(|key| report["main_thread_ms"][key].as_f64().unwrap());
    assert!(times.is_sorted(), "{report}");
}

#[test]
fn view_loads_what_it_can_and_saves_both_screenshots() {
    let folder = level();
    std::fs::write(folder.path().join("bad.ogg"), "").unwrap();
    // Only Linux can be left without a display.
    let headless = if cfg!(target_os = "linux") { "" } else { " --headless" };
    let (status, lines, errors) = run(&folder, &format!("view . --screenshots .shots{headless}"));
    assert_eq!((status, lines.len()), (1, 1), "{errors}");
    assert!(errors.contains("bad.ogg: the file is empty"), "{errors}");
    assert_eq!(errors.contains("There is no display"), headless.is_empty(), "{errors}");
    let load = &lines[0];
    assert_eq!(
        [&load["outcome"], &load["assets"], &load["failed"][0]["path"]],
        [&json!("loaded"), &json!(6), &json!("bad.ogg")]
    );
    assert_eq!(load["progress"].as_array().unwrap().last().unwrap()[1], 1.0);

    let [loading, loaded] = ["loading", "loaded"]
        .map(|name| image::open(folder.path().join(format!(".shots/{name}.png"))).unwrap());
    assert!(loading != loaded && loaded.to_rgb8().pixels().any(|pixel| pixel.0 == [255, 0, 0]));
}

#[test]
fn the_demo_plays_itself_through_from_any_folder() {
    let (status, loads, errors) = run(&TempDir::new().unwrap(), "demo --auto --headless");
    assert_eq!(status, 0, "{errors}");
    let route: Vec<_> = loads.iter().map(|load| load["scene"].as_str().unwrap()).collect();
    assert_eq!(route[..7], ["title", "forest", "lake", "peak", "lake", "forest", "title"]);
    // A slow machine may outrun the regions, and wait for them more than once.
    let mut kinds: Vec<_> = loads[7..].iter().map(|load| load["kind"].as_str().unwrap()).collect();
    kinds.dedup_by(|a, b| [*a, *b] == ["regions"; 2]);
    assert_eq!((kinds, route[9]), (vec!["switch", "switch", "scene", "regions"], "isles"));
    assert!(loads.iter().all(|load| load["outcome"] == "loaded" && load["failed"] == json!([])));
    assert!(loads[1..6].iter().all(|load| load["resident_bytes"].as_u64().unwrap() >= 100_000_000));
    assert_eq!(
        [&loads[2]["preloaded"], &loads[2]["frames"], &loads[3]["preloaded"]],
        [&json!(true), &json!(1), &json!(false)]
    );
}
