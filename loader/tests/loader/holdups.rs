//! Work that nobody waits for never holds up work that somebody does.

use std::hash::{Hash, Hasher};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use greenroom_loader::*;

use crate::samples::TONES;
use crate::support::*;

/// Blocks in `compute` until the latch opens.
struct Blocker;

impl Load for Blocker {
    type Options = ();
    const HAS_FILE: bool = false;

    async fn load(cx: &LoadContext, _: &()) -> Result<Self, BoxError> {
        let latch = cx.service::<Latch>()?;
        cx.compute(|_| latch.pass()).await;
        Ok(Self)
    }
}

/// A loader whose two workers are inside jobs of this priority.
fn blocked_at(priority: Priority) -> (Loader, Batch, Latch) {
    let (latch, files) = (Latch::default(), Memory::new().with("a", "A").with("b", "B"));
    let loader = Loader::builder(files).threads(2).service(latch.clone()).build();
    let blockers = loader.batch(priority);
    ["one", "two"].iter().for_each(|path| drop(blockers.load::<Blocker>(path)));
    latch.wait_for(2);
    (loader, blockers, latch)
}

fn load_level(loader: &Loader, priority: Priority) {
    let level = loader.batch(priority);
    for handle in ["a", "b"].map(|path| level.load::<Bytes>(path)) {
        handle.wait().unwrap();
    }
}

#[test]
fn jobs_that_block_hold_up_nothing_more_urgent() {
    use Priority::*;
    for (blocked, wanted) in [(Idle, Background), (Idle, High), (Normal, High), (High, Urgent)] {
        without_hanging(move || {
            let (loader, blockers, latch) = blocked_at(blocked);
            load_level(&loader, wanted);
            assert_eq!(blockers.progress().finished, 0);
            latch.open();
        });
    }
}

#[test]
fn hung_jobs_that_were_given_up_or_cancelled_do_not_hold_up_the_next_load() {
    for is_cancelled in [false, true] {
        without_hanging(move || {
            let (loader, blockers, latch) = blocked_at(Priority::High);
            assert_eq!(blockers.give_up().len(), 2);
            let _kept = Some(blockers).filter(|_| !is_cancelled);
            load_level(&loader, Priority::High);
            latch.open();
        });
    }
}

/// Blocks in `compute`, like `Blocker`, where its path is "hung".
struct MostlyQuick;

impl Load for MostlyQuick {
    type Options = ();
    const HAS_FILE: bool = false;

    async fn load(cx: &LoadContext, _: &()) -> Result<Self, BoxError> {
        if cx.path().as_str() == "hung" {
            Blocker::load(cx, &()).await?;
        }
        Ok(Self)
    }
}

#[test]
fn a_hung_job_among_many_quick_ones_holds_up_none_of_them() {
    for place in [100, 105, 111] {
        without_hanging(move || {
            let latch = Latch::default();
            let loader = Loader::builder(Memory::new()).threads(2).service(latch.clone()).build();
            let batch = loader.batch(Priority::Parked);
            let name = |n: usize| if n == place { "hung".into() } else { n.to_string() };
            let mut handles = Vec::from_iter((0..300).map(|n| batch.load::<MostlyQuick>(name(n))));
            batch.set_priority(Priority::Normal);
            let hung = handles.remove(place);
            handles.iter().for_each(|handle| drop(handle.wait().unwrap()));
            latch.open();
            hung.wait().unwrap();
        });
    }
}

/// Keeps its worker busy until the flag is set. One that slept would be replaced.
struct Spinner;

impl Load for Spinner {
    type Options = ();
    const HAS_FILE: bool = false;

    async fn load(cx: &LoadContext, _: &()) -> Result<Self, BoxError> {
        let is_over = cx.service::<Arc<AtomicBool>>()?;
        let spin = |_: &_| {
            while !is_over.load(SeqCst) {
                std::hint::spin_loop();
            }
        };
        cx.compute(spin).await;
        Ok(Self)
    }
}

#[test]
fn a_large_level_that_is_mostly_resident_does_not_wait_for_less_urgent_jobs() {
    without_hanging(|| {
        let (files, is_over) = (Memory::new(), Arc::<AtomicBool>::default());
        (0..=2000).for_each(|index| files.insert(index.to_string(), "."));
        let loader = Loader::builder(files).threads(1).service(is_over.clone()).build();
        let [resident, level] = [Priority::Normal, Priority::Parked].map(|it| loader.batch(it));
        (0..2000).for_each(|index| drop(resident.load::<Bytes>(index.to_string())));
        resident.wait();
        let spinner = loader.load::<Spinner>("spinner");
        while stage(&spinner) != Some(Stage::Decoding) {
            std::thread::yield_now();
        }
        (0..=2000).for_each(|index| drop(level.load::<Bytes>(index.to_string())));
        level.set_priority(Priority::High);
        level.wait();
        assert_eq!(stage(&spinner), Some(Stage::Decoding));
        is_over.store(true, SeqCst);
    });
}

/// Reads its file, and then wants as much memory again.
struct Inflated(u64);

impl Load for Inflated {
    type Options = ();

    async fn load(cx: &LoadContext, _: &()) -> Result<Self, BoxError> {
        let length = cx.read().await?.len() as u64;
        cx.reserve(length).await;
        Ok(Self(cx.compute(|_| length).await))
    }

    fn size(&self) -> u64 {
        self.0
    }
}

#[test]
fn a_preload_that_waits_for_the_budget_leaves_a_load_all_of_its_reads() {
    in_both_modes(&[], |rig| {
        rig.loader.set_memory_budget(Some(1 << 20));
        rig.files.insert("large", vec![0; 70 << 20]);
        let preload = rig.loader.batch(Priority::Background);
        preload.load::<Inflated>("large");
        rig.loader.settle();
        assert!(preload.progress().over_budget);

        let level = rig.loader.batch(Priority::High);
        for path in (0..12).map(|n| n.to_string()) {
            rig.files.insert(&path, vec![0; 200_000]);
            rig.disk.close(&path);
            level.load::<Bytes>(path);
        }
        rig.loader.settle();
        assert_eq!(rig.disk.reads().len(), 1 + 12);
    });
}

/// Like `List`, but it gives each dependency a priority of its own.
#[derive(Debug)]
struct Reprioritising;

impl Load for Reprioritising {
    type Options = ();

    async fn load(cx: &LoadContext, _: &()) -> Result<Self, BoxError> {
        let file = cx.read().await?;
        for (name, priority) in file.text().split_whitespace().zip([Priority::Parked; 9]) {
            cx.reserve(1000).await;
            let mut handle = cx.load::<Self>(name);
            handle.set_priority(priority);
            handle.await?;
        }
        Ok(Self)
    }
}

#[test]
fn a_dependency_with_a_priority_of_its_own_is_still_a_dependency() {
    in_both_modes(&[("a", "b"), ("b", "a"), ("top", "leaf"), ("leaf", "")], |rig| {
        let cycle = rig.loader.load::<Reprioritising>("a");
        rig.disk.close("leaf");
        let top = rig.loader.load::<Reprioritising>("top");
        rig.loader.settle();
        assert_eq!(failure(&cycle).kind(), ErrorKind::Cycle);
        assert_eq!(stage(&top), Some(Stage::Dependencies));
        assert_eq!(rig.loader.stats().bytes_reserved, 0);
        rig.disk.open("leaf");
        rig.loader.settle();
        ready(&top);
    });
}

#[test]
fn joined_sounds_keep_to_the_budget() {
    let rig = Rig::new(0, &[]);
    rig.files.insert("joined.ogg", TONES[0].1.repeat(40));
    let whole = Load::size(&*rig.loader.load::<Sound>("joined.ogg").wait().unwrap());
    rig.loader.settle();
    rig.loader.set_memory_budget(Some(whole / 2));
    let preload = rig.loader.batch(Priority::Background);
    let sound = preload.load::<Sound>("joined.ogg");
    rig.loader.settle();
    let stats = rig.loader.stats();
    assert!(stats.bytes_resident + stats.bytes_reserved <= whole / 2, "{stats:?}");
    assert!(preload.progress().over_budget);
    rig.loader.set_memory_budget(Some(2 * whole));
    assert_eq!(Load::size(&*sound.wait().unwrap()), whole);
}

/// Options that all hash alike, and whose comparison blocks where one has a latch.
#[derive(Default)]
struct SlowOptions(Option<Latch>);

impl PartialEq for SlowOptions {
    fn eq(&self, other: &Self) -> bool {
        self.0.iter().chain(&other.0).for_each(Latch::pass);
        self.0.is_some() == other.0.is_some()
    }
}

impl Eq for SlowOptions {}

impl Hash for SlowOptions {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

struct Optioned;

impl Load for Optioned {
    type Options = SlowOptions;
    const HAS_FILE: bool = false;

    async fn load(_: &LoadContext, _: &SlowOptions) -> Result<Self, BoxError> {
        Ok(Self)
    }
}

#[test]
fn comparing_options_holds_up_no_other_thread() {
    without_hanging(|| {
        let (loader, latch) = (Loader::new(Memory::new().with("a", "A")), Latch::default());
        let first = loader.load::<Optioned>("x").wait().unwrap();
        std::thread::scope(|scope| {
            let options = SlowOptions(Some(latch.clone()));
            let second = scope.spawn(|| loader.load_with::<Optioned>("x", options));
            latch.wait_for(1);
            loader.load::<Bytes>("a").wait().unwrap();
            latch.open();
            assert!(second.join().unwrap().wait().unwrap() != first);
        });
    });
}
