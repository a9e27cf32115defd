//! How soon a folder's pictures can be drawn: behind Greenroom's loading screen, and by rayon and
//! `write_texture` with no screen at all.
//!
//!     cargo bench --features bake --bench behind_screen -- FOLDER...
//!
//! Each run is a fresh process, and the contestants take turns. Where there is a baked FOLDER.zip, two
//! of them also load that.

use std::cell::Cell;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::rc::Rc;
use std::time::{Duration, Instant};

use greenroom::glam::uvec2;
use greenroom::loader::{AnySource, Pack};
use greenroom::{AudioOutput, BoxError, Event, Game, Gpu, Runtime, Scene, Texture, wgpu};
use rayon::prelude::*;
use wgpu::util::DeviceExt;

const ROUNDS: usize = 7;
const FRAME: Duration = Duration::from_micros(16_667);
const FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8UnormSrgb;

/// It takes a folder or pack, and gives the time at which each frame was drawn, and last when it had finished.
type Contestant = fn(&Gpu, &Path, Vec<String>) -> Result<Vec<Duration>, BoxError>;

const CONTESTANTS: [(&str, Contestant); 5] = [
    ("rayon, then write_texture", rayon_then_upload),
    ("write_texture inside rayon", upload_inside_rayon),
    ("Greenroom", behind_screen),
    ("inside rayon, baked", upload_inside_rayon),
    ("Greenroom, baked", behind_screen),
];

struct Picture {
    size: (u32, u32),
    format: wgpu::TextureFormat,
    bytes: Vec<u8>,
}

struct Level;

impl Scene for Level {}

fn main() -> Result<(), BoxError> {
    let arguments: Vec<_> = std::env::args().skip(1).filter(|it| it != "--bench").collect();
    match &arguments[..] {
        [] => eprintln!("Name the folders to load; `scripts/workloads` makes some."),
        [flag, index, folder, files] if flag == "--as" => {
            let (_, contestant) = CONTESTANTS[index.parse::<usize>()?];
            let times = contestant(&Gpu::headless()?, files.as_ref(), pictures_in(folder)?)?;
            println!("{}", serde_json::to_string(&times)?);
        }
        folders => folders.iter().try_for_each(|folder| compare(folder))?,
    }
    Ok(())
}

fn compare(folder: &str) -> Result<(), BoxError> {
    let (pack, unpacked) = (Path::new(folder).with_extension("zip"), tempfile::tempdir()?);
    let mut files = vec![Path::new(folder); 3];
    if let Ok(file) = std::fs::File::open(&pack) {
        zip::ZipArchive::new(file)?.extract(&unpacked)?;
        files.extend([unpacked.path(), &pack]);
    }
    let run = |index: usize| {
        let mut command = Command::new(std::env::current_exe()?);
        let output =
            command.args(["--as", &index.to_string(), folder]).arg(files[index]).output()?;
        let complaint = |_| BoxError::from(String::from_utf8_lossy(&output.stderr));
        serde_json::from_slice::<Vec<Duration>>(&output.stdout).map_err(complaint)
    };
    // This fills the page cache.
    run(0)?;
    let mut runs = vec![Vec::new(); files.len()];
    for _ in 0..ROUNDS {
        for (index, runs) in runs.iter_mut().enumerate() {
            runs.push(run(index)?);
        }
    }
    println!("{folder}, on {}", Gpu::headless()?.device().adapter_info().name);
    runs.iter_mut().for_each(|runs| runs.sort_by_key(|times| times.last().copied()));
    let best_peer = runs[..2].iter().filter_map(|runs| runs[ROUNDS / 2].last().copied()).min();
    for ((name, _), runs) in CONTESTANTS.into_iter().zip(runs) {
        let times = &runs[ROUNDS / 2];
        let (frames, end) = (times.len() - 1, times[times.len() - 1]);
        let gap = times.windows(2).map(|pair| pair[1] - pair[0]).fold(times[0], Duration::max);
        let factor = best_peer.unwrap_or(end).div_duration_f64(end);
        println!(
            "  {name:<27} {end:>8.2?} {factor:5.2} x, {frames:>3} frames, longest gap {gap:.0?}"
        );
    }
    Ok(())
}

fn pictures_in(folder: &str) -> Result<Vec<String>, BoxError> {
    let mut pictures = Vec::new();
    for entry in walkdir::WalkDir::new(folder).sort_by_file_name() {
        let path = entry?.into_path();
        if path.extension().is_some_and(|extension| extension == "png" || extension == "jpg") {
            pictures.push(path.strip_prefix(folder)?.to_string_lossy().into());
        }
    }
    Ok(pictures)
}

fn behind_screen(gpu: &Gpu, files: &Path, names: Vec<String>) -> Result<Vec<Duration>, BoxError> {
    let source: AnySource = if files.is_dir() { files.into() } else { Pack::open(files)?.into() };
    let is_built = Rc::new(Cell::new(false));
    let note = is_built.clone();
    let game = Game::new(source).audio_output(AudioOutput::Silent).scene("level", move |need| {
        names.iter().for_each(|name| drop(need.load::<Texture>(name).required()));
        let note = note.clone();
        need.build(move |_| {
            note.set(true);
            Ok(Level)
        })
    });
    let size = uvec2(960, 540);
    let target = gpu.offscreen_target(size, FORMAT);
    let mut runtime = Runtime::new(game, gpu.clone(), FORMAT)?;
    runtime.handle_event(Event::Resized(size));
    gpu.wait_until_idle();

    let (began, mut times) = (Instant::now(), Vec::new());
    let mut last_frame = began;
    runtime.scenes().load("level");
    loop {
        let previous = std::mem::replace(&mut last_frame, Instant::now());
        runtime.update(last_frame - previous)?;
        if !is_built.get() {
            runtime.render_to(&target);
        }
        gpu.wait_until_idle();
        times.push(began.elapsed());
        if is_built.get() {
            return Ok(times);
        }
        let busy = last_frame.elapsed();
        runtime.rest(FRAME.saturating_sub(busy).max(runtime.rest_after(busy)));
    }
}

fn rayon_then_upload(
    gpu: &Gpu,
    folder: &Path,
    names: Vec<String>,
) -> Result<Vec<Duration>, BoxError> {
    let began = Instant::now();
    let pictures: Vec<_> =
        names.par_iter().map(|name| decode(folder.join(name))).collect::<Result<_, _>>()?;
    let _textures: Vec<_> = pictures.iter().map(|picture| upload(gpu, picture)).collect();
    gpu.wait_until_idle();
    Ok(vec![began.elapsed()])
}

fn upload_inside_rayon(
    gpu: &Gpu,
    folder: &Path,
    names: Vec<String>,
) -> Result<Vec<Duration>, BoxError> {
    let began = Instant::now();
    let load = |name| decode(folder.join(name)).map(|picture| upload(gpu, &picture));
    let _textures: Vec<_> = names.par_iter().with_max_len(1).map(load).collect::<Result<_, _>>()?;
    gpu.wait_until_idle();
    Ok(vec![began.elapsed()])
}

fn decode(file: PathBuf) -> Result<Picture, BoxError> {
    let file = std::fs::read(file)?;
    let Ok(baked) = ktx2::Reader::new(&file) else {
        let pixels = image::load_from_memory(&file)?.into_rgba8();
        return Ok(Picture { size: pixels.dimensions(), format: FORMAT, bytes: pixels.into_raw() });
    };
    let level = baked.levels().next().ok_or("it has no level")?;
    Ok(Picture {
        size: (baked.header().pixel_width, baked.header().pixel_height),
        format: wgpu::TextureFormat::Bc7RgbaUnormSrgb,
        bytes: zstd::bulk::decompress(level.data, level.uncompressed_byte_length as usize)?,
    })
}

/// It submits each, so that the device works meanwhile and staging memory is used again.
fn upload(gpu: &Gpu, picture: &Picture) -> wgpu::Texture {
    let (width, height) = picture.size;
    let descriptor = wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: picture.format,
        usage: wgpu::TextureUsages::TEXTURE_BINDING,
        view_formats: &[],
        texture_binding_view_dimension: None,
    };
    let texture = gpu.device().create_texture_with_data(
        gpu.queue(),
        &descriptor,
        Default::default(),
        &picture.bytes,
    );
    gpu.queue().submit([]);
    texture
}
