//! An asset's type, path and options, with the type erased.

use std::any::{Any, TypeId, type_name};
use std::hash::BuildHasher;
use std::sync::Arc;

use futures::future::BoxFuture;

use crate::download::DryRun;
use crate::maybe_send::boxed;
use crate::{AssetPath, BoxError, Cost, FileInfo, Load, LoadContext, Services};

pub(crate) type Value = Arc<dyn Any + Send + Sync>;

/// A finished value and its size.
pub(crate) struct Loaded {
    pub value: Value,
    pub size: u64,
}

pub(crate) trait Request: Any + Send + Sync {
    fn path(&self) -> &AssetPath;
    fn has_file(&self) -> bool;
    fn cost_needs_head(&self) -> bool;
    fn type_name(&self) -> &'static str;
    fn cost(&self, file: &FileInfo) -> Cost;
    fn load(self: Arc<Self>, cx: LoadContext) -> BoxFuture<'static, Result<Loaded, BoxError>>;
    fn placeholder(&self, services: &Services) -> Option<Value>;
    fn adopt(&self, placeholder: &dyn Any, newer: &mut dyn Any) -> bool;
    /// Like `adopt`, for a value that others may hold. Also gives what is left of `newer`.
    fn adopt_shared(&self, in_use: &dyn Any, newer: Value) -> (bool, Value);
    fn key_hash(&self) -> u64;
    fn same_as(&self, other: &dyn Request) -> bool;
    fn as_dry_run(&self) -> Option<&DryRun> {
        None
    }
}

pub(crate) fn request_for<T: Load>(path: AssetPath, options: T::Options) -> Arc<dyn Request> {
    Arc::new(Typed::<T> { path, options })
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
        boxed(async move {
            let value = T::load(&cx, &self.options).await?;
            Ok(Loaded { size: value.size(), value: Arc::new(value) })
        })
    }

    fn placeholder(&self, services: &Services) -> Option<Value> {
        Some(Arc::new(T::placeholder(services)?))
    }

    fn adopt(&self, placeholder: &dyn Any, newer: &mut dyn Any) -> bool {
        let both = placeholder.downcast_ref::<T>().zip(newer.downcast_mut::<T>());
        both.is_some_and(|(placeholder, newer)| placeholder.adopt(newer))
    }

    fn adopt_shared(&self, in_use: &dyn Any, newer: Value) -> (bool, Value) {
        let newer = newer.downcast::<T>().expect("the key includes the type");
        match Arc::try_unwrap(newer).or_else(|shared| shared.share().ok_or(shared)) {
            Ok(mut own) => (self.adopt(in_use, &mut own), Arc::new(own)),
            Err(shared) => (false, shared),
        }
    }

    fn key_hash(&self) -> u64 {
        let key = (TypeId::of::<T>(), &self.path, &self.options);
        foldhash::quality::FixedState::default().hash_one(key)
    }

    fn same_as(&self, other: &dyn Request) -> bool {
        let other = (other as &dyn Any).downcast_ref::<Self>();
        other.is_some_and(|other| self.path == other.path && self.options == other.options)
    }
}
