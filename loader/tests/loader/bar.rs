//! The bar against the clock, for levels that name their own assets. The disk does 1 MB/s.

use std::time::Duration;

use greenroom_loader::testing::SteppedClock;
use greenroom_loader::*;
use serde_json::json;

use crate::samples::*;
use crate::support::*;

/// The largest gap between the bar and the share of time gone.
fn gap(files: &Memory, cache: Option<Cache>, list: impl FnOnce(&Batch)) -> f32 {
    let (clock, disk) = (SteppedClock::new(), Throttle::new(Some(1.0)));
    let builder = Loader::builder(Throttled::new(files.clone(), disk)).threads(0);
    let loader = cache.into_iter().fold(builder, LoaderBuilder::cache).clock(clock.clone()).build();
    let (batch, mut bar) = (loader.batch(Priority::High), Vec::new());
    list(&batch);
    while bar.last() != Some(&1.0) {
        loader.settle();
        bar.push(batch.progress().fraction);
        clock.advance(Duration::from_millis(5));
    }
    assert!(batch.failures().is_empty() && bar.is_sorted());
    loader.flush_cache().unwrap();
    let time_gone = |step: usize| step as f32 / (bar.len() - 1) as f32;
    bar.iter().enumerate().map(|(step, shown)| (shown - time_gone(step)).abs()).fold(0.0, f32::max)
}

/// Adds a `List` of about `size` bytes.
fn add(files: &Memory, path: &str, size: usize, names: &[String]) -> String {
    files.insert(path, names.join(" ") + &" ".repeat(size));
    path.into()
}

fn leaves(files: &Memory, count: usize, size: usize) -> Vec<String> {
    (0..count).map(|n| add(files, &format!("leaf{n}"), size / 2 + size * n / count, &[])).collect()
}

#[test]
fn a_level_that_names_its_files_leaves_room_for_them() {
    for leaf_size in [20_000, 200_000] {
        let files = Memory::new();
        add(&files, "level", 80_000, &leaves(&files, 40, leaf_size));
        let gap = gap(&files, None, |batch| drop(batch.load::<List>("level")));
        assert!(gap <= 0.1, "{gap} with leaves of {leaf_size}");
    }
}

#[test]
fn so_does_a_tileset_between_them() {
    for leaf_size in [25_000, 200_000] {
        let files = Memory::new();
        let tileset = add(&files, "tileset", 80_000, &leaves(&files, 40, leaf_size));
        add(&files, "level", 80_000, &[tileset]);
        let gap = gap(&files, None, |batch| drop(batch.load::<List>("level")));
        assert!(gap <= 0.1, "{gap} with leaves of {leaf_size}");
    }
}

#[test]
fn a_flat_list_of_a_custom_type_leaves_no_room() {
    for (count, size) in [(20, 30_000), (20, 300_000), (200, 10_000)] {
        let files = Memory::new();
        let paths = leaves(&files, count, size);
        let gap = gap(&files, None, |batch| paths.iter().for_each(|p| drop(batch.load::<List>(p))));
        assert!(gap <= 0.05, "{gap} for {count} of {size}");
    }
}

/// A model of `size` bytes, with ten pictures in files of their own.
fn add_model(files: &Memory, name: &str, size: usize) {
    let mut model = square();
    let primitive = model["meshes"][0]["primitives"][0].take();
    let each = |item: &dyn Fn(usize) -> serde_json::Value| json!(Vec::from_iter((0..10).map(item)));
    model["meshes"][0]["primitives"] =
        each(&|n| json!({"attributes": primitive["attributes"], "indices": 1, "material": n}));
    model["materials"] = each(&|n| json!({"emissiveTexture": {"index": n}}));
    model["textures"] = each(&|n| json!({"source": n}));
    model["images"] = each(&|n| json!({"uri": format!("{name}{n}.png")}));
    let padded = |start: Vec<u8>, size: usize| [start, vec![0; size]].concat();
    files.insert(name, glb_with(&model, &padded(square_buffer(), size)));
    for n in 0..10 {
        files.insert(format!("{name}{n}.png"), padded(png(8, 8, [0; 4]), 30_000));
    }
}

#[test]
fn models_count_their_pictures_from_the_start() {
    for model_size in [0, 30_000, 300_000] {
        let (files, names) = (Memory::new(), ["a", "b", "c", "d", "e", "f", "g", "h"]);
        names.iter().for_each(|name| add_model(&files, name, model_size));
        let gap = gap(&files, None, |batch| names.iter().for_each(|n| drop(batch.load::<Mesh>(n))));
        assert!(gap <= 0.1, "{gap} with models of {model_size}");
    }
}

/// Awaits each of its files before it asks for the next. It may announce their sum first.
struct OneByOne;

impl Load for OneByOne {
    type Options = Option<u64>;

    async fn load(cx: &LoadContext, announced: &Option<u64>) -> Result<Self, BoxError> {
        announced.iter().for_each(|bytes| cx.announce(*bytes));
        for name in cx.read().await?.text().split_whitespace() {
            cx.load::<Bytes>(name).await?;
        }
        Ok(Self)
    }
}

#[test]
fn what_cannot_be_guessed_can_be_announced_and_is_remembered_by_the_cache() {
    let (files, folder) = (Memory::new(), tempfile::tempdir().unwrap());
    add(&files, "level", 10_000, &leaves(&files, 40, 100_000));
    let run = |announced, cache| {
        gap(&files, cache, |batch| drop(batch.load_with::<OneByOne>("level", announced)))
    };
    let cache = || Some(Cache::in_folder(folder.path()));
    let [first, second, announced] =
        [run(None, cache()), run(None, cache()), run(Some(4_000_000), None)];
    assert!(first > 0.1 && second < 0.05 && announced < 0.05, "{first}, {second}, {announced}");
}
