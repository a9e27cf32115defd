//! Follows a manifest's includes and globs.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use futures::future::BoxFuture;

use super::MemberType;
use super::parse::{Item, parse};
use super::pattern::{expand, is_glob};
use crate::{AssetPath, BoxError, Bytes, Cost, FileInfo, ImageOptions, Load, LoadContext};

/// What a [`Manifest`](crate::Manifest) would load, for tools. It loads none of that.
#[derive(Debug, Clone)]
pub struct ManifestListing(Vec<ManifestEntry>);

/// One file of a [`ManifestListing`].
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct ManifestEntry {
    /// From the source's root.
    pub path: AssetPath,
    /// As stated, or else by the extension.
    pub member_type: MemberType,
    /// For a picture.
    pub options: ImageOptions,
    /// Whether no placeholder may stand in.
    pub required: bool,
    /// The file and line that list it, as in `level.toml:3`.
    pub place: String,
    pub(super) is_typed: bool,
}

impl ManifestListing {
    /// In the order of [`Manifest::all`](crate::Manifest::all).
    pub fn entries(&self) -> &[ManifestEntry] {
        &self.0
    }
}

impl Load for ManifestListing {
    type Options = ();

    async fn load(cx: &LoadContext, _: &()) -> Result<Self, BoxError> {
        let mut walk = Walk { cx, open: Vec::new(), done: HashSet::new(), found: Vec::new() };
        walk.visit(cx.path().clone(), cx.read().await?).await?;
        Ok(Self(without_repeats(walk.found)))
    }

    fn cost(_: &FileInfo, _: &()) -> Cost {
        Cost::decode(Duration::from_micros(200))
    }
}

struct Walk<'a> {
    cx: &'a LoadContext,
    /// The chain of includes down to the file in hand.
    open: Vec<AssetPath>,
    done: HashSet<AssetPath>,
    found: Vec<Found>,
}

struct Found {
    entry: ManifestEntry,
    is_from_glob: bool,
}

impl Walk<'_> {
    fn visit(&mut self, file: AssetPath, bytes: Bytes) -> BoxFuture<'_, Result<(), BoxError>> {
        Box::pin(async move {
            let is_included = !self.open.is_empty();
            // The loader puts the path of the outermost file before the message.
            let at = |line: usize, cause: &dyn std::fmt::Display| match is_included {
                true => BoxError::from(format!("{file}, line {line}: {cause}")),
                false => BoxError::from(format!("line {line}: {cause}")),
            };
            let parsed = self.cx.compute_built_in(|_| parse(&bytes.text())).await;
            let parsed = parsed.map_err(|(line, cause)| at(line, &cause))?;
            self.open.push(file.clone());
            for Item { line, path, allow_empty, .. } in parsed.includes {
                let matches = expand(self.cx, &file, &path, allow_empty).await;
                for included in matches.map_err(|error| at(line, &error))? {
                    if self.done.contains(&included) || (included == file && is_glob(&path)) {
                        continue;
                    }
                    let bytes = self.read(&included).await.map_err(|error| at(line, &error))?;
                    self.visit(included, bytes).await?;
                }
            }
            for (done, item) in parsed.assets.into_iter().enumerate() {
                super::give_way(self.cx, done).await;
                self.add(&file, &item).await.map_err(|error| at(item.line, &error))?;
            }
            self.done.extend(self.open.pop());
            Ok(())
        })
    }

    async fn read(&self, included: &AssetPath) -> Result<Bytes, BoxError> {
        if let Some(start) = self.open.iter().position(|open| open == included) {
            let cycle = self.open[start..].iter().chain([included]).map(AssetPath::as_str);
            return Err(format!("include cycle: {}", Vec::from_iter(cycle).join(" -> ")).into());
        }
        self.cx.limits().check_dependency_depth(self.open.len())?;
        let file = self.cx.load_cited::<Bytes>(included.clone(), (), self.cx.path().to_string());
        Ok(Bytes::clone(&*file.await.map_err(|error| format!("{included}: {}", error.cause()))?))
    }

    async fn add(&mut self, file: &AssetPath, item: &Item) -> Result<(), BoxError> {
        let paths = expand(self.cx, file, &item.path, item.allow_empty).await?;
        let is_from_glob = paths != [file.sibling(&item.path)?];
        let (mut has_picture, is_empty) = (false, paths.is_empty());
        for (done, path) in (1..).zip(paths) {
            super::give_way(self.cx, done).await;
            let member_type = item.member_type.unwrap_or_else(|| MemberType::of_path(&path));
            let options = item.options.filter(|_| member_type.takes_picture_options());
            has_picture |= options.is_some();
            let entry = ManifestEntry {
                path,
                member_type,
                options: options.unwrap_or_default(),
                required: item.required,
                place: format!("{file}:{}", item.line),
                is_typed: item.member_type.is_some(),
            };
            self.found.push(Found { entry, is_from_glob });
        }
        if item.options.is_some() && !has_picture && !is_empty {
            let path = &item.path;
            return Err(format!("`srgb` and `mips` are for textures and images, not {path}").into());
        }
        Ok(())
    }
}

/// An entry that names a file hides it from globs. Otherwise the last entry of each type counts, in
/// the place of the first.
fn without_repeats(found: Vec<Found>) -> Vec<ManifestEntry> {
    let named = found.iter().filter(|found| !found.is_from_glob);
    let named: HashSet<_> = named.map(|found| found.entry.path.clone()).collect();
    let (mut entries, mut places) = (Vec::<ManifestEntry>::new(), HashMap::new());
    for Found { entry, is_from_glob } in found {
        if is_from_glob && named.contains(&entry.path) {
            continue;
        }
        let index = *places.entry((entry.path.clone(), entry.member_type)).or_insert(entries.len());
        match entries.get_mut(index) {
            Some(earlier) => *earlier = entry,
            None => entries.push(entry),
        }
    }
    entries
}
