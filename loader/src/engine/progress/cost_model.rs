//! Learns what work really costs on this machine, against what the asset types expected.

use std::hash::BuildHasher;
use std::time::Duration;

use bytemuck::{Pod, Zeroable};

use crate::AssetPath;

/// Until a class has done about this much, it is taken to be as far off as the others are.
const PRIOR_NS: f64 = 5e6;
/// Until anything is measured. The estimates are for native code, and a web worker's results are also copied twice.
const FIRST_RATIO: f64 = if cfg!(target_family = "wasm") { 5.0 } else { 1.0 };
/// This much of each class is tried early in a large load.
const TRIAL_NS: u64 = 30_000_000;
/// Older work fades.
const MEMORY_NS: f64 = 2e9;
/// What an earlier run found counts for no more than this.
const INHERITED_NS: f64 = 2e8;
/// Assets past this many classes share the first, with those that are not weighed yet.
const MOST_CLASSES: usize = 128;

/// Assets whose estimates err alike: of one type, extension and rough cost, and cached or not.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub(crate) struct ClassKey(u64);

/// An index into [`CostModel`]'s classes.
pub(crate) type Class = u8;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct CostSample {
    key: ClassKey,
    expected_ns: f64,
    measured_ns: f64,
}

pub(crate) struct CostModel {
    classes: Vec<CostSample>,
    overall: CostSample,
    /// For each class, the expected nanoseconds that have been put on trial.
    on_trial: [u64; MOST_CLASSES],
    /// Whether the cheapest job of a small load has been sent ahead, to be timed.
    expects_timing: bool,
}

impl ClassKey {
    pub fn new(type_name: &str, path: &AssetPath, expected_ns: u64, is_cached: bool) -> Self {
        let extension = path.file_name().rsplit_once('.').map(|(_, extension)| extension);
        let magnitude = expected_ns.clamp(1 << 12, 1 << 24).ilog2() / 4;
        let hash = foldhash::quality::FixedState::default();
        Self(hash.hash_one((type_name, extension, magnitude)) << 1 | u64::from(is_cached))
    }

    pub fn is_cached(self) -> bool {
        self.0 & 1 == 1
    }
}

impl CostSample {
    fn add(&mut self, expected_ns: f64, measured_ns: f64) {
        self.keep_at_most(MEMORY_NS);
        self.expected_ns += expected_ns;
        self.measured_ns += measured_ns;
    }

    fn keep_at_most(&mut self, nanos: f64) {
        let factor = (nanos / self.expected_ns.max(self.measured_ns)).min(1.0);
        self.expected_ns *= factor;
        self.measured_ns *= factor;
    }

    /// From 0 to 1. A type may expect microseconds and take seconds, so either time counts.
    fn confidence(&self) -> f64 {
        let seen = self.expected_ns.max(self.measured_ns);
        seen / (seen + PRIOR_NS)
    }

    fn ratio(&self, assumed: f64) -> f64 {
        let measured = self.measured_ns / self.expected_ns.max(1.0);
        assumed + (measured - assumed) * self.confidence()
    }
}

impl Default for CostModel {
    fn default() -> Self {
        Self {
            classes: vec![CostSample::zeroed()],
            overall: CostSample::zeroed(),
            on_trial: [0; MOST_CLASSES],
            expects_timing: false,
        }
    }
}

impl CostModel {
    pub fn class_of(&mut self, key: ClassKey) -> Class {
        let known = self.classes.iter().position(|class| class.key == key);
        let new = || {
            (self.classes.len() < MOST_CLASSES).then(|| {
                self.classes.push(CostSample { key, ..CostSample::zeroed() });
                self.classes.len() - 1
            })
        };
        known.or_else(new).unwrap_or(0) as Class
    }

    pub fn is_cached(&self, class: Class) -> bool {
        self.classes[usize::from(class)].key.is_cached()
    }

    /// Whether an asset should go early, because too little is known of its class.
    pub fn puts_on_trial(&mut self, class: Class, expected_ns: u64) -> bool {
        let known = self.classes[usize::from(class)].expected_ns as u64;
        let on_trial = &mut self.on_trial[usize::from(class)];
        let is_needed = known.max(*on_trial) < TRIAL_NS;
        *on_trial += if is_needed { expected_ns } else { 0 };
        is_needed
    }

    /// While too little has been timed, calls `send_ahead`, unless a job that it sent is under way.
    pub fn ask_for_timing(&mut self, send_ahead: impl FnOnce() -> bool) {
        if !self.expects_timing && self.overall.confidence() <= 0.5 {
            self.expects_timing = send_ahead();
        }
    }

    /// `busy` is the workers' time on one asset. A clock that stands still teaches nothing.
    pub fn learn(&mut self, class: Class, expected_ns: u64, busy: Duration) {
        if class > 0 && !busy.is_zero() {
            let (expected_ns, measured_ns) = (expected_ns as f64, busy.as_nanos() as f64);
            self.classes[usize::from(class)].add(expected_ns, measured_ns);
            self.overall.add(expected_ns, measured_ns);
            self.expects_timing = false;
        }
    }

    /// The nanoseconds that one worker takes for each that the class expects.
    pub fn ratio(&self, class: Class) -> f64 {
        self.classes[usize::from(class)].ratio(self.overall_ratio())
    }

    pub fn overall_ratio(&self) -> f64 {
        self.overall.ratio(FIRST_RATIO)
    }

    /// Whether the class's ratio rests on more than a guess.
    pub fn is_measured(&self, class: Class) -> bool {
        self.classes[usize::from(class)].confidence().max(self.overall.confidence()) > 0.5
    }

    /// What a later run can start from.
    pub fn samples(&self) -> Vec<CostSample> {
        // The newest, with room left for that run's own classes.
        let newest = &self.classes[self.classes.len().saturating_sub(MOST_CLASSES / 2)..];
        newest.iter().filter(|class| class.measured_ns > 0.0).copied().collect()
    }

    pub fn inherit(&mut self, earlier: &[CostSample]) {
        for mut found in earlier.iter().copied() {
            found.keep_at_most(INHERITED_NS);
            let class = self.class_of(found.key);
            self.learn(
                class,
                found.expected_ns as u64,
                Duration::from_nanos(found.measured_ns as u64),
            );
        }
    }
}

#[cfg(test)]
mod test {
    use super::*;

    fn class(costs: &mut CostModel, path: &str) -> Class {
        costs.class_of(ClassKey::new("T", &AssetPath::label(path), 20_000, false))
    }

    #[test]
    fn one_slow_asset_corrects_a_tiny_estimate_and_other_classes_follow() {
        let costs = &mut CostModel::default();
        let [slow, other] = ["a.slow", "a.other"].map(|path| class(costs, path));
        assert!(!costs.is_measured(slow) && costs.ratio(slow) == 1.0);
        costs.learn(slow, 20_000, Duration::from_millis(100));
        assert!(costs.is_measured(slow) && (4900.0..5000.0).contains(&costs.ratio(slow)));
        assert!(costs.ratio(other) > 4000.0);
    }

    #[test]
    fn jobs_are_sent_ahead_one_at_a_time_until_the_pace_is_known() {
        let (costs, mut sent) = (&mut CostModel::default(), 0);
        let class = class(costs, "a.x");
        for _ in 0..9 {
            for _ in 0..3 {
                costs.ask_for_timing(|| {
                    sent += 1;
                    true
                });
            }
            costs.learn(class, 2_000_000, Duration::from_millis(2));
        }
        assert_eq!((sent, costs.is_measured(class)), (3, true));
    }

    #[test]
    fn a_later_run_starts_from_the_samples() {
        let (earlier, later) = (&mut CostModel::default(), &mut CostModel::default());
        let known = class(earlier, "a.x");
        earlier.learn(known, 100_000_000, Duration::from_millis(300));
        class(later, "a.y");
        later.inherit(&earlier.samples());
        let known = class(later, "b.x");
        assert!((2.9..3.0).contains(&later.ratio(known)));
    }
}
