//! Goes through an asset and all that it names for the files' sake, and decodes no picture, sound or model.
//!
//! Only a type's own code knows what its file names. So that code runs, and each dependency that it asks for is
//! a dry run too, which gives its placeholder where it has one.

use std::any::{Any, type_name};
use std::hash::BuildHasher;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Weak};
use std::time::Duration;

use foldhash::HashSet;
use futures::future::BoxFuture;
use parking_lot::Mutex;

use crate::engine::{Loaded, Request, Value};
use crate::{AssetPath, BoxError, Cost, FileInfo, LoadContext, Services, Stage, io};

/// Measuring downloads a file of up to this size, where it may name others.
const LARGEST_FOLLOWED: u64 = 1 << 20;
const NOT_FOLLOWED: &str = "it is too large to be downloaded for measuring";

pub(super) enum Purpose {
    Measure,
    Fetch { pin: Option<String> },
}

/// What the dry runs of one [`Download`](super::Download) share.
pub(crate) struct Survey {
    purpose: Purpose,
    counted: Mutex<HashSet<AssetPath>>,
    missing_bytes: AtomicU64,
    has_skipped: AtomicBool,
    /// The handles of all dependencies, which go on whatever becomes of the code that asked.
    handles: Mutex<Vec<Box<dyn Any + Send>>>,
}

/// The dry run of another request.
pub(crate) struct DryRun {
    real: Arc<dyn Request>,
    survey: Weak<Survey>,
    is_measuring: bool,
    /// Whether asset code may await it. If not, its value is `()`, whatever its handle's type.
    has_value: bool,
}

impl Survey {
    pub(super) fn new(purpose: Purpose) -> Arc<Self> {
        Arc::new(Self {
            purpose,
            counted: Mutex::default(),
            missing_bytes: 0.into(),
            has_skipped: false.into(),
            handles: Mutex::default(),
        })
    }

    pub(super) fn is_measuring(&self) -> bool {
        matches!(self.purpose, Purpose::Measure)
    }

    pub(super) fn missing_bytes(&self) -> u64 {
        self.missing_bytes.load(Relaxed)
    }

    /// Whether a file that may name others was only counted.
    pub(super) fn has_skipped(&self) -> bool {
        self.has_skipped.load(Relaxed)
    }

    pub(super) fn dry_run(self: &Arc<Self>, real: Arc<dyn Request>) -> Arc<dyn Request> {
        let (survey, is_measuring) = (Arc::downgrade(self), self.is_measuring());
        Arc::new(DryRun { real, survey, is_measuring, has_value: false })
    }

    fn count(&self, path: &AssetPath, missing_bytes: u64) {
        if self.counted.lock().insert(path.clone()) {
            self.missing_bytes.fetch_add(missing_bytes, Relaxed);
        }
    }
}

impl DryRun {
    pub fn is_measuring(&self) -> bool {
        self.is_measuring
    }

    /// Whether it is that of a `T` which nobody will look at.
    pub fn discards<T>(&self) -> bool {
        !self.has_value && self.real.type_name() == type_name::<T>()
    }

    pub fn of_dependency(&self, real: Arc<dyn Request>, has_value: bool) -> Arc<dyn Request> {
        Arc::new(Self { real, survey: self.survey.clone(), has_value, ..*self })
    }

    pub fn keep(&self, handle: impl Any + Send) {
        if let Some(survey) = self.survey.upgrade() {
            survey.handles.lock().push(Box::new(handle));
        }
    }

    async fn run(&self, cx: LoadContext) -> Result<Loaded, BoxError> {
        let (task, path) = (cx.task().clone(), self.path());
        let size = task.file_size().unwrap_or(0);
        let cost = self.real.cost(&FileInfo { path, size, head: &[], cached: None });
        let names_others = cost.dependency_bytes != Some(0);
        let stand_in = || match self.has_value {
            true => self.real.placeholder(&task.engine.config().services),
            false => Some(Arc::new(()) as Value),
        };
        let loaded = |value| Loaded { value, size: 0 };
        let without_code = if names_others { None } else { stand_in() };

        let mut reads = false;
        if self.has_file() && task.embedded.is_none() && task.file_size().is_none() {
            // Weighing has failed to find it, and so to learn whether it is on a server.
            task.set_stage(Stage::Downloading);
            match io::stat(&task, path).await {
                Ok(_) => {}
                // Reading gives the better message.
                Err(error) if error.kind() == std::io::ErrorKind::NotFound => reads = true,
                Err(error) => return Err(error.into()),
            }
        }
        if let Some(file) = task.remote_file() {
            let survey = self.survey.upgrade().ok_or("the download was dropped")?;
            let missing = file.missing_bytes();
            match &survey.purpose {
                Purpose::Fetch { pin } => {
                    let pinned = pin.as_deref().map(|name| file.pin(name));
                    drop(survey);
                    futures::future::try_join_all(pinned).await?;
                    reads = true;
                }
                Purpose::Measure if without_code.is_some() => survey.count(path, missing),
                // A GLB file mostly has all that it needs, and a level may have hundreds.
                Purpose::Measure
                    if missing > LARGEST_FOLLOWED
                        || (missing > 0 && path.has_extension(&["glb"])) =>
                {
                    survey.count(path, missing);
                    survey.has_skipped.store(true, Relaxed);
                    return stand_in().map(loaded).ok_or(NOT_FOLLOWED.into());
                }
                Purpose::Measure => {}
            }
        }
        if let Some(value) = without_code {
            // Reading a download holds it against its checksum.
            if reads {
                cx.read().await?;
            }
            return Ok(loaded(value));
        }
        let made = self.real.clone().load(cx).await?;
        // Its code may have had no use for the file this time.
        if reads {
            task.finish_download().await?;
        }
        Ok(if self.has_value { made } else { loaded(Arc::new(())) })
    }
}

impl Request for DryRun {
    fn path(&self) -> &AssetPath {
        self.real.path()
    }

    fn has_file(&self) -> bool {
        self.real.has_file()
    }

    fn cost_needs_head(&self) -> bool {
        false
    }

    fn type_name(&self) -> &'static str {
        "download"
    }

    fn cost(&self, file: &FileInfo) -> Cost {
        let Cost { dependency_bytes, .. } = self.real.cost(file);
        Cost { dependency_bytes, ..Cost::decode(Duration::ZERO) }
    }

    fn load(self: Arc<Self>, cx: LoadContext) -> BoxFuture<'static, Result<Loaded, BoxError>> {
        Box::pin(async move { self.run(cx).await })
    }

    fn placeholder(&self, _: &Services) -> Option<Value> {
        None
    }

    fn adopt(&self, _: &dyn Any, _: &mut dyn Any) -> bool {
        false
    }

    fn adopt_shared(&self, _: &dyn Any, newer: Value) -> (bool, Value) {
        (false, newer)
    }

    fn key_hash(&self) -> u64 {
        let key = (self.real.key_hash(), self.survey.as_ptr().addr(), self.has_value);
        foldhash::quality::FixedState::default().hash_one(key)
    }

    fn same_as(&self, other: &dyn Request) -> bool {
        other.as_dry_run().is_some_and(|other| {
            (self.survey.ptr_eq(&other.survey) && self.has_value == other.has_value)
                && self.real.same_as(&*other.real)
        })
    }

    fn as_dry_run(&self) -> Option<&DryRun> {
        Some(self)
    }
}
