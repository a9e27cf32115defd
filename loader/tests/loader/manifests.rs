use greenroom_loader::*;

use crate::samples;
use crate::support::*;

fn files() -> Memory {
    Memory::new()
        .with("cave/tiles/rock.png", png(2, 2, [1, 0, 0, 255]))
        .with("cave/tiles/normal.png", png(4, 4, [2, 0, 0, 255]))
        .with("cave/tiles/._rock.png", "Finder's")
        .with("cave/tiles/old/urn.png", png(1, 1, [3, 0, 0, 255]))
        .with("cave/cave.glb", samples::glb(&samples::square()))
        .with("cave/café.txt", "menu")
        .with("shared/drip.wav", samples::wav(8000, 1, &[1, 2, 3]))
        .with("shared/common.toml", r#"assets = ["drip.wav"]"#)
}

fn load(files: &Memory, text: impl Into<Bytes>) -> Result<Asset<Manifest>, Error> {
    files.insert("cave/level.toml", text);
    Loader::builder(files.clone()).threads(0).build().load("cave/level.toml").wait()
}

fn paths<T: Load>(manifest: &Manifest) -> String {
    Vec::from_iter(manifest.all::<T>().iter().map(|asset| asset.path().as_str())).join(" ")
}

const LEVEL: &str = r#"# The cave
include = ["../shared/common.toml"]
assets = [
    "tiles/*.png",
    "cave.glb",
    "café.txt",
    { path = "tiles/normal.png", srgb = false, mips = true, required = true },
    { path = "../shared/drip.wav", type = "music" },
]
"#;

#[track_caller]
fn assert_is_level(level: &Manifest) {
    assert_eq!(paths::<Image>(level), "cave/tiles/rock.png cave/tiles/normal.png");
    let normal = level.get::<Image>(r"tiles\normal.png").unwrap();
    assert_eq!((normal.is_srgb(), normal.mip_levels()), (false, 3));
    assert!(level.get::<Image>("tiles/rock.png").unwrap().is_srgb());
    assert_eq!(level.get::<Mesh>("cave.glb").unwrap().triangles(), 2);
    assert_eq!(level.get::<Bytes>("café.txt").unwrap().text(), "menu");
    assert_eq!(level.get::<Sound>("../shared/drip.wav").unwrap().pcm().samples(), [1, 2, 3]);
    assert_eq!(paths::<Music>(level), "shared/drip.wav");
}

#[test]
fn every_way_to_save_or_type_it_means_the_same() {
    let utf16 = "\u{feff}".encode_utf16().chain(LEVEL.encode_utf16()).flat_map(u16::to_le_bytes);
    let texts = [
        LEVEL.into(),
        format!("\u{feff}{}", LEVEL.replace('\n', "\r\n")),
        LEVEL.replace('/', r"\"),
        LEVEL.replace('/', r"\\"),
        LEVEL.replace('/', r"\").replace('"', "'"),
        LEVEL.replace('é', r"\u00e9"),
    ];
    for bytes in texts.map(String::into_bytes).into_iter().chain([utf16.collect()]) {
        assert_is_level(&load(&files(), bytes).unwrap());
    }
}

#[test]
fn a_mistake_names_its_file_line_and_cause() {
    let files = files()
        .with("cave/a.toml", "\ninclude = ['b.toml']")
        .with("cave/b.toml", "\n\ninclude = ['a.toml']");
    let cases = [
        (
            "\nasets = []",
            "line 2: unknown key `asets` (known here: assets, include); did you mean assets?",
        ),
        ("assets = [\n{ path = 'x', sgrb = true }]", "line 2: unknown key `sgrb`"),
        ("assets = [\n\n{ path = 'x', type = 'musik' }]", "line 3: unknown type `musik`"),
        ("assets = [{ path = 'x', mips = 'yes' }]", "line 1: expected true or false, found string"),
        ("assets = [{ mips = true }]", "line 1: this entry has no `path`"),
        ("assets = [{ path = 'cave.glb', srgb = false }]", "line 1: `srgb` and `mips` are for"),
        ("assets = 'x.png'", "line 1: expected a list in square brackets, found string"),
        ("assets = [\n'a.png'\n'b.png']", "line 3: "),
        ("assets = [“a.png”]", "straight quotes"),
        ("", "line 1: it has neither"),
        ("\nassets = ['tiles/*.jpg']", "line 2: tiles/*.jpg matches no file"),
        ("assets = ['Tiles/*.png']", "letter case matters, and there is cave/tiles/normal.png"),
        ("assets = ['tiles/a**']", "line 1: tiles/a** is no valid glob"),
        ("assets = ['../../x.png']", "line 1: ../../x.png: the path leaves the asset root"),
        ("\ninclude = ['gone.toml']", "line 2: cave/gone.toml: file not found"),
        ("include = ['level.toml']", "line 1: include cycle: cave/level.toml -> cave/level.toml"),
        (
            "include = ['a.toml']",
            "cave/b.toml, line 3: include cycle: cave/a.toml -> cave/b.toml -> cave/a.toml",
        ),
    ];
    for (text, says) in cases {
        let error = load(&files, text).unwrap_err().to_string();
        assert!(error.starts_with("cave/level.toml: ") && error.contains(says), "{text}: {error}");
    }
    let error = load(&files, &b"assets = ['caf\xe9.txt']"[..]).unwrap_err().to_string();
    assert!(error.contains("save the file as UTF-8"), "{error}");
}

#[test]
fn no_slip_of_the_hand_causes_a_panic() {
    let (files, mut rng) = (files(), fastrand::Rng::with_seed(3));
    let slips: Vec<_> = "\"'[]{}*?/\\.,=#\n\r é“u0".chars().collect();
    for _ in 0..2000 {
        let mut text: Vec<_> = LEVEL.chars().collect();
        for _ in 0..rng.u8(1..4) {
            let at = rng.usize(..text.len() - 3);
            text.splice(at..at + rng.usize(..3), rng.choice(&slips).copied());
        }
        let text = String::from_iter(text);
        let kind = load(&files, text.clone()).err().map(|error| error.kind());
        assert_ne!(kind, Some(ErrorKind::Panicked), "{text}");
    }
}

#[test]
fn a_chain_of_includes_has_a_limit() {
    let files = files();
    (0..300).for_each(|n| {
        files.insert(format!("cave/{n}.toml"), format!("include = ['{}.toml']", n + 1))
    });
    let error = load(&files, "include = ['0.toml']").unwrap_err().to_string();
    assert!(error.contains("over the limit of 256"), "{error}");
}

#[test]
fn globs_match_alike_in_a_folder_a_pack_and_memory() {
    let names = [
        "l[1]/a.txt",
        "l[1]/b[2].txt",
        "l[1]/.c.txt",
        "l[1]/x/d.txt",
        "l[1]/x/y/e.txt",
        "f.txt",
        "l[1]/[x]/g.dat",
    ];
    let cases = [
        ("*.txt", "l[1]/a.txt l[1]/b[2].txt"),
        ("**/[d-e].txt", "l[1]/x/d.txt l[1]/x/y/e.txt"),
        ("*/?.txt", "l[1]/x/d.txt"),
        ("x/**", "l[1]/x/d.txt l[1]/x/y/e.txt"),
        ("b[2].txt", "l[1]/b[2].txt"),
        ("../*.txt", "f.txt"),
        ("[w-x]/*.txt", "l[1]/x/d.txt"),
        ("[x]/*.dat", "l[1]/[x]/g.dat"),
    ];
    for (glob, expected) in cases {
        let manifest = format!("assets = ['{glob}']");
        let contents: Vec<_> =
            names.map(|name| (name, "")).into_iter().chain([("l[1]/m.toml", &*manifest)]).collect();
        let (folder, memory) = (folder_of(&contents), Rig::new(0, &contents).files);
        let pack = Pack::from_bytes(crate::packs::zip(&contents, Default::default())).unwrap();
        for source in [AnySource::from(folder.path()), pack.into(), memory.into()] {
            let level = Loader::new(source).load::<Manifest>("l[1]/m.toml").wait().unwrap();
            assert_eq!(paths::<Bytes>(&level), expected, "{glob}");
        }
    }
}

#[test]
fn a_failed_member_has_a_placeholder_unless_it_is_required() {
    let files = files().with("cave/level.toml", "assets = [\n'cave.glb',\n'tiles/rok.png']");
    let loader = Loader::new(files.clone());
    let batch = loader.batch(Priority::Normal);
    let level = batch.load::<Manifest>("cave/level.toml").wait().unwrap();
    assert!(level.get::<Image>("tiles/rok.png").unwrap().is_placeholder());
    assert_eq!(
        (batch.progress().total, &batch.failures()[0].asked_by()[0][..]),
        (3, "cave/level.toml:3")
    );

    for text in ["assets = [{ path = 'gone.png', required = true }]", "assets = ['gone.dat']"] {
        let error = load(&files, text).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Dependency);
        assert!(error.to_string().contains("cave/level.toml:1 needs cave/gone."), "{error}");
    }
    drop((batch, level));
    loader.settle();
    assert_eq!(loader.stats(), Stats::default());
}

#[test]
fn a_file_that_is_included_twice_counts_once() {
    let files = files().with("cave/a.toml", "include = ['../shared/common.toml']");
    let level = load(&files, "include = ['*.toml', '../shared/common.toml']").unwrap();
    assert_eq!(paths::<Sound>(&level), "shared/drip.wav");
}

#[test]
fn a_wrong_get_says_what_is_there() {
    let level = load(&files(), LEVEL).unwrap();
    let error = level.get::<Image>("tiles/rok.png").unwrap_err().to_string();
    assert!(error.ends_with("does not list cave/tiles/rok.png; did you mean cave/tiles/rock.png?"));
    let error = level.get::<Sound>("drip.wav").unwrap_err().to_string();
    assert!(error.contains("it has shared/drip.wav"), "{error}");
    let error = level.get::<Sound>("cave.glb").unwrap_err().to_string();
    assert!(error.contains("::Mesh") && error.contains("::Sound"), "{error}");
}

#[test]
fn a_game_adds_its_own_types() {
    let text = "assets = ['a.Sign.txt', 'b.txt', 'c.png', { path = 'd.txt', type = 'bytes' }]";
    let files =
        [("m.toml", text), ("a.Sign.txt", "b.txt"), ("b.txt", "b"), ("c.png", ""), ("d.txt", "")];
    let builder =
        Loader::builder(Rig::new(0, &files).files).manifest_type::<List>(MemberType::Texture);
    let loader =
        builder.manifest_extension::<Sign>("sign.txt").manifest_extension::<Label>(".txt").build();
    let level = loader.load::<Manifest>("m.toml").wait().unwrap();
    assert_eq!(
        [
            paths::<Sign>(&level),
            paths::<Label>(&level),
            paths::<List>(&level),
            paths::<Bytes>(&level)
        ],
        ["a.Sign.txt", "b.txt", "c.png", "d.txt"]
    );
}

#[test]
fn a_new_file_during_the_first_load_costs_no_member_and_a_later_one_no_batch() {
    in_both_modes(&[("m.toml", "assets = ['*.txt']"), ("a.txt", ""), ("b.txt", "")], |rig| {
        let add = |path: &str| {
            rig.files.insert(path, "");
            rig.loader.reload([path]);
            rig.loader.settle();
        };
        rig.disk.close("b.txt");
        let batch = rig.loader.batch(Priority::Normal);
        let level = batch.load::<Manifest>("m.toml");
        rig.loader.settle();
        [".a.txt.swp", "c.txt", "d.txt"].into_iter().for_each(add);
        rig.disk.open("b.txt");
        assert_eq!(level.wait().unwrap().all::<Bytes>().len(), 4);
        assert_eq!(["m.toml", "a.txt", "b.txt"].map(|path| rig.disk.reads_of(path)), [3, 1, 1]);

        rig.disk.close("e.txt");
        add("e.txt");
        assert!(batch.progress().is_done() && rig.loader.stats().reloading == 1);
        add("f.txt");
    });
}

#[test]
fn a_reloaded_manifest_follows_its_includes_and_globs() {
    let files = files().with("cave/level.toml", LEVEL);
    let loader = Loader::new(files.clone());
    let level = loader.load::<Manifest>("cave/level.toml").wait().unwrap();
    for (path, bytes, expected) in [
        ("cave/tiles/moss.png", png(1, 1, [0; 4]), 3),
        ("shared/common.toml", b"assets = ['../cave/tiles/old/urn.png']".into(), 4),
        ("cave/level.toml", b"assets = [".into(), 4),
    ] {
        files.insert(path, bytes);
        loader.reload([path]);
        loader.settle();
        assert_eq!(level.all::<Image>().len(), expected, "{path}");
    }
    assert_eq!(level.generation(), 2);
}

/// `greenroom pack` made this of the files above. It must open in every release, so never remake it.
#[test]
fn the_first_format_of_packs_and_manifests_opens() {
    let pack = Pack::from_bytes(include_bytes!("../fixtures/first-format.zip")).unwrap();
    assert_is_level(&Loader::new(pack).load::<Manifest>("cave/level.toml").wait().unwrap());
}
