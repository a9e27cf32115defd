//! Drops an encoder's padding, but only from the true end.

/// A reader marks as padding whatever lies past a stated time. Where an Ogg's timestamps step back, or
/// one MP3 follows another, that is sound. So it is held until it is clear that nothing follows.
pub(super) struct Padding {
    held: Vec<i16>,
    /// More samples than this, over several packets, are no padding.
    most: usize,
    /// The marks have gone on for too long, and count for nothing until they stop.
    is_overrun: bool,
}

impl Padding {
    pub fn of_at_most(samples: usize) -> Self {
        Self { held: Vec::new(), most: samples, is_overrun: false }
    }

    /// A packet's samples begin at `start`, and the last `marked` of them are said to be padding.
    pub fn trim(&mut self, samples: &mut Vec<i16>, start: usize, marked: usize) {
        let marked = marked.min(samples.len() - start);
        let is_too_much = !self.held.is_empty() && self.held.len() + marked > self.most;
        self.is_overrun = marked > 0 && (self.is_overrun || is_too_much);
        let tail = samples.split_off(samples.len() - if self.is_overrun { 0 } else { marked });
        if samples.len() > start {
            samples.splice(start..start, self.held.drain(..));
        }
        self.held.extend(tail);
    }
}
