//! Files that each have a URL.

use super::*;

#[test]
fn a_changed_file_is_fetched_again_and_a_removed_one_is_missing() {
    let (old, site) = (files(3, 20_000), Site::new(&files(3, 20_000)));
    site.play(Kind::Folder).expect(&old);
    let new = [old[0].clone(), ("f001".into(), noise(9, 20_000))];
    site.publish(&new);
    site.host.spoil(|request, reply| {
        if request.target.ends_with("f002") {
            *reply = Reply::new(404, "");
        }
    });
    let player = site.play(Kind::Folder);
    assert!(site.host.cost_of(|| player.expect(&new)).1 < 21_000);
    assert_eq!(player.failure("f002").0, ErrorKind::NotFound);
}

#[test]
fn a_date_is_a_validator_only_once_the_file_is_older_than_that_can_tell() {
    let all = files(1, 20_000);
    for (date, is_kept) in
        [("Sat, 02 Jan 2021 10:00:00 GMT", false), ("Sat, 02 Jan 2021 10:00:09 GMT", true)]
    {
        let site = Site::new(&all);
        site.host.spoil(move |_, reply| {
            reply.headers.remove("ETag");
            reply.headers.insert("Last-Modified", "Sat, 02 Jan 2021 10:00:00 GMT".into());
            reply.headers.insert("Date", date.into());
        });
        site.play(Kind::Folder).expect(&all);
        assert_eq!(site.host.cost_of(|| site.play(Kind::Folder).expect(&all)).1 < 1000, is_kept);
    }
}

#[test]
fn with_a_weak_etag_or_none_a_cut_file_starts_again_and_is_never_spliced() {
    for etag in [Some("W/\"same\""), None] {
        let (site, new) = (Site::new(&files(1, 50_000)), noise(5, 50_000));
        let (served, mut is_first) = (new.clone(), true);
        site.host.spoil(move |request, reply| {
            reply.headers.remove("ETag");
            reply.headers.extend(etag.map(|etag| ("ETag", etag.into())));
            if request.method == "GET" && std::mem::take(&mut is_first) {
                reply.end = Some((30_000, End::Cut));
            } else {
                reply.body = served[request.range.clone()].into();
            }
        });
        site.play(Kind::Folder).expect(&[("f000".into(), new)]);
    }
}

#[test]
fn a_file_that_changes_while_it_is_resumed_starts_again() {
    let (site, new) = (Site::new(&files(1, 50_000)), noise(5, 50_000));
    let (served, mut gets) = (new.clone(), 0);
    site.host.spoil(move |request, reply| {
        gets += usize::from(request.method == "GET");
        match gets {
            0 => {}
            1 => reply.end = Some((30_000, End::Cut)),
            _ => {
                reply.body = served[request.range.clone()].into();
                reply.headers.insert("ETag", "\"new\"".into());
            }
        }
    });
    site.play(Kind::Folder).expect_in_time(&[("f000".into(), new)]);
}

#[test]
fn a_body_whose_end_is_not_marked_is_held_against_the_stated_length_or_else_not_trusted_later() {
    let all = files(1, 50_000);
    for head_has_length in [true, false] {
        let site = Site::new(&all);
        site.host.spoil(move |request, reply| {
            if request.method == "GET" || !head_has_length {
                reply.framing = Framing::Close;
            }
        });
        site.host.interrupt_after(20_000, End::Cut);
        let player = site.play(Kind::Folder);
        let first = player.loader.load::<Bytes>("f000").wait().unwrap();
        assert_eq!(first.len() == 50_000, head_has_length);
        site.play(Kind::Folder).expect(&all);
    }
}

#[test]
fn a_host_that_refuses_head_is_asked_for_one_byte() {
    let mut all = files(2, 9000);
    all[1].1.clear();
    for status in [403, 405] {
        let site = Site::new(&all);
        site.host.spoil(move |request, reply| {
            if request.method == "HEAD" {
                *reply = Reply::new(status, "");
            }
        });
        assert!(site.host.cost_of(|| site.play(Kind::Folder).expect(&all)).1 < 10_000);
    }
}

#[test]
fn a_host_that_calls_every_file_html_is_believed_only_where_it_is() {
    let all = [("a.dat", "plain"), ("b.xml", "<?xml version='1.0'?><map/>"), ("c.html", "<html>")];
    let all = Files::from_iter(all.map(|(name, text)| (name.into(), text.into())));
    let site = Site::new(&all);
    site.host.spoil(|_, reply| _ = reply.headers.insert("Content-Type", "text/html".into()));
    site.play(Kind::Folder).expect(&all);
}

#[test]
fn one_file_that_keeps_failing_or_hangs_leaves_the_others_alone() {
    let all = files(40, 300_000);
    let site = Site::new(&all);
    site.host.spoil(|request, reply| match (&*request.method, &*request.target) {
        (_, "/files/f000") => *reply = Reply::new(500, ""),
        ("GET", "/files/f001" | "/files/f002") => reply.end = Some((200, End::Hang)),
        _ => {}
    });
    let player = site.play(Kind::Folder);
    let (batch, handles) = player.ask_for(&all, Priority::High);
    until(|| batch.progress().finished == 37);
    assert_arrived(&handles[3..], &all[3..]);
    site.host.spoil(|request, reply| {
        if request.target == "/files/f000" {
            *reply = Reply::new(500, "");
        }
    });
    player.pass_time_until(|| batch.progress().is_done());
    assert_says(describe(&handles[0]), ErrorKind::Connection, &["/files/f000", "500"]);
    assert_arrived(&handles[1..3], &all[1..3]);
}

#[test]
fn a_stored_file_outlasts_its_token() {
    let (all, site) = (files(1, 100), Site::new(&files(1, 100)));
    site.play(Kind::Folder).expect(&all);
    site.host.spoil(|_, reply| *reply = Reply::new(403, ""));
    site.play(Kind::Folder).expect(&all);
}

#[test]
fn answers_with_no_bytes_show_that_the_connection_is_there() {
    let (all, site) = (files(40, 100), Site::new(&files(40, 100)));
    site.host.spoil(|_, reply| reply.end = Some((0, End::Hang)));
    let player = site.play(Kind::Folder);
    let (batch, _) = player.ask_for(&all, Priority::High);
    until(|| site.host.hanging() == 16);
    player.clock.advance(Duration::from_secs(1));
    until(|| batch.progress().waits_for_connection);
    site.host.release();
    until(|| !batch.progress().waits_for_connection);
    assert_eq!(batch.progress().bytes_downloaded, 0);
}
