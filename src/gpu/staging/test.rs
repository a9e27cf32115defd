use std::pin::pin;
use std::sync::mpsc;

use futures::FutureExt;

use super::*;

/// Earns the smallest window.
const BUDGET: Duration = Duration::from_micros(100);
/// Only keeps a deadlock from hanging the test.
const PATIENCE: Duration = Duration::from_secs(20);

fn staging() -> Arc<Staging> {
    let (device, queue) = wgpu::Device::noop(&wgpu::DeviceDescriptor::default());
    Arc::new(Staging::new(Device::borrowed(device, queue)))
}

fn lease_now(staging: &Arc<Staging>, bytes: u64, priority: Priority) -> Option<Lease> {
    staging.lease(bytes, move || priority).now_or_never()
}

#[test]
fn the_frame_thread_goes_on_while_a_worker_holds_the_pool() {
    let staging = staging();
    let [recorded, cancelled] =
        [(); 2].map(|()| lease_now(&staging, SMALLEST_WINDOW / 2, Priority::High).unwrap());
    let buffer = staging.new_buffer(recorded.buffer_size());
    staging.fill(&buffer, |_| ()).unwrap();
    let mut waiter = pin!(staging.lease(SMALLEST_WINDOW, move || Priority::High));
    assert!(waiter.as_mut().now_or_never().is_none());

    let (finish, finished) = mpsc::channel();
    std::thread::scope(|scope| {
        let _held = staging.pool.lock();
        scope.spawn(|| {
            staging.record(buffer, recorded, |_, _| ());
            drop(cancelled);
            (0..2 * IDLE_PUMPS).for_each(|_| staging.submit(BUDGET));
            finish.send(()).unwrap();
        });
        assert!(finished.recv_timeout(PATIENCE).is_ok(), "the frame thread waits for the lock");
    });
    staging.submit(BUDGET);
    assert!(waiter.now_or_never().is_some(), "the room was not given back");
}

#[test]
fn what_preloads_hold_or_wait_for_does_not_hold_up_a_load() {
    let staging = staging();
    let _held = lease_now(&staging, SMALLEST_WINDOW, Priority::Background).unwrap();
    let mut waiter = pin!(staging.lease(SMALLEST_WINDOW, move || Priority::Background));
    assert!(waiter.as_mut().now_or_never().is_none());

    let leases = [(); 5].map(|()| lease_now(&staging, SMALLEST_WINDOW / 4, Priority::High));
    assert_eq!(leases.each_ref().map(Option::is_some), [true, true, true, true, false]);
}

#[test]
fn room_goes_to_the_most_urgent_waiter_that_still_wants_it() {
    let staging = staging();
    let held = lease_now(&staging, SMALLEST_WINDOW, Priority::Urgent).unwrap();
    let mut waiters = [Priority::Idle, Priority::High, Priority::Urgent]
        .map(|priority| Box::pin(staging.lease(SMALLEST_WINDOW, move || priority)));
    assert!(waiters.iter_mut().all(|waiter| waiter.now_or_never().is_none()));
    let [mut idle, high, cancelled] = waiters;
    drop((cancelled, held));

    let high = high.now_or_never();
    assert!(high.is_some() && idle.as_mut().now_or_never().is_none());
    drop(high);
    assert!(idle.now_or_never().is_some());
}

#[test]
fn a_waiter_whose_priority_rises_goes_ahead() {
    let (staging, priority) = (staging(), std::cell::Cell::new(Priority::Idle));
    let _held = lease_now(&staging, SMALLEST_WINDOW, Priority::Background).unwrap();
    let mut waiter = pin!(staging.lease(SMALLEST_WINDOW, || priority.get()));
    assert!(waiter.as_mut().now_or_never().is_none());
    priority.set(Priority::High);
    assert!(waiter.now_or_never().is_some());
}
