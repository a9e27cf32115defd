//! Loading again what has changed.

use greenroom_loader::*;
use serde_json::json;

use crate::samples;
use crate::support::*;

#[test]
fn the_old_value_serves_until_the_frame_after_the_new_one_is_read() {
    in_both_modes(&[("a", "old"), ("b", "")], |rig| {
        let (handle, other) = (rig.loader.load::<Label>("a"), rig.loader.load::<Label>("b"));
        rest(&rig.loader);
        let label = ready(&handle);
        rig.disk.close("a");
        save(&rig, "a", "new");
        assert_eq!((&**ready(&handle).0.get(), label.is_placeholder()), ("old", false));
        rig.disk.open("a");
        rig.loader.settle();
        assert_eq!((&**label.0.get(), rig.loader.stats().reloading), ("old", 1));
        rig.loader.pump(BUDGET);
        assert_eq!(rig.loader.stats().reloading, 0);
        assert_eq!((&**label.0.get(), label.0.generation()), ("new", 1));
        assert_eq!(rig.disk.reads_of(other.path().as_str()), 1);
    });
}

#[test]
fn dependants_are_made_of_the_new_value_even_where_they_let_it_go() {
    in_both_modes(&[("top", "< @mid >"), ("mid", "( @low/x )"), ("low/x", "1")], |rig| {
        let mut top = rig.loader.load::<Digest>("top").wait().unwrap();
        save(&rig, "low/x", "2");
        assert_eq!(top.0, "<(1)>");
        assert!(top.refresh() && !top.refresh());
        assert_eq!(top.0, "<(2)>");

        let _held = rig.loader.load::<Digest>("low/x").wait().unwrap();
        rig.files.insert("low/x", "3");
        rig.disk.close("low/x");
        rig.loader.reload(["low"]);
        rest(&rig.loader);
        rig.disk.open("low/x");
        rest(&rig.loader);
        top.refresh();
        assert_eq!(top.0, "<(3)>");
    });
}

#[test]
fn a_half_written_file_leaves_the_last_good_value() {
    in_both_modes(&[], |rig| {
        let (first, second) = (png(2, 2, [1; 4]), png(8, 8, [2; 4]));
        rig.files.insert("a.png", first);
        let handle = rig.loader.load::<Image>("a.png");
        let mut image = handle.wait().unwrap();
        for length in [0, second.len() / 2] {
            save(&rig, "a.png", second[..length].to_vec());
            assert!(!image.refresh() && ready(&handle).width() == 2);
        }
        rig.files.remove("a.png").unwrap();
        rig.loader.reload(["a.png"]);
        rest(&rig.loader);
        assert!(!image.refresh() && !image.is_placeholder());
        save(&rig, "a.png", second);
        assert!(image.refresh() && image.width() == 8);
        assert_eq!(rig.loader.stats().bytes_resident, 8 * 8 * 4);
    });
}

#[test]
fn what_had_failed_is_tried_again() {
    in_both_modes(&[("sign", "label"), ("list", "late")], |rig| {
        let sign = rig.loader.load::<Sign>("sign").wait().unwrap();
        let list = rig.loader.load::<List>("list");
        list.wait().unwrap_err();
        save(&rig, "label", "here");
        save(&rig, "late", "");
        assert_eq!((&**sign.0.0.get(), ready(&list).0.len()), ("here", 1));
    });
}

#[test]
fn a_save_during_the_first_load_is_not_lost() {
    in_both_modes(&[("top", "1 @slow"), ("slow", "!")], |rig| {
        rig.disk.close("slow");
        let top = rig.loader.load::<Digest>("top");
        rig.loader.settle();
        save(&rig, "top", "2 @slow");
        rig.disk.open("slow");
        assert_eq!(top.wait().unwrap().0, "2!");
    });
}

#[test]
fn a_model_gets_the_pictures_inside_its_new_file_and_nothing_piles_up() {
    let glb = |shade| {
        let mut buffer = samples::square_buffer();
        let mut model = samples::textured(json!({}));
        let view = samples::add_view(&mut model, &mut buffer, &png(1, 1, [shade; 4]));
        model["images"][0] = json!({ "bufferView": view, "mimeType": "image/png" });
        samples::glb_with(&model, &buffer)
    };
    in_both_modes(&[], |rig| {
        rig.files.insert("a.glb", glb(0));
        let mut mesh = rig.loader.load::<Mesh>("a.glb").wait().unwrap();
        for shade in 1..10 {
            save(&rig, "a.glb", glb(shade));
            mesh.refresh();
            assert_eq!(mesh.materials()[0].textures[0].image.pixels()[0], shade);
        }
        assert_eq!(rig.loader.stats().assets, 3);
        let old_picture = mesh.materials()[0].textures[0].image.clone();
        drop(mesh);
        save(&rig, "a.glb", glb(20));
        let mesh = rig.loader.load::<Mesh>("a.glb").wait().unwrap();
        assert_eq!(mesh.materials()[0].textures[0].image.pixels()[0], 20);
        drop((mesh, old_picture));
        rig.loader.settle();
        assert_eq!(rig.loader.stats(), Stats::default());
    });
}

#[test]
fn a_model_from_the_cache_follows_its_material_file() {
    let files =
        Memory::new().with("a.obj", "mtllib a.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nusemtl m\nf 1 2 3");
    files.insert("a.mtl", "newmtl m\nKd 0 0 0");
    let folder = tempfile::tempdir().unwrap();
    let start = || Loader::builder(files.clone()).cache(Cache::in_folder(folder.path())).build();
    let first = start();
    let _kept = first.load::<Mesh>("a.obj").wait().unwrap();
    first.flush_cache().unwrap();

    let loader = start();
    let batch = loader.batch(Priority::Normal);
    let mut mesh = batch.load::<Mesh>("a.obj").wait().unwrap();
    assert_eq!(batch.progress().cache_hits, 1);
    files.insert("a.mtl", "newmtl m\nKd 1 1 1");
    loader.reload(["a.mtl"]);
    rest(&loader);
    mesh.refresh();
    assert_eq!(mesh.materials()[0].base_color, [1.0; 4]);
}

#[test]
fn dropping_the_loader_during_a_reload_leaves_the_asset_ready() {
    in_both_modes(&[("a", "old")], |rig| {
        let handle = rig.loader.load::<Label>("a");
        handle.wait().unwrap();
        rig.disk.close("a");
        save(&rig, "a", "new");
        drop(rig);
        assert_eq!(*ready(&handle).0.get(), "old");
    });
}

#[test]
fn after_random_saves_claims_and_delays_every_value_is_that_of_its_files() {
    const FILES: usize = 6;
    fn expected(texts: &[String], file: usize) -> String {
        let word = |word: &str| match word.strip_prefix('@') {
            Some(other) => expected(texts, other.parse().unwrap()),
            None => word.into(),
        };
        texts[file].split_whitespace().map(word).collect()
    }
    for seed in 0..300 {
        let (mut rng, rig) = (fastrand::Rng::with_seed(seed), Rig::new(seed as usize % 3, &[]));
        let (mut texts, mut held) = (vec![String::new(); FILES], Vec::new());
        (0..FILES).for_each(|file| rig.files.insert(file.to_string(), ""));
        for step in 0..60 {
            let file = rng.usize(..FILES);
            let path = file.to_string();
            match rng.u8(..8) {
                0 | 1 => {
                    let needs = (file + 1..FILES).filter(|_| rng.bool());
                    texts[file] = needs.fold(format!("{step};"), |text, n| format!("{text} @{n}"));
                    rig.files.insert(&path, texts[file].clone());
                    rig.loader.reload([&path]);
                }
                2 => held.push((file, rig.loader.load::<Digest>(&path))),
                3 => held.retain(|(other, _)| *other != file),
                4 => rig.disk.close(&path),
                5 => rig.disk.open(&path),
                6 => rig.loader.settle(),
                _ => rig.loader.pump(BUDGET),
            }
        }
        (0..FILES).for_each(|file| rig.disk.open(&file.to_string()));
        (0..FILES).for_each(|_| rest(&rig.loader));
        for (file, handle) in held {
            assert_eq!(ready(&handle).0, expected(&texts, file), "seed {seed}");
        }
        rig.loader.settle();
        assert_eq!(rig.loader.stats(), Stats::default(), "seed {seed}");
    }
}

#[cfg(feature = "hot-reload")]
#[test]
fn saves_in_a_real_folder_show_up() {
    use std::sync::mpsc::{Sender, channel};
    use std::{fs, time::Duration};

    /// A line that ends in a full stop. It announces all that it reads.
    struct Sentence(String);

    impl Load for Sentence {
        type Options = ();

        async fn load(cx: &LoadContext, _: &()) -> Result<Self, BoxError> {
            let text = cx.read().await.map_or("gone".into(), |file| file.text().into_owned());
            cx.service::<Sender<String>>()?.send(text.clone())?;
            if text.ends_with('.') { Ok(Self(text)) } else { Err("cut short".into()) }
        }
    }

    let (folder, (announce, announced)) = (folder_of(&[]), channel::<String>());
    let loader = Loader::builder(folder.path()).hot_reload(true).service(announce).build();
    let (file, draft) = (folder.path().join("new/a.txt"), folder.path().join("new/a.txt~"));
    let handle = loader.load::<Sentence>("new/a.txt");
    let value_after_reading = |text: &str| {
        // The limit only keeps a broken watch from hanging the test.
        while announced.recv_timeout(Duration::from_secs(60)).unwrap() != text {}
        loader.settle();
        handle.wait().ok().map(|sentence| sentence.0.clone())
    };
    assert_eq!(value_after_reading("gone"), None);
    fs::create_dir(folder.path().join("new")).unwrap();
    fs::write(&file, "One.").unwrap();
    assert_eq!(value_after_reading("One.").unwrap(), "One.");
    fs::write(&file, "Tw").unwrap();
    assert_eq!(value_after_reading("Tw").unwrap(), "One.");
    fs::write(&draft, "Two.").unwrap();
    fs::remove_file(&file).unwrap();
    assert_eq!(value_after_reading("gone").unwrap(), "One.");
    for text in ["Two.", "Three."] {
        fs::write(&draft, text).unwrap();
        fs::rename(&draft, &file).unwrap();
        assert_eq!(value_after_reading(text).unwrap(), text);
    }
}

#[test]
fn a_dependency_that_outlives_its_dependant_is_still_reloaded() {
    in_both_modes(&[("sign", "label"), ("label", "old")], |rig| {
        let label = rig.loader.load::<Sign>("sign").wait().unwrap().0.clone();
        rest(&rig.loader);
        save(&rig, "label", "new");
        assert_eq!((&**label.0.get(), rig.loader.stats().reloading), ("new", 0));
    });
}

#[test]
fn a_dependency_can_be_turned_round_in_one_save_or_in_two() {
    for is_one_save in [false, true] {
        in_both_modes(&[("a", "b"), ("b", "")], |rig| {
            let handles = ["a", "b"].map(|path| rig.loader.load::<List>(path));
            rest(&rig.loader);
            // Its holder never refreshes, so the old value goes on claiming `b`.
            let old = ready(&handles[0]);
            rig.files.insert("a", "");
            if !is_one_save {
                save(&rig, "a", "");
            }
            rig.files.insert("b", "a");
            rig.loader.reload(if is_one_save { &["a", "b"][..] } else { &["b"] });
            rest(&rig.loader);
            assert_eq!(handles.each_ref().map(|handle| ready(handle).0.len()), [0, 1]);
            drop((handles, old));
            rest(&rig.loader);
            assert_eq!(rig.loader.stats().assets, 0);
        });
    }
}

#[test]
fn a_true_cycle_that_is_saved_leaves_both_old_values() {
    in_both_modes(&[("a", "b"), ("b", "")], |rig| {
        let handles = ["a", "b"].map(|path| rig.loader.load::<List>(path));
        rest(&rig.loader);
        for slow in ["a", "b"] {
            rig.disk.close(slow);
            save(&rig, "b", "a");
            rig.disk.open(slow);
            rest(&rig.loader);
            assert_eq!(handles.each_ref().map(|handle| ready(handle).0.len()), [1, 0]);
            assert_eq!(rig.loader.stats().reloading, 0);
        }
        drop(handles);
        rest(&rig.loader);
        assert_eq!(rig.loader.stats().assets, 0);
    });
}

#[test]
fn a_parent_tells_a_change_of_its_own_file_from_that_of_a_dependency() {
    in_both_modes(&[("sign", "one"), ("one", "1"), ("two", "2")], |rig| {
        let mut sign = rig.loader.load::<Sign>("sign").wait().unwrap();
        save(&rig, "one", "I");
        assert_eq!(
            (sign.refresh(), sign.file_generation(), sign.0.file_generation()),
            (true, 0, 1)
        );
        save(&rig, "sign", "two");
        assert_eq!((sign.refresh(), sign.file_generation()), (true, 1));
    });
}
