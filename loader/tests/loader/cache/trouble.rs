//! Whatever happens to the cache, the load gives the right data. The command's tests have the full
//! disk and the killed process.

use std::fs;

use super::*;

#[test]
fn a_segment_that_is_damaged_or_cut_anywhere_is_replaced() {
    let shelf = Shelf::new().with("a.png", png(2, 2, [1, 2, 3, 4]));
    let truth = shelf.visit::<Image>("a.png").asset;
    let path = shelf.files_ending("segment").remove(0);
    let whole = fs::read(&path).unwrap();
    for at in 0..whole.len() {
        let mut flipped = whole.clone();
        flipped[at] ^= 1 << (at % 8);
        let zeroed = [&whole[..at], &vec![0; whole.len() - at]].concat();
        for damaged in [&flipped, &whole[..at], &zeroed].into_iter().filter(|it| *it != whole) {
            shelf.files_ending("segment").iter().for_each(|path| fs::remove_file(path).unwrap());
            fs::write(&path, damaged).unwrap();
            for expected_hits in [0, 1] {
                let Visit { asset, hits, .. } = shelf.visit::<Image>("a.png");
                assert_eq!((&*asset, hits), (&*truth, expected_hits), "at byte {at}");
            }
        }
    }
}

#[test]
fn a_damaged_record_of_costs_is_passed_over() {
    let shelf = Shelf::new().with("a.png", picture(1));
    shelf.visit::<Image>("a.png");
    fs::write(shelf.own_folder().join("pace"), [0xFF; 56]).unwrap();
    assert_eq!(shelf.visit::<Image>("a.png").hits, 1);
}

#[test]
fn a_half_written_file_is_cleared_away_unless_its_writer_lives() {
    let shelf = Shelf::new().with("a.png", picture(1));
    fs::create_dir(shelf.own_folder()).unwrap();
    let [abandoned, in_use] =
        ["a", "b"].map(|it| shelf.own_folder().join(format!("{it}.unfinished")));
    [&abandoned, &in_use].iter().for_each(|path| fs::write(path, "half").unwrap());
    let writer = fs::File::open(&in_use).unwrap();
    writer.lock().unwrap();
    shelf.visit::<Image>("a.png");
    assert_eq!(shelf.files_ending("unfinished"), [in_use]);
}

#[test]
fn a_folder_that_cannot_be_written_costs_only_the_cache() {
    let shelf = Shelf::new().with("a.png", picture(1)).with("b.png", picture(2));
    // Permissions wouldn't stop the superuser.
    fs::write(shelf.own_folder(), "a file is in the way").unwrap();
    let loader = shelf.builder(shelf.files.clone()).build();
    for (path, shade) in [("a.png", 1), ("b.png", 2)] {
        assert_eq!(loader.load::<Image>(path).wait().unwrap().pixels()[0], shade);
        assert!(loader.flush_cache().is_err());
    }
    loader.settle();
    assert_eq!(loader.stats(), Stats::default());
}

#[test]
fn deleting_the_folder_under_a_running_game_does_no_harm() {
    let shelf = Shelf::new().with("a.png", picture(1)).with("b.png", picture(2));
    ["a.png", "b.png"].iter().for_each(|path| drop(shelf.visit::<Image>(path)));
    let loader = shelf.builder(shelf.files.clone()).threads(0).build();
    let (a, hits_before) = load_counting_hits::<Image>(&loader, "a.png", ImageOptions::new());
    fs::remove_dir_all(shelf.own_folder()).unwrap();
    let (b, hits_after) = load_counting_hits::<Image>(&loader, "b.png", ImageOptions::new());
    assert_eq!((hits_before, hits_after, a.pixels()[0], b.pixels()[0]), (1, 0, 1, 2));
    loader.flush_cache().unwrap();
    assert_eq!(shelf.visit::<Image>("b.png").hits, 1);
}

#[test]
fn two_games_with_the_same_paths_share_a_folder_that_is_too_small() {
    let shelf = Shelf { max_bytes: 40_000, ..Shelf::new() };
    let play = |game: u8| {
        let (files, mut rng) = (Memory::new(), fastrand::Rng::with_seed(game.into()));
        (0..8).for_each(|n| files.insert(format!("{n}.png"), picture(100 * game + n)));
        for _ in 0..60 {
            let (loader, n) = (shelf.builder(files.clone()).build(), rng.u8(0..8));
            let image = loader.load::<Image>(format!("{n}.png")).wait().unwrap();
            loader.flush_cache().unwrap();
            assert_eq!(image.pixels(), [100 * game + n, 0, 0, 255].repeat(32 * 32));
        }
    };
    std::thread::scope(|scope| [0, 1].map(|game| drop(scope.spawn(move || play(game)))));
    assert!((1..=shelf.max_bytes).contains(&shelf.bytes_used()));
}
