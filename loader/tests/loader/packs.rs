//! Zip packs, and sources stacked on one another.

use std::io::{Cursor, Write};

use greenroom_loader::testing::Gated;
use greenroom_loader::*;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use crate::support::*;

pub fn zip(files: &[(&str, &str)], options: SimpleFileOptions) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in files {
        zip.start_file(name, options).unwrap();
        zip.write_all(text.as_bytes()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

fn stored() -> SimpleFileOptions {
    SimpleFileOptions::default().compression_method(CompressionMethod::STORE)
}

fn text(loader: &Loader, path: &str) -> Result<String, String> {
    let file = loader.load::<Bytes>(path).wait();
    file.map(|file| file.text().into()).map_err(|error| error.to_string())
}

/// Changes a field of the only entry, at its `offset` in the central directory's record.
fn with_field(mut archive: Vec<u8>, offset: usize, value: &[u8]) -> Loader {
    let record = archive.windows(4).position(|magic| magic == b"PK\x01\x02").unwrap();
    archive[record + offset..][..value.len()].copy_from_slice(value);
    Loader::new(Pack::from_bytes(archive).unwrap())
}

#[test]
fn every_ordinary_zip_is_read_by_many_threads_at_once() {
    let texts = (0..40).map(|n| (format!("größe/{n}"), n.to_string().repeat(n * n * 200)));
    let texts: Vec<_> = texts.collect();
    let files: Vec<_> = texts.iter().map(|(name, text)| (&name[..], &text[..])).collect();
    let mut streamed = ZipWriter::new_stream(Vec::new());
    streamed.add_directory("größe", stored()).unwrap();
    for (name, text) in &files {
        streamed.start_file(name.replace('/', "\\"), SimpleFileOptions::default()).unwrap();
        streamed.write_all(text.as_bytes()).unwrap();
    }
    let archives = [
        zip(&files, stored()),
        zip(&files, Default::default()),
        zip(&files, stored().large_file(true)),
        [b"a launcher comes first".to_vec(), zip(&files, stored())].concat(),
        streamed.finish().unwrap().into_inner(),
    ];
    for archive in archives {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, archive).unwrap();
        let pack = Pack::open(&file).unwrap();
        assert_eq!(pack.paths().len(), files.len());
        let loader = Loader::builder(pack).threads(4).build();
        let handles: Vec<_> = files.iter().map(|(name, _)| loader.load::<Bytes>(name)).collect();
        for (handle, (name, text)) in handles.iter().zip(&files) {
            assert!(handle.wait().unwrap().text() == *text, "{name}");
        }
    }
}

#[test]
fn more_entries_than_a_plain_zip_can_count_are_all_there() {
    let names: Vec<_> = (0..66_000).map(|n| n.to_string()).collect();
    let files: Vec<_> = names.iter().map(|name| (&name[..], &name[..])).collect();
    let pack = Pack::from_bytes(zip(&files, stored())).unwrap();
    assert_eq!(pack.paths().len(), 66_000);
    assert_eq!(text(&Loader::new(pack), "65999").unwrap(), "65999");
}

#[test]
fn names_obey_the_path_rule() {
    let names = ["../out", "/etc/out", r"C:\out", "a/../../out", "./Maps/x/../in", "top/deep"];
    let pack = Pack::from_bytes(zip(&names.map(|name| (name, name)), stored())).unwrap();
    assert_eq!(Vec::from_iter(pack.paths().iter().map(AssetPath::as_str)), ["Maps/in", "top/deep"]);
    let loader = Loader::new(pack);
    assert!(text(&loader, "maps/IN").unwrap_err().contains("did you mean Maps/in?"));
    assert!(text(&loader, "deep").unwrap_err().contains("though it has top/deep"));
}

#[test]
fn a_bad_entry_says_what_is_wrong() {
    let archive = zip(&[("a", &"0".repeat(100_000))], Default::default());
    let cases: [(usize, &[u8], &str); 6] = [
        (8, &[1, 0], "encrypted"),
        (10, &[14, 0], "is not supported; store or deflate it"),
        (16, &[0; 4], "damaged in the pack"),
        (24, &10_u32.to_le_bytes(), "damaged in the pack"),
        (24, &200_000_u32.to_le_bytes(), "damaged in the pack"),
        (24, &4_000_000_000_u32.to_le_bytes(), "4000000000 bytes in the file is over the limit"),
    ];
    for (offset, value, says) in cases {
        let error = text(&with_field(archive.clone(), offset, value), "a").unwrap_err();
        assert!(error.starts_with("a: ") && error.contains(says), "{error}");
    }
}

#[test]
fn damage_gives_an_error_or_the_right_bytes() {
    let content = "a line of text ".repeat(20);
    let mut random = fastrand::Rng::with_seed(6);
    for options in [stored(), Default::default()] {
        let whole = zip(&[("a", &content), ("b", "b")], options);
        for length in 0..whole.len() {
            let error = Pack::from_bytes(whole[..length].to_vec()).err().unwrap();
            assert!(error.to_string().contains("cut short"), "{error}");
        }
        for _ in 0..500 {
            let mut archive = whole.clone();
            archive[random.usize(..whole.len())] ^= 1 << random.u8(..8);
            let Ok(pack) = Pack::from_bytes(archive) else { continue };
            match Loader::builder(pack).threads(0).build().load::<Bytes>("a").wait() {
                Ok(file) => assert_eq!(file.text(), content),
                Err(error) => assert_ne!(error.kind(), ErrorKind::Panicked, "{error}"),
            }
        }
    }
}

#[test]
fn the_highest_source_that_has_a_file_gives_it() {
    let base = [("a", "base"), ("b", "base"), ("c", "base"), ("m.toml", "assets = ['?']")];
    let base = Pack::from_bytes(zip(&base, stored())).unwrap();
    let patch = folder_of(&[("b", "patch"), ("c", "patch"), ("Map", "")]);
    let top = Gated::new(Memory::new().with("c", "mod").with("d", "mod"));
    let stack =
        Stacked::new(base).overridden_by(patch.path()).overridden_by(patch.path().join("none"));
    let loader = Loader::new(stack.overridden_by(top.clone()));

    top.fail("c");
    assert!(text(&loader, "c").unwrap_err().contains("the disk failed"));
    top.open("c");
    let all = loader.load::<Manifest>("m.toml").wait().unwrap().all::<Bytes>();
    assert_eq!(Vec::from_iter(all.iter().map(|file| file.text())), ["base", "patch", "mod", "mod"]);
    let error = text(&loader, "map").unwrap_err();
    assert!(error.contains("did you mean Map?") && error.contains("in the pack"), "{error}");
}

#[test]
fn a_packs_path_is_not_taken_for_an_empty_folder() {
    let folder = folder_of(&[("patch.zip", "PK")]);
    let stack = Stacked::new(Memory::new().with("a", "base"));
    let loader = Loader::new(stack.overridden_by(folder.path().join("patch.zip")));
    assert!(text(&loader, "a").unwrap_err().contains("open a zip with `Pack::open`"));
}
