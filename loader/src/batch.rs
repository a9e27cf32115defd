use std::future::poll_fn;
use std::sync::Arc;
use std::task::{Context, Poll};

use crate::engine::{BatchId, BatchView, Engine, Extras, Failure, Request, Requester};
use crate::{AssetPath, Error, ErrorKind, Handle, Load, PathError, Pending, Priority, Progress};

/// Assets that load together, with one priority and one progress bar. Made by
/// [`Loader::batch`](crate::Loader::batch).
///
/// A batch claims all that it lists. Dropping it cancels or frees what has no other claim;
/// handles that outlive it go on at [`Priority::Normal`].
///
/// It retries assets that failed before it was made. Only [`wait`](Self::wait) blocks, and
/// [`give_up`](Self::give_up) for a moment. Where a worker is in the way, the other methods answer from
/// what was last published.
pub struct Batch {
    engine: Arc<Engine>,
    view: Arc<BatchView>,
}

impl Batch {
    pub(crate) fn new(engine: Arc<Engine>, priority: Priority) -> Self {
        Self { view: engine.open_batch(priority), engine }
    }

    pub(crate) fn id(&self) -> BatchId {
        self.view.id
    }

    /// Says who is asking, for error messages. Without it they give the place in the code.
    #[must_use]
    pub fn named(self, name: impl Into<String>) -> Self {
        self.engine.name_batch(self.view.id, name.into());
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
        self.request(normal, options, Extras::default())
    }

    #[track_caller]
    pub(crate) fn request<T: Load>(
        &self,
        path: Result<AssetPath, (&str, PathError)>,
        options: T::Options,
        extras: Extras,
    ) -> Handle<T> {
        Handle::request(&self.engine, Requester::Batch(&self.view), path, options, extras)
    }

    pub(crate) fn request_untyped(&self, request: Arc<dyn Request>) {
        let requester = Requester::Batch(&self.view);
        // It may be that of a handle which was refused, and whose path must reach no source.
        let refusal = AssetPath::new(request.path().as_str()).err();
        let refusal = refusal.map(|error| Failure::new(ErrorKind::BadPath, error));
        Handle::<()>::of_request(
            &self.engine,
            requester,
            request,
            Extras { refusal, ..Extras::default() },
        );
    }

    /// Adds an asset that was asked for elsewhere. One from another loader is ignored.
    pub fn include<T>(&self, handle: &Handle<T>) {
        if let Some(entry) = handle.entry_in(&self.engine) {
            self.engine.include(&self.view, entry.clone());
        }
    }

    /// Adds all that another batch has listed so far. One from another loader is ignored.
    pub fn include_batch(&self, other: &Self) {
        if Arc::ptr_eq(&self.engine, &other.engine) {
            self.engine.include_batch(&self.view, other.view.id);
        }
    }

    /// Changes the priority of everything that is still to do. For more than a few hundred assets the
    /// workers pass it on, as they do a drop, before they start on anything that it could affect.
    pub fn set_priority(&self, priority: Priority) {
        self.engine.set_batch_priority(self.view.id, priority);
    }

    /// How far it has got. This takes the same short time for any number of assets.
    pub fn progress(&self) -> Progress {
        self.engine.progress(&self.view)
    }

    /// The unfinished assets, in the order that they were found.
    pub fn pending(&self) -> Vec<Pending> {
        self.engine.pending(&self.view)
    }

    /// The errors so far, dependencies' too.
    pub fn failures(&self) -> Vec<Error> {
        self.engine.failures(&self.view)
    }

    /// Stops waiting after a stall: fails each unfinished asset that isn't itself waiting for
    /// another as [`Stalled`](crate::ErrorKind::Stalled), and returns those errors.
    ///
    /// Their dependants can then go on with placeholders. The stalled work continues, and replaces
    /// its placeholder if it ends.
    ///
    /// On a machine so busy that the loader can't answer within 4 ms, it returns no errors, and
    /// takes effect a moment later. [`failures`](Self::failures) has them then.
    pub fn give_up(&self) -> Vec<Error> {
        self.engine.give_up(self.view.id)
    }

    /// Completes when every asset is ready or has failed.
    pub async fn finished(&self) {
        let check = |cx: &mut Context| {
            if self.progress().is_done() {
                return Poll::Ready(());
            }
            self.engine.wait_for_batch(self.view.id, cx.waker().clone());
            Poll::Pending
        };
        poll_fn(check).await;
    }

    /// Blocks until every asset is ready or has failed, as [`Handle::wait`] does for one.
    #[cfg(not(target_family = "wasm"))]
    pub fn wait(&self) {
        self.engine.block_on(self.finished());
    }
}

impl Drop for Batch {
    fn drop(&mut self) {
        self.engine.close_batch(self.view.id);
    }
}
