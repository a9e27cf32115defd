use std::fmt;
use std::marker::PhantomData;
use std::ops::Deref;
use std::panic::Location;
use std::pin::Pin;
use std::sync::{Arc, Weak};
use std::task::{Context, Poll, Waker};

use crate::engine::{
    AssetId, Engine, Entry, Extras, Failure, Owner, Published, Request, Requested, Requester,
    Value, request_for,
};
use crate::{AssetPath, Error, ErrorKind, Load, PathError, Priority, Stage, trace};

/// A claim on an asset that may still be loading. Poll it with [`get`](Self::get), block on it
/// with [`wait`](Self::wait), or `.await` it on any executor.
///
/// Dropping the last handle, [`Asset`] and [`Batch`](crate::Batch) that claim an asset cancels its
/// load, or frees it on a worker.
pub struct Handle<T> {
    claim: Arc<Claim>,
    _type: PhantomData<fn() -> T>,
}

/// A loaded asset. It derefs to `T`, is cheap to clone, and keeps the asset resident.
///
/// Any thread may use or drop it; once the last claim is gone, a worker frees the value. Two are equal
/// where they are the same asset, even if one has yet to [refresh](Self::refresh).
pub struct Asset<T> {
    // Dropped before the claim, so that the loader's copy is the last and a worker frees it.
    value: Arc<T>,
    claim: Arc<Claim>,
}

/// Refers to a [`Handle`] without claiming its asset.
pub struct WeakHandle<T> {
    claim: Weak<Claim>,
    _type: PhantomData<fn() -> T>,
}

/// What has become of an asset.
#[derive(Debug)]
pub enum LoadState<T> {
    /// It is on its way.
    Loading(Stage),
    /// It can be used.
    Ready(Asset<T>),
    /// It failed. Asking for it again retries it.
    Failed(Error),
}

struct Claim {
    engine: Arc<Engine>,
    entry: Arc<Entry>,
    owner: Owner,
    /// Whether its request was still on its way to the engine when the handle was made.
    was_deferred: bool,
    /// For a dependency that has been given a priority of its own: the claim that makes it a dependency.
    edge: Option<Arc<Claim>>,
    /// See [`Requested::interim`].
    interim: Option<Arc<Claim>>,
}

impl Claim {
    fn new(engine: &Arc<Engine>, entry: Arc<Entry>, owner: Owner) -> Self {
        let engine = engine.clone();
        Self { engine, entry, owner, was_deferred: false, edge: None, interim: None }
    }

    /// Where its value is: with its successor, while a switch that asked for it is open.
    fn source_of_value(&self) -> &Arc<Entry> {
        let interim = self.interim.as_ref().map(|claim| &claim.entry);
        interim.filter(|entry| !entry.is_removed()).unwrap_or(&self.entry)
    }

    /// The asset that needs this one, if one asked.
    fn dependant(&self) -> Option<AssetId> {
        match self.interim.as_deref().or(self.edge.as_deref()).unwrap_or(self).owner {
            Owner::Asset(parent) => Some(parent),
            Owner::Caller(_) | Owner::Batch(_) => None,
        }
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.engine.unclaim(self.entry.clone(), self.owner);
    }
}

impl<T: Load> Handle<T> {
    #[track_caller]
    pub(crate) fn request(
        engine: &Arc<Engine>,
        requester: Requester,
        path: Result<AssetPath, (&str, PathError)>,
        options: T::Options,
        mut extras: Extras,
    ) -> Self {
        let request = Self::request_or_refuse(path, options, &mut extras);
        Self::of_request(engine, requester, request, extras)
    }

    /// A bad path gets a request too, for its handle's sake, and a refusal in `extras`.
    pub(crate) fn request_or_refuse(
        path: Result<AssetPath, (&str, PathError)>,
        options: T::Options,
        extras: &mut Extras,
    ) -> Arc<dyn Request> {
        let path = path.unwrap_or_else(|(text, error)| {
            extras.refusal = Some(Failure::new(ErrorKind::BadPath, error));
            AssetPath::label(text)
        });
        request_for::<T>(path, options)
    }

    /// The path that was asked for, normalised.
    pub fn path(&self) -> &AssetPath {
        self.claim.entry.path()
    }

    /// The asset's state now. It never blocks.
    pub fn get(&self) -> LoadState<T> {
        self.state(None)
    }

    /// The asset if it is ready, or else its type's [placeholder](Load::placeholder), which the
    /// real value replaces if it ever arrives.
    pub fn get_or_placeholder(&self) -> Option<Asset<T>> {
        let (engine, entry) = (&self.claim.engine, self.claim.source_of_value());
        let value = entry.published().value.or_else(|| {
            let placeholder: Value = Arc::new(T::placeholder(&engine.config().services)?);
            Some(entry.offer_placeholder(&placeholder))
        })?;
        Some(self.asset(value))
    }

    /// Waits for the asset, and takes its placeholder if it fails. That is how a model outlives
    /// a missing texture. The failure still shows in [`Batch::failures`](crate::Batch::failures).
    pub async fn or_placeholder(self) -> Result<Asset<T>, Error> {
        self.clone().await.or_else(|error| self.get_or_placeholder().ok_or(error))
    }

    /// Blocks until the asset is ready or has failed. It [pumps](crate::Loader::pump) meanwhile,
    /// unless that is another thread's job. Asset code must `.await` instead.
    #[cfg(not(target_family = "wasm"))]
    pub fn wait(&self) -> Result<Asset<T>, Error> {
        self.claim.engine.block_on(self.clone())
    }

    /// Gives this handle a priority of its own. The asset has the highest of all its claims, so a
    /// batch, a clone of this handle or the asset that asked for it can keep it higher.
    pub fn set_priority(&mut self, priority: Priority) {
        let Claim { engine, entry, was_deferred, edge, interim, .. } = &*self.claim;
        let edge = self.claim.dependant().map(|_| edge.as_ref().unwrap_or(&self.claim).clone());
        let (engine, entry, owner) = (engine.clone(), entry.clone(), Owner::Caller(priority));
        engine.claim(entry.clone(), owner);
        let (was_deferred, interim) = (*was_deferred, interim.clone());
        self.claim = Arc::new(Claim { engine, entry, owner, was_deferred, edge, interim });
    }

    /// A reference that doesn't keep the asset.
    pub fn downgrade(&self) -> WeakHandle<T> {
        WeakHandle { claim: Arc::downgrade(&self.claim), _type: PhantomData }
    }

    fn state(&self, waker: Option<&Waker>) -> LoadState<T> {
        let Claim { engine, was_deferred, .. } = &*self.claim;
        let entry = self.claim.source_of_value();
        let dependant = waker.and(self.claim.dependant());
        // What is made now should be made of the new value.
        let awaits_reload = dependant.is_some() && entry.is_reloading();
        // A request that is on its way retries an earlier failure.
        let awaits_retry = *was_deferred && entry.is_pinned();
        match entry.published() {
            Published { value: Some(value), result: Some(Ok(())) } if !awaits_reload => {
                LoadState::Ready(self.asset(value))
            }
            Published { result: Some(Err(error)), .. } if !awaits_retry => {
                // What is made without it must not be cached, unless the reason shows in its inputs.
                if dependant.is_some() && error.kind() != ErrorKind::NotFound {
                    engine.cache().inspect(|_| entry.input_log().spoil());
                }
                LoadState::Failed(error)
            }
            _ => {
                if let Some(waker) = waker {
                    engine.wait_for(entry.clone(), waker.clone(), dependant);
                }
                LoadState::Loading(entry.stage())
            }
        }
    }

    fn asset(&self, value: Value) -> Asset<T> {
        let value = value.downcast().expect("the key includes the type");
        Asset { value, claim: self.claim.clone() }
    }
}

impl<T> Handle<T> {
    /// It may give its value only where that is a `T`.
    #[track_caller]
    pub(crate) fn of_request(
        engine: &Arc<Engine>,
        requester: Requester,
        request: Arc<dyn Request>,
        extras: Extras,
    ) -> Self {
        let is_internal = extras.is_internal;
        let Requested { entry, owner, has_arrived, interim } =
            engine.request(request, requester, Location::caller(), extras);
        let mut claim = Claim::new(engine, entry, owner);
        claim.was_deferred = !has_arrived;
        claim.interim = interim.map(|(entry, owner)| Arc::new(Claim::new(engine, entry, owner)));
        if let Requester::Asset(asker) = requester
            && let Some(log) = asker.input_log()
        {
            log.note_dependency(claim.source_of_value().input_log().clone());
        }
        trace::requested(engine, claim.source_of_value(), requester, is_internal);
        Self { claim: Arc::new(claim), _type: PhantomData }
    }

    pub(crate) fn entry_in(&self, engine: &Arc<Engine>) -> Option<&Arc<Entry>> {
        Arc::ptr_eq(&self.claim.engine, engine).then_some(&self.claim.entry)
    }
}

impl<T> WeakHandle<T> {
    /// The handle, while it, a clone or an [`Asset`] taken from either is alive.
    pub fn upgrade(&self) -> Option<Handle<T>> {
        Some(Handle { claim: self.claim.upgrade()?, _type: PhantomData })
    }
}

impl<T: Load> Future for Handle<T> {
    type Output = Result<Asset<T>, Error>;

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        match self.state(Some(cx.waker())) {
            LoadState::Loading(_) => Poll::Pending,
            LoadState::Ready(asset) => Poll::Ready(Ok(asset)),
            LoadState::Failed(error) => Poll::Ready(Err(error)),
        }
    }
}

impl<T: Load> Asset<T> {
    /// The path that it was loaded from.
    pub fn path(&self) -> &AssetPath {
        self.claim.entry.path()
    }

    /// Whether the real value has yet to arrive.
    pub fn is_placeholder(&self) -> bool {
        !self.claim.source_of_value().is_ready()
    }

    /// Rises when a value arrives that was made because the asset's own file changed. It stays the
    /// same where the asset was only loaded again for a dependency's sake.
    pub fn file_generation(&self) -> u64 {
        self.claim.entry.file_generation()
    }

    /// Takes a late or [reloaded](crate::Loader::reload) value, and returns whether there was one.
    /// Types that [adopt](Load::adopt) it need no refresh.
    pub fn refresh(&mut self) -> bool {
        let latest = self.claim.source_of_value().published().value;
        let latest = latest.and_then(|value| value.downcast().ok());
        let newer = latest.filter(|latest| !Arc::ptr_eq(latest, &self.value));
        newer.map(|newer| self.value = newer).is_some()
    }
}

impl<T> Deref for Asset<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T> Clone for Handle<T> {
    fn clone(&self) -> Self {
        Self { claim: self.claim.clone(), _type: PhantomData }
    }
}

impl<T> Clone for Asset<T> {
    fn clone(&self) -> Self {
        Self { value: self.value.clone(), claim: self.claim.clone() }
    }
}

impl<T> PartialEq for Asset<T> {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.claim.entry, &other.claim.entry)
    }
}

impl<T> Eq for Asset<T> {}

impl<T> fmt::Debug for Handle<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Handle").field(self.claim.entry.path()).finish()
    }
}

impl<T> fmt::Debug for Asset<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Asset").field(self.claim.entry.path()).finish()
    }
}
