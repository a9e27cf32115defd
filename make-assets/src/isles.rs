//! A sea of islands from above, cut into tiles.

use std::f32::consts::TAU;

use fastrand::Rng;

use crate::between;
use crate::sheet::{Sheet, flat};

const TILE: f32 = 384.0;
const COLUMNS: u16 = 14;
const ROWS: u16 = 10;
/// Each shore as a share of the island's radius, from the shallows inwards.
const SHORES: [(f32, u32); 5] =
    [(1.35, 0x1f5f86), (1.15, 0x2f87a0), (1.0, 0xe8d5a0), (0.88, 0x5aa46a), (0.5, 0x3f8458)];

struct Island {
    x: f32,
    y: f32,
    radius: f32,
    /// The phases of the waves in its coast.
    phases: [f32; 3],
    /// Angles, and shares of the radius.
    trees: Vec<(f32, f32)>,
}

pub fn all() -> Vec<(String, Vec<u8>)> {
    let mut random = Rng::with_seed(12);
    let mut islands = Vec::<Island>::new();
    for _ in 0..900 {
        let island = Island::new(&mut random);
        let is_clear = |other: &Island| {
            (island.x - other.x).hypot(island.y - other.y) > 1.45 * (island.radius + other.radius)
        };
        if islands.iter().all(is_clear) {
            islands.push(island);
        }
    }
    let cells = (0..ROWS).flat_map(|row| (0..COLUMNS).map(move |column| (column, row)));
    cells.map(|(x, y)| (format!("isles/{x}_{y}.png"), tile(&islands, x, y))).collect()
}

fn tile(islands: &[Island], column: u16, row: u16) -> Vec<u8> {
    let (left, top) = (f32::from(column) * TILE, f32::from(row) * TILE);
    let mut sheet = Sheet::new(TILE, top, top + TILE, 1.0).with_left(left);
    sheet.rect(left, top, TILE, TILE, &flat(0x17476e));
    for (share, rgb) in SHORES {
        for island in islands {
            let coast = (0..72_u8).map(|step| island.point(f32::from(step) / 72.0 * TAU, share));
            sheet.polygon(coast, &flat(rgb));
        }
    }
    for island in islands {
        for (x, y) in island.trees.iter().map(|(angle, share)| island.point(*angle, *share)) {
            sheet.disc(x, y, 9.0, &flat(0x24543f));
        }
    }
    sheet.png(0)
}

impl Island {
    fn new(random: &mut Rng) -> Self {
        let radius = 50.0 + 260.0 * random.f32().powi(2);
        let [x, y] = [COLUMNS, ROWS].map(|tiles| between(random, 0.0, f32::from(tiles) * TILE));
        let phases = [(); 3].map(|()| between(random, 0.0, TAU));
        let tree = |_| (between(random, 0.0, TAU), between(random, 0.15, 0.75));
        Self { x, y, radius, phases, trees: (0..radius as u32 / 25).map(tree).collect() }
    }

    fn point(&self, angle: f32, share: f32) -> (f32, f32) {
        let waves = [2.0, 3.0, 5.0].into_iter().zip(self.phases);
        let bulge: f32 = waves
            .map(|(count, phase): (f32, f32)| (angle * count + phase).sin() * 0.3 / count)
            .sum();
        let reach = self.radius * share * (1.0 + bulge);
        (self.x + reach * angle.cos(), self.y + reach * angle.sin())
    }
}
