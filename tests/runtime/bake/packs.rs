use std::io::{Read, Write};

use greenroom::loader::testing::SteppedClock;
use greenroom::loader::{AnySource, Priority};
use greenroom::tools::Rehearsal;
use parking_lot::Mutex;
use serde_json::json;
use zip::{ZipArchive, ZipWriter};

use super::*;
use crate::cli::run;

fn three_pictures() -> Project {
    let project =
        Project::new().with("a.png", painting(96, 96, 0)).with("b.png", painting(96, 96, 9));
    project.with("icon.png", painting(16, 16, 0))
}

fn entries(project: &Project) -> Vec<(String, Vec<u8>)> {
    let mut zip = ZipArchive::new(fs::File::open(project.out()).unwrap()).unwrap();
    let entry = |index| {
        let (mut file, mut bytes) = (zip.by_index(index).unwrap(), Vec::new());
        file.read_to_end(&mut bytes).unwrap();
        (file.name().unwrap().into_owned(), bytes)
    };
    (0..ZipArchive::new(fs::File::open(project.out()).unwrap()).unwrap().len()).map(entry).collect()
}

/// As another zip tool would. Without `bytes`, the entry is deleted.
fn replace_entry(project: &Project, name: &str, bytes: Option<&[u8]>) {
    let all = entries(project);
    let mut zip = ZipWriter::new(fs::File::create(project.out()).unwrap());
    for (own, old) in &all {
        let Some(bytes) = (if own == name { bytes } else { Some(&old[..]) }) else { continue };
        zip.start_file(own, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap();
}

#[test]
fn only_what_changed_is_baked_again_and_the_bytes_are_those_of_a_fresh_bake() {
    let mut project = three_pictures();
    assert_eq!(project.bake().reused, 0);
    type Change = fn(Project) -> Project;
    let changes: [(Change, usize); 6] = [
        (|project| project, 3),
        (|project| project.with("b.png", painting(96, 96, 20)), 2),
        (|project| project.with("copy.png", painting(96, 96, 0)), 4),
        (|project| project.with("level.toml", "assets = [{ path = 'b.png', type = 'image' }]"), 3),
        (
            |project| {
                replace_entry(&project, "copy.png", Some(b"patched"));
                project
            },
            2,
        ),
        (
            |project| {
                replace_entry(&project, ".greenroom/baked.json", Some(b"{"));
                project
            },
            0,
        ),
    ];
    for (change, reused) in changes {
        project = change(project);
        assert_eq!(project.bake().reused, reused);
        let (again, fresh) = (fs::read(project.out()).unwrap(), project.0.path().join("fresh.zip"));
        let one_thread = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
        one_thread.install(|| PackWriter::new(project.assets()).bake(&fresh, |_| ())).unwrap();
        assert!(again == fs::read(&fresh).unwrap(), "{reused}");
        fs::remove_file(fresh).unwrap();
    }
}

#[test]
fn progress_rises_to_the_end() {
    let (project, seen) = (three_pictures(), Mutex::new(Vec::new()));
    PackWriter::new(project.assets())
        .bake(project.out(), |fraction| seen.lock().push(fraction))
        .unwrap();
    let seen = seen.into_inner();
    assert!(seen.is_sorted() && seen[0] < 0.9 && seen.last() == Some(&1.0), "{seen:?}");
}

#[test]
fn a_levels_files_lie_together() {
    let (gltf, buffer) = square(json!({}), Some("z.png"));
    let mut project = Project::new()
        .with("1.toml", "assets = ['a.txt', 'm.gltf', 'both.txt']")
        .with("2.toml", "assets = ['b.txt', 'y.txt', 'both.txt']")
        .with("m.gltf", gltf)
        .with("square.bin", buffer)
        .with("z.png", painting(8, 8, 0));
    for path in ["a.txt", "b.txt", "both.txt", "loose.txt", "y.txt"] {
        project = project.with(path, "text");
    }
    project.bake();
    let names = Vec::from_iter(entries(&project).into_iter().map(|(name, _)| name)).join(" ");
    let files = "loose.txt 1.toml a.txt m.gltf square.bin z.png both.txt 2.toml b.txt y.txt";
    assert_eq!(names, format!("{files} .greenroom/baked.json .greenroom/index.json"));
    assert_eq!(project.pack().paths().len(), 10);
}

/// Asks for the file that it names.
struct Link;

impl Load for Link {
    type Options = ();

    async fn load(cx: &LoadContext, _: &()) -> Result<Self, BoxError> {
        match cx.read().await?.text().trim() {
            "" => Ok(Self),
            next => Ok(cx.load::<Self>(next).await.map(|_| Self)?),
        }
    }
}

/// When the first of a chain of three has been read, which is a hundredth of their bytes.
fn bar_after_first_file(source: impl Into<AnySource>) -> f32 {
    let disk = Gated::new(source);
    disk.close("2.link");
    let loader = Loader::builder(disk).threads(0).clock(SteppedClock::new()).build();
    let batch = loader.batch(Priority::Normal);
    batch.load::<Link>("1.link");
    loader.settle();
    batch.progress().fraction
}

#[test]
fn the_index_tells_the_bar_what_is_to_come_and_the_pack_opens_without_it() {
    let padded = |name: &str, size| format!("{name}{}", " ".repeat(size));
    let project = Project::new().with("1.link", padded("2.link", 100_000)).with("2.link", "3.link");
    let project = project.with("3.link", padded("", 9_900_000));
    let mut rehearsal = Rehearsal::of_loader(Loader::new(project.assets()));
    rehearsal.assets("chain", |batch| drop(batch.load::<Link>("1.link")));
    project.bake_with(|writer| writer.as_used_by(&rehearsal));
    let (indexed, guessed) =
        (bar_after_first_file(project.pack()), bar_after_first_file(project.assets()));
    assert!(0.0 < indexed && indexed < 0.01 && guessed > 4.0 * indexed, "{indexed} {guessed}");

    let later = br#"{ "version": 2, "dependency_bytes": { "1.link": 99999999 } }"#;
    for index in [Some(&later[..]), Some(b"[1"), Some(b""), None] {
        replace_entry(&project, ".greenroom/index.json", index);
        assert_eq!(bar_after_first_file(project.pack()), guessed);
    }
}

#[test]
fn the_commands_bake_report_and_load_a_pack() {
    let project = three_pictures();
    let (status, lines, errors) =
        run(&project.0, "pack assets game.zip --bake --exact b.png --deflate");
    let figures = ["files", "baked", "reused", "video_bytes", "original_video_bytes"]
        .map(|key| lines[0][key].as_u64());
    let video_bytes = 96 * 96 * 5 + 1024;
    assert_eq!(
        (status, figures),
        (0, [3, 1, 0, video_bytes, 96 * 96 * 8 + 1024].map(Some)),
        "{errors}"
    );
    let pictures = &lines[0]["pictures"];
    assert_eq!(
        [0, 1, 2].map(|index| pictures[index]["kept"].as_str()),
        [None, Some("exact"), Some("tiny")]
    );
    assert!(pictures[0]["worst_error"].as_f64() > pictures[0]["overall_error"].as_f64());

    assert_eq!(run(&project.0, "bench game.zip --runs 1").1[0]["decoded_bytes"], video_bytes);
    assert_eq!(run(&project.0, "inspect game.zip/a.png").1[0]["mip_levels"], 1);
    assert_eq!(run(&project.0, "check game.zip").0, 0);
    for wrong in [
        "pack assets game.zip --exact b.png",
        "pack assets game.zip --bake --exact a[",
        "pack gone game.zip --bake",
    ] {
        assert_eq!(run(&project.0, wrong).0, 2, "{wrong}");
    }
}

#[cfg(unix)]
#[test]
fn a_bake_that_is_killed_or_fills_the_disk_leaves_the_earlier_pack_and_nothing_else() {
    let project = three_pictures();
    project.bake();
    let (earlier, project) =
        (fs::read(project.out()).unwrap(), project.with("c.png", painting(96, 96, 5)));
    for script in [r#"trap "" XFSZ; ulimit -f 20; exec "$@""#, r#"ulimit -f 20; exec "$@""#] {
        let mut shell = std::process::Command::new("sh");
        shell.args(["-c", script, "sh", env!("CARGO_BIN_EXE_greenroom"), "pack", "--bake"]);
        assert!(!shell.args([project.assets(), project.out()]).output().unwrap().status.success());
        assert!(fs::read(project.out()).unwrap() == earlier);
        assert_eq!(fs::read_dir(&project.0).unwrap().count(), 2);
    }
}
