use greenroom::loader::Memory;
use greenroom::world::{Sprite, Transform};
use serde_json::json;

use super::*;

fn quadrants(x: u32, y: u32) -> [u8; 4] {
    [[255, 0, 0, 255], [0, 255, 0, 255], [0, 0, 255, 255], [255; 4]][(x + 2 * y) as usize]
}

fn with_files() -> Harness {
    let unlit = json!({ "extensions": { "KHR_materials_unlit": {} } });
    let (plain, buffer) = square(json!({}), None);
    let files = Memory::new()
        .with("quadrants.png", png(2, 2, quadrants))
        .with("sky.png", png(8, 8, |_, y| if y < 4 { [0, 0, 255, 255] } else { [0, 255, 0, 255] }))
        .with("noise.png", png(1001, 700, noise))
        .with("mono.ttf", epaint_default_fonts::HACK_REGULAR)
        .with("plain.gltf", plain)
        .with("unlit.gltf", square(unlit.clone(), None).0)
        .with("textured.gltf", square(unlit, Some("big_quadrants.png")).0)
        .with("big_quadrants.png", png(64, 64, |x, y| quadrants(x / 32, y / 32)))
        .with("square.bin", buffer);
    let tight = std::time::Duration::from_micros(100);
    start(files, |game| game.upload_budget(tight, tight))
}

fn noise(x: u32, y: u32) -> [u8; 4] {
    [(x * 7 + y) as u8, (y * 13) as u8, (x ^ y) as u8, 255]
}

#[test]
fn a_texture_uploaded_in_slices_has_every_pixel_and_mip() {
    let mut game = with_files();
    let texture = fetch::<Texture>(&mut game, "noise.png", ImageOptions::new().mips(true));
    game.handle_event(Event::Resized(uvec2(1001, 700)));
    let whole = texture.clone();
    let shot = Shot::drawn(&mut game, move |canvas| {
        _ = canvas.sprite(&whole, Rect::of_size(whole.size())).pixelated()
    });
    let expected = (0..700).flat_map(|y| (0..1001).flat_map(move |x| noise(x, y)));
    assert!(shot.rows(0..700).iter().zip(expected).all(|(a, b)| a.abs_diff(b) <= 1));

    let image = fetch::<Image>(&mut game, "noise.png", ImageOptions::new().mips(true));
    let smallest = *image.levels().last().unwrap().pixels.first_chunk().unwrap();
    let shot = Shot::drawn(&mut game, move |canvas| {
        _ = canvas.sprite(&texture, Rect::new(0.0, 0.0, 1.0, 1.0))
    });
    assert_near(shot.at(0, 0), smallest, 2);
}

#[test]
fn pixel_art_stays_sharp_at_a_virtual_resolution() {
    let mut game = with_files();
    let texture = fetch::<Texture>(&mut game, "quadrants.png", ImageOptions::new());
    let sharp = texture.clone();
    let shot = Shot::drawn(&mut game, move |canvas| {
        canvas.fit(vec2(2.0, 2.0));
        canvas.rect(Rect::new(-9.0, -9.0, 99.0, 99.0), Color::WHITE);
        canvas.sprite(&sharp, Rect::of_size(canvas.size())).pixelated();
    });
    assert_eq!(shot.inked(), [uvec2(70, 0), uvec2(249, 179)]);
    assert_eq!([shot.at(159, 89), shot.at(160, 89), shot.at(159, 90)], [RED, GREEN, BLUE]);

    let shot = Shot::drawn(&mut game, move |canvas| {
        _ = canvas.sprite(&texture, Rect::of_size(canvas.size())).mirrored(true)
    });
    assert_eq!(shot.at(0, 0), GREEN);
    assert_near(shot.at(160, 0), [188, 188, 0], 3);
}

#[test]
fn logical_pixels_scale_with_the_screen() {
    let mut game = with_files();
    game.handle_event(Event::ScaleChanged(2.0));
    let shot = Shot::drawn(&mut game, |canvas| {
        assert_eq!(canvas.size(), vec2(160.0, 90.0));
        canvas.circle(vec2(50.0, 40.0), 20.0, color(RED)).outline(5.0);
    });
    assert_eq!(shot.inked(), [uvec2(60, 40), uvec2(139, 119)]);
    assert_eq!([shot.at(65, 80), shot.at(100, 80), shot.at(62, 42)], [RED, BLACK, BLACK]);
}

#[test]
fn text_hangs_from_any_of_nine_anchors() {
    use Anchor::*;
    let mut game = with_files();
    for (index, anchor) in
        [TopLeft, Top, TopRight, Left, Center, Right, BottomLeft, Bottom, BottomRight]
            .into_iter()
            .enumerate()
    {
        let style = TextStyle::new(30.0).anchor(anchor);
        let [first, last] =
            Shot::drawn(&mut game, move |canvas| _ = canvas.text("HOH", vec2(160.0, 90.0), style))
                .inked();
        let side = |first: u32, last: u32, middle: u32| {
            usize::from(first < middle) + usize::from(last < middle)
        };
        assert_eq!(
            (side(first.x, last.x, 160), side(first.y, last.y, 90)),
            (index % 3, index / 3),
            "{anchor:?}"
        );
    }
}

#[test]
fn text_has_unicode_and_loaded_fonts() {
    let mut game = with_files();
    let mut shots: Vec<_> = ["é", "Ж", "λ", "→", "★", "\u{10fffd}"]
        .map(|text| {
            Shot::drawn(&mut game, move |canvas| {
                _ = canvas.text(text, Vec2::ZERO, TextStyle::new(60.0))
            })
        })
        .map(|shot| shot.rows(0..180).to_vec())
        .into();
    shots.sort();
    shots.dedup();
    assert_eq!(shots.len(), 6, "each differs from the box for a missing character");

    let mono = fetch::<Font>(&mut game, "mono.ttf", ());
    let [_, last] = Shot::drawn(&mut game, move |canvas| {
        let (built_in, mono) = (TextStyle::new(20.0), TextStyle::new(20.0).font(&mono));
        assert!(canvas.measure("iiii", built_in).x < canvas.measure("mmmm", built_in).x / 2.0);
        assert_eq!(canvas.measure("iiii", mono), canvas.measure("mmmm", mono));
        assert_eq!(canvas.text("iiii iiii", Vec2::ZERO, mono.wrap(60.0)).size.y, 50.0);
    })
    .inked();
    assert!((40..50).contains(&last.x) && last.y > 25, "{last}");
}

#[test]
fn text_survives_the_atlas_filling_up_within_a_frame() {
    let mut game = with_files();
    let first = |canvas: &mut Canvas| _ = canvas.text("first", Vec2::ZERO, TextStyle::new(40.0));
    let alone = Shot::drawn(&mut game, first);
    let crowded = Shot::drawn(&mut game, move |canvas| {
        first(canvas);
        (200..208).for_each(|size| {
            _ = canvas.text("ABCDEFGHMNOQWZ", Vec2::Y * 500.0, TextStyle::new(size as f32))
        });
    });
    assert!(alone.rows(0..180) == crowded.rows(0..180));
}

#[test]
fn models_are_textured_sorted_by_depth_and_stand_before_the_sky() {
    let mut game = with_files();
    let [textured, unlit] =
        ["textured.gltf", "unlit.gltf"].map(|path| fetch::<Model>(&mut game, path, ()));
    let sky = fetch::<Sky>(&mut game, "sky.png", ());
    let shot = Shot::drawn(&mut game, move |canvas| {
        canvas.set_camera(Camera::new(Vec3::Z * 5.0, Vec3::ZERO));
        canvas.model(&textured, Mat4::IDENTITY);
        canvas
            .model(&unlit, Mat4::from_translation(vec3(1.5, 0.0, -1.0)))
            .tint(Color::hex(0xffff00));
        canvas.sky(&sky);
        let corner = canvas.project(vec3(-1.0, 1.0, 0.0)).unwrap();
        assert!(
            corner.abs_diff_eq(vec2(116.5, 46.5), 0.1) && canvas.project(Vec3::Z * 6.0).is_none()
        );
        canvas.rect(Rect::new(150.0, 80.0, 20.0, 20.0), Color::BLACK);
    });
    assert_eq!([shot.at(130, 60), shot.at(195, 70), shot.at(130, 120)], [RED, GREEN, BLUE]);
    assert_eq!([shot.at(230, 90), shot.at(160, 90)], [[255, 255, 0], BLACK]);
    assert_eq!([shot.at(160, 2), shot.at(160, 177)], [BLUE, GREEN]);
}

#[test]
fn models_are_lit_also_when_mirrored() {
    let mut game = with_files();
    let model = fetch::<Model>(&mut game, "plain.gltf", ());
    for (to_sun, scale, expected) in
        [(Vec3::Z, 1.0, [255, 0, 255]), (Vec3::NEG_Z, 1.0, BLUE), (Vec3::Z, -1.0, [255, 0, 255])]
    {
        let model = model.clone();
        let shot = Shot::drawn(&mut game, move |canvas| {
            canvas.set_camera(Camera::new(Vec3::Z * 5.0, Vec3::ZERO));
            canvas
                .set_light(Light::new().sun(to_sun, color(RED)).ambient(color(BLUE), color(BLUE)));
            canvas.model(&model, Mat4::from_scale(vec3(scale, 1.0, 1.0)));
        });
        assert_near(shot.at(160, 90), expected, 1);
    }
}

#[test]
fn a_custom_pass_draws_in_order_and_shows_in_a_cross_fade() {
    let mut game = with_files();
    Shot::drawn(&mut game, |canvas| {
        canvas.fill(color(RED));
        canvas.custom(|pass| {
            let ops = wgpu::Operations {
                load: wgpu::LoadOp::Clear(wgpu::Color::GREEN),
                store: wgpu::StoreOp::Store,
            };
            let target = wgpu::RenderPassColorAttachment {
                view: pass.target,
                depth_slice: None,
                resolve_target: None,
                ops,
            };
            pass.encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
                color_attachments: &[Some(target)],
                ..Default::default()
            });
        });
        canvas.rect(Rect::new(0.0, 0.0, 160.0, 180.0), color(BLUE));
    });
    game.scenes().with(Transition::cross_fade()).pop();
    game.step();
    let shot = Shot::of(&mut game);
    assert_eq!((shot.share_of(GREEN), shot.share_of(BLUE), game.scenes().depth()), (0.5, 0.5, 0));
}

#[test]
fn entities_are_drawn_in_order_around_the_camera_target() {
    struct Level(Asset<Texture>, Asset<Model>);
    impl Scene for Level {
        fn enter(&mut self, cx: &mut Context<Self>) {
            let mut world = cx.world();
            let mut spawn = |position, size, rgb| {
                let mut sprite = Sprite::new(self.0.clone(), Vec2::splat(size));
                (sprite.tint, sprite.source, sprite.pixelated) =
                    (color(rgb), Some(Rect::new(1.0, 1.0, 1.0, 1.0)), true);
                world.spawn((Transform::at(position), sprite))
            };
            let hero = spawn(vec3(900.0, 900.0, 1.0), 10.0, RED);
            spawn(vec3(900.0, 900.0, 0.0), 20.0, GREEN);
            world.spawn((Transform::default(), self.1.clone()));
            world.follow(hero);
        }

        fn draw_over(&mut self, canvas: &mut Canvas) {
            canvas.rect(Rect::new(160.0, 90.0, 2.0, 2.0), color(BLUE));
        }
    }
    let mut game = with_files();
    let level = Level(
        fetch(&mut game, "quadrants.png", ImageOptions::new()),
        fetch(&mut game, "unlit.gltf", ()),
    );
    game.scenes().push(level);
    game.step();
    let shot = Shot::of(&mut game);
    assert_eq!([160, 163, 168, 175].map(|x| shot.at(x, 90)), [BLUE, RED, GREEN, [255; 3]]);
}

#[test]
fn colours_are_the_same_on_a_target_that_is_not_srgb() {
    let mut runtime = Runtime::new(
        Game::new(AnyFile).audio_output(AudioOutput::Silent),
        GPU.clone(),
        wgpu::TextureFormat::Bgra8Unorm,
    )
    .unwrap();
    runtime.scenes().push(painter(|canvas| {
        canvas.fill(Color::hex(0x204080));
        canvas.rect(Rect::new(0.0, 0.0, 9.0, 9.0), Color::hex(0xc08040));
    }));
    runtime.scenes().with(Transition::cross_fade()).pop();
    runtime.update(runtime.step_length()).unwrap();
    let shot = Shot::of(&mut runtime);
    assert_near(shot.at(4, 4), [0xc0, 0x80, 0x40], 1);
    assert_near(shot.at(20, 20), [0x20, 0x40, 0x80], 1);
}
