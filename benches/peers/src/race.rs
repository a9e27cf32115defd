//! The contestants take turns over one folder, each run in a fresh process.

use std::fmt;
use std::path::Path;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use greenroom_loader::{Bytes, Loader, Pack};
use rustix::fs::{Advice, fadvise};
use walkdir::WalkDir;

use crate::contestants::{BAKED_FILES, CACHE, Contestant, Lap, baked_pack, list};
use crate::decoders::Kind;
use crate::generate::write;

pub struct Race {
    pub name: String,
    pub standings: Vec<Standing>,
    files: usize,
    input_bytes: u64,
    decoded_bytes: u64,
    cache_bytes: u64,
    /// The pack's size, and what it decodes to.
    baked_bytes: Option<[u64; 2]>,
}

pub struct Standing {
    pub contestant: Contestant,
    /// The median.
    pub seconds: f64,
    /// The highest of any run.
    peak_bytes: u64,
}

impl Race {
    pub fn run(folder: &Path, is_cold: bool, rounds: u32, busy: usize) -> Result<Self> {
        let files = list(folder)?;
        let has_only_pictures = files.iter().all(|file| file.kind == Kind::Picture);
        let mut contestants = Contestant::value_variants().to_vec();
        contestants.retain(|contestant| *contestant != Contestant::Bevy || has_only_pictures);
        contestants.retain(|contestant| match contestant {
            Contestant::Rayon | Contestant::Greenroom => true,
            Contestant::GreenroomPreload => busy > 0,
            _ if contestant.is_baked() && !baked_pack(folder).exists() => false,
            _ => busy == 0,
        });
        let scratch = tempfile::tempdir()?;
        let scratch = scratch.path();
        let mut first_baked = None;
        if contestants.contains(&Contestant::GreenroomBaked) {
            unpack(&baked_pack(folder), &scratch.join(BAKED_FILES))?;
            first_baked = Some(lap(Contestant::GreenroomBaked, folder, scratch)?);
        }

        // This fills the page cache and the decoded cache.
        let first = lap(Contestant::GreenroomCached, folder, scratch)?;
        rustix::fs::sync();
        let mut laps: Vec<Vec<Lap>> = contestants.iter().map(|_| Vec::new()).collect();
        for _ in 0..rounds {
            for (contestant, laps) in contestants.iter().zip(&mut laps) {
                if is_cold {
                    evict(folder).and_then(|()| evict(scratch))?;
                }
                let lap = laps.push_mut(beside(busy, || lap(*contestant, folder, scratch))?);
                let wanted =
                    first_baked.as_ref().filter(|_| contestant.is_baked()).unwrap_or(&first);
                ensure!(lap.digest == wanted.digest, "{} decoded other data", contestant.label());
                let is_cached = *contestant == Contestant::GreenroomCached;
                ensure!(!is_cached || lap.cache_hits >= files.len(), "the cache missed");
            }
        }
        let standing = |(contestant, mut laps): (Contestant, Vec<Lap>)| {
            laps.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
            let peak_bytes = laps.iter().map(|lap| lap.peak_bytes).max().unwrap_or(0);
            Standing { contestant, seconds: laps[laps.len() / 2].seconds, peak_bytes }
        };
        let name = folder.file_name().unwrap_or_default().to_string_lossy();
        let cold = if is_cold { ", cold" } else { "" };
        let busy = if busy > 0 { format!(", beside {busy} busy threads") } else { String::new() };
        Ok(Self {
            name: format!("{name}{cold}{busy}"),
            standings: contestants.into_iter().zip(laps).map(standing).collect(),
            files: files.len(),
            input_bytes: size_of_folder(folder)?,
            decoded_bytes: first.decoded_bytes,
            cache_bytes: size_of_folder(&scratch.join(CACHE))?,
            baked_bytes: match first_baked {
                Some(lap) => Some([baked_pack(folder).metadata()?.len(), lap.decoded_bytes]),
                None => None,
            },
        })
    }

    /// How many times as fast as the fastest peer.
    pub fn speed_up(&self, standing: &Standing) -> f64 {
        let peers = self.standings.iter().filter(|standing| standing.contestant.is_peer());
        peers.map(|peer| peer.seconds).fold(f64::INFINITY, f64::min) / standing.seconds
    }
}

impl fmt::Display for Race {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [input, decoded, cache] = [self.input_bytes, self.decoded_bytes, self.cache_bytes]
            .map(|bytes| bytes as f64 / 1e6);
        let Self { name, files, .. } = self;
        writeln!(
            f,
            "{name}: {files} files, {input:.0} MB, {decoded:.0} decoded, {cache:.0} cached"
        )?;
        if let Some([pack, decoded]) = self.baked_bytes.map(|all| all.map(|it| it as f64 / 1e6)) {
            writeln!(f, "  baked: {pack:.1} MB, {decoded:.0} decoded")?;
        }
        for standing in &self.standings {
            writeln!(
                f,
                "  {:<18} {:>8.1} ms {:>6.2} x {:>6.0} MB at peak",
                standing.contestant.label(),
                standing.seconds * 1e3,
                self.speed_up(standing),
                standing.peak_bytes as f64 / 1e6,
            )?;
        }
        Ok(())
    }
}

/// Runs `work` while so many threads spin.
fn beside<R>(threads: usize, work: impl FnOnce() -> R) -> R {
    let is_over = AtomicBool::new(false);
    std::thread::scope(|scope| {
        for _ in 0..threads {
            scope.spawn(|| while !is_over.load(Relaxed) {});
        }
        let result = work();
        is_over.store(true, Relaxed);
        result
    })
}

fn lap(contestant: Contestant, folder: &Path, scratch: &Path) -> Result<Lap> {
    let name = contestant.to_possible_value().context("it has no name")?;
    let mut command = Command::new(std::env::current_exe()?);
    let output = command.args(["run", name.get_name(), "--"]).args([folder, scratch]).output()?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{}: {complaint}", contestant.label());
    Ok(serde_json::from_slice(&output.stdout)?)
}

fn unpack(pack: &Path, folder: &Path) -> Result<()> {
    let pack = Pack::open(pack)?;
    let loader = Loader::new(pack.clone());
    for path in pack.paths() {
        write(&folder.join(path.as_str()), &loader.load::<Bytes>(&path).wait()?)?;
    }
    Ok(())
}

/// Drops the files' contents from the page cache. Their names stay known to the kernel.
fn evict(folder: &Path) -> Result<()> {
    for entry in WalkDir::new(folder) {
        fadvise(std::fs::File::open(entry?.path())?, 0, None, Advice::DontNeed)?;
    }
    Ok(())
}

fn size_of_folder(folder: &Path) -> Result<u64> {
    let size = |entry: walkdir::Result<walkdir::DirEntry>| {
        Ok(Some(entry?.metadata()?).filter(|it| it.is_file()).map_or(0, |it| it.len()))
    };
    WalkDir::new(folder).into_iter().map(size).sum()
}
