//! The small pictures.

use crate::File;
use crate::sheet::{Sheet, flat, shaded};

const LIGHT: u32 = 0xffd98a;

pub fn all() -> Vec<File> {
    vec![("hero.png", hero()), ("spark.png", spark()), ("door.png", door()), ("boat.png", boat())]
}

/// The feet are at the middle of the sheet, which leaves room for the lantern's light.
fn hero() -> Vec<u8> {
    let mut sheet = Sheet::new(200.0, 0.0, 200.0, 4.0);
    sheet.glow(123.0, 76.0, 74.0, LIGHT, 0.3);
    let (dark, cloak) = (flat(0x241a30), shaded(45.0, 95.0, &[0xff8466, 0xd1485a]));
    sheet.pill(95.0, 97.0, 2.0, 3.0, &dark);
    sheet.pill(106.0, 97.0, 2.0, 3.0, &dark);
    sheet.polygon([(92.0, 64.0), (108.0, 64.0), (115.0, 94.0), (83.0, 94.0)], &cloak);
    sheet.polygon([(79.0, 44.0), (101.0, 44.5), (90.0, 64.0)], &cloak);
    sheet.disc(100.0, 58.0, 13.5, &cloak);
    sheet.oval(104.0, 59.0, 8.0, 8.5, &dark);
    sheet.oval(102.5, 58.5, 1.3, 2.2, &flat(0xfff6dc));
    sheet.oval(108.0, 58.5, 1.3, 2.2, &flat(0xfff6dc));
    sheet.polygon([(105.0, 73.0), (123.0, 66.0), (124.0, 69.5), (108.0, 81.0)], &cloak);
    sheet.polygon([(123.0, 68.0), (129.0, 73.0), (117.0, 73.0)], &dark);
    sheet.rect(118.5, 73.0, 9.0, 9.0, &flat(0xfff0bd));
    sheet.rect(117.5, 82.0, 11.0, 2.0, &dark);
    sheet.png(LIGHT)
}

fn spark() -> Vec<u8> {
    let mut sheet = Sheet::new(64.0, 0.0, 64.0, 4.0);
    sheet.glow(32.0, 32.0, 32.0, LIGHT, 0.8);
    let corners = (0..8).map(|i| {
        let (radius, angle) =
            (if i % 2 == 0 { 13.0 } else { 4.5 }, i as f32 * std::f32::consts::FRAC_PI_4);
        (32.0 + radius * angle.cos(), 32.0 + radius * angle.sin())
    });
    sheet.polygon(corners, &flat(0xfff6dc));
    sheet.png(LIGHT)
}

fn door() -> Vec<u8> {
    let mut sheet = Sheet::new(110.0, 0.0, 130.0, 4.0);
    let inside = shaded(20.0, 130.0, &[0x3aa7a4, 0xd8ffe6]);
    for (radius, ink) in [(46.0, flat(0x181630)), (41.0, flat(0x4a4668)), (31.0, inside)] {
        sheet.disc(55.0, 52.0, radius, &ink);
        sheet.rect(55.0 - radius, 52.0, 2.0 * radius, 78.0, &ink);
    }
    for y in [52.0, 76.0, 100.0] {
        sheet.rect(12.0, y, 12.0, 1.5, &flat(0x181630));
        sheet.rect(86.0, y, 12.0, 1.5, &flat(0x181630));
    }
    sheet.polygon([(46.0, 3.0), (64.0, 3.0), (60.5, 24.0), (49.5, 24.0)], &flat(0x6c6890));
    sheet.png(0x181630)
}

fn boat() -> Vec<u8> {
    let mut sheet = Sheet::new(150.0, 0.0, 170.0, 4.0);
    sheet.rect(74.0, 4.0, 3.5, 130.0, &flat(0x3a2a38));
    sheet.polygon(
        [(81.0, 14.0), (136.0, 116.0), (81.0, 116.0)],
        &shaded(14.0, 116.0, &[0xfff6e4, 0xe3c9b4]),
    );
    sheet.polygon(
        [(70.0, 34.0), (70.0, 116.0), (26.0, 116.0)],
        &shaded(34.0, 116.0, &[0xecdccb, 0xc9aea4]),
    );
    sheet.polygon([(77.0, 3.0), (97.0, 8.0), (77.0, 13.0)], &flat(0xff8466));
    sheet.polygon(
        [(4.0, 126.0), (148.0, 122.0), (122.0, 162.0), (24.0, 162.0)],
        &shaded(122.0, 162.0, &[0xc2564f, 0x6e3345]),
    );
    sheet.polygon([(4.0, 126.0), (148.0, 122.0), (144.0, 128.5), (7.3, 132.0)], &flat(0xffe3c2));
    sheet.png(0xe3c9b4)
}
