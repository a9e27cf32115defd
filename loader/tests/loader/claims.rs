use std::sync::mpsc;
use std::thread::{self, ThreadId};

use greenroom_loader::*;

use crate::support::*;

#[test]
fn equal_requests_share_one_read_and_one_value() {
    in_both_modes(&[("maps/a", "A")], |rig| {
        let first = rig.loader.load::<Bytes>("maps/a");
        let second = rig.loader.batch(Priority::Idle).load::<Bytes>(r".\maps\x\..\a");
        assert_eq!(first.wait().unwrap(), second.wait().unwrap());
        assert_eq!(rig.disk.reads(), ["maps/a"]);
    });
}

#[test]
fn other_types_and_options_are_other_assets() {
    let rig = Rig::new(0, &[]);
    rig.files.insert("a.png", png(2, 2, [9; 4]));
    let plain = rig.loader.load::<Image>("a.png");
    let linear = rig.loader.load_with::<Image>("a.png", ImageOptions::new().srgb(false));
    let _raw = rig.loader.load::<Bytes>("a.png");
    assert!(plain.wait().unwrap().is_srgb());
    assert!(!linear.wait().unwrap().is_srgb());
    assert_eq!(rig.loader.stats().assets, 3);
}

#[test]
fn an_asset_stays_until_its_last_claim_goes() {
    in_both_modes(&[("a", "12345")], |rig| {
        let batch = rig.loader.batch(Priority::Normal);
        let asset = batch.load::<Bytes>("a").wait().unwrap();
        drop(batch);
        assert_eq!(rig.loader.stats().bytes_resident, 5);
        drop(asset);
        assert_eq!(rig.loader.stats(), Stats::default());
    });
}

#[test]
fn dropping_a_queued_request_cancels_it() {
    let rig = Rig::new(0, &[("a", ""), ("b", "")]);
    drop(rig.loader.load::<Bytes>("a"));
    let _kept = rig.loader.load::<Bytes>("b");
    rig.loader.settle();
    assert_eq!(rig.disk.reads(), ["b"]);
}

#[test]
fn a_handle_that_outlives_its_parked_batch_still_loads() {
    let rig = Rig::new(0, &[("a", "A")]);
    let batch = rig.loader.batch(Priority::Parked);
    let handle = batch.load::<Bytes>("a");
    rig.loader.settle();
    assert_eq!(stage(&handle), Some(Stage::Queued));
    drop(batch);
    assert_eq!(handle.wait().unwrap().text(), "A");
}

/// Spins in a job until it is cancelled.
struct Endless;

impl Load for Endless {
    type Options = ();

    async fn load(cx: &LoadContext, _: &()) -> Result<Self, BoxError> {
        let events = cx.service::<mpsc::Sender<&str>>()?;
        let spin = |job: &Job| {
            events.send("running").unwrap();
            while job.report(0.5).is_ok() {
                thread::yield_now();
            }
            events.send("stopped").unwrap();
        };
        cx.compute(spin).await;
        Ok(Self)
    }
}

#[test]
fn a_running_job_sees_the_cancel() {
    let (sender, events) = mpsc::channel::<&str>();
    let loader = Loader::builder(Memory::new()).service(sender).build();
    let handle = loader.load::<Endless>("x");
    assert_eq!(events.recv(), Ok("running"));
    drop(handle);
    assert_eq!(events.recv(), Ok("stopped"));
}

struct TellsDrop(mpsc::Sender<ThreadId>);

impl Load for TellsDrop {
    type Options = ();

    async fn load(cx: &LoadContext, _: &()) -> Result<Self, BoxError> {
        Ok(Self(cx.service::<mpsc::Sender<ThreadId>>()?.clone()))
    }
}

impl Drop for TellsDrop {
    fn drop(&mut self) {
        self.0.send(thread::current().id()).unwrap();
    }
}

#[test]
fn a_payload_is_freed_on_a_worker() {
    let (sender, dropped_on) = mpsc::channel::<ThreadId>();
    let loader = Loader::builder(Memory::new()).service(sender).build();
    drop(loader.load::<TellsDrop>("x").wait().unwrap());
    assert_ne!(dropped_on.recv().unwrap(), thread::current().id());
}

#[test]
fn dropping_the_loader_fails_what_is_unfinished_and_keeps_what_is_loaded() {
    in_both_modes(&[("done", "D"), ("stuck", "")], |rig| {
        rig.disk.close("stuck");
        let batch = rig.loader.batch(Priority::Normal);
        let (done, stuck) = (batch.load::<Bytes>("done"), batch.load::<Bytes>("stuck"));
        rig.loader.settle();
        drop(rig.loader);
        batch.wait();
        assert_eq!(failure(&stuck).kind(), ErrorKind::Closed);
        assert_eq!(failure(&batch.load::<Bytes>("later")).kind(), ErrorKind::Closed);
        assert_eq!(ready(&done).text(), "D");
    });
}

#[test]
fn a_loader_lives_and_dies_inside_another_tokio_runtime() {
    let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
    let text = runtime.block_on(async {
        let loader = Loader::new(Memory::new().with("a", "A"));
        loader.load::<Bytes>("a").await.unwrap().text().into_owned()
    });
    assert_eq!(text, "A");
}
