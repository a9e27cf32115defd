//! Servers and games that a test starts.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

/// Only keeps a failure from hanging the test.
pub const PATIENCE: Duration = Duration::from_secs(60);
const INSTALL: &str = "scripts/packages installs what the tests need";

/// Ends the process, however the test ends.
pub struct Process {
    child: Child,
    /// Of both standard output and standard error.
    lines: Receiver<String>,
    seen: Vec<String>,
}

impl Process {
    pub fn start(command: &mut Command) -> Self {
        let (reader, writer) = std::io::pipe().unwrap();
        let child = command.stdout(writer.try_clone().unwrap()).stderr(writer).spawn();
        let child = child.unwrap_or_else(|error| panic!("{command:?}: {error}; {INSTALL}"));
        // The command's ends of the pipe would keep it open.
        command.stdout(Stdio::null()).stderr(Stdio::null());
        let (sender, lines) = mpsc::channel();
        let mut read = BufReader::new(reader).lines().map_while(Result::ok);
        std::thread::spawn(move || read.try_for_each(|line| sender.send(line)));
        Self { child, lines, seen: Vec::new() }
    }

    /// Waits for the next line that has `text`, and returns it.
    #[track_caller]
    pub fn expect(&mut self, text: &str) -> String {
        let deadline = Instant::now() + PATIENCE;
        while let Ok(line) =
            self.lines.recv_timeout(deadline.saturating_duration_since(Instant::now()))
        {
            self.seen.push(line.clone());
            if line.contains(text) {
                return line;
            }
        }
        panic!("it never printed {text:?}, only:\n{}", self.seen.join("\n"));
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn has_ended(&mut self) -> bool {
        self.child.try_wait().unwrap().is_some()
    }

    /// Waits for its end, and returns all that it printed.
    pub fn finish(mut self) -> (ExitStatus, String) {
        let deadline = Instant::now() + PATIENCE;
        let next =
            || self.lines.recv_timeout(deadline.saturating_duration_since(Instant::now())).ok();
        self.seen.extend(std::iter::from_fn(next));
        assert!(Instant::now() < deadline, "it never ended:\n{}", self.seen.join("\n"));
        (self.child.wait().unwrap(), self.seen.join("\n"))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = (self.child.kill(), self.child.wait());
    }
}

/// An X server of the test's own.
pub struct Display {
    pub name: String,
    _server: Process,
}

impl Display {
    pub fn start() -> Self {
        let arguments = "-displayfd 1 -nolisten tcp -noreset -screen 0 1280x720x24".split(' ');
        let mut server = Process::start(Command::new("Xvfb").args(arguments));
        let mut lines = std::iter::repeat_with(|| server.expect(""));
        let number: u32 = lines.find_map(|line| line.parse().ok()).unwrap();
        Self { name: format!(":{number}"), _server: server }
    }

    /// Starts `command` on this display, with no sound device.
    pub fn run(&self, command: &mut Command) -> Process {
        command.env("DISPLAY", &self.name).env_remove("WAYLAND_DISPLAY");
        Process::start(command.env("ALSA_CONFIG_PATH", "/dev/null"))
    }

    /// Ends `greenroom view`, which must be well, and returns its output.
    #[track_caller]
    pub fn quit(&self, mut game: Process) -> String {
        self.xdotool("search --name Greenroom windowfocus --sync");
        // Keys are muted until the loading screen has faded.
        eventually("Escape ends it", || (self.xdotool("key Escape"), game.has_ended()).1);
        let (status, output) = game.finish();
        assert!(status.success() && !output.contains("panicked"), "{output}");
        output
    }

    pub fn xdotool(&self, arguments: &str) -> String {
        let output =
            Command::new("xdotool").env("DISPLAY", &self.name).args(arguments.split(' ')).output();
        let output = output.unwrap_or_else(|error| panic!("xdotool: {error}; {INSTALL}"));
        String::from_utf8(output.stdout).unwrap().trim().into()
    }
}

/// Tries again and again, for what another process does and doesn't announce.
#[track_caller]
pub fn eventually(what: &str, mut condition: impl FnMut() -> bool) {
    let deadline = Instant::now() + PATIENCE;
    while !condition() {
        assert!(Instant::now() < deadline, "it never happened that {what}");
        std::thread::yield_now();
    }
}
