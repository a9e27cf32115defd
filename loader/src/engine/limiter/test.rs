use super::*;
use crate::Priority::*;
use crate::engine::test_ids;

const MB: u64 = 1 << 20;

fn ask(
    limiter: &mut Limiter,
    task: TaskId,
    priority: Priority,
    permit: Permit,
    bytes: u64,
) -> bool {
    let place = (Standing::Wanted(priority), Rank::Begun);
    limiter.acquire(task, place, (permit, bytes), Waker::noop(), Duration::ZERO)
}

/// How many of them are let through.
fn ask_all(limiter: &mut Limiter, tasks: &[TaskId], priority: Priority, permit: Permit) -> usize {
    tasks.iter().filter(|task| ask(limiter, **task, priority, permit, MB)).count()
}

fn admitted(limiter: &mut Limiter) -> Vec<TaskId> {
    std::iter::from_fn(|| limiter.poll_admitted(Duration::default, &mut Effects::default()))
        .collect()
}

#[test]
fn a_permit_goes_to_the_most_urgent_waiter_of_any_kind() {
    let ([a, b, c, d], limiter) = (test_ids(), &mut Limiter::new(Some(1)));
    assert!(ask(limiter, a, Normal, Permit::Query, 0));
    assert!(!ask(limiter, b, Normal, Permit::Query, 0));
    assert!(!ask(limiter, c, Idle, Permit::Query, 0));
    assert!(!ask(limiter, d, High, Permit::Read, MB));
    limiter.set_standing(c, Standing::Wanted(Urgent));
    for (ended, next) in [(a, c), (c, d), (d, b)] {
        limiter.end_request(ended, &mut Effects::default());
        assert_eq!(admitted(limiter), [next]);
    }
}

#[test]
fn what_preloads_hold_does_not_count_against_a_load() {
    let (tasks, limiter) = (test_ids::<_, 41>(), &mut Limiter::new(None));
    assert!(ask(limiter, tasks[0], Background, Permit::Read, 70 * MB));
    assert_eq!(ask_all(limiter, &tasks[1..20], Background, Permit::Read), 0);
    assert_eq!(ask_all(limiter, &tasks[20..], High, Permit::Read), 16);
}

#[test]
fn silent_reads_make_room_only_up_to_the_limit_on_requests() {
    let (tasks, limiter) = (test_ids::<_, 400>(), &mut Limiter::new(None));
    ask_all(limiter, &tasks[1..], Normal, Permit::Read);
    for _ in 0..30 {
        limiter.release_silent_reads(LONGEST_SILENCE);
        admitted(limiter);
    }
    assert!((100..128).contains(&limiter.in_use(Requests)));
    assert!(ask(limiter, tasks[0], High, Permit::Read, MB));
}

#[test]
fn a_cancelled_call_counts_until_it_ends_but_cannot_shut_the_source() {
    let ([a, b, c], limiter) = (test_ids(), &mut Limiter::new(Some(1)));
    ask(limiter, a, High, Permit::Read, MB);
    limiter.cancel(a, &mut Effects::default());
    assert_eq!((limiter.in_use(Requests), limiter.in_use(FileBytes)), (1, 0));
    assert_eq!([b, c].map(|task| ask(limiter, task, High, Permit::Query, 0)), [true, false]);
    [a, b, c].into_iter().for_each(|task| limiter.end_request(task, &mut Effects::default()));
    assert!(limiter.accounts.is_empty());
}

#[test]
fn a_reservation_grows_past_the_capacity_but_not_past_the_budget() {
    let ([a, b, c], limiter) = (test_ids(), &mut Limiter::new(None));
    limiter.set_budget(Some(300 * MB));
    let reserve =
        |limiter: &mut _, task, size| ask(limiter, task, Background, Permit::Memory, size * MB);
    assert_eq!([a, b, c].map(|task| reserve(limiter, task, 60)), [true, true, false]);
    assert!(reserve(limiter, a, 200) && !reserve(limiter, b, 200));
    assert_eq!(limiter.over_budget().count(), 0);

    limiter.cancel(a, &mut Effects::default());
    limiter.set_resident(200 * MB);
    assert_eq!(
        (admitted(limiter), Vec::from_iter(limiter.over_budget().map(|(task, _)| task))),
        (vec![], vec![b])
    );
    limiter.set_standing(b, Standing::Wanted(High));
    assert_eq!(admitted(limiter), [b]);
}

#[test]
fn advances_count_as_reads_until_they_end_or_fall_silent() {
    let (tasks, limiter): ([_; 30], _) = (test_ids(), &mut Limiter::new(None));
    let (early, late) = tasks.split_at(10);
    let advance = |task: &&TaskId| limiter.try_advance(**task, Normal, Duration::ZERO);
    assert_eq!(early.iter().filter(advance).count(), 8);
    assert_eq!(ask_all(limiter, late, Normal, Permit::Read), 8);
    limiter.end_advance(early[0]);
    assert_eq!(admitted(limiter).len(), 1);
    limiter.release_silent_reads(LONGEST_SILENCE);
    limiter.end_advance(early[1]);
    assert_eq!((limiter.in_use(Reads), limiter.in_use(Requests)), (0, 6 + 9));
}

#[test]
fn an_advance_never_passes_a_waiter_the_budget_or_a_source_that_takes_one_call() {
    let ([a, b], limiter, now) = (test_ids(), &mut Limiter::new(None), Duration::ZERO);
    limiter.set_budget(Some(MB));
    assert!(!limiter.try_advance(a, Background, now) && limiter.try_advance(b, Normal, now));
    limiter.end_advance(b);
    assert!(!ask(limiter, a, Background, Permit::Memory, 2 * MB));
    assert!(!limiter.try_advance(b, Normal, now));
    assert!(!Limiter::new(Some(1)).try_advance(b, Urgent, now));
}

#[test]
fn a_read_that_is_polled_too_late_waits_again_with_nothing_in_hand() {
    let ([late, urgent], limiter) = (test_ids(), &mut Limiter::new(Some(1)));
    assert!(ask(limiter, late, Background, Permit::Read, MB));
    limiter.release_silent_reads(LONGEST_SILENCE);
    assert!(!ask(limiter, urgent, High, Permit::Read, MB));
    assert!(!ask(limiter, late, Background, Permit::Read, MB));
    assert_eq!(admitted(limiter), [urgent]);
    limiter.end_request(urgent, &mut Effects::default());
    limiter.release_all(urgent);
    assert_eq!(admitted(limiter), [late]);
}
