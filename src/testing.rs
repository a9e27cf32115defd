//! Runs a game with no window, on a clock that moves only when told.
//!
//! ```
//! use greenroom::loader::Memory;
//! use greenroom::testing::{Gated, Harness};
//! use greenroom::{Bytes, Game, Scene};
//!
//! struct Cave;
//! impl Scene for Cave {}
//!
//! let disk = Gated::new(Memory::new().with("cave.map", "...."));
//! let game = Game::new(disk.clone()).scene("cave", |need| {
//!     need.load::<Bytes>("cave.map");
//!     need.build(|_| Ok(Cave))
//! });
//! let mut game = Harness::new(game)?;
//!
//! disk.close("cave.map");
//! game.scenes().load("cave");
//! game.run(1.0);
//! assert!(game.scenes().is_load_pending());
//!
//! disk.open("cave.map");
//! game.finish_load();
//! assert_eq!(game.scenes().current().as_deref(), Some("cave"));
//! # Ok::<(), greenroom::Error>(())
//! ```

use std::ops::{Deref, DerefMut};
use std::time::Duration;

use glam::uvec2;
pub use greenroom_loader::testing::{Gated, SteppedClock};

use crate::{Control, Error, Event, Game, Gpu, Runtime, Target};

const FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8UnormSrgb;
/// How much of the game's time `run_until` waits.
const PATIENCE: Duration = Duration::from_secs(60);

/// A game under test. It derefs to its [`Runtime`], and mixes sound offline.
///
/// The workers stand still during a step, and finish all that they can between steps. So a test
/// never sleeps, and goes the same way every time. Warnings go to the `log` crate, so install a
/// logger to see them.
pub struct Harness {
    runtime: Runtime,
    clock: SteppedClock,
    target: wgpu::TextureView,
}

impl Harness {
    /// A 960 by 540 game on a device that checks every call and draws nothing. It needs no driver.
    pub fn new(game: Game) -> Result<Self, Error> {
        Self::on(game, Gpu::without_pixels(), 960, 540)
    }

    /// A game on a real adapter, for [screenshots](Runtime::screenshot). A software one will do.
    pub fn with_pixels(game: Game, width: u32, height: u32) -> Result<Self, Error> {
        Self::on(game, Gpu::headless()?, width, height)
    }

    /// A game on a device of your choice, which tests can share.
    pub fn on(game: Game, gpu: Gpu, width: u32, height: u32) -> Result<Self, Error> {
        let size = uvec2(width.max(1), height.max(1));
        let target = gpu.offscreen_target(size, FORMAT);
        let clock = SteppedClock::new();
        let game = game.loader(|loader| loader.clock(clock.clone()));
        #[cfg(feature = "audio")]
        let game = game.audio_output(crate::AudioOutput::Offline);
        let mut runtime = Runtime::new(game, gpu, FORMAT)?;
        runtime.handle_event(Event::Resized(size));
        Ok(Self { runtime, clock, target })
    }

    /// Waits until the workers and the device have nothing to do.
    pub fn settle(&self) {
        self.gpu().wait_until_idle();
        self.loader().settle();
    }

    /// Updates and draws one frame of any length, without settling first.
    pub fn frame(&mut self, elapsed: Duration) -> Result<(), Error> {
        self.clock.advance(elapsed);
        self.runtime.update(elapsed)?;
        self.runtime.render_to(&self.target);
        Ok(())
    }

    /// Runs a frame of exactly one step, and settles before and after.
    pub fn try_step(&mut self) -> Result<(), Error> {
        self.settle();
        greenroom_loader::testing::hold_workers(self.loader());
        let result = self.frame(self.step_length());
        self.settle();
        result
    }

    /// Like [`try_step`](Self::try_step).
    ///
    /// # Panics
    /// On an error, as do the methods below.
    #[track_caller]
    pub fn step(&mut self) {
        self.try_step().expect("the game failed");
    }

    /// Steps for `seconds`, to the nearest step.
    #[track_caller]
    pub fn run(&mut self, seconds: f32) {
        for _ in 0..self.steps_in(seconds) {
            self.step();
        }
    }

    /// Steps until `condition` holds, and returns how many steps that took.
    ///
    /// # Panics
    /// Also after a minute of the game's time.
    #[track_caller]
    pub fn run_until(&mut self, mut condition: impl FnMut(&Runtime) -> bool) -> u32 {
        let mut steps = 0;
        while !condition(&self.runtime) {
            let status = self.scenes().load_status();
            assert!(
                self.step_length() * steps < PATIENCE,
                "it never happened; the load is {status:?}"
            );
            self.step();
            steps += 1;
        }
        steps
    }

    /// Loads `target`, and steps until that is over. It panics where the load doesn't happen.
    #[track_caller]
    pub fn load(&mut self, target: impl Into<Target>) {
        let ticket = self.scenes().load(target);
        self.finish_load();
        ticket.result().transpose().expect("the load failed");
    }

    /// Steps until no load is under way. Its [transition](crate::Scenes::is_transitioning) may still be opening.
    #[track_caller]
    pub fn finish_load(&mut self) -> u32 {
        self.run_until(|game| !game.scenes().is_loading())
    }

    /// Presses a key, button or action, from the next step until it is released.
    pub fn press(&mut self, control: impl Into<Control>) {
        self.handle_event(Event::Pressed(control.into()));
    }

    /// Releases it.
    pub fn release(&mut self, control: impl Into<Control>) {
        self.handle_event(Event::Released(control.into()));
    }

    /// Presses and releases it, and steps once.
    #[track_caller]
    pub fn tap(&mut self, control: impl Into<Control>) {
        let control = control.into();
        self.press(control.clone());
        self.release(control);
        self.step();
    }

    /// Like [`run`](Self::run), and returns the left and right samples that were heard.
    #[cfg(feature = "audio")]
    #[track_caller]
    pub fn listen(&mut self, seconds: f32) -> Vec<[f32; 2]> {
        let mut samples = Vec::new();
        for _ in 0..self.steps_in(seconds) {
            self.step();
            samples.extend(self.mixed_samples());
        }
        samples
    }

    fn steps_in(&self, seconds: f32) -> u32 {
        (seconds / self.step_length().as_secs_f32()).round() as u32
    }
}

impl Deref for Harness {
    type Target = Runtime;

    fn deref(&self) -> &Runtime {
        &self.runtime
    }
}

impl DerefMut for Harness {
    fn deref_mut(&mut self) -> &mut Runtime {
        &mut self.runtime
    }
}
