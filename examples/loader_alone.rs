//! The loader under another engine, polled from its frame loop. `greenroom-loader` is all it needs.

use std::time::Duration;

use greenroom_loader::{BoxError, Image, LoadState, Loader, Mesh, Priority, Sound};

fn main() -> Result<(), BoxError> {
    let loader = Loader::new("assets");
    let level = loader.batch(Priority::High).named("the peak");
    let sky = level.load::<Image>("peak/sky.png");
    level.load::<Mesh>("peak/island.glb");
    level.load::<Sound>("peak/ambience.wav");

    while !level.progress().is_done() {
        loader.pump(Duration::from_millis(1));
        println!("{:3.0}%", level.progress().fraction * 100.0);
        std::thread::sleep(Duration::from_millis(16));
    }
    if let LoadState::Ready(sky) = sky.get() {
        println!("The sky is {} x {}.", sky.width(), sky.height());
    }
    level.failures().pop().map_or(Ok(()), |error| Err(error.into()))
}
