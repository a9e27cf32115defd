use std::ops::Range;

use symphonia::core::errors::Error;
use symphonia::core::formats::FormatReader;
use symphonia::core::formats::probe::Hint;
use symphonia::core::io::MediaSourceStream;

use super::track::Track;
use super::{aiff, explain, flac, loop_points, mp4, mpeg, ogg, wav};
use crate::{BoxError, Bytes, FileKind, Limits, LoadContext, trace};

/// A header's length is believed up to this many samples for each byte of the file.
const MOST_SAMPLES_PER_BYTE: u64 = 64;
/// The guess where a header states no length.
const USUAL_SAMPLES_PER_BYTE: u64 = 4;
/// Not even silence packs more frames into a byte of Ogg. A later timestamp has jumped.
const MOST_OGG_FRAMES_PER_BYTE: u64 = 4096;
/// After so many errors in a row, the rest of the file is given up.
const MOST_ERRORS: u32 = 100;

/// Decodes a sound file piece by piece, on the calling thread.
pub struct SoundStream {
    format: Box<dyn FormatReader>,
    track: Track,
    file: Bytes,
    loop_points: Option<Range<u64>>,
    /// Found out when an Ogg's timestamps first leave that in doubt.
    has_every_page: Option<bool>,
    errors_in_a_row: u32,
    has_begun: bool,
    has_ended: bool,
}

impl SoundStream {
    /// Reads the headers of a file in any format of [`Sound`](crate::Sound).
    pub fn open(bytes: Bytes) -> Result<Self, BoxError> {
        FileKind::Sound.rule_out_others(&bytes)?;
        aiff::check(&bytes)?;
        mp4::check(&bytes)?;
        let source = wav::repair(&bytes)?.unwrap_or_else(|| mpeg::without_tag_checksum(&bytes));
        let source = MediaSourceStream::new(Box::new(source), Default::default());
        let mut format = symphonia::default::get_probe()
            .probe(&Hint::new(), source, Default::default(), Default::default())
            .map_err(|error| match FileKind::of_content(&bytes) {
                Some(_) => {
                    aiff::explain_compression(&bytes, &error).unwrap_or_else(|| explain(error))
                }
                None => FileKind::Sound.unknown_format(),
            })?;
        let track = Track::of(&*format, None)?;
        Ok(Self {
            loop_points: loop_points::read(&bytes, &mut *format, track.spec.sample_rate),
            track,
            format,
            file: bytes,
            has_every_page: None,
            errors_in_a_row: 0,
            has_begun: false,
            has_ended: false,
        })
    }

    /// Like `open`, for the asset that is loading.
    pub(super) fn open_for(cx: &LoadContext, bytes: Bytes) -> Result<Self, BoxError> {
        Self::open(bytes).inspect(|stream| trace::codec(cx.task(), stream.track.feature()))
    }

    /// Frames a second.
    pub fn sample_rate(&self) -> u32 {
        self.track.spec.sample_rate
    }

    /// Samples in a frame. A file that goes from mono to stereo, or back, is kept as it began.
    pub fn channels(&self) -> usize {
        self.track.spec.channels
    }

    /// The frames that its tags say should repeat: `LOOPSTART` with `LOOPLENGTH` or `LOOPEND` in Ogg
    /// and FLAC, or the first loop of a WAV's sampler chunk. The end may lie past the sound's.
    pub fn loop_points(&self) -> Option<Range<u64>> {
        self.loop_points.clone()
    }

    /// Appends the next few milliseconds, interleaved. It returns false at the end.
    ///
    /// # Errors
    /// Where some of the sound is lost. A player can go on calling: a bad packet has been appended as
    /// silence, and where nothing more can be read, the next call returns false.
    pub fn read_into(&mut self, samples: &mut Vec<i16>) -> Result<bool, BoxError> {
        if self.has_ended {
            return Ok(false);
        }
        let result = self.read_packet(samples);
        self.errors_in_a_row = if result.is_ok() { 0 } else { self.errors_in_a_row + 1 };
        self.has_ended |= self.errors_in_a_row == MOST_ERRORS;
        result
    }

    /// An estimate that is safe to allocate by. It refuses a sound that is sure to pass a limit.
    pub(super) fn expected_samples(&self, limits: &Limits) -> Result<usize, BoxError> {
        let (channels, file_size) = (self.channels() as u64, self.file.len() as u64);
        let most = if self.is_ogg() { file_size * MOST_OGG_FRAMES_PER_BYTE } else { u64::MAX };
        let certain = self.track.exact_frames().filter(|frames| *frames <= most).unwrap_or(0);
        self.check_length(certain.saturating_mul(channels), limits)?;
        let stated = self.track.stated_frames.map(|frames| frames.saturating_mul(channels));
        let expected = stated.unwrap_or(file_size * USUAL_SAMPLES_PER_BYTE);
        Ok(expected.min(file_size * MOST_SAMPLES_PER_BYTE).min(limits.decoded_bytes / 2) as usize)
    }

    pub(super) fn check_length(&self, samples: u64, limits: &Limits) -> Result<(), BoxError> {
        limits.check_seconds(
            samples.div_ceil(self.channels() as u64 * u64::from(self.sample_rate())),
        )?;
        limits.check_decoded(samples.saturating_mul(2))
    }

    fn is_ogg(&self) -> bool {
        self.format.format_info().short_name == "ogg"
    }

    fn read_packet(&mut self, samples: &mut Vec<i16>) -> Result<bool, BoxError> {
        loop {
            match self.format.next_packet() {
                Ok(Some(packet)) if packet.track_id == self.track.id => {
                    if !std::mem::replace(&mut self.has_begun, true)
                        && flac::begins_with(&self.file, &packet.data)
                    {
                        self.track.start_at(packet.pts.get().unsigned_abs());
                    }
                    return self.track.decode(packet, samples).map(|()| true);
                }
                Ok(Some(_)) => {}
                Ok(None) => {
                    self.has_ended = true;
                    return self.check_complete().map(|()| false);
                }
                Err(Error::ResetRequired) => self.begin_chained_stream()?,
                Err(error) => {
                    self.has_ended = matches!(error, Error::IoError(_));
                    return Err(explain(error));
                }
            }
        }
    }

    /// The readers skip damaged pages and frames in silence, so only the count shows them.
    fn check_complete(&mut self) -> Result<(), BoxError> {
        match (self.track.frames_owed(), self.track.stated_frames) {
            (0, Some(_)) => Ok(()),
            // An Ogg's timestamps may have started late or jumped, and damage near its end hides the last.
            _ if self.is_ogg() => {
                let is_whole =
                    self.has_every_page.get_or_insert_with(|| ogg::has_every_page(&self.file));
                is_whole.then_some(()).ok_or_else(|| {
                    "truncated or damaged: a page is missing or has a wrong checksum".into()
                })
            }
            (0, None) => Ok(()),
            (missing, _) => {
                Err(format!("truncated or damaged: {missing} frames are missing").into())
            }
        }
    }

    /// Ogg files that are joined end to end play as one.
    fn begin_chained_stream(&mut self) -> Result<(), BoxError> {
        let earlier = self.check_complete();
        let next = Track::of(&*self.format, Some(self.track.spec));
        self.has_ended = next.is_err();
        self.track = next?;
        earlier
    }
}
