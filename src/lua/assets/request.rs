//! An asset that is asked for during play.

use super::listing::Entry;
use super::loaded::{AssetType, Loaded, Requester};
use crate::{LoadState, SceneContext};

/// Gives nothing while the asset loads.
pub type Pending = Box<dyn Fn() -> Option<Arrival>>;

/// A failed asset whose placeholder stands in has both.
#[derive(Clone)]
pub struct Arrival {
    pub asset: Option<Loaded>,
    pub error: Option<String>,
}

impl Requester for &SceneContext {
    type Output = Pending;

    fn request<T: AssetType>(&mut self, entry: &Entry, options: T::Options) -> Pending {
        let (handle, is_required) =
            (self.load_with::<T>(&entry.path, options), entry.options.is_required);
        Box::new(move || match handle.get() {
            LoadState::Loading(_) => None,
            LoadState::Ready(asset) => Some(Arrival { asset: Some(T::wrap(asset)), error: None }),
            LoadState::Failed(error) => Some(Arrival {
                asset: handle.get_or_placeholder().filter(|_| !is_required).map(T::wrap),
                error: Some(format!("{}: {}", error.path(), error.cause())),
            }),
        })
    }
}
