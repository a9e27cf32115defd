//! The title, the page about the controls, and the pause menu.

use greenroom::glam::{Vec2, vec2};
use greenroom::{
    Anchor, Asset, Canvas, Color, Context, ImageOptions, Music, Need, Recipe, Rect, Scene,
    TextStyle, Texture, Transition,
};

use super::menu::{Menu, heading};
use super::words::{Dictionary, Words, translate};
use super::{FOREST, GOLD, Journey, NIGHT, Side, VIEW};

pub struct Title {
    backdrop: Asset<Texture>,
    music: Asset<Music>,
    words: Asset<Words>,
    menu: Menu,
}

pub struct About(Menu);

pub struct Pause(Menu);

impl Title {
    pub fn recipe(need: &mut Need) -> Recipe<Self> {
        let backdrop = need.load_with("title.png", ImageOptions::new().mips(true));
        let (music, blip) = (need.load("music.wav"), need.load("blip.wav"));
        let words = need.load("words.txt");
        need.build(|got| {
            let choices = &["Begin", "Options", "Controls", "Fly over the isles", "Quit"];
            let (backdrop, music, words) = got.take((backdrop, music, words));
            Ok(Self { backdrop, music, words, menu: Menu::new(choices, 300.0, got.take(blip)) })
        })
    }
}

impl Scene for Title {
    fn enter(&mut self, cx: &mut Context<Self>) {
        // Both of these carry on through every level, and asking again does nothing.
        cx.audio().play_music(&self.music);
        cx.scenes().add_detached("overlay");
        cx.service_mut::<Dictionary>().0 = Some(self.words.clone());
    }

    fn update(&mut self, cx: &mut Context<Self>) {
        match self.menu.update(cx) {
            Some("Begin") => {
                *cx.service_mut() = Journey::default();
                cx.scenes().load(FOREST.with(Side::West));
            }
            Some("Options") => _ = cx.scenes().push("options"),
            Some("Controls") => _ = cx.scenes().with(Transition::wipe().color(NIGHT)).push("about"),
            Some("Fly over the isles") => _ = cx.scenes().load("isles"),
            Some(_) => cx.quit(),
            None => {}
        }
    }

    fn draw(&mut self, canvas: &mut Canvas) {
        canvas.fit(VIEW);
        canvas.sprite(&self.backdrop, Rect::of_size(VIEW));
        heading(canvas, "Lantern", 84.0, 100.0, GOLD);
        heading(canvas, "a short walk, made with Greenroom", 17.0, 162.0, Color::hex(0xd4e4f0));
        self.menu.draw(canvas);
    }
}

impl About {
    pub fn recipe(need: &mut Need) -> Recipe<Self> {
        let blip = need.load("blip.wav");
        need.build(|got| Ok(Self(Menu::new(&["Back"], 446.0, got.take(blip)))))
    }
}

impl Scene for About {
    fn update(&mut self, cx: &mut Context<Self>) {
        if self.0.update(cx).is_some() || cx.input().pressed("back") {
            cx.scenes().with(Transition::wipe().color(NIGHT)).pop();
        }
    }

    fn draw(&mut self, canvas: &mut Canvas) {
        canvas.fit(VIEW);
        canvas.rect(Rect::of_size(VIEW), Color::hex(0x15305c)).gradient(Color::hex(0x1d4d70));
        heading(canvas, "Controls", 44.0, 100.0, Color::WHITE);
        let rows = [
            ("Arrows, WASD or the left stick", "Walk. Step into a door to go through"),
            ("Space or the lower button", "Jump"),
            ("Esc or Start", "Pause"),
            ("F3", "Show what the loader is doing"),
            ("F4", "Change the speed of the disk"),
        ];
        for (index, (keys, effect)) in rows.into_iter().enumerate() {
            let (middle, style) = (vec2(450.0, 180.0 + index as f32 * 42.0), TextStyle::new(19.0));
            let [keys, effect] = &[keys, effect].map(|text| translate(canvas, text));
            canvas.text(keys, middle - Vec2::X * 14.0, style.color(GOLD).anchor(Anchor::Right));
            canvas.text(effect, middle + Vec2::X * 14.0, style.anchor(Anchor::Left));
        }
        if !cfg!(feature = "gamepad") {
            let note = "For a gamepad, build with the cargo feature `gamepad`.";
            heading(canvas, note, 15.0, 396.0, Color::hex(0xb4c2d8));
        }
        self.0.draw(canvas);
    }
}

impl Pause {
    pub fn recipe(need: &mut Need) -> Recipe<Self> {
        let blip = need.load("blip.wav");
        need.build(|got| {
            Ok(Self(Menu::new(
                &["Go on", "Back to the door", "Options", "Title"],
                250.0,
                got.take(blip),
            )))
        })
    }
}

impl Scene for Pause {
    fn update(&mut self, cx: &mut Context<Self>) {
        let scenes = cx.scenes();
        match self.0.update(cx).or(cx.input().pressed("back").then_some("Go on")) {
            Some("Go on") => scenes.pop(),
            Some("Options") => scenes.push("options"),
            Some("Title") => scenes.with(Transition::diamonds().color(NIGHT)).load("title"),
            Some(_) => scenes.with(Transition::iris(Vec2::splat(0.5))).restart(),
            None => return,
        };
    }

    fn draw(&mut self, canvas: &mut Canvas) {
        canvas.fill(NIGHT.alpha(0.85));
        canvas.fit(VIEW);
        heading(canvas, "Paused", 44.0, 170.0, Color::WHITE);
        self.0.draw(canvas);
    }

    fn shows_below(&self) -> bool {
        true
    }
}
