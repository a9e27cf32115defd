//! Times `greenroom bench` beside a rayon loop over the same decoders.
//!
//!     cargo bench --bench against_rayon -- FOLDER...
//!
//! Each run is a fresh process, and the two take turns.

use std::hint::black_box;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use greenroom::loader::{AssetPath, FileKind, Job, Pcm};
use greenroom::{BoxError, Image, ImageOptions};
use rayon::prelude::*;
use serde_json::{Value, json};

const ROUNDS: usize = 9;
const AS_RAYON: &str = "--as-rayon";

enum Decoded {
    Image(Image),
    Sound(Pcm),
}

fn main() -> Result<(), BoxError> {
    let arguments: Vec<_> =
        std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    match &arguments[..] {
        [] => eprintln!("Name the folders to load; `scripts/workloads` makes some."),
        [flag, folder] if flag == AS_RAYON => println!("{}", rayon_loop(folder)?),
        folders => {
            println!("folder       rayon s  greenroom s  ratio  decoded MB  peak MB");
            folders.iter().try_for_each(|folder| compare(folder))?;
        }
    }
    Ok(())
}

fn compare(folder: &str) -> Result<(), BoxError> {
    let mut rayon = Command::new(std::env::current_exe()?);
    rayon.args([AS_RAYON, folder]);
    let mut greenroom = Command::new(env!("CARGO_BIN_EXE_greenroom"));
    greenroom.args(["bench", "--json", "--runs", "1", "--", folder]);

    // This fills the page cache.
    run(&mut rayon)?;
    let (mut theirs, mut ours) = (Vec::new(), Vec::new());
    for _ in 0..ROUNDS {
        theirs.push(run(&mut rayon)?);
        ours.push(run(&mut greenroom)?);
    }
    let decoded = median(&ours, "decoded_bytes");
    if decoded != median(&theirs, "decoded_bytes") {
        return Err(format!("{folder}: the two decoded different amounts").into());
    }
    let (theirs, peak, ours) =
        (median(&theirs, "wall_s"), median(&ours, "peak_rss_mb"), median(&ours, "wall_s"));
    let name = Path::new(folder).file_name().unwrap_or_default().to_string_lossy();
    println!(
        "{name:<10} {theirs:>9.3} {ours:>12.3} {:>6.2} {:>11.0} {peak:>8.0}",
        ours / theirs,
        decoded / 1e6
    );
    Ok(())
}

fn run(command: &mut Command) -> Result<Value, BoxError> {
    let output = command.output()?;
    if !output.status.success() {
        return Err(String::from_utf8_lossy(&output.stderr).into());
    }
    Ok(serde_json::from_slice(&output.stdout)?)
}

fn median(runs: &[Value], key: &str) -> f64 {
    let mut values: Vec<_> = runs.iter().map(|run| run[key].as_f64().unwrap_or(f64::NAN)).collect();
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

fn rayon_loop(folder: &str) -> Result<Value, BoxError> {
    let mut files = Vec::new();
    for entry in walkdir::WalkDir::new(folder).follow_links(true) {
        let entry = entry?;
        let name = AssetPath::new(&entry.file_name().to_string_lossy());
        let kind = name.ok().and_then(|name| FileKind::of_path(&name));
        files.extend(
            kind.filter(|_| entry.file_type().is_file()).map(|kind| (kind, entry.into_path())),
        );
    }
    let began = Instant::now();
    let decoded: Vec<_> =
        files.par_iter().map(|(kind, file)| decode(*kind, file)).collect::<Result<_, _>>()?;
    let seconds = began.elapsed().as_secs_f64();
    Ok(
        json!({ "wall_s": seconds, "decoded_bytes": decoded.iter().map(|one| one.bytes().len()).sum::<usize>() }),
    )
}

fn decode(kind: FileKind, file: &Path) -> Result<Decoded, BoxError> {
    let (bytes, job) = (std::fs::read(file)?, Job::default());
    let decoded = match kind {
        FileKind::Image => Decoded::Image(Image::decode(&bytes, ImageOptions::new(), &job)?),
        FileKind::Sound => Decoded::Sound(Pcm::decode(bytes.into(), &job)?),
        _ => {
            return Err(format!("{}: only pictures and sounds are compared", file.display()).into());
        }
    };
    black_box(decoded.bytes().iter().fold(0, |all, byte| all ^ byte));
    Ok(decoded)
}

impl Decoded {
    fn bytes(&self) -> &[u8] {
        match self {
            Self::Image(image) => image.pixels(),
            Self::Sound(pcm) => bytemuck::cast_slice(pcm.samples()),
        }
    }
}
