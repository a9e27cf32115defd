use greenroom_loader::*;

use crate::support::*;

#[test]
fn higher_priority_goes_first_and_then_the_larger_file() {
    let rig = Rig::new(0, &[("low", "....."), ("small", "."), ("large", "..."), ("high", "")]);
    let batches = [Priority::Idle, Priority::Normal, Priority::High].map(|p| rig.loader.batch(p));
    for (batch, path) in [(0, "low"), (1, "small"), (1, "large"), (2, "high")] {
        batches[batch].load::<Bytes>(path);
    }
    rig.loader.settle();
    assert_eq!(rig.disk.reads(), ["high", "large", "small", "low"]);
}

#[test]
fn a_raised_priority_reaches_waiting_dependencies() {
    let rig = Rig::new(0, &[("top", "leaf"), ("leaf", ""), ("other", "")]);
    let batch = rig.loader.batch(Priority::Background);
    batch.load::<List>("top");
    rig.loader.pump(BUDGET);
    let _other = rig.loader.load::<List>("other");
    batch.set_priority(Priority::High);
    rig.loader.settle();
    assert_eq!(rig.disk.reads(), ["top", "leaf", "other"]);
}

#[test]
fn priority_falls_again_when_the_urgent_claim_goes() {
    let rig = Rig::new(0, &[("a", ""), ("b", "")]);
    let background = rig.loader.batch(Priority::Background);
    background.load::<Bytes>("a");
    let _b = rig.loader.load::<Bytes>("b");
    rig.loader.batch(Priority::Urgent).load::<Bytes>("a");
    rig.loader.settle();
    assert_eq!(rig.disk.reads(), ["b", "a"]);
}

#[test]
fn reads_in_flight_are_bounded_and_preloads_leave_room_for_a_load() {
    in_both_modes(&[("wanted", "")], |rig| {
        let preload = rig.loader.batch(Priority::Background);
        for path in (0..40).map(|n| n.to_string()) {
            rig.disk.close(&path);
            preload.load::<Bytes>(path);
        }
        rig.loader.settle();
        assert_eq!(rig.disk.reads().len(), 8);
        rig.loader.load::<Bytes>("wanted").wait().unwrap();
        preload.set_priority(Priority::High);
        rig.loader.settle();
        assert_eq!(rig.disk.reads().len(), 1 + 16);
    });
}

/// Reserves as many megabytes as its options say, and then waits for the main thread.
struct Heavy(u64);

impl Load for Heavy {
    type Options = u64;
    const HAS_FILE: bool = false;

    async fn load(cx: &LoadContext, megabytes: &u64) -> Result<Self, BoxError> {
        cx.reserve(megabytes << 20).await;
        cx.on_main(|_| ()).await;
        Ok(Self(megabytes << 20))
    }

    fn size(&self) -> u64 {
        self.0
    }
}

#[test]
fn decoded_bytes_are_bounded_and_an_oversized_item_is_admitted_alone() {
    let rig = Rig::new(0, &[]);
    let batch = rig.loader.batch(Priority::Normal);
    for (path, megabytes) in [("a", 100), ("b", 100), ("c", 100), ("huge", 900), ("d", 100)] {
        batch.load_with::<Heavy>(path, megabytes);
    }
    let mut reserved = Vec::new();
    while !batch.progress().is_done() {
        rig.loader.settle();
        reserved.push(rig.loader.stats().bytes_reserved >> 20);
        rig.loader.pump(BUDGET);
    }
    assert_eq!(reserved, [200, 100, 900, 100, 0]);
}

#[test]
fn the_memory_budget_holds_back_preloads_only() {
    in_both_modes(&[], |rig| {
        rig.loader.set_memory_budget(Some(15 << 20));
        let resident = rig.loader.load_with::<Heavy>("resident", 10).wait().unwrap();
        let preload = rig.loader.batch(Priority::Background);
        preload.load_with::<Heavy>("next", 10);
        rig.loader.settle();
        assert!(preload.progress().over_budget);

        drop(rig.loader.load_with::<Heavy>("needed", 50).wait().unwrap());
        assert!(!preload.progress().is_done());
        drop(resident);
        preload.wait();
        assert_eq!(rig.loader.stats().bytes_resident, 10 << 20);
    });
}

#[test]
fn with_no_threads_a_pump_runs_one_job() {
    let rig = Rig::new(0, &[("a", ""), ("b", ""), ("c", "")]);
    let batch = rig.loader.batch(Priority::Normal);
    for path in ["a", "b", "c"] {
        batch.load::<Bytes>(path);
    }
    for finished in 0..=3 {
        assert_eq!(batch.progress().finished, finished);
        rig.loader.pump(BUDGET);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn only_preloads_run_at_a_lower_priority_unless_that_is_set() {
    struct Niceness(String);

    impl Load for Niceness {
        type Options = ();

        async fn load(_: &LoadContext, _: &()) -> Result<Self, BoxError> {
            let stat = std::fs::read_to_string("/proc/thread-self/stat")?;
            Ok(Self(stat.split(' ').nth(18).unwrap().to_owned()))
        }
    }
    let niceness = |loader: &Loader| {
        [Priority::Background, Priority::Normal, Priority::Idle, Priority::High].map(|priority| {
            let batch = loader.batch(priority);
            batch.load::<Niceness>(format!("{priority:?}")).wait().unwrap().0.clone()
        })
    };
    let inline = Loader::builder(Memory::new()).threads(0).build();
    let own = &*niceness(&inline)[0].clone();
    assert_eq!(niceness(&Loader::new(Memory::new())), ["5", own, "5", own]);
    let builder = Loader::builder(Memory::new());
    let loader = builder.thread_priority(ThreadPriority::Low, ThreadPriority::Lowest).build();
    assert_eq!(niceness(&loader), ["19", "5", "19", "5"]);
}
