//! The `tracing` subscriber that fills a [`Profile`].

use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use greenroom::BoxError;
use parking_lot::Mutex;
use tracing::field::{Field, Visit};
use tracing::span::{Attributes, Id, Record};
use tracing::{Event, Metadata, Subscriber};

use super::{Profile, Slice, Step, Timeline};

#[derive(Default)]
pub struct Recorder {
    recording: Mutex<Option<Recording>>,
    spans_made: AtomicU64,
}

struct Recording {
    began: Instant,
    profile: Profile,
    by_number: HashMap<u64, usize>,
    threads: HashMap<ThreadId, usize>,
    open: HashMap<u64, OpenSpan>,
}

struct OpenSpan {
    asset: usize,
    step: Step,
    opened: Duration,
    entered: Duration,
}

#[derive(Default)]
struct Fields {
    asset: u64,
    by: Option<u64>,
    path: String,
    file_bytes: u64,
    resident_bytes: u64,
    error: Option<String>,
    feature: Option<String>,
}

impl Recorder {
    /// Once for the process.
    pub fn install() -> Result<Arc<Self>, BoxError> {
        let recorder = Arc::new(Self::default());
        tracing::subscriber::set_global_default(recorder.clone())?;
        Ok(recorder)
    }

    pub fn start(&self, began: Instant) {
        *self.recording.lock() = Some(Recording {
            began,
            profile: Profile::default(),
            by_number: HashMap::new(),
            threads: HashMap::new(),
            open: HashMap::new(),
        });
    }

    pub fn stop(&self) -> Profile {
        self.recording.lock().take().map(|recording| recording.profile).unwrap_or_default()
    }

    fn note(&self, note: impl FnOnce(&mut Recording, Duration)) {
        let now = Instant::now();
        if let Some(recording) = &mut *self.recording.lock() {
            note(recording, now - recording.began);
        }
    }
}

impl Recording {
    /// A worker may begin on an asset before its request has been noted.
    fn asset(&mut self, number: u64, path: String, now: Duration) -> usize {
        *self.by_number.entry(number).or_insert_with(|| {
            let timeline = Timeline { path, requested: now, finished: now, ..Timeline::default() };
            self.profile.assets.push(timeline);
            self.profile.assets.len() - 1
        })
    }

    fn thread(&mut self) -> usize {
        let (thread, names) = (thread::current(), &mut self.profile.threads);
        *self.threads.entry(thread.id()).or_insert_with(|| {
            let workers = names.iter().filter(|name| *name != "main").count();
            names.push(match thread.name() {
                Some("main") => "main".into(),
                _ => format!("worker {}", workers + 1),
            });
            names.len() - 1
        })
    }

    fn event(&mut self, name: &str, fields: Fields, now: Duration) {
        let index = self.asset(fields.asset, fields.path, now);
        let asker = fields.by.and_then(|number| self.by_number.get(&number).copied());
        let asset = &mut self.profile.assets[index];
        match (name, asker) {
            ("finished", _) => {
                (asset.finished, asset.error) = (now, fields.error);
                (asset.file_bytes, asset.resident_bytes) =
                    (fields.file_bytes, fields.resident_bytes);
            }
            ("codec", _) => asset.features.extend(fields.feature),
            ("released", _) => asset.is_released = true,
            ("requested", Some(asker)) => {
                // One that was there before its asker is not there because of it.
                asset.asked_by = asset.asked_by.or(Some(asker).filter(|asker| *asker < index));
                self.profile.assets[asker].needs.push(index);
            }
            _ => {}
        }
    }
}

impl Subscriber for Recorder {
    fn enabled(&self, metadata: &Metadata) -> bool {
        metadata.target() == "greenroom_loader"
    }

    fn new_span(&self, span: &Attributes) -> Id {
        let (id, mut fields) = (self.spans_made.fetch_add(1, Relaxed) + 1, Fields::default());
        span.record(&mut fields);
        if let Some(step) = Step::ALL.into_iter().find(|s| s.name() == span.metadata().name()) {
            self.note(|recording, now| {
                let asset = recording.asset(fields.asset, fields.path, now);
                recording.open.insert(id, OpenSpan { asset, step, opened: now, entered: now });
            });
        }
        Id::from_u64(id)
    }

    fn enter(&self, span: &Id) {
        self.note(|recording, now| {
            recording.open.entry(span.into_u64()).and_modify(|span| span.entered = now);
        });
    }

    fn exit(&self, span: &Id) {
        self.note(|recording, now| {
            if let Some(&OpenSpan { asset, step, entered, .. }) =
                recording.open.get(&span.into_u64())
            {
                let slice = Slice { step, thread: recording.thread(), time: entered..now };
                recording.profile.assets[asset].slices.push(slice);
            }
        });
    }

    /// The loader clones no span.
    fn try_close(&self, span: Id) -> bool {
        self.note(|recording, now| {
            if let Some(OpenSpan { asset, step, opened, .. }) =
                recording.open.remove(&span.into_u64())
            {
                recording.profile.assets[asset].spans.push((step, opened..now));
            }
        });
        true
    }

    fn event(&self, event: &Event) {
        let mut fields = Fields::default();
        event.record(&mut fields);
        self.note(|recording, now| recording.event(event.metadata().name(), fields, now));
    }

    fn record(&self, _: &Id, _: &Record) {}

    fn record_follows_from(&self, _: &Id, _: &Id) {}
}

impl Visit for Fields {
    fn record_u64(&mut self, field: &Field, value: u64) {
        match field.name() {
            "asset" => self.asset = value,
            "by" => self.by = Some(value),
            "file_bytes" => self.file_bytes = value,
            "resident_bytes" => self.resident_bytes = value,
            _ => {}
        }
    }

    fn record_str(&mut self, field: &Field, value: &str) {
        match field.name() {
            "path" => self.path = value.into(),
            "feature" => self.feature = Some(value.into()),
            _ => {}
        }
    }

    fn record_debug(&mut self, field: &Field, value: &dyn fmt::Debug) {
        if field.name() == "error" {
            self.error = Some(format!("{value:?}"));
        }
    }
}
