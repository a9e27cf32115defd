//! A real window on a display of its own.

use std::path::Path;
use std::process::Command;

use crate::cli::{greenroom, level};
use crate::support::process::{Display, eventually};

#[test]
fn a_real_window_loads_resizes_and_hears_a_key() {
    let (display, folder) = (Display::start(), level());
    let mut game = display.run(greenroom(folder.path()).args(["view", ".", "--json"]));
    game.expect(r#""outcome":"loaded""#);

    let window = display.xdotool("search --name Greenroom");
    assert!(!window.is_empty(), "no window was opened");
    for step in [
        "windowsize --sync {} 500 700",
        "windowunmap --sync {}",
        "windowmap --sync {}",
        "windowfocus --sync {}",
    ] {
        display.xdotool(&step.replace("{}", &window));
    }
    display.xdotool("key Right");
    assert!(!game.has_ended());

    let output = display.quit(game);
    // With no sound device, the game has to go on silently.
    assert_eq!(output.matches("there is no audio device").count(), 1, "{output}");
    assert!(!output.contains("ALSA lib"), "{output}");
}

#[test]
#[ignore = "scripts/test-platforms builds the example and installs a window manager"]
fn a_scene_controls_a_real_window() {
    let display = Display::start();
    let mut manager = display.run(Command::new("openbox").args(["--startup", "echo managing"]));
    manager.expect("managing");
    let example =
        Path::new(env!("CARGO_BIN_EXE_greenroom")).with_file_name("examples/window_control");
    let mut game = display.run(&mut Command::new(example));
    let window = display.xdotool("search --sync --onlyvisible --name Greenroom");
    display.xdotool(&format!("windowactivate --sync {window}"));
    let title = || display.xdotool(&format!("getwindowname {window}"));
    // Keys are muted until the loading screen has faded.
    eventually("it types", || (display.xdotool("key minus"), title().starts_with('-')).1);

    display.xdotool("key a ctrl+s alt+f super+g ctrl+1 shift+b F5 c F5 d");
    eventually("the last letter arrives", || title().ends_with('d'));
    assert_eq!(title().trim_start_matches('-'), "aBcd");

    for (key, size) in [("F1", "1280, 720"), ("F1", "960, 540"), ("F2", "640, 400")] {
        display.xdotool(&format!("key {key}"));
        game.expect(&format!("Resized(UVec2({size}))"));
        if size == "1280, 720" {
            game.expect("Fullscreen(true)");
        }
    }

    let is_trapped =
        || display.xdotool("mousemove 0 0 getmouselocation").split(' ').next() != Some("x:0");
    assert!(!is_trapped());
    display.xdotool("key F3 F4");
    eventually("the cursor is grabbed", is_trapped);
    for by in ["-7 0", "-7 0", "0 3"] {
        display.xdotool(&format!("mousemove_relative -- {by}"));
    }
    game.expect("Motion(Vec2(-7.0, 0.0))");
    let rest = [(); 2].map(|()| game.expect("Motion("));
    assert_eq!(rest, ["Motion(Vec2(-7.0, 0.0))", "Motion(Vec2(0.0, 3.0))"]);

    // The window manager has the cursor until the button is up, so the first grab fails.
    display.xdotool("key F4");
    eventually("the cursor is let go", || !is_trapped());
    display.xdotool(&format!("mousemove --window {window} 300 -10 mousedown 1 key F4 type e"));
    eventually("the grab was asked for", || title().ends_with('e'));
    display.xdotool("mouseup 1");
    eventually("the cursor is grabbed after all", is_trapped);
    display.xdotool("key F4");
    eventually("the cursor is let go", || !is_trapped());

    display.xdotool("key alt+F4");
    eventually("the first close is refused", || title().starts_with("Close it again"));
    display.xdotool("key alt+F4");
    let (status, output) = game.finish();
    assert!(status.success() && output.ends_with("Goodbye"), "{output}");
}
