//! The canvas, input, and what the page says when the game can't run.

use axum::http::Method;

use crate::{NONE, Probe, RED, errors_of, lit_pixels};

const MESSAGE: &str = "document.querySelector('#greenroom-message:not([hidden])')?.textContent";

fn wait_for_event(probe: &Probe, event: &str) {
    probe.browser.wait_for(&format!("logs.includes(JSON.stringify({{ event: '{event}' }}))"));
}

fn message(probe: &Probe) -> String {
    let text = || probe.browser.evaluate(MESSAGE).as_str().map(str::to_owned);
    probe.browser.wait_until("a message", text)
}

#[test]
fn the_canvas_follows_its_element_and_takes_keys_and_touches() {
    let probe = Probe::with_flags(&["--force-device-scale-factor=2"]);
    probe.browser.resize(960, 540, 2.0);
    probe.open("");
    let has_size = |size| {
        let canvas = "document.getElementById('greenroom')";
        probe.browser.wait_for(&format!("[{canvas}.width, {canvas}.height].join() == '{size}'"));
    };
    has_size("1920,1080");
    probe.browser.evaluate("document.querySelector('main').style = 'width: 400px; height: 300px'");
    has_size("800,600");
    wait_for_event(&probe, "Resized(UVec2(800, 600))");

    probe.browser.press('w');
    wait_for_event(&probe, "Released(Key(W))");
    probe.browser.tap(100, 50);
    wait_for_event(&probe, "Released(Button(Left))");
    wait_for_event(&probe, "PointerMoved(Vec2(200.0, 100.0))");
    probe.assert_no_errors();
}

#[test]
fn a_hidden_tab_trips_no_timeout_and_a_visible_one_does() {
    let probe = Probe::new();
    probe.host.change(|it| it.held = vec![("red.png", 0), ("green.png", 0)]);
    probe.open("?timeout=2");
    probe.browser.tell("load", &["red.png"]);
    probe
        .browser
        .wait_until("the request", || (probe.host.count(Method::GET, "red.png") > 0).then_some(()));
    probe.browser.set_hidden(true);
    // It asks again only after a silence that is longer than the timeout.
    probe
        .browser
        .wait_until("the retry", || (probe.host.count(Method::GET, "red.png") > 1).then_some(()));
    probe.browser.set_hidden(false);
    probe.host.change(|it| _ = it.held.remove(0));
    assert_eq!(probe.browser.report("scene", 1)["outcome"], "loaded");
    probe.wait_for_corner(RED);

    let stalled = probe.browser.ask("load", &["green.png"], "scene");
    assert_eq!((stalled["outcome"].as_str(), errors_of(&stalled).len()), (Some("timed_out"), 1));
}

#[test]
fn a_lost_context_reaches_the_scenes_and_then_the_page() {
    let probe = Probe::new();
    probe.open("");
    probe.load(&["red.png"]);
    probe.browser.tell("load", &["green.png"]);
    let context = "document.getElementById('greenroom').getContext('webgl2')";
    probe.browser.evaluate(&format!("{context}.getExtension('WEBGL_lose_context').loseContext()"));
    assert!(message(&probe).contains("the graphics device was lost"), "{}", message(&probe));
    assert_eq!(probe.browser.evaluate("logs.some((it) => it.includes('DeviceLost'))"), true);
    assert!(lit_pixels(&probe.browser.screenshot("lost-context")) > 500);
}

#[test]
fn the_page_says_why_there_is_no_game() {
    let probe = Probe::with_flags(&["--disable-3d-apis"]);
    probe.browser.open(&probe.host.url(""));
    assert!(message(&probe).contains("neither WebGPU nor WebGL2"), "{}", message(&probe));
    assert!(lit_pixels(&probe.browser.screenshot("no-graphics")) > 500);

    let probe = Probe::new();
    probe.open("");
    probe.browser.tell("<b>panic</b>", &NONE);
    assert!(message(&probe).contains("no such verb: <b>panic</b>"), "{}", message(&probe));

    let probe = Probe::new();
    probe.host.change(|it| it.missing = vec![".wasm"]);
    probe.browser.open(&probe.host.url(""));
    assert!(message(&probe).contains("404 for game_bg.wasm"), "{}", message(&probe));
}

/// Headless Chromium has WebGPU with this flag, and may lose its device at the first frame on a canvas.
#[test]
fn the_game_is_drawn_whether_or_not_webgpu_can_present() {
    let probe = Probe::with_flags(&["--enable-unsafe-webgpu"]);
    probe.open("");
    probe.load(&["red.png"]);
    probe.wait_for_corner(RED);
    println!("drawn by {}", probe.browser.ask("stats", &NONE, "backend")["backend"]);
    probe.assert_no_errors();
}

#[test]
fn a_page_with_no_elements_of_ours_gets_a_canvas() {
    let (probe, script) = (Probe::new(), "import start from '/game.js'; start();");
    std::fs::write(probe.file("bare.html"), format!("<body><script type=module>{script}</script>"))
        .unwrap();
    probe.open("files/bare.html?source=.");
    probe.load(&["red.png"]);
    probe.wait_for_corner(RED);
}

#[test]
fn the_symbol_fonts_come_when_a_text_needs_them() {
    let probe = Probe::new();
    probe.host.change(|it| it.held = vec![("greenroom-fonts", 0)]);
    probe.open("");
    let wait_for_change = |text, before: usize| {
        probe.browser.tell("write", &[text]);
        let lit = || Some(bright_pixels(&probe)).filter(|lit| *lit != before);
        probe.browser.wait_until("another text", lit)
    };
    probe.wait_for_corner([0x20, 0x40, 0x60, 255]);
    let plain = wait_for_change("Grüße", 0);
    assert_eq!(probe.host.count(Method::HEAD, "greenroom-fonts"), 0);
    let boxes = wait_for_change("★ ← 🚀", plain);
    probe.host.change(|it| it.held.clear());
    wait_for_change("★ ← 🚀", boxes);
    probe.assert_no_errors();
}

fn bright_pixels(probe: &Probe) -> usize {
    probe.browser.screenshot("text").pixels().filter(|pixel| pixel.0[0] > 200).count()
}
