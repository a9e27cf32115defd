//! How the runtime's own costs grow with the number of exits, preloads and scenes.
//!
//!     cargo bench --bench scenes

use std::time::{Duration, Instant};

use greenroom::glam::Vec3;
use greenroom::loader::Memory;
use greenroom::{
    AudioOutput, Bytes, Context, Error, Exit, Game, Gpu, Need, Recipe, Runtime, Scene, SceneKey,
    Scenes, Target, Ticket, wgpu,
};

const COUNTS: [usize; 3] = [250, 1000, 4000];
const ROOM: SceneKey<usize> = SceneKey::new("room");
const ROOM_BYTES: usize = 1000;
const WARM_UP_FRAMES: usize = 20;
const FRAMES: usize = 200;
/// A measurement is cut short after this long.
const TIME_LIMIT: Duration = Duration::from_secs(5);

#[derive(Debug, Clone, Copy)]
enum Targets {
    /// One registered scene, told apart by its arguments.
    Arguments,
    /// A registered scene for each.
    Names,
}

impl Targets {
    fn target(self, index: usize) -> Target {
        match self {
            Self::Arguments => ROOM.with(index),
            Self::Names => self.name(index).into(),
        }
    }

    fn name(self, index: usize) -> String {
        match self {
            Self::Arguments => ROOM.name().into(),
            Self::Names => format!("room {index}"),
        }
    }

    fn register(self, game: Game, count: usize, has_files: bool) -> Game {
        let recipe = move |need: &mut Need, index: &usize| -> Recipe<Room> {
            if has_files {
                need.load::<Bytes>(index.to_string());
            }
            need.build(|_| Ok(Room))
        };
        match self {
            Self::Arguments => game.scene_with(ROOM, recipe),
            Self::Names => (0..count).fold(game, |game, index| {
                game.scene(self.name(index), move |need| recipe(need, &index))
            }),
        }
    }
}

struct Room;

impl Scene for Room {}

/// Has a row of exits, all in range, and a player who walks along it.
struct Hall {
    targets: Targets,
    exits: usize,
}

impl Scene for Hall {
    fn enter(&mut self, cx: &mut Context<Self>) {
        for index in 0..self.exits {
            cx.add_exit(Exit::new(Vec3::X * index as f32, 1e6, self.targets.target(index)));
        }
    }

    fn update(&mut self, cx: &mut Context<Self>) {
        cx.set_player_position(Vec3::X * cx.age() * 20.0);
    }
}

fn start(game: Game) -> Result<Runtime, Error> {
    let game = game.audio_output(AudioOutput::Silent);
    Runtime::new(game, Gpu::without_pixels(), wgpu::TextureFormat::Rgba8UnormSrgb)
}

/// The median frame. The budget, if there is one, fits 50 rooms.
fn frame_with_exits(targets: Targets, exits: usize, has_budget: bool) -> Result<String, Error> {
    let files = Memory::new();
    (0..exits).for_each(|index| files.insert(index.to_string(), vec![0; ROOM_BYTES]));
    let game = targets.register(Game::new(files), exits, true);
    let mut game =
        start(if has_budget { game.memory_budget(50 * ROOM_BYTES as u64) } else { game })?;
    game.scenes().push(Hall { targets, exits });

    let (began, mut times) = (Instant::now(), Vec::new());
    while times.len() < WARM_UP_FRAMES + FRAMES && (times.len() < 4 || began.elapsed() < TIME_LIMIT)
    {
        game.loader().settle();
        let frame_began = Instant::now();
        game.update(game.step_length())?;
        times.push(frame_began.elapsed());
    }
    assert_eq!(game.scenes().preloads().len(), exits);
    let mut times = times.split_off(WARM_UP_FRAMES.min(times.len() / 2));
    times.sort();
    Ok(format!("{:.1?}", times[times.len() / 2]))
}

/// The time to ask for `count` changes and apply them all, unless that passes the limit.
fn time_changes(
    game: &mut Runtime,
    count: usize,
    change: impl Fn(Scenes, usize) -> Ticket,
) -> Result<Option<Duration>, Error> {
    let began = Instant::now();
    let tickets: Vec<_> = (0..count).map(|index| change(game.scenes(), index)).collect();
    while game.scenes().is_change_pending() {
        if began.elapsed() > TIME_LIMIT {
            return Ok(None);
        }
        game.update(game.step_length())?;
    }
    let time = began.elapsed();
    assert!(tickets.iter().all(|ticket| matches!(ticket.result(), Some(Ok(true)))));
    Ok(Some(time))
}

/// The times to add `count` scenes and to remove them again.
fn fill_and_empty(targets: Targets, count: usize, as_layers: bool) -> Result<String, Error> {
    let mut game = start(targets.register(Game::new(Memory::new()), count, false))?;
    let add = |scenes: Scenes, index| {
        let target = targets.target(index);
        if as_layers { scenes.add_layer(target) } else { scenes.push(target) }
    };
    let remove = |scenes: Scenes, index| {
        if as_layers { scenes.remove_layer(targets.name(index)) } else { scenes.pop() }
    };
    let show = |time: Option<Duration>| {
        time.map_or(format!("over {TIME_LIMIT:?}"), |time| format!("{time:.1?}"))
    };
    Ok(match time_changes(&mut game, count, add)? {
        None => show(None),
        added => format!("{} + {}", show(added), show(time_changes(&mut game, count, remove)?)),
    })
}

fn print_row(label: &str, measure: impl Fn(usize) -> Result<String, Error>) -> Result<(), Error> {
    print!("{label:<44}");
    for count in COUNTS {
        print!("{:>22}", measure(count)?);
    }
    println!();
    Ok(())
}

fn main() -> Result<(), Error> {
    print_row("", |count| Ok(count.to_string()))?;
    for targets in [Targets::Arguments, Targets::Names] {
        let row = |what: &str| format!("{what} ({targets:?})");
        print_row(&row("a frame with exits"), |n| frame_with_exits(targets, n, false))?;
        print_row(&row("the same under a budget"), |n| frame_with_exits(targets, n, true))?;
        print_row(&row("all pushes + all pops"), |n| fill_and_empty(targets, n, false))?;
        print_row(&row("all layers added + removed"), |n| fill_and_empty(targets, n, true))?;
    }
    Ok(())
}
