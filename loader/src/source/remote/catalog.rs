//! What differs between a pack and a folder on a server.

use std::io;

use futures::future::LocalBoxFuture;

use super::fault::Fault;
use super::http::Address;
use super::schedule::{Extent, Transfer, Want};
use super::store::Label;
use crate::{AssetPath, Stat};

pub(super) type Work<'a> = LocalBoxFuture<'a, Result<(), Fault>>;

/// Most methods are for a path that has been looked up. Only the downloader calls those with a transfer.
pub(super) trait Catalog: Send + Sync {
    /// What has to be looked up before anything is known of `path`, if anything.
    fn to_look_up(&self, path: &AssetPath) -> Option<AssetPath>;

    /// For the transfer's only want.
    fn look_up<'a>(&'a self, transfer: &'a Transfer) -> Work<'a>;

    /// Whether a lookup of `path` can do without the server.
    fn can_look_up_offline(&self, path: &AssetPath) -> bool;

    fn stat(&self, path: &AssetPath) -> io::Result<Stat>;

    /// Like the error of `stat`, with any hint that takes time to find.
    fn not_found(&self, path: &AssetPath) -> io::Error;

    fn list(&self, folder: &str, depth: usize) -> Vec<AssetPath>;

    fn address_of(&self, path: &AssetPath) -> Address;

    /// Its download, where that is whole and of the version in use.
    fn stored(&self, path: &AssetPath) -> Option<Label>;

    fn missing_bytes(&self, path: &AssetPath) -> u64;

    /// `None` where it is stored.
    fn extent(&self, want: &Want) -> Result<Option<Extent>, Fault>;

    /// Rises when the extents have moved.
    fn generation(&self) -> u64 {
        0
    }

    /// Finishes each want that it has stored. It may leave some for another transfer.
    fn fetch<'a>(&'a self, transfer: &'a Transfer) -> Work<'a>;

    /// Says that a fresh download has failed its checksum.
    fn note_damage(&self) {}

    /// Whether the server has been seen to have a newer version than the one in use.
    fn has_update(&self) -> bool {
        false
    }
}
