use std::time::Duration;

use greenroom::loader::Memory;
use serde_json::json;

use crate::support::*;

fn frames_to_upload(in_play: Duration) -> u32 {
    let files = Memory::new().with("big.png", png(2048, 1024, |_, _| [9; 4]));
    let mut game = Harness::new(Game::new(files).upload_budget(in_play, in_play)).unwrap();
    game.step();
    let handle = game.loader().load::<Texture>("big.png");
    // Nothing is drawn, as in a hidden window.
    let mut frames = 0;
    while !matches!(handle.get(), LoadState::Ready(_)) {
        assert!(frames < 1000, "{:?}", handle.get());
        game.settle();
        game.update(Duration::ZERO).unwrap();
        game.settle();
        frames += 1;
    }
    assert_eq!(game.loader().stats().bytes_resident, 2048 * 1024 * 4);
    frames
}

#[test]
fn a_texture_goes_up_in_slices_that_follow_the_budget() {
    assert!(frames_to_upload(Duration::from_micros(100)) >= 8);
    assert_eq!(frames_to_upload(Duration::from_millis(8)), 1);
}

#[test]
fn cancelled_uploads_give_their_staging_room_back() {
    let files = Memory::new().with("big.png", png(2048, 1024, |_, _| [9; 4]));
    let tight = Duration::from_micros(100);
    let mut game = Harness::new(Game::new(files).upload_budget(tight, tight)).unwrap();
    for steps in [0, 1, 2, 0, 1, 2] {
        let handle = game.loader().load::<Texture>("big.png");
        (0..steps).for_each(|_| game.step());
        game.settle();
        assert!(matches!(handle.get(), LoadState::Loading(_)));
    }
    assert_eq!(
        fetch::<Texture>(&mut game, "big.png", ImageOptions::new()).size(),
        vec2(2048.0, 1024.0)
    );
}

#[test]
fn a_picture_too_large_for_the_device_is_scaled_down() {
    let mut game =
        Harness::new(Game::new(Memory::new().with("wide.png", png(20_000, 8, |_, _| [9; 4]))))
            .unwrap();
    let texture = fetch::<Texture>(&mut game, "wide.png", ImageOptions::new());
    let on_gpu = texture.view().texture().size();
    assert_eq!((texture.size(), on_gpu.width, on_gpu.height), (vec2(20_000.0, 8.0), 5000, 2));
}

#[test]
fn models_share_a_texture_and_outlive_a_missing_one() {
    let (gltf, buffer) = square(json!({}), Some("skin.png"));
    let files =
        Memory::new().with("a.gltf", gltf.clone()).with("b.gltf", gltf).with("square.bin", buffer);
    let disk = Gated::new(files.with("skin.png", png(4, 4, |_, _| [9; 4])));
    disk.fail("skin.png");
    let mut game = Harness::new(Game::new(disk.clone())).unwrap();
    let skin = |model: &Model| model.data().materials[0].textures[0].image.clone();
    let a = fetch::<Model>(&mut game, "a.gltf", ());
    assert_eq!(
        (a.triangles(), a.bounds(), skin(&a).size()),
        (2, [vec3(-1.0, -1.0, 0.0), vec3(1.0, 1.0, 0.0)], Vec2::splat(64.0))
    );

    disk.open("skin.png");
    let b = fetch::<Model>(&mut game, "b.gltf", ());
    let retried = fetch::<Texture>(&mut game, "skin.png", ImageOptions::new().mips(true));
    assert!(skin(&a) == retried && skin(&b) == retried);
    assert_eq!((skin(&a).size(), skin(&a).generation()), (Vec2::splat(4.0), 1));
}

#[test]
fn senseless_drawing_is_harmless() {
    let (gltf, buffer) = square(json!({}), None);
    let mut game =
        Harness::new(Game::new(Memory::new().with("a.gltf", gltf).with("square.bin", buffer)))
            .unwrap();
    let model = fetch::<Model>(&mut game, "a.gltf", ());
    let frames = Shared::<u32>::default();
    let counter = frames.clone();
    game.scenes().push(painter(move |canvas| {
        for bad in [0.0, -5.0, 1e30, f32::INFINITY, f32::NAN] {
            let (point, area) = (Vec2::splat(bad), Rect::new(bad, 1.0, bad, bad));
            canvas.fit(point);
            canvas.set_area(area);
            canvas.set_opacity(bad);
            canvas.set_camera(
                Camera::new(Vec3::splat(bad), Vec3::splat(bad)).field_of_view(bad).near(bad),
            );
            canvas.model(&model, Mat4::from_scale(Vec3::splat(bad)));
            canvas.rect(area, Color::rgb(bad, bad, bad)).rounded(bad).outline(bad).soft(bad);
            canvas.line(point, point, bad, Color::WHITE);
            canvas.text("a\0\r\nb \u{202e}c\u{fe0f}", point, TextStyle::new(bad).wrap(bad));
            canvas.text("", point, TextStyle::new(12.0));
        }
        *counter.borrow_mut() += 1;
    }));
    game.step();
    assert_eq!(*frames.borrow(), 1);
}

#[test]
fn every_frame_carries_a_full_window_whichever_call_ends_it() {
    let endings: [fn(&mut Runtime, &wgpu::TextureView); 3] =
        [|_, _| (), Runtime::render_to, |game, _| game.rest(Duration::ZERO)];
    for ending in endings {
        let files = Memory::new().with("big.png", png(2048, 1024, |_, _| [9; 4]));
        // The narrowest window, of 1 MiB.
        let tight = Duration::from_micros(100);
        let mut game = Harness::new(Game::new(files).upload_budget(tight, tight)).unwrap();
        let target = game.gpu().offscreen_target(UVec2::ONE, wgpu::TextureFormat::Rgba8UnormSrgb);
        let (handle, mut frames) = (game.loader().load::<Texture>("big.png"), 0);
        while !matches!(handle.get(), LoadState::Ready(_)) {
            game.settle();
            game.update(Duration::ZERO).unwrap();
            game.settle();
            ending(&mut game, &target);
            game.settle();
            frames += 1;
            assert!(frames <= 8);
        }
        // Only the first frame may pump at both of its ends.
        assert!(frames >= 7);
    }
}

#[test]
fn a_texture_is_cached_without_a_second_read() {
    let (folder, files) =
        (tempfile::tempdir().unwrap(), Memory::new().with("a.png", png(256, 256, |_, _| [9; 4])));
    for (reads, hits) in [(1, 0), (0, 1)] {
        let disk = Gated::new(files.clone());
        let game = Game::new(disk.clone()).cache(Cache::in_folder(folder.path()));
        let mut game = Harness::new(game).unwrap();
        let batch = game.loader().batch(greenroom::loader::Priority::Normal);
        batch.load::<Texture>("a.png");
        game.run_until(|_| batch.progress().is_done());
        game.loader().flush_cache().unwrap();
        assert_eq!((disk.reads().len(), batch.progress().cache_hits), (reads, hits));
    }
}
