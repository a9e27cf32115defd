//! Baked packs: which pictures are baked, and that they load as their originals.

mod models;
mod packs;
mod pictures;

use std::fs;
use std::path::PathBuf;

use greenroom::loader::{Loader, Pack};
use greenroom::tools::{BakeSummary, KeepReason, PackWriter};
use tempfile::TempDir;

use crate::support::*;

/// A game's files in `assets`, with `game.zip` beside that.
pub struct Project(pub TempDir);

impl Project {
    pub fn new() -> Self {
        take_warnings();
        Self(TempDir::new().unwrap())
    }

    pub fn with(self, path: &str, bytes: impl AsRef<[u8]>) -> Self {
        let file = self.assets().join(path);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, bytes).unwrap();
        self
    }

    pub fn assets(&self) -> PathBuf {
        self.0.path().join("assets")
    }

    fn out(&self) -> PathBuf {
        self.0.path().join("game.zip")
    }

    pub fn bake(&self) -> BakeSummary {
        self.bake_with(|writer| writer)
    }

    fn bake_with(&self, set_up: impl FnOnce(PackWriter) -> PackWriter) -> BakeSummary {
        set_up(PackWriter::new(self.assets())).bake(self.out(), |_| ()).unwrap()
    }

    pub fn pack(&self) -> Pack {
        Pack::from_bytes(fs::read(self.out()).unwrap()).unwrap()
    }

    /// From the folder, and from the pack.
    fn both<T: Load<Options: Clone>>(&self, path: &str, options: T::Options) -> [Asset<T>; 2] {
        [Loader::new(self.assets()), Loader::new(self.pack())]
            .map(|loader| loader.load_with(path, options.clone()).wait().unwrap())
    }

    fn is_unchanged(&self, path: &str) -> bool {
        let [original, packed] = self.both::<Bytes>(path, ());
        *original == *packed
    }
}

/// Smooth colours, as in a painting. `seed` shifts them.
pub fn painting(width: u32, height: u32, seed: u32) -> Vec<u8> {
    png(width, height, |x, y| {
        let wave = |at: u32| (128.0 + 100.0 * (at as f32 / 60.0).sin()) as u8;
        [wave(x + seed), wave(x + y), wave(y + 2 * seed), 255]
    })
}

fn outcomes(summary: &BakeSummary) -> Vec<(&str, Option<KeepReason>)> {
    summary.pictures.iter().map(|(path, picture)| (&**path, picture.kept)).collect()
}

/// Over every level.
#[track_caller]
fn largest_difference(a: &Image, b: &Image) -> u8 {
    let shape = |it: &Image| (it.width(), it.height(), it.mip_levels(), it.is_srgb());
    assert_eq!(shape(a), shape(b));
    let [a, b] = [a, b]
        .map(|image| Vec::from_iter(image.expanded().levels().flat_map(|it| it.pixels.to_vec())));
    a.into_iter().zip(b).map(|(a, b)| a.abs_diff(b)).max().unwrap()
}
