use std::fmt;
use std::marker::PhantomData;
use std::ops::Deref;
use std::panic::Location;
use std::pin::Pin;
use std::sync::{Arc, Weak};
use std::task::{Context, Poll, Waker};

use crate::engine::{Ask, Core, Extras, Key, Outcome, Owner, SlotId, Value, register};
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
    core: Arc<Core>,
    id: SlotId,
    owner: Owner,
    path: AssetPath,
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.core.lock().unclaim(self.id, self.owner);
    }
}

impl<T: Load> Handle<T> {
    #[track_caller]
    pub(crate) fn request(
        core: &Arc<Core>,
        owner: Owner,
        path: Result<AssetPath, (&str, PathError)>,
        options: T::Options,
        extras: Extras,
    ) -> Self {
        let (path, refusal) = match path {
            Ok(path) => (path, None),
            Err((text, error)) => {
                (AssetPath::label(text), Some((ErrorKind::BadPath, error.into())))
            }
        };
        let key = Key::new::<T>(path.clone(), options);
        let ask = Ask { key: key.clone(), owner, origin: Location::caller(), extras, refusal };
        let mut state = core.lock();
        let id = state.request(core, ask);
        if let Owner::Batch(batch) = owner {
            state.claim(id, owner);
            state.batches[batch].listed.push(id);
        }
        drop(state);
        trace::requested(id, &path, owner);
        Self { claim: Arc::new(Claim { core: core.clone(), id, owner, path }), _type: PhantomData }
    }

    /// The path that was asked for, normalised.
    pub fn path(&self) -> &AssetPath {
        &self.claim.path
    }

    /// The asset's state now. It never blocks.
    pub fn get(&self) -> LoadState<T> {
        self.state(None)
    }

    /// The asset if it is ready, or else its type's [placeholder](Load::placeholder), which the
    /// real value replaces if it ever arrives.
    pub fn get_or_placeholder(&self) -> Option<Asset<T>> {
        let Claim { core, id, .. } = &*self.claim;
        let present = core.lock().slots[*id].value.clone();
        let value = present.or_else(|| {
            let placeholder: Value = Arc::new(T::placeholder(&core.services)?);
            Some(core.lock().slots[*id].value.get_or_insert_with(|| placeholder.clone()).clone())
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
    pub fn wait(&self) -> Result<Asset<T>, Error> {
        self.claim.core.block_on(self.clone())
    }

    /// Gives this handle a priority of its own. The asset has the highest of all its claims, so a
    /// batch or a clone of this handle can keep it higher.
    pub fn set_priority(&mut self, priority: Priority) {
        let Claim { core, id, path, .. } = &*self.claim;
        let owner = Owner::Caller(priority);
        core.lock().claim(*id, owner);
        self.claim = Arc::new(Claim { core: core.clone(), id: *id, owner, path: path.clone() });
    }

    /// A reference that doesn't keep the asset.
    pub fn downgrade(&self) -> WeakHandle<T> {
        WeakHandle { claim: Arc::downgrade(&self.claim), _type: PhantomData }
    }

    fn state(&self, waker: Option<&Waker>) -> LoadState<T> {
        let Claim { core, id, owner, .. } = &*self.claim;
        let mut state = core.lock();
        let slot = &mut state.slots[*id];
        let is_awaited_by_asset = waker.is_some() && matches!(owner, Owner::Asset(_));
        let stage = match (&slot.outcome, &slot.value) {
            // What is made now should be made of the new value.
            _ if is_awaited_by_asset && slot.is_reloading() => slot.stage(),
            (Outcome::Ready, Some(value)) => return LoadState::Ready(self.asset(value.clone())),
            (Outcome::Failed { error, .. }, _) => return LoadState::Failed(error.clone()),
            _ => slot.stage(),
        };
        if let Some(waker) = waker {
            register(&mut slot.waiters, waker);
            if let Owner::Asset(parent) = owner {
                state.await_dependency(*parent);
            }
        }
        LoadState::Loading(stage)
    }

    fn asset(&self, value: Value) -> Asset<T> {
        let value = value.downcast().expect("the key includes the type");
        Asset { value, claim: self.claim.clone() }
    }
}

impl<T> Handle<T> {
    pub(crate) fn slot_in(&self, core: &Arc<Core>) -> Option<SlotId> {
        Arc::ptr_eq(&self.claim.core, core).then_some(self.claim.id)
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
        &self.claim.path
    }

    /// Whether the real value has yet to arrive.
    pub fn is_placeholder(&self) -> bool {
        !matches!(self.claim.core.lock().slots[self.claim.id].outcome, Outcome::Ready)
    }

    /// Takes a late or [reloaded](crate::Loader::reload) value, and returns whether there was one.
    /// Types that [adopt](Load::adopt) it need no refresh.
    pub fn refresh(&mut self) -> bool {
        let latest = self.claim.core.lock().slots[self.claim.id].value.clone();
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
        self.claim.id == other.claim.id && Arc::ptr_eq(&self.claim.core, &other.claim.core)
    }
}

impl<T> Eq for Asset<T> {}

impl<T> fmt::Debug for Handle<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Handle").field(&self.claim.path).finish()
    }
}

impl<T> fmt::Debug for Asset<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Asset").field(&self.claim.path).finish()
    }
}
