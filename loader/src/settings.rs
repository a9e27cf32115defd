//! What a player can change of the assets while the game runs.

use std::fmt;

use crate::source::Subfolder;
use crate::{AnySource, AssetPath};

/// The overlays and texture quality that a loader uses. [`Loader::switch`](crate::Loader::switch)
/// changes them.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct AssetSettings {
    /// What lies over the loader's source. A file comes from the last of them that has it.
    pub overlays: Vec<SourceOverlay>,
    /// How large textures are on the GPU.
    pub texture_quality: TextureQuality,
}

/// Files that take the place of those with the same paths, or add to them: a language, or a mod.
/// A clone equals its original.
#[derive(Clone)]
pub struct SourceOverlay(Place);

#[derive(Clone)]
enum Place {
    Folder(String),
    Source(AnySource),
}

/// The width and height at which textures are kept, as a share of their files'.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum TextureQuality {
    /// As in the file.
    #[default]
    Full,
    /// A quarter of the memory.
    Half,
    /// A sixteenth of the memory.
    Quarter,
}

impl SourceOverlay {
    /// A folder inside the loader's own source. With `lang/ja`, the file `lang/ja/title.png` stands
    /// in for `title.png`. A folder that doesn't exist counts as empty.
    pub fn folder(path: impl AsRef<str>) -> Self {
        let path = path.as_ref();
        Self(Place::Folder(AssetPath::new(path).map_or(path.into(), |path| path.to_string())))
    }

    /// Another source, such as a mod's folder on disk or its [`Pack`](crate::Pack). Its
    /// [limit on requests](crate::Source::max_requests) counts only where the loader starts with it.
    pub fn source(source: impl Into<AnySource>) -> Self {
        Self(Place::Source(source.into()))
    }

    /// Its path, if it is a [folder](Self::folder).
    pub fn as_folder(&self) -> Option<&str> {
        if let Place::Folder(folder) = &self.0 { Some(folder) } else { None }
    }

    pub(crate) fn open(&self, base: &AnySource) -> AnySource {
        match &self.0 {
            Place::Folder(folder) => Subfolder::new(base.clone(), folder.clone()).into(),
            Place::Source(source) => source.clone(),
        }
    }
}

impl TextureQuality {
    /// How many times a picture is [halved](crate::Image::halved).
    pub const fn halvings(self) -> u32 {
        self as u32
    }
}

impl PartialEq for SourceOverlay {
    fn eq(&self, other: &Self) -> bool {
        match (&self.0, &other.0) {
            (Place::Folder(own), Place::Folder(other)) => own == other,
            (Place::Source(own), Place::Source(other)) => own.is_clone_of(other),
            _ => false,
        }
    }
}

impl fmt::Debug for SourceOverlay {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "SourceOverlay({})", self.as_folder().unwrap_or("a source"))
    }
}
