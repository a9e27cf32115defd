use std::collections::HashSet;
use std::path::{Path, PathBuf};

use greenroom::loader::{FileKind, Loader, Mesh, Pcm, Priority};
use greenroom::{BoxError, Font, Image, Sound};
use serde_json::{Value, json};

use crate::Verdict;
use crate::files::{Disk, Files, Network, shown};
use crate::output::{Output, count};

#[derive(clap::Args)]
pub struct Arguments {
    /// A file or its URL, which may lie in a pack: game.zip/art/hero.png
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    network: Network,
}

struct Description {
    kind: &'static str,
    keys: Value,
    summary: String,
}

pub fn run(arguments: &Arguments, output: Output) -> Verdict {
    let names: Vec<_> = arguments.files.iter().map(|file| shown(file)).collect();
    let width = names.iter().map(|name| name.chars().count()).max().unwrap_or(0);
    let (network, mut all_is_well) = (arguments.network.sharing_sources(), true);
    for (file, name) in arguments.files.iter().zip(&names) {
        match describe(file, &network) {
            Ok(Description { kind, mut keys, summary }) => {
                (keys["path"], keys["kind"]) = (json!(name), json!(kind));
                output.print(&keys, &format!("{name:width$}  {kind:7}  {summary}"));
            }
            Err(error) => {
                all_is_well = false;
                let for_script = json!({ "path": name, "error": error.to_string() });
                output.print(&for_script, &format!("{name:width$}  error    {error}"));
            }
        }
    }
    Ok(all_is_well)
}

fn describe(file: &Path, network: &Network) -> Result<Description, BoxError> {
    let Files { source, assets, .. } = Files::lone(file, &Disk::with(network))
        .map_err(|error| format!("{}: {error}", shown(file)))?;
    let loader = Loader::new(source);
    let batch = loader.batch(Priority::Normal).named("the command line");
    let (kind, path) = (assets[0].kind(), &assets[0].path);
    let description = match kind {
        Some(FileKind::Image) => texture(&*batch.load::<Image>(path).wait()?),
        Some(FileKind::Sound) => sound(&batch.load::<Sound>(path).wait()?.pcm()),
        Some(FileKind::Mesh) => mesh(&*batch.load::<Mesh>(path).wait()?),
        _ => font(&*batch.load::<Font>(path).wait()?),
    };
    // A game would go on with a placeholder for a model's texture, but here it is a finding.
    batch.failures().into_iter().next().map_or(Ok(description), |error| Err(error.into()))
}

fn texture(image: &Image) -> Description {
    let (width, height) = (image.width(), image.height());
    let mean = mean_rgba(image, width, height);
    let [r, g, b, a] = mean.map(|value| (value * 255.0).round() as u8);
    let keys = json!({
        "width": width,
        "height": height,
        "layers": image.layers(),
        "mip_levels": image.mip_levels(),
        "mean_rgba": mean,
        "top_left_rgba": mean_rgba(image, width.div_ceil(2), height.div_ceil(2)),
    });
    let summary = format!("{width} x {height} px, mean colour #{r:02x}{g:02x}{b:02x}{a:02x}");
    Description { kind: "texture", keys, summary }
}

/// Of the top left `width` by `height` pixels.
fn mean_rgba(image: &Image, width: u32, height: u32) -> [f64; 4] {
    let pixels = (0..height).flat_map(|y| (0..width).filter_map(move |x| image.values_at(x, y)));
    let sums = pixels.fold([0.0; 4], |sums: [f64; 4], pixel| {
        std::array::from_fn(|i| sums[i] + f64::from(pixel[i]))
    });
    sums.map(|sum| sum / f64::from(width) / f64::from(height))
}

fn sound(pcm: &Pcm) -> Description {
    let squares: f64 =
        pcm.samples().iter().map(|sample| (f64::from(*sample) / 32768.0).powi(2)).sum();
    let rms = (squares / pcm.samples().len().max(1) as f64).sqrt();
    let keys = json!({
        "sample_rate": pcm.sample_rate(),
        "channels": pcm.channels(),
        "frames": pcm.frames(),
        "rms": rms,
    });
    let (seconds, channels) = (pcm.duration().as_secs_f64(), count(pcm.channels(), "channel"));
    let summary = format!("{seconds:.2} s, {} Hz, {channels}, RMS {rms:.3}", pcm.sample_rate());
    Description { kind: "sound", keys, summary }
}

fn mesh(mesh: &Mesh) -> Description {
    let used = mesh.materials().iter().flat_map(|material| &material.textures);
    let textures = used.map(|texture| texture.image.path()).collect::<HashSet<_>>().len();
    let bounds @ [min, max] = mesh.bounds().unwrap_or_default();
    let keys = json!({ "triangles": mesh.triangles(), "bounds": bounds, "textures": textures });
    let [x, y, z] = [0, 1, 2].map(|axis| max[axis] - min[axis]);
    let (triangles, textures) =
        (count(mesh.triangles() as usize, "triangle"), count(textures, "texture"));
    Description {
        kind: "mesh",
        keys,
        summary: format!("{triangles}, {textures}, {x:.2} x {y:.2} x {z:.2} units"),
    }
}

fn font(font: &Font) -> Description {
    let keys = json!({ "family": font.family(), "glyphs": font.glyphs() });
    let summary = format!("{}, {}", font.family().escape_debug(), count(font.glyphs(), "glyph"));
    Description { kind: "font", keys, summary }
}
