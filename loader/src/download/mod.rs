//! Measuring, fetching and pinning the files of assets that are not wanted in memory yet.

mod dry_run;

use std::sync::Arc;

pub(crate) use dry_run::DryRun;
use dry_run::{Purpose, Survey};

use crate::engine::{Engine, Request};
use crate::{Batch, Handle, Load, Priority};

/// The files of some assets, and of all that they name, as far as those are on a server. It first finds
/// out how much is missing, and fetches that once it is [started](Self::start). Made by
/// [`Loader::download`](crate::Loader::download).
///
/// It decodes no picture, sound or model. An asset type of your own is run to learn what it names, with
/// placeholders for those, unless its cost says that it has [no dependencies](crate::Cost::with_dependencies).
///
/// No method blocks. Dropping it stops it, and keeps what has arrived.
pub struct Download {
    engine: Arc<Engine>,
    assets: Vec<Arc<dyn Request>>,
    batch: Batch,
    survey: Arc<Survey>,
}

impl Download {
    pub(crate) fn new(engine: Arc<Engine>) -> Self {
        let batch = Batch::new(engine.clone(), Priority::Normal).named("a download");
        Self { engine, assets: Vec::new(), batch, survey: Survey::new(Purpose::Measure) }
    }

    /// Adds an asset.
    #[track_caller]
    pub fn add<T: Load>(&mut self, path: impl AsRef<str>) {
        let parked = Batch::new(self.engine.clone(), Priority::Parked).named("a download");
        let asset = parked.load::<T>(path);
        self.include(&asset);
    }

    /// Adds an asset that was asked for elsewhere, as in a [parked](Priority::Parked) batch, with its
    /// options. One from another loader is ignored.
    pub fn include<T>(&mut self, handle: &Handle<T>) {
        if let Some(entry) = handle.entry_in(&self.engine) {
            self.batch.request_untyped(self.survey.dry_run(entry.request.clone()));
            self.assets.push(entry.request.clone());
        }
    }

    /// The bytes that are still to be downloaded, or `None` while it is measuring. Once it has started,
    /// these are of the files that it has come to so far.
    ///
    /// Measuring downloads the files of up to 1 MiB that may name others, such as manifests, but no GLB.
    pub fn bytes_left(&self) -> Option<u64> {
        let progress = self.batch.progress();
        match self.survey.is_measuring() {
            true => progress.is_done().then(|| self.survey.missing_bytes()),
            false => Some(progress.bytes_to_download),
        }
    }

    /// Whether there may be more than [`bytes_left`](Self::bytes_left), because a file that may name
    /// others has failed or is yet to be read.
    pub fn is_lower_bound(&self) -> bool {
        let progress = self.batch.progress();
        self.survey.has_skipped() || progress.failed > 0 || !progress.is_done()
    }

    /// Fetches what is missing, at [`Priority::Background`]. Calling it again retries what has failed.
    pub fn start(&mut self) {
        self.begin(Purpose::Fetch { pin: None });
    }

    /// Like [`start`](Self::start), and none of the files is ever deleted to make room, until
    /// `Remote::unpin` is called with this `name`. A pin lasts beyond this run, and through updates.
    pub fn pin(&mut self, name: impl Into<String>) {
        self.begin(Purpose::Fetch { pin: Some(name.into()) });
    }

    /// The progress, failures and priority of the measuring, and from the start on of the fetching.
    pub fn batch(&self) -> &Batch {
        &self.batch
    }

    fn begin(&mut self, purpose: Purpose) {
        self.engine.discard(std::mem::replace(&mut self.survey, Survey::new(purpose)));
        self.batch = Batch::new(self.engine.clone(), Priority::Parked).named("a download");
        for asset in &self.assets {
            self.batch.request_untyped(self.survey.dry_run(asset.clone()));
        }
        self.batch.set_priority(Priority::Background);
    }
}

impl Drop for Download {
    /// The survey may have thousands of handles.
    fn drop(&mut self) {
        self.engine.discard(std::mem::replace(&mut self.survey, Survey::new(Purpose::Measure)));
    }
}
