use std::time::Duration;

use greenroom_loader::*;

use crate::support::*;

#[test]
fn the_bar_is_weighted_by_expected_time_and_ends_on_one() {
    let rig = Rig::new(0, &[("small", "s")]);
    rig.files.insert("large", vec![b'l'; 5_000_000]);
    rig.files.insert("larger", vec![b'l'; 15_000_000]);
    rig.disk.close("large");
    rig.disk.close("larger");
    let batch = rig.loader.batch(Priority::Normal);
    for path in ["small", "large", "larger"] {
        batch.load::<Label>(path);
    }
    rig.loader.settle();
    assert!(batch.progress().fraction < 0.01);
    rig.disk.open("large");
    rig.loader.settle();
    assert!((0.22..0.27).contains(&batch.progress().fraction));
    rig.disk.open("larger");
    rig.loader.settle();
    let end = batch.progress();
    assert_eq!((end.fraction, end.finished, end.bytes_read), (1.0, 3, 20_000_001));
}

#[test]
fn work_found_later_slows_the_bar_and_never_turns_it_back() {
    let rig = Rig::new(0, &[("list", "x y")]);
    for path in ["early", "x", "y"] {
        rig.files.insert(path, vec![b' '; 2_000_000]);
        rig.disk.close(path);
    }
    rig.disk.close("list");
    let batch = rig.loader.batch(Priority::Normal);
    batch.load::<List>("early");
    batch.load::<List>("list");
    let open = |path| {
        rig.disk.open(path);
        rig.loader.settle();
        batch.progress()
    };
    let steps = ["early", "list", "x", "y"].map(open);
    assert_eq!(steps.each_ref().map(|step| step.total), [2, 4, 4, 4]);
    let [early, found, half, end] = steps.map(|step| step.fraction);
    assert!(found >= early, "finding work turned the bar back from {early} to {found}");
    assert!(half > found && half - found < early, "an equal file should move it less: {half}");
    assert_eq!(end, 1.0);
}

#[test]
fn on_a_slow_disk_the_bar_follows_the_time_inside_one_file() {
    let clock = testing::SteppedClock::new();
    let files = Memory::new().with("a", vec![b'a'; 4_000_000]);
    let slow = Throttled::new(files, Throttle::new(Some(1.0)));
    let loader = Loader::builder(slow).threads(0).clock(clock.clone()).build();
    let batch = loader.batch(Priority::Normal);
    batch.load::<Label>("a");
    loader.settle();
    for frame in 1..400 {
        clock.advance(Duration::from_millis(10));
        loader.settle();
        let (progress, time_gone) = (batch.progress(), frame as f32 / 400.0);
        assert!((progress.fraction - time_gone).abs() < 0.03, "{frame}: {progress:?}");
        if frame == 100 {
            assert!((progress.time_left.unwrap().as_secs_f32() - 3.0).abs() < 0.15);
        }
    }
    clock.advance(Duration::from_millis(10));
    loader.settle();
    assert!(batch.progress().is_done());
}

#[test]
fn only_a_batchs_own_assets_advance_it() {
    let rig = Rig::new(0, &[("own", "12345"), ("other", "")]);
    rig.disk.close("own");
    let batch = rig.loader.batch(Priority::Normal);
    batch.load::<Bytes>("own");
    rig.loader.settle();
    let before = batch.progress().advances;
    rig.loader.load::<Bytes>("other").wait().unwrap();
    assert_eq!(batch.progress().advances, before);
    rig.disk.trickle("own", 2);
    rig.loader.settle();
    assert!(batch.progress().advances > before);
    assert_eq!(batch.progress().bytes_read, 2);
    assert_eq!(batch.pending()[0].stage, Stage::Reading);
}

#[test]
fn failures_count_as_finished_and_an_empty_batch_reads_zero() {
    let rig = Rig::new(0, &[]);
    let batch = rig.loader.batch(Priority::Normal);
    assert_eq!((batch.progress().fraction, batch.progress().is_done()), (0.0, true));
    batch.load::<Bytes>("gone");
    batch.wait();
    let end = batch.progress();
    assert_eq!((end.fraction, end.finished, end.failed), (1.0, 1, 1));
}

#[test]
fn a_batch_that_was_done_unseen_while_it_was_listed_does_not_show_a_full_bar() {
    let rig = Rig::new(0, &[("first", "1"), ("second", "2")]);
    let batch = rig.loader.batch(Priority::Normal);
    batch.load::<Bytes>("first").wait().unwrap();
    batch.load::<Bytes>("second");
    assert!(batch.progress().fraction < 0.6, "{:?}", batch.progress());
}

/// Says that it costs 100 ms, and moves the clock on by as many as its extension says.
struct Misjudged;

impl Load for Misjudged {
    type Options = ();
    const HAS_FILE: bool = false;

    async fn load(cx: &LoadContext, _: &()) -> Result<Self, BoxError> {
        let (_, millis) = cx.path().as_str().split_once('.').unwrap();
        let (clock, millis) = (cx.service::<testing::SteppedClock>()?, millis.parse()?);
        cx.compute(|_| clock.advance(Duration::from_millis(millis))).await;
        Ok(Self)
    }

    fn cost(_: &FileInfo, _: &()) -> Cost {
        Cost::decode(Duration::from_millis(100))
    }
}

/// The bar's largest gap from the time, over 20 quick assets and then 20 slow ones.
fn gap_over_misjudged_level(builder: LoaderBuilder) -> f32 {
    let clock = testing::SteppedClock::new();
    let loader = builder.threads(0).clock(clock.clone()).service(clock).build();
    let batch = loader.batch(Priority::Normal);
    let all_millis = [[10_u16; 20], [190; 20]].concat();
    for (index, millis) in all_millis.iter().enumerate() {
        batch.load::<Misjudged>(format!("{index}.{millis}"));
    }
    let mut gap = 0_f32;
    while !batch.progress().is_done() {
        loader.pump(BUDGET);
        let Progress { finished, fraction, .. } = batch.progress();
        let time_gone = f32::from(all_millis[..finished].iter().sum::<u16>()) / 4000.0;
        gap = gap.max((fraction - time_gone).abs());
    }
    // What was learned is saved along with the entries.
    loader.load::<Image>("a.png").wait().unwrap();
    loader.flush_cache().unwrap();
    gap
}

#[test]
fn with_a_cache_the_bar_knows_what_an_earlier_run_learned() {
    let folder = tempfile::TempDir::new().unwrap();
    let files = Memory::new().with("a.png", png(1, 1, [0; 4]));
    let builder = || Loader::builder(files.clone()).cache(Cache::in_folder(folder.path()));
    let [first, second] = [(); 2].map(|()| gap_over_misjudged_level(builder()));
    assert!(first > 0.3 && second < 0.03, "{first} and then {second}");
}

#[test]
fn the_bar_learns_real_costs_from_the_assets_that_have_finished() {
    let rig = Rig::new(0, &[]);
    ["a.10", "a.190"].iter().for_each(|path| drop(rig.loader.load::<Misjudged>(path).wait()));
    let batch = rig.loader.batch(Priority::Normal);
    ["b.10", "b.190"].iter().for_each(|path| drop(batch.load::<Misjudged>(path)));
    while batch.progress().finished == 0 {
        rig.loader.pump(BUDGET);
    }
    assert!((0.04..0.09).contains(&batch.progress().fraction), "{:?}", batch.progress());
}

#[test]
fn a_large_load_tries_every_class_early_so_its_bar_is_true_from_the_start() {
    let rig = Rig::new(0, &[]);
    let batch = rig.loader.batch(Priority::Normal);
    for (index, millis) in [[10; 100], [190; 100]].concat().iter().enumerate() {
        batch.load::<Misjudged>(format!("{index}.{millis}"));
    }
    let mut gap = 0_f32;
    while !batch.progress().is_done() {
        rig.loader.pump(BUDGET);
        gap = gap.max((batch.progress().fraction - rig.clock.now().as_secs_f32() / 20.0).abs());
    }
    assert!(gap < 0.03, "{gap}");
}

#[test]
fn the_first_small_load_starts_with_its_cheapest_file_and_later_ones_with_their_costliest() {
    let rig = Rig::new(0, &[]);
    for (load, first_size) in [("first", 1), ("second", 20)] {
        let (batch, earlier) = (rig.loader.batch(Priority::Normal), rig.disk.reads().len());
        for size in [5, 20, 1].into_iter().chain(6..20) {
            rig.files.insert(format!("{load}/{size}"), ".".repeat(1000 * size));
            batch.load::<Label>(format!("{load}/{size}"));
        }
        batch.wait();
        assert_eq!(rig.disk.reads()[earlier], format!("{load}/{first_size}"));
    }
}

#[test]
fn a_large_load_ends_with_its_small_files_in_the_order_of_its_list() {
    let rig = Rig::new(0, &[]);
    let batch = rig.loader.batch(Priority::Normal);
    let paths = Vec::from_iter((0..2000).map(|index| index.to_string()));
    for (index, path) in paths.iter().enumerate() {
        rig.files.insert(path, ".".repeat(1000 + index * 37 % 1000));
        batch.load::<Label>(path);
    }
    batch.wait();
    assert_eq!(rig.disk.reads()[1900..], paths[1900..]);
}
