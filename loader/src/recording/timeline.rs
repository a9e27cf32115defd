//! What a recording has of each asset.

use std::ops::Range;
use std::sync::Weak;
use std::time::Duration;

use crate::ImageOptions;
use crate::engine::Entry;

/// From the start of the recording.
pub type Interval = Range<Duration>;

#[derive(Default)]
pub struct Timeline {
    pub path: String,
    pub type_name: &'static str,
    /// The first asset to ask for it. This and `needs` are indices into the list of them.
    pub asked_by: Option<usize>,
    pub needs: Vec<usize>,
    pub requested: Duration,
    pub finished: Duration,
    pub file_bytes: u64,
    pub resident_bytes: u64,
    pub error: Option<String>,
    /// The width and height of a picture.
    pub picture: Option<(u32, u32)>,
    /// Those that a picture was loaded with.
    pub options: ImageOptions,
    /// The cargo features of the optional codecs that it needs.
    pub features: Vec<String>,
    /// Whether the loader itself asked for it, as the cache's writer does.
    pub is_internal: bool,
    /// Whether all claims on it have been dropped since, as those on a model's buffer are.
    pub is_released: bool,
    /// Each step from when it was begun until it ended, with its waits.
    pub spans: Vec<(Step, Interval)>,
    pub slices: Vec<Slice>,
    pub(super) entry: Weak<Entry>,
}

/// A stretch of one thread's time.
pub struct Slice {
    pub step: Step,
    pub thread: usize,
    pub time: Interval,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Step {
    Weigh,
    Read,
    Decode,
    Upload,
}

impl Step {
    pub const ALL: [Self; 4] = [Self::Weigh, Self::Read, Self::Decode, Self::Upload];

    pub fn name(self) -> &'static str {
        ["weigh", "read", "decode", "upload"][self as usize]
    }
}

impl Timeline {
    pub fn spans_of(&self, step: Step) -> impl Iterator<Item = Interval> {
        self.spans.iter().filter(move |span| span.0 == step).map(|span| span.1.clone())
    }

    /// With the waits for a disk or a frame.
    pub fn time_in(&self, step: Step) -> Duration {
        covered(self.spans_of(step))
    }

    /// When it left the queue.
    pub fn began(&self) -> Duration {
        let working = self.spans.iter().filter(|(step, _)| *step != Step::Weigh);
        working.map(|(_, time)| time.start).min().unwrap_or(self.finished).max(self.requested)
    }

    pub fn queued(&self) -> Duration {
        self.began() - self.requested
    }

    /// Its time in reading, decoding and uploading.
    pub fn cost(&self) -> Duration {
        covered([Step::Read, Step::Decode, Step::Upload].into_iter().flat_map(|s| self.spans_of(s)))
    }

    /// The thread that did most for it. That is the main one only where no other did anything.
    pub fn worker(&self) -> Option<usize> {
        let rank =
            |slice: &&Slice| (matches!(slice.step, Step::Read | Step::Decode), length(&slice.time));
        self.slices.iter().max_by_key(rank).map(|slice| slice.thread)
    }
}

pub fn length(interval: &Interval) -> Duration {
    interval.end.saturating_sub(interval.start)
}

/// In order, with those joined that overlap or lie within `gap` of each other.
pub fn merged(intervals: impl Iterator<Item = Interval>, gap: Duration) -> Vec<Interval> {
    let mut intervals: Vec<_> = intervals.collect();
    intervals.sort_by_key(|interval| interval.start);
    intervals.dedup_by(|next, kept| {
        let touches = next.start <= kept.end + gap;
        if touches {
            kept.end = kept.end.max(next.end);
        }
        touches
    });
    intervals
}

/// The time that lies in at least one of `intervals`.
pub fn covered(intervals: impl Iterator<Item = Interval>) -> Duration {
    merged(intervals, Duration::ZERO).iter().map(length).sum()
}
