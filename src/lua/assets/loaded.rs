//! Assets whose type is chosen at run time.

use futures::future::BoxFuture;

use super::listing::{Entry, EntryOptions};
use crate::loader::{AssetPath, Cost, FileInfo, MemberType, Mesh};
use crate::{
    Asset, AssetError, BoxError, Bytes, FileList, Font, Image, Load, LoadContext, Manifest, Model,
    Music, Sky, Sound, Texture,
};

pub trait AssetType: Load {
    fn wrap(asset: Asset<Self>) -> Loaded;
}

/// Something that does one thing for an asset of any type.
pub trait Requester {
    type Output;

    fn request<T: AssetType>(&mut self, entry: &Entry, options: T::Options) -> Self::Output;
}

/// The files that match a glob, in order of name.
pub struct Glob(pub Vec<Loaded>);

macro_rules! asset_types {
    ($($type:ident $name:literal),*) => {
        #[derive(Clone)]
        pub enum Loaded {
            $($type(Asset<$type>)),*
        }

        impl Loaded {
            pub fn path(&self) -> &AssetPath {
                match self { $(Self::$type(asset) => asset.path()),* }
            }

            pub fn is_placeholder(&self) -> bool {
                match self { $(Self::$type(asset) => asset.is_placeholder()),* }
            }

            pub fn type_name(&self) -> &'static str {
                match self { $(Self::$type(_) => $name),* }
            }
        }

        $(impl AssetType for $type {
            fn wrap(asset: Asset<Self>) -> Loaded {
                Loaded::$type(asset)
            }
        })*
    };
}

asset_types! {
    Texture "texture", Sky "sky", Image "image", Model "model", Mesh "mesh", Sound "sound", Music "music",
    Font "font", Bytes "bytes", Manifest "manifest", Glob "glob"
}

/// Has `requester` ask for `entry` as the type that it states, or that its extension gives.
pub fn request<R: Requester>(requester: &mut R, entry: &Entry) -> R::Output {
    match entry.is_glob() {
        true => requester.request::<Glob>(entry, entry.options),
        false => request_file(requester, entry),
    }
}

pub fn request_file<R: Requester>(requester: &mut R, entry: &Entry) -> R::Output {
    let EntryOptions { member_type, picture, .. } = entry.options;
    // The loader says what is wrong with a path.
    let path = AssetPath::new(&entry.path).ok();
    if member_type.is_none() && path.as_ref().is_some_and(|path| path.has_extension(&["toml"])) {
        return requester.request::<Manifest>(entry, ());
    }
    match member_type.or(path.as_ref().map(MemberType::of_path)) {
        Some(MemberType::Texture) => requester.request::<Texture>(entry, picture),
        Some(MemberType::Sky) => requester.request::<Sky>(entry, ()),
        Some(MemberType::Image) => requester.request::<Image>(entry, picture),
        Some(MemberType::Model) => requester.request::<Model>(entry, ()),
        Some(MemberType::Mesh) => requester.request::<Mesh>(entry, ()),
        Some(MemberType::Sound) => requester.request::<Sound>(entry, ()),
        Some(MemberType::Music) => requester.request::<Music>(entry, ()),
        Some(MemberType::Font) => requester.request::<Font>(entry, ()),
        _ => requester.request::<Bytes>(entry, ()),
    }
}

impl Load for Glob {
    type Options = EntryOptions;
    const HAS_FILE: bool = false;

    async fn load(mut cx: &LoadContext, options: &EntryOptions) -> Result<Self, BoxError> {
        let list = cx.load_from_root::<FileList>(cx.path()).await?;
        if list.paths().is_empty() && !options.allows_empty {
            return Err("it matches no file".into());
        }
        let entries =
            list.paths().iter().map(|path| Entry { path: path.to_string(), options: *options });
        let requested = Vec::from_iter(entries.map(|entry| request_file(&mut cx, &entry)));
        cx.announce(0);
        let mut members = Vec::new();
        for member in requested {
            members.push(member.await?);
        }
        Ok(Self(members))
    }

    fn cost(_: &FileInfo, _: &EntryOptions) -> Cost {
        Cost::default()
    }
}

impl Requester for &LoadContext {
    type Output = BoxFuture<'static, Result<Loaded, AssetError>>;

    fn request<T: AssetType>(&mut self, entry: &Entry, options: T::Options) -> Self::Output {
        let handle = self.load_from_root_with::<T>(&entry.path, options);
        let is_required = entry.options.is_required;
        Box::pin(async move {
            if is_required { handle.await } else { handle.or_placeholder().await }.map(T::wrap)
        })
    }
}
