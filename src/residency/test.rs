use super::Decision::*;
use super::*;

const BUDGET: u64 = 100;
const PLAY: FrameFacts =
    FrameFacts { elapsed: Duration::from_millis(250), resident: 0, is_loading: false };
const LOADING: FrameFacts = FrameFacts { is_loading: true, ..PLAY };
const SILENT: Sample = Sample {
    bytes: 0,
    advances: 0,
    over_budget: false,
    bytes_wanted: 0,
    waits_for_core: false,
    is_done: false,
};
const TOO_LARGE: Sample = Sample { over_budget: true, ..SILENT };
const DONE: Sample = Sample { bytes: 40, advances: 1, is_done: true, ..SILENT };

fn with_ranks<const N: usize>(budget: Option<u64>, ranks: [f32; N]) -> (Residency, [Key; N]) {
    let mut residency = Residency::new(budget);
    let keys = ranks.map(|rank| residency.insert(rank));
    (residency, keys)
}

fn run(residency: &mut Residency, frames: usize, facts: FrameFacts) -> Vec<Decision> {
    (0..frames).flat_map(|_| residency.decide(facts)).collect()
}

#[test]
fn without_a_budget_all_run_and_only_changes_are_told() {
    let (mut residency, [far, near, middle]) = with_ranks(None, [9.0, 1.0, 5.0]);
    assert_eq!(
        run(&mut residency, 2, PLAY),
        [SetLevel(near, Level::Front), SetLevel(middle, Level::Low), SetLevel(far, Level::Low)]
    );
    residency.set_rank(far, 0.5);
    assert_eq!(residency.decide(PLAY), [SetLevel(far, Level::Front), SetLevel(near, Level::Low)]);
}

#[test]
fn under_a_budget_they_run_in_turn() {
    let (mut residency, [a, b]) = with_ranks(Some(BUDGET), [1.0, 2.0]);
    assert_eq!(residency.decide(PLAY), [SetLevel(a, Level::Front)]);
    residency.report(a, DONE);
    assert_eq!(residency.decide(PLAY), [SetLevel(a, Level::Parked), SetLevel(b, Level::Front)]);
}

#[test]
fn a_hung_front_steps_aside_until_it_advances() {
    for (budget, waiting) in [(Some(BUDGET), Level::Parked), (None, Level::Low)] {
        let (mut residency, [a, b]) = with_ranks(budget, [1.0, 2.0]);
        residency.decide(PLAY);
        assert_eq!(run(&mut residency, 3, PLAY), []);
        assert_eq!(residency.decide(PLAY), [SetLevel(a, Level::Low), SetLevel(b, Level::Front)]);
        residency.report(a, Sample { advances: 1, ..SILENT });
        assert_eq!(residency.decide(PLAY), [SetLevel(a, Level::Front), SetLevel(b, waiting)]);
    }
}

#[test]
fn waiting_for_room_or_for_a_load_is_not_hanging() {
    let (mut residency, [a, b]) = with_ranks(Some(BUDGET), [1.0, 2.0]);
    residency.decide(PLAY);
    assert_eq!(run(&mut residency, 20, LOADING), []);
    residency.report(a, TOO_LARGE);
    assert_eq!(run(&mut residency, 20, PLAY), []);
    assert!(residency.waits_for_room(a) && residency.waits_for_room(b));
}

#[test]
fn the_front_evicts_only_less_urgent_items_from_the_far_end() {
    let (mut residency, [a, front, c, d]) = with_ranks(Some(BUDGET), [1.0, 2.0, 4.0, 8.0]);
    [a, c, d].into_iter().for_each(|key| residency.report(key, DONE));
    residency.decide(PLAY);
    residency.report(front, TOO_LARGE);
    assert_eq!(run(&mut residency, 5, PLAY), [Evict(d), Evict(c)]);

    residency.remove(front);
    assert_eq!(residency.decide(PLAY), [Restart(c)]);
}

#[test]
fn a_holder_is_not_evicted_for_an_item_that_is_barely_nearer() {
    let (mut residency, [holder, other]) = with_ranks(Some(BUDGET), [10.0, 9.0]);
    residency.report(holder, DONE);
    residency.report(other, TOO_LARGE);
    assert_eq!(run(&mut residency, 2, PLAY), [SetLevel(other, Level::Front)]);
    residency.set_rank(other, 7.0);
    assert_eq!(residency.decide(PLAY), [Evict(holder)]);
}

#[test]
fn a_load_takes_memory_back_and_nothing_restarts_until_it_ends() {
    let (mut residency, [a, b]) = with_ranks(Some(BUDGET), [1.0, 2.0]);
    [a, b].into_iter().for_each(|key| residency.report(key, DONE));
    assert_eq!(residency.decide(FrameFacts { resident: BUDGET + 1, ..LOADING }), [Evict(b)]);
    assert_eq!(run(&mut residency, 5, LOADING), []);
    assert_eq!(residency.decide(PLAY), [Restart(b)]);
}

#[test]
fn items_whose_ranks_become_equal_keep_their_order() {
    let (mut residency, [last, far, near]) = with_ranks(None, [f32::INFINITY, 2.0, 1.0]);
    [far, near].into_iter().for_each(|key| residency.set_rank(key, f32::INFINITY));
    assert_eq!(residency.by_urgency(), [near, far, last]);
}
