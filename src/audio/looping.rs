//! Decodes a track once, or round and round between its loop points.

use std::ops::{ControlFlow, Range};

use greenroom_loader::{BoxError, Bytes, SoundStream};

use super::Play;

/// A stream can't jump, so it has to be decoded again up to the start of the loop. This many seconds
/// from there are kept, and play meanwhile.
const KEPT_SECONDS: u64 = 10;
/// The kept part is played in pieces of this many frames, with some of that decoding after each.
const PIECE: usize = 1024;

/// Takes interleaved samples, and says whether anybody still listens.
pub(super) type Sink<'a> = dyn FnMut(&[i16], &SoundStream) -> ControlFlow<()> + 'a;

/// A stream that can stop at any frame. It goes on past damage, which it gives to `warn`.
struct Reader<'a> {
    stream: SoundStream,
    /// Decoded, from `position` on.
    ahead: Vec<i16>,
    position: u64,
    warn: &'a dyn Fn(BoxError),
}

impl<'a> Reader<'a> {
    fn open(file: &Bytes, warn: &'a dyn Fn(BoxError)) -> Result<Self, BoxError> {
        Ok(Self { stream: SoundStream::open(file.clone())?, ahead: Vec::new(), position: 0, warn })
    }

    /// Up to that frame, or the end of the file.
    fn read_to(&mut self, frame: u64, sink: &mut Sink) -> ControlFlow<()> {
        let channels = self.stream.channels();
        while self.position < frame {
            if self.ahead.is_empty()
                && self.stream.read_into(&mut self.ahead).map_err(self.warn) == Ok(false)
            {
                break;
            }
            let frames = (frame - self.position).min((self.ahead.len() / channels) as u64);
            let samples = frames as usize * channels;
            sink(&self.ahead[..samples], &self.stream)?;
            self.ahead.drain(..samples);
            self.position += frames;
        }
        ControlFlow::Continue(())
    }

    fn skip_to(&mut self, frame: u64) {
        let _ = self.read_to(frame, &mut |_, _| ControlFlow::Continue(()));
    }
}

/// Returns at the end, or when `sink` says so.
pub(super) fn decode(
    file: &Bytes,
    play: Play,
    warn: &dyn Fn(BoxError),
    sink: &mut Sink,
) -> Result<(), BoxError> {
    let mut reader = Reader::open(file, warn)?;
    let rate = reader.stream.sample_rate();
    let points = play.loop_frames(rate).or(reader.stream.loop_points()).filter(|_| play.looping);
    let Range { start, end } = points.unwrap_or(0..u64::MAX);
    let kept_end =
        if start == 0 { 0 } else { end.min(start.saturating_add(KEPT_SECONDS * u64::from(rate))) };

    let mut kept = Vec::new();
    let mut first_time = || {
        reader.read_to(start, sink)?;
        reader.read_to(kept_end, &mut |samples, stream| {
            kept.extend(samples);
            sink(samples, stream)
        })?;
        reader.read_to(end, sink)
    };
    if first_time().is_break() || !play.looping || reader.position == 0 {
        return Ok(());
    }
    // A start that lies past the end of the file counts as none.
    let resume = if reader.position > start { kept_end } else { 0 };
    let (end, channels) = (reader.position, reader.stream.channels());
    loop {
        if resume < end {
            reader = Reader::open(file, warn)?;
        }
        let pieces = kept.chunks(PIECE * channels);
        let count = pieces.len() as u64;
        for (number, piece) in (1..).zip(pieces) {
            if sink(piece, &reader.stream).is_break() {
                return Ok(());
            }
            reader.skip_to(resume * number / count);
        }
        if reader.read_to(end, sink).is_break() {
            return Ok(());
        }
    }
}
