use std::borrow::Cow;
use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

/// A normalised path inside a [`Source`](crate::Source): forward slashes, no `.` or `..`.
///
/// Every way to spell one path gives the same value, and none leaves the source's root. Paths that
/// differ only in Unicode composition, as `é` does from `e` and an accent, keep their text and are equal.
#[derive(Clone)]
pub struct AssetPath(Arc<str>);

/// Why a string is not an [`AssetPath`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum PathError {
    /// It names no file.
    #[error("the path is empty")]
    Empty,
    /// It starts with a slash or a drive, or is a URL.
    #[error("the path is absolute, and must be relative to the asset root")]
    Absolute,
    /// Its `..` parts climb above the root.
    #[error("the path leaves the asset root")]
    OutsideRoot,
}

impl AssetPath {
    /// Normalises `path`. Either slash separates folders.
    ///
    /// ```
    /// # use greenroom_loader::AssetPath;
    /// assert_eq!(AssetPath::new(r".\maps\old\..\cave.png")?.as_str(), "maps/cave.png");
    /// # Ok::<(), greenroom_loader::PathError>(())
    /// ```
    pub fn new(path: &str) -> Result<Self, PathError> {
        Self::resolve("", path)
    }

    /// The path that `relative` means when written inside this file.
    pub fn sibling(&self, relative: &str) -> Result<Self, PathError> {
        Self::resolve(self.0.rsplit_once('/').map_or("", |(folder, _)| folder), relative)
    }

    /// The path as text.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The part after the last slash.
    pub fn file_name(&self) -> &str {
        self.0.rsplit_once('/').map_or(&self.0, |(_, name)| name)
    }

    /// Whether the file name ends in a dot and one of `extensions`, in any letter case.
    pub fn has_extension(&self, extensions: &[&str]) -> bool {
        let Some((_, own)) = self.file_name().rsplit_once('.') else { return false };
        extensions.iter().any(|extension| extension.eq_ignore_ascii_case(own))
    }

    /// The rest of it, where it lies inside `folder`.
    pub(crate) fn relative_to(&self, folder: &str) -> Option<Self> {
        let rest = self.0.splitn(folder.split('/').count() + 1, '/').last()?;
        let own_folder = self.0[..self.0.len() - rest.len()].strip_suffix('/')?;
        (composed(own_folder) == composed(folder)).then(|| Self::label(rest))
    }

    /// Like `new`, where an empty path means the root.
    pub(crate) fn of_folder(path: &str) -> Result<Self, PathError> {
        match Self::new(path) {
            Err(PathError::Empty) => Ok(Self::label("")),
            other => other,
        }
    }

    /// A name for messages and keys, which is never handed to a source.
    pub(crate) fn label(text: &str) -> Self {
        Self(text.into())
    }

    fn resolve(folder: &str, path: &str) -> Result<Self, PathError> {
        if path.starts_with(['/', '\\']) || path.contains("://") {
            return Err(PathError::Absolute);
        }
        let mut normal = String::with_capacity(folder.len() + 1 + path.len());
        normal.push_str(folder);
        for part in path.split(['/', '\\']) {
            match part {
                "" | "." => {}
                ".." if normal.is_empty() => return Err(PathError::OutsideRoot),
                ".." => normal.truncate(normal.rfind('/').unwrap_or(0)),
                name => {
                    if !normal.is_empty() {
                        normal.push('/');
                    }
                    normal.push_str(name);
                }
            }
        }
        if has_drive(path) || has_drive(&normal) {
            Err(PathError::Absolute)
        } else if normal.is_empty() {
            Err(PathError::Empty)
        } else {
            Ok(Self(normal.into()))
        }
    }
}

/// The form in which names are compared. macOS stores many of them decomposed.
#[cfg(not(target_family = "wasm"))]
pub(crate) fn composed(text: &str) -> Cow<'_, str> {
    use unicode_normalization::{UnicodeNormalization, is_nfc};
    if text.is_ascii() || is_nfc(text) { text.into() } else { String::from_iter(text.nfc()).into() }
}

/// This crate's tables are smaller, which counts on a web page.
#[cfg(target_family = "wasm")]
pub(crate) fn composed(text: &str) -> Cow<'_, str> {
    let composer = icu_normalizer::ComposingNormalizerBorrowed::new_nfc();
    if text.is_ascii() { text.into() } else { composer.normalize(text) }
}

/// Whether any name in it begins with a dot. No listing has such a file.
pub(crate) fn is_hidden(path: &str) -> bool {
    path.split('/').any(|name| name.starts_with('.'))
}

fn has_drive(path: &str) -> bool {
    matches!(path.as_bytes(), [letter, b':', ..] if letter.is_ascii_alphabetic())
}

impl PartialEq for AssetPath {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0 || composed(&self.0) == composed(&other.0)
    }
}

impl Eq for AssetPath {}

impl Hash for AssetPath {
    fn hash<H: Hasher>(&self, state: &mut H) {
        composed(&self.0).hash(state);
    }
}

impl Ord for AssetPath {
    fn cmp(&self, other: &Self) -> Ordering {
        composed(&self.0).cmp(&composed(&other.0))
    }
}

impl PartialOrd for AssetPath {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl AsRef<str> for AssetPath {
    fn as_ref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for AssetPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl fmt::Debug for AssetPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_path_are_equal() {
        for spelling in ["a/b.png", "./a/b.png", r"a\b.png", "a//b.png", "a/c/../b.png"] {
            assert_eq!(AssetPath::new(spelling).unwrap().as_str(), "a/b.png");
        }
    }

    #[test]
    fn no_path_leaves_the_root() {
        let model = AssetPath::new("models/ship.gltf").unwrap();
        assert_eq!(model.sibling("../maps/a.png").unwrap().as_str(), "maps/a.png");
        assert_eq!(model.sibling("../../a.png"), Err(PathError::OutsideRoot));
        for absolute in ["/a.png", r"\\host\a.png", r"C:\a.png", "../C:/a.png", "file:///a.png"] {
            assert_eq!(model.sibling(absolute), Err(PathError::Absolute), "{absolute}");
        }
        assert_eq!(AssetPath::new("a/.."), Err(PathError::Empty));
    }
}
