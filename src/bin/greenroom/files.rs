//! From a path on the command line to a source and the assets in it.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use greenroom::loader::{
    AnySource, AssetPath, FileKind, Folder, Loader, ManifestListing, MemberType, Pack, Priority,
    Throttle, Throttled,
};
use greenroom::{BoxError, ImageOptions};
use walkdir::WalkDir;

use crate::WrongCall;

/// A lone file's root lies this many folders above its own, so a model can reach `../textures`.
const FOLDERS_ABOVE: usize = 2;

pub struct Files {
    pub source: AnySource,
    /// In a manifest's order, or else by kind and then by path.
    pub assets: Vec<Entry>,
}

pub struct Entry {
    pub path: AssetPath,
    pub member_type: MemberType,
    pub options: ImageOptions,
    /// The line of the manifest that lists it.
    pub place: Option<String>,
}

impl Entry {
    fn new(kind: FileKind, path: AssetPath) -> Self {
        Self { path, member_type: kind.into(), options: ImageOptions::new(), place: None }
    }

    /// `None` for raw bytes.
    pub fn kind(&self) -> Option<FileKind> {
        match self.member_type {
            MemberType::Texture | MemberType::Sky | MemberType::Image => Some(FileKind::Image),
            MemberType::Model | MemberType::Mesh => Some(FileKind::Mesh),
            MemberType::Sound | MemberType::Music => Some(FileKind::Sound),
            MemberType::Font => Some(FileKind::Font),
            _ => None,
        }
    }
}

impl Files {
    pub fn find(path: &Path) -> Result<Self, BoxError> {
        Self::find_in(path, |root| Folder::new(root))
    }

    /// `path` may go on inside a pack, as `game.zip/levels/cave.toml` does.
    pub fn find_in(path: &Path, folder: fn(&Path) -> Folder) -> Result<Self, BoxError> {
        let named = |error: &dyn std::fmt::Display| format!("{}: {error}", path.display());
        let files = match path.ancestors().find(|outer| is_pack(outer)) {
            Some(outer) if outer == path => {
                let pack = Pack::open(outer)?;
                Self::by_extension(pack.paths(), pack.into())
            }
            Some(outer) => {
                let (pack, inner) = (Pack::open(outer)?, asset_path(path, outer)?);
                match is_manifest(path) {
                    true => Self::listed(&inner, pack.into())?,
                    false => Self::by_extension([inner], pack.into()),
                }
            }
            None if path.metadata().map_err(|error| WrongCall(named(&error)))?.is_dir() => {
                let skip = |error: &BoxError| log::warn!("skipped: {error}");
                let paths = visible_files(path).filter_map(|found| found.inspect_err(skip).ok());
                Self::by_extension(paths, folder(path).into())
            }
            None if is_manifest(path) => {
                let (source, manifest) = rooted(path, folder)?;
                Self::listed(&manifest, source)?
            }
            None => Self::lone(path, folder).map_err(|error| named(&error))?,
        };
        if files.assets.is_empty() {
            let nothing = "it has no picture, sound, model or font in a known format";
            return Err(WrongCall(named(&nothing)).into());
        }
        Ok(files)
    }

    /// The content says what it is, and failing that the name.
    pub fn lone(path: &Path, folder: fn(&Path) -> Folder) -> Result<Self, BoxError> {
        let head = head(path)?;
        let (source, asset) = rooted(path, folder)?;
        let kind = FileKind::of_content(&head).or_else(|| FileKind::of_path(&asset));
        let kind =
            kind.ok_or("unknown format; it is no picture, sound, model or font that can be read")?;
        Ok(Self { source, assets: vec![Entry::new(kind, asset)] })
    }

    /// The source, on a simulated disk if there is a `speed`.
    pub fn at_speed(&self, speed: Option<f64>) -> AnySource {
        let source = self.source.clone();
        if speed.is_some() { Throttled::new(source, Throttle::new(speed)).into() } else { source }
    }

    fn by_extension(paths: impl IntoIterator<Item = AssetPath>, source: AnySource) -> Self {
        let known = paths.into_iter().filter_map(|path| Some((FileKind::of_path(&path)?, path)));
        let mut known: Vec<_> = known.collect();
        known.sort();
        let assets = known.into_iter().map(|(kind, path)| Entry::new(kind, path)).collect();
        Self { source, assets }
    }

    fn listed(manifest: &AssetPath, source: AnySource) -> Result<Self, BoxError> {
        let loader = Loader::builder(source.clone()).threads(0).build();
        let batch = loader.batch(Priority::Normal);
        let listing = batch.load::<ManifestListing>(manifest).wait();
        let listing = listing.map_err(|error| BadManifest {
            path: manifest.to_string(),
            cause: error.cause().to_string(),
        })?;
        let assets = listing.entries().iter().map(|entry| Entry {
            path: entry.path.clone(),
            member_type: entry.member_type,
            options: entry.options,
            place: Some(entry.place.clone()),
        });
        Ok(Self { source, assets: assets.collect() })
    }
}

#[derive(Debug, thiserror::Error)]
#[error("{path}: {cause}")]
pub struct BadManifest {
    pub path: String,
    cause: String,
}

/// Hidden files are left out: they belong to tools, as `.git` and macOS's `._hero.png` do.
pub fn visible_files(root: &Path) -> impl Iterator<Item = Result<AssetPath, BoxError>> {
    let walk = WalkDir::new(root).follow_links(true).min_depth(1).into_iter();
    let visible =
        walk.filter_entry(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    let files = visible.filter(|entry| !entry.as_ref().is_ok_and(|e| !e.file_type().is_file()));
    files.map(move |entry| asset_path(entry?.path(), root))
}

fn rooted(path: &Path, folder: fn(&Path) -> Folder) -> Result<(AnySource, AssetPath), BoxError> {
    let own = path.parent().filter(|own| !own.as_os_str().is_empty());
    let own = own.unwrap_or(Path::new(".")).canonicalize()?;
    let root = own.ancestors().take(FOLDERS_ABOVE + 1).last().unwrap_or(&own);
    let asset = asset_path(&own.join(path.file_name().unwrap_or_default()), root)?;
    Ok((folder(root).into(), asset))
}

fn head(path: &Path) -> Result<Vec<u8>, BoxError> {
    if !path.metadata()?.is_file() {
        return Err("it is not a file".into());
    }
    let mut head = Vec::new();
    File::open(path)?.take(32).read_to_end(&mut head)?;
    Ok(head)
}

fn is_pack(path: &Path) -> bool {
    head(path).is_ok_and(|head| head.starts_with(b"PK\x03\x04") || has_extension(path, "zip"))
}

fn is_manifest(path: &Path) -> bool {
    has_extension(path, "toml")
}

fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension))
}

fn asset_path(file: &Path, root: &Path) -> Result<AssetPath, BoxError> {
    let relative = file.strip_prefix(root)?.to_str();
    let relative = relative.ok_or_else(|| format!("the name {file:?} is not Unicode"))?;
    if !cfg!(windows) && relative.contains('\\') {
        return Err(format!("the name {file:?} has a backslash, which separates folders").into());
    }
    Ok(AssetPath::new(relative).map_err(|error| format!("{}: {error}", file.display()))?)
}
