//! The scene that shows the loaded assets.

use greenroom::glam::Vec2;
use greenroom::{Button, Canvas, Context, Input, Key, Need, Recipe, Rect, Scene, Voice};

use super::exhibit::Exhibit;
use super::page::{ACCENT, Page};

const PIXELS_PER_LINE: f32 = 60.0;

pub struct Gallery {
    page: Page,
    exhibits: Vec<Exhibit>,
    chosen: usize,
    is_enlarged: bool,
    playing: Option<Playing>,
    window: Vec2,
    time: f32,
}

struct Playing {
    index: usize,
    since: f32,
    voice: Voice,
}

impl Gallery {
    pub fn recipe(need: &mut Need, page: Page) -> Recipe<Self> {
        let listed: Vec<_> =
            page.files.iter().map(|(kind, path)| Exhibit::list(need, *kind, path)).collect();
        need.build(|got| {
            let exhibits = listed.into_iter().map(|take| take(got)).collect();
            Ok(Self {
                page,
                exhibits,
                chosen: 0,
                is_enlarged: false,
                playing: None,
                window: Vec2::ONE,
                time: 0.0,
            })
        })
    }

    /// Scrolls down by a window, and returns whether there was more.
    pub fn turn_page(&mut self) -> bool {
        let before = self.page.scroll;
        self.scroll_by(self.page.grid(self.window).visible_height);
        self.page.scroll > before
    }

    fn scroll_by(&mut self, pixels: f32) {
        self.page.scroll =
            (self.page.scroll + pixels).clamp(0.0, self.page.grid(self.window).most_scroll);
    }

    fn move_choice(&mut self, input: Input) {
        let grid = self.page.grid(self.window);
        let (row, page) =
            (grid.columns as isize, (grid.visible_height / grid.pitch.y).max(1.0) as isize);
        let moves = [
            (Key::Left, -1),
            (Key::Right, 1),
            (Key::Up, -row),
            (Key::Down, row),
            (Key::PageUp, -row * page),
            (Key::PageDown, row * page),
        ];
        let Some((_, by)) = moves.into_iter().find(|(key, _)| input.pressed(*key)) else { return };
        self.chosen = self.chosen.saturating_add_signed(by).min(self.exhibits.len() - 1);
        let top = (self.chosen / grid.columns) as f32 * grid.pitch.y;
        self.page.scroll = self.page.scroll.max(top + grid.pitch.y - grid.visible_height).min(top);
    }

    fn activate(&mut self, cx: &Context<Self>) {
        let Exhibit::Sound(sound) = &self.exhibits[self.chosen] else {
            self.is_enlarged = !self.is_enlarged;
            return;
        };
        let stopped = self.playing.take().inspect(|playing| playing.voice.stop());
        if stopped.is_none_or(|stopped| stopped.index != self.chosen) {
            self.playing = Some(Playing {
                index: self.chosen,
                since: self.time,
                voice: cx.audio().play(sound),
            });
        }
    }

    fn cards(&self) -> Vec<(usize, Rect)> {
        match self.is_enlarged {
            true => vec![(self.chosen, Page::body(self.window))],
            false => self.page.visible_cards(self.window),
        }
    }
}

impl Scene for Gallery {
    fn update(&mut self, cx: &mut Context<Self>) {
        let input = cx.input();
        (self.time, self.window) = (cx.age(), cx.size());
        self.playing.take_if(|playing| !playing.voice.is_playing());
        self.move_choice(input);
        self.scroll_by(-input.wheel().y * PIXELS_PER_LINE);

        if input.pressed(Button::Left)
            && let Some((index, _)) =
                self.cards().into_iter().find(|(_, card)| card.contains(input.pointer()))
        {
            self.chosen = index;
            self.activate(cx);
        } else if input.pressed(Key::Enter) || input.pressed(Key::Space) {
            self.activate(cx);
        } else if input.pressed(Key::Escape) && !std::mem::take(&mut self.is_enlarged) {
            cx.quit();
        }
    }

    fn draw(&mut self, canvas: &mut Canvas) {
        self.window = canvas.size();
        self.page.draw_background(canvas);
        let cards = self.cards();
        for &(index, card) in &cards {
            self.page.draw_card(canvas, index, card, &self.exhibits[index].detail());
            if index == self.chosen && cards.len() > 1 {
                canvas.rect(card, ACCENT).rounded(10.0).outline(1.5);
            }
        }
        // The models come one after another, so they share a pass.
        for &(index, card) in &cards {
            let playing = self.playing.as_ref().filter(|playing| playing.index == index);
            let played = playing.map(|playing| self.time - playing.since);
            self.exhibits[index].draw(canvas, Page::stage(card), self.time, played);
        }
        self.page.draw_header(canvas, "Click or Enter enlarges or plays  ·  Esc goes back");
    }
}
