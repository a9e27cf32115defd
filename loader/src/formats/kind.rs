use super::image::Container;
use super::sound::is_wav;
use crate::{AssetPath, BoxError};

/// The built-in asset type that reads a file. For tools that are handed files of any sort.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum FileKind {
    /// See [`Mesh`](crate::Mesh).
    Mesh,
    /// See [`Image`](crate::Image).
    Image,
    /// See [`Sound`](crate::Sound).
    Sound,
    /// See [`Font`](crate::Font).
    Font,
}

impl FileKind {
    /// Judges by the file name's extension.
    pub fn of_path(path: &AssetPath) -> Option<Self> {
        let extensions: [(Self, &[&str]); 4] = [
            (Self::Mesh, &["gltf", "glb", "obj"]),
            (
                Self::Image,
                &["png", "jpg", "jpeg", "webp", "tga", "bmp", "gif", "qoi", "hdr", "dds", "ktx2"],
            ),
            (
                Self::Sound,
                &[
                    "wav", "rf64", "aif", "aiff", "aifc", "ogg", "oga", "opus", "mp2", "mp3",
                    "m4a", "aac", "flac",
                ],
            ),
            (Self::Font, &["ttf", "otf", "ttc"]),
        ];
        extensions.into_iter().find(|(_, known)| path.has_extension(known)).map(|(kind, _)| kind)
    }

    /// Judges by the first 32 bytes or more. Text formats, such as `.gltf`, give `None`.
    pub fn of_content(head: &[u8]) -> Option<Self> {
        match head {
            [b'g', b'l', b'T', b'F', ..] => Some(Self::Mesh),
            _ if is_wav(head) => Some(Self::Sound),
            [b'F', b'O', b'R', b'M', _, _, _, _, b'A', b'I', b'F', ..]
            | [_, _, _, _, b'f', b't', b'y', b'p', b'M', b'4', b'A', ..]
            | [b'O', b'g', b'g', b'S', ..]
            | [b'f', b'L', b'a', b'C', ..]
            | [b'I', b'D', b'3', ..] => Some(Self::Sound),
            [0, 1, 0, 0, 0, ..] | [b'O', b'T', b'T', b'O', ..] | [b't', b't', b'c', b'f', ..] => {
                Some(Self::Font)
            }
            _ => Container::of(head).map(|_| Self::Image),
        }
    }

    fn noun(self) -> &'static str {
        match self {
            Self::Mesh => "a model",
            Self::Image => "a picture",
            Self::Sound => "a sound",
            Self::Font => "a font",
        }
    }

    fn formats(self) -> &'static str {
        match self {
            Self::Mesh => "glTF, GLB or OBJ",
            Self::Image => "PNG, JPEG, WebP, TGA, BMP, GIF, QOI, Radiance HDR, DDS or KTX2",
            Self::Sound => "WAV, AIFF, Ogg Vorbis, Opus, MP3, AAC, ALAC or FLAC",
            Self::Font => "TrueType or OpenType",
        }
    }

    /// Refuses a file that is plainly something else, saying what it is.
    pub(crate) fn rule_out_others(self, bytes: &[u8]) -> Result<(), BoxError> {
        if bytes.is_empty() {
            return Err("the file is empty".into());
        }
        if bytes.starts_with(b"version https://git-lfs") {
            return Err("it is a Git LFS pointer, not the file itself; run `git lfs pull`".into());
        }
        match Self::of_content(bytes) {
            Some(other) if other != self => {
                Err(format!("it is {}, not {}", other.noun(), self.noun()).into())
            }
            _ => Ok(()),
        }
    }

    pub(crate) fn unknown_format(self) -> BoxError {
        format!("unknown format; {} must be {}", self.noun(), self.formats()).into()
    }
}
