//! The built-in fonts for emoji and symbols, in a browser. They would be a fifth of every game's download, so
//! they lie beside the page, and are fetched when a text first needs them.

use std::cell::Cell;
use std::rc::Rc;

use greenroom_loader::{Bytes, Font, Loader};

/// Where `scripts/web` puts them.
const FOLDER: &str = "greenroom-fonts";
const NAMES: [&str; 3] = ["NotoEmoji-Regular.ttf", "emoji-icon-font.ttf", "Hack-Regular.ttf"];

pub(super) struct SymbolFonts {
    files: Vec<Bytes>,
    /// `None` until they are asked for.
    fetched: Option<Rc<Cell<Vec<Bytes>>>>,
}

impl SymbolFonts {
    pub fn new() -> Self {
        Self { files: Vec::new(), fetched: None }
    }

    pub fn files(&self) -> &[Bytes] {
        &self.files
    }

    /// Says that a text has a character which no font has.
    pub fn note_missing_glyph(&mut self) {
        if self.fetched.is_none() {
            let fetched = self.fetched.insert(Rc::default()).clone();
            wasm_bindgen_futures::spawn_local(async move { fetched.set(fetch().await) });
        }
    }

    /// Whether there are more [files](Self::files) than at the last call.
    pub fn have_arrived(&mut self) -> bool {
        let arrived = self.fetched.as_ref().map(|it| it.take()).filter(|it| !it.is_empty());
        arrived.map(|files| self.files = files).is_some()
    }
}

async fn fetch() -> Vec<Bytes> {
    let (loader, mut files) = (Loader::new(FOLDER), Vec::new());
    for font in NAMES.map(|name| loader.load::<Font>(name)) {
        match font.await {
            Ok(font) => files.push(Bytes::clone(&font.bytes())),
            Err(error) => log::warn!("some emoji and symbols can't be drawn: {error}"),
        }
    }
    files
}
