//! Breaks a small level's load at every point in turn.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use greenroom::loader::{AnySource, AssetPath, Loader, Memory, ReadContext, Source, Stat};
use serde_json::json;

use crate::support::*;

const FILES: [&str; 4] = ["hut.gltf", "square.bin", "wall.png", "wind.wav"];

/// Fails one read, by its number.
struct FailsOnce {
    files: AnySource,
    reads_until_failure: AtomicUsize,
}

impl Source for FailsOnce {
    async fn stat(&self, path: &AssetPath, cx: &ReadContext) -> io::Result<Stat> {
        self.files.stat(path, cx).await
    }

    async fn read(&self, path: &AssetPath, cx: &ReadContext) -> io::Result<Bytes> {
        match self.reads_until_failure.fetch_sub(1, Relaxed) {
            0 => Err(io::Error::other(format!("a scratch on {path}"))),
            _ => self.files.read(path, cx).await,
        }
    }
}

pub fn files() -> Memory {
    let (gltf, buffer) = square(json!({}), Some("wall.png"));
    let files = Memory::new().with("hut.gltf", gltf).with("square.bin", buffer);
    files
        .with("wall.png", png(64, 64, |_, _| [9; 4]))
        .with("wind.wav", wav(8000, 1, 800, |_, _| 0.1))
}

pub fn level(need: &mut Need) -> Recipe<Painter> {
    let (hut, _wind) = (need.load::<Model>("hut.gltf"), need.load::<Sound>("wind.wav"));
    need.build(|got| {
        let hut = got.take(hut);
        Ok(painter(move |canvas| _ = canvas.model(&hut, Mat4::IDENTITY)))
    })
}

fn towards_level(disk: Gated, threads: usize) -> Rig {
    let set_up = |game: Game| game.scene("level", level).loader(|loader| loader.threads(threads));
    Rig::reading(disk, [scene("menu")], set_up).start("menu")
}

#[track_caller]
fn assert_nothing_is_left(loader: &Loader) {
    loader.settle();
    assert_eq!(loader.stats(), Default::default());
}

#[test]
fn any_one_read_may_fail() {
    for failing in 0..FILES.len() {
        let source = FailsOnce { files: files().into(), reads_until_failure: failing.into() };
        let mut rig = towards_level(Gated::new(source), 0);
        rig.load("level");
        let (path, report) = (rig.disk.reads()[failing].clone(), rig.last_report());
        let names_it = |error: &AssetError| {
            error.to_string().contains(&format!("{path}: a scratch on {path}"))
        };
        assert!(!report.failures.is_empty() && report.failures.iter().all(names_it), "{report:?}");

        rig.load("level");
        assert!(rig.last_report().failures.is_empty(), "the next load tries again");
        assert_nothing_is_left(rig.start("menu").loader());
    }
}

/// The level's load after `steps`, in which its files arrive one by one.
fn part_way(steps: usize, threads: usize) -> (Rig, Ticket) {
    let mut rig = towards_level(Gated::new(files()), threads);
    FILES.iter().for_each(|path| rig.disk.close(path));
    let ticket = rig.scenes().load("level");
    for step in 0..steps {
        FILES.get(step / 2).inspect(|path| rig.disk.open(path));
        rig.step();
    }
    (rig, ticket)
}

#[test]
fn a_load_may_be_cancelled_at_any_step() {
    for threads in [0, 2] {
        let cancels = (0..)
            .map(|steps| part_way(steps, threads))
            .take_while(|(rig, _)| rig.scenes().cancel_load());
        let checked = cancels.map(|(mut rig, ticket)| {
            assert_eq!((rig.updated(), answer(&ticket)), ("menu".into(), "cancelled".into()));
            assert_nothing_is_left(rig.loader());
        });
        assert!(checked.count() > 2 * FILES.len() - 2);
    }
}

#[test]
fn the_game_may_quit_at_any_step() {
    for threads in [0, 2] {
        for steps in 0.. {
            let (rig, ticket) = part_way(steps, threads);
            let (loader, is_over) = (rig.loader().clone(), !rig.scenes().is_loading());
            drop(rig);
            assert_ne!(answer(&ticket), "pending");
            assert_nothing_is_left(&loader);
            if is_over {
                break;
            }
        }
    }
}

#[test]
fn the_files_may_arrive_in_any_order() {
    let orders = (0..256).map(|n: usize| [0, 2, 4, 6].map(|shift| n >> shift & 3));
    let orders: Vec<_> = orders.filter(|order| (0..4).all(|file| order.contains(&file))).collect();
    assert_eq!(orders.len(), 24);
    for order in orders {
        let (mut rig, _) = part_way(0, 2);
        for file in order {
            rig.run(0.05);
            assert!(rig.status().progress < 1.0);
            rig.disk.open(FILES[file]);
        }
        rig.finish_load();
        let report = rig.last_report();
        assert!(
            report.failures.is_empty() && report.history.is_sorted_by(|a, b| a.1 <= b.1),
            "{order:?}"
        );
        assert_eq!(rig.disk.reads().len(), FILES.len());
        assert_nothing_is_left(rig.start("menu").loader());
    }
}

#[test]
fn quitting_mid_load_frees_the_loader_itself() {
    let alive = Arc::new(());
    let game =
        Game::new(files()).scene("level", level).loader(|loader| loader.service(alive.clone()));
    let mut game = Harness::new(game).unwrap();
    game.scenes().load("level");
    game.step();
    drop(game);
    assert_eq!(Arc::strong_count(&alive), 1);
}
