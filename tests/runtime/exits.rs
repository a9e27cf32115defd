use crate::preloading::ROOM;
use crate::support::*;

fn hall(threads: usize) -> Rig {
    let scenes = [scene("hall"), scene("west: w1 w2"), scene("east: e1 e2")];
    let mut rig =
        Rig::with(scenes, |game| game.loader(|loader| loader.threads(threads))).start("hall");
    rig.inside("hall", |_, cx| {
        cx.add_exit(Exit::new(Vec3::X * -10.0, 12.0, "west"));
        cx.add_exit(Exit::new(Vec3::X * 10.0, 12.0, "east").release_radius(20.0));
    });
    rig
}

fn walk_to(rig: &mut Rig, x: f32) -> String {
    rig.inside("hall", move |_, cx| cx.set_player_position(Vec3::X * x));
    rig.step();
    rig.scenes().preloads().into_iter().map(|preload| preload.scene).collect::<Vec<_>>().join(" ")
}

#[test]
fn exits_in_range_preload_nearest_first() {
    let mut rig = hall(0);
    assert_eq!(walk_to(&mut rig, 1.0), "east west");
    rig.run(0.1);
    assert_eq!(rig.disk.reads(), ["e1", "e2", "w1", "w2"]);
}

#[test]
fn an_exit_lets_go_only_beyond_the_wider_radius() {
    let mut rig = hall(2);
    assert_eq!(walk_to(&mut rig, -5.0), "west");
    assert_eq!(walk_to(&mut rig, -2.0), "west east");
    assert_eq!(walk_to(&mut rig, -9.9), "west east");
    assert_eq!(walk_to(&mut rig, -10.1), "west");
    assert_eq!(walk_to(&mut rig, 7.9), "east west");
    assert_eq!(walk_to(&mut rig, 8.1), "east");
    assert_eq!(walk_to(&mut rig, f32::NAN), "");
    assert_eq!(rig.claimed(), 0);
}

#[test]
fn exits_end_when_cleared_or_with_their_scene() {
    let mut rig = hall(2);
    walk_to(&mut rig, 0.0);
    rig.inside("hall", |_, cx| cx.clear_exits());
    assert_eq!(rig.scenes().preloads(), []);

    let mut rig = hall(2);
    walk_to(&mut rig, 0.0);
    let unknown = rig.inside("hall", |_, cx| cx.add_exit(Exit::new(Vec3::ZERO, 1.0, "eats")));
    assert_eq!(answer(&unknown), "there is no scene `eats`; did you mean `east`?");
    let rig = rig.start("east");
    assert_eq!((rig.scenes().preloads().len(), rig.claimed()), (0, 2));
}

#[test]
fn exits_that_are_laid_out_again_keep_their_preloads_and_rank_by_the_nearest() {
    let mut rig = hall(2);
    assert_eq!(walk_to(&mut rig, 1.0), "east west");
    rig.inside("hall", |_, cx| {
        cx.clear_exits();
        for (x, target) in [(5.0, "east"), (9.0, "west"), (2.0, "west"), (8.0, "west")] {
            cx.add_exit(Exit::new(Vec3::X * x, 12.0, target));
        }
    });
    assert_eq!(walk_to(&mut rig, 0.0), "west east");
    assert_eq!(walk_to(&mut rig, 5.0), "east west");
    assert_eq!((rig.claimed(), rig.disk.reads().len()), (4, 4));
}

#[test]
fn among_hundreds_of_exits_the_nearest_fill_the_budget() {
    let room = |need: &mut Need, n: &u32| scene(&format!("room: map{n}")).recipe(need);
    let mut rig =
        Rig::with([scene("hall")], |game| game.scene_with(ROOM, room).memory_budget(3500))
            .start("hall");
    rig.inside("hall", |_, cx| {
        (0..200).for_each(|n| _ = cx.add_exit(Exit::new(Vec3::X * n as f32, 500.0, ROOM.with(n))));
    });
    for (x, nearest) in [(20.1, [19, 20, 21]), (150.1, [149, 150, 151])] {
        walk_to(&mut rig, x);
        rig.run(0.5);
        let is_done = |n: &u32| rig.scenes().preload_status(ROOM.with(*n)).is_done;
        assert_eq!((0..200).filter(is_done).collect::<Vec<_>>(), nearest);
    }
}
