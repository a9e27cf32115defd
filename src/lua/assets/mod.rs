//! From a script's `assets` to loaded ones. Rust owns them, and Lua only refers to them, so that they
//! don't wait for its collector.

mod listing;
mod loaded;
mod request;
mod scene_assets;
mod store;

pub use listing::{Entry, ListedAssets, Listing};
pub use loaded::Loaded;
pub use scene_assets::SceneAssets;
pub use store::{AssetRef, AssetStore, LuaAsset};
