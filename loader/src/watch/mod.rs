//! Tells the loader which files have been saved.

mod roots;

use std::collections::HashMap;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Arc, Weak};
use std::thread;
use std::time::{Duration, Instant};

use notify::event::ModifyKind;
use notify::{Config, Event, EventKind, EventKindMask, RecommendedWatcher, Watcher};
use parking_lot::Mutex;

use crate::engine::Engine;
use crate::{AssetPath, BoxError};
use roots::Roots;

/// A save is many writes, or a write and a rename. A file counts as saved after this long without one.
///
/// Of notify's debouncers, the full one passes on a write while later ones are still coming, and the
/// mini one drops the kind of event, which tells a renamed folder from a touched one.
const QUIET: Duration = Duration::from_millis(50);
/// How often it looks whether a root folder has been replaced.
const ROOT_INTERVAL: Duration = Duration::from_millis(200);

/// Dropping it ends the watch, and with that its thread.
pub(crate) struct Watch {
    _roots: Arc<Mutex<Roots>>,
}

impl Watch {
    /// A game runs without its watch, so trouble is only logged.
    pub fn start(engine: &Arc<Engine>) -> Option<Self> {
        Self::try_start(engine).inspect_err(|error| log::warn!("hot reload is off: {error}")).ok()
    }

    fn try_start(engine: &Arc<Engine>) -> Result<Self, BoxError> {
        let (sender, events) = mpsc::channel();
        // By default, opening a file is an event too, and each reload would cause the next.
        let config = Config::default().with_event_kinds(EventKindMask::CORE);
        let mut roots = Roots::new(RecommendedWatcher::new(sender, config)?);
        let folders = engine.variant().source.folders();
        if folders.is_empty() {
            log::warn!("hot reload is off: the source has no folder to watch");
        }
        roots.follow(folders);
        let roots = Arc::new(Mutex::new(roots));
        let shared = Arc::downgrade(&roots);
        engine.on_switch(move |source| {
            _ = shared.upgrade().map(|it| it.lock().expect(source.folders()))
        });
        let (engine, shared) = (Arc::downgrade(engine), Arc::downgrade(&roots));
        let builder = thread::Builder::new().name("greenroom-watch".into());
        builder.spawn(move || relay(&events, &shared, &engine))?;
        Ok(Self { _roots: roots })
    }
}

fn relay(
    events: &Receiver<notify::Result<Event>>,
    roots: &Weak<Mutex<Roots>>,
    engine: &Weak<Engine>,
) -> Option<()> {
    let mut last_touched = HashMap::<String, Instant>::new();
    let (mut next_look, mut next_root_check) = (Instant::now(), Instant::now());
    loop {
        let patience = if last_touched.is_empty() { ROOT_INTERVAL } else { QUIET / 4 };
        let mut touched = match events.recv_timeout(patience) {
            Ok(Ok(event)) => paths_of(&event, &roots.upgrade()?.lock()),
            Ok(Err(error)) => {
                log::warn!("hot reload may have missed a change: {error}");
                Vec::new()
            }
            Err(RecvTimeoutError::Timeout) => Vec::new(),
            Err(RecvTimeoutError::Disconnected) => return None,
        };
        let now = Instant::now();
        if now >= next_root_check {
            next_root_check = now + ROOT_INTERVAL;
            let folders = engine.upgrade()?.variant().source.folders();
            touched.extend(roots.upgrade()?.lock().follow(folders).then(String::new));
        }
        last_touched.extend(touched.into_iter().map(|path| (path, now)));
        if now < next_look {
            continue;
        }
        next_look = now + QUIET / 4;
        let saved = last_touched.extract_if(|_, time| time.elapsed() >= QUIET);
        let saved = Vec::from_iter(saved.map(|(path, _)| AssetPath::label(&path)));
        if !saved.is_empty() {
            engine.upgrade()?.reload(saved);
        }
    }
}

/// From the root, which is the empty string.
fn paths_of(event: &Event, roots: &Roots) -> Vec<String> {
    if event.need_rescan() {
        return vec![String::new()];
    }
    // Some systems call a folder modified with each file in it, which would reload all.
    let is_edit =
        matches!(event.kind, EventKind::Modify(kind) if !matches!(kind, ModifyKind::Name(_)));
    let paths = event.paths.iter().filter(|path| !(is_edit && path.is_dir()));
    paths.flat_map(|path| roots.relative(path)).collect()
}
