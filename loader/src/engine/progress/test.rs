use super::*;
use crate::AssetPath;
use crate::engine::test_ids;

const BATCH: BatchId = BatchId(1);
const MS: u64 = 1_000_000;

fn tracker() -> ProgressTracker {
    let mut tracker = ProgressTracker::default();
    tracker.open_batch(BATCH, Duration::ZERO);
    tracker
}

fn add(tracker: &mut ProgressTracker, id: AssetId, parent: Option<AssetId>) {
    tracker.add(id, parent.iter().count(), parent);
    if let Some(parent) = parent {
        tracker.note_request(parent);
    }
    tracker.join(BATCH, id);
}

fn weigh(tracker: &mut ProgressTracker, id: AssetId, work: [u64; 3], is_leaf: bool) {
    let class = ClassKey::new("T", &AssetPath::label("a"), 0, false);
    let beneath = (!is_leaf).then_some(DependencyHint { kind: 0, forecast: None });
    tracker.weigh(id, Weight { work: Work(work), class, beneath }, Duration::ZERO, false);
}

fn fraction(tracker: &mut ProgressTracker, running: Option<(AssetId, u64)>) -> f32 {
    let running = running.into_iter().map(|(id, nanos)| (id, Duration::from_nanos(nanos)));
    tracker.sample(BATCH, running, 1, || false, Duration::ZERO).fraction
}

#[test]
fn the_lists_follow_failures_and_retries_in_the_order_of_joining() {
    let ([a, b, c], tracker) = (test_ids(), &mut tracker());
    [c, a, b].into_iter().for_each(|id| add(tracker, id, None));
    [a, c].into_iter().for_each(|id| tracker.finish(id, None));
    assert_eq!(
        (Vec::from_iter(tracker.failed(BATCH)), tracker.poll_completed()),
        (vec![c, a], None)
    );
    tracker.retry(c, true);
    assert_eq!(Vec::from_iter(tracker.unfinished(BATCH)), [c, b]);
    tracker.finish(c, Some(5));
    tracker.remove(b);
    assert_eq!(
        (Vec::from_iter(tracker.failed(BATCH)), tracker.poll_completed()),
        (vec![a], Some(BATCH))
    );
}

#[test]
fn room_stays_until_a_levels_files_are_weighed() {
    let ([level, a, b], tracker) = (test_ids(), &mut tracker());
    add(tracker, level, None);
    weigh(tracker, level, [1_000_000, 10 * MS, 0], false);
    tracker.report_read(level, 1_000_000);
    tracker.report_decode(level, 1.0, Duration::ZERO);
    [a, b].into_iter().for_each(|id| add(tracker, id, Some(level)));
    tracker.note_wait(level);
    weigh(tracker, a, [0, 5 * MS, 0], true);
    assert!(fraction(tracker, None) < 0.11);
    weigh(tracker, b, [0, 5 * MS, 0], true);
    assert!((0.49..0.53).contains(&fraction(tracker, None)));
}

#[test]
fn a_silent_job_moves_the_bar_by_its_time_once_its_like_has_been_timed() {
    let ([a, b], tracker) = (test_ids(), &mut tracker());
    for id in [a, b] {
        add(tracker, id, None);
        weigh(tracker, id, [0, MS, 0], true);
    }
    assert!((0.01..=0.05).contains(&fraction(tracker, Some((a, 400 * MS)))));
    tracker.add_busy_time(a, Duration::from_millis(500));
    tracker.learn_from(a);
    tracker.finish(a, Some(0));
    assert!((0.74..0.78).contains(&fraction(tracker, Some((b, 250 * MS)))));
    assert!(fraction(tracker, Some((b, 9000 * MS))) < 0.99);
}

#[test]
fn a_later_run_is_told_what_the_dependencies_will_cost_then() {
    let ([level, cached, custom], tracker) = (test_ids(), &mut tracker());
    add(tracker, level, None);
    weigh(tracker, level, [1, 1, 0], false);
    for (id, as_hit) in [(cached, Some(7)), (custom, None)] {
        add(tracker, id, Some(level));
        weigh(tracker, id, [100, MS, 0], true);
        tracker.add_busy_time(id, Duration::from_nanos(30));
        assert_eq!(tracker.close_lineage(id, as_hit), None);
    }
    assert_eq!(tracker.close_lineage(level, None), Some(Work([100, 37, 0])));
}

#[test]
fn an_asset_is_minor_only_beside_much_other_work() {
    let ([picture, others], tracker) = (test_ids(), &mut tracker());
    [picture, others].into_iter().for_each(|id| add(tracker, id, None));
    weigh(tracker, picture, [0, 10 * MS, 0], true);
    assert!(!tracker.is_minor(picture));
    weigh(tracker, others, [0, 190 * MS, 0], true);
    tracker.finish(others, Some(0));
    assert!(tracker.is_minor(picture) && !tracker.is_minor(others));
}

#[test]
fn one_long_job_sets_the_pace_where_the_other_workers_will_run_out_of_work() {
    let (ids, tracker) = (test_ids::<_, 11>(), &mut tracker());
    let [song, sprites @ ..] = ids;
    for id in ids {
        add(tracker, id, None);
        weigh(tracker, id, [0, if id == song { 1000 * MS } else { 25 * MS }, 0], true);
    }
    tracker.report_decode(song, 0.2, Duration::from_millis(200));
    sprites[..8].iter().for_each(|id| tracker.finish(*id, Some(0)));
    let running = [(song, Duration::from_millis(200))].into_iter();
    assert!(
        (0.19..0.21)
            .contains(&tracker.sample(BATCH, running, 2, || false, Duration::ZERO).fraction)
    );
}
