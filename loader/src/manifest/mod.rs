//! A level's assets, listed in a TOML file.

mod file_list;
mod listing;
mod parse;
mod pattern;
mod types;

use std::any::type_name;
use std::collections::HashMap;
use std::fmt;

pub use file_list::FileList;
pub use listing::{ManifestEntry, ManifestListing};
use types::Member;
pub use types::MemberType;
pub(crate) use types::MemberTypes;

use crate::{Asset, AssetPath, BoxError, Cost, FileInfo, Load, LoadContext, Swap};

/// All the assets that a TOML file lists, loaded as one. It keeps them resident.
///
/// ```
/// use greenroom_loader::{Bytes, Loader, Manifest, Memory};
///
/// let files = Memory::new()
///     .with("cave/level.toml", r#"assets = ["signs/*.txt"]"#)
///     .with("cave/signs/door.txt", "Keep out");
/// let level = Loader::new(files).load::<Manifest>("cave/level.toml").wait()?;
/// assert_eq!(level.get::<Bytes>("signs/door.txt")?.text(), "Keep out");
/// # Ok::<(), greenroom_loader::BoxError>(())
/// ```
///
/// The keys are in the manual, `docs/manifests.md`.
///
/// A member that fails and has no placeholder fails the manifest too. A reloaded manifest changes
/// in place, between frames. No method blocks.
pub struct Manifest(Swap<Members>);

struct Members {
    path: AssetPath,
    in_order: Vec<Box<dyn Member>>,
    /// One file can be there as several types.
    by_path: HashMap<AssetPath, Vec<usize>>,
}

impl Manifest {
    /// The member at `path`, which is relative to this manifest's file.
    ///
    /// # Errors
    /// Where it lists no such file, or lists it as another type. The message says which.
    pub fn get<T: Load>(&self, path: impl AsRef<str>) -> Result<Asset<T>, BoxError> {
        let (members, asked) = (self.0.get(), path.as_ref());
        let own = &members.path;
        let path = own.sibling(asked).map_err(|error| format!("{own}: {asked}: {error}"))?;
        let Some(indices) = members.by_path.get(&path) else {
            let namesakes = members.by_path.keys().filter(|p| p.file_name() == path.file_name());
            let hint = match namesakes.min() {
                Some(other) => format!("; it has {other}, and paths are relative to the manifest"),
                None => did_you_mean(path.as_str(), members.by_path.keys().map(AssetPath::as_str)),
            };
            return Err(format!("{own} does not list {path}{hint}").into());
        };
        let listed = || indices.iter().map(|index| &*members.in_order[*index]);
        listed().find_map(<dyn Member>::asset).ok_or_else(|| {
            let types = Vec::from_iter(listed().map(Member::type_name)).join("` and `");
            format!("{own} loads {path} as `{types}`, not `{}`", type_name::<T>()).into()
        })
    }

    /// Every member of type `T`: those of included files first, then as listed, and a glob's by name.
    pub fn all<T: Load>(&self) -> Vec<Asset<T>> {
        self.0.get().in_order.iter().filter_map(|member| member.asset()).collect()
    }

    /// Rises when it is reloaded.
    pub fn generation(&self) -> u64 {
        self.0.generation()
    }
}

impl Load for Manifest {
    type Options = ();

    async fn load(cx: &LoadContext, _: &()) -> Result<Self, BoxError> {
        let (listing, types) =
            (ManifestListing::load(cx, &()).await?, &cx.task().engine.config().member_types);
        let mut entries = listing.entries();
        if cx.dry_run().is_some_and(|dry_run| dry_run.discards::<Self>()) {
            let entries = std::mem::take(&mut entries);
            let ask = async { entries.iter().for_each(|entry| _ = types.request(cx, entry)) };
            cx.asking_for_files_only(ask).await;
        }
        let mut members = Vec::with_capacity(entries.len());
        for entry in entries {
            give_way(cx, members.len()).await;
            members.push(types.request(cx, entry));
        }
        cx.announce(0);
        // A required one that fails need not wait for the others.
        for required in [true, false] {
            for (member, _) in members.iter().zip(entries).filter(|(_, e)| e.required == required) {
                member.arrive(required).await?;
            }
        }
        let mut by_path = HashMap::<_, Vec<_>>::new();
        for (index, entry) in entries.iter().enumerate() {
            by_path.entry(entry.path.clone()).or_default().push(index);
        }
        Ok(Self(Swap::new(Members { path: cx.path().clone(), in_order: members, by_path })))
    }

    fn cost(file: &FileInfo, _: &()) -> Cost {
        ManifestListing::cost(file, &())
    }

    fn adopt(&self, newer: &mut Self) -> bool {
        self.0.exchange(&mut newer.0);
        true
    }

    fn share(&self) -> Option<Self> {
        Some(Self(self.0.clone()))
    }
}

impl fmt::Debug for Manifest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Manifest({} members)", self.0.get().in_order.len())
    }
}

/// For a loop that has `done` so many. In a browser, it lets the frame thread look at its budget now and then.
async fn give_way(_cx: &LoadContext, _done: usize) {
    #[cfg(target_family = "wasm")]
    if _done.is_multiple_of(128) {
        _cx.task().give_way().await;
    }
}

/// The end of a message, or nothing where none of `known` is close.
fn did_you_mean<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let typed = typed.to_lowercase();
    let distance = |name: &str| strsim::osa_distance(&typed, &name.to_lowercase());
    let closest = known.into_iter().map(|name| (distance(name), name)).min();
    let close = closest.filter(|(distance, _)| *distance <= 2);
    close.map_or(String::new(), |(_, name)| format!("; did you mean {name}?"))
}
