//! Tells the loader which files have been saved.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Arc, Weak};
use std::thread;
use std::time::{Duration, Instant};

use notify::event::ModifyKind;
use notify::{Config, Event, EventKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};

use crate::engine::Engine;
use crate::{AssetPath, BoxError};

/// A save is many writes, or a write and a rename. A file counts as saved after this long without one.
const QUIET: Duration = Duration::from_millis(50);

/// Dropping it ends the watch, and with that its thread.
pub(crate) struct Watch {
    _watcher: RecommendedWatcher,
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
        let mut watcher = RecommendedWatcher::new(sender, config)?;
        let mut roots = Vec::new();
        for folder in engine.config().source.folders() {
            let mut watch = || -> Result<PathBuf, BoxError> {
                let root = folder.join(".").canonicalize()?;
                watcher.watch(&root, RecursiveMode::Recursive)?;
                Ok(root)
            };
            match watch() {
                Ok(root) => roots.push(root),
                Err(error) => log::warn!("{} is not watched: {error}", folder.display()),
            }
        }
        if roots.is_empty() {
            return Err("the source has no folder to watch".into());
        }
        let engine = Arc::downgrade(engine);
        let builder = thread::Builder::new().name("greenroom-watch".into());
        builder.spawn(move || relay(&events, &roots, &engine))?;
        Ok(Self { _watcher: watcher })
    }
}

fn relay(events: &Receiver<notify::Result<Event>>, roots: &[PathBuf], engine: &Weak<Engine>) {
    let mut last_touched = HashMap::<String, Instant>::new();
    let mut next_look = Instant::now();
    loop {
        let patience = if last_touched.is_empty() { Duration::MAX } else { QUIET / 4 };
        match events.recv_timeout(patience) {
            Ok(Ok(event)) if event.need_rescan() => {
                last_touched.insert(String::new(), Instant::now());
            }
            Ok(Ok(event)) => {
                let within = |path| roots.iter().filter_map(move |root| relative(path, root));
                // Some systems call a folder modified with each file in it, which would reload all.
                let is_edit = matches!(event.kind, EventKind::Modify(kind) if !matches!(kind, ModifyKind::Name(_)));
                let paths = event.paths.iter().filter(|path| !(is_edit && path.is_dir()));
                let paths = paths.map(PathBuf::as_path).flat_map(within);
                last_touched.extend(paths.map(|path| (path, Instant::now())));
            }
            Ok(Err(error)) => log::warn!("hot reload may have missed a change: {error}"),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return,
        }
        if Instant::now() < next_look {
            continue;
        }
        next_look = Instant::now() + QUIET / 4;
        let saved: Vec<_> = last_touched.extract_if(|_, time| time.elapsed() >= QUIET).collect();
        if let Some(engine) = engine.upgrade().filter(|_| !saved.is_empty()) {
            engine.reload(saved.iter().map(|(path, _)| AssetPath::label(path)).collect());
        }
    }
}

fn relative(path: &Path, root: &Path) -> Option<String> {
    Some(path.strip_prefix(root).ok()?.to_str()?.replace('\\', "/"))
}
