//! Packs and folders on hosts that aren't set up for us, and what the browser keeps of them.

use axum::http::Method;
use axum::http::header::ACCESS_CONTROL_ALLOW_ORIGIN;
use image::RgbaImage;

use crate::harness::{Host, site, write_pack};
use crate::{GREEN, Probe, RED};

const PACK: &str = "?source=files/game.zip";
/// The names of the files in the site's storage.
const STORED: &str = "new Promise((done) => {
    indexedDB.open('greenroom/downloads-1').onsuccess = ({ target: { result } }) => {
        result.transaction('entries').objectStore('entries').getAllKeys().onsuccess = (keys) => {
            result.close();
            done(keys.target.result);
        };
    };
})";

/// `noise.png` has 4 MB, and its corner is green.
fn probe_with_pack() -> Probe {
    let (probe, mut state) = (Probe::new(), 1_u32);
    let noise = RgbaImage::from_fn(1024, 1024, |x, y| {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        if x < 16 && y < 16 { GREEN } else { (state ^ state >> 15).to_le_bytes() }.into()
    });
    noise.save(probe.file("noise.png")).unwrap();
    std::fs::write(probe.file("all.toml"), r#"assets = ["*.png"]"#).unwrap();
    let pack = tempfile::NamedTempFile::new().unwrap();
    write_pack(probe.files.path(), pack.path());
    std::fs::copy(pack.path(), probe.file("game.zip")).unwrap();
    probe
}

fn wait_until_stored(probe: &Probe, count: usize) {
    let stored = || probe.browser.evaluate(STORED).as_array().unwrap().len();
    probe.browser.wait_until("all is stored", || (stored() >= count).then_some(()));
}

#[test]
fn a_pack_is_read_by_ranges_and_what_was_fetched_plays_with_the_server_gone() {
    let probe = probe_with_pack();
    probe.host.change(|it| it.held = vec![("game.zip", 100_000)]);
    probe.open(PACK);
    assert_eq!(probe.load(&["red.png"]), [""; 0]);
    probe.host.change(|it| it.held.clear());
    assert_eq!(probe.browser.ask("download", &["noise.png"], "downloaded")["downloaded"], 1);
    wait_until_stored(&probe, 3);

    probe.host.change(|it| it.missing = vec!["game.zip"]);
    probe.open(PACK);
    assert_eq!(probe.load(&["noise.png", "red.png"]), [""; 0]);
    probe.wait_for_corner(GREEN);
    assert!(probe.load(&["green.png"])[0].contains("404"));
    probe.assert_no_errors();
}

#[test]
fn a_host_with_no_ranges_and_another_origin_with_one_header_both_work() {
    let probe = probe_with_pack();
    probe.host.change(|it| it.ignores_ranges = true);
    probe.open(PACK);
    assert_eq!(probe.load(&["red.png", "all.toml"]), [""; 0]);
    assert_eq!(probe.host.count(Method::GET, "game.zip"), 1);

    let other = Host::start(&site("probe"), Some(probe.files.path()));
    other.change(|it| it.headers = vec![(ACCESS_CONTROL_ALLOW_ORIGIN, "*")]);
    for source in ["files/game.zip", "files"] {
        // All of the pack would never come.
        other.change(|it| it.held = vec![("game.zip", 100_000)]);
        probe.open(&format!("?source={}", other.url(source)));
        assert_eq!(probe.load(&["red.png"]), [""; 0]);
        other.change(|it| it.held.clear());
        assert_eq!(probe.load(&["noise.png"]), [""; 0]);
        probe.wait_for_corner(GREEN);
    }
    assert_eq!(other.count(Method::OPTIONS, ""), 0);
    probe.assert_no_errors();

    other.change(|it| it.headers.clear());
    probe.open(&format!("?source={}", other.url("elsewhere")));
    assert!(probe.load(&["red.png"])[0].contains("CORS"));
}

#[test]
fn a_changed_file_is_fetched_again_and_so_is_one_that_the_browser_has_lost() {
    let probe = Probe::new();
    let set_age = |name, seconds| {
        let time = std::time::SystemTime::now() - std::time::Duration::from_secs(seconds);
        std::fs::File::open(probe.file(name)).unwrap().set_modified(time).unwrap();
    };
    set_age("red.png", 100);
    probe.open("");
    probe.load(&["red.png"]);
    wait_until_stored(&probe, 1);
    probe.open("");
    probe.load(&["red.png"]);
    probe.wait_for_corner(RED);
    assert_eq!(probe.host.count(Method::GET, "red.png"), 1);

    std::fs::copy(probe.file("green.png"), probe.file("red.png")).unwrap();
    set_age("red.png", 50);
    probe.open("");
    probe.load(&["red.png"]);
    probe.wait_for_corner(GREEN);

    probe.load(&[]);
    let all = serde_json::json!({ "origin": probe.host.url(""), "storageTypes": "indexeddb" });
    probe.browser.devtools("Storage.clearDataForOrigin", all);
    assert_eq!(probe.load(&["red.png"]), [""; 0]);
    probe.wait_for_corner(GREEN);
    probe.assert_no_errors();
}

#[test]
fn storage_that_is_denied_or_full_costs_one_warning() {
    let denied =
        "IDBFactory.prototype.open = () => { throw new DOMException('no', 'SecurityError'); }";
    for is_denied in [true, false] {
        let probe = probe_with_pack();
        if is_denied {
            probe.browser.before_each_page(denied);
        }
        let quota = serde_json::json!({ "origin": probe.host.url(""), "quotaSize": 1_000_000 });
        probe.browser.devtools("Storage.overrideQuotaForOrigin", quota);
        probe.open(PACK);
        for _ in 0..2 {
            assert_eq!(probe.load(&["noise.png"]).len() + probe.load(&["red.png"]).len(), 0);
            probe.browser.wait_for("logs.filter((it) => it.includes('not kept')).length == 1");
        }
        probe.assert_no_errors();
    }
}
