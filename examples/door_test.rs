//! Tests of door logic with no GPU, window, files or sleeping: `cargo test --example door_test`.

use greenroom::glam::Vec3;
use greenroom::loader::Memory;
use greenroom::testing::{Gated, Harness};
use greenroom::{Bytes, Context, Exit, Game, Scene, SceneKey};

const ROOM: SceneKey<u32> = SceneKey::new("room");
const DOOR: f32 = 120.0;

struct Room {
    number: u32,
    player: f32,
}

impl Scene for Room {
    fn enter(&mut self, cx: &mut Context<Self>) {
        cx.add_exit(Exit::new(Vec3::X * DOOR, 60.0, ROOM.with(self.number + 1)));
    }

    fn update(&mut self, cx: &mut Context<Self>) {
        self.player += f32::from(cx.input().held("walk"));
        cx.set_player_position(Vec3::X * self.player);
        if self.player >= DOOR {
            cx.scenes().try_load(ROOM.with(self.number + 1));
        }
    }
}

/// The player is in room 1, and walks towards its door.
fn start() -> Result<(Harness, Gated), greenroom::Error> {
    let disk = Gated::new(Memory::new().with("1.map", "#..").with("2.map", "..#"));
    let game = Game::new(disk.clone()).scene_with(ROOM, |need, &number| {
        need.load::<Bytes>(format!("{number}.map"));
        need.build(move |_| Ok(Room { number, player: 0.0 }))
    });
    let mut game = Harness::new(game)?;
    game.load(ROOM.with(1));
    game.press("walk");
    Ok((game, disk))
}

fn room(game: &greenroom::Runtime) -> Option<u32> {
    game.scenes().visit("room", |room: &mut Room| room.number)
}

fn main() -> Result<(), greenroom::Error> {
    let (mut game, disk) = start()?;
    let steps = game.run_until(|game| room(game) == Some(2));
    println!("In room 2 after {steps} steps, having read {:?}.", disk.reads());
    Ok(())
}

#[test]
fn the_next_room_is_read_once_near_the_door() {
    let (mut game, disk) = start().unwrap();
    game.run(0.5);
    assert_eq!(disk.reads_of("2.map"), 0);
    game.run(1.0);
    assert_eq!((room(&game), disk.reads_of("2.map")), (Some(1), 1));
    game.run(1.0);
    assert_eq!((room(&game), disk.reads_of("2.map")), (Some(2), 1));
}

#[test]
fn the_door_waits_for_a_slow_disk() {
    let (mut game, disk) = start().unwrap();
    disk.close("2.map");
    game.run(3.0);
    assert!(game.scenes().is_loading() && room(&game) == Some(1));
    disk.open("2.map");
    game.finish_load();
    assert_eq!(room(&game), Some(2));
}
