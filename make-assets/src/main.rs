//! Writes the pictures, models and sounds in `assets/` and `examples/lua/assets/` from seeded code:
//!
//!     cargo run --release -p make-assets

mod isles;
mod landscapes;
mod mesh;
mod models;
mod sheet;
mod sounds;
mod sprites;
mod walker;

use std::path::Path;
use std::{fs, io};

/// A path under `assets/`, and its contents.
type File = (&'static str, Vec<u8>);

/// The example in Lua is a folder that stands alone, so it gets copies of these.
const FOR_LUA_EXAMPLE: [&str; 15] = [
    "door.png",
    "door.wav",
    "hero.png",
    "spark.png",
    "spark.wav",
    "title.png",
    "forest/ambience.wav",
    "forest/far.png",
    "forest/near.png",
    "forest/sky.png",
    "peak/hero.glb",
    "peak/island.glb",
    "peak/meadow.png",
    "peak/sky.png",
    "peak/spark.glb",
];

fn main() -> io::Result<()> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let named = [landscapes::all(), sprites::all(), models::all(), sounds::all(), walker::all()];
    let named = named.concat().into_iter().map(|(path, bytes)| (path.to_owned(), bytes));
    for (path, bytes) in named.chain(isles::all()) {
        println!("{:>9} {path}", bytes.len());
        let copy = FOR_LUA_EXAMPLE.contains(&&*path).then_some("examples/lua/assets");
        for folder in ["assets"].into_iter().chain(copy) {
            let file = root.join(folder).join(&path);
            fs::create_dir_all(file.parent().unwrap_or(&root))?;
            fs::write(file, &bytes)?;
        }
    }
    Ok(())
}

/// A random number from `low` to `high`.
fn between(random: &mut fastrand::Rng, low: f32, high: f32) -> f32 {
    low + random.f32() * (high - low)
}
