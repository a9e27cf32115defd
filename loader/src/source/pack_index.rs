//! What a pack may know of its files' dependencies, so that the bar has its length before they are read.

use std::collections::BTreeMap;

use foldhash::HashMap;
use serde_json::{Value, json};

use crate::AssetPath;

/// Its entry.
pub const PACK_INDEX: &str = ".greenroom/index.json";
const VERSION: u64 = 1;
/// Enough for 200,000 files that name others.
pub(super) const LARGEST_INDEX: u64 = 16 << 20;

/// For each file, the size of all that it names, at any depth.
pub fn write_pack_index(dependency_bytes: &BTreeMap<&str, u64>) -> Vec<u8> {
    json!({ "version": VERSION, "dependency_bytes": dependency_bytes }).to_string().into()
}

/// `None` where it is damaged or of a later version. The pack works without it.
pub(super) fn read(file: &[u8]) -> Option<HashMap<AssetPath, u64>> {
    let index = serde_json::from_slice::<Value>(file).ok().filter(|it| it["version"] == VERSION)?;
    let files = index["dependency_bytes"].as_object()?.iter();
    files.map(|(path, bytes)| Some((AssetPath::new(path).ok()?, bytes.as_u64()?))).collect()
}
