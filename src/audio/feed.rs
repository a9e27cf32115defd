//! Stereo frames for a voice, from decoded samples or from a file that is decoded as it plays.

use std::f32::consts::FRAC_1_SQRT_2;
use std::fmt;
use std::ops::{ControlFlow, Range};
use std::sync::mpsc::{Receiver, SyncSender, TryRecvError, sync_channel};
use std::sync::{Arc, Once};

use greenroom_loader::{AssetPath, BoxError, Bytes, Pcm};
use kira::Frame;

use super::{Play, looping};

const CHUNK_FRAMES: usize = 1024;
/// About two thirds of a second is decoded ahead.
const CHUNKS_AHEAD: usize = 32;

pub(super) enum Feed {
    /// `next` and `repeated` count samples.
    Whole {
        pcm: Arc<Pcm>,
        next: usize,
        repeated: Option<Range<usize>>,
    },
    Stream {
        chunks: Receiver<Chunk>,
        chunk: Box<Chunk>,
        next: usize,
        may_block: bool,
    },
}

/// Of fixed size, so that the audio thread never allocates or frees.
pub(super) struct Chunk {
    frames: [Frame; CHUNK_FRAMES],
    length: usize,
    sample_rate: u32,
}

impl Feed {
    pub fn whole(pcm: Arc<Pcm>, play: Play) -> Self {
        let length = pcm.samples().len();
        let sample =
            |frame: u64| frame.saturating_mul(pcm.channels() as u64).min(length as u64) as usize;
        let points = play.loop_frames(pcm.sample_rate()).map(|it| sample(it.start)..sample(it.end));
        let repeated = points.filter(|points| !points.is_empty()).unwrap_or(0..length);
        Self::Whole { pcm, next: 0, repeated: play.looping.then_some(repeated) }
    }

    /// Decodes `file` on a thread of its own, which ends with the feed. `may_block` makes the feed
    /// wait for that thread, for an offline mix that must be the same every time.
    pub fn stream(path: AssetPath, file: Bytes, play: Play, may_block: bool) -> Self {
        let (sender, chunks) = sync_channel(CHUNKS_AHEAD);
        let decode = move || {
            // A track that loops would otherwise say the same each time round.
            let warned = Once::new();
            let warn = |error| {
                warned.call_once(|| log::warn!("{path}: part of the music is lost: {error}"))
            };
            if let Err(error) = send_chunks(&file, play, &sender, warn) {
                log::warn!("{path}: the music can't play, because {error}");
            }
        };
        if let Err(error) = std::thread::Builder::new().name("greenroom-music".into()).spawn(decode)
        {
            log::warn!("the music can't start: {error}");
        }
        Self::of_chunks(chunks, may_block)
    }

    pub fn of_chunks(chunks: Receiver<Chunk>, may_block: bool) -> Self {
        Self::Stream { chunks, chunk: Box::new(Chunk::new(48_000)), next: 0, may_block }
    }

    pub fn sample_rate(&self) -> u32 {
        match self {
            Self::Whole { pcm, .. } => pcm.sample_rate(),
            Self::Stream { chunk, .. } => chunk.sample_rate,
        }
    }

    /// `None` at the end. A stream that has fallen behind gives silence.
    pub fn next_frame(&mut self) -> Option<Frame> {
        match self {
            Self::Whole { pcm, next, repeated } => {
                if let Some(repeated) = repeated.as_ref().filter(|it| it.end == *next) {
                    *next = repeated.start;
                }
                let samples = pcm.samples().get(*next..*next + pcm.channels())?;
                *next += samples.len();
                Some(to_stereo(samples))
            }
            Self::Stream { chunks, chunk, next, may_block } => {
                while *next == chunk.length {
                    **chunk = match chunks.try_recv() {
                        Ok(chunk) => chunk,
                        Err(TryRecvError::Empty) if *may_block => chunks.recv().ok()?,
                        Err(TryRecvError::Empty) => return Some(Frame::ZERO),
                        Err(TryRecvError::Disconnected) => return None,
                    };
                    *next = 0;
                }
                *next += 1;
                Some(chunk.frames[*next - 1])
            }
        }
    }
}

impl fmt::Debug for Feed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Feed")
    }
}

impl Chunk {
    pub fn new(sample_rate: u32) -> Self {
        Self { frames: [Frame::ZERO; CHUNK_FRAMES], length: 0, sample_rate }
    }
}

/// It plays on past damage, which it gives to `warn`.
fn send_chunks(
    file: &Bytes,
    play: Play,
    sender: &SyncSender<Chunk>,
    warn: impl Fn(BoxError),
) -> Result<(), BoxError> {
    let mut chunk = Chunk::new(48_000);
    looping::decode(file, play, &warn, &mut |samples, stream| {
        chunk.sample_rate = stream.sample_rate();
        for frame in samples.chunks(stream.channels()) {
            chunk.frames[chunk.length] = to_stereo(frame);
            chunk.length += 1;
            if chunk.length == CHUNK_FRAMES {
                let full = std::mem::replace(&mut chunk, Chunk::new(stream.sample_rate()));
                let Ok(()) = sender.send(full) else { return ControlFlow::Break(()) };
            }
        }
        ControlFlow::Continue(())
    })?;
    let _ = sender.send(chunk);
    Ok(())
}

/// Folds the usual layouts down to two channels. The low-frequency channel is left out.
fn to_stereo(samples: &[i16]) -> Frame {
    let at = |index: usize| f32::from(samples[index]) / 32768.0;
    let pair = |index: usize| Frame::new(at(index), at(index + 1));
    let middle = |index: usize| Frame::from_mono(at(index));
    let surround = match samples.len() {
        1 => return middle(0),
        2 => return pair(0),
        3 => middle(2),
        4 => pair(2),
        5 => middle(2) + pair(3),
        6 => middle(2) + pair(4),
        7 => middle(2) + middle(4) + pair(5),
        _ => middle(2) + pair(4) + pair(6),
    };
    pair(0) + surround * FRAC_1_SQRT_2
}
