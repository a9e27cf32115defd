//! The large pictures. The 2D levels are painted for a 4K screen: four pixels to a unit.

use std::f32::consts::TAU;

use fastrand::Rng;

use crate::sheet::{Ink, Sheet, flat, shaded, thin};
use crate::{File, between};

const BOTTOM: f32 = 540.0;
const GROUND: f32 = 460.0;

type Painter = fn(&mut Sheet, &mut Rng);

pub fn all() -> Vec<File> {
    let layer = |width, top, bleed, paint: Painter| {
        let mut sheet = Sheet::new(width, top, BOTTOM, 4.0);
        paint(&mut sheet, &mut Rng::with_seed(width as u64));
        sheet.png(bleed)
    };
    vec![
        ("forest/sky.png", layer(960.0, 0.0, 0, forest_sky)),
        ("forest/far.png", layer(1060.0, 230.0, 0xa85f86, forest_hills)),
        ("forest/middle.png", layer(1280.0, 230.0, 0x5a3a68, forest_trees)),
        ("forest/near.png", layer(1600.0, 380.0, 0x201a38, forest_floor)),
        ("lake/sky.png", layer(960.0, 0.0, 0, lake_sky)),
        ("lake/far.png", layer(1060.0, 190.0, 0x3f6f90, lake_mountains)),
        ("lake/middle.png", layer(1280.0, 290.0, 0x14344f, lake_water)),
        ("lake/near.png", layer(1600.0, 380.0, 0x0a1626, lake_boardwalk)),
        ("peak/sky.png", panorama()),
        ("peak/meadow.png", meadow()),
        ("title.png", title()),
    ]
}

fn title() -> Vec<u8> {
    let mut sheet = Sheet::new(960.0, 0.0, BOTTOM, 2.0);
    for paint in [lake_sky, lake_mountains, lake_water] {
        paint(&mut sheet, &mut Rng::with_seed(7));
    }
    sheet.png(0)
}

fn stars(sheet: &mut Sheet, random: &mut Rng, count: u32, lowest: f32) {
    for _ in 0..count {
        let (x, y) = (between(random, 0.0, 960.0), random.f32().powi(2) * lowest);
        sheet.disc(x, y, between(random, 0.5, 1.3), &thin(0xffffff, 0.9 * (1.0 - y / lowest)));
    }
}

/// A sun or moon with rings of light.
fn orb(sheet: &mut Sheet, x: f32, y: f32, radius: f32, rgb: u32) {
    for ring in [3.4, 2.3, 1.5] {
        sheet.disc(x, y, radius * ring, &thin(rgb, 0.07));
    }
    sheet.disc(x, y, radius, &flat(rgb));
}

fn rolling_ridge(sheet: &mut Sheet, random: &mut Rng, level: f32, height: f32, ink: &Ink) {
    let waves = [90.0, 47.0, 21.0].map(|length| (length, between(random, 0.0, TAU)));
    let rise = |x: f32| {
        waves.iter().map(|(length, shift)| (x / length + shift).sin() * length / 158.0).sum::<f32>()
    };
    let crest = (0..=400).map(|i| i as f32 * 4.0).map(|x| (x, level + rise(x) * height));
    sheet.polygon(crest.chain([(1600.0, BOTTOM), (0.0, BOTTOM)]), ink);
}

fn pines(sheet: &mut Sheet, random: &mut Rng, foot: f32, heights: (f32, f32), gap: f32, ink: &Ink) {
    let mut x = 0.0;
    while x < 1600.0 {
        let height = between(random, heights.0, heights.1);
        sheet.rect(x - height * 0.02, foot - height * 0.3, height * 0.04, height * 0.3 + 2.0, ink);
        for tier in [0.0, 1.0, 2.0, 3.0] {
            let (top, half) = (foot - height * (1.0 - tier * 0.16), height * (0.1 + tier * 0.04));
            let base = top + height * (0.27 + tier * 0.035);
            sheet.polygon([(x, top), (x + half, base), (x - half, base)], ink);
        }
        x += between(random, 0.4, 1.6) * gap;
    }
}

fn blades(sheet: &mut Sheet, random: &mut Rng, x: f32, foot: f32, height: f32, ink: &Ink) {
    for lean in [-0.45, -0.1, 0.15, 0.5] {
        let tall = height * between(random, 0.6, 1.0);
        let root = x + lean * 6.0;
        sheet.polygon(
            [
                (root - 1.6, foot + 1.0),
                (root + lean * tall * 0.6, foot - tall),
                (root + 1.6, foot + 1.0),
            ],
            ink,
        );
    }
}

fn forest_sky(sheet: &mut Sheet, random: &mut Rng) {
    sheet.rect(
        0.0,
        0.0,
        960.0,
        BOTTOM,
        &shaded(0.0, 350.0, &[0x2e2c62, 0x754585, 0xdc7485, 0xffc48a]),
    );
    stars(sheet, random, 60, 130.0);
    orb(sheet, 640.0, 262.0, 42.0, 0xfff1c9);
    for (x, y, length) in [
        (150.0, 150.0, 70.0),
        (215.0, 168.0, 55.0),
        (770.0, 120.0, 60.0),
        (720.0, 138.0, 40.0),
        (430.0, 215.0, 62.0),
    ] {
        sheet.pill(x, y, length, 6.0, &thin(0xffd9c4, 0.22));
    }
}

fn forest_hills(sheet: &mut Sheet, random: &mut Rng) {
    rolling_ridge(sheet, random, 295.0, 56.0, &shaded(240.0, 380.0, &[0xb5648a, 0xe08f8c]));
    rolling_ridge(sheet, random, 345.0, 38.0, &shaded(310.0, 430.0, &[0x93547f, 0xc4758a]));
}

fn forest_trees(sheet: &mut Sheet, random: &mut Rng) {
    let hazy = shaded(320.0, 450.0, &[0x774877, 0x9c5c80]);
    pines(sheet, random, 420.0, (55.0, 95.0), 24.0, &hazy);
    sheet.rect(0.0, 412.0, 1600.0, 130.0, &hazy);
    let close = shaded(240.0, 470.0, &[0x3d2c5a, 0x58386a]);
    pines(sheet, random, 452.0, (120.0, 215.0), 105.0, &close);
    rolling_ridge(sheet, random, 444.0, 9.0, &close);
}

fn forest_floor(sheet: &mut Sheet, random: &mut Rng) {
    let (bush, earth) = (flat(0x30244c), flat(0x201a38));
    for x in (0..11).map(|i| i as f32 * 150.0 + between(random, 0.0, 90.0)).collect::<Vec<_>>() {
        for offset in [-20.0, 0.0, 22.0] {
            sheet.disc(x + offset, GROUND, between(random, 14.0, 30.0), &bush);
        }
    }
    sheet.rect(0.0, GROUND, 1600.0, 80.0, &shaded(GROUND, BOTTOM, &[0x201a38, 0x14112a]));
    for _ in 0..70 {
        let x = between(random, 0.0, 1600.0);
        blades(sheet, random, x, GROUND, 15.0, &earth);
        sheet.pill(
            between(random, 0.0, 1600.0),
            between(random, 474.0, 532.0),
            between(random, 2.0, 12.0),
            2.0,
            &flat(0x282045),
        );
    }
}

fn lake_sky(sheet: &mut Sheet, random: &mut Rng) {
    sheet.rect(
        0.0,
        0.0,
        960.0,
        BOTTOM,
        &shaded(0.0, 360.0, &[0x0b1436, 0x15305c, 0x2a6486, 0x6cb4ae]),
    );
    stars(sheet, random, 260, 290.0);
    orb(sheet, 730.0, 120.0, 30.0, 0xeaf6f0);
    for (x, y, radius) in [(720.0, 110.0, 6.0), (740.0, 128.0, 4.5), (723.0, 133.0, 3.0)] {
        sheet.disc(x, y, radius, &flat(0xcfe3e2));
    }
}

fn mountain(sheet: &mut Sheet, (x, top): (f32, f32), foot: f32, [lit, dark]: &[Ink; 2]) {
    let height = foot - top;
    let at = |across: f32, down: f32| (x + across * height, top + down * height);
    sheet.polygon([at(0.0, 0.0), at(1.15, 1.0), at(-1.15, 1.0)], lit);
    sheet.polygon(
        [at(0.0, 0.0), at(-0.08, 0.3), at(0.1, 0.55), at(-0.1, 1.0), at(-1.15, 1.0)],
        dark,
    );
    let snow = [
        at(0.0, 0.0),
        at(0.322, 0.28),
        at(0.17, 0.23),
        at(0.06, 0.33),
        at(-0.06, 0.22),
        at(-0.16, 0.3),
        at(-0.276, 0.24),
    ];
    sheet.polygon(snow, &thin(0xffffff, 0.55));
}

fn lake_mountains(sheet: &mut Sheet, random: &mut Rng) {
    let inks =
        [shaded(200.0, 375.0, &[0x487ea0, 0x4d92a2]), shaded(200.0, 375.0, &[0x2c5580, 0x3f8098])];
    for x in [130.0, 640.0, 1010.0, 380.0, 850.0, -10.0, 520.0] {
        mountain(sheet, (x, between(random, 195.0, 275.0)), 380.0, &inks);
    }
}

fn lake_water(sheet: &mut Sheet, random: &mut Rng) {
    let shore = flat(0x173c58);
    pines(sheet, random, 372.0, (18.0, 52.0), 13.0, &shore);
    sheet.rect(0.0, 368.0, 1600.0, 10.0, &shore);
    sheet.rect(0.0, 376.0, 1600.0, 170.0, &shaded(376.0, BOTTOM, &[0x3c8b9c, 0x1d4d70, 0x0f2646]));
    for _ in 0..150 {
        let (x, depth) = (between(random, 0.0, 1280.0), random.f32());
        let length = between(random, 4.0, 14.0) * (1.0 + 2.0 * depth);
        sheet.pill(
            x,
            382.0 + depth * 155.0,
            length,
            0.6 + depth * 0.6,
            &thin(0xc9f2ea, 0.2 - depth * 0.12),
        );
    }
}

fn lake_boardwalk(sheet: &mut Sheet, random: &mut Rng) {
    let (wood, dark) = (flat(0x16263e), flat(0x0a1626));
    for x in (0..20).map(|i| i as f32 * 80.0 + 20.0) {
        sheet.rect(x - 4.0, GROUND - 26.0, 8.0, 84.0, &wood);
        sheet.pill(x, GROUND + 58.0, 10.0, 1.0, &thin(0xc9f2ea, 0.2));
        let sag =
            |i: u8| (x + f32::from(i) * 8.0, GROUND - 10.0 - (f32::from(i) - 5.0).powi(2) * 0.42);
        sheet.polygon(
            (0..=10).map(sag).chain((0..=10).rev().map(|i| (sag(i).0, sag(i).1 + 1.8))),
            &wood,
        );
    }
    for plank in 0..80 {
        sheet.rect(plank as f32 * 20.0, GROUND, 18.5, 7.0, &flat(0x3a4c68));
    }
    sheet.rect(0.0, GROUND + 7.0, 1600.0, 9.0, &dark);
    for _ in 0..34 {
        let x = between(random, 0.0, 1600.0);
        blades(sheet, random, x, BOTTOM, 56.0, &dark);
    }
}

/// Dawn over a sea of clouds. A unit is a tenth of a degree, and the horizon is at 900.
fn panorama() -> Vec<u8> {
    let (mut sheet, random) =
        (Sheet::new(3600.0, 0.0, 1800.0, 6144.0 / 3600.0), &mut Rng::with_seed(3));
    sheet.rect(
        0.0,
        0.0,
        3600.0,
        1800.0,
        &shaded(520.0, 910.0, &[0x34478f, 0x5d74b8, 0xb99ac6, 0xffd3a8]),
    );
    orb(&mut sheet, 2020.0, 868.0, 22.0, 0xfff6dc);
    let inks =
        [shaded(830.0, 925.0, &[0xb394c0, 0xe8b8b8]), shaded(830.0, 925.0, &[0x8d7cb4, 0xd6a8b6])];
    for x in (1..24).map(|i| i as f32 * 150.0) {
        mountain(
            &mut sheet,
            (x + between(random, -40.0, 40.0), between(random, 835.0, 890.0)),
            925.0,
            &inks,
        );
    }
    let banks = [
        (912.0, 0xffdfc8),
        (930.0, 0xfbd0c6),
        (960.0, 0xf0c0c8),
        (1005.0, 0xdfb2cc),
        (1070.0, 0xc9a4cc),
        (1170.0, 0xb196c8),
    ];
    for (level, rgb) in banks {
        let (size, ink) = (9.0 + (level - 900.0) * 0.22, flat(rgb));
        sheet.rect(0.0, level + size * 0.2, 3600.0, 900.0, &ink);
        for x in (0..(3600.0 / size) as u32).map(|i| i as f32 * size) {
            let radius = size * between(random, 0.7, 1.5);
            for turn in [-3600.0, 0.0, 3600.0] {
                sheet.oval(x + turn, level + size * 0.25, radius, radius * 0.42, &ink);
            }
        }
    }
    sheet.png(0)
}

/// The island's top. The path runs from the gate, at the bottom, to the beacon.
fn meadow() -> Vec<u8> {
    let (mut sheet, random) = (Sheet::new(200.0, 0.0, 200.0, 12.8), &mut Rng::with_seed(5));
    sheet.rect(0.0, 0.0, 200.0, 200.0, &flat(0x7dbd7a));
    let mut scatter = |count: u32, radii: (f32, f32), rgb: u32| {
        for _ in 0..count {
            let (x, y) = (between(random, 0.0, 200.0), between(random, 0.0, 200.0));
            sheet.disc(x, y, between(random, radii.0, radii.1), &flat(rgb));
        }
    };
    scatter(45, (5.0, 14.0), 0x86c47e);
    scatter(35, (4.0, 10.0), 0x74b476);
    scatter(160, (0.3, 0.55), 0xfff8e6);
    scatter(90, (0.3, 0.55), 0xffd36e);
    sheet.disc(100.0, 66.0, 25.0, &flat(0xc4b8a8));
    sheet.disc(100.0, 66.0, 23.0, &flat(0xdcd2c0));
    for step in 0..12 {
        let (x, y) = (100.0 + (step as f32 * 2.4).sin() * 2.0, 96.0 + step as f32 * 7.6);
        sheet.oval(x, y, between(random, 4.5, 6.0), 3.0, &flat(0xdcd2c0));
    }
    sheet.png(0)
}
