//! From a path on the command line to a source and the assets in it.

mod remote;
mod url;

use std::path::{Path, PathBuf};

use greenroom::loader::{
    AnySource, AssetPath, FileKind, Folder, Loader, ManifestListing, MemberType, Pack, Priority,
    Throttle, Throttled,
};
use greenroom::tools::for_cli::{asset_path, has_extension, head, is_pack, visible_files};
use greenroom::{BoxError, Bytes, ImageOptions};

use crate::WrongCall;
use url::Endpoint;
pub use url::{Network, Url, shown};

/// A lone file's root lies this many folders above its own, so a model can reach `../textures`.
const FOLDERS_ABOVE: usize = 2;
const MAIN_SCRIPT: &str = "main.lua";

/// How paths and URLs are read.
#[derive(clap::Args, Clone, Default)]
pub struct Disk {
    /// The game's asset folder, which no path may leave [default: a folder itself, or two folders
    /// above a file's own]
    #[arg(long, value_name = "DIR")]
    root: Option<PathBuf>,
    #[command(flatten)]
    pub network: Network,
    #[arg(skip)]
    checks_case: bool,
}

pub struct Files {
    pub source: AnySource,
    /// In a manifest's order, or else by kind and then by path.
    pub assets: Vec<Entry>,
    /// The files of a folder or pack that are no assets.
    pub others: Vec<AssetPath>,
    /// Why any of a folder's files could not be listed.
    pub skipped: Vec<String>,
    /// The one that lists the assets.
    pub manifest: Option<AssetPath>,
    pub is_pack: bool,
    /// Where the source is at a URL.
    server: Option<Endpoint>,
}

pub struct Entry {
    pub path: AssetPath,
    pub member_type: MemberType,
    pub options: ImageOptions,
    /// The line of the manifest that lists it.
    pub place: Option<String>,
}

impl Disk {
    pub fn with(network: &Network) -> Self {
        Self { network: network.clone(), ..Self::default() }
    }

    pub fn checking_case(&self) -> Self {
        Self { checks_case: true, ..self.clone() }
    }

    pub fn has_root(&self) -> bool {
        self.root.is_some()
    }

    fn source(&self, root: &Path) -> AnySource {
        let folder = Folder::new(root);
        if self.checks_case { folder.check_case(true) } else { folder }.into()
    }

    fn locate(&self, file: &Path) -> Result<(AnySource, AssetPath), BoxError> {
        let folder = file.parent().filter(|folder| !folder.as_os_str().is_empty());
        let (root, folder) = self.root_of(folder.unwrap_or(Path::new(".")), FOLDERS_ABOVE)?;
        let asset = asset_path(&folder.join(file.file_name().unwrap_or_default()), &root)?;
        Ok((self.source(&root), asset))
    }

    /// The root, and `folder` as a path that begins with it.
    fn root_of(
        &self,
        folder: &Path,
        by_default_above: usize,
    ) -> Result<(PathBuf, PathBuf), BoxError> {
        let Some(root) = &self.root else {
            let folder = folder.canonicalize()?;
            let root = folder.ancestors().take(by_default_above + 1).last().unwrap_or(&folder);
            return Ok((root.into(), folder));
        };
        // A link under the root is under it, wherever it leads.
        if let Ok(inner) = std::path::absolute(folder)?.strip_prefix(std::path::absolute(root)?)
            && inner.iter().all(|name| name != "..")
        {
            return Ok((root.clone(), root.join(inner)));
        }
        let folder = folder.canonicalize()?;
        let holding = root.canonicalize().ok().filter(|root| folder.starts_with(root));
        let wrong = || WrongCall(format!("{} is not inside {}", folder.display(), root.display()));
        Ok((holding.ok_or_else(wrong)?, folder))
    }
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
    /// `path` may go on inside a pack, as `game.zip/levels/cave.toml` does.
    pub fn find(path: &Path, disk: &Disk) -> Result<Self, BoxError> {
        Self::find_any(path, disk)?.with_assets(path)
    }

    /// Refuses a `path` that has none, unless it is a manifest.
    pub fn with_assets(self, path: &Path) -> Result<Self, BoxError> {
        if self.assets.is_empty() && self.manifest.is_none() {
            let nothing = "it has no picture, sound, model or font in a known format";
            return Err(WrongCall(format!("{}: {nothing}", shown(path))).into());
        }
        Ok(self)
    }

    /// Like [`find`](Self::find), but there need be no assets.
    pub fn find_any(path: &Path, disk: &Disk) -> Result<Self, BoxError> {
        if let Some(url) = Url::of(path) {
            if disk.has_root() {
                return Err(
                    WrongCall("--root is for files on the disk, not for a URL".into()).into()
                );
            }
            return Self::at_url(url, &disk.network);
        }
        let named = |error: &dyn std::fmt::Display| format!("{}: {error}", path.display());
        Ok(match local_pack_around(path) {
            Some(outer) if is_manifest(path) && outer != path => {
                Self::listed(&asset_path(path, outer)?, Pack::open(outer)?.into())?
            }
            Some(outer) => {
                let (pack, inner) = (Pack::open(outer)?, asset_path(path, outer).ok());
                let is_meant = |file: &AssetPath| {
                    path == outer || inner.as_ref().is_some_and(|it| is_within(file, Some(it)))
                };
                let paths = pack.paths().into_iter().filter(is_meant);
                Self { is_pack: true, ..Self::by_extension(paths, pack.into()) }
            }
            None if path.metadata().map_err(|error| WrongCall(named(&error)))?.is_dir() => {
                let (root, folder) = disk.root_of(path, 0)?;
                let (mut paths, mut skipped) = (Vec::new(), Vec::new());
                for found in visible_files(&folder, &root, |_| false) {
                    match found.inspect_err(|error| log::warn!("skipped: {error}")) {
                        Ok(path) => paths.push(path),
                        Err(error) => skipped.push(error.to_string()),
                    }
                }
                Self { skipped, ..Self::by_extension(paths, disk.source(&root)) }
            }
            None if is_manifest(path) => {
                let (source, manifest) = disk.locate(path)?;
                Self::listed(&manifest, source)?
            }
            None => Self::lone(path, disk).map_err(|error| match error.is::<WrongCall>() {
                true => error,
                false => named(&error).into(),
            })?,
        })
    }

    /// The content says what it is, and failing that the name. It may lie in a pack.
    pub fn lone(path: &Path, disk: &Disk) -> Result<Self, BoxError> {
        let in_pack = local_pack_around(path).filter(|pack| *pack != path);
        let (head, (source, asset)) = match (Url::of(path), in_pack) {
            (Some(url), _) => {
                let (server, asset) = Self::file_at(url, &disk.network)?;
                let source = server.open()?;
                (first_bytes(&source, &asset)?, (source, asset))
            }
            (None, Some(pack)) => {
                let (source, asset) = (AnySource::from(Pack::open(pack)?), asset_path(path, pack)?);
                (first_bytes(&source, &asset)?, (source, asset))
            }
            (None, None) => (head(path)?, disk.locate(path)?),
        };
        let kind = FileKind::of_content(&head).or_else(|| FileKind::of_path(&asset));
        let kind =
            kind.ok_or("unknown format; it is no picture, sound, model or font that can be read")?;
        Ok(Self::new(source, vec![Entry::new(kind, asset)]))
    }

    /// The source, where these are the files of a pack on a server with a `main.lua` at its root.
    pub fn remote_game(&self) -> Option<AnySource> {
        let has_main = self.others.iter().any(|file| file.as_str() == MAIN_SCRIPT);
        (has_main && self.server.is_some()).then(|| self.source.clone())
    }

    pub fn at_speed(&self, speed: Option<f64>) -> AnySource {
        at_speed(self.source.clone(), speed)
    }

    fn new(source: AnySource, assets: Vec<Entry>) -> Self {
        Self {
            source,
            assets,
            others: Vec::new(),
            skipped: Vec::new(),
            manifest: None,
            is_pack: false,
            server: None,
        }
    }

    fn by_extension(paths: impl IntoIterator<Item = AssetPath>, source: AnySource) -> Self {
        let mut all: Vec<_> =
            paths.into_iter().map(|path| (FileKind::of_path(&path), path)).collect();
        all.sort();
        let mut files = Self::new(source, Vec::new());
        for (kind, path) in all {
            match kind {
                Some(kind) => files.assets.push(Entry::new(kind, path)),
                None => files.others.push(path),
            }
        }
        files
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
        Ok(Self { manifest: Some(manifest.clone()), ..Self::new(source, assets.collect()) })
    }
}

#[derive(Debug, thiserror::Error)]
#[error("{path}: {cause}")]
pub struct BadManifest {
    pub path: String,
    cause: String,
}

/// The source, on a simulated disk if there is a `speed`.
pub fn at_speed(source: AnySource, speed: Option<f64>) -> AnySource {
    if speed.is_some() { Throttled::new(source, Throttle::new(speed)).into() } else { source }
}

/// The folder or pack with a `main.lua` at its root. `path` may also be that file.
pub fn lua_game(path: &Path, network: &Network) -> Result<AnySource, BoxError> {
    let wrong = |cause: String| Err(WrongCall(format!("{}: {cause}", shown(path))).into());
    let root = &game_root(path);
    let (source, paths) = if let Some(url) = Url::of(root) {
        let source = url.as_pack(network).open()?;
        let paths = remote::paths_in(&source)?;
        (source, paths)
    } else if let Err(error) = path.metadata() {
        return wrong(error.to_string());
    } else if is_pack(root) {
        let pack = Pack::open(root)?;
        (pack.clone().into(), pack.paths())
    } else if root.join(MAIN_SCRIPT).is_file() {
        return Ok(Folder::new(root).into());
    } else {
        return wrong(format!("it is no folder or pack with a {MAIN_SCRIPT}"));
    };
    let scripts = paths.into_iter().filter(|file| file.file_name() == MAIN_SCRIPT);
    match scripts.min_by_key(|script| script.as_str().len()) {
        Some(script) if script.as_str() == MAIN_SCRIPT => Ok(source),
        Some(script) => wrong(format!(
            "it has {script}, but that has to be at its root; pack the folder's contents"
        )),
        None => wrong(format!("it has no {MAIN_SCRIPT}")),
    }
}

/// Leaves out a `main.lua` at the end.
pub fn game_root(path: &Path) -> PathBuf {
    let folder = path.parent().filter(|_| path.ends_with(MAIN_SCRIPT) && Url::of(path).is_none());
    folder.map_or_else(|| path.into(), |folder| Path::new(".").join(folder))
}

/// As it may be printed.
pub fn pack_around(path: &Path) -> Option<String> {
    match Url::of(path) {
        Some(url) => Some(url.pack(&Network::default()).ok()??.0.to_string()),
        None => local_pack_around(path).map(shown),
    }
}

fn local_pack_around(path: &Path) -> Option<&Path> {
    path.ancestors().find(|outer| is_pack(outer))
}

/// Whether `file` is `place`, or lies under it. `None` is the root.
fn is_within(file: &AssetPath, place: Option<&AssetPath>) -> bool {
    place.is_none_or(|place| {
        let depth = place.as_str().split('/').count();
        let start = Vec::from_iter(file.as_str().split('/').take(depth)).join("/");
        AssetPath::new(&start).as_ref() == Ok(place)
    })
}

/// Enough to tell its kind by.
fn first_bytes(source: &AnySource, path: &AssetPath) -> Result<Vec<u8>, BoxError> {
    let loader = Loader::builder(source.clone()).threads(0).build();
    let file = loader.load::<Bytes>(path).wait().map_err(|it| it.cause().to_string())?;
    Ok(file[..file.len().min(32)].to_vec())
}

fn is_manifest(path: &Path) -> bool {
    has_extension(path, "toml")
}
