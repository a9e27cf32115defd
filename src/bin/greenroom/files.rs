//! From a path on the command line to a source's root and the assets under it.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use greenroom::BoxError;
use greenroom::loader::{AssetPath, FileKind};
use walkdir::WalkDir;

use crate::WrongCall;

/// A lone file's root lies this many folders above its own, so a model can reach `../textures`.
const FOLDERS_ABOVE: usize = 2;

#[derive(Clone)]
pub struct Files {
    pub root: PathBuf,
    /// By kind, and then by path.
    pub assets: Vec<(FileKind, AssetPath)>,
}

impl Files {
    pub fn find(path: &Path) -> Result<Self, BoxError> {
        let wrong =
            |error: &dyn std::fmt::Display| WrongCall(format!("{}: {error}", path.display()));
        if !path.metadata().map_err(|error| wrong(&error))?.is_dir() {
            return Self::lone(path).map_err(|error| format!("{}: {error}", path.display()).into());
        }
        let files = Self::in_folder(path);
        if files.assets.is_empty() {
            return Err(wrong(&"it has no picture, sound, model or font in a known format").into());
        }
        Ok(files)
    }

    /// The content says what it is, and failing that the name.
    pub fn lone(path: &Path) -> Result<Self, BoxError> {
        if !path.metadata()?.is_file() {
            return Err("it is not a file".into());
        }
        let mut head = Vec::new();
        File::open(path)?.take(32).read_to_end(&mut head)?;

        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
        let folder = folder.unwrap_or(Path::new(".")).canonicalize()?;
        let root = folder.ancestors().take(FOLDERS_ABOVE + 1).last().unwrap_or(&folder).to_owned();
        let asset = asset_path(&folder.join(path.file_name().unwrap_or_default()), &root)?;
        let kind = FileKind::of_content(&head).or_else(|| FileKind::of_path(&asset));
        let kind =
            kind.ok_or("unknown format; it is no picture, sound, model or font that can be read")?;
        Ok(Self { root, assets: vec![(kind, asset)] })
    }

    /// Hidden files are left out: they belong to tools, as `.git` and macOS's `._hero.png` do.
    fn in_folder(root: &Path) -> Self {
        let walk = WalkDir::new(root).follow_links(true).into_iter();
        let visible = walk.filter_entry(|e| {
            e.depth() == 0 || !e.file_name().as_encoded_bytes().starts_with(b".")
        });
        let mut assets = Vec::new();
        for entry in visible {
            let found =
                entry.map_err(BoxError::from).and_then(|entry| match entry.file_type().is_file() {
                    true => asset_path(entry.path(), root).map(Some),
                    false => Ok(None),
                });
            match found {
                Ok(path) => {
                    assets.extend(path.and_then(|path| Some((FileKind::of_path(&path)?, path))))
                }
                Err(error) => log::warn!("skipped: {error}"),
            }
        }
        assets.sort_by(|a, b| (a.0, a.1.as_str()).cmp(&(b.0, b.1.as_str())));
        Self { root: root.to_owned(), assets }
    }
}

fn asset_path(file: &Path, root: &Path) -> Result<AssetPath, BoxError> {
    let relative = file.strip_prefix(root)?.to_str();
    Ok(AssetPath::new(relative.ok_or_else(|| format!("the name {file:?} is not Unicode"))?)?)
}
