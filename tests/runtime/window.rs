//! A real window on a display of its own.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use crate::cli::{greenroom, level};

const INSTALL: &str = "install xvfb, xdotool and libxkbcommon-x11-0, as scripts/test does";

/// Ends the process, however the test ends.
struct Running(Child);

impl Running {
    /// Starts `command`, and waits for its first line.
    fn start(command: &mut Command) -> (Self, String) {
        let spawned = command.stdout(Stdio::piped()).spawn();
        let mut running =
            Self(spawned.unwrap_or_else(|error| panic!("{command:?}: {error}; {INSTALL}")));
        let mut line = String::new();
        BufReader::new(running.0.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        (running, line.trim().into())
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = (self.0.kill(), self.0.wait());
    }
}

#[test]
fn a_real_window_loads_resizes_and_hears_a_key() {
    let (_server, number) = Running::start(Command::new("Xvfb").args([
        "-displayfd",
        "1",
        "-nolisten",
        "tcp",
        "-noreset",
    ]));
    let (display, folder) = (format!(":{number}"), level());
    let xdotool = |arguments: &str| {
        let output =
            Command::new("xdotool").env("DISPLAY", &display).args(arguments.split(' ')).output();
        String::from_utf8(
            output.unwrap_or_else(|error| panic!("xdotool: {error}; {INSTALL}")).stdout,
        )
        .unwrap()
    };
    // With no sound device configured, the game has to go on silently.
    let mut view = greenroom(folder.path());
    view.args(["view", ".", "--json"])
        .env("DISPLAY", &display)
        .env("ALSA_CONFIG_PATH", "/dev/null");
    let (mut game, load) = Running::start(view.stderr(Stdio::piped()));
    assert!(load.contains(r#""outcome":"loaded""#), "{load}");

    let window = xdotool("search --name Greenroom");
    assert!(!window.is_empty(), "no window was opened; {INSTALL}");
    let window = window.trim();
    for step in [
        "windowsize --sync {} 500 700",
        "windowunmap --sync {}",
        "windowmap --sync {}",
        "windowfocus --sync {}",
    ] {
        xdotool(&step.replace("{}", window));
    }
    xdotool("key Right");
    assert!(game.0.try_wait().unwrap().is_none());

    // Keys are muted until the loading screen has faded.
    let status = (0..2000).find_map(|_| (xdotool("key Escape"), game.0.try_wait().unwrap()).1);
    assert!(status.expect("Escape did not end it").success());
    let errors = std::io::read_to_string(game.0.stderr.take().unwrap()).unwrap();
    assert_eq!(errors.matches("there is no audio device").count(), 1, "{errors}");
}
