//! Where a relative path leads. Players start a game from any folder, so what isn't in the working
//! directory is looked for beside the executable.

use std::path::{self, Path, PathBuf};

#[derive(Debug, Clone)]
pub(super) struct Location {
    pub path: PathBuf,
    /// The place beside the executable, where it wasn't found either.
    also_tried: Option<PathBuf>,
}

impl Location {
    pub fn find(path: PathBuf) -> Self {
        if path.is_absolute() || path.as_os_str().is_empty() || path.exists() {
            return Self { path, also_tried: None };
        }
        let beside = std::env::current_exe().ok().and_then(|exe| Some(exe.parent()?.join(&path)));
        match beside {
            Some(path) if path.exists() => Self { path, also_tried: None },
            also_tried => Self { path, also_tried },
        }
    }

    /// Both places, for a message, while it is in neither.
    pub fn places_tried(&self) -> Option<String> {
        let (first, second) = (absolute(&self.path), self.also_tried.as_ref()?);
        (first != *second && !first.exists())
            .then(|| format!("neither {} nor {} exists", first.display(), second.display()))
    }
}

pub(super) fn absolute(path: &Path) -> PathBuf {
    path::absolute(path).unwrap_or_else(|_| path.into())
}
