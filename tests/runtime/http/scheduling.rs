//! Priorities, cancelling, the limit on preloads, and the bar.

use greenroom::loader::{Memory, Stacked, Stage};

use super::*;

/// Holds back each answer for the first `count` files after 100 kB.
fn hold_back(site: &Site, count: usize, length: usize) {
    site.host.spoil(move |request, reply| {
        let number = request.target.strip_prefix("/files/f").and_then(|it| it.parse().ok());
        if number.unwrap_or(request.range.start / length) < count {
            reply.end = Some((100_000, End::Hang));
        }
    });
}

#[test]
fn a_load_stops_a_preloads_transfers_which_then_resume() {
    let all = files(5, 1_000_000);
    for kind in KINDS {
        let site = Site::new(&all);
        hold_back(&site, 5, 1_000_000);
        let player = site.play(kind);
        let (preload, ahead) = player.ask_for(&all[..1], Priority::Background);
        until(|| preload.progress().bytes_downloaded > 90_000);
        let (load, wanted) = player.ask_for(&all[3..4], Priority::High);
        until(|| load.progress().bytes_downloaded > 90_000 && site.host.hanging() == 1);
        assert!(preload.progress().bytes_downloaded < 100_000);
        site.host.mend();
        assert_arrived(&wanted, &all[3..4]);
        assert_arrived(&ahead, &all[..1]);
        assert!(site.host.bytes_sent() < 2_020_000, "{}", site.host.bytes_sent());
    }
}

#[test]
fn a_load_that_takes_over_the_end_of_a_preloads_request_does_not_wait_for_its_start() {
    let (all, site) = (files(6, 300_000), Site::new(&files(6, 300_000)));
    hold_back(&site, 5, 300_000);
    let player = site.play(Kind::Pack);
    let (preload, _) = player.ask_for(&all, Priority::Background);
    until(|| preload.progress().bytes_downloaded > 90_000);
    site.host.spoil(|request, reply| {
        reply.end = (request.range.start < 1_500_000).then_some((0, End::Hang))
    });
    player.expect(&all[5..]);
}

#[test]
fn dropping_or_parking_ends_the_transfer_and_keeps_what_came() {
    let all = files(1, 1_000_000);
    for (kind, parks) in KINDS.into_iter().flat_map(|kind| [(kind, false), (kind, true)]) {
        let site = Site::new(&all);
        hold_back(&site, 1, 1_000_000);
        let player = site.play(kind);
        let (batch, _) = player.ask_for(&all, Priority::High);
        until(|| batch.progress().bytes_downloaded > 90_000);
        until(|| batch.pending()[0].stage == Stage::Downloading);
        batch.set_priority(if parks { Priority::Parked } else { Priority::High });
        let _kept = parks.then_some(batch);
        until(|| site.host.hanging() == 0);
        site.host.mend();
        player.expect(&all);
        assert!(site.host.bytes_sent() < 1_020_000);
    }
}

#[test]
fn the_limit_holds_preloads_to_its_speed_and_no_load() {
    let all = files(40, 50_000);
    for kind in KINDS {
        let site = Site::new(&all);
        let player = site.play(kind);
        player.remote.limit_preloads(Some(0.4));
        let (preload, _) = player.ask_for(&all[..30], Priority::Background);
        player.pass_time_until(|| {
            let (downloaded, seconds) =
                (preload.progress().bytes_downloaded, player.clock.now().as_secs_f64());
            assert!(downloaded as f64 <= 400e3 * seconds + 200e3, "{downloaded} after {seconds} s");
            downloaded > 600_000
        });
        player.expect(&all[30..]);
        assert!(!preload.progress().is_done());
        match kind {
            Kind::Pack => preload.set_priority(Priority::High),
            Kind::Folder => player.remote.limit_preloads(None),
        }
        until(|| preload.progress().is_done());
    }
}

#[test]
fn the_bar_and_the_time_left_go_by_the_bytes_that_are_missing_and_their_speed() {
    let all = files(2, 1_000_000);
    let site = Site::new(&all);
    let local = Memory::new().with("local", vec![0; 5 << 20]);
    let player =
        Player::through(site.remote(Kind::Pack), |it| Stacked::new(it).overridden_by(local).into());
    site.play(Kind::Pack).expect(&all[..1]);
    player.expect(&all[..1]);
    site.host.spoil(|request, reply| {
        reply.shorten_range(request, 20_000);
        reply.end = Some((0, End::Hang));
    });
    let (batch, _) =
        player.ask_for(&[&all[..], &[("local".into(), Vec::new())]].concat(), Priority::High);
    until(|| batch.progress().finished == 2 && site.host.hanging() == 1);
    let progress = batch.progress();
    assert_eq!((progress.bytes_downloaded, progress.bytes_to_download), (0, 1_000_000));
    assert!(progress.fraction < 0.05, "{progress:?}");

    let mut answers = 0;
    let mut after = |count, milliseconds| {
        for _ in 0..count {
            player.clock.advance(Duration::from_millis(milliseconds));
            site.host.release();
            answers += 1;
            until(|| {
                batch.progress().bytes_downloaded > answers * 20_000 - 100
                    && site.host.hanging() == 1
            });
        }
        let progress = batch.progress();
        (
            progress.fraction,
            progress.download_speed.unwrap(),
            progress.time_left.unwrap().as_secs_f64(),
        )
    };
    let (fraction, speed, left) = after(20, 20);
    assert!(
        (0.38..0.45).contains(&fraction) && (0.9e6..1.3e6).contains(&speed),
        "{fraction} {speed}"
    );
    assert!((0.5..0.7).contains(&left), "{left}");
    let (_, speed, left) = after(20, 160);
    assert!((0.1e6..0.2e6).contains(&speed) && (1.0..2.0).contains(&left), "{speed} {left}");
}
