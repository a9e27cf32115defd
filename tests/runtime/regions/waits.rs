//! The loading screen over a world whose near regions are not in.

use super::*;

impl World {
    fn teleport(&mut self, x: f32) -> Ticket {
        self.rig.inside("world", move |_, cx| {
            cx.set_player_position(at(x));
            assert!(!cx.scenes().are_regions_ready(10.0));
            cx.scenes().wait_for_regions(10.0)
        })
    }
}

#[test]
fn the_world_freezes_behind_the_screen_until_the_near_regions_are_in() {
    let mut world = World::new(cells(30.0, plain));
    world.stand_at(5.0);
    assert_eq!(answer(&world.rig.scenes().wait_for_regions(10.0)), "false");
    ["c51", "c53"].into_iter().for_each(|path| world.rig.disk.close(path));
    let ticket = world.teleport(505.0);
    let repeated = world.rig.scenes().wait_for_regions(10.0);
    world.rig.run(1.0);
    let status = world.rig.status();
    assert_eq!((status.kind, &*status.scene, status.assets.total), (LoadKind::Regions, "world", 3));
    assert!(
        status.assets.finished == 2
            && status.progress > 0.0
            && world.rig.scenes().is_live("LoadingScreen")
    );
    assert_eq!((world.rig.updated(), world.rig.drawn()), ("".into(), "world".into()));

    world.rig.disk.open("c51");
    let cells = world.cells.clone();
    let seen = world.rig.at("loaded world", move |_, _| cells.state(&ivec2(51, 0)));
    world.rig.finish_load();
    assert_eq!(
        (seen.take(), answer(&ticket), answer(&repeated)),
        (Some(RegionState::Ready), "true".into(), "true".into())
    );
    assert_eq!(world.rig.hooks(), "pause world, loaded world, resume world");
    assert_eq!((world.state(53), world.rig.reports.borrow().len()), (RegionState::Loading, 1));
}

#[test]
fn from_enter_they_are_part_of_the_scenes_own_load() {
    let mut world = World::new(cells(30.0, plain));
    let streamed = world.cells.clone();
    world.rig.at("enter next", move |_, cx| {
        cx.stream(&streamed);
        cx.set_player_position(at(5.0));
        cx.scenes().wait_for_regions(0.0)
    });
    world.rig.disk.close("c0");
    world.rig.scenes().load("next");
    assert_eq!(
        answer(&world.rig.scenes().wait_for_regions(0.0)),
        "refused, because `next` is loading"
    );
    world.rig.run(1.0);
    assert_eq!(
        (world.rig.status().kind, world.rig.status().phase),
        (LoadKind::Scene, Phase::Settling)
    );
    world.rig.disk.open("c0");
    world.rig.run_to(Phase::Holding);
    assert_eq!((world.state(0), world.rig.reports.borrow().len()), (RegionState::Ready, 1));
}

#[test]
fn a_wait_ends_on_a_stall_or_a_cancel() {
    let mut world = World::new(cells(10.0, plain));
    ["c50", "c90"].into_iter().for_each(|path| world.rig.disk.close(path));
    world.teleport(505.0);
    world.rig.finish_load();
    assert_eq!(
        (world.rig.last_report().outcome, world.state(50)),
        (LoadOutcome::TimedOut, RegionState::Failed)
    );

    let ticket = world.teleport(905.0);
    world.rig.run(0.5);
    assert!(world.rig.scenes().cancel_load());
    assert_eq!((world.rig.updated(), answer(&ticket)), ("world".into(), "cancelled".into()));
    world.rig.disk.open("c90");
    assert_eq!(world.stand_at(905.0), [89, 90, 91]);
}

#[test]
fn regions_that_were_waited_for_stay_over_the_budget_only_while_they_are_near() {
    let mut world = World::with(cells(100.0, plain), |game| game.memory_budget(1500));
    world.teleport(5.0);
    world.rig.finish_load();
    assert_eq!(world.stand_at(5.0), [-1, 0, 1]);
    assert_eq!((world.stand_at(45.0), world.resident()), (vec![4], 1000));
}

#[test]
fn a_step_too_short_for_a_scan_still_counts_when_the_game_asks() {
    let mut world = World::new(cells(10.0, plain));
    assert_eq!(world.stand_at(9.9), [-1, 0, 1]);
    world.teleport(10.1);
    world.rig.finish_load();
    assert_eq!(world.ready(), [-1, 0, 1, 2]);
}

#[test]
fn the_world_does_not_run_on_while_the_screen_loads_its_own_art() {
    let mut world = World::new(cells(10.0, plain));
    ["c50", "font"].into_iter().for_each(|path| world.rig.disk.close(path));
    world.rig.inside("world", |_, cx| {
        cx.set_player_position(at(505.0));
        cx.scenes().behind("pause").wait_for_regions(0.0)
    });
    world.rig.run(0.1);
    assert_eq!((world.rig.status().phase, world.rig.updated()), (Phase::Loading, "".into()));
}
