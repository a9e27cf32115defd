//! Decodes a track once, or round and round between its loop points.

use std::ops::Range;

use greenroom_loader::{AssetPath, BoxError, Bytes, SoundStream};

use super::Play;

/// A stream can't jump, so it has to be decoded again up to the start of the loop. This many seconds
/// from there are kept, and play meanwhile.
const KEPT_SECONDS: u64 = 10;
/// The kept part is played in pieces of this many frames, with some of that decoding after each.
const PIECE: usize = 1024;

/// It plays on past damage, with one warning.
pub(super) struct Track {
    file: Bytes,
    reader: Reader,
    is_looping: bool,
    is_first_round: bool,
    /// The frames whose samples are in `kept`, once the first round has got there.
    kept_frames: Range<u64>,
    kept: Vec<i16>,
    /// How many of those this round has played.
    replayed: usize,
    /// The frame at which the reader takes over from `kept`, and the one at which a round ends.
    resume: u64,
    end: u64,
}

/// A stream that can stop at any frame.
struct Reader {
    stream: SoundStream,
    /// Decoded, from `position` on.
    ahead: Vec<i16>,
    position: u64,
    /// Taken for the warning. A track that loops would otherwise say the same each time round.
    path: Option<AssetPath>,
}

impl Track {
    pub fn open(path: AssetPath, file: Bytes, play: Play) -> Result<Self, BoxError> {
        let reader = Reader::open(Some(path), &file)?;
        let rate = reader.stream.sample_rate();
        let points =
            play.loop_frames(rate).or(reader.stream.loop_points()).filter(|_| play.looping);
        let Range { start, end } = points.unwrap_or(0..u64::MAX);
        let kept_end = if start == 0 {
            0
        } else {
            end.min(start.saturating_add(KEPT_SECONDS * u64::from(rate)))
        };
        Ok(Self {
            file,
            reader,
            is_looping: play.looping,
            is_first_round: true,
            kept_frames: start..kept_end,
            kept: Vec::new(),
            replayed: 0,
            resume: 0,
            end: end.max(start),
        })
    }

    pub fn stream(&self) -> &SoundStream {
        &self.reader.stream
    }

    /// Appends the next few interleaved samples, if any. It returns false at the end.
    pub fn read_into(&mut self, samples: &mut Vec<i16>) -> Result<bool, BoxError> {
        let channels = self.stream().channels();
        if !self.is_first_round && self.replayed < self.kept.len() {
            let piece = self.replayed..self.kept.len().min(self.replayed + PIECE * channels);
            self.replayed = piece.end;
            samples.extend(&self.kept[piece]);
            self.reader.skip_to(self.resume * self.replayed as u64 / self.kept.len() as u64);
            return Ok(true);
        }
        let (first_frame, first_sample) = (self.reader.position, samples.len());
        if !self.reader.read_into(samples, self.end) {
            return self.begin_round();
        }
        if self.is_first_round {
            let [start, end] = [self.kept_frames.start, self.kept_frames.end].map(|frame| {
                let frames = frame.clamp(first_frame, self.reader.position) - first_frame;
                first_sample + frames as usize * channels
            });
            self.kept.extend(samples.get(start..end).unwrap_or_default());
        }
        Ok(true)
    }

    fn begin_round(&mut self) -> Result<bool, BoxError> {
        if !self.is_looping || self.reader.position == 0 {
            return Ok(false);
        }
        if std::mem::take(&mut self.is_first_round) {
            // A start that lies past the end of the file counts as none.
            let has_start = self.reader.position > self.kept_frames.start;
            self.resume = if has_start { self.kept_frames.end } else { 0 };
            self.end = self.reader.position;
        }
        if self.resume < self.end {
            self.reader = Reader::open(self.reader.path.take(), &self.file)?;
        }
        self.replayed = 0;
        Ok(true)
    }
}

impl Reader {
    fn open(path: Option<AssetPath>, file: &Bytes) -> Result<Self, BoxError> {
        Ok(Self { stream: SoundStream::open(file.clone())?, ahead: Vec::new(), position: 0, path })
    }

    /// Appends up to one packet. It returns false at the frame `end`, or the end of the file.
    fn read_into(&mut self, samples: &mut Vec<i16>, end: u64) -> bool {
        if self.position >= end {
            return false;
        }
        if self.ahead.is_empty() {
            match self.stream.read_into(&mut self.ahead) {
                Ok(true) => {}
                Ok(false) => return false,
                Err(error) => {
                    if let Some(path) = self.path.take() {
                        log::warn!("{path}: part of the music is lost: {error}");
                    }
                }
            }
        }
        let channels = self.stream.channels();
        let frames = (end - self.position).min((self.ahead.len() / channels) as u64);
        samples.extend(self.ahead.drain(..frames as usize * channels));
        self.position += frames;
        true
    }

    fn skip_to(&mut self, frame: u64) {
        let mut skipped = Vec::new();
        while self.read_into(&mut skipped, frame) {
            skipped.clear();
        }
    }
}
