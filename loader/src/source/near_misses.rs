//! What a missing path may have been meant to be, found without a walk over all files.

use foldhash::HashMap;

use crate::AssetPath;
use crate::path::composed;

#[derive(Debug, Default)]
pub(super) struct NearMisses {
    by_lower_case: HashMap<String, AssetPath>,
    by_path_within_top_folder: HashMap<String, AssetPath>,
}

impl NearMisses {
    pub fn among<'a>(paths: impl Iterator<Item = &'a AssetPath>) -> Self {
        let keep_first = |map: &mut HashMap<String, AssetPath>, key: String, path: &AssetPath| {
            let known = map.entry(key).or_insert_with(|| path.clone());
            *known = path.min(known).clone();
        };
        let mut near = Self::default();
        for path in paths {
            keep_first(&mut near.by_lower_case, composed(path.as_str()).to_lowercase(), path);
            if let Some((_, within)) = path.as_str().split_once('/') {
                keep_first(&mut near.by_path_within_top_folder, composed(within).into(), path);
            }
        }
        near
    }

    /// A path that differs in letter case alone.
    pub fn other_spelling(&self, path: &AssetPath) -> Option<&str> {
        self.by_lower_case.get(&composed(path.as_str()).to_lowercase()).map(AssetPath::as_str)
    }

    /// Zipping a folder, rather than what is in it, puts its name before every path.
    pub fn in_top_folder(&self, path: &AssetPath) -> Option<&AssetPath> {
        self.by_path_within_top_folder.get(&*composed(path.as_str()))
    }
}
