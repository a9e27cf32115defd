//! Shapes text, and remembers the result while it is in use.

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use cosmic_text::fontdb::{Database, FaceInfo, Language, Source};
use cosmic_text::{
    Align, Attrs, AttrsOwned, Buffer, CacheKey, Family, FontSystem, Metrics, Shaping,
};
use epaint_default_fonts::UBUNTU_LIGHT;
use glam::{IVec2, Vec2, ivec2, vec2};
use greenroom_loader::{Bytes, Font};

use super::symbol_fonts::SymbolFonts;
use super::text::TextStyle;

const LINE_HEIGHT: f32 = 1.25;
/// Larger letters are drawn at this size and magnified, so that any glyph fits the atlas.
const LARGEST_SIZE: f32 = 256.0;
/// A layout that isn't drawn for this many frames is forgotten.
const KEPT_FRAMES: u64 = 60;

pub(super) struct Fonts {
    faces: Vec<Face>,
    faces_made: u64,
    symbols: SymbolFonts,
    frame: u64,
}

/// A font with its fallbacks. It has a system to itself, which is the only way to unload it.
struct Face {
    id: u64,
    /// The main font, which is `None` for the built-in one, and then the fallbacks.
    files: Vec<Option<Weak<Bytes>>>,
    system: FontSystem,
    attrs: AttrsOwned,
    layouts: HashMap<Request, Layout>,
}

#[derive(PartialEq, Eq, Hash)]
struct Request {
    text: String,
    /// Sizes are in quarters of a pixel, so that a zooming text doesn't fill the atlas at once.
    size: u32,
    wrap: Option<u32>,
    column: u8,
}

pub(super) struct Layout {
    pub glyphs: Vec<(CacheKey, IVec2)>,
    pub size: Vec2,
    last_used: u64,
}

pub(super) struct Shaped<'a> {
    pub face: u64,
    pub system: &'a mut FontSystem,
    pub layout: &'a Layout,
    /// Pixels on the target to one of the layout.
    pub magnification: f32,
}

impl Fonts {
    pub fn new() -> Self {
        let symbols = SymbolFonts::new();
        Self { faces: vec![Face::new(0, &[None], &symbols)], faces_made: 1, symbols, frame: 0 }
    }

    /// Lays `text` out for `scale` pixels to a unit.
    pub fn shape(&mut self, text: &str, style: &TextStyle, scale: f32) -> Shaped<'_> {
        // A placeholder has no bytes.
        let file_of = |font: &Font| Some(font.bytes()).filter(|file| !file.is_empty());
        let fallbacks = style.fallbacks.iter().filter_map(|font| file_of(font)).map(Some);
        let files = Vec::from_iter([style.font.and_then(file_of)].into_iter().chain(fallbacks));
        let index = self.index_of(&files);
        let Face { id, system, attrs, layouts, .. } = &mut self.faces[index];

        let magnification = (style.size * scale / LARGEST_SIZE).max(1.0);
        let quarters = |units: f32| ((units * scale / magnification * 4.0).round() as u32).max(1);
        let request = Request {
            text: text.to_owned(),
            size: quarters(style.size),
            wrap: style.wrap.map(quarters),
            column: style.anchor as u8 % 3,
        };
        let layout = layouts.entry(request).or_insert_with_key(|request| {
            let layout = Layout::new(request, system, attrs);
            if layout.glyphs.iter().any(|(glyph, _)| glyph.glyph_id == 0) {
                self.symbols.note_missing_glyph();
            }
            layout
        });
        layout.last_used = self.frame;
        Shaped { face: *id, system, layout, magnification }
    }

    pub fn end_frame(&mut self) {
        self.frame += 1;
        if self.symbols.have_arrived() {
            self.faces.clear();
        }
        self.faces.retain(|face| face.files.iter().flatten().all(|file| file.strong_count() > 0));
        if self.frame.is_multiple_of(KEPT_FRAMES) {
            for face in &mut self.faces {
                face.layouts.retain(|_, layout| self.frame - layout.last_used <= KEPT_FRAMES);
            }
        }
    }

    fn index_of(&mut self, files: &[Option<Arc<Bytes>>]) -> usize {
        self.faces.iter().position(|face| face.is_of(files)).unwrap_or_else(|| {
            self.faces.push(Face::new(self.faces_made, files, &self.symbols));
            self.faces_made += 1;
            self.faces.len() - 1
        })
    }
}

impl Face {
    fn new(id: u64, files: &[Option<Arc<Bytes>>], symbols: &SymbolFonts) -> Self {
        let built_in = [&[UBUNTU_LIGHT.into()], symbols.files()].concat();
        // A font that has no name is unusable here, although it loads.
        let mut faces =
            Vec::from_iter(files.iter().map(|file| file.as_deref().and_then(first_face)));
        let is_built_in = faces[0].is_none();
        let default = || first_face(&built_in[0]).expect("the built-in fonts are valid");
        let (main, mut database) = (faces[0].get_or_insert_with(default).clone(), Database::new());
        // cosmic-text falls back by name, weight and style, and only then in order. So the fallbacks
        // are made alike in all of those.
        for (index, face) in faces.into_iter().flatten().enumerate() {
            database.push_face_info(FaceInfo {
                source: face.source,
                families: vec![(index.to_string(), Language::English_UnitedStates)],
                // It tries emoji fonts first.
                post_script_name: "Emoji".into(),
                ..main.clone()
            });
        }
        for bytes in built_in.into_iter().skip(usize::from(is_built_in)) {
            database.load_font_source(Source::Binary(Arc::new(bytes)));
        }
        let attrs = Attrs::new().family(Family::Name("0"));
        let attrs = attrs.weight(main.weight).style(main.style).stretch(main.stretch);
        Self {
            id,
            files: files.iter().map(|file| file.as_ref().map(Arc::downgrade)).collect(),
            system: FontSystem::new_with_locale_and_db("en-US".into(), database),
            attrs: AttrsOwned::new(&attrs),
            layouts: HashMap::new(),
        }
    }

    fn is_of(&self, files: &[Option<Arc<Bytes>>]) -> bool {
        let own = self.files.iter().map(|file| file.as_ref().map(Weak::as_ptr));
        own.eq(files.iter().map(|file| file.as_ref().map(Arc::as_ptr)))
    }
}

fn first_face(file: &Bytes) -> Option<FaceInfo> {
    let mut database = Database::new();
    database.load_font_source(Source::Binary(Arc::new(file.clone())));
    database.faces().next().cloned()
}

impl Layout {
    fn new(request: &Request, system: &mut FontSystem, attrs: &AttrsOwned) -> Self {
        let font_size = request.size as f32 / 4.0;
        let mut buffer = Buffer::new_empty(Metrics::new(font_size, font_size * LINE_HEIGHT));
        buffer.set_size(request.wrap.map(|wrap| wrap as f32 / 4.0), None);
        buffer.set_text(&request.text, &attrs.as_attrs(), Shaping::Advanced, Some(Align::Left));
        buffer.shape_until_scroll(system, false);

        let corners =
            buffer.layout_runs().map(|run| vec2(run.line_w, run.line_top + run.line_height));
        let size = corners.fold(Vec2::ZERO, Vec2::max);
        let mut glyphs = Vec::new();
        for run in buffer.layout_runs() {
            let indent = (size.x - run.line_w) * f32::from(request.column) / 2.0;
            for glyph in run.glyphs {
                let placed = glyph.physical((indent, run.line_y.round()), 1.0);
                glyphs.push((placed.cache_key, ivec2(placed.x, placed.y)));
            }
        }
        Self { glyphs, size, last_used: 0 }
    }
}
