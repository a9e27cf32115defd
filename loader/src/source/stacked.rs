use std::io;
use std::path::PathBuf;

use super::is_missing;
use crate::{AnySource, AssetPath, Bytes, ReadContext, Source, Stat};

/// Sources on top of one another. A file comes from the highest that has it, so a patch or mod
/// overrides the base. A file that is there but can't be read is an error, and never falls through.
///
/// ```
/// use greenroom_loader::{Bytes, Loader, Memory, Stacked};
///
/// let base = Memory::new().with("hat.txt", "grey").with("coat.txt", "grey");
/// let patch = Memory::new().with("hat.txt", "red");
/// let loader = Loader::new(Stacked::new(base).overridden_by(patch));
/// assert_eq!(loader.load::<Bytes>("hat.txt").wait()?.text(), "red");
/// assert_eq!(loader.load::<Bytes>("coat.txt").wait()?.text(), "grey");
/// # Ok::<(), greenroom_loader::Error>(())
/// ```
#[derive(Clone)]
pub struct Stacked {
    /// The base first.
    layers: Vec<AnySource>,
}

impl Stacked {
    /// A stack of one.
    pub fn new(base: impl Into<AnySource>) -> Self {
        Self { layers: vec![base.into()] }
    }

    /// Puts `patch` on top. A folder that doesn't exist counts as empty.
    #[must_use]
    pub fn overridden_by(mut self, patch: impl Into<AnySource>) -> Self {
        self.layers.push(patch.into());
        self
    }

    /// The highest layer among the lowest `count` that has `path`, and what it says of it.
    async fn find(
        &self,
        count: usize,
        path: &AssetPath,
        cx: &ReadContext,
    ) -> Option<(usize, io::Result<Stat>)> {
        for (height, layer) in self.layers[..count].iter().enumerate().rev() {
            match layer.stat(path, cx).await {
                Err(error) if is_missing(&error) => {}
                answer => return Some((height, answer)),
            }
        }
        None
    }

    /// Each layer says where it looked, and may know a better spelling.
    async fn explain_missing(&self, path: &AssetPath, cx: &ReadContext) -> io::Result<Bytes> {
        let mut reasons = Vec::new();
        for layer in self.layers.iter().rev() {
            match layer.read(path, cx).await {
                Err(error) if is_missing(&error) => reasons.push(error.to_string()),
                answer => return answer,
            }
        }
        reasons.dedup();
        Err(io::Error::new(io::ErrorKind::NotFound, reasons.join(", and ")))
    }
}

impl Source for Stacked {
    async fn stat(&self, path: &AssetPath, cx: &ReadContext) -> io::Result<Stat> {
        let (height, stat) =
            self.find(self.layers.len(), path, cx).await.ok_or(io::ErrorKind::NotFound)?;
        let stat = stat?;
        // Two layers may number their versions alike.
        Ok(stat.version.map_or(stat, |version| stat.with_version((height, version))))
    }

    async fn head(&self, path: &AssetPath, length: usize, cx: &ReadContext) -> io::Result<Bytes> {
        let (height, _) =
            self.find(self.layers.len(), path, cx).await.ok_or(io::ErrorKind::NotFound)?;
        self.layers[height].head(path, length, cx).await
    }

    async fn read(&self, path: &AssetPath, cx: &ReadContext) -> io::Result<Bytes> {
        let mut count = self.layers.len();
        while let Some((height, stat)) = self.find(count, path, cx).await {
            // This may not be the layer whose size the loader has checked.
            let size = stat.map_or(0, Stat::size);
            cx.limits().check_file(size).map_err(io::Error::other)?;
            match self.layers[height].read(path, cx).await {
                Err(error) if is_missing(&error) => count = height,
                answer => return answer,
            }
        }
        self.explain_missing(path, cx).await
    }

    async fn list(
        &self,
        folder: &str,
        depth: usize,
        cx: &ReadContext,
    ) -> io::Result<Vec<AssetPath>> {
        let mut paths = Vec::new();
        for layer in &self.layers {
            paths.extend(layer.list(folder, depth, cx).await?);
        }
        paths.sort();
        paths.dedup();
        Ok(paths)
    }

    fn max_requests(&self) -> Option<usize> {
        self.layers.iter().filter_map(AnySource::max_requests).min()
    }

    fn folders(&self) -> Vec<PathBuf> {
        self.layers.iter().flat_map(AnySource::folders).collect()
    }
}
