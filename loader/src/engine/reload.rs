//! Loads assets again after their files have changed.
//!
//! A loaded asset stays ready, with its old value, while a new attempt runs in the same slot.

use std::sync::Arc;

use foldhash::HashSet;

use super::slot::{Outcome, Owner};
use super::{Core, SlotId, State};
use crate::AssetPath;
use crate::path::is_hidden;

/// What went into an asset, beside its own file and the dependencies that it keeps.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum ReloadInput {
    File(AssetPath),
    /// The names of the files anywhere under a folder.
    Listing(String),
}

/// Files and folders. The root is the empty string.
struct Changes<'a> {
    paths: HashSet<&'a str>,
    their_folders: HashSet<&'a str>,
}

impl Changes<'_> {
    fn cover(&self, path: &str) -> bool {
        upwards(path).any(|place| self.paths.contains(place))
    }

    fn affect(&self, consulted: &ReloadInput) -> bool {
        match consulted {
            ReloadInput::File(path) => self.cover(path.as_str()),
            ReloadInput::Listing(folder) => {
                self.cover(folder) || self.their_folders.contains(folder.as_str())
            }
        }
    }
}

/// `path`, and each folder above it.
fn upwards(path: &str) -> impl Iterator<Item = &str> {
    let folders = path.rmatch_indices('/').map(|(end, _)| &path[..end]);
    std::iter::once(path).chain(folders).chain([""])
}

impl State {
    pub fn consult(&mut self, id: SlotId, consulted: impl IntoIterator<Item = ReloadInput>) {
        if self.slots.get(id).is_some_and(|slot| slot.can_retry) {
            self.consulted.entry(id).or_default().extend(consulted);
        }
    }

    /// Keeps in mind the files of a dependency that `parent` lets go of.
    pub fn remember_dependency(&mut self, parent: SlotId, dependency: SlotId) {
        let mut consulted = Vec::new();
        for id in self.reachable_from(dependency).into_keys() {
            consulted.push(ReloadInput::File(self.slots[id].path().clone()));
            consulted.extend(self.consulted.get(&id).into_iter().flatten().cloned());
        }
        self.consult(parent, consulted);
    }

    /// Restarts all at once whatever was made of `paths`. Dependants then wait for what they need.
    pub fn reload(&mut self, core: &Arc<Core>, paths: &[&str]) {
        if self.closed {
            return;
        }
        let affected = self.affected_by(&Changes {
            paths: paths.iter().copied().collect(),
            their_folders: paths
                .iter()
                .filter(|path| !is_hidden(path))
                .flat_map(|path| upwards(path))
                .collect(),
        });
        for id in affected {
            if !self.slots.contains_key(id) {
                continue;
            }
            self.retire_parts(id);
            if !self.slots[id].can_retry || self.slots[id].is_part {
                continue;
            }
            if matches!(self.slots[id].outcome, Outcome::Failed { .. }) {
                self.stop(id);
                self.retry(core, id, u64::MAX);
            } else {
                self.restart(core, id);
            }
        }
    }

    /// The attempt that ends may hold the only claims on a level that is nearly loaded.
    fn restart(&mut self, core: &Arc<Core>, id: SlotId) {
        let slot = &self.slots[id];
        let carried =
            Vec::from_iter(slot.dependencies.iter().copied().filter(|_| slot.run.is_some()));
        carried.iter().for_each(|dependency| self.claim(*dependency, Owner::Asset(id)));
        self.stop(id);
        self.start(core, id);
        if let Some(run) = &mut self.slots[id].run {
            run.carried = carried;
        }
    }

    fn affected_by(&self, changes: &Changes) -> Vec<SlotId> {
        let own = self.slots.iter().filter(|(_, slot)| changes.cover(slot.path().as_str()));
        let others = self.consulted.iter().filter(|(_, all)| all.iter().any(|c| changes.affect(c)));
        let mut open: Vec<_> = own.map(|(id, _)| id).chain(others.map(|(id, _)| *id)).collect();
        let mut affected = std::collections::BTreeSet::new();
        while let Some(id) = open.pop() {
            if let Some(slot) = self.slots.get(id)
                && affected.insert(id)
            {
                open.extend(slot.claims.iter().filter_map(|(owner, _)| match owner {
                    Owner::Asset(parent) => Some(*parent),
                    Owner::Caller(_) | Owner::Batch(_) => None,
                }));
            }
        }
        affected.into_iter().collect()
    }

    /// The new file's parts have the old ones' names, and must not be taken for them.
    pub fn retire_parts(&mut self, id: SlotId) {
        let mut open = Vec::from_iter(self.slots[id].dependencies.iter().copied());
        while let Some(id) = open.pop() {
            let slot = &self.slots[id];
            if slot.is_part && self.by_key.get(&slot.key) == Some(&id) {
                self.by_key.remove(&slot.key);
                open.extend(&slot.dependencies);
            }
        }
    }
}
