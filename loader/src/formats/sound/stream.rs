use std::io::Cursor;

use symphonia::core::errors::Error;
use symphonia::core::formats::FormatReader;
use symphonia::core::formats::probe::Hint;
use symphonia::core::io::MediaSourceStream;

use super::codec::{Codec, check_same, explain};
use super::{aiff, wav};
use crate::{BoxError, Bytes, FileKind, Limits, LoadContext, trace};

/// A header's length is believed up to this many samples for each byte of the file.
const MOST_SAMPLES_PER_BYTE: u64 = 64;
/// The guess where a header states no length.
const USUAL_SAMPLES_PER_BYTE: u64 = 4;

/// Decodes a sound file piece by piece, on the calling thread.
pub struct SoundStream {
    format: Box<dyn FormatReader>,
    codec: Codec,
    file_size: u64,
}

impl SoundStream {
    /// Reads the headers of a file in any format of [`Sound`](crate::Sound).
    pub fn open(bytes: Bytes) -> Result<Self, BoxError> {
        FileKind::Sound.rule_out_others(&bytes)?;
        aiff::check(&bytes)?;
        let (file_size, has_signature) =
            (bytes.len() as u64, FileKind::of_content(&bytes).is_some());
        let source =
            MediaSourceStream::new(Box::new(Cursor::new(wav::repair(bytes)?)), Default::default());
        let format = symphonia::default::get_probe()
            .probe(&Hint::new(), source, Default::default(), Default::default())
            .map_err(|error| {
                if has_signature { explain(error) } else { FileKind::Sound.unknown_format() }
            })?;
        Ok(Self { codec: Codec::of(&*format)?, format, file_size })
    }

    /// Like `open`, for the asset that is loading.
    pub(super) fn open_for(cx: &LoadContext, bytes: Bytes) -> Result<Self, BoxError> {
        Self::open(bytes).inspect(|stream| trace::codec(cx.task(), stream.codec.feature()))
    }

    /// Frames a second.
    pub fn sample_rate(&self) -> u32 {
        self.codec.sample_rate
    }

    /// Samples in a frame.
    pub fn channels(&self) -> usize {
        self.codec.channels
    }

    /// Appends the next few milliseconds, interleaved. It returns false at the end.
    pub fn read_into(&mut self, samples: &mut Vec<i16>) -> Result<bool, BoxError> {
        loop {
            match self.format.next_packet() {
                Ok(Some(packet)) if packet.track_id == self.codec.track => {
                    return self.codec.decode(&packet, samples).map(|()| true);
                }
                Ok(Some(_)) => {}
                Ok(None) => return self.check_complete().map(|()| false),
                Err(Error::ResetRequired) => self.begin_chained_stream()?,
                Err(error) => return Err(explain(error)),
            }
        }
    }

    /// An estimate that is safe to allocate by. It refuses a sound that is sure to pass a limit.
    pub(super) fn expected_samples(&self, limits: &Limits) -> Result<usize, BoxError> {
        let channels = self.channels() as u64;
        self.check_length(self.codec.frames_owed.saturating_mul(channels), limits)?;
        let stated = self.codec.stated_frames.map(|frames| frames.saturating_mul(channels));
        let expected = stated.unwrap_or(self.file_size * USUAL_SAMPLES_PER_BYTE);
        Ok(expected.min(self.file_size * MOST_SAMPLES_PER_BYTE).min(limits.decoded_bytes / 2)
            as usize)
    }

    pub(super) fn check_length(&self, samples: u64, limits: &Limits) -> Result<(), BoxError> {
        limits.check_seconds(
            samples.div_ceil(self.channels() as u64 * u64::from(self.sample_rate())),
        )?;
        limits.check_decoded(samples.saturating_mul(2))
    }

    /// The readers skip damaged pages and frames in silence, so only the count shows them.
    fn check_complete(&self) -> Result<(), BoxError> {
        match self.codec.frames_owed {
            0 => Ok(()),
            missing => {
                Err(format!("truncated or damaged: at least {missing} frames are missing").into())
            }
        }
    }

    /// Ogg files that are joined end to end play as one.
    fn begin_chained_stream(&mut self) -> Result<(), BoxError> {
        self.check_complete()?;
        let next = Codec::of(&*self.format)?;
        check_same((self.sample_rate(), self.channels()), (next.sample_rate, next.channels))?;
        self.codec = next;
        Ok(())
    }
}
