use std::future::poll_fn;
use std::sync::Arc;
use std::task::{Context, Poll};

use crate::engine::{BatchId, Core, Extras, Owner, SlotId, register};
use crate::{AssetPath, Error, Handle, Load, Pending, Priority, Progress};

/// Assets that load together, with one priority and one progress bar. Made by
/// [`Loader::batch`](crate::Loader::batch).
///
/// A batch claims all that it lists. Dropping it cancels or frees what has no other claim;
/// handles that outlive it go on at [`Priority::Normal`].
///
/// It retries assets that failed before it was made. No method blocks but [`wait`](Self::wait).
pub struct Batch {
    core: Arc<Core>,
    id: BatchId,
}

impl Batch {
    pub(crate) fn new(core: Arc<Core>, priority: Priority) -> Self {
        let id = core.lock().open_batch(priority, core.clock.now());
        Self { core, id }
    }

    /// Says who is asking, for error messages. Without it they give the place in the code.
    #[must_use]
    pub fn named(self, name: impl Into<String>) -> Self {
        let name = name.into();
        self.core.lock().batches[self.id].name = Some(name);
        self
    }

    /// Adds an asset. List everything before showing progress, since the bar never falls.
    #[track_caller]
    pub fn load<T: Load>(&self, path: impl AsRef<str>) -> Handle<T> {
        self.load_with(path, T::Options::default())
    }

    /// Like [`load`](Self::load), with options.
    #[track_caller]
    pub fn load_with<T: Load>(&self, path: impl AsRef<str>, options: T::Options) -> Handle<T> {
        let path = path.as_ref();
        let normal = AssetPath::new(path).map_err(|error| (path, error));
        Handle::request(&self.core, Owner::Batch(self.id), normal, options, Extras::default())
    }

    /// Adds an asset that was asked for elsewhere. One from another loader is ignored.
    pub fn include<T>(&self, handle: &Handle<T>) {
        if let Some(id) = handle.slot_in(&self.core) {
            self.include_slots(&[id]);
        }
    }

    /// Adds all that another batch has listed so far. One from another loader is ignored.
    pub fn include_batch(&self, other: &Self) {
        if Arc::ptr_eq(&self.core, &other.core) {
            let listed = self.core.lock().batches[other.id].listed.clone();
            self.include_slots(&listed);
        }
    }

    /// Changes the priority of everything that is still to do. For more than a few hundred assets the
    /// workers pass it on, as they do a drop, before they start on anything that it could affect.
    pub fn set_priority(&self, priority: Priority) {
        self.core.lock().set_batch_priority(self.id, priority, self.core.clock.now());
    }

    /// How far it has got. This takes the same short time for any number of assets.
    pub fn progress(&self) -> Progress {
        self.core.lock().sample(self.id, self.core.clock.now())
    }

    /// The unfinished assets, in the order that they were found. This walks the whole batch.
    pub fn pending(&self) -> Vec<Pending> {
        let state = self.core.lock();
        let pending = state.members(self.id).filter(|(_, slot)| slot.is_pending());
        pending
            .map(|(_, slot)| Pending { path: slot.path().clone(), stage: slot.stage() })
            .collect()
    }

    /// The errors so far, dependencies' too. This walks the whole batch.
    pub fn failures(&self) -> Vec<Error> {
        self.core.lock().failures(self.id)
    }

    /// Stops waiting after a stall: fails each unfinished asset that isn't itself waiting for
    /// another as [`Stalled`](crate::ErrorKind::Stalled), and returns those errors.
    ///
    /// Their dependants can then go on with placeholders. The stalled work continues, and replaces
    /// its placeholder if it ends.
    pub fn give_up(&self) -> Vec<Error> {
        self.core.lock().give_up(self.id)
    }

    /// Completes when every asset is ready or has failed.
    pub async fn finished(&self) {
        let check = |cx: &mut Context| {
            let group = &mut self.core.lock().batches[self.id];
            if group.tally.is_done() {
                return Poll::Ready(());
            }
            register(&mut group.waiters, cx.waker());
            Poll::Pending
        };
        poll_fn(check).await;
    }

    /// Blocks until every asset is ready or has failed, as [`Handle::wait`] does for one.
    pub fn wait(&self) {
        self.core.block_on(self.finished());
    }

    fn include_slots(&self, slots: &[SlotId]) {
        let mut state = self.core.lock();
        for &id in slots {
            state.claim(id, Owner::Batch(self.id));
            state.batches[self.id].listed.push(id);
            state.join_batch(&self.core, self.id, id);
        }
    }
}

impl Drop for Batch {
    fn drop(&mut self) {
        self.core.lock().close_batch(self.id);
    }
}
