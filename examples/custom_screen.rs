//! A loading screen of your own, which holds until a key is pressed. The disk is slowed to show it.

use greenroom::glam::vec2;
use greenroom::loader::{Throttle, Throttled};
use greenroom::{
    Asset, Canvas, Color, Context, Game, Hold, LoadReport, Rect, Scene, TextStyle, Texture,
};

#[derive(Default)]
struct Screen {
    progress: f32,
    hold: Option<Hold>,
}

impl Scene for Screen {
    fn scene_loaded(&mut self, cx: &mut Context<Self>, _: &LoadReport) {
        self.hold = cx.scenes().hold("press any key");
    }

    fn update(&mut self, cx: &mut Context<Self>) {
        self.progress = cx.scenes().load_status().map_or(1.0, |load| load.eased);
        if cx.input().any_pressed() {
            self.hold = None;
        }
    }

    fn draw(&mut self, canvas: &mut Canvas) {
        let line = if self.hold.is_some() { "Press any key" } else { "Trolls can't swim." };
        canvas.fill(Color::hex(0x14202b));
        canvas.text(line, vec2(60.0, 60.0), TextStyle::new(28.0));
        canvas.rect(Rect::new(60.0, 120.0, 500.0 * self.progress, 8.0), Color::WHITE);
    }
}

struct Level(Asset<Texture>);

impl Scene for Level {
    fn draw(&mut self, canvas: &mut Canvas) {
        canvas.sprite(&self.0, Rect::of_size(canvas.size()));
    }
}

fn main() -> Result<(), greenroom::Error> {
    Game::new(Throttled::new("assets", Throttle::new(Some(0.05))))
        .scene("screen", |need| need.build(|_| Ok(Screen::default())))
        .scene("level", |need| {
            let picture = need.load("title.png");
            need.build(|got| Ok(Level(got.take(picture))))
        })
        .loading_screen("screen")
        .run("level")
}
