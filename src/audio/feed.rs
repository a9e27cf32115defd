//! Stereo frames for a voice, from decoded samples or from a file that is decoded as it plays.

use std::f32::consts::FRAC_1_SQRT_2;
use std::fmt;
use std::sync::mpsc::{Receiver, SyncSender, TryRecvError, sync_channel};
use std::sync::{Arc, Once};

use greenroom_loader::{AssetPath, BoxError, Bytes, Pcm, SoundStream};
use kira::Frame;

const CHUNK_FRAMES: usize = 1024;
/// About two thirds of a second is decoded ahead.
const CHUNKS_AHEAD: usize = 32;

pub(super) enum Feed {
    Whole { pcm: Arc<Pcm>, next: usize, looping: bool },
    Stream { chunks: Receiver<Chunk>, chunk: Box<Chunk>, next: usize, may_block: bool },
}

/// Of fixed size, so that the audio thread never allocates or frees.
pub(super) struct Chunk {
    frames: [Frame; CHUNK_FRAMES],
    length: usize,
    sample_rate: u32,
}

impl Feed {
    /// Decodes `file` on a thread of its own, which ends with the feed. `may_block` makes the feed
    /// wait for that thread, for an offline mix that must be the same every time.
    pub fn stream(path: AssetPath, file: Bytes, looping: bool, may_block: bool) -> Self {
        let (sender, chunks) = sync_channel(CHUNKS_AHEAD);
        let decode = move || {
            // A track that loops would otherwise say the same each time round.
            let warned = Once::new();
            let warn = |error| {
                warned.call_once(|| log::warn!("{path}: part of the music is lost: {error}"))
            };
            if let Err(error) = send_chunks(&file, looping, &sender, warn) {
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
            Self::Whole { pcm, next, looping } => {
                if *looping && *next == pcm.samples().len() {
                    *next = 0;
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
    looping: bool,
    sender: &SyncSender<Chunk>,
    warn: impl Fn(BoxError),
) -> Result<(), BoxError> {
    let mut samples = Vec::new();
    loop {
        let mut stream = SoundStream::open(file.clone())?;
        let mut chunk = Chunk::new(stream.sample_rate());
        let mut is_empty = true;
        while stream.read_into(&mut samples).map_err(&warn) != Ok(false) {
            for frame in samples.chunks(stream.channels()) {
                is_empty = false;
                chunk.frames[chunk.length] = to_stereo(frame);
                chunk.length += 1;
                if chunk.length == CHUNK_FRAMES {
                    let full = std::mem::replace(&mut chunk, Chunk::new(stream.sample_rate()));
                    let Ok(()) = sender.send(full) else { return Ok(()) };
                }
            }
            samples.clear();
        }
        if sender.send(chunk).is_err() || is_empty || !looping {
            return Ok(());
        }
    }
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
