//! Writes the pictures, models and sounds in `assets/` from seeded code:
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

fn main() -> io::Result<()> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../assets");
    let named = [landscapes::all(), sprites::all(), models::all(), sounds::all(), walker::all()];
    let named = named.concat().into_iter().map(|(path, bytes)| (path.to_owned(), bytes));
    for (path, bytes) in named.chain(isles::all()) {
        println!("{:>9} {path}", bytes.len());
        let file = root.join(path);
        fs::create_dir_all(file.parent().unwrap_or(&root))?;
        fs::write(file, bytes)?;
    }
    Ok(())
}

/// A random number from `low` to `high`.
fn between(random: &mut fastrand::Rng, low: f32, high: f32) -> f32 {
    low + random.f32() * (high - low)
}
