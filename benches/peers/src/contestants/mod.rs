//! One load of a folder, by one contestant, in this process.

mod assets_manager;
mod bevy;
mod greenroom;

use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result};
use greenroom_loader::Priority::{Background, High};
use greenroom_loader::{Cache, Loader, Pack};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use twox_hash::XxHash3_64;

use crate::decoders::{Decoded, Kind};

pub const CACHE: &str = "cache";
/// A peer gets these as plain files, and so has no checksums to compare.
pub const BAKED_FILES: &str = "baked";

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Contestant {
    PlainLoop,
    Rayon,
    AssetsManager,
    Bevy,
    Greenroom,
    RayonBaked,
    GreenroomBaked,
    GreenroomCached,
    GreenroomPreload,
}

pub struct File {
    pub name: String,
    pub kind: Kind,
}

#[derive(Serialize, Deserialize)]
pub struct Lap {
    pub seconds: f64,
    pub peak_bytes: u64,
    pub decoded_bytes: u64,
    pub cache_hits: usize,
    /// Of all that was decoded. Every contestant has to give the same from the same files.
    pub digest: u64,
}

/// Started before a contestant sets itself up, and stopped when all is resident.
pub struct Stopwatch<'a> {
    root: &'a Path,
    files: &'a [File],
    began: Instant,
}

impl Contestant {
    pub fn label(self) -> &'static str {
        match self {
            Self::PlainLoop => "plain loop",
            Self::Rayon => "rayon",
            Self::AssetsManager => "assets_manager",
            Self::Bevy => "Bevy",
            Self::Greenroom => "Greenroom",
            Self::RayonBaked => "rayon, baked",
            Self::GreenroomBaked => "Greenroom, baked",
            Self::GreenroomCached => "Greenroom, cached",
            Self::GreenroomPreload => "Greenroom, preload",
        }
    }

    /// Whether it is one of those that speed-ups are measured against.
    pub fn is_peer(self) -> bool {
        matches!(self, Self::PlainLoop | Self::Rayon | Self::AssetsManager | Self::Bevy)
    }

    pub fn is_baked(self) -> bool {
        matches!(self, Self::RayonBaked | Self::GreenroomBaked)
    }

    /// `scratch` has the cache, and the files of the folder's [baked pack](baked_pack).
    pub fn run(self, folder: &Path, scratch: &Path) -> Result<Lap> {
        let root = if self.is_baked() { &scratch.join(BAKED_FILES) } else { folder };
        let (root, files) = (&root.canonicalize()?, &list(root)?);
        let cache = &scratch.join(CACHE);
        let load = |file: &File| file.kind.decode(std::fs::read(root.join(&file.name))?);
        let watch = Stopwatch { root, files, began: Instant::now() };
        let decoded: Vec<Decoded> = match self {
            Self::PlainLoop => files.iter().map(load).collect::<Result<_>>()?,
            // Files differ in size, so they are handed out singly.
            Self::Rayon | Self::RayonBaked => {
                files.par_iter().with_max_len(1).map(load).collect::<Result<_>>()?
            }
            Self::AssetsManager => return assets_manager::run(&watch),
            Self::Bevy => return bevy::run(&watch),
            Self::Greenroom => return greenroom::run(&watch, Loader::builder(&**root), High),
            Self::GreenroomBaked => {
                return greenroom::run(
                    &watch,
                    Loader::builder(Pack::open(baked_pack(folder))?),
                    High,
                );
            }
            Self::GreenroomCached => {
                let builder = Loader::builder(&**root).cache(Cache::in_folder(cache));
                return greenroom::run(&watch, builder, High);
            }
            Self::GreenroomPreload => {
                return greenroom::run(&watch, Loader::builder(&**root), Background);
            }
        };
        watch.stop(|index, visit| decoded[index].parts().into_iter().for_each(visit))
    }
}

impl Stopwatch<'_> {
    /// `parts` shows what the file of an index was decoded to.
    fn stop(&self, parts: impl Fn(usize, &mut dyn FnMut(&[u8]))) -> Result<Lap> {
        let (seconds, peak_bytes) = (self.began.elapsed().as_secs_f64(), peak_bytes()?);
        let (mut digest, mut decoded_bytes) = (0, 0);
        for (index, file) in self.files.iter().enumerate() {
            let is_compared = !is_16_bit_png(&self.root.join(&file.name))?;
            parts(index, &mut |part| {
                decoded_bytes += part.len() as u64;
                if is_compared {
                    digest = XxHash3_64::oneshot_with_seed(digest, part);
                }
            });
        }
        Ok(Lap { seconds, peak_bytes, decoded_bytes, cache_hits: 0, digest })
    }
}

/// Where `scripts/compare` puts it.
pub fn baked_pack(folder: &Path) -> PathBuf {
    folder.with_extension("zip")
}

pub fn list(root: &Path) -> Result<Vec<File>> {
    let mut files = Vec::new();
    for entry in walkdir::WalkDir::new(root).sort_by_file_name() {
        let name = entry?.path().strip_prefix(root)?.to_string_lossy().into_owned();
        files.extend(Kind::of(&name).map(|kind| File { name, kind }));
    }
    Ok(files)
}

/// Bevy keeps their 16 bits, `image` rounds them to 8, and Greenroom cuts them to 8.
fn is_16_bit_png(file: &Path) -> Result<bool> {
    let mut head = Vec::new();
    std::fs::File::open(file)?.take(25).read_to_end(&mut head)?;
    Ok(matches!(head[..], [0x89, b'P', .., 16]))
}

fn peak_bytes() -> Result<u64> {
    let status = std::fs::read_to_string("/proc/self/status")?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).context("no peak")?;
    Ok(line.trim_end_matches("kB").trim().parse::<u64>()? * 1024)
}
