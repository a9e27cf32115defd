//! Greenroom with its default settings.

use anyhow::Result;
use greenroom_loader::{Handle, Image, ImageOptions, LoaderBuilder, Mesh, Priority, Sound};

use super::{File, Lap, Stopwatch};
use crate::decoders::{Kind, vertex_parts};

enum Wanted {
    Picture(Handle<Image>),
    Sound(Handle<Sound>),
    Model(Handle<Mesh>),
}

pub fn run(watch: &Stopwatch, builder: LoaderBuilder, priority: Priority) -> Result<Lap> {
    let loader = builder.build();
    // A baked picture then stays in its blocks, as it does for a texture.
    let options = ImageOptions::new().as_baked(true);
    let batch = loader.batch(priority);
    let list = |file: &File| match file.kind {
        Kind::Picture => Wanted::Picture(batch.load_with(&file.name, options)),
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
