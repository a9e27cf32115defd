//! Measuring, fetching ahead and pinning.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use greenroom::loader::{Download, Mesh};
use serde_json::json;

use super::*;

/// Names pictures, and other maps. It awaits each before it asks for the next.
struct Map;

static FULL_SIZE_PICTURES: AtomicUsize = AtomicUsize::new(0);

impl Load for Map {
    type Options = ();

    async fn load(cx: &LoadContext, _: &()) -> Result<Self, BoxError> {
        for name in cx.read().await?.text().split_whitespace() {
            if name.ends_with(".map") {
                cx.load::<Self>(name).await?;
            } else if cx.load::<Image>(name).await?.width() == 99 {
                FULL_SIZE_PICTURES.fetch_add(1, Relaxed);
            }
        }
        Ok(Self)
    }
}

/// The first four may name others.
fn level() -> Files {
    let picture = |seed| {
        let bytes = noise(seed, 99 * 99);
        png(99, 99, |x, y| [bytes[(y * 99 + x) as usize], 0, 0, 255])
    };
    let (gltf, buffer) = square(json!({}), Some("skin.png"));
    let obj = "mtllib rock.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nusemtl used\nf 1 2 3";
    let files = [
        (
            "level.toml",
            r#"assets = ["square.gltf", "rock.obj", "skin.png", "hum.wav", "raw.dat"]"#.into(),
        ),
        ("square.gltf", gltf.into_bytes()),
        ("rock.obj", obj.into()),
        ("rock.mtl", "newmtl used\nmap_Kd rock.png\nnewmtl other\nmap_Kd unused.png".into()),
        ("square.bin", buffer),
        ("skin.png", picture(1)),
        ("rock.png", picture(2)),
        ("hum.wav", wav(8000, 1, 8000, |_, _| 0.1)),
        ("raw.dat", noise(3, 2 << 20)),
        ("unused.png", picture(4)),
        ("world.map", "tiles.map skin.png".into()),
        ("tiles.map", "rock.png".into()),
    ];
    files.map(|(name, bytes)| (name.to_owned(), bytes)).into()
}

fn size_of(files: &[(String, Vec<u8>)]) -> u64 {
    files.iter().map(|(_, bytes)| bytes.len() as u64).sum()
}

fn measured<T: Load>(player: &Player, path: &str) -> Download {
    let mut download = player.loader.download();
    download.add::<T>(path);
    until(|| download.bytes_left().is_some());
    download
}

#[track_caller]
fn finish(download: &Download) {
    until(|| download.batch().progress().is_done());
    assert!(download.batch().failures().is_empty(), "{:?}", download.batch().failures());
}

#[test]
fn a_level_is_measured_and_fetched_to_any_depth_with_nothing_decoded_and_then_loads_offline() {
    let all = level();
    for kind in KINDS {
        let site = Site::new(&all);
        let player = site.play(kind);
        player.loader.set_memory_budget(Some(0));
        let mut download = measured::<Manifest>(&player, "level.toml");
        assert_eq!(
            (download.bytes_left(), download.is_lower_bound()),
            (Some(size_of(&all[4..9])), false)
        );
        assert!(site.stored_bytes() < 10_000);

        download.start();
        finish(&download);
        let progress = download.batch().progress();
        assert_eq!(
            (download.bytes_left(), progress.bytes_downloaded),
            (Some(0), size_of(&all[4..9]))
        );
        assert!(player.loader.stats().bytes_resident < 1000);
        assert_eq!(measured::<Manifest>(&player, "level.toml").bytes_left(), Some(0));
        drop(download);
        player.loader.settle();
        assert_eq!(player.loader.stats().assets, 0);

        site.host.go_offline();
        let player = site.play(kind);
        let batch = player.loader.batch(Priority::High);
        let level = batch.load::<Manifest>("level.toml").wait().unwrap();
        assert_eq!((level.all::<Mesh>().len(), batch.failures().len()), (2, 0));
    }
}

#[test]
fn a_type_of_the_games_own_is_followed_with_placeholders_and_nothing_of_that_is_shared() {
    let (all, site) = (level(), Site::new(&level()));
    let player = site.play(Kind::Pack);
    let mut download = measured::<Map>(&player, "world.map");
    assert_eq!(download.bytes_left(), Some(size_of(&all[5..7])));
    download.start();
    finish(&download);
    assert_eq!(FULL_SIZE_PICTURES.load(Relaxed), 0);
    site.host.go_offline();
    player.loader.load::<Map>("world.map").wait().unwrap();
    assert_eq!(FULL_SIZE_PICTURES.load(Relaxed), 2);
}

#[test]
fn a_size_is_a_lower_bound_where_a_file_is_missing_or_too_large_to_look_into() {
    let all = [("big.map".into(), vec![b' '; 2 << 20]), ("lost.map".into(), b"none.png".into())];
    let site = Site::new(&all);
    let player = site.play(Kind::Pack);
    let (big, mut lost) =
        (measured::<Map>(&player, "big.map"), measured::<Map>(&player, "lost.map"));
    assert_eq!(
        (big.bytes_left(), big.is_lower_bound(), lost.is_lower_bound()),
        (Some(2 << 20), true, true)
    );
    assert!(site.stored_bytes() < 10_000);
    lost.start();
    until(|| lost.batch().progress().is_done());
    assert!(
        lost.batch()
            .failures()
            .iter()
            .any(|it| (it.path(), it.kind()) == ("none.png", ErrorKind::NotFound))
    );
}

#[test]
fn a_pin_outlasts_the_cap_the_run_and_an_update_until_its_last_name_is_dropped() {
    let mut all = files(12, 10_000);
    for kind in KINDS {
        let site = Site::new(&all);
        let play = || {
            Player::new(
                site.remote(kind)
                    .downloads(Downloads::in_folder(site.downloads.path()).max_bytes(0)),
            )
        };
        let player = play();
        for (name, paths) in [("one", ["f000", "f001"]), ("two", ["f001", "f002"])] {
            let mut download = player.loader.download();
            paths.iter().for_each(|path| download.add::<Bytes>(path));
            download.pin(name);
            finish(&download);
        }
        all[0].1.reverse();
        site.publish(&all);
        play().expect(&all);

        site.host.go_offline();
        let player = play();
        player.expect(&all[..3]);
        let before = site.stored_bytes();
        assert!(before < 36_000, "{before}");
        player.remote.unpin("one");
        until(|| site.stored_bytes() < before - 9000);
        let player = play();
        player.expect(&all[1..3]);
        assert_eq!(player.failure_in_time("f000").0, ErrorKind::Connection);
    }
}

/// Its file is a manifest or a model, and it also has a picture.
struct Composed;

impl Load for Composed {
    type Options = ();

    async fn load(cx: &LoadContext, _: &()) -> Result<Self, BoxError> {
        match cx.path().has_extension(&["toml"]) {
            true => _ = Manifest::load(cx, &()).await?.get::<Image>("skin.png")?,
            false => _ = Mesh::<Image>::load(cx, &()).await?,
        }
        cx.load::<Image>("unused.png").await?;
        Ok(Self)
    }
}

#[test]
fn a_type_that_is_built_on_a_model_or_a_manifest_is_followed_too() {
    let all = level();
    let (site, unused) = (Site::new(&all), size_of(&all[9..10]));
    let player = site.play(Kind::Pack);
    assert_eq!(
        measured::<Composed>(&player, "square.gltf").bytes_left(),
        Some(size_of(&all[4..6]) + unused)
    );
    let mut download = measured::<Composed>(&player, "level.toml");
    download.start();
    finish(&download);
    assert!(site.stored_bytes() as u64 > size_of(&all[..10]));
}

#[test]
fn a_path_that_leaves_the_root_is_asked_of_no_server() {
    let site = Site::new(&[]);
    let player = site.play(Kind::Folder);
    let mut download = measured::<Manifest>(&player, "../level.toml");
    download.start();
    until(|| download.batch().progress().is_done());
    assert_eq!(
        (download.batch().failures()[0].kind(), site.host.connections()),
        (ErrorKind::BadPath, 0)
    );
}
