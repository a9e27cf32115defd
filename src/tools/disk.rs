//! Finds files on the disk, and writes them whole.

use std::collections::HashSet;
use std::fs::File;
use std::io::{BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;
use greenroom_loader::{AssetPath, BoxError};
use walkdir::WalkDir;

/// A file that appears whole or not at all. An earlier one stays until then.
pub struct OutputFile {
    path: PathBuf,
    file: AtomicWriteFile,
}

impl OutputFile {
    /// The error says why nothing can be written there.
    pub fn open(path: &Path) -> Result<Self, String> {
        let wrong = |cause: &str| format!("{} can't be written: {cause}", path.display());
        if path.metadata().is_ok_and(|there| !there.is_file()) {
            return Err(wrong("it is there, and is no plain file"));
        }
        let file = AtomicWriteFile::open(path).map_err(|error| wrong(&error.to_string()))?;
        Ok(Self { path: path.into(), file })
    }

    /// Puts what `write` has written in the file's place.
    pub fn write<R>(
        self,
        write: impl FnOnce(&mut BufWriter<&File>) -> Result<R, BoxError>,
    ) -> Result<R, BoxError> {
        let Self { path, file } = self;
        let write_and_commit = || -> Result<R, BoxError> {
            let mut buffered = BufWriter::new(file.as_file());
            let result = write(&mut buffered)?;
            buffered.flush()?;
            drop(buffered);
            file.commit()?;
            Ok(result)
        };
        Ok(write_and_commit()
            .map_err(|error| format!("{} was not written: {error}", path.display()))?)
    }
}

/// Hidden files are left out: they belong to tools, as `.git` and macOS's `._hero.png` do.
pub fn visible_files(
    folder: &Path,
    root: &Path,
    is_excluded: impl Fn(&Path) -> bool + Copy,
) -> impl Iterator<Item = Result<AssetPath, BoxError>> {
    let walk = WalkDir::new(folder).follow_links(true).min_depth(1).into_iter();
    let visible = walk.filter_entry(move |entry| {
        !entry.file_name().as_encoded_bytes().starts_with(b".") && !is_excluded(entry.path())
    });
    // A broken link is an error, and so is not seen by the filter above.
    let files = visible.filter(move |entry| match entry {
        Ok(entry) => entry.file_type().is_file(),
        Err(error) => !error.path().is_some_and(is_excluded),
    });
    let mut seen = HashSet::new();
    files.map(move |entry| match asset_path(entry?.path(), root)? {
        path if path.as_str().is_ascii() || seen.insert(path.clone()) => Ok(path),
        path => {
            Err(format!("{path}: two files have this name, in different Unicode compositions")
                .into())
        }
    })
}

/// Enough of a file's beginning to tell its format.
pub fn head(path: &Path) -> Result<Vec<u8>, BoxError> {
    if !path.metadata()?.is_file() {
        return Err("it is not a file".into());
    }
    let mut head = Vec::new();
    File::open(path)?.take(32).read_to_end(&mut head)?;
    Ok(head)
}

/// By its content or its name.
pub fn is_pack(path: &Path) -> bool {
    head(path).is_ok_and(|head| head.starts_with(b"PK\x03\x04") || has_extension(path, "zip"))
}

/// In any letter case.
pub fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension))
}

/// What a game whose assets are in `root` calls `file`.
pub fn asset_path(file: &Path, root: &Path) -> Result<AssetPath, BoxError> {
    let relative = file.strip_prefix(root)?.to_str();
    let relative = relative.ok_or_else(|| format!("the name {file:?} is not Unicode"))?;
    if !cfg!(windows) && relative.contains('\\') {
        return Err(format!("the name {file:?} has a backslash, which separates folders").into());
    }
    Ok(AssetPath::new(relative).map_err(|error| format!("{}: {error}", file.display()))?)
}
