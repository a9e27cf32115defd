//! Finds the entry that equal requests share.
//!
//! It needs none of our locks. So the frame thread learns at once whether an asset is resident, and the
//! game's `Hash` and `Eq` hold up no other thread.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Weak};

use papaya::{Compute, Operation};
use smallvec::SmallVec;

use super::SwitchMark;
use super::entry::Entry;
use super::request::Request;
use crate::cache::FileId;

type Bucket = SmallVec<[Weak<Entry>; 1]>;
type ByHash = papaya::HashMap<u64, Bucket, foldhash::fast::RandomState>;

/// Growing the map costs more than filling it, so it starts with room for a usual level.
const INITIAL_CAPACITY: usize = 4096;

pub(super) struct Registry {
    by_hash: Arc<ByHash>,
    entries_made: AtomicU64,
}

/// Takes an entry out of the registry when that is dropped.
pub(super) struct Registration {
    by_hash: Arc<ByHash>,
    hash: u64,
}

impl Default for Registry {
    fn default() -> Self {
        let by_hash = ByHash::with_capacity_and_hasher(INITIAL_CAPACITY, Default::default());
        Self { by_hash: Arc::new(by_hash), entries_made: 0.into() }
    }
}

impl Registry {
    /// The entry for `request`, pinned. Parts are equal only where their content is too. `mark` is
    /// that of the open switch which asks, if one does.
    pub fn find_or_add(
        &self,
        request: Arc<dyn Request>,
        part: Option<FileId>,
        mark: Option<&SwitchMark>,
    ) -> Arc<Entry> {
        let (hash, mut new) = (request.key_hash(), None);
        let is_same = |entry: &Arc<Entry>| {
            entry.part == part
                && entry.open_mark().is_none_or(|own| Some(own) == mark)
                && entry.request.same_as(&*request)
        };
        let find_or_add = |bucket: Option<(&u64, &Bucket)>| {
            let known = || bucket.into_iter().flat_map(|(_, bucket)| bucket);
            if let Some(found) = known().filter_map(Weak::upgrade).find(|e| is_same(e) && e.pin()) {
                return Operation::Abort(found);
            }
            let new = new.get_or_insert_with(|| {
                let registration = Registration { by_hash: self.by_hash.clone(), hash };
                let (number, mark) = (self.next_number(), mark.cloned());
                Arc::new(Entry::new(request.clone(), part, number, mark, Some(registration)))
            });
            Operation::Insert(known().cloned().chain([Arc::downgrade(new)]).collect())
        };
        match self.by_hash.pin().compute(hash, find_or_add) {
            Compute::Aborted(found) => found,
            _ => new.expect("it was inserted"),
        }
    }

    /// A pinned entry that no other request finds.
    pub fn unshared(&self, request: Arc<dyn Request>) -> Arc<Entry> {
        Arc::new(Entry::new(request, None, self.next_number(), None, None))
    }

    /// Like `unshared`, for a switch.
    pub fn marked(
        &self,
        request: Arc<dyn Request>,
        part: Option<FileId>,
        mark: SwitchMark,
    ) -> Arc<Entry> {
        Arc::new(Entry::new(request, part, self.next_number(), Some(mark), None))
    }

    fn next_number(&self) -> u64 {
        self.entries_made.fetch_add(1, Relaxed) + 1
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        self.by_hash.pin().compute(self.hash, |bucket| {
            let Some((_, bucket)) = bucket else { return Operation::Abort(()) };
            let alive: Bucket = bucket.iter().filter(|e| e.strong_count() > 0).cloned().collect();
            if alive.is_empty() { Operation::Remove } else { Operation::Insert(alive) }
        });
    }
}

#[cfg(test)]
mod test {
    use super::*;
    use crate::engine::request_for;
    use crate::{AssetPath, Bytes};

    fn find(registry: &Registry, path: &str, content: Option<&[u8]>) -> Arc<Entry> {
        let request = request_for::<Bytes>(AssetPath::label(path), ());
        registry.find_or_add(request, content.map(FileId::of_content), None)
    }

    #[test]
    fn equal_requests_share_an_entry_and_parts_also_need_equal_content() {
        let registry = Registry::default();
        let keys =
            [("a", None), ("a", None), ("b", None), ("a", Some(&b"1"[..])), ("a", Some(b"2"))];
        let entries = keys.map(|(path, content)| find(&registry, path, content));
        assert_eq!(entries.each_ref().map(|entry| entry.number), [1, 1, 2, 3, 4]);
        drop(entries);
        assert!(registry.by_hash.is_empty());
    }

    #[test]
    fn a_request_on_its_way_keeps_the_asset_and_a_removed_one_is_not_found() {
        let registry = Registry::default();
        let first = find(&registry, "a", None);
        assert!(!first.mark_removed());
        first.unpin();
        assert!(first.mark_removed());
        let second = find(&registry, "a", None);
        assert_ne!(first.number, second.number);
        drop(first);
        assert_eq!(find(&registry, "a", None).number, second.number);
    }
}
