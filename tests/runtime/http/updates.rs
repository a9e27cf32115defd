//! A new pack at the same URL.

use super::*;

/// Servers that give a strong ETag, a weak one, none, and one of their own each time.
const VALIDATORS: [fn(&Request, &mut Reply); 4] = [
    |_, _| {},
    |_, reply| _ = reply.headers.entry("ETag").and_modify(|etag| etag.insert_str(0, "W/")),
    |_, reply| _ = reply.headers.remove("ETag"),
    |_, reply| _ = reply.headers.insert("ETag", format!("\"{}\"", fastrand::u64(..))),
];

/// `f001` differs, in its length too unless the pack is to keep its layout.
fn patched(old: &Files, keeps_layout: bool) -> Files {
    let mut new = old.clone();
    new[1].1 = noise(99, old[1].1.len() + if keeps_layout { 0 } else { 777 });
    new
}

/// The last argument is whether no two ETags agree.
fn each_case(test: impl Fn(Site, Files, Files, bool)) {
    for (server, keeps_layout) in (0..VALIDATORS.len()).flat_map(|it| [(it, false), (it, true)]) {
        let old = files(100, 8000);
        let (site, new) = (Site::new(&old), patched(&old, keeps_layout));
        site.host.spoil(VALIDATORS[server]);
        test(site, old, new, server == 3);
    }
}

#[test]
fn a_patch_fetches_the_changed_entry_and_the_directory_and_drops_the_old_one() {
    each_case(|site, old, new, etags_differ| {
        site.play(Kind::Pack).expect(&old);
        let (before, directory) = (site.stored_bytes(), zip_of(&old).len() - 100 * 8034);
        site.publish(&new);
        let (_, bytes) = site.host.cost_of(|| site.play(Kind::Pack).expect(&new));
        // A server whose ETags never agree is asked for the directory a few times.
        let tries = if etags_differ { 10 } else { 1 };
        assert!(bytes < new[1].1.len() + tries * (directory + 4096), "{bytes}");
        assert!(site.stored_bytes() < before + 4000);
    });
}

#[test]
fn a_running_game_gets_what_is_unchanged_and_a_typed_error_for_the_rest() {
    each_case(|site, old, mut new, _| {
        let player = site.play(Kind::Pack);
        player.expect(&old[..1]);
        let gone = new.pop().unwrap();
        new.push(("g999".into(), gone.1));
        site.publish(&new);
        assert!(!player.remote.has_update());

        let (batch, handles) = player.ask_for(&old, Priority::High);
        until(|| batch.progress().is_done());
        assert_says(describe(&handles[1]), ErrorKind::UpdateAvailable, &["update", "/game.zip"]);
        assert_arrived(&handles[2..99], &old[2..99]);
        assert!(player.remote.has_update());
        assert_eq!(player.failure("g999").0, ErrorKind::NotFound);
        site.play(Kind::Pack).expect(&new);
    });
}

#[test]
fn a_running_game_keeps_what_it_has_of_a_changed_file_and_fails_for_one_that_is_gone() {
    let old = files(5, 2000);
    let site = Site::new(&old);
    let player = site.play(Kind::Pack);
    player.expect(&old[1..2]);
    site.publish(&patched(&old, false)[..4]);
    assert_eq!(player.failure("f004").0, ErrorKind::UpdateAvailable);
    player.loader.settle();
    player.expect(&old[..4]);
    site.host.go_offline();
    site.play(Kind::Pack).expect(&old[..4]);
}

#[test]
fn entries_that_are_only_packed_anew_are_not_fetched_again() {
    let all = files(6, 20_000);
    let site = Site::new(&all);
    let running = site.play(Kind::Pack);
    running.expect(&all[..3]);
    let reversed = Vec::from_iter(all.iter().rev().cloned());
    site.host.put("game.zip", zip_with(&reversed, SimpleFileOptions::default()));
    running.expect(&all[3..]);
    assert!(site.host.cost_of(|| site.play(Kind::Pack).expect(&all)).1 < 5000);
}

#[test]
fn a_pack_that_is_replaced_at_any_request_never_gives_a_mix() {
    let old = files(150, 600);
    let mut new = old.clone();
    new.iter_mut().step_by(2).for_each(|(_, bytes)| bytes.reverse());
    for (validators, step) in
        VALIDATORS.into_iter().flat_map(|it| (1..5).map(move |step| (it, step)))
    {
        let (site, pack, mut count) = (Site::new(&old), zip_of(&new), 0);
        site.host.spoil(move |request, reply| {
            count += 1;
            if count > step {
                reply.body = pack[request.range.clone()].into();
                reply.headers.insert("ETag", "\"new\"".into());
            }
            validators(request, reply);
        });
        let player = site.play(Kind::Pack);
        let mut versions = Vec::new();
        for part in [0..50, 50..100, 100..150] {
            let (batch, handles) = player.ask_for(&old[part.clone()], Priority::High);
            until(|| batch.progress().is_done());
            for (number, handle) in part.zip(handles) {
                match handle.wait() {
                    Ok(file) if number % 2 == 0 => versions.push(**file == old[number].1[..]),
                    Ok(file) => assert!(**file == old[number].1[..]),
                    Err(error) => {
                        assert_eq!((number % 2, error.kind()), (0, ErrorKind::UpdateAvailable))
                    }
                }
            }
        }
        assert!(versions.iter().all(|is_old| *is_old == versions[0]), "step {step}");
    }
}

#[test]
fn a_part_of_the_old_version_is_not_continued_with_the_new() {
    let old = files(2, 200_000);
    for kind in KINDS {
        let site = Site::new(&old);
        let player = site.play(kind);
        site.host.interrupt_after(100_000, End::Hang);
        let load = player.ask_for(&old[1..], Priority::High);
        until(|| site.stored_bytes() > 90_000);
        drop((load, player));
        site.publish(&patched(&old, true));
        site.play(kind).expect(&patched(&old, true));
        assert!(site.stored_bytes() < 410_000);
    }
}

#[test]
fn a_game_that_began_offline_and_finds_an_update_has_that_at_its_next_start() {
    let old = files(5, 2000);
    let (site, new) = (Site::new(&old), patched(&old, false));
    site.play(Kind::Pack).expect(&old[..1]);
    site.publish(&new);
    for is_first in [true, false] {
        site.host.go_offline();
        let player = site.play(Kind::Pack);
        player.expect(&old[..1]);
        site.host.mend();
        match is_first {
            true => assert_eq!(player.failure("f001").0, ErrorKind::UpdateAvailable),
            false => player.expect(&new),
        }
    }
}
