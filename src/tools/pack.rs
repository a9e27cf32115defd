//! A folder as one zip file.

use std::collections::HashSet;
use std::fs::File;
use std::io::BufWriter;
use std::path::{Path, PathBuf};

use greenroom_loader::{AssetPath, BoxError};

use super::Rehearsal;
#[cfg(feature = "bake")]
use super::bake::{BakeSummary, Baker, Survey};
use super::disk::{OutputFile, is_pack, visible_files};
use super::globs::Globs;
use super::zip_file::ZipFile;

/// Writes a folder as a [`Pack`](greenroom_loader::Pack). Hidden files are left out, and equal files
/// give equal bytes.
#[derive(Debug, Clone)]
#[must_use]
pub struct PackWriter {
    folder: PathBuf,
    excluded: Vec<String>,
    only: Option<HashSet<AssetPath>>,
    deflates: bool,
    #[cfg(feature = "bake")]
    exact: Vec<String>,
    #[cfg(feature = "bake")]
    survey: Survey,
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

impl PackWriter {
    /// Packs every file in `folder`.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self {
            folder: folder.into(),
            excluded: Vec::new(),
            only: None,
            deflates: false,
            #[cfg(feature = "bake")]
            exact: Vec::new(),
            #[cfg(feature = "bake")]
            survey: Survey::default(),
        }
    }

    /// Leaves out the files and folders that match. As in `.gitignore`, a glob with a slash before its
    /// end is from the root, such as `art/*.psd`, and any other matches a name at any depth.
    pub fn exclude(mut self, glob: impl Into<String>) -> Self {
        self.excluded.push(glob.into());
        self
    }

    /// Packs only the files that `rehearsal` has used so far. Its game has to read the same folder.
    pub fn only_used_by(self, rehearsal: &Rehearsal) -> Self {
        Self {
            only: Some(rehearsal.used_files().cloned().collect()),
            #[cfg(feature = "bake")]
            survey: rehearsal.survey().clone(),
            ..self
        }
    }

    /// Whether to compress the files, for a smaller pack that loads more slowly. The default is no.
    pub fn deflate(self, deflates: bool) -> Self {
        Self { deflates, ..self }
    }

    /// Writes the pack whole, or not at all. It replaces only another pack.
    pub fn write(&self, out: impl AsRef<Path>) -> Result<PackSummary, PackError> {
        let paths = self.files_for(out.as_ref())?;
        let written = self.write_zip(out.as_ref(), paths.len(), |zip| {
            let sizes = paths.iter().map(|path| zip.add_file(&self.folder, path));
            Ok((sizes.sum::<Result<_, _>>()?, ()))
        });
        written.map(|(summary, ())| summary)
    }

    /// What goes into a pack at `out`, where one may be written there.
    fn files_for(&self, out: &Path) -> Result<Vec<AssetPath>, PackError> {
        let folder = &self.folder;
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
        Ok(paths)
    }

    /// `add` gives the size of the files, and anything else that it has to tell.
    fn write_zip<T>(
        &self,
        out: &Path,
        files: usize,
        add: impl FnOnce(&mut ZipFile<&mut BufWriter<&File>>) -> Result<(u64, T), BoxError>,
    ) -> Result<(PackSummary, T), PackError> {
        let written = OutputFile::open(out).map_err(PackError::Refused)?.write(|file| {
            let mut zip = ZipFile::new(file, self.deflates);
            let added = add(&mut zip)?;
            zip.finish().map(|()| added)
        });
        let (input_bytes, more) = written.map_err(PackError::Failed)?;
        let bytes = out.metadata().map_err(|error| PackError::Failed(error.into()))?.len();
        Ok((PackSummary { files, input_bytes, bytes }, more))
    }

    fn find_files(&self) -> Result<Vec<AssetPath>, PackError> {
        let excluded = Globs::new(&self.excluded).map_err(PackError::Refused)?;
        let is_excluded = |file: &Path| {
            let inner = file.strip_prefix(&self.folder).unwrap_or(file);
            excluded.matches(&inner.to_string_lossy().replace('\\', "/"))
        };
        let found = visible_files(&self.folder, &self.folder, is_excluded);
        let mut paths = found.collect::<Result<Vec<_>, _>>().map_err(PackError::Failed)?;
        for glob in excluded.unmatched() {
            log::warn!("the exclusion {glob} matches nothing that would be packed");
        }
        paths.retain(|path| self.only.as_ref().is_none_or(|only| only.contains(path)));
        paths.sort();
        Ok(paths)
    }
}

/// These need the cargo feature `bake`.
#[cfg(feature = "bake")]
impl PackWriter {
    /// Keeps the pictures in the files and folders that match from being baked. The glob is as for
    /// [`exclude`](Self::exclude).
    pub fn exact(mut self, glob: impl Into<String>) -> Self {
        self.exact.push(glob.into());
        self
    }

    /// Bakes each picture for the way that `rehearsal` has loaded it so far, and not at all where that
    /// was as anything but a texture. Its game has to read the same folder.
    /// [`only_used_by`](Self::only_used_by) does this too.
    pub fn as_used_by(self, rehearsal: &Rehearsal) -> Self {
        Self { survey: rehearsal.survey().clone(), ..self }
    }

    /// Like [`write`](Self::write), but it compresses pictures for the GPU, on all cores. What has not
    /// changed is taken from the pack that it replaces. Those threads call `progress`, from 0 up to 1.
    ///
    /// The manual has the rules, in `docs/baking.md`.
    pub fn bake(
        &self,
        out: impl AsRef<Path>,
        progress: impl Fn(f32) + Sync,
    ) -> Result<BakeSummary, PackError> {
        let (out, exact) = (out.as_ref(), Globs::new(&self.exact).map_err(PackError::Refused)?);
        let paths = self.files_for(out)?;
        let (pack, totals) = self.write_zip(out, paths.len(), |zip| {
            let baker = Baker::new(&self.folder, paths, self.survey.clone(), &exact);
            for glob in exact.unmatched() {
                log::warn!("the glob {glob} for exact pictures matches nothing that is packed");
            }
            baker.write(zip, out, &progress).map(|totals| (totals.input_bytes, totals))
        })?;
        Ok(BakeSummary { pack, pictures: totals.pictures, reused: totals.reused })
    }
}
