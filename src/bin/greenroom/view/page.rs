//! The gallery's layout and furniture.

use std::rc::Rc;

use greenroom::glam::{Vec2, vec2};
use greenroom::loader::{AssetPath, FileKind};
use greenroom::{Anchor, Canvas, Color, Rect, TextStyle};

use crate::output::count;

pub const ACCENT: Color = Color::hex(0x5fe3a1);
pub const FAINT: Color = Color::hex(0x93a1b8);
const HEADER: f32 = 64.0;
const MARGIN: f32 = 18.0;
const GAP: f32 = 12.0;
const CAPTION: f32 = 40.0;
const SMALLEST_CARD: Vec2 = vec2(164.0, 150.0);

#[derive(Clone)]
pub struct Page {
    title: String,
    summary: String,
    pub files: Rc<[(FileKind, AssetPath)]>,
    pub scroll: f32,
}

pub struct Grid {
    pub columns: usize,
    pub pitch: Vec2,
    pub visible_height: f32,
    pub most_scroll: f32,
}

impl Page {
    pub fn new(title: String, files: Rc<[(FileKind, AssetPath)]>) -> Self {
        let kinds = [
            (FileKind::Mesh, "model"),
            (FileKind::Image, "texture"),
            (FileKind::Sound, "sound"),
            (FileKind::Font, "font"),
        ];
        let counts =
            kinds.map(|(kind, noun)| (files.iter().filter(|asset| asset.0 == kind).count(), noun));
        let present: Vec<_> =
            counts.iter().filter(|(n, _)| *n > 0).map(|(n, noun)| count(*n, noun)).collect();
        Self { title, summary: present.join("  ·  "), files, scroll: 0.0 }
    }

    /// Cards are as large as lets all of them show, or else the page scrolls.
    pub fn grid(&self, window: Vec2) -> Grid {
        let room = Self::body(window).size.max(SMALLEST_CARD) + GAP;
        let cards = self.files.len();
        let pitch = |columns: usize| room / vec2(columns as f32, cards.div_ceil(columns) as f32);
        let most = ((room.x / (SMALLEST_CARD.x + GAP)) as usize).clamp(1, cards);
        let by_size =
            |a: &usize, b: &usize| pitch(*a).min_element().total_cmp(&pitch(*b).min_element());
        let columns = (1..=most).max_by(by_size).unwrap_or(1);
        let pitch = pitch(columns).max(SMALLEST_CARD + GAP);
        let most_scroll = (pitch.y * cards.div_ceil(columns) as f32 - room.y).max(0.0);
        Grid { columns, pitch, visible_height: room.y, most_scroll }
    }

    /// All that lies under the header.
    pub fn body(window: Vec2) -> Rect {
        Rect::new(MARGIN, HEADER, window.x - 2.0 * MARGIN, window.y - HEADER - MARGIN)
    }

    pub fn visible_cards(&self, window: Vec2) -> Vec<(usize, Rect)> {
        let Grid { columns, pitch, .. } = self.grid(window);
        let first = (self.scroll / pitch.y) as usize * columns;
        let cards = (first..self.files.len()).map(|index| {
            let cell = vec2((index % columns) as f32, (index / columns) as f32);
            let min = Self::body(window).min + cell * pitch - Vec2::Y * self.scroll;
            (index, Rect { min: min.round(), size: (pitch - GAP).round() })
        });
        cards.take_while(|(_, card)| card.min.y < window.y).collect()
    }

    /// The part of a card that is above its caption.
    pub fn stage(card: Rect) -> Rect {
        Rect { size: card.size - Vec2::Y * (CAPTION - 6.0), ..card }.inset(8.0)
    }

    pub fn draw_background(&self, canvas: &mut Canvas) {
        canvas.fill(Color::hex(0x171d2b));
    }

    pub fn draw_card(&self, canvas: &mut Canvas, index: usize, card: Rect, detail: &str) {
        canvas.rect(card, Color::hex(0x39455f)).gradient(Color::hex(0x232b3d)).rounded(10.0);
        let path = self.files[index].1.as_str();
        let (corner, width) =
            (vec2(card.min.x + 10.0, card.max().y - CAPTION + 2.0), card.size.x - 20.0);
        let name = path.rsplit('/').next().unwrap_or(path);
        text_within(canvas, name, corner, width, TextStyle::new(13.0));
        text_within(
            canvas,
            detail,
            corner + Vec2::Y * 17.0,
            width,
            TextStyle::new(11.0).color(FAINT),
        );
    }

    /// Drawn last, so that cards scroll under it.
    pub fn draw_header(&self, canvas: &mut Canvas, hint: &str) {
        let (width, middle) = (canvas.size().x, HEADER / 2.0);
        canvas.rect(Rect::new(0.0, 0.0, width, HEADER - 4.0), Color::hex(0x171d2b));
        let title = canvas.text(
            &self.title,
            vec2(MARGIN, middle),
            TextStyle::new(26.0).anchor(Anchor::Left),
        );
        let small = TextStyle::new(14.0).color(FAINT);
        let start = vec2(title.max().x + 18.0, middle + 4.0);
        let summary = canvas.text(&self.summary, start, small.anchor(Anchor::Left));
        if summary.max().x + canvas.measure(hint, small).x + 2.0 * MARGIN < width {
            canvas.text(hint, vec2(width - MARGIN, middle + 4.0), small.anchor(Anchor::Right));
        }
    }
}

/// Cuts the start off a text that is too wide, since file names differ at their ends.
fn text_within(canvas: &mut Canvas, text: &str, corner: Vec2, width: f32, style: TextStyle) {
    let share = width / canvas.measure(text, style).x;
    if share >= 1.0 {
        canvas.text(text, corner, style);
        return;
    }
    let skipped = (text.chars().count() as f32 * (1.0 - share)) as usize + 3;
    canvas.text(&format!("…{}", text.chars().skip(skipped).collect::<String>()), corner, style);
}
