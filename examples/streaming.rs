//! Fly over a world of 140 tiles with the arrow keys, on a slow disk. Space jumps across it, and F3
//! hides the map of the regions.

use greenroom::glam::{IVec2, Vec2, ivec2, vec2};
use greenroom::loader::{Throttle, Throttled};
use greenroom::{
    Asset, Canvas, Color, Context, Game, Grid, Key, Need, Overlay, Recipe, Rect, RegionEvent,
    Regions, Scene, Texture,
};

const TILE: Vec2 = Vec2::splat(384.0);
const TILES: IVec2 = ivec2(14, 10);
/// From the middle of the window to its corner.
const IN_VIEW: f32 = 551.0;

struct World {
    tiles: Regions<IVec2, Asset<Texture>>,
    player: Vec2,
}

impl World {
    fn recipe(need: &mut Need) -> Recipe<Self> {
        let grid = Grid::xy(TILE).cells(IVec2::ZERO, TILES - 1);
        let tiles = Regions::grid(grid, 1.5 * IN_VIEW, |need, cell| {
            let picture = need.load(format!("isles/{}_{}.png", cell.x, cell.y));
            need.build(|got| Ok(got.take(picture)))
        });
        need.build(|_| Ok(World { tiles: tiles?, player: 3.0 * TILE }))
    }

    fn follow_player(&self, cx: &Context<Self>) {
        cx.set_player_position(self.player.extend(0.0));
        // This does nothing while the ground in view is there.
        cx.scenes().wait_for_regions(IN_VIEW);
    }
}

impl Scene for World {
    fn enter(&mut self, cx: &mut Context<Self>) {
        cx.scenes().add_detached(Overlay::new());
        cx.stream(&self.tiles);
        self.follow_player(cx);
    }

    fn update(&mut self, cx: &mut Context<Self>) {
        let (input, size) = (cx.input(), TILES.as_vec2() * TILE);
        let direction = vec2(input.axis(Key::Left, Key::Right), input.axis(Key::Up, Key::Down));
        self.player = (self.player + direction * 500.0 * cx.dt()).clamp(Vec2::ZERO, size);
        if input.pressed(Key::Space) {
            self.player = size - self.player;
        }
        self.follow_player(cx);
        for event in self.tiles.take_events() {
            match event {
                RegionEvent::Ready(cell) => println!("{cell} is ready: spawn its creatures"),
                RegionEvent::Left(cell) => println!("{cell} has left: remove them"),
                _ => {}
            }
        }
    }

    fn draw(&mut self, canvas: &mut Canvas) {
        canvas.fit(vec2(960.0, 540.0));
        canvas.center_on(self.player);
        for (cell, picture) in self.tiles.ready() {
            canvas.sprite(&picture, Rect { min: cell.as_vec2() * TILE, size: TILE });
        }
        canvas.circle(self.player, 12.0, Color::WHITE);
    }
}

fn main() -> Result<(), greenroom::Error> {
    let slow_disk = Throttled::new("assets", Throttle::new(Some(0.2)));
    Game::new(slow_disk).memory_budget(30_000_000).scene("world", World::recipe).run("world")
}
