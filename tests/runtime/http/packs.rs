//! What a pack on a server costs, and what is kept of it.

use greenroom::loader::{Memory, Stacked};

use super::*;

#[test]
fn nothing_is_asked_before_a_load_and_neighbours_then_share_requests_and_connections() {
    let (all, site) = (files(400, 3000), Site::new(&files(400, 3000)));
    let player = site.play(Kind::Pack);
    player.loader.settle();
    assert_eq!(site.host.connections(), 0);
    let (requests, bytes) = site.host.cost_of(|| player.expect(&all));
    assert!(requests < 40 && site.host.connections() <= 16, "{requests}");
    assert!(bytes < zip_of(&all).len() + 20_000, "{bytes}");

    let site = Site::new(&all);
    let player = site.play(Kind::Pack);
    all[..20].chunks(1).for_each(|one| player.expect(one));
    assert!(site.host.connections() < 10, "{}", site.host.connections());
}

#[test]
fn a_part_of_a_pack_costs_its_own_bytes_and_the_directory() {
    let all = files(300, 5000);
    let directory = zip_of(&all).len() - 300 * 5034;
    for part in [all[100..130].to_vec(), all.iter().step_by(10).cloned().collect()] {
        let site = Site::new(&all);
        let (_, bytes) = site.host.cost_of(|| site.play(Kind::Pack).expect(&part));
        assert!(bytes < (30 * 5000 + directory) * 11 / 10, "{bytes}");
    }
}

#[test]
fn any_tools_zip_will_do() {
    let mut all = files(3, 70_000);
    all.extend([("empty".into(), Vec::new()), ("text/é #1%.txt".into(), b"ab".repeat(90_000))]);
    let plain = SimpleFileOptions::default();
    let streamed = {
        let mut zip = zip::ZipWriter::new_stream(Vec::new());
        zip.set_comment("c".repeat(30_000)).unwrap();
        zip.add_directory("text/", plain).unwrap();
        for (name, bytes) in &all {
            zip.start_file(name, plain).unwrap();
            zip.write_all(bytes).unwrap();
        }
        zip.finish().unwrap().into_inner()
    };
    let packs = [
        zip_with(&all, plain),
        zip_with(&all, plain.large_file(true)),
        zip_with(&all, plain.compression_method(CompressionMethod::STORE).with_alignment(16_384)),
        [noise(1, 9000), zip_of(&all)].concat(),
        streamed,
    ];
    for pack in packs {
        let site = Site::new(&[]);
        site.host.put("game.zip", pack);
        site.play(Kind::Pack).expect(&all);
        site.host.go_offline();
        site.play(Kind::Pack).expect(&all);
    }
}

#[test]
fn it_is_listed_and_stacks_with_local_files_which_need_no_connection_on_top() {
    let (all, local) = (files(3, 100), vec![("f001".to_owned(), b"mine".to_vec())]);
    let on_top = || Memory::new().with("f001", "mine");
    for kind in KINDS {
        let site = Site::new(&all);
        let player = Player::through(site.remote(kind), |it| {
            Stacked::new(it).overridden_by(on_top()).into()
        });
        player.expect(&local);
        assert_eq!(site.host.connections(), 0);
        player.expect(&all[2..]);

        let base = on_top().with("f009", "base");
        let player =
            Player::through(site.remote(kind), |it| Stacked::new(base).overridden_by(it).into());
        player.expect(&[all[1].clone(), ("f009".into(), b"base".into())]);
        let listed = player.loader.load::<FileList>("f*").wait();
        match kind {
            Kind::Pack => assert_eq!(listed.unwrap().paths().len(), 4),
            Kind::Folder => assert!(listed.unwrap_err().to_string().contains("can't be listed")),
        }
    }
}

#[test]
fn a_loader_with_no_threads_and_no_folder_downloads_too() {
    let (all, site) = (files(2, 9 << 20), Site::new(&files(2, 9 << 20)));
    let loader = Loader::builder(Remote::pack(site.host.url("game.zip")).build().unwrap())
        .threads(0)
        .build();
    assert_arrived(&[loader.load("f000"), loader.load("f001")], &all);
    let error = loader.load::<Bytes>("F001").wait().unwrap_err();
    assert!(error.to_string().contains("game.zip; did you mean f001?"), "{error}");
}

#[test]
fn what_was_fetched_costs_nothing_again_and_works_offline() {
    let all = files(200, 2000);
    for (kind, requests) in [(Kind::Pack, 1), (Kind::Folder, 100)] {
        let site = Site::new(&all);
        site.play(kind).expect(&all[..100]);
        let (asked, bytes) = site.host.cost_of(|| site.play(kind).expect(&all[..100]));
        assert!(asked == requests && bytes < 10_000, "{kind:?}: {asked} requests, {bytes} bytes");

        site.host.go_offline();
        let player = site.play(kind);
        player.expect(&all[..100]);
        assert_says(player.failure_in_time("f150"), ErrorKind::Connection, &[&site.host.url("")]);
        site.host.mend();
        player.clock.advance(Duration::from_secs(1));
        player.expect(&all[150..]);
    }
}

#[test]
fn a_silent_or_captive_network_counts_as_offline_before_a_load_would_time_out() {
    let all = files(40, 100);
    let faults: [fn(&Request, &mut Reply); 2] = [
        |_, reply| reply.end = Some((0, End::Hang)),
        |_, reply| {
            *reply = Reply::new(200, "<!DOCTYPE html>Log in").with("Content-Type", "text/html")
        },
    ];
    for (kind, fault) in KINDS.into_iter().flat_map(|kind| faults.map(|fault| (kind, fault))) {
        let site = Site::new(&all);
        site.play(kind).expect(&all);
        site.host.spoil(fault);
        let player = site.play(kind);
        let (batch, handles) = player.ask_for(&all, Priority::High);
        until(|| {
            batch.progress().is_done()
                || site.host.hanging() >= if kind == Kind::Pack { 1 } else { 16 }
        });
        player.clock.advance(Duration::from_secs(2));
        until(|| batch.progress().is_done());
        assert_arrived(&handles, &all);
    }
}

#[test]
fn a_download_that_is_damaged_cut_or_deleted_on_the_disk_is_fetched_again() {
    let all = files(3, 30_000);
    let harms: [fn(&Path); 3] = [
        |file| {
            let mut bytes = std::fs::read(file).unwrap();
            *bytes.last_mut().unwrap() ^= 1;
            std::fs::write(file, bytes).unwrap();
        },
        |file| std::fs::write(file, "").unwrap(),
        |file| std::fs::remove_file(file).unwrap(),
    ];
    for (kind, harm) in KINDS.into_iter().flat_map(|kind| harms.map(|harm| (kind, harm))) {
        let site = Site::new(&all);
        let running = site.play(kind);
        running.expect(&all);
        running.loader.settle();
        for player in [running, site.play(kind)] {
            let stored = walkdir::WalkDir::new(site.downloads.path()).into_iter().flatten();
            stored.filter(|entry| entry.file_type().is_file()).for_each(|file| harm(file.path()));
            player.expect(&all);
        }
        site.host.go_offline();
        site.play(kind).expect(&all);
    }
}

#[test]
fn a_damaged_entry_on_the_server_fails_alone_and_is_not_kept() {
    let all = files(3, 1000);
    for (place, cause) in [
        (1034, "its header is wrong"),
        (1063, "its header is wrong"),
        (1500, "its checksum is wrong"),
    ] {
        let (site, mut pack) = (Site::new(&all), zip_of(&all));
        pack[place] ^= 1;
        site.host.put("game.zip", pack);
        let player = site.play(Kind::Pack);
        let (batch, handles) = player.ask_for(&all, Priority::High);
        until(|| batch.progress().is_done());
        assert_says(describe(&handles[1]), ErrorKind::Read, &["damaged", "/game.zip", cause]);
        assert_eq!(batch.failures().len(), 1);
        site.publish(&all);
        site.play(Kind::Pack).expect(&all);
    }
}

#[test]
fn a_damaged_directory_gives_an_error_or_the_right_bytes() {
    let (all, mut random) = (files(4, 300), fastrand::Rng::with_seed(3));
    let site = Site::new(&all);
    for _ in 0..120 {
        let mut pack = zip_of(&all);
        let place = random.usize(4 * 334..pack.len());
        pack[place] = [0, 0xFF, random.u8(..)][random.usize(..3)];
        site.host.put("game.zip", pack);
        let player = Player::new(Remote::pack(site.host.url("game.zip")));
        let (batch, handles) = player.ask_for(&all, Priority::High);
        until(|| batch.progress().is_done());
        for (handle, (_, bytes)) in handles.iter().zip(&all) {
            match handle.wait() {
                Ok(file) => assert!(**file == bytes[..], "byte {place}"),
                Err(error) => {
                    assert!(!error.to_string().contains("stopped"), "byte {place}: {error}")
                }
            }
        }
    }
}

#[test]
fn the_cap_drops_what_was_used_longest_ago_and_a_larger_load_still_ends() {
    let all = files(30, 10_000);
    for kind in KINDS {
        let site = Site::new(&all);
        let capped = || Downloads::in_folder(site.downloads.path()).max_bytes(45_000);
        let player = Player::new(site.remote(kind).downloads(capped()));
        let (_, bytes) = site.host.cost_of(|| player.expect(&all));
        assert!(bytes < 320_000 && site.stored_bytes() <= 45_000, "{bytes}");
        for number in [0, 1, 2, 3, 0, 4] {
            player.loader.settle();
            player.expect(&all[number..=number]);
        }
        site.host.go_offline();
        let player = Player::new(site.remote(kind).downloads(capped()));
        player.expect(&[0, 2, 3, 4].map(|number| all[number].clone()));
        assert_eq!(player.failure_in_time("f001").0, ErrorKind::Connection);
    }
}

#[test]
fn games_that_share_a_folder_and_fetch_the_same_files_all_get_them() {
    let all = files(60, 40_000);
    for kind in KINDS {
        let site = Site::new(&all);
        let players = [(); 3].map(|()| site.play(kind));
        let loads = players.each_ref().map(|player| player.ask_for(&all, Priority::High));
        players[0].pass_time_until(|| {
            players[1..].iter().for_each(|player| player.clock.advance(Duration::from_millis(5)));
            loads.iter().all(|(batch, _)| batch.progress().is_done())
        });
        loads.iter().for_each(|(_, handles)| assert_arrived(handles, &all));
    }
}

#[test]
fn the_decoded_cache_spares_the_download_too() {
    let all =
        vec![("a.png".to_owned(), png(300, 300, |x, y| [x as u8, y as u8, (x * y) as u8, 255]))];
    let (site, cache) = (Site::new(&all), TempDir::new().unwrap());
    let run = || {
        let remote = Remote::pack(site.host.url("game.zip")).build().unwrap();
        let loader = Loader::builder(remote).cache(Cache::in_folder(cache.path())).build();
        let batch = loader.batch(Priority::High);
        assert_eq!(batch.load::<Image>("a.png").wait().unwrap().width(), 300);
        loader.flush_cache().unwrap();
        (batch.progress().cache_hits, batch.progress().bytes_downloaded as usize)
    };
    assert_eq!([run(), run()], [(0, all[0].1.len()), (1, 0)]);
}
