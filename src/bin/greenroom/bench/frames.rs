//! A stand-in for a game that goes on playing during a preload.

use std::time::{Duration, Instant};

use greenroom::glam::UVec2;
use greenroom::loader::Batch;
use greenroom::{AudioOutput, BoxError, Game, Gpu, Runtime, wgpu};

use super::run::Bar;

const FRAME: Duration = Duration::from_nanos(1_000_000_000 / 60);
const GAME_WORK: Duration = Duration::from_millis(4);
/// A software adapter draws this in no time, so what a frame takes is down to loading.
const SIZE: UVec2 = UVec2::splat(16);
const FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8UnormSrgb;

/// A game with no scenes.
pub struct EmptyGame {
    pub runtime: Runtime,
    target: wgpu::TextureView,
}

pub struct Frames {
    /// What loading took of each frame, shortest first.
    loading: Vec<Duration>,
    /// Those that ended more than a frame after they were due to begin.
    pub missed: usize,
}

impl Frames {
    pub fn count(&self) -> usize {
        self.loading.len()
    }

    /// In milliseconds, with `share` of the frames at or below it.
    pub fn loading_ms(&self, share: f64) -> f64 {
        let rank = (self.count() as f64 * share).ceil() as usize;
        self.loading[rank.max(1) - 1].as_secs_f64() * 1e3
    }
}

impl EmptyGame {
    pub fn new(game: Game, gpu: &Gpu) -> Result<Self, BoxError> {
        let mut runtime =
            Runtime::new(game.audio_output(AudioOutput::Silent), gpu.clone(), FORMAT)?;
        let target = gpu.offscreen_target(SIZE, FORMAT);
        // A driver's first frame is slow.
        runtime.render_to(&target);
        gpu.wait_until_idle();
        Ok(Self { runtime, target })
    }

    /// Runs frames until the batch is done. `start` counts as loading in the first.
    pub fn play_beside(
        &mut self,
        batch: &Batch,
        began: Instant,
        start: impl FnOnce(),
    ) -> Result<(Bar, Frames), BoxError> {
        let (mut bar, mut frames) = (Bar::new(), Frames { loading: Vec::new(), missed: 0 });
        let (mut start, mut due) = (Some(start), Instant::now());
        loop {
            let frame_began = Instant::now();
            start.take().into_iter().for_each(|start| start());
            self.runtime.update(FRAME)?;
            let (progress, updating) = (batch.progress(), frame_began.elapsed());
            bar.push((began.elapsed(), progress.fraction));

            let work_began = Instant::now();
            while !progress.is_done() && work_began.elapsed() < GAME_WORK {
                std::hint::spin_loop();
            }
            // Submitting a frame may have to wait for the uploads before it.
            let render_began = Instant::now();
            self.runtime.render_to(&self.target);
            frames.loading.push(updating + render_began.elapsed());
            frames.missed += usize::from(due.elapsed() > FRAME);
            if progress.is_done() {
                self.runtime.gpu().wait_until_idle();
                frames.loading.sort();
                return Ok((bar, frames));
            }
            due = (due + FRAME).max(Instant::now());
            std::thread::sleep(due.saturating_duration_since(Instant::now()));
        }
    }
}
