//! Greenroom with its default settings.

use std::path::Path;

use anyhow::Result;
use greenroom_loader::{Cache, Handle, Image, Loader, Mesh, Priority, Sound};

use super::{File, Lap, Stopwatch};
use crate::decoders::{Kind, vertex_parts};

enum Wanted {
    Picture(Handle<Image>),
    Sound(Handle<Sound>),
    Model(Handle<Mesh>),
}

pub fn run(watch: &Stopwatch, cache: Option<&Path>, priority: Priority) -> Result<Lap> {
    let mut builder = Loader::builder(watch.root);
    if let Some(folder) = cache {
        builder = builder.cache(Cache::in_folder(folder));
    }
    let loader = builder.build();
    let batch = loader.batch(priority);
    let list = |file: &File| match file.kind {
        Kind::Picture => Wanted::Picture(batch.load(&file.name)),
        Kind::Sound => Wanted::Sound(batch.load(&file.name)),
        Kind::Model => Wanted::Model(batch.load(&file.name)),
    };
    let wanted: Vec<_> = watch.files.iter().map(list).collect();
    batch.wait();

    let progress = batch.progress();
    if progress.failed > 0 {
        return Err(batch.failures().remove(0).into());
    }
    let lap = watch.stop(|index, visit| match &wanted[index] {
        Wanted::Picture(image) => image.wait().iter().for_each(|image| visit(image.pixels())),
        Wanted::Sound(sound) => {
            sound
                .wait()
                .iter()
                .for_each(|sound| visit(bytemuck::cast_slice(sound.pcm().samples())));
        }
        Wanted::Model(mesh) => {
            for p in mesh.wait().iter().flat_map(|mesh| mesh.primitives()) {
                vertex_parts(p.positions(), p.normals(), p.uvs(0), p.indices())
                    .into_iter()
                    .for_each(&mut *visit);
            }
        }
    })?;
    loader.flush_cache()?;
    Ok(Lap { cache_hits: progress.cache_hits, ..lap })
}
