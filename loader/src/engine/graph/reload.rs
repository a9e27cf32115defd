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

/// Files and folders, with their names composed. The root is the empty string.
struct Changes<'a> {
    paths: HashSet<&'a str>,
    their_folders: HashSet<&'a str>,
}

impl Changes<'_> {
    fn cover(&self, path: &str) -> bool {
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

    /// Whatever was made of these files or folders, and all that depends on it. This walks all assets.
    pub fn affected_by(&self, paths: &[AssetPath]) -> BTreeSet<AssetId> {
        let paths: Vec<_> = paths.iter().map(|path| composed(path.as_str())).collect();
        let paths = || paths.iter().map(|path| &**path);
        let their_folders = paths().filter(|path| !is_hidden(path)).flat_map(upwards).collect();
        let changes = Changes { paths: paths().collect(), their_folders };

        let own = self.nodes.iter().filter(|(_, node)| changes.cover(node.path().as_str()));
        let others = self.inputs.iter().filter(|(_, all)| all.iter().any(|it| changes.affect(it)));
        let mut open: Vec<_> = own.map(|(id, _)| id).chain(others.map(|(id, _)| *id)).collect();
        let mut affected = BTreeSet::new();
        while let Some(id) = open.pop() {
            if affected.insert(id) {
                open.extend(self.dependants(id));
            }
        }
        affected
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
