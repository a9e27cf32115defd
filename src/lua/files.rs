//! Every script of the source, as one asset.

use std::collections::BTreeMap;

use crate::loader::{Cost, FileInfo};
use crate::{BoxError, Bytes, FileList, Load, LoadContext};

pub const MAIN: &str = "main.lua";

/// By path, each script's text or why it can't be read. It is reloaded when one is saved, comes or goes.
pub struct ScriptFiles(BTreeMap<String, Result<String, String>>);

impl ScriptFiles {
    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    pub fn get(&self, path: &str) -> Option<&Result<String, String>> {
        self.0.get(path)
    }

    /// The paths of those that are new, gone or different.
    pub fn changed_since(&self, older: &Self) -> Vec<String> {
        let paths = self.paths().chain(older.paths());
        paths.filter(|path| self.get(path) != older.get(path)).map(String::from).collect()
    }
}

impl Load for ScriptFiles {
    type Options = ();
    const HAS_FILE: bool = false;

    async fn load(cx: &LoadContext, _: &()) -> Result<Self, BoxError> {
        let list = cx.load_from_root::<FileList>("**/*.lua").await?;
        let handles =
            Vec::from_iter(list.paths().iter().map(|path| cx.load_from_root::<Bytes>(path)));
        let mut files = BTreeMap::new();
        for (path, handle) in list.paths().iter().zip(handles) {
            let text = handle.await.map(|bytes| bytes.text().into_owned());
            files.insert(path.to_string(), text.map_err(|error| error.cause().to_string()));
        }
        Ok(Self(files))
    }

    fn cost(_: &FileInfo, _: &()) -> Cost {
        Cost::default()
    }

    fn size(&self) -> u64 {
        self.0.values().flatten().map(|text| text.len() as u64).sum()
    }
}
