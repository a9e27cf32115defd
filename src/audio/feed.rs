//! Stereo frames for a voice, from decoded samples or from a file that is decoded as it plays.

use std::f32::consts::FRAC_1_SQRT_2;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, TryRecvError, sync_channel};

use greenroom_loader::{AssetPath, Bytes, Pcm};
use kira::Frame;

use super::Play;
use super::looping::Track;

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
        chunks: Chunks,
        chunk: Box<Chunk>,
        next: usize,
    },
}

pub(super) enum Chunks {
    FromThread {
        receiver: Receiver<Chunk>,
        may_block: bool,
    },
    /// A browser has no other thread, so there each is decoded as it is needed.
    OnDemand(Box<dyn Iterator<Item = Chunk> + Send>),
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
        if cfg!(target_family = "wasm") {
            return Self::of(Chunks::OnDemand(Box::new(decode(path, file, play))));
        }
        let (sender, receiver) = sync_channel(CHUNKS_AHEAD);
        let send_all = move || _ = decode(path, file, play).try_for_each(|it| sender.send(it).ok());
        if let Err(error) =
            std::thread::Builder::new().name("greenroom-music".into()).spawn(send_all)
        {
            log::warn!("the music can't start: {error}");
        }
        Self::of_chunks(receiver, may_block)
    }

    pub fn of_chunks(receiver: Receiver<Chunk>, may_block: bool) -> Self {
        Self::of(Chunks::FromThread { receiver, may_block })
    }

    fn of(chunks: Chunks) -> Self {
        Self::Stream { chunks, chunk: Box::new(Chunk::new(48_000)), next: 0 }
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
            Self::Stream { chunks, chunk, next } => {
                while *next == chunk.length {
                    **chunk = match chunks {
                        Chunks::OnDemand(chunks) => chunks.next()?,
                        Chunks::FromThread { receiver, may_block } => match receiver.try_recv() {
                            Ok(chunk) => chunk,
                            Err(TryRecvError::Empty) if *may_block => receiver.recv().ok()?,
                            Err(TryRecvError::Empty) => return Some(Frame::ZERO),
                            Err(TryRecvError::Disconnected) => return None,
                        },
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

/// All but the last are full.
fn decode(path: AssetPath, file: Bytes, play: Play) -> impl Iterator<Item = Chunk> + Send {
    let track = Track::open(path.clone(), file, play);
    let warn = move |error| log::warn!("{path}: the music can't play, because {error}");
    let (mut track, mut samples, mut has_more) = (track.map_err(&warn).ok(), Vec::new(), true);
    std::iter::from_fn(move || {
        let track = track.as_mut()?;
        let (mut chunk, channels) =
            (Chunk::new(track.stream().sample_rate()), track.stream().channels());
        while has_more && samples.len() < CHUNK_FRAMES * channels {
            has_more = track.read_into(&mut samples).map_err(&warn).unwrap_or(false);
        }
        for (frame, samples) in chunk.frames.iter_mut().zip(samples.chunks(channels)) {
            *frame = to_stereo(samples);
            chunk.length += 1;
        }
        samples.drain(..chunk.length * channels);
        (chunk.length > 0).then_some(chunk)
    })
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
