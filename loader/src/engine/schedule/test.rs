use std::cmp::Reverse;

use super::*;
use crate::Priority::*;

const SECOND: Duration = Duration::from_secs(1);

struct Probe(Activity);

impl AsRef<Activity> for Probe {
    fn as_ref(&self) -> &Activity {
        &self.0
    }
}

type Probes = Scheduler<(TaskId, Arc<Probe>)>;

fn add(scheduler: &mut Probes, priority: Priority) -> TaskId {
    scheduler.add(priority, |id| (id, Arc::new(Probe(Activity::default()))))
}

/// Starts the next task on a new worker, if there is room.
fn start(scheduler: &mut Probes) -> Option<(TaskId, WorkerId)> {
    let lane = scheduler.next_lane()?;
    let worker = scheduler.workers_mut().add(lane);
    let ((id, _), _) = scheduler.begin_poll(worker, Duration::ZERO, |(_, probe)| probe.clone())?;
    Some((*id, worker))
}

/// One thread, which is inside the first of two tasks.
fn full() -> (Probes, TaskId, WorkerId) {
    let mut scheduler = Probes::new(1);
    [Normal; 2].into_iter().for_each(|priority| _ = add(&mut scheduler, priority));
    let (running, worker) = start(&mut scheduler).unwrap();
    assert_eq!(scheduler.next_lane(), None);
    (scheduler, running, worker)
}

#[test]
fn a_job_waits_only_for_those_that_are_at_least_as_urgent() {
    let scheduler = &mut Probes::new(1);
    let preload = add(scheduler, Idle);
    assert_eq!(scheduler.next_lane(), Some(Lane::Background));
    start(scheduler);
    scheduler.set_priority(preload, High);
    let [first, _] = [High; 2].map(|priority| add(scheduler, priority));
    assert_eq!(scheduler.next_lane(), Some(Lane::Foreground));
    assert_eq!(start(scheduler).map(|(task, _)| task), Some(first));
    assert_eq!(start(scheduler), None);
}

#[test]
fn a_wake_during_a_poll_is_kept_and_one_after_the_end_is_not() {
    let (mut scheduler, task, _) = full();
    scheduler.wake(task, Rank::Begun);
    assert!(!scheduler.is_runnable(task) && scheduler.end_poll(task));
    scheduler.mark_finished(task);
    scheduler.wake(task, Rank::Begun);
    assert!(!scheduler.is_runnable(task));
}

#[test]
fn begun_work_is_never_parked() {
    let scheduler = &mut Probes::new(1);
    let task = add(scheduler, Parked);
    assert_eq!(scheduler.most_urgent(), None);
    scheduler.mark_begun(task);
    assert_eq!(scheduler.most_urgent(), Some(Idle));
}

#[test]
fn a_worker_is_replaced_when_it_stays_in_one_blocking_call() {
    let (mut scheduler, task, _) = full();
    let probe = scheduler.get(task).unwrap().1.clone();
    for (toggles, has_room) in [(0, false), (0, false), (1, false), (2, false), (0, true)] {
        (0..toggles).for_each(|_| probe.0.toggle_blocking());
        scheduler.workers_mut().tick(Duration::ZERO);
        assert_eq!(scheduler.next_lane().is_some(), has_room);
    }
}

#[test]
fn a_worker_is_replaced_when_its_task_is_removed_or_its_thread_sleeps() {
    let (mut scheduler, task, _) = full();
    scheduler.remove(task);
    assert!(scheduler.next_lane().is_some());

    let (mut scheduler, _, worker) = full();
    let starved = CoreTime { running: Duration::ZERO, waiting: SECOND };
    scheduler.workers_mut().note_core_time(worker, starved, SECOND);
    assert!(
        scheduler.next_lane().is_none() && scheduler.workers().jobs().all(Running::waits_for_core)
    );
    scheduler.workers_mut().note_core_time(worker, CoreTime::default(), SECOND);
    assert!(scheduler.next_lane().is_some());
}

#[test]
fn a_queue_is_stuck_only_behind_silent_jobs_that_are_not_built_in() {
    let (mut scheduler, task, _) = full();
    assert!(
        scheduler.workers().is_stuck(Normal, SECOND) && !scheduler.workers().is_stuck(High, SECOND)
    );
    assert_eq!(scheduler.note_report(task, SECOND), SECOND);
    assert!(!scheduler.workers().is_stuck(Normal, SECOND));
    scheduler.get(task).unwrap().1.0.set_decoding(true);
    assert!(!scheduler.workers().is_stuck(Normal, 60 * SECOND));
}

#[test]
fn workers_are_added_while_small_tasks_keep_waiting_for_the_disk_but_not_for_stray_waits() {
    let (mut scheduler, ..) = full();
    let mut has_room_after = |waits: &[bool]| {
        waits.iter().for_each(|waited| scheduler.workers_mut().tune_readers(*waited));
        scheduler.next_lane().is_some()
    };
    assert!(!has_room_after(&[false, false, false, false, true, true].repeat(50)));
    assert!(has_room_after(&[true; 100]));
    assert!(!has_room_after(&[false; 16]));
}

#[test]
fn jobs_that_waited_side_by_side_share_their_time() {
    let (mut scheduler, _, _) = full();
    assert_eq!(scheduler.workers().share_of(SECOND), SECOND / 2);
    scheduler = Probes::new(4);
    assert_eq!(scheduler.workers().share_of(SECOND), SECOND);
}

#[test]
fn beside_a_large_job_one_worker_takes_the_small_tasks() {
    let scheduler = &mut Probes::new(4);
    let [largest, large, medium, _, smallest] = [9, 8, 7, 2, 1].map(|cost| {
        let id = add(scheduler, Normal);
        scheduler.queue_weighed(id, Rank::Fresh(Reverse(cost)), cost < 5);
        id
    });
    let started = [(); 4].map(|()| start(scheduler).unwrap().0);
    assert_eq!(started, [largest, smallest, large, medium]);
}

#[test]
fn a_worker_takes_only_its_share_of_the_tasks_that_are_like_its_first() {
    let scheduler = &mut Probes::new(2);
    [Parked; 50].into_iter().for_each(|priority| _ = add(scheduler, priority));
    let tasks = [Normal; 9].map(|priority| add(scheduler, priority));
    let (first, _) = start(scheduler).unwrap();
    assert_eq!(scheduler.take_like(first, 16, |_| true), tasks[1..5]);
    assert_eq!(scheduler.take_like(first, 16, |(id, _)| *id != tasks[6]), [tasks[5]]);
    tasks[6..].iter().for_each(|id| scheduler.queue_weighed(*id, Rank::Fresh(Reverse(0)), true));
    assert_eq!(scheduler.take_like(first, 16, |_| true), []);
}

#[test]
fn a_spared_core_is_kept_from_preloads_alone_and_only_for_a_while() {
    let scheduler = &mut Probes::new(2);
    scheduler.workers_mut().spare_a_core(Duration::ZERO);
    [Background; 2].into_iter().for_each(|priority| _ = add(scheduler, priority));
    assert_eq!([(); 2].map(|()| start(scheduler).is_some()), [true, false]);

    [High; 2].into_iter().for_each(|priority| _ = add(scheduler, priority));
    for (task, _) in [(); 2].map(|()| start(scheduler).unwrap()) {
        scheduler.remove(task);
    }
    assert_eq!(start(scheduler), None);
    scheduler.workers_mut().tick(SECOND);
    assert!(start(scheduler).is_some());
}
