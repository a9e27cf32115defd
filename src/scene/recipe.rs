//! A scene first lists what it needs, and is then built from it.

use std::any::{Any, TypeId};
use std::cell::Ref;
use std::rc::Rc;

use greenroom_loader::{Asset, Batch, BoxError, Error as AssetError, Load, Manifest};

use super::listed_asset::{Listed, ListedAsset, OnFailure};
use crate::gpu::Gpu;
use crate::services::Services;

/// Where a recipe lists its assets. This half runs again for each preload and load, so it should
/// do nothing else.
///
/// ```
/// use greenroom::{Asset, Need, Recipe, Scene, Sound, Texture};
///
/// struct Cave {
///     wall: Asset<Texture>,
///     drips: Vec<Asset<Sound>>,
/// }
///
/// impl Cave {
///     fn recipe(need: &mut Need) -> Recipe<Self> {
///         let wall = need.load("wall.png").required();
///         let drips: Vec<_> = (1..=3).map(|n| need.load(format!("drip{n}.ogg"))).collect();
///         need.build(|got| Ok(Cave { wall: got.take(wall), drips: got.take(drips) }))
///     }
/// }
///
/// impl Scene for Cave {}
/// ```
pub struct Need<'a> {
    pub(crate) batch: &'a Batch,
    pub(crate) services: &'a Services,
    pub(crate) assets: Vec<ListedAsset>,
}

/// How to build an `S` once its assets are there. Made by [`Need::build`].
#[must_use]
pub struct Recipe<S>(pub(super) Box<Build<S>>);

type Build<S> = dyn FnOnce(&mut Got) -> Result<S, BoxError>;

/// An asset that a recipe has listed. If it fails, its placeholder stands in; with none, the load is
/// abandoned. One that is never [taken](Got::take) stays resident for as long as the scene, as
/// does a [`Manifest`].
pub struct Want<T> {
    listed: Rc<Listed<T>>,
}

/// A [`Want`] that gives its error instead of a placeholder, and never abandons the load.
pub struct Optional<T>(Want<T>);

/// What a recipe's builder takes its assets from.
pub struct Got<'a> {
    pub(crate) gpu: &'a Gpu,
    pub(crate) services: &'a Services,
}

/// What [`Got::take`] accepts: a [`Want`], an [`Optional`], or a `Vec`, array, `Option` or tuple of
/// them. No other type can implement it.
pub trait Take: sealed::Sealed {
    /// What it becomes.
    type Taken;

    #[doc(hidden)]
    fn take_from(self, got: &Got) -> Self::Taken;
}

mod sealed {
    pub trait Sealed {}
    impl<T> Sealed for super::Want<T> {}
    impl<T> Sealed for super::Optional<T> {}
    impl<W> Sealed for Vec<W> {}
    impl<W, const N: usize> Sealed for [W; N] {}
    impl<W> Sealed for Option<W> {}
}

impl<'a> Need<'a> {
    /// Lists an asset.
    #[track_caller]
    pub fn load<T: Load>(&mut self, path: impl AsRef<str>) -> Want<T> {
        self.load_with(path, T::Options::default())
    }

    /// Lists an asset, with options.
    #[track_caller]
    pub fn load_with<T: Load>(&mut self, path: impl AsRef<str>, options: T::Options) -> Want<T> {
        let listed = Rc::new(Listed::new(self.batch.load_with::<T>(path, options)));
        self.assets.push(listed.clone());
        Want { listed }
    }

    /// A game-wide service.
    ///
    /// # Panics
    /// As [`SceneContext::service`](crate::SceneContext::service) does.
    #[track_caller]
    pub fn service<T: Any>(&self) -> Ref<'a, T> {
        self.services.get()
    }

    /// Ends the list. `build` runs on the main thread once every asset is usable, so put heavy work
    /// in an [asset type](Load) instead. Its error abandons the load.
    pub fn build<S>(
        &mut self,
        build: impl FnOnce(&mut Got) -> Result<S, BoxError> + 'static,
    ) -> Recipe<S> {
        Recipe(Box::new(build))
    }
}

impl<T> Want<T> {
    /// Abandons the load if this asset fails or stalls.
    pub fn required(self) -> Self {
        self.listed.set_on_failure(OnFailure::Abandon);
        self
    }

    /// Lets the builder see whether this asset failed.
    pub fn optional(self) -> Optional<T> {
        self.listed.set_on_failure(OnFailure::Report);
        Optional(self)
    }
}

impl<'a> Got<'a> {
    /// Gives the loaded assets for what this recipe listed.
    ///
    /// # Panics
    /// It may, for a [`Want`] that another recipe listed.
    pub fn take<W: Take>(&self, wanted: W) -> W::Taken {
        wanted.take_from(self)
    }

    /// A game-wide service.
    ///
    /// # Panics
    /// As [`SceneContext::service`](crate::SceneContext::service) does.
    #[track_caller]
    pub fn service<T: Any>(&self) -> Ref<'a, T> {
        self.services.get()
    }

    /// The device.
    pub fn gpu(&self) -> &'a Gpu {
        self.gpu
    }
}

impl<T: Load> Take for Want<T> {
    type Taken = Asset<T>;

    fn take_from(self, _: &Got) -> Asset<T> {
        // A scene that keeps only some members would otherwise have to read them all again on return.
        if TypeId::of::<T>() != TypeId::of::<Manifest>() {
            self.listed.mark_taken();
        }
        self.listed.asset().expect("this recipe did not list the asset")
    }
}

impl<T: Load> Take for Optional<T> {
    type Taken = Result<Asset<T>, AssetError>;

    fn take_from(self, got: &Got) -> Self::Taken {
        match self.0.listed.error() {
            Some(error) => Err(error),
            None => Ok(self.0.take_from(got)),
        }
    }
}

impl<W: Take> Take for Vec<W> {
    type Taken = Vec<W::Taken>;

    fn take_from(self, got: &Got) -> Self::Taken {
        self.into_iter().map(|wanted| wanted.take_from(got)).collect()
    }
}

impl<W: Take, const N: usize> Take for [W; N] {
    type Taken = [W::Taken; N];

    fn take_from(self, got: &Got) -> Self::Taken {
        self.map(|wanted| wanted.take_from(got))
    }
}

impl<W: Take> Take for Option<W> {
    type Taken = Option<W::Taken>;

    fn take_from(self, got: &Got) -> Self::Taken {
        self.map(|wanted| wanted.take_from(got))
    }
}

macro_rules! take_tuples {
    ($(($($name:ident $index:tt),*))*) => {$(
        impl<$($name),*> sealed::Sealed for ($($name),*) {}

        impl<$($name: Take),*> Take for ($($name),*) {
            type Taken = ($($name::Taken),*);

            fn take_from(self, got: &Got) -> Self::Taken {
                ($(self.$index.take_from(got)),*)
            }
        }
    )*};
}
take_tuples!((A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3));
