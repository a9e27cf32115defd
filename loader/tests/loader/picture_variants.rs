//! Pictures whose headers say more, or less, than the usual ones do.

use greenroom_loader::*;
use image::ImageFormat::{Jpeg, Png};

use crate::samples::*;
use crate::support::*;

const LINEAR: [u8; 3] = [1, 1, 1];
const BLOCKS: ImageOptions = ImageOptions::new().blocks(true);

fn pixels(file: &[u8]) -> Vec<u8> {
    decode(file, ImageOptions::new()).pixels().into()
}

fn with_alpha_mode(mut dx10: Vec<u8>, mode: u8) -> Vec<u8> {
    dx10[144] = mode;
    dx10
}

#[test]
fn the_spare_byte_of_a_bmp_is_alpha_unless_all_are_zero() {
    let stored = [[3, 2, 1, 0], [6, 5, 4, 99]];
    assert_eq!(pixels(&bmp(-2, &stored)), [1, 2, 3, 0, 4, 5, 6, 99]);
    assert_eq!(pixels(&bmp(2, &stored)), [4, 5, 6, 99, 1, 2, 3, 0]);
    assert_eq!(pixels(&bmp(2, &[stored[0]; 2])), [1, 2, 3, 255].repeat(2));
}

#[test]
fn a_tgas_pixel_size_decides_whether_it_has_alpha() {
    let cases = [
        (tga(false, 8, &[3, 2, 1]), [1, 2, 3, 255]),
        (tga(false, 15, &[3, 2, 1, 9]), [1, 2, 3, 9]),
        (tga(false, 8, &[3, 2, 1, 0]), [1, 2, 3, 0]),
        (tga(false, 0, &[3, 2, 1, 0]), [1, 2, 3, 255]),
        (tga(false, 8, &[0x1F, 0]), [0, 0, 255, 255]),
        (tga(true, 0, &[7, 9]), [7, 7, 7, 9]),
    ];
    for (case, (file, expected)) in cases.into_iter().enumerate() {
        assert_eq!(pixels(&file), expected, "case {case}");
    }
}

#[test]
fn grey_dds_from_any_version_of_pillow_is_grey() {
    let cases: [([u32; 7], &[u8], u8); 5] = [
        ([0x2_0000, 0, 8, 0xFF << 24, 0xFF << 24, 0xFF << 24, 0], &[7], 255),
        ([0x2_0001, 0, 16, 0xFF, 0xFF, 0xFF, 0xFF << 24], &[7, 9], 9),
        ([0x2_0000, 0, 24, 0xFF_0000, 0xFF00, 0xFF, 0], &[7], 255),
        ([0x2_0001, 0, 32, 0xFF_0000, 0xFF00, 0xFF, 0xFF << 24], &[7, 9], 9),
        // This one is as its header says.
        ([0x2_0001, 0, 32, 0xFFFF, 0, 0, 0xFFFF << 16], &[7, 7, 9, 9], 9),
    ];
    for (format, data, alpha) in cases {
        assert_eq!(pixels(&dds(flat(1), format, data)), [7, 7, 7, alpha], "{format:x?}");
    }
}

#[test]
fn packed_formats_give_their_colour_in_both_containers() {
    let small_floats = u32::to_le_bytes(15 << 6 | 14 << 17 | (17 << 5 | 16) << 22);
    let shared_exponent = u32::to_le_bytes(256 | 128 << 9 | 64 << 18 | 17 << 27);
    let cases: [(u32, u32, &[u8], [f32; 4]); 5] = [
        (115, 1_000_340_000, &[0x30, 0x6F], [1.0, 0.2, 0.0, 0.4]),
        (86, 8, &[0x1F, 0x7C], [1.0, 0.0, 1.0, 0.0]),
        (65, 1_000_470_001, &[51], [0.0, 0.0, 0.0, 0.2]),
        (26, 122, &small_floats, [1.0, 0.5, 6.0, 1.0]),
        (67, 123, &shared_exponent, [2.0, 1.0, 0.5, 1.0]),
    ];
    for (dxgi, vulkan, data, expected) in cases {
        for file in
            [dx10(flat(1), dxgi, data), ktx2(flat(1), vulkan, LINEAR, false, &[data.into()])]
        {
            assert_eq!(decode(&file, BLOCKS).values_at(0, 0), Some(expected), "{dxgi}");
        }
    }
}

#[test]
fn a_ktx2_is_swizzled_and_turned_upright_at_every_level() {
    let levels = [vec![1, 9, 2, 9, 3, 9, 4, 9], vec![5, 8]];
    let file = || ktx2(Shape { levels: 2, ..flat(2) }, 16, LINEAR, false, &levels);
    let swizzled = decode(&with_key(file(), "KTXswizzle", "r10g"), BLOCKS);
    assert_eq!(swizzled.levels().last().unwrap().pixels, [5, 255, 0, 8]);
    for (axes, reds) in
        [("rd", [1, 2, 3, 4]), ("ru", [3, 4, 1, 2]), ("ld", [2, 1, 4, 3]), ("lu", [4, 3, 2, 1])]
    {
        assert_eq!(
            pixels(&with_key(file(), "KTXorientation", axes)),
            reds.map(|red| [red, 9, 0, 255]).concat()
        );
    }
}

#[test]
fn blocks_are_expanded_only_where_something_has_to_change() {
    let bc1 = |format, block: [u8; 8]| ktx2(flat(4), format, SRGB, true, &[block.into()]);
    let (with_alpha, without) = (134, 132);
    let black = [0, 0, 0, 0xF8, 0xFF, 0, 0, 0];
    let cases = [
        (bc1(with_alpha, black), true, [0; 4]),
        (bc1(without, RED_BC1), true, [255, 0, 0, 255]),
        (bc1(without, black), false, [0, 0, 0, 255]),
        (with_alpha_mode(dx10(flat(4), 71, &black), 3), false, [0, 0, 0, 255]),
        (with_key(bc1(with_alpha, RED_BC1), "KTXswizzle", "rgb1"), true, [255, 0, 0, 255]),
        (with_key(bc1(with_alpha, RED_BC1), "KTXswizzle", "bgra"), false, [0, 0, 255, 255]),
        #[cfg(feature = "basis")]
        (with_key(uastc([1, 2, 3, 4]), "KTXswizzle", "rrrg"), false, [1, 1, 1, 2]),
    ];
    for (case, (file, keeps_blocks, first)) in cases.into_iter().enumerate() {
        let image = decode(&file, BLOCKS);
        assert_eq!(image.format() == PixelFormat::Bc1, keeps_blocks, "case {case}");
        assert_eq!(
            [&image.expanded().pixels()[..4], &pixels(&file)[..4]],
            [first; 2],
            "case {case}"
        );
    }
}

#[test]
fn premultiplied_alpha_becomes_straight() {
    let premultiplied = |format, model, pixel: [u8; 4]| {
        let mut file = ktx2(flat(1), format, model, false, &[pixel.into()]);
        file[119] = 1;
        file
    };
    let extension =
        [&[0; 494][..], &[4], &[22, 0, 0, 0, 0, 0, 0, 0], b"TRUEVISION-XFILE.\0"].concat();
    // Alpha is 0.2, and red 0.2 in five bits.
    let dxt4 = [51, 51, 0, 0, 0, 0, 0, 0, 0, 0x30, 0, 0, 0, 0, 0, 0];
    let cases = [
        (with_alpha_mode(dx10(flat(1), 28, &[51, 17, 0, 51]), 2), [255, 85, 0, 51]),
        (dds(flat(1), four_cc(b"DXT4"), &dxt4), [245, 0, 0, 51]),
        (premultiplied(37, LINEAR, [51, 17, 0, 51]), [255, 85, 0, 51]),
        (
            dds(flat(1), [0x8041, 0, 32, 0xFF, 0xFF00, 0xFF_0000, 0xFF << 24], &[51, 17, 0, 51]),
            [255, 85, 0, 51],
        ),
        (premultiplied(37, LINEAR, [9, 9, 9, 0]), [9, 9, 9, 0]),
        ([tga(false, 8, &[0, 17, 51, 51]), extension].concat(), [255, 85, 0, 51]),
        // In linear light, 124 is 0.2016, 89 is 0.0999, and 187 is nearest to five times that.
        (premultiplied(43, SRGB, [124, 89, 0, 51]), [255, 187, 0, 51]),
        (with_alpha_mode(dx10(flat(1), 29, &[124, 89, 0, 51]), 2), [255, 187, 0, 51]),
    ];
    for (case, (file, expected)) in cases.into_iter().enumerate() {
        assert_eq!(decode(&file, BLOCKS).pixels(), expected, "case {case}");
    }
}

fn jpeg() -> Vec<u8> {
    encode(image::RgbImage::from_fn(16, 16, |x, y| [x as u8 * 16, y as u8 * 16, 0].into()), Jpeg)
}

#[test]
fn spare_bytes_between_a_jpegs_segments_change_nothing() {
    let clean = jpeg();
    let markers = (3..clean.len()).filter(|at| matches!(clean[*at..], [0xFF, 0xC0..=0xFE, ..]));
    for at in markers {
        let file = [&clean[..at], b"\0spare bytes", &clean[at..]].concat();
        assert_eq!(pixels(&file), pixels(&clean), "at {at}");
        assert_refused::<Image>("a", &file[..file.len() - 30], "truncated");
    }
}

#[test]
fn a_rare_picture_is_named_and_not_called_damaged() {
    assert_unsupported::<Image>(&dx10(flat(1), 191, &[0; 2]), "pixel format");
    let frame = jpeg().windows(2).position(|marker| marker == [0xFF, 0xC0]).unwrap();
    for (offset, value, kind) in [(1, 0xC9, "arithmetic"), (4, 12, "12 bits"), (11, 0x31, "thirds")]
    {
        let mut file = jpeg();
        file[frame + offset] = value;
        assert_unsupported::<Image>(&file, kind);
    }
}

#[test]
fn a_bad_checksum_names_its_chunk_in_plain_words() {
    let mut file = encode(image::RgbImage::new(2, 2), Png);
    file[30] ^= 1;
    assert_refused::<Image>("a", &file, "while decoding IHDR chunk");
}
