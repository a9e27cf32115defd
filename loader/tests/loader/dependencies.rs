use greenroom_loader::*;

use crate::support::*;

#[test]
fn a_shared_dependency_is_read_and_counted_once() {
    let files =
        [("l/top", "left right"), ("l/left", "../leaf"), ("l/right", "../leaf"), ("leaf", "")];
    in_both_modes(&files, |rig| {
        let batch = rig.loader.batch(Priority::Normal);
        let top = batch.load::<List>("l/top").wait().unwrap();
        assert_eq!(top.0[0].0[0], top.0[1].0[0]);
        assert_eq!(rig.disk.reads_of("leaf"), 1);
        assert_eq!(batch.progress().total, 4);
        drop((top, batch));
        rig.loader.settle();
        assert_eq!(rig.loader.stats(), Stats::default());
    });
}

#[test]
fn a_chain_longer_than_every_bound_loads_on_one_thread() {
    let rig = Rig::new(1, &[("100", "")]);
    for link in 0..100 {
        rig.files.insert(link.to_string(), (link + 1).to_string());
    }
    let _first = rig.loader.load::<List>("0").wait().unwrap();
    assert_eq!(rig.loader.stats().assets, 101);
}

#[test]
fn a_cycle_is_an_error_that_prints_it() {
    in_both_modes(&[("a", "b"), ("b", "c"), ("c", "a"), ("me", "me")], |rig| {
        for (path, cycle) in [("a", "a -> b -> c -> a"), ("me", "me -> me")] {
            let error = rig.loader.load::<List>(path).wait().unwrap_err();
            assert_eq!(error.kind(), ErrorKind::Cycle);
            assert!(error.to_string().contains(cycle), "{error}");
        }
        rig.loader.settle();
        assert_eq!(rig.loader.stats(), Stats::default());
    });
}

#[test]
fn cancelling_an_asset_cancels_its_dependencies() {
    in_both_modes(&[("top", "leaf"), ("leaf", "")], |rig| {
        rig.disk.close("leaf");
        let top = rig.loader.load::<List>("top");
        rig.loader.settle();
        assert_eq!(stage(&top), Some(Stage::Dependencies));
        drop(top);
        rig.loader.settle();
        assert_eq!(rig.loader.stats(), Stats::default());
    });
}

#[test]
fn giving_up_fails_leaves_first_and_a_late_value_arrives_at_a_pump() {
    in_both_modes(&[("sign", "label"), ("label", "Exit")], |rig| {
        rig.loader.pump(BUDGET);
        rig.disk.close("label");
        let batch = rig.loader.batch(Priority::Normal);
        let sign = batch.load::<Sign>("sign");
        rig.loader.settle();

        let stalled = batch.give_up();
        assert_eq!(stalled.len(), 1);
        assert_eq!((stalled[0].path(), stalled[0].stage()), ("label", Stage::Reading));
        rig.loader.settle();
        let label = &ready(&sign).0;
        assert_eq!((batch.progress().is_done(), batch.progress().failed), (true, 1));

        rig.disk.open("label");
        rig.loader.settle();
        assert!(label.is_placeholder());
        assert_eq!(*label.0.get(), "?");
        rig.loader.pump(BUDGET);
        assert!(!label.is_placeholder());
        assert_eq!((label.0.get().as_str(), label.0.generation()), ("Exit", 1));
        assert_eq!(rig.disk.reads_of("label"), 1);
    });
}

#[test]
fn a_later_batch_retries_a_failed_dependency_of_a_loaded_asset() {
    in_both_modes(&[("sign", "label"), ("label", "Exit")], |rig| {
        rig.disk.fail("label");
        let sign = rig.loader.load::<Sign>("sign").wait().unwrap();
        assert_eq!(*sign.0.0.get(), "?");
        rig.disk.open("label");
        let batch = rig.loader.batch(Priority::Normal);
        batch.load::<Sign>("sign");
        batch.wait();
        assert_eq!(*sign.0.0.get(), "Exit");
        assert_eq!(rig.disk.reads_of("sign"), 1);
    });
}

#[test]
fn one_batch_tries_a_failing_file_once() {
    let rig = Rig::new(0, &[("one", "gone"), ("two", "gone")]);
    let batch = rig.loader.batch(Priority::Normal);
    batch.load::<Sign>("one").wait().unwrap();
    batch.load::<Sign>("two").wait().unwrap();
    assert_eq!((rig.disk.reads_of("gone"), batch.failures().len()), (1, 1));
}

#[test]
fn a_data_asset_takes_a_late_value_by_refresh() {
    let rig = Rig::new(0, &[]);
    let handle = rig.loader.load::<Image>("a.png");
    let mut image = futures::executor::block_on(async {
        rig.loader.settle();
        handle.or_placeholder().await.unwrap()
    });
    assert!(!image.refresh());
    rig.files.insert("a.png", png(3, 1, [1; 4]));
    rig.loader.load::<Image>("a.png").wait().unwrap();
    assert_eq!(*image, Image::checker());
    assert!(image.refresh());
    assert_eq!(image.width(), 3);
}
