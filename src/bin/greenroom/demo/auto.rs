//! Plays the game from outside, by injecting input.

use std::time::Duration;

use greenroom::{BoxError, Control, Event, Key, Pad, Runtime, Scenes};
use web_time::Instant;

use super::{FOREST, LAKE, Side};

/// After a wait this long, with nothing loading, the script is taken to be stuck.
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

/// A slow machine only shortens a walk that is timed, so none of them overshoots a door.
fn script() -> Vec<Move> {
    use Move::*;
    let tap = |action: &'static str| Tap(action.into());
    let pad = |control: Pad| Tap(control.into());
    let title = [Reach("title"), Wait(0.2), Shot("title"), pad(Pad::Down), pad(Pad::South)];
    let options = [
        Reach("options"),
        pad(Pad::LeftStickDown),
        pad(Pad::Left),
        Wait(0.1),
        Shot("options"),
        pad(Pad::Right),
        Wait(0.1),
        pad(Pad::East),
        Reach("title"),
    ];
    let about = [
        tap("down"),
        tap("confirm"),
        Wait(0.12),
        Shot("wipe"),
        Reach("about"),
        Shot("controls"),
        tap("back"),
        Reach("title"),
        tap("up"),
        tap("up"),
        tap("confirm"),
    ];
    let loading = [
        Until(|scenes| is_half_loaded(scenes) || scenes.is_live("forest")),
        Shot("loading"),
        Reach("forest"),
    ];
    let forest = [
        Press("right"),
        Wait(0.05),
        tap("jump"),
        Until(|scenes| scenes.preloads().iter().any(|preload| preload.scene == "lake")),
        Wait(0.7),
        Release("right"),
        Shot("forest"),
        Tap(Key::F3.into()),
        Until(|scenes| scenes.preload_status(LAKE.with(Side::West)).is_done),
        Wait(0.05),
        Shot("overlay"),
        Tap(Key::F3.into()),
        Press("right"),
        Until(|scenes| scenes.is_live("lake")),
        Wait(0.2),
        Shot("cross-fade"),
    ];
    let lake = [Wait(1.2), Shot("lake"), Until(|scenes| scenes.is_live("ferry")), Release("right")];
    let ferry = [
        Until(is_half_loaded),
        Shot("ferry"),
        Until(|scenes| scenes.holds().len() == 2),
        Wait(0.2),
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
        Wait(0.12),
        Shot("iris"),
        Reach("peak"),
        Press("down"),
        Until(|scenes| scenes.is_live("lake")),
        Release("down"),
        Press("left"),
        Until(|scenes| scenes.preloads().iter().any(|preload| preload.scene == "forest")),
        Wait(1.2),
        Release("left"),
        Until(|scenes| scenes.preload_status(FOREST.with(Side::East)).is_done),
        Press("left"),
        Until(|scenes| scenes.is_live("forest")),
        Release("left"),
    ];
    let pause =
        [Reach("forest"), tap("pause"), Reach("pause"), Shot("pause"), tap("up"), tap("confirm")];
    let end = [Wait(0.1), Shot("diamonds"), Reach("title")];
    let switch = || [tap("confirm"), Until(|scenes| scenes.is_loading()), Reach("options")];
    let to_language =
        [tap("down"), tap("confirm"), Reach("options"), tap("down"), tap("down"), tap("down")];
    let settings = to_language.into_iter().chain(switch()).chain([tap("down")]).chain(switch());
    let isles = [
        Shot("switched"),
        tap("back"),
        Reach("title"),
        Shot("german"),
        tap("down"),
        tap("down"),
        tap("confirm"),
        Reach("isles"),
        Tap(Key::F3.into()),
        Press("right"),
        Wait(1.2),
        Shot("isles"),
        Release("right"),
        Reach("isles"),
        tap("confirm"),
        Until(|scenes| scenes.is_loading()),
        Reach("isles"),
        Shot("gust"),
    ];
    let opening = title.into_iter().chain(options).chain(about).chain(loading);
    opening
        .chain(forest)
        .chain(lake)
        .chain(ferry)
        .chain(peak)
        .chain(way_back)
        .chain(pause)
        .chain(end)
        .chain(settings)
        .chain(isles)
        .collect()
}

fn is_half_loaded(scenes: &Scenes) -> bool {
    scenes.load_status().is_some_and(|load| load.eased > 0.5)
}

impl Player {
    pub fn new() -> Self {
        Self { script: script(), next: 0, since: Instant::now() }
    }

    /// Makes every move that is due, and quits after the last. `take_shot` is given the name of each
    /// moment that is worth a screenshot.
    pub fn frame(
        &mut self,
        runtime: &mut Runtime,
        take_shot: impl Fn(&mut Runtime, &str) -> Result<(), BoxError>,
    ) -> Result<(), BoxError> {
        while let Some(next) = self.script.get(self.next) {
            if !self.is_due(next, &runtime.scenes()) {
                return self.check_not_stuck(runtime);
            }
            match next {
                Move::Press(action) => runtime.handle_event(Event::Pressed((*action).into())),
                Move::Release(action) => runtime.handle_event(Event::Released((*action).into())),
                Move::Tap(control) => {
                    runtime.handle_event(Event::Pressed(control.clone()));
                    runtime.handle_event(Event::Released(control.clone()));
                }
                Move::Shot(name) => take_shot(runtime, name)?,
                Move::Wait(_) | Move::Until(_) | Move::Reach(_) => {}
            }
            (self.next, self.since) = (self.next + 1, Instant::now());
        }
        runtime.quit();
        Ok(())
    }

    fn is_due(&self, next: &Move, scenes: &Scenes) -> bool {
        match next {
            Move::Wait(seconds) => self.since.elapsed().as_secs_f32() >= *seconds,
            Move::Until(condition) => condition(scenes),
            Move::Reach(name) => {
                scenes.top().as_deref() == Some(name)
                    && !scenes.is_loading()
                    && !scenes.is_transitioning()
            }
            Move::Press(_) | Move::Release(_) | Move::Tap(_) | Move::Shot(_) => true,
        }
    }

    fn check_not_stuck(&mut self, runtime: &Runtime) -> Result<(), BoxError> {
        if self.since.elapsed() < PATIENCE {
            return Ok(());
        }
        if runtime.loader().stats().pending == 0 {
            let scenes = runtime.scenes().names();
            return Err(format!("the script is stuck at move {}, in {scenes:?}", self.next).into());
        }
        self.since = Instant::now();
        Ok(())
    }
}
