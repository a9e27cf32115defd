//! What any thread may know of an asset without the engine's lock.

use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU64, AtomicUsize};
use std::sync::{Arc, OnceLock};

use super::published::{Published, PublishedCell};
use super::registry::Registration;
use super::request::{Request, Value};
use super::{AssetId, SwitchMark};
use crate::cache::{FileId, InputLog};
use crate::{AssetPath, Priority, Stage};

/// In `pins`: the asset has been removed.
const REMOVED: usize = usize::MAX;

/// The engine writes it, and handles read it.
pub(crate) struct Entry {
    pub request: Arc<dyn Request>,
    /// The content of an asset that lies inside another's file.
    pub part: Option<FileId>,
    /// What traces call it.
    pub number: u64,
    /// The switch that it was loaded for, if any.
    mark: Option<SwitchMark>,
    id: OnceLock<AssetId>,
    /// Requests that have found this entry, and have yet to reach the engine.
    pins: AtomicUsize,
    is_retired: AtomicBool,
    is_reloading: AtomicBool,
    is_ready_with_dependencies: AtomicBool,
    uses_texture_quality: AtomicBool,
    /// Whether its own file has changed since its present value was made.
    has_newer_file: AtomicBool,
    file_generation: AtomicU64,
    stage: AtomicU8,
    priority: AtomicU8,
    published: PublishedCell,
    inputs: OnceLock<Arc<InputLog>>,
    _registration: Option<Registration>,
}

impl Entry {
    /// It starts with one pin.
    pub(super) fn new(
        request: Arc<dyn Request>,
        part: Option<FileId>,
        number: u64,
        mark: Option<SwitchMark>,
        registration: Option<Registration>,
    ) -> Self {
        Self {
            request,
            part,
            number,
            mark,
            id: OnceLock::new(),
            pins: 1.into(),
            is_retired: false.into(),
            is_reloading: false.into(),
            is_ready_with_dependencies: false.into(),
            uses_texture_quality: false.into(),
            has_newer_file: false.into(),
            file_generation: 0.into(),
            stage: (Stage::Queued as u8).into(),
            priority: (Priority::Parked as u8).into(),
            published: PublishedCell::default(),
            inputs: OnceLock::new(),
            _registration: registration,
        }
    }

    pub fn path(&self) -> &AssetPath {
        self.request.path()
    }

    pub fn stage(&self) -> Stage {
        Stage::ALL[usize::from(self.stage.load(Relaxed))]
    }

    pub fn priority(&self) -> Priority {
        Priority::ALL[usize::from(self.priority.load(Relaxed))]
    }

    pub fn is_reloading(&self) -> bool {
        self.is_reloading.load(SeqCst)
    }

    /// Whether some request for it has yet to reach the engine.
    pub fn is_pinned(&self) -> bool {
        self.pins.load(SeqCst) > 0
    }

    pub fn is_ready(&self) -> bool {
        matches!(self.published.get().result, Some(Ok(())))
    }

    /// Whether a batch that lists it will have nothing to wait for or retry. It goes by how things stood
    /// when the asset finished, so it may be false needlessly.
    pub fn is_ready_with_dependencies(&self) -> bool {
        self.is_ready_with_dependencies.load(SeqCst)
    }

    pub fn is_removed(&self) -> bool {
        self.pins.load(SeqCst) == REMOVED
    }

    /// The mark of the switch that it was loaded for, until that is applied.
    pub fn open_mark(&self) -> Option<&SwitchMark> {
        self.mark.as_ref().filter(|mark| !mark.is_applied())
    }

    pub fn uses_texture_quality(&self) -> bool {
        self.uses_texture_quality.load(SeqCst)
    }

    pub fn note_use_of_texture_quality(&self) {
        self.uses_texture_quality.store(true, SeqCst);
    }

    /// Only a loader with a cache asks for it.
    pub fn input_log(&self) -> &Arc<InputLog> {
        self.inputs.get_or_init(Arc::default)
    }

    pub fn file_generation(&self) -> u64 {
        self.file_generation.load(SeqCst)
    }

    pub(super) fn note_newer_file(&self) {
        self.has_newer_file.store(true, SeqCst);
    }

    /// A first value has no older file to differ from.
    pub(super) fn forget_newer_file(&self) {
        self.has_newer_file.store(false, SeqCst);
    }

    /// Call this just before a new value is published.
    pub(super) fn note_new_value(&self) {
        self.file_generation.fetch_add(self.has_newer_file.swap(false, SeqCst).into(), SeqCst);
    }

    pub fn published(&self) -> Published {
        self.published.get()
    }

    /// Gives the value that it has afterwards, which is another where one came first.
    pub fn offer_placeholder(&self, placeholder: &Value) -> Value {
        let before = self.publish(|now| _ = now.value.get_or_insert_with(|| placeholder.clone()));
        before.value.unwrap_or_else(|| placeholder.clone())
    }

    /// `change` may run again, where a holder offers a placeholder meanwhile. Gives what was there.
    pub(super) fn publish(&self, change: impl Fn(&mut Published)) -> Published {
        self.published.change(change)
    }

    /// Quicker than `publish`. See [`PublishedCell::begin_with`].
    pub(super) fn publish_first(&self, value: &Value) -> bool {
        self.published.begin_with(value)
    }

    /// `None` until its first request has reached the engine.
    pub(super) fn id(&self) -> Option<AssetId> {
        self.id.get().copied()
    }

    pub(super) fn set_id(&self, id: AssetId) {
        self.id.get_or_init(|| id);
    }

    pub(super) fn set_stage(&self, stage: Stage) {
        self.stage.store(stage as u8, Relaxed);
    }

    pub(super) fn set_priority(&self, priority: Priority) {
        self.priority.store(priority as u8, Relaxed);
    }

    pub(super) fn set_reloading(&self, is_reloading: bool) {
        self.is_reloading.store(is_reloading, SeqCst);
    }

    pub(super) fn set_ready_with_dependencies(&self, is_ready: bool) {
        self.is_ready_with_dependencies.store(is_ready, SeqCst);
    }

    /// Keeps the asset until [`unpin`](Self::unpin). It fails for one that is removed or retired.
    pub(super) fn pin(&self) -> bool {
        !self.is_retired.load(SeqCst)
            && self.pins.fetch_update(SeqCst, SeqCst, |pins| pins.checked_add(1)).is_ok()
    }

    /// Like `pin`, under the engine's lock, for an asset that is known to be there.
    pub(super) fn pin_known(&self) {
        self.pins.fetch_add(1, SeqCst);
    }

    pub(super) fn unpin(&self) {
        self.pins.fetch_sub(1, SeqCst);
    }

    /// It fails while a request is on its way, which will claim the asset again.
    pub(super) fn mark_removed(&self) -> bool {
        self.pins.compare_exchange(0, REMOVED, SeqCst, SeqCst).is_ok()
    }

    /// Later requests get another asset.
    pub(super) fn retire(&self) {
        self.is_retired.store(true, SeqCst);
    }
}
