use std::io;

use crate::{AnySource, AssetPath, Bytes, ReadContext, Source, Stat};

/// One folder of another source, as the root of this one.
pub(crate) struct Subfolder {
    source: AnySource,
    folder: String,
}

impl Subfolder {
    pub fn new(source: AnySource, folder: String) -> Self {
        Self { source, folder }
    }

    fn locate(&self, path: &str) -> io::Result<AssetPath> {
        let folder = &self.folder;
        AssetPath::new(folder).and_then(|_| AssetPath::new(&format!("{folder}/{path}"))).map_err(
            |error| {
                io::Error::new(io::ErrorKind::InvalidInput, format!("overlay {folder:?}: {error}"))
            },
        )
    }
}

impl Source for Subfolder {
    async fn stat(&self, path: &AssetPath, cx: &ReadContext) -> io::Result<Stat> {
        let stat = self.source.stat(&self.locate(path.as_str())?, cx).await?;
        // The files of two folders may have equal versions.
        Ok(stat.version.map_or(stat, |version| stat.with_version((&self.folder, version))))
    }

    async fn head(&self, path: &AssetPath, length: usize, cx: &ReadContext) -> io::Result<Bytes> {
        self.source.head(&self.locate(path.as_str())?, length, cx).await
    }

    async fn read(&self, path: &AssetPath, cx: &ReadContext) -> io::Result<Bytes> {
        self.source.read(&self.locate(path.as_str())?, cx).await
    }

    async fn list(
        &self,
        folder: &str,
        depth: usize,
        cx: &ReadContext,
    ) -> io::Result<Vec<AssetPath>> {
        let paths = self.source.list(self.locate(folder)?.as_str(), depth, cx).await?;
        Ok(paths.iter().filter_map(|path| path.relative_to(&self.folder)).collect())
    }
}
