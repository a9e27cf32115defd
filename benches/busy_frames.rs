//! Whether `Runtime::update` ever sleeps behind a worker, during a preload on a machine whose cores
//! are all taken. Linux only.
//!
//!     cargo bench --bench busy_frames

use std::fs::File;
use std::io::Read;
use std::thread;
use std::time::{Duration, Instant};

use greenroom::glam::Vec3;
use greenroom::loader::Memory;
use greenroom::{
    AudioOutput, BoxError, Bytes, Context, Exit, Game, Gpu, Image, Load, Runtime, Scene, Texture,
    wgpu,
};

const ROUNDS: usize = 5;
const BETWEEN_FRAMES: Duration = Duration::from_millis(4);

struct Hall;

impl Scene for Hall {
    fn enter(&mut self, cx: &mut Context<Self>) {
        cx.add_exit(Exit::new(Vec3::ZERO, 1.0, "level"));
        cx.set_player_position(Vec3::ZERO);
    }
}

struct Level;

impl Scene for Level {}

/// What the kernel has counted for this thread.
struct Counters {
    sleeps: u64,
    waiting_for_core: Duration,
}

impl Counters {
    fn now() -> Result<Self, BoxError> {
        let [mut status, mut times] = [[0; 8192]; 2];
        let status = read("/proc/thread-self/status", &mut status)?;
        let sleeps = status.lines().find_map(|it| it.strip_prefix("voluntary_ctxt_switches:"));
        let times = read("/proc/thread-self/schedstat", &mut times)?;
        let waiting = times.split(' ').nth(1).ok_or("the kernel keeps no times")?;
        Ok(Self {
            sleeps: sleeps.ok_or("the kernel counts no sleeps")?.trim().parse()?,
            waiting_for_core: Duration::from_nanos(waiting.parse()?),
        })
    }
}

/// Allocates nothing, since the allocator has locks that it shares with the workers.
fn read<'a>(path: &str, buffer: &'a mut [u8]) -> Result<&'a str, BoxError> {
    let length = File::open(path)?.read(buffer)?;
    Ok(str::from_utf8(&buffer[..length])?)
}

fn main() -> Result<(), BoxError> {
    for _ in 0..thread::available_parallelism()?.get() {
        thread::spawn(|| {
            loop {
                std::hint::spin_loop();
            }
        });
    }
    println!("{:<28}  frames  that slept  the longest of those, less its wait for a core", "");
    for (count, side) in [(20_000, 16), (500, 512)] {
        let (files, picture) = (Memory::new(), noise(side)?);
        (0..count).for_each(|index| files.insert(index.to_string(), picture.clone()));
        print_row::<Image>(&format!("{count} images of {side} pixels"), &files, count)?;
        print_row::<Texture>(&format!("{count} textures of {side} pixels"), &files, count)?;
    }
    Ok(())
}

fn print_row<T: Load>(label: &str, files: &Memory, count: usize) -> Result<(), BoxError> {
    let mut frames = Vec::new();
    for _ in 0..ROUNDS {
        frames.extend(preload::<T>(files, count)?);
    }
    let slept = || frames.iter().flatten();
    let longest = slept().max().copied().unwrap_or_default();
    println!("{label:<28}{:>8}{:>12}  {longest:.1?}", frames.len(), slept().count());
    Ok(())
}

/// Gives the time of each frame that slept, and `None` for the others. It leaves out the first, which
/// runs the recipe.
fn preload<T: Load>(files: &Memory, count: usize) -> Result<Vec<Option<Duration>>, BoxError> {
    let game = Game::new(files.clone()).scene("level", move |need| {
        (0..count).for_each(|index| drop(need.load::<T>(index.to_string())));
        need.build(|_| Ok(Level))
    });
    let game = game.audio_output(AudioOutput::Silent);
    let mut game = Runtime::new(game, Gpu::without_pixels(), wgpu::TextureFormat::Rgba8UnormSrgb)?;
    game.scenes().push(Hall);
    while game.scenes().preloads().is_empty() {
        game.update(game.step_length())?;
    }
    let mut frames = Vec::new();
    while game.scenes().preload_status("level").progress < 1.0 {
        thread::sleep(BETWEEN_FRAMES);
        let (began, before) = (Instant::now(), Counters::now()?);
        game.update(game.step_length())?;
        let after = Counters::now()?;
        let time = began.elapsed().saturating_sub(after.waiting_for_core - before.waiting_for_core);
        frames.push((after.sleeps > before.sleeps).then_some(time));
    }
    Ok(frames)
}

fn noise(side: u32) -> Result<Bytes, BoxError> {
    let (mut rng, mut file) = (fastrand::Rng::with_seed(1), std::io::Cursor::new(Vec::new()));
    image::RgbaImage::from_fn(side, side, |_, _| [rng.u8(..16), rng.u8(..16), 0, 255].into())
        .write_to(&mut file, image::ImageFormat::Png)?;
    Ok(file.into_inner().into())
}
