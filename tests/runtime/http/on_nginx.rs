//! The same against a real server.

use super::nginx::Nginx;
use super::*;

const NAMES: [&str; 7] =
    ["plain", "with space", "a#b?c", "100%25 + more", "папка/洞窟.txt", "a&b=c;d'e[1]", "e\u{301}"];

/// The files under `files/`, and in `game.zip`, each with its gzip beside it. All are an hour old.
fn publish(root: &Path, files: &[(String, Vec<u8>)]) {
    let loose = files.iter().map(|(name, bytes)| (format!("files/{name}"), bytes.clone()));
    for (name, bytes) in loose.chain([("game.zip".into(), zip_of(files))]) {
        std::fs::create_dir_all(root.join(&name).parent().unwrap()).unwrap();
        for (name, bytes) in [(format!("{name}.gz"), gzip(&bytes)), (name, bytes)] {
            let mut file = std::fs::File::create(root.join(name)).unwrap();
            file.write_all(&bytes).unwrap();
            file.set_modified(std::time::SystemTime::now() - Duration::from_secs(3600)).unwrap();
        }
    }
}

fn remote(nginx: &Nginx, kind: Kind, downloads: &TempDir) -> RemoteBuilder {
    let remote = match kind {
        Kind::Pack => Remote::pack(nginx.url("game.zip")),
        Kind::Folder => Remote::folder(nginx.url("files/")),
    };
    remote.downloads(Downloads::in_folder(downloads.path()))
}

#[test]
fn any_name_loads_from_any_set_up_and_again_once_the_server_has_gone() {
    let root = TempDir::new().unwrap();
    let all =
        Files::from_iter((0..).zip(NAMES).map(|(seed, name)| (name.into(), noise(seed, 30_000))));
    publish(root.path(), &all);
    let set_ups = [
        "",
        "gzip on; gzip_types *; gzip_min_length 1;",
        "gzip_static always;",
        "max_ranges 0;",
        "etag off;",
        "keepalive_requests 1;",
        // A filter takes away the length, the ranges and the validators.
        "sub_filter 'no such text' ''; sub_filter_types *; chunked_transfer_encoding off;",
        "location / { return 302 /real$request_uri; } location /real/ { rewrite ^/real(.*) $1 break; }",
        "if ($http_authorization != 'Bearer token') { return 401; }",
    ];
    for (kind, set_up) in KINDS.into_iter().flat_map(|kind| set_ups.map(|it| (kind, it))) {
        println!("{kind:?}: {set_up}");
        // While that file is there, nginx hangs up without a word.
        let switch = root.path().join("offline");
        let set_up = &format!("if (-f {switch:?}) {{ return 444; }} {set_up}");
        let (nginx, downloads) = (Nginx::start(root.path(), "", set_up), TempDir::new().unwrap());
        let [first, later] = [(); 2]
            .map(|()| remote(&nginx, kind, &downloads).header("Authorization", "Bearer token"));
        Player::new(first).expect(&all);
        std::fs::write(&switch, "").unwrap();
        Player::new(later).expect(&all);
        std::fs::remove_file(&switch).unwrap();
    }
}

#[test]
fn a_level_and_a_patch_fetch_their_own_bytes_over_few_requests_and_connections() {
    let (root, downloads, mut all) =
        (TempDir::new().unwrap(), TempDir::new().unwrap(), files(1000, 4000));
    publish(root.path(), &all);
    let nginx = Nginx::start(root.path(), "", "");
    let cost = |files: &[_]| {
        Player::new(remote(&nginx, Kind::Pack, &downloads)).expect(files);
        let log = nginx.take_log();
        assert!(log.iter().all(|it| it.status == 206 && it.request.starts_with("GET /game.zip")));
        let connections =
            std::collections::HashSet::<_>::from_iter(log.iter().map(|it| it.connection));
        assert!(log.len() < 100 && connections.len() <= 16, "{log:?}");
        log.iter().map(|it| it.body_bytes as usize).sum::<usize>()
    };
    let directory = zip_of(&all).len() - 1000 * 4034;
    assert!(cost(&all[300..400]) < 100 * 4034 * 9 / 8 + directory + 2100);
    assert!(cost(&all) < 900 * 4034 * 9 / 8);
    assert_eq!(cost(&all), 4096);
    all[7].1.push(1);
    std::fs::write(root.path().join("game.zip"), zip_of(&all)).unwrap();
    assert!(cost(&all) < 4035 + directory + 2100);
}

#[test]
fn a_pack_that_is_replaced_within_its_second_and_size_is_still_found_to_be_new() {
    let (root, downloads, mut all) =
        (TempDir::new().unwrap(), TempDir::new().unwrap(), files(200, 50));
    let (nginx, pack) = (Nginx::start(root.path(), "", ""), root.path().join("game.zip"));
    // nginx's ETag is the time and the size. A time in the future is never settled.
    let time = std::time::SystemTime::now() + Duration::from_secs(3600);
    for _ in 0..2 {
        all[0].1.reverse();
        std::fs::write(&pack, zip_of(&all)).unwrap();
        std::fs::File::open(&pack).unwrap().set_modified(time).unwrap();
        Player::new(remote(&nginx, Kind::Pack, &downloads)).expect(&all);
    }
}

#[test]
fn its_refusals_are_named() {
    let (root, downloads) = (TempDir::new().unwrap(), TempDir::new().unwrap());
    std::fs::write(root.path().join("index.html"), "<!doctype html>".repeat(999)).unwrap();
    let set_ups = [
        ("", "404 Not Found"),
        ("deny all;", "403 Forbidden"),
        ("location / { try_files $uri /index.html; }", "an HTML page"),
        ("add_header Retry-After 600 always; return 503;", "come back in 600 s"),
    ];
    for (kind, (set_up, cause)) in KINDS.into_iter().flat_map(|kind| set_ups.map(|it| (kind, it))) {
        let nginx = Nginx::start(root.path(), "", set_up);
        let (_, message) = Player::new(remote(&nginx, kind, &downloads)).failure("a.png");
        assert!(message.contains(&nginx.url("")) && message.contains(cause), "{message}");
    }
}
