//! What real servers and networks do.

use super::*;

type Fault = fn(&Request, &mut Reply);

#[test]
fn odd_but_honest_servers_work_and_what_they_sent_is_there_offline() {
    let quirks: [(&str, Fault); 9] = [
        ("no ranges", |request, reply| reply.ignore_range(request)),
        ("chunks", |_, reply| reply.framing = Framing::Chunks),
        ("no length", |_, reply| reply.framing = Framing::Close),
        ("no ranges and no length", |request, reply| {
            reply.ignore_range(request);
            reply.framing = Framing::Close;
        }),
        ("gzip of the whole", |request, reply| {
            *reply = Reply::new(200, gzip(&request.file)).with("Content-Encoding", "gzip");
            reply.framing = Framing::Chunks;
        }),
        ("ranges of gzip", |request, reply| {
            reply.body = gzip(&reply.body);
            reply.headers.insert("Content-Encoding", "gzip".into());
            let last = reply.body.len() - 1;
            reply
                .headers
                .entry("Content-Range")
                .and_modify(|it| *it = format!("bytes 0-{last}/{}", request.file.len()));
        }),
        ("no ranges from the end", |request, reply| {
            if request.headers.get("range").is_some_and(|range| range.starts_with("bytes=-")) {
                *reply = Reply::new(400, "");
            }
            reply.headers.insert("Accept-Ranges", "bytes".into());
        }),
        ("short ranges", |request, reply| reply.shorten_range(request, 10_000)),
        ("no whole length", |_, reply| {
            reply
                .headers
                .entry("Content-Range")
                .and_modify(|it| it.replace_range(it.find('/').unwrap().., "/*"));
        }),
    ];
    let all = files(120, 3000);
    for (kind, (name, quirk)) in
        KINDS.into_iter().flat_map(|kind| quirks.map(|quirk| (kind, quirk)))
    {
        println!("{kind:?}: {name}");
        let site = Site::new(&all);
        site.host.spoil(quirk);
        site.play(kind).expect(&all);
        site.host.go_offline();
        site.play(kind).expect(&all);
    }
}

#[test]
fn with_no_ranges_a_pack_is_fetched_once_and_an_update_still_does_not_mix() {
    let (mut all, site) = (files(9, 30_000), Site::new(&files(9, 30_000)));
    let running = site.play(Kind::Pack);
    running.expect(&all[..1]);
    let old = all.clone();
    all[5].1.reverse();
    site.publish(&all);
    site.host.spoil(|request, reply| reply.ignore_range(request));
    running.expect(&old[..5]);
    assert_eq!(running.failure("f005").0, ErrorKind::UpdateAvailable);

    let player = Player::new(Remote::pack(site.host.url("game.zip")));
    assert_eq!(site.host.cost_of(|| all.chunks(1).for_each(|one| player.expect(one))).0, 1);
}

#[test]
fn a_refusal_names_the_url_and_the_cause_and_is_not_kept() {
    let refusals: [(Fault, &str, bool); 9] = [
        (|_, reply| *reply = Reply::new(404, "<html>"), "404 Not Found", true),
        (|_, reply| *reply = Reply::new(403, ""), "403 Forbidden", true),
        (|_, reply| *reply = Reply::new(401, ""), "check the token", false),
        (|_, reply| *reply = Reply::new(200, "\n <!doctype HTML><p>Hello"), "an HTML page", true),
        (
            |_, reply| *reply = Reply::new(200, "<p>Hi").with("Content-Type", "text/html"),
            "an HTML page",
            true,
        ),
        (|_, reply| _ = reply.headers.insert("Content-Encoding", "br".into()), "\"br\"", false),
        (
            |it, reply| *reply = Reply::new(302, "").with("Location", &it.target),
            "more than 10 times",
            false,
        ),
        (|_, reply| *reply = Reply::new(206, "abc"), "Content-Range", false),
        (|_, reply| *reply = Reply::new(204, ""), "204", false),
    ];
    let all = files(2, 5000);
    for (kind, (fault, cause, is_missing)) in
        KINDS.into_iter().flat_map(|kind| refusals.map(|it| (kind, it)))
    {
        let site = Site::new(&all);
        site.host.spoil(fault);
        let url = site.host.url(if kind == Kind::Pack { "game.zip" } else { "files/f000" });
        let expected =
            if is_missing && kind == Kind::Folder { ErrorKind::NotFound } else { ErrorKind::Read };
        assert_says(site.play(kind).failure("f000"), expected, &[&url, cause]);
        assert_eq!(site.stored_bytes(), 0, "{cause}");
    }
}

#[test]
fn what_is_no_pack_is_refused_after_its_last_bytes() {
    let site = Site::new(&[]);
    for file in [Vec::new(), noise(1, 5 << 20), zip_of(&files(9, 300_000))[..2 << 20].into()] {
        site.host.put("game.zip", file);
        let failure = || {
            assert_says(
                site.play(Kind::Pack).failure("a"),
                ErrorKind::Read,
                &["/game.zip", "no zip"],
            )
        };
        assert!(site.host.cost_of(failure).1 < 200_000);
    }
}

#[test]
fn retry_after_is_obeyed_and_holds_off_the_timeout_unless_it_is_too_long() {
    let all = files(1, 100);
    let dates = ["Sat, 02 Jan 2021 10:00:00 GMT", "Sat, 02 Jan 2021 10:00:20 GMT"];
    for (kind, status, wait) in [(Kind::Pack, 429, "20"), (Kind::Folder, 503, dates[1])] {
        let site = Site::new(&all);
        site.host.spoil(move |_, reply| {
            *reply = Reply::new(status, "").with("Retry-After", wait).with("Date", dates[0])
        });
        let player = site.play(kind);
        let (batch, handles) = player.ask_for(&all, Priority::High);
        until(|| batch.progress().allowance > Duration::from_secs(20));
        site.host.mend();
        let asked = site.host.requests().len();
        player.clock.advance(Duration::from_secs(19));
        player.pass_time_until(|| site.host.requests().len() > asked);
        assert!(player.clock.now() >= Duration::from_secs(20));
        assert_arrived(&handles, &all);

        let site = Site::new(&all);
        site.host
            .spoil(move |_, reply| *reply = Reply::new(status, "").with("Retry-After", u64::MAX));
        assert_says(
            site.play(kind).failure("f000"),
            ErrorKind::Connection,
            &[&status.to_string(), "come back"],
        );
    }
}

#[test]
fn a_server_that_stays_broken_fails_a_whole_load_in_one_wait() {
    let faults: [(Fault, &str); 3] = [
        (|_, reply| reply.end = Some((0, End::Cut)), "the connection broke"),
        (|_, reply| reply.end = Some((0, End::Hang)), "silent"),
        (|_, reply| *reply = Reply::new(503, ""), "503"),
    ];
    let all = files(300, 10);
    for (kind, (fault, cause)) in KINDS.into_iter().flat_map(|kind| faults.map(|it| (kind, it))) {
        let site = Site::new(&all);
        site.host.spoil(fault);
        let player = site.play(kind);
        let (batch, handles) = player.ask_for(&all, Priority::High);
        player.pass_time_until(|| batch.progress().is_done());
        assert_eq!(batch.progress().failed, 300);
        assert_says(describe(&handles[0]), ErrorKind::Connection, &[&site.host.url(""), cause]);
        assert!(
            site.host.requests().len() < 1500,
            "{kind:?}, {cause}: {}",
            site.host.requests().len()
        );
    }
}

#[test]
fn a_connection_that_falls_silent_is_replaced_and_the_file_resumed() {
    let all = files(1, 300_000);
    for kind in KINDS {
        let site = Site::new(&all);
        site.host.interrupt_after(200_000, End::Hang);
        let player = site.play(kind);
        let (batch, handles) = player.ask_for(&all, Priority::High);
        until(|| batch.progress().bytes_downloaded > 190_000);
        player.pass_time_until(|| batch.progress().is_done());
        assert_arrived(&handles, &all);
        assert!(site.host.bytes_sent() < 310_000);
    }
}

#[test]
fn a_connection_that_is_cut_at_any_step_costs_few_bytes_twice() {
    let all = [files(70, 40), vec![("large".into(), noise(1, 40_000))]].concat();
    for (kind, wanted) in [(Kind::Pack, &all[66..]), (Kind::Folder, &all[69..])] {
        let site = Site::new(&all);
        let run = || {
            let downloads = TempDir::new().unwrap();
            Player::new(site.remote(kind).downloads(Downloads::in_folder(downloads.path())))
                .expect(wanted);
        };
        let (_, whole) = site.host.cost_of(run);
        // Closely wherever heads and headers are, and coarsely within the directory and the large file.
        let is_tried = |at: &usize| {
            at.is_multiple_of(
                if *at < 400 || (whole.saturating_sub(41_000)..whole - 39_900).contains(at) {
                    13
                } else {
                    997
                },
            )
        };
        for at in (0..whole).filter(is_tried).chain([whole - 1]) {
            site.host.interrupt_after(at, End::Cut);
            let (_, bytes) = site.host.cost_of(run);
            assert!(bytes < whole + 5000, "{kind:?}, cut at {at}: {bytes} bytes for {whole}");
            site.host.mend();
        }
    }
}

#[test]
fn a_download_gets_through_a_line_that_cuts_every_connection() {
    let all =
        files(200, 900).into_iter().chain([("large".into(), noise(1, 99_000))]).collect::<Files>();
    for kind in KINDS {
        let site = Site::new(&all);
        site.host.spoil(|_, reply| reply.end = Some((5000, End::Cut)));
        site.play(kind).expect(&all);
    }
}

#[test]
fn a_body_past_the_limit_is_refused_as_soon_as_that_shows() {
    let faults: [Fault; 3] = [
        |request, reply| reply.ignore_range(request),
        |request, reply| {
            reply.ignore_range(request);
            (reply.framing, reply.end) = (Framing::Chunks, Some((150_000, End::Hang)));
        },
        |request, reply| {
            *reply = Reply::new(200, gzip(&request.file)).with("Content-Encoding", "gzip")
        },
    ];
    for (kind, fault) in KINDS.into_iter().flat_map(|kind| faults.map(|fault| (kind, fault))) {
        let site = Site::new(&[("zeros".into(), vec![0; 3 << 20])]);
        site.host.spoil(fault);
        let builder = Loader::builder(site.remote(kind).build().unwrap());
        let loader = builder.limits(|limits| limits.file_bytes = 100_000).build();
        let (_, message) = describe(&loader.load("zeros"));
        assert!(message.contains("over the limit of 100000"), "{message}");
        assert_eq!(site.stored_bytes(), 0);
    }
}

#[test]
fn secrets_reach_their_host_and_no_other_and_no_message() {
    let (all, other) = (files(2, 9000), Site::new(&files(2, 9000)));
    for (kind, path) in [(Kind::Pack, "game.zip"), (Kind::Folder, "files")] {
        let (host, next) = (Host::start(), other.host.url(""));
        host.spoil(move |request, reply| {
            let location = match request.target.strip_prefix("/moved/") {
                Some(rest) => format!("{next}{rest}"),
                None => format!("/moved{}", request.target),
            };
            *reply = Reply::new(307, "").with("Location", location);
        });
        let url = host.url(&format!("{path}?sig=SECRET#SECRET")).replace("//", "//me:SECRET@");
        let remote = if kind == Kind::Pack { Remote::pack(url) } else { Remote::folder(url) };
        let player = Player::new(remote.header("X-Token", "SECRET\n"));
        player.expect(&all[..1]);
        for Request { target, headers, .. } in host.requests() {
            assert!(target.ends_with("?sig=SECRET") && headers["x-token"] == "SECRET", "{target}");
            assert_eq!(headers["authorization"], "Basic bWU6U0VDUkVU");
        }
        other.host.spoil(|_, reply| *reply = Reply::new(401, ""));
        let said = format!("{:?} {:?}", player.failure("f001"), player.remote);
        assert!(said.contains(&host.url(path)) && !said.contains("SECRET"), "{said}");
        other.host.mend();
    }
    for Request { target, headers, .. } in other.host.requests() {
        assert!(
            !format!("{target} {headers:?}").contains("SECRET")
                && !headers.contains_key("authorization")
        );
    }
    let wrong = [
        Remote::pack("example.test/game.zip?sig=SECRET"),
        Remote::pack("ftp://example.test/?SECRET"),
        Remote::pack(other.host.url("")).header("Authorization: SECRET", ""),
        Remote::pack(other.host.url("")).header("Authorization", "SEC\nRET"),
    ];
    wrong.into_iter().for_each(|it| assert!(!it.build().unwrap_err().to_string().contains("SEC")));
}

#[test]
fn a_folder_that_can_not_be_written_is_named() {
    let site = Site::new(&files(1, 100));
    let file = site.downloads.path().join("file");
    std::fs::write(&file, "").unwrap();
    for kind in KINDS {
        let player = Player::new(site.remote(kind).downloads(Downloads::in_folder(&file)));
        let parts = [&site.host.url(""), "can't be kept in", file.to_str().unwrap()];
        assert_says(player.failure("f000"), ErrorKind::Read, &parts);
    }
}

#[test]
fn a_cache_that_answers_every_range_with_the_first_is_an_error() {
    let (site, mut first) = (Site::new(&files(200, 100)), None);
    site.host.spoil(move |_, reply| {
        (reply.status, reply.headers, reply.body) =
            first.get_or_insert((206, reply.headers.clone(), reply.body.clone())).clone();
    });
    assert_says(
        site.play(Kind::Pack).failure("f000"),
        ErrorKind::Read,
        &["/game.zip", "ranges of it are wrong"],
    );
}
