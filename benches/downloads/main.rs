//! Loads folders from nginx behind a slow line, as packs and as loose files, and compares that with curl.
//!
//!     cargo bench --features http --bench downloads -- [--megabits N] [--delay MS] [--runs N] FOLDER...
//!
//! A pack in place of a folder gets only the cases that don't change it. Each case starts from an empty loader,
//! all but one from a new connection too, and ends with all assets decoded.

mod link;
#[path = "../../tests/runtime/http/nginx.rs"]
#[expect(dead_code, reason = "the tests use the rest")]
mod nginx;

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant, SystemTime};

use clap::Parser;
use greenroom::loader::{
    AssetPath, Batch, Downloads, FileKind, Loader, Manifest, Mesh, Pack, Priority, Remote,
};
use greenroom::tools::PackWriter;
use greenroom::{BoxError, Image, Sound};
use tempfile::TempDir;

use link::Link;
use nginx::Nginx;

const SAMPLE_EVERY: Duration = Duration::from_millis(8);
const MANIFEST: &str = "benchmark-level.toml";
/// Loose files take two requests each, so only so many are tried.
const MOST_LOOSE: usize = 500;

#[derive(Parser)]
struct Arguments {
    #[arg(long, default_value_t = 100.0)]
    megabits: f64,
    /// The round trip
    #[arg(long, default_value_t = 50)]
    delay: u64,
    #[arg(long, default_value_t = 3)]
    runs: usize,
    #[arg(long, hide = true)]
    bench: bool,
    folders: Vec<PathBuf>,
}

struct Site {
    root: TempDir,
    nginx: Nginx,
    port: u16,
    runs: usize,
}

struct Run {
    seconds: f64,
    requests: usize,
    bytes: u64,
    bar_error: f64,
}

fn main() -> Result<(), BoxError> {
    let Arguments { megabits, delay, runs, folders, .. } = Arguments::parse();
    println!("{megabits} Mbit/s, {delay} ms; the median of {runs}");
    for folder in folders {
        let root = TempDir::new()?;
        let nginx = Nginx::start(root.path(), "", "");
        let port = Link { round_trip: Duration::from_millis(delay), megabits }.to(nginx.port);
        println!("\n{}", folder.display());
        Site { root, nginx, port, runs }.measure(&folder)?;
    }
    Ok(())
}

impl Site {
    fn measure(&self, given: &Path) -> Result<(), BoxError> {
        let (pack, files) = (self.root.path().join("game.zip"), self.root.path().join("files"));
        match given.is_dir() {
            true => {
                assert!(Command::new("cp").arg("-rL").arg(given).arg(&files).status()?.success())
            }
            false => _ = fs::copy(given, &pack)?,
        }
        let publish = |age| -> Result<(), BoxError> {
            if given.is_dir() {
                PackWriter::new(&files).write(&pack)?;
            }
            Ok(File::open(&pack)?.set_modified(SystemTime::now() - Duration::from_secs(age))?)
        };
        publish(200)?;
        let mut all = Pack::open(&pack)?.paths();
        all.retain(|path| FileKind::of_path(path).is_some_and(|kind| kind != FileKind::Font));
        let tenth = &all[all.len() / 2..][..all.len().div_ceil(10)];
        let scattered = Vec::from_iter(all.iter().step_by(10).cloned());
        if given.is_dir() {
            let listed =
                Vec::from_iter(tenth.iter().map(|path| glob::Pattern::escape(path.as_str())));
            fs::write(files.join(MANIFEST), format!("assets = {}", serde_json::json!(listed)))?;
            publish(200)?;
        }

        let began = Instant::now();
        let curl = ["--silent", "--fail", "--noproxy", "*", "--output", "/dev/null"];
        assert!(Command::new("curl").args(curl).arg(self.url("game.zip")).status()?.success());
        let curl = began.elapsed().as_secs_f64();
        println!("curl: {curl:.2} s for {:.1} MB", pack.metadata()?.len() as f64 / 1e6);
        println!("{:28} seconds  of curl  requests       MB  of own + directory  bar", "");
        let report = |name: &str, own: &[AssetPath], run: Run| -> Result<(), BoxError> {
            let Run { seconds, requests, bytes, bar_error } = run;
            let (megabytes, share) =
                (bytes as f64 / 1e6, bytes as f64 / needed(&pack, own)? as f64);
            let (ratio, points) = (seconds / curl, bar_error * 100.0);
            println!(
                "{name:28} {seconds:7.2} {ratio:8.2} {requests:9} {megabytes:8.2} {share:19.3} {points:4.1}"
            );
            Ok(())
        };

        report("all", &all, self.median(&[], false, &all))?;
        report("a tenth, in a row", tenth, self.median(&[], false, tenth))?;
        report("the same, once it is open", tenth, self.median(&all[..1], true, tenth))?;
        report("every tenth file", &scattered, self.median(&[], false, &scattered))?;
        let (stored, rest) = all.split_at(all.len() / 2);
        report("all, with half stored", rest, self.median(stored, false, &all))?;
        let downloads = TempDir::new()?;
        self.run(self.remote("game.zip", downloads.path()), &all);
        report("all, stored", &[], self.run(self.remote("game.zip", downloads.path()), &all))?;
        if given.is_dir() {
            report(
                "a tenth, by a manifest",
                tenth,
                self.median(&[], false, &[AssetPath::new(MANIFEST)?]),
            )?;
            let loose = &all[..all.len().min(MOST_LOOSE)];
            let name = format!("{} loose files", loose.len());
            report(&name, loose, self.run(self.remote("files/", TempDir::new()?.path()), loose))?;
            let [changed, other] =
                [&tenth[0], &tenth[tenth.len() - 1]].map(|it| files.join(it.as_str()));
            fs::copy(other, changed)?;
            publish(100)?;
            report(
                "all, after a one-file patch",
                &tenth[..1],
                self.run(self.remote("game.zip", downloads.path()), &all),
            )?;
        }
        Ok(())
    }

    /// It goes on from a run that has loaded `stored`: in the same process where `is_open`, and else in a new one.
    fn median(&self, stored: &[AssetPath], is_open: bool, assets: &[AssetPath]) -> Run {
        let run = |_| {
            let downloads = TempDir::new().unwrap();
            let first = self.remote("game.zip", downloads.path());
            self.run(first.clone(), stored);
            self.run(
                if is_open { first } else { self.remote("game.zip", downloads.path()) },
                assets,
            )
        };
        let mut runs = Vec::from_iter((0..self.runs).map(run));
        runs.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
        runs.swap_remove(runs.len() / 2)
    }

    fn remote(&self, place: &str, downloads: &Path) -> Remote {
        let url = self.url(place);
        let remote = if place.ends_with('/') { Remote::folder(url) } else { Remote::pack(url) };
        remote.downloads(Downloads::in_folder(downloads)).build().unwrap()
    }

    fn run(&self, remote: Remote, assets: &[AssetPath]) -> Run {
        self.nginx.take_log();
        let (began, loader) = (Instant::now(), Loader::new(remote));
        let batch = loader.batch(Priority::Parked);
        assets.iter().for_each(|path| add(&batch, path));
        batch.set_priority(Priority::High);
        let mut bar = Vec::new();
        while let progress = batch.progress()
            && !progress.is_done()
        {
            bar.push((began.elapsed().as_secs_f64(), f64::from(progress.fraction)));
            std::thread::sleep(SAMPLE_EVERY);
        }
        let (seconds, log) = (began.elapsed().as_secs_f64(), self.nginx.take_log());
        if let Some(failure) = batch.failures().first() {
            println!("{} failed, such as {failure}", batch.failures().len());
        }
        let bar_error =
            bar.iter().map(|(time, shown)| (time / seconds - shown).abs()).fold(0.0, f64::max);
        Run {
            seconds,
            requests: log.len(),
            bytes: log.iter().map(|it| it.body_bytes).sum(),
            bar_error,
        }
    }

    fn url(&self, place: &str) -> String {
        format!("http://127.0.0.1:{}/{place}", self.port)
    }
}

fn add(batch: &Batch, path: &AssetPath) {
    match FileKind::of_path(path) {
        Some(FileKind::Image) => {
            _ = batch.load_with::<Image>(path, greenroom::ImageOptions::new().blocks(true))
        }
        Some(FileKind::Sound) => _ = batch.load::<Sound>(path),
        Some(FileKind::Mesh) => _ = batch.load::<Mesh>(path),
        _ => _ = batch.load::<Manifest>(path),
    }
}

/// The data of these entries, and the pack's directory.
fn needed(pack: &Path, own: &[AssetPath]) -> Result<u64, BoxError> {
    let mut archive = zip::ZipArchive::new(File::open(pack)?)?;
    let directory = pack.metadata()?.len() - archive.central_directory_start();
    let sizes = own.iter().map(|path| Ok(archive.by_name(path.as_str())?.compressed_size()));
    Ok(directory + sizes.sum::<Result<u64, BoxError>>()?)
}
