//! The commands with a URL, and what only a process of its own can show.

use std::process::Command;

use serde_json::{Value, json};

use super::nginx::Nginx;
use super::*;
use crate::cli::{greenroom, level, run};
use crate::support::process::Process;

/// The usual level on nginx: loose, with a manifest, and as `game.zip`.
fn hosted(listen: &str, directives: &str) -> (TempDir, Nginx) {
    let folder = level();
    std::fs::write(
        folder.path().join("my level.toml"),
        r#"assets = ["models/square.gltf", "hum.wav"]"#,
    )
    .unwrap();
    assert_eq!(run(&folder, "pack . game.zip").0, 0);
    std::fs::copy(folder.path().join("game.zip"), folder.path().join("latest")).unwrap();
    std::fs::copy(folder.path().join("hum.wav"), folder.path().join("hum")).unwrap();
    let nginx = Nginx::start(folder.path(), listen, directives);
    (folder, nginx)
}

fn sounds() -> Files {
    let sound = |number: u32| {
        wav(8000, 1, 30_000, move |frame, _| ((frame * (number + 1)) % 99) as f32 / 100.0)
    };
    (0..3).map(|number| (format!("{number}.wav"), sound(number))).collect()
}

#[test]
fn each_command_takes_a_pack_a_place_in_it_a_manifest_or_a_file() {
    let (folder, nginx) = hosted("", "");
    let places = [
        ("game.zip", 4),
        ("latest", 4),
        ("game.zip/models", 1),
        ("game.zip/my%20level.toml", 2),
        ("my%20level.toml", 2),
        ("models/square.gltf", 1),
        ("hum", 1),
    ];
    for (place, count) in places {
        for command in ["check", "bench --runs 1"] {
            let (status, lines, errors) = run(&folder, &format!("{command} {}", nginx.url(place)));
            assert_eq!(
                (status, &lines[0]["files"]),
                (0, &json!(count)),
                "{command} {place}: {errors}"
            );
        }
    }
    let (status, lines, _) = run(&folder, &format!("view --headless {}", nginx.url("game.zip")));
    assert_eq!(
        (status, &lines[0]["outcome"], &lines[0]["failed"]),
        (0, &json!("loaded"), &json!([]))
    );
    for path in ["models/square.gltf", "game.zip/textures/skin.png"] {
        let (mut local, remote) = (
            run(&folder, &format!("inspect {path}")),
            run(&folder, &format!("inspect {}", nginx.url(path))),
        );
        local.1[0]["path"] = json!(nginx.url(path));
        assert_eq!(local, remote);
    }
    let (status, _, errors) = run(&folder, &format!("check {}", nginx.url("models/")));
    assert!(status == 2 && errors.contains("can't be listed"), "{errors}");
    assert_eq!(run(&folder, &format!("view --headless {}", nginx.url("none.zip"))).0, 1);
}

#[test]
fn bench_downloads_in_every_run_unless_it_is_told_to_keep_that() {
    let (folder, nginx) = hosted("", "");
    let downloaded = |more| {
        run(&folder, &format!("bench {} --runs 3{more}", nginx.url("game.zip"))).1[0]["downloaded_bytes"].clone()
    };
    assert!(downloaded("").as_u64().unwrap() > 100_000);
    downloaded(" --downloads kept");
    assert_eq!(downloaded(" --downloads kept"), 0);
}

#[cfg(feature = "lua")]
#[test]
fn a_lua_game_is_checked_and_played_from_a_url_and_then_offline() {
    let script = "SceneManager.loadingWaitsForConnection = true
        print('waits', SceneManager.loadingWaitsForConnection) Engine.quit()";
    let site = Site::new(&[("main.lua".into(), script.into())]);
    let url = site.host.url("game.zip");
    assert!(run(&site.downloads, &format!("check {url}")).1[0]["scenes"].is_array());
    for _ in 0..2 {
        let (status, _, errors) =
            run(&site.downloads, &format!("run {url} --headless --downloads ."));
        assert!(status == 0 && errors.contains("waits\ttrue"), "{errors}");
        site.host.go_offline();
    }
}

#[test]
fn no_output_has_a_secret_even_with_every_log_on() {
    let (folder, nginx) = hosted("", "if ($args != sig=SECRET) { return 400; }");
    let commands = [
        "check",
        "inspect",
        "bench --report page.html --trace trace.json",
        "view --headless",
        "run --headless",
    ];
    for (command, place) in commands.into_iter().flat_map(|it| {
        ["game.zip/hum.wav", "none.zip", "none.png", "models/"].map(|place| (it, place))
    }) {
        let url = nginx.url(&format!("{place}?sig=SECRET")).replace("//", "//me:SECRET@");
        let mut greenroom = greenroom(folder.path());
        let output = greenroom
            .args(command.split(' '))
            .arg(url)
            .env("RUST_LOG", "trace,naga=off,wgpu=off")
            .output()
            .unwrap();
        let files = ["page.html", "trace.json"]
            .map(|name| std::fs::read(folder.path().join(name)).unwrap_or_default());
        let said =
            String::from_utf8_lossy(&[output.stdout, output.stderr, files.concat()].concat())
                .into_owned();
        assert_eq!(
            output.status.success(),
            place.ends_with("wav") && !command.starts_with("run"),
            "{command} {place}"
        );
        assert_eq!(said.lines().find(|line| line.contains("SECRET")), None);
    }
}

#[test]
fn https_needs_a_certificate_that_is_trusted_and_for_that_host() {
    let cases = [
        ("IP:127.0.0.1", true, "game.zip", None),
        ("IP:127.0.0.1", false, "game.zip", Some("certificate is not trusted")),
        ("DNS:other.test", true, "game.zip", Some("not valid for name")),
        ("IP:127.0.0.1", true, "plain.zip", Some("not secure")),
    ];
    for (name, is_trusted, place, cause) in cases {
        let keys = TempDir::new().unwrap();
        let [key, certificate] = ["key.pem", "certificate.pem"].map(|name| keys.path().join(name));
        let request = format!(
            "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -keyout key.pem \
            -out certificate.pem -addext subjectAltName={name} -addext basicConstraints=CA:FALSE"
        );
        let made = Command::new("openssl").args(request.split(' ')).current_dir(&keys).output();
        assert!(made.unwrap().status.success());
        let directives = format!(
            "ssl_certificate {certificate:?}; ssl_certificate_key {key:?};
            location /plain.zip {{ return 301 http://127.0.0.1:$server_port/game.zip; }}"
        );
        let (folder, nginx) = hosted("ssl http2", &directives);
        let (mut command, url) =
            (greenroom(folder.path()), nginx.url(place).replace("http:", "https:"));
        command
            .args(["check", "--json", &url])
            .envs(is_trusted.then_some(("SSL_CERT_FILE", &certificate)));
        let report: Value = serde_json::from_slice(&command.output().unwrap().stdout).unwrap();
        match (cause, report["failed"][0]["error"].as_str()) {
            (None, None) => {
                assert!(nginx.take_log().iter().any(|it| it.request.ends_with("HTTP/2.0")))
            }
            (Some(cause), Some(error)) if error.contains(&url) && error.contains(cause) => {}
            _ => panic!("{report}"),
        }
    }
}

/// A loose file's part counts up to its checkpoint, which is a file of 12 bytes that begins with a length.
fn resumable_bytes(downloads: &Path, is_loose: bool) -> usize {
    let files =
        std::fs::read_dir(downloads.join("downloads-1/files")).into_iter().flatten().flatten();
    let count = |file: std::fs::DirEntry| match std::fs::read(file.path()).unwrap_or_default() {
        bytes if !is_loose || file.path().extension().is_none() => bytes.len(),
        bytes if bytes.len() == 12 => u64::from_le_bytes(*bytes.first_chunk().unwrap()) as usize,
        _ => 0,
    };
    files.map(count).sum()
}

#[test]
fn a_process_that_is_killed_at_any_step_resumes_with_what_it_had() {
    let all =
        [sounds(), vec![("all.toml".into(), br#"assets = ["0.wav", "1.wav", "2.wav"]"#.into())]]
            .concat();
    for place in ["game.zip/all.toml", "files/all.toml"] {
        let site = Site::new(&all);
        let check = |folder: &TempDir, query: &str| {
            let url = site.host.url(&format!("{place}?{query}"));
            Process::start(greenroom(folder.path()).args(["check", &url, "--downloads", "."]))
        };
        let resumable =
            |folder: &TempDir| resumable_bytes(folder.path(), place.starts_with("files"));
        // A killed process's last requests may still be answered, so each run has a query of its own.
        let finish = |folder: &TempDir, query: &str| {
            let (status, output) = check(folder, query).finish();
            assert!(status.success(), "{output}");
            let requests = site.host.requests().into_iter();
            let own = requests.filter(|it| it.method == "GET" && it.target.ends_with(query));
            own.map(|request| request.range.len()).sum::<usize>()
        };
        let whole = finish(&TempDir::new().unwrap(), "whole");
        let early = [0, 50, 300, 4200, 4400, 4600].into_iter();
        for at in early.chain((5000..whole).step_by(14_983)).chain([whole]) {
            let folder = TempDir::new().unwrap();
            site.host.interrupt_after(at, End::Hang);
            let killed = check(&folder, "killed");
            until(|| site.host.hanging() == 1 && resumable(&folder) + 5000 > at);
            drop(killed);
            until(|| site.host.hanging() == 0);
            let (stored, after) = (resumable(&folder), finish(&folder, &format!("at={at}")));
            // Less than 16 KiB of a pack's entry is fetched again, and so is the pack's tail.
            assert!(after + stored < whole + 26_000, "{place}, killed at {at}: {after} of {whole}");
        }
    }
}

#[test]
fn a_full_disk_is_named_and_loses_nothing() {
    for place in ["game.zip/0.wav", "files/0.wav"] {
        let site = Site::new(&sounds());
        let arguments = ["check", &site.host.url(place), "--downloads", "."];
        // No file may grow past 40 KiB.
        let mut limited = Command::new("bash");
        limited.args([
            "-c",
            "trap '' XFSZ; ulimit -f 40; exec \"$0\" \"$@\"",
            env!("CARGO_BIN_EXE_greenroom"),
        ]);
        let (status, output) =
            Process::start(limited.args(arguments).current_dir(site.downloads.path())).finish();
        assert!(status.code() == Some(1) && output.contains(&site.host.url("")), "{output}");
        assert!(output.contains("can't be kept in ./downloads-1: File too large"), "{output}");
        let kept = resumable_bytes(site.downloads.path(), place.starts_with("files")).min(40 << 10);
        let (_, bytes) =
            site.host.cost_of(|| assert_eq!(run(&site.downloads, &arguments.join(" ")).0, 0));
        assert!(kept > 0 && bytes < 60_044 - kept + 5000, "{bytes} after {kept}");
    }
}
