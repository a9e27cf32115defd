//! assets_manager has no threads of its own, so rayon calls it. Hot reloading is off.

use std::borrow::Cow;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use assets_manager::source::{DirEntry, FileContent, Source};
use assets_manager::{AssetCache, BoxedError, FileAsset, Handle};
use rayon::prelude::*;

use super::{File, Lap, Stopwatch};
use crate::decoders::{Decoded, Kind};

/// Its own source takes every dot for a slash, and tries each extension in turn.
struct ByFileName(PathBuf);

struct Asset<const KIND: usize>(Arc<Decoded>);

pub fn run(watch: &Stopwatch) -> Result<Lap> {
    let cache = AssetCache::without_hot_reloading(ByFileName(watch.root.into()));
    let load = |file: &File| match file.kind {
        Kind::Picture => cache.load::<Asset<0>>(&file.name).map(Asset::shared),
        Kind::Sound => cache.load::<Asset<1>>(&file.name).map(Asset::shared),
        Kind::Model => cache.load::<Asset<2>>(&file.name).map(Asset::shared),
    };
    let decoded: Vec<_> =
        watch.files.par_iter().with_max_len(1).map(load).collect::<Result<_, _>>()?;
    watch.stop(|index, visit| decoded[index].parts().into_iter().for_each(visit))
}

impl<const KIND: usize> Asset<KIND> {
    fn shared(handle: &Handle<Self>) -> Arc<Decoded> {
        handle.read().0.clone()
    }
}

impl<const KIND: usize> FileAsset for Asset<KIND> {
    const HOT_RELOADED: bool = false;

    fn from_bytes(bytes: Cow<[u8]>) -> Result<Self, BoxedError> {
        Ok(Self([Kind::Picture, Kind::Sound, Kind::Model][KIND].decode(bytes.into_owned())?.into()))
    }
}

impl Source for ByFileName {
    fn read(&self, id: &str, _: &str) -> io::Result<FileContent<'_>> {
        std::fs::read(self.0.join(id)).map(FileContent::Buffer)
    }

    fn read_dir(&self, _: &str, _: &mut dyn FnMut(DirEntry)) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }

    fn exists(&self, entry: DirEntry) -> bool {
        self.0.join(entry.id()).exists()
    }
}
