use greenroom::loader::AnySource;
use wgpu::TextureFormat::{Bc7RgbaUnormSrgb, Rgba8UnormSrgb};

use super::*;
use crate::bake::{Project, painting};

fn takes_blocks() -> bool {
    GPU.device().features().contains(wgpu::Features::TEXTURE_COMPRESSION_BC)
}

#[test]
fn a_part_of_a_baked_picture_draws_as_the_originals_does() {
    let project =
        Project::new().with("even.png", painting(96, 80, 0)).with("odd.png", painting(97, 83, 0));
    project.bake();
    for (path, mips) in [("even.png", false), ("odd.png", false), ("odd.png", true)] {
        let [(original, before), (baked, after)] =
            [AnySource::from(project.assets()), project.pack().into()].map(|source| {
                let mut game = start(source, |game| game);
                let texture = fetch::<Texture>(&mut game, path, ImageOptions::new().mips(mips));
                let (drawn, corner) = (texture.clone(), Rect::new(36.0, 30.0, 60.0, 50.0));
                let draw = move |canvas: &mut Canvas| {
                    _ = canvas.sprite(&drawn, Rect::new(0.0, 0.0, 180.0, 150.0)).source(corner)
                };
                (texture, Shot::drawn(&mut game, draw))
            });
        assert_eq!(baked.size(), original.size());
        let on_gpu = baked.view().texture().clone();
        let format = if takes_blocks() { Bc7RgbaUnormSrgb } else { Rgba8UnormSrgb };
        assert_eq!((on_gpu.format(), on_gpu.mip_level_count() > 1), (format, mips));
        for point in before.points(|_| true) {
            assert_near(after.at(point.x, point.y), before.at(point.x, point.y), 7);
        }
    }
}

#[test]
fn a_lower_quality_never_takes_more_memory_than_the_originals_did() {
    let paths = ["listed.png", "odd.png", "unlisted.png"];
    let project = Project::new()
        .with("level.toml", "assets = ['listed.png']")
        .with(paths[0], painting(128, 128, 0));
    let project =
        project.with(paths[1], painting(131, 128, 0)).with(paths[2], painting(128, 128, 0));
    project.bake();
    let mut game = start(project.pack(), |game| game);
    let textures = paths.map(|path| fetch::<Texture>(&mut game, path, ImageOptions::new()));
    // Only the last has levels to start from that are whole blocks.
    for (quality, in_blocks, expanded) in [
        (TextureQuality::Half, [128, 132, 64], [64, 65, 64]),
        (TextureQuality::Quarter, [32, 33, 32], [32; 3]),
        (TextureQuality::Full, [128, 132, 128], [128, 131, 128]),
    ] {
        game.scenes().switch_assets(|to| to.texture_quality = quality);
        game.finish_load();
        let on_gpu = textures.each_ref().map(|texture| texture.view().texture().clone());
        assert_eq!(
            on_gpu.each_ref().map(wgpu::Texture::width),
            if takes_blocks() { in_blocks } else { expanded }
        );
        assert_eq!(on_gpu.each_ref().map(wgpu::Texture::mip_level_count), [1; 3]);
        assert_eq!(textures.each_ref().map(|texture| texture.size().x), [128.0, 131.0, 128.0]);
        let most = (132 * 128 * 4) >> (2 * quality.halvings());
        assert!(textures.iter().all(|texture| Load::size(&**texture) <= most));
    }
}
