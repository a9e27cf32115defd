//! Thousands of assets at once.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Barrier};

use greenroom_loader::*;

use crate::support::*;

const CROWD: usize = 10_000;
const THREADS: usize = 2;

/// Holds the worker inside the first job, until the test has had its say.
struct Turnstile {
    begun: AtomicUsize,
    is_busy: Barrier,
    go_on: Barrier,
}

/// Its place in the order in which jobs began.
struct Counted(usize);

impl Load for Counted {
    type Options = ();
    const HAS_FILE: bool = false;

    async fn load(cx: &LoadContext, _: &()) -> Result<Self, BoxError> {
        let turnstile = cx.service::<Arc<Turnstile>>()?;
        let count = |_: &Job| {
            let place = turnstile.begun.fetch_add(1, SeqCst);
            if place == 0 {
                turnstile.is_busy.wait();
                turnstile.go_on.wait();
            }
            Self(place)
        };
        Ok(cx.compute(count).await)
    }
}

/// A loader whose one worker is inside the first job of a crowd.
fn busy_loader() -> (Loader, Batch, Arc<Turnstile>) {
    let (is_busy, go_on) = (Barrier::new(2), Barrier::new(2));
    let turnstile = Arc::new(Turnstile { begun: 0.into(), is_busy, go_on });
    let loader = Loader::builder(Memory::new()).threads(1).service(turnstile.clone()).build();
    let crowd = list::<Counted>(&loader);
    crowd.set_priority(Priority::Normal);
    turnstile.is_busy.wait();
    (loader, crowd, turnstile)
}

fn list<T: Load>(loader: &Loader) -> Batch {
    let batch = loader.batch(Priority::Parked);
    (0..CROWD).for_each(|index| drop(batch.load::<T>(index.to_string())));
    batch
}

fn rig_with_crowd(threads: usize) -> Rig {
    let rig = Rig::new(threads, &[("other", "")]);
    (0..CROWD).for_each(|index| rig.files.insert(index.to_string(), "."));
    rig
}

#[test]
fn an_urgent_asset_waits_only_for_the_running_job() {
    let (loader, crowd, turnstile) = busy_loader();
    let urgent = loader.batch(Priority::Urgent);
    let asset = urgent.load::<Counted>("urgent");
    turnstile.go_on.wait();
    crowd.wait();
    assert_eq!((ready(&asset).0, turnstile.begun.load(SeqCst)), (1, CROWD + 1));
}

#[test]
fn after_a_cancel_no_further_job_begins() {
    let (loader, crowd, turnstile) = busy_loader();
    drop(crowd);
    turnstile.go_on.wait();
    loader.settle();
    assert_eq!((turnstile.begun.load(SeqCst), loader.stats()), (1, Stats::default()));
}

#[test]
fn the_caller_frees_only_a_slice_of_a_crowd_and_the_workers_free_the_rest() {
    for threads in [0, THREADS] {
        let rig = rig_with_crowd(threads);
        let crowd = list::<Bytes>(&rig.loader);
        let kept = crowd.load::<Bytes>("9999");
        testing::hold_workers(&rig.loader);
        drop(crowd);
        assert!(rig.loader.stats().assets > CROWD * 3 / 4);
        rig.loader.settle();
        assert_eq!((rig.loader.stats().assets, &**ready(&kept)), (1, &b"."[..]));
        assert_eq!(rig.disk.reads(), ["9999"]);
    }
}

#[test]
fn a_change_of_priority_reaches_the_whole_crowd_before_any_of_it_loads() {
    let rig = rig_with_crowd(0);
    let crowd = list::<Bytes>(&rig.loader);
    let _other = rig.loader.load::<Bytes>("other");
    crowd.set_priority(Priority::High);
    rig.loader.settle();
    assert_eq!(rig.disk.reads().iter().position(|path| path == "other"), Some(CROWD));

    let rig = rig_with_crowd(0);
    let crowd = rig.loader.batch(Priority::High);
    (0..CROWD).for_each(|index| drop(crowd.load::<Bytes>(index.to_string())));
    crowd.set_priority(Priority::Parked);
    rig.loader.settle();
    assert!(rig.disk.reads().is_empty());
}

#[test]
fn a_crowd_of_small_files_is_counted_exactly() {
    let rig = rig_with_crowd(THREADS);
    let crowd = list::<Bytes>(&rig.loader);
    crowd.load::<Bytes>("gone");
    crowd.set_priority(Priority::Normal);
    crowd.wait();
    let Progress { finished, failed, bytes_read, bytes_resident, .. } = crowd.progress();
    assert_eq!((finished, failed, rig.disk.reads().len()), (CROWD + 1, 1, CROWD + 1));
    assert_eq!([bytes_read, bytes_resident], [CROWD as u64; 2]);
}
