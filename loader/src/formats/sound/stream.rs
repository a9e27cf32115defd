use std::io::Cursor;

use symphonia::core::codecs::audio::well_known::{CODEC_ID_MP3, CODEC_ID_VORBIS};
use symphonia::core::codecs::audio::{AudioDecoder, AudioDecoderOptions};
use symphonia::core::errors::Error;
use symphonia::core::formats::probe::Hint;
use symphonia::core::formats::{FormatReader, TrackType};
use symphonia::core::io::MediaSourceStream;

use crate::formats::limits;
use crate::{BoxError, Bytes, FileKind};

/// A header's length is believed up to this many samples for each byte of the file.
const MOST_SAMPLES_PER_BYTE: u64 = 64;
/// The guess where a header states no length.
const USUAL_SAMPLES_PER_BYTE: u64 = 4;

/// Encoders differ on whether the packet that holds their tag counts.
const MP3_PACKET_FRAMES: u64 = 1152;
/// Some encoders state a length that ends a little beyond their last packet.
const VORBIS_PACKET_FRAMES: u64 = 1024;

/// Decodes a sound file piece by piece, on the calling thread.
pub struct SoundStream {
    format: Box<dyn FormatReader>,
    decoder: Box<dyn AudioDecoder>,
    track: u32,
    sample_rate: u32,
    channels: usize,
    expected_samples: usize,
    /// The frames still to come, where the header's count is exact.
    frames_owed: u64,
}

impl SoundStream {
    /// Reads the headers of a WAV, Ogg Vorbis, MP3 or FLAC file.
    pub fn open(bytes: Bytes) -> Result<Self, BoxError> {
        FileKind::Sound.rule_out_others(&bytes)?;
        let file_size = bytes.len() as u64;
        let has_signature = FileKind::of_content(&bytes).is_some();
        let source = MediaSourceStream::new(Box::new(Cursor::new(bytes)), Default::default());
        let format = symphonia::default::get_probe()
            .probe(&Hint::new(), source, Default::default(), Default::default())
            .map_err(
                |e| if has_signature { explain(e) } else { FileKind::Sound.unknown_format() },
            )?;

        let no_track = "it has no sound track in a known codec";
        let track = format.default_track(TrackType::Audio).ok_or(no_track)?;
        let codec = track.codec_params.as_ref().and_then(|codec| codec.audio()).ok_or(no_track)?;
        let sample_rate =
            codec.sample_rate.filter(|rate| *rate > 0).ok_or("its sample rate is 0")?;
        let channels = codec.channels.as_ref().map(|channels| channels.count());
        let channels = channels.filter(|count| *count > 0).ok_or("it has no channels")?;
        let decoder = symphonia::default::get_codecs()
            .make_audio_decoder(codec, &AudioDecoderOptions::default())
            .map_err(explain)?;

        let stated = track.num_frames.map(|frames| frames.saturating_mul(channels as u64));
        let expected = stated.unwrap_or(file_size * USUAL_SAMPLES_PER_BYTE);
        let expected = expected.min(file_size * MOST_SAMPLES_PER_BYTE).min(limits::SAMPLES.most);
        let frames_owed = match (codec.codec, track.num_frames.unwrap_or(0)) {
            // With no encoder's tag, an MP3's length is an estimate from its bit rate.
            (CODEC_ID_MP3, _) if track.delay.is_none() => 0,
            (CODEC_ID_MP3, frames) => frames.saturating_sub(MP3_PACKET_FRAMES),
            (CODEC_ID_VORBIS, frames) => frames.saturating_sub(VORBIS_PACKET_FRAMES),
            (_, frames) => frames,
        };
        let (track, expected_samples) = (track.id, expected as usize);
        Ok(Self { format, decoder, track, sample_rate, channels, expected_samples, frames_owed })
    }

    /// Frames a second.
    pub fn sample_rate(&self) -> u32 {
        self.sample_rate
    }

    /// Samples in a frame.
    pub fn channels(&self) -> usize {
        self.channels
    }

    /// Appends the next few milliseconds, interleaved. It returns false at the end.
    pub fn read_into(&mut self, samples: &mut Vec<i16>) -> Result<bool, BoxError> {
        let packet = loop {
            match self.format.next_packet().map_err(explain)? {
                Some(packet) if packet.track_id == self.track => break packet,
                Some(_) => {}
                None if self.frames_owed == 0 => return Ok(false),
                None => {
                    let missing = self.frames_owed;
                    return Err(
                        format!("truncated or damaged: {missing} frames are missing").into()
                    );
                }
            }
        };
        let decoded = self.decoder.decode(&packet).map_err(explain)?;
        let spec = decoded.spec();
        if (spec.rate(), spec.channels().count()) != (self.sample_rate, self.channels) {
            return Err("its sample rate or channel count changes part-way".into());
        }
        self.frames_owed = self.frames_owed.saturating_sub(decoded.frames() as u64);
        let start = samples.len();
        samples.resize(start + decoded.samples_interleaved(), 0);
        decoded.copy_to_slice_interleaved(&mut samples[start..]);
        Ok(true)
    }

    /// An estimate that is safe to allocate by.
    pub(super) fn expected_samples(&self) -> usize {
        self.expected_samples
    }
}

fn explain(error: Error) -> BoxError {
    match error {
        // Reading from memory fails only at its end.
        Error::IoError(_) => "the file is truncated".into(),
        Error::DecodeError(what) => format!("damaged sound: {what}").into(),
        Error::ResetRequired => "it chains several streams, which is not supported".into(),
        error => error.into(),
    }
}
