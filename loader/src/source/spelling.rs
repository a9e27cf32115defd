//! How the names on a disk are really spelt.

use std::fs;
use std::path::Path;

use foldhash::HashMap;
use parking_lot::Mutex;

use crate::AssetPath;
use crate::path::composed;

/// From each composed name to the one on the disk.
type Names = HashMap<String, String>;

/// The names in each folder that has been looked at, so that no file costs a listing of its own.
#[derive(Debug, Default)]
pub(super) struct Spellings(Mutex<HashMap<String, Names>>);

impl Spellings {
    /// The path of a file that differs from `path` in letter case, unless that one is there.
    pub fn other(&self, root: &Path, path: &AssetPath) -> Option<String> {
        self.find(root, path.as_str()).filter(|found| composed(found) != composed(path.as_str()))
    }

    /// The same path as the disk has it, where that is in another Unicode composition.
    pub fn recomposed(&self, root: &Path, path: &str) -> Option<String> {
        if path.is_ascii() || root.join(path).exists() {
            return None;
        }
        let mut found = self.find(root, path)?;
        if !root.join(&found).exists() {
            // It has been renamed since its folder was listed.
            self.0.lock().clear();
            found = self.find(root, path)?;
        }
        Some(found).filter(|found| composed(found) == composed(path))
    }

    fn find(&self, root: &Path, path: &str) -> Option<String> {
        let mut found = Vec::new();
        for wanted in path.split('/') {
            found.push(self.name_in(root, found.join("/"), &composed(wanted))?);
        }
        Some(found.join("/"))
    }

    fn name_in(&self, root: &Path, folder: String, wanted: &str) -> Option<String> {
        if let Some(name) = self.0.lock().get(&folder).and_then(|names| names.get(wanted)) {
            return Some(name.clone());
        }
        let entries = fs::read_dir(root.join(".").join(&folder)).ok()?;
        let names = entries.filter_map(|entry| entry.ok()?.file_name().into_string().ok());
        let names: Names = names.map(|name| (composed(&name).into_owned(), name)).collect();
        let lower = wanted.to_lowercase();
        let alike = || Some(names.iter().filter(|(key, _)| key.to_lowercase() == lower).min()?.1);
        let name = names.get(wanted).or_else(alike).cloned();
        self.0.lock().insert(folder, names);
        name
    }
}
