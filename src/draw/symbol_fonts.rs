//! The built-in fonts for emoji and symbols.

use epaint_default_fonts::{EMOJI_ICON, HACK_REGULAR, NOTO_EMOJI_REGULAR};
use greenroom_loader::Bytes;

pub(super) struct SymbolFonts([Bytes; 3]);

impl SymbolFonts {
    pub fn new() -> Self {
        Self([NOTO_EMOJI_REGULAR, EMOJI_ICON, HACK_REGULAR].map(Bytes::from))
    }

    pub fn files(&self) -> &[Bytes] {
        &self.0
    }

    /// Says that a text has a character which no font has.
    pub fn note_missing_glyph(&mut self) {}

    /// Whether there are more [files](Self::files) than at the last call.
    pub fn have_arrived(&mut self) -> bool {
        false
    }
}
