mod aiff;
mod codec;
mod interleave;
#[cfg(feature = "opus")]
mod opus;
mod stream;
mod wav;

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

pub use stream::SoundStream;

use super::cost_per_byte;
use super::storage::Growing;
use crate::cache::{Array, Decode, cost_of_hit, fetch, stored_fields};
use crate::{BoxError, Bytes, Cost, FileInfo, Job, Load, LoadContext, Services, Swap};

/// Progress is reported each time about this many samples have been decoded.
const REPORT_EVERY: usize = 1 << 16;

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
        Self::collect(SoundStream::open(bytes)?, job)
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

    fn collect(mut stream: SoundStream, job: &Job) -> Result<Self, BoxError> {
        let limits = job.limits();
        let expected = stream.expected_samples(&limits)?;
        let (mut all, mut fresh) = (Growing::expecting(2 * expected), Vec::new());
        let (mut count, mut has_more) = (0, true);
        while has_more {
            while has_more && fresh.len() < REPORT_EVERY {
                has_more = stream.read_into(&mut fresh)?;
            }
            count += fresh.len();
            stream.check_length(count as u64, &limits)?;
            all.extend(bytemuck::cast_slice(&fresh));
            fresh.clear();
            if has_more {
                // Where the estimate was too low, the fraction still has to rise.
                job.report(count as f32 / expected.max(count + REPORT_EVERY) as f32)?;
            }
        }
        Ok(Self {
            sample_rate: stream.sample_rate(),
            channels: stream.channels(),
            samples: Array::of_bytes(all.finish()),
        })
    }
}

stored_fields!(Pcm { sample_rate, channels, samples });

impl Decode for Pcm {
    type Options = ();
    const NAME: &str = "sound";

    async fn decode(cx: &LoadContext, file: Bytes, (): ()) -> Result<Self, BoxError> {
        let stream = SoundStream::open(file)?;
        cx.reserve(stream.expected_samples(&cx.limits())? as u64 * 2).await;
        cx.compute(|job| Self::collect(stream, job)).await
    }
}

impl fmt::Debug for Pcm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Pcm({} frames of {} at {} Hz)", self.frames(), self.channels, self.sample_rate)
    }
}

/// A sound that is decoded whole, from WAV, AIFF, Ogg Vorbis, Opus, MP3, AAC or FLAC. For a long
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
            path if path.has_extension(&["wav", "aif", "aiff", "aifc"]) => 2.0,
            path if path.has_extension(&["flac"]) => 15.0,
            _ => 60.0,
        };
        cost_of_hit(file).unwrap_or(cost_per_byte(file.size, nanos_per_byte))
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
        cx.compute(|_| SoundStream::open(bytes.clone())?.read_into(&mut Vec::new())).await?;
        Ok(Self(Swap::new(bytes)))
    }

    fn cost(_: &FileInfo, _: &()) -> Cost {
        Cost::decode(Duration::from_millis(1))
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
}

/// symphonia works out a frame's size in 16 bits.
fn check_frame(channels: u16, bits_per_sample: u16) -> Result<(), BoxError> {
    let nonsense =
        || format!("damaged sound: it states {channels} channels of {bits_per_sample} bits").into();
    channels.checked_mul(bits_per_sample.max(8)).map(drop).ok_or_else(nonsense)
}
