//! A sound while it is being decoded whole.

use super::{Pcm, SoundStream};
use crate::cache::Array;
use crate::formats::storage::Growing;
use crate::{BoxError, Job, Limits};

/// Progress is reported each time about this many samples have been decoded.
const REPORT_EVERY: usize = 1 << 16;

pub(super) struct Decoding {
    stream: SoundStream,
    /// These count samples.
    expected: usize,
    count: usize,
    decoded: Growing,
}

impl Decoding {
    pub fn new(stream: SoundStream, limits: &Limits) -> Result<Self, BoxError> {
        let expected = stream.expected_samples(limits)?;
        Ok(Self { stream, expected, count: 0, decoded: Growing::expecting(2 * expected) })
    }

    /// The samples to make room for in all. Past the header's estimate, it grows in small steps, so
    /// that a sound which fits a budget is not held back for room that it won't use.
    pub fn next_reservation(&self) -> usize {
        match self.count {
            0 => self.expected,
            count => count + (count / 16).max(REPORT_EVERY / 4),
        }
    }

    /// Goes on until it is a packet past `most` samples, and returns whether it reached the end.
    pub fn fill(&mut self, most: usize, job: &Job) -> Result<bool, BoxError> {
        let (mut fresh, mut has_more) = (Vec::new(), true);
        while has_more && self.count <= most {
            while has_more && fresh.len() < REPORT_EVERY && self.count + fresh.len() <= most {
                has_more = self.stream.read_into(&mut fresh)?;
            }
            self.count += fresh.len();
            self.stream.check_length(self.count as u64, &job.limits())?;
            self.decoded.extend(bytemuck::cast_slice(&fresh));
            fresh.clear();
            if has_more {
                // Where the estimate was too low, the fraction still has to rise.
                job.report(
                    self.count as f32 / self.expected.max(self.count + REPORT_EVERY) as f32,
                )?;
            }
        }
        Ok(!has_more)
    }

    pub fn finish(self) -> Pcm {
        let (sample_rate, channels) = (self.stream.sample_rate(), self.stream.channels());
        Pcm { sample_rate, channels, samples: Array::of_bytes(self.decoded.finish()) }
    }
}
