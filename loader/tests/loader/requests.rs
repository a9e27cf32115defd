//! Every call to a source is bounded and retried.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use greenroom_loader::testing::SteppedClock;
use greenroom_loader::*;

use crate::support::*;

const LATENCY: Duration = Duration::from_millis(10);

/// Answers each request after a delay, and never for a name that begins with "hung".
#[derive(Clone, Default)]
struct Remote {
    under_way: Arc<AtomicUsize>,
    peak: Arc<AtomicUsize>,
    /// So many more requests fail as busy.
    refusals: Arc<AtomicUsize>,
    max_requests: Option<usize>,
}

impl Remote {
    async fn request(&self, name: &str, cx: &ReadContext) -> io::Result<()> {
        self.peak.fetch_max(self.under_way.fetch_add(1, SeqCst) + 1, SeqCst);
        cx.sleep(if name.starts_with("hung") { Duration::MAX } else { LATENCY }).await;
        self.under_way.fetch_sub(1, SeqCst);
        match self.refusals.fetch_update(SeqCst, SeqCst, |left| left.checked_sub(1)) {
            Ok(_) => Err(io::ErrorKind::ResourceBusy.into()),
            Err(_) => Ok(()),
        }
    }

    fn loader(&self, threads: usize) -> (Loader, SteppedClock) {
        let (clock, stacked) = (SteppedClock::new(), Stacked::new(self.clone()));
        (Loader::builder(stacked).threads(threads).clock(clock.clone()).build(), clock)
    }
}

impl Source for Remote {
    async fn stat(&self, path: &AssetPath, cx: &ReadContext) -> io::Result<Stat> {
        self.request(path.as_str(), cx).await.map(|()| Stat::new(5000))
    }

    async fn head(&self, path: &AssetPath, _: usize, cx: &ReadContext) -> io::Result<Bytes> {
        self.request(path.as_str(), cx).await.map(|()| Bytes::default())
    }

    async fn read(&self, path: &AssetPath, cx: &ReadContext) -> io::Result<Bytes> {
        self.request(path.as_str(), cx).await.map(|()| png(1, 1, [0; 4]).into())
    }

    fn max_requests(&self) -> Option<usize> {
        self.max_requests
    }
}

fn pictures(loader: &Loader, prefix: &str, count: usize) -> Batch {
    let batch = loader.batch(Priority::High);
    (0..count).for_each(|index| drop(batch.load::<Image>(format!("{prefix}{index}"))));
    batch
}

fn run(loader: &Loader, clock: &SteppedClock, steps: usize, until: impl Fn() -> bool) {
    for _ in (0..steps).take_while(|_| !until()) {
        loader.settle();
        clock.advance(LATENCY);
    }
}

#[test]
fn requests_of_every_kind_are_bounded_together() {
    for (threads, max_requests, bounds) in
        [(0, None, 64..=128), (2, None, 64..=128), (2, Some(6), 6..=6), (0, Some(400), 300..=400)]
    {
        let remote = Remote { max_requests, ..Remote::default() };
        let (loader, clock) = remote.loader(threads);
        let batch = pictures(&loader, "", 600);
        run(&loader, &clock, 2000, || batch.progress().is_done());
        assert_eq!((batch.progress().finished, batch.progress().failed), (600, 0));
        assert!(bounds.contains(&remote.peak.load(SeqCst)), "{:?}", remote.peak);
    }
}

#[test]
fn a_stat_that_fails_for_a_moment_is_tried_again() {
    let remote = Remote::default();
    remote.refusals.store(2, SeqCst);
    let (loader, clock) = remote.loader(0);
    let batch = pictures(&loader, "", 1);
    run(&loader, &clock, 100, || batch.progress().is_done());
    assert_eq!((batch.progress().bytes_total, batch.progress().failed), (5000, 0));
}

#[test]
fn starting_another_silent_read_is_no_advance() {
    in_both_modes(&[], |rig| {
        let batch = rig.loader.batch(Priority::High);
        for path in (0..400).map(|n| n.to_string()) {
            rig.files.insert(&path, "x");
            rig.disk.close(&path);
            batch.load::<Bytes>(path);
        }
        rig.loader.settle();
        let (advances, begun) = (batch.progress().advances, rig.disk.reads().len());
        for _ in 0..30 {
            rig.clock.advance(Duration::from_secs(1));
            rig.loader.settle();
        }
        assert!((begun + 1..=128).contains(&rig.disk.reads().len()));
        assert_eq!(batch.progress().advances, advances);
    });
}

#[test]
fn hung_requests_that_were_given_up_leave_room_for_the_next_load() {
    let remote = Remote::default();
    let (loader, clock) = remote.loader(0);
    let hung = pictures(&loader, "hung", 400);
    run(&loader, &clock, 500, || false);
    assert_eq!(hung.give_up().len(), 400);
    let healthy = pictures(&loader, "fine", 40);
    run(&loader, &clock, 100, || healthy.progress().is_done());
    assert_eq!((healthy.progress().finished, healthy.progress().failed), (40, 0));
    assert!(remote.peak.load(SeqCst) <= 128);
}

/// Blocks the thread that asks for a name that begins with "hung".
struct Blocking(Latch);

impl Source for Blocking {
    async fn stat(&self, path: &AssetPath, cx: &ReadContext) -> io::Result<Stat> {
        cx.blocking(|| path.as_str().starts_with("hung").then(|| self.0.pass()));
        Ok(Stat::new(0))
    }

    async fn read(&self, _: &AssetPath, _: &ReadContext) -> io::Result<Bytes> {
        Ok(Bytes::default())
    }
}

#[test]
fn many_blocked_calls_do_not_fail_a_healthy_load() {
    without_hanging(|| {
        let latch = Latch::default();
        let loader = Loader::builder(Blocking(latch.clone())).threads(2).build();
        let _hung: Vec<_> = (0..70).map(|n| loader.load::<Bytes>(format!("hung{n}"))).collect();
        latch.wait_for(70);
        loader.load::<Bytes>("fine").wait().unwrap();
        latch.open();
    });
}
