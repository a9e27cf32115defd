//! Flies over a world of regions at 60 Hz on a disk of 50 MB/s, and times `Runtime::update`.
//!
//!     cargo bench --bench streaming [-- --gpu] [-- CASE]
//!
//! Each region is a texture of noise. With `--gpu` it goes to a real adapter, and otherwise to one that
//! does nothing, which leaves out only the driver's time.

use std::io::{self, Cursor};
use std::time::{Duration, Instant};

use greenroom::glam::{IVec2, Vec2, Vec3, ivec2};
use greenroom::loader::{AssetPath, ReadContext, Source, Stat, Throttle, Throttled};
use greenroom::{
    Asset, AudioOutput, BoxError, Bytes, Context, Game, Gpu, Grid, Need, Recipe, RegionEvent,
    Regions, Runtime, Scene, Texture, wgpu,
};

const FRAME: Duration = Duration::from_micros(16_667);
const FRAMES: usize = 1200;
const BUDGET: u64 = 64_000_000;

#[derive(Clone, Copy)]
struct Case {
    name: &'static str,
    /// Regions along a side of the world. Each is 1 by 1.
    side: i32,
    /// Whether each is added as a box, and not as a cell of a grid.
    has_boxes: bool,
    pixels: u32,
    radius: f32,
    /// In regions a second.
    speed: f32,
}

const USUAL: Case =
    Case { name: "grid", side: 100, has_boxes: false, pixels: 256, radius: 5.0, speed: 6.0 };
const CASES: [Case; 9] = [
    USUAL,
    Case { name: "grid, 10 times", side: 317, ..USUAL },
    Case { name: "boxes", has_boxes: true, ..USUAL },
    Case { name: "boxes, 10 times", has_boxes: true, side: 317, ..USUAL },
    Case { name: "small and far", pixels: 64, radius: 15.0, speed: 4.0, ..USUAL },
    Case { name: "full budget", pixels: 512, speed: 2.0, ..USUAL },
    Case { name: "outruns the disk", speed: 30.0, ..USUAL },
    Case { name: "standing", speed: 0.0, ..USUAL },
    Case { name: "no regions", side: 0, ..USUAL },
];

/// Has this one file under every name.
struct Everywhere(Bytes);

impl Source for Everywhere {
    async fn stat(&self, _: &AssetPath, _: &ReadContext) -> io::Result<Stat> {
        Ok(Stat::new(self.0.len() as u64))
    }

    async fn read(&self, _: &AssetPath, _: &ReadContext) -> io::Result<Bytes> {
        Ok(self.0.to_vec().into())
    }
}

struct World {
    case: Case,
    regions: Regions<IVec2, Asset<Texture>>,
    position: Vec2,
    arrivals: usize,
}

impl World {
    fn recipe(need: &mut Need, case: Case) -> Recipe<Self> {
        let tile = |need: &mut Need, cell: &IVec2| {
            let texture = need.load(format!("{}_{}.png", cell.x, cell.y)).required();
            need.build(|got| Ok(got.take(texture)))
        };
        need.build(move |_| {
            let grid = Grid::xy(Vec2::ONE).cells(IVec2::ZERO, IVec2::splat(case.side - 1));
            let regions = match case.has_boxes {
                true => Regions::new(case.radius, tile)?,
                false => Regions::grid(grid, case.radius, tile)?,
            };
            for index in (0..case.side * case.side).filter(|_| case.has_boxes) {
                let cell = ivec2(index % case.side, index / case.side);
                let corner = cell.as_vec2().extend(0.0);
                regions.add_box(cell, [corner, corner + Vec3::ONE.with_z(0.0)])?;
            }
            Ok(Self { case, regions, position: Vec2::ZERO, arrivals: 0 })
        })
    }
}

impl Scene for World {
    fn enter(&mut self, cx: &mut Context<Self>) {
        cx.stream(&self.regions);
    }

    /// It flies in a circle that stays inside the smaller world.
    fn update(&mut self, cx: &mut Context<Self>) {
        self.position = 50.0 + 34.0 * Vec2::from_angle(cx.age() * self.case.speed / 34.0);
        cx.set_player_position(self.position.extend(0.0));
        let events = self.regions.take_events();
        self.arrivals += events.iter().filter(|it| matches!(it, RegionEvent::Ready(_))).count();
    }
}

fn noise(side: u32) -> Result<Bytes, BoxError> {
    let (mut random, mut file) = (fastrand::Rng::with_seed(1), Cursor::new(Vec::new()));
    let picture = image::RgbaImage::from_fn(side, side, |_, _| random.u32(..).to_le_bytes().into());
    picture.write_to(&mut file, image::ImageFormat::Png)?;
    Ok(file.into_inner().into())
}

/// Only Linux says.
fn process_megabytes() -> Option<f64> {
    let pages = std::fs::read_to_string("/proc/self/statm").ok()?;
    Some(pages.split(' ').nth(1)?.parse::<f64>().ok()? * 4096.0 / 1e6)
}

fn fly(case: Case, gpu: &Gpu) -> Result<(), BoxError> {
    let disk = Throttled::new(Everywhere(noise(case.pixels)?), Throttle::new(Some(50.0)));
    let game = Game::new(disk).scene("world", move |need| World::recipe(need, case));
    let game = game.memory_budget(BUDGET).audio_output(AudioOutput::Silent);
    let mut game = Runtime::new(game, gpu.clone(), wgpu::TextureFormat::Rgba8UnormSrgb)?;
    game.scenes().push("world");
    game.update(FRAME)?;

    let (mut times, mut memory, mut holes) = (Vec::new(), Vec::new(), 0);
    for frame in 0..FRAMES {
        let began = Instant::now();
        game.update(FRAME)?;
        times.push(began.elapsed());
        memory.push((game.loader().stats().bytes_resident, process_megabytes().unwrap_or(0.0)));
        let has_ground = |it: &mut World| it.regions.get(&it.position.floor().as_ivec2()).is_some();
        let needs_ground = frame >= 60 && case.side > 0;
        holes +=
            usize::from(needs_ground && game.scenes().visit("world", has_ground) != Some(true));
        game.rest(FRAME.saturating_sub(began.elapsed()));
    }
    times.sort();
    let [median, p99] = [FRAMES / 2, FRAMES * 99 / 100].map(|at| times[at].as_secs_f64() * 1e3);
    let peak = memory.iter().map(|(resident, _)| *resident).max().unwrap_or(0) as f64 / 1e6;
    let [early, late] = [1, 3].map(|quarter| {
        memory[FRAMES / 4 * quarter..][..FRAMES / 4].iter().map(|it| it.1).fold(0.0, f64::max)
    });
    let arrivals = game.scenes().visit("world", |world: &mut World| world.arrivals).unwrap_or(0);
    println!(
        "{:<18}{median:>10.3}{p99:>9.3}{peak:>13.1}{early:>11.0} -> {late:<4.0}{arrivals:>9}{holes:>7}",
        case.name
    );
    Ok(())
}

fn main() -> Result<(), BoxError> {
    let is_real = std::env::args().any(|argument| argument == "--gpu");
    let gpu = if is_real { Gpu::headless()? } else { Gpu::without_pixels() };
    println!("{}, a budget of {} MB", gpu.device().adapter_info().name, BUDGET / 1_000_000);
    println!("{:<18} median ms   p99 ms  resident MB   process MB      regions  holes", "");
    let only = std::env::args().skip(1).find(|argument| !argument.starts_with("--"));
    let mut cases =
        CASES.into_iter().filter(|case| only.as_ref().is_none_or(|name| name == case.name));
    cases.try_for_each(|case| fly(case, &gpu))
}
