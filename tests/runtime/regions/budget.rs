use super::*;

fn within(budget: u64, cells: Cells) -> World {
    World::with(cells, |game| game.memory_budget(budget))
}

#[test]
fn the_nearest_that_fit_are_kept_and_the_scenes_own_loads_are_not_limited() {
    let mut world = within(3500, cells(50.0, plain));
    assert_eq!((world.stand_at(5.0), world.state(3)), (vec![-1, 0, 1], RegionState::OverBudget));
    assert_eq!(world.stand_at(35.0), [2, 3, 4]);
    let own = world.rig.inside("world", |_, cx| cx.load::<Blob>("own@9000"));
    world.rig.run(0.5);
    assert!(matches!(own.get(), LoadState::Ready(_)));
    drop(own);
    assert_eq!(world.stand_at(205.0), [19, 20, 21]);
}

#[test]
fn one_that_can_never_fit_is_passed_over_and_evicts_nothing() {
    let path = |x| if x == 2 { "huge@99000".into() } else { plain(x) };
    let mut world = within(9000, cells(16.0, path));
    world.stand_at(-6.0);
    world.events();
    assert_eq!(world.stand_at(22.0), [-1, 0, 1, 3]);
    assert_eq!((world.state(2), world.events()), (RegionState::OverBudget, "+3 --2 --3".into()));
    assert_eq!(world.rig.disk.reads_of("huge@99000"), 1);
}

#[test]
fn a_nearer_exit_takes_room_from_regions() {
    let mut world = within(3500, cells(50.0, plain));
    world.stand_at(4.0);
    world.rig.inside("world", |_, cx| cx.add_exit(Exit::new(at(5.0), 10.0, "next")));
    assert_eq!(world.stand_at(4.0), [-1, 0]);
    assert!(world.rig.scenes().preload_status("next").is_done);
}

#[test]
fn on_random_walks_memory_stays_within_the_budget_and_comes_to_rest() {
    let path = |x: i32| format!("c{x}>shared{}@{}", x / 4, 200 + (x / 4).rem_euclid(5) * 300);
    for seed in 0..12 {
        let mut random = fastrand::Rng::with_seed(seed);
        let budget = random.u64(4000..20_000);
        let mut world = within(budget, cells(60.0, path).look_ahead(1.0));
        let (mut x, mut speed) = (0.0, 0.0);
        for _ in 0..300 {
            speed = if random.u8(..30) == 0 { random.f32() * 6.0 - 3.0 } else { speed };
            x += if random.u8(..100) == 0 { 300.0 } else { speed };
            world.step_to(x);
            assert!(world.resident() <= budget, "seed {seed}: {}", world.resident());
        }
        world.rig.run(6.0);
        let reads = world.rig.disk.reads().len();
        world.rig.run(2.0);
        assert_eq!(world.rig.disk.reads().len(), reads, "seed {seed}");
        assert_eq!(world.state((x / 10.0).floor() as i32), RegionState::Ready, "seed {seed}");
    }
}

#[test]
fn neighbours_that_share_an_asset_are_not_evicted_again_and_again_for_one_that_never_fits() {
    let path = |x| if x == 0 { "huge@8000".into() } else { format!("c{x}>shared") };
    let mut world = within(12_000, cells(20.0, path));
    let _own = world.rig.inside("world", |_, cx| cx.load::<Blob>("own@5000"));
    world.stand_at(5.0);
    world.rig.run(2.0);
    let reads = world.rig.disk.reads().len();
    world.rig.run(2.0);
    assert_eq!((world.ready(), world.rig.disk.reads().len()), (vec![-2, -1, 1, 2], reads));
}

#[test]
fn a_switch_evicts_nothing_and_makes_room_for_what_has_become_smaller() {
    let files = ["c-1", "c1", "small/c-1", "small/c0", "small/c1"].map(|path| (path, 1000));
    let files = files.into_iter().chain([("c0", 9000)]);
    let files =
        files.fold(loader::Memory::new(), |all, (path, size)| all.with(path, vec![0; size]));
    let rig = Rig::reading(Gated::new(files), [scene("world")], |game| game.memory_budget(3500));
    let mut world = World::streaming(rig, cells(10.0, plain));
    assert_eq!((world.stand_at(5.0), world.events()), (vec![-1, 1], "+-1 +1".into()));
    world.rig.scenes().switch_assets(|to| to.overlays.push(SourceOverlay::folder("small")));
    world.rig.finish_load();
    assert_eq!((world.stand_at(5.0), world.events()), (vec![-1, 0, 1], "+0".into()));
}
