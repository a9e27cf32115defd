//! Names as macOS and older zip tools store them.

use greenroom_loader::*;

use crate::packs::zip;
use crate::support::*;

/// One path, composed and decomposed.
const SPELLINGS: [&str; 2] = ["\u{e9}t\u{e9}/caf\u{e9}.txt", "e\u{301}te\u{301}/cafe\u{301}.txt"];

fn in_every_source(files: &[(&str, &str)], test: impl Fn(Loader)) {
    let folder = folder_of(files);
    test(Loader::new(Folder::new(folder.path()).check_case(false)));
    test(Loader::new(Folder::new(folder.path()).check_case(true)));
    test(Loader::new(Pack::from_bytes(zip(files, Default::default())).unwrap()));
    test(Rig::new(0, files).loader);
}

#[test]
fn either_composition_finds_a_file_by_name_and_by_glob() {
    for (stored, typed) in SPELLINGS.into_iter().flat_map(|a| SPELLINGS.map(|b| (a, b))) {
        let globs = [typed.replace("txt", "*"), "?t?/caf?.txt".into()];
        let manifests = globs.map(|glob| format!("assets = ['{glob}']"));
        let files = [(stored, "x"), ("0.toml", &manifests[0]), ("1.toml", &manifests[1])];
        in_every_source(&files, |loader| {
            let file = loader.load::<Bytes>(typed).wait().unwrap();
            assert_eq!((&file[..], file.path().as_str()), (&b"x"[..], typed));
            for manifest in ["0.toml", "1.toml"] {
                let manifest = loader.load::<Manifest>(manifest).wait().unwrap();
                assert_eq!(manifest.get::<Bytes>(typed).unwrap(), file);
            }
        });
    }
}

#[test]
fn letter_case_still_matters_and_is_suggested() {
    let files = [(SPELLINGS[1], "x")];
    let folder = folder_of(&files);
    let pack = Pack::from_bytes(zip(&files, Default::default())).unwrap();
    for loader in [Loader::new(Folder::new(folder.path()).check_case(true)), Loader::new(pack)] {
        let error = loader.load::<Bytes>(SPELLINGS[0].to_uppercase()).wait().unwrap_err();
        assert!(error.to_string().contains(&format!("did you mean {}", SPELLINGS[1])), "{error}");
    }
}

#[test]
fn a_save_under_either_composition_reloads() {
    for [typed, saved] in [SPELLINGS, [SPELLINGS[1], SPELLINGS[0]]] {
        let rig = Rig::new(0, &[(saved, "old")]);
        let label = rig.loader.load::<Label>(typed).wait().unwrap();
        rig.files.insert(saved, "new");
        rig.loader.reload([saved]);
        rig.loader.settle();
        rig.loader.pump(BUDGET);
        assert_eq!(*label.0.get(), "new");
    }
}

#[test]
fn a_file_is_found_after_its_name_is_recomposed() {
    let [typed, first, second] = ["\u{e9}\u{e9}", "e\u{301}e\u{301}", "e\u{301}\u{e9}"];
    let folder = folder_of(&[(first, "x")]);
    let source = Folder::new(folder.path());
    let read = || Loader::new(source.clone()).load::<Bytes>(typed).wait().unwrap().len();
    assert_eq!(read(), 1);
    std::fs::rename(folder.path().join(first), folder.path().join(second)).unwrap();
    assert_eq!(read(), 1);
}

#[test]
fn a_zip_name_in_an_unknown_code_page_gets_a_hint() {
    let mut archive = zip(&[("####.txt", "x")], Default::default());
    // "地図" in Shift JIS.
    while let Some(at) = archive.windows(4).position(|name| name == b"####") {
        archive[at..at + 4].copy_from_slice(b"\x92\x6E\x90\x7D");
    }
    let loader = Loader::new(Pack::from_bytes(archive).unwrap());
    let error = |path| loader.load::<Bytes>(path).wait().unwrap_err().to_string();
    assert!(error("地図.txt").contains("unknown code page"), "{}", error("地図.txt"));
    assert!(!error("map.txt").contains("code page"));
}
