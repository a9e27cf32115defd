//! Which asset type a manifest's entry becomes.

use std::any::{Any, type_name};

use futures::future::BoxFuture;

use super::ManifestEntry;
use crate::{
    Asset, AssetPath, Bytes, Error, FileKind, Font, Handle, Image, ImageOptions, Load, LoadContext,
    Mesh, Music, Sound,
};

/// What the `type` of a [`Manifest`](crate::Manifest)'s entry can be.
///
/// A game puts textures, skies and models on the GPU. The loader alone keeps them in memory, until
/// [`LoaderBuilder::manifest_type`](crate::LoaderBuilder::manifest_type) says otherwise.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum MemberType {
    /// The default for a picture. Without a GPU, an [`Image`].
    Texture,
    /// A panorama or cube. Without a GPU, an [`Image`].
    Sky,
    /// An [`Image`].
    Image,
    /// The default for a model. Without a GPU, a [`Mesh`].
    Model,
    /// A [`Mesh`].
    Mesh,
    /// The default for a sound: a [`Sound`].
    Sound,
    /// A [`Music`].
    Music,
    /// The default for a font: a [`Font`].
    Font,
    /// The default for any other file: [`Bytes`].
    Bytes,
}

impl MemberType {
    /// Each type, with the name that a manifest calls it.
    pub const NAMES: &[(&str, Self)] = &[
        ("texture", Self::Texture),
        ("sky", Self::Sky),
        ("image", Self::Image),
        ("model", Self::Model),
        ("mesh", Self::Mesh),
        ("sound", Self::Sound),
        ("music", Self::Music),
        ("font", Self::Font),
        ("bytes", Self::Bytes),
    ];

    /// The type of an entry that states none.
    pub fn of_path(path: &AssetPath) -> Self {
        // Manifests of format 1 give bytes for these, and games may rely on that.
        let kind = FileKind::of_path(path).filter(|_| !path.has_extension(&["mp2", "rf64"]));
        kind.map_or(Self::Bytes, Self::from)
    }

    pub(super) fn takes_picture_options(self) -> bool {
        matches!(self, Self::Texture | Self::Image)
    }

    fn built_in(self) -> Request {
        match self {
            Self::Texture | Self::Sky | Self::Image => request::<Image>,
            Self::Model | Self::Mesh => request::<Mesh>,
            Self::Sound => request::<Sound>,
            Self::Music => request::<Music>,
            Self::Font => request::<Font>,
            Self::Bytes => request::<Bytes>,
        }
    }
}

impl From<FileKind> for MemberType {
    fn from(kind: FileKind) -> Self {
        match kind {
            FileKind::Image => Self::Texture,
            FileKind::Mesh => Self::Model,
            FileKind::Sound => Self::Sound,
            FileKind::Font => Self::Font,
        }
    }
}

type Request = fn(&LoadContext, &ManifestEntry) -> Box<dyn Member>;

/// The types that a loader has been given in place of the built-in ones. The latest wins.
#[derive(Default)]
pub(crate) struct MemberTypes {
    by_type: Vec<(MemberType, Request)>,
    /// In lower case, from the dot on.
    by_ending: Vec<(String, Request)>,
}

impl MemberTypes {
    pub fn set<T: Load>(&mut self, member_type: MemberType) {
        self.by_type.push((member_type, request::<T>));
    }

    pub fn set_for_extension<T: Load>(&mut self, extension: &str) {
        let ending = format!(".{}", extension.trim_start_matches(['*', '.']).to_lowercase());
        self.by_ending.push((ending, request::<T>));
    }

    pub(super) fn request(&self, cx: &LoadContext, entry: &ManifestEntry) -> Box<dyn Member> {
        let name = entry.path.file_name().to_lowercase();
        let endings = self.by_ending.iter().filter(|(ending, _)| name.ends_with(ending));
        let by_ending = endings.max_by_key(|(ending, _)| ending.len()).filter(|_| !entry.is_typed);
        let by_type = self.by_type.iter().rfind(|(own, _)| *own == entry.member_type);
        let request = by_ending.map(|found| found.1).or(by_type.map(|found| found.1));
        request.unwrap_or(entry.member_type.built_in())(cx, entry)
    }
}

/// A [`Handle`] of any type.
pub(super) trait Member: Any + Send + Sync {
    /// Waits until it is usable, by itself or, unless it is `required`, through a placeholder.
    fn arrive(&self, required: bool) -> BoxFuture<'static, Result<(), Error>>;
    fn type_name(&self) -> &'static str;
}

impl dyn Member {
    pub fn asset<T: Load>(&self) -> Option<Asset<T>> {
        (self as &dyn Any).downcast_ref::<Handle<T>>()?.get_or_placeholder()
    }
}

impl<T: Load> Member for Handle<T> {
    fn arrive(&self, required: bool) -> BoxFuture<'static, Result<(), Error>> {
        let handle = self.clone();
        Box::pin(async move {
            if required { handle.await } else { handle.or_placeholder().await }.map(drop)
        })
    }

    fn type_name(&self) -> &'static str {
        type_name::<T>()
    }
}

fn request<T: Load>(cx: &LoadContext, entry: &ManifestEntry) -> Box<dyn Member> {
    let mut options = T::Options::default();
    if let Some(options) = (&mut options as &mut dyn Any).downcast_mut::<ImageOptions>() {
        *options = entry.options;
    }
    Box::new(cx.load_cited::<T>(entry.path.clone(), options, entry.place.clone()))
}
