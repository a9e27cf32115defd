use std::any::{Any, TypeId, type_name};
use std::collections::HashMap;
use std::hash::Hash;
use std::time::Duration;

use crate::maybe_send::MaybeSend;
use crate::{AssetPath, BoxError, LoadContext};

/// An asset type.
///
/// ```
/// use greenroom_loader::{Asset, BoxError, Bytes, Load, LoadContext, Loader, Memory};
///
/// /// A file that lists other files, one to a line.
/// struct Chapter {
///     pages: Vec<Asset<Bytes>>,
/// }
///
/// impl Load for Chapter {
///     type Options = ();
///
///     async fn load(cx: &LoadContext, _: &()) -> Result<Self, BoxError> {
///         let list = cx.read().await?;
///         // Ask for all of them before awaiting any, so that they load side by side.
///         let handles: Vec<_> = list.text().lines().map(|name| cx.load::<Bytes>(name)).collect();
///         let mut pages = Vec::new();
///         for handle in handles {
///             pages.push(handle.await?);
///         }
///         Ok(Chapter { pages })
///     }
/// }
///
/// let files = Memory::new().with("book/one.txt", "a.txt").with("book/a.txt", "Call me");
/// let loader = Loader::new(files);
/// assert_eq!(loader.load::<Chapter>("book/one.txt").wait()?.pages[0].text(), "Call me");
/// # Ok::<(), BoxError>(())
/// ```
pub trait Load: Send + Sync + Sized + 'static {
    /// What can vary between two loads of one path. Equal options share one asset.
    type Options: Default + Eq + Hash + Send + Sync + 'static;

    /// Whether the path names a file. Where it doesn't, the source is not asked for its size.
    const HAS_FILE: bool = true;

    /// Whether [`cost`](Self::cost) looks at the [head](FileInfo::head) of the file, which takes an
    /// extra read.
    const COST_NEEDS_HEAD: bool = false;

    /// Makes the asset, on a worker. The future is dropped when the asset is cancelled.
    /// A panic fails this asset alone. Put what is slow or blocks in [`LoadContext::compute`].
    fn load(
        cx: &LoadContext,
        options: &Self::Options,
    ) -> impl Future<Output = Result<Self, BoxError>> + MaybeSend;

    /// The time that loading is expected to take, reading and dependencies aside. It sets the
    /// asset's share of a progress bar, and is corrected by what assets like it really took. A worker
    /// calls this, before any asset is loaded, so it must be quick.
    fn cost(file: &FileInfo, options: &Self::Options) -> Cost {
        let _ = options;
        Cost::decode(Duration::from_nanos(file.size.saturating_mul(10)))
    }

    /// The bytes that the value keeps in memory, without its dependencies. A worker asks once.
    fn size(&self) -> u64 {
        size_of::<Self>() as u64
    }

    /// A stand-in for an asset that failed or stalled. It must be cheap: any thread may call this.
    fn placeholder(services: &Services) -> Option<Self> {
        let _ = services;
        None
    }

    /// Lets a value that is in use take over the inside of `newer`, a late or reloaded one, and
    /// returns whether it did. [`Swap`](crate::Swap) does the exchange. Otherwise holders keep the
    /// old value until they [refresh](crate::Asset::refresh).
    ///
    /// It is called inside [`Loader::pump`](crate::Loader::pump), so between frames, or on a worker
    /// where nobody pumps.
    fn adopt(&self, newer: &mut Self) -> bool {
        let _ = newer;
        false
    }

    /// A second value with a clone of the same [`Swap`](crate::Swap), for a type that
    /// [adopts](Self::adopt). Without it, a [switch](crate::Loader::switch) can't change a value in
    /// place that another asset keeps as an [`Asset`](crate::Asset), and its holders have to refresh.
    fn share(&self) -> Option<Self> {
        None
    }
}

/// What is known of a file before it is read. See [`Load::cost`].
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct FileInfo<'a> {
    /// The path that was asked for.
    pub path: &'a AssetPath,
    /// In bytes. It is 0 where there is no file.
    pub size: u64,
    /// Its first 256 bytes, where the type [asks for them](Load::COST_NEEDS_HEAD), the source can
    /// give them, and the file is large enough to be worth it. Otherwise none.
    pub head: &'a [u8],
    /// The size of what the [cache](crate::Cache) holds for it, if anything. The built-in types
    /// then only map that.
    pub cached: Option<u64>,
}

/// The time that an asset is expected to take on one core. See [`Load::cost`].
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Cost {
    pub(crate) decode: Duration,
    pub(crate) upload: Duration,
    pub(crate) dependency_bytes: Option<u64>,
}

impl Cost {
    /// Time spent in [`LoadContext::compute`].
    pub fn decode(time: Duration) -> Self {
        Self { decode: time, ..Self::default() }
    }

    /// Adds time spent on the way through [`LoadContext::on_main`].
    #[must_use]
    pub fn with_upload(self, time: Duration) -> Self {
        Self { upload: time, ..self }
    }

    /// Says that the files of its dependencies come to about `bytes`, or with 0 that it has none.
    /// Without this, the bar leaves room by a guess until the asset has asked for them.
    #[must_use]
    pub fn with_dependencies(self, bytes: u64) -> Self {
        Self { dependency_bytes: Some(bytes), ..self }
    }
}

/// What asset code can reach by type, such as a GPU device.
/// See [`LoaderBuilder::service`](crate::LoaderBuilder::service).
#[derive(Default)]
pub struct Services(HashMap<TypeId, Box<dyn Any + Send + Sync>>);

impl Services {
    /// The service of type `T`, or an error that names the type.
    pub fn get<T: Any>(&self) -> Result<&T, BoxError> {
        let service = self.0.get(&TypeId::of::<T>()).and_then(|service| service.downcast_ref());
        service.ok_or_else(|| {
            format!(
                "the loader has no `{}` service; add it with `LoaderBuilder::service`",
                type_name::<T>()
            )
            .into()
        })
    }

    pub(crate) fn insert<T: Any + Send + Sync>(&mut self, service: T) {
        self.0.insert(TypeId::of::<T>(), Box::new(service));
    }
}
