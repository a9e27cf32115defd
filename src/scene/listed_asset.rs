//! One asset that a recipe has listed, from the listing until its scene is built.
//!
//! Any thread can retry a failed asset at any moment. So each asset's outcome is settled before the
//! builders run, and they see only that.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::rc::Rc;

use greenroom_loader::{Asset, Download, Error as AssetError, Handle, Load, LoadState, WeakHandle};

/// What the runtime sees of a [`Listed`] of any type.
pub(crate) type ListedAsset = Rc<dyn AnyListed>;

pub(super) struct Listed<T> {
    // Dropped before the handle, so that a worker frees the value.
    settled: RefCell<Option<Settled<T>>>,
    handle: Handle<T>,
    on_failure: Cell<OnFailure>,
    is_taken: Cell<bool>,
}

/// A failed asset whose placeholder stands in has both.
struct Settled<T> {
    asset: Option<Asset<T>>,
    error: Option<AssetError>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum OnFailure {
    Placeholder,
    Abandon,
    Report,
}

pub(crate) trait AnyListed {
    /// Records the outcome for the builder. It returns false where the asset is loading, and no
    /// earlier call has seen it finished.
    fn settle(&self) -> bool;
    /// Forgets that outcome, which would keep an old value alive through a reload.
    fn unsettle(&self);
    /// Its error, if it has one that the scene can't be built with. Once settled, it goes by that.
    fn fatal_error(&self) -> Option<AssetError>;
    /// Its error, unless the recipe expects one.
    fn unexpected_error(&self) -> Option<AssetError>;
    fn is_taken(&self) -> bool;
    fn weak(&self) -> Box<dyn WeakClaim>;
    fn add_to(&self, download: &mut Download);
}

/// Lets the runtime keep whatever a scene still holds when it exits.
pub(crate) trait WeakClaim {
    fn claim(&self) -> Option<Box<dyn Any>>;
}

impl<T> Listed<T> {
    pub fn new(handle: Handle<T>) -> Self {
        let on_failure = OnFailure::Placeholder.into();
        Self { settled: None.into(), handle, on_failure, is_taken: false.into() }
    }

    pub fn set_on_failure(&self, on_failure: OnFailure) {
        self.on_failure.set(on_failure);
    }

    /// Leaves it to the scene to keep the asset resident.
    pub fn mark_taken(&self) {
        self.is_taken.set(true);
    }
}

impl<T: Load> Listed<T> {
    pub fn error(&self) -> Option<AssetError> {
        if let Some(settled) = &*self.settled.borrow() {
            return settled.error.clone();
        }
        if let LoadState::Failed(error) = self.handle.get() { Some(error) } else { None }
    }

    /// The asset or its placeholder.
    pub fn asset(&self) -> Option<Asset<T>> {
        match &*self.settled.borrow() {
            Some(settled) => settled.asset.clone(),
            None => self.handle.get_or_placeholder(),
        }
    }
}

impl<T: Load> AnyListed for Listed<T> {
    fn settle(&self) -> bool {
        let settled = match self.handle.get() {
            LoadState::Loading(_) => return self.settled.borrow().is_some(),
            LoadState::Ready(asset) => Settled { asset: Some(asset), error: None },
            LoadState::Failed(error) => {
                let asset = match self.on_failure.get() {
                    OnFailure::Placeholder => self.handle.get_or_placeholder(),
                    OnFailure::Abandon | OnFailure::Report => None,
                };
                Settled { asset, error: Some(error) }
            }
        };
        self.settled.replace(Some(settled));
        true
    }

    fn unsettle(&self) {
        self.settled.take();
    }

    fn fatal_error(&self) -> Option<AssetError> {
        self.error().filter(|_| match self.on_failure.get() {
            OnFailure::Placeholder => self.asset().is_none(),
            OnFailure::Abandon => true,
            OnFailure::Report => false,
        })
    }

    fn unexpected_error(&self) -> Option<AssetError> {
        self.error().filter(|_| self.on_failure.get() != OnFailure::Report)
    }

    fn is_taken(&self) -> bool {
        self.is_taken.get()
    }

    fn weak(&self) -> Box<dyn WeakClaim> {
        Box::new(self.handle.downgrade())
    }

    fn add_to(&self, download: &mut Download) {
        download.include(&self.handle);
    }
}

impl<T: Load> WeakClaim for WeakHandle<T> {
    fn claim(&self) -> Option<Box<dyn Any>> {
        Some(Box::new(self.upgrade()?))
    }
}
