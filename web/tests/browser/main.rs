//! The game in headless Chromium. `scripts/test-platforms browser` builds the sites and runs this.

mod decoding;
mod demo;
#[path = "../../probe/digest.rs"]
mod digest;
mod downloads;
#[path = "../../harness/mod.rs"]
mod harness;
mod page;

use std::path::{Path, PathBuf};

use image::RgbaImage;
use serde_json::{Value, json};
use tempfile::TempDir;

use harness::{Browser, Host, site};

/// The probe's site, with a folder of the test's own as `files`.
struct Probe {
    browser: Browser,
    host: Host,
    files: TempDir,
}

impl Probe {
    fn new() -> Self {
        Self::with_flags(&[])
    }

    /// The files begin as `red.png` and `green.png`.
    fn with_flags(flags: &[&str]) -> Self {
        let files = TempDir::new().unwrap();
        for (name, color) in [("red.png", RED), ("green.png", GREEN)] {
            RgbaImage::from_pixel(64, 64, color.into()).save(files.path().join(name)).unwrap();
        }
        Self {
            browser: Browser::start(flags),
            host: Host::start(&site("probe"), Some(files.path())),
            files,
        }
    }

    /// Returns once the game runs.
    fn open(&self, query: &str) {
        self.browser.open(&self.host.url(query));
        self.browser.report("scene", 0);
    }

    fn file(&self, name: &str) -> PathBuf {
        self.files.path().join(name)
    }

    /// Gives the errors of the assets that failed.
    fn load(&self, paths: &[&str]) -> Vec<String> {
        errors_of(&self.browser.ask("load", paths, "scene"))
    }

    fn wait_for_corner(&self, color: [u8; 4]) {
        let has_color = || self.browser.screenshot("corner").get_pixel(8, 8).0 == color;
        self.browser.wait_until(&format!("the corner is {color:?}"), || has_color().then_some(()));
    }

    fn assert_no_errors(&self) {
        assert_eq!(self.browser.evaluate("errors"), json!([]));
    }
}

const RED: [u8; 4] = [200, 30, 60, 255];
const GREEN: [u8; 4] = [20, 180, 90, 255];
const NONE: [&str; 0] = [];

fn errors_of(load: &Value) -> Vec<String> {
    let failures = load["failed"].as_array().unwrap().iter();
    failures.map(|failure| failure["error"].as_str().unwrap().into()).collect()
}

fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

/// How many of its pixels are clearly brighter than a black page.
fn lit_pixels(picture: &RgbaImage) -> usize {
    picture.pixels().filter(|pixel| pixel.0[..3].iter().any(|value| *value > 80)).count()
}
