//! Walk right with the arrow key. The next level preloads near the door, and swaps in at once.

use greenroom::glam::{Vec3, vec2};
use greenroom::{
    Asset, Canvas, Color, Context, Exit, Game, Key, Need, Recipe, Rect, Scene, SceneKey, Texture,
};

const LEVEL: SceneKey<&str> = SceneKey::new("level");
const DOOR: f32 = 860.0;

struct Level {
    next: &'static str,
    layers: [Asset<Texture>; 4],
    player: f32,
    preloaded: f32,
}

impl Level {
    fn recipe(need: &mut Need, &name: &&str) -> Recipe<Self> {
        let layers =
            ["sky", "far", "middle", "near"].map(|at| need.load(format!("{name}/{at}.png")));
        let next = if name == "forest" { "lake" } else { "forest" };
        need.build(move |got| {
            Ok(Level { next, layers: got.take(layers), player: 100.0, preloaded: 0.0 })
        })
    }
}

impl Scene for Level {
    fn enter(&mut self, cx: &mut Context<Self>) {
        cx.add_exit(Exit::new(Vec3::X * DOOR, 500.0, LEVEL.with(self.next)));
    }

    fn update(&mut self, cx: &mut Context<Self>) {
        if cx.input().held(Key::Right) {
            self.player += 5.0;
        }
        cx.set_player_position(Vec3::X * self.player);
        self.preloaded = cx.scenes().preload_status(LEVEL.with(self.next)).progress;
        if self.player >= DOOR {
            cx.scenes().try_load(LEVEL.with(self.next));
        }
    }

    fn draw(&mut self, canvas: &mut Canvas) {
        canvas.fit(vec2(960.0, 540.0));
        for layer in &self.layers {
            let size = layer.size() * 960.0 / layer.size().x;
            canvas.sprite(layer, Rect::new(0.0, 540.0 - size.y, size.x, size.y));
        }
        canvas.rect(Rect::new(DOOR, 400.0, 50.0, 100.0), Color::BLACK);
        canvas.rect(Rect::new(DOOR, 380.0, 50.0 * self.preloaded, 8.0), Color::WHITE);
        canvas.circle(vec2(self.player, 480.0), 20.0, Color::WHITE);
    }
}

fn main() -> Result<(), greenroom::Error> {
    Game::new("assets").scene_with(LEVEL, Level::recipe).run(LEVEL.with("forest"))
}
