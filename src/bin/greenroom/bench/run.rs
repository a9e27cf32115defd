//! One timed load, from an empty loader.
//!
//! No pass over the bytes is needed to touch them: a decoder has written each one, or the cache's
//! checksum has read it.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, Instant};

use greenroom::loader::{
    Batch, Cache, Loader, LoaderBuilder, MemberType, Mesh, Priority, Progress,
};
use greenroom::tools::{Profile, Profiler};
use greenroom::{
    AssetError, BoxError, Bytes, Font, Game, Gpu, Image, ImageOptions, Load, Model, Music, Sky,
    Sound, Texture,
};

use super::Arguments;
use super::frames::{EmptyGame, Frames};
use super::in_memory::TextureInMemory;
use crate::files::{Entry, Files};

const SAMPLE_EVERY: Duration = Duration::from_millis(8);

/// The bar's fraction at times since the start.
pub type Bar = Vec<(Duration, f32)>;

pub struct Run {
    pub wall: Duration,
    pub totals: Progress,
    pub failures: Vec<AssetError>,
    pub progress_error: f64,
    pub frames: Option<Frames>,
    /// Empty where nothing was recorded.
    pub profile: Profile,
}

impl Run {
    pub fn new(
        files: &Files,
        arguments: &Arguments,
        gpu: Option<&Gpu>,
        records: bool,
    ) -> Result<Self, BoxError> {
        let source = files.at_speed(arguments.throttle);
        let set_up = |it| set_up(it, arguments);
        let game = gpu.map(|gpu| EmptyGame::new(Game::new(source.clone()).loader(set_up), gpu));
        let (mut game, began) = (game.transpose()?, Instant::now());
        let loader = match &game {
            Some(game) => game.runtime.loader().clone(),
            None => set_up(Loader::builder(source)).build(),
        };
        let (profiler, recorded_from) =
            (records.then(|| Profiler::start(&loader)), began.elapsed());
        // A game lists a load before it starts.
        let batch = loader.batch(Priority::Parked).named("the command line");
        let (wall, bar, frames) = match &mut game {
            Some(game) => {
                let start = || {
                    list::<Texture, Sky, Model>(&batch, files, arguments.mips);
                    batch.set_priority(Priority::Background);
                };
                let (bar, frames) = game.play_beside(&batch, began, start)?;
                (began.elapsed(), bar, Some(frames))
            }
            None => {
                list::<TextureInMemory, TextureInMemory, Mesh<TextureInMemory>>(
                    &batch,
                    files,
                    arguments.mips,
                );
                batch.set_priority(Priority::High);
                let (wall, bar) = watch(&batch, began);
                (wall, bar, None)
            }
        };
        let gap = |(time, fraction): &(Duration, f32)| {
            (time.div_duration_f64(wall).min(1.0) - f64::from(*fraction)).abs()
        };
        let progress_error = bar.iter().map(gap).fold(0.0, f64::max);
        let (totals, failures) = (batch.progress(), batch.failures());
        let bar =
            bar.into_iter().map(|(time, fraction)| (time.saturating_sub(recorded_from), fraction));
        let profile = profiler.map(Profiler::finish).unwrap_or_default().with_bar(bar.collect());

        // The loader warns of a cache that can't be written, and the run counts all the same.
        let _ = loader.flush_cache();
        // The next run starts only when this one's memory is free.
        drop(batch);
        loader.settle();
        Ok(Self { wall, totals, failures, progress_error, frames, profile })
    }
}

fn set_up(mut builder: LoaderBuilder, arguments: &Arguments) -> LoaderBuilder {
    if let Some(threads) = arguments.threads {
        builder = builder.threads(threads.into());
    }
    if let Some(folder) = &arguments.cache {
        builder = builder.cache(Cache::in_folder(folder).max_bytes(u64::MAX));
    }
    builder
}

fn list<Picture, Panorama, Shape>(batch: &Batch, files: &Files, adds_mips: bool)
where
    Picture: Load<Options = ImageOptions>,
    Panorama: Load,
    Shape: Load,
{
    for Entry { path, member_type, options, .. } in &files.assets {
        let options = options.mips(adds_mips || options.has_mips());
        match member_type {
            MemberType::Texture => _ = batch.load_with::<Picture>(path, options),
            MemberType::Image => _ = batch.load_with::<Image>(path, options),
            MemberType::Sky => _ = batch.load::<Panorama>(path),
            MemberType::Model => _ = batch.load::<Shape>(path),
            MemberType::Mesh => _ = batch.load::<Mesh>(path),
            MemberType::Sound => _ = batch.load::<Sound>(path),
            MemberType::Music => _ = batch.load::<Music>(path),
            MemberType::Font => _ = batch.load::<Font>(path),
            _ => _ = batch.load::<Bytes>(path),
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
