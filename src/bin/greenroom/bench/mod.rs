//! `greenroom bench`: its arguments and its report.

mod frames;
mod in_memory;
mod run;

use std::io::Write;
use std::path::PathBuf;

use greenroom::Gpu;
use greenroom::tools::for_cli::OutputFile;
use serde_json::json;

use crate::files::{Disk, Files, shown};
use crate::output::{Output, size};
use crate::{Verdict, WrongCall, positive_number};
use run::Run;

#[derive(clap::Args)]
pub struct Arguments {
    /// A file, a folder to search, a pack or a manifest, or a URL
    path: PathBuf,
    #[command(flatten)]
    disk: Disk,
    /// How many times to load it; the median run counts
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    runs: u32,
    /// Worker threads; with 0 the main thread does the work [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(..=256))]
    threads: Option<u16>,
    /// Also make mip levels for pictures
    #[arg(long)]
    mips: bool,
    /// Keep decoded assets in this folder, with no size cap; later runs load from there
    #[arg(long, value_name = "DIR")]
    cache: Option<PathBuf>,
    /// Preload all the way to the GPU, beside a 60 Hz loop that is busy for 4 ms a frame
    #[arg(long)]
    gpu: bool,
    /// Simulate a disk of this speed
    #[arg(long, value_name = "MB_PER_S", value_parser = positive_number)]
    throttle: Option<f64>,
    /// Write the median run as Chrome trace JSON, for Perfetto
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    /// Write the median run as an HTML page
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
}

pub fn run(arguments: &Arguments, output: Output) -> Verdict {
    let mut files = Files::find(&arguments.path, &arguments.disk)?;
    let gpu = arguments.gpu.then(Gpu::headless).transpose()?;
    let trace = arguments.trace.as_deref().map(OutputFile::open).transpose().map_err(WrongCall)?;
    let report =
        arguments.report.as_deref().map(OutputFile::open).transpose().map_err(WrongCall)?;
    let records = trace.is_some() || report.is_some();
    let run = |number| {
        if number > 0 {
            files.forget_downloads()?;
        }
        Run::new(&files, arguments, gpu.as_ref(), records)
    };
    let mut runs = (0..arguments.runs).map(run).collect::<Result<Vec<_>, _>>()?;
    runs.sort_by_key(|run| run.wall);
    let Run { wall, totals, failures, progress_error, frames, profile } = &runs[runs.len() / 2];
    failures.iter().for_each(|error| log::error!("{error}"));

    let (seconds, peak) = (wall.as_secs_f64(), peak_resident_bytes());
    let mut for_script = json!({
        "files": files.assets.len(),
        "failed": failures.len(),
        "input_bytes": totals.bytes_read,
        "downloaded_bytes": totals.bytes_downloaded,
        "decoded_bytes": totals.bytes_resident,
        "cache_hits": totals.cache_hits,
        "wall_s": seconds,
        "peak_rss_mb": peak.map(|bytes| bytes as f64 / 1e6),
        "progress_error": progress_error,
    });
    let with_rate =
        |bytes: u64| format!("{}, {:.0} MB/s", size(bytes), bytes as f64 / 1e6 / seconds);
    let mut rows = vec![
        ("files", format!("{}, of which {} failed", files.assets.len(), failures.len())),
        ("time", format!("{seconds:.3} s, the median of {}", runs.len())),
        ("read", with_rate(totals.bytes_read)),
        ("decoded", with_rate(totals.bytes_resident)),
        ("peak memory", peak.map_or("unknown on this system".into(), size)),
        ("bar's error", format!("{:.1} points", progress_error * 100.0)),
    ];
    if totals.bytes_downloaded > 0 {
        rows.insert(2, ("downloaded", with_rate(totals.bytes_downloaded)));
    }
    if arguments.cache.is_some() {
        rows.push(("cache hits", format!("{} of {} assets", totals.cache_hits, totals.total)));
    }
    if let (Some(gpu), Some(frames)) = (&gpu, frames) {
        let adapter = gpu.device().adapter_info().name;
        let [median, p99, max] = [0.5, 0.99, 1.0].map(|share| frames.loading_ms(share));
        for_script["adapter"] = json!(adapter);
        for_script["frames"] = json!(frames.count());
        for_script["missed_frames"] = json!(frames.missed);
        for_script["main_thread_ms"] = json!({ "median": median, "p99": p99, "max": max });
        rows.extend([
            ("adapter", adapter),
            ("frames", format!("{}, of which {} missed", frames.count(), frames.missed)),
            (
                "main thread",
                format!("{median:.2} ms a frame; p99 {p99:.2} ms, at most {max:.2} ms"),
            ),
        ]);
    }
    let lines: Vec<_> = rows.iter().map(|(label, value)| format!("{label:<13}{value}")).collect();
    output.print(&for_script, &lines.join("\n"));
    if let Some(file) = trace {
        file.write(|out| Ok(profile.write_trace(out)?))?;
    }
    if let Some(file) = report {
        let page = profile.page(&shown(&arguments.path));
        file.write(|out| Ok(out.write_all(page.as_bytes())?))?;
    }
    Ok(runs.iter().all(|run| run.failures.is_empty()))
}

/// Only Linux says.
fn peak_resident_bytes() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
    Some(line.split_whitespace().next()?.parse::<u64>().ok()? * 1024)
}
