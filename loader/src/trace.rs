//! The spans and events for `tracing` and for a recording. Call none of this under the loader's lock.

use std::sync::Arc;

use web_time::Instant;

use crate::engine::{Engine, Entry, Requester, Task};
use crate::recording::{Slice, Step, Timeline};
use crate::{AssetPath, BoxError, ImageOptions};

const TARGET: &str = "greenroom_loader";

/// One step of an asset. It lasts until this is dropped.
pub(crate) struct Span {
    span: tracing::Span,
    recorded: Option<Box<RecordedSpan>>,
}

struct RecordedSpan {
    engine: Arc<Engine>,
    entry: Arc<Entry>,
    step: Step,
    opened: Instant,
}

macro_rules! stage_spans {
    ($($function:ident $name:literal $step:ident),*) => {$(
        pub(crate) fn $function(task: &Task) -> Span {
            let path = || task.path().as_str();
            let span = tracing::debug_span!(target: TARGET, $name, asset = task.entry.number, path = path());
            Span::new(span, task, Step::$step)
        }
    )*};
}
stage_spans!(weigh "weigh" Weigh, read "read" Read, decode "decode" Decode, upload "upload" Upload);

impl Span {
    fn new(span: tracing::Span, task: &Task, step: Step) -> Self {
        let recorded = task.engine.recorder().is_on().then(|| {
            let (engine, entry) = (task.engine.clone(), task.entry.clone());
            Box::new(RecordedSpan { engine, entry, step, opened: Instant::now() })
        });
        Self { span, recorded }
    }

    /// Counts `work` as this thread's time on the step.
    pub fn in_scope<R>(&self, work: impl FnOnce() -> R) -> R {
        let entered = self.recorded.as_deref().map(|recorded| (recorded, Instant::now()));
        let result = self.span.in_scope(work);
        if let Some((RecordedSpan { engine, entry, step, .. }, entered)) = entered {
            engine.recorder().note(|open| {
                let time = open.time_of(entered)..open.time_of(Instant::now());
                let slice = Slice { step: *step, thread: open.thread(), time };
                open.asset(entry).slices.push(slice);
            });
        }
        result
    }
}

impl Drop for RecordedSpan {
    fn drop(&mut self) {
        self.engine.recorder().note(|open| {
            let time = open.time_of(self.opened)..open.time_of(Instant::now());
            open.asset(&self.entry).spans.push((self.step, time));
        });
    }
}

fn record(task: &Task, change: impl FnOnce(&mut Timeline)) {
    task.engine.recorder().note(|open| change(open.asset(&task.entry)));
}

/// Tells that the source has this file.
pub(crate) fn found(task: &Task, path: &AssetPath) {
    task.engine.recorder().note(|open| open.note_file(path));
}

pub(crate) fn picture(task: &Task, size: (u32, u32), options: ImageOptions) {
    record(task, |asset| (asset.picture, asset.options) = (Some(size), options));
}

pub(crate) fn requested(
    engine: &Engine,
    entry: &Arc<Entry>,
    requester: Requester,
    is_internal: bool,
) {
    let asker = if let Requester::Asset(parent) = requester { Some(&parent.entry) } else { None };
    engine.recorder().note(|open| {
        open.note_request(entry, asker);
        open.asset(entry).is_internal = is_internal;
    });
    let by = asker.map(|asker| asker.number);
    tracing::debug!(name: "requested", target: TARGET, asset = entry.number, path = entry.path().as_str(), by);
}

/// Tells that a file needs one of the optional codecs.
pub(crate) fn codec(task: &Task, feature: Option<&str>) {
    if let Some(feature) = feature {
        record(task, |asset| asset.features.push(feature.into()));
        let (asset, path) = (task.entry.number, task.path().as_str());
        tracing::debug!(name: "codec", target: TARGET, asset, path, feature);
    }
}

/// `result` has the bytes that the asset keeps.
pub(crate) fn finished(task: &Task, result: Result<u64, &BoxError>) {
    // An error's text is the game's code, which may ask for assets.
    let error = result.err().filter(|_| task.engine.recorder().is_on()).map(ToString::to_string);
    task.engine.recorder().note(|open| {
        let now = open.time_of(Instant::now());
        let asset = open.asset(&task.entry);
        (asset.finished, asset.error) = (now, error);
        (asset.file_bytes, asset.resident_bytes) =
            (task.file_size().unwrap_or(0), result.unwrap_or(0));
    });
    tracing::debug!(
        name: "finished",
        target: TARGET,
        asset = task.entry.number,
        path = task.path().as_str(),
        file_bytes = task.file_size(),
        resident_bytes = result.ok(),
        error = result.err().map(tracing::field::display),
    );
}

/// Goes with an asset to the garbage, and tells of it from there.
pub(crate) struct Released(pub u64);

impl Drop for Released {
    fn drop(&mut self) {
        tracing::debug!(name: "released", target: TARGET, asset = self.0);
    }
}
