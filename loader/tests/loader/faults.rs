use std::io::{self, ErrorKind as Io};
use std::sync::Arc;
use std::task::{Context, Wake, Waker};
use std::time::Duration;

use futures::FutureExt;
use greenroom_loader::testing::SteppedClock;
use greenroom_loader::*;
use parking_lot::Mutex;

use crate::support::*;

/// Fails its first reads, and notes when each came.
struct Flaky {
    kind: Io,
    failures: usize,
    reads: Arc<Mutex<Vec<u128>>>,
}

impl Source for Flaky {
    async fn stat(&self, _: &AssetPath, _: &ReadContext) -> io::Result<Stat> {
        Ok(Stat::new(0))
    }

    async fn read(&self, _: &AssetPath, cx: &ReadContext) -> io::Result<Bytes> {
        let mut reads = self.reads.lock();
        reads.push(cx.now().as_millis());
        if reads.len() <= self.failures { Err(self.kind.into()) } else { Ok(Bytes::default()) }
    }
}

#[test]
fn errors_that_may_pass_are_retried_with_back_off_and_others_are_not() {
    let cases: [(Io, usize, &[u128], bool); 4] = [
        (Io::TimedOut, 2, &[0, 10, 50], true),
        (Io::ResourceBusy, 9, &[0, 10, 50, 210, 850], false),
        (Io::PermissionDenied, 1, &[0], false),
        (Io::NotFound, 1, &[0], false),
    ];
    for (kind, failures, times, loads) in cases {
        let (clock, reads) = (SteppedClock::new(), Arc::default());
        let loader = Loader::builder(Flaky { kind, failures, reads: Arc::clone(&reads) })
            .clock(clock.clone())
            .build();
        let handle = loader.load::<Bytes>("a");
        for _ in 0..300 {
            loader.settle();
            clock.advance(Duration::from_millis(10));
        }
        assert_eq!((&reads.lock()[..], handle.wait().is_ok()), (times, loads), "{kind:?}");
    }
}

#[test]
fn reads_that_never_return_starve_nobody() {
    in_both_modes(&[("fine", "")], |rig| {
        let hang = |index| {
            let path = format!("hung{index}");
            rig.files.insert(&path, "");
            rig.disk.close(&path);
            rig.loader.load::<Bytes>(path)
        };
        let _hung: Vec<_> = (0..16).map(hang).collect();
        rig.loader.settle();
        let fine = rig.loader.load::<Bytes>("fine");
        rig.loader.settle();
        assert!(stage(&fine).is_some(), "the hung reads have every permit");
        rig.clock.advance(Duration::from_secs(1));
        rig.loader.settle();
        ready(&fine);
    });
}

#[test]
fn a_waker_that_panics_costs_nobody_else() {
    struct Bomb;
    impl Wake for Bomb {
        fn wake(self: Arc<Self>) {
            panic!("boom");
        }
    }
    in_both_modes(&[("a", ""), ("b", "")], |rig| {
        rig.disk.close("a");
        let mut handle = rig.loader.load::<Bytes>("a");
        assert!(
            handle.poll_unpin(&mut Context::from_waker(&Waker::from(Arc::new(Bomb)))).is_pending()
        );
        rig.disk.open("a");
        rig.loader.settle();
        ready(&handle);
        rig.loader.load::<Bytes>("b").wait().unwrap();
    });
}
