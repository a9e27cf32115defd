//! Keeps a watch on each of the source's folders, whichever folder has that name now.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use notify::{RecommendedWatcher, RecursiveMode, Watcher};
use same_file::Handle;

pub(super) struct Roots {
    watcher: RecommendedWatcher,
    /// By the source's name for it. `None` while there is no such folder.
    roots: HashMap<PathBuf, Option<Root>>,
    /// Those of the latest switch, which may not have been applied yet.
    expected: Vec<PathBuf>,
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
        Self { watcher, roots: HashMap::new(), expected: Vec::new() }
    }

    /// Also watches these, from now until the next call.
    pub fn expect(&mut self, folders: Vec<PathBuf>) {
        folders.iter().cloned().for_each(|folder| self.add(folder));
        self.expected = folders;
    }

    /// Watches `folders`, and returns whether one that it knew is another folder now.
    pub fn follow(&mut self, mut folders: Vec<PathBuf>) -> bool {
        folders.extend(self.expected.iter().cloned());
        let is_gone = |folder: &PathBuf, root: &mut _| {
            !folders.contains(folder) || *root != Root::find(folder)
        };
        let gone = HashMap::<_, _>::from_iter(self.roots.extract_if(is_gone));
        for old in gone.values().flatten() {
            // The watch of a deleted folder has ended by itself.
            let _ = self.watcher.unwatch(&old.path);
            // That has also ended the watches of roots that overlap it.
            let overlaps =
                |it: &&Root| it.path.starts_with(&old.path) || old.path.starts_with(&it.path);
            for root in self.roots.values().flatten().filter(overlaps) {
                let _ = self.watcher.watch(&root.path, RecursiveMode::Recursive);
            }
        }
        let was_replaced = folders.iter().any(|folder| gone.contains_key(folder));
        folders.into_iter().for_each(|folder| self.add(folder));
        was_replaced
    }

    /// What each root that has `path` calls it.
    pub fn relative(&self, path: &Path) -> impl Iterator<Item = String> {
        let within =
            |root: &Root| Some(path.strip_prefix(&root.path).ok()?.to_str()?.replace('\\', "/"));
        self.roots.values().flatten().filter_map(within)
    }

    fn add(&mut self, folder: PathBuf) {
        if self.roots.contains_key(&folder) {
            return;
        }
        let root = Root::find(&folder);
        match root.as_ref().map(|root| self.watcher.watch(&root.path, RecursiveMode::Recursive)) {
            Some(Ok(())) => {}
            Some(Err(error)) => log::warn!("{} is not watched: {error}", folder.display()),
            None => log::warn!("{} is not there, and will be watched once it is", folder.display()),
        }
        self.roots.insert(folder, root);
    }
}
