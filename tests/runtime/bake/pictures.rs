use greenroom::loader::PixelFormat::{Bc7, Rgba8};
use greenroom::tools::{Deviation, Rehearsal};

use super::*;

/// Eight colours at random, with each pixel `scale` wide. Each `cell` of it has other colours.
fn pixel_art(scale: u32, cell: u32) -> Vec<u8> {
    png(128, 128, |x, y| {
        let pick = fastrand::Rng::with_seed((x / scale * 999 + y / scale).into()).u32(..8);
        let mut rng = fastrand::Rng::with_seed((pick + x / cell * 8 + y / cell * 999).into());
        [rng.u8(..), rng.u8(..), rng.u8(..), 255]
    })
}

fn noise(x: u32, y: u32) -> [u8; 4] {
    (fastrand::Rng::with_seed((x * 999 + y).into()).u32(..) | 0xFF00_0000).to_le_bytes()
}

/// A soft-edged disc, over a hidden colour.
fn disc(x: u32, y: u32) -> [u8; 4] {
    let alpha = ((30.0 - (x as f32 - 47.3).hypot(y as f32 - 40.6)) * 100.0) as u8;
    if alpha == 0 { [255, 0, 255, 0] } else { [100 + x as u8, 100 + y as u8, 40, alpha] }
}

/// Fine stripes, whose mips differ much between colours and data.
fn stripes(x: u32, y: u32) -> [u8; 4] {
    let grey = if x.is_multiple_of(2) {
        250 - (y % 16 * 2 + x % 16) as u8
    } else {
        (y % 16 * 2 + x % 16) as u8
    };
    [grey, grey, grey, 255]
}

#[test]
fn only_what_would_look_the_same_is_baked() {
    let flaw = |x, y| {
        if (40..48).contains(&x) && (8..16).contains(&y) {
            noise(x, y)
        } else {
            [(x + y) as u8, 0, 0, 255]
        }
    };
    let project = Project::new()
        .with("art/enlarged.png", pixel_art(4, 128))
        .with("art/many colours.png", pixel_art(1, 16))
        .with("cut.png", &painting(96, 96, 0)[..400])
        .with("flawed.png", png(128, 96, flaw))
        .with("gradient.png", painting(1024, 8, 0))
        .with("icon.png", painting(64, 64, 0))
        .with("noise.png", png(96, 96, noise))
        .with("odd sharp.png", png(97, 83, disc))
        .with("odd soft.png", painting(97, 83, 0))
        .with("painting.png", painting(96, 96, 0))
        .with("ui/frames/named.png", painting(96, 96, 0));
    let summary = project.bake_with(|writer| writer.exact("ui").exact("*.psd"));
    use KeepReason::*;
    let kept = [PixelArt, PixelArt, Unreadable, Error, Tiny, Tiny, Error, Size].map(Some);
    let found = outcomes(&summary);
    assert_eq!(
        Vec::from_iter(found.iter().map(|it| it.1)),
        [&kept[..], &[None, None, Some(Exact)]].concat(),
        "{found:?}"
    );
    for (path, picture) in &summary.pictures {
        assert_eq!(project.is_unchanged(path), picture.kept.is_some(), "{path}");
        assert_eq!(picture.video_bytes < picture.original_video_bytes, picture.kept.is_none());
    }
    // One bad spot is enough.
    assert!(summary.pictures[3].1.deviation.unwrap().overall < Deviation::LIMIT.overall);
    let warnings = take_warnings();
    assert!(warnings.contains("*.psd") && warnings.contains("cut.png: "), "{warnings}");
}

#[test]
fn a_baked_picture_has_the_size_colour_space_and_mips_that_are_asked_for() {
    let project =
        Project::new().with("even.png", painting(96, 80, 0)).with("odd.png", painting(97, 83, 0));
    project.bake();
    for (path, bits) in
        ["even.png", "odd.png"].into_iter().flat_map(|path| (0..8).map(move |bits| (path, bits)))
    {
        let (mips, srgb, blocks) = (bits & 1 > 0, bits & 2 > 0, bits & 4 > 0);
        let [original, baked] =
            project.both::<Image>(path, ImageOptions::new().mips(mips).srgb(srgb).blocks(blocks));
        let stays_in_blocks = blocks && path == "even.png" && (srgb || !mips);
        assert_eq!(baked.format(), if stays_in_blocks { Bc7 } else { Rgba8 }, "{path} {bits}");
        // The smallest mips of a painting have all its colours in one block.
        let most = if stays_in_blocks && mips { 48 } else { 6 };
        assert!(largest_difference(&original, &baked) <= most, "{path} {bits}");
    }
}

#[test]
fn data_gets_mips_that_average_its_values() {
    let bumps = |x: u32, y: u32| {
        let normal =
            vec3((x as f32 / 9.0).sin() / 2.0, (y as f32 / 11.0).sin() / 2.0, 1.0).normalize();
        (normal * 127.5 + 128.0).extend(255.0).to_array().map(|value| value as u8)
    };
    let listed = "assets = [{ path = 'listed.png', srgb = false, mips = true }]";
    let project = Project::new()
        .with("level.toml", listed)
        .with("listed.png", png(96, 96, stripes))
        .with("normals.png", png(96, 96, bumps))
        .with("unlisted.png", png(96, 96, stripes));
    assert!(outcomes(&project.bake()).iter().all(|(_, kept)| kept.is_none()));
    let as_data = ImageOptions::new().srgb(false).mips(true).blocks(true);
    for (path, format) in [("listed.png", Bc7), ("normals.png", Bc7), ("unlisted.png", Rgba8)] {
        let [original, baked] = project.both::<Image>(path, as_data);
        assert_eq!(baked.format(), format, "{path}");
        let [original, baked] = [original, baked].map(|image| {
            let half = image.expanded().halved();
            Image::from_pixels(48, 48, half.pixels().to_vec(), ImageOptions::new()).unwrap()
        });
        assert!(largest_difference(&original, &baked) <= 12, "{path}");
    }
}

#[test]
fn clear_pixels_stay_clear_and_opaque_ones_opaque_at_every_level() {
    let project = Project::new().with("disc.png", png(96, 80, disc));
    assert_eq!(outcomes(&project.bake()), [("disc.png", None)]);
    let [original, baked] =
        project.both::<Image>("disc.png", ImageOptions::new().mips(true).blocks(true));
    for (before, after) in original.levels().zip(baked.expanded().levels()) {
        for (before, after) in before.pixels.chunks(4).zip(after.pixels.chunks(4)) {
            assert!(
                before[3] == after[3] || !matches!(before[3], 0 | 255),
                "{before:?} became {after:?}"
            );
        }
    }
}

#[test]
fn what_a_manifest_reads_as_pixels_or_bytes_is_kept_with_its_overlays() {
    let listed = "assets = ['*.png', { path = 'a.png', type = 'image' }, { path = 'b.png', type = 'bytes' }]";
    let mut project =
        Project::new().with("level.toml", listed).with("other.toml", "assets = ['a.png']");
    project = project.with("settings.toml", "volume = 3").with("wrong.toml", "assets = ['*.gif']");
    for path in ["a.png", "b.png", "c.png", "lang/de/a.png", "lang/de/c.png"] {
        project = project.with(path, painting(96, 96, 0));
    }
    let kept = Vec::from_iter(project.bake().pictures.iter().map(|(_, picture)| picture.kept));
    let data = Some(KeepReason::Data);
    assert_eq!(kept, [data, data, None, data, None]);
    let warnings = take_warnings();
    assert!(
        warnings.lines().count() == 1 && warnings.contains("wrong.toml: line 1"),
        "{warnings:?}"
    );

    // It is listed without mips, so it has none stored. Code that asks for them gets them all the same.
    let [listed, unlisted] =
        ["c.png", "lang/de/c.png"].map(|path| project.both::<Bytes>(path, ())[1].len());
    assert!(listed < unlisted);
    let [original, baked] =
        project.both::<Image>("c.png", ImageOptions::new().mips(true).blocks(true));
    assert!(largest_difference(&original, &baked) <= 6);
}

/// A level that names a height map and a texture.
struct Terrain {
    _ground: Asset<Texture>,
}

struct Heights;

impl Cacheable for Heights {
    const VERSION: u32 = 1;

    fn to_bytes(&self) -> Result<Vec<u8>, BoxError> {
        Ok(Vec::new())
    }

    fn from_bytes(_: Bytes) -> Result<Self, BoxError> {
        Ok(Self)
    }
}

impl Load for Terrain {
    type Options = ();

    async fn load(cx: &LoadContext, _: &()) -> Result<Self, BoxError> {
        cx.cached(&(), async { Ok(cx.load::<Image>("heights.png").await.map(|_| Heights)?) })
            .await?;
        Ok(Self { _ground: cx.load("ground.png").await? })
    }
}

#[test]
fn what_the_games_own_types_read_is_kept_with_a_warm_cache_too() {
    let project = Project::new().with("a.map", "");
    let project =
        project.with("ground.png", painting(96, 96, 0)).with("heights.png", painting(96, 96, 1));
    for _ in 0..2 {
        let game = Game::new(project.assets()).cache(Cache::in_folder(project.0.path()));
        let mut rehearsal = Rehearsal::of_game(game).unwrap();
        assert!(rehearsal.assets("a", |batch| drop(batch.load::<Terrain>("a.map"))).passed());
        rehearsal.loader().flush_cache().unwrap();
        for set_up in [PackWriter::as_used_by, PackWriter::only_used_by] {
            let summary = project.bake_with(|writer| set_up(writer, &rehearsal));
            assert_eq!(
                outcomes(&summary),
                [("ground.png", None), ("heights.png", Some(KeepReason::Data))]
            );
        }
    }
}

#[test]
fn a_device_without_blocks_gets_the_originals_size_and_mips() {
    let project = Project::new().with("odd.png", painting(97, 83, 0));
    project.bake();
    let mut game = Harness::new(Game::new(project.pack())).unwrap();
    assert!(!game.gpu().device().features().contains(wgpu::Features::TEXTURE_COMPRESSION_BC));
    for (mips, levels) in [(false, 1), (true, 7)] {
        let texture = fetch::<Texture>(&mut game, "odd.png", ImageOptions::new().mips(mips));
        let on_gpu = texture.view().texture().clone();
        assert_eq!(
            (texture.size(), on_gpu.width(), on_gpu.mip_level_count(), on_gpu.format()),
            (vec2(97.0, 83.0), 97, levels, wgpu::TextureFormat::Rgba8UnormSrgb)
        );
    }
}
