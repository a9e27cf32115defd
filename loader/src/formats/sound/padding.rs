//! Drops an encoder's padding, but only from the true end.

/// A reader marks as padding whatever lies past a stated time. Where an Ogg's timestamps step back, or
/// one MP3 follows another, that is sound. So it is held until it is clear that nothing follows.
pub(super) struct Padding {
    held: Vec<i16>,
    /// More samples than this are no padding, and show that the marks can't be trusted.
    most: usize,
}

impl Padding {
    pub fn of_at_most(samples: usize) -> Self {
        Self { held: Vec::new(), most: samples }
    }

    /// A packet's samples begin at `start`, and the last `marked` of them are said to be padding.
    pub fn trim(&mut self, samples: &mut Vec<i16>, start: usize, mut marked: usize) {
        if self.held.len().saturating_add(marked) > self.most {
            (self.most, marked) = (0, 0);
        }
        let end = samples.len().saturating_sub(marked).max(start);
        let tail = samples.split_off(end);
        if end > start {
            samples.splice(start..start, self.held.drain(..));
        }
        self.held.extend(tail);
    }
}
