//! Plays the game from outside, by injecting input.

use std::time::{Duration, Instant};

use greenroom::{BoxError, Control, Event, Key, Runtime, Scenes};

use super::{LAKE, Side};
use crate::play::Album;

/// How long a wait may last while nothing is loading.
const PATIENCE: Duration = Duration::from_secs(30);

enum Move {
    Press(&'static str),
    Release(&'static str),
    Tap(Control),
    Wait(f32),
    Until(fn(&Scenes) -> bool),
    /// Until this scene is on top and takes input.
    Reach(&'static str),
    Shot(&'static str),
}

pub struct Player {
    script: Vec<Move>,
    next: usize,
    since: Instant,
}

fn script() -> Vec<Move> {
    use Move::*;
    let tap = |action: &'static str| Tap(action.into());
    let title = [
        Reach("title"),
        Wait(0.2),
        Shot("title"),
        tap("down"),
        tap("confirm"),
        Wait(0.15),
        Shot("wipe"),
    ];
    let about =
        [Reach("about"), Shot("controls"), tap("back"), Reach("title"), tap("up"), tap("confirm")];
    let loading = [Until(is_half_loaded), Shot("loading"), Reach("forest")];
    let forest = [
        Press("right"),
        Wait(0.3),
        tap("jump"),
        Until(|scenes| scenes.preload_status(LAKE.with(Side::West)).progress > 0.3),
        Release("right"),
        Shot("forest"),
        Tap(Key::F3.into()),
        Until(|scenes| scenes.preload_status(LAKE.with(Side::West)).is_done),
        Shot("overlay"),
        Tap(Key::F3.into()),
        Press("right"),
        Until(|scenes| scenes.is_live("lake")),
        Wait(0.2),
        Shot("cross-fade"),
    ];
    let lake = [Wait(1.9), Shot("lake"), Until(|scenes| scenes.is_live("ferry")), Release("right")];
    let ferry = [
        Until(is_half_loaded),
        Shot("ferry"),
        Until(|scenes| scenes.holds().len() == 2),
        Wait(0.4),
        Shot("ferry-hold"),
        tap("confirm"),
    ];
    let peak = [
        Reach("peak"),
        Shot("peak"),
        Press("up"),
        Reach("cutscene"),
        Release("up"),
        Wait(1.7),
        Shot("cutscene"),
    ];
    let way_back = [
        Until(|scenes| scenes.is_transitioning()),
        Wait(0.22),
        Shot("iris"),
        Reach("peak"),
        Press("down"),
        Until(|scenes| scenes.is_live("lake")),
        Release("down"),
        Press("left"),
        Until(|scenes| scenes.is_live("forest")),
        Release("left"),
    ];
    let pause =
        [Reach("forest"), tap("back"), Reach("pause"), Shot("pause"), tap("up"), tap("confirm")];
    let end = [Wait(0.18), Shot("diamonds"), Reach("title")];
    let opening = title.into_iter().chain(about).chain(loading);
    opening
        .chain(forest)
        .chain(lake)
        .chain(ferry)
        .chain(peak)
        .chain(way_back)
        .chain(pause)
        .chain(end)
        .collect()
}

fn is_half_loaded(scenes: &Scenes) -> bool {
    scenes.load_status().is_some_and(|load| load.eased > 0.5)
}

impl Player {
    pub fn new() -> Self {
        Self { script: script(), next: 0, since: Instant::now() }
    }

    /// Makes at most one move.
    pub fn frame(&mut self, runtime: &mut Runtime, album: &Album) -> Result<(), BoxError> {
        let Some(next) = self.script.get(self.next) else {
            runtime.quit();
            return Ok(());
        };
        let scenes = runtime.scenes();
        let is_due = match next {
            Move::Wait(seconds) => self.since.elapsed().as_secs_f32() >= *seconds,
            Move::Until(condition) => condition(&scenes),
            Move::Reach(name) => {
                scenes.top().as_deref() == Some(name)
                    && !scenes.is_loading()
                    && !scenes.is_transitioning()
            }
            // Each gets a step to itself.
            _ => self.since.elapsed() > runtime.step_length(),
        };
        if !is_due {
            if runtime.loader().stats().pending > 0
                && !matches!(next, Move::Wait(_))
                && self.since.elapsed() > PATIENCE / 2
            {
                self.since = Instant::now();
            }
            let is_stuck = self.since.elapsed() > PATIENCE;
            let place = || {
                format!("the script is stuck at move {}, in {:?}", self.next, scenes.names()).into()
            };
            return if is_stuck { Err(place()) } else { Ok(()) };
        }
        match next {
            Move::Press(action) => runtime.handle_event(Event::Pressed((*action).into())),
            Move::Release(action) => runtime.handle_event(Event::Released((*action).into())),
            Move::Tap(control) => {
                runtime.handle_event(Event::Pressed(control.clone()));
                runtime.handle_event(Event::Released(control.clone()));
            }
            Move::Shot(name) => album.take(runtime, name)?,
            Move::Wait(_) | Move::Until(_) | Move::Reach(_) => {}
        }
        (self.next, self.since) = (self.next + 1, Instant::now());
        Ok(())
    }
}
