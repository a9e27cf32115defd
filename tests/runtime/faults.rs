//! The `greenroom` program on a graphics driver that fails. `tests/faulty_driver` lists the faults.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use serde_json::json;

use crate::cli::{greenroom, level};
use crate::support::png;
use crate::support::process::{Display, Process};

/// The driver's manifest, for the Vulkan loader.
static DRIVER: LazyLock<PathBuf> = LazyLock::new(|| {
    // Test processes may run side by side, so each file appears by a rename.
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR"));
    let scratch = tempfile::tempdir_in(folder).unwrap();
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/faulty_driver/lib.rs");
    let mut rustc = Command::new("rustc");
    rustc
        .args([source, "--edition=2024", "--crate-type=cdylib", "-o"])
        .arg(scratch.path().join("faulty.so"));
    assert!(rustc.status().unwrap().success());
    let manifest = json!({
        "file_format_version": "1.0.0",
        "ICD": { "library_path": "./faulty.so", "api_version": "1.3.0" },
    });
    std::fs::write(scratch.path().join("faulty.json"), manifest.to_string()).unwrap();
    for name in ["faulty.so", "faulty.json"] {
        std::fs::rename(scratch.path().join(name), folder.join(name)).unwrap();
    }
    folder.join("faulty.json")
});

/// `greenroom view`, with the faulty driver as the only one.
fn view(folder: &Path, fault: &str, value: u64) -> Command {
    let mut command = greenroom(folder);
    command.args(["view", ".", "--json"]).env(fault, value.to_string());
    command.env("VK_DRIVER_FILES", &*DRIVER).env("WGPU_BACKEND", "vulkan");
    command
}

fn headless(mut command: Command) -> (Option<i32>, String) {
    let (status, output) =
        Process::start(command.args(["--headless", "--screenshots", ".shots"])).finish();
    assert!(!output.contains("panicked"), "{output}");
    (status.code(), output)
}

/// `FAULT_STRIDE=1` tries every call.
fn calls_to_lose_at() -> impl Iterator<Item = u64> {
    let stride = std::env::var("FAULT_STRIDE").map_or(7, |stride| stride.parse().unwrap());
    (0..60).step_by(stride)
}

#[test]
fn a_driver_that_resets_at_any_call_ends_the_game_with_an_error() {
    let folder = level();
    for call in calls_to_lose_at() {
        let (status, output) = headless(view(folder.path(), "FAULT_LOSE_AT", call));
        assert!(
            status == Some(1) && output.contains("graphics device was lost"),
            "{call}: {output}"
        );
    }
}

#[test]
fn a_driver_that_resets_under_a_window_ends_the_game_with_an_error() {
    let (display, folder) = (Display::start(), level());
    for call in calls_to_lose_at() {
        let (status, output) =
            display.run(&mut view(folder.path(), "FAULT_LOSE_AT", call)).finish();
        assert!(
            !output.contains("panicked") && output.contains("graphics device was lost"),
            "{call}: {output}"
        );
        assert_eq!(status.code(), Some(1));
    }
}

#[test]
fn a_picture_that_does_not_fit_fails_alone() {
    let folder = level();
    std::fs::write(folder.path().join("huge.png"), png(2048, 1024, |_, _| [9; 4])).unwrap();
    let (status, output) = headless(view(folder.path(), "FAULT_LARGEST_IMAGE", 6 << 20));
    let load =
        output.lines().find_map(|line| line.parse::<serde_json::Value>().ok()).expect(&output);
    assert_eq!(
        (status, &load["outcome"], load["failed"].as_array().unwrap().len()),
        (Some(1), &json!("loaded"), 1)
    );
    assert!(
        load["failed"][0]["error"].as_str().unwrap().contains("huge.png: out of video memory"),
        "{load}"
    );
}

#[test]
fn a_frame_leaves_out_a_pass_that_does_not_fit() {
    let (display, folder) = (Display::start(), level());
    // The glyphs' texture fits, and the window-sized ones for 3D don't.
    let mut game = display.run(&mut view(folder.path(), "FAULT_LARGEST_IMAGE", 1 << 20));
    game.expect("a part of the frame is not drawn: out of video memory");
    display.quit(game);
}

#[test]
fn a_surface_that_fails_is_tried_again() {
    let (display, folder) = (Display::start(), level());
    let mut command = view(folder.path(), "FAULT_SWAPCHAINS", 5);
    let mut game = display.run(command.env("RUST_LOG", "greenroom=info"));
    game.expect("the window can't be drawn to for now");
    game.expect("the window is drawn again");
    display.quit(game);
}

#[test]
fn uploads_go_on_between_the_frames_of_a_display_that_blocks() {
    let (display, folder) = (Display::start(), level());
    let picture = png(2048, 2048, |_, _| [9; 4]);
    (0..16).for_each(|n| std::fs::write(folder.path().join(format!("{n}.png")), &picture).unwrap());
    let mut game = display.run(&mut view(folder.path(), "FAULT_VSYNC_US", 16_667));
    game.expect(r#""outcome":"loaded""#);
    let output = display.quit(game);
    let counts = output.lines().filter_map(|line| line.strip_prefix("submissions: ")?.parse().ok());
    // A frame by itself has two: its copies and its drawing. The first also has the start's.
    let counts: Vec<u32> = counts.skip(1).collect();
    assert!(counts.iter().any(|&count| count > 3), "{counts:?}");
}

#[test]
fn an_adapter_that_cannot_compile_the_shaders_is_passed_over() {
    let folder = level();
    let (status, output) = headless(view(folder.path(), "FAULT_PIPELINES", 1));
    assert_eq!(status, Some(1));
    assert!(
        output.contains("could not be opened: llvmpipe") && output.contains("on Vulkan: "),
        "{output}"
    );

    let mut command = view(folder.path(), "FAULT_PIPELINES", 1);
    command.env_remove("VK_DRIVER_FILES").env("VK_ADD_DRIVER_FILES", &*DRIVER);
    let (status, output) = headless(command);
    assert_eq!((status, output.matches("passed over llvmpipe").count()), (Some(0), 1), "{output}");
}
