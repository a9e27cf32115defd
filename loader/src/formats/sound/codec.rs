//! Turns one track's packets into samples.

use symphonia::core::codecs::audio::well_known::{
    CODEC_ID_AAC, CODEC_ID_MP3, CODEC_ID_OPUS, CODEC_ID_VORBIS,
};
use symphonia::core::codecs::audio::{AudioCodecParameters, AudioDecoder, AudioDecoderOptions};
use symphonia::core::errors::Error;
use symphonia::core::formats::{FormatReader, Track, TrackType};
use symphonia::core::packet::Packet;

use super::interleave::interleave;
use crate::BoxError;
use crate::formats::TRUNCATED;

/// Some encoders state a length that ends a little beyond their last packet.
const OGG_PACKET_FRAMES: u64 = 1024;

pub(super) struct Codec {
    pub track: u32,
    pub sample_rate: u32,
    pub channels: usize,
    /// What the header says, which may be a wild guess.
    pub stated_frames: Option<u64>,
    /// The frames that must still come, or the file is damaged.
    pub frames_owed: u64,
    decoder: Decoder,
}

enum Decoder {
    Symphonia(Box<dyn AudioDecoder>),
    #[cfg(feature = "opus")]
    Opus(super::opus::Opus),
}

impl Codec {
    pub fn of(format: &dyn FormatReader) -> Result<Self, BoxError> {
        let no_track = "it has no sound track in a known codec";
        let track = format.default_track(TrackType::Audio).ok_or(no_track)?;
        let stated = track.codec_params.as_ref().and_then(|codec| codec.audio()).ok_or(no_track)?;
        let (decoder, sample_rate, channels) = Decoder::open(track, stated)?;

        let frames = track.num_frames.unwrap_or(0);
        let frames_owed = match stated.codec {
            // With no encoder's tag, an MP3's length is an estimate from its bit rate.
            CODEC_ID_MP3 if track.delay.is_none() => 0,
            CODEC_ID_AAC => 0,
            CODEC_ID_VORBIS => frames.saturating_sub(OGG_PACKET_FRAMES),
            CODEC_ID_OPUS => frames.saturating_sub(track.delay.unwrap_or(0).into()),
            _ => frames,
        };
        Ok(Self {
            track: track.id,
            sample_rate: sample_rate.filter(|rate| *rate > 0).ok_or("its sample rate is 0")?,
            channels: channels.filter(|count| *count > 0).ok_or("it has no channels")?,
            stated_frames: track.num_frames,
            frames_owed,
            decoder,
        })
    }

    /// The cargo feature that it is behind.
    pub fn feature(&self) -> Option<&'static str> {
        match self.decoder {
            Decoder::Symphonia(_) => None,
            #[cfg(feature = "opus")]
            Decoder::Opus(_) => Some("opus"),
        }
    }

    /// Appends the packet's samples, interleaved.
    pub fn decode(&mut self, packet: &Packet, samples: &mut Vec<i16>) -> Result<(), BoxError> {
        let start = samples.len();
        match &mut self.decoder {
            Decoder::Symphonia(decoder) => {
                let decoded = decoder.decode(packet).map_err(explain)?;
                check_same(
                    (self.sample_rate, self.channels),
                    (decoded.spec().rate(), decoded.spec().channels().count()),
                )?;
                samples.resize(start + decoded.samples_interleaved(), 0);
                interleave(&decoded, &mut samples[start..]);
            }
            #[cfg(feature = "opus")]
            Decoder::Opus(opus) => opus.decode(packet, samples)?,
        }
        self.frames_owed =
            self.frames_owed.saturating_sub(((samples.len() - start) / self.channels) as u64);
        Ok(())
    }
}

impl Decoder {
    /// Also gives the sample rate and the channels.
    fn open(
        track: &Track,
        stated: &AudioCodecParameters,
    ) -> Result<(Self, Option<u32>, Option<usize>), BoxError> {
        if stated.codec == CODEC_ID_OPUS {
            #[cfg(feature = "opus")]
            return super::opus::Opus::new(stated.extra_data.as_deref().unwrap_or_default())
                .map(|opus| (opus.channels(), Self::Opus(opus)))
                .map(|(channels, decoder)| (decoder, Some(48_000), Some(channels)));
            #[cfg(not(feature = "opus"))]
            return Err(crate::formats::needs_feature("Opus", "opus"));
        }
        if stated.sample_rate == Some(0) {
            return Err("its sample rate is 0".into());
        }
        // Trimming to an estimated length would cut the end off.
        let has_estimated_length = stated.codec == CODEC_ID_MP3 && track.delay.is_none();
        let options = AudioDecoderOptions::default().gapless(!has_estimated_length);
        let decoder = symphonia::default::get_codecs()
            .make_audio_decoder(stated, &options)
            .map_err(explain)?;
        let known = decoder.codec_params();
        let (sample_rate, channels) =
            (known.sample_rate, known.channels.as_ref().map(|channels| channels.count()));
        Ok((Self::Symphonia(decoder), sample_rate, channels))
    }
}

pub(super) fn check_same(
    rate_and_channels: (u32, usize),
    now: (u32, usize),
) -> Result<(), BoxError> {
    if rate_and_channels == now {
        Ok(())
    } else {
        Err("its sample rate or channel count changes part-way".into())
    }
}

pub(super) fn explain(error: Error) -> BoxError {
    match error {
        // Reading from memory fails only at its end.
        Error::IoError(_) => TRUNCATED.into(),
        Error::DecodeError(what) => format!("damaged sound: {what}").into(),
        error => error.into(),
    }
}
