mod aiff;
mod decoder;
mod decoding;
mod flac;
mod interleave;
mod loop_points;
mod mp4;
mod mpeg;
mod ogg;
#[cfg(feature = "opus")]
mod opus;
mod padding;
mod spliced;
mod stream;
mod track;
mod wav;

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use decoding::Decoding;
pub use stream::SoundStream;
use symphonia::core::errors::Error;
pub(super) use wav::is_wav;

use super::{TRUNCATED, cost_per_byte};
use crate::cache::{Array, Decode, cost_of_hit, fetch, stored_fields};
use crate::{BoxError, Bytes, Cost, FileInfo, Job, Load, LoadContext, Services, Swap};

/// Decoded sound, as interleaved 16-bit samples, with the encoder's padding trimmed.
#[derive(Clone, PartialEq, Eq)]
pub struct Pcm {
    sample_rate: u32,
    channels: usize,
    samples: Array<i16>,
}

impl Pcm {
    /// Decodes a file's contents on this thread.
    pub fn decode(bytes: Bytes, job: &Job) -> Result<Self, BoxError> {
        job.built_in(|| {
            let mut decoding = Decoding::new(SoundStream::open(bytes)?, &job.limits())?;
            decoding.fill(usize::MAX, job)?;
            Ok(decoding.finish())
        })
    }

    /// Frames a second.
    pub fn sample_rate(&self) -> u32 {
        self.sample_rate
    }

    /// Samples in a frame.
    pub fn channels(&self) -> usize {
        self.channels
    }

    /// The length, in samples of one channel.
    pub fn frames(&self) -> usize {
        self.samples.len() / self.channels
    }

    /// The length, in time.
    pub fn duration(&self) -> Duration {
        Duration::from_secs_f64(self.frames() as f64 / f64::from(self.sample_rate))
    }

    /// All samples, frame by frame, with the channels in WAV order.
    pub fn samples(&self) -> &[i16] {
        &self.samples
    }
}

stored_fields!(Pcm { sample_rate, channels, samples });

impl Decode for Pcm {
    type Options = ();
    const NAME: &str = "sound";

    async fn decode(cx: &LoadContext, file: Bytes, (): ()) -> Result<Self, BoxError> {
        let stream = SoundStream::open_for(cx, file.clone())?;
        if cx.has_web_workers() {
            cx.reserve(2 * stream.expected_samples(&cx.limits())? as u64).await;
            drop(stream);
            let pcm = cx.offload(file, Self::decode).await?;
            cx.reserve(size_of_val(pcm.samples()) as u64).await;
            return Ok(pcm);
        }
        let mut decoding = Decoding::new(stream, &cx.limits())?;
        // A header may state too little, as that of the first of several joined files does.
        loop {
            let samples = decoding.next_reservation();
            cx.reserve(2 * samples as u64).await;
            if cx.compute_built_in(|job| decoding.fill(samples, job)).await? {
                return Ok(decoding.finish());
            }
        }
    }
}

impl fmt::Debug for Pcm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Pcm({} frames of {} at {} Hz)", self.frames(), self.channels, self.sample_rate)
    }
}

/// A sound that is decoded whole, from WAV, AIFF, Ogg Vorbis, Opus, MP3, AAC, ALAC or FLAC. For a long
/// track, see [`Music`].
///
/// Its placeholder is silence of no length.
#[derive(Debug)]
pub struct Sound(Swap<Pcm>);

impl Sound {
    /// The samples as they are now.
    pub fn pcm(&self) -> Arc<Pcm> {
        self.0.get()
    }
}

impl Load for Sound {
    type Options = ();

    async fn load(cx: &LoadContext, _: &()) -> Result<Self, BoxError> {
        Ok(Self(Swap::new(fetch::<Pcm>(cx, ()).await?)))
    }

    fn cost(file: &FileInfo, _: &()) -> Cost {
        let nanos_per_byte = match file.path {
            path if path.has_extension(&["wav", "rf64", "aif", "aiff", "aifc"]) => 2.0,
            path if path.has_extension(&["flac"]) => 15.0,
            _ => 60.0,
        };
        cost_of_hit(file).unwrap_or(cost_per_byte(file.size, nanos_per_byte)).with_dependencies(0)
    }

    fn size(&self) -> u64 {
        size_of_val(self.pcm().samples()) as u64
    }

    fn placeholder(_: &Services) -> Option<Self> {
        Some(Self(Swap::new(Pcm { sample_rate: 48_000, channels: 1, samples: Array::default() })))
    }

    fn adopt(&self, newer: &mut Self) -> bool {
        self.0.exchange(&mut newer.0);
        true
    }

    fn share(&self) -> Option<Self> {
        Some(Self(self.0.clone()))
    }
}

/// A long track, kept as its file and decoded while it plays. Loading checks only its beginning.
///
/// It reads the formats of [`Sound`]. Its placeholder has no stream.
#[derive(Debug)]
pub struct Music(Swap<Bytes>);

impl Music {
    /// The file, for [`SoundStream::open`]; `None` for a placeholder.
    pub fn bytes(&self) -> Option<Bytes> {
        Some(Bytes::clone(&self.0.get())).filter(|bytes| !bytes.is_empty())
    }
}

impl Load for Music {
    type Options = ();

    async fn load(cx: &LoadContext, _: &()) -> Result<Self, BoxError> {
        let bytes = cx.read().await?;
        cx.compute_built_in(|_| {
            SoundStream::open_for(cx, bytes.clone())?.read_into(&mut Vec::new())
        })
        .await?;
        Ok(Self(Swap::new(bytes)))
    }

    fn cost(_: &FileInfo, _: &()) -> Cost {
        Cost::decode(Duration::from_millis(1)).with_dependencies(0)
    }

    fn size(&self) -> u64 {
        self.0.get().len() as u64
    }

    fn placeholder(_: &Services) -> Option<Self> {
        Some(Self(Swap::new(Bytes::default())))
    }

    fn adopt(&self, newer: &mut Self) -> bool {
        self.0.exchange(&mut newer.0);
        true
    }

    fn share(&self) -> Option<Self> {
        Some(Self(self.0.clone()))
    }
}

/// symphonia works out a frame's size in 16 bits.
fn check_frame(channels: u16, bits_per_sample: u16) -> Result<(), BoxError> {
    let nonsense =
        || format!("damaged sound: it states {channels} channels of {bits_per_sample} bits").into();
    channels.checked_mul(bits_per_sample.max(8)).map(drop).ok_or_else(nonsense)
}

fn unsupported(what: impl fmt::Display) -> BoxError {
    super::unsupported(what, "Ogg Vorbis, FLAC or a plain WAV")
}

fn explain(error: Error) -> BoxError {
    match error {
        // Reading from memory fails only at its end.
        Error::IoError(_) => TRUNCATED.into(),
        Error::DecodeError("riff: invalid channel count") => unsupported("its count of channels"),
        Error::DecodeError(what) => format!("damaged sound: {what}").into(),
        // These say that a part which every file has was not found.
        Error::Unsupported(what) if what.contains("missing") || what.contains("no suitable") => {
            format!("truncated or damaged: {what}").into()
        }
        Error::Unsupported(what) => unsupported(format!("this kind of sound ({what})")),
        error => error.into(),
    }
}
