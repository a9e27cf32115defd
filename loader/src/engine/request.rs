//! An asset's key, with its type erased.

use std::any::{Any, TypeId, type_name};
use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::Arc;

use futures::future::BoxFuture;

use crate::{AssetPath, BoxError, Cost, FileInfo, Load, LoadContext};

/// A finished value and its size.
pub(crate) struct Loaded {
    pub value: Arc<dyn Any + Send + Sync>,
    pub size: u64,
}

pub(crate) trait Request: Any + Send + Sync {
    fn path(&self) -> &AssetPath;
    fn has_file(&self) -> bool;
    fn cost_needs_head(&self) -> bool;
    fn type_name(&self) -> &'static str;
    fn cost(&self, file: &FileInfo) -> Cost;
    fn load(self: Arc<Self>, cx: LoadContext) -> BoxFuture<'static, Result<Loaded, BoxError>>;
    fn adopt(&self, placeholder: &dyn Any, newer: &mut dyn Any) -> bool;
    fn same_as(&self, other: &dyn Request) -> bool;
}

struct Typed<T: Load> {
    path: AssetPath,
    options: T::Options,
}

impl<T: Load> Request for Typed<T> {
    fn path(&self) -> &AssetPath {
        &self.path
    }

    fn has_file(&self) -> bool {
        T::HAS_FILE
    }

    fn cost_needs_head(&self) -> bool {
        T::COST_NEEDS_HEAD
    }

    fn type_name(&self) -> &'static str {
        type_name::<T>()
    }

    fn cost(&self, file: &FileInfo) -> Cost {
        T::cost(file, &self.options)
    }

    fn load(self: Arc<Self>, cx: LoadContext) -> BoxFuture<'static, Result<Loaded, BoxError>> {
        Box::pin(async move {
            let value = T::load(&cx, &self.options).await?;
            Ok(Loaded { size: value.size(), value: Arc::new(value) })
        })
    }

    fn adopt(&self, placeholder: &dyn Any, newer: &mut dyn Any) -> bool {
        let both = placeholder.downcast_ref::<T>().zip(newer.downcast_mut::<T>());
        both.is_some_and(|(placeholder, newer)| placeholder.adopt(newer))
    }

    fn same_as(&self, other: &dyn Request) -> bool {
        let other = (other as &dyn Any).downcast_ref::<Self>();
        other.is_some_and(|other| self.path == other.path && self.options == other.options)
    }
}

/// Type, path and options. Equal keys share one load.
#[derive(Clone)]
pub(crate) struct Key {
    pub request: Arc<dyn Request>,
    /// Taken once, outside the lock.
    hash: u64,
    /// Equal for assets of one type, folder and extension, which tend to cost alike.
    pub kin: u32,
}

impl Key {
    pub fn new<T: Load>(path: AssetPath, options: T::Options) -> Self {
        let hasher = foldhash::quality::FixedState::default();
        let hash = hasher.hash_one((TypeId::of::<T>(), &path, &options));
        let (folder, name) = path.as_str().rsplit_once('/').unwrap_or(("", path.as_str()));
        let extension = name.rsplit_once('.').map(|(_, extension)| extension);
        let kin = hasher.hash_one((TypeId::of::<T>(), folder, extension)) as u32;
        Self { request: Arc::new(Typed::<T> { path, options }), hash, kin }
    }
}

impl PartialEq for Key {
    fn eq(&self, other: &Self) -> bool {
        self.hash == other.hash && self.request.same_as(&*other.request)
    }
}

impl Eq for Key {}

impl Hash for Key {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        hasher.write_u64(self.hash);
    }
}
