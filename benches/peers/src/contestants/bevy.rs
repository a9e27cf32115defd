//! Bevy's `AssetServer` with an IO thread for each core, and no search for `.meta` files.

use std::time::Duration;

use anyhow::{Result, bail};
use bevy_app::{App, TaskPoolOptions, TaskPoolPlugin};
use bevy_asset::{AssetApp, AssetMetaCheck, AssetPlugin, AssetServer, Assets, Handle};
use bevy_image::{CompressedImageFormats, Image, ImageLoader};

use super::{Lap, Stopwatch};

/// Updating without a pause would take a core from the decoders.
const FRAME: Duration = Duration::from_millis(2);

pub fn run(watch: &Stopwatch) -> Result<Lap> {
    let mut task_pool_options = TaskPoolOptions::default();
    let cores = std::thread::available_parallelism()?.get();
    (task_pool_options.io.min_threads, task_pool_options.io.max_threads) = (cores, cores);
    let assets = AssetPlugin {
        file_path: watch.root.to_string_lossy().into(),
        meta_check: AssetMetaCheck::Never,
        ..Default::default()
    };
    let mut app = App::new();
    app.add_plugins((TaskPoolPlugin { task_pool_options }, assets))
        .init_asset::<Image>()
        .register_asset_loader(ImageLoader::new(CompressedImageFormats::NONE));

    let server = app.world().resource::<AssetServer>().clone();
    let handles: Vec<Handle<Image>> =
        watch.files.iter().map(|file| server.load(file.name.clone())).collect();
    for (handle, file) in handles.iter().zip(watch.files) {
        while !app.world().resource::<Assets<Image>>().contains(handle) {
            if server.load_state(handle).is_failed() {
                bail!("{}: {:?}", file.name, server.load_state(handle));
            }
            std::thread::sleep(FRAME);
            app.update();
        }
    }
    let images = app.world().resource::<Assets<Image>>();
    watch.stop(|index, visit| {
        images.get(&handles[index]).and_then(|image| image.data.as_deref()).map(visit);
    })
}
