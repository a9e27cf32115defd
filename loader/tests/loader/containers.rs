//! DDS and KTX2.

use greenroom_loader::*;

use crate::samples::*;
use crate::support::*;

const RED: [u8; 4] = [255, 0, 0, 255];
const BLUE: [u8; 4] = [0, 0, 255, 255];

#[test]
fn blocks_are_kept_or_expanded_to_any_size() {
    let blocks = [RED_BC1, BLUE_BC1, RED_BC1, RED_BC1].concat();
    let file = dds(flat(6), four_cc(b"DXT1"), &blocks);
    let kept = decode(&file, ImageOptions::new().blocks(true).mips(true));
    assert_eq!(
        (kept.format(), kept.mip_levels(), kept.pixels()),
        (PixelFormat::Bc1, 1, &blocks[..])
    );

    let expanded = decode(&file, ImageOptions::new());
    assert_eq!(
        expanded.pixels(),
        [[RED, RED, RED, RED, BLUE, BLUE].concat().repeat(4), RED.repeat(12)].concat()
    );
    assert_eq!((kept.expanded(), kept.halved().width()), (expanded, 3));
    assert_eq!(decode(&file, ImageOptions::new().mips(true)).mip_levels(), 3);
}

#[test]
fn each_encoding_gives_its_colour() {
    let channel = |value: u8| [value, value, 0, 0, 0, 0, 0, 0];
    // Mode 6 with every endpoint bit set, and mode 11 with the endpoint that stands for 1.
    let white_bc7 = (((1_u128 << 59) - 1) << 6).to_le_bytes();
    let white_bc6h =
        (0..6).fold(3_u128, |bits, endpoint| bits | 495 << (5 + 10 * endpoint)).to_le_bytes();
    let cases = [
        (dds(flat(1), four_cc(b"DXT3"), &[[0x33; 8], RED_BC1].concat()), [1.0, 0.0, 0.0, 0.2]),
        (dds(flat(1), four_cc(b"DXT5"), &[channel(51), RED_BC1].concat()), [1.0, 0.0, 0.0, 0.2]),
        (dds(flat(1), four_cc(b"ATI1"), &channel(51)), [0.2, 0.0, 0.0, 1.0]),
        (
            dds(flat(1), four_cc(b"ATI2"), &[channel(51), channel(102)].concat()),
            [0.2, 0.4, 0.0, 1.0],
        ),
        (
            dds(flat(1), four_cc(b"BC5S"), &[channel(127), channel(0)].concat()),
            [1.0, 0.5, 0.0, 1.0],
        ),
        (dx10(flat(1), 98, &white_bc7), [1.0; 4]),
        (dx10(flat(1), 95, &white_bc6h), [1.0; 4]),
        (dx10(flat(1), 87, &[51, 102, 255, 0]), [1.0, 0.4, 0.2, 0.0]),
        (dx10(flat(1), 41, &7.5_f32.to_le_bytes()), [7.5, 0.0, 0.0, 1.0]),
        (dds(flat(1), [0x40, 0, 16, 0xF800, 0x7E0, 0x1F, 0], &[0xE0, 0x07]), [0.0, 1.0, 0.0, 1.0]),
        (dds(flat(1), [0x2_0000, 0, 8, 0xFF, 0, 0, 0], &[51]), [0.2, 0.2, 0.2, 1.0]),
        (ktx2(flat(1), 29, SRGB, false, &[vec![51, 102, 255]]), [0.2, 0.4, 1.0, 1.0]),
        (ktx2(flat(1), 77, SRGB, false, &[vec![51, 51, 255, 255]]), [0.2, 1.0, 0.0, 1.0]),
    ];
    for (case, (file, expected)) in cases.into_iter().enumerate() {
        let values = decode(&file, ImageOptions::new()).values_at(0, 0).unwrap();
        assert!(
            values.iter().zip(expected).all(|(a, b)| (a - b).abs() < 0.005),
            "case {case}: {values:?}"
        );
    }
}

#[test]
fn both_containers_give_the_same_cube_with_its_own_mips() {
    let face = |face: u8, level: u8| [face, level, 0, 255].repeat(4 >> (2 * level));
    let by_face: Vec<_> =
        (0..6).flat_map(|index| [face(index, 0), face(index, 1)].concat()).collect();
    let by_level = [0, 1].map(|level| (0..6).flat_map(|index| face(index, level)).collect());
    let cube = || Shape { side: 2, levels: 2, faces: 6 };
    for file in [
        dx10(cube(), 29, &by_face),
        ktx2(cube(), 43, SRGB, false, &by_level),
        ktx2(cube(), 43, SRGB, true, &by_level),
    ] {
        let image = decode(&file, ImageOptions::new().mips(true));
        assert_eq!(
            (image.is_cube(), image.layers(), image.mip_levels(), image.is_srgb()),
            (true, 6, 2, true)
        );
        assert!(image.levels().all(|part| part.pixels == face(part.layer as u8, part.level as u8)));
        assert_eq!(image.halved().levels().last().unwrap().pixels, face(5, 1));
    }
}

#[test]
fn a_file_that_says_it_is_linear_is_not_srgb() {
    assert!(
        !decode(&ktx2(flat(1), 37, [1, 1, 1], false, &[RED.into()]), ImageOptions::new()).is_srgb()
    );
}

#[cfg(feature = "basis")]
#[test]
fn basis_becomes_pixels_or_bc7() {
    let file = uastc([200, 100, 50, 255]);
    assert_eq!(decode(&file, ImageOptions::new()).pixels(), [200, 100, 50, 255].repeat(16));
    let blocks = decode(&file, ImageOptions::new().blocks(true));
    assert_eq!(blocks.format(), PixelFormat::Bc7);
    assert!(matches!(blocks.expanded().pixels(), [199..=201, 99..=101, 49..=51, 254..=255, ..]));
}

#[test]
fn what_is_not_supported_is_named() {
    assert_refused::<Image>("a", &dds(flat(4), four_cc(b"UYVY"), &[0; 64]), "UYVY");
    assert_refused::<Image>("a", &ktx2(flat(4), 157, SRGB, false, &[vec![0; 16]]), "ASTC_4x4");
    assert_refused::<Image>(
        "a",
        &dds(Shape { levels: 40, ..flat(4) }, four_cc(b"DXT1"), &[0; 999]),
        "40 mip levels",
    );
}
