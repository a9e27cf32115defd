//! The demo, as `scripts/web` writes it.

use std::time::Duration;

use axum::http::Method;
use serde_json::{Value, json};

use crate::harness::{Browser, Host, files_in, site};
use crate::lit_pixels;

const ENTER: char = '\u{e006}';
const FINISHED: &str = "logs.includes('demo finished')";
const IS_UNCOVERED: &str =
    "getComputedStyle(document.getElementById('greenroom-loading')).visibility == 'hidden'";
const BAR: &str = "document.getElementById('greenroom-progress').value";
const LEVELS: [&str; 8] = ["title", "forest", "lake", "peak", "lake", "forest", "title", "isles"];
/// Keeps the loudest sample that the page has queued in `loudest`.
const RECORD_SOUND: &str = "
    window.loudest = 0;
    const start = AudioBufferSourceNode.prototype.start;
    AudioBufferSourceNode.prototype.start = function (...given) {
        if (this.context.state == 'running') loudest = Math.max(loudest, ...this.buffer.getChannelData(0));
        start.apply(this, given);
    };";

fn scene_loads(browser: &Browser) -> Vec<Value> {
    browser.reports("scene").into_iter().filter(|load| load["kind"] == "scene").collect()
}

fn assert_played_through(browser: &Browser) {
    assert_eq!(Vec::from_iter(scene_loads(browser).iter().map(|it| it["scene"].clone())), LEVELS);
    for load in browser.reports("scene") {
        assert_eq!([&load["outcome"], &load["failed"]], [&json!("loaded"), &json!([])], "{load}");
        let mut progress = load["progress"].as_array().unwrap().iter().map(|it| it[1].as_f64());
        assert!(progress.clone().is_sorted() && progress.next_back() == Some(Some(1.0)), "{load}");
    }
    assert_eq!(browser.evaluate("errors"), json!([]));
}

#[test]
fn it_plays_through_on_webgl2_from_a_slow_server_and_then_from_storage() {
    let (host, browser) = (Host::start(&site("demo"), None), Browser::start(&[]));
    host.change(|it| (it.latency, it.bytes_per_second) = (Duration::from_millis(40), Some(2e6)));
    browser.open(&host.url("?auto"));
    for (number, level) in LEVELS.into_iter().enumerate().take(4) {
        let loads = "logs.filter((it) => it.includes('\"kind\":\"scene\"')).length";
        browser.wait_for(&format!("{loads} > {number}"));
        // Only the peak is in 3D, and only it has grass.
        let is_grass =
            |pixel: &&image::Rgba<u8>| matches!(pixel.0, [90..150, 160..210, 90..150, _]);
        browser.wait_until(level, || {
            let picture = browser.screenshot(&format!("webgl2-{level}"));
            let has_grass = picture.pixels().filter(is_grass).count() > 50_000;
            (lit_pixels(&picture) > 100_000 && (level != "peak" || has_grass)).then_some(())
        });
    }
    browser.wait_for(FINISHED);
    assert_played_through(&browser);
    assert_eq!(
        browser.evaluate("!!document.getElementById('greenroom').getContext('webgl2')"),
        true
    );

    // The isles are left out, since the flight may not cover the same ones twice.
    let mut files = files_in(&site("demo").join("assets"));
    files.retain(|path| !path.starts_with("isles/"));
    let fetches_of = |path| host.count(Method::GET, &format!("/assets/{path}"));
    let fetches = || files.iter().map(fetches_of).sum::<usize>();
    assert!(fetches() > 20);
    host.change(|it| *it = Default::default());
    host.forget_requests();
    browser.open(&host.url("?auto"));
    browser.wait_for(FINISHED);
    assert_played_through(&browser);
    assert_eq!(fetches(), 0);
}

#[test]
fn one_bar_leads_to_the_title_and_a_key_starts_the_sound_and_a_level_that_lacks_a_file() {
    let (host, browser) = (Host::start(&site("demo"), None), Browser::start(&[]));
    let half = site("demo").join("game_bg.wasm").metadata().unwrap().len() as usize / 2;
    host.change(|it| {
        it.held = vec![(".wasm", half), ("music.wav", 100_000), ("forest/far.png", 0)];
        it.missing = vec!["forest/near.png"];
    });
    browser.before_each_page(RECORD_SOUND);
    browser.open(&host.url(""));
    let early = browser.wait_for(&format!("{BAR} > 0.33 && {BAR}")).as_f64().unwrap();
    let bar_length = |name| {
        let picture = browser.screenshot(name);
        let is_full = |x: &u32| picture.get_pixel(*x, 456).0[1] > 200;
        (0..picture.width()).filter(is_full).count() as f64 / 720.0
    };
    assert!(early <= 0.35 && (bar_length("page-bar") - early).abs() < 0.03);

    host.change(|it| _ = it.held.remove(0));
    browser.wait_until("the hand-over", || {
        assert!(bar_length("hand-over") > 0.3, "a frame has no bar");
        (browser.evaluate(IS_UNCOVERED) == true).then_some(())
    });
    assert!((0.69..0.99).contains(&bar_length("hand-over")));

    host.change(|it| _ = it.held.remove(0));
    assert_eq!(browser.report("scene", 0)["outcome"], "loaded");
    browser.wait_until("the title", || {
        (lit_pixels(&browser.screenshot("title")) > 100_000).then_some(())
    });
    assert_eq!((host.count(Method::GET, "/forest/"), browser.evaluate("loudest")), (0, json!(0)));

    // The title takes no input until its screen has faded.
    browser.wait_until("the key's load", || {
        browser.press(ENTER);
        (host.count(Method::GET, "/forest/") > 0).then_some(())
    });
    browser.wait_for("loudest > 0.01");
    browser.screenshot("loading");
    host.change(|it| it.held.clear());
    let forest = browser.report("scene", 1);
    assert_eq!([&forest["scene"], &forest["outcome"]], ["forest", "loaded"]);
    let [failure] = &forest["failed"].as_array().unwrap()[..] else { panic!("{forest}") };
    let error = failure["error"].as_str().unwrap();
    assert!(
        error.contains(&host.url("assets/forest/near.png")) && error.contains("404"),
        "{error}"
    );
    let has_placeholder =
        |pixel: &image::Rgba<u8>| matches!(pixel.0, [250..=255, 0..5, 195..205, _]);
    browser.wait_until("the placeholder", || {
        browser.screenshot("missing-file").pixels().any(has_placeholder).then_some(())
    });
}

#[test]
fn it_plays_through_offscreen_on_webgpu() {
    let (host, browser) =
        (Host::start(&site("probe"), None), Browser::start(&["--enable-unsafe-webgpu"]));
    browser.open(&host.url("?offscreen"));
    browser.wait_for(FINISHED);
    assert_eq!(browser.report("backend", 0)["backend"], "BrowserWebGpu");
    assert_played_through(&browser);
    for name in ["title", "forest", "lake", "peak", "isles"] {
        let url = browser.evaluate(&format!("shots.{name}"));
        let picture = Browser::save(
            &format!("webgpu-{name}"),
            url.as_str().unwrap().split_once(',').unwrap().1,
        );
        assert!(lit_pixels(&picture) > 100_000, "{name}");
    }
}
