//! The decoded cache. Each `Shelf::visit` stands for one run of a game.

mod hits;
mod own_types;
mod room;
mod trouble;

use std::path::PathBuf;

use greenroom_loader::testing::Gated;
use greenroom_loader::*;
use tempfile::TempDir;

use crate::support::*;

/// Files and a cache folder, which outlive the loaders.
struct Shelf {
    files: Memory,
    folder: TempDir,
    max_bytes: u64,
}

struct Visit<T> {
    asset: Asset<T>,
    hits: usize,
    reads: Vec<String>,
}

impl Shelf {
    fn new() -> Self {
        Self { files: Memory::new(), folder: TempDir::new().unwrap(), max_bytes: u64::MAX }
    }

    fn with(self, path: &str, bytes: impl Into<Bytes>) -> Self {
        self.files.insert(path, bytes);
        self
    }

    fn builder(&self, source: impl Into<AnySource>) -> LoaderBuilder {
        let cache = Cache::in_folder(self.folder.path()).max_bytes(self.max_bytes);
        Loader::builder(source).threads(2).cache(cache)
    }

    fn visit<T: Load>(&self, path: &str) -> Visit<T> {
        self.visit_with(path, T::Options::default())
    }

    fn visit_with<T: Load>(&self, path: &str, options: T::Options) -> Visit<T> {
        let disk = Gated::new(self.files.clone());
        let loader = self.builder(disk.clone()).build();
        let (asset, hits) = load_counting_hits(&loader, path, options);
        loader.flush_cache().unwrap();
        Visit { asset, hits, reads: disk.reads() }
    }

    fn files_ending(&self, extension: &str) -> Vec<PathBuf> {
        let all = std::fs::read_dir(self.own_folder()).into_iter().flatten();
        let paths = all.map(|entry| entry.unwrap().path());
        paths.filter(|path| path.extension().is_some_and(|own| own == extension)).collect()
    }

    fn own_folder(&self) -> PathBuf {
        self.folder.path().join("greenroom-decoded")
    }

    fn bytes_used(&self) -> u64 {
        self.files_ending("segment").iter().map(|path| path.metadata().unwrap().len()).sum()
    }
}

fn load_counting_hits<T: Load>(
    loader: &Loader,
    path: &str,
    options: T::Options,
) -> (Asset<T>, usize) {
    let batch = loader.batch(Priority::Normal);
    let asset = batch.load_with(path, options).wait().unwrap();
    (asset, batch.progress().cache_hits)
}

fn picture(shade: u8) -> Vec<u8> {
    png(32, 32, [shade, 0, 0, 255])
}
