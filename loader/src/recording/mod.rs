//! Writes down all that a loader does, for the tools in `greenroom`. This is no part of the API.

mod timeline;

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread::{self, ThreadId};
use std::time::Duration;

use parking_lot::Mutex;
use web_time::Instant;

use crate::engine::Entry;
use crate::{AssetPath, Loader};
pub use timeline::{Interval, Slice, Step, Timeline, covered, length, merged};

#[derive(Default)]
pub struct Recording {
    /// In the order that they were asked for.
    pub assets: Vec<Timeline>,
    pub threads: Vec<String>,
    /// Every file that the source was found to have.
    pub files: BTreeSet<AssetPath>,
    pub length: Duration,
}

/// A loader's end of it.
#[derive(Default)]
pub(crate) struct Recorder {
    is_on: AtomicBool,
    is_rehearsal: AtomicBool,
    open: Mutex<Option<OpenRecording>>,
}

pub(crate) struct OpenRecording {
    began: Instant,
    recording: Recording,
    by_number: HashMap<u64, usize>,
    main_thread: ThreadId,
    threads: HashMap<ThreadId, usize>,
}

/// It takes the place of any recording that is under way. The calling thread counts as the main one.
pub fn start(loader: &Loader) {
    let recorder = loader.engine().recorder();
    let (recording, by_number, threads) = Default::default();
    let (began, main_thread) = (Instant::now(), thread::current().id());
    *recorder.open.lock() =
        Some(OpenRecording { began, recording, by_number, main_thread, threads });
    recorder.is_on.store(true, Relaxed);
}

/// From now on the game's own types are made and not taken from the cache, so that all they load is seen.
pub fn rehearse(loader: &Loader) {
    loader.engine().recorder().is_rehearsal.store(true, Relaxed);
}

pub fn stop(loader: &Loader) -> Recording {
    let recorder = loader.engine().recorder();
    recorder.is_on.store(false, Relaxed);
    let Some(OpenRecording { began, mut recording, .. }) = recorder.open.lock().take() else {
        return Recording::default();
    };
    for asset in &mut recording.assets {
        asset.is_released = asset.entry.upgrade().is_none_or(|entry| entry.is_removed());
    }
    Recording { length: began.elapsed(), ..recording }
}

impl Recorder {
    pub fn is_on(&self) -> bool {
        self.is_on.load(Relaxed)
    }

    pub fn is_rehearsal(&self) -> bool {
        self.is_rehearsal.load(Relaxed)
    }

    pub fn note(&self, note: impl FnOnce(&mut OpenRecording)) {
        if self.is_on() {
            self.open.lock().as_mut().map(note);
        }
    }
}

impl OpenRecording {
    pub fn time_of(&self, instant: Instant) -> Duration {
        instant.saturating_duration_since(self.began)
    }

    pub fn asset(&mut self, entry: &Arc<Entry>) -> &mut Timeline {
        let index = self.index_of(entry);
        &mut self.recording.assets[index]
    }

    pub fn note_request(&mut self, entry: &Arc<Entry>, by: Option<&Arc<Entry>>) {
        let (asker, index) = (by.map(|asker| self.index_of(asker)), self.index_of(entry));
        let (assets, Some(asker)) = (&mut self.recording.assets, asker) else { return };
        // One that was there before its asker is not there because of it.
        assets[index].asked_by = assets[index].asked_by.or(Some(asker).filter(|it| *it < index));
        assets[asker].needs.push(index);
    }

    pub fn note_file(&mut self, path: &AssetPath) {
        self.recording.files.insert(path.clone());
    }

    /// The index of the calling thread.
    pub fn thread(&mut self) -> usize {
        let (thread, names) = (thread::current().id(), &mut self.recording.threads);
        *self.threads.entry(thread).or_insert_with(|| {
            let workers = names.iter().filter(|name| *name != "main").count();
            let is_main = thread == self.main_thread;
            names.push(if is_main { "main".into() } else { format!("worker {}", workers + 1) });
            names.len() - 1
        })
    }

    /// A worker may begin on an asset before its request has been noted.
    fn index_of(&mut self, entry: &Arc<Entry>) -> usize {
        *self.by_number.entry(entry.number).or_insert_with(|| {
            let now = self.began.elapsed();
            self.recording.assets.push(Timeline {
                path: entry.path().to_string(),
                type_name: entry.request.type_name(),
                requested: now,
                finished: now,
                entry: Arc::downgrade(entry),
                ..Timeline::default()
            });
            self.recording.assets.len() - 1
        })
    }
}
