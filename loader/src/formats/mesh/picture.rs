//! A picture that a model names or contains, before it is loaded.

use crate::cache::{stored_fields, stored_variants};
use crate::engine::ReloadInput;
use crate::{
    AssetPath, Bytes, Handle, ImageOptions, Load, LoadContext, PathError, TextureRole, io,
};

pub(super) struct Picture {
    /// That of the file which names it, relative to the model. It is empty or ends in a slash.
    folder: String,
    /// A path as that file has it, or else a name for what is `inside`.
    name: String,
    inside: Option<Bytes>,
    content: Content,
}

/// What a picture's values stand for.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Content {
    Color,
    Data,
    Opacity,
}

impl Content {
    pub fn of(role: TextureRole, slot: &str) -> Self {
        let is_color = matches!(role, TextureRole::BaseColor | TextureRole::Emissive)
            || slot.ends_with("ColorTexture")
            || matches!(slot, "diffuseTexture" | "specularGlossinessTexture" | "map_ka");
        if is_color { Self::Color } else { Self::Data }
    }

    pub fn options(self) -> ImageOptions {
        ImageOptions::new().srgb(self == Self::Color).opacity(self == Self::Opacity).mips(true)
    }
}

impl Picture {
    pub fn in_file(folder: &str, name: &str, content: Content) -> Self {
        Self { folder: folder.into(), name: name.into(), inside: None, content }
    }

    pub fn inside(name: String, bytes: Bytes, content: Content) -> Self {
        Self { folder: String::new(), name, inside: Some(bytes), content }
    }

    pub async fn request<T: Load<Options = ImageOptions>>(self, cx: &LoadContext) -> Handle<T> {
        let options = self.content.options();
        match self.inside {
            Some(bytes) => cx.load_part(&self.name, bytes, options),
            None => cx.load_with(self.path(cx).await, options),
        }
    }

    /// Relative to the model. A path on the artist's machine is never followed, but a file of that
    /// name beside the model stands in for it. Where there is none, loading the path gives the error.
    async fn path(&self, cx: &LoadContext) -> String {
        let is_absolute = AssetPath::new(&self.name) == Err(PathError::Absolute);
        let written = [if is_absolute { "" } else { &self.folder }, &self.name].concat();
        if cx.path().sibling(&written).is_ok() {
            return written;
        }
        for folder in ["", &self.folder] {
            let nearby = [folder, file_name(&self.name)].concat();
            let Ok(whole) = cx.path().sibling(&nearby) else { continue };
            cx.task().add_reload_input(ReloadInput::File(whole.clone()));
            if Box::pin(io::stat(cx.task(), &whole)).await.is_ok() {
                return nearby;
            }
        }
        written
    }
}

pub(super) fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

stored_fields!(Picture { folder, name, inside, content });
stored_variants!(Content { 0 => Color, 1 => Data, 2 => Opacity });
