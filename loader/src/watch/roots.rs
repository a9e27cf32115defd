//! Keeps a watch on each of the source's folders, whichever folder has that name now.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use notify::{RecommendedWatcher, RecursiveMode, Watcher};
use same_file::Handle;

pub(super) struct Roots {
    watcher: RecommendedWatcher,
    /// By the source's name for it. `None` while there is no such folder.
    roots: HashMap<PathBuf, Option<Root>>,
}

#[derive(PartialEq)]
struct Root {
    /// With links resolved, as events have it.
    path: PathBuf,
    /// While this is open, no new folder can be given the same number and pass for the old one.
    identity: Handle,
}

impl Root {
    fn find(folder: &Path) -> Option<Self> {
        let path = folder.join(".").canonicalize().ok()?;
        Some(Self { identity: Handle::from_path(&path).ok()?, path })
    }
}

impl Roots {
    pub fn new(watcher: RecommendedWatcher) -> Self {
        Self { watcher, roots: HashMap::new() }
    }

    /// Watches `folders` and no others. Returns whether one that it knew is another folder now.
    pub fn follow(&mut self, folders: Vec<PathBuf>) -> bool {
        let found = HashMap::from_iter(folders.into_iter().map(|it| (it.clone(), Root::find(&it))));
        if found == self.roots {
            return false;
        }
        let before = std::mem::replace(&mut self.roots, found);
        // One root may lie inside another, so all are watched afresh.
        for root in before.values().flatten() {
            // The watch of a deleted folder has ended by itself.
            let _ = self.watcher.unwatch(&root.path);
        }
        for (folder, root) in &self.roots {
            let watched = match root {
                Some(root) => self.watcher.watch(&root.path, RecursiveMode::Recursive),
                None if before.contains_key(folder) => Ok(()),
                None => Err(notify::Error::path_not_found()),
            };
            if let Err(error) = watched {
                log::warn!("{} is not watched: {error}", folder.display());
            }
        }
        self.roots.iter().any(|(folder, root)| before.get(folder).is_some_and(|old| old != root))
    }

    /// What each root that has `path` calls it.
    pub fn relative(&self, path: &Path) -> impl Iterator<Item = String> {
        let within =
            |root: &Root| Some(path.strip_prefix(&root.path).ok()?.to_str()?.replace('\\', "/"));
        self.roots.values().flatten().filter_map(within)
    }
}
