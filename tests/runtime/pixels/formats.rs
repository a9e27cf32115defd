//! Pictures that take other ways to the GPU than 8-bit RGBA does.

use greenroom::loader::Memory;

use super::*;

/// A BC1 file. Each level of each face is one colour, in 16 bits.
fn dds(side: u32, levels: u32, faces: u32, color: impl Fn(u32, u32) -> u16) -> Vec<u8> {
    let cube = if faces == 6 { 0xFE00 } else { 0 };
    let format = [32, 4, u32::from_le_bytes(*b"DXT1"), 0, 0, 0, 0, 0];
    let header = [
        &[124, 0x2_1007, side, side, 0, 0, levels][..],
        &[0; 11],
        &format,
        &[0x1000, cube, 0, 0, 0],
    ]
    .concat();
    let level = |face, level: u32| {
        let blocks = (side >> level).max(1).div_ceil(4).pow(2);
        bytemuck::cast_slice(&[color(face, level), color(face, level), 0, 0])
            .repeat(blocks as usize)
    };
    let data = (0..faces).flat_map(|face| (0..levels).flat_map(move |index| level(face, index)));
    [b"DDS ", bytemuck::cast_slice(&header), &data.collect::<Vec<u8>>()[..]].concat()
}

const RED_565: u16 = 0xF800;
const GREEN_565: u16 = 0x7E0;
const BLUE_565: u16 = 0x1F;

#[test]
fn blocks_stay_compressed_where_the_device_and_the_size_allow() {
    let by_level = |_, level| if level == 0 { RED_565 } else { BLUE_565 };
    let files =
        Memory::new().with("whole", dds(1028, 11, 1, by_level)).with("odd", dds(6, 3, 1, by_level));
    let mut game = start(files.clone(), |game| game);
    let takes_blocks =
        game.gpu().device().features().contains(wgpu::Features::TEXTURE_COMPRESSION_BC);
    for (path, is_compressed) in [("whole", takes_blocks), ("odd", false)] {
        let texture = fetch::<Texture>(&mut game, path, ImageOptions::new());
        assert_eq!(texture.view().texture().format().is_compressed(), is_compressed);
        let shot = Shot::drawn(&mut game, move |canvas| {
            canvas.sprite(
                &texture,
                Rect { min: vec2(320.0, 180.0) - texture.size(), size: texture.size() },
            );
            canvas.sprite(&texture, Rect::new(0.0, 0.0, 1.0, 1.0));
        });
        assert_eq!([shot.at(319, 179), shot.at(0, 0)], [RED, BLUE]);
    }

    let mut plain_device = Harness::new(Game::new(files)).unwrap();
    let expanded = fetch::<Texture>(&mut plain_device, "whole", ImageOptions::new()).view();
    assert_eq!(
        (expanded.texture().format(), expanded.texture().mip_level_count()),
        (wgpu::TextureFormat::Rgba8UnormSrgb, 11)
    );
}

#[test]
fn a_cube_is_a_sky_and_a_texture_of_six_layers() {
    let faces = [RED_565, 0, GREEN_565, 0, BLUE_565, 0xFFFF];
    let mut game =
        start(Memory::new().with("cube", dds(16, 1, 6, |face, _| faces[face as usize])), |game| {
            game
        });
    let sky = fetch::<Sky>(&mut game, "cube", ());
    for (ahead, expected) in
        [(Vec3::X, RED), (Vec3::Y, GREEN), (Vec3::NEG_Z, BLUE), (Vec3::Z, [255; 3])]
    {
        let sky = sky.clone();
        let shot = Shot::drawn(&mut game, move |canvas| {
            canvas.set_camera(Camera::new(Vec3::ZERO, ahead));
            canvas.sky(&sky);
        });
        assert_eq!(shot.at(160, 90), expected);
    }
    let texture = fetch::<Texture>(&mut game, "cube", ImageOptions::new());
    let is_opengl = game.gpu().device().adapter_info().backend == wgpu::Backend::Gl;
    assert_eq!(texture.view().texture().depth_or_array_layers(), if is_opengl { 1 } else { 6 });
    assert_eq!(
        Shot::drawn(&mut game, move |canvas| _ =
            canvas.sprite(&texture, Rect::of_size(canvas.size())))
        .share_of(RED),
        1.0
    );
}

#[test]
fn high_dynamic_range_is_drawn_in_linear_light() {
    let file =
        [&b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 1 +X 1\n"[..], &[128, 16, 0, 131]].concat();
    let mut game = start(Memory::new().with("sun", file), |game| game);
    let texture = fetch::<Texture>(&mut game, "sun", ImageOptions::new());
    let shot = Shot::drawn(&mut game, move |canvas| {
        _ = canvas.sprite(&texture, Rect::of_size(canvas.size()))
    });
    assert_near(shot.at(9, 9), [255, 188, 0], 2);
}
