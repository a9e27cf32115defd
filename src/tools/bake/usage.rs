//! How a game loads a picture.

use greenroom_loader::ImageOptions;

use super::KeepReason;

/// All the known uses of one picture. The default has none.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Usage {
    /// Where one of them needs the original.
    pub kept: Option<KeepReason>,
    /// Whether a material shows its colours where it is clear.
    pub ignores_alpha: bool,
    /// Whether it is loaded as colours, and if so whether with mips.
    as_color: Option<bool>,
    as_data: Option<bool>,
}

impl Usage {
    pub fn texture(options: ImageOptions) -> Self {
        let with_mips = |is_so: bool| is_so.then_some(options.has_mips());
        Self {
            kept: None,
            ignores_alpha: false,
            as_color: with_mips(options.is_srgb()),
            as_data: with_mips(!options.is_srgb()),
        }
    }

    pub fn ignoring_alpha(self, ignores_alpha: bool) -> Self {
        Self { ignores_alpha, ..self }
    }

    pub fn kept(reason: KeepReason) -> Self {
        Self { kept: Some(reason), ..Self::default() }
    }

    /// The order of uses makes no difference.
    pub fn and(self, other: Self) -> Self {
        Self {
            kept: self.kept.into_iter().chain(other.kept).min(),
            ignores_alpha: self.ignores_alpha || other.ignores_alpha,
            as_color: self.as_color.max(other.as_color),
            as_data: self.as_data.max(other.as_data),
        }
    }

    pub fn has_mips(self) -> bool {
        self.as_color.max(self.as_data) == Some(true)
    }

    /// Code may ask for mips of a picture that nothing lists.
    pub fn may_need_mips(self) -> bool {
        self.as_color.max(self.as_data) != Some(false)
    }

    /// Which kind of mips it needs, where that is known.
    pub fn is_srgb(self) -> Option<bool> {
        self.as_color.or(self.as_data).map(|_| self.as_color >= self.as_data)
    }
}
