//! A stand-in for a game that goes on playing during a preload.

use std::time::{Duration, Instant};

use greenroom::loader::{Batch, Loader};

use super::run::Bar;

const FRAME: Duration = Duration::from_nanos(1_000_000_000 / 60);
const GAME_WORK: Duration = Duration::from_millis(4);
/// What a `Game` allows during play, unless it is told otherwise.
const BUDGET: Duration = Duration::from_millis(1);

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

/// Runs frames until the batch is done. `start` counts as loading in the first.
pub fn play_beside(
    loader: &Loader,
    batch: &Batch,
    began: Instant,
    start: impl FnOnce(),
) -> (Bar, Frames) {
    let (mut bar, mut frames) = (Bar::new(), Frames { loading: Vec::new(), missed: 0 });
    let (mut start, mut due) = (Some(start), Instant::now());
    loop {
        let frame_began = Instant::now();
        start.take().into_iter().for_each(|start| start());
        loader.pump(BUDGET);
        let progress = batch.progress();
        frames.loading.push(frame_began.elapsed());
        bar.push((began.elapsed(), progress.fraction));

        let work_began = Instant::now();
        while !progress.is_done() && work_began.elapsed() < GAME_WORK {
            std::hint::spin_loop();
        }
        frames.missed += usize::from(due.elapsed() > FRAME);
        if progress.is_done() {
            frames.loading.sort();
            return (bar, frames);
        }
        due = (due + FRAME).max(Instant::now());
        std::thread::sleep(due.saturating_duration_since(Instant::now()));
    }
}
