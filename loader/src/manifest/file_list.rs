use super::pattern::expand;
use crate::{AssetPath, BoxError, Cost, FileInfo, Load, LoadContext};

/// The names of the files under a folder, or of those that match a glob. It reads none of them.
///
/// ```
/// use greenroom_loader::{FileList, Loader, Memory};
///
/// let files = Memory::new().with("levels/1.map", "").with("levels/art/1.png", "");
/// let loader = Loader::new(files);
/// assert_eq!(loader.load::<FileList>("levels").wait()?.paths().len(), 2);
/// assert_eq!(loader.load::<FileList>("levels/*.map").wait()?.paths()[0].as_str(), "levels/1.map");
/// # Ok::<(), greenroom_loader::Error>(())
/// ```
///
/// Globs are those of a [`Manifest`](crate::Manifest), and `**/*` lists all files. A missing folder has
/// none, and names that begin with a dot are left out. It is reloaded when files come or go.
#[derive(Debug, Clone)]
pub struct FileList(Vec<AssetPath>);

impl FileList {
    /// From the source's root, in order of name.
    pub fn paths(&self) -> &[AssetPath] {
        &self.0
    }
}

impl Load for FileList {
    type Options = ();
    const HAS_FILE: bool = false;

    async fn load(cx: &LoadContext, _: &()) -> Result<Self, BoxError> {
        let path = cx.path().as_str();
        let glob = if path.contains(['*', '?']) { path.into() } else { format!("{path}/**/*") };
        expand(cx, &AssetPath::label(""), &glob, true).await.map(Self)
    }

    fn cost(_: &FileInfo, _: &()) -> Cost {
        Cost::default().with_dependencies(0)
    }

    fn size(&self) -> u64 {
        self.0.iter().map(|path| (size_of::<AssetPath>() + path.as_str().len()) as u64).sum()
    }
}
