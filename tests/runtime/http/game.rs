//! A game whose scenes are on a server.

use greenroom::loader::Stage;

use super::*;

fn game(site: &Site, set_up: impl FnOnce(Game) -> Game) -> Rig {
    let scenes = [scene("title"), scene("cave: f000 f001").layer("hud"), scene("hud: f002")];
    Rig::reading(Gated::new(site.remote(Kind::Pack).build().unwrap()), scenes, set_up)
        .start("title")
}

/// Runs frames that take no time, while the network does its part.
#[track_caller]
fn without_time(rig: &mut Rig, mut condition: impl FnMut(&Rig) -> bool) {
    until(|| {
        rig.frame(Duration::ZERO).unwrap();
        condition(rig)
    });
}

#[test]
fn a_silent_server_stalls_a_load_as_a_disk_does_and_the_files_still_arrive() {
    let site = Site::new(&files(3, 300_000));
    let mut rig = game(&site, |game| game.load_settings(|it| it.timeout = 2.0));
    site.host.interrupt_after(400_000, End::Hang);
    site.host.spoil(|request, reply| {
        reply.end = (500_000..800_000).contains(&request.range.start).then_some((0, End::Hang))
    });
    rig.scenes().load("cave");
    without_time(&mut rig, |rig| {
        rig.status().assets.bytes_downloaded > 390_000 && rig.status().assets.finished == 1
    });
    rig.run(0.5);
    assert!(!rig.status().assets.waits_for_connection);
    rig.run(1.0);
    assert!(rig.status().assets.waits_for_connection);
    rig.finish_load();

    let report = rig.last_report();
    assert_eq!((report.outcome, report.failures.len()), (LoadOutcome::TimedOut, 2));
    let error = &report.failures[0];
    assert_eq!((error.kind(), error.stage()), (ErrorKind::Stalled, Stage::Downloading));
    assert!(
        error.to_string().contains(&format!("waiting for {}", site.host.url("game.zip"))),
        "{error}"
    );
    site.host.mend();
    without_time(&mut rig, |rig| rig.loader().stats().bytes_resident == 900_000);
}

#[test]
fn a_game_can_wait_for_the_connection_for_ever_and_then_go_on_or_give_up() {
    for choice in ["reconnect", "give up", "cancel"] {
        let site = Site::new(&files(3, 1000));
        let mut rig = game(&site, |game| game.load_settings(|it| it.waits_for_connection = true));
        site.host.go_offline();
        rig.scenes().load("cave");
        until(|| {
            rig.frame(Duration::from_millis(200)).unwrap();
            rig.status().elapsed > Duration::from_secs(90)
        });
        assert!(rig.status().assets.waits_for_connection && rig.status().progress < 0.05);
        match choice {
            "reconnect" => site.host.mend(),
            "give up" => rig.scenes().change_load_settings(|it| it.waits_for_connection = false),
            _ => assert!(rig.scenes().cancel_load()),
        }
        until(|| {
            rig.step();
            !rig.scenes().is_loading()
        });
        let (report, names) = (rig.last_report(), rig.names());
        match choice {
            "reconnect" => {
                assert_eq!((report.outcome, report.failures.len()), (LoadOutcome::Loaded, 0))
            }
            "give up" => assert_eq!((&*names, report.failures.len()), ("cave hud", 3)),
            _ => assert_eq!((report.outcome, &*names), (LoadOutcome::Cancelled, "title")),
        }
    }
}

#[test]
fn a_scene_and_its_layers_are_fetched_ahead_and_nothing_is_built() {
    let site = Site::new(&files(4, 1000));
    let mut rig = game(&site, |game| game);
    assert!(rig.scenes().download("cove").is_err_and(|error| error.to_string().contains("cave")));
    let mut download = rig.scenes().download("cave").unwrap();
    download.start();
    until(|| download.batch().progress().is_done());
    assert_eq!(
        (download.batch().progress().bytes_downloaded, rig.journal.borrow().built.len()),
        (3000, 1)
    );
    site.host.go_offline();
    rig.load("cave");
    assert!(rig.last_report().failures.is_empty());
}

#[test]
fn the_built_in_screen_changes_its_line_when_the_connection_is_lost() {
    let site = Site::new(&files(1, 3_000_000));
    let game =
        Game::new(site.remote(Kind::Pack).build().unwrap()).register(scene("cave: f000").def());
    let mut game =
        Harness::with_pixels(game.service(Shared::<Journal>::default()), 640, 540).unwrap();
    site.host.interrupt_after(1_500_000, End::Hang);
    game.scenes().load("cave");
    until(|| {
        game.frame(Duration::ZERO).unwrap();
        game.scenes().load_status().unwrap().assets.bytes_downloaded > 1_490_000
    });
    let mut warning_pixels = |seconds| {
        game.run(seconds);
        let shot = game.screenshot().unwrap();
        shot.pixels().chunks(4).filter(|pixel| pixel[0] > 150 && pixel[2] < 110).count()
    };
    assert_eq!(warning_pixels(0.8), 0);
    assert!(warning_pixels(0.5) > 100);
}
