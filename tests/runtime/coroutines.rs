use crate::support::*;

fn rig() -> Rig {
    Rig::new([scene("a"), scene("menu")]).start("a")
}

fn steps_until_finished(
    rig: &mut Rig,
    start: impl FnOnce(&mut Context<Probe>) -> Task + 'static,
) -> u32 {
    let task = rig.inside("a", |_, cx| start(cx));
    rig.run_until(|_| task.is_finished())
}

#[test]
fn a_coroutine_advances_once_a_step() {
    let mut rig = rig();
    rig.inside("a", |_, cx| {
        cx.spawn(async |co| {
            loop {
                co.with(|a, _| a.value += 1.0);
                co.step().await;
            }
        })
    });
    rig.run(0.5);
    rig.scenes().push("menu");
    rig.run(0.5);
    assert_eq!(rig.probe("a", |a| a.value), 30.0);
}

#[test]
fn seconds_are_the_scenes_own_and_bad_ones_wait_a_step() {
    for (seconds, steps) in [(1.0, 60), (0.1, 6), (0.0, 1), (-1.0, 1), (f32::NAN, 1)] {
        let waited = steps_until_finished(&mut rig(), move |cx| {
            cx.spawn(async move |co| co.seconds(seconds).await)
        });
        let timed = steps_until_finished(&mut rig(), move |cx| cx.after(seconds, |_, _| {}));
        assert_eq!((waited, timed), (1 + steps, steps), "{seconds}");
    }
    let mut rig = rig();
    let never = rig.inside("a", |_, cx| cx.after(f32::INFINITY, |_, _| {}));
    rig.run(1.0);
    assert!(!never.is_finished());
}

#[test]
fn one_press_ends_one_wait() {
    let mut rig = rig();
    rig.inside("a", |_, cx| {
        cx.spawn(async |co| {
            for _ in 0..3 {
                co.until(|_, cx| cx.input().pressed("next")).await;
                co.with(|a, _| a.value += 1.0);
            }
        })
    });
    rig.step();
    rig.press("next");
    rig.run(0.5);
    assert_eq!(rig.probe("a", |a| a.value), 1.0);
}

#[test]
fn a_coroutine_waits_for_another_an_asset_and_a_ticket() {
    let mut rig = rig();
    rig.disk.close("late");
    let task = rig.inside("a", |_, cx| {
        cx.spawn(async |co| {
            co.with(|_, cx| cx.after(1.0, |a, _| a.notes.push("other".into()))).await;
            let blob = co.with(|_, cx| cx.load::<Blob>("late")).await.unwrap();
            co.with(|a, _| a.notes.push(blob.length().to_string()));
            let added = co.with(|_, cx| cx.scenes().add_detached("menu")).await;
            co.with(|a, _| a.notes.push(format!("{added:?}")));
        })
    });
    rig.run(2.0);
    assert_eq!(rig.probe("a", |a| a.notes[1..].join(" ")), "other");
    rig.disk.open("late");
    rig.run_until(|_| task.is_finished());
    assert_eq!(rig.probe("a", |a| a.notes[1..].join(" ")), "other 1000 Ok(true)");
    assert!(!task.is_cancelled());
}

#[test]
fn a_cancelled_coroutine_stops_and_lets_go_of_what_it_has() {
    let mut rig = rig();
    let task = rig.inside("a", |_, cx| {
        cx.spawn(async |co| {
            let _claim = co.with(|_, cx| cx.load::<Blob>("held"));
            co.seconds(1.0).await;
            co.with(|a, _| a.value = 1.0);
        })
    });
    rig.run(0.5);
    assert_eq!((rig.claimed(), task.is_finished()), (1, false));
    task.cancel();
    rig.run(1.0);
    assert_eq!((rig.claimed(), task.is_cancelled(), rig.probe("a", |a| a.value)), (0, true, 0.0));
}

#[test]
fn a_tween_waits_eases_and_ends_on_exactly_its_last_value() {
    let mut rig = rig();
    let tween = Tween::new(1e6, 0.1, 1.0).delay(0.5);
    let task = rig.inside("a", move |_, cx| {
        cx.tween_then(tween, |a, value| a.value = value, |a, _| a.notes.push(a.value.to_string()))
    });
    rig.run(0.45);
    assert_eq!(rig.probe("a", |a| a.value), 0.0);
    rig.run(0.55);
    assert!((rig.probe("a", |a| a.value) - 0.25e6).abs() < 10.0, "the default is out-quad");
    assert_eq!(rig.run_until(|_| task.is_finished()), 30);
    assert_eq!(rig.probe("a", |a| (a.value, a.notes.pop())), (0.1, Some("0.1".into())));
}

#[test]
fn a_tween_of_no_length_ends_in_one_step() {
    for seconds in [0.0, -1.0, f32::NAN] {
        let mut rig = rig();
        let tween = Tween::new(1.0, 2.0, seconds).delay(seconds);
        assert_eq!(
            steps_until_finished(&mut rig, move |cx| cx.tween(tween, |a, value| a.value = value)),
            1
        );
        assert_eq!(rig.probe("a", |a| a.value), 2.0);
    }
}

#[test]
fn tweens_are_cancelled_singly_or_all_at_once() {
    let mut rig = rig();
    let start = |cx: &Context<Probe>, name: &'static str, seconds| {
        cx.tween_then(
            Tween::new(0.0, 1.0, seconds),
            |_, _| {},
            move |a, _| a.notes.push(name.into()),
        )
    };
    let tweens = rig.inside("a", move |_, cx| {
        [("one", 0.5), ("two", 0.5), ("three", 2.0), ("four", 2.0)].map(|(n, s)| start(cx, n, s))
    });
    tweens[0].cancel();
    rig.run(1.0);
    rig.inside("a", |_, cx| cx.cancel_tweens());
    rig.run(2.0);
    assert_eq!(rig.probe("a", |a| a.notes[1..].join(" ")), "two");
}

#[test]
fn every_easing_runs_from_zero_to_one_without_a_jump() {
    use Easing::*;
    for easing in [
        Linear, InQuad, OutQuad, InOutQuad, InCubic, OutCubic, InOutCubic, InOutSine, OutBack,
        OutElastic,
    ] {
        assert_eq!(
            [f32::NAN, -1.0, 0.0, 1.0, 2.0].map(|t| easing.at(t)),
            [0.0, 0.0, 0.0, 1.0, 1.0]
        );
        let step = |i: u16| {
            (easing.at(f32::from(i + 1) / 1000.0) - easing.at(f32::from(i) / 1000.0)).abs()
        };
        assert!((0..1000).all(|i| step(i) < 0.02), "{easing:?}");
    }
}

#[test]
fn a_guard_in_a_cancelled_coroutine_may_start_another() {
    struct Guard<'a>(&'a mut Co<Probe>);
    impl Drop for Guard<'_> {
        fn drop(&mut self) {
            self.0.with(|_, cx| cx.after(0.0, |a, _| a.value = 1.0));
        }
    }
    let mut rig = rig();
    let task = rig.inside("a", |_, cx| cx.spawn(async |co| Guard(co).0.seconds(9.0).await));
    rig.step();
    task.cancel();
    rig.run(0.1);
    assert_eq!(rig.probe("a", |a| a.value), 1.0);
}
