//! A world of cells of 10 by 10, along the x axis unless a test says otherwise.

mod budget;
mod waits;

use std::rc::Rc;

use crate::support::*;

type Cells = Regions<IVec2, Asset<Blob>>;

struct World {
    rig: Rig,
    cells: Rc<Cells>,
}

fn row() -> Grid {
    Grid::xy(Vec2::splat(10.0)).cells(ivec2(-1000, 0), ivec2(1000, 0))
}

/// Each cell needs the file that `path` names for its x.
fn cells(radius: f32, path: fn(i32) -> String) -> Cells {
    let cells = Regions::grid(row(), radius, move |need, cell: &IVec2| {
        let blob = need.load(path(cell.x)).required();
        need.build(|got| Ok(got.take(blob)))
    });
    cells.unwrap().look_ahead(0.0)
}

fn plain(x: i32) -> String {
    format!("c{x}")
}

fn at(x: f32) -> Vec3 {
    vec3(x, 5.0, 0.0)
}

impl World {
    fn new(cells: Cells) -> Self {
        Self::with(cells, |game| game)
    }

    fn with(cells: Cells, set_up: impl FnOnce(Game) -> Game) -> Self {
        let scenes = [scene("world"), scene("pause: font"), scene("next: far")];
        Self::streaming(Rig::with(scenes, set_up), cells)
    }

    fn streaming(rig: Rig, cells: Cells) -> Self {
        let (mut rig, cells) = (rig.start("world"), Rc::new(cells));
        let streamed = cells.clone();
        rig.inside("world", move |_, cx| cx.stream(&streamed));
        Self { rig, cells }
    }

    fn step_to(&mut self, x: f32) {
        self.rig.inside("world", move |_, cx| cx.set_player_position(at(x)));
    }

    /// Stands there until all has come to rest, and gives the cells that are ready.
    fn stand_at(&mut self, x: f32) -> Vec<i32> {
        self.step_to(x);
        self.rig.run(1.0);
        self.ready()
    }

    fn ready(&self) -> Vec<i32> {
        let mut ready = Vec::from_iter(self.cells.ready().iter().map(|(cell, _)| cell.x));
        ready.sort_unstable();
        ready
    }

    fn state(&self, x: i32) -> RegionState {
        self.cells.state(&ivec2(x, 0))
    }

    fn events(&self) -> String {
        let describe = |event| match event {
            RegionEvent::<IVec2>::Ready(cell) => format!("+{}", cell.x),
            RegionEvent::Left(cell) => format!("-{}", cell.x),
            RegionEvent::Failed(cell, _) => format!("!{}", cell.x),
            _ => unreachable!(),
        };
        let mut events = Vec::from_iter(self.cells.take_events().into_iter().map(describe));
        events.sort();
        events.join(" ")
    }

    fn resident(&self) -> u64 {
        self.rig.loader().stats().bytes_resident
    }
}

#[test]
fn regions_come_and_go_with_the_player_and_the_scene_hears_of_each() {
    let mut world = World::new(cells(10.0, plain));
    assert_eq!(world.stand_at(55.0), [4, 5, 6]);
    assert_eq!(world.events(), "+4 +5 +6");
    assert_eq!(world.stand_at(75.0), [5, 6, 7, 8]);
    assert_eq!((world.events(), world.rig.claimed()), ("+7 +8 -4".into(), 4));
    assert_eq!(world.cells.get(&ivec2(7, 0)).unwrap().path().as_str(), "c7");

    // What came and went unheard is not mentioned.
    world.stand_at(505.0);
    world.stand_at(905.0);
    assert_eq!(world.events(), "+89 +90 +91 -5 -6 -7 -8");
    assert!(world.rig.reports.borrow().is_empty() && world.rig.scenes().preloads().is_empty());
}

/// With no threads, since two workers reach the disk in either order.
#[test]
fn regions_are_read_nearest_first() {
    let mut world = World::with(cells(200.0, plain), |game| game.loader(|it| it.threads(0)));
    world.stand_at(4.0);
    assert_eq!(world.rig.disk.reads()[..8], ["c0", "c-1", "c1", "c-2", "c2", "c-3", "c3", "c-4"]);
}

#[test]
fn the_nearest_go_first_and_a_hung_one_holds_nothing_up() {
    let mut world = World::new(cells(200.0, plain));
    (-25..25).for_each(|x| world.rig.disk.close(&plain(x)));
    world.step_to(4.0);
    world.rig.run(0.5);
    let mut begun = world.rig.disk.reads();
    begun.sort();
    assert_eq!(begun, ["c-1", "c-2", "c-3", "c-4", "c0", "c1", "c2", "c3"]);
    assert_eq!(
        [0, 9, 99].map(|x| world.state(x)),
        [RegionState::Loading, RegionState::Queued, RegionState::OutOfRange]
    );

    (-25..25).filter(|x| *x != 0).for_each(|x| world.rig.disk.open(&plain(x)));
    world.rig.run(1.0);
    assert_eq!(world.ready().len(), 40);
    let pause = world.rig.scenes().push("pause");
    world.rig.run(0.1);
    assert_eq!(answer(&pause), "true");
    world.rig.disk.open("c0");
    world.rig.run(0.1);
    assert_eq!(world.state(0), RegionState::Ready, "it goes on beneath the menu");
}

#[test]
fn it_looks_ahead_along_the_velocity_but_not_after_a_teleport() {
    let mut world = World::new(cells(30.0, plain).look_ahead(1.0));
    (0..=180).for_each(|step| world.step_to(step as f32 / 3.0 + 5.0));
    assert_eq!((world.ready()[0], world.ready().pop()), (1, Some(11)));
    assert_eq!(world.stand_at(1005.0), [97, 98, 99, 100, 101, 102, 103]);
}

#[test]
fn pacing_at_an_edge_reads_nothing_twice() {
    for (budget, look_ahead) in [(u64::MAX, 0.0), (u64::MAX, 3.0), (4500, 1.0)] {
        let cells = cells(30.0, plain).look_ahead(look_ahead);
        let mut world = World::with(cells, |game| game.memory_budget(budget));
        let mut pace = |steps: std::ops::Range<u16>| {
            steps.for_each(|step| world.step_to(40.0 + 1.5 * (f32::from(step) / 15.0).sin()));
            world.rig.disk.reads().len()
        };
        assert_eq!(pace(0..200), pace(200..800), "{budget} {look_ahead}");
    }
}

#[test]
fn several_viewpoints_pull_at_once_at_regions_and_exits() {
    let mut world = World::new(cells(4.0, plain));
    world.rig.inside("world", |_, cx| {
        cx.add_exit(Exit::new(at(500.0), 10.0, "next"));
        cx.set_viewpoints([at(5.0), at(505.0), at(5.5)]);
    });
    world.rig.run(0.2);
    assert_eq!(
        (world.ready(), world.rig.scenes().preload_status("next").is_done),
        (vec![0, 50], true)
    );
    world.rig.inside("world", |_, cx| cx.set_viewpoints([]));
    assert_eq!((world.ready(), world.rig.claimed()), (vec![], 0));
}

#[test]
fn places_and_boxes_are_added_and_removed_by_key() {
    let regions = Regions::new(5.0, |need, name: &&str| {
        let blob = need.load::<Blob>(name);
        need.build(|got| Ok(got.take(blob)))
    });
    let (mut rig, regions) = (Rig::new([scene("world")]).start("world"), Rc::new(regions.unwrap()));
    regions.add("well", vec3(0.0, 4.0, 0.0)).unwrap();
    regions.add("tower", vec3(0.0, 0.0, 6.0)).unwrap();
    let streamed = regions.clone();
    rig.inside("world", move |_, cx| {
        cx.stream(&streamed);
        cx.set_player_position(Vec3::ZERO);
    });
    regions.add_box("wall", [vec3(900.0, 1.0, 0.0), vec3(3.0, -1.0, 0.0)]).unwrap();
    rig.run(0.2);
    assert_eq!(Vec::from_iter(regions.ready().iter().map(|(name, _)| *name)), ["well", "wall"]);
    assert!(regions.remove(&"well") && !regions.remove(&"well"));
    assert_eq!((regions.ready().len(), rig.claimed()), (1, 1));
    drop(regions);
    rig.step();
    assert_eq!(rig.claimed(), 0);
}

#[test]
fn bad_sizes_places_and_keys_are_typed_errors() {
    let grid = |size: f32, radius| {
        Regions::grid(Grid::xz(Vec2::splat(size)), radius, |need, _| need.build(|_| Ok(())))
    };
    for (size, radius) in
        [(0.0, 1.0), (f32::NAN, 1.0), (1.0, f32::NAN), (1.0, -1.0), (1.0, f32::INFINITY)]
    {
        assert!(matches!(grid(size, radius), Err(RegionError::BadSize)), "{size} {radius}");
    }
    assert!(matches!(grid(1.0, 1e4), Err(RegionError::TooManyCells)));
    let cells = cells(10.0, plain);
    assert!(matches!(cells.add(ivec2(0, 9), Vec3::NAN), Err(RegionError::BadPlace(_))));
    cells.add(ivec2(0, 9), Vec3::MAX).unwrap();
    for key in [ivec2(0, 9), ivec2(3, 0)] {
        assert!(matches!(cells.add(key, Vec3::ZERO), Err(RegionError::DuplicateKey(_))));
    }
}

#[test]
fn a_position_that_is_not_finite_leaves_the_regions_as_they_are() {
    let mut world =
        World::new(cells(4.0, plain).look_ahead(f32::INFINITY).release_radius(f32::NAN));
    assert_eq!(world.stand_at(f32::NAN), [0; 0]);
    for x in [5.0, f32::NAN, f32::INFINITY, 5.5] {
        assert_eq!(world.stand_at(x), [0]);
    }
    assert_eq!(world.stand_at(f32::MAX), [0; 0]);
}

#[test]
fn a_failed_region_says_why_and_is_tried_again_on_the_next_visit() {
    let mut world = World::new(cells(10.0, plain));
    world.rig.disk.fail("c1");
    assert_eq!(world.stand_at(5.0), [-1, 0]);
    let failed = world.cells.take_events().into_iter().find_map(|event| match event {
        RegionEvent::Failed(_, RegionError::Asset(error)) => Some(error.to_string()),
        _ => None,
    });
    assert!(
        failed
            .unwrap()
            .contains("the disk failed (while reading; asked for by region IVec2(1, 0) of `world`")
    );
    assert_eq!((world.state(1), world.rig.disk.reads_of("c1")), (RegionState::Failed, 1));
    assert!(world.rig.scenes().are_regions_ready(10.0));
    world.rig.disk.open("c1");
    world.stand_at(500.0);
    assert_eq!(world.stand_at(5.0), [-1, 0, 1]);
}

#[test]
fn regions_end_with_their_scene_and_a_restart_reads_nothing_again() {
    let mut world = World::new(cells(10.0, plain));
    world.stand_at(5.0);
    let streamed = world.cells.clone();
    world.rig.at("enter world", move |_, cx| {
        cx.stream(&streamed);
        cx.set_player_position(at(5.0));
        cx.scenes().wait_for_regions(10.0);
    });
    world.rig.load("world");
    assert_eq!((world.ready(), world.rig.disk.reads().len()), (vec![-1, 0, 1], 3));
    world.rig.load("pause");
    world.rig.step();
    assert_eq!((world.ready(), world.rig.claimed()), (vec![], 1));
}
