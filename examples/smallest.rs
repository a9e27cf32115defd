//! The smallest game: one level, behind the built-in loading screen.

use greenroom::{Asset, Canvas, Game, Need, Recipe, Rect, Scene, Texture};

struct Level {
    backdrop: Asset<Texture>,
}

impl Level {
    fn recipe(need: &mut Need) -> Recipe<Self> {
        let backdrop = need.load("title.png");
        need.build(|got| Ok(Level { backdrop: got.take(backdrop) }))
    }
}

impl Scene for Level {
    fn draw(&mut self, canvas: &mut Canvas) {
        canvas.sprite(&self.backdrop, Rect::of_size(canvas.size()));
    }
}

fn main() -> Result<(), greenroom::Error> {
    Game::new("assets").scene("level", Level::recipe).run("level")
}
