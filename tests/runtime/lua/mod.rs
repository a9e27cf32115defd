//! Scenes in Lua.

mod assets;
mod bad_scripts;
mod cli;
mod definitions;
mod drawing;
mod loading;
mod play;
mod reload;
mod rust_games;
mod scenes;

use std::collections::HashMap;
use std::ops::{Deref, DerefMut};

use greenroom::loader::Memory;
use greenroom::lua::{Outcome, Scripts};

use crate::support::*;

/// A game whose `main.lua` has the globals of `rig.lua`, on a disk with gates.
struct LuaRig {
    game: Harness,
    files: Memory,
    disk: Gated,
    outcome: Outcome,
    printed: Shared<Vec<String>>,
    /// By the scene that is to run it, a chunk; and under `answer`, the last one's results.
    orders: Shared<HashMap<String, String>>,
}

/// Has `a.png`, `b.png` and `c.png`, 4 by 2, and `hum.wav`.
fn files(main: &str) -> Memory {
    let files = Memory::new()
        .with("main.lua", format!("require('rig') {main}"))
        .with("rig.lua", include_str!("rig.lua"))
        .with("hum.wav", wav(48_000, 1, 24_000, |_, _| 0.25));
    for name in ["a", "b", "c"] {
        files.insert(
            format!("{name}.png"),
            png(4, 2, |x, _| if x < 2 { [255, 0, 0, 255] } else { [0, 0, 255, 255] }),
        );
    }
    files
}

impl LuaRig {
    /// Headless, so that a script's error fails the test.
    fn new(main: &str) -> Self {
        Self::of(files(main))
    }

    fn of(files: Memory) -> Self {
        Self::with(files, Scripts::new().headless(true), |game| game).unwrap()
    }

    fn with(
        files: Memory,
        scripts: Scripts,
        set_up: impl FnOnce(Game) -> Game,
    ) -> Result<Self, Error> {
        thread_local!(static GPU: Gpu = Gpu::without_pixels());
        Self::on(GPU.with(Gpu::clone), files, scripts, set_up)
    }

    fn on(
        gpu: Gpu,
        files: Memory,
        scripts: Scripts,
        set_up: impl FnOnce(Game) -> Game,
    ) -> Result<Self, Error> {
        take_warnings();
        let (printed, orders) = (Shared::<Vec<_>>::default(), Shared::<HashMap<_, _>>::default());
        let (lines, taken, answered) = (printed.clone(), orders.clone(), orders.clone());
        let scripts = scripts
            .print(move |line| lines.borrow_mut().push(line.to_owned()))
            .function("takeOrder", move |_, scene: String| Ok(taken.borrow_mut().remove(&scene)))
            .function("answer", move |_, text: String| {
                Ok(answered.borrow_mut().insert("answer".into(), text))
            });
        let (disk, outcome) = (Gated::new(files.clone()), scripts.outcome());
        let game = Game::new(disk.clone()).loader(|loader| loader.threads(2)).scripts(scripts);
        let game = Harness::on(set_up(game), gpu, 200, 100)?;
        Ok(Self { game, files, disk, outcome, printed, orders })
    }

    /// Finishes the first load, and forgets what that printed.
    fn started(mut self) -> Self {
        self.finish_load();
        self.printed();
        self
    }

    /// The lines since the last call.
    fn printed(&self) -> String {
        self.printed.take().join(", ")
    }

    /// Steps once, runs `chunk` in that update of a probe, and gives its results.
    #[track_caller]
    fn inside(&mut self, scene: &str, chunk: &str) -> String {
        self.order(scene, chunk);
        self.step();
        self.orders.borrow_mut().remove("answer").expect("the chunk did not run")
    }

    fn order(&self, scene: &str, chunk: &str) {
        self.orders.borrow_mut().insert(scene.into(), chunk.into());
    }

    /// Like `inside`, for expressions outside any scene.
    #[track_caller]
    fn eval(&mut self, expressions: &str) -> String {
        self.inside("game", &format!("return {expressions}"))
    }

    /// The error of a chunk, which has to fail.
    #[track_caller]
    fn failure(&mut self, chunk: &str) -> String {
        self.eval(&format!("failure(function() {chunk} end)"))
    }

    fn save(&mut self, path: &str, text: &str) {
        self.files.insert(path, text.to_owned());
        self.loader().reload([path]);
        self.run_until(|game| game.loader().stats().reloading == 0);
        self.run(0.1);
    }

    /// The assets that anybody claims, but for the scripts.
    fn claimed(&mut self) -> usize {
        self.run(0.05);
        self.loader().stats().assets - 1
    }

    fn names(&self) -> String {
        self.scenes().names().join(" ")
    }
}

impl Deref for LuaRig {
    type Target = Harness;

    fn deref(&self) -> &Harness {
        &self.game
    }
}

impl DerefMut for LuaRig {
    fn deref_mut(&mut self) -> &mut Harness {
        &mut self.game
    }
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}
