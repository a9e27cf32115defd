//! Decodes one packet at a time, whatever the codec.

use symphonia::core::codecs::audio::well_known::{CODEC_ID_AAC, CODEC_ID_OPUS};
use symphonia::core::codecs::audio::{AudioCodecParameters, AudioDecoder, AudioDecoderOptions};
use symphonia::core::errors::Error;
use symphonia::core::packet::Packet;

use super::interleave::interleave;
use super::{explain, unsupported};
use crate::BoxError;

#[derive(Clone, Copy)]
pub(super) struct Spec {
    pub sample_rate: u32,
    pub channels: usize,
}

pub(super) enum Decoder {
    Symphonia(Box<dyn AudioDecoder>),
    #[cfg(feature = "opus")]
    Opus(super::opus::Opus),
}

impl Decoder {
    pub fn open(stated: &AudioCodecParameters) -> Result<(Self, Spec), BoxError> {
        if stated.codec == CODEC_ID_OPUS {
            #[cfg(feature = "opus")]
            return super::opus::Opus::new(stated.extra_data.as_deref().unwrap_or_default())
                .map(|opus| (opus.spec(), opus))
                .map(|(spec, opus)| (Self::Opus(opus), spec));
            #[cfg(not(feature = "opus"))]
            return Err(crate::formats::needs_feature("Opus", "opus"));
        }
        if stated.sample_rate == Some(0) {
            return Err("its sample rate is 0".into());
        }
        let decoder = symphonia::default::get_codecs()
            .make_audio_decoder(stated, &AudioDecoderOptions::default().gapless(true))
            .map_err(|error| match error {
                Error::Unsupported(_) if stated.codec == CODEC_ID_AAC => {
                    unsupported("AAC with more than two channels, or beyond the LC profile,")
                }
                Error::Unsupported(what) if what.starts_with("core") => unsupported("its codec"),
                error => explain(error),
            })?;
        let known = decoder.codec_params();
        let channels = known.channels.as_ref().map(|channels| channels.count());
        let spec = Spec {
            sample_rate: known
                .sample_rate
                .filter(|rate| *rate > 0)
                .ok_or("its sample rate is 0")?,
            channels: channels.filter(|count| *count > 0).ok_or("it has no channels")?,
        };
        Ok((Self::Symphonia(decoder), spec))
    }

    /// The cargo feature that it is behind.
    pub fn feature(&self) -> Option<&'static str> {
        match self {
            Self::Symphonia(_) => None,
            #[cfg(feature = "opus")]
            Self::Opus(_) => Some("opus"),
        }
    }

    /// Appends the packet's samples, interleaved, as `wanted` has them.
    pub fn decode(
        &mut self,
        packet: &Packet,
        wanted: Spec,
        samples: &mut Vec<i16>,
    ) -> Result<(), BoxError> {
        let start = samples.len();
        let own = match self {
            Self::Symphonia(decoder) => {
                let decoded = decoder.decode(packet).map_err(explain)?;
                samples.resize(start + decoded.samples_interleaved(), 0);
                interleave(&decoded, &mut samples[start..]);
                Spec {
                    sample_rate: decoded.spec().rate(),
                    channels: decoded.spec().channels().count(),
                }
            }
            #[cfg(feature = "opus")]
            Self::Opus(opus) => opus.decode(packet, samples).map(|()| opus.spec())?,
        };
        wanted.check_follows(own).inspect_err(|_| samples.truncate(start))?;
        if own.channels != wanted.channels {
            let own_samples = samples.split_off(start);
            match own.channels {
                1 => samples.extend(own_samples.iter().flat_map(|sample| [*sample; 2])),
                _ => samples.extend(own_samples.as_chunks().0.iter().map(|[l, r]| l.midpoint(*r))),
            }
        }
        Ok(())
    }
}

impl Spec {
    /// Refuses a part that can't be made to go on from this one. Mono and stereo can.
    pub fn check_follows(self, next: Self) -> Result<(), BoxError> {
        if self.sample_rate != next.sample_rate {
            Err(unsupported(RATE_CHANGES))
        } else if self.channels != next.channels && self.channels + next.channels != 3 {
            Err(unsupported("a channel count that changes part-way"))
        } else {
            Ok(())
        }
    }
}

pub(super) const RATE_CHANGES: &str = "a sample rate that changes part-way";
