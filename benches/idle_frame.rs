//! What `Runtime::update` costs when nothing is loading, with many scenes and assets.
//!
//!     cargo bench --bench idle_frame

use std::time::Instant;

use greenroom::loader::Memory;

use greenroom::{AudioOutput, Bytes, Error, Game, Gpu, Runtime, Scene, SceneKey, wgpu};

const SCENES: usize = 10;
const ASSETS: usize = 100_000;
const FRAMES: usize = 100_000;
const PART: SceneKey<usize> = SceneKey::new("part");

/// It lets the others run, so that all of them update.
struct Part;

impl Scene for Part {
    fn pauses_below(&self) -> bool {
        false
    }
}

fn main() -> Result<(), Error> {
    let files = Memory::new();
    (0..ASSETS).for_each(|index| files.insert(index.to_string(), "a few bytes"));
    let game = Game::new(files).scene_with(PART, |need, part| {
        for index in (*part..ASSETS).step_by(SCENES) {
            need.load::<Bytes>(index.to_string());
        }
        need.build(|_| Ok(Part))
    });
    let game = game.audio_output(AudioOutput::Silent);
    let mut game = Runtime::new(game, Gpu::without_pixels(), wgpu::TextureFormat::Rgba8UnormSrgb)?;
    (0..SCENES).for_each(|part| drop(game.scenes().push(PART.with(part))));
    let step = game.step_length();
    while game.scenes().depth() < SCENES {
        game.loader().settle();
        game.update(step)?;
    }
    let stats = game.loader().stats();

    let mut times = Vec::with_capacity(FRAMES);
    for _ in 0..FRAMES {
        let began = Instant::now();
        game.update(step)?;
        times.push(began.elapsed());
    }
    times.sort();
    println!("{} scenes, {} resident assets", game.scenes().depth(), stats.assets - stats.pending);
    println!(
        "an idle frame: median {:.1?}, p99 {:.1?}",
        times[FRAMES / 2],
        times[FRAMES * 99 / 100]
    );
    Ok(())
}
