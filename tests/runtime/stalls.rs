//! What the timeout counts as a stall, and what it doesn't.

use std::future::poll_fn;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::task::Poll;

use greenroom::loader::{LoadContext, Memory, testing::hold_workers};
use parking_lot::Mutex;

use crate::support::*;

fn game_of<T: Load>(files: Memory, set_up: impl FnOnce(Game) -> Game) -> Harness {
    let game = Game::new(files).scene("level", |need| {
        need.load::<T>("asset").optional();
        need.build(|_| Ok(painter(|_| {})))
    });
    Harness::new(set_up(game)).unwrap()
}

/// Ten seconds of frames, which don't wait for the workers.
fn outlast_the_timeout(game: &mut Harness) {
    (0..600).for_each(|_| game.frame(game.step_length()).unwrap());
}

#[test]
fn waiting_for_a_worker_is_no_stall() {
    let mut rig = Rig::new([scene("a"), scene("b: b1 b2")]).start("a");
    hold_workers(rig.loader());
    rig.scenes().load("b");
    outlast_the_timeout(&mut rig);
    assert!(rig.status().assets.waits_for_core);
    rig.finish_load();
    assert_eq!(rig.last_report().outcome, LoadOutcome::Loaded);
}

/// Says that it has begun, and then stays in a job until it is told to go on.
struct Slow<const IS_BUILT_IN: bool>;
type Signals = Arc<(Sender<()>, Mutex<Receiver<()>>)>;

impl<const IS_BUILT_IN: bool> Load for Slow<IS_BUILT_IN> {
    type Options = ();

    async fn load(cx: &LoadContext, _: &()) -> Result<Self, BoxError> {
        let (begun, go_on) = &**cx.service::<Signals>()?;
        let work = |_: &_| (begun.send(()), go_on.lock().recv());
        let _ = if IS_BUILT_IN { cx.compute_built_in(work).await } else { cx.compute(work).await };
        Ok(Self)
    }
}

fn is_pending_after_a_long_job<T: Load>() -> bool {
    let ((begun, has_begun), (go_on, waits)) = (channel(), channel());
    let signals: Signals = Arc::new((begun, waits.into()));
    let mut game = game_of::<T>(Memory::new(), |game| game.loader(|it| it.service(signals)));
    game.scenes().load("level");
    game.frame(game.step_length()).unwrap();
    has_begun.recv().unwrap();
    outlast_the_timeout(&mut game);
    let is_pending = game.scenes().is_load_pending();
    go_on.send(()).unwrap();
    is_pending
}

#[test]
fn a_built_in_decoder_at_work_is_no_stall_and_a_silent_job_of_the_games_is() {
    assert!(is_pending_after_a_long_job::<Slow<true>>());
    assert!(!is_pending_after_a_long_job::<Slow<false>>());
}

/// Asks to be polled again in every frame, and never ends.
struct Restless;

impl Load for Restless {
    type Options = ();

    async fn load(cx: &LoadContext, _: &()) -> Result<Self, BoxError> {
        let wakers = cx.service::<Sender<std::task::Waker>>()?;
        poll_fn(|waiter| {
            let _ = wakers.send(waiter.waker().clone());
            Poll::Pending
        })
        .await
    }
}

#[test]
fn being_woken_again_and_again_is_no_wait_for_a_worker() {
    let (sender, wakers) = channel::<std::task::Waker>();
    let mut game = game_of::<Restless>(Memory::new(), |game| game.loader(|it| it.service(sender)));
    game.scenes().load("level");
    for _ in 0..330 {
        game.settle();
        hold_workers(game.loader());
        wakers.try_iter().for_each(|waker| waker.wake());
        game.frame(game.step_length()).unwrap();
    }
    assert!(!game.scenes().is_load_pending());
}

#[test]
fn hundreds_of_hung_reads_end_after_one_timeout_and_spare_the_next_level() {
    let names = |prefix| Vec::from_iter((0..400).map(|n| format!("{prefix}{n}")));
    let [hung, fine] =
        ["hung", "fine"].map(|name| scene(&format!("{name}: {}", names(name).join(" "))));
    let mut rig = Rig::new([scene("a"), hung, fine]).start("a");
    names("hung").iter().for_each(|path| rig.disk.close(path));
    rig.scenes().load("hung");
    rig.run(5.2);
    assert_eq!(rig.last_report().failures.len(), 400);
    rig.run(10.0);
    rig.load("fine");
    assert_eq!(rig.last_report().outcome, LoadOutcome::Loaded);
}
