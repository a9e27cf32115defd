//! Takes a Lua game's screenshots, and ends a headless one that has no scene.

use std::time::{Duration, Instant};

use greenroom::{BoxError, Runtime};

use crate::play::Album;

/// A task of `main.lua` may yet load a scene.
const LONGEST_WITHOUT_SCENE: Duration = Duration::from_secs(3);

pub struct Director {
    headless: bool,
    /// When there last was a scene or a load, or else the first frame.
    last_active: Option<Instant>,
    was_ever_active: bool,
    load: Option<WatchedLoad>,
}

struct WatchedLoad {
    id: u64,
    /// The beginning of its screenshots' names.
    name: String,
    has_loading_shot: bool,
}

impl Director {
    pub fn new(headless: bool) -> Self {
        Self { headless, last_active: None, was_ever_active: false, load: None }
    }

    pub fn frame(&mut self, runtime: &mut Runtime, album: &Album) -> Result<(), BoxError> {
        self.take_screenshots(runtime, album)?;
        let scenes = runtime.scenes();
        if scenes.depth() > 0 || scenes.is_loading() || scenes.is_change_pending() {
            (self.last_active, self.was_ever_active) = (Some(Instant::now()), true);
        }
        if self.headless
            && self.last_active.get_or_insert_with(Instant::now).elapsed() > LONGEST_WITHOUT_SCENE
        {
            runtime.quit();
            if !self.was_ever_active {
                return Err(
                    "main.lua neither loads a scene nor quits; call SceneManager.loadScene".into(),
                );
            }
        }
        Ok(())
    }

    fn take_screenshots(&mut self, runtime: &mut Runtime, album: &Album) -> Result<(), BoxError> {
        let Some(status) = runtime.scenes().load_status() else {
            let ended = self.load.take_if(|_| !runtime.scenes().is_transitioning());
            return ended.map_or(Ok(()), |load| album.take(runtime, &load.name));
        };
        self.load.take_if(|load| load.id != status.id);
        let load = self.load.get_or_insert_with(|| {
            // A script chooses the name, so it must not lead out of the folder.
            let letters =
                status.scene.chars().map(|it| if it.is_alphanumeric() { it } else { '_' });
            let name = format!("{:02}-{}", status.id, String::from_iter(letters.take(40)));
            WatchedLoad { id: status.id, name, has_loading_shot: false }
        });
        if status.eased >= 0.5 && !std::mem::replace(&mut load.has_loading_shot, true) {
            album.take(runtime, &format!("{}-loading", load.name))?;
        }
        Ok(())
    }
}

pub fn finish(runtime: &mut Runtime, album: &Album) -> Result<(), BoxError> {
    // The cache has warned already where it can't be written.
    let _ = runtime.loader().flush_cache();
    album.take(runtime, "last")
}
