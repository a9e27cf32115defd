use greenroom_loader::*;
use image::ImageFormat::{Jpeg, Png};
use image::{DynamicImage, ImageEncoder, RgbImage, RgbaImage};

use crate::support::*;

fn pattern(width: u32, height: u32) -> DynamicImage {
    let pixel = |x, y| [x as u8, y as u8, (x * y) as u8, (x + y) as u8].into();
    RgbaImage::from_fn(width, height, pixel).into()
}

#[test]
fn pngs_of_every_colour_type_become_rgba() {
    // The larger size is decoded row by row.
    for source in [pattern(7, 5), pattern(600, 500)] {
        let variants: [DynamicImage; 6] = [
            source.to_rgb8().into(),
            source.to_luma8().into(),
            source.to_luma_alpha8().into(),
            DynamicImage::from(source.to_luma8()).to_luma16().into(),
            source.to_rgba16().into(),
            source,
        ];
        for variant in variants {
            let image = load_bytes::<Image>("a.png", &encode(variant.clone(), Png)).unwrap();
            assert_eq!((image.width(), image.height()), (variant.width(), variant.height()));
            assert!(image.pixels() == variant.to_rgba8().as_raw(), "{:?}", variant.color());
        }
    }
}

#[test]
fn a_jpeg_is_turned_upright_whatever_it_is_called() {
    let left_is_red = |x, _| if x < 16 { [255, 0, 0] } else { [0, 0, 255] }.into();
    let stored = RgbImage::from_fn(32, 16, left_is_red);
    let turn_right = b"MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0";
    let mut file = Vec::new();
    let mut encoder = image::codecs::jpeg::JpegEncoder::new(&mut file);
    encoder.set_exif_metadata(turn_right.to_vec()).unwrap();
    encoder.encode_image(&stored).unwrap();

    let image = load_bytes::<Image>("photo.png", &file).unwrap();
    assert_eq!((image.width(), image.height()), (16, 32));
    let top_right = &image.pixels()[15 * 4..][..4];
    assert!(top_right[0] > 240 && top_right[2] < 15 && top_right[3] == 255, "{top_right:?}");
}

fn smallest_mip(pixels: [[u8; 4]; 2], options: ImageOptions) -> Vec<u8> {
    let image = Image::from_pixels(2, 1, pixels.concat(), options.mips(true)).unwrap();
    image.levels().last().unwrap().pixels.to_vec()
}

#[test]
fn mips_average_light_for_colour_and_values_for_data() {
    let black_and_white = [[0, 0, 0, 255], [255; 4]];
    assert_eq!(smallest_mip(black_and_white, ImageOptions::new()), [188, 188, 188, 255]);
    assert_eq!(
        smallest_mip(black_and_white, ImageOptions::new().srgb(false)),
        [128, 128, 128, 255]
    );
}

#[test]
fn mips_keep_flat_colours_and_ignore_those_of_clear_pixels() {
    for value in 0..=255 {
        assert_eq!(smallest_mip([[value; 4]; 2], ImageOptions::new()), [value; 4]);
    }
    assert_eq!(smallest_mip([[0; 4], [200, 0, 0, 255]], ImageOptions::new()), [200, 0, 0, 128]);
}

#[test]
fn mips_of_odd_sizes_go_down_to_one_pixel() {
    let options = ImageOptions::new().mips(true);
    let image = Image::decode(&png(11, 3, [7; 4]), options, &Job::default()).unwrap();
    let sizes: Vec<_> = image.levels().map(|level| (level.width, level.height)).collect();
    assert_eq!(sizes, [(11, 3), (5, 1), (2, 1), (1, 1)]);
    assert!(image.levels().all(|level| level.pixels.iter().all(|value| *value == 7)));
    assert_eq!(image.halved().pixels(), image.levels().nth(1).unwrap().pixels);
}

#[test]
fn a_truncated_picture_is_an_error() {
    for file in [encode(pattern(600, 500), Png), encode(pattern(64, 64).to_rgb8(), Jpeg)] {
        for twentieths in 1..20 {
            assert_refused::<Image>("a", &file[..file.len() * twentieths / 20], "truncated");
        }
    }
}

#[test]
fn an_enormous_picture_is_refused_from_its_header() {
    let mut file = Vec::new();
    let mut writer = png::Encoder::new(&mut file, 60_000, 60_000).write_header().unwrap();
    writer.write_chunk(png::chunk::IDAT, &[0; 8]).unwrap();
    drop(writer);
    assert_refused::<Image>("a.png", &file, "60000x60000");
}

#[test]
fn a_picture_weighs_by_its_pixels_and_not_only_its_file() {
    let flat = encode(RgbaImage::new(2000, 2000), Png);
    let mut random = fastrand::Rng::with_seed(1);
    let noisy = RgbaImage::from_fn(200, 200, |_, _| random.u32(..).to_le_bytes().into());
    let noisy = encode(noisy, Png);
    assert!(flat.len() < noisy.len());

    let disk = testing::Gated::new(Memory::new().with("flat.png", flat).with("noisy.png", noisy));
    let loader = Loader::builder(disk.clone()).threads(0).clock(Default::default()).build();
    disk.close("noisy.png");
    let batch = loader.batch(Priority::Normal);
    batch.load::<Image>("flat.png");
    batch.load::<Image>("noisy.png");
    loader.settle();
    assert!(batch.progress().fraction > 0.6, "{:?}", batch.progress());
}

#[test]
fn a_jpeg_that_stores_plain_rgb_loads() {
    // Grey is stored as three equal values, which mean the same in either colour space.
    let mut file = encode(RgbImage::from_pixel(9, 9, [128; 3].into()), Jpeg);
    let mut rename = |marker: u8, first: usize, stride: usize| {
        let start = file.windows(2).position(|pair| pair == [0xFF, marker]).unwrap();
        (0..3).for_each(|i| file[start + first + i * stride] = b"RGB"[i]);
    };
    rename(0xC0, 10, 3);
    rename(0xDA, 5, 2);
    let image = load_bytes::<Image>("a.jpg", &file).unwrap();
    assert_eq!(image.pixels(), [128, 128, 128, 255].repeat(81));
}

#[test]
fn every_plain_format_gives_its_pixels_whatever_it_is_called() {
    use image::ImageFormat::{Bmp, Gif, Qoi, Tga, WebP};
    let source = RgbaImage::from_fn(5, 3, |x, y| [x as u8 * 60, y as u8 * 120, 7, 255].into());
    for format in [Bmp, Gif, Qoi, Tga, WebP] {
        let image = load_bytes::<Image>("A.PNG", &encode(source.clone(), format)).unwrap();
        assert_eq!((image.width(), image.pixels()), (5, &source.as_raw()[..]), "{format:?}");
    }
    assert_eq!(FileKind::of_path(&AssetPath::new("A.PNG").unwrap()), Some(FileKind::Image));
    let lossy = load_bytes::<Image>("a", include_bytes!("../fixtures/lossy.webp")).unwrap();
    assert!(
        matches!(lossy.pixels(), [250..=255, 0..5, 0..5, 255, ..]),
        "{:?}",
        lossy.values_at(0, 0)
    );
}

#[test]
fn high_dynamic_range_is_kept_and_mipped_in_linear_light() {
    let source = image::Rgb32FImage::from_fn(2, 1, |x, _| {
        [[8.0, 0.5, 0.0], [1e9, 0.0, 0.0]][x as usize].into()
    });
    let file = encode(source, image::ImageFormat::Hdr);
    let image = Image::decode(&file, ImageOptions::new().mips(true), &Job::default()).unwrap();
    assert_eq!((image.format(), image.is_srgb()), (PixelFormat::Rgba16Float, false));
    assert_eq!(
        [0, 1].map(|x| image.values_at(x, 0).unwrap()),
        [[8.0, 0.5, 0.0, 1.0], [65504.0, 0.0, 0.0, 1.0]]
    );
    assert_eq!(image.halved().values_at(0, 0).unwrap()[1], 0.25);
}

#[test]
fn a_damaged_comment_is_no_reason_to_refuse_a_png() {
    let mut file = png(2, 2, [255, 0, 0, 255]);
    file.splice(33..33, *b"\0\0\0\x03tEXta\0bBAD!");
    assert_eq!(load_bytes::<Image>("a.png", &file).unwrap().pixels()[..4], [255, 0, 0, 255]);
}

#[test]
fn a_cmyk_jpeg_becomes_rgb() {
    // One flat block for each of four inks. A Huffman code of one bit stands for "no change" and for
    // "end of block", so every value is the middle one: half of each ink, which lets a quarter through.
    let table = |class: u8| [&[0xFF, 0xC4, 0, 20, class, 1][..], &[0; 16]].concat();
    let parts: [&[u8]; 7] = [
        b"\xFF\xD8\xFF\xEE\0\x0EAdobe\0\x64\0\0\0\0\0\xFF\xDB\0\x43\0",
        &[1; 64],
        b"\xFF\xC0\0\x14\x08\0\x08\0\x08\x04C\x11\0M\x11\0Y\x11\0K\x11\0",
        &table(0),
        &table(0x10),
        b"\xFF\xDA\0\x0E\x04C\0M\0Y\0K\0\0\x3F\0",
        b"\0\xFF\xD9",
    ];
    assert_eq!(
        load_bytes::<Image>("print.jpg", &parts.concat()).unwrap().pixels(),
        [64, 64, 64, 255].repeat(64)
    );
}

#[test]
fn a_large_picture_is_whole_though_it_is_decoded_and_halved_in_bands() {
    let pixel = |x: u32, y: u32| [(x / 2) as u8, (y / 2) as u8, (x / 2 + y / 512) as u8, 255];
    let whole = image::RgbaImage::from_fn(2050, 2051, |x, y| pixel(x, y).into());
    let (file, options) = (encode(whole.clone(), image::ImageFormat::Png), ImageOptions::new());
    let image = Image::decode(&file, options.srgb(false).mips(true), &Job::default()).unwrap();
    let halved = image::RgbaImage::from_fn(1025, 1025, |x, y| pixel(2 * x, 2 * y).into());
    assert!(*image.pixels() == *whole && *image.levels().nth(1).unwrap().pixels == *halved);
    assert!(Image::decode(&file[..file.len() - 20], options, &Job::default()).is_err());
}
