//! How the names on a disk are really spelt.

use std::fs;
use std::path::Path;

use foldhash::{HashMap, HashSet};
use parking_lot::Mutex;

use crate::AssetPath;

/// The names in each folder that has been looked at, so that no file costs a listing of its own.
#[derive(Debug, Default)]
pub(super) struct Spellings(Mutex<HashMap<String, HashSet<String>>>);

impl Spellings {
    /// The path of a file that differs from `path` in letter case alone, unless that one is there.
    pub fn other(&self, root: &Path, path: &AssetPath) -> Option<String> {
        let mut found = Vec::new();
        for wanted in path.as_str().split('/') {
            found.push(self.name_in(root, found.join("/"), wanted)?);
        }
        Some(found.join("/")).filter(|spelling| spelling != path.as_str())
    }

    fn name_in(&self, root: &Path, folder: String, wanted: &str) -> Option<String> {
        if self.0.lock().get(&folder).is_some_and(|names| names.contains(wanted)) {
            return Some(wanted.into());
        }
        let entries = fs::read_dir(root.join(".").join(&folder)).ok()?;
        let names: HashSet<_> =
            entries.filter_map(|entry| entry.ok()?.file_name().into_string().ok()).collect();
        let lower = wanted.to_lowercase();
        let alike = || names.iter().filter(|name| name.to_lowercase() == lower).min();
        let name = names.get(wanted).or_else(alike).cloned();
        self.0.lock().insert(folder, names);
        name
    }
}
