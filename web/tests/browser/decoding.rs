//! What the web workers make of files, beside what the native loader does.

use std::path::{Path, PathBuf};

use axum::http::header::CONTENT_SECURITY_POLICY;
use futures::executor::block_on;
use greenroom_loader::Loader;
use image::{DynamicImage, ImageFormat, RgbaImage};
use serde_json::json;

use crate::digest::{digest, kind_of};
use crate::harness::{Browser, Host, files_in, site};
use crate::{NONE, Probe, RED, in_repository};

/// Counts the jobs that web workers have been sent in `jobs`.
const COUNT_JOBS: &str = "
    window.jobs = 0;
    const post = Worker.prototype.postMessage;
    Worker.prototype.postMessage = function (...given) {
        jobs += given[0] instanceof Uint8Array;
        post.apply(this, given);
    };";

/// Returns how many files there were.
fn assert_same_as_natively(browser: &Browser, folder: &Path) -> usize {
    let mut paths = files_in(folder);
    paths.retain(|path| kind_of(path).is_some());
    let (loader, digests) = (Loader::new(folder), browser.ask("digest", &paths, "digests"));
    let mut differences = Vec::new();
    for (path, found) in paths.iter().zip(digests["digests"].as_array().unwrap()) {
        let expected = block_on(digest(&loader, path));
        let [near, expected_near] = [found, &expected].map(|it| it["near"].as_array().cloned());
        let mut samples = near.into_iter().flatten().zip(expected_near.into_iter().flatten());
        let is_near = samples.all(|(a, b)| a.as_i64().unwrap().abs_diff(b.as_i64().unwrap()) <= 1);
        // An error names the place of a missing file, and who has asked for it.
        let cause = |it: &serde_json::Value| match it["exact"].as_str() {
            Some(error) if error.contains("not found") || error.contains("meshopt") => {
                json!("unreadable")
            }
            Some(error) => json!(error.split("asked for by").next()),
            None => it["exact"].clone(),
        };
        if !is_near || cause(found) != cause(&expected) {
            differences.push(format!("{path}: {} is not {}", found["exact"], expected["exact"]));
        }
    }
    assert!(differences.is_empty(), "{differences:#?}");
    paths.len()
}

/// Every pixel has another colour, also where it is transparent. Premultiplying would lose that.
fn write_pictures(folder: &Path) {
    let pixel = |x: u32, y: u32| [x * 7, y * 5, x * y, x + y].map(|value| value as u8).into();
    let picture = DynamicImage::from(RgbaImage::from_fn(701, 433, pixel));
    picture.save(folder.join("alpha.png")).unwrap();
    picture.to_rgba16().save(folder.join("deep.png")).unwrap();
    picture.to_luma_alpha8().save(folder.join("grey.png")).unwrap();
    picture.to_rgb8().save_with_format(folder.join("photo.jpg"), ImageFormat::Jpeg).unwrap();
    let whole = std::fs::read(folder.join("alpha.png")).unwrap();
    std::fs::write(folder.join("cut.png"), &whole[..whole.len() / 2]).unwrap();
    std::fs::write(folder.join("square.obj"), "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nf 1 2 3 4\n")
        .unwrap();
}

/// `GREENROOM_MORE_FILES` can name another folder to compare.
#[test]
fn web_workers_decode_as_the_native_loader_does() {
    let (own, browser) = (tempfile::tempdir().unwrap(), Browser::start(&[]));
    write_pictures(own.path());
    browser.before_each_page(COUNT_JOBS);
    let folders =
        [own.path().into(), in_repository("loader/tests/fixtures"), in_repository("assets")];
    for folder in
        folders.into_iter().chain(std::env::var_os("GREENROOM_MORE_FILES").map(PathBuf::from))
    {
        let host = Host::start(&site("probe"), Some(&folder));
        browser.open(&host.url(""));
        browser.report("scene", 0);
        let files = assert_same_as_natively(&browser, &folder);
        assert!(files >= 6 && browser.evaluate("jobs").as_u64().unwrap() as usize > files / 2);
        assert_eq!(browser.evaluate("errors"), json!([]));
    }
}

#[test]
fn a_page_that_forbids_workers_decodes_on_the_frame_thread() {
    let probe = Probe::new();
    write_pictures(probe.files.path());
    probe.host.change(|it| it.headers = vec![(CONTENT_SECURITY_POLICY, "worker-src 'none'")]);
    probe.open("");
    assert_same_as_natively(&probe.browser, probe.files.path());
    probe.browser.wait_for("logs.filter((it) => it.includes('no web worker starts')).length == 1");
}

#[test]
fn a_decoder_that_runs_out_of_memory_fails_only_its_asset() {
    let probe = Probe::with_flags(&["--js-flags=--wasm-max-mem-pages=2048"]);
    image::GrayImage::new(8192, 8192).save(probe.file("huge.png")).unwrap();
    probe.open("");
    let errors = probe.load(&["red.png", "huge.png", "green.png"]);
    assert!(
        matches!(&errors[..], [error] if error.contains("huge.png") && error.contains("memory")),
        "{errors:?}"
    );
    probe.wait_for_corner(RED);
    assert_eq!(probe.load(&NONE).len() + probe.load(&["green.png"]).len(), 0);
}

#[test]
fn own_types_manifests_and_baked_packs_load() {
    let probe = Probe::new();
    std::fs::write(probe.file("to-red.link"), "red.png\n").unwrap();
    std::fs::write(probe.file("level.toml"), r#"assets = ["green.png"]"#).unwrap();
    std::fs::write(probe.file("glob.toml"), r#"assets = ["*.png"]"#).unwrap();
    probe.open("");
    let load = probe.browser.ask("load", &["to-red.link", "level.toml"], "scene");
    assert_eq!([&load["assets"], &load["failed"]], [&json!(4), &json!([])]);
    probe.wait_for_corner(RED);
    assert!(probe.load(&["glob.toml"])[0].contains("use a pack"));

    let baked = in_repository("loader/tests/fixtures/first-baked.zip");
    std::fs::copy(&baked, probe.file("baked.zip")).unwrap();
    probe.open("?source=files/baked.zip");
    let pack = greenroom_loader::Pack::open(baked).unwrap();
    let paths = Vec::from_iter(
        pack.paths().iter().map(ToString::to_string).filter(|it| kind_of(it).is_some()),
    );
    assert_eq!(probe.browser.ask("load", &paths, "scene")["failed"], json!([]));
    let (loader, found) = (Loader::new(pack), probe.browser.ask("digest", &paths, "digests"));
    let expected = Vec::from_iter(paths.iter().map(|path| block_on(digest(&loader, path))));
    assert!(!paths.is_empty() && found["digests"] == json!(expected), "{found}");
    probe.assert_no_errors();
}
