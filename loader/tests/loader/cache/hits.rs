//! What is taken from the cache, and what is not.

use serde_json::json;

use super::*;
use crate::samples::*;

/// Mesh has no `==`, since its pictures compare by identity.
fn describe(mesh: &Mesh) -> String {
    let maps = mesh.materials().iter().flat_map(|material| &material.textures);
    let pictures: Vec<_> = maps.map(|map| (map.role, map.wrap, map.image.pixels())).collect();
    let parts = (mesh.nodes(), mesh.skins(), mesh.animations(), mesh.materials(), pictures);
    format!("{parts:?}")
}

fn embedding(picture: &[u8]) -> Vec<u8> {
    let (mut model, mut buffer) = (textured(json!({"bufferView": 2})), square_buffer());
    add_view(&mut model, &mut buffer, picture);
    glb_with(&model, &buffer)
}

fn with_buffer_beside() -> String {
    let mut model = square();
    model["buffers"][0]["uri"] = json!("a.bin");
    model.to_string()
}

#[test]
fn a_picture_comes_back_with_its_mips_and_is_not_read() {
    let shelf = Shelf::new().with("a.png", picture(7));
    let [first, second] =
        [(); 2].map(|()| shelf.visit_with::<Image>("a.png", ImageOptions::new().mips(true)));
    assert_eq!((first.hits, first.reads.len(), second.hits, second.reads.len()), (0, 1, 1, 0));
    assert_eq!((&*second.asset, second.asset.mip_levels()), (&*first.asset, 6));
}

#[test]
fn sounds_come_back_whole() {
    for (name, file) in TONES {
        let shelf = Shelf::new().with(name, *file);
        let [first, second] = [(); 2].map(|()| shelf.visit::<Sound>(name));
        assert_eq!((second.asset.pcm(), second.hits), (first.asset.pcm(), 1), "{name}");
    }
}

#[test]
fn models_come_back_whole_with_their_pictures() {
    let shelf = Shelf::new()
        .with("rigged.glb", rigged())
        .with("inside.glb", embedding(&picture(3)))
        .with("a.gltf", with_buffer_beside())
        .with("a.bin", square_buffer())
        .with("a.obj", OBJ)
        .with("a.mtl", MTL)
        .with("a.png", picture(4));
    for (path, hits) in [("rigged.glb", 1), ("inside.glb", 2), ("a.gltf", 1), ("a.obj", 3)] {
        let [first, second] = [(); 2].map(|()| shelf.visit::<Mesh>(path));
        assert_eq!((first.hits, second.hits, second.reads.len()), (0, hits, 0), "{path}");
        assert_eq!(second.asset.primitives(), first.asset.primitives(), "{path}");
        assert_eq!(describe(&second.asset), describe(&first.asset), "{path}");
    }
}

#[test]
fn other_options_have_their_own_entry() {
    let shelf = Shelf::new().with("a.png", picture(7));
    let plain = ImageOptions::new();
    let all = [plain, plain.mips(true), plain.srgb(false)];
    let first = all.map(|options| shelf.visit_with::<Image>("a.png", options));
    for (options, first) in all.into_iter().zip(first) {
        let second = shelf.visit_with::<Image>("a.png", options);
        assert_eq!((first.hits, second.hits, &*second.asset), (0, 1, &*first.asset));
    }
}

#[test]
fn tighter_limits_refuse_what_is_cached() {
    let shelf = Shelf::new().with("a.png", picture(7));
    shelf.visit::<Image>("a.png");
    let loader = shelf.builder(shelf.files.clone()).limits(|it| it.decoded_bytes = 100).build();
    assert_eq!(loader.load::<Image>("a.png").wait().unwrap_err().kind(), ErrorKind::Invalid);
}

#[test]
fn an_edit_that_keeps_the_size_and_the_date_is_noticed() {
    let (shelf, assets) = (Shelf::new(), TempDir::new().unwrap());
    let path = assets.path().join("a.wav");
    for sample in 1..=5 {
        std::fs::write(&path, wav(8000, 1, &[sample])).unwrap();
        let file = std::fs::File::options().write(true).open(&path).unwrap();
        file.set_modified(std::time::UNIX_EPOCH).unwrap();
        for expected_hits in [0, 1] {
            let loader = shelf.builder(assets.path()).build();
            let (sound, hits) = load_counting_hits::<Sound>(&loader, "a.wav", ());
            assert_eq!((sound.pcm().samples(), hits), (&[sample][..], expected_hits));
            loader.flush_cache().unwrap();
        }
    }
}

#[test]
fn a_file_on_disk_is_known_without_a_read() {
    let shelf = Shelf::new();
    let disk = Gated::new(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures"));
    for expected_hits in [0, 1] {
        let loader = shelf.builder(disk.clone()).build();
        let (_sound, hits) = load_counting_hits::<Sound>(&loader, "tone.ogg", ());
        assert_eq!(hits, expected_hits);
        loader.flush_cache().unwrap();
    }
    assert_eq!(disk.reads(), ["tone.ogg"]);
}

#[test]
fn a_renamed_file_is_known_by_its_content() {
    let shelf = Shelf::new().with("a.png", picture(7)).with("b.png", picture(7));
    shelf.visit::<Image>("a.png");
    let [renamed, again] = [(); 2].map(|()| shelf.visit::<Image>("b.png"));
    assert_eq!((renamed.hits, renamed.reads.len(), again.hits, again.reads.len()), (1, 1, 1, 0));
}

#[test]
fn an_edit_to_a_models_other_file_is_noticed() {
    let shelf = Shelf::new().with("a.gltf", with_buffer_beside()).with("a.bin", square_buffer());
    shelf.visit::<Mesh>("a.gltf");
    shelf.files.insert("a.bin", [&5_f32.to_le_bytes(), &square_buffer()[4..]].concat());
    for expected_hits in [0, 1] {
        let Visit { asset, hits, .. } = shelf.visit::<Mesh>("a.gltf");
        assert_eq!((asset.primitives()[0].positions()[0], hits), ([5.0, 0.0, 0.0], expected_hits));
    }
}

#[test]
fn a_material_file_that_turns_up_later_is_used() {
    let shelf = Shelf::new().with("a.obj", OBJ);
    shelf.visit::<Mesh>("a.obj");
    for (library, red) in [("newmtl tile\nKd 1 0 0", 1.0), ("newmtl tile\nKd 0 0 0", 0.0)] {
        shelf.files.insert("a.mtl", library);
        let mesh = shelf.visit::<Mesh>("a.obj").asset;
        assert_eq!(mesh.materials()[0].base_color, [red, 0.0, 0.0, 1.0]);
    }
}

#[test]
fn what_was_let_go_before_the_write_is_decoded_again_for_it() {
    let shelf = Shelf::new().with("a.glb", embedding(&picture(3)));
    let disk = Gated::new(shelf.files.clone());
    let loader = shelf.builder(disk.clone()).threads(0).build();
    drop(loader.load::<Mesh>("a.glb").wait().unwrap());
    loader.settle();
    assert_eq!((loader.stats().bytes_resident, shelf.bytes_used()), (0, 0));
    loader.flush_cache().unwrap();
    assert_eq!((disk.reads_of("a.glb"), shelf.visit::<Mesh>("a.glb").hits), (2, 2));
}

#[test]
fn entries_are_written_unasked_but_only_once_nothing_is_loading() {
    let shelf = Shelf::new().with("a.png", picture(1)).with("slow.png", picture(2));
    let disk = Gated::new(shelf.files.clone());
    let loader = shelf.builder(disk.clone()).clock(testing::SteppedClock::new()).build();
    disk.close("slow.png");
    testing::hold_workers(&loader);
    let _pictures = ["slow.png", "a.png"].map(|path| loader.load::<Image>(path));
    loader.settle();
    assert_eq!(shelf.bytes_used(), 0);
    disk.open("slow.png");
    loader.settle();
    assert_eq!(["a.png", "slow.png"].map(|path| shelf.visit::<Image>(path).hits), [1, 1]);
}

#[test]
fn a_hit_moves_the_bar_less_than_a_decode() {
    let large = |shade| png(2048, 2048, [shade, 0, 0, 255]);
    let shelf = Shelf::new().with("known.png", large(1)).with("new.png", large(2));
    shelf.visit::<Image>("known.png");
    // What the first run learned of this machine would make the figure vary.
    std::fs::remove_file(shelf.own_folder().join("pace")).unwrap();
    let disk = Gated::new(shelf.files.clone());
    disk.close("new.png");
    let loader = shelf.builder(disk).threads(0).clock(testing::SteppedClock::new()).build();
    let batch = loader.batch(Priority::Normal);
    let _pictures = ["known.png", "new.png"].map(|path| batch.load::<Image>(path));
    loader.settle();
    let progress = batch.progress();
    assert!(progress.cache_hits == 1 && progress.fraction < 0.25, "{progress:?}");
}

#[test]
fn a_texture_has_one_entry_for_every_quality_and_a_reduced_baked_one_has_none() {
    let shelf =
        Shelf::new().with("a.png", picture(7)).with("baked.png", crate::baked::file("odd.png"));
    let hits =
        [TextureQuality::Half, TextureQuality::Full, TextureQuality::Half, TextureQuality::Full]
            .map(|quality| {
                let builder = shelf.builder(shelf.files.clone());
                let loader = builder.settings(|it| it.texture_quality = quality).build();
                let loaded = ["a.png", "baked.png"].map(|path| {
                    load_counting_hits::<Image>(&loader, path, ImageOptions::new().as_baked(true))
                });
                loader.flush_cache().unwrap();
                loaded.map(|(_, hits)| hits)
            });
    assert_eq!(hits, [[0, 0], [1, 0], [1, 0], [1, 1]]);
}
