//! What is known of a game's files before they are baked: from its manifests, its models and a rehearsal.

use std::any::type_name;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;

use greenroom_loader::recording::Recording;
use greenroom_loader::{
    AlphaMode, AssetPath, BoxError, FileKind, ImageOptions, Load, LoadContext, Loader,
    ManifestListing, MemberType, Mesh, TextureRole,
};

use super::KeepReason;
use super::usage::Usage;
use crate::gpu::{Model, Sky, Texture};
use crate::tools::Profiler;

#[derive(Debug, Clone, Default)]
pub struct Survey {
    /// By file, and by the number of the picture inside it.
    usages: HashMap<(AssetPath, Option<usize>), Usage>,
    /// The files that each one names.
    needs: BTreeMap<AssetPath, BTreeSet<AssetPath>>,
    /// What each manifest or rehearsed load begins with.
    levels: Vec<BTreeSet<AssetPath>>,
}

/// Takes the place of a model's picture, to learn how that is loaded without reading it.
struct Probe(ImageOptions);

impl Load for Probe {
    type Options = ImageOptions;
    const HAS_FILE: bool = false;

    async fn load(_: &LoadContext, options: &ImageOptions) -> Result<Self, BoxError> {
        Ok(Self(*options))
    }
}

impl Survey {
    /// Takes in one rehearsed load.
    pub fn add_load(&mut self, recording: &Recording) {
        for asset in
            recording.assets.iter().filter(|asset| asset.error.is_none() && !asset.is_internal)
        {
            let generic_type = asset.type_name.split('<').next();
            // A model's pictures are assets of their own.
            if asset.type_name == type_name::<Model>()
                || generic_type == type_name::<Mesh>().split('<').next()
            {
                continue;
            }
            let is_texture =
                [type_name::<Texture>(), type_name::<Sky>()].contains(&asset.type_name);
            // An engine's own texture type shows that it is one by taking blocks.
            let usage = match is_texture || asset.options.keeps_blocks() {
                true => Usage::texture(asset.options),
                false => Usage::kept(KeepReason::Data),
            };
            self.add_usage(&asset.path, usage);
        }
        self.add_needs(recording);
        self.levels.push(recording.files.clone());
    }

    /// Reads the manifests and models among `paths`.
    pub fn add_folder(&mut self, folder: &Path, paths: &[AssetPath]) {
        let loader = Loader::new(folder);
        let profiler = Profiler::start(&loader);
        let models = paths.iter().filter(|path| FileKind::of_path(path) == Some(FileKind::Mesh));
        // For each, whether its pictures are wanted in main memory.
        let mut models = BTreeMap::from_iter(models.map(|path| (path.clone(), false)));
        for path in paths.iter().filter(|path| path.has_extension(&["toml"])) {
            match loader.load::<ManifestListing>(path).wait() {
                Ok(listing) => self.add_manifest(path, &listing, &mut models),
                Err(error) if is_meant_as_manifest(&folder.join(path.as_str())) => {
                    log::warn!("{path}: {}; so its pictures count as unlisted", error.cause());
                }
                Err(_) => {}
            }
        }
        let models = Vec::from_iter(models);
        // Only a few are in memory at a time.
        for models in models.chunks(2 * rayon::current_num_threads()) {
            let meshes =
                Vec::from_iter(models.iter().map(|(path, _)| loader.load::<Mesh<Probe>>(path)));
            for (mesh, (path, is_in_memory)) in meshes.into_iter().zip(models) {
                match mesh.wait() {
                    Ok(mesh) => self.add_model(&mesh, *is_in_memory),
                    Err(error) => log::warn!("{path}: {}; so it is packed as it is", error.cause()),
                }
            }
        }
        self.add_needs(&profiler.finish().recording);
    }

    /// Of a file of its own.
    pub fn usage(&self, path: &AssetPath) -> Usage {
        let find = |path: &str| self.usages.get(&(AssetPath::new(path).ok()?, None)).copied();
        // It may stand in for another, from an overlay's folder.
        let mut shorter = path.as_str().match_indices('/').map(|(at, _)| &path.as_str()[at + 1..]);
        let inherited = || shorter.find_map(|path| find(path)?.kept).map(Usage::kept);
        find(path.as_str()).or_else(inherited).unwrap_or_default()
    }

    /// Of the pictures inside each model, by their numbers.
    pub fn usages_inside(&self) -> HashMap<&AssetPath, BTreeMap<usize, Usage>> {
        let mut inside = HashMap::<_, BTreeMap<_, _>>::new();
        for ((path, number), usage) in &self.usages {
            if let Some(number) = number {
                inside.entry(path).or_default().insert(*number, *usage);
            }
        }
        inside
    }

    /// Puts those files together that the same levels use.
    pub fn sort_by_level(&self, paths: &mut [AssetPath]) {
        let mut levels_of = HashMap::<_, Vec<_>>::new();
        let levels = BTreeSet::from_iter(self.levels.iter().map(|first| self.reached_from(first)));
        for (level, files) in levels.into_iter().enumerate() {
            files.into_iter().for_each(|file| levels_of.entry(file).or_default().push(level));
        }
        paths.sort_by(|a, b| (levels_of.get(a), a).cmp(&(levels_of.get(b), b)));
    }

    /// For each file that names others or is known not to, the size of those at any depth.
    pub fn dependency_bytes(&self, sizes: &HashMap<&AssetPath, u64>) -> BTreeMap<&str, u64> {
        let packed = self.needs.iter().filter(|(path, _)| sizes.contains_key(path));
        let totals = packed.map(|(path, named)| {
            let others = self.reached_from(named).into_iter().filter(|other| *other != path);
            (path, others.filter_map(|other| sizes.get(other)).sum())
        });
        // The loader knows that pictures and sounds have none, and looks into a model first thing.
        let is_news = |(path, _): &(&AssetPath, u64)| FileKind::of_path(path).is_none();
        totals.filter(is_news).map(|(path, bytes)| (path.as_str(), bytes)).collect()
    }

    fn reached_from<'a>(&'a self, first: &'a BTreeSet<AssetPath>) -> BTreeSet<&'a AssetPath> {
        let (mut reached, mut next) = (BTreeSet::new(), Vec::from_iter(first));
        while let Some(path) = next.pop() {
            if reached.insert(path) {
                next.extend(self.needs.get(path).into_iter().flatten());
            }
        }
        reached
    }

    fn add_manifest(
        &mut self,
        path: &AssetPath,
        listing: &ManifestListing,
        models: &mut BTreeMap<AssetPath, bool>,
    ) {
        for entry in listing.entries() {
            match entry.member_type {
                MemberType::Texture | MemberType::Sky => {
                    self.add_usage(entry.path.as_str(), Usage::texture(entry.options));
                }
                MemberType::Model => _ = models.entry(entry.path.clone()).or_default(),
                MemberType::Mesh => _ = models.insert(entry.path.clone(), true),
                _ => {
                    self.add_usage(entry.path.as_str(), Usage::kept(KeepReason::Data));
                    models
                        .entry(entry.path.clone())
                        .and_modify(|is_in_memory| *is_in_memory = true);
                }
            }
        }
        let listed = listing.entries().iter().map(|entry| entry.path.clone());
        self.needs.entry(path.clone()).or_default().extend(listed);
        self.levels.push([path.clone()].into());
    }

    fn add_model(&mut self, mesh: &Mesh<Probe>, is_in_memory: bool) {
        let uses = mesh
            .materials()
            .iter()
            .flat_map(|it| it.textures.iter().map(|texture| (it.alpha, texture)));
        for (alpha, texture) in uses {
            let ignores_alpha =
                alpha == AlphaMode::Opaque || texture.role != TextureRole::BaseColor;
            let Probe(options) = *texture.image;
            // A map of opacity has its pixels changed when it is loaded.
            let usage = match is_in_memory || (texture.slot == "map_d" && !options.is_srgb()) {
                true => Usage::kept(KeepReason::Data),
                false if texture.pixelated => Usage::kept(KeepReason::PixelArt),
                false => Usage::texture(options).ignoring_alpha(ignores_alpha),
            };
            self.add_usage(texture.image.path().as_str(), usage);
        }
    }

    fn add_usage(&mut self, path: &str, usage: Usage) {
        let inside = path.rsplit_once("#image").and_then(|(model, rest)| {
            Some((model, Some(rest.trim_end_matches(".jpg").parse().ok()?)))
        });
        // A file's own name may look like that of a part.
        for (path, number) in inside.into_iter().chain([(path, None)]) {
            if let Ok(path) = AssetPath::new(path) {
                let known = self.usages.entry((path, number)).or_default();
                *known = known.and(usage);
            }
        }
    }

    fn add_needs(&mut self, recording: &Recording) {
        let path_of = |index: &usize| AssetPath::new(&recording.assets[*index].path).ok();
        for (index, asset) in recording.assets.iter().enumerate() {
            if let Some(path) = path_of(&index) {
                self.needs.entry(path).or_default().extend(asset.needs.iter().filter_map(path_of));
            }
        }
    }
}

/// A game has other TOML files too.
fn is_meant_as_manifest(file: &Path) -> bool {
    let bytes = greenroom_loader::Bytes::from(std::fs::read(file).unwrap_or_default());
    let is_key = |line: &str| {
        matches!(line.split('=').next().map(str::trim), Some("assets" | "include" | "[[assets]]"))
    };
    bytes.text().lines().any(is_key)
}
