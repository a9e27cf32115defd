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

/// Its ids can't hold every file name, and its own source tries each extension in turn.
struct ByNumber(Vec<PathBuf>);

struct Asset<const KIND: usize>(Arc<Decoded>);

pub fn run(watch: &Stopwatch) -> Result<Lap> {
    let paths = watch.files.iter().map(|file| watch.root.join(&file.name));
    let cache = AssetCache::without_hot_reloading(ByNumber(paths.collect()));
    let load = |(number, file): (usize, &File)| match file.kind {
        Kind::Picture => cache.load::<Asset<0>>(&number.to_string()).map(Asset::shared),
        Kind::Sound => cache.load::<Asset<1>>(&number.to_string()).map(Asset::shared),
        Kind::Model => cache.load::<Asset<2>>(&number.to_string()).map(Asset::shared),
    };
    let decoded: Vec<_> =
        watch.files.par_iter().enumerate().with_max_len(1).map(load).collect::<Result<_, _>>()?;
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

impl Source for ByNumber {
    fn read(&self, id: &str, _: &str) -> io::Result<FileContent<'_>> {
        std::fs::read(&self.0[id.parse::<usize>().map_err(io::Error::other)?])
            .map(FileContent::Buffer)
    }

    fn read_dir(&self, _: &str, _: &mut dyn FnMut(DirEntry)) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }

    fn exists(&self, entry: DirEntry) -> bool {
        entry.id().parse().is_ok_and(|number: usize| number < self.0.len())
    }
}
