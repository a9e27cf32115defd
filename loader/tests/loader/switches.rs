//! Changing the overlays and the texture quality while assets are in use.

use greenroom_loader::*;

use crate::support::*;

/// A file that names a `Label`, which it keeps, and whose text it copies while it loads.
struct Plaque {
    label: Asset<Label>,
    copied: String,
}

impl Load for Plaque {
    type Options = ();

    async fn load(cx: &LoadContext, _: &()) -> Result<Self, BoxError> {
        let label: Asset<Label> = cx.load(cx.read().await?.text()).await?;
        Ok(Self { copied: text(&label), label })
    }
}

/// The quality that it was loaded at.
struct Detail(TextureQuality);

impl Load for Detail {
    type Options = ImageOptions;

    async fn load(cx: &LoadContext, _: &ImageOptions) -> Result<Self, BoxError> {
        cx.read().await?;
        Ok(Self(cx.texture_quality()))
    }
}

/// Has a `Detail` inside its file.
struct Parcel(Asset<Detail>);

impl Load for Parcel {
    type Options = ();

    async fn load(cx: &LoadContext, _: &()) -> Result<Self, BoxError> {
        Ok(Self(cx.load_part("inside", cx.read().await?, ImageOptions::new()).await?))
    }
}

fn text(label: &Label) -> String {
    label.0.get().to_string()
}

fn to(rig: &Rig, folders: &[&str]) -> Switch {
    rig.loader.switch(|to| to.overlays = folders.iter().map(SourceOverlay::folder).collect())
}

fn load<T: Load>(rig: &Rig, path: &str) -> Asset<T> {
    rig.loader.load(path).wait().unwrap()
}

const SIGNS: &[(&str, &str)] =
    &[("a", "A"), ("b", "B"), ("c", "C"), ("plaque", "a"), ("ja/a", "あ"), ("ja/b", "び")];

#[test]
fn nothing_changes_until_everything_does() {
    in_both_modes(SIGNS, |rig| {
        let labels = ["a", "b", "c"].map(|path| load::<Label>(&rig, path));
        let mut plaque = load::<Plaque>(&rig, "plaque");
        let texts = || labels.each_ref().map(|label| text(label));
        rig.disk.close("ja/b");
        let switch = to(&rig, &["ja"]);
        rest(&rig.loader);
        let progress = switch.batch().progress();
        assert!(switch.apply().is_none() && progress.fraction > 0.0 && progress.fraction < 1.0);
        assert_eq!(switch.batch().pending()[0].path.as_str(), "b");
        rig.disk.open("ja/b");
        rest(&rig.loader);
        assert_eq!((texts(), plaque.refresh()), (["A", "B", "C"].map(String::from), false));
        assert_eq!(text(&load(&rig, "a")), "A");

        switch.apply().unwrap().unwrap();
        assert_eq!((texts(), plaque.refresh()), (["あ", "び", "C"].map(String::from), true));
        assert_eq!((&*plaque.copied, &*text(&plaque.label)), ("あ", "あ"));
        assert_eq!((plaque.label == labels[0], plaque.file_generation()), (true, 0));
        assert_eq!(rig.loader.settings().overlays, [SourceOverlay::folder("./ja/")]);
        assert_eq!(["c", "ja/a"].map(|path| rig.disk.reads_of(path)), [1, 1]);

        // What the plaque was given during the switch still changes in place.
        to(&rig, &[]).wait().unwrap();
        assert_eq!((&*plaque.copied, &*text(&plaque.label)), ("あ", "A"));
        drop((labels, plaque, switch));
        rest(&rig.loader);
        assert_eq!(rig.loader.stats(), Stats::default());
    });
}

#[test]
fn a_damaged_file_or_a_stall_fails_the_switch_and_changes_nothing() {
    in_both_modes(SIGNS, |rig| {
        rig.files.insert("pic.png", png(2, 2, [9; 4]));
        rig.files.insert("ja/pic.png", png(2, 2, [9; 4])[..40].to_vec());
        let (label, picture) = (load::<Label>(&rig, "a"), load::<Image>(&rig, "pic.png"));
        let error = to(&rig, &["ja"]).wait().unwrap_err();
        assert_eq!((error.kind(), error.path()), (ErrorKind::Invalid, "pic.png"));
        drop(picture);

        rig.disk.close("ja/a");
        let stalled = to(&rig, &["ja"]);
        rest(&rig.loader);
        stalled.batch().give_up();
        assert_eq!(stalled.wait().unwrap_err().kind(), ErrorKind::Stalled);
        assert!(
            to(&rig, &["../ja"]).wait().unwrap_err().to_string().contains("leaves the asset root")
        );
        rig.disk.open("ja/a");
        rest(&rig.loader);
        assert_eq!((&*text(&label), rig.loader.settings()), ("A", AssetSettings::default()));
        assert_eq!(rig.loader.stats().assets, 1);
    });
}

#[test]
fn a_dropped_or_superseded_switch_changes_nothing() {
    in_both_modes(SIGNS, |rig| {
        let label = load::<Label>(&rig, "a");
        let first = to(&rig, &["ja"]);
        rest(&rig.loader);
        let second = to(&rig, &["ja"]);
        assert_eq!(first.wait().unwrap_err().kind(), ErrorKind::Superseded);
        rest(&rig.loader);
        drop(second);
        rest(&rig.loader);
        assert_eq!((&*text(&label), rig.loader.stats().assets), ("A", 1));
    });
}

#[test]
fn a_mod_adds_to_a_glob_and_takes_its_files_away_again() {
    let files = [("all.toml", r#"assets = ["hats/*"]"#), ("hats/cap", ""), ("list", "")];
    in_both_modes(&files, |rig| {
        let manifest = load::<Manifest>(&rig, "all.toml");
        let missing = rig.loader.load::<Label>("hats/crown");
        rest(&rig.loader);
        let crown = missing.get_or_placeholder().unwrap();
        let pack = Memory::new().with("hats/crown", "gold").with("hats/hood", "");
        rig.loader.switch(|to| to.overlays.push(SourceOverlay::source(pack))).wait().unwrap();
        assert_eq!((manifest.all::<Bytes>().len(), &*text(&crown)), (3, "gold"));

        rig.files.insert("list", "hats/hood");
        let list = load::<List>(&rig, "list");
        let error = to(&rig, &[]).wait().unwrap_err();
        assert_eq!((error.kind(), error.path()), (ErrorKind::Dependency, "list"));
        drop(list);
        rest(&rig.loader);

        to(&rig, &[]).wait().unwrap();
        assert_eq!((manifest.all::<Bytes>().len(), &*text(&crown)), (1, "gold"));
        let error = rig.loader.load::<Label>("hats/crown").wait().unwrap_err();
        assert_eq!(error.kind(), ErrorKind::NotFound);
    });
}

#[test]
fn what_loads_during_a_switch_changes_with_the_rest() {
    in_both_modes(SIGNS, |rig| {
        let switch = to(&rig, &["ja"]);
        rest(&rig.loader);
        rig.disk.close("b");
        let (late, unfinished) = (load::<Label>(&rig, "a"), rig.loader.load::<Label>("b"));
        assert!(switch.apply().is_none() && text(&late) == "A");
        switch.wait().unwrap();
        assert_eq!([text(&late), text(&unfinished.wait().unwrap())], ["あ", "び"]);
    });
}

#[test]
fn a_save_in_an_overlay_or_beneath_it_is_seen_through_it() {
    in_both_modes(SIGNS, |rig| {
        let labels = ["a", "c"].map(|path| load::<Label>(&rig, path));
        let texts = || labels.each_ref().map(|label| text(label));
        let switch = to(&rig, &["ja"]);
        rest(&rig.loader);
        save(&rig, "ja/a", "ア");
        switch.wait().unwrap();
        assert_eq!(texts(), ["ア", "C"]);
        save(&rig, "a", "hidden");
        save(&rig, "ja/c", "し");
        assert_eq!(texts(), ["ア", "し"]);
        rig.files.remove("ja/a");
        rig.loader.reload(["ja"]);
        rest(&rig.loader);
        assert_eq!(texts(), ["hidden", "し"]);
    });
}

#[test]
fn the_quality_reloads_those_that_asked_for_it_also_inside_other_files() {
    in_both_modes(SIGNS, |rig| {
        let (mut detail, mut boxed) = (load::<Detail>(&rig, "a"), load::<Parcel>(&rig, "b"));
        let _label = load::<Label>(&rig, "c");
        rig.loader.switch(|to| to.texture_quality = TextureQuality::Half).wait().unwrap();
        assert!(detail.refresh() && boxed.refresh());
        assert_eq!([detail.0, boxed.0.0], [TextureQuality::Half; 2]);
        assert_eq!((rig.disk.reads_of("c"), detail.file_generation()), (1, 0));
    });
}

#[test]
fn an_asset_that_an_overlay_has_mended_follows_the_quality() {
    in_both_modes(SIGNS, |rig| {
        rig.files.insert("ja/new", "");
        let detail = rig.loader.load::<Detail>("new");
        rest(&rig.loader);
        to(&rig, &["ja"]).wait().unwrap();
        rig.loader.switch(|to| to.texture_quality = TextureQuality::Half).wait().unwrap();
        assert_eq!(ready(&detail).0, TextureQuality::Half);
    });
}

#[test]
fn a_mod_that_was_deleted_can_still_be_turned_off() {
    in_both_modes(SIGNS, |rig| {
        let (label, files) = (load::<Label>(&rig, "a"), Memory::new().with("a", "modded"));
        rig.loader
            .switch(|to| to.overlays.push(SourceOverlay::source(files.clone())))
            .wait()
            .unwrap();
        files.remove("a");
        to(&rig, &[]).wait().unwrap();
        assert_eq!(text(&label), "A");
    });
}

#[test]
fn a_save_before_the_first_value_is_no_later_change_of_the_file() {
    in_both_modes(SIGNS, |rig| {
        rig.disk.close("plaque");
        let plaque = rig.loader.load::<Plaque>("plaque");
        save(&rig, "plaque", "b");
        rig.disk.open("plaque");
        let mut plaque = plaque.wait().unwrap();
        to(&rig, &["ja"]).wait().unwrap();
        assert_eq!((plaque.refresh(), plaque.file_generation()), (true, 0));
    });
}

#[test]
fn two_overlays_whose_files_look_alike_are_not_confused_by_the_cache() {
    struct SameVersion(Memory);

    impl Source for SameVersion {
        async fn stat(&self, path: &AssetPath, cx: &ReadContext) -> std::io::Result<Stat> {
            self.0.stat(path, cx).await.map(|_| Stat::new(9).with_version(1))
        }

        async fn read(&self, path: &AssetPath, cx: &ReadContext) -> std::io::Result<Bytes> {
            self.0.read(path, cx).await
        }
    }

    let files =
        Memory::new().with("1/a.png", png(64, 64, [1; 4])).with("2/a.png", png(64, 64, [2; 4]));
    let folder = tempfile::tempdir().unwrap();
    let loader = Loader::builder(SameVersion(files)).cache(Cache::in_folder(folder.path()));
    let loader = loader.settings(|it| it.overlays.push(SourceOverlay::folder("1"))).build();
    let mut picture = loader.load::<Image>("a.png").wait().unwrap();
    loader.flush_cache().unwrap();
    // This source can't list its files either, so everything is loaded again.
    loader.switch(|to| to.overlays = vec![SourceOverlay::folder("2")]).wait().unwrap();
    assert_eq!((picture.refresh(), picture.pixels()[0]), (true, 2));
}

#[test]
fn after_random_switches_saves_and_loads_every_value_is_that_of_the_files_in_view() {
    const FILES: usize = 8;
    const LAYERS: [&str; 3] = ["", "x/", "y/"];
    type Texts = [[Option<String>; FILES]; 3];

    fn expected(texts: &Texts, layers: &[usize], file: usize) -> String {
        let own = layers.iter().rev().chain([&0]).find_map(|layer| texts[*layer][file].as_ref());
        let word = |word: &str| match word.strip_prefix("@f") {
            Some(other) => expected(texts, layers, other.parse().unwrap()),
            None => word.into(),
        };
        own.unwrap().split(' ').map(word).collect()
    }

    for seed in 0..300 {
        let (mut random, rig) = (fastrand::Rng::with_seed(seed), Rig::new(seed as usize % 3, &[]));
        let (mut texts, mut layers) = (Texts::default(), Vec::new());
        let write = |texts: &mut Texts, random: &mut fastrand::Rng, layer: usize, file: usize| {
            let names =
                (file + 1..FILES).filter(|_| random.u8(..4) == 0).map(|n| format!(" @f{n}"));
            let text = String::from_iter(names);
            let (text, path) =
                (format!("<{}>{text}", random.u16(..)), format!("{}f{file}", LAYERS[layer]));
            rig.files.insert(&path, text.clone());
            texts[layer][file] = Some(text);
            path
        };
        for (layer, file) in (0..3).flat_map(|layer| (0..FILES).map(move |file| (layer, file))) {
            if layer == 0 || random.u8(..3) == 0 {
                write(&mut texts, &mut random, layer, file);
            }
        }
        let mut handles: [Option<Handle<Digest>>; FILES] = Default::default();
        let mut open: Option<(Switch, Vec<usize>)> = None;
        for _ in 0..40 {
            let (file, layer) = (random.usize(..FILES), random.usize(..3));
            let path = format!("{}f{file}", LAYERS[layer]);
            match random.u8(..9) {
                0 | 1 => handles[file] = Some(rig.loader.load(format!("f{file}"))),
                2 => handles[file] = None,
                3 => rig.loader.reload([write(&mut texts, &mut random, layer, file)]),
                4 => rig.disk.close(&path),
                5 => rig.disk.open(&path),
                6 => {
                    let next = Vec::from_iter((1..3).filter(|_| random.bool()));
                    open =
                        Some((to(&rig, &Vec::from_iter(next.iter().map(|it| LAYERS[*it]))), next));
                }
                7 => rig.loader.settle(),
                _ => rig.loader.pump(BUDGET),
            }
            if let Some(result) = open.as_ref().and_then(|(switch, _)| switch.apply()) {
                result.unwrap();
                layers = open.take().unwrap().1;
            }
        }
        for (layer, file) in LAYERS.iter().flat_map(|layer| (0..FILES).map(move |it| (layer, it))) {
            rig.disk.open(&format!("{layer}f{file}"));
        }
        if let Some((switch, next)) = open {
            switch.wait().unwrap();
            layers = next;
        }
        (0..3).for_each(|_| rest(&rig.loader));
        for (file, handle) in handles.into_iter().enumerate() {
            if let Some(handle) = handle {
                assert_eq!(ready(&handle).0, expected(&texts, &layers, file), "seed {seed}");
            }
        }
        rest(&rig.loader);
        assert_eq!(rig.loader.stats(), Stats::default(), "seed {seed}");
    }
}
