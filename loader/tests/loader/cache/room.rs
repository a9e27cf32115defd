//! The size cap.

use super::*;

/// Holds three of `picture`, and not four.
fn small_shelf() -> Shelf {
    let shelf = Shelf { max_bytes: 15_000, ..Shelf::new() };
    (0..8).fold(shelf, |shelf, n| shelf.with(&format!("{n}.png"), picture(n)))
}

#[test]
fn what_was_used_longest_ago_makes_room() {
    let shelf = small_shelf();
    let hits = |n: u8| {
        let hits = shelf.visit::<Image>(&format!("{n}.png")).hits;
        assert!(shelf.bytes_used() <= shelf.max_bytes);
        hits
    };
    assert_eq!([0, 1, 2, 0, 3].map(hits), [0, 0, 0, 1, 0]);
    assert_eq!([0, 2, 3, 1].map(hits), [1, 1, 1, 0]);
}

#[test]
fn a_level_that_is_larger_than_the_cache_keeps_a_part() {
    let shelf = small_shelf();
    let loader = shelf.builder(shelf.files.clone()).threads(0).build();
    let _level: Vec<_> = (0..8).map(|n| loader.load::<Image>(format!("{n}.png"))).collect();
    loader.settle();
    loader.flush_cache().unwrap();
    assert_eq!(shelf.files_ending("segment").len(), 3);
}

#[test]
fn an_entry_that_could_never_fit_evicts_nothing() {
    let shelf = small_shelf().with("large.png", png(128, 128, [1; 4]));
    let hits = ["0.png", "large.png", "large.png", "0.png"].map(|p| shelf.visit::<Image>(p).hits);
    assert_eq!(hits, [0, 0, 0, 1]);
}

#[test]
fn a_lower_cap_is_applied_to_what_is_there() {
    let mut shelf = small_shelf();
    ["0.png", "1.png", "2.png"].iter().for_each(|path| drop(shelf.visit::<Image>(path)));
    shelf.max_bytes = 5_000;
    assert_eq!(shelf.visit::<Image>("0.png").hits, 1);
    assert_eq!((shelf.files_ending("segment").len(), shelf.visit::<Image>("0.png").hits), (1, 1));
}
