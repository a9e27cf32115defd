//! The layer that every level has. It lives on through their loads, with its state.

use greenroom::glam::{Vec2, vec2};
use greenroom::{
    Anchor, Asset, Canvas, Color, Context, ImageOptions, Need, Play, Recipe, Rect, Scene,
    SceneContext, Sound, TextStyle, Texture,
};

use super::words::translate;
use super::{GOLD, Journey, NIGHT, VIEW};

const ALL_SPARKS: usize = 9;
const BANNER_SECONDS: f32 = 2.5;

pub struct Hud {
    icon: Asset<Texture>,
    pub chime: Asset<Sound>,
    door: Asset<Sound>,
    banner: &'static str,
    banner_left: f32,
}

impl Hud {
    pub fn recipe(need: &mut Need) -> Recipe<Self> {
        let icon = need.load_with("spark.png", ImageOptions::new().mips(true));
        let sounds = ["spark.wav", "door.wav"].map(|path| need.load(path));
        need.build(|got| {
            let [chime, door] = got.take(sounds);
            Ok(Self { icon: got.take(icon), chime, door, banner: "", banner_left: 0.0 })
        })
    }

    pub fn announce(&mut self, level: &'static str) {
        (self.banner, self.banner_left) = (level, BANNER_SECONDS);
    }

    /// It must not end with the level that is being left.
    pub fn play_door_sound(&self, cx: &SceneContext) {
        cx.audio().play_with(&self.door, Play::new().unowned());
    }
}

impl Scene for Hud {
    fn update(&mut self, cx: &mut Context<Self>) {
        self.banner_left -= cx.dt();
        if cx.input().pressed("pause") {
            cx.scenes().push("pause");
        }
    }

    fn pause(&mut self, cx: &mut Context<Self>) {
        if !cx.is_covered() {
            self.banner_left = 0.0;
        }
    }

    fn draw(&mut self, canvas: &mut Canvas) {
        canvas.fit(VIEW);
        let journey = canvas.service::<Journey>();
        let goal = if journey.is_beacon_lit {
            "The beacon is lit"
        } else {
            "Light the beacon on the peak"
        };
        let [goal, banner] = &[goal, self.banner].map(|text| translate(canvas, text));
        let small = TextStyle::new(14.0).anchor(Anchor::Left);
        let width = 104.0 + canvas.measure(goal, small).x;
        canvas.rect(Rect::new(12.0, 12.0, width, 36.0), NIGHT.alpha(0.95)).rounded(18.0);
        canvas.sprite(&self.icon, Rect::around(vec2(33.0, 30.0), Vec2::splat(44.0)));
        let count = format!("{} / {ALL_SPARKS}", journey.sparks.len());
        canvas.text(
            &count,
            vec2(51.0, 30.0),
            TextStyle::new(16.0).color(GOLD).anchor(Anchor::Left),
        );
        canvas.text(goal, vec2(100.0, 30.0), small.color(Color::hex(0xd4dcea)));

        canvas.set_opacity(3.0 * self.banner_left.min(BANNER_SECONDS - self.banner_left));
        let (middle, large) =
            (vec2(VIEW.x / 2.0, 90.0), TextStyle::new(30.0).anchor(Anchor::Center));
        let plate = Rect::around(middle, canvas.measure(banner, large) + vec2(56.0, 14.0));
        canvas.rect(plate, NIGHT.alpha(0.85)).rounded(26.0);
        canvas.text(banner, middle, large);
    }
}
