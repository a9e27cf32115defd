use std::sync::mpsc;
use std::time::Duration;
use std::{fs, io};

use greenroom_loader::testing::SteppedClock;
use greenroom_loader::*;
use parking_lot::Mutex;

use crate::support::*;

#[test]
fn every_source_gives_the_same_answers() {
    let folder = tempfile::tempdir().unwrap();
    let large: Vec<u8> = (0..700_000_u32).map(|n| (n % 251) as u8).collect();
    fs::create_dir(folder.path().join("sub dir")).unwrap();
    fs::write(folder.path().join("sub dir/größe.bin"), &large).unwrap();
    fs::write(folder.path().join("empty"), "").unwrap();
    let memory = Memory::new().with("sub dir/größe.bin", large.clone()).with("empty", "");
    let throttled = Throttled::new(folder.path(), Throttle::new(Some(1e6)));

    for source in [AnySource::from(folder.path()), memory.into(), throttled.into()] {
        let loader = Loader::new(source);
        assert_eq!(loader.load::<Bytes>(r"sub dir\größe.bin").wait().unwrap()[..], large);
        assert!(loader.load::<Bytes>("empty").wait().unwrap().is_empty());
        assert_eq!(loader.load::<Bytes>("gone").wait().unwrap_err().kind(), ErrorKind::NotFound);
        assert!(loader.load::<Bytes>("sub dir").wait().is_err());
    }
}

#[test]
fn a_missing_file_says_where_it_was_looked_for() {
    let folder = tempfile::tempdir().unwrap();
    let error = Loader::new(folder.path()).load::<Bytes>("gone").wait().unwrap_err();
    assert!(error.to_string().contains(folder.path().to_str().unwrap()), "{error}");
}

#[test]
fn throttled_reads_share_one_speed_that_can_change() {
    let (clock, throttle) = (SteppedClock::new(), Throttle::new(Some(2.0)));
    let files = Memory::new().with("a", vec![0; 3_000_000]).with("b", vec![0; 3_000_000]);
    let builder = Loader::builder(Throttled::new(files, throttle.clone()));
    let loader = builder.clock(clock.clone()).build();
    let batch = loader.batch(Priority::Normal);
    batch.load::<Bytes>("a");
    batch.load::<Bytes>("b");
    let run = |frames| {
        for _ in 0..frames {
            loader.settle();
            clock.advance(Duration::from_millis(10));
        }
        loader.settle();
        batch.progress()
    };
    assert_eq!(run(100).bytes_read, 2_000_000);
    throttle.set_speed(None);
    assert!(run(1).is_done());
}

/// Its file "hung" blocks a thread until told to go on.
struct Hanging {
    entered: mpsc::Sender<()>,
    go_on: Mutex<mpsc::Receiver<()>>,
}

impl Source for Hanging {
    async fn stat(&self, _: &AssetPath, _: &ReadContext) -> io::Result<Stat> {
        Ok(Stat::new(0))
    }

    async fn read(&self, path: &AssetPath, cx: &ReadContext) -> io::Result<Bytes> {
        if path.as_str() == "hung" {
            self.entered.send(()).unwrap();
            cx.blocking(|| self.go_on.lock().recv()).unwrap();
        }
        Ok(Bytes::default())
    }
}

#[test]
fn a_blocked_read_does_not_idle_the_only_worker() {
    let ((entered, has_entered), (go_on, waits)) = (mpsc::channel(), mpsc::channel());
    let loader = Loader::builder(Hanging { entered, go_on: waits.into() }).threads(1).build();
    let hung = loader.load::<Bytes>("hung");
    has_entered.recv().unwrap();
    loader.load::<Bytes>("other").wait().unwrap();
    assert_eq!(stage(&hung), Some(Stage::Reading));
    go_on.send(()).unwrap();
    hung.wait().unwrap();
}

#[test]
fn a_name_in_the_wrong_case_fails_with_the_right_spelling() {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("Maps")).unwrap();
    fs::write(folder.path().join("Maps/Höhle.PNG"), "").unwrap();
    let (strict, memory) = (Folder::new(folder.path()).check_case(true), Memory::new());
    for source in
        [AnySource::from(folder.path()), strict.into(), memory.with("Maps/Höhle.PNG", "").into()]
    {
        let loader = Loader::new(source);
        loader.load::<Bytes>("Maps/Höhle.PNG").wait().unwrap();
        let error = loader.load::<Bytes>("maps/HÖHLE.png").wait().unwrap_err();
        assert_eq!(error.kind(), ErrorKind::NotFound);
        assert!(error.to_string().contains("did you mean Maps/Höhle.PNG?"), "{error}");
    }
}

#[test]
fn a_relative_root_is_found_beside_the_executable_or_names_both_places() {
    let beside = std::env::current_exe().unwrap().parent().unwrap().to_owned();
    let folder = tempfile::Builder::new().prefix("assets").tempdir_in(&beside).unwrap();
    fs::write(folder.path().join("a.txt"), "here").unwrap();
    fs::write(folder.path().join("game.zip"), include_bytes!("../fixtures/first-format.zip"))
        .unwrap();
    let name = std::path::Path::new(folder.path().file_name().unwrap());
    assert_eq!(Loader::new(name).load::<Bytes>("a.txt").wait().unwrap().text(), "here");
    assert!(Pack::open(name.join("game.zip")).is_ok());

    let from_folder = Loader::new("nowhere").load::<Bytes>("a.txt").wait().unwrap_err();
    let from_pack = Pack::open("nowhere").map(drop).unwrap_err();
    assert_eq!(
        (from_folder.kind(), from_pack.kind()),
        (ErrorKind::NotFound, io::ErrorKind::NotFound)
    );
    for error in [from_folder.to_string(), from_pack.to_string()] {
        for place in [&std::env::current_dir().unwrap(), &beside] {
            assert!(error.contains(place.join("nowhere").to_str().unwrap()), "{error}");
        }
    }
}

#[test]
fn the_working_directory_comes_before_the_executables_folder() {
    let here = tempfile::Builder::new().prefix(".assets").tempdir_in(".").unwrap();
    let name = here.path().file_name().unwrap();
    let beside = std::env::current_exe().unwrap().with_file_name(name);
    fs::create_dir(&beside).unwrap();
    fs::write(here.path().join("a.txt"), "here").unwrap();
    fs::write(beside.join("a.txt"), "beside").unwrap();
    let found = Loader::new(std::path::Path::new(name)).load::<Bytes>("a.txt").wait();
    fs::remove_dir_all(beside).unwrap();
    assert_eq!(found.unwrap().text(), "here");
}
