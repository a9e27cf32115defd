//! Seeded damage to a file of every format. `DAMAGE_ROUNDS=100000` turns these into a fuzzer.

use fastrand::Rng;
use greenroom_loader::*;
use image::ImageFormat::*;
use serde_json::json;

use crate::samples::*;
use crate::support::*;

type Samples = Vec<(String, Vec<u8>)>;

fn rounds() -> u64 {
    std::env::var("DAMAGE_ROUNDS").map_or(300, |rounds| rounds.parse().unwrap())
}

fn pictures() -> Samples {
    let source = image::RgbaImage::from_fn(12, 9, |x, y| {
        [x as u8 * 20, y as u8 * 20, (x * y) as u8, 255].into()
    });
    let source = image::DynamicImage::from(source);
    let mut all: Samples = [Png, Bmp, Gif, Qoi, Tga, WebP]
        .map(|format| (format!("{format:?}"), encode(source.clone(), format)))
        .into();
    let cube = Shape { side: 4, levels: 2, faces: 6 };
    let others = [
        ("JPEG", encode(source.to_rgb8(), Jpeg)),
        ("HDR", encode(source.to_rgb32f(), Hdr)),
        ("lossy WebP", include_bytes!("../fixtures/lossy.webp").into()),
        ("DDS", dds(cube, four_cc(b"DXT1"), &RED_BC1.repeat(12))),
        ("BC7 DDS", dx10(flat(8), 98, &[0x55; 64])),
        ("BC6H DDS", dx10(flat(8), 96, &[0x55; 64])),
        ("masked DDS", dds(flat(2), [0x41, 0, 16, 0xF00, 0xF0, 0xF, 0xF000], &[7; 8])),
        ("KTX2", ktx2(flat(2), 43, [1, 1, 2], true, &[vec![7; 16], vec![8; 4]])),
        ("baked", crate::baked::file("odd.png")),
        ("32-bit BMP", bmp(2, &[[1, 2, 3, 4]; 2])),
        ("24-bit TGA", tga(false, 8, &[1, 2, 3])),
        ("grey DDS", dds(flat(2), [0x2_0001, 0, 16, 0xFF, 0, 0, 0xFF << 24], &[7; 8])),
        ("premultiplied DDS", dds(flat(4), four_cc(b"DXT4"), &[0x55; 16])),
        ("packed float DDS", dx10(flat(2), 26, &[0x55; 16])),
        ("BC1 KTX2", ktx2(flat(4), 131, [1, 1, 2], false, &[vec![0xFF; 8]])),
        (
            "flipped KTX2",
            with_key(
                ktx2(flat(2), 123, [1, 1, 1], false, &[(1..17).collect()]),
                "KTXorientation",
                "lu",
            ),
        ),
        (
            "swizzled KTX2",
            with_key(ktx2(flat(2), 9, [1, 1, 2], false, &[vec![7; 4]]), "KTXswizzle", "rrr1"),
        ),
        #[cfg(feature = "basis")]
        ("Basis", uastc([1, 2, 3, 4])),
    ];
    all.extend(others.map(|(name, file)| (name.into(), file)));
    all
}

fn sounds() -> Samples {
    let built = [
        ("WAV", wav(8000, 2, &[5; 40])),
        ("AIFF", aiff(&[5; 40])),
        ("M4A", M4A.into()),
        ("RF64", rf64(&[5; 40])),
        ("ADPCM", ADPCM.into()),
        ("MP3 in WAV", wav_of(0x55, 1, 0, &[], UNTAGGED_MP3)),
    ];
    TONES
        .iter()
        .map(|(name, file)| (*name, file.to_vec()))
        .chain(built)
        .map(|(name, file)| (name.into(), file))
        .collect()
}

fn binary_models() -> Samples {
    let mut sparse = textured(json!({"uri": "a.png"}));
    sparse["accessors"][0]["sparse"] = json!({"count": 1, "indices": {"bufferView": 1, "componentType": 5121}, "values": {"bufferView": 0}});
    let all = [
        ("GLB", glb(&sparse)),
        ("rigged GLB", rigged()),
        ("instanced GLB", instanced().glb()),
        #[cfg(feature = "draco")]
        ("Draco", draco_square()),
        #[cfg(feature = "meshopt")]
        ("meshopt", meshopt_square()),
    ];
    all.map(|(name, file)| (name.into(), file)).into()
}

/// Flips bits, and puts extreme numbers in binary fields and in text.
fn damage(file: &[u8], random: &mut Rng) -> Vec<u8> {
    const EXTREMES: [u64; 9] = [0, 1, 3, 255, 0x7FFF, 0xFFFF, 0x7FFF_FFFF, 0xFFFF_FFFF, u64::MAX];
    let mut file = file.to_vec();
    for _ in 0..random.usize(1..4) {
        let within = if random.bool() { file.len().min(160) } else { file.len() };
        let (at, extreme) = (random.usize(..within), random.choice(EXTREMES).unwrap());
        let digit = (at..file.len()).find(|at| file[*at].is_ascii_digit());
        match (random.u8(..5), digit) {
            (0, _) => file[at..]
                .iter_mut()
                .zip(&extreme.to_le_bytes()[..4])
                .for_each(|(byte, new)| *byte = *new),
            (1, Some(at)) => file[at] = random.digit(10) as u8,
            (2, Some(at)) => replace_digit(&mut file, at, extreme),
            _ => file[at] ^= 1 << random.u8(..8),
        }
    }
    file
}

/// A GLB's lengths are kept right, so that the number reaches the code that uses it.
fn replace_digit(file: &mut Vec<u8>, at: usize, number: u64) {
    let text = number.to_string();
    file.splice(at..=at, text.bytes());
    if file.starts_with(b"glTF") && at > 20 {
        for length in file[8..16].as_chunks_mut::<4>().0 {
            *length = u32::from_le_bytes(*length).wrapping_add(text.len() as u32 - 1).to_le_bytes();
        }
    }
}

/// Loads `main`, beside a picture and a material library.
fn load<T: Load>(main: &[u8], library: &[u8]) -> Result<Asset<T>, Error> {
    let files =
        Memory::new().with("a", main.to_vec()).with("a.mtl", library.to_vec()).with("a.png", "");
    let loader = Loader::builder(files).threads(0).limits(|limits| limits.decoded_bytes = 4 << 20);
    loader.build().load("a").wait()
}

fn assert_damage_is_survived<T: Load>(samples: Samples, use_it: impl Fn(&T)) {
    let mut panics = std::collections::BTreeMap::new();
    for (name, file) in samples {
        load::<T>(&file, MTL.as_bytes()).unwrap_or_else(|error| panic!("{name}: {error}"));
        for seed in 0..rounds() {
            let random = &mut Rng::with_seed(seed);
            match load::<T>(&damage(&file, random), &damage(MTL.as_bytes(), random)) {
                Ok(asset) => use_it(&asset),
                Err(error) if error.kind() == ErrorKind::Panicked => {
                    _ = panics.insert((name.clone(), error.to_string()), seed)
                }
                Err(error) => {
                    let cause = error.cause().to_string();
                    let is_debug =
                        [" { ", "Some(", "Unknown(", "Error("].iter().any(|it| cause.contains(it));
                    assert!(!is_debug, "{name}, seed {seed}: {cause}");
                }
            }
        }
    }
    assert!(panics.is_empty(), "{panics:#?}");
}

/// A file that loads without its end must have had nothing there but a trailer.
fn assert_no_part_passes_for_the_whole<T: Load, V: PartialEq>(
    samples: Samples,
    value: impl Fn(&T) -> V,
) {
    for (name, file) in samples {
        let whole = value(&load::<T>(&file, &[]).unwrap());
        for length in (0..file.len()).step_by(1 + file.len() / 700) {
            match load::<T>(&file[..length], &[]) {
                Ok(part) => assert!(
                    value(&part) == whole,
                    "{name} loaded from {length} of {} bytes",
                    file.len()
                ),
                Err(error) => {
                    assert_eq!(error.kind(), ErrorKind::Invalid, "{name} at {length}: {error}")
                }
            }
        }
    }
}

#[test]
fn truncated_files_are_errors() {
    assert_no_part_passes_for_the_whole(pictures(), Image::clone);
    assert_no_part_passes_for_the_whole(sounds(), Sound::pcm);
    assert_no_part_passes_for_the_whole(binary_models(), |mesh: &Mesh| mesh.primitives().to_vec());
}

#[test]
fn damaged_pictures_never_panic() {
    assert_damage_is_survived(pictures(), |image: &Image| assert!(image.values_at(0, 0).is_some()));
}

#[test]
fn damaged_sounds_never_panic() {
    // These state no length, so a part of one does pass for the whole.
    let others = [
        ("MP2", MP2.into()),
        ("joined MP3", [UNTAGGED_MP3, STEREO_MP3].concat()),
        ("cut FLAC", include_bytes!("../fixtures/cut.flac").into()),
    ];
    let samples = [sounds(), others.map(|(name, file)| (name.into(), file)).into()].concat();
    assert_damage_is_survived(samples.clone(), |sound: &Sound| {
        assert!(sound.pcm().duration().as_secs() <= 7200)
    });
    // Music plays on after errors, and still has to end.
    assert_damage_is_survived(samples, |music: &Music| {
        let mut stream = SoundStream::open(music.bytes().unwrap()).unwrap();
        assert!((0..100_000).any(|_| matches!(stream.read_into(&mut Vec::new()), Ok(false))));
    });
}

#[test]
fn damaged_fonts_never_panic() {
    let samples = vec![("font".into(), epaint_default_fonts::HACK_REGULAR.into())];
    assert_damage_is_survived(samples, |font: &Font| assert!(font.glyphs() > 0));
}

#[test]
fn damaged_models_never_panic() {
    let mut samples = binary_models();
    samples.extend([("OBJ".into(), OBJ.into()), ("concave OBJ".into(), CONCAVE_OBJ.into())]);
    assert_damage_is_survived(samples, |mesh: &Mesh| {
        // This works out the rest pose.
        mesh.bounds();
        for primitive in mesh.primitives() {
            assert!(
                primitive
                    .indices()
                    .iter()
                    .all(|index| (*index as usize) < primitive.normals().len())
            );
            assert!(primitive.material() < mesh.materials().len());
        }
    });
}

#[test]
fn a_flipped_bit_in_a_checksummed_sound_is_never_a_gap() {
    for (name, file) in
        TONES.iter().filter(|(name, _)| !name.ends_with("mp3") && !name.ends_with("m4a"))
    {
        let whole = load::<Sound>(file, &[]).unwrap().pcm();
        for at in (200..file.len()).step_by(97) {
            let mut damaged = file.to_vec();
            damaged[at] ^= 4;
            assert!(
                load::<Sound>(&damaged, &[]).ok().is_none_or(|sound| sound.pcm() == whole),
                "{name} at {at}"
            );
        }
    }
}

#[test]
fn no_path_however_odd_leaves_the_root() {
    let pieces = ["/", "\\", ".", "..", "a", "C:", ":", "é", " ", "#", "\0"];
    let model = AssetPath::new("models/ship.gltf").unwrap();
    for seed in 0..rounds() * 20 {
        let mut random = Rng::with_seed(seed);
        let text: String =
            (0..random.usize(..10)).map(|_| random.choice(pieces).unwrap()).collect();
        for path in [AssetPath::new(&text), model.sibling(&text)].into_iter().flatten() {
            let is_plain = |part| !["", ".", ".."].contains(&part) && !part.contains('\\');
            assert!(
                path.as_str().split('/').all(is_plain) && !path.as_str().starts_with("C:"),
                "{text:?}"
            );
            assert_eq!(AssetPath::new(path.as_str()), Ok(path.clone()), "{text:?}");
        }
    }
}

#[test]
fn headers_that_overflow_their_readers_are_refused() {
    let with = |mut file: Vec<u8>, at: usize, length: usize| {
        file[at..at + length].fill(0xFF);
        file
    };
    let texture = || ktx2(flat(1), 43, [1, 1, 2], false, &[vec![0; 4]]);
    assert_refused::<Image>("a", &with(texture(), 80, 8), "truncated");
    assert_refused::<Image>("a", &with(texture(), 120, 1), "block size");
    assert_refused::<Sound>("a", &with(wav(8000, 1, &[0]), 22, 2), "65535 channels");
    assert_refused::<Sound>("a", &with(aiff(&[0]), 20, 2), "65535 channels");
    let timings = M4A.windows(4).position(|name| name == b"stts").unwrap();
    assert_refused::<Sound>("a", &with(M4A.into(), timings + 20, 4), "table of timings");
}
