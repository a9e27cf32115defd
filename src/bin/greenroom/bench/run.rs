//! One timed load, from an empty loader.
//!
//! No pass over the bytes is needed to touch them: a decoder has written each one, or the cache's
//! checksum has read it.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, Instant};

use greenroom::loader::{
    Batch, Cache, FileKind, Loader, Mesh, Priority, Progress, Throttle, Throttled,
};
use greenroom::{AssetError, Font, Gpu, Image, ImageOptions, Load, Model, Sound, Texture};

use super::Arguments;
use super::frames::{Frames, play_beside};
use crate::files::Files;

const SAMPLE_EVERY: Duration = Duration::from_millis(8);

/// The bar's fraction at times since the start.
pub type Bar = Vec<(Duration, f32)>;

pub struct Run {
    pub wall: Duration,
    pub totals: Progress,
    pub failures: Vec<AssetError>,
    pub progress_error: f64,
    pub frames: Option<Frames>,
}

impl Run {
    pub fn new(files: &Files, arguments: &Arguments, gpu: Option<&Gpu>) -> Self {
        let began = Instant::now();
        let loader = loader(files, arguments, gpu);
        // A game lists a preload before it starts.
        let priority = if gpu.is_some() { Priority::Parked } else { Priority::High };
        let batch = loader.batch(priority).named("the command line");
        let options = ImageOptions::new().mips(arguments.mips);
        let (wall, bar, frames) = match gpu {
            Some(gpu) => {
                let start = || {
                    list::<Texture, Model>(&batch, files, options);
                    batch.set_priority(Priority::Background);
                };
                let (bar, frames) = play_beside(&loader, &batch, began, start);
                gpu.wait_until_idle();
                (began.elapsed(), bar, Some(frames))
            }
            None => {
                list::<Image, Mesh>(&batch, files, options);
                let (wall, bar) = watch(&batch, began);
                (wall, bar, None)
            }
        };
        let gap = |(time, fraction): &(Duration, f32)| {
            (time.div_duration_f64(wall).min(1.0) - f64::from(*fraction)).abs()
        };
        let progress_error = bar.iter().map(gap).fold(0.0, f64::max);
        let (totals, failures) = (batch.progress(), batch.failures());

        // The loader warns of a cache that can't be written, and the run counts all the same.
        let _ = loader.flush_cache();
        // The next run starts only when this one's memory is free.
        drop(batch);
        loader.settle();
        Self { wall, totals, failures, progress_error, frames }
    }
}

fn loader(files: &Files, arguments: &Arguments, gpu: Option<&Gpu>) -> Loader {
    let mut builder = match arguments.throttle {
        Some(speed) => Loader::builder(Throttled::new(&files.root, Throttle::new(Some(speed)))),
        None => Loader::builder(&files.root),
    };
    if let Some(threads) = arguments.threads {
        builder = builder.threads(threads.into());
    }
    if let Some(folder) = &arguments.cache {
        builder = builder.cache(Cache::in_folder(folder).max_bytes(u64::MAX));
    }
    if let Some(gpu) = gpu {
        builder = gpu.serve(builder);
    }
    builder.build()
}

fn list<Picture, Shape>(batch: &Batch, files: &Files, options: ImageOptions)
where
    Picture: Load<Options = ImageOptions>,
    Shape: Load,
{
    for (kind, path) in &files.assets {
        match kind {
            FileKind::Image => _ = batch.load_with::<Picture>(path, options),
            FileKind::Sound => _ = batch.load::<Sound>(path),
            FileKind::Mesh => _ = batch.load::<Shape>(path),
            _ => _ = batch.load::<Font>(path),
        }
    }
}

/// Waits for the batch. It returns when that ended, and the bar on the way there.
fn watch(batch: &Batch, began: Instant) -> (Duration, Bar) {
    let is_done = AtomicBool::new(false);
    thread::scope(|scope| {
        let sampler = scope.spawn(|| {
            let mut bar = Vec::new();
            while !is_done.load(Relaxed) {
                bar.push((began.elapsed(), batch.progress().fraction));
                thread::sleep(SAMPLE_EVERY);
            }
            bar
        });
        batch.wait();
        let wall = began.elapsed();
        is_done.store(true, Relaxed);
        (wall, sampler.join().expect("sampling doesn't panic"))
    })
}
