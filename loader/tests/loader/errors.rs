use greenroom_loader::*;

use crate::support::*;

#[test]
fn an_error_names_the_path_the_cause_the_stage_and_who_asked() {
    in_both_modes(&[("sign", "gone"), ("fine", "")], |rig| {
        let batch = rig.loader.batch(Priority::Normal).named("the cave");
        let _sign = batch.load::<Sign>("sign");
        let fine = batch.load::<Bytes>("fine");
        batch.wait();
        let failures = batch.failures();
        assert_eq!(failures.len(), 1);
        assert_eq!(failures[0].kind(), ErrorKind::NotFound);
        assert_eq!(
            failures[0].to_string(),
            "gone: file not found in memory (while reading; asked for by sign, for the cave)"
        );
        ready(&fine);
    });
}

#[test]
fn without_a_name_the_asker_is_the_line_of_code() {
    let rig = Rig::new(0, &[]);
    let (handle, line) = (rig.loader.load::<Bytes>("gone"), line!());
    assert_eq!(handle.wait().unwrap_err().asked_by(), [format!("{}:{line}", file!())]);
}

#[test]
fn a_failed_dependency_is_named_as_the_cause() {
    let rig = Rig::new(0, &[("top", "middle"), ("middle", "gone")]);
    let error = rig.loader.load::<List>("top").wait().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Dependency);
    assert!(
        error.to_string().starts_with("top: needs middle: needs gone: file not found"),
        "{error}"
    );
}

#[test]
fn a_bad_path_fails_in_its_batch_and_reaches_no_source() {
    let rig = Rig::new(0, &[("top", "../../secret")]);
    let batch = rig.loader.batch(Priority::Normal);
    for path in ["../a", "/etc/a", ""] {
        assert_eq!(failure(&batch.load::<Bytes>(path)).kind(), ErrorKind::BadPath);
    }
    let error = batch.load::<List>("top").wait().unwrap_err();
    assert!(error.to_string().contains("leaves the asset root"), "{error}");
    assert_eq!(rig.disk.reads(), ["top"]);
    assert!(batch.progress().is_done());
}

#[test]
fn a_failed_asset_can_be_asked_for_again() {
    in_both_modes(&[("a", "A")], |rig| {
        rig.disk.fail("a");
        let first = rig.loader.load::<Bytes>("a");
        assert_eq!(first.wait().unwrap_err().kind(), ErrorKind::Read);
        rig.disk.open("a");
        assert_eq!(rig.loader.load::<Bytes>("a").wait().unwrap(), ready(&first));
    });
}

#[derive(Debug)]
struct Bomb;

impl Load for Bomb {
    type Options = ();

    async fn load(cx: &LoadContext, _: &()) -> Result<Self, BoxError> {
        match cx.path().as_str() {
            "worker" => cx.compute(|_| panic!("boom")).await,
            _ => cx.on_main(|_| panic!("boom")).await,
        }
    }
}

#[test]
fn a_panic_costs_one_asset() {
    in_both_modes(&[("fine", "")], |rig| {
        for place in ["worker", "main", "worker"] {
            let error = rig.loader.load::<Bomb>(place).wait().unwrap_err();
            assert_eq!(error.kind(), ErrorKind::Panicked);
            assert!(error.to_string().contains("boom"), "{error}");
        }
        rig.loader.load::<Bytes>("fine").wait().unwrap();
    });
}

#[test]
fn files_that_are_something_else_are_called_what_they_are() {
    fn check<T: Load>() {
        assert_refused::<T>("a", b"", "empty");
        assert_refused::<T>("a", b"version https://git-lfs.github.com/spec/v1\n", "Git LFS");
        assert_refused::<T>("a", b"Dear diary, today I wrote a level.", "unknown format");
    }
    check::<Image>();
    check::<Sound>();
    check::<Music>();
    check::<Mesh>();
    check::<Font>();
    assert_refused::<Sound>("a.ogg", &png(1, 1, [0; 4]), "it is a picture, not a sound");
}

#[test]
fn a_font_is_checked() {
    let file = epaint_default_fonts::HACK_REGULAR;
    assert_eq!(load_bytes::<Font>("a.ttf", file).unwrap().family(), "Hack");
    assert_refused::<Font>("a.ttf", &file[..file.len() - 100], "truncated");
}
