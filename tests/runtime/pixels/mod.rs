//! What is really drawn, on whatever adapter there is. Without one, these fail and say what to
//! install.

#[cfg(feature = "bake")]
mod baked;
mod drawing;
mod formats;
mod loading;
mod materials;
mod quality;
mod reload;
mod seams;
mod transitions;
mod uploads;

use std::sync::LazyLock;

use greenroom::loader::AnySource;

use crate::support::*;

const RED: [u8; 3] = [255, 0, 0];
const GREEN: [u8; 3] = [0, 255, 0];
const BLUE: [u8; 3] = [0, 0, 255];
const BLACK: [u8; 3] = [0; 3];

static GPU: LazyLock<Gpu> =
    LazyLock::new(|| Gpu::headless().unwrap_or_else(|error| panic!("{error}")));

/// A game of 320 by 180 pixels.
fn start(files: impl Into<AnySource>, set_up: impl FnOnce(Game) -> Game) -> Harness {
    Harness::on(set_up(Game::new(files)), GPU.clone(), 320, 180).unwrap()
}

fn color([r, g, b]: [u8; 3]) -> Color {
    Color::hex(u32::from_be_bytes([0, r, g, b]))
}

fn filled(rgb: [u8; 3]) -> Painter {
    painter(move |canvas| canvas.fill(color(rgb)))
}

struct Shot(Image);

impl Shot {
    fn of(game: &mut Runtime) -> Self {
        Self(game.screenshot().unwrap())
    }

    /// Shows only what `draw` draws.
    fn drawn(game: &mut Harness, draw: impl FnMut(&mut Canvas) + 'static) -> Self {
        game.scenes().reset(painter(draw));
        game.step();
        Self::of(game)
    }

    fn at(&self, x: u32, y: u32) -> [u8; 3] {
        *self.0.pixels()[(y * self.0.width() + x) as usize * 4..].first_chunk().unwrap()
    }

    fn rows(&self, rows: std::ops::Range<u32>) -> &[u8] {
        let row = self.0.width() as usize * 4;
        &self.0.pixels()[rows.start as usize * row..rows.end as usize * row]
    }

    fn points(&self, test: impl Fn([u8; 3]) -> bool) -> Vec<UVec2> {
        let all = (0..self.0.height()).flat_map(|y| (0..self.0.width()).map(move |x| uvec2(x, y)));
        all.filter(|point| test(self.at(point.x, point.y))).collect()
    }

    fn share_of(&self, rgb: [u8; 3]) -> f32 {
        self.points(|pixel| pixel == rgb).len() as f32 / (self.0.width() * self.0.height()) as f32
    }

    /// The first and last pixel of the box around all that isn't black.
    fn inked(&self) -> [UVec2; 2] {
        let points = self.points(|pixel| pixel != BLACK).into_iter().map(|point| [point; 2]);
        points.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]).expect("nothing was drawn")
    }
}

#[track_caller]
fn assert_near(pixel: [u8; 3], expected: [u8; 3], tolerance: u8) {
    assert!(
        pixel.iter().zip(expected).all(|(a, b)| a.abs_diff(b) <= tolerance),
        "{pixel:?} is not {expected:?}"
    );
}
