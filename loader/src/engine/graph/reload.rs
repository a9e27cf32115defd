//! Which assets a change to some files affects.

use std::collections::BTreeSet;

use foldhash::HashSet;

use super::AssetGraph;
use crate::AssetPath;
use crate::engine::AssetId;
use crate::path::{composed, is_hidden};

/// What went into an asset, beside its own file and the dependencies that it keeps.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum ReloadInput {
    File(AssetPath),
    /// The names of the files anywhere under a folder.
    Listing(String),
}

/// Files and folders that have changed, with their names composed. The root is the empty string.
#[derive(Default)]
pub(crate) struct Changes {
    paths: HashSet<String>,
    their_folders: HashSet<String>,
}

impl Changes {
    pub fn new(paths: &[AssetPath]) -> Self {
        let paths = HashSet::from_iter(paths.iter().map(|it| composed(it.as_str()).into_owned()));
        let visible = paths.iter().filter(|path| !is_hidden(path));
        let their_folders = visible.flat_map(|path| upwards(path).skip(1));
        let their_folders =
            HashSet::from_iter(their_folders).into_iter().map(String::from).collect();
        Self { paths, their_folders }
    }

    pub fn extend(&mut self, more: Self) {
        self.paths.extend(more.paths);
        self.their_folders.extend(more.their_folders);
    }

    pub fn cover(&self, path: &str) -> bool {
        upwards(&composed(path)).any(|place| self.paths.contains(place))
    }

    fn affect(&self, input: &ReloadInput) -> bool {
        match input {
            ReloadInput::File(path) => self.cover(path.as_str()),
            ReloadInput::Listing(folder) => {
                self.cover(folder) || self.their_folders.contains(&*composed(folder))
            }
        }
    }
}

/// `path`, and each folder above it.
fn upwards(path: &str) -> impl Iterator<Item = &str> {
    let folders = path.rmatch_indices('/').map(|(end, _)| &path[..end]);
    std::iter::once(path).chain(folders).chain([""])
}

impl AssetGraph {
    pub fn add_input(&mut self, id: AssetId, input: ReloadInput) {
        if self.nodes.contains_key(id) {
            self.inputs.entry(id).or_default().insert(input);
        }
    }

    /// Gives `to` what went into `from`.
    pub fn move_inputs(&mut self, from: AssetId, to: AssetId) {
        if let Some(inputs) = self.inputs.remove(&from) {
            self.inputs.entry(to).or_default().extend(inputs);
        }
    }

    /// Whatever was itself made of the changed files. This walks all assets.
    pub fn made_of(&self, changes: &Changes) -> Vec<AssetId> {
        self.nodes.keys().filter(|id| self.is_made_of(*id, changes)).collect()
    }

    pub fn is_made_of(&self, id: AssetId, changes: &Changes) -> bool {
        changes.cover(self.nodes[id].path().as_str())
            || self.inputs.get(&id).is_some_and(|all| all.iter().any(|it| changes.affect(it)))
    }

    /// `open` and all that depends on it, as far as `counts` holds.
    pub fn with_dependants(
        &self,
        mut open: Vec<AssetId>,
        counts: impl Fn(AssetId) -> bool,
    ) -> BTreeSet<AssetId> {
        let mut found = BTreeSet::new();
        while let Some(id) = open.pop() {
            if counts(id) && found.insert(id) {
                open.extend(self.dependants(id));
            }
        }
        found
    }

    /// Keeps in mind the files of a dependency that `parent` lets go of.
    pub(super) fn remember_dependency(&mut self, parent: AssetId, dependency: AssetId) {
        for id in self.subtree(dependency) {
            let own = ReloadInput::File(self.nodes[id].path().clone());
            let others = self.inputs.get(&id).cloned().unwrap_or_default();
            self.inputs.entry(parent).or_default().extend(others.into_iter().chain([own]));
        }
    }
}
