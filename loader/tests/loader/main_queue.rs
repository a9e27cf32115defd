use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread::{self, ThreadId};
use std::time::Duration;

use greenroom_loader::testing::SteppedClock;
use greenroom_loader::*;

use crate::support::*;

/// Five main-thread jobs of a millisecond each.
struct Upload(ThreadId);

impl Load for Upload {
    type Options = ();
    const HAS_FILE: bool = false;

    async fn load(cx: &LoadContext, _: &()) -> Result<Self, BoxError> {
        let clock = cx.service::<SteppedClock>()?;
        let slice = |_| {
            let clock = clock.clone();
            cx.on_main(move |_| {
                clock.advance(Duration::from_millis(1));
                thread::current().id()
            })
        };
        Ok(Self(futures::future::join_all((0..5).map(slice)).await[4]))
    }
}

#[test]
fn a_pump_stops_at_its_budget_and_always_does_one_job() {
    in_both_modes(&[], |rig| {
        let upload = rig.loader.load::<Upload>("a");
        rig.loader.settle();
        assert_eq!(stage(&upload), Some(Stage::Uploading));
        for (budget, spent_in_all) in [(2, 2), (0, 3), (9, 5)] {
            rig.loader.pump(Duration::from_millis(budget));
            assert_eq!(rig.clock.now(), Duration::from_millis(spent_in_all));
        }
        rig.loader.settle();
        assert_eq!(ready(&upload).0, thread::current().id());
    });
}

#[test]
fn the_queue_follows_a_priority_that_changes_while_it_waits() {
    in_both_modes(&[], |rig| {
        let first = rig.loader.load::<Upload>("first");
        let mut second = rig.loader.load::<Upload>("second");
        rig.loader.settle();
        second.set_priority(Priority::Urgent);
        rig.loader.pump(Duration::from_millis(5));
        rig.loader.settle();
        assert_eq!((stage(&first), stage(&second)), (Some(Stage::Uploading), None));
    });
}

#[test]
fn a_cancelled_assets_jobs_never_run() {
    in_both_modes(&[], |rig| {
        let upload = rig.loader.load::<Upload>("a");
        rig.loader.settle();
        drop(upload);
        rig.loader.pump(BUDGET);
        assert_eq!(rig.clock.now(), Duration::ZERO);
    });
}

#[test]
fn waiting_on_the_pumping_thread_pumps_and_calls_the_hook() {
    let calls = Arc::new(AtomicUsize::new(0));
    let counter = calls.clone();
    let builder = Loader::builder(Memory::new()).service(SteppedClock::new());
    let loader = builder.after_pump(move |_| _ = counter.fetch_add(1, Relaxed)).build();
    loader.pump(BUDGET);
    assert_eq!(loader.load::<Upload>("a").wait().unwrap().0, thread::current().id());
    assert!(calls.load(Relaxed) > 1);
}

#[test]
fn waiting_on_another_thread_leaves_the_jobs_to_the_pumping_one() {
    let rig = Rig::new(2, &[]);
    rig.loader.pump(BUDGET);
    let upload = rig.loader.load::<Upload>("a");
    let waiter = thread::spawn(move || upload.wait().unwrap().0);
    while !waiter.is_finished() {
        rig.loader.pump(BUDGET);
        thread::yield_now();
    }
    assert_eq!(waiter.join().unwrap(), thread::current().id());
}
