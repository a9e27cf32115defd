//! The streamed level: a spark drifts over 140 tiles, of which only the near ones are loaded.

use greenroom::glam::{IVec2, Vec2, ivec2, vec2};
use greenroom::{Asset, Canvas, Color, Context, Grid, Need, Recipe, Rect, Regions, Scene, Texture};

use super::menu::heading;
use super::{NIGHT, VIEW};

const TILE: Vec2 = Vec2::splat(384.0);
const TILES: IVec2 = ivec2(14, 10);
const SPEED: f32 = 620.0;

pub struct Isles {
    tiles: Regions<IVec2, Asset<Texture>>,
    spark: Asset<Texture>,
    /// Before and after the last step.
    positions: [Vec2; 2],
    velocity: Vec2,
}

impl Isles {
    pub fn recipe(need: &mut Need) -> Recipe<Self> {
        let grid = Grid::xy(TILE).cells(IVec2::ZERO, TILES - 1);
        let tiles = Regions::grid(grid, 0.75 * VIEW.length(), |need, cell| {
            let picture = need.load(format!("isles/{}_{}.png", cell.x, cell.y));
            need.build(|got| Ok(got.take(picture)))
        });
        let spark = need.load("spark.png");
        need.build(|got| {
            let positions = [2.5 * TILE; 2];
            Ok(Self { tiles: tiles?, spark: got.take(spark), positions, velocity: Vec2::ZERO })
        })
    }

    /// The loading screen goes up only where the ground in view is missing.
    fn follow_spark(&self, cx: &Context<Self>) {
        cx.set_player_position(self.positions[1].extend(0.0));
        cx.scenes().wait_for_regions(VIEW.length() / 2.0);
    }
}

impl Scene for Isles {
    fn enter(&mut self, cx: &mut Context<Self>) {
        cx.stream(&self.tiles);
        self.follow_spark(cx);
    }

    fn update(&mut self, cx: &mut Context<Self>) {
        let (input, size, before) = (cx.input(), TILES.as_vec2() * TILE, self.positions[1]);
        let direction = vec2(input.axis("left", "right"), input.axis("up", "down"));
        self.velocity = self.velocity.lerp(direction.clamp_length_max(1.0) * SPEED, 0.06);
        let now = (before + self.velocity * cx.dt()).clamp(VIEW / 2.0, size - VIEW / 2.0);
        self.positions = if input.pressed("confirm") { [size - now; 2] } else { [before, now] };
        self.follow_spark(cx);
        if input.pressed("pause") {
            cx.scenes().push("pause");
        }
    }

    fn draw(&mut self, canvas: &mut Canvas) {
        let position = self.positions[0].lerp(self.positions[1], canvas.blend());
        canvas.fit(VIEW);
        canvas.rect(Rect::of_size(VIEW), Color::hex(0x17476e));
        canvas.center_on(position);
        for (cell, picture) in self.tiles.ready() {
            canvas.sprite(&picture, Rect { min: cell.as_vec2() * TILE, size: TILE });
        }
        canvas.sprite(&self.spark, Rect::around(position, Vec2::splat(110.0)));

        canvas.center_on(None);
        let (y, hint) =
            (VIEW.y - 32.0, "Space: ride a gust across the sea    F3: show the regions");
        canvas
            .rect(Rect::around(vec2(VIEW.x / 2.0, y), vec2(470.0, 32.0)), NIGHT.alpha(0.9))
            .rounded(16.0);
        heading(canvas, hint, 15.0, y, Color::WHITE);
    }
}
