//! A folder as one zip file.

use std::cell::Cell;
use std::collections::HashSet;
use std::fs::File;
use std::io::{self, BufWriter};
use std::path::{Path, PathBuf};

use glob::{MatchOptions, Pattern};
use greenroom_loader::{AssetPath, BoxError};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, DateTime, System, ZipWriter};

use super::Rehearsal;
use super::disk::{OutputFile, is_pack, visible_files};

/// From here on an entry needs zip64, with room for data that deflating makes larger.
const LARGE_FILE: u64 = 0xF000_0000;

/// Writes a folder as a [`Pack`](greenroom_loader::Pack). Hidden files are left out, and equal files
/// give equal bytes.
#[derive(Debug, Clone)]
#[must_use]
pub struct PackWriter {
    folder: PathBuf,
    excluded: Vec<String>,
    only: Option<HashSet<AssetPath>>,
    deflates: bool,
}

/// What [`PackWriter::write`] has written.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct PackSummary {
    /// How many files.
    pub files: usize,
    /// Their size.
    pub input_bytes: u64,
    /// The pack's size.
    pub bytes: u64,
}

/// Why no pack was written. Any earlier one is still there.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum PackError {
    /// The folder, a glob or the place to write to is wrong, or no file is left to pack.
    #[error("{0}")]
    Refused(String),
    /// A file could not be read or written.
    #[error("{0}")]
    Failed(BoxError),
}

/// A glob for what is left out.
struct Exclusion {
    pattern: Pattern,
    is_from_root: bool,
}

impl PackWriter {
    /// Packs every file in `folder`.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into(), excluded: Vec::new(), only: None, deflates: false }
    }

    /// Leaves out the files and folders that match. As in `.gitignore`, a glob with a slash before its
    /// end is from the root, such as `art/*.psd`, and any other matches a name at any depth.
    pub fn exclude(mut self, glob: impl Into<String>) -> Self {
        self.excluded.push(glob.into());
        self
    }

    /// Packs only the files that `rehearsal` has used so far. Its game has to read the same folder.
    pub fn only_used_by(self, rehearsal: &Rehearsal) -> Self {
        Self { only: Some(rehearsal.used_files().cloned().collect()), ..self }
    }

    /// Whether to compress the files, for a smaller pack that loads more slowly. The default is no.
    pub fn deflate(self, deflates: bool) -> Self {
        Self { deflates, ..self }
    }

    /// Writes the pack whole, or not at all. It replaces only another pack.
    pub fn write(&self, out: impl AsRef<Path>) -> Result<PackSummary, PackError> {
        let (folder, out) = (&self.folder, out.as_ref());
        let refused = |cause: &str| PackError::Refused(format!("{}: {cause}", folder.display()));
        if !folder.metadata().map_err(|error| refused(&error.to_string()))?.is_dir() {
            return Err(refused("it is not a folder"));
        }
        if out.metadata().is_ok_and(|there| there.len() > 0) && !is_pack(out) {
            let cause = format!("{} is there, and is no pack to replace", out.display());
            return Err(PackError::Refused(cause));
        }
        let mut paths = self.find_files()?;
        // An earlier pack may lie in the folder itself.
        if let Ok(earlier) = out.canonicalize() {
            paths.retain(|path| {
                folder.join(path.as_str()).canonicalize().is_ok_and(|p| p != earlier)
            });
        }
        if paths.is_empty() {
            return Err(refused("it has no files"));
        }
        let method =
            if self.deflates { CompressionMethod::DEFLATE } else { CompressionMethod::STORE };
        let file = OutputFile::open(out).map_err(PackError::Refused)?;
        let input_bytes =
            file.write(|file| write(file, folder, &paths, method)).map_err(PackError::Failed)?;
        let bytes = out.metadata().map_err(|error| PackError::Failed(error.into()))?.len();
        Ok(PackSummary { files: paths.len(), input_bytes, bytes })
    }

    fn find_files(&self) -> Result<Vec<AssetPath>, PackError> {
        let exclusions = self.excluded.iter().map(|glob| Exclusion::new(glob));
        let exclusions = exclusions.collect::<Result<Vec<_>, _>>()?;
        let has_matched = vec![Cell::new(false); exclusions.len()];
        let is_excluded = |file: &Path| {
            let inner = file
                .strip_prefix(&self.folder)
                .unwrap_or(file)
                .to_string_lossy()
                .replace('\\', "/");
            let matching = exclusions.iter().zip(&has_matched).filter(|(it, _)| it.matches(&inner));
            matching.map(|(_, has_matched)| has_matched.set(true)).count() > 0
        };
        let found = visible_files(&self.folder, &self.folder, is_excluded);
        let mut paths = found.collect::<Result<Vec<_>, _>>().map_err(PackError::Failed)?;
        for (glob, _) in self.excluded.iter().zip(&has_matched).filter(|(_, it)| !it.get()) {
            log::warn!("the exclusion {glob} matches nothing that would be packed");
        }
        paths.retain(|path| self.only.as_ref().is_none_or(|only| only.contains(path)));
        paths.sort();
        Ok(paths)
    }
}

impl Exclusion {
    fn new(written: &str) -> Result<Self, PackError> {
        let glob = written.replace('\\', "/");
        let glob = glob.trim_end_matches('/');
        let pattern = Pattern::new(glob.trim_start_matches("./").trim_start_matches('/'));
        let refused = |error: glob::PatternError| {
            PackError::Refused(format!("{written} is no valid glob: {}", error.msg))
        };
        Ok(Self { pattern: pattern.map_err(refused)?, is_from_root: glob.contains('/') })
    }

    fn matches(&self, path: &str) -> bool {
        let name = path.rsplit('/').next().filter(|_| !self.is_from_root).unwrap_or(path);
        let options = MatchOptions { require_literal_separator: true, ..MatchOptions::new() };
        self.pattern.matches_with(name, options)
    }
}

/// Gives the size of the files. Nothing but their names and contents goes in.
fn write(
    out: &mut BufWriter<&File>,
    folder: &Path,
    paths: &[AssetPath],
    method: CompressionMethod,
) -> Result<u64, BoxError> {
    let options = SimpleFileOptions::default()
        .compression_method(method)
        .last_modified_time(DateTime::default())
        .system(System::Unix)
        .unix_permissions(0o644);
    let (mut zip, mut total) = (ZipWriter::new(out), 0);
    for path in paths {
        let mut add = || -> Result<u64, BoxError> {
            let mut file = File::open(folder.join(path.as_str()))?;
            zip.start_file(path, options.large_file(file.metadata()?.len() >= LARGE_FILE))?;
            Ok(io::copy(&mut file, &mut zip)?)
        };
        total += add().map_err(|error| format!("adding {path}: {error}"))?;
    }
    zip.finish()?;
    Ok(total)
}
