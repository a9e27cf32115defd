use std::hint::black_box;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, Instant};

use greenroom::loader::{
    Batch, Cost, FileInfo, FileKind, Loader, Mesh, Priority, Progress, Services, Throttle,
    Throttled,
};
use greenroom::{AssetError, BoxError, Font, Image, ImageOptions, Load, LoadContext, Sound};
use serde_json::json;

use crate::files::Files;
use crate::output::{Output, size};
use crate::{Verdict, positive_number};

const SAMPLE_EVERY: Duration = Duration::from_millis(8);

#[derive(clap::Args)]
pub struct Arguments {
    /// A file, or a folder to search
    path: PathBuf,
    /// How many times to load it; the median run counts
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    runs: u32,
    /// Worker threads; with 0 the main thread does the work [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(..=256))]
    threads: Option<u16>,
    /// Also make mip levels for pictures
    #[arg(long)]
    mips: bool,
    /// Simulate a disk of this speed
    #[arg(long, value_name = "MB_PER_S", value_parser = positive_number)]
    throttle: Option<f64>,
}

struct Run {
    wall: Duration,
    totals: Progress,
    failures: Vec<AssetError>,
    progress_error: f64,
}

pub fn run(arguments: &Arguments, output: Output) -> Verdict {
    let files = Files::find(&arguments.path)?;
    let mut runs: Vec<_> = (0..arguments.runs).map(|_| run_once(&files, arguments)).collect();
    runs.sort_by_key(|run| run.wall);
    let Run { wall, totals, failures, progress_error } = &runs[runs.len() / 2];
    failures.iter().for_each(|error| log::error!("{error}"));

    let (seconds, peak) = (wall.as_secs_f64(), peak_resident_bytes());
    let for_script = json!({
        "files": files.assets.len(),
        "failed": failures.len(),
        "input_bytes": totals.bytes_read,
        "decoded_bytes": totals.bytes_resident,
        "cache_hits": 0,
        "wall_s": seconds,
        "peak_rss_mb": peak.map(|bytes| bytes as f64 / 1e6),
        "progress_error": progress_error,
    });
    let with_rate =
        |bytes: u64| format!("{}, {:.0} MB/s", size(bytes), bytes as f64 / 1e6 / seconds);
    let rows = [
        ("files", format!("{}, of which {} failed", files.assets.len(), failures.len())),
        ("time", format!("{seconds:.3} s, the median of {}", runs.len())),
        ("read", with_rate(totals.bytes_read)),
        ("decoded", with_rate(totals.bytes_resident)),
        ("peak memory", peak.map_or("unknown on this system".into(), size)),
        ("bar's error", format!("{:.1} points", progress_error * 100.0)),
    ];
    output.print(&for_script, &rows.map(|(label, value)| format!("{label:<13}{value}")).join("\n"));
    Ok(runs.iter().all(|run| run.failures.is_empty()))
}

fn run_once(files: &Files, arguments: &Arguments) -> Run {
    let began = Instant::now();
    let mut builder =
        Loader::builder(Throttled::new(&files.root, Throttle::new(arguments.throttle)));
    if let Some(threads) = arguments.threads {
        builder = builder.threads(threads.into());
    }
    let loader = builder.build();
    let batch = loader.batch(Priority::Parked).named("the command line");
    for (kind, path) in &files.assets {
        match kind {
            FileKind::Image => {
                _ = batch
                    .load_with::<Touched<Image>>(path, ImageOptions::new().mips(arguments.mips))
            }
            FileKind::Sound => _ = batch.load::<Touched<Sound>>(path),
            FileKind::Mesh => _ = batch.load::<Touched<Mesh<Touched<Image>>>>(path),
            _ => _ = batch.load::<Font>(path),
        }
    }
    batch.set_priority(Priority::High);
    let (wall, bar) = watch(&batch, began);

    let gap = |(time, fraction): &(Duration, f32)| {
        (time.div_duration_f64(wall).min(1.0) - f64::from(*fraction)).abs()
    };
    let progress_error = bar.iter().map(gap).fold(0.0, f64::max);
    let run = Run { wall, totals: batch.progress(), failures: batch.failures(), progress_error };
    // The next run starts only when this one's memory is free.
    drop(batch);
    loader.settle();
    run
}

/// Waits for the batch. It returns when that ended, and the bar on the way there.
fn watch(batch: &Batch, began: Instant) -> (Duration, Vec<(Duration, f32)>) {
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

/// Only Linux says.
fn peak_resident_bytes() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
    Some(line.split_whitespace().next()?.parse::<u64>().ok()? * 1024)
}

/// An asset whose every byte has been read once, so that no work is left for later.
struct Touched<T>(T);

trait Touch {
    fn payload(&self, visit: impl FnMut(&[u8]));
}

impl Touch for Image {
    fn payload(&self, mut visit: impl FnMut(&[u8])) {
        self.levels().for_each(|level| visit(level.pixels));
    }
}

impl Touch for Sound {
    fn payload(&self, mut visit: impl FnMut(&[u8])) {
        visit(bytemuck::cast_slice(self.pcm().samples()));
    }
}

impl<T> Touch for Mesh<T> {
    fn payload(&self, mut visit: impl FnMut(&[u8])) {
        for primitive in self.primitives() {
            visit(bytemuck::cast_slice(primitive.positions()));
            visit(bytemuck::cast_slice(primitive.normals()));
            visit(bytemuck::cast_slice(primitive.tangents()));
            visit(bytemuck::cast_slice(primitive.colors()));
            visit(bytemuck::cast_slice(primitive.indices()));
            let uv_sets = (0..).map(|set| primitive.uvs(set)).take_while(|uvs| !uvs.is_empty());
            uv_sets.for_each(|uvs| visit(bytemuck::cast_slice(uvs)));
        }
    }
}

impl<T: Load + Touch> Load for Touched<T> {
    type Options = T::Options;
    const COST_NEEDS_HEAD: bool = T::COST_NEEDS_HEAD;

    async fn load(cx: &LoadContext, options: &T::Options) -> Result<Self, BoxError> {
        let asset = T::load(cx, options).await?;
        asset.payload(|bytes| _ = black_box(bytes.iter().fold(0, |all, byte| all ^ byte)));
        Ok(Self(asset))
    }

    fn cost(file: &FileInfo, options: &T::Options) -> Cost {
        T::cost(file, options)
    }

    fn size(&self) -> u64 {
        self.0.size()
    }

    fn placeholder(services: &Services) -> Option<Self> {
        T::placeholder(services).map(Self)
    }
}
