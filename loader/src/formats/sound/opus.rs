//! Opus packets, which symphonia finds but can't decode.

use ruopus::MultistreamDecoder;
use symphonia::core::packet::Packet;

use super::decoder::Spec;
use crate::BoxError;

/// For 3 to 8 channels, where each channel of the WAV order lies in the Vorbis order.
const FROM_VORBIS_ORDER: [&[usize]; 6] = [
    &[0, 2, 1],
    &[0, 1, 2, 3],
    &[0, 2, 1, 3, 4],
    &[0, 2, 1, 5, 3, 4],
    &[0, 2, 1, 6, 5, 3, 4],
    &[0, 2, 1, 7, 5, 6, 3, 4],
];

pub(super) struct Opus {
    decoder: MultistreamDecoder,
    /// To 16 bits, with the header's gain.
    scale: f32,
    frames_to_skip: usize,
}

impl Opus {
    /// `head` is the stream's `OpusHead`.
    pub fn new(head: &[u8]) -> Result<Self, BoxError> {
        let damaged = "damaged sound: its Opus header makes no sense";
        let (fixed, table) = head.split_first_chunk::<19>().ok_or(damaged)?;
        let (channels, family) = (usize::from(fixed[9]), fixed[18]);
        let (streams, coupled, mut mapping) = match (family, table) {
            (0, _) if (1..=2).contains(&channels) => (1, channels - 1, [0, 1][..channels].to_vec()),
            (1.., [streams, coupled, mapping @ ..]) => (
                (*streams).into(),
                (*coupled).into(),
                mapping.get(..channels).ok_or(damaged)?.to_vec(),
            ),
            _ => return Err(damaged.into()),
        };
        if let (1, 3..=8) = (family, channels) {
            mapping = FROM_VORBIS_ORDER[channels - 3].iter().map(|place| mapping[*place]).collect();
        }
        // The decoder panics at any of these.
        let is_known = |channel: &u8| *channel == 255 || usize::from(*channel) < streams + coupled;
        if channels == 0
            || streams == 0
            || coupled > streams
            || streams + coupled > 255
            || !mapping.iter().all(is_known)
        {
            return Err(damaged.into());
        }
        let decibels = f32::from(i16::from_le_bytes([fixed[16], fixed[17]])) / 256.0;
        Ok(Self {
            decoder: MultistreamDecoder::with_rate(48_000, streams, coupled, &mapping),
            scale: 32768.0 * 10_f32.powf(decibels / 20.0),
            frames_to_skip: u16::from_le_bytes([fixed[10], fixed[11]]).into(),
        })
    }

    pub fn spec(&self) -> Spec {
        Spec { sample_rate: 48_000, channels: self.decoder.channels() }
    }

    pub fn decode(&mut self, packet: &Packet, samples: &mut Vec<i16>) -> Result<(), BoxError> {
        let decoded = self
            .decoder
            .decode_packet(&packet.data)
            .map_err(|error| format!("damaged sound: {error}"))?;
        let channels = self.decoder.channels();
        let start = self.frames_to_skip.min(decoded.len() / channels);
        self.frames_to_skip -= start;
        samples.extend(
            decoded[start * channels..].iter().map(|value| (value * self.scale).round() as i16),
        );
        Ok(())
    }
}
