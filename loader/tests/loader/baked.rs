//! A pack that `greenroom pack --bake` has made. It must open in every release, so never remake it.
//!
//! Its pictures were drawn by [`ramp`]. `cave/level.toml` lists `cave/floor.png`, without mips, and
//! `cave/square.glb`, which has one inside. Nothing lists `odd.png`, of 70 by 61 pixels.

use greenroom_loader::*;

use crate::support::*;

fn loader() -> Loader {
    Loader::new(Pack::from_bytes(include_bytes!("../fixtures/first-baked.zip")).unwrap())
}

pub fn file(path: &str) -> Vec<u8> {
    loader().load::<Bytes>(path).wait().unwrap().to_vec()
}

fn ramp(x: u32, y: u32) -> [u8; 4] {
    [x + 20, y + 40, x + y, 255].map(|value| value as u8)
}

#[track_caller]
fn assert_is_ramp(image: &Image, expected: (u32, u32, u32, PixelFormat)) {
    assert_eq!((image.width(), image.height(), image.mip_levels(), image.format()), expected);
    for (at, pixel) in (0..).zip(image.expanded().pixels().chunks(4)) {
        let drawn = ramp(at % image.width(), at / image.width());
        assert!(
            pixel.iter().zip(drawn).all(|(a, b)| a.abs_diff(b) <= 4),
            "{pixel:?} is not {drawn:?}"
        );
    }
}

#[test]
fn the_first_format_of_baked_packs_opens() {
    let (loader, blocks) = (loader(), ImageOptions::new().blocks(true));
    let level = loader.load::<Manifest>("cave/level.toml").wait().unwrap();
    assert_is_ramp(&level.get::<Image>("floor.png").unwrap(), (96, 48, 1, PixelFormat::Rgba8));
    let square = level.get::<Mesh>("square.glb").unwrap();
    assert_eq!(square.triangles(), 2);
    assert_is_ramp(&square.materials()[0].textures[0].image, (80, 64, 7, PixelFormat::Rgba8));

    let load = |path, options| loader.load_with::<Image>(path, options).wait().unwrap();
    assert_is_ramp(&load("cave/floor.png", blocks), (96, 48, 1, PixelFormat::Bc7));
    assert_is_ramp(&load("odd.png", blocks.mips(true)), (70, 61, 7, PixelFormat::Rgba8));
    let stretched = load("odd.png", blocks.mips(true).as_baked(true));
    assert_eq!(
        (stretched.width(), stretched.mip_levels(), stretched.baked_size()),
        (72, 7, Some([70, 61]))
    );
}

#[test]
fn a_mark_that_is_later_or_wrong_is_refused() {
    let file = file("odd.png");
    let at = file.windows(7).position(|text| text == b"1 70x61").unwrap();
    for (mark, says) in [
        (b"2 70x61", "later Greenroom"),
        (b"1 90x61", "no baked picture of 90x61"),
        (b"1 70y61", "makes no sense"),
    ] {
        assert_refused::<Image>("a", &[&file[..at], mark, &file[at + 7..]].concat(), says);
    }
}
